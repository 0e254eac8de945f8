//! The programs of one file, and the file's format.

use super::SkippedArrays;
use super::mesa_error::MesaError;
use crate::program::Program;
use crate::toolchain::Source;

/// The format of the file that programs were loaded from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Format {
    /// A raw binary of instruction words.
    Raw,
    /// An ELF object from `llc`.
    Elf,
    /// A program binary from AMD's OpenCL runtime.
    AmdOpenCl,
    /// Assembly text.
    Assembly,
    /// A log of Mesa's `r600` driver.
    MesaLog,
    /// A Wii U shader file.
    Gsh {
        /// The whole file, so that it can be written back with other programs.
        original: Vec<u8>,
    },
    /// C or C++ source that embeds programs as arrays.
    CArrays {
        /// The arrays that contain no program.
        skipped: SkippedArrays,
    },
    /// The command streams that `exec` recorded. The programs are their distinct shaders.
    Capture {
        /// The number of draws.
        draw_count: u64,
        /// For each program, the indices of the draws that bind it, in ascending order.
        shader_draws: Vec<Vec<u64>>,
        /// A message for each reason why packets, and any shaders that they bind, were omitted.
        refusals: Vec<String>,
    },
    /// LLVM IR or OpenCL C, which has been compiled.
    Source(Source),
}

/// The programs of one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Container {
    /// The file's format.
    pub format: Format,
    /// The programs, in file order. A loaded file has at least one.
    pub programs: Vec<Program>,
    /// The programs of a Mesa log that could not be loaded, in file order.
    pub incomplete: Vec<IncompleteProgram>,
}

/// A program of a Mesa log that is truncated or damaged, or that Mesa failed to compile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{error}", name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default())]
pub struct IncompleteProgram {
    /// The number of complete programs that precede this program.
    pub position: usize,
    /// The program's name, if the log contains it.
    pub name: Option<String>,
    /// Whether the program would have an index if the log were intact.
    pub is_listed: bool,
    /// The error that prevents loading it.
    pub error: MesaError,
}

impl Container {
    /// Creates a container with no incomplete programs.
    pub fn new(format: Format, programs: Vec<Program>) -> Self {
        Self { format, programs, incomplete: Vec::new() }
    }
}
