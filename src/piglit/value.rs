//! Parses the typed values of `arg_in` and `arg_out`, and compares results with them.

use std::str::FromStr;

use crate::data::{Element, Number};
use crate::launch::Buffer;
use crate::program::Scalar;

/// The maximum size of a test's buffer.
const MAX_BUFFER_BYTES: usize = 256 << 20;
/// By piglit's convention, a tolerance of at least this value accepts any float.
const UNLIMITED_TOLERANCE: f64 = (1 << 24) as f64;

/// An invalid type, length or value in an argument.
#[derive(Debug, thiserror::Error)]
pub(super) enum ValueError {
    #[error("`{0}` is not an OpenCL type")]
    UnknownType(String),
    #[error("a buffer must hold from one element to {} MiB", MAX_BUFFER_BYTES >> 20)]
    InvalidLength,
    #[error("expected {expected} values, found {actual}")]
    WrongValueCount { expected: usize, actual: usize },
    #[error("`{0}` is not a 64-bit integer")]
    InvalidInteger(String),
    #[error("`{0}` is not a number")]
    InvalidFloat(String),
}

/// An OpenCL scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Type {
    pub scalar: Scalar,
    /// The number of components, which is 1 for a scalar.
    pub width: usize,
}

impl FromStr for Type {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let unknown_type = || ValueError::UnknownType(text.into());
        let (name, width) = text.split_at(text.trim_end_matches(char::is_numeric).len());
        let scalar = Scalar::from_opencl_name(name).ok_or_else(unknown_type)?;
        match width.parse() {
            _ if width.is_empty() => Ok(Self { scalar, width: 1 }),
            Ok(width @ (2 | 3 | 4 | 8 | 16)) => Ok(Self { scalar, width }),
            _ => Err(unknown_type()),
        }
    }
}

impl Type {
    /// Returns the size in bytes. A 3-component vector has the size of a 4-component vector.
    pub fn get_byte_size(self) -> usize {
        self.scalar.size() * self.width.next_power_of_two()
    }
}

/// A typed array whose components are defined by a repeating pattern of values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Array {
    element_type: Type,
    length: usize,
    pattern: Vec<Element>,
}

impl Array {
    /// Creates an array of `length` elements with an empty pattern.
    pub fn new(element_type: Type, length: usize) -> Result<Self, ValueError> {
        if length == 0 || length > MAX_BUFFER_BYTES / element_type.get_byte_size() {
            return Err(ValueError::InvalidLength);
        }
        Ok(Self { element_type, length, pattern: Vec::new() })
    }

    /// Returns the array with its pattern parsed from `tokens`. Unless `is_repeated` is `true`,
    /// there must be one token for each component.
    pub fn with_values(self, tokens: &[&str], is_repeated: bool) -> Result<Self, ValueError> {
        let (expected, actual) = (self.count_components(), tokens.len());
        if actual == 0 || (!is_repeated && actual != expected) {
            return Err(ValueError::WrongValueCount { expected, actual });
        }
        let pattern = tokens.iter().map(|token| parse_element(self.element_type.scalar, token));
        Ok(Self { pattern: pattern.collect::<Result<_, _>>()?, ..self })
    }

    fn count_components(&self) -> usize {
        self.length * self.element_type.width
    }

    pub fn get_byte_size(&self) -> usize {
        self.length * self.element_type.get_byte_size()
    }

    /// Returns the byte offset and the value of each component.
    fn list_components(&self) -> impl Iterator<Item = (usize, Element)> {
        let (Type { scalar, width }, stride) =
            (self.element_type, self.element_type.get_byte_size());
        let get_byte_offset = move |index| index / width * stride + index % width * scalar.size();
        (0..self.count_components()).map(get_byte_offset).zip(self.pattern.iter().copied().cycle())
    }

