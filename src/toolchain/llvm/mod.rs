//! Compiles LLVM IR or OpenCL C to an ELF object, and extracts the kernels' signatures.

mod compile;
mod directory;
mod error;
mod find;
pub(crate) mod ir;
mod isolate;
mod pass_log;
mod passes;
mod reducer;
mod session;
mod signature;
mod source;
mod symptom;

use std::path::PathBuf;
use std::time::Duration;

pub use error::{Failure, ToolError};
pub use isolate::Isolated;
pub(crate) use isolate::extract_entry;
pub use pass_log::Pass;
pub use signature::Entry;
pub(crate) use signature::{find_pointee_types, parse_by_reference_type};
pub use source::{Language, Source};

use super::process::Limits;
use crate::chip::{Chip, Isa};

/// The name prefix of the callable copy that clang 21 and later emit for each kernel.
pub(crate) const KERNEL_COPY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// The text that precedes the value of a `target-cpu` attribute in IR.
const CPU_ATTRIBUTE: &str = "\"target-cpu\"=\"";

/// An LLVM executable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "named as in LLVM")]
pub enum Tool {
    Clang,
    Opt,
    Llc,
    #[strum(to_string = "llvm-reduce")]
    Reduce,
}

/// The LLVM version, flags and resource limits with which to compile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Toolchain {
    /// The major version. The default is the newest version that has the required tools or, for
    /// OpenCL C, the version that built the installed libclc.
    pub version: Option<u32>,
    /// The path of an `llc` to use instead of the installed one.
    pub llc: Option<PathBuf>,
    /// Additional flags for `clang`.
    pub clang_args: Vec<String>,
    /// Flags for `opt`, which runs before `llc` only if this list is non-empty.
    pub opt_args: Vec<String>,
    /// Additional flags for `llc`.
    pub llc_args: Vec<String>,
    /// The timeout of each child process.
    pub time_limit: Duration,
    /// The address-space limit of each child process in MiB, on Linux and Windows; 0 for no limit.
    pub memory_limit: usize,
    /// The directory in which each compilation keeps its intermediate files, in a new subdirectory.
    pub temps_directory: Option<PathBuf>,
}

impl Default for Toolchain {
    fn default() -> Self {
        Self {
            version: None,
            llc: None,
            clang_args: Vec::new(),
            opt_args: Vec::new(),
            llc_args: Vec::new(),
            time_limit: Duration::from_secs(60),
            memory_limit: 3072,
            temps_directory: None,
        }
    }
}

impl Toolchain {
    fn get_limits(&self) -> Limits {
        Limits { timeout: self.time_limit, memory_mib: self.memory_limit }
    }
}

/// The result of a compilation.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The ELF object.
    pub object: Vec<u8>,
    /// The kernels and shaders, in source order. The object's other functions are helper functions.
    pub entries: Vec<Entry>,
}

/// Returns whether LLVM can compile a kernel that writes a result for `chip`.
pub fn supports_compute(chip: &Chip) -> bool {
    chip.isa >= Isa::Evergreen
}
