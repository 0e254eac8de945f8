//! An ALU instruction that is decoded once for all checks of its group.

use crate::isa::alu::{self, INDEX_GLOBAL, INDEX_LOOP};
use crate::isa::{AluFlags, AluInst, AluOp, Instruction, Slot, Source};

/// An ALU instruction with a known opcode, with its address, slot and source operands.
#[derive(Clone, Copy)]
pub(super) struct DecodedInst {
    pub address: usize,
    pub slot: Slot,
    pub inst: AluInst,
    pub op: AluOp,
    sources: [Option<Source>; 3],
}

impl DecodedInst {
    /// Decodes `inst`, or returns `None` if its opcode is undefined.
    pub fn new(address: usize, slot: Slot, inst: AluInst) -> Option<Self> {
        let op = inst.op()?;
        let sources =
            [0, 1, 2].map(|index| (index < op.source_count()).then(|| inst.source(index)));
        Some(Self { address, slot, inst, op, sources })
    }

    pub fn iter_sources(&self) -> impl Iterator<Item = Source> + '_ {
        self.sources.iter().flatten().copied()
    }

    /// Iterates over the sources, except for global GPRs.
    pub fn iter_private_sources(&self) -> impl Iterator<Item = Source> + '_ {
        self.iter_sources().filter(|&source| !self.inst.reads_global_gpr(source))
    }

    /// Returns the GPR and channel that the instruction writes, without any relative index. A
    /// global GPR does not count.
    pub fn get_destination(&self) -> Option<(u32, u32)> {
        self.inst
            .writes_private_gpr()
            .then(|| (self.inst.get(alu::DST_GPR), self.inst.get(alu::DST_CHAN)))
    }

    pub fn writes_relative(&self) -> bool {
        self.inst.has(alu::DST_REL) && self.inst.writes_gpr()
    }

    pub fn is_indexed(&self) -> bool {
        self.writes_relative() || self.iter_sources().any(|source| source.relative)
    }

    pub fn uses_address_register(&self) -> bool {
        self.is_indexed() && !matches!(self.inst.get(alu::INDEX_MODE), INDEX_LOOP | INDEX_GLOBAL)
    }

    pub fn updates_predicate(&self) -> bool {
        self.op.is(AluFlags::PRED_SET) && self.inst.op2(alu::UPDATE_PRED) != 0
    }
}
