//! Translates whole instruction groups: reads the sources, evaluates, then writes the results.

use super::arithmetic::build_function;
use super::builder::{ClauseBuilder, IssuedGroup, IssuedInst, get_execute_mask_op};
use super::evaluate::{AluResult, evaluate_instruction};
use super::sources::{read_relative_index, read_source};
use crate::chip::Isa;
use crate::exec::ir::{ALWAYS, Action, ClauseGraph, LaneExit, Predicate, Value};
use crate::exec::registers::VReg;
use crate::exec::support::MissingFeature;
use crate::isa::{AluFlags, AluOp, Group, Groups, Instruction, alu};
use crate::semantics::{self, FloatModes, Function, OutputModifiers};

const PRED_SEL_ZERO: u32 = 2;
const PRED_SEL_ONE: u32 = 3;

pub fn build_clause_graph(mut clause: ClauseBuilder, groups: Groups) -> ClauseGraph {
    groups.for_each(|group| add_group(&mut clause, group));
    for (index, issued, value) in std::mem::take(&mut clause.cf_index_writes) {
        clause.add_effect(Action::SetCfIndex(index), issued.address, issued.predicate, &[value], 0);
    }
    clause.registers.add_stores(&mut clause.graph_builder, |_| true);
    clause.graph_builder.graph
}

fn add_group(clause: &mut ClauseBuilder, group: Group) {
    // A new mode also applies to the other instructions of its group.
    if let Some(inst) = group.insts().filter(|inst| inst.op() == Some(AluOp::SET_MODE)).last() {
        clause.float_modes = FloatModes::from_instruction(inst);
    }
    let issued_group = issue_group(clause, group);
    if std::mem::take(&mut clause.pops_lds_queue) {
        clause.lds_queue.pop_front();
    }
    let results = issued_group.map(|issued| {
        issued.map(|issued| (issued, evaluate_instruction(clause, &issued, &issued_group)))
    });
    // A relative write uses the address register from before the group, so state updates come last.
    results
        .iter()
        .flatten()
        .for_each(|(issued, result)| write_result(clause, issued, result.value));
    results.iter().flatten().for_each(|(issued, result)| update_state(clause, issued, *result));
    if clause.context.is_observed {
        clause.add_effect(Action::EndGroup, group.address, ALWAYS, &[], 0);
    }
}

/// Reads the sources of each instruction of `group`.
fn issue_group(clause: &mut ClauseBuilder, group: Group) -> IssuedGroup {
    let mut issued_group = [None; 5];
    for (address, (slot, inst)) in (group.address..).zip(group.slots()) {
        let predicate = match inst.get(alu::PRED_SEL) {
            PRED_SEL_ZERO => !clause.predicate_register,
            PRED_SEL_ONE => clause.predicate_register,
            _ => ALWAYS,
        };
        if let Some(feature) = MissingFeature::find_in_alu(inst) {
            clause.add_effect(Action::ReportUnsupported(feature), address, predicate, &[], 0);
            continue;
        }
        let mut issued = IssuedInst { inst, slot, address, predicate, sources: [Value::ZERO; 3] };
        for (index, source) in inst.sources().enumerate() {
            issued.sources[index] = read_source(clause, group, &issued, source);
        }
        issued_group[slot as usize] = Some(issued);
    }
    issued_group
}

