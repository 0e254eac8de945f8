//! The two additions to the stack machine that both engines share: execution counts, and a fused
//! conditional break.

use super::ir::CfNode;
use crate::control::{self, ControlInst, Domain, Trap};
use crate::isa::CfOp;

/// The number of instructions in a fused conditional break.
pub const CONDITIONAL_BREAK_LENGTH: u32 = 3;

/// A [`Domain`] that counts the executions of each instruction.
pub trait CountingDomain: Domain {
    /// Adds `execution_count`, which is 0 or 1, and `lanes` to the counts of `address`.
    fn count_execution(&mut self, address: u32, execution_count: Self::Counter, lanes: Self::Mask);

    /// Returns 1 if `lanes` is not empty and 0 otherwise, without branching.
    fn convert_to_flag(&mut self, lanes: Self::Mask) -> Self::Counter;
}

/// Calls [`control::begin_instruction`], and counts the execution.
#[inline(always)]
pub fn begin_counted_instruction<D: CountingDomain>(
    domain: &mut D,
    inst: ControlInst,
) -> Result<D::Mask, Trap> {
    let lanes = control::begin_instruction(domain, inst)?;
    domain.count_execution(inst.address, 1.into(), lanes);
    Ok(lanes)
}

/// Returns whether the instruction at `address` is a `JUMP` over a `LOOP_BREAK` and a `POP`, which is
/// how LLVM and Mesa leave a loop.
pub fn is_conditional_break(nodes: &[CfNode], address: u32) -> bool {
    let Some(sequence) = nodes[address as usize..].first_chunk::<3>() else { return false };
    let [jump, loop_break, pop] = sequence.each_ref().map(|node| node.control);
    [jump.op, loop_break.op, pop.op] == [CfOp::JUMP, CfOp::LOOP_BREAK, CfOp::POP]
        && sequence.iter().all(CfNode::is_unconditional)
        && (jump.target, jump.pop_count, pop.pop_count)
            == (address + CONDITIONAL_BREAK_LENGTH, 1, 1)
        && loop_break.target > loop_break.address
}

/// Executes the conditional break at `address` as one instruction, if some lane stays in the current
/// iteration. Otherwise it changes nothing and returns `false`.
///
/// The host cannot predict whether any lane breaks. A break with no lanes has no effect, so only the
/// counts depend on that, and they are computed without a branch.
#[inline(always)]
pub fn try_conditional_break<D: CountingDomain>(domain: &mut D, address: u32) -> bool {
    let state = domain.get_state();
    let (breaking, staying) = (state.active, state.get_iterating_lanes() & !state.active);
    if state.get_top_push().is_none() || !domain.has_lanes(staying) {
        return false;
    }
    let (break_count, no_lanes) = (domain.convert_to_flag(breaking), D::Mask::default());
    domain.count_execution(address, 1.into(), breaking);
    domain.count_execution(address + 1, break_count, breaking);
    domain.count_execution(address + 2, break_count, no_lanes);
    control::suspend_lanes(domain, breaking, no_lanes);
    control::pop_frames(domain, 1);
    true
}
