//! The launch conventions of the OpenCL compilers.

pub mod amd;
mod arguments;
pub mod llvm;
