//! The state of one wavefront that both engines share.

use super::trace_recorder::{Progress, TraceRecorder};
use crate::control::{ControlState, LaneExits, StackFrame};
use crate::exec::driver::{LoadedParameters, StageSetup, WavefrontPosition};
use crate::exec::ir::ConstantPool;
use crate::exec::observer::{Masks, OpenFrame, WaveView};
use crate::exec::registers::{RegisterFile, VReg};
use crate::exec::sanitizer::{ShadowVector, WavefrontShadow};
use crate::exec::simd::Lanes;
use crate::finding::WaveId;
use crate::graphics::TextureState;
use crate::lane_mask::LaneMask;
use crate::stack::Nest;

pub struct Wavefront<'a> {
    pub position: WavefrontPosition,
    pub progress: Progress,
    /// The step count at which the wavefront reaches its next safepoint.
    pub next_safepoint: u64,
    pub control: ControlState,
    /// The lanes that the current ALU clause removes when it ends.
    pub lane_exits: LaneExits<LaneMask>,
    /// `CF_IDX0` and `CF_IDX1`.
    pub cf_indices: [u32; 2],
    /// Cayman's `CLAUSE_GLOBAL`. A clause that uses it first sets it to poison.
    pub clause_global: u32,
    /// The size in bytes from the latest `SET_LDS_SIZE`, or `u32::MAX` before the first.
    pub lds_size: u32,
    /// Whether the observer receives the wavefront's events.
    pub is_observed: bool,
    /// The number of completed CF instructions. It is correct only in an observed run.
    pub step_index: u64,
    /// `None` unless the sanitizers check the launch.
    pub shadow: Option<Box<WavefrontShadow>>,
    pub registers: RegisterFile<'a>,
    pub loaded_parameters: LoadedParameters,
    /// The scratch memory and the reduction buffer, each up to the highest element written. An element
    /// has four words for each lane.
    pub scratch: [Vec<[[u32; 4]; 64]>; 2],
    pub(crate) texture_state: TextureState,
    /// For each lane, hashes of the operands of `SET_GRADIENTS_H`, `SET_GRADIENTS_V` and
    /// `SET_CUBEMAP_INDEX`. They are kept only with `Options::hashes_texture_operands`.
    pub operand_hashes: Option<Box<[[u32; 3]; 64]>>,
    /// Bit `n` is set once an `EXPORT_DONE` with `TYPE` n has executed.
    pub finished_export_types: u8,
    /// One entry for each stream, once a geometry shader has executed an emit or a cut.
    pub streams: Vec<StreamProgress>,
    pub recorder: TraceRecorder,
}

/// The progress of each lane of a geometry shader in one stream.
#[derive(Clone, Copy)]
pub struct StreamProgress {
    pub vertex_counts: Lanes,
    /// The lanes whose next vertex continues a strip.
    pub open_strips: LaneMask,
}

impl<'a> Wavefront<'a> {
    pub fn new(mut registers: RegisterFile<'a>, constant_pool: &ConstantPool) -> Self {
        constant_pool.iter().for_each(|(bits, register)| registers[register].fill(bits));
        Self {
            position: WavefrontPosition::default(),
            progress: Progress::default(),
            next_safepoint: 0,
            control: ControlState::default(),
            lane_exits: LaneExits::default(),
            cf_indices: [0; 2],
            clause_global: 0,
            lds_size: u32::MAX,
            is_observed: false,
            step_index: 0,
            shadow: None,
            registers,
            loaded_parameters: LoadedParameters::default(),
            scratch: Default::default(),
            texture_state: TextureState::default(),
            operand_hashes: None,
            finished_export_types: 0,
            streams: Vec::new(),
            recorder: TraceRecorder::default(),
        }
    }

    /// Reuses the state for the wavefront at `position`. The caller sets the registers and the masks.
    #[inline]
    pub fn restart_at(&mut self, position: WavefrontPosition) {
        (self.position, self.progress) = (position, Progress::default());
        (self.lane_exits, self.cf_indices) = (LaneExits::default(), [0; 2]);
        (self.texture_state, self.operand_hashes) = (TextureState::default(), None);
        (self.finished_export_types, self.step_index) = (0, 0);
        self.lds_size = u32::MAX;
        self.scratch.iter_mut().for_each(Vec::clear);
        self.streams.clear();
    }

    /// Returns the offset that `index_mode` adds to a resource id: a CF index for 1 or 2, otherwise 0.
    pub fn get_index_offset(&self, index_mode: u32) -> u32 {
        if matches!(index_mode, 1 | 2) { self.cf_indices[index_mode as usize - 1] } else { 0 }
    }

    /// Returns `gpr`, plus the loop index if `is_relative`. A result beyond the GPRs selects `R0`.
    pub fn resolve_gpr(&self, gpr: u32, is_relative: bool) -> u32 {
        let offset = if is_relative { self.control.get_loop_index() } else { 0 };
        Some(gpr.wrapping_add_signed(offset)).filter(|&gpr| gpr < VReg::GPR_COUNT).unwrap_or(0)
    }

    /// Returns the unset bits of `register`. There are none without the sanitizers.
    #[inline]
    pub fn get_shadow(&self, register: VReg) -> &ShadowVector {
        let shadow = self.shadow.as_ref();
        shadow.map_or(&ShadowVector::CLEAN, |shadow| shadow.registers.get_vector(register.0))
    }

    /// Replaces the unset bits of `register` in `lanes` with those of `source`.
    #[inline]
    pub fn write_shadow(&mut self, register: VReg, lanes: LaneMask, source: &ShadowVector) {
        if let Some(shadow) = &mut self.shadow {
            shadow.registers.write_lanes(register.0, lanes, source);
        }
    }

    /// Returns the states of the lanes, merged over all open loops.
    pub fn get_masks(&self) -> Masks {
        let ControlState { present, active, valid, innermost_loop, outer_loops, .. } =
            &self.control;
        let iter_loops = || outer_loops.iter().chain([innermost_loop]);
        Masks {
            present: present.0,
            active: active.0,
            valid: valid.0,
            broken: iter_loops().fold(0, |lanes, state| lanes | state.broken.0),
            continued: iter_loops().fold(0, |lanes, state| lanes | state.continued.0),
        }
    }
}

/// The read-only view of a wavefront that an observer receives.
pub struct WavefrontView<'a> {
    pub wavefront: &'a Wavefront<'a>,
    pub stage: &'a StageSetup,
}

impl WaveView for WavefrontView<'_> {
    fn id(&self) -> WaveId {
        self.wavefront.position.id
    }

    fn get_step_index(&self) -> u64 {
        self.wavefront.step_index
    }

    fn get_stack_depth(&self) -> Nest {
        self.wavefront.control.depth
    }

    fn masks(&self) -> Masks {
        self.wavefront.get_masks()
    }

    fn frames(&self) -> Vec<OpenFrame> {
        let frames = self.wavefront.control.frames.iter();
        frames
            .map(|&StackFrame { kind, opened_at, mask, .. }| OpenFrame {
                kind,
                opened_at,
                mask: mask.0,
            })
            .collect()
    }

    fn gpr(&self, gpr: u32, chan: u32) -> &Lanes {
        &self.wavefront.registers[VReg::from_gpr(gpr, chan)]
    }

    fn item(&self, lane: usize) -> [u32; 3] {
        self.stage.get_item_coordinates(self.wavefront.position, lane)
    }
}
