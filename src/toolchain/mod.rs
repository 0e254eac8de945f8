//! External compilers, run as child processes.

mod llvm;
mod process;

pub use llvm::{
    Compiled, Entry, Failure, Isolated, Language, Pass, Source, Tool, ToolError, Toolchain,
    supports_compute,
};
pub(crate) use llvm::{
    KERNEL_COPY_PREFIX, extract_entry, find_pointee_types, ir, parse_by_reference_type,
};
pub use process::{Ending, InheritedLimitError, get_inherited_memory_limit};
