//! Merges adjacent ALU clauses, or moves each branch condition into a clause of its own.

use std::mem;

use super::combine_adjacent;
use crate::isa::alu::{self, AluFormat, FIRST_TEMPORARY, Operand, Special};
use crate::isa::cf::{self, KcacheLock};
use crate::isa::{AluFlags, AluInst, AluOp, CfFlags, CfInst, CfOp, Group, Instruction};
use crate::layout::ir::{Clause, Inst, Item};
use crate::program::Relocation;

fn contains_alu(inst: &Inst, predicate: impl FnMut(AluInst) -> bool) -> bool {
    inst.iter_groups().flat_map(Group::insts).any(predicate)
}

/// Merges each plain ALU clause with the next one, where that preserves the program's behaviour.
pub(in crate::layout) fn merge_clauses(items: &mut Vec<Item>) {
    combine_adjacent(items, |first, second| {
        let header = merge_headers(&first.inst, &second.inst).filter(|_| first.is_rewritable);
        let (Some(header), Some(first_clause), Some(second_clause)) =
            (header, &mut first.inst.clause, &mut second.inst.clause)
        else {
            return false;
        };
        let dword_offset = 2 * first_clause.words.len();
        let rebased = second_clause
            .relocations
            .drain(..)
            .map(|relocation| Relocation { dword: relocation.dword + dword_offset, ..relocation });
        first_clause.relocations.extend(rebased);
        first_clause.words.append(&mut second_clause.words);
        second.inst.cf = mem::replace(&mut first.inst.cf, header);
        first.inst.inherit_barrier(&second.inst);
        true
    });
}

/// Returns the CF instruction that executes the clauses of `first` and `second` as one clause, or
/// `None` if they cannot be merged.
fn merge_headers(first: &Inst, second: &Inst) -> Option<CfInst> {
    use CfOp::{ALU_REACTIVATE_BEFORE, ALU_VALID_PIXEL_MODE};
    use cf::clause::{ALT_CONST, USES_WATERFALL, WHOLE_QUAD_MODE};
    let get_movable_length = |inst: &Inst| {
        let clause = inst.clause.as_ref().filter(|clause| clause.address.is_none())?;
        (inst.prefix.is_none() && inst.cf.is(CfFlags::ALU_CLAUSE)).then_some(clause.words.len())
    };
    let has_same_mode = |field| first.cf.get(field) == second.cf.get(field);
    let can_merge = first.has_op(CfOp::ALU)
        && get_movable_length(first)? + get_movable_length(second)?
            <= CfInst::MAX_ALU_CLAUSE as usize
        && !matches!(second.cf.op()?, ALU_REACTIVATE_BEFORE | ALU_VALID_PIXEL_MODE)
        && [WHOLE_QUAD_MODE, ALT_CONST, USES_WATERFALL].into_iter().all(has_same_mode)
        && !requires_clause_boundary(first, second);
    let (first_locks, second_locks) = (first.cf.locks(), second.cf.locks());
    (0..2).try_fold(can_merge.then_some(second.cf)?, |header, set| {
        Some(header.with_lock(set, merge_locks(first_locks[set], second_locks[set])?))
    })
}

/// Returns a constant-cache lock that covers the constants of both locks, if one exists.
fn merge_locks(first: KcacheLock, second: KcacheLock) -> Option<KcacheLock> {
    let (narrower, wider) =
        if first.mode <= second.mode { (first, second) } else { (second, first) };
    let is_extension = wider.mode < KcacheLock::LOOP_INDEXED
        && KcacheLock { mode: wider.mode, ..narrower } == wider;
    (narrower.mode == 0 || narrower == wider || is_extension).then_some(wider)
}

/// Returns whether `second` depends on an effect of the end of `first`'s clause.
fn requires_clause_boundary(first: &Inst, second: &Inst) -> bool {
    let is_barrier = |inst: AluInst| inst.op().is_some_and(AluOp::is_barrier);
    // According to the manuals, every `PRED_SET*` in such a clause suspends lanes.
    let exits_loop = second.has_op(CfOp::ALU_BREAK) || second.has_op(CfOp::ALU_CONTINUE);
    let writes_relative = |inst: AluInst| inst.format() != AluFormat::Lds && inst.has(alu::DST_REL);
    // Mask updates and kills take effect at the end of a clause, which also resets the predicate.
    contains_alu(first, |inst| inst.updates_mask() || inst.is(AluFlags::KILL) || is_barrier(inst))
        || contains_alu(second, is_barrier)
        || exits_loop && contains_alu(first, |inst| inst.is(AluFlags::PRED_SET))
        || contains_alu(first, sets_float_mode)
        || contains_alu(first, sets_predicate) && reads_initial_predicate(second)
        || first.iter_groups().last().is_some_and(|group| group.insts().any(writes_relative))
}

