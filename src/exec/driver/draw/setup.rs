//! Assigns the invocations or quads of a draw's stage to wavefronts.

use fearless_simd::Level;

use super::pixel_inputs::WavefrontQuads;
use crate::exec::driver::position::{InitialMasks, LoadedParameters, WavefrontPosition};
use crate::exec::registers::{RegisterFile, VReg};
use crate::exec::trace::DispatchSize;
use crate::graphics::{DrawItems, Invocation, InvocationBatch, collect_coverage};
use crate::lane_mask::LaneMask;
use crate::program::{Program, Stage};

pub struct DrawSetup {
    pub items: DrawItems,
    stage: Stage,
    lanes_per_wavefront: usize,
    /// Whether the chip interpolates a pixel shader's inputs before the shader starts.
    preinterpolates: bool,
}

impl DrawSetup {
    pub fn new(program: &Program, items: &DrawItems) -> Self {
        Self {
            items: items.clone(),
            stage: program.stage.unwrap_or(Stage::Vertex),
            lanes_per_wavefront: program.chip.lanes as usize,
            preinterpolates: program.isa() < crate::chip::Isa::Evergreen,
        }
    }

    pub fn get_dispatch_size(&self) -> DispatchSize {
        DispatchSize {
            stage: self.stage,
            group_count: self.items.count_lanes().div_ceil(self.lanes_per_wavefront) as u64,
            wavefronts_per_group: 1,
            lds_bytes: size_of_val(self.get_initial_lds(0)) as u32,
        }
    }

    /// Returns the inputs of a stage that precedes the rasteriser.
    pub fn get_invocations(&self) -> Option<&InvocationBatch> {
        match &self.items {
            DrawItems::Invocations(batch) => Some(batch),
            DrawItems::Pixels(_) => None,
        }
    }

    pub fn get_initial_lds(&self, wavefront_index: u64) -> &[u32] {
        let words = self
            .get_invocations()
            .and_then(|batch| batch.local_memory.get(wavefront_index as usize));
        words.map_or(&[], |words| words)
    }

    /// Returns the index in the whole launch of `lane` of the wavefront at `position`.
    pub fn get_launch_lane(&self, position: WavefrontPosition, lane: usize) -> usize {
        position.id.index as usize * self.lanes_per_wavefront + lane
    }

    /// Returns the x and y of the pixel in `lane`, or the ids of its invocation.
    pub fn get_item_coordinates(&self, position: WavefrontPosition, lane: usize) -> [u32; 3] {
        let coordinates = self.items.get_coordinates(self.get_launch_lane(position, lane));
        let [x, y] = coordinates.unwrap_or_default();
        [x, y, 0]
    }

    /// Writes the inputs of the wavefront at `position` to `registers`, and returns its masks.
    pub fn initialize_wavefront(
        &self,
        simd_level: Level,
        position: WavefrontPosition,
        registers: &mut RegisterFile,
        loaded: &mut LoadedParameters,
    ) -> InitialMasks {
        let first_lane = self.get_launch_lane(position, 0);
        let lane_count = (self.items.count_lanes() - first_lane).min(self.lanes_per_wavefront);
        match &self.items {
            DrawItems::Invocations(batch) => {
                let mut present = LaneMask::NONE;
                for (lane, invocation) in batch.lanes[first_lane..][..lane_count].iter().enumerate()
                {
                    let Some(Invocation { r0, r1, .. }) = *invocation else { continue };
                    present |= LaneMask::from_lane(lane);
                    registers.write_vec4(VReg::from_gpr(0, 0), lane, r0);
                    r1.into_iter()
                        .for_each(|r1| registers.write_vec4(VReg::from_gpr(1, 0), lane, r1));
                }
                InitialMasks { present, valid: present }
            }
            DrawItems::Pixels(batch) => {
                let quads = &batch.quads[first_lane / 4..][..lane_count / 4];
                let inputs = WavefrontQuads { simd_level, batch, quads };
                match self.preinterpolates {
                    true => inputs.interpolate_gprs(registers),
                    false => inputs.load_parameters(registers, loaded),
                }
                inputs.load_system_values(registers);
                InitialMasks {
                    present: LaneMask::from_count(lane_count as u32),
                    valid: collect_coverage(quads),
                }
            }
        }
    }
}
