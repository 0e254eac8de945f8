//! `EXP`, `LOG`, `SIN` and `COS`, evaluated as series in double precision.
//!
//! They use only operations that IEEE 754 defines exactly, so the results are identical on every
//! host. The hardware's approximations are not published.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};

use super::integer::INTEGER_CONVERSION_BIAS;

/// The maximum magnitude of a `SIN` or `COS` argument according to the manuals.
const MAX_TURNS: f64 = 256.0;

/// Returns `scale`<sup>n</sup> / n!.
const fn compute_taylor_term(scale: f64, n: usize) -> f64 {
    if n == 0 { 1.0 } else { compute_taylor_term(scale, n - 1) * scale / n as f64 }
}

/// Builds a constant array of `$term_count` coefficients by evaluating `$term` for each index `$n`.
macro_rules! series {
    ($term_count:literal, |$n:ident| $term:expr) => {
        const {
            let mut series = [0.0; $term_count];
            let mut $n = 0;
            while $n < $term_count {
                series[$n] = $term;
                $n += 1;
            }
            series
        }
    };
}

#[inline(always)]
fn evaluate_polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut sum = coefficients[N - 1];
    for n in (0..N - 1).rev() {
        sum = sum * x + coefficients[n];
    }
    sum
}

#[inline(always)]
pub(super) fn exp2(power: f32) -> f32 {
    // Beyond these bounds the result is zero or infinite anyway.
    let power = f64::from(power.clamp(-160.0, 160.0));
    let biased_integer = power + INTEGER_CONVERSION_BIAS;
    let fraction = power - (biased_integer - INTEGER_CONVERSION_BIAS);
    let scale = f64::from_bits(biased_integer.to_bits().wrapping_add(1023) << 52);
    (evaluate_polynomial(fraction, series!(9, |n| compute_taylor_term(LN_2, n))) * scale) as f32
}

/// Returns the base-2 logarithm of `value`, which must not be a denormal.
#[inline(always)]
pub(super) fn log2(value: f32) -> f32 {
    // Split `value` into an exponent and a mantissa between 1/√2 and √2.
    let bits = value.to_bits().cast_signed();
    let exponent = bits.wrapping_sub((FRAC_1_SQRT_2 as f32).to_bits().cast_signed()) >> 23;
    let mantissa = f64::from(f32::from_bits(bits.wrapping_sub(exponent << 23).cast_unsigned()));
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let artanh =
        evaluate_polynomial(ratio * ratio, series!(6, |n| 2.0 * LOG2_E / (2 * n + 1) as f64));
    let log = (f64::from(exponent) + ratio * artanh) as f32;
    let log = if value == f32::INFINITY { value } else { log };
    let non_positive_result = if value == 0.0 { f32::NEG_INFINITY } else { f32::NAN };
    if value > 0.0 { log } else { non_positive_result }
}

#[inline(always)]
pub(super) fn to_turns(radians: f32) -> f64 {
    f64::from(radians) * (1.0 / TAU)
}

/// Returns the sine of `turns`, which must be in [-0.25, 0.25].
#[inline(always)]
fn compute_reduced_sin(turns: f64) -> f32 {
    (turns
        * evaluate_polynomial(-turns * turns, series!(7, |n| compute_taylor_term(TAU, 2 * n + 1))))
        as f32
}

#[inline(always)]
pub(super) fn sin(turns: f64) -> f32 {
    let angle = turns - turns.round_ties_even();
    let reduced_angle = if angle.abs() > 0.25 { 0.5f64.copysign(angle) - angle } else { angle };
    if turns.abs() > MAX_TURNS { 0.0 } else { compute_reduced_sin(reduced_angle) }
}

#[inline(always)]
pub(super) fn cos(turns: f64) -> f32 {
    let angle = turns - turns.round_ties_even();
    if turns.abs() > MAX_TURNS { 1.0 } else { compute_reduced_sin(0.25 - angle.abs()) }
}
