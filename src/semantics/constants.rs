//! Bit masks and bit patterns of single-precision floats.

/// The sign bit of a float.
pub const SIGN: u32 = 0x8000_0000;
/// The exponent bits of a float.
pub(super) const EXPONENT: u32 = 0x7f80_0000;
/// The bits of 1.0.
pub(super) const ONE: u32 = 1f32.to_bits();
/// The canonical NaN that arithmetic returns. Hosts differ in which payload they propagate, so no
/// payload is preserved.
pub const NAN: u32 = 0xffc0_0000;
