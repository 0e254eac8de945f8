//! Everything that the driver prepares before a launch.

use fearless_simd::{Level, Simd};

use super::abi::{amd, llvm};
use super::bindings::{Bindings, ConstantReads};
use super::compute::ComputeSetup;
use super::draw::{DrawSetup, bind_stage_resources};
use super::export_store::ExportStore;
use super::position::{InitialMasks, LoadedParameters, WavefrontPosition};
use super::shader::{ShaderRunner, ShaderSetup};
use crate::chip::Chip;
use crate::control::ControlConstants;
use crate::exec::error::{LaunchError, RegisterKind, RunError};
use crate::exec::export_sink::ExportBlock;
use crate::exec::registers::{AffineForm, GprSet, RegisterFile, VReg};
use crate::exec::trace::DispatchSize;
use crate::graphics::DATA_SHARE_WORDS;
use crate::isa::cf::export;
use crate::isa::{CfFlags, FetchOp, Instruction};
use crate::lane_mask::LaneMask;
use crate::launch::{Launch, Work};
use crate::program::{Convention, Program, Stage};

/// Mesa's loop constant: 4,095 iterations from index 0 in steps of 1. `LOOP_START_DX10` reads it as
/// 16,781,311 iterations.
const DEFAULT_LOOP_CONSTANT: u32 = 0x0100_0fff;
/// The largest value of `SQ_GSVS_RING_ITEMSIZE`.
const MAX_RING_ITEM_WORDS: u32 = 0x7fff;

pub struct LaunchSetup {
    pub chip: &'static Chip,
    pub convention: Convention,
    pub simd_level: Level,
    pub size: DispatchSize,
    pub stage: StageSetup,
    pub bindings: Bindings,
    pub control_constants: ControlConstants,
    /// The number of bytes of local memory that a work-group may access.
    pub lds_limit: u32,
    /// Bit `n` is set if the program contains an export with `TYPE` n.
    pub export_types: u8,
    /// The `TYPE` of which each wavefront must execute an `EXPORT_DONE`, if it must export.
    pub required_export: Option<u32>,
    /// Whether the program is a kernel that a compiler has built from typed source.
    pub has_signature: bool,
    pub export_store: ExportStore,
    preloads: Vec<RegisterPreload>,
}

/// The part of the setup that differs between kernels and graphics shaders.
pub enum StageSetup {
    Compute(ComputeSetup),
    Shader(ShaderSetup),
    Draw(DrawSetup),
}

/// The initial value of a GPR or pixel parameter that the launch specifies.
struct RegisterPreload {
    /// The register of the x channel.
    first_register: VReg,
    /// One value for each item, or a single value for all lanes.
    values: Vec<[u32; 4]>,
}

impl StageSetup {
    /// Returns the global id of the work-item in `lane`, the x and y of its pixel, or the index of
    /// its vertex.
    pub fn get_item_coordinates(&self, position: WavefrontPosition, lane: usize) -> [u32; 3] {
        match self {
            Self::Compute(compute) => compute.get_global_id(position, lane),
            Self::Shader(shader) => shader.get_item_coordinates(position, lane),
            Self::Draw(draw) => draw.get_item_coordinates(position, lane),
        }
    }

    /// Returns the first words of the local memory of work-group `group` when it starts.
    #[inline(always)]
    pub fn get_initial_lds(&self, group: u64) -> &[u32] {
        match self {
            Self::Compute(_) => &[],
            Self::Shader(shader) => &shader.local_memory,
            Self::Draw(draw) => draw.get_initial_lds(group),
        }
    }

    /// Returns the number of words that each lane may write to the ring of `stream`.
    pub fn get_ring_item_size(&self, stream: u32) -> u32 {
        match self {
            Self::Draw(draw) => {
                draw.get_invocations().map_or(0, |batch| batch.ring_item_sizes[stream as usize])
            }
            _ => MAX_RING_ITEM_WORDS,
        }
    }

    /// Returns the value of [`LaunchSetup::required_export`] for `program`.
    fn find_required_export(&self, program: &Program) -> Option<u32> {
        match self {
            Self::Compute(_) => None,
            Self::Draw(draw) => match draw.get_invocations() {
                Some(batch) => batch.is_rasterized.then_some(export::POSITION),
                None => Some(export::PIXEL),
            },
            Self::Shader(shader) if shader.get_dispatch_size().stage == Stage::Pixel => {
                Some(export::PIXEL)
            }
            Self::Shader(_) => (!program.feeds_later_stage()).then_some(export::POSITION),
        }
    }

