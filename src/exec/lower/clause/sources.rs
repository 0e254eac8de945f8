//! Translates the source operands of an ALU instruction to graph values.

use super::builder::{ClauseBuilder, ConstantSet, IssuedInst};
use crate::chip::Isa;
use crate::exec::ir::{Action, ConstantSpace, Value};
use crate::exec::registers::VReg;
use crate::isa::alu::{self, DirectRead, Operand, Special};
use crate::isa::cf::KcacheLock;
use crate::isa::{AluOp, Group, Instruction, Source};
use crate::semantics::{Function, SIGN};

/// Returns the value of `source`, with its input modifiers applied, in the lanes that execute `issued`.
pub fn read_source(
    clause: &mut ClauseBuilder,
    group: Group,
    issued: &IssuedInst,
    source: Source,
) -> Value {
    let mut value = read_operand(clause, group, issued, source);
    let builder = &mut clause.graph_builder;
    let modifiers = [(source.abs, Function::And, !SIGN), (source.neg, Function::Xor, SIGN)];
    for (_, function, bits) in modifiers.into_iter().filter(|&(is_set, ..)| is_set) {
        let operand = builder.simplify_under_mask(issued.predicate, value);
        value = builder.build_apply(function, &[operand, Value::Constant(bits)]);
    }
    builder.simplify_under_mask(issued.predicate, value)
}

fn read_operand(
    clause: &mut ClauseBuilder,
    group: Group,
    issued: &IssuedInst,
    source: Source,
) -> Value {
    let Source { operand, chan: channel, relative, .. } = source;
    match operand {
        Operand::Gpr(base_gpr) if relative => {
            let index = read_relative_index(clause, issued, true);
            let action = match issued.inst.selects_global_gprs() {
                true => Action::AccessGlobalGpr { base_gpr, channel },
                false => Action::ReadGpr(clause.get_gpr_array(base_gpr, channel)),
            };
            clause.add_value_effect(action, issued, &[index])
        }
        Operand::Gpr(gpr) => clause.read_register(VReg::from_gpr(gpr, channel)),
        Operand::Param(index) => clause.read_register(VReg::from_parameter(index, 0, channel)),
        Operand::Cfile(index) => read_constant(clause, issued, ConstantSpace::File, index, source),
        Operand::Kcache { set, index } => {
            let ConstantSet { lock, index_mode } = clause.constant_sets[set as usize];
            if index >= lock.constants() {
                return clause.get_poison();
            }
            read_constant(clause, issued, ConstantSpace::Cache { lock, index_mode }, index, source)
        }
        Operand::Special(special) => read_special(clause, group, issued, special, channel),
        Operand::Reserved(_) => clause.get_poison(),
    }
}

/// Returns a constant whose location is known now as an immediate, and any other as an effect.
fn read_constant(
    clause: &mut ClauseBuilder,
    issued: &IssuedInst,
    space: ConstantSpace,
    index: u32,
    source: Source,
) -> Value {
    let static_location = match space {
        _ if source.relative => None,
        ConstantSpace::File => Some((None, 0)),
        ConstantSpace::Cache { lock, index_mode: 0 } if lock.mode != KcacheLock::LOOP_INDEXED => {
            Some((Some(lock.bank), lock.line * KcacheLock::LINE))
        }
        ConstantSpace::Cache { .. } => None,
    };
    let Some((bank, first_index)) = static_location else {
        let offset =
            if source.relative { read_relative_index(clause, issued, false) } else { Value::ZERO };
        let action = Action::ReadConstant { space, index, channel: source.chan };
        return clause.add_value_effect(action, issued, &[offset]);
    };
    let dword_index = (first_index + index) * 4 + source.chan;
    clause.constant_reads.insert((bank, dword_index));
    let bits = clause.context.setup.bindings.get_constant(bank, dword_index);
    bits.map_or(clause.get_poison(), Value::Constant)
}

fn read_special(
    clause: &mut ClauseBuilder,
    group: Group,
    issued: &IssuedInst,
    special: Special,
    channel: u32,
) -> Value {
    let mut read_queue = |queue_index: usize, pops: bool| {
        clause.pops_lds_queue |= pops;
        clause.lds_queue.front().map(|entry| entry[queue_index])
    };
    let value = match special {
        Special::LITERAL => group.literal(channel).map(Value::Constant),
        Special::LDS_OQ_A => read_queue(0, false),
        Special::LDS_OQ_B => read_queue(1, false),
        Special::LDS_OQ_A_POP => read_queue(0, true),
        Special::LDS_OQ_B_POP => read_queue(1, true),
        Special::LDS_DIRECT_A | Special::LDS_DIRECT_B => {
            let read =
                group.literal_words.first().and_then(|&word| DirectRead::decode(special, word));
            read.map(|read| read_lds_directly(clause, issued, read))
        }
        Special::CLAUSE_GLOBAL => {
            clause.initialize_clause_global(issued);
            Some(clause.add_value_effect(Action::ReadState(special), issued, &[]))
        }
        Special::PV => Some(clause.previous_results[channel as usize]),
        Special::PS => Some(clause.previous_results[4]),
        _ if let Some(bits) = special.constant() => Some(Value::Constant(bits)),
        _ => Some(clause.add_value_effect(Action::ReadState(special), issued, &[])),
    };
    value.unwrap_or(clause.get_poison())
}

/// Returns the words of local memory that `read` selects. They bypass the LDS queues.
fn read_lds_directly(clause: &mut ClauseBuilder, issued: &IssuedInst, read: DirectRead) -> Value {
    let DirectRead { offset, stride, is_group_relative, .. } = read;
    let lane = clause.add_value_effect(Action::ReadLaneIndex { is_group_relative }, issued, &[]);
    let operands = [lane, Value::Constant(4 * stride), Value::Constant(4 * offset)];
    let address = clause.graph_builder.build_apply(Function::MulAddUint24, &operands);
    let action = Action::Lds { op: AluOp::LDS_READ_RET, offset: 0 };
    clause.add_value_effect(action, issued, &[address, Value::ZERO, Value::ZERO])
}

/// Returns the offset that the `INDEX_MODE` of `issued` adds to a GPR, if `is_gpr`, or to a constant.
pub fn read_relative_index(clause: &mut ClauseBuilder, issued: &IssuedInst, is_gpr: bool) -> Value {
    // Only R600 and R700 have four address registers, and GPRs are always indexed by the first.
    let has_four_channels = !is_gpr && issued.inst.isa() < Isa::Evergreen;
    match issued.inst.get(alu::INDEX_MODE) {
        _ if issued.inst.has_reserved_index_mode() => {
            let action = Action::ReportReserved("INDEX_MODE");
            clause.add_effect(action, issued.address, issued.predicate, &[], 0);
            Value::ZERO
        }
        channel @ 1..4 if has_four_channels => clause.address_register[channel as usize],
        0..4 | alu::INDEX_GLOBAL_AR_X => clause.address_register[0],
        alu::INDEX_LOOP => {
            clause.add_value_effect(Action::ReadState(Special::LOOP_IDX), issued, &[])
        }
        _ => Value::ZERO,
    }
}
