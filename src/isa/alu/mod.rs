//! ALU instructions. Each is 64 bits long, and a [`Group`](super::Group) has up to five.

mod direct_read;
mod operand;

pub use direct_read::DirectRead;
pub use operand::{Operand, Source, Special};

use super::alu_op::{LDS_FORMAT, OP3_FORMAT};
use super::field::fields;
use super::{AluFlags, AluOp, Field, Instruction, Opcode};
use crate::chip::Isa;

fields! {
    /// The fields of every format.
    COMMON {
        /// The first source's select; see [`Operand`].
        SRC0_SEL = [0 8:0];
        /// Adds the index to the first source.
        SRC0_REL = [0 9];
        /// The first source's channel.
        SRC0_CHAN = [0 11:10];
        /// The second source's select.
        SRC1_SEL = [0 21:13];
        /// Adds the index to the second source.
        SRC1_REL = [0 22];
        /// The second source's channel.
        SRC1_CHAN = [0 24:23];
        /// The index of relative operands: 0 to 3 a channel of AR, 4 the loop index, 5 global, 6
        /// global plus AR.x.
        INDEX_MODE = [0 28:26];
        /// The lanes that execute: 0 all active lanes, 2 those whose predicate is false, 3 those
        /// whose predicate is true.
        PRED_SEL = [0 30:29];
        /// Ends the group.
        LAST = [0 31];
        /// Selects the cycle in which each source is read.
        BANK_SWIZZLE = [1 20:18];
        /// The destination channel, which also selects the vector slot.
        DST_CHAN = [1 30:29];
    }
}

fields! {
    /// The fields of every format except LDS.
    NON_LDS {
        /// Negates the first source.
        SRC0_NEG = [0 12];
        /// Negates the second source.
        SRC1_NEG = [0 25];
        /// The destination GPR.
        DST_GPR = [1 27:21];
        /// Adds the index to `DST_GPR`.
        DST_REL = [1 28];
        /// Clamps the result to 0.0 ..= 1.0.
        CLAMP = [1 31];
    }
}

fields! {
    /// The fields of the two-source format.
    OP2 {
        /// Uses the first source's absolute value, before any negation.
        SRC0_ABS = [1 0];
        /// Uses the second source's absolute value, before any negation.
        SRC1_ABS = [1 1];
        /// Deactivates the lanes whose condition is false, at the end of the clause.
        UPDATE_EXEC_MASK = [1 2];
        /// Sets the predicate to the condition, starting with the next group.
        UPDATE_PRED = [1 3];
        /// Writes the result to the GPR. If clear, the result goes only to PV or PS.
        WRITE_MASK = [1 4];
        /// Exports a fog value with the colour.
        FOG_MERGE = [1 5] [] [] [];
        /// Scales the result by 2, 4 or 1/2. On Cayman with `UPDATE_EXEC_MASK`, selects the
        /// operation on lanes whose condition is false: 0 deactivate, 1 break, 2 continue, 3 kill.
        OMOD = [1 7:6] [1 6:5] [1 6:5] [1 6:5];
        /// The opcode.
        OP2_INST = [1 17:8] [1 17:7] [1 17:7] [1 17:7];
    }
}

fields! {
    /// The fields shared by the three-source and LDS formats.
    THIRD_SOURCE {
        /// The third source's select.
        SRC2_SEL = [1 8:0];
        /// Adds the index to the third source.
        SRC2_REL = [1 9];
        /// The third source's channel.
        SRC2_CHAN = [1 11:10];
        /// The opcode, which is at least 4.
        OP3_INST = [1 17:13];
    }
}

fields! {
    /// The fields specific to the three-source format.
    OP3 {
        /// Negates the third source.
        SRC2_NEG = [1 12];
    }
}

fields! {
    /// The fields specific to the LDS format.
    LDS {
        /// The operation.
        LDS_OP = [] [1 26:21];
    }
}

