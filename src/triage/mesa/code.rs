//! The patterns that Mesa's bugs leave in machine code.

use crate::isa::alu::{self, Operand, Special};
use crate::isa::{AluFlags, AluInst, AluOp, CfInst, CfOp, Group, Instruction, Slot};
use crate::program::Program;

/// Returns whether the NIR of any shader in `log` has more loops than `program`.
pub fn has_dropped_loop(program: &Program, log: &str) -> bool {
    let emitted_count =
        program.control_flow().filter(|(_, inst)| inst.op() == Some(CfOp::LOOP_END)).count();
    log.split("\nshader: ").any(|nir| nir.matches("loop {").count() > emitted_count)
}

/// Returns whether an ALU clause lies between a clause that updates the active mask and its `JUMP`.
pub fn has_clause_after_predicate(program: &Program) -> bool {
    program.iter_alu_clauses().any(|(cf, groups)| {
        let mut insts = groups.flat_map(Group::insts);
        let next_op = program.cf(cf + 1).and_then(CfInst::op);
        matches!(next_op, Some(CfOp::ALU | CfOp::ALU_EXTENDED)) && insts.any(AluInst::updates_mask)
    })
}

/// Returns whether `program` has barriers and accesses to local memory in another order than the
/// largest shader in `log`.
pub fn has_moved_barrier(program: &Program, log: &str) -> bool {
    let nir = log.split("\nshader: ").max_by_key(|nir| nir.len()).unwrap_or_default();
    let classify_inst = |inst: AluInst| {
        Some(inst.op() == Some(AluOp::GROUP_BARRIER))
            .filter(|&is_barrier| is_barrier || inst.is(AluFlags::LDS))
    };
    let classify_line = |line: &str| {
        Some(line.contains("@barrier"))
            .filter(|&is_barrier| is_barrier || line.contains('@') && line.contains("shared"))
    };
    let mut emitted: Vec<_> = program
        .iter_alu_clauses()
        .flat_map(|(_, groups)| groups)
        .flat_map(Group::insts)
        .filter_map(classify_inst)
        .collect();
    let mut expected: Vec<_> = nir.lines().filter_map(classify_line).collect();
    if emitted.len() != expected.len() {
        // One intrinsic can be several instructions.
        emitted.dedup();
        expected.dedup();
    }
    emitted.contains(&true) && emitted != expected
}

/// Returns whether a clause repeats the last `MOVA` of an earlier one, whose source no longer has its value.
pub fn has_stale_index_reload(program: &Program) -> bool {
    const FIRST_CLAUSE_TEMPORARY: u32 = 123;
    let get_destination =
        |inst: AluInst| (Operand::Gpr(inst.get(alu::DST_GPR)), inst.get(alu::DST_CHAN));
    // The encoded source of the previous `MOVA`, the register that it stands for, and whether that is intact.
    let mut previous = None;
    for (_, clause) in program.iter_alu_clauses() {
        let (mut previous_group, mut is_first_load): (Option<Group>, _) = (None, true);
        for group in clause {
            if let Some(inst) = group.insts().find(|inst| inst.is(AluFlags::MOVA)) {
                let source = (inst.source(0).operand, inst.source(0).chan);
                let is_persistent = matches!(
                    source.0,
                    Operand::Gpr(..FIRST_CLAUSE_TEMPORARY) | Operand::Kcache { .. }
                );
                let is_stale = |(encoded, register, is_intact)| {
                    (source == encoded || source == register) && !(is_intact && is_persistent)
                };
                if std::mem::take(&mut is_first_load)
                    && group.insts().count() == 1
                    && previous.is_some_and(is_stale)
                {
                    return true;
                }
                let is_forwarded = |&(slot, _): &(Slot, _)| match source.0 {
                    Operand::Special(Special::PV) => slot as u32 == source.1,
                    operand => operand == Operand::Special(Special::PS) && slot == Slot::T,
                };
                let producer = previous_group.and_then(|group| group.slots().find(is_forwarded));
                previous = Some((
                    source,
                    producer.map_or(source, |(_, inst)| get_destination(inst)),
                    true,
                ));
            }
            if let Some((_, register, is_intact)) = &mut previous {
                *is_intact &= !group
                    .insts()
                    .any(|inst| inst.writes_gpr() && get_destination(inst) == *register);
            }
            previous_group = Some(group);
        }
    }
    false
}
