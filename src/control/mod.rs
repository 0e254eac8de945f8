//! The stack machine: the effect of each CF instruction on a wavefront's lane masks and stack.
//!
//! An engine executes an instruction in three steps:
//!
//! 1. [`begin_instruction`] returns the lanes that pass the instruction's condition test.
//! 2. The engine runs the instruction's clause or memory access, if it has one, on those lanes.
//! 3. [`finish_alu_clause`] or [`execute_branch`] updates the masks and the stack.
//!
//! All three are generic over a [`Domain`]. The interpreter evaluates them on concrete masks, the JIT
//! on symbolic ones, and the prover on classes of lanes.
//!
//! Section numbers refer to AMD's Evergreen ISA manual, revision 1.1a. The R600, R700 and HD 6900
//! manuals number sections 3.6 and 3.7 in the same way. `docs/hardware.md` lists the interpretation
//! that was chosen wherever the sources disagree.

mod branches;
mod calls;
mod domain;
mod execute;
mod instruction;
mod loops;
mod operations;
mod state;
#[cfg(test)]
pub mod test_domain;
#[cfg(test)]
mod tests;

pub use domain::{Counter, Domain, Fault, Mask, Trap};
pub use execute::{ClauseResult, LaneExits, begin_instruction, execute_branch, finish_alu_clause};
pub use instruction::{ControlConstants, ControlInst, Flow};
pub use operations::{MAX_FRAME_COUNT, pop_frames, suspend_lanes};
pub use state::{ControlState, LoopState, StackFrame};
