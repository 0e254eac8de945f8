//! Integer arithmetic for the function table.

use super::bits::{Bits, Float, select};
use super::constants::SIGN;

/// Adding this constant to an integral double of up to 32 bits puts the integer in the low word of
/// the sum. Unlike a saturating `as` cast, the addition vectorises.
pub(super) const INTEGER_CONVERSION_BIAS: f64 = (3u64 << 51) as f64;

/// Returns a mask of the low `width % 32` bits.
#[inline(always)]
pub(super) fn create_low_mask<B: Bits>(width: B) -> B {
    !B::from(u32::MAX).shift_left(width)
}

/// Sign-extends the low `width % 32` bits of `value`.
#[inline(always)]
pub(super) fn sign_extend<B: Bits>(value: B, width: B) -> B {
    let padding_bits = B::from(0).wrapping_sub(width);
    select(
        (width & 31).is_equal(0),
        0,
        value.shift_left(padding_bits).shift_right_signed(padding_bits),
    )
}

/// Shifts the 64-bit value `high:low` right by `count % 32` bits, and returns the low word.
#[inline(always)]
pub(super) fn funnel_shift_right<B: Bits>(high: B, low: B, count: B) -> B {
    high.shift_left(1).shift_left(!count) | low.shift_right(count)
}

/// Returns the result of a bit search: `bit_index`, or -1 if it is 32, which means no match.
#[inline(always)]
pub(super) fn encode_bit_index<B: Bits>(bit_index: B) -> B {
    select(bit_index.is_equal(32), u32::MAX, bit_index)
}

#[inline(always)]
pub(super) fn to_int24<B: Bits>(value: B) -> B {
    sign_extend(value, 24.into())
}

#[inline(always)]
pub(super) fn to_uint24<B: Bits>(value: B) -> B {
    value & create_low_mask(24u32)
}

/// Returns 2<sup>32</sup> / `divisor`, rounded down and saturated, in any rounding mode.
#[inline(always)]
pub(super) fn recip_uint<B: Bits>(divisor: B) -> B {
    const TWO_TO_32: f32 = (1u64 << 32) as f32;
    /// Exceeds the rounding errors of all steps, so that each estimate is at most the quotient.
    const MARGIN: f32 = 1.0 - 1.0 / (1 << 21) as f32;
    let to_float = |value: B| value.min_unsigned(!SIGN).to_float_signed();
    let compute_remainder = |quotient: B| quotient.wrapping_mul(B::from(0).wrapping_sub(divisor));
    let reciprocal = Float::from(MARGIN) / to_float(divisor);
    let estimate = (reciprocal * TWO_TO_32).truncate_to_int();
    // After this correction the estimate is the quotient, or one less.
    let estimate = estimate
        .wrapping_add((to_float(compute_remainder(estimate)) * reciprocal).truncate_to_int());
    let quotient = estimate.wrapping_sub(select::<B>(
        divisor.is_greater(compute_remainder(estimate)),
        0,
        u32::MAX,
    ));
    select(divisor.shift_right(1).is_equal(0), u32::MAX, quotient)
}

#[inline(always)]
pub(super) fn recip_int<B: Bits>(value: B) -> B {
    let negate = |value| B::from(0).wrapping_sub(value);
    let is_negative = B::from(0).is_greater_signed(value);
    let magnitude = recip_uint(B::select(is_negative, negate(value), value)).shift_right(1);
    B::select(is_negative, negate(magnitude), magnitude)
}

/// Averages each pair of bytes of `a` and `b`, rounding up where the byte of `round` is odd.
#[inline(always)]
pub(super) fn average_bytes(a: u32, b: u32, round: u32) -> u32 {
    const BYTE_LSB_MASK: u32 = 0x0101_0101;
    let halves = ((a ^ b) & !BYTE_LSB_MASK) >> 1;
    (a & b).wrapping_add(halves).wrapping_add((a ^ b) & round & BYTE_LSB_MASK)
}

#[inline(always)]
pub(super) fn sum_byte_differences(a: u32, b: u32) -> u32 {
    let compute_difference = |shift: u32| (a >> shift & 0xff).abs_diff(b >> shift & 0xff);
    compute_difference(0) + compute_difference(8) + compute_difference(16) + compute_difference(24)
}

/// Converts `value` to the nine-bit signed range of the address register. A value outside that
/// range, in either direction, becomes -256.
#[inline(always)]
pub(super) fn to_address<B: Bits>(value: B) -> B {
    select(value.wrapping_add(256).is_greater(511), (-256i32).cast_unsigned(), value)
}
