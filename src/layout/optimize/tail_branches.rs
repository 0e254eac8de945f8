//! Removes the push of an if whose waiting lanes have nothing left to execute before an outer pop.

use super::nesting::{Block, Nesting};
use super::{Idioms, remove_items};
use crate::isa::CfOp;
use crate::layout::ir::Item;

/// Turns the `ALU_PUSH_BEFORE` of each such if into a plain `ALU`, which updates the mask in the
/// enclosing frame, and reduces every pop count that included its frame.
pub(super) fn remove_tail_pushes(items: &mut Vec<Item>, idioms: Idioms) {
    let Some(nesting) = Nesting::from_items(items) else { return };
    let is_tail: Vec<bool> =
        nesting.blocks.iter().map(|block| is_tail_branch(items, &nesting, block, idioms)).collect();
    let mut is_removed = vec![false; items.len()];
    for (index, Item { inst, .. }) in items.iter_mut().enumerate() {
        let popped_blocks = nesting.iter_enclosing(index).take(inst.get_pop_count() as usize);
        let removed_count = popped_blocks.filter(|&block| is_tail[block]).count() as u32;
        if removed_count > 0 {
            inst.set_pop_count(inst.get_pop_count() - removed_count);
            is_removed[index] = inst.is_plain_op(CfOp::POP) && inst.get_pop_count() == 0;
        }
    }
    for (block, _) in nesting.blocks.iter().zip(is_tail).filter(|&(_, is_tail)| is_tail) {
        items[block.start].inst.set_op(CfOp::ALU);
    }
    remove_items(items, &is_removed);
}

fn is_tail_branch(items: &[Item], nesting: &Nesting, block: &Block, idioms: Idioms) -> bool {
    let next = items.get(block.end + 1).map(|item| &item.inst);
    let ends_with_parent = match block.parent.map(|parent| &nesting.blocks[parent]) {
        Some(parent) if parent.end == block.end => true,
        Some(parent) => {
            parent.end == block.end + 1 && next.is_some_and(|next| next.is_plain_op(CfOp::POP))
        }
        None => idioms.may_end_with_inactive_lanes && next.is_some_and(|next| next.is_end_marker()),
    };
    ends_with_parent
        && block.else_index.is_none()
        && items[block.start].inst.has_op(CfOp::ALU_PUSH_BEFORE)
}
