//! Fuzzes LLVM's R600 back end or Mesa's r600 driver with generated programs, and reduces the programs
//! that fail.
//!
//! Each test case goes through these stages:
//!
//! 1. `generate` builds a random abstract syntax tree (`ast`), or varies one that `guidance` selects.
//! 2. `emit` prints the AST as LLVM IR, or as GLSL with the results of `evaluate` as probes.
//! 3. `runner` compiles the source, emulates the result, and compares it.
//! 4. `triage` derives a [`Cause`] from a failure. A [`Campaign`] groups failures with equal causes
//!    into a [`Bucket`].
//! 5. `reduce` minimises one case of each bucket with the mutations in `mutate`.

mod ast;
mod bucket;
mod campaign;
mod case;
mod config;
mod coverage;
mod emit;
mod evaluate;
mod feature;
mod generate;
mod guidance;
mod mixed_width;
mod mutate;
mod reduce;
mod reproducer;
mod runner;
mod summary;
mod triage;

use std::io;
use std::path::PathBuf;

pub use ast::Language;
pub use bucket::Bucket;
pub use case::GeneratorConfig;
pub use config::{Campaign, Compiler, MesaCompiler};
pub use coverage::{Coverage, PointKind, add_counts};
pub use feature::{Feature, Features};
pub use summary::{Monitor, Summary, Versions};
pub use triage::Cause;

use crate::difftest::ReferenceError;
use crate::files::FileError;
use crate::opengl::GlError;
use crate::toolchain::ToolError;

/// An error that aborts a campaign. A failure of the compiler under test is a result, not an error.
#[derive(Debug, thiserror::Error)]
pub enum FuzzError {
    /// None of the selected chips supports an enabled stage.
    #[error(
        "no stage to test: enable `shaders`, `kernels` from Evergreen on, or `vertex-shaders` for Mesa"
    )]
    NoStage,
    /// An LLVM tool is missing or rejects a flag.
    #[error(transparent)]
    Tool(#[from] ToolError),
    /// Mesa cannot run.
    #[error(transparent)]
    OpenGl(#[from] GlError),
    /// The reference interpreter cannot run a case.
    #[error(transparent)]
    Reference(#[from] ReferenceError),
    /// The generator produced an invalid function.
    #[error("a generated function is not valid, which is a bug in r600emu: {reason}\n{function}")]
    InvalidCase {
        /// The error message of the reference interpreter.
        reason: String,
        /// The LLVM IR of the function.
        function: String,
    },
    /// The output directory cannot be created.
    #[error("cannot create the directory {}: {}", .0.display(), .1)]
    CreateDirectory(PathBuf, io::Error),
    /// A reproducer or report cannot be written.
    #[error(transparent)]
    File(#[from] FileError),
}
