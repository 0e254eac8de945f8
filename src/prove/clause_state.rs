//! Divides an ALU clause at every point that no clause state crosses.
//!
//! The parts do not depend on where the clause starts or ends, so they are the same before and after
//! a valid merge or split of clauses.

use crate::chip::Isa;
use crate::isa::alu::{self, FIRST_TEMPORARY, Operand, Special};
use crate::isa::{AluFlags, AluInst, AluOp, Group, Instruction, Slot};

/// A value that lasts only until the end of a clause, or that takes effect there.
#[derive(Clone, Copy)]
enum Resource {
    /// `PV.xyzw` and `PS`.
    Result(usize),
    AddressRegister(usize),
    /// The clause temporaries, four channels for each.
    Temporary(usize),
    Predicate,
    LdsQueue,
    ClauseGlobal,
    CfIndex,
    /// The float mode and the pending kills, on which every later group depends.
    Mode,
}

impl Resource {
    const COUNT: usize = 30;

    fn get_index(self) -> usize {
        match self {
            Self::Result(slot) => slot,
            Self::AddressRegister(chan) => 5 + chan,
            Self::Temporary(index) => 9 + index,
            Self::Predicate => 25,
            Self::LdsQueue => 26,
            Self::ClauseGlobal => 27,
            Self::CfIndex => 28,
            Self::Mode => 29,
        }
    }

    fn from_gpr(gpr: u32, chan: u32) -> Option<Self> {
        Some(Self::Temporary((4 * gpr.checked_sub(FIRST_TEMPORARY)? + chan) as usize))
    }
}

/// Returns the index of the first group of each independent part of `groups`, in ascending order.
/// `has_indexed_lock` is whether a CF index selects one of the clause's constant buffers.
pub fn find_part_starts(groups: &[Group], has_indexed_lock: bool) -> Vec<usize> {
    // For each resource, the first group that contributes to its current value.
    let mut origins = [None::<usize>; Resource::COUNT];
    let (mut starts, mut queue_length) = (Vec::new(), 0_usize);
    for (index, group) in groups.iter().enumerate() {
        starts.push(index);
        let mut read_resource = |resource: Resource| {
            if let Some(origin) = origins[resource.get_index()] {
                starts.truncate(starts.partition_point(|&start| start <= origin));
            }
        };
        read_resource(Resource::Mode);
        read_resource(Resource::LdsQueue);
        if has_indexed_lock {
            read_resource(Resource::CfIndex);
        }
        group.insts().for_each(|inst| visit_reads(inst, &mut read_resource));

        let pops_queue = group.insts().flat_map(AluInst::sources).any(|source| {
            matches!(
                source.operand,
                Operand::Special(Special::LDS_OQ_A_POP | Special::LDS_OQ_B_POP)
            )
        });
        queue_length = queue_length.saturating_sub(pops_queue.into())
            + group.insts().filter(|inst| inst.is(AluFlags::FILLS_QUEUE_A)).count();
        let queue_origin = &mut origins[Resource::LdsQueue.get_index()];
        *queue_origin = queue_origin.or(Some(index)).filter(|_| queue_length > 0);

        for (slot, inst) in group.slots() {
            visit_writes(slot, inst, &mut |resource, is_complete| {
                let origin = &mut origins[resource.get_index()];
                let replaces_value = is_complete && !inst.has(alu::PRED_SEL);
                *origin = origin.filter(|_| !replaces_value).or(Some(index));
            });
        }
    }
    starts
}

fn visit_reads(inst: AluInst, read: &mut impl FnMut(Resource)) {
    if inst.has(alu::PRED_SEL) {
        read(Resource::Predicate);
    }
    let mut is_indexed = inst.writes_gpr() && inst.has(alu::DST_REL);
    for source in inst.sources() {
        is_indexed |= source.relative;
        match source.operand {
            Operand::Special(Special::PV) => read(Resource::Result(source.chan as usize)),
            Operand::Special(Special::PS) => read(Resource::Result(Slot::T as usize)),
            Operand::Special(Special::CLAUSE_GLOBAL) => read(Resource::ClauseGlobal),
            Operand::Gpr(gpr) if let Some(temporary) = Resource::from_gpr(gpr, source.chan) => {
                read(temporary)
            }
            _ => {}
        }
    }
    let index_mode = inst.get(alu::INDEX_MODE);
    let sets_cf_index = matches!(inst.op(), Some(AluOp::SET_CF_IDX0 | AluOp::SET_CF_IDX1));
    if sets_cf_index || is_indexed && !matches!(index_mode, alu::INDEX_LOOP | alu::INDEX_GLOBAL) {
        read(Resource::AddressRegister(0));
        if index_mode < alu::INDEX_LOOP {
            read(Resource::AddressRegister(index_mode as usize));
        }
    }
}

/// Calls `write` with each resource that `inst` writes, and whether it replaces the whole value.
fn visit_writes(slot: Slot, inst: AluInst, write: &mut impl FnMut(Resource, bool)) {
    let has_result = !inst.is(AluFlags::LDS) && inst.op().is_some_and(|op| op != AluOp::NOP);
    write(Resource::Result(slot as usize), has_result);
    if inst.writes_gpr()
        && let Some(temporary) = Resource::from_gpr(inst.get(alu::DST_GPR), inst.get(alu::DST_CHAN))
    {
        write(temporary, has_result && !inst.has(alu::DST_REL));
    }
    if inst.get_written_cf_index().is_some() {
        write(Resource::CfIndex, false);
    } else if inst.get_clause_global_byte().is_some() {
        write(Resource::ClauseGlobal, false);
    } else if inst.is(AluFlags::MOVA) {
        let chan = if inst.isa() < Isa::Evergreen { slot as usize % 4 } else { 0 };
        write(Resource::AddressRegister(chan), true);
    }
    if inst.is(AluFlags::PRED_SET) && inst.op2(alu::UPDATE_PRED) != 0 {
        write(Resource::Predicate, true);
    }
    if inst.is(AluFlags::KILL)
        || inst.get_mask_op() == Some(alu::MaskOp::Kill)
        || inst.op() == Some(AluOp::SET_MODE)
    {
        write(Resource::Mode, false);
    }
}
