//! The primitive operations of the common opcodes. Each maps to about one host vector instruction.
//!
//! A function that is generic over [`Bits`] computes its result for concrete values, and records
//! its operations for the JIT's symbolic values. Each opcode is therefore defined only once.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Sub};

use super::constants::{EXPONENT, NAN, SIGN};

/// A primitive operation that returns a word. Floats follow IEEE 754, and NaN payloads are unspecified.
///
/// In compiled code a denormal operand counts as 0. A function must therefore flush its operands, unless
/// that cannot change its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant corresponds to a method of `Bits` or `Float`")]
pub enum Primitive {
    And,
    Or,
    Xor,
    Add,
    Subtract,
    Multiply,
    MultiplyHigh,
    MultiplyHighSigned,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Min,
    Max,
    MinSigned,
    MaxSigned,
    CountOnes,
    LeadingZeros,
    ToFloat,
    ToFloatSigned,
    ToInt,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    FusedMultiplyAdd,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
}

impl Primitive {
    /// Returns whether the primitive reads its operands as floats.
    pub fn has_float_sources(self) -> bool {
        use Primitive::*;
        matches!(self, FloatAdd | FloatSubtract | FloatMultiply | FloatDivide | FusedMultiplyAdd)
            || matches!(self, Sqrt | Floor | Ceil | Trunc | RoundEven | ToInt)
    }
}

/// A primitive comparison of two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant corresponds to a method of `Bits` or `Float`")]
pub enum PrimitiveComparison {
    Equal,
    Greater,
    GreaterSigned,
    FloatEqual,
    FloatGreater,
    FloatGreaterOrEqual,
    Unordered,
}

macro_rules! binary_primitives {
    ($($(#[$doc:meta])* $name:ident($a:ident, $b:ident): $primitive:ident = $body:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        fn $name(self, other: impl Into<Self>) -> Self {
            Self::apply_primitive(Primitive::$primitive, [self, other.into(), 0.into()], |$a, $b, _| $body)
        }
    )*};
}

