//! Emitters that print a generated program as source code.

pub mod glsl;
pub mod llvm;
