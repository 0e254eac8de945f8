//! Builds the graph nodes for the operation of one ALU instruction.

use super::arithmetic::{build_comparison, build_function};
use super::builder::{ClauseBuilder, IssuedGroup, IssuedInst};
use crate::exec::ir::{ALWAYS, Action, BarrierKind, Predicate, Value};
use crate::exec::registers::VReg;
use crate::isa::alu::Operand;
use crate::isa::{AluFlags, AluOp, Instruction, Slot};
use crate::semantics::{self, Comparison, Function, MultiSlotFunction, OpcodeSemantics};

/// The result of an instruction, before its output modifiers.
#[derive(Clone, Copy)]
pub struct AluResult {
    pub value: Value,
    /// The lanes in which the instruction's comparison holds, or all lanes if it has none.
    pub condition: Predicate,
}

impl From<Value> for AluResult {
    fn from(value: Value) -> Self {
        Self { value, condition: ALWAYS }
    }
}

/// Returns the result of `issued`, which is a member of `group`.
pub fn evaluate_instruction(
    clause: &mut ClauseBuilder,
    issued: &IssuedInst,
    group: &IssuedGroup,
) -> AluResult {
    let [a, b, c] = issued.sources;
    let Some(op) = issued.inst.op() else {
        return clause.add_value_effect(Action::ReportUndefined(None), issued, &[]).into();
    };
    match semantics::get_semantics(op, issued.inst.isa()) {
        OpcodeSemantics::Compute(function) | OpcodeSemantics::Address(function) => {
            build_function(clause, issued, function, &issued.sources).into()
        }
        OpcodeSemantics::Compare { comparison, true_value: yes, false_value: no } => {
            let condition = build_comparison(clause, issued, comparison, [a, b]);
            let value = clause.graph_builder.build_select(
                condition,
                Value::Constant(yes),
                Value::Constant(no),
            );
            AluResult { value, condition }
        }
        OpcodeSemantics::Select(comparison) => {
            let condition = build_comparison(clause, issued, comparison, [a, Value::ZERO]);
            clause.graph_builder.build_select(condition, b, c).into()
        }
        OpcodeSemantics::Reduce { map: each, fold } => {
            let [x, y, z, w] = get_vector_sources(group)
                .map(|sources| build_function(clause, issued, each, &sources));
            let partial_results =
                [[x, y], [z, w]].map(|pair| build_function(clause, issued, fold, &pair));
            build_function(clause, issued, fold, &partial_results).into()
        }
        OpcodeSemantics::Chain { function, slot_offset: neighbour } => {
            let mut sources = issued.sources;
            let other_slot = (issued.slot as usize).checked_add_signed(neighbour.into());
            sources[op.source_count()] = evaluate_vector_slot(clause, group, other_slot);
            build_function(clause, issued, function, &sources).into()
        }
        OpcodeSemantics::MultiSlot(function) => {
            evaluate_joint(clause, function, issued, group).into()
        }
        OpcodeSemantics::MultiSlotCompare { condition: holds, result } => {
            let flag = evaluate_joint(clause, holds, issued, group);
            let condition =
                clause.graph_builder.build_compare(Comparison::NeInt, flag, Value::ZERO);
            AluResult { value: evaluate_joint(clause, result, issued, group), condition }
        }
        OpcodeSemantics::Stateful => evaluate_stateful_op(clause, op, issued, group).into(),
        OpcodeSemantics::Undefined => {
            clause.add_value_effect(Action::ReportUndefined(Some(op)), issued, &[]).into()
        }
    }
}

/// Returns the result of the instruction in vector slot `slot_index`, or zero if there is none.
fn evaluate_vector_slot(
    clause: &mut ClauseBuilder,
    group: &IssuedGroup,
    slot_index: Option<usize>,
) -> Value {
    let issued = slot_index.and_then(|slot_index| *group[..4].get(slot_index)?);
    issued.map_or(Value::ZERO, |issued| evaluate_instruction(clause, &issued, group).value)
}

/// Returns the sources of the four vector slots. Those of an empty slot are zero.
fn get_vector_sources(group: &IssuedGroup) -> [[Value; 3]; 4] {
    std::array::from_fn(|index| group[index].map_or([Value::ZERO; 3], |issued| issued.sources))
}

fn evaluate_joint(
    clause: &mut ClauseBuilder,
    function: MultiSlotFunction,
    issued: &IssuedInst,
    group: &IssuedGroup,
) -> Value {
    let (channel, group) = match issued.slot {
        Slot::T => (0, &[Some(*issued); 5]),
        slot => (slot as usize, group),
    };
    let modifiers = std::array::from_fn(|index| {
        group[index].map(|issued| clause.decode_modifiers(issued.inst)).unwrap_or_default()
    });
    let action = Action::Joint { function, channel, modifiers, modes: clause.float_modes };
    clause.add_value_effect(action, issued, get_vector_sources(group).as_flattened())
}

