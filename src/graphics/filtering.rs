//! Samples a texture for all lanes of a wavefront at once.
//!
//! Each stage is a loop over the lanes: `addressing` finds the taps, `texels` reads them, and
//! `interpolation` combines them. A stage selects its fast paths once for the whole wavefront.

use fearless_simd::Level;

use super::addressing::{AxisPoints, AxisTaps, LevelLanes, truncate_lanes};
use super::interpolation::{filter_bytes, filter_texels, interpolate_components};
use super::sampler::{AddressMode, Edge, Filter, SamplerState};
use super::texels::Footprint;
use super::texture::Texture;
use crate::lane_mask::{LaneMask, Lanes};
use crate::vectorize::{FloatLanes, clamp_float, find_lanes, map_lanes, vectorize};

/// The addressing of a seamless cube map, in which the adjacent faces replace the border.
const SEAMLESS_MODE: AddressMode =
    AddressMode { edge: Edge::Border, mirrors_once: false, has_half_border: true };

/// The intermediate values of a sample. They are reused, because clearing them would take as long as
/// the sample itself.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct SampleBuffers {
    pub location: SampleLocation,
    /// The texel of each corner, either as one undecoded word or as its components.
    words: [Lanes; 8],
    texels: [[Lanes; 4]; 8],
}

#[derive(bytemuck::Zeroable)]
pub(super) struct SampleLocation {
    pub levels: LevelLanes,
    taps: [AxisTaps; 3],
}

/// The positions at which a wavefront samples a texture.
pub(super) struct SamplePoints<'a> {
    pub simd_level: Level,
    pub texture: &'a Texture,
    pub sampler: &'a SamplerState,
    /// The results in the other lanes are unspecified.
    pub lanes: LaneMask,
    pub coordinates: [&'a FloatLanes; 3],
    /// For each axis, whether the coordinate is normalised to 0..1 rather than in texels.
    pub is_normalised: [bool; 3],
    /// The offset in texels for each axis.
    pub offset: [f32; 3],
    /// The integer offsets of each lane, which are added to `offset`.
    pub lane_offsets: Option<&'a [Lanes; 4]>,
    pub layers: &'a Lanes,
    /// The reference value for depth comparison.
    pub reference: Option<&'a FloatLanes>,
}