    /// Returns the number of work-items, vertices or pixels in the launch.
    pub fn count_items(&self) -> usize {
        match self {
            Self::Compute(compute) => compute.count_items(),
            Self::Shader(shader) => shader.item_count,
            Self::Draw(draw) => draw.items.count_lanes(),
        }
    }

    /// Returns whether a quad can have both present and absent lanes.
    pub fn has_partial_quad(&self) -> bool {
        match self {
            Self::Shader(shader) => !shader.count_lanes().is_multiple_of(4),
            Self::Draw(draw) => draw.get_invocations().is_some(),
            Self::Compute(_) => true,
        }
    }

    /// Returns the index into the launch's inputs and exports for `lane`, which must be present.
    pub fn get_item_index(&self, position: WavefrontPosition, lane: usize) -> usize {
        match self {
            Self::Compute(compute) => compute.get_item_index(position, lane),
            Self::Shader(shader) => shader.get_item_index(position, lane),
            Self::Draw(draw) => draw.get_launch_lane(position, lane),
        }
    }
}

impl LaunchSetup {
    /// Validates `launch` and binds its inputs. `run_shader` runs the vertex shader that is paired
    /// with a pixel shader, if its exports are required.
    pub fn new(
        program: &Program,
        launch: &Launch,
        simd_level: Level,
        run_shader: &ShaderRunner,
    ) -> Result<Self, RunError> {
        let mut bindings = Bindings::from_launch(launch)?;
        let draw_inputs = launch.graphics.draw.as_ref();
        if let Some(inputs) = draw_inputs {
            bind_stage_resources(inputs, launch.fetch_shader.as_ref(), &mut bindings)?;
        }
        let (size, lds_limit, stage) = match select_stage(program, launch) {
            _ if let Some(items) = draw_inputs.and_then(|inputs| inputs.items.as_ref()) => {
                let draw = DrawSetup::new(program, items);
                let size = draw.get_dispatch_size();
                (size, size.lds_bytes, StageSetup::Draw(draw))
            }
            Stage::Compute => {
                let compute = ComputeSetup::new(program, launch, &mut bindings)?;
                (compute.size, compute.lds_limit, StageSetup::Compute(compute))
            }
            stage => {
                let shader = ShaderSetup::new(program, stage, launch, run_shader, &mut bindings)?;
                let size = shader.get_dispatch_size();
                (size, size.lds_bytes, StageSetup::Shader(shader))
            }
        };
        if draw_inputs.is_none() {
            bindings.bind_remaining_constant_resources()?;
            if program.has_fetch(FetchOp::GDS) {
                let mut words = launch.graphics.data_share.clone();
                words.resize(DATA_SHARE_WORDS, 0);
                bindings.data_share =
                    Some(bindings.add_driver_buffer("the global data share".into(), words)?);
            }
        }
        let exports = program.control_flow().filter(|(_, inst)| inst.is(CfFlags::EXPORT));
        Ok(Self {
            chip: program.chip,
            convention: program.convention,
            simd_level,
            export_store: ExportStore::default(),
            has_signature: program.signature.is_some(),
            preloads: collect_preloads(launch, stage.count_items())?,
            required_export: stage.find_required_export(program),
            size,
            stage,
            bindings,
            control_constants: resolve_control_constants(program, launch),
            lds_limit,
            export_types: exports.fold(0, |types, (_, inst)| types | 1 << inst.get(export::TYPE)),
        })
    }

    /// Rejects a launch that lacks an argument that `program` reads, according to `reads`. Adds a
    /// note for the first read of any other unbound constant.
    pub fn validate_constant_reads(
        &mut self,
        program: &Program,
        launch: &Launch,
        reads: &ConstantReads,
    ) -> Result<(), RunError> {
        if let StageSetup::Compute(compute) = &self.stage
            && let Some(end_dword) = compute.unvalidated_arguments_end
        {
            llvm::validate_argument_reads(program, reads, end_dword, launch.args.len())?;
        }
        let is_unbound = |&&(bank, dword): &&_| self.bindings.get_constant(bank, dword).is_none();
        let Some(&(bank, dword)) = reads.iter().find(is_unbound) else { return Ok(()) };
        if self.convention == Convention::Amd {
            amd::check_unbound_read(bank, dword)?;
        }
        let (location, option) = match bank {
            Some(bank) => (format!("constant buffer {bank}"), format!("--const {bank}=DATA")),
            None => ("the constant registers".into(), "--cfile DATA".into()),
        };
        self.bindings.notes.push(format!(
            "the program reads constant {} of {location}, which was not given and holds poison; set it with {option}",
            dword / 4
        ));
        Ok(())
    }

