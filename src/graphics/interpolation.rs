//! The arithmetic of linear filtering.

use fearless_simd::Level;

use super::addressing::AxisTaps;
use super::component::decode_normalised_byte;
use crate::lane_mask::Lanes;
use crate::vectorize::{FloatLanes, map_lanes, order_nans, vectorize};

/// The values of one component at the corners of each lane's sample.
trait Corners {
    /// Whether every value is finite, and none is a negative zero.
    const IS_ORDINARY: bool;

    fn read_value(&self, corner: usize, lane: usize) -> f32;
}

/// Byte `INDEX` of each corner's word, as a normalised value.
struct ByteCorners<'a, const INDEX: u32>(&'a [Lanes; 8]);

impl<const INDEX: u32> Corners for ByteCorners<'_, INDEX> {
    const IS_ORDINARY: bool = true;

    #[inline(always)]
    fn read_value(&self, corner: usize, lane: usize) -> f32 {
        decode_normalised_byte(self.0[corner][lane], 8 * INDEX)
    }
}

/// The decoded texel of each corner, and the index of a component.
struct DecodedCorners<'a>(&'a [[Lanes; 4]; 8], usize);

impl Corners for DecodedCorners<'_> {
    const IS_ORDINARY: bool = false;

    #[inline(always)]
    fn read_value(&self, corner: usize, lane: usize) -> f32 {
        f32::from_bits(self.0[corner][self.1 % 4][lane])
    }
}

/// Moves `value` towards `target` by `weight`. A weight of 0 preserves the exact bits, which needs no
/// test if the values are ordinary.
#[inline(always)]
fn interpolate_value(value: f32, target: f32, weight: f32, is_ordinary: bool) -> f32 {
    let step = (target - value) * weight;
    match is_ordinary {
        true => value + step,
        false if weight > 0.0 => value + order_nans(value, step),
        false => value,
    }
}

/// Interpolates along the first `AXIS_COUNT` axes in order, in one lane.
#[inline(always)]
fn filter_lane<const AXIS_COUNT: usize, C: Corners>(
    corners: &C,
    taps: &[AxisTaps],
    lane: usize,
) -> u32 {
    let mut values = [0.0; 8];
    for (corner, value) in values[..1 << AXIS_COUNT].iter_mut().enumerate() {
        *value = corners.read_value(corner, lane);
    }
    for (axis, taps) in taps[..AXIS_COUNT].iter().enumerate() {
        for pair in 0..1 << (AXIS_COUNT - 1 - axis) {
            let (value, target) = (values[2 * pair], values[2 * pair + 1]);
            values[pair] = interpolate_value(value, target, taps.weights[lane], C::IS_ORDINARY);
        }
    }
    values[0].to_bits()
}

/// Interpolates between `corners` along the axis of each of `taps`.
#[inline(always)]
fn filter_corners(corners: impl Corners, taps: &[AxisTaps], results: &mut Lanes) {
    match taps.len() {
        0 => *results = map_lanes!(lane => filter_lane::<0, _>(&corners, taps, lane)),
        1 => *results = map_lanes!(lane => filter_lane::<1, _>(&corners, taps, lane)),
        2 => *results = map_lanes!(lane => filter_lane::<2, _>(&corners, taps, lane)),
        3.. => *results = map_lanes!(lane => filter_lane::<3, _>(&corners, taps, lane)),
    }
}

/// Filters the texel of each corner, which is a word of four normalised bytes. It computes the
/// `components` that have a bit in `component_mask`.
pub(super) fn filter_bytes(
    simd_level: Level,
    words: &[Lanes; 8],
    taps: &[AxisTaps],
    component_mask: u32,
    components: &mut [Lanes; 4],
) {
    vectorize!(simd_level, {
        seq_macro::seq!(INDEX in 0..4 {
            if component_mask & 2u32.pow(INDEX) != 0 {
                filter_corners(ByteCorners::<INDEX>(words), taps, &mut components[INDEX]);
            }
        });
    });
}

/// Like [`filter_bytes`], for `texels` that are decoded.
pub(super) fn filter_texels(
    simd_level: Level,
    texels: &[[Lanes; 4]; 8],
    taps: &[AxisTaps],
    component_mask: u32,
    components: &mut [Lanes; 4],
) {
    vectorize!(simd_level, {
        for (index, results) in components.iter_mut().enumerate() {
            if component_mask >> index & 1 != 0 {
                filter_corners(DecodedCorners(texels, index), taps, results);
            }
        }
    });
}

/// Moves `components` towards `targets` by `weights`.
pub(super) fn interpolate_components(
    simd_level: Level,
    components: &mut [Lanes; 4],
    targets: &[Lanes; 4],
    weights: &FloatLanes,
) {
    vectorize!(simd_level, {
        for (component, targets) in components.iter_mut().zip(targets) {
            *component = map_lanes!(lane => {
                let [value, target]: [f32; 2] = bytemuck::cast([component[lane], targets[lane]]);
                interpolate_value(value, target, weights[lane], false).to_bits()
            });
        }
    });
}
