//! The interpreter. It translates each clause graph to bytecode for an accumulator machine, and
//! executes one CF instruction at a time.

mod alu;
mod bytecode;
mod domain;
mod emitter;
mod fast_paths;
mod frame;
mod program;
mod shadow;
mod step;

pub use fast_paths::execute_instruction;
pub use frame::InterpreterFrame;
pub use program::BytecodeProgram;
pub use step::{execute_general_instruction, resume_clause};