    /// Returns whether [`Self::initialize_wavefront`] sets `register` in every lane if it is live.
    pub fn is_always_initialized(&self, register: VReg) -> bool {
        matches!(self.stage, StageSetup::Compute(_)) && ComputeSetup::is_id_register(register)
    }

    /// Adds `blocks` to the results of the launch.
    pub fn store_exports(&self, blocks: &[ExportBlock]) {
        let (simd_level, group_size) = (self.simd_level, self.size.wavefronts_per_group);
        let list_items = |block: &ExportBlock| {
            let position = WavefrontPosition::from_index(block.wavefront_index, group_size);
            if let StageSetup::Shader(shader) = &self.stage {
                return shader.list_item_indices(simd_level, position);
            }
            let mut items = [0; 64];
            for lane in block.lanes.iter() {
                items[lane] = self.stage.get_item_index(position, lane) as u32;
            }
            items
        };
        self.export_store.store_blocks(simd_level, blocks, self.stage.count_items(), list_items);
    }

    /// Returns the members of `live_gprs` that are affine in every new wavefront, in ascending order.
    pub fn list_affine_gprs(&self, live_gprs: &GprSet) -> Vec<(VReg, AffineForm)> {
        match &self.stage {
            StageSetup::Compute(compute) if self.preloads.is_empty() => {
                compute.iter_affine_ids().filter(|&(gpr, _)| live_gprs.contains(gpr)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Writes the initial `registers` of the wavefront at `position`, and returns its masks.
    /// `live_gprs` are the GPRs that the program may read before it writes them.
    #[inline(always)]
    pub fn initialize_wavefront<S: Simd>(
        &self,
        simd: S,
        position: WavefrontPosition,
        registers: &mut RegisterFile,
        live_gprs: &GprSet,
        loaded: &mut LoadedParameters,
    ) -> InitialMasks {
        let masks = match &self.stage {
            StageSetup::Compute(compute) => {
                compute.initialize_wavefront(simd, position, registers, live_gprs)
            }
            StageSetup::Shader(shader) => {
                shader.initialize_wavefront(self.simd_level, position, registers, loaded)
            }
            StageSetup::Draw(draw) => {
                draw.initialize_wavefront(self.simd_level, position, registers, loaded)
            }
        };
        for RegisterPreload { first_register, values } in &self.preloads {
            let is_uniform = values.len() == 1;
            for lane in if is_uniform { LaneMask::ALL } else { masks.present }.iter() {
                let item = if is_uniform { 0 } else { self.stage.get_item_index(position, lane) };
                registers.write_vec4(*first_register, lane, values[item]);
            }
        }
        masks
    }
}

/// Returns the stage to run `program` as. A program that declares none is a kernel, unless it exports
/// and `launch` has no work sizes.
fn select_stage(program: &Program, launch: &Launch) -> Stage {
    let is_kernel = program.stage.is_none() && matches!(launch.work, Work::Range(_));
    program.likely_stage().filter(|_| !is_kernel).unwrap_or(Stage::Compute)
}

fn resolve_control_constants(program: &Program, launch: &Launch) -> ControlConstants {
    let loops: [Option<u32>; 32] = std::array::from_fn(|index| {
        let sources = [&launch.loop_constants, &program.shader.loop_constants];
        sources.into_iter().find_map(|constants| constants.get(&(index as u32))).copied()
    });
    ControlConstants {
        booleans: launch.bool_constants,
        loops: loops.map(|constant| constant.unwrap_or(DEFAULT_LOOP_CONSTANT)),
        assumed_loops: (0..32).map(|index| u32::from(loops[index].is_none()) << index).sum(),
    }
}

fn collect_preloads(
    launch: &Launch,
    item_count: usize,
) -> Result<Vec<RegisterPreload>, LaunchError> {
    let gprs = launch.gprs.iter().map(|entry| (RegisterKind::Gpr, entry));
    let parameters = launch.params.iter().map(|entry| (RegisterKind::Parameter, entry));
    let create_preload = |(kind, (&index, words)): (_, (_, &Vec<u32>))| {
        let first_register = match kind {
            RegisterKind::Gpr if index < VReg::GPR_COUNT => VReg::from_gpr(index, 0),
            RegisterKind::Parameter if index < VReg::PARAMETER_COUNT => {
                VReg::from_parameter(index, 0, 0)
            }
            _ => return Err(LaunchError::RegisterIndex { kind, index }),
        };
        let value_count = words.len();
        if value_count != 4 && value_count < item_count * 4 {
            return Err(LaunchError::RegisterValueCount { kind, index, value_count, item_count });
        }
        Ok(RegisterPreload { first_register, values: words.as_chunks().0.to_vec() })
    };
    gprs.chain(parameters).map(create_preload).collect()
}
