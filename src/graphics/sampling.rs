//! The semantics of each texture instruction.

use std::array::from_fn;

use fearless_simd::Level;

use super::addressing::{LevelLanes, truncate_lanes};
use super::cube::{CubePoint, FACE_COUNT};
use super::filtering::{SampleBuffers, SamplePoints};
use super::lod::compute_lods;
use super::sampler::SamplerState;
use super::texels::read_texels;
use super::texture::Texture;
use super::texture_fetch::{LodSource, TextureFetch, TextureOperation};
use super::texture_state::{TextureState, compute_gradients};
use crate::chip::Isa;
use crate::lane_mask::{LaneMask, Lanes};
use crate::vectorize::{FloatLanes, clamp_float, find_lanes, map_lanes, vectorize};

const ZEROS: &Lanes = &[0; 64];

/// The inputs of an instruction that reads a texture.
pub(crate) struct TextureOperands<'a> {
    pub simd_level: Level,
    pub texture: &'a Texture,
    pub sampler: &'a SamplerState,
    /// The swizzled source register, in all lanes.
    pub coordinates: [&'a Lanes; 4],
    pub state: &'a TextureState,
    /// The lanes that execute the instruction.
    pub lanes: LaneMask,
}

/// The texel that contains the coordinates of each of `lanes`.
pub(crate) struct TexelReads<'a> {
    pub levels: &'a LevelLanes,
    /// The column, the row and the slice.
    pub position: [&'a Lanes; 3],
    pub lanes: LaneMask,
}

/// The memory in which one thread executes texture instructions.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(crate) struct TextureUnit {
    results: [Lanes; 4],
    buffers: SampleBuffers,
}

impl TextureUnit {
    /// Executes `fetch` if it has no texture. Returns a gradient, or else zeros.
    pub fn execute_without_texture(
        &mut self,
        fetch: &TextureFetch,
        coordinates: [&Lanes; 4],
        state: &mut TextureState,
        lanes: LaneMask,
    ) -> [&Lanes; 4] {
        match fetch.operation {
            TextureOperation::Gradient { lane_stride, is_fine } => {
                for channel in (0..4).filter(|channel| fetch.channel_mask >> channel & 1 != 0) {
                    self.results[channel] =
                        compute_gradients(coordinates[channel], lane_stride, is_fine);
                }
                return self.results.each_ref();
            }
            TextureOperation::SetState(op) => state.record_operands(op, coordinates, lanes),
            _ => {}
        }
        [ZEROS; 4]
    }

    /// Returns the four result channels of `fetch`, which reads a texture. Only those that it writes are
    /// specified, in the lanes of `operands`. If it reads texels, it passes them to `observe_reads`.
    pub fn execute_fetch(
        &mut self,
        fetch: &TextureFetch,
        operands: &TextureOperands,
        observe_reads: Option<&mut dyn FnMut(TexelReads)>,
    ) -> [&Lanes; 4] {
        let (Self { results, buffers }, texture) = (self, operands.texture);
        match fetch.operation {
            TextureOperation::Load => load_texels(fetch, operands, buffers, observe_reads, results),
            TextureOperation::Size | TextureOperation::SampleCount => {
                let is_size = fetch.operation == TextureOperation::Size;
                let levels = if is_size { operands.coordinates[0] } else { ZEROS };
                *results = from_fn(|channel| match (channel, texture.layer_count) {
                    (3, _) => [if is_size { texture.levels.len() as u32 } else { 1 }; 64],
                    (2, Some(count)) if texture.is_cube => [count / FACE_COUNT; 64],
                    (_, Some(count)) if channel >= texture.axis_count => [count; 64],
                    _ => levels.map(|level| texture.get_level(level).size[channel]),
                });
            }
            TextureOperation::Lod => {
                let last_level = match operands.sampler.mip_filter {
                    Some(_) => (texture.levels.len() - 1) as f32,
                    None => 0.0,
                };
                let lods = compute_biased_lods(fetch, operands);
                let clamped =
                    clamp_lods(operands, &lods).map(|lod| clamp_float(lod, [0.0, last_level]));
                // The manual has the reverse order. Mesa swaps the two, and passes tests on cards.
                *results = bytemuck::cast([lods, clamped, [0.0; 64], [0.0; 64]]);
            }
            _ => sample_texture(fetch, operands, buffers, observe_reads, results),
        }
        match fetch.operation {
            TextureOperation::Sample | TextureOperation::Load => {
                from_fn(|channel| texture.select_channel(results, channel))
            }
            _ => results.each_ref(),
        }
    }
}

