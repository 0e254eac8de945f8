//! Conversion between the bits of one component of an element and the value in a register.

use std::sync::LazyLock;

use fearless_simd::Level;
use half::f16;

use crate::lane_mask::Lanes;
use crate::vectorize::{clamp_float, has_fused_multiply_add, map_lanes, vectorize};

/// Adding one of these to a small value leaves it, rounded to even, in the low bits of the result.
const DOUBLE_ROUNDING_BIAS: f64 = (3u64 << 51) as f64;
const SINGLE_ROUNDING_BIAS: f32 = (3 << 22) as f32;
/// The largest finite value of the 11-bit float format. It truncates to that of the 10-bit format.
const MAX_UNSIGNED_FLOAT: f32 = 65024.0;

static SRGB_TO_LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|code| match code as f32 / 255.0 {
        value @ ..=0.04045 => value / 12.92,
        value => libm::powf((value + 0.055) / 1.055, 2.4),
    })
});

/// The numeric interpretation of a component's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberFormat {
    Float,
    /// A 9-bit mantissa, with an exponent that three components share.
    SharedExponent,
    Integer,
    /// An integer that is converted to the float of the same value.
    Scaled,
    /// An integer that is divided by its maximum value.
    Normalised,
    /// OpenGL's legacy signed normalisation, which is symmetric and cannot represent zero.
    NormalisedNoZero,
    /// Eight bits with the sRGB transfer function.
    Srgb,
}

/// The position and the encoding of one component. No component spans two words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Component {
    /// The index of the element's word that contains the component.
    pub word_index: usize,
    pub shift: u32,
    pub width: u32,
    pub number_format: NumberFormat,
    pub is_signed: bool,
}

impl Component {
    /// Returns the bits of its word that the component occupies.
    #[inline(always)]
    pub fn get_mask(self) -> u32 {
        u32::MAX >> (32 - self.width) << self.shift
    }

    /// Returns the largest integer that the component can hold.
    #[inline(always)]
    pub fn get_max_integer(self) -> u32 {
        u32::MAX >> (32 - self.width) >> u32::from(self.is_signed)
    }

    /// Returns the register value of the component in `word`.
    #[inline(always)]
    pub fn decode_word(self, word: u32) -> u32 {
        // The manuals make no exception for 32 bits, but Mesa fetches integers as scaled 32-bit
        // components, in code that was tested on Barts and Cayman (commit 9815901f860).
        if self.width == 32 {
            return word;
        }
        let (bits, padding) = ((word & self.get_mask()) >> self.shift, 32 - self.width);
        let value = if self.is_signed { (bits << padding) as i32 >> padding } else { bits as i32 };
        let converted = match self.number_format {
            NumberFormat::Integer => return value as u32,
            // The 10- and 11-bit floats are half floats without the sign and the low mantissa bits.
            NumberFormat::Float => {
                f16::from_bits((bits << 15u32.saturating_sub(self.width)) as u16).to_f32()
            }
            NumberFormat::SharedExponent => libm::ldexpf(bits as f32, (word >> 27) as i32 - 24),
            NumberFormat::Scaled => value as f32,
            NumberFormat::Srgb => SRGB_TO_LINEAR[bits as usize % 256],
            NumberFormat::Normalised if self.width == 8 && !self.is_signed => {
                decode_normalised_byte(word, self.shift)
            }
            NumberFormat::NormalisedNoZero if self.is_signed => {
                (2 * value + 1) as f32 / (u32::MAX >> padding) as f32
            }
            NumberFormat::Normalised | NumberFormat::NormalisedNoZero => {
                (value as f32 / self.get_max_integer().max(1) as f32).max(-1.0)
            }
        };
        converted.to_bits()
    }

    /// Returns the component's bits, at their position in the word, for the register value `bits`.
    /// A value outside the component's range saturates, and a NaN becomes a fixed-point 0.
    #[inline(always)]
    pub fn encode_value(self, bits: u32) -> u32 {
        self.encode_with(bits, false)
    }

    /// `is_fused` selects a faster way to the same result, for a width of at most 16 bits.
    #[inline(always)]
    fn encode_with(self, bits: u32, is_fused: bool) -> u32 {
        if self.width == 32 {
            return bits;
        }
        let (value, max) = (f32::from_bits(bits), self.get_max_integer());
        let encoded = match self.number_format {
            NumberFormat::Integer if self.is_signed => {
                (bits as i32).clamp(!max as i32, max as i32) as u32
            }
            NumberFormat::Integer => bits.min(max),
            NumberFormat::Float if self.width == 16 => f16::from_f32(value).to_bits().into(),
            NumberFormat::Float => {
                let limit = if value.is_finite() { MAX_UNSIGNED_FLOAT } else { f32::INFINITY };
                let half = f16::from_f32(value.clamp(0.0, limit)).to_bits() & 0x7fff;
                u32::from(half) >> 15u32.saturating_sub(self.width)
            }
            NumberFormat::Scaled => self.quantize_value(value / max.max(1) as f32, is_fused),
            NumberFormat::Srgb if value <= 0.003_130_8 => {
                self.quantize_value(value * 12.92, is_fused)
            }
            NumberFormat::Srgb => {
                self.quantize_value(1.055 * libm::powf(value, 1.0 / 2.4) - 0.055, is_fused)
            }
            _ => self.quantize_value(value, is_fused),
        };
        encoded << self.shift & self.get_mask()
    }

