//! Decodes an ALU clause. No operation of the result depends on state from outside the clause.

use super::{Effect, Input, Location, Operation, OperationGroup, Output, Template};
use crate::isa::alu::{self, AluFormat, FIRST_TEMPORARY, MaskOp, Operand, Special};
use crate::isa::cf::{KcacheLock, clause};
use crate::isa::{AluFlags, AluInst, AluOp, CfInst, CfOp, Group, Groups, Instruction};
use crate::isa::{Slot, Slots, Source};
use crate::semantics::{OpcodeSemantics, get_semantics};

struct ClauseDecoder {
    locks: [KcacheLock; 2],
    /// The channels of `PV`, and `PS`, that the previous group set in every active lane.
    forwarded: Vec<Location>,
    /// The clause temporaries and the predicate, if the clause has set them in every active lane.
    initialized: Vec<Location>,
    queue_length: usize,
}

/// Returns the groups of `words`, the clause of `inst`.
pub fn decode_alu_clause(inst: CfInst, words: &[u64]) -> Option<Vec<OperationGroup>> {
    if inst.has(clause::ALT_CONST) || inst.has(clause::USES_WATERFALL) || inst.valid_pixel_mode() {
        return None;
    }
    let mut decoder = ClauseDecoder {
        locks: inst.locks(),
        forwarded: Vec::new(),
        initialized: Vec::new(),
        queue_length: 0,
    };
    let groups = Groups::new(inst.isa(), 0, words).map(|group| decoder.decode_group(group));
    let groups: Vec<OperationGroup> = groups.collect::<Option<_>>()?;
    let has_early_condition = (groups.split_last()?.1.iter().flatten())
        .any(|operation| operation.effect == Some(Effect::Condition));
    // According to the manuals, every `PRED_SET*` in such a clause suspends lanes.
    let has_implicit_exit = matches!(inst.op()?, CfOp::ALU_BREAK | CfOp::ALU_CONTINUE)
        && (groups.iter().flatten().flat_map(Operation::get_alu_insts))
            .any(|inst| inst.is(AluFlags::PRED_SET) && !inst.updates_mask());
    (decoder.queue_length == 0 && !has_early_condition && !has_implicit_exit).then_some(groups)
}

impl ClauseDecoder {
    fn decode_group(&mut self, group: Group) -> Option<OperationGroup> {
        let slots: Vec<(Slot, AluInst)> = group.slots().collect();
        if !group.is_closed() || !slots.is_sorted_by(|first, second| first.0 < second.0) {
            return None;
        }
        let (multi_slot, single_slot): (Vec<_>, Vec<_>) =
            slots.into_iter().partition(|&(_, inst)| is_multi_slot(inst));
        let parts = single_slot.chunks(1).chain((!multi_slot.is_empty()).then_some(&*multi_slot));
        let operations: OperationGroup =
            parts.map(|part| self.decode_operation(group, part)).collect::<Option<_>>()?;

        let outputs = operations.iter().flat_map(|operation| &operation.outputs);
        self.forwarded = outputs.clone().filter_map(|output| output.forwarded).collect();
        let mut destinations: Vec<_> = outputs.filter_map(|output| output.destination).collect();
        self.initialized.extend(destinations.iter().filter(|&&location| is_clause_state(location)));
        for operation in &operations {
            self.queue_length =
                self.queue_length.checked_add_signed(operation.get_queue_change())?;
        }
        destinations.sort_unstable();
        let effect_count = operations.iter().filter(|operation| operation.effect.is_some()).count();
        (effect_count <= 1 && destinations.is_sorted_by(|first, second| first < second))
            .then_some(operations)
    }

    fn decode_operation(&self, group: Group, part: &[(Slot, AluInst)]) -> Option<Operation> {
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for source in part.iter().flat_map(|&(_, inst)| inst.sources()) {
            inputs.push(self.decode_source(group, source)?);
        }
        let (_, first) = part[0];
        let is_predicated = first.has(alu::PRED_SEL);
        if is_predicated {
            inputs.push(self.read_location(Location::PREDICATE)?);
        }
        for (select, &(slot, inst)) in (0..).zip(part) {
            if !is_supported(inst) || inst.get(alu::PRED_SEL) != first.get(alu::PRED_SEL) {
                return None;
            }
            if inst.is(AluFlags::LDS) || inst.op()? == AluOp::GROUP_BARRIER || inst.updates_mask() {
                continue;
            }
            let gpr = Location::from_gpr(inst.get(alu::DST_GPR), inst.get(alu::DST_CHAN));
            let destination = inst.writes_gpr().then_some(gpr);
            // A lane that the predicate disables keeps the old value.
            if is_predicated && inst.writes_gpr() {
                inputs.push(self.read_location(gpr)?);
            }
            let forwarded = (!is_predicated).then(|| Location::from_slot(slot));
            outputs.push(Output { select, destination, forwarded });
        }
        let pops_queue = inputs.contains(&Input::Special(Special::LDS_OQ_A_POP));
        let effect = match first.op()? {
            op if pops_queue && (op != AluOp::MOV || self.queue_length == 0) => return None,
            AluOp::GROUP_BARRIER => Some(Effect::Barrier),
            AluOp::LDS_READ_RET | AluOp::LDS_WRITE => Some(Effect::LocalMemory),
            op if op.is(AluFlags::LDS) => Some(Effect::GlobalMemory),
            _ if first.updates_mask() => Some(Effect::Condition),
            _ => pops_queue.then_some(Effect::LocalMemory),
        };
        let insts = part.iter().map(|&(_, inst)| clear_operands(inst)).collect::<Option<_>>()?;
        let mut operation = Operation::new(Template::Alu(insts), inputs, outputs, effect);
        if first.op2(alu::UPDATE_PRED) != 0 && !first.updates_mask() {
            operation.add_state_output(Location::PREDICATE);
        }
        Some(operation)
    }

