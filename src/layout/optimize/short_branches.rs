//! Removes the jump over code that costs little more than the jump if it has no active lanes.

use super::{Idioms, remove_items};
use crate::isa::{AluOp, CfFlags, CfOp, Group};
use crate::layout::ir::{Item, mark_branch_targets, resolve_target};

/// The number of ALU groups that must precede a jump for each group that it skips. A program that is
/// bound by its ALUs then becomes at most 2% slower, even if the jump would always be taken.
const GROUPS_PER_SKIPPED_GROUP: usize = 50;

/// Removes each `JUMP` over a short clause, and folds each `ELSE` before one into the preceding clause.
pub(super) fn remove_short_jumps(items: &mut Vec<Item>, idioms: Idioms) {
    let is_removed: Vec<bool> = (0..items.len())
        .map(|index| {
            skips_short_clause(items, index, CfOp::JUMP) || skips_one_instruction(items, index)
        })
        .collect();
    remove_items(items, &is_removed);
    mark_branch_targets(items);

    let mut is_removed = vec![false; items.len()];
    for index in (1..items.len()).filter(|_| idioms.has_else_after) {
        let clause = &items[index - 1].inst;
        is_removed[index] = clause.has_op(CfOp::ALU)
            && !clause.updates_exec_mask()
            && !items[index].is_branch_target
            && skips_short_clause(items, index, CfOp::ELSE);
        if is_removed[index] {
            items[index - 1].inst.set_op(CfOp::ALU_ELSE_AFTER);
        }
    }
    remove_items(items, &is_removed);
}

/// Returns whether item `index` is a `JUMP` over a RAT write, which has no effect without lanes, or over
/// a loop, which its `LOOP_START` then skips.
fn skips_one_instruction(items: &[Item], index: usize) -> bool {
    let Some([Item { inst: jump, .. }, Item { inst: next, .. }]) = items[index..].first_chunk()
    else {
        return false;
    };
    let continuation = match next.cf.op() {
        Some(op) if op.is(CfFlags::LOOP_START) => resolve_target(items, index + 1),
        Some(op) if op.is(CfFlags::RAT) && !next.cf.ends_program() => Some(index + 2),
        _ => return false,
    };
    jump.is_unconditional(CfOp::JUMP)
        && [jump, next].iter().all(|inst| inst.get_pop_count() == 0)
        && resolve_target(items, index) == continuation
}

/// Returns whether item `index` is an `op` that skips only a short clause with the same pop count.
fn skips_short_clause(items: &[Item], index: usize, op: CfOp) -> bool {
    use CfOp::{ALU, ALU_BREAK, ALU_POP_AFTER, ALU_POP2_AFTER};
    let Some([Item { inst: jump, .. }, Item { inst: clause, .. }]) = items[index..].first_chunk()
    else {
        return false;
    };
    jump.is_unconditional(op)
        && resolve_target(items, index) == Some(index + 2)
        && matches!(clause.cf.op(), Some(ALU | ALU_BREAK | ALU_POP_AFTER | ALU_POP2_AFTER))
        && clause.get_pop_count() == jump.get_pop_count()
        && clause.iter_groups().count() * GROUPS_PER_SKIPPED_GROUP
            <= count_preceding_groups(items, index)
        && !clause
            .iter_groups()
            .flat_map(Group::insts)
            .any(|inst| inst.op().is_none_or(AluOp::is_barrier))
}

/// Returns the number of ALU groups before item `index` in its basic block.
fn count_preceding_groups(items: &[Item], index: usize) -> usize {
    let pairs = items[..=index].array_windows().rev();
    let block = pairs
        .take_while(|[item, next]| !next.is_branch_target && !item.inst.cf.is(CfFlags::BRANCH));
    block.map(|[item, _]| item.inst.iter_groups().count()).sum()
}