    /// Clamps `value` to the normalised range, and returns it times the maximum, rounded once.
    #[inline(always)]
    fn quantize_value(self, value: f32, is_fused: bool) -> u32 {
        let clamped = match self.is_signed {
            true if value.is_nan() => 0.0,
            true => clamp_float(value, [-1.0, 1.0]),
            false => clamp_float(value, [0.0, 1.0]),
        };
        match is_fused {
            true => clamped.mul_add(self.get_max_integer() as f32, SINGLE_ROUNDING_BIAS).to_bits(),
            false => round_to_integer(f64::from(clamped) * f64::from(self.get_max_integer())),
        }
    }

    /// Returns the component with its encoding as constants, if that is the most common one. A loop
    /// that the result is inlined into can then be vectorised.
    #[inline(always)]
    fn to_unsigned_normalised(self) -> Option<Self> {
        let number_format = NumberFormat::Normalised;
        (self.number_format == number_format && !self.is_signed && self.width < 32)
            .then_some(Self { number_format, is_signed: false, ..self })
    }

    /// Applies [`Self::decode_word`] to every lane of `words`.
    pub fn decode_lanes(self, simd_level: Level, words: &Lanes, values: &mut Lanes) {
        let is_vectorised = vectorize!(simd_level, {
            *values = match self.to_unsigned_normalised() {
                _ if self.width == 32 => *words,
                Some(byte @ Self { width: 8, .. }) => {
                    map_lanes!(lane => Self { width: 8, ..byte }.decode_word(words[lane]))
                }
                Some(component) => map_lanes!(lane => component.decode_word(words[lane])),
                None => return false,
            };
            true
        });
        if !is_vectorised {
            *values = words.map(|word| self.decode_word(word));
        }
    }

    /// Sets the component's bits in `words` to the encoding of `values`. They must be clear.
    pub fn encode_lanes(self, simd_level: Level, values: &Lanes, words: &mut Lanes) {
        let is_vectorised = vectorize!(simd_level, simd => {
            *words = match self.to_unsigned_normalised() {
                _ if self.width == 32 => *values,
                Some(component) if self.width <= 16 && has_fused_multiply_add(simd) => {
                    map_lanes!(lane => words[lane] | component.encode_with(values[lane], true))
                }
                Some(component) => {
                    map_lanes!(lane => words[lane] | component.encode_value(values[lane]))
                }
                None => return false,
            };
            true
        });
        if !is_vectorised {
            words.iter_mut().zip(values).for_each(|(word, &bits)| *word |= self.encode_value(bits));
        }
    }
}

/// Returns the byte at bit `shift` of `word`, divided by 255.
///
/// The product with 1/255 is wrong for some bytes, but that of three times the byte with 1/765 is the
/// correctly rounded quotient for all of them.
#[inline(always)]
pub(super) fn decode_normalised_byte(word: u32, shift: u32) -> f32 {
    // Scaling by a power of two is exact, and is free where a shift is not.
    let (byte, scale) = match shift {
        ..24 => (word & 0xff << shift, 3.0 / (1 << shift) as f32),
        24.. => (word >> shift, 3.0),
    };
    byte as i32 as f32 * scale * (1.0 / 765.0)
}

/// Returns the low 32 bits of the integer nearest to `value`, which is less than 2^51 in magnitude.
#[inline(always)]
pub(super) fn round_to_integer(value: f64) -> u32 {
    (value + DOUBLE_ROUNDING_BIAS).to_bits() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_every_byte_to_its_exact_quotient() {
        for (byte, shift) in (0..=255).flat_map(|byte| [0, 8, 16, 24].map(|shift| (byte, shift))) {
            let word = byte << shift | !(0xff << shift);
            assert_eq!(decode_normalised_byte(word, shift), byte as f32 / 255.0);
        }
    }

    #[test]
    fn fused_and_double_quantization_agree_next_to_every_tie() {
        for width in 1..=16 {
            let number_format = NumberFormat::Normalised;
            let component =
                Component { word_index: 0, shift: 3, width, number_format, is_signed: false };
            let max = component.get_max_integer();
            for tie in (0..=max).map(|code| (code as f32 + 0.5) / max as f32) {
                for bits in [tie.next_down(), tie, tie.next_up(), -tie].map(f32::to_bits) {
                    assert_eq!(component.encode_with(bits, true), component.encode_value(bits));
                }
            }
        }
    }
}
