//! Derives the tolerance for an inexact scalar from runs of the source with perturbed rounding.

use super::reference::{decode_float, encode_float, extend_sign, flush_denormal};
use super::results::Field;

/// The margin on each side of the range of the samples, as a multiple of the range's width.
const MARGIN: f64 = 2.0;
/// The maximum ratio of a range's width to its magnitude. A wider range does not bound the results
/// of other roundings.
const MAX_RELATIVE_WIDTH: f64 = 1.0 / 16.0;
/// Replaces [`MARGIN`] as the threshold for a mismatch if a range near zero is narrow in absolute
/// terms but exceeds [`MAX_RELATIVE_WIDTH`], as after a cancellation.
const CANCELLATION_MARGIN: f64 = 1024.0;
/// The float magnitudes for which a stored integer is assumed to be the bit pattern of a float.
const PLAUSIBLE_FLOATS: std::ops::Range<f64> = 1e-18..1e18;

/// The result of checking a value against a [`SampleRange`], in order of increasing severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RangeCheck {
    InRange,
    /// The value is outside the range, but the range does not bound the scalar.
    Inconclusive,
    Mismatch,
}

#[derive(Clone, Copy)]
struct Interval {
    low: f64,
    high: f64,
}

impl Interval {
    const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    fn extend(&mut self, number: f64) {
        (self.low, self.high) = (self.low.min(number), self.high.max(number));
    }

    fn get_width(self) -> f64 {
        if self.low < self.high { self.high - self.low } else { 0.0 }
    }

    fn get_magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    fn is_narrow(self, minimum_magnitude: f64) -> bool {
        let width = self.get_width();
        width.is_finite()
            && width <= MAX_RELATIVE_WIDTH * self.get_magnitude().max(minimum_magnitude)
    }

    fn contains(self, number: f64, margin: f64) -> bool {
        self.low - margin <= number && number <= self.high + margin
    }
}

/// The range of the values of one scalar over all sample runs.
///
/// The source may store the bits of a float as an integer, so the range is tracked for both
/// interpretations.
#[derive(Clone, Copy)]
pub struct SampleRange {
    field: Field,
    /// The bits from the run with exact arithmetic.
    exact_bits: u64,
    floats: Interval,
    /// The range of the signed distances from `exact_bits`. Unlike large integers, the relevant
    /// distances are exact in an `f64`.
    integers: Interval,
    has_nan: bool,
    /// Whether any sample run did not export the scalar.
    can_be_absent: bool,
}

impl SampleRange {
    pub fn new(field: Field, exact: Option<u64>) -> Self {
        let (floats, integers) = (Interval::EMPTY, Interval::EMPTY);
        let mut sample_range = Self {
            field,
            exact_bits: exact.unwrap_or(0),
            floats,
            integers,
            has_nan: false,
            can_be_absent: false,
        };
        sample_range.add_sample(exact);
        sample_range
    }

    pub fn add_sample(&mut self, bits: Option<u64>) {
        let Some(bits) = bits else {
            self.can_be_absent = true;
            return;
        };
        let number = self.read_float(bits);
        self.has_nan |= number.is_nan();
        self.floats.extend(number);
        self.integers.extend(self.measure_distance(bits));
    }

    /// Records a run in which the scalar is undefined, for example after an out-of-range
    /// conversion.
    pub fn add_undefined_sample(&mut self) {
        let unbounded = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };
        (self.floats, self.integers, self.has_nan) = (unbounded, unbounded, true);
    }

    /// Returns whether the range is narrow enough for the scalar to count as compared.
    pub fn is_bounded(&self) -> bool {
        if self.can_be_absent {
            return self.integers.low > self.integers.high;
        } else if self.is_float() {
            let is_always_nan = self.floats.low > self.floats.high;
            return is_always_nan || !self.has_nan && self.floats.is_narrow(1.0);
        }
        // Allow a width of 1, since a float-to-integer conversion can cross one boundary. The
        // exception is a boolean, for which that width accepts both values.
        let magnitude =
            extend_sign(self.exact_bits.into(), self.get_bit_width()).unsigned_abs() as f64;
        let maximum_width = (MAX_RELATIVE_WIDTH * magnitude).max(f64::from(magnitude >= 2.0));
        self.integers.get_width() <= maximum_width
    }

    /// Checks `bits` against the range. `None` represents a lane that did not export.
    pub fn classify(&self, bits: Option<u64>) -> RangeCheck {
        let is_inside = match bits {
            None => self.can_be_absent,
            Some(bits) if self.is_float() => self.contains_float(bits, MARGIN),
            Some(bits) => {
                let margin = MARGIN * (self.integers.get_width() - 1.0).max(0.0);
                self.integers.contains(self.measure_distance(bits), margin)
            }
        };
        let follows_cancellation = self.is_float()
            && !self.floats.is_narrow(0.0)
            && bits.is_some_and(|bits| self.contains_float(bits, CANCELLATION_MARGIN));
        match is_inside {
            true => RangeCheck::InRange,
            false if self.is_bounded() && !follows_cancellation => RangeCheck::Mismatch,
            false => RangeCheck::Inconclusive,
        }
    }

    /// Returns whether the float `bits` is in the range, extended on each side by `relative_margin`
    /// times its width.
    fn contains_float(&self, bits: u64, relative_margin: f64) -> bool {
        let (number, width) = (self.read_float(bits), self.floats.get_width());
        // Any float instruction may flush a denormal, even one that only selects an operand.
        let is_flushed = number == 0.0
            && self.field.is_float
            && flush_denormal(self.read_float(self.exact_bits), self.get_bit_width()) == 0.0;
        match number.is_nan() {
            true => self.has_nan || width.is_infinite(),
            false => {
                is_flushed
                    || width.is_infinite()
                    || self.floats.contains(number, relative_margin * width)
            }
        }
    }

    fn is_float(&self) -> bool {
        let exact = self.read_float(self.exact_bits);
        let is_special = exact.is_infinite()
            || u128::from(self.exact_bits) & !(1 << 31) == encode_float(f64::NAN, 32);
        let is_plausible = !self.has_nan && PLAUSIBLE_FLOATS.contains(&self.floats.get_magnitude());
        self.field.is_float || self.field.size == 4 && (is_special || is_plausible)
    }

    fn get_bit_width(&self) -> u8 {
        8 * self.field.size as u8
    }

    fn read_float(&self, bits: u64) -> f64 {
        decode_float(bits.into(), self.get_bit_width())
    }

    fn measure_distance(&self, bits: u64) -> f64 {
        let [bits, exact] = [bits, self.exact_bits].map(|bits| bits & !self.field.undefined_mask);
        extend_sign(bits.wrapping_sub(exact).into(), self.get_bit_width()) as f64
    }
}

