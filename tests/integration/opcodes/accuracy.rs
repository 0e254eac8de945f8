//! Conversions and transcendental functions against independent implementations.

use std::f64::consts::TAU;

use half::f16;
use r600emu::semantics::Function;

/// Returns every float if `R600EMU_EXHAUSTIVE` is set, and otherwise about a million evenly spaced
/// ones.
fn sample_floats() -> impl Iterator<Item = f32> {
    let step = if std::env::var_os("R600EMU_EXHAUSTIVE").is_some() { 1 } else { 4093 };
    (0..=u32::MAX).step_by(step).map(f32::from_bits)
}

fn evaluate_function(function: Function, value: f32) -> u32 {
    function.evaluate_lane(value.to_bits(), 0, 0)
}

/// Returns the maximum error in ulps, over the normal inputs of magnitude up to `domain` whose
/// exact result is normal.
fn measure_max_error(function: Function, domain: f32, exact: fn(f64) -> f64) -> f64 {
    let inputs = sample_floats().filter(|input| input.is_normal() && input.abs() <= domain);
    let errors = inputs.filter_map(|input| {
        let exact = Some(exact(input.into())).filter(|&exact| (exact as f32).is_normal())?;
        let ulp = libm::scalbn(1.0, libm::ilogb(exact) - 23);
        Some((f64::from(f32::from_bits(evaluate_function(function, input))) - exact).abs() / ulp)
    });
    errors.map(f64::abs).max_by(f64::total_cmp).unwrap()
}

/// Returns the sine of `turns` plus `quadrant_offset` quarter turns. The argument is first reduced
/// to an eighth of a turn, because the rounding of 2π would otherwise dominate results near zero.
fn compute_sine(turns: f64, quadrant_offset: i64) -> f64 {
    let quarters = (turns * 4.0).round();
    let radians = (turns - quarters / 4.0) * TAU;
    match (quarters as i64 + quadrant_offset).rem_euclid(4) {
        0 => libm::sin(radians),
        1 => libm::cos(radians),
        2 => -libm::sin(radians),
        _ => -libm::cos(radians),
    }
}

#[test]
fn transcendentals_meet_the_documented_accuracy() {
    let assert_accuracy = |function, domain, bound, exact| {
        let error = measure_max_error(function, domain, exact);
        println!("{function:?}: {error:.4} ulp");
        assert!(error <= bound, "{function:?} has an error of {error} ulp");
    };
    assert_accuracy(Function::Recip, f32::MAX, 0.5, f64::recip);
    assert_accuracy(Function::Sqrt, f32::MAX, 0.5, libm::sqrt);
    assert_accuracy(Function::RecipSqrt, f32::MAX, 1.5, |x| libm::sqrt(x).recip());
    assert_accuracy(Function::Exp, 200.0, 0.52, libm::exp2);
    assert_accuracy(Function::Log, f32::MAX, 0.52, libm::log2);
    assert_accuracy(Function::Sin, 256.0, 0.52, |x| compute_sine(x, 0));
    assert_accuracy(Function::Cos, 256.0, 0.52, |x| compute_sine(x, 1));
    assert_accuracy(Function::SinRadians, std::f32::consts::PI, 0.6, libm::sin);
    assert_accuracy(Function::CosRadians, std::f32::consts::PI, 0.6, libm::cos);
}

#[test]
fn conversions_match_rust_casts() {
    for value in sample_floats() {
        assert_eq!(
            evaluate_function(Function::FloatToInt, value).cast_signed(),
            value as i32,
            "{value}"
        );
        assert_eq!(evaluate_function(Function::FloatToUint, value), value as u32, "{value}");
        let half = f16::from_bits(evaluate_function(Function::FloatToHalf, value) as u16);
        let is_equal = half.to_bits() == f16::from_f32(value).to_bits();
        assert!(is_equal || (half.is_nan() && value.is_nan()), "{value}");
    }
    for half in (0..=u16::MAX).map(f16::from_bits) {
        let value =
            f32::from_bits(Function::HalfToFloat.evaluate_lane(half.to_bits().into(), 0, 0));
        let is_equal = value.to_bits() == half.to_f32().to_bits();
        assert!(is_equal || (half.is_nan() && value.is_nan()), "{half}");
    }
}

#[test]
fn integer_reciprocal_is_the_exact_quotient() {
    // The quotient changes between these divisors, so an estimate is most likely to be wrong there.
    let boundaries = (1..70_000)
        .flat_map(|quotient| [0, 1].map(|offset| (u32::MAX / quotient).saturating_add(offset)));
    let divisors = sample_floats().map(f32::to_bits).chain(2..70_000).chain(boundaries);
    for divisor in divisors.filter(|&divisor| divisor > 1) {
        let quotient = (1 << 32) / u64::from(divisor);
        assert_eq!(
            u64::from(Function::RecipUint.evaluate_lane(divisor, 0, 0)),
            quotient,
            "{divisor}"
        );
    }
}