/// Executes a sample, a gather or a query of the weights.
fn sample_texture(
    fetch: &TextureFetch,
    operands: &TextureOperands,
    buffers: &mut SampleBuffers,
    observe_reads: Option<&mut dyn FnMut(TexelReads)>,
    results: &mut [Lanes; 4],
) {
    let &TextureOperands { simd_level, texture, sampler, coordinates, state, lanes } = operands;
    let get_floats = |index: usize| -> &FloatLanes { bytemuck::cast_ref(coordinates[index]) };
    let mut points = SamplePoints {
        simd_level,
        texture,
        sampler,
        lanes,
        coordinates: from_fn(get_floats),
        is_normalised: fetch.is_normalised,
        offset: fetch.offset.unwrap_or_default(),
        lane_offsets: state.offsets.as_deref().filter(|_| fetch.offset.is_none()),
        layers: ZEROS,
        reference: fetch.reference_index.map(get_floats),
    };
    let (layers, face_coordinates);
    if let Some(layer_count) = texture.layer_count {
        if texture.is_cube {
            (layers, face_coordinates) = locate_on_cube(operands, layer_count);
            points.coordinates[..2].copy_from_slice(&face_coordinates.each_ref());
        } else {
            // If z holds the reference value, the layer of a one-dimensional array is in y.
            let layer_index = if fetch.reference_index == Some(2) { 1 } else { 2 };
            layers = truncate_lanes(simd_level, get_floats(layer_index), 0.5, layer_count - 1);
        }
        points.layers = &layers;
    }
    let has_mipmaps = texture.levels.len() > 1 && sampler.mip_filter.is_some();
    let (mut lods, clamped_lods) = (None, &mut None);
    if has_mipmaps || sampler.minification != sampler.magnification {
        lods = Some(
            &*clamped_lods.insert(clamp_lods(operands, &compute_biased_lods(fetch, operands))),
        );
    }
    if let Some(observe_reads) = observe_reads.filter(|_| fetch.reads_texels()) {
        let levels = points.select_levels(lods);
        let footprint =
            points.find_footprint(levels.as_ref(), LaneMask::NONE, &mut buffers.location);
        let (position, border_lanes) = footprint.locate_corner(0);
        observe_reads(TexelReads {
            levels: footprint.levels,
            position,
            lanes: lanes & !border_lanes,
        });
    }
    match fetch.operation {
        TextureOperation::Gather { channel } => {
            // Cayman uses OpenGL's texel order. The order of the older chips follows from Mesa's
            // swizzle for them.
            let order = if fetch.isa == Isa::Cayman { [2, 3, 1, 0] } else { [1, 2, 3, 0] };
            // An integer format forces point sampling, which omits the shift by half a texel
            // (`r600_nir_lower_int_tg4` in Mesa).
            if texture.format.is_integer() {
                points.offset = points.offset.map(|texels| texels + 0.5);
            }
            let footprint = points.find_footprint(None, LaneMask::ALL, &mut buffers.location);
            let mut components = [[0; 64]; 4];
            for (result, corner) in results.iter_mut().zip(order) {
                footprint.read_corner(corner, &mut components);
                *result = *texture.select_channel(&components, channel);
            }
        }
        TextureOperation::Weights => {
            let taps = points.find_footprint(None, LaneMask::ALL, &mut buffers.location).taps;
            *results =
                from_fn(|axis| taps.get(axis).map_or(*ZEROS, |taps| bytemuck::cast(taps.weights)));
        }
        _ => {
            let channels = (0..4).filter(|&channel| fetch.channel_mask >> channel & 1 != 0);
            let component_mask =
                channels.fold(0, |mask, channel| mask | 1 << texture.swizzle[channel]);
            points.sample_at_lods(lods, buffers, component_mask, results);
        }
    }
}

/// Returns the layer of each lane in a cube map with `layer_count` layers, and its s and t there.
fn locate_on_cube(operands: &TextureOperands, layer_count: u32) -> (Lanes, [FloatLanes; 2]) {
    let (mut layers, [mut s, mut t]) = ([0; 64], [[0.0; 64]; 2]);
    let base_indices = operands.state.cube_indices.as_deref().unwrap_or(ZEROS);
    for lane in 0..64 {
        let CubePoint { cube_index, face, position } = read_cube_point(operands.coordinates, lane);
        let cube_index = cube_index.saturating_add(base_indices[lane]);
        layers[lane] = cube_index.min(layer_count / FACE_COUNT - 1) * FACE_COUNT + face;
        [s[lane], t[lane]] = position;
    }
    (layers, [s, t])
}

fn read_cube_point(coordinates: [&Lanes; 4], lane: usize) -> CubePoint {
    CubePoint::from_coordinates(from_fn(|axis| f32::from_bits(coordinates[axis][lane])))
}

