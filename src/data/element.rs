//! Parses, converts and formats one typed value.

use std::fmt;

use half::f16;
use serde::{Serialize, Serializer};

use super::{ElementError, Excerpt};
use crate::launch::Buffer;
use crate::program::Scalar;

/// The magnitude above which an `f64` cannot represent every integer.
const EXACT_INTEGER_LIMIT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// One element of a buffer. It displays as the shortest text that parses back to the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    scalar: Scalar,
    bits: u64,
}

/// The numeric value of an element.
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

/// Returns an iterator over the elements of `buffer`.
pub fn iter_elements(buffer: &Buffer) -> impl ExactSizeIterator<Item = Element> + Clone + '_ {
    let scalar = buffer.element;
    buffer
        .bytes()
        .chunks_exact(scalar.size())
        .map(move |bytes| Element::from_le_bytes(scalar, bytes))
}

fn get_bit_width(scalar: Scalar) -> u32 {
    scalar.size() as u32 * 8
}

fn is_signed(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
}

impl Element {
    /// Creates an element of type `scalar` from the low bits of `bits`.
    pub fn new(scalar: Scalar, bits: u64) -> Self {
        Self { scalar, bits: bits & u64::MAX >> (64 - get_bit_width(scalar)) }
    }

    /// Returns the element's bits, zero-extended.
    pub fn to_bits(self) -> u64 {
        self.bits
    }

    /// Parses `text` as a decimal number, `inf`, `nan`, or `0x` followed by the element's bits.
    pub fn from_text(scalar: Scalar, text: &str) -> Result<Self, ElementError> {
        let syntax_error = || ElementError::NotANumber { text: Excerpt::new(text) };
        let overflow_error = || ElementError::LiteralOverflow { text: Excerpt::new(text), scalar };
        let parse_hex = |digits| u64::from_str_radix(digits, 16).map_err(|_| syntax_error());
        if let Some(digits) = text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            let bits = parse_hex(digits)?;
            let element = Self::new(scalar, bits);
            return (element.bits == bits).then_some(element).ok_or_else(overflow_error);
        }
        if let Some(digits) = text.strip_prefix("-0x").filter(|_| !scalar.is_float()) {
            return Self::from_integer(scalar, -i128::from(parse_hex(digits)?));
        }
        if !scalar.is_float()
            && let Ok(integer) = text.parse()
        {
            return Self::from_integer(scalar, integer);
        }
        let value: f64 = text.parse().map_err(|_| syntax_error())?;
        // A literal such as `3e800000` is more likely to be hexadecimal than to mean infinity.
        if value.is_infinite() && text.contains(|c: char| c.is_ascii_digit()) {
            return Err(overflow_error());
        }
        let element = Self::from_float(scalar, value)?;
        // An `f32` is parsed directly, because conversion from `f64` would round twice.
        let single = (scalar == Scalar::F32).then(|| text.parse::<f32>().ok()).flatten();
        Ok(single.map_or(element, |single| Self::new(scalar, single.to_bits().into())))
    }

    /// Converts the value to type `scalar`. It is rounded to a float type, and must be exactly
    /// representable in an integer type.
    pub(super) fn to_type(self, scalar: Scalar) -> Result<Self, ElementError> {
        match self.to_number() {
            _ if scalar == self.scalar => Ok(self),
            Number::Integer(value) => Self::from_integer(scalar, value),
            Number::Float(value) => Self::from_float(scalar, value),
        }
    }

    /// Returns the element of the float type `scalar` that is nearest to `value`.
    pub(crate) fn from_f64_rounded(scalar: Scalar, value: f64) -> Self {
        let bits = match scalar {
            Scalar::F16 => f16::from_f64(value).to_bits().into(),
            Scalar::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Self::new(scalar, bits)
    }

    pub(crate) fn from_le_bytes(scalar: Scalar, bytes: &[u8]) -> Self {
        Self::new(scalar, bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    pub(crate) fn write_le_bytes(self, destination: &mut [u8]) {
        destination.iter_mut().zip(self.bits.to_le_bytes()).for_each(|(slot, byte)| *slot = byte);
    }

    fn from_integer(scalar: Scalar, value: i128) -> Result<Self, ElementError> {
        if scalar.is_float() {
            return Self::from_float(scalar, value as f64);
        }
        let unused_bits = 64 - get_bit_width(scalar);
        let (min, max) = match is_signed(scalar) {
            true => (i64::MIN >> unused_bits, u64::MAX >> (unused_bits + 1)),
            false => (0, u64::MAX >> unused_bits),
        };
        match (min.into()..=max.into()).contains(&value) {
            true => Ok(Self::new(scalar, value as u64)),
            false => Err(ElementError::IntegerOverflow { value, scalar, min, max }),
        }
    }

    fn from_float(scalar: Scalar, value: f64) -> Result<Self, ElementError> {
        if !scalar.is_float() {
            return match value.fract() == 0.0 && value.abs() < EXACT_INTEGER_LIMIT {
                true => Self::from_integer(scalar, value as i128),
                false => Err(ElementError::NotAnInteger { value, scalar }),
            };
        }
        let element = Self::from_f64_rounded(scalar, value);
        match element.to_number() {
            Number::Float(rounded) if rounded.is_infinite() && value.is_finite() => {
                Err(ElementError::FloatOverflow { value, scalar })
            }
            _ => Ok(element),
        }
    }

    pub(crate) fn to_number(self) -> Number {
        let unused_bits = 64 - get_bit_width(self.scalar);
        match self.scalar {
            Scalar::F16 => Number::Float(f16::from_bits(self.bits as u16).to_f64()),
            Scalar::F32 => Number::Float(f32::from_bits(self.bits as u32).into()),
            Scalar::F64 => Number::Float(f64::from_bits(self.bits)),
            scalar if is_signed(scalar) => {
                Number::Integer((((self.bits << unused_bits) as i64) >> unused_bits).into())
            }
            _ => Number::Integer(self.bits.into()),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_number() {
            Number::Integer(value) => value.fmt(f),
            Number::Float(value) if value.is_nan() => {
                let is_default_nan = *self == Self::from_f64_rounded(self.scalar, f64::NAN);
                if is_default_nan { f.pad("NaN") } else { f.pad(&format!("{:#x}", self.bits)) }
            }
            Number::Float(value) if self.scalar == Scalar::F64 => fmt::Debug::fmt(&value, f),
            Number::Float(value) => fmt::Debug::fmt(&(value as f32), f),
        }
    }
}

/// Serializes as a number, or as a string for infinities and NaNs, which JSON cannot represent.
impl Serialize for Element {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.to_number() {
            Number::Integer(value) if value < 0 => serializer.serialize_i64(value as i64),
            Number::Integer(value) => serializer.serialize_u64(value as u64),
            Number::Float(value) if !value.is_finite() => serializer.collect_str(self),
            Number::Float(value) if self.scalar == Scalar::F64 => serializer.serialize_f64(value),
            Number::Float(value) => serializer.serialize_f32(value as f32),
        }
    }
}
