//! Runs the common subset of piglit's `.shader_test` format, without piglit.
//!
//! `diff` uses it for such files, and the fuzzer for every case, so that a reproducer is exactly the
//! text that failed. [`piglit`](crate::piglit) runs the whole format with piglit's own runner.

mod attribution;
mod command;
mod difference;
mod run;
mod script;
mod vertex_data;

pub(crate) use attribution::{Attribution, attribute_difference};
pub(crate) use command::Command;
pub use difference::{Item, ValueDifference, ValueDifferences};
pub(crate) use run::{ScriptRun, run_script};
pub(crate) use script::parse_section_name;
pub use script::{Script, ScriptError};
