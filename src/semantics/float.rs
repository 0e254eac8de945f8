//! Single-precision arithmetic and conversions for the function table.

use super::bits::{Bits, Float, select};
use super::constants::{EXPONENT, SIGN};
use super::integer;
use super::word::RawFloat;

const TWO_TO_31: f32 = (1u64 << 31) as f32;
const TWO_TO_32: f32 = (1u64 << 32) as f32;

/// The difference between the mantissa widths of a float and a half float.
const HALF_SHIFT: u32 = 13;
const HALF_INFINITY: u32 = 0x7c00;
/// The difference between the float and half-float exponent biases, shifted to a float's exponent
/// field.
const HALF_REBIAS: u32 = (127 - 15) << 23;
const MIN_NORMAL_HALF: f32 = 1.0 / (1 << 14) as f32;

/// Multiplies with Direct3D 9 semantics: the product is zero if either operand is zero.
#[inline(always)]
pub(super) fn mul<B: Bits>(a: Float<B>, b: Float<B>) -> Float<B> {
    (a * b).replace_if(a.is_equal(0.0) | b.is_equal(0.0), 0.0)
}

#[inline(always)]
pub(super) fn recip<B: Bits>(value: Float<B>) -> Float<B> {
    Float::from(1.0) / value
}

/// Replaces an infinite `value` with `magnitude`, preserving the sign.
#[inline(always)]
pub(super) fn replace_infinity<B: Bits>(magnitude: f32, value: Float<B>) -> Float<B> {
    value.replace_if(value.abs().0.is_equal(EXPONENT), Float(value.0 & SIGN | magnitude.to_bits()))
}

#[inline(always)]
pub(super) fn round_half_up<B: Bits>(value: Float<B>) -> Float<B> {
    let floor = value.floor();
    (floor + 1.0).select_if((value - floor).is_greater_or_equal(0.5), floor)
}

/// Converts the byte of `word` at `index` to a float.
#[inline(always)]
pub(super) fn convert_byte<B: Bits>(word: B, index: u32) -> RawFloat<B> {
    RawFloat((word.shift_right(8 * index) & 0xff).to_float_signed())
}

/// Returns the integer part of a value in [1, 2<sup>32</sup>). Unlike an `as` cast, this
/// vectorises.
#[inline(always)]
fn truncate_to_uint<B: Bits>(Float(bits): Float<B>) -> B {
    (bits.shift_left(8) | SIGN).shift_right(B::from(127 + 31).wrapping_sub(bits.shift_right(23)))
}

#[inline(always)]
pub(super) fn to_uint<B: Bits>(value: Float<B>) -> B {
    let truncated: B = select(value.is_greater_or_equal(1.0), truncate_to_uint(value), 0);
    select(value.is_greater_or_equal(TWO_TO_32), u32::MAX, truncated)
}

#[inline(always)]
pub(super) fn to_int<B: Bits>(value: Float<B>) -> B {
    let saturated: B = select(value.is_greater_or_equal(TWO_TO_31), !SIGN, value.truncate_to_int());
    select(value.is_nan(), 0, saturated)
}

/// Converts `rounded` to an integer. If `value` is out of range, returns `i32::MAX` or `-i32::MAX`
/// according to its sign.
#[inline(always)]
pub(super) fn to_symmetric_int<B: Bits>(value: Float<B>, rounded: Float<B>) -> B {
    let limit: B = select((value.0 & SIGN).is_equal(0), !SIGN, SIGN + 1);
    select(value.abs().is_less(TWO_TO_31), to_int(rounded), limit)
}

/// Converts `rounded` to an address register value. A NaN is treated as out of range.
#[inline(always)]
pub(super) fn to_address<B: Bits>(rounded: Float<B>) -> B {
    integer::to_address(select(rounded.is_nan(), SIGN, to_int(rounded)))
}

#[inline(always)]
pub(super) fn from_half(half: u32) -> RawFloat {
    let exponent = half & HALF_INFINITY;
    let shifted = (half & 0x7fff) << HALF_SHIFT;
    let denormal = f32::from((half & 0x3ff) as u16) * (MIN_NORMAL_HALF / 1024.0);
    let magnitude = if exponent == 0 { denormal.to_bits() } else { shifted + HALF_REBIAS };
    let magnitude = if exponent == HALF_INFINITY { shifted | EXPONENT } else { magnitude };
    RawFloat(Float(half << 16 & SIGN | magnitude))
}

/// Converts the float `bits` to the nearest half float, with ties to even.
#[inline(always)]
pub(super) fn to_half(bits: u32) -> u32 {
    let magnitude = bits & !SIGN;
    let value = f32::from_bits(magnitude);
    let rounding_bias = (1 << (HALF_SHIFT - 1)) - 1 + (magnitude >> HALF_SHIFT & 1);
    let normal =
        ((magnitude + rounding_bias).wrapping_sub(HALF_REBIAS) >> HALF_SHIFT).min(HALF_INFINITY);
    // One ulp of 0.5 equals the smallest half-float denormal, so this addition does the rounding.
    let denormal = (value + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let half = if value < MIN_NORMAL_HALF { denormal } else { normal };
    (bits & SIGN) >> 16 | if value.is_nan() { HALF_INFINITY | 0x200 } else { half }
}

#[inline(always)]
pub(super) fn to_half_toward_zero(bits: u32) -> u32 {
    let nearest = to_half(bits);
    nearest - u32::from(from_half(nearest).0.abs().is_greater(Float(bits).abs()))
}
