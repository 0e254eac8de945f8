//! Decodes a shader's instructions, in listing order, into operations that read and write
//! locations.

use std::mem::discriminant;
use std::ops::Range;

use super::{MAX_DEFAULT_INTEGER, Resource, TextureFetch};
use crate::chip::Isa;
use crate::isa::alu::{self, Operand, Source, Special};
use crate::isa::cf::{KcacheLock, clause, export};
use crate::isa::fetch::{self, data_share, texture, vertex};
use crate::isa::{
    AluFlags, AluInst, AluOp, CfFlags, CfInst, CfOp, FetchFormat, FetchInst, FetchOp, Group,
    Instruction,
};
use crate::program::{BlockKind, Program};

/// The maximum number of clause words to visit. A shared clause counts once for each use.
const MAX_CLAUSE_WORDS: usize = 1 << 21;
/// The index of `PS` in [`Location::Previous`].
const PREVIOUS_SCALAR: u32 = 4;

/// A storage location that an operation reads or writes. The second `u32` field of a variant is a
/// channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Location {
    Gpr(u32, u32),
    /// A GPR at a run-time offset from this base GPR.
    GprArray(u32, u32),
    /// `PV.xyzw` (indices 0 to 3) or `PS` (index 4).
    Previous(u32),
    /// A word of a constant buffer, or of the constant registers for `None`.
    Constant {
        buffer: Option<u32>,
        offset: u32,
    },
    /// A constant at a run-time index.
    ConstantArray {
        buffer: Option<u32>,
        chan: u32,
    },
    Parameter(u32, u32),
    /// The resource with this `BUFFER_ID`.
    Buffer(u32),
    Texture(u32),
    Rat(u32),
    /// `AR` and the CF index registers.
    IndexRegister,
    /// Local, scratch and global memory that the shader writes.
    Memory,
    /// The predicate and the execute mask.
    Predicate,
}

/// How an operation interprets a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    /// The bits are copied to the result without interpretation.
    Copy,
    Integer,
    Float,
    /// An integer that selects a register, a resource or an element.
    Address,
}

/// One data dependency: each destination depends on every source.
#[derive(Debug, Default)]
pub(crate) struct Operation {
    /// The address of the ALU or fetch instruction, or `None` for a CF instruction.
    pub slot: Option<usize>,
    pub sources: Vec<(Location, Usage)>,
    pub destinations: Vec<Location>,
    /// Whether the predicate can leave the destinations unchanged.
    pub is_predicated: bool,
    pub is_interpolation: bool,
}

/// Calls `visit` with the address, the CF instruction and the operations of each step.
///
/// A step is an ALU group, a fetch or another CF instruction. It reads all of its sources before it
/// writes any destination. Every CF instruction has at least one step.
pub(crate) fn visit_steps(program: &Program, mut visit: impl FnMut(u32, CfInst, &[Operation])) {
    let mut decoder = Decoder { program, locks: Default::default(), is_lock_indexed: [false; 4] };
    let mut word_count = 0;
    for (address, inst) in program.control_flow() {
        let slots = inst.clause().unwrap_or_default();
        word_count += slots.len();
        if word_count > MAX_CLAUSE_WORDS {
            break;
        }
        visit(address, inst, &decoder.decode_cf(inst));
        if inst.is(CfFlags::FETCH_CLAUSE) {
            for (slot, fetch) in program.fetches(slots) {
                visit(address, inst, &decoder.decode_fetch(slot, fetch));
            }
        } else if inst.is(CfFlags::ALU_CLAUSE) {
            for group in program.groups(slots) {
                visit(address, inst, &decoder.decode_group(group));
            }
            decoder.is_lock_indexed = [false; 4];
        }
    }
}

struct Decoder<'a> {
    program: &'a Program,
    locks: [KcacheLock; 4],
    /// For each lock, whether a CF index register is added to its bank.
    is_lock_indexed: [bool; 4],
}

/// Returns the IDs that an instruction with the base ID `first` can select. If `is_indexed`, the
/// range covers every default integer offset and every ID below `declared_end`.
fn get_selectable_ids(first: u32, is_indexed: bool, declared_end: u32) -> Range<u32> {
    match is_indexed {
        true => first..declared_end.max(first + MAX_DEFAULT_INTEGER + 1),
        false => first..first + 1,
    }
}

