//! Replaces `ALU_PUSH_BEFORE; JUMP; LOOP_BREAK; POP` with a clause that suspends the lanes itself.

use super::nesting::Nesting;
use super::{Idioms, remove_items};
use crate::chip::Isa;
use crate::isa::alu::{self, MaskOp};
use crate::isa::{AluFlags, AluInst, CfOp, Group, Instruction, ports};
use crate::layout::ir::{Inst, Item, resolve_target};
use crate::layout::passes::separate_conditions;
use crate::semantics::invert_condition;
use crate::stack::Frame;

/// Fuses each conditional break or continue that is directly inside its loop, or that only pops
/// separate from the `LOOP_END`.
///
/// `LOOP_BREAK` skips the rest of the body once no lane remains, and a clause cannot jump. If the body
/// continues, the `JUMP` therefore stays and targets the `LOOP_END`.
pub(super) fn fuse_loop_exits(items: &mut Vec<Item>, idioms: Idioms) {
    separate_final_conditions(items, idioms);
    let Some(nesting) = Nesting::from_items(items) else { return };
    let mut is_removed = vec![false; items.len()];
    for index in 0..items.len() {
        let Some((mask_op, loop_end)) = match_loop_exit(items, index, idioms) else { continue };
        let ends_body = has_only_pops(&items[index + 4..loop_end]);
        let parent = nesting.enclosing_blocks[index].map(|block| nesting.blocks[block].frame);
        if (ends_body || parent == Some(Frame::Loop))
            && let Some(fused) = fuse_condition(&items[index].inst, mask_op, idioms.isa)
        {
            items[index].inst = fused;
            items[index + 1].inst.target = Some(items[loop_end].to_target());
            items[index + 1].inst.set_pop_count(0);
            is_removed[index + 1..index + 4].copy_from_slice(&[ends_body, true, true]);
        }
    }
    remove_items(items, &is_removed);
}

fn has_only_pops(items: &[Item]) -> bool {
    items.iter().all(|item| item.inst.is_plain_op(CfOp::POP))
}

/// Moves each exit condition that ends a loop's body into a clause of its own, if only that lets it be
/// fused. The new clause then replaces the `JUMP`.
fn separate_final_conditions(items: &mut Vec<Item>, idioms: Idioms) {
    if Nesting::from_items(items).is_none() {
        return;
    }
    let separate_item = |index: usize| {
        let (mask_op, loop_end) = match_loop_exit(items, index, idioms)?;
        let can_fuse = |item: &Item| fuse_condition(&item.inst, mask_op, idioms.isa).is_some();
        let parts = separate_conditions(vec![items[index].clone()]);
        let is_useful = !can_fuse(&items[index]) && can_fuse(parts.last()?);
        (is_useful && has_only_pops(&items[index + 4..loop_end])).then_some(parts)
    };
    let parts = (0..items.len())
        .map(|index| separate_item(index).unwrap_or_else(|| vec![items[index].clone()]));
    *items = parts.flatten().collect();
}

/// Returns the operation and the index of the `LOOP_END`, if a conditional exit starts at `index`.
fn match_loop_exit(items: &[Item], index: usize, idioms: Idioms) -> Option<(MaskOp, usize)> {
    let [condition, jump, exit, pop] = items[index..].first_chunk()?;
    let mask_op = match exit.inst.cf.op()? {
        CfOp::LOOP_BREAK if idioms.has_clause_break => MaskOp::Break,
        CfOp::LOOP_CONTINUE if idioms.has_clause_continue => MaskOp::Continue,
        _ => return None,
    };
    let is_match = condition.inst.has_op(CfOp::ALU_PUSH_BEFORE)
        && !condition.inst.cf.whole_quad_mode()
        && jump.inst.is_unconditional(CfOp::JUMP)
        && resolve_target(items, index + 1) == Some(index + 4)
        && exit.inst.is_unconditional(exit.inst.cf.op()?)
        && pop.inst.is_plain_op(CfOp::POP)
        && [jump, pop].iter().all(|item| item.inst.get_pop_count() == 1)
        && [jump, exit, pop].iter().all(|item| !item.is_branch_target);
    let loop_end =
        resolve_target(items, index + 2).filter(|end| (index + 4..items.len()).contains(end))?;
    is_match.then_some((mask_op, loop_end))
}

/// Returns a clause that applies `mask_op` to the lanes that `condition` leaves active.
fn fuse_condition(condition: &Inst, mask_op: MaskOp, isa: Isa) -> Option<Inst> {
    // According to the manuals, every `PRED_SET*` in an `ALU_BREAK` clause breaks.
    let is_test = |inst: &AluInst| inst.is(AluFlags::PRED_SET);
    let tests = condition.iter_groups().flat_map(Group::insts).filter(is_test);
    let (test_count, update_count) =
        (tests.clone().count(), tests.filter(|test| test.updates_mask()).count());
    let group = condition
        .iter_groups()
        .last()
        .filter(|_| test_count == 1 || isa == Isa::Cayman && update_count == 1)?;
    let mut insts: Vec<AluInst> = group.insts().collect();
    let test = insts.iter_mut().find(|inst| inst.get_mask_op() == Some(MaskOp::Deactivate))?;
    // AMD's compiler also sets `UPDATE_PRED`, and decaf-emu reads only the predicate.
    *test = invert_condition(group, *test)?.with(alu::UPDATE_PRED, 1);
    if isa == Isa::Cayman {
        *test = test.with(alu::OMOD, mask_op as u32);
    }
    if ports::find_conflict(&insts).is_some() && !ports::choose_swizzles(&mut insts) {
        return None;
    }
    let mut fused = condition.clone();
    fused.set_op(if isa == Isa::Cayman { CfOp::ALU } else { CfOp::ALU_BREAK });
    let words = &mut fused.clause.as_mut()?.words[group.address..];
    words.iter_mut().zip(insts).for_each(|(word, inst)| *word = inst.word);
    Some(fused)
}
