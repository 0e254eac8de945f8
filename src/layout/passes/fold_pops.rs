//! Folds a `POP` into the preceding ALU clause, or unfolds it into a separate instruction.

use super::combine_adjacent;
use crate::isa::{CfOp, Instruction, cf};
use crate::layout::ir::{ALU_OPS_BY_POP_COUNT, Inst, Item, Target, encode_plain_cf};

/// Folds each pop for whose node index `should_fold` returns true.
///
/// The pop of an outer branch is not folded: the inner branch's `JUMP` targets it, and would skip
/// it if it were part of the clause.
pub(in crate::layout) fn fold_pops(items: &mut Vec<Item>, should_fold: impl Fn(usize) -> bool) {
    combine_adjacent(items, |clause, pop| {
        let pop_count = pop.inst.cf.get(cf::plain::POP_COUNT) as usize;
        let folded_op = clause
            .inst
            .get_folded_pop_count()
            .and_then(|folded_count| ALU_OPS_BY_POP_COUNT.get(folded_count + pop_count));
        let folded_op = folded_op.filter(|_| {
            should_fold(pop.node_index)
                && pop.inst.is_plain_op(CfOp::POP)
                && !clause.inst.updates_exec_mask()
        });
        folded_op.map(|&op| clause.inst.set_op(op)).is_some()
    });
}

/// Replaces each folded pop with a plain ALU clause and a separate `POP`.
pub(in crate::layout) fn unfold_pops(items: Vec<Item>) -> Vec<Item> {
    let unfold_item = |mut item: Item| {
        let pop_count = item
            .inst
            .get_folded_pop_count()
            .filter(|&pop_count| item.is_rewritable && pop_count > 0);
        let pop = pop_count.map(|pop_count| {
            item.inst.set_op(CfOp::ALU);
            let pop = encode_plain_cf(item.inst.cf.isa(), CfOp::POP, pop_count as u32);
            item.create_successor(Inst::with_target(pop, Target::Next))
        });
        std::iter::once(item).chain(pop)
    };
    items.into_iter().flat_map(unfold_item).collect()
}
