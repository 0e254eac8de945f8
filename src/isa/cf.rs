//! Control-flow instructions. Each is 64 bits long, and its address is its index in the program.

use std::ops::Range;

use super::cf_op::ALU_FORMAT;
use super::field::fields;
use super::{CfFlags, CfOp, Field, Instruction, Opcode, RatOp};
use crate::chip::Isa;

fields! {
    /// The fields of every format.
    COMMON {
        /// Waits for earlier instructions to finish.
        BARRIER = [1 31];
    }
}

fields! {
    /// The fields of every format except the ALU-clause formats.
    NON_ALU {
        /// The opcode.
        CF_INST = [1 29:23] [1 29:22];
        /// Excludes the lanes that are not valid.
        VALID_PIXEL_MODE = [1 22] [1 20];
        /// The wavefront ends after this instruction.
        END_OF_PROGRAM = [1 21] [1 21] [1 21] [];
    }
}

/// The format of branches, loops, calls and fetch clauses.
pub mod plain {
    /// The first `COND` that tests a boolean constant.
    pub const COND_BOOL: u32 = 2;

    super::fields! {
        /// The fields of the first dword.
        WORD0 {
            /// The address of a CF instruction or a fetch clause, in 64-bit units.
            ADDR = [0 31:0] [0 23:0];
            /// Selects the source of the `JUMPTABLE` offset.
            JUMPTABLE_SEL = [] [0 26:24];
        }
    }
    super::fields! {
        /// The fields of the second dword.
        WORD1 {
            /// The number of stack frames to pop.
            POP_COUNT = [1 2:0];
            /// The index of the loop constant or boolean constant.
            CF_CONST = [1 7:3];
            /// The condition: 0 active, 1 false, 2 boolean constant set, 3 boolean constant clear.
            COND = [1 9:8];
            /// A fetch clause's length minus one. On Evergreen and later, also a call count or a
            /// stream.
            COUNT = [1 12:10] [1 15:10];
            /// Bit 3 of `COUNT`.
            COUNT_3 = [] [1 19] [] [];
            /// The amount that a call adds to the call depth.
            CALL_COUNT = [1 18:13] [];
            /// Includes every lane of each quad that has an active lane.
            WHOLE_QUAD_MODE = [1 30] [1 30] [1 30] [];
        }
    }
}

/// The format of `GLOBAL_WAVE_SYNC`, whose second dword is [`plain::WORD1`].
pub mod wave_sync {
    super::fields! {
        /// The fields of the first dword.
        WORD0 {
            /// The counter's value.
            VALUE = [] [0 9:0];
            /// The index of the counter.
            RESOURCE = [] [0 20:16];
            /// Whether the value is signed.
            SIGN = [] [0 25];
            /// Selects the CF index that replaces `VALUE`, as 1 or 2. The value 3 combines both.
            VAL_INDEX_MODE = [] [0 27:26];
            /// Selects the CF index added to `RESOURCE`.
            RSRC_INDEX_MODE = [] [0 29:28];
            /// The operation: 0 semaphore V, 1 semaphore P, 2 barrier, 3 initialise.
            GWS_OPCODE = [] [0 31:30];
        }
    }

    /// The `GWS_OPCODE` that increments a semaphore.
    pub const SEMA_V: u32 = 0;
    /// The `GWS_OPCODE` that waits for a semaphore to be positive, and decrements it.
    pub const SEMA_P: u32 = 1;
    /// The `GWS_OPCODE` that waits for a number of wavefronts.
    pub const BARRIER: u32 = 2;
    /// The `GWS_OPCODE` that sets a semaphore.
    pub const INIT: u32 = 3;

    /// Returns whether `inst` takes its value from a combination of both CF indices.
    pub fn reads_mixed_index(inst: impl crate::isa::Instruction) -> bool {
        matches!(inst.get(GWS_OPCODE), BARRIER | INIT) && inst.get(VAL_INDEX_MODE) == 3
    }
}

