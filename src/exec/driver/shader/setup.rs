//! The launch of a graphics shader: its lanes, and the values that each starts with.

use fearless_simd::Level;

use super::binder::ShaderBinder;
use super::fetch_shader::link_fetch_shader;
use super::inputs::{InputBinder, InputValue, ShaderInputs};
use super::resources::bind_resources;
use super::stage_inputs::{bind_invocations, bind_local_memory};
use super::vertex_stage::ShaderRunner;
use crate::exec::driver::bindings::Bindings;
use crate::exec::driver::position::{InitialMasks, LoadedParameters, WavefrontPosition};
use crate::exec::error::{LaunchError, RunError};
use crate::exec::registers::{RegisterFile, VReg};
use crate::exec::simd::LaneVector;
use crate::exec::trace::DispatchSize;
use crate::graphics::{MAX_PIXELS, PixelGrid, get_pixel_centre};
use crate::lane_mask::{LaneMask, Lanes};
use crate::launch::{Launch, Work};
use crate::program::{FrontFace, Program, Stage};
use crate::vectorize::{FloatLanes, find_lanes, map_lanes, vectorize};

pub struct ShaderSetup {
    /// The number of vertices or pixels.
    pub item_count: usize,
    /// The initial local memory of each wavefront. It is empty if the stage has none.
    pub local_memory: Vec<u32>,
    stage: Stage,
    /// Maps lanes to pixels. If the launch is not a grid, the lanes fill the start of a square.
    window: PixelGrid,
    /// Whether the items are the window's pixels in row-major order, rather than the lanes in order.
    is_grid: bool,
    lanes_per_wavefront: usize,
    inputs: ShaderInputs,
    front_face: Option<FrontFace>,
}

impl ShaderSetup {
    pub fn new(
        program: &Program,
        stage: Stage,
        launch: &Launch,
        run_shader: &ShaderRunner,
        bindings: &mut Bindings,
    ) -> Result<Self, RunError> {
        let (item_count, grid) = validate_work(program, stage, launch.work)?;
        let mut binder = ShaderBinder::new(program, launch, bindings)?;
        bind_resources(&mut binder)?;
        link_fetch_shader(&mut binder, item_count)?;
        let invocations = bind_invocations(&mut binder, stage, item_count, run_shader)?;
        let local_memory = bind_local_memory(&mut binder, stage);
        let inputs = InputBinder::new(&mut binder, item_count, run_shader)
            .bind_inputs(stage, invocations)?;
        binder.finish_binding();

        let side_length = ((item_count as u32 - 1).isqrt() + 1).next_multiple_of(8);
        Ok(Self {
            item_count,
            local_memory,
            stage,
            window: grid.unwrap_or(PixelGrid { width: side_length, height: side_length }),
            is_grid: grid.is_some(),
            lanes_per_wavefront: program.chip.lanes as usize,
            inputs,
            front_face: program.shader.front_face,
        })
    }

    /// Returns the number of lanes in the launch, including helper pixels.
    pub fn count_lanes(&self) -> usize {
        if self.is_grid { self.window.get_lane_count() } else { self.item_count }
    }

    /// Returns the index in the whole launch of `lane` of the wavefront at `position`.
    fn get_launch_lane(&self, position: WavefrontPosition, lane: usize) -> usize {
        position.id.index as usize * self.lanes_per_wavefront + lane
    }

    pub fn get_dispatch_size(&self) -> DispatchSize {
        let group_count = self.count_lanes().div_ceil(self.lanes_per_wavefront) as u64;
        DispatchSize {
            stage: self.stage,
            group_count,
            wavefronts_per_group: 1,
            lds_bytes: size_of_val(&self.local_memory[..]) as u32,
        }
    }