/// Returns whether `inst` changes the results of the rest of its clause.
fn sets_float_mode(inst: AluInst) -> bool {
    inst.op() == Some(AluOp::SET_MODE)
}

fn sets_predicate(inst: AluInst) -> bool {
    inst.op2(alu::UPDATE_PRED) != 0
}

/// Returns whether the clause of `inst` reads the predicate before it sets the predicate.
fn reads_initial_predicate(inst: &Inst) -> bool {
    let reads_predicate = |group: Group| group.insts().any(|inst| inst.has(alu::PRED_SEL));
    inst.iter_groups()
        .find(|&group| reads_predicate(group) || group.insts().any(sets_predicate))
        .is_some_and(reads_predicate)
}

/// Moves the instructions that precede each branch condition into a plain ALU clause, up to the
/// last point at which the clause can be split.
pub(in crate::layout) fn separate_conditions(items: Vec<Item>) -> Vec<Item> {
    let separate_item = |mut item: Item| {
        let split_slot = find_condition_start(&item.inst).filter(|_| item.is_rewritable);
        let condition = split_slot.zip(item.inst.clause.as_mut()).map(|(split_slot, clause)| {
            let split_dword = 2 * split_slot;
            let relocations = clause
                .relocations
                .extract_if(.., |relocation| relocation.dword >= split_dword)
                .map(|relocation| Relocation {
                    dword: relocation.dword - split_dword,
                    ..relocation
                })
                .collect();
            Clause { words: clause.words.split_off(split_slot), address: None, relocations }
        });
        let condition = condition.map(|clause| {
            let inst = Inst { clause: Some(clause), ..item.inst };
            item.inst.set_op(CfOp::ALU);
            // Both items have the same node, so a branch to that node still executes both clauses.
            item.create_successor(Inst { cf: inst.cf.with(cf::BARRIER, 1), ..inst })
        });
        std::iter::once(item).chain(condition)
    };
    items.into_iter().flat_map(separate_item).collect()
}

/// Returns the last slot, at or before the mask update, from which the rest of the clause is
/// independent of the clause state of earlier slots.
fn find_condition_start(inst: &Inst) -> Option<usize> {
    use CfOp::{ALU_BREAK, ALU_CONTINUE, ALU_PUSH_BEFORE};
    if !matches!(inst.cf.op()?, ALU_PUSH_BEFORE | ALU_BREAK | ALU_CONTINUE)
        || contains_alu(inst, sets_float_mode)
    {
        return None;
    }
    let groups: Vec<Group> = inst.iter_groups().collect();
    let update_index = groups.iter().position(|group| group.insts().any(AluInst::updates_mask))?;
    let has_clause_state = |group: &Group| group.insts().any(uses_clause_state);
    let first_independent = groups.iter().rposition(has_clause_state).map_or(0, |last| last + 1);
    let candidates = groups.get(first_independent.max(1)..=update_index)?;
    let is_forwarded =
        |source: alu::Source| matches!(source.operand, Operand::Special(Special::PV | Special::PS));
    let start = candidates
        .iter()
        .rfind(|group| !group.insts().flat_map(AluInst::sources).any(is_forwarded))?;
    Some(start.address)
}

/// Returns whether `inst` uses the predicate, a relative index, a clause temporary, an LDS queue or
/// `CLAUSE_GLOBAL`.
fn uses_clause_state(inst: AluInst) -> bool {
    inst.has(alu::PRED_SEL)
        || inst.is(AluFlags::LDS)
        || inst.has(alu::DST_REL)
        || inst.sources().any(|source| match source.operand {
            _ if source.relative => true,
            Operand::Gpr(gpr) => gpr >= FIRST_TEMPORARY,
            Operand::Special(Special::CLAUSE_GLOBAL) => true,
            Operand::Special(special) => special as u16 <= Special::LDS_OQ_B_POP as u16,
            _ => false,
        })
}