    /// Returns a buffer of this array's size, with each 32-bit word set by a call of
    /// `generate_word`.
    pub fn create_buffer(&self, generate_word: impl FnMut() -> u32) -> Buffer {
        let scalar = self.element_type.scalar;
        let mut buffer = Buffer::zeroed(scalar, self.get_byte_size() / scalar.size());
        buffer.words_mut().fill_with(generate_word);
        buffer
    }

    pub fn to_buffer(&self) -> Buffer {
        let (mut buffer, size) = (self.create_buffer(|| 0), self.element_type.scalar.size());
        for (byte_offset, value) in self.list_components() {
            value.write_le_bytes(&mut buffer.bytes_mut()[byte_offset..][..size]);
        }
        buffer
    }

    /// Compares `bytes` with this array. Returns a description of the first component that is
    /// outside `tolerance`, or `None` if all components match.
    pub fn find_mismatch(
        &self,
        bytes: &[u8],
        tolerance: Tolerance,
        nan_comparison: NanComparison,
    ) -> Option<String> {
        let scalar = self.element_type.scalar;
        let mut mismatches =
            self.list_components().enumerate().filter_map(|(index, (byte_offset, expected))| {
                let actual = Element::from_le_bytes(scalar, &bytes[byte_offset..][..scalar.size()]);
                (!tolerance.accepts_value(scalar, actual, expected, nan_comparison))
                    .then_some((index, actual, expected))
            });
        let (index, actual, expected) = mismatches.next()?;
        let (mismatch_count, component_count) = (mismatches.count() + 1, self.count_components());
        Some(format!(
            "value {index} is {actual}, not {expected}; {mismatch_count} of {component_count} differ"
        ))
    }
}

/// Selects the results that match an expected NaN or infinity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NanComparison {
    /// Any result other than NaN also matches, as in piglit's own comparison. This hides incorrect
    /// expected values in some of piglit's tests.
    Piglit,
    /// Only a NaN matches a NaN, and only an equal value matches an infinity.
    Strict,
}

/// The maximum difference between a result and its expected value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Tolerance {
    pub amount: f64,
    /// Whether `amount` is in ULPs. One ULP is the distance from the expected float to the next
    /// float away from zero.
    pub is_in_ulps: bool,
}

impl Tolerance {
    fn accepts_value(
        self,
        scalar: Scalar,
        actual: Element,
        expected: Element,
        nan_comparison: NanComparison,
    ) -> bool {
        let next = Element::new(scalar, expected.to_bits().wrapping_add(1));
        match [actual, expected, next].map(Element::to_number) {
            [Number::Integer(actual), Number::Integer(expected), _] => {
                actual.abs_diff(expected) as f64 <= self.amount
            }
            [Number::Float(actual), Number::Float(expected), Number::Float(next)] => {
                let counts_ulps = self.is_in_ulps && self.amount > 0.0;
                let unit = if counts_ulps { (next - expected).abs() } else { 1.0 };
                actual == expected
                    || (actual.is_nan() && expected.is_nan())
                    || (nan_comparison == NanComparison::Piglit
                        && !expected.is_finite()
                        && !actual.is_nan())
                    || self.amount >= UNLIMITED_TOLERANCE
                    || (actual - expected).abs() <= self.amount * unit
            }
            _ => false,
        }
    }
}

/// Parses `token` as a value of type `scalar`. As in C, an integer that is out of range wraps.
fn parse_element(scalar: Scalar, token: &str) -> Result<Element, ValueError> {
    if scalar.is_float() {
        Ok(Element::from_f64_rounded(scalar, parse_float(token)?))
    } else {
        Ok(Element::new(scalar, parse_integer(token)?))
    }
}

/// Returns whether `token` is negative, and `token` without its sign.
fn split_sign(token: &str) -> (bool, &str) {
    (token.starts_with('-'), token.strip_prefix(['-', '+']).unwrap_or(token))
}

fn strip_hex_prefix(token: &str) -> Option<&str> {
    token.strip_prefix("0x").or_else(|| token.strip_prefix("0X"))
}

