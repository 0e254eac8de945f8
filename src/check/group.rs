//! Checks the constraints within one ALU group: encodings, slots and read ports.

use super::decoded::DecodedInst;
use super::indexing::can_reach_gpr;
use crate::chip::{Chip, Isa, Traits};
use crate::finding::{Code, Finding};
use crate::isa::alu::{self, AluFormat, Operand, Special};
use crate::isa::ports::{self, ReadPortConflict};
use crate::isa::{AluFlags, AluInst, AluOp, Group, Instruction, Opcode, Slot, Slots};
use crate::program::Program;

const PRED_SEL_RESERVED: u32 = 1;

/// Decodes `group` into `decoded_group` and checks it. Returns false if it has an undefined opcode
/// or an invalid slot order, which prevents further checks.
pub(super) fn decode_and_check_group(
    program: &Program,
    group: Group<'_>,
    decoded_group: &mut Vec<DecodedInst>,
    add_finding: &mut impl FnMut(Finding),
) -> bool {
    decoded_group.clear();
    for (address, (slot, inst)) in (group.address..).zip(group.slots()) {
        match DecodedInst::new(address, slot, inst) {
            Some(decoded) => decoded_group.push(decoded),
            None => add_finding(build_opcode_finding(inst).in_slot(address)),
        }
    }
    if decoded_group.len() < group.words.len() {
        return false;
    }
    if let Some(finding) = check_slot_order(decoded_group) {
        add_finding(finding);
        return false;
    }
    for decoded in decoded_group.iter() {
        let findings = [
            check_encoding(program.chip, decoded),
            check_multi_slot_op(decoded, decoded_group),
            check_co_issue(decoded, decoded_group),
            check_lds_slot(decoded),
            check_direct_reads(group, decoded),
            check_cf_index_co_issue(decoded, decoded_group),
            check_parameter_count(decoded, decoded_group),
            check_relative_write(program, decoded, decoded_group),
        ];
        for finding in findings.into_iter().flatten() {
            add_finding(finding.in_slot(decoded.address));
        }
    }
    check_read_ports(decoded_group).map(add_finding);
    true
}

/// Builds the finding for the undefined opcode of `inst`, with its meaning in another ISA if it has
/// one.
fn build_opcode_finding(inst: AluInst) -> Finding {
    let isa = inst.isa();
    // A two-source opcode that is too large for R600 overflows into the three-source opcode field.
    let code = inst.get(alu::OP2_INST);
    let other_definition = Isa::ALL.into_iter().find_map(|other_isa| {
        let op = match code {
            0..0x100 => AluOp::from_code(other_isa, code as u16),
            _ => AluInst::decode(other_isa, inst.word).op(),
        };
        Some((other_isa, op?))
    });
    let code = if code < 0x100 || inst.format() == AluFormat::Op2 {
        code
    } else {
        inst.get(alu::OP3_INST)
    };
    let hint = other_definition.map(|(other_isa, op)| match op.code(isa) {
        Some(own_code) => {
            format!("; that is {other_isa}'s {op}, which is {:#x} here", own_code & 0xff)
        }
        None => format!("; that is {other_isa}'s {op}"),
    });
    let message = format!("{isa} has no ALU opcode {code:#x}{}", hint.unwrap_or_default());
    Finding::error(Code::ReservedEncoding, message)
}

/// Returns the finding for the first instruction whose slot is occupied or out of order.
fn check_slot_order(decoded_group: &[DecodedInst]) -> Option<Finding> {
    let [previous, decoded] =
        decoded_group.array_windows().find(|[previous, decoded]| previous.slot >= decoded.slot)?;
    let (op, slot) = (decoded.op, decoded.slot);
    let is_occupied =
        decoded_group.iter().any(|other| other.slot == slot && other.address < decoded.address);
    let (message, help) = match is_occupied {
        true => {
            (format!("{op} needs slot {slot}, which is occupied"), "start a new group before it")
        }
        false => (
            format!("{op} uses slot {slot}, but follows slot {}", previous.slot),
            "write a group in the order x, y, z, w, t",
        ),
    };
    Some(Finding::error(Code::GroupSlots, message).in_slot(decoded.address).help(help))
}