/// The 32-bit value of one lane, either concrete or symbolic.
pub trait Bits:
    Copy
    + From<u32>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + BitAnd<u32, Output = Self>
    + BitOr<u32, Output = Self>
{
    /// The result type of a comparison.
    type Flag: Copy
        + Not<Output = Self::Flag>
        + BitAnd<Output = Self::Flag>
        + BitOr<Output = Self::Flag>;

    /// Applies `primitive` to `sources`, of which the unused ones are 0. `evaluate` computes the
    /// result for concrete values.
    fn apply_primitive(
        primitive: Primitive,
        sources: [Self; 3],
        evaluate: impl Fn(u32, u32, u32) -> u32,
    ) -> Self;

    /// Applies `comparison` to `sources`. `evaluate` computes the result for concrete values.
    fn compare_sources(
        comparison: PrimitiveComparison,
        sources: [Self; 2],
        evaluate: impl Fn(u32, u32) -> bool,
    ) -> Self::Flag;

    /// Returns `if_true` where `flag` is set, and `if_false` elsewhere.
    fn select(flag: Self::Flag, if_true: Self, if_false: Self) -> Self;

    /// Applies `flush`. The JIT overrides this to skip values that are already flushed, and a mode
    /// that allows denormals to keep them.
    #[inline(always)]
    fn flush_once(self, flush: impl Fn(Self) -> Self) -> Self {
        flush(self)
    }

    /// Applies `canonicalize`, which replaces NaNs. The JIT overrides this to skip it if only float
    /// primitives read the result.
    #[inline(always)]
    fn canonicalize_once(self, canonicalize: impl Fn(Self) -> Self) -> Self {
        canonicalize(self)
    }

    binary_primitives! {
        /// Adds `other`, wrapping on overflow.
        wrapping_add(a, b): Add = a.wrapping_add(b);
        /// Subtracts `other`, wrapping on overflow.
        wrapping_sub(a, b): Subtract = a.wrapping_sub(b);
        /// Returns the low word of the product.
        wrapping_mul(a, b): Multiply = a.wrapping_mul(b);
        /// Returns the high word of the unsigned product.
        mul_high(a, b): MultiplyHigh = (u64::from(a).wrapping_mul(b.into()) >> 32) as u32;
        /// Returns the high word of the signed product.
        mul_high_signed(a, b): MultiplyHighSigned =
            (i64::from(a as i32).wrapping_mul((b as i32).into()) >> 32) as u32;
        /// Shifts left by `other % 32` bits.
        shift_left(a, count): ShiftLeft = a.wrapping_shl(count);
        /// Shifts right logically by `other % 32` bits.
        shift_right(a, count): ShiftRight = a.wrapping_shr(count);
        /// Shifts right arithmetically by `other % 32` bits.
        shift_right_signed(a, count): ShiftRightSigned = (a as i32).wrapping_shr(count) as u32;
        /// Returns the unsigned minimum.
        min_unsigned(a, b): Min = a.min(b);
        /// Returns the unsigned maximum.
        max_unsigned(a, b): Max = a.max(b);
        /// Returns the signed minimum.
        min_signed(a, b): MinSigned = (a as i32).min(b as i32) as u32;
        /// Returns the signed maximum.
        max_signed(a, b): MaxSigned = (a as i32).max(b as i32) as u32;
    }

    /// Returns the number of set bits.
    #[inline(always)]
    fn count_ones(self) -> Self {
        apply_unary(Primitive::CountOnes, self, u32::count_ones)
    }

    /// Returns the number of leading zeros.
    #[inline(always)]
    fn count_leading_zeros(self) -> Self {
        apply_unary(Primitive::LeadingZeros, self, u32::leading_zeros)
    }

    /// Converts the unsigned integer to the nearest float.
    #[inline(always)]
    fn to_float(self) -> Float<Self> {
        Float(apply_unary(Primitive::ToFloat, self, |a| (a as f32).to_bits()))
    }

    /// Converts the signed integer to the nearest float.
    #[inline(always)]
    fn to_float_signed(self) -> Float<Self> {
        Float(apply_unary(Primitive::ToFloatSigned, self, |a| (a as i32 as f32).to_bits()))
    }

    /// Tests whether `self` and `other` have the same bits.
    #[inline(always)]
    fn is_equal(self, other: impl Into<Self>) -> Self::Flag {
        Self::compare_sources(PrimitiveComparison::Equal, [self, other.into()], |a, b| a == b)
    }

    /// Tests whether `self > other` as unsigned integers.
    #[inline(always)]
    fn is_greater(self, other: impl Into<Self>) -> Self::Flag {
        Self::compare_sources(PrimitiveComparison::Greater, [self, other.into()], |a, b| a > b)
    }

    /// Tests whether `self > other` as signed integers.
    #[inline(always)]
    fn is_greater_signed(self, other: impl Into<Self>) -> Self::Flag {
        Self::compare_sources(PrimitiveComparison::GreaterSigned, [self, other.into()], |a, b| {
            a as i32 > b as i32
        })
    }
}

#[inline(always)]
fn apply_unary<B: Bits>(primitive: Primitive, source: B, evaluate: impl Fn(u32) -> u32) -> B {
    B::apply_primitive(primitive, [source, 0.into(), 0.into()], |a, _, _| evaluate(a))
}

/// Calls [`Bits::select`] after converting both operands to `B`.
#[inline(always)]
pub(super) fn select<B: Bits>(flag: B::Flag, if_true: impl Into<B>, if_false: impl Into<B>) -> B {
    B::select(flag, if_true.into(), if_false.into())
}

impl Bits for u32 {
    type Flag = bool;

    #[inline(always)]
    fn apply_primitive(
        _: Primitive,
        [a, b, c]: [u32; 3],
        evaluate: impl Fn(u32, u32, u32) -> u32,
    ) -> u32 {
        evaluate(a, b, c)
    }

    #[inline(always)]
    fn compare_sources(
        _: PrimitiveComparison,
        [a, b]: [u32; 2],
        evaluate: impl Fn(u32, u32) -> bool,
    ) -> bool {
        evaluate(a, b)
    }

    #[inline(always)]
    fn select(flag: bool, if_true: u32, if_false: u32) -> u32 {
        if flag { if_true } else { if_false }
    }
}

/// A 32-bit value interpreted as a float.
#[derive(Clone, Copy)]
pub struct Float<B>(pub(super) B);

impl<B: Bits> From<f32> for Float<B> {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self(value.to_bits().into())
    }
}

