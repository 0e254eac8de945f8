//! The output of each command as text and JSON, and the writers of CSV, XML, SVG and HTML files.

pub mod check;
pub mod compiler_failure;
mod cost;
mod cost_totals;
pub mod diff;
mod expectations;
pub mod explain;
pub mod finalize;
pub mod findings;
pub mod fuzz;
pub mod html;
pub mod junit;
mod llvm_diff;
pub mod piglit;
pub mod plot;
pub mod prove;
pub mod reduce;
pub mod run;
pub mod run_files;
pub mod session;
mod shader_diff;
pub mod step_log;
pub mod table;
pub mod watch_log;
pub mod workaround_corpus;
pub mod workarounds;

use std::io::{self, Write};

use serde::Serialize;

/// The output of a command. Its [`Serialize`] implementation produces the JSON document.
pub trait Report: Serialize {
    /// Writes the human-readable form, which may contain ANSI colour codes.
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()>;
}
