//! Conversions from register bits to operands, and from results to register bits.

use super::bits::{Bits, Float};

/// An operand or result type of an opcode.
pub(super) trait Word<B = u32>: Sized {
    /// Whether the type is a float, to which output modifiers apply.
    const IS_FLOAT: bool = false;

    /// Converts the register value `bits` to an operand.
    fn from_register(bits: B) -> Self;

    /// Like [`Self::from_register`], but keeps the value of a denormal `f32`.
    fn from_unflushed(bits: B) -> Self {
        Self::from_register(bits)
    }

    /// Converts a result to a register value.
    fn into_register(self) -> B;
}

impl<B: Bits> Word<B> for B {
    #[inline(always)]
    fn from_register(bits: B) -> Self {
        bits
    }

    #[inline(always)]
    fn into_register(self) -> B {
        self
    }
}

impl Word for i32 {
    #[inline(always)]
    fn from_register(bits: u32) -> Self {
        bits.cast_signed()
    }

    #[inline(always)]
    fn into_register(self) -> u32 {
        self.cast_unsigned()
    }
}

impl<B: Bits> Word<B> for Float<B> {
    const IS_FLOAT: bool = true;

    #[inline(always)]
    fn from_register(bits: B) -> Self {
        Self(bits).flush_denormal()
    }

    #[inline(always)]
    fn into_register(self) -> B {
        self.flush_denormal().canonicalize_nan()
    }
}

impl Word for f32 {
    const IS_FLOAT: bool = true;

    #[inline(always)]
    fn from_register(bits: u32) -> Self {
        Self::from_bits(Float::from_register(bits).0)
    }

    fn from_unflushed(bits: u32) -> Self {
        Self::from_bits(bits)
    }

    #[inline(always)]
    fn into_register(self) -> u32 {
        Float::<u32>::from(self).into_register()
    }
}

/// A float that is read or written bit for bit. It is used where flushing would have no effect and
/// NaN payloads do not depend on the host.
pub(super) struct RawFloat<B = u32>(pub Float<B>);

impl<B: Bits> Word<B> for RawFloat<B> {
    const IS_FLOAT: bool = true;

    #[inline(always)]
    fn from_register(bits: B) -> Self {
        Self(Float(bits))
    }

    #[inline(always)]
    fn into_register(self) -> B {
        self.0.0
    }
}

/// Returns a zero of the same sign if `bits` is a denormal float, and `bits` otherwise.
#[inline(always)]
pub fn flush_denormal(bits: u32) -> u32 {
    Float(bits).flush_denormal().0
}

/// Returns `u32::MAX` if `condition` is true, and 0 otherwise.
#[inline(always)]
pub(super) fn to_mask(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}