/// Returns the finding for a reserved field value, or an operand or opcode that `chip` lacks.
fn check_encoding(chip: &Chip, decoded: &DecodedInst) -> Option<Finding> {
    let (isa, op) = (chip.isa, decoded.op);
    let source_error = decoded.iter_sources().find_map(|source| match source.operand {
        Operand::Reserved(select) => Some(format!("{isa} has no source select {select}")),
        Operand::Special(Special::PS) if !isa.has_trans_slot() => {
            Some(format!("{isa} has no trans slot, and so no PS"))
        }
        Operand::Kcache { .. } if source.relative && decoded.uses_address_register() => {
            Some("only the loop index can index the constant cache".to_owned())
        }
        _ => None,
    });
    let message = if let Some(message) = source_error {
        message
    } else if (op.is(AluFlags::DOUBLE) || op == AluOp::FMA) && !chip.has(Traits::DOUBLES) {
        format!("{chip} has no double precision, and so no {op}")
    } else if decoded.inst.get(alu::PRED_SEL) == PRED_SEL_RESERVED {
        format!("PRED_SEL {PRED_SEL_RESERVED} is reserved")
    } else if decoded.inst.has_reserved_index_mode() && decoded.is_indexed() {
        format!("INDEX_MODE {} is reserved", decoded.inst.get(alu::INDEX_MODE))
    } else if decoded.inst.has_reserved_mova_destination() {
        format!("MOVA_DST {} is reserved", decoded.inst.get(alu::DST_GPR))
    } else {
        return None;
    };
    Some(Finding::error(Code::ReservedEncoding, message))
}

/// Returns the finding for a multi-slot operation that is missing from one of its slots.
fn check_multi_slot_op(decoded: &DecodedInst, decoded_group: &[DecodedInst]) -> Option<Finding> {
    let (required_slots, slot_names) = match decoded.op.slots(decoded.inst.isa()) {
        Slots::Pair if decoded.slot < Slot::Z => (0b0011, "x and y"),
        Slots::Pair => (0b1100, "z and w"),
        Slots::Three => (0b0111, "x, y and z"),
        Slots::Four => (0b1111, "x, y, z and w"),
        Slots::Any | Slots::Vector | Slots::Trans => return None,
    };
    let copies = decoded_group.iter().filter(|other| other.op == decoded.op);
    let present_slots: u32 = copies.map(|other| 1 << other.slot as u32).sum();
    let is_first = (present_slots & required_slots).trailing_zeros() >= decoded.slot as u32;
    (present_slots & required_slots != required_slots && is_first).then(|| {
        Finding::error(
            Code::GroupSlots,
            format!("{} must be written in slots {slot_names}", decoded.op),
        )
    })
}

/// Returns the finding for an address register use or a predicate or mask update that conflicts
/// with another instruction of the group.
fn check_co_issue(decoded: &DecodedInst, decoded_group: &[DecodedInst]) -> Option<Finding> {
    let updates_state =
        |decoded: &DecodedInst| decoded.updates_predicate() || decoded.inst.updates_mask();
    let mut others = decoded_group.iter().filter(|other| other.address != decoded.address);
    let description = if decoded.uses_address_register()
        && others.clone().chain([decoded]).any(|other| other.op.is(AluFlags::MOVA))
    {
        "uses the address register in a group that loads it"
    } else if !updates_state(decoded) || decoded.op.is(AluFlags::DOUBLE) {
        return None;
    } else if others.clone().any(|other| other.address < decoded.address && updates_state(other)) {
        "is the group's second update of the predicate or mask"
    } else if others.any(|other| other.op.is(AluFlags::KILL)) {
        "cannot share a group with a kill"
    } else {
        return None;
    };
    Some(Finding::error(Code::GroupSlots, format!("{} {description}", decoded.op)))
}

fn check_lds_slot(decoded: &DecodedInst) -> Option<Finding> {
    (decoded.op.is(AluFlags::LDS) && decoded.slot != Slot::X).then(|| {
        let message = format!(
            "{} is in slot {}, but only slot x accesses local memory",
            decoded.op, decoded.slot
        );
        Finding::error(Code::GroupSlots, message)
    })
}

/// Returns the finding for an `LDS_DIRECT_*` source whose slot or stride the manual forbids.
fn check_direct_reads(group: Group<'_>, decoded: &DecodedInst) -> Option<Finding> {
    decoded.iter_sources().find_map(|source| {
        let Operand::Special(special) = source.operand else { return None };
        let read = alu::DirectRead::decode(special, *group.literal_words.first()?)?;
        if decoded.slot == Slot::T {
            return Some(Finding::error(Code::GroupSlots, format!("slot t cannot read {special}")));
        }
        (!read.has_legal_stride()).then(|| {
            let message =
                format!("{special} has the stride {}, which causes bank conflicts", read.stride);
            Finding::error(Code::Undefined, message).help("use an odd stride, or LDS_READ_RET")
        })
    })
}

