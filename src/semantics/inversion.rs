//! Inverts a branch condition, for the optimiser and the prover.

use super::{OpcodeSemantics, get_semantics};
use crate::isa::{AluInst, AluOp, Group, Instruction, alu};

/// Pairs of complementary conditions, and whether the second takes its sources in reverse order.
/// Float comparisons are omitted, because a NaN fails both `a > b` and `b >= a`.
const COMPLEMENTS: [(AluOp, AluOp, bool); 3] = [
    (AluOp::PRED_SETE_INT, AluOp::PRED_SETNE_INT, false),
    (AluOp::PRED_SETGT_INT, AluOp::PRED_SETGE_INT, true),
    (AluOp::PRED_SETGT_UINT, AluOp::PRED_SETGE_UINT, true),
];

/// Returns the instruction whose condition is the complement of that of `condition`, a member of
/// `group`. Returns `None` if there is none, or if the change would be visible in a GPR.
///
/// The result has other values in `PV` and the predicate, and may need another bank swizzle.
pub fn invert_condition(group: Group, condition: AluInst) -> Option<AluInst> {
    let op = condition.op()?;
    let &(first, second, swaps_sources) =
        COMPLEMENTS.iter().find(|&&(first, second, _)| op == first || op == second)?;
    if condition.writes_gpr()
        || condition.has(alu::PRED_SEL)
        || group.insts().any(reads_other_slots)
    {
        return None;
    }
    let complement = AluInst::new(condition.isa(), if op == first { second } else { first })?;
    let inverted = condition.with(alu::OP2_INST, complement.get(alu::OP2_INST));
    match swaps_sources {
        true => inverted.with_source(0, condition.source(1))?.with_source(1, condition.source(0)),
        false => Some(inverted),
    }
}

/// Returns whether `inst` may use the sources or the result of another instruction of its group.
fn reads_other_slots(inst: AluInst) -> bool {
    use OpcodeSemantics::{Address, Compare, Compute, Select};
    let semantics = inst.op().map(|op| get_semantics(op, inst.isa()));
    !matches!(semantics, Some(Compute(_) | Compare { .. } | Select(_) | Address(_)))
}
