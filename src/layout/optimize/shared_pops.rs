//! Pops several frames with one instruction, as AMD's compiler does.

use super::Idioms;
use crate::isa::CfOp;
use crate::layout::ir::{Item, Target, mark_branch_targets, resolve_target};
use crate::layout::passes::combine_adjacent;

/// Adds each `POP` to the pop count of the `JUMP` and `ELSE` instructions that target it, and then to
/// that of a preceding `POP`.
pub(super) fn share_pops(items: &mut Vec<Item>, idioms: Idioms) {
    let add_pop_counts = |first: &Item, pop: &Item| {
        let sum = first.inst.get_pop_count() + pop.inst.get_pop_count();
        let is_pop = pop.inst.is_plain_op(CfOp::POP) && pop.inst.get_pop_count() > 0;
        (is_pop && sum <= idioms.max_pop_count).then_some(sum)
    };
    for index in 0..items.len() {
        while [CfOp::JUMP, CfOp::ELSE].into_iter().any(|op| items[index].inst.is_unconditional(op))
            && let Some(pop) = resolve_target(items, index).and_then(|target| items.get(target))
            && let Some(pop_count) = add_pop_counts(&items[index], pop)
        {
            items[index].inst.target = Some(Target::Node(pop.node_index + 1));
            items[index].inst.set_pop_count(pop_count);
        }
    }
    mark_branch_targets(items);
    combine_adjacent(items, |first, second| {
        let pop_count = add_pop_counts(first, second).filter(|_| first.inst.is_plain_op(CfOp::POP));
        pop_count.map(|pop_count| first.inst.set_pop_count(pop_count)).is_some()
    });
}