/// Executes `LD`. A texel outside the texture has zeros as its `components`.
fn load_texels(
    fetch: &TextureFetch,
    &TextureOperands { simd_level, texture, coordinates, lanes, .. }: &TextureOperands,
    buffers: &mut SampleBuffers,
    observe_reads: Option<&mut dyn FnMut(TexelReads)>,
    components: &mut [Lanes; 4],
) {
    let levels = &mut buffers.location.levels;
    levels.select_levels(simd_level, texture, Some(coordinates[3]), lanes);
    let (mut position, mut outside_lanes) = ([[0; 64]; 3], LaneMask::NONE);
    for (axis, indices) in position.iter_mut().enumerate() {
        let layer_count = texture.layer_count.filter(|_| axis == 2);
        if axis >= texture.axis_count && layer_count.is_none() {
            continue;
        }
        let offset = fetch.offset.map_or(0, |offset| (offset[axis] * 2.0) as i32 >> 1);
        outside_lanes |= vectorize!(simd_level, simd => {
            *indices = map_lanes!(lane => coordinates[axis][lane].wrapping_add_signed(offset));
            let lengths = &levels.size[axis];
            find_lanes!(simd, lane => indices[lane] >= layer_count.unwrap_or(lengths[lane]))
        });
    }
    let position = position.each_ref();
    if let Some(observe_reads) = observe_reads {
        observe_reads(TexelReads { levels, position, lanes: lanes & !outside_lanes });
    }
    read_texels(simd_level, texture, levels, position, components);
    for component in components {
        (outside_lanes & lanes).iter().for_each(|lane| component[lane] = 0);
    }
}

fn clamp_lods(operands: &TextureOperands, lods: &FloatLanes) -> FloatLanes {
    let range = [operands.sampler.min_lod, operands.sampler.max_lod];
    vectorize!(operands.simd_level, map_lanes!(lane => clamp_float(lods[lane], range)))
}

/// Returns the level of detail with its biases, relative to the texture's first level.
fn compute_biased_lods(fetch: &TextureFetch, operands: &TextureOperands) -> FloatLanes {
    let &TextureOperands { simd_level, texture, sampler, coordinates, state, .. } = operands;
    let scales: [f32; 3] = from_fn(|axis| match fetch.is_normalised[axis] {
        true => texture.levels[0].size[axis] as f32,
        false => 1.0,
    });
    let lods: FloatLanes = match (fetch.lod_source, &state.gradients) {
        (LodSource::Quad, _) => {
            let gradients = compute_quad_gradients(operands, scales);
            bytemuck::cast(
                compute_lods(simd_level, &gradients, texture.axis_count).map(|lod| [lod; 4]),
            )
        }
        (LodSource::Gradients, Some(gradients)) => {
            let gradients = gradients.each_ref().map(|components| {
                from_fn(|axis| components[axis].map(|bits| f32::from_bits(bits) * scales[axis]))
            });
            compute_lods(simd_level, &gradients, texture.axis_count)
        }
        _ => [0.0; 64],
    };
    let w = if fetch.adds_w_to_lod { coordinates[3] } else { ZEROS };
    let biases = [sampler.lod_bias, fetch.lod_bias];
    vectorize!(
        simd_level,
        map_lanes!(lane => lods[lane] + f32::from_bits(w[lane]) + biases[0] + biases[1])
    )
}

/// Returns the horizontal and the vertical gradient of each coordinate in each quad, times `scales`.
fn compute_quad_gradients(operands: &TextureOperands, scales: [f32; 3]) -> [[[f32; 16]; 3]; 2] {
    let &TextureOperands { simd_level, texture, coordinates, .. } = operands;
    let mut axes: [&[[f32; 4]; 16]; 3] = from_fn(|axis| bytemuck::cast_ref(coordinates[axis]));
    let unfolded: [[[f32; 4]; 16]; 2];
    if texture.is_cube {
        // Distances across an edge are assumed to follow the cube's surface.
        let points: [_; 64] = from_fn(|lane| read_cube_point(coordinates, lane));
        let points: [_; 64] = from_fn(|lane| points[lane].unfold_onto_face(points[lane & !3].face));
        unfolded = from_fn(|axis| bytemuck::cast(points.map(|point| point[axis])));
        axes[..2].copy_from_slice(&unfolded.each_ref());
    }
    let mut gradients = [[[0.0; 16]; 3]; 2];
    vectorize!(simd_level, {
        for (axis, quads) in axes.into_iter().enumerate().take(texture.axis_count) {
            let [mut horizontal, mut vertical] = [[0.0; 16]; 2];
            for (index, [first, right, below, _]) in quads.iter().enumerate() {
                horizontal[index] = (right - first) * scales[axis];
                vertical[index] = (below - first) * scales[axis];
            }
            (gradients[0][axis], gradients[1][axis]) = (horizontal, vertical);
        }
    });
    gradients
}