/// The formats of ALU clauses and of their `ALU_EXTENDED` prefix.
pub mod clause {
    super::fields! {
        /// The fields of both formats. In the prefix, they describe sets 2 and 3.
        LOCKS {
            /// The constant buffer of the first set.
            KCACHE_BANK0 = [0 25:22];
            /// The constant buffer of the second set.
            KCACHE_BANK1 = [0 29:26];
            /// The first set's mode: 0 no lock, 1 one line, 2 two lines, 3 two lines offset by the
            /// loop index.
            KCACHE_MODE0 = [0 31:30];
            /// The second set's mode.
            KCACHE_MODE1 = [1 1:0];
            /// The first line of the first set; a line is 16 constants.
            KCACHE_ADDR0 = [1 9:2];
            /// The first line of the second set.
            KCACHE_ADDR1 = [1 17:10];
            /// The opcode.
            CF_INST = [1 29:26];
        }
    }
    super::fields! {
        /// The fields specific to the clause instruction.
        CLAUSE {
            /// The clause's address, in 64-bit units.
            ADDR = [0 21:0];
            /// The clause's length in 64-bit units, including literals, minus one.
            COUNT = [1 24:18];
            /// The clause indexes constants per lane.
            USES_WATERFALL = [1 25] [] [] [];
            /// Uses the constants of the other shader stage.
            ALT_CONST = [] [1 25] [1 25] [1 25];
            /// Includes every lane of each quad that has an active lane.
            WHOLE_QUAD_MODE = [1 30];
        }
    }
    super::fields! {
        /// The fields specific to the prefix. Each selects the CF index added to one set's buffer:
        /// 0 none, 1 CF index 0, 2 CF index 1.
        INDEX_MODES {
            /// The index mode of set 0.
            KCACHE_BANK_INDEX_MODE0 = [] [0 5:4];
            /// The index mode of set 1.
            KCACHE_BANK_INDEX_MODE1 = [] [0 7:6];
            /// The index mode of set 2.
            KCACHE_BANK_INDEX_MODE2 = [] [0 9:8];
            /// The index mode of set 3.
            KCACHE_BANK_INDEX_MODE3 = [] [0 11:10];
        }
    }
}

/// The formats of exports and memory instructions.
pub mod export {
    /// The `TYPE` of an export to a colour or depth buffer.
    pub const PIXEL: u32 = 0;
    /// The `TYPE` of a position export.
    pub const POSITION: u32 = 1;
    /// The `TYPE` of a parameter export.
    pub const PARAMETER: u32 = 2;
    /// The name of each export `TYPE`.
    pub const TYPE_NAMES: [&str; 3] = ["pixel", "position", "parameter"];

    super::fields! {
        /// The fields shared by the export, memory and RAT formats.
        COMMON {
            /// Exports: 0 pixel, 1 position, 2 parameter. Memory: bit 0 indexed, bit 1 ack or read.
            TYPE = [0 14:13];
            /// The first GPR transferred.
            RW_GPR = [0 21:15];
            /// Adds the loop index to `RW_GPR`.
            RW_REL = [0 22];
            /// The GPR whose x channel is the index.
            INDEX_GPR = [0 29:23];
            /// The number of dwords in an element, minus one.
            ELEM_SIZE = [0 31:30];
            /// The number of consecutive GPRs transferred, minus one.
            BURST_COUNT = [1 20:17] [1 19:16];
            /// Includes every lane of each quad that has an active lane.
            WHOLE_QUAD_MODE = [1 30] [];
            /// Requests an acknowledgement.
            MARK = [] [1 30];
        }
    }
    super::fields! {
        /// The fields of the export and memory formats, but not the RAT format.
        ARRAY {
            /// The first export target or memory element.
            ARRAY_BASE = [0 12:0];
        }
    }
    super::fields! {
        /// The fields specific to RAT writes.
        RAT {
            /// The index of the random-access target.
            RAT_ID = [] [0 3:0];
            /// The operation.
            RAT_INST = [] [0 9:4];
            /// Selects the CF index added to `RAT_ID`.
            RAT_INDEX_MODE = [] [0 12:11];
        }
    }
    super::fields! {
        /// The fields of the memory and RAT formats.
        BUFFER {
            /// The array's size in elements.
            ARRAY_SIZE = [1 11:0];
            /// The channels written.
            COMP_MASK = [1 15:12];
        }
    }
    super::fields! {
        /// The selects of an export: 0 to 3 a channel, 4 the constant 0.0, 5 the constant 1.0, 7
        /// masked.
        SWIZZLE {
            /// The select of the first element.
            SEL_X = [1 2:0];
            /// The select of the second element.
            SEL_Y = [1 5:3];
            /// The select of the third element.
            SEL_Z = [1 8:6];
            /// The select of the fourth element.
            SEL_W = [1 11:9];
        }
    }
}

/// The encoding format of a CF instruction, which determines its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CfFormat {
    /// See [`plain`]. Reserved opcodes outside the ALU format are decoded in this format.
    Plain,
    /// See [`wave_sync`].
    WaveSync,
    /// See [`clause`].
    Alu,
    /// The prefix that locks two more constant-cache sets.
    AluExtended,
    /// See [`export`]: a swizzled export.
    Export,
    /// See [`export`]: a memory instruction other than a RAT write.
    Memory,
    /// See [`export`]: a RAT write.
    Rat,
}

/// The constants that an ALU clause can read through one set of the constant cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KcacheLock {
    /// The constant buffer.
    pub bank: u32,
    /// See [`clause::KCACHE_MODE0`].
    pub mode: u32,
    /// The first line.
    pub line: u32,
}

