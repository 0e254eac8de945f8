//! Bit fields whose position depends on the ISA.

use crate::chip::Isa;

/// A named bit range of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The field's name in the manuals.
    pub name: &'static str,
    /// The lowest bit and the width on each ISA. The width is 0 if the ISA lacks the field.
    pub(super) spans: [(u8, u8); 4],
}

impl Field {
    /// Returns the field's maximum value on `isa`, or 0 if `isa` lacks the field.
    #[inline]
    pub const fn max(self, isa: Isa) -> u32 {
        ((1u64 << self.spans[isa as usize].1) - 1) as u32
    }

    /// Returns whether `isa` has the field.
    #[inline]
    pub const fn exists(self, isa: Isa) -> bool {
        self.max(isa) != 0
    }

    /// Returns the field's bit mask on `isa`, with the instruction's first dword in the low bits.
    #[inline]
    pub const fn mask(self, isa: Isa) -> u128 {
        (self.max(isa) as u128) << self.spans[isa as usize].0
    }
}

/// Access by [`Field`] to the bits of a CF, ALU or fetch instruction.
pub trait Instruction: Copy {
    /// Returns the ISA that defines the encoding.
    fn isa(self) -> Isa;

    /// Returns the encoding, with the first dword in the low bits.
    fn bits(self) -> u128;

    /// Creates an instruction from `bits`, ignoring those beyond the instruction's length.
    fn from_bits(isa: Isa, bits: u128) -> Self;

    /// Returns the fields of this instruction's format, including those that its ISA lacks.
    fn fields(self) -> impl Iterator<Item = Field>;

    /// Returns the value of `field`, or 0 if the ISA lacks it.
    #[inline]
    fn get(self, field: Field) -> u32 {
        let isa = self.isa();
        (self.bits() >> field.spans[isa as usize].0) as u32 & field.max(isa)
    }

    /// Returns whether `field` is nonzero.
    #[inline]
    fn has(self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// Returns a copy with `field` set to the low bits of `value`.
    #[inline]
    #[must_use]
    fn with(self, field: Field, value: u32) -> Self {
        let isa = self.isa();
        let field_bits = u128::from(value & field.max(isa)) << field.spans[isa as usize].0;
        Self::from_bits(isa, self.bits() & !field.mask(isa) | field_bits)
    }

    /// Returns a copy with `field` set to `value`, or `None` if `value` is out of range.
    fn try_with(self, field: Field, value: u32) -> Option<Self> {
        (value <= field.max(self.isa())).then(|| self.with(field, value))
    }

    /// Returns the set bits that belong to no field.
    fn reserved_bits(self) -> u128 {
        self.fields().fold(self.bits(), |bits, field| bits & !field.mask(self.isa()))
    }
}

/// Declares a constant for each field, and a slice of all these fields.
///
/// A span is `[dword high:low]`, or `[]` if the field does not exist. A field has one span for all
/// ISAs, two for R600/R700 and Evergreen/Cayman, or one for each of the four ISAs.
macro_rules! fields {
    ($(#[$list_doc:meta])* $list:ident { $($(#[$doc:meta])* $name:ident = $([$($span:tt)*])+;)* }) => {
        $(
            $(#[$doc])*
            pub const $name: $crate::isa::Field = $crate::isa::Field {
                name: stringify!($name),
                spans: $crate::isa::field::expand_per_isa([$($crate::isa::field::fields!(@span $($span)*)),+]),
            };
        )*
        $(#[$list_doc])*
        pub const $list: &[$crate::isa::Field] = &[$($name),*];
    };
    (@span) => { (0, 0) };
    (@span $dword:literal $bit:literal) => { $crate::isa::field::create_span($dword, $bit, $bit) };
    (@span $dword:literal $high:literal : $low:literal) => { $crate::isa::field::create_span($dword, $high, $low) };
}
pub(super) use fields;

/// Expands one, two or four `values` to one value for each ISA.
pub(crate) const fn expand_per_isa<T: Copy, const N: usize>(values: [T; N]) -> [T; 4] {
    assert!(N == 1 || N == 2 || N == 4);
    [values[0], values[N / 4], values[N / 2], values[N - 1]]
}

/// Returns the lowest bit and the width of bits `high:low` of dword `dword_index`.
pub(super) const fn create_span(dword_index: u8, high: u8, low: u8) -> (u8, u8) {
    (dword_index * 32 + low, high - low + 1)
}