fn locate_gpr(gpr: u32, chan: u32, is_relative: bool) -> Location {
    if is_relative { Location::GprArray(gpr, chan) } else { Location::Gpr(gpr, chan) }
}

fn decode_data_share(slot: usize, inst: FetchInst) -> Operation {
    use data_share::*;
    let selects = [(SRC_SEL_X, Usage::Address), (SRC_SEL_Y, Usage::Copy), (SRC_SEL_Z, Usage::Copy)];
    let channels = selects
        .map(|(select, usage)| (inst.get(select), usage))
        .into_iter()
        .filter(|&(chan, _)| chan < 4);
    let sources = channels.map(|(chan, usage)| (Location::Gpr(inst.get(SRC_GPR), chan), usage));
    let written = (0..)
        .zip([DST_SEL_X, DST_SEL_Y, DST_SEL_Z, DST_SEL_W])
        .filter(|&(_, select)| inst.get(select) < 6);
    let destinations = written.map(|(chan, _)| Location::Gpr(inst.get(DST_GPR), chan));
    Operation {
        slot: Some(slot),
        sources: sources.chain([(Location::Memory, Usage::Copy)]).collect(),
        destinations: destinations.chain([Location::Memory]).collect(),
        ..Operation::default()
    }
}

/// Returns how `inst` interprets `source`, which is its operand at `index`.
fn get_usage(inst: AluInst, op: AluOp, index: usize, source: Source) -> Usage {
    use AluOp::*;
    let name: &str = op.into();
    let has_float_modifier =
        source.neg || source.abs || inst.has(alu::CLAMP) || inst.op2(alu::OMOD) != 0;
    let is_copied = matches!(op, MOV | AND_INT | OR_INT | XOR_INT | NOT_INT | INTERP_LOAD_P0)
        || name.starts_with("CND") && index > 0;
    match op {
        _ if op.is(AluFlags::LDS) => [Usage::Address, Usage::Copy][index.min(1)],
        MOVA_INT | MOVA_GPR_INT => Usage::Address,
        _ if is_copied && !has_float_modifier => Usage::Copy,
        _ if op.is(AluFlags::INTERP) || name.starts_with("FLT") => Usage::Float,
        _ if name.contains("INT") => Usage::Integer,
        _ => Usage::Float,
    }
}