impl KcacheLock {
    /// The number of constants in a cache line.
    pub const LINE: u32 = 16;
    /// The mode in which the loop index offsets the locked lines.
    pub const LOOP_INDEXED: u32 = 3;

    /// Returns the number of locked constants.
    pub fn constants(self) -> u32 {
        self.mode.min(2) * Self::LINE
    }
}

/// The bank, mode and line fields of each of an instruction's two sets.
const LOCK_FIELDS: [[Field; 3]; 2] = [
    [clause::KCACHE_BANK0, clause::KCACHE_MODE0, clause::KCACHE_ADDR0],
    [clause::KCACHE_BANK1, clause::KCACHE_MODE1, clause::KCACHE_ADDR1],
];

/// One control-flow instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CfInst {
    isa: Isa,
    /// The encoding, with the first dword in the low bits.
    pub word: u64,
}

impl CfInst {
    /// Returns the stream whose ring the instruction writes, if it is a ring write.
    pub(crate) fn get_ring_index(self) -> Option<u32> {
        let rings = [CfOp::MEM_RING, CfOp::MEM_RING1, CfOp::MEM_RING2, CfOp::MEM_RING3];
        rings.into_iter().position(|op| self.op() == Some(op)).map(|index| index as u32)
    }

    /// Returns whether the instruction emits a vertex or ends a strip.
    pub(crate) fn is_emit_or_cut(self) -> bool {
        matches!(self.op(), Some(CfOp::EMIT_VERTEX | CfOp::EMIT_CUT_VERTEX | CfOp::CUT_VERTEX))
    }

    /// Returns the stream of an emit or a cut. There is only one before Evergreen.
    pub(crate) fn get_emitted_stream(self) -> u32 {
        if self.isa() >= Isa::Evergreen { self.get(plain::COUNT) } else { 0 }
    }

    /// The maximum number of 64-bit slots in an ALU clause.
    pub const MAX_ALU_CLAUSE: u32 = 128;
    /// The hardware's limit on the sum of the `CALL_COUNT`s of nested calls.
    pub const MAX_CALL_DEPTH: u32 = 32;
    /// The number of entries that a `JUMPTABLE` can select.
    pub const JUMP_TABLE_ENTRIES: usize = 256;

    /// Decodes `word` for `isa`.
    #[inline]
    pub fn decode(isa: Isa, word: u64) -> Self {
        Self { isa, word }
    }

    /// Creates an instruction with opcode `op` and all other fields 0, or returns `None` if `isa`
    /// lacks `op`.
    pub fn new(isa: Isa, op: CfOp) -> Option<Self> {
        Self::decode(isa, 0).with_op(op)
    }

    /// Returns a copy with the opcode `op`, which must have the same format, or `None` if the ISA
    /// lacks `op`.
    pub fn with_op(self, op: CfOp) -> Option<Self> {
        let code = op.code(self.isa)?;
        let field = if code >= ALU_FORMAT { clause::CF_INST } else { CF_INST };
        Some(self.with(field, code.into()))
    }

    #[inline]
    fn has_alu_format(self) -> bool {
        self.get(clause::CF_INST) >= 8
    }

    /// Returns the opcode, or `None` if it is reserved.
    #[inline]
    pub fn op(self) -> Option<CfOp> {
        let code = match self.has_alu_format() {
            true => self.get(clause::CF_INST) as u16 + ALU_FORMAT,
            false => self.get(CF_INST) as u16,
        };
        CfOp::from_code(self.isa, code)
    }

    /// Returns whether the opcode has any of `flags`.
    #[inline]
    pub fn is(self, flags: CfFlags) -> bool {
        self.op().is_some_and(|op| op.is(flags))
    }

    /// Returns the encoding format.
    pub fn format(self) -> CfFormat {
        match self.op() {
            Some(CfOp::ALU_EXTENDED) => CfFormat::AluExtended,
            Some(CfOp::GLOBAL_WAVE_SYNC) => CfFormat::WaveSync,
            Some(op) if op.is(CfFlags::EXPORT) => CfFormat::Export,
            Some(op) if op.is(CfFlags::RAT) => CfFormat::Rat,
            Some(op) if op.is(CfFlags::MEMORY) => CfFormat::Memory,
            _ if self.has_alu_format() => CfFormat::Alu,
            _ => CfFormat::Plain,
        }
    }

    /// Returns the target CF address, or `None` if the instruction is not a branch.
    pub fn target(self) -> Option<u32> {
        self.is(CfFlags::BRANCH).then(|| self.get(plain::ADDR))
    }

    /// Returns whether the wavefront ends after this instruction.
    pub fn ends_program(self) -> bool {
        self.op() == Some(CfOp::END) || !self.has_alu_format() && self.has(END_OF_PROGRAM)
    }