macro_rules! float_operators {
    ($($trait:ident::$method:ident: $primitive:ident;)*) => {$(
        impl<B: Bits, T: Into<Float<B>>> $trait<T> for Float<B> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                Self(B::apply_primitive(Primitive::$primitive, [self.0, other.into().0, 0.into()], |a, b, _| {
                    f32::from_bits(a).$method(f32::from_bits(b)).to_bits()
                }))
            }
        }
    )*};
}

float_operators! {
    Add::add: FloatAdd;
    Sub::sub: FloatSubtract;
    Mul::mul: FloatMultiply;
    Div::div: FloatDivide;
}

macro_rules! float_methods {
    (unary { $($method:ident: $primitive:ident;)* } comparisons { $($name:ident: $comparison:ident, $operator:tt;)* }) => {
        $(
            #[inline(always)]
            pub(super) fn $method(self) -> Self {
                let evaluate = |a| f32::from_bits(a).$method().to_bits();
                Self(apply_unary(Primitive::$primitive, self.0, evaluate))
            }
        )*
        $(
            #[inline(always)]
            pub(super) fn $name(self, other: impl Into<Self>) -> B::Flag {
                B::compare_sources(PrimitiveComparison::$comparison, [self.0, other.into().0], |a, b| {
                    f32::from_bits(a) $operator f32::from_bits(b)
                })
            }
        )*
    };
}

impl<B: Bits> Float<B> {
    float_methods! {
        unary {
            sqrt: Sqrt;
            floor: Floor;
            ceil: Ceil;
            trunc: Trunc;
            round_ties_even: RoundEven;
        }
        comparisons {
            is_equal: FloatEqual, ==;
            is_greater: FloatGreater, >;
            is_greater_or_equal: FloatGreaterOrEqual, >=;
        }
    }

    #[inline(always)]
    pub(super) fn is_less(self, other: impl Into<Self>) -> B::Flag {
        other.into().is_greater(self)
    }

    #[inline(always)]
    pub(super) fn is_nan(self) -> B::Flag {
        B::compare_sources(PrimitiveComparison::Unordered, [self.0; 2], |a, _| {
            f32::from_bits(a).is_nan()
        })
    }

    #[inline(always)]
    pub(super) fn mul_add(self, b: Self, c: Self) -> Self {
        Self(B::apply_primitive(Primitive::FusedMultiplyAdd, [self.0, b.0, c.0], |a, b, c| {
            f32::from_bits(a).mul_add(f32::from_bits(b), f32::from_bits(c)).to_bits()
        }))
    }

    /// Converts to a signed integer with truncation. A NaN or a value out of range becomes `i32::MIN`.
    #[inline(always)]
    pub(super) fn truncate_to_int(self) -> B {
        // Unlike an `as` cast, this vectorises.
        apply_unary(Primitive::ToInt, self.0, |bits| {
            let exponent = bits >> 23 & 0xff;
            let magnitude = (bits << 8 | SIGN).wrapping_shr((127u32 + 31).wrapping_sub(exponent));
            let value = if bits & SIGN == 0 { magnitude } else { magnitude.wrapping_neg() };
            let value = if exponent < 127 { 0 } else { value };
            if exponent < 127 + 31 { value } else { SIGN }
        })
    }

    #[inline(always)]
    pub(super) fn abs(self) -> Self {
        Self(self.0 & !SIGN)
    }

    /// Returns `self` where `flag` is set, and `other` elsewhere.
    #[inline(always)]
    pub(super) fn select_if(self, flag: B::Flag, other: impl Into<Self>) -> Self {
        Self(B::select(flag, self.0, other.into().0))
    }

    /// Returns `other` where `flag` is set, and `self` elsewhere.
    #[inline(always)]
    pub(super) fn replace_if(self, flag: B::Flag, other: impl Into<Self>) -> Self {
        other.into().select_if(flag, self)
    }

    /// Replaces a denormal with a zero of the same sign.
    #[inline(always)]
    pub(super) fn flush_denormal(self) -> Self {
        Self(self.0.flush_once(
            #[inline(always)]
            |bits| select((bits & EXPONENT).is_equal(0), bits & SIGN, bits),
        ))
    }

    /// Returns the bits, with every NaN replaced by [`NAN`].
    #[inline(always)]
    pub(super) fn canonicalize_nan(self) -> B {
        self.0.canonicalize_once(
            #[inline(always)]
            |bits| select(Float(bits).is_nan(), NAN, bits),
        )
    }
}
