//! Converts the coordinates of a wavefront to texel indices, filter weights and memory offsets.

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, i32x16, mask32x16};

use super::sampler::{AddressMode, Edge};
use super::texture::{Texture, TextureLevel};
use crate::lane_mask::{LaneMask, Lanes};
use crate::vectorize::{FloatLanes, find_lanes, map_lanes, vectorize};

/// The magnitude at which a texel index saturates, so that adding to it cannot overflow.
const MAX_INDEX: f32 = (1 << 30) as f32;

/// The fields of the [`TextureLevel`] that each lane reads.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct LevelLanes {
    pub size: [Lanes; 3],
    pub offset: Lanes,
    strides: [Lanes; 3],
    /// The level of all lanes, if `is_uniform` is set.
    first_level: TextureLevel,
    is_uniform: bool,
}

impl LevelLanes {
    /// Selects level `indices[lane]` of `texture` for each of `lanes`, or level 0 if there are none.
    pub(super) fn select_levels(
        &mut self,
        simd_level: Level,
        texture: &Texture,
        indices: Option<&Lanes>,
        lanes: LaneMask,
    ) {
        let first_index = indices.map_or(0, |indices| indices[lanes.get_first_lane()]);
        let first_level = texture.get_level(first_index);
        if self.get_uniform_level() != Some(first_level) {
            vectorize!(simd_level, self.fill_lanes::<64>(0, first_level));
            (self.first_level, self.is_uniform) = (*first_level, true);
        }
        let Some(indices) = indices else { return };
        let mut other_lanes = vectorize!(simd_level, simd => {
            lanes & find_lanes!(simd, lane => indices[lane] != first_index)
        });
        self.is_uniform = other_lanes.is_empty();
        while !other_lanes.is_empty() {
            let lane = other_lanes.get_first_lane();
            let level = texture.get_level(indices[lane]);
            // The lanes of a quad usually share a level.
            if lane.is_multiple_of(4) && indices[lane..][..4] == [indices[lane]; 4] {
                self.fill_lanes::<4>(lane, level);
                other_lanes &= !LaneMask(0xf << lane);
            } else {
                self.fill_lanes::<1>(lane, level);
                other_lanes &= !LaneMask::from_lane(lane);
            }
        }
    }

    #[inline(always)]
    fn fill_lanes<const COUNT: usize>(&mut self, first_lane: usize, level: &TextureLevel) {
        let TextureLevel { size, offset, strides } = *level;
        self.offset[first_lane..][..COUNT].fill(offset);
        for axis in 0..3 {
            self.size[axis][first_lane..][..COUNT].fill(size[axis]);
            self.strides[axis][first_lane..][..COUNT].fill(strides[axis]);
        }
    }

    /// Returns the level if all lanes read the same one.
    pub(super) fn get_uniform_level(&self) -> Option<&TextureLevel> {
        self.is_uniform.then_some(&self.first_level)
    }

    /// Computes the byte offset of the element at a column, a row and a slice, shifted right by `shift`.
    pub(super) fn compute_offsets(
        &self,
        simd_level: Level,
        [columns, rows, slices]: [&Lanes; 3],
        shift: u32,
        offsets: &mut Lanes,
    ) {
        vectorize!(simd_level, {
            *offsets = map_lanes!(lane => self.offset[lane]
                .wrapping_add(columns[lane].wrapping_mul(self.strides[0][lane]))
                .wrapping_add(rows[lane].wrapping_mul(self.strides[1][lane]))
                .wrapping_add(slices[lane].wrapping_mul(self.strides[2][lane]))
                >> shift)
        })
    }
}

/// The positions at which a wavefront samples one axis of a texture.
pub(super) struct AxisPoints<'a> {
    pub coordinates: &'a FloatLanes,
    /// Whether the coordinates are normalised to 0..1 rather than in texels.
    pub is_normalised: bool,
    /// The offset in texels, and any integer offset of each lane that is added to it.
    pub offset: (f32, Option<&'a Lanes>),
    pub lengths: &'a Lanes,
    pub mode: AddressMode,
    /// The other lanes read the first texels, whatever their coordinates.
    pub lanes: LaneMask,
    /// The lanes that filter linearly. If there are none, only the first tap is computed.
    pub linear_lanes: LaneMask,
}