impl SamplePoints<'_> {
    /// Computes the filtered `components` that have a bit in `component_mask`. `lods` is the clamped
    /// level of detail, or `None` if it has no effect.
    pub fn sample_at_lods(
        &self,
        lods: Option<&FloatLanes>,
        buffers: &mut SampleBuffers,
        component_mask: u32,
        components: &mut [Lanes; 4],
    ) {
        let (levels, linear_lanes) = (self.select_levels(lods), self.find_linear_lanes(lods));
        self.sample_levels(levels.as_ref(), linear_lanes, buffers, component_mask, components);
        let (Some(lods), Some(levels)) = (lods, &levels) else { return };
        if self.sampler.mip_filter != Some(Filter::Bilinear) || self.texture.format.is_integer() {
            return;
        }
        let lod_range = [0.0, (self.texture.levels.len() - 1) as f32];
        let (mut weights, mut coarser_levels) = ([0.0; 64], [0; 64]);
        let blending_lanes = vectorize!(self.simd_level, simd => {
            weights =
                map_lanes!(lane => clamp_float(lods[lane], lod_range) - levels[lane] as i32 as f32);
            coarser_levels = map_lanes!(lane => levels[lane] + 1);
            find_lanes!(simd, lane => weights[lane] > 0.0)
        });
        if !(blending_lanes & self.lanes).is_empty() {
            let mut coarser = [[0; 64]; 4];
            self.sample_levels(
                Some(&coarser_levels),
                linear_lanes,
                buffers,
                component_mask,
                &mut coarser,
            );
            interpolate_components(self.simd_level, components, &coarser, &weights);
        }
    }

    fn find_linear_lanes(&self, lods: Option<&FloatLanes>) -> LaneMask {
        let select_lanes =
            |filter| match filter == Filter::Bilinear && !self.texture.format.is_integer() {
                true => LaneMask::ALL,
                false => LaneMask::NONE,
            };
        let SamplerState { minification, magnification, .. } = *self.sampler;
        let Some(lods) = lods.filter(|_| minification != magnification) else {
            return select_lanes(magnification);
        };
        let minifying =
            vectorize!(self.simd_level, simd => find_lanes!(simd, lane => lods[lane] > 0.0));
        minifying & select_lanes(minification) | !minifying & select_lanes(magnification)
    }

    /// Returns the finest level that each lane reads, or `None` if that is always level 0.
    pub fn select_levels(&self, lods: Option<&FloatLanes>) -> Option<Lanes> {
        let last_level = self.texture.levels.len() as u32 - 1;
        let bias = match self.sampler.mip_filter.filter(|_| last_level > 0)? {
            // A level of detail halfway between two levels selects the coarser one, also after a
            // rounding error. Mesa's gradients for `textureLod` on a 2D shadow array rely on that.
            Filter::Point => 0.500_01,
            Filter::Bilinear => 0.0,
        };
        Some(truncate_lanes(self.simd_level, lods?, bias, last_level))
    }

    fn sample_levels(
        &self,
        levels: Option<&Lanes>,
        linear_lanes: LaneMask,
        SampleBuffers { location, words, texels }: &mut SampleBuffers,
        component_mask: u32,
        components: &mut [Lanes; 4],
    ) {
        let footprint = self.find_footprint(levels, linear_lanes, location);
        let filtered_axes = if linear_lanes.is_empty() { &[] } else { footprint.taps };
        let corner_count = 1 << filtered_axes.len();
        if footprint.try_read_bytes(&mut words[..corner_count]) {
            filter_bytes(self.simd_level, words, filtered_axes, component_mask, components);
        } else if corner_count == 1 {
            footprint.read_corner(0, components);
        } else {
            for (corner, texel) in texels[..corner_count].iter_mut().enumerate() {
                footprint.read_corner(corner, texel);
            }
            filter_texels(self.simd_level, texels, filtered_axes, component_mask, components);
        }
    }

    /// Returns the taps in `levels`. A lane outside `linear_lanes` gives its second taps no weight.
    pub fn find_footprint<'a>(
        &'a self,
        levels: Option<&Lanes>,
        linear_lanes: LaneMask,
        location: &'a mut SampleLocation,
    ) -> Footprint<'a> {
        let &Self { simd_level, texture, sampler, lanes, layers, reference, .. } = self;
        location.levels.select_levels(simd_level, texture, levels, lanes);
        let taps = &mut location.taps[..texture.axis_count];
        for (axis, taps) in taps.iter_mut().enumerate() {
            let points = AxisPoints {
                coordinates: self.coordinates[axis],
                is_normalised: self.is_normalised[axis],
                offset: (self.offset[axis], self.lane_offsets.map(|offsets| &offsets[axis])),
                lengths: &location.levels.size[axis],
                mode: if texture.is_seamless(sampler) {
                    SEAMLESS_MODE
                } else {
                    sampler.address_modes[axis]
                },
                lanes,
                linear_lanes,
            };
            taps.locate_texels(simd_level, &points);
        }
        Footprint {
            simd_level,
            texture,
            sampler,
            levels: &location.levels,
            taps,
            layers,
            reference,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graphics::Sampler;

    fn sample_red_channel(settings: &str, x: f32, y: f32) -> f32 {
        let texels = [1.0, 2.0, 3.0, 11.0, 12.0, 13.0].map(|value| [value; 4]);
        let points = SamplePoints {
            texture: &Texture::of_floats(3, texels.into()).unwrap(),
            sampler: &settings.parse::<Sampler>().unwrap().into(),
            simd_level: Level::new(),
            lanes: LaneMask::ALL,
            coordinates: [&[x; 64], &[y; 64], &[0.0; 64]],
            is_normalised: [false; 3],
            offset: [0.0; 3],
            lane_offsets: None,
            layers: &[0; 64],
            reference: None,
        };
        let mut components = [[0; 64]; 4];
        points.sample_at_lods(None, &mut bytemuck::zeroed_box(), 1, &mut components);
        f32::from_bits(components[0][0])
    }

    #[test]
    fn applies_edge_modes_outside_the_texture() {
        let sample_row =
            |edge| [-1.5, -0.5, 0.5, 2.5, 3.5, 4.5].map(|x| sample_red_channel(edge, x, 0.5));
        assert_eq!(sample_row("clamp"), [1.0, 1.0, 1.0, 3.0, 3.0, 3.0]);
        assert_eq!(sample_row("wrap"), [2.0, 3.0, 1.0, 3.0, 1.0, 2.0]);
        assert_eq!(sample_row("mirror"), [2.0, 1.0, 1.0, 3.0, 3.0, 2.0]);
        assert_eq!(sample_row("border"), [0.0, 0.0, 1.0, 3.0, 0.0, 0.0]);
    }

    #[test]
    fn measures_bilinear_weights_from_texel_centres() {
        assert_eq!(sample_red_channel("bilinear", 1.5, 0.5), 2.0);
        assert_eq!(sample_red_channel("bilinear", 0.75, 1.0), 6.25);
        assert_eq!(sample_red_channel("Bilinear, WRAP", 0.0, 0.5), 2.0);
    }

    #[test]
    fn maps_non_finite_coordinates_to_valid_texels() {
        assert_eq!(sample_red_channel("bilinear", f32::INFINITY, f32::NAN), 3.0);
        assert_eq!(sample_red_channel("point", f32::NEG_INFINITY, f32::MAX), 11.0);
    }
}
