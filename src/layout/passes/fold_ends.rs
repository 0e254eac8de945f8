//! Folds the `NOP` that ends a program into the preceding instruction.

use super::combine_adjacent;
use crate::isa::{CfFlags, CfOp, Instruction, cf};
use crate::layout::ir::{Item, Node};

/// Moves the `END_OF_PROGRAM` bit of each [`Node::End`] to a preceding export or memory write.
///
/// After any other instruction the `NOP` remains: an ALU clause has no such bit, and Mesa found that
/// the bit hangs the GPU on `POP`, `LOOP_END` and `CALL_FS`.
pub(in crate::layout) fn fold_ends(items: &mut Vec<Item>, nodes: &[Node]) {
    combine_adjacent(items, |previous, end| {
        let can_fold = nodes[end.node_index] == Node::End
            && end.inst.has_op(CfOp::NOP)
            && previous.inst.cf.is(CfFlags::EXPORT | CfFlags::MEMORY);
        if can_fold {
            previous.inst.cf = previous.inst.cf.with(cf::END_OF_PROGRAM, 1);
        }
        can_fold
    });
}
