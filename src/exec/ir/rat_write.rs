//! Decoded stores and atomic operations on random-access targets (RATs).

use crate::chip::Isa;
use crate::exec::driver::Bindings;
use crate::exec::memory::{Addressing, AtomicOp, Scope};
use crate::exec::registers::VReg;
use crate::isa::cf::export;
use crate::isa::{CfInst, CfOp, Instruction, RatOp};

/// A `MEM_RAT*` instruction.
#[derive(Clone, Copy)]
pub struct RatWrite {
    pub inst: CfInst,
    pub kind: RatWriteKind,
    /// The destination, if the RAT is bound and does not depend on a CF index.
    pub static_scope: Option<Scope>,
    /// Whether the RAT can be one whose elements have a format. `static_scope` is then `None`.
    pub may_access_image: bool,
    pub index_register: VReg,
    pub data_gpr: u32,
    /// Whether the loop index is added to `data_gpr`.
    pub is_relative: bool,
    pub burst_count: u32,
    /// The number of words from one index to the next.
    pub element_words: u32,
    /// The number of words from one GPR of a burst to the next.
    pub burst_stride_words: u32,
    is_single_word: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RatWriteKind {
    /// Stores the channels in this mask to consecutive words.
    Words(u32),
    /// Stores this number of low bits of the x channel. The index is a byte offset.
    SubWord(u32),
    /// Updates one word with the value in the x channel.
    Atomic {
        op: AtomicOp,
        second_operand_channel: u32,
        returns_value: bool,
    },
    Reserved,
}

/// The write of one GPR of a burst, with its destination and its registers resolved.
#[derive(Clone, Copy)]
pub struct GprWrite {
    pub kind: RatWriteKind,
    pub addressing: Addressing,
    pub index_register: VReg,
    pub data_gpr: u32,
}

impl RatWrite {
    pub fn decode(inst: CfInst, bindings: &Bindings) -> Self {
        let scope = bindings.rats.get(&inst.get(export::RAT_ID)).copied();
        let kind = inst.rat_op().map_or(RatWriteKind::Reserved, |op| decode_kind(inst, op));
        let array_fields = [export::RW_REL, export::BURST_COUNT, export::ELEM_SIZE];
        let is_indexed = inst.has(export::RAT_INDEX_MODE);
        let may_access_image =
            bindings.images.keys().any(|&id| is_indexed || id == inst.get(export::RAT_ID));
        Self {
            inst,
            kind,
            static_scope: scope.filter(|_| !is_indexed && !may_access_image),
            may_access_image,
            index_register: match is_combined(inst) {
                true => VReg::from_gpr(inst.get(export::RW_GPR), 3),
                false => VReg::from_gpr(inst.get(export::INDEX_GPR), 0),
            },
            data_gpr: inst.get(export::RW_GPR),
            is_relative: inst.has(export::RW_REL),
            burst_count: inst.get(export::BURST_COUNT) + 1,
            element_words: inst.get(export::ELEM_SIZE) + 1,
            burst_stride_words: match inst.op() {
                Some(CfOp::MEM_RAT) => inst.get(export::ELEM_SIZE) + 1,
                _ => inst.get(export::ARRAY_SIZE) % 256 + 1,
            },
            is_single_word: kind == RatWriteKind::Words(1)
                && !array_fields.into_iter().any(|field| inst.has(field)),
        }
    }

    /// Returns the addressing of the write if it stores only the x channel of a fixed GPR to a fixed
    /// RAT, as most do.
    #[inline(always)]
    pub fn get_single_word_addressing(&self) -> Option<Addressing> {
        let scope = self.static_scope.filter(|_| self.is_single_word)?;
        Some(Addressing { scope, stride: 4, offset: 0, byte_count: 4 })
    }

    /// Returns the mask of the channels of the data GPR that the write reads.
    pub fn get_data_channels(&self) -> u32 {
        match self.kind {
            _ if self.may_access_image => 0xf,
            RatWriteKind::Words(channels) => channels,
            RatWriteKind::Atomic { op, second_operand_channel, .. } if op.has_second_operand() => {
                1 | 1 << second_operand_channel
            }
            _ => 1,
        }
    }

    /// Returns whether the result can depend on the order of work-groups in a race-free program.
    /// Compilers use a non-returning `MSKOR` only to store bytes.
    pub fn depends_on_order(&self) -> bool {
        matches!(
            self.kind,
            RatWriteKind::Atomic { op, returns_value, .. } if returns_value || op != AtomicOp::MaskOr
        )
    }
}

/// Returns whether the index is in the w channel of the data GPR.
fn is_combined(inst: CfInst) -> bool {
    inst.op() == Some(CfOp::MEM_RAT_COMBINED_CACHELESS)
}

fn decode_kind(inst: CfInst, rat_op: RatOp) -> RatWriteKind {
    use RatOp::*;
    let channels = inst.get(export::COMP_MASK);
    let op = match rat_op {
        _ if is_combined(inst) => return RatWriteKind::Words(channels & 3),
        // A RAT that is not an image has one 32-bit component, which stores x.
        STORE_TYPED => return RatWriteKind::Words(channels & 1),
        STORE_RAW | STORE_DWORD => return RatWriteKind::Words(channels),
        STORE_SHORT => return RatWriteKind::SubWord(16),
        STORE_BYTE => return RatWriteKind::SubWord(8),
        NOP => return RatWriteKind::Words(0),
        STORE_RAW_FDENORM | XCHG_FDENORM_RTN => AtomicOp::ExchangeFlushed,
        CMPXCHG_FDENORM | CMPXCHG_FDENORM_RTN => AtomicOp::CompareExchangeFlushed,
        NOP_RTN => AtomicOp::Load,
        XCHG_RTN => AtomicOp::Exchange,
        CMPXCHG_INT | CMPXCHG_INT_RTN => AtomicOp::CompareExchangeInt,
        CMPXCHG_FLT | CMPXCHG_FLT_RTN => AtomicOp::CompareExchangeFloat,
        ADD | ADD_RTN => AtomicOp::Add,
        SUB | SUB_RTN => AtomicOp::Subtract,
        RSUB | RSUB_RTN => AtomicOp::ReverseSubtract,
        MIN_INT | MIN_INT_RTN => AtomicOp::MinInt,
        MIN_UINT | MIN_UINT_RTN => AtomicOp::MinUint,
        MAX_INT | MAX_INT_RTN => AtomicOp::MaxInt,
        MAX_UINT | MAX_UINT_RTN => AtomicOp::MaxUint,
        AND | AND_RTN => AtomicOp::And,
        OR | OR_RTN => AtomicOp::Or,
        XOR | XOR_RTN => AtomicOp::Xor,
        MSKOR | MSKOR_RTN => AtomicOp::MaskOr,
        INC_UINT | INC_UINT_RTN => AtomicOp::Increment,
        DEC_UINT | DEC_UINT_RTN => AtomicOp::Decrement,
    };
    // Mesa passes the comparison value in z on Cayman, and in w on Evergreen.
    let is_in_z = inst.isa() == Isa::Cayman && op != AtomicOp::MaskOr;
    let second_operand_channel = if is_in_z { 2 } else { 3 };
    RatWriteKind::Atomic { op, second_operand_channel, returns_value: rat_op.returns() }
}