    /// Returns whether the instruction ends the program or is a `RETURN`, like the last instruction
    /// of a fetch shader.
    pub fn ends_or_returns(self) -> bool {
        self.ends_program() || self.op() == Some(CfOp::RETURN)
    }

    /// Returns the amount that a call adds to the call depth.
    pub fn call_count(self) -> u32 {
        self.get(if plain::CALL_COUNT.exists(self.isa) { plain::CALL_COUNT } else { plain::COUNT })
    }

    /// Returns the 64-bit slots of the instruction's ALU or fetch clause, if it has one. A fetch
    /// instruction occupies two slots.
    pub fn clause(self) -> Option<Range<usize>> {
        let op = self.op()?;
        let (start, slot_count) = if op.is(CfFlags::ALU_CLAUSE) {
            (self.get(clause::ADDR), self.get(clause::COUNT) + 1)
        } else if op.is(CfFlags::FETCH_CLAUSE) {
            let count = self.get(plain::COUNT) | self.get(plain::COUNT_3) << 3;
            (self.get(plain::ADDR), (count + 1) * 2)
        } else {
            return None;
        };
        Some(start as usize..(start as usize).saturating_add(slot_count as usize))
    }

    /// Returns a copy whose clause occupies `slots`, or `None` if that range cannot be encoded.
    pub fn with_clause(self, slots: Range<usize>) -> Option<Self> {
        let (start, len) = (u32::try_from(slots.start).ok()?, u32::try_from(slots.len()).ok()?);
        if self.has_alu_format() {
            return self
                .try_with(clause::ADDR, start)?
                .try_with(clause::COUNT, len.checked_sub(1)?);
        }
        let count = (len / 2).checked_sub(1)?;
        let with_address = self.try_with(plain::ADDR, start)?;
        match plain::COUNT_3.exists(self.isa) {
            true => with_address.with(plain::COUNT, count).try_with(plain::COUNT_3, count >> 3),
            false => with_address.try_with(plain::COUNT, count),
        }
    }

    /// Returns constant-cache sets 0 and 1 of an ALU clause, or sets 2 and 3 of its prefix.
    pub fn locks(self) -> [KcacheLock; 2] {
        LOCK_FIELDS.map(|fields| {
            let [bank, mode, line] = fields.map(|field| self.get(field));
            KcacheLock { bank, mode, line }
        })
    }

    /// Returns a copy in which `set`, 0 for the instruction's first set or 1 for its second, is
    /// `lock`.
    #[must_use]
    pub fn with_lock(self, set: usize, lock: KcacheLock) -> Self {
        let [bank, mode, line] = LOCK_FIELDS[set];
        self.with(bank, lock.bank).with(mode, lock.mode).with(line, lock.line)
    }

    /// Returns the operation of a RAT write, or `None` if it is reserved.
    pub fn rat_op(self) -> Option<RatOp> {
        RatOp::from_code(self.isa, self.get(export::RAT_INST) as u16)
    }

    /// Returns whether this is a memory instruction that loads GPRs, which only R600 supports.
    pub fn reads_memory(self) -> bool {
        self.isa == Isa::R600 && self.is(CfFlags::MEMORY) && self.get(export::TYPE) & 2 != 0
    }

    /// Returns whether the instruction executes in valid-pixel mode.
    pub fn valid_pixel_mode(self) -> bool {
        self.op() == Some(CfOp::ALU_VALID_PIXEL_MODE)
            || !self.has_alu_format() && self.has(VALID_PIXEL_MODE)
    }

    /// Returns whether the instruction executes in whole-quad mode.
    pub fn whole_quad_mode(self) -> bool {
        self.has(match self.format() {
            CfFormat::Plain | CfFormat::WaveSync => plain::WHOLE_QUAD_MODE,
            CfFormat::Alu | CfFormat::AluExtended => clause::WHOLE_QUAD_MODE,
            CfFormat::Export | CfFormat::Memory | CfFormat::Rat => export::WHOLE_QUAD_MODE,
        })
    }
}

impl Instruction for CfInst {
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
            CfFormat::Plain => &[NON_ALU, plain::WORD0, plain::WORD1],
            CfFormat::WaveSync => &[NON_ALU, wave_sync::WORD0, plain::WORD1],
            CfFormat::Alu => &[clause::LOCKS, clause::CLAUSE],
            CfFormat::AluExtended => &[clause::LOCKS, clause::INDEX_MODES],
            CfFormat::Export => &[NON_ALU, export::COMMON, export::ARRAY, export::SWIZZLE],
            CfFormat::Memory => &[NON_ALU, export::COMMON, export::ARRAY, export::BUFFER],
            CfFormat::Rat => &[NON_ALU, export::COMMON, export::RAT, export::BUFFER],
        };
        field_lists.iter().copied().flatten().chain(COMMON).copied()
    }
}
