//! The read ports of an ALU group, and the bank swizzles that allocate them.
//!
//! This module implements the algorithm in section 4.7.9 of the ISA manuals.

use super::alu::{BANK_SWIZZLE, Operand, Special};
use super::group::assign_slots;
use super::{AluInst, Instruction, Slot, Source};
use crate::chip::Isa;

/// The read cycle of each source of a vector slot, indexed by `BANK_SWIZZLE`.
const VECTOR_CYCLES: &[[usize; 3]] =
    &[[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
/// The read cycle of each source of the trans slot, indexed by `BANK_SWIZZLE`.
const TRANS_CYCLES: &[[usize; 3]] = &[[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];

/// The reason that an instruction cannot read its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the error messages document the variants")]
pub enum ReadPortConflict {
    #[error("bank swizzle {0} is not defined for this slot")]
    InvalidSwizzle(u32),
    #[error(
        "R{requested}.{chan} and R{reserved}.{chan} are both read in cycle {cycle}, \
         through one port"
    )]
    GprPortInUse { requested: u32, reserved: u32, chan: Slot, cycle: usize },
    #[error("the group reads more constants than its constant read ports allow")]
    TooManyConstants,
    #[error("the trans slot reads three constants, but can read only two")]
    TooManyTransConstants,
    #[error(
        "the trans slot reads a GPR, PV or PS in cycle {0}, which is used to read its constants"
    )]
    TransCycleInUse(usize),
}

/// A read port conflict and the instruction that causes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupConflict {
    /// The index of the instruction in its group.
    pub index: usize,
    /// The reason that the instruction cannot read its operands.
    pub cause: ReadPortConflict,
}

/// Returns the first read port conflict of `group` with its current bank swizzles, if any.
pub fn find_conflict(group: &[AluInst]) -> Option<GroupConflict> {
    let mut ports = ReadPorts::default();
    assign_slots(group.iter().copied()).enumerate().find_map(|(index, (slot, inst))| {
        ports.reserve_sources(slot, inst).err().map(|cause| GroupConflict { index, cause })
    })
}

/// Assigns the first conflict-free combination of bank swizzles to `group`. If there is none,
/// leaves `group` unchanged and returns `false`.
pub fn choose_swizzles(group: &mut [AluInst]) -> bool {
    fn search_swizzles(ports: ReadPorts, slots: &[Slot], insts: &mut [AluInst]) -> bool {
        let Some((first, remaining_insts)) = insts.split_first_mut() else { return true };
        (0..get_cycle_table(slots[0]).len() as u32).any(|swizzle| {
            let (mut ports, inst) = (ports, first.with(BANK_SWIZZLE, swizzle));
            let is_conflict_free = ports.reserve_sources(slots[0], inst).is_ok()
                && search_swizzles(ports, &slots[1..], remaining_insts);
            if is_conflict_free {
                *first = inst;
            }
            is_conflict_free
        })
    }
    let slots: Vec<Slot> = assign_slots(group.iter().copied()).map(|(slot, _)| slot).collect();
    group.len() <= Slot::ALL.len() && search_swizzles(ReadPorts::default(), &slots, group)
}

fn get_cycle_table(slot: Slot) -> &'static [[usize; 3]] {
    if slot == Slot::T { TRANS_CYCLES } else { VECTOR_CYCLES }
}

/// The read port reservations of a group.
#[derive(Clone, Copy, Default)]
struct ReadPorts {
    /// The GPR that each port reads, indexed by cycle and channel.
    gprs: [[Option<u32>; 4]; 3],
    /// The constant that each port reads, with its channel on R600 or its channel pair on later
    /// ISAs.
    constants: [Option<(Operand, u32)>; 4],
}

impl ReadPorts {
    fn reserve_sources(&mut self, slot: Slot, inst: AluInst) -> Result<(), ReadPortConflict> {
        let swizzle = inst.get(BANK_SWIZZLE);
        let cycles = get_cycle_table(slot)
            .get(swizzle as usize)
            .ok_or(ReadPortConflict::InvalidSwizzle(swizzle))?;
        let is_trans = slot == Slot::T;
        let constant_cycle_count =
            if is_trans { inst.sources().filter(is_constant).count() } else { 0 };
        if constant_cycle_count > 2 {
            return Err(ReadPortConflict::TooManyTransConstants);
        }
        let mut first_read = None;
        for (index, Source { operand, chan, .. }) in inst.sources().enumerate() {
            let (read, cycle) = ((operand, chan), cycles[index]);
            // A vector slot whose first two sources are identical reads the value once.
            let repeats_first_source =
                *first_read.get_or_insert(read) == read && index == 1 && !is_trans;
            match operand {
                Operand::Gpr(_) if repeats_first_source => {}
                Operand::Gpr(_) | Operand::Special(Special::PV | Special::PS)
                    if cycle < constant_cycle_count =>
                {
                    return Err(ReadPortConflict::TransCycleInUse(cycle));
                }
                Operand::Gpr(gpr) => self.reserve_gpr(gpr, chan as usize, cycle)?,
                Operand::Kcache { .. } | Operand::Cfile(_) => {
                    self.reserve_constant(inst.isa(), operand, chan)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn reserve_gpr(
        &mut self,
        requested: u32,
        chan: usize,
        cycle: usize,
    ) -> Result<(), ReadPortConflict> {
        match *self.gprs[cycle][chan].get_or_insert(requested) {
            reserved if reserved == requested => Ok(()),
            reserved => Err(ReadPortConflict::GprPortInUse {
                requested,
                reserved,
                chan: Slot::ALL[chan],
                cycle,
            }),
        }
    }

    fn reserve_constant(
        &mut self,
        isa: Isa,
        operand: Operand,
        chan: u32,
    ) -> Result<(), ReadPortConflict> {
        let (port_count, read) =
            if isa == Isa::R600 { (4, (operand, chan)) } else { (2, (operand, chan / 2)) };
        let has_port =
            self.constants[..port_count].iter_mut().any(|port| *port.get_or_insert(read) == read);
        has_port.ok_or(ReadPortConflict::TooManyConstants)
    }
}

fn is_constant(source: &Source) -> bool {
    match source.operand {
        Operand::Kcache { .. } | Operand::Cfile(_) => true,
        Operand::Special(special) => special == Special::LITERAL || special.constant().is_some(),
        _ => false,
    }
}
