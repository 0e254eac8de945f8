//! The inputs of lowering, other than the program.

use crate::exec::driver::LaunchSetup;

/// `ExecutableCache` compares every part of this that lowering reads.
pub struct LoweringContext<'a> {
    pub setup: &'a LaunchSetup,
    pub poison: u32,
    /// Whether an observer reads the registers after each ALU group.
    pub is_observed: bool,
    /// Whether a `PUSH` may not push, so that the stack is not a function of the address alone.
    pub is_manual_push: bool,
}
