//! Moves the first ALU clause of a loop into its last one, and a copy before the loop.

use super::super::Idioms;
use super::blocks::{Block, Cost, Kernel};
use crate::dataflow::LocationSet;
use crate::isa::{CfFlags, CfOp};
use crate::layout::ir::Item;

/// The indices of the blocks of one loop. The first and the last block may be the same.
#[derive(Clone, Copy)]
struct LoopBlocks {
    preheader: usize,
    first: usize,
    last: usize,
}

/// Rotates each loop whose first clause writes no register that is live after the loop. The lanes
/// that leave the loop execute that clause once more, so it must fit into free slots: even a loop with
/// a single iteration then executes no more groups.
pub(in crate::layout::optimize) fn rotate_loops(items: &mut Vec<Item>, idioms: Idioms) {
    let Some(mut kernel) = Kernel::from_items(items, idioms) else { return };
    // The preheader of an inner loop may be the first block of the outer one.
    for preheader in (0..kernel.blocks.len()).rev() {
        if let Some(blocks) = find_loop_blocks(&kernel, items, preheader) {
            rotate_loop(&mut kernel, blocks);
        }
    }
    *items = kernel.into_items(items);
}

/// Returns the blocks of the loop that follows the block `preheader`, if there is such a loop, and
/// every lane that repeats it executes its last block.
fn find_loop_blocks(kernel: &Kernel, items: &[Item], preheader: usize) -> Option<LoopBlocks> {
    let Kernel { blocks, liveness, .. } = kernel;
    let (start, first) = (blocks[preheader].range.end, preheader + 1);
    items.get(start).filter(|item| item.inst.cf.is(CfFlags::LOOP_START))?;
    blocks.get(first).filter(|block| block.range.start == start + 1)?;
    let end = liveness.successors[start].resume_index? - 1;
    let inner_count = blocks[first..].partition_point(|block| block.range.end <= end);
    let last = (first..first + inner_count).rfind(|&index| !blocks[index].insts.is_empty())?;
    let range = &blocks[last].range;
    let is_bypassed = (liveness.successors[start + 1..range.start].iter())
        .filter_map(|successors| successors.resume_index)
        .any(|resume_index| (range.start + 1..=end).contains(&resume_index));
    let ends_body = items[range.end..end]
        .iter()
        .all(|item| matches!(item.inst.cf.op(), Some(CfOp::JUMP | CfOp::LOOP_BREAK | CfOp::POP)));
    (ends_body && !is_bypassed).then_some(LoopBlocks { preheader, first, last })
}

fn rotate_loop(kernel: &mut Kernel, LoopBlocks { preheader, first, last }: LoopBlocks) {
    let Kernel { ref mut blocks, ref liveness, gpr_count } = *kernel;
    let protected = liveness.get_live_on_resume(blocks[preheader].range.end);
    let count_groups = |block: &Block| Cost::from_insts(&block.insts).group_count;
    let rotation =
        blocks[first].iter_head_splits(protected, gpr_count).find_map(|(head, remainder)| {
            let old_last = if first == last { &remainder } else { &blocks[last] };
            let live_out = remainder.get_live_in() | protected;
            let old_count = count_groups(&blocks[first]) + count_groups(old_last);
            let group_count =
                old_count.checked_sub(head.iter_groups().count() + count_groups(&remainder))?;
            let limit = Cost { cf_count: old_last.insts.len(), group_count };
            let merged = Block { live_out, ..old_last.clone() };
            let insts = merged
                .iter_schedules(std::slice::from_ref(&head), LocationSet::default(), gpr_count)
                .find(|insts| Cost::from_insts(insts).is_within(limit))?;
            Some((head, remainder, Block { insts, ..merged }))
        });
    if let Some((head, remainder, new_last)) = rotation {
        blocks[preheader].insts.push(head);
        blocks[preheader].live_out = new_last.live_out;
        blocks[first] = remainder;
        blocks[last] = new_last;
    }
}