/// Evaluates an opcode that accesses machine state in addition to its sources.
fn evaluate_stateful_op(
    clause: &mut ClauseBuilder,
    op: AluOp,
    issued: &IssuedInst,
    group: &IssuedGroup,
) -> Value {
    let (channel, first_source_channel) = (issued.slot as u32 % 4, issued.inst.source(0).chan);
    match op {
        _ if op.is(AluFlags::LDS) => {
            add_lds_op(clause, op, issued);
            Value::ZERO
        }
        AluOp::GROUP_BARRIER => add_barrier(clause, issued, BarrierKind::Group),
        AluOp::GROUP_SEQ_BEGIN => add_barrier(clause, issued, BarrierKind::SequenceBegin),
        AluOp::GROUP_SEQ_END => add_barrier(clause, issued, BarrierKind::SequenceEnd),
        AluOp::SET_LDS_SIZE => {
            let inputs = &issued.sources[..2];
            clause.add_effect(Action::SetLdsSize, issued.address, issued.predicate, inputs, 0);
            Value::ZERO
        }
        AluOp::INTERP_LOAD_P0 => issued.sources[0],
        AluOp::INTERP_LOAD_P10 => read_parameter(clause, issued, 0, 1, first_source_channel),
        AluOp::INTERP_LOAD_P20 => read_parameter(clause, issued, 0, 2, first_source_channel),
        AluOp::INTERP_XY => interpolate_parameter(clause, issued, group, channel % 2),
        AluOp::INTERP_ZW => interpolate_parameter(clause, issued, group, 2 + channel % 2),
        AluOp::INTERP_X => interpolate_parameter(clause, issued, group, 0),
        AluOp::INTERP_Z => interpolate_parameter(clause, issued, group, 2),
        AluOp::MBCNT_32HI_INT => count_lower_lanes(clause, issued, true),
        AluOp::MBCNT_32LO_ACCUM_PREV_INT => {
            let high_count = evaluate_vector_slot(clause, group, Some(channel as usize + 1));
            let low_count = count_lower_lanes(clause, issued, false);
            clause.graph_builder.build_apply(Function::AddInt, &[low_count, high_count])
        }
        AluOp::NOP | AluOp::SET_MODE | AluOp::SET_CF_IDX0 | AluOp::SET_CF_IDX1 => Value::ZERO,
        _ => unreachable!("{op} does not access machine state"),
    }
}

fn add_barrier(clause: &mut ClauseBuilder, issued: &IssuedInst, kind: BarrierKind) -> Value {
    clause.add_effect(Action::Barrier(kind), issued.address, ALWAYS, &[], 0);
    Value::ZERO
}

fn add_lds_op(clause: &mut ClauseBuilder, op: AluOp, issued: &IssuedInst) {
    let queues = [AluFlags::FILLS_QUEUE_A, AluFlags::FILLS_QUEUE_B];
    let output_count = queues.into_iter().filter(|&queue| op.is(queue)).count();
    let action = Action::Lds { op, offset: issued.inst.lds_offset() };
    let outputs =
        clause.add_effect(action, issued.address, issued.predicate, &issued.sources, output_count);
    if let Some(&first) = outputs.first() {
        let second = outputs.get(1).copied().unwrap_or(clause.get_poison());
        clause.lds_queue.push_back([first, second]);
    }
}

/// Reads one `term` of the pixel parameter that source `source_index` of `issued` selects.
fn read_parameter(
    clause: &mut ClauseBuilder,
    issued: &IssuedInst,
    source_index: usize,
    term: u32,
    channel: u32,
) -> Value {
    match issued.inst.source(source_index).operand {
        Operand::Param(index) => clause.read_register(VReg::from_parameter(index, term, channel)),
        _ => clause.get_poison(),
    }
}

/// Computes `P0 + P10 * i + P20 * j`. The even slot of a pair supplies `j`, and the odd slot `i`.
fn interpolate_parameter(
    clause: &mut ClauseBuilder,
    issued: &IssuedInst,
    group: &IssuedGroup,
    channel: u32,
) -> Value {
    let (sources, even_slot) = (get_vector_sources(group), issued.slot as usize & 2);
    let (i, j) = (sources[even_slot + 1][0], sources[even_slot][0]);
    let [p0, p10, p20] = [0, 1, 2].map(|term| read_parameter(clause, issued, 1, term, channel));
    let partial_sum = build_function(clause, issued, Function::MulAddIeee, &[p10, i, p0]);
    build_function(clause, issued, Function::MulAddIeee, &[p20, j, partial_sum])
}

/// Counts the bits of the first source that belong to lanes below the executing lane.
fn count_lower_lanes(clause: &mut ClauseBuilder, issued: &IssuedInst, is_high_half: bool) -> Value {
    let lower_lanes = clause.add_value_effect(Action::ReadLowerLanes { is_high_half }, issued, &[]);
    let bits = clause.graph_builder.build_apply(Function::And, &[issued.sources[0], lower_lanes]);
    clause.graph_builder.build_apply(Function::BitCount, &[bits])
}
