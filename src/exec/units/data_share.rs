//! The operations that the local and the global data share have in common.

use fearless_simd::Simd;

use crate::exec::memory::{AtomicOp, BufferView, get_sub_word_shift, write_sub_words};
use crate::exec::simd::{AlignedLanes, LaneVector, Lanes};
use crate::isa::AluOp;
use crate::lane_mask::LaneMask;

/// An access to one address in each lane. An operation consists of one or two.
#[derive(Clone, Copy)]
pub struct DataShareAccess {
    /// The index of the source that holds the byte address.
    pub address_source: usize,
    pub byte_offset: u32,
    pub kind: AccessOp,
}

#[derive(Clone, Copy)]
pub enum AccessOp {
    Read,
    ReadSubWord {
        bit_count: u32,
        is_signed: bool,
    },
    Write {
        value_source: usize,
    },
    /// Writes the low bits of source 1.
    WriteSubWord {
        bit_count: u32,
    },
    /// The second operand of `op`, if it has one, is source 1.
    Atomic {
        op: AtomicOp,
        value_source: usize,
    },
}

impl AccessOp {
    #[inline(always)]
    pub fn count_bits(self) -> u32 {
        match self {
            Self::ReadSubWord { bit_count, .. } | Self::WriteSubWord { bit_count } => bit_count,
            _ => 32,
        }
    }

    /// Returns the index of the source that holds the value to write, or `None` for a read.
    #[inline(always)]
    pub fn get_value_source(self) -> Option<usize> {
        match self {
            Self::Read | Self::ReadSubWord { .. } => None,
            Self::WriteSubWord { .. } => Some(1),
            Self::Write { value_source } | Self::Atomic { value_source, .. } => Some(value_source),
        }
    }
}

/// Returns the accesses of `op`. Their results, if any, go to queue A and queue B in that order.
#[inline(always)]
pub fn decode_accesses(op: AluOp, dword_offset: u32) -> (DataShareAccess, Option<DataShareAccess>) {
    use AccessOp::*;
    use AluOp::*;
    let at_source = |address_source, kind| DataShareAccess { address_source, byte_offset: 0, kind };
    let single = |kind| (at_source(0, kind), None);
    let offset_pair = |first, offset_scale: u32, second| {
        let byte_offset = dword_offset * offset_scale;
        (at_source(0, first), Some(DataShareAccess { byte_offset, ..at_source(0, second) }))
    };
    let write = |value_source| Write { value_source };
    let exchange = |value_source| Atomic { op: AtomicOp::Exchange, value_source };
    let atomic_op = match op {
        LDS_READ_RET => return single(Read),
        LDS_WRITE => return single(write(1)),
        LDS_BYTE_READ_RET => return single(ReadSubWord { bit_count: 8, is_signed: true }),
        LDS_UBYTE_READ_RET => return single(ReadSubWord { bit_count: 8, is_signed: false }),
        LDS_SHORT_READ_RET => return single(ReadSubWord { bit_count: 16, is_signed: true }),
        LDS_USHORT_READ_RET => return single(ReadSubWord { bit_count: 16, is_signed: false }),
        LDS_BYTE_WRITE => return single(WriteSubWord { bit_count: 8 }),
        LDS_SHORT_WRITE => return single(WriteSubWord { bit_count: 16 }),
        LDS_READ_REL_RET => return offset_pair(Read, 4, Read),
        LDS_WRITE_REL => return offset_pair(write(1), 4, write(2)),
        LDS_WRITE2 => return offset_pair(write(1), 256, write(2)),
        LDS_XCHG_REL_RET => return offset_pair(exchange(1), 4, exchange(2)),
        LDS_XCHG2_RET => return offset_pair(exchange(1), 256, exchange(2)),
        LDS_READ2_RET => return (at_source(0, Read), Some(at_source(1, Read))),
        LDS_READWRITE_RET => return (at_source(0, Read), Some(at_source(1, write(2)))),
        LDS_XCHG_RET => AtomicOp::Exchange,
        LDS_ADD | LDS_ADD_RET => AtomicOp::Add,
        LDS_SUB | LDS_SUB_RET => AtomicOp::Subtract,
        LDS_RSUB | LDS_RSUB_RET => AtomicOp::ReverseSubtract,
        LDS_INC | LDS_INC_RET => AtomicOp::Increment,
        LDS_DEC | LDS_DEC_RET => AtomicOp::Decrement,
        LDS_MIN_INT | LDS_MIN_INT_RET => AtomicOp::MinInt,
        LDS_MAX_INT | LDS_MAX_INT_RET => AtomicOp::MaxInt,
        LDS_MIN_UINT | LDS_MIN_UINT_RET => AtomicOp::MinUint,
        LDS_MAX_UINT | LDS_MAX_UINT_RET => AtomicOp::MaxUint,
        LDS_AND | LDS_AND_RET => AtomicOp::And,
        LDS_OR | LDS_OR_RET => AtomicOp::Or,
        LDS_XOR | LDS_XOR_RET => AtomicOp::Xor,
        LDS_MSKOR | LDS_MSKOR_RET => AtomicOp::MaskOr,
        LDS_CMP_STORE | LDS_CMP_XCHG_RET => AtomicOp::CompareExchangeInt,
        LDS_CMP_STORE_SPF | LDS_CMP_XCHG_SPF_RET => AtomicOp::CompareExchangeFloat,
        _ => unreachable!("{op} is not an LDS operation"),
    };
    let value_source = if atomic_op.has_second_operand() { 2 } else { 1 };
    single(Atomic { op: atomic_op, value_source })
}