/// The two texels that a sample reads along one axis.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct AxisTaps {
    /// The index of each texel, or 0 for the border.
    pub indices: [Lanes; 2],
    /// The weight of the second texel.
    pub weights: FloatLanes,
    pub border_lanes: [LaneMask; 2],
    /// Whether the second texel follows the first in every lane.
    pub is_contiguous: bool,
}

/// The range of a wavefront's indices on one axis.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Inside,
    /// Some index is outside the texture.
    Outside,
    /// The indices are invalid, because some coordinate must first be saturated.
    Unbounded,
}

impl AxisTaps {
    pub fn locate_texels(&mut self, simd_level: Level, points: &AxisPoints) {
        (self.border_lanes, self.is_contiguous) = ([LaneMask::NONE; 2], true);
        let &AxisPoints {
            is_normalised, offset: (_, lane_offsets), mode, lanes, linear_lanes, ..
        } = points;
        let is_simple = is_normalised
            && lane_offsets.is_none()
            && !(mode.mirrors_once || mode.has_half_border)
            && lanes == LaneMask::ALL
            && (linear_lanes.is_empty() || linear_lanes == LaneMask::ALL);
        let mut extent = Extent::Unbounded;
        if is_simple {
            extent =
                vectorize!(simd_level, simd => self.split_coordinates::<_, true>(simd, points));
        }
        if extent == Extent::Unbounded {
            extent =
                vectorize!(simd_level, simd => self.split_coordinates::<_, false>(simd, points));
        }
        if extent == Extent::Outside {
            vectorize!(simd_level, simd => self.resolve_edges(simd, points));
        }
    }

    /// Computes the weights, and the indices before the edge mode applies. With `IS_SIMPLE`, it omits
    /// the steps that most samples do not need.
    #[inline(always)]
    fn split_coordinates<S: Simd, const IS_SIMPLE: bool>(
        &mut self,
        simd: S,
        points: &AxisPoints,
    ) -> Extent {
        let &AxisPoints { coordinates, is_normalised, offset, lengths, mode, lanes, linear_lanes } =
            points;
        let (zero, tap_count) = (f32x16::splat(simd, 0.0), 1 + i32::from(!linear_lanes.is_empty()));
        let [mut outside_bits, mut max_magnitude] = [i32x16::splat(simd, 0); 2];
        for first_lane in (0..4).map(|quarter| 16 * quarter) {
            let length = load_integers(simd, lengths, first_lane);
            let float_length: f32x16<S> = length.to_float();
            let mut point = f32x16::from_slice(simd, &coordinates[first_lane..][..16]);
            if IS_SIMPLE || is_normalised {
                point *= float_length;
            }
            point += match offset {
                (offset, Some(texels)) if !IS_SIMPLE => {
                    load_integers(simd, texels, first_lane).to_float::<f32x16<S>>() + offset
                }
                (offset, _) => f32x16::splat(simd, offset),
            };
            let is_linear = match IS_SIMPLE {
                true => mask32x16::splat(simd, tap_count == 2),
                false => mask32x16::from_bitmask(simd, linear_lanes.0 >> first_lane),
            };
            if !IS_SIMPLE && mode.mirrors_once {
                point = point.abs();
            }
            if !IS_SIMPLE && mode.has_half_border {
                // A point sample stops at the last texel.
                let max = is_linear.select(float_length, float_length - 1.0);
                point = point.simd_lt(0.0).select(zero, point.simd_gt(max).select(max, point));
            }
            point -= keep_lanes(is_linear, f32x16::splat(simd, 0.5));
            let mut underflow = i32x16::splat(simd, 0);
            if IS_SIMPLE {
                max_magnitude = max_magnitude.max(point.abs().bitcast::<i32x16<S>>());
            } else {
                // A point below the range is in the preceding texel. A NaN is treated as 0.
                underflow = point.simd_lt(-MAX_INDEX).to_vector();
                point = keep_lanes(!point.is_nan(), point).max(-MAX_INDEX).min(MAX_INDEX);
            }
            let floor = point.floor();
            let mut index = floor.to_int::<i32x16<S>>() + underflow;
            if !IS_SIMPLE {
                index &= mask32x16::from_bitmask(simd, lanes.0 >> first_lane).to_vector();
            }
            keep_lanes(is_linear, point - floor).store_slice(&mut self.weights[first_lane..][..16]);
            index.cast_unsigned().store_slice(&mut self.indices[0][first_lane..][..16]);
            (index + 1).cast_unsigned().store_slice(&mut self.indices[1][first_lane..][..16]);
            outside_bits |= index | (length - tap_count - index);
        }
        if max_magnitude.simd_gt(MAX_INDEX.to_bits() as i32).any_true() {
            return Extent::Unbounded;
        }
        if outside_bits.simd_lt(0).any_true() { Extent::Outside } else { Extent::Inside }
    }

