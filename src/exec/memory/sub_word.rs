//! Reads and writes of bytes and shorts.

use fearless_simd::{Simd, SimdBase, u32x16};

use super::buffer::BufferView;
use super::strided_range::StridedRange;
use crate::exec::simd::{AlignedLanes, LaneVector, Lanes};
use crate::lane_mask::LaneMask;

/// The XOR mask that converts a byte index in the guest's words to the host's byte order.
const BYTE_INDEX_XOR: usize = if cfg!(target_endian = "big") { 3 } else { 0 };

/// Returns the bit position, within its word, of the element of `bit_count` bits at `address`.
#[inline(always)]
pub fn get_sub_word_shift(address: u32, bit_count: u32) -> u32 {
    (address % 4 * 8) & !(bit_count - 1)
}

/// Returns the bits, within its word, of the element of `bit_count` bits at `address`.
pub fn get_sub_word_mask(address: u32, bit_count: u32) -> u32 {
    u32::MAX >> (32 - bit_count) << get_sub_word_shift(address, bit_count)
}

/// Writes the low `bit_count` bits of `values` to the byte `addresses` of `lanes`. `indices` are the
/// indices of the words that contain those addresses.
#[inline(always)]
pub fn write_sub_words<S: Simd>(
    simd: S,
    buffer: BufferView,
    indices: &Lanes,
    addresses: &Lanes,
    values: &Lanes,
    bit_count: u32,
    lanes: LaneMask,
) {
    let shifts = LaneVector::load(simd, addresses)
        .map_lanes(|address, _| get_sub_word_shift(address, bit_count));
    let field_masks = shifts.map_lanes(|shift, _| ((1 << bit_count) - 1) << shift).to_array();
    let fields = shifts.zip_lanes(values, &field_masks, |shift, value, mask| value << shift & mask);
    buffer.write_bits(simd, indices, [&field_masks, &fields.to_array()], lanes);
}

/// Reads and zero-extends the elements of `bit_count` bits at the byte offsets of `range`, whose
/// stride must be 0 or the element size.
#[inline(always)]
pub fn read_sub_words<S: Simd>(
    simd: S,
    buffer: BufferView,
    range: StridedRange,
    bit_count: u32,
) -> LaneVector<S> {
    let (first_word, bit_offset) = (range.start / 4, range.start % 4 * 8);
    if range.stride == 0 {
        let value = buffer.read_word(first_word) >> bit_offset & ((1 << bit_count) - 1);
        return LaneVector::splat(simd, value);
    }
    let (mut packed, mut values) = (AlignedLanes::<32>::ZERO, <AlignedLanes>::ZERO);
    let ([low, high], _) = packed.as_chunks_mut() else { unreachable!() };
    read_unaligned_line(simd, buffer, first_word, bit_offset).store_array(low);
    if bit_count == 8 {
        let bytes: &[u8; 128] = bytemuck::cast_ref(&*packed);
        for lane in 0..64 {
            values[lane] = bytes[lane ^ BYTE_INDEX_XOR].into();
        }
    } else {
        read_unaligned_line(simd, buffer, first_word + 16, bit_offset).store_array(high);
        let shorts: &[u16; 64] = bytemuck::cast_ref(&*packed);
        for lane in 0..64 {
            values[lane] = shorts[lane ^ (BYTE_INDEX_XOR & 1)].into();
        }
    }
    LaneVector::load(simd, &values)
}

/// Reads 16 words that start `bit_offset` bits into the word at index `first_word`.
#[inline(always)]
fn read_unaligned_line<S: Simd>(
    simd: S,
    buffer: BufferView,
    first_word: u32,
    bit_offset: u32,
) -> u32x16<S> {
    let low = read_line(simd, buffer, first_word);
    if bit_offset == 0 {
        return low;
    }
    low >> bit_offset | read_line(simd, buffer, first_word + 1) << (32 - bit_offset)
}

#[inline(always)]
fn read_line<S: Simd>(simd: S, buffer: BufferView, first_word: u32) -> u32x16<S> {
    buffer.read_block(
        simd,
        first_word,
        #[inline(always)]
        |line| u32x16::load_array_ref(simd, line),
    )
}
