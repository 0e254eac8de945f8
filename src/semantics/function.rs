//! The table of per-lane functions of 32-bit sources.
//!
//! The types of an entry determine how its bits are read and written: see [`Word`]. An `inlinable`
//! entry uses only the primitives of [`Bits`], so the JIT can compile it to host code. A
//! `runtime_call` entry is arbitrary Rust, which compiled code calls. The interpreter inlines both
//! kinds into a loop over lanes, so they use only operations that can be auto-vectorised.

use super::bits::{Bits, Float, select};
use super::float::{self, recip};
use super::integer::{self, to_int24, to_uint24};
use super::transcendental;
use super::word::{RawFloat, Word};

/// Receives the implementation of a [`Function`] as a closure, so that it can be inlined into a
/// loop over lanes.
pub trait FunctionVisitor {
    /// The result type of the visitor.
    type Output;
    /// Receives the implementation `body`, which ignores the sources that the function does not
    /// use.
    fn visit_body(self, body: impl Fn(u32, u32, u32) -> u32) -> Self::Output;
}

macro_rules! functions {
    (inlinable { $($inlinable:tt)* } runtime_call { $($runtime_call:tt)* }) => {
        functions!(@list $($inlinable)* $($runtime_call)*);
        functions!(@evaluate $($inlinable)*);

        #[expect(non_snake_case, reason = "each is named after its function")]
        mod bodies {
            use super::*;

            functions!(@define [<B: Bits>] B, $($inlinable)*);
            functions!(@define [] u32, $($runtime_call)*);
        }
    };
    (@define $generics:tt $bits:ty, $($(#[$doc:meta])* $name:ident $sources:tt -> $result:ty = $body:expr;)*) => {
        $(functions!(@body $generics $bits, $name $sources -> $result = $body);)*
    };
    (@body [$($generics:tt)*] $bits:ty, $name:ident($($source:ident: $type:ty),+) -> $result:ty = $body:expr) => {
        #[inline(always)]
        pub fn $name$($generics)*([$($source,)+ ..]: [$bits; 3]) -> $bits {
            $(let $source = <$type>::from_register($source);)+
            <$result>::into_register($body)
        }
    };
    (@evaluate $($(#[$doc:meta])* $name:ident $sources:tt -> $result:ty = $body:expr;)*) => {
        impl Function {
            /// Evaluates the function on concrete or symbolic `sources`. Returns `None` for a
            /// `runtime_call` entry.
            pub fn evaluate_inlinable<B: Bits>(self, sources: [B; 3]) -> Option<B> {
                match self {
                    $(Self::$name => Some(bodies::$name(sources)),)*
                    _ => None,
                }
            }
        }
    };
    (@list $($(#[$doc:meta])* $name:ident($($source:ident: $type:ty),+) -> $result:ty = $body:expr;)*) => {
        /// A function of up to three 32-bit sources of one lane.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function { $($(#[$doc])* $name),* }

        impl Function {
            /// Passes the function's implementation to `visitor`.
            #[inline(always)]
            pub fn accept_visitor<V: FunctionVisitor>(self, visitor: V) -> V::Output {
                match self {
                    $(Self::$name => visitor.visit_body(
                        #[inline(always)]
                        |a, b, c| bodies::$name([a, b, c]),
                    )),*
                }
            }

            /// Returns the number of sources that the function reads.
            pub fn get_source_count(self) -> usize {
                match self {
                    $(Self::$name => [$(stringify!($source)),+].len()),*
                }
            }

            /// Returns whether any source is a float.
            pub fn has_float_source(self) -> bool {
                type B = u32;
                match self {
                    $(Self::$name => [$(<$type>::IS_FLOAT),+].contains(&true)),*
                }
            }

            /// Returns whether the result is a float, and therefore never a denormal in the default
            /// mode.
            pub fn has_float_result(self) -> bool {
                type B = u32;
                match self {
                    $(Self::$name => <$result>::IS_FLOAT),*
                }
            }
        }
    };
}

impl Function {
    /// Returns the result for the sources `a`, `b` and `c` of one lane.
    pub fn evaluate_lane(self, a: u32, b: u32, c: u32) -> u32 {
        struct LaneEvaluator(u32, u32, u32);
        impl FunctionVisitor for LaneEvaluator {
            type Output = u32;
            fn visit_body(self, body: impl Fn(u32, u32, u32) -> u32) -> u32 {
                body(self.0, self.1, self.2)
            }
        }
        self.accept_visitor(LaneEvaluator(a, b, c))
    }

    /// Returns whether swapping the first two sources always leaves the result bits unchanged.
    pub fn is_commutative(self) -> bool {
        use Function::*;
        matches!(self, And | Or | Xor | AddInt | Carry | MaxInt | MinInt | MaxUint | MinUint)
            || matches!(self, MulLow | MulHighInt | MulHighUint | MulUint24 | MulAddUint24)
            || matches!(self, Add | Mul | MulIeee | MulAdd | MulAddIeee | Fma)
            || matches!(self, AddFlushed | MulIeeeFlushed | MulAddIeeeFlushed)
    }

    /// Returns a faster function that is equivalent when no source is a denormal, or `self` if
    /// there is none.
    pub fn specialize_for_flushed_sources(self) -> Self {
        match self {
            Self::Add => Self::AddFlushed,
            Self::MulIeee => Self::MulIeeeFlushed,
            Self::MulAddIeee => Self::MulAddIeeeFlushed,
            _ => self,
        }
    }

    /// Returns the scaling function that the `OMOD` value `omod` selects, if any.
    pub(super) fn from_omod(omod: u32) -> Option<Self> {
        match omod {
            1 => Some(Self::Times2),
            2 => Some(Self::Times4),
            3 => Some(Self::Halve),
            _ => None,
        }
    }
}

functions! {
    inlinable {
        /// Copies the source bit for bit.
        Mov(a: B) -> B = a;
        /// Bitwise AND.
        And(a: B, b: B) -> B = a & b;
        /// Bitwise OR.
        Or(a: B, b: B) -> B = a | b;
        /// Bitwise XOR.
        Xor(a: B, b: B) -> B = a ^ b;
        /// Bitwise NOT.
        Not(a: B) -> B = !a;
        /// Left shift by `count % 32` bits.
        ShiftLeft(a: B, count: B) -> B = a.shift_left(count);
        /// Logical right shift by `count % 32` bits.
        ShiftRight(a: B, count: B) -> B = a.shift_right(count);
        /// Arithmetic right shift by `count % 32` bits.
        ShiftRightInt(a: B, count: B) -> B = a.shift_right_signed(count);
        /// The low word of `high:low` shifted right by `count` bits.
        BitAlign(high: B, low: B, count: B) -> B = integer::funnel_shift_right(high, low, count);
        /// The low word of `high:low` shifted right by `count` bytes.
        ByteAlign(high: B, low: B, count: B) -> B = integer::funnel_shift_right(high, low, count.shift_left(3));
        /// Extracts a bit field and zero-extends it.
        ExtractUint(a: B, offset: B, width: B) -> B =
            a.shift_right(offset) & integer::create_low_mask(width);
        /// Extracts a bit field and sign-extends it.
        ExtractInt(a: B, offset: B, width: B) -> B =
            integer::sign_extend(a.shift_right_signed(offset), width);
        /// The bits of `a` where `mask` is set, and those of `b` elsewhere.
        Insert(mask: B, a: B, b: B) -> B = (a & mask) | (b & !mask);
        /// A mask of `width` bits that starts at bit `offset`.
        FieldMask(width: B, offset: B) -> B = integer::create_low_mask(width).shift_left(offset);
        /// The number of set bits.
        BitCount(a: B) -> B = a.count_ones();
        /// The number of set bits, plus `sum`.
        BitCountAdd(a: B, sum: B) -> B = a.count_ones().wrapping_add(sum);
        /// The number of leading zeros, or -1 if `a` is 0.
        FirstHighUint(a: B) -> B = integer::encode_bit_index(a.count_leading_zeros());
        /// The number of leading bits that equal the sign bit, or -1 if all bits do.
        FirstHighInt(a: B) -> B = integer::encode_bit_index((a ^ a.shift_right_signed(31)).count_leading_zeros());
        /// The number of trailing zeros, or -1 if `a` is 0.
        FirstLow(a: B) -> B = integer::encode_bit_index((!a & a.wrapping_sub(1)).count_ones());

        /// Wrapping addition.
        AddInt(a: B, b: B) -> B = a.wrapping_add(b);
        /// Wrapping subtraction.
        SubInt(a: B, b: B) -> B = a.wrapping_sub(b);
        /// The carry out of an addition.
        Carry(a: B, b: B) -> B = select(a.is_greater(a.wrapping_add(b)), 1, 0);
        /// The borrow out of a subtraction.
        Borrow(a: B, b: B) -> B = select(b.is_greater(a), 1, 0);
        /// The signed maximum.
        MaxInt(a: B, b: B) -> B = a.max_signed(b);
        /// The signed minimum.
        MinInt(a: B, b: B) -> B = a.min_signed(b);
        /// The unsigned maximum.
        MaxUint(a: B, b: B) -> B = a.max_unsigned(b);
        /// The unsigned minimum.
        MinUint(a: B, b: B) -> B = a.min_unsigned(b);
        /// The low word of the signed or unsigned product.
        MulLow(a: B, b: B) -> B = a.wrapping_mul(b);
        /// The high word of the signed product.
        MulHighInt(a: B, b: B) -> B = a.mul_high_signed(b);
        /// The high word of the unsigned product.
        MulHighUint(a: B, b: B) -> B = a.mul_high(b);
        /// The low word of the product of two signed 24-bit integers.
        MulInt24(a: B, b: B) -> B = to_int24(a).wrapping_mul(to_int24(b));
        /// The low word of the product of two unsigned 24-bit integers.
        MulUint24(a: B, b: B) -> B = to_uint24(a).wrapping_mul(to_uint24(b));
        /// The high word of the product of two signed 24-bit integers.
        MulHighInt24(a: B, b: B) -> B = to_int24(a).mul_high_signed(to_int24(b));
        /// The high word of the product of two unsigned 24-bit integers.
        MulHighUint24(a: B, b: B) -> B = to_uint24(a).mul_high(to_uint24(b));
        /// `MulInt24`, plus the 32-bit value `c`.
        MulAddInt24(a: B, b: B, c: B) -> B = to_int24(a).wrapping_mul(to_int24(b)).wrapping_add(c);
        /// `MulUint24`, plus the 32-bit value `c`.
        MulAddUint24(a: B, b: B, c: B) -> B = to_uint24(a).wrapping_mul(to_uint24(b)).wrapping_add(c);
        /// 2<sup>32</sup> / `a`, rounded down and saturated.
        RecipUint(a: B) -> B = integer::recip_uint(a);
        /// 2<sup>31</sup> / `a`, rounded toward zero and saturated.
        RecipInt(a: B) -> B = integer::recip_int(a);

        /// The sum.
        Add(a: Float<B>, b: Float<B>) -> Float<B> = a + b;
        /// The product, or zero if either source is zero.
        Mul(a: Float<B>, b: Float<B>) -> Float<B> = float::mul(a, b);
        /// The IEEE 754 product.
        MulIeee(a: Float<B>, b: Float<B>) -> Float<B> = a * b;
        /// `Mul` followed by `Add`.
        MulAdd(a: Float<B>, b: Float<B>, c: Float<B>) -> Float<B> = float::mul(a, b).flush_denormal() + c;
        /// `MulIeee` followed by `Add`, with two roundings.
        MulAddIeee(a: Float<B>, b: Float<B>, c: Float<B>) -> Float<B> = (a * b).flush_denormal() + c;
        /// `Add` for sources that are not denormals.
        AddFlushed(a: RawFloat<B>, b: RawFloat<B>) -> Float<B> = a.0 + b.0;
        /// `MulIeee` for sources that are not denormals.
        MulIeeeFlushed(a: RawFloat<B>, b: RawFloat<B>) -> Float<B> = a.0 * b.0;
        /// `MulAddIeee` for sources that are not denormals.
        MulAddIeeeFlushed(a: RawFloat<B>, b: RawFloat<B>, c: RawFloat<B>) -> Float<B> =
            (a.0 * b.0).flush_denormal() + c.0;
        /// Fused multiply-add: `a * b + c` with one rounding.
        Fma(a: Float<B>, b: Float<B>, c: Float<B>) -> Float<B> = a.mul_add(b, c);
        /// `Mul` of a specular power and a logarithm, or `f32::MIN` where the surface is unlit.
        MulLit(power: Float<B>, log: Float<B>, diffuse: Float<B>) -> Float<B> =
            float::mul(power, log).select_if(log.is_greater(f32::MIN) & diffuse.is_greater(0.0), f32::MIN);
        /// The maximum, or `b` if either source is a NaN.
        Max(a: Float<B>, b: Float<B>) -> RawFloat<B> = RawFloat(a.select_if(a.is_greater_or_equal(b), b));
        /// The minimum, or `b` if either source is a NaN.
        Min(a: Float<B>, b: Float<B>) -> RawFloat<B> = RawFloat(a.select_if(a.is_less(b), b));
        /// The maximum, or the other source if one is a NaN.
        MaxDx10(a: Float<B>, b: Float<B>) -> RawFloat<B> =
            RawFloat(a.select_if(a.is_greater_or_equal(b) | b.is_nan(), b));
        /// The minimum, or the other source if one is a NaN.
        MinDx10(a: Float<B>, b: Float<B>) -> RawFloat<B> = RawFloat(a.select_if(a.is_less(b) | b.is_nan(), b));
        /// The fractional part, `a - floor(a)`.
        Fract(a: Float<B>) -> Float<B> = a - a.floor();
        /// Rounds toward zero.
        Trunc(a: Float<B>) -> Float<B> = a.trunc();
        /// Rounds toward positive infinity.
        Ceil(a: Float<B>) -> Float<B> = a.ceil();
        /// Rounds toward negative infinity.
        Floor(a: Float<B>) -> Float<B> = a.floor();
        /// Rounds to the nearest integer, with ties to even.
        RoundEven(a: Float<B>) -> Float<B> = a.round_ties_even();
        /// `OMOD` 1: multiplies by 2.
        Times2(a: Float<B>) -> Float<B> = a * 2.0;
        /// `OMOD` 2: multiplies by 4.
        Times4(a: Float<B>) -> Float<B> = a * 4.0;
        /// `OMOD` 3: divides by 2.
        Halve(a: Float<B>) -> Float<B> = a * 0.5;
        /// `CLAMP`: clamps to [0, 1], and converts a NaN to 0.
        Saturate(a: Float<B>) -> RawFloat<B> =
            RawFloat(a.select_if(a.is_greater(0.0), 0.0).replace_if(a.is_greater_or_equal(1.0), 1.0));
        /// `CLAMP` with `DX10_CLAMP` clear: clamps to [0, 1], and propagates a NaN.
        SaturateKeepNan(a: Float<B>) -> Float<B> =
            a.select_if(a.is_greater(0.0) | a.is_nan(), 0.0).replace_if(a.is_greater_or_equal(1.0), 1.0);

        /// The reciprocal.
        Recip(a: Float<B>) -> Float<B> = recip(a);
        /// The reciprocal, with infinities clamped to the finite range.
        RecipClamped(a: Float<B>) -> Float<B> = float::replace_infinity(f32::MAX, recip(a));
        /// The reciprocal, with infinities replaced by zero.
        RecipFf(a: Float<B>) -> Float<B> = float::replace_infinity(0.0, recip(a));
        /// The reciprocal square root.
        RecipSqrt(a: Float<B>) -> Float<B> = recip(a.sqrt());
        /// The reciprocal square root, with infinities clamped to the finite range.
        RecipSqrtClamped(a: Float<B>) -> Float<B> = float::replace_infinity(f32::MAX, recip(a.sqrt()));
        /// The reciprocal square root, with infinities replaced by zero.
        RecipSqrtFf(a: Float<B>) -> Float<B> = float::replace_infinity(0.0, recip(a.sqrt()));
        /// The square root.
        Sqrt(a: Float<B>) -> Float<B> = a.sqrt();

        /// Converts a signed integer to the nearest float.
        IntToFloat(a: B) -> RawFloat<B> = RawFloat(a.to_float_signed());
        /// Converts an unsigned integer to the nearest float.
        UintToFloat(a: B) -> RawFloat<B> = RawFloat(a.to_float());
        /// Converts byte 0 to a float.
        Byte0ToFloat(a: B) -> RawFloat<B> = float::convert_byte(a, 0);
        /// Converts byte 1 to a float.
        Byte1ToFloat(a: B) -> RawFloat<B> = float::convert_byte(a, 1);
        /// Converts byte 2 to a float.
        Byte2ToFloat(a: B) -> RawFloat<B> = float::convert_byte(a, 2);
        /// Converts byte 3 to a float.
        Byte3ToFloat(a: B) -> RawFloat<B> = float::convert_byte(a, 3);
        /// Converts the low four bits, as a signed integer, to a float and divides it by 16.
        OffsetToFloat(a: B) -> RawFloat<B> =
            RawFloat(integer::sign_extend(a, 4.into()).to_float_signed() / 16.0);
        /// Converts to a signed integer with truncation and saturation. A NaN becomes 0.
        FloatToInt(a: RawFloat<B>) -> B = float::to_int(a.0);
        /// Converts to an unsigned integer with truncation and saturation. A NaN becomes 0.
        FloatToUint(a: RawFloat<B>) -> B = float::to_uint(a.0);
        /// Rounds down and saturates. A NaN is treated as the infinity of the same sign.
        FloatToIntFloor(a: Float<B>) -> B = float::to_symmetric_int(a, a.floor());
        /// Rounds to the nearest integer, with ties upward, and saturates like `FloatToIntFloor`.
        FloatToIntHalfUp(a: Float<B>) -> B = float::to_symmetric_int(a, float::round_half_up(a));

        /// Converts an integer to an address register value.
        Address(a: B) -> B = integer::to_address(a);
        /// Rounds a float to the nearest integer and converts it to an address register value.
        AddressNearest(a: Float<B>) -> B = float::to_address((a + 0.5).floor());
        /// Rounds a float down and converts it to an address register value.
        AddressFloor(a: Float<B>) -> B = float::to_address(a.floor());
    }
    runtime_call {
        /// The bits in reverse order.
        BitReverse(a: u32) -> u32 = a.reverse_bits();
        /// The average of each pair of bytes, rounded up where that byte of `round` is odd.
        Lerp(a: u32, b: u32, round: u32) -> u32 = integer::average_bytes(a, b, round);
        /// The sum of the bytes' absolute differences, plus `sum`.
        Sad(a: u32, b: u32, sum: u32) -> u32 = integer::sum_byte_differences(a, b).wrapping_add(sum);
        /// Like `Sad`, but accumulates into the high 16 bits of `sum`.
        SadHigh(a: u32, b: u32, sum: u32) -> u32 =
            (integer::sum_byte_differences(a, b) << 16).wrapping_add(sum);
        /// The base-2 exponential.
        Exp(a: f32) -> f32 = transcendental::exp2(a);
        /// The base-2 logarithm.
        Log(a: f32) -> f32 = transcendental::log2(a);
        /// The base-2 logarithm, with negative infinity clamped to `f32::MIN`.
        LogClamped(a: f32) -> f32 = if a == 0.0 { f32::MIN } else { transcendental::log2(a) };
        /// The sine of an angle in turns.
        Sin(a: f32) -> f32 = transcendental::sin(a.into());
        /// The cosine of an angle in turns.
        Cos(a: f32) -> f32 = transcendental::cos(a.into());
        /// The sine of an angle in radians.
        SinRadians(a: f32) -> f32 = transcendental::sin(transcendental::to_turns(a));
        /// The cosine of an angle in radians.
        CosRadians(a: f32) -> f32 = transcendental::cos(transcendental::to_turns(a));
        /// Converts the half float in the low 16 bits to a float. Denormal sources are not flushed.
        HalfToFloat(a: u32) -> RawFloat = float::from_half(a);
        /// Converts to a half float in the low 16 bits. The result may be a denormal.
        FloatToHalf(a: u32) -> u32 = float::to_half(a);
        /// Like `FloatToHalf`, but rounds toward zero.
        FloatToHalfTrunc(a: u32) -> u32 = float::to_half_toward_zero(a);
    }
}