    fn decode_source(&self, group: Group, source: Source) -> Option<Input> {
        let Source { operand, chan, .. } = source;
        let read_result = |slot| {
            let location = Location::from_slot(slot);
            self.forwarded.contains(&location).then_some(Input::Location(location))
        };
        match operand {
            _ if source.relative => None,
            Operand::Gpr(gpr) => self.read_location(Location::from_gpr(gpr, chan)),
            Operand::Kcache { set, index } => {
                let lock = self.locks.get(set as usize)?;
                let is_direct = lock.mode != KcacheLock::LOOP_INDEXED && index < lock.constants();
                let index = lock.line * KcacheLock::LINE + index;
                is_direct.then_some(Input::Constant { bank: lock.bank, index, chan })
            }
            Operand::Special(Special::PV) => read_result(Slot::ALL[chan as usize]),
            Operand::Special(Special::PS) => read_result(Slot::T),
            Operand::Special(Special::LITERAL) => {
                let dword = 2 * (group.address + group.words.len()) + chan as usize;
                Some(Input::Literal { value: group.literal(chan)?, dword })
            }
            Operand::Special(special) => {
                let is_supported = special.constant().is_some() || special == Special::LDS_OQ_A_POP;
                is_supported.then_some(Input::Special(special))
            }
            _ => None,
        }
    }

    fn read_location(&self, location: Location) -> Option<Input> {
        let is_defined = !is_clause_state(location) || self.initialized.contains(&location);
        is_defined.then_some(Input::Location(location))
    }
}

impl Operation {
    /// Returns the change in the length of the LDS queue.
    pub fn get_queue_change(&self) -> isize {
        let fills_queue = self.get_alu_insts().iter().any(|inst| inst.is(AluFlags::FILLS_QUEUE_A));
        let pops_queue = self.inputs.contains(&Input::Special(Special::LDS_OQ_A_POP));
        isize::from(fills_queue) - isize::from(pops_queue)
    }
}

fn is_clause_state(location: Location) -> bool {
    location == Location::PREDICATE
        || location.to_gpr().is_some_and(|(gpr, _)| gpr >= FIRST_TEMPORARY)
}

fn is_multi_slot(inst: AluInst) -> bool {
    inst.op().is_some_and(|op| matches!(op.slots(inst.isa()), Slots::Three | Slots::Four))
}

/// Returns whether `inst` depends only on its sources, and changes only the state of an operation.
fn is_supported(inst: AluInst) -> bool {
    use OpcodeSemantics::{Compare, Compute, Reduce, Select};
    let Some(op) = inst.op() else { return false };
    let (is_predicated, is_test) = (inst.has(alu::PRED_SEL), op.is(AluFlags::PRED_SET));
    let has_update = inst.op2(alu::UPDATE_PRED) | inst.op2(alu::UPDATE_EXEC_MASK) != 0;
    match get_semantics(op, inst.isa()) {
        _ if op.is(AluFlags::LDS) => !op.is(AluFlags::FILLS_QUEUE_B),
        _ if inst.has(alu::DST_REL) || op.is(AluFlags::KILL | AluFlags::DOUBLE) => false,
        _ if has_update && (is_predicated || !is_test) => false,
        _ if inst.updates_mask() && inst.writes_gpr() => false,
        _ if inst.get_mask_op() == Some(MaskOp::Kill) => false,
        _ if op == AluOp::GROUP_BARRIER => !is_predicated && !inst.writes_gpr(),
        Compute(_) | Compare { .. } | Select(_) | Reduce { .. } => true,
        _ => false,
    }
}

/// Returns the template of `inst`. The channels of a multi-slot operation, and the write mask of a
/// predicated one, determine the meaning of its inputs and remain.
fn clear_operands(inst: AluInst) -> Option<AluInst> {
    let mut template = inst.with(alu::LAST, 0).with(alu::BANK_SWIZZLE, 0).with(alu::INDEX_MODE, 0);
    for (index, source) in inst.encoded_sources().enumerate() {
        let cleared = Source { operand: Operand::Gpr(0), chan: 0, relative: false, ..source };
        template = template.with_source(index, cleared)?;
    }
    if inst.format() == AluFormat::Lds {
        return Some(template);
    }
    if inst.format() == AluFormat::Op2 && !inst.has(alu::PRED_SEL) {
        template = template.with(alu::WRITE_MASK, 0);
    }
    if !is_multi_slot(inst) {
        template = template.with(alu::DST_CHAN, 0);
    }
    Some(template.with(alu::DST_GPR, 0))
}