/// Returns whether the two `float`s in `bits` are at most `ulps` apart. Denormals count as zero.
pub fn is_within_ulps(bits: [Option<u64>; 2], ulps: u32) -> bool {
    let get_ordinal = |value: f32| {
        let magnitude = (value.abs().to_bits() + 1).saturating_sub(f32::MIN_POSITIVE.to_bits());
        if value < 0.0 { -i64::from(magnitude) } else { i64::from(magnitude) }
    };
    match bits.map(|bits| bits.map(|bits| f32::from_bits(bits as u32))) {
        [Some(left), Some(right)] if left.is_nan() || right.is_nan() => {
            left.is_nan() && right.is_nan()
        }
        [Some(left), Some(right)] => get_ordinal(left).abs_diff(get_ordinal(right)) <= ulps.into(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_range(is_float: bool, samples: &[u32]) -> SampleRange {
        let field = Field {
            offset: 0,
            size: 4,
            is_float,
            undefined_mask: 0,
            is_written: true,
            is_defined: true,
        };
        let mut sample_range = SampleRange::new(field, Some(samples[0].into()));
        samples.iter().for_each(|&bits| sample_range.add_sample(Some(bits.into())));
        sample_range
    }

    fn check_values<const N: usize>(
        sample_range: &SampleRange,
        values: [u32; N],
    ) -> [RangeCheck; N] {
        values.map(|bits| sample_range.classify(Some(bits.into())))
    }

    #[test]
    fn float_is_bounded_when_stored_as_float_or_as_integer() {
        for is_float in [true, false] {
            let sample_range = create_range(is_float, &[2.0, 2.000001, 1.999999].map(f32::to_bits));
            assert!(sample_range.is_bounded());
            let checks = check_values(&sample_range, [2.000002, 2.001, f32::NAN].map(f32::to_bits));
            assert_eq!(checks, [RangeCheck::InRange, RangeCheck::Mismatch, RangeCheck::Mismatch]);
        }
    }

    #[test]
    fn converted_integer_accepts_only_its_two_sampled_values() {
        let sample_range = create_range(false, &[-4i32, -3].map(i32::cast_unsigned));
        let checks = check_values(&sample_range, [-3i32, -2, -5].map(i32::cast_unsigned));
        assert_eq!(checks, [RangeCheck::InRange, RangeCheck::Mismatch, RangeCheck::Mismatch]);
        assert!(!create_range(false, &[0, 1]).is_bounded());
    }

    #[test]
    fn wide_range_is_unbounded_and_outliers_are_inconclusive() {
        let sample_range = create_range(true, &[0.1, 0.9, 0.5].map(f32::to_bits));
        assert!(!sample_range.is_bounded());
        assert_eq!(
            check_values(&sample_range, [0.3, 1e30].map(f32::to_bits)),
            [RangeCheck::InRange, RangeCheck::Inconclusive]
        );
    }

    #[test]
    fn ulps_count_across_zero_and_skip_denormals() {
        let is_within = |left: f32, right: f32, ulps| {
            is_within_ulps([left, right].map(|number| Some(number.to_bits().into())), ulps)
        };
        assert!(is_within(1.0, 1.0f32.next_up(), 1) && !is_within(1.0, 1.0f32.next_up(), 0));
        assert!(is_within(-0.0, 1e-40, 0) && is_within(f32::NAN, -f32::NAN, 0));
        assert!(
            is_within(f32::MIN_POSITIVE, -f32::MIN_POSITIVE, 2) && !is_within(1.0, -1.0, 1 << 20)
        );
        assert!(!is_within(f32::INFINITY, f32::NAN, u32::MAX));
    }
}
