//! The integration tests, with one module for each area. `tests/README.md` describes the layout.

mod asm;
mod check;
mod common;
mod diff;
mod docs;
mod engine;
mod finalize;
mod fuzz;
mod glsl;
mod hints;
mod layering;
mod load;
mod opcodes;
mod piglit;
mod prove;
mod safety;
mod sanitizers;
mod shaders;
mod stack_machine;
mod timing;
mod views;
mod virtual_gpu;
mod workarounds;
