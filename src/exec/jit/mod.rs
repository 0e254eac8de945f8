//! Compiles a lowered program to host code.
//!
//! The JIT defines no instruction of its own. It evaluates the stack machine (`specialize`) and the
//! opcode semantics (`vector_builder`) on symbolic values, and a `backend` emits code for the result.
//!
//! 1. `block_graph` divides the program into blocks, and finds the `facts` that hold before each. An
//!    address has up to two blocks: one for a wavefront whose lanes are all active, and one for any other.
//! 2. `translate` turns the clauses of a block into one graph of vector operations, and `plan` divides
//!    that graph into loops over the lanes and operations that run once for the whole wavefront.
//! 3. `compile` emits the plans and the control flow between them.
//!
//! Anything else is a call to the units that the interpreter uses (`runtime`). For a rare instruction, or
//! one that has a finding to report, the wavefront returns to the interpreter.

#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "the host has no back end"))]

mod access_calls;
mod affine;
mod backend;
mod block_graph;
mod compile;
mod emit_plan;
mod emitter;
mod facts;
mod frame;
mod gpr_values;
mod lane_logic;
mod memory_access;
mod options;
mod plan;
mod program;
mod progress;
mod region_cache;
mod runtime;
mod specialize;
mod stack_slots;
mod steps;
mod symbolic_executor;
mod symbolic_scalar;
mod symbolic_vector;
mod touched_gprs;
mod translate;
mod vector_builder;
mod vector_ir;
#[cfg(target_arch = "x86_64")]
mod x86_64;

pub use frame::JitFrame;
pub use options::CompileOptions;
pub use program::{CompiledProgram, JitThread};

use super::ir::LoweredProgram;

/// Returns `None` if there is no back end for the SIMD level of `options`, if the code would exceed
/// the size limit, or if the system provides no executable memory.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn compile_program(
    program: &LoweredProgram,
    options: CompileOptions,
) -> Option<CompiledProgram> {
    cfg_select! {
        target_arch = "x86_64" => {
            let backend = x86_64::X86Backend::new(&options, program.has_float_sources())?;
            compile::compile_with_backend(program, options, backend)
        }
        _ => None,
    }
}