    /// Maps each index onto the texture, or to the border.
    #[inline(always)]
    fn resolve_edges<S: Simd>(&mut self, simd: S, points: &AxisPoints) {
        let &AxisPoints { lengths, mode, linear_lanes, .. } = points;
        let has_power_of_two_lengths =
            lengths.iter().fold(0, |bits, length| bits | length & length.wrapping_sub(1)) == 0;
        for tap in 0..=usize::from(!linear_lanes.is_empty()) {
            let indices: &mut [i32; 64] = bytemuck::cast_mut(&mut self.indices[tap]);
            if mode.mirrors_once {
                indices.iter_mut().for_each(|index| *index ^= *index >> 31);
            }
            macro_rules! resolve_lanes {
                ($edge:expr, $is_power_of_two:expr) => {
                    map_lanes!(lane => {
                        $edge.resolve_index(indices[lane], lengths[lane], $is_power_of_two)
                    })
                };
            }
            self.indices[tap] = match (mode.edge, has_power_of_two_lengths) {
                (Edge::Clamp, _) => resolve_lanes!(Edge::Clamp, false),
                (Edge::Wrap, true) => resolve_lanes!(Edge::Wrap, true),
                (Edge::Wrap, false) => resolve_lanes!(Edge::Wrap, false),
                (Edge::Mirror, true) => resolve_lanes!(Edge::Mirror, true),
                (Edge::Mirror, false) => resolve_lanes!(Edge::Mirror, false),
                (Edge::Border, _) => {
                    self.border_lanes[tap] =
                        find_lanes!(simd, lane => indices[lane] as u32 >= lengths[lane]);
                    resolve_lanes!(Edge::Border, false)
                }
            };
        }
        let pairs = self.indices[0].iter().zip(&self.indices[1]);
        self.is_contiguous =
            pairs.fold(0, |bits, (first, second)| bits | first.wrapping_add(1) ^ second) == 0;
    }
}

#[inline(always)]
fn load_integers<S: Simd>(simd: S, values: &Lanes, first_lane: usize) -> i32x16<S> {
    i32x16::from_slice(simd, bytemuck::cast_slice(&values[first_lane..][..16]))
}

/// Returns `values` in the lanes of `mask`, and 0 in the others.
#[inline(always)]
fn keep_lanes<S: Simd>(mask: mask32x16<S>, values: f32x16<S>) -> f32x16<S> {
    (mask.to_vector() & values.bitcast::<i32x16<S>>()).bitcast()
}

/// Returns the integer part of each of `values` plus `bias`, saturated to the range from 0 to `max`,
/// which is less than 2^24. A NaN becomes 0.
pub(super) fn truncate_lanes(simd_level: Level, values: &FloatLanes, bias: f32, max: u32) -> Lanes {
    let mut results = [0; 64];
    vectorize!(simd_level, simd => {
        let quarters = results.as_chunks_mut::<16>().0.iter_mut();
        for (results, values) in quarters.zip(values.as_chunks::<16>().0) {
            let values = f32x16::load_array_ref(simd, values) + bias;
            let clamped = keep_lanes(values.simd_gt(0.0), values).min(max as f32);
            clamped.to_int::<i32x16<_>>().cast_unsigned().store_slice(results);
        }
    });
    results
}
