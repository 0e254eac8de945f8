//! The parameters of the AST operations that convert between `i32` and another type.

/// The way in which an integer is widened. It also determines whether the integer is signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray)]
pub enum Extension {
    Zero,
    Sign,
}

/// A kernel parameter of fewer than 32 bits, with the value that the launch passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Parameter {
    /// The sort key for the kernel's signature. It is the first field, so that the derived order
    /// does not change when reduction modifies the other fields.
    pub index: usize,
    pub bits: u32,
    /// The `zeroext` or `signext` attribute, if any.
    pub attribute: Option<Extension>,
    /// The argument value, which is less than `1 << bits`.
    pub value: u32,
}

impl Parameter {
    /// Formats the IR type and attribute of the parameter.
    pub fn format_type(self) -> String {
        let attribute = match self.attribute {
            None => "",
            Some(Extension::Zero) => " zeroext",
            Some(Extension::Sign) => " signext",
        };
        format!("i{}{attribute}", self.bits)
    }

    /// Formats the value in the syntax of `--arg`. An `i1` occupies one byte.
    pub fn format_arg(self) -> String {
        format!("u{}:{}", self.bits.max(8), self.value)
    }
}

/// A bit count of an operand that is first resized to `bits` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitCount {
    /// The name of the intrinsic: one of [`BitCount::NAMES`].
    pub name: &'static str,
    pub bits: u32,
    /// The predicate, `eq` or `ne`, of a select that replaces the count of a zero operand.
    pub zero_test: Option<&'static str>,
    /// The extension of a narrow result, or of the operands of a 64-bit count.
    pub extension: Extension,
}

impl BitCount {
    pub const NAMES: [&str; 3] = ["ctlz", "cttz", "ctpop"];
    pub const WIDTHS: [u32; 4] = [8, 16, 32, 64];
}

/// An `fptoui` or `fptosi` to `bits` bits. The operand is a fixed-point number: a numerator divided
/// by `1 << fraction_bits`. `bits + fraction_bits` is at most 24, so a float represents it exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    pub bits: u32,
    /// [`Extension::Sign`] selects `fptosi`, and [`Extension::Zero`] selects `fptoui`.
    pub extension: Extension,
    pub fraction_bits: u32,
    /// The conversion rounds toward zero, so it is defined for operands that are less than 1
    /// outside the range of the type. If `true`, the operands extend below the type's minimum;
    /// otherwise they extend above its maximum.
    pub extends_below: bool,
}

impl Conversion {
    /// Returns the mask for the argument. The numerator is `(argument & mask) + min_numerator`.
    pub fn get_mask(self) -> u32 {
        (1 << (self.bits + self.fraction_bits)) - 1
    }

    /// Returns the smallest numerator of an operand.
    pub fn get_min_numerator(self) -> i32 {
        let denominator = 1 << self.fraction_bits;
        let type_min = if self.extension == Extension::Sign { -1 << (self.bits - 1) } else { 0 };
        type_min * denominator - if self.extends_below { denominator - 1 } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversion_operands_truncate_to_exactly_the_range_of_the_type() {
        let types = [
            (1, Extension::Zero, [0.0, 1.0]),
            (1, Extension::Sign, [-1.0, 0.0]),
            (8, Extension::Zero, [0.0, 255.0]),
            (8, Extension::Sign, [-128.0, 127.0]),
            (16, Extension::Zero, [0.0, 65535.0]),
            (16, Extension::Sign, [-32768.0, 32767.0]),
        ];
        for (bits, extension, expected) in types {
            for (fraction_bits, extends_below) in
                (0..=8).flat_map(|bit_count| [(bit_count, false), (bit_count, true)])
            {
                let conversion = Conversion { bits, extension, fraction_bits, extends_below };
                let min = conversion.get_min_numerator();
                let bounds = [min, min + conversion.get_mask().cast_signed()]
                    .map(|numerator| numerator as f32 / (1 << fraction_bits) as f32);
                assert_eq!(bounds.map(f32::trunc), expected, "{conversion:?}");
                let fractional_bound = bounds[usize::from(!extends_below)];
                assert_eq!(fractional_bound.fract() != 0.0, fraction_bits > 0, "{conversion:?}");
            }
        }
    }
}
