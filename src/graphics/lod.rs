//! Derives the level of detail from the gradients of the texture coordinates.

use fearless_simd::Level;

use crate::vectorize::vectorize;

/// The range of a vector's largest component in which its square neither overflows nor underflows.
const SAFE_RANGE: [f32; 2] = [1.0 / (1u64 << 30) as f32, (1u64 << 30) as f32];

/// Returns the base-2 logarithm of the length of the longer of two gradients, for `COUNT` quads or
/// lanes. `gradients` is indexed by direction and then by axis, and is in texels.
pub(super) fn compute_lods<const COUNT: usize>(
    simd_level: Level,
    gradients: &[[[f32; COUNT]; 3]; 2],
    axis_count: usize,
) -> [f32; COUNT] {
    let mut lengths = gradients.each_ref().map(|components| components[0].map(f32::abs));
    for (lengths, components) in lengths.iter_mut().zip(gradients) {
        for component in &components[1..axis_count] {
            *lengths = compute_hypotenuses(simd_level, lengths, component);
        }
    }
    // Neighbours on a flat surface often have the same gradients.
    let mut previous = (1.0, 0.0);
    std::array::from_fn(|index| {
        let length = lengths[0][index].max(lengths[1][index]);
        if length != previous.0 {
            previous = (length, libm::log2f(length));
        }
        previous.1
    })
}

/// Returns `libm::hypotf` of each pair, which is called only for extreme values.
fn compute_hypotenuses<const COUNT: usize>(
    simd_level: Level,
    first: &[f32; COUNT],
    second: &[f32; COUNT],
) -> [f32; COUNT] {
    let mut results = [0.0; COUNT];
    let is_safe = vectorize!(simd_level, {
        let (mut lengths, mut is_safe) = ([0.0; COUNT], true);
        for (index, length) in lengths.iter_mut().enumerate() {
            let (x, y) = (f64::from(first[index]), f64::from(second[index]));
            *length = ((x * x + y * y) as f32).sqrt();
            let is_zero = (first[index] == 0.0) & (second[index] == 0.0);
            is_safe &= (*length >= SAFE_RANGE[0]) & (*length <= SAFE_RANGE[1]) | is_zero;
        }
        results = lengths;
        is_safe
    });
    if !is_safe {
        results = std::array::from_fn(|index| libm::hypotf(first[index], second[index]));
    }
    results
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn hypotenuses_equal_those_of_libm() {
        let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
        for iteration in 0..100_000 {
            // The exponents are often close, and the mantissas often short.
            let exponent: u32 = random.random_range(0..256);
            let [first, second] = [0, random.random_range(0..40)].map(|difference| {
                let mantissa = random.random::<u32>() & 0x807f_ffff & u32::MAX << (iteration % 24);
                [f32::from_bits(mantissa | exponent.saturating_sub(difference) << 23)]
            });
            let [actual] = compute_hypotenuses(Level::new(), &first, &second);
            assert_eq!(
                actual.to_bits(),
                libm::hypotf(first[0], second[0]).to_bits(),
                "{first:?}, {second:?}"
            );
        }
    }
}
