//! Ends the program on its last export or store, instead of on the `NOP` after it.

use super::remove_items;
use crate::isa::{CfFlags, CfOp, Instruction, cf};
use crate::layout::ir::Item;

/// Sets `END_OF_PROGRAM` on each export or store that precedes an end marker. The marker stays if a
/// branch targets it. Cayman has no such bit.
pub(super) fn end_at_final_export(items: &mut Vec<Item>) {
    let mut is_removed = vec![false; items.len()];
    for (index, is_removed) in is_removed.iter_mut().enumerate().skip(1) {
        let [export, end] = items.get_disjoint_mut([index - 1, index]).expect("the indices differ");
        if end.inst.has_op(CfOp::NOP)
            && end.inst.is_end_marker()
            && export.inst.cf.is(CfFlags::EXPORT | CfFlags::RAT)
            && !export.inst.cf.ends_program()
        {
            export.inst.cf = export.inst.cf.with(cf::END_OF_PROGRAM, 1);
            *is_removed = !end.is_branch_target;
        }
    }
    remove_items(items, &is_removed);
}