fields! {
    /// The bits of an LDS instruction's dword offset, lowest first.
    LDS_OFFSET {
        /// Bit 0.
        IDX_OFFSET_0 = [] [1 27];
        /// Bit 1.
        IDX_OFFSET_1 = [] [1 12];
        /// Bit 2.
        IDX_OFFSET_2 = [] [1 28];
        /// Bit 3.
        IDX_OFFSET_3 = [] [1 31];
        /// Bit 4.
        IDX_OFFSET_4 = [] [0 12];
        /// Bit 5.
        IDX_OFFSET_5 = [] [0 25];
    }
}

/// The first clause-temporary GPR, as configured by every known driver.
pub const FIRST_TEMPORARY: u32 = 124;

/// The `INDEX_MODE` that adds the loop index. Lower modes add the address register.
pub const INDEX_LOOP: u32 = 4;
/// The first `INDEX_MODE` that selects the global GPRs. It adds no index.
pub const INDEX_GLOBAL: u32 = 5;
/// The `INDEX_MODE` that selects the global GPRs, and adds `AR.x`.
pub const INDEX_GLOBAL_AR_X: u32 = 6;

/// The `DST_GPR` with which Cayman's `MOVA_INT` writes the program counter.
const MOVA_DST_CF_PC: u32 = 1;
/// The values of `DST_GPR` with which Cayman's `MOVA_INT` writes each byte of `CLAUSE_GLOBAL`.
const MOVA_DST_CLAUSE_GLOBAL: std::ops::Range<u32> = 4..8;

/// The `OP3_INST` of every LDS instruction.
const LDS_IDX_OP: u32 = 17;

/// The select, relative and channel fields of each source.
const SOURCE_FIELDS: [[Field; 3]; 3] = [
    [SRC0_SEL, SRC0_REL, SRC0_CHAN],
    [SRC1_SEL, SRC1_REL, SRC1_CHAN],
    [SRC2_SEL, SRC2_REL, SRC2_CHAN],
];
const NEG_FIELDS: [Field; 3] = [SRC0_NEG, SRC1_NEG, SRC2_NEG];
const ABS_FIELDS: [Field; 2] = [SRC0_ABS, SRC1_ABS];

/// The encoding format of an ALU instruction, which determines its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AluFormat {
    /// Up to two sources, with every modifier.
    Op2,
    /// Three sources; always writes its GPR.
    Op3,
    /// An access to local memory.
    Lds,
}

/// The operation of a mask update on the lanes whose condition is false. The values are those of
/// Cayman's `EXECUTE_MASK_OP`; earlier ISAs only deactivate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "named as in the manual")]
pub enum MaskOp {
    Deactivate,
    Break,
    Continue,
    Kill,
}

/// One ALU instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AluInst {
    isa: Isa,
    /// The encoding, with the first dword in the low bits.
    pub word: u64,
}

impl AluInst {
    /// Decodes `word` for `isa`.
    #[inline]
    pub fn decode(isa: Isa, word: u64) -> Self {
        Self { isa, word }
    }

    /// Creates an instruction with opcode `op` and all other fields 0, or returns `None` if `isa`
    /// lacks `op`.
    pub fn new(isa: Isa, op: AluOp) -> Option<Self> {
        let (zeroed, code) = (Self::decode(isa, 0), op.code(isa)?);
        Some(match code {
            LDS_FORMAT.. => zeroed.with(OP3_INST, LDS_IDX_OP).with(LDS_OP, code.into()),
            OP3_FORMAT.. => zeroed.with(OP3_INST, code.into()),
            _ => zeroed.with(OP2_INST, code.into()),
        })
    }

    /// Returns the encoding format.
    #[inline]
    pub fn format(self) -> AluFormat {
        match self.get(OP3_INST) {
            0..4 => AluFormat::Op2,
            LDS_IDX_OP if LDS_OP.exists(self.isa) => AluFormat::Lds,
            _ => AluFormat::Op3,
        }
    }