    /// Writes the inputs of the wavefront at `position` to `registers`, and returns its masks.
    ///
    /// Helper pixels are invalid but start active, because Mesa does not set whole-quad mode for its
    /// gradients.
    pub fn initialize_wavefront(
        &self,
        simd_level: Level,
        position: WavefrontPosition,
        registers: &mut RegisterFile,
        loaded: &mut LoadedParameters,
    ) -> InitialMasks {
        let first_lane = self.get_launch_lane(position, 0);
        let lane_count = (self.count_lanes() - first_lane).min(self.lanes_per_wavefront);
        let present = LaneMask::from_count(lane_count as u32);
        // The launch is one primitive, and only its last wavefront can lack lanes.
        let has_parameters = loaded.0.replace(0).is_some();
        let mut pixels = [[0; 64]; 2];
        let inside_lanes = vectorize!(simd_level, simd => {
            pixels = self.window.list_pixels(first_lane);
            let [columns, rows] = &pixels;
            find_lanes!(simd, lane => self.window.contains_pixel([columns[lane], rows[lane]]))
        });
        let quad_lanes = present.expand_to_quads();
        for &(first_register, ref input) in &self.inputs.values {
            match input {
                InputValue::PerItem(values) if values.len() > 1 => {
                    for lane in quad_lanes.iter() {
                        let value = values[self.get_item_index(position, lane) % values.len()];
                        registers.write_vec4(first_register, lane, value);
                    }
                }
                InputValue::PerItem(_) if has_parameters && !first_register.is_gpr() => {}
                _ => vectorize!(simd_level, simd => {
                    let barycentrics = self.window.compute_barycentrics(&pixels);
                    for channel in 0..4 {
                        let values = evaluate_channel(input, channel, &pixels, &barycentrics);
                        let register = &mut registers[VReg(first_register.0 + channel as u16)];
                        LaneVector::load(simd, &values).store_mostly_unmasked(register, quad_lanes);
                    }
                }),
            }
        }
        if self.inputs.has_lane_index {
            registers[VReg::from_gpr(0, 0)] =
                std::array::from_fn(|lane| (first_lane + lane) as u32);
        }
        if let Some(face) = self.front_face {
            registers[VReg::from_gpr(face.gpr, face.chan)].fill(face.encode_facing(true));
        }
        InitialMasks { present, valid: if self.is_grid { present & inside_lanes } else { present } }
    }

    /// Returns the x and y of the pixel in `lane` for a grid, and otherwise its index in the launch.
    pub fn get_item_coordinates(&self, position: WavefrontPosition, lane: usize) -> [u32; 3] {
        let lane = self.get_launch_lane(position, lane);
        let [x, y] = if self.is_grid { self.window.get_pixel(lane) } else { [lane as u32, 0] };
        [x, y, 0]
    }

    /// Returns the index of the item in `lane`. A helper pixel reads the inputs of the nearest pixel.
    pub fn get_item_index(&self, position: WavefrontPosition, lane: usize) -> usize {
        let lane = self.get_launch_lane(position, lane);
        if self.is_grid {
            self.window.get_nearest_pixel_index(self.window.get_pixel(lane)) as usize
        } else {
            lane
        }
    }

    /// Returns [`Self::get_item_index`] of each lane. An absent lane has some valid index.
    pub fn list_item_indices(&self, simd_level: Level, position: WavefrontPosition) -> Lanes {
        let first_lane = self.get_launch_lane(position, 0);
        vectorize!(
            simd_level,
            match self.is_grid {
                true => {
                    let [columns, rows] = self.window.list_pixels(first_lane);
                    map_lanes!(lane => {
                        self.window.get_nearest_pixel_index([columns[lane], rows[lane]])
                    })
                }
                false => map_lanes!(lane => (first_lane + lane).min(self.item_count - 1) as u32),
            }
        )
    }
}

/// Returns one `channel` of `input`, which has at most one explicit value, at each of `pixels`.
#[inline(always)]
fn evaluate_channel(
    input: &InputValue,
    channel: usize,
    pixels: &[Lanes; 2],
    barycentrics @ [i, j]: &[FloatLanes; 2],
) -> Lanes {
    match (input, channel) {
        (InputValue::PerItem(values), _) => [values[0][channel]; 64],
        (InputValue::Interpolated(plane), _) => {
            map_lanes!(lane => plane.interpolate_channel(channel, [i[lane], j[lane]]))
        }
        (InputValue::Position, 0 | 1) => {
            map_lanes!(lane => get_pixel_centre(pixels[channel][lane]).to_bits())
        }
        (InputValue::Position, 2) => [0.5f32.to_bits(); 64],
        (InputValue::Position, _) => [1f32.to_bits(); 64],
        (InputValue::Barycentrics, _) => bytemuck::cast(barycentrics[channel % 2]),
    }
}

/// Returns the number of vertices or pixels in `work`, and their grid if they form one.
fn validate_work(
    program: &Program,
    stage: Stage,
    work: Work,
) -> Result<(usize, Option<PixelGrid>), LaunchError> {
    let (item_count, grid) = match (stage, work) {
        (Stage::Fetch, _) => return Err(LaunchError::StandaloneFetchShader),
        (_, Work::Wavefront) => (program.chip.lanes.into(), None),
        (_, Work::Lanes(item_count)) => (item_count.into(), None),
        (_, Work::Range(_)) => return Err(LaunchError::RangeRequiresKernel { stage }),
        (Stage::Pixel, Work::Grid { width, height }) => {
            (u64::from(width) * u64::from(height), Some(PixelGrid { width, height }))
        }
        (_, Work::Grid { width, height }) => {
            return Err(LaunchError::GridRequiresPixelShader { width, height, stage });
        }
    };
    match item_count {
        1..=MAX_PIXELS => Ok((item_count as usize, grid)),
        _ => Err(LaunchError::ShaderItemCount { item_count, limit: MAX_PIXELS }),
    }
}
