//! The execution engine. Single opcodes and the stack machine are tested in their own modules.

mod accesses;
mod codec;
mod compiled_kernels;
mod launches;
mod lowering;
mod tier_up;