    /// Returns the opcode, or `None` if it is reserved.
    #[inline]
    pub fn op(self) -> Option<AluOp> {
        let code = match self.format() {
            AluFormat::Op2 => self.get(OP2_INST) as u16,
            AluFormat::Op3 => self.get(OP3_INST) as u16 + OP3_FORMAT,
            AluFormat::Lds => self.get(LDS_OP) as u16 + LDS_FORMAT,
        };
        AluOp::from_code(self.isa, code)
    }

    /// Returns whether the opcode has any of `flags`.
    #[inline]
    pub fn is(self, flags: AluFlags) -> bool {
        self.op().is_some_and(|op| op.is(flags))
    }

    /// Returns the value of `field`, one of [`OP2`], or 0 if the instruction has another format.
    #[inline]
    pub fn op2(self, field: Field) -> u32 {
        if self.format() == AluFormat::Op2 { self.get(field) } else { 0 }
    }

    /// Returns whether the instruction deactivates the lanes whose condition is false.
    #[inline]
    pub fn updates_mask(self) -> bool {
        self.op2(UPDATE_EXEC_MASK) != 0 && self.is(AluFlags::PRED_SET)
    }

    /// Returns the operation of the instruction's mask update, if it has one.
    pub fn get_mask_op(self) -> Option<MaskOp> {
        use MaskOp::{Break, Continue, Deactivate, Kill};
        let code = if self.isa == Isa::Cayman { self.get(OMOD) } else { 0 };
        self.updates_mask().then(|| [Deactivate, Break, Continue, Kill][code as usize])
    }

    /// Returns the CF index register, 0 or 1, that the instruction writes, if any.
    pub fn get_written_cf_index(self) -> Option<usize> {
        match (self.op()?, self.get(DST_GPR)) {
            (AluOp::SET_CF_IDX0, _) => Some(0),
            (AluOp::SET_CF_IDX1, _) => Some(1),
            (AluOp::MOVA_INT, gpr @ (2 | 3)) if self.isa == Isa::Cayman => Some(gpr as usize - 2),
            _ => None,
        }
    }

    /// Returns the index of the byte of `CLAUSE_GLOBAL` that the instruction writes, if any.
    pub fn get_clause_global_byte(self) -> Option<u32> {
        let destination = self.get_mova_destination()?;
        MOVA_DST_CLAUSE_GLOBAL
            .contains(&destination)
            .then(|| destination - MOVA_DST_CLAUSE_GLOBAL.start)
    }

    /// Returns whether the instruction is Cayman's `MOVA_INT` with a reserved destination.
    pub fn has_reserved_mova_destination(self) -> bool {
        self.get_mova_destination().is_some_and(|value| value >= MOVA_DST_CLAUSE_GLOBAL.end)
    }

    /// Returns whether the instruction is Cayman's `MOVA_INT` with the destination `CF_PC`.
    pub fn writes_program_counter(self) -> bool {
        self.get_mova_destination() == Some(MOVA_DST_CF_PC)
    }

    fn get_mova_destination(self) -> Option<u32> {
        (self.isa == Isa::Cayman && self.is(AluFlags::MOVA)).then(|| self.get(DST_GPR))
    }

    /// Returns whether the relative GPR operands of the instruction address the global GPRs.
    pub fn selects_global_gprs(self) -> bool {
        matches!(self.get(INDEX_MODE), INDEX_GLOBAL | INDEX_GLOBAL_AR_X) && self.isa >= Isa::R700
    }

    /// Returns whether the instruction writes one of its wavefront's own GPRs.
    pub fn writes_private_gpr(self) -> bool {
        self.writes_gpr() && !(self.has(DST_REL) && self.selects_global_gprs())
    }

    /// Returns whether `source`, one of the instruction's sources, is a global GPR.
    pub fn reads_global_gpr(self, source: Source) -> bool {
        source.relative && matches!(source.operand, Operand::Gpr(_)) && self.selects_global_gprs()
    }