/// Parses a decimal, octal or hexadecimal integer, like C's `strtoull`.
pub(super) fn parse_integer(token: &str) -> Result<u64, ValueError> {
    let (is_negative, digits) = split_sign(token);
    let magnitude = match strip_hex_prefix(digits) {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let magnitude = magnitude.map_err(|_| ValueError::InvalidInteger(token.into()))?;
    Ok(if is_negative { magnitude.wrapping_neg() } else { magnitude })
}

/// Parses a decimal or hexadecimal float, like C's `strtod`.
pub(super) fn parse_float(token: &str) -> Result<f64, ValueError> {
    let (is_negative, digits) = split_sign(token);
    let magnitude = strip_hex_prefix(digits).map_or_else(|| digits.parse().ok(), parse_hex_float);
    let magnitude = magnitude.ok_or_else(|| ValueError::InvalidFloat(token.into()))?;
    Ok(if is_negative { -magnitude } else { magnitude })
}

fn parse_hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (integer_part, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&[integer_part, fraction].concat(), 16).ok()?;
    let exponent =
        exponent.parse::<i32>().ok()?.saturating_sub(i32::try_from(4 * fraction.len()).ok()?);
    Some(libm::scalbn(mantissa as f64, exponent))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_array(element_type: &str, length: usize, values: &str) -> Array {
        let tokens: Vec<_> = values.split(' ').collect();
        Array::new(element_type.parse().unwrap(), length)
            .unwrap()
            .with_values(&tokens, true)
            .unwrap()
    }

    #[test]
    fn numbers_are_parsed_with_c_syntax() {
        assert_eq!(
            ["-0X10", "010", "+7"].map(|token| parse_integer(token).unwrap() as i64),
            [-16, 8, 7]
        );
        let floats =
            ["-0x1.8p-1", "0x10", "1e3", "-INFINITY"].map(|token| parse_float(token).unwrap());
        assert_eq!(floats, [-0.75, 16.0, 1000.0, f64::NEG_INFINITY]);
        assert!(parse_float("0xp3").is_err() && parse_integer("1.5").is_err());
    }

    #[test]
    fn padding_of_three_component_vector_is_not_compared() {
        let expected = build_array("char3", 2, "1 -2");
        assert_eq!(expected.to_buffer().bytes(), [1, 254, 1, 0, 254, 1, 254, 0]);
        assert_eq!(
            expected.find_mismatch(
                &[1, 254, 1, 9, 254, 1, 254, 9],
                Tolerance::default(),
                NanComparison::Strict
            ),
            None
        );
        let mismatch = expected.find_mismatch(
            &[1, 254, 1, 0, 253, 1, 0, 0],
            Tolerance::default(),
            NanComparison::Strict,
        );
        assert_eq!(mismatch.unwrap(), "value 3 is -3, not -2; 2 of 6 differ");
    }

    #[test]
    fn tolerance_is_absolute_or_in_ulps() {
        let accepts = |expected: f32, actual: f32, amount, is_in_ulps| {
            let [actual, expected] =
                [actual, expected].map(|value| Element::new(Scalar::F32, value.to_bits().into()));
            Tolerance { amount, is_in_ulps }.accepts_value(
                Scalar::F32,
                actual,
                expected,
                NanComparison::Strict,
            )
        };
        let one_plus_two_ulps = 1.0 + 2.0 * f32::EPSILON;
        assert!(
            accepts(1.0, one_plus_two_ulps, 2.0, true)
                && !accepts(1.0, one_plus_two_ulps, 1.0, true)
        );
        assert!(accepts(1.0, 1.05, 0.1, false) && !accepts(1.0, 1.2, 0.1, false));
        assert!(accepts(f32::NAN, -f32::NAN, 0.0, true) && accepts(0.0, -0.0, 0.0, true));
        assert!(!accepts(f32::NAN, 1.0, 4.0, true) && !accepts(f32::INFINITY, 1.0, 4.0, true));
        assert!(
            !accepts(f32::MAX, 1.0, 0.0, true) && accepts(1.0, f32::NAN, UNLIMITED_TOLERANCE, true)
        );
    }
}