/// The location of an access in each lane.
pub struct ResolvedAddresses {
    pub addresses: AlignedLanes,
    /// The index of the word that contains each address.
    pub indices: AlignedLanes,
    pub in_bounds: LaneMask,
}

impl DataShareAccess {
    /// Adds the offset to `addresses`, and finds the `lanes` that are inside `byte_count` bytes.
    #[inline(always)]
    pub fn resolve_addresses<S: Simd>(
        self,
        simd: S,
        addresses: &Lanes,
        byte_count: u32,
        lanes: LaneMask,
    ) -> ResolvedAddresses {
        let addresses = LaneVector::load(simd, addresses)
            .map_lanes(|address, _| address.wrapping_add(self.byte_offset));
        ResolvedAddresses {
            in_bounds: lanes & addresses.find_lanes(|address| address < byte_count),
            indices: addresses.map_lanes(|address, _| address / 4).to_array(),
            addresses: addresses.to_array(),
        }
    }

    /// Accesses `buffer`. Returns the values that were read, with 0 for each lane out of bounds.
    #[inline(always)]
    pub fn apply_to_buffer<'a, S: Simd>(
        self,
        simd: S,
        buffer: BufferView,
        &ResolvedAddresses { ref addresses, ref indices, in_bounds }: &ResolvedAddresses,
        get_source: impl Fn(usize) -> &'a Lanes,
    ) -> Option<LaneVector<S>> {
        let results = match self.kind {
            AccessOp::Read => buffer.gather_words(simd, indices, 0, in_bounds),
            AccessOp::ReadSubWord { bit_count, is_signed } => {
                let words = buffer.gather_words(simd, indices, 0, in_bounds);
                words.zip_lanes(addresses, addresses, |word, address, _| {
                    let padding = 32 - bit_count;
                    let left_aligned = word << (padding - get_sub_word_shift(address, bit_count));
                    if is_signed {
                        (left_aligned as i32 >> padding) as u32
                    } else {
                        left_aligned >> padding
                    }
                })
            }
            AccessOp::Write { value_source } => {
                buffer.scatter_words(indices, 0, get_source(value_source), in_bounds);
                return None;
            }
            AccessOp::WriteSubWord { bit_count } => {
                write_sub_words(
                    simd,
                    buffer,
                    indices,
                    addresses,
                    get_source(1),
                    bit_count,
                    in_bounds,
                );
                return None;
            }
            AccessOp::Atomic { op, value_source } => {
                let (values, second_operands) = (get_source(value_source), get_source(1));
                LaneVector::load(
                    simd,
                    &op.apply_to_buffer(buffer, indices, values, second_operands, in_bounds),
                )
            }
        };
        Some(results.select(in_bounds, LaneVector::splat(simd, 0)))
    }
}