    /// Returns whether the ISA does not define the instruction's `INDEX_MODE`.
    pub fn has_reserved_index_mode(self) -> bool {
        self.get(INDEX_MODE) > INDEX_LOOP && !self.selects_global_gprs()
    }

    /// Returns whether the instruction writes `DST_GPR`.
    #[inline]
    pub fn writes_gpr(self) -> bool {
        self.format() == AluFormat::Op3 || self.op2(WRITE_MASK) != 0
    }

    /// Returns source `index`, which must be below 2 in the two-source format and below 3
    /// otherwise.
    #[inline]
    pub fn source(self, index: usize) -> Source {
        let [select, relative, chan] = SOURCE_FIELDS[index];
        let format = self.format();
        Source {
            operand: Operand::decode(self.isa, self.get(select)),
            chan: self.get(chan),
            relative: self.has(relative),
            neg: format != AluFormat::Lds && self.has(NEG_FIELDS[index]),
            abs: format == AluFormat::Op2 && self.has(ABS_FIELDS[index]),
        }
    }

    /// Returns the sources that the opcode reads.
    #[inline]
    pub fn sources(self) -> impl Iterator<Item = Source> {
        (0..self.op().map_or(0, AluOp::source_count)).map(move |index| self.source(index))
    }

    /// Returns every source that the format encodes, including those that the opcode does not read.
    #[inline]
    pub fn encoded_sources(self) -> impl Iterator<Item = Source> {
        let count = if self.format() == AluFormat::Op2 { 2 } else { 3 };
        (0..count).map(move |index| self.source(index))
    }

    /// Returns a copy with source `index` set to `source`, or `None` if the ISA or the format
    /// cannot encode it.
    pub fn with_source(self, index: usize, source: Source) -> Option<Self> {
        let [select, relative, chan] = *SOURCE_FIELDS.get(index)?;
        let with_operand = self
            .with(select, source.operand.encode(self.isa)?)
            .with(relative, source.relative.into())
            .try_with(chan, source.chan)?;
        let with_negation = with_operand.with(NEG_FIELDS[index], source.neg.into());
        match self.format() {
            AluFormat::Op2 => Some(with_negation.with(*ABS_FIELDS.get(index)?, source.abs.into())),
            AluFormat::Op3 => (!source.abs).then_some(with_negation),
            AluFormat::Lds => (!source.abs && !source.neg).then_some(with_operand),
        }
    }

    /// Returns the dword offset of an LDS instruction's second address.
    pub fn lds_offset(self) -> u32 {
        LDS_OFFSET.iter().rev().fold(0, |offset, &field| offset << 1 | self.get(field))
    }

    /// Returns a copy whose LDS offset is the low six bits of `offset`.
    #[must_use]
    pub fn with_lds_offset(self, offset: u32) -> Self {
        (0..)
            .zip(LDS_OFFSET)
            .fold(self, |inst, (bit_index, &field)| inst.with(field, offset >> bit_index))
    }
}

impl Instruction for AluInst {
    #[inline]
    fn isa(self) -> Isa {
        self.isa
    }

    #[inline]
    fn bits(self) -> u128 {
        self.word.into()
    }

    #[inline]
    fn from_bits(isa: Isa, bits: u128) -> Self {
        Self::decode(isa, bits as u64)
    }

    fn fields(self) -> impl Iterator<Item = Field> {
        let field_lists: &[&[Field]] = match self.format() {
            AluFormat::Op2 => &[COMMON, NON_LDS, OP2],
            AluFormat::Op3 => &[COMMON, NON_LDS, THIRD_SOURCE, OP3],
            AluFormat::Lds => &[COMMON, THIRD_SOURCE, LDS, LDS_OFFSET],
        };
        field_lists.iter().copied().flatten().copied()
    }
}