/// Returns the finding for a `SET_CF_IDX*` that shares its group with an instruction that the
/// manual forbids there.
fn check_cf_index_co_issue(
    decoded: &DecodedInst,
    decoded_group: &[DecodedInst],
) -> Option<Finding> {
    let sets_index =
        |candidate: &DecodedInst| matches!(candidate.op, AluOp::SET_CF_IDX0 | AluOp::SET_CF_IDX1);
    let is_forbidden = |other: &&DecodedInst| {
        other.op.is(AluFlags::MOVA | AluFlags::LDS) || sets_index(other) && other.op < decoded.op
    };
    let other = decoded_group.iter().filter(|_| sets_index(decoded)).find(is_forbidden)?;
    Some(Finding::error(
        Code::GroupSlots,
        format!("{} cannot share a group with {}", decoded.op, other.op),
    ))
}

/// Returns the finding for an instruction that reads a different pixel parameter from the first one
/// that its group reads.
fn check_parameter_count(decoded: &DecodedInst, decoded_group: &[DecodedInst]) -> Option<Finding> {
    let get_parameter = |candidate: &DecodedInst| {
        candidate.iter_sources().find_map(|source| match source.operand {
            Operand::Param(number) => Some(number),
            _ => None,
        })
    };
    let (own_parameter, first_parameter) =
        (get_parameter(decoded)?, decoded_group.iter().find_map(get_parameter)?);
    (own_parameter != first_parameter).then(|| {
        let message = format!(
            "the group reads Param{first_parameter} and Param{own_parameter}; Mesa allows one parameter in a group"
        );
        Finding::warning(Code::ReadPorts, message)
    })
}

/// Returns the finding for a relative write that can alias a GPR which another instruction of the
/// group reads.
fn check_relative_write(
    program: &Program,
    decoded: &DecodedInst,
    decoded_group: &[DecodedInst],
) -> Option<Finding> {
    let (gpr, chan) = decoded.get_destination().filter(|_| decoded.writes_relative())?;
    let mut others = decoded_group.iter().filter(|other| other.address != decoded.address);
    let (reader, read_gpr) = others.find_map(|other| {
        other.iter_private_sources().filter(|source| source.chan == chan).find_map(|source| {
            match source.operand {
                Operand::Gpr(read_gpr)
                    if source.relative || can_reach_gpr(program, gpr, read_gpr) =>
                {
                    Some((other, read_gpr))
                }
                _ => None,
            }
        })
    })?;
    let message = format!(
        "this relative write may modify R{read_gpr}.{}, but {} in slot {} of the same group reads the old value",
        Slot::ALL[chan as usize],
        reader.op,
        reader.slot
    );
    Some(
        Finding::warning(Code::RelativeWriteInGroup, message)
            .help("if it needs the new value, move it to a later group"),
    )
}

/// Returns the finding for a read port conflict. Its help lists valid bank swizzles if any exist.
fn check_read_ports(decoded_group: &[DecodedInst]) -> Option<Finding> {
    let mut buffer = [decoded_group.first()?.inst; Slot::ALL.len()];
    let insts = &mut buffer[..decoded_group.len()];
    insts.iter_mut().zip(decoded_group).for_each(|(inst, decoded)| *inst = decoded.inst);
    let conflict = ports::find_conflict(insts)?;
    let code = match conflict.cause {
        ReadPortConflict::InvalidSwizzle(_) => Code::ReservedEncoding,
        _ => Code::ReadPorts,
    };
    let help = if ports::choose_swizzles(insts) {
        let swizzles: Vec<_> =
            insts.iter().map(|inst| inst.get(alu::BANK_SWIZZLE).to_string()).collect();
        format!("these values of BANK_SWIZZLE are valid, in order: {}", swizzles.join(", "))
    } else {
        "no combination of bank swizzles is valid: split the group, or copy an operand to a GPR first".to_owned()
    };
    let finding = Finding::error(code, conflict.cause.to_string());
    Some(finding.in_slot(decoded_group[conflict.index].address).help(help))
}
