//! Scalar values with a mask of their undefined bits, and the outcomes of comparing them.

use bitflags::bitflags;

bitflags! {
    /// A set of comparison outcomes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Orderings: u8 {
        const LESS = 1;
        const EQUAL = 2;
        const GREATER = 4;
        const UNORDERED = 8;
    }
}

impl From<Option<std::cmp::Ordering>> for Orderings {
    fn from(ordering: Option<std::cmp::Ordering>) -> Self {
        ordering.map_or(Self::UNORDERED, |order| Self::from_bits_retain(1 << (order as i8 + 1)))
    }
}

/// The interpretation of a scalar's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Integer,
    Float,
    Pointer,
}

/// An integer or float of up to 128 bits, or a pointer.
///
/// A pointer holds a region id above a 32-bit offset, so that each access is checked against the
/// object from which the pointer was derived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Value {
    /// The value, zero-extended.
    pub bits: u128,
    /// The bits that may have any value. Bit 127 marks poison, which masking does not remove.
    pub undefined_mask: u128,
}

/// Returns a mask of the low `width` bits, for a `width` of 1 to 128.
#[inline(always)]
pub fn get_mask(width: u8) -> u128 {
    // A table lookup is faster than a 128-bit shift, which needs several instructions.
    static MASKS: [u128; 256] = {
        let (mut masks, mut width) = ([u128::MAX; 256], 0);
        while width < 128 {
            masks[width] = (1 << width) - 1;
            width += 1;
        }
        masks
    };
    MASKS[usize::from(width)]
}

/// Returns the low `width` bits of `bits` as a signed number.
#[inline(always)]
pub fn extend_sign(bits: u128, width: u8) -> i128 {
    let mask = get_mask(width);
    let sign_bit = mask ^ mask >> 1;
    ((bits & mask) ^ sign_bit).wrapping_sub(sign_bit).cast_signed()
}

impl Value {
    pub const POISON: Self = Self { bits: 0, undefined_mask: u128::MAX };

    #[inline]
    pub fn new(bits: impl Into<u128>) -> Self {
        Self { bits: bits.into(), undefined_mask: 0 }
    }

    /// Returns `undef` of `width` bits.
    pub fn new_undefined(width: u8) -> Self {
        Self { bits: 0, undefined_mask: get_mask(width) }
    }

    #[inline]
    pub fn new_pointer(region: u32, offset: u32) -> Self {
        Self::new(u64::from(region) << 32 | u64::from(offset))
    }

    /// Returns the region id and the byte offset of a pointer.
    #[inline]
    pub fn split_pointer(self) -> (u32, u32) {
        ((self.bits >> 32) as u32, self.bits as u32)
    }

    #[inline]
    pub fn is_defined(self) -> bool {
        self.undefined_mask == 0
    }

    #[inline]
    pub fn is_poison(self) -> bool {
        self.undefined_mask >> 127 != 0
    }
}