/// Applies the output modifiers to `value`, then writes it to `PV` or `PS` and to the GPR.
fn write_result(clause: &mut ClauseBuilder, issued: &IssuedInst, mut value: Value) {
    let IssuedInst { inst, slot, predicate, .. } = *issued;
    let Some(op) = inst.op().filter(|&op| !op.is(AluFlags::LDS) && op != AluOp::NOP) else {
        return;
    };
    let OutputModifiers { omod, clamp } = clause.decode_modifiers(inst);
    let clamp = clamp.filter(|_| semantics::has_float_result(op));
    for modifier in semantics::get_output_scale(op, omod).into_iter().chain(clamp) {
        value = build_function(clause, issued, modifier, &[value]);
    }
    let previous_result = &mut clause.previous_results[slot as usize];
    *previous_result = clause.graph_builder.build_select(predicate, value, *previous_result);
    // On Cayman, the destination field of MOVA_INT selects an index register instead of a GPR.
    if !inst.writes_gpr() || op.is(AluFlags::MOVA) && inst.isa() == Isa::Cayman {
        return;
    }
    let (gpr, channel) = (inst.get(alu::DST_GPR), inst.get(alu::DST_CHAN));
    if inst.has(alu::DST_REL) {
        let index = read_relative_index(clause, issued, true);
        let action = match inst.selects_global_gprs() {
            true => Action::AccessGlobalGpr { base_gpr: gpr, channel },
            false => Action::WriteGpr(clause.get_gpr_array(gpr, channel)),
        };
        clause.add_effect(action, issued.address, predicate, &[index, value], 0);
    } else {
        let register = VReg::from_gpr(gpr, channel);
        clause.registers.write_register(&mut clause.graph_builder, register, predicate, value);
    }
}

/// Updates the predicate, the lane states, and the registers that `MOVA*` writes.
fn update_state(clause: &mut ClauseBuilder, issued: &IssuedInst, result: AluResult) {
    let IssuedInst { inst, predicate, .. } = *issued;
    if let Some(index) = inst.get_written_cf_index() {
        let value = if inst.is(AluFlags::MOVA) { result.value } else { clause.address_register[0] };
        clause.cf_index_writes.push((index, *issued, value));
    } else if let Some(byte_index) = inst.get_clause_global_byte() {
        clause.initialize_clause_global(issued);
        let operands = [result.value, Value::Constant(8 * byte_index)];
        let value = clause.graph_builder.build_apply(Function::ShiftLeft, &operands);
        let action = Action::SetClauseGlobal { mask: 0xff << (8 * byte_index) };
        clause.add_effect(action, issued.address, predicate, &[value], 0);
    } else if inst.has_reserved_mova_destination() {
        clause.add_effect(Action::ReportReserved("MOVA_DST"), issued.address, predicate, &[], 0);
    } else if inst.is(AluFlags::MOVA) {
        let channel = if inst.isa() < Isa::Evergreen { issued.slot as usize % 4 } else { 0 };
        let register = &mut clause.address_register[channel];
        *register = clause.graph_builder.build_select(predicate, result.value, *register);
    } else if inst.is(AluFlags::KILL) && clause.mode.allows_kill {
        let killed = clause.graph_builder.build_and(predicate, result.condition);
        clause.add_effect(Action::ExitLanes(LaneExit::Kill), issued.address, killed, &[], 0);
    } else if inst.is(AluFlags::PRED_SET) {
        let passed = clause.graph_builder.build_and(predicate, result.condition);
        let failed = clause.graph_builder.build_and(predicate, !result.condition);
        if inst.op2(alu::UPDATE_EXEC_MASK) != 0 {
            // Cayman's mask operations also apply to the lanes that PRED_SEL excludes.
            let leaving = if inst.isa() == Isa::Cayman { !passed } else { failed };
            update_exec_mask(clause, issued, leaving);
        }
        if inst.op2(alu::UPDATE_PRED) != 0 {
            let unchanged = clause.graph_builder.build_and(!predicate, clause.predicate_register);
            clause.predicate_register = !clause.graph_builder.build_and(!passed, !unchanged);
        }
    }
}

/// Applies the mask operation of `issued` to the `leaving` lanes at the end of the clause.
fn update_exec_mask(clause: &mut ClauseBuilder, issued: &IssuedInst, leaving: Predicate) {
    let exit = match get_execute_mask_op(issued.inst) {
        Some(1) => LaneExit::Break,
        Some(2) => LaneExit::Continue,
        Some(3) => LaneExit::Kill,
        _ => {
            let builder = &mut clause.graph_builder;
            builder.graph.exec_mask_update =
                builder.build_and(builder.graph.exec_mask_update, !leaving);
            return;
        }
    };
    clause.add_effect(Action::ExitLanes(exit), issued.address, leaving, &[], 0);
}