impl Decoder<'_> {
    /// Returns the constant buffers that an instruction with the base `bank` can read.
    fn get_banks(&self, bank: u32, is_indexed: bool) -> Range<u32> {
        let blocks = self.program.shader.get_blocks(BlockKind::Uniform);
        let declared_end = blocks.take_while(|_| is_indexed).map(|block| block.slot + 1).max();
        get_selectable_ids(bank, is_indexed, declared_end.unwrap_or(0))
    }

    fn decode_cf(&mut self, inst: CfInst) -> Vec<Operation> {
        if inst.is(CfFlags::ALU_CLAUSE) {
            self.locks[..2].copy_from_slice(&inst.locks());
        } else if inst.op() == Some(CfOp::ALU_EXTENDED) {
            self.locks[2..].copy_from_slice(&inst.locks());
            self.is_lock_indexed = std::array::from_fn(|set| inst.has(clause::INDEX_MODES[set]));
        }
        if !inst.is(CfFlags::EXPORT | CfFlags::MEMORY) {
            return Vec::new();
        }
        let (is_export, first_gpr) = (inst.is(CfFlags::EXPORT), inst.get(export::RW_GPR));
        let channels = (0..).zip(export::SWIZZLE).filter_map(|(chan, &select)| match is_export {
            true => Some(inst.get(select)).filter(|&select| select < 4),
            false => (inst.get(export::COMP_MASK) >> chan & 1 != 0).then_some(chan),
        });
        let data = (first_gpr..=first_gpr + inst.get(export::BURST_COUNT))
            .flat_map(|gpr| channels.clone().map(move |chan| Location::Gpr(gpr, chan)));

        let mut operation = Operation::default();
        let is_scratch = inst.op() == Some(CfOp::MEM_SCRATCH);
        let access_type = inst.get(export::TYPE);
        if inst.is(CfFlags::RAT)
            || (is_scratch || inst.get_ring_index().is_some()) && access_type & 1 != 0
        {
            operation.sources.push((Location::Gpr(inst.get(export::INDEX_GPR), 0), Usage::Address));
        }
        if inst.is(CfFlags::RAT) {
            let is_indexed = inst.has(export::RAT_INDEX_MODE);
            let rats =
                get_selectable_ids(inst.get(export::RAT_ID), is_indexed, 0).map(Location::Rat);
            let locations = rats.chain(is_indexed.then_some(Location::IndexRegister));
            operation.sources.extend(locations.map(|location| (location, Usage::Address)));
        }
        if is_scratch && access_type & 2 != 0 && inst.isa() == Isa::R600 {
            operation.sources.push((Location::Memory, Usage::Copy));
            operation.destinations.extend(data);
        } else {
            operation.sources.extend(data.map(|location| (location, Usage::Copy)));
            operation.destinations.extend((!is_export).then_some(Location::Memory));
        }
        vec![operation]
    }

    /// Returns one operation for each channel that `inst` writes, or a single one if it writes
    /// none.
    fn decode_fetch(&self, slot: usize, inst: FetchInst) -> Vec<Operation> {
        if inst.format() == FetchFormat::DataShare {
            return vec![decode_data_share(slot, inst)];
        }
        let (convention, is_texture) =
            (self.program.convention, inst.format() == FetchFormat::Texture);
        let (selects, usage) = match inst.op() {
            _ if !is_texture => (&[fetch::SRC_SEL_X][..], Usage::Address),
            Some(FetchOp::LD | FetchOp::GET_TEXTURE_RESINFO | FetchOp::SET_TEXTURE_OFFSETS) => {
                (texture::SRC_SWIZZLE, Usage::Integer)
            }
            _ => (texture::SRC_SWIZZLE, Usage::Float),
        };
        let channels = selects.iter().map(|&select| inst.get(select)).filter(|&chan| chan < 4);
        let mut sources: Vec<_> =
            channels.map(|chan| (Location::Gpr(inst.get(fetch::SRC_GPR), chan), usage)).collect();

        let (mut is_indexed, mut banks) = (false, 0..0);
        if inst.format() == FetchFormat::Vertex {
            let id = inst.get(vertex::BUFFER_ID);
            is_indexed = inst.has(vertex::BUFFER_INDEX_MODE);
            let mut ids = get_selectable_ids(id, is_indexed, 0);
            if let Resource::Constants(bank) = Resource::from_buffer_id(convention, id) {
                banks = self.get_banks(bank, is_indexed);
                ids.end = id + banks.len() as u32;
            } else {
                sources.push((Location::Memory, Usage::Copy));
            }
            // An index never selects a resource of another kind.
            let ids =
                ids.filter(|&other_id| match Resource::from_buffer_id(convention, other_id) {
                    Resource::Constants(bank) => banks.contains(&bank),
                    resource => {
                        discriminant(&resource)
                            == discriminant(&Resource::from_buffer_id(convention, id))
                    }
                });
            sources.extend(ids.map(|id| (Location::Buffer(id), Usage::Copy)));
        } else if !is_texture {
            sources.push((Location::Memory, Usage::Copy));
        } else if TextureFetch::from_instruction(inst).is_some_and(|fetch| fetch.reads_texture()) {
            is_indexed = inst.has(texture::RESOURCE_INDEX_MODE);
            let unit = Resource::get_texture_unit(convention, inst.get(texture::RESOURCE_ID));
            let declared = self.program.shader.samplers.values().take_while(|_| is_indexed);
            let declared_end = declared.max().map_or(0, |&last| last.min(u8::MAX.into()) + 1);
            let is_query = inst.op().is_some_and(|op| <&str>::from(op).starts_with("GET_"));
            // The integer result of a query does not constrain the type of the texels.
            let usage = if is_query { Usage::Integer } else { Usage::Copy };
            let units = get_selectable_ids(unit, is_indexed, declared_end);
            sources.extend(units.map(|unit| (Location::Texture(unit), usage)));
        }
        sources.extend(is_indexed.then_some((Location::IndexRegister, Usage::Address)));

        let create_operation = |destinations, component: u32| {
            let constants = banks.clone().map(|bank| {
                (Location::ConstantArray { buffer: Some(bank), chan: component % 4 }, Usage::Copy)
            });
            let sources = sources.iter().copied().chain(constants).collect();
            Operation { slot: Some(slot), sources, destinations, ..Operation::default() }
        };
        let written_channels =
            (0..).zip(fetch::DST_SWIZZLE).filter(|&(_, &select)| inst.get(select) < 6);
        let mut operations: Vec<_> = written_channels
            .map(|(chan, &select)| {
                let destination = Location::Gpr(inst.get(fetch::DST_GPR), chan);
                create_operation(vec![destination], inst.get(select))
            })
            .collect();
        if operations.is_empty() {
            operations.push(create_operation(Vec::new(), 0));
        }
        operations
    }

    fn decode_group(&self, group: Group) -> Vec<Operation> {
        let mut operations = Vec::new();
        for (slot, (unit, inst)) in (group.address..).zip(group.slots()) {
            let Some(op) = inst.op() else { continue };
            let mut operation = Operation {
                slot: Some(slot),
                is_predicated: !op.is(AluFlags::LDS) && inst.has(alu::PRED_SEL),
                is_interpolation: op.is(AluFlags::INTERP),
                ..Operation::default()
            };
            // Each slot of a reduction or a double-precision instruction depends on the others.
            let is_multi_slot = op.is(AluFlags::REDUCTION | AluFlags::DOUBLE);
            let slot_insts =
                group.insts().filter(|slot_inst| is_multi_slot && slot_inst.op() == Some(op));
            for slot_inst in slot_insts.chain((!is_multi_slot).then_some(inst)) {
                for (index, source) in slot_inst.sources().enumerate() {
                    self.add_source(
                        &mut operation,
                        source,
                        get_usage(slot_inst, op, index, source),
                    );
                }
            }
            let destinations = &mut operation.destinations;
            destinations.push(Location::Previous(unit as u32));
            if op.is(AluFlags::MOVA) {
                destinations.push(Location::IndexRegister);
            } else if op.is(AluFlags::LDS) {
                destinations.push(Location::Memory);
            } else if inst.writes_gpr() {
                let (gpr, is_relative) = (inst.get(alu::DST_GPR), inst.has(alu::DST_REL));
                destinations.push(locate_gpr(gpr, inst.get(alu::DST_CHAN), is_relative));
                operation
                    .sources
                    .extend(is_relative.then_some((Location::IndexRegister, Usage::Address)));
            }
            destinations.extend(op.is(AluFlags::PRED_SET).then_some(Location::Predicate));
            operations.push(operation);
        }
        operations
    }

    fn add_source(&self, operation: &mut Operation, source: Source, usage: Usage) {
        use Special::*;
        let Source { operand, chan, relative, .. } = source;
        let locate_constant = |buffer, index: u32, is_relative| match is_relative {
            true => Location::ConstantArray { buffer, chan },
            false => Location::Constant { buffer, offset: 4 * index + chan },
        };
        let mut add_location = |location| operation.sources.push((location, usage));
        let mut is_indexed = relative;
        match operand {
            Operand::Gpr(gpr) => add_location(locate_gpr(gpr, chan, relative)),
            Operand::Param(index) => add_location(Location::Parameter(index, chan)),
            Operand::Cfile(index) => add_location(locate_constant(None, index, relative)),
            Operand::Kcache { set, index } => {
                let (lock, is_bank_indexed) =
                    (self.locks[set as usize], self.is_lock_indexed[set as usize]);
                let is_relative = relative || lock.mode == KcacheLock::LOOP_INDEXED;
                let index = lock.line * KcacheLock::LINE + index;
                for bank in self.get_banks(lock.bank, is_bank_indexed) {
                    add_location(locate_constant(Some(bank), index, is_relative));
                }
                is_indexed |= is_bank_indexed;
            }
            Operand::Special(PV) => add_location(Location::Previous(chan)),
            Operand::Special(PS) => add_location(Location::Previous(PREVIOUS_SCALAR)),
            Operand::Special(LDS_OQ_A | LDS_OQ_B | LDS_OQ_A_POP | LDS_OQ_B_POP) => {
                add_location(Location::Memory)
            }
            Operand::Special(_) | Operand::Reserved(_) => {}
        }
        operation.sources.extend(is_indexed.then_some((Location::IndexRegister, Usage::Address)));
    }
}
