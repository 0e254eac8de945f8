//! Splits `ALU_PUSH_BEFORE` into `PUSH` and `ALU`, or joins such a pair.

use std::mem;

use super::combine_adjacent;
use crate::isa::{CfOp, Instruction, cf};
use crate::layout::ir::{Inst, Item, Target, encode_plain_cf};

/// Replaces each split push with an `ALU_PUSH_BEFORE`.
pub(in crate::layout) fn join_pushes(items: &mut Vec<Item>) {
    combine_adjacent(items, |push, condition| {
        let can_join = push.is_rewritable
            && push.inst.is_plain_op(CfOp::PUSH)
            && condition.inst.has_op(CfOp::ALU)
            // In one interpretation of the manuals, `ALU_PUSH_BEFORE` pushes only at a `PRED_SET*`.
            && condition.inst.updates_exec_mask();
        if can_join {
            mem::swap(&mut push.inst, &mut condition.inst);
            push.inst.set_op(CfOp::ALU_PUSH_BEFORE);
            push.inst.inherit_barrier(&condition.inst);
        }
        can_join
    });
}

/// Splits each item whose element in `must_split` is true. Each new `PUSH` has `pop_count`.
pub(in crate::layout) fn split_pushes(
    items: Vec<Item>,
    must_split: &[bool],
    pop_count: u32,
) -> Vec<Item> {
    let split_item = |(mut item, &must_split): (Item, &bool)| {
        let condition = must_split.then(|| {
            let push = encode_plain_cf(item.inst.cf.isa(), CfOp::PUSH, pop_count)
                .with(cf::BARRIER, item.inst.cf.get(cf::BARRIER));
            let mut condition = mem::replace(&mut item.inst, Inst::with_target(push, Target::Next));
            condition.set_op(CfOp::ALU);
            item.create_successor(condition)
        });
        std::iter::once(item).chain(condition)
    };
    items.into_iter().zip(must_split).flat_map(split_item).collect()
}
