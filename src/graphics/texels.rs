//! Reads the texels that the taps of a sample select: from memory, the border or an adjacent face.

use std::array::from_fn;

use fearless_simd::Level;

use super::addressing::{AxisTaps, LevelLanes};
use super::block_compression::BLOCK_SIZE;
use super::component::{Component, NumberFormat};
use super::cube::{FACE_COUNT, find_adjacent_texel};
use super::interpolation::interpolate_components;
use super::sampler::SamplerState;
use super::texture::Texture;
use crate::lane_mask::{LaneMask, Lanes};
use crate::vectorize::{FloatLanes, map_lanes, vectorize};

/// The texels around the sample of each lane. Bit `n` of a corner's index selects the tap on axis `n`.
pub(super) struct Footprint<'a> {
    pub simd_level: Level,
    pub texture: &'a Texture,
    pub sampler: &'a SamplerState,
    pub levels: &'a LevelLanes,
    /// The taps of each axis of the texture.
    pub taps: &'a [AxisTaps],
    pub layers: &'a Lanes,
    /// The reference value for depth comparison.
    pub reference: Option<&'a FloatLanes>,
}

impl Footprint<'_> {
    /// Returns the column, row and slice of `corner`, and the lanes in which it is outside the texture.
    pub fn locate_corner(&self, corner: usize) -> ([&Lanes; 3], LaneMask) {
        let (mut position, mut border_lanes) = ([&[0; 64], &[0; 64], self.layers], LaneMask::NONE);
        for (axis, taps) in self.taps.iter().enumerate() {
            position[axis] = &taps.indices[corner >> axis & 1];
            border_lanes |= taps.border_lanes[corner >> axis & 1];
        }
        (position, border_lanes)
    }

    /// Reads the first corners into `words` without decoding them, provided that each texel is four
    /// normalised bytes that need no further processing. Returns whether that is so.
    pub fn try_read_bytes(&self, words: &mut [Lanes]) -> bool {
        let has_border = self.taps.iter().any(|taps| taps.border_lanes != [LaneMask::NONE; 2]);
        let (Some((buffer, shift)), None, false) =
            (self.texture.get_byte_texels(), self.reference, has_border)
        else {
            return false;
        };
        let mut indices = [0; 64];
        let compute_indices = |corner, indices: &mut Lanes| {
            self.levels.compute_offsets(
                self.simd_level,
                self.locate_corner(corner).0,
                shift,
                indices,
            )
        };
        match (self.levels.get_uniform_level(), self.taps, words.as_chunks_mut::<4>()) {
            // The four corners in a slice are then at fixed distances from the first.
            (Some(level), [x, y, ..], (slices, [])) if x.is_contiguous && y.is_contiguous => {
                let [right, down, _] = level.strides.map(|stride| stride >> shift);
                for (slice, words) in slices.iter_mut().enumerate() {
                    compute_indices(4 * slice, &mut indices);
                    buffer.gather_words(&indices, [0, right, down, right + down], words);
                }
            }
            _ => {
                for (corner, words) in words.iter_mut().enumerate() {
                    compute_indices(corner, &mut indices);
                    buffer.gather_words(&indices, [0], std::array::from_mut(words));
                }
            }
        }
        true
    }

    /// Reads the `components` of `corner`, after the depth comparison.
    pub fn read_corner(&self, corner: usize, components: &mut [Lanes; 4]) {
        if self.texture.is_seamless(self.sampler) {
            return self.read_seamless_corner(corner, components);
        }
        let (position, border_lanes) = self.locate_corner(corner);
        read_texels(self.simd_level, self.texture, self.levels, position, components);
        if !border_lanes.is_empty() {
            for (component, value) in components.iter_mut().zip(self.get_border_components()) {
                border_lanes.iter().for_each(|lane| component[lane] = value);
            }
        }
        self.compare_depths(components);
    }

    /// Reads a corner of a sample from a cube map, where a tap may be on an adjacent face.
    fn read_seamless_corner(&self, corner: usize, components: &mut [Lanes; 4]) {
        let (taps, tap_indices) = (self.taps, [corner & 1, corner >> 1 & 1]);
        let outside_lanes = [0, 1].map(|axis| taps[axis].border_lanes[tap_indices[axis]]);
        // For each axis, `crossing_lanes` read the adjacent face, and the others stop at the edge.
        let read_faces = |crossing_lanes: [LaneMask; 2], components: &mut [Lanes; 4]| {
            let [mut columns, mut rows] = [0, 1].map(|axis| taps[axis].indices[tap_indices[axis]]);
            let mut layers = *self.layers;
            for lane in (outside_lanes[0] | outside_lanes[1]).iter() {
                let size = self.levels.size[0][lane];
                let (mut face, mut texel) =
                    (layers[lane] % FACE_COUNT, [columns[lane], rows[lane]]);
                for axis in (0..2).filter(|&axis| outside_lanes[axis].contains_lane(lane)) {
                    texel[axis] = tap_indices[axis] as u32 * (size - 1);
                }
                if let Some(axis) =
                    crossing_lanes.iter().position(|lanes| lanes.contains_lane(lane))
                {
                    (face, texel) =
                        find_adjacent_texel(face, texel, size, axis, tap_indices[axis] == 1);
                }
                [columns[lane], rows[lane]] = texel;
                layers[lane] = layers[lane] / FACE_COUNT * FACE_COUNT + face;
            }
            let position = [&columns, &rows, &layers];
            read_texels(self.simd_level, self.texture, self.levels, position, components);
            self.compare_depths(components);
        };
        read_faces(outside_lanes, components);
        // Only three texels meet at a vertex of the cube. The fourth is assumed to be their mean.
        let vertex_lanes = outside_lanes[0] & outside_lanes[1];
        if !vertex_lanes.is_empty() && !self.texture.format.is_integer() {
            for (row_lanes, weight) in [(vertex_lanes, 1.0 / 2.0), (LaneMask::NONE, 1.0 / 3.0)] {
                let weights = from_fn(|lane| weight * f32::from(vertex_lanes.contains_lane(lane)));
                let mut texels = [[0; 64]; 4];
                read_faces([LaneMask::NONE, row_lanes], &mut texels);
                interpolate_components(self.simd_level, components, &texels, &weights);
            }
        }
    }

    /// Replaces `components` with the results of the depth comparison, if there is one.
    fn compare_depths(&self, components: &mut [Lanes; 4]) {
        let Some(reference) = self.reference else { return };
        let (format, comparison) = (self.texture.format, self.sampler.comparison);
        let is_fixed_point = format.get_component(0).number_format == NumberFormat::Normalised
            && !format.is_raw_words();
        vectorize!(self.simd_level, {
            let results = map_lanes!(lane => {
                let depth =
                    if is_fixed_point { reference[lane].clamp(0.0, 1.0) } else { reference[lane] };
                let stored = f32::from_bits(components[0][lane]);
                f32::from(comparison.test_values(depth, stored)).to_bits()
            });
            components.fill(results);
        });
    }

    /// Returns the components that the texture's swizzle maps to the border colour.
    fn get_border_components(&self) -> [u32; 4] {
        let Texture { format, swizzle, .. } = self.texture;
        from_fn(|index| {
            let channel = swizzle.iter().position(|&select| select as usize == index);
            let bits = self.sampler.border_color[channel.unwrap_or(index)];
            match format.iter_components().nth(index) {
                Some(component) if format.is_integer() && self.sampler.has_normalised_border => {
                    let max = f64::from(component.get_max_integer());
                    (f64::from(f32::from_bits(bits)) * max).round() as i64 as u32
                }
                // Cayman reads only the component's low bits (`cayman_sint8` in Mesa).
                Some(component) if format.is_integer() => {
                    Component { shift: 0, ..component }.decode_word(bits)
                }
                _ => bits,
            }
        })
    }
}

/// Reads the `components` of the texel at `position`, a column, a row and a slice, for each lane.
pub(super) fn read_texels(
    simd_level: Level,
    texture: &Texture,
    levels: &LevelLanes,
    position: [&Lanes; 3],
    components: &mut [Lanes; 4],
) {
    let Texture { buffer, format, .. } = texture;
    let mut offsets = [0; 64];
    match texture.block_format {
        None => {
            levels.compute_offsets(simd_level, position, 0, &mut offsets);
            format.gather_elements(simd_level, buffer, &offsets, components);
        }
        Some(block_format) => {
            let [columns, rows, slices] = position;
            let [x, y] = [columns, rows].map(|indices| indices.map(|index| index / BLOCK_SIZE));
            levels.compute_offsets(simd_level, [&x, &y, slices], 0, &mut offsets);
            *components = block_format.gather_texels(buffer, &offsets, [columns, rows]);
        }
    }
    format.decode_lanes(simd_level, components);
}
