//! A window of the CF steps of one wavefront.

use std::collections::VecDeque;

use strum::VariantArray;

use super::register_writes::RegisterWrite;
use crate::exec::{Masks, MemoryWrite, OpenFrame, WaveView};
use crate::finding::WaveId;
use crate::lane_mask::iter_set_bits;

/// The execution state of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum LaneState {
    Active,
    /// Inactive until the other arm of a branch starts, or until the branch ends.
    Branch,
    Break,
    Continue,
    Killed,
}

/// A write to a register or to memory.
pub enum Write {
    Register(Box<RegisterWrite>),
    Memory(Box<MemoryWrite>),
}

/// The state of a wavefront after one CF instruction.
pub struct Step {
    pub cf: u32,
    /// The mask of the lanes that executed the instruction.
    pub executed_lanes: u64,
    pub masks: Masks,
    pub frames: Vec<OpenFrame>,
    pub writes: Vec<Write>,
}

/// One step of one wavefront, and a lane that it concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepLocation {
    pub wavefront: u64,
    pub step: u64,
    pub lane: Option<u8>,
}

impl StepLocation {
    /// Returns the current step of `wavefront`, with the first of `lanes`.
    pub(super) fn new(wavefront: &dyn WaveView, lanes: u64) -> Self {
        let lane = iter_set_bits(lanes).next().map(|lane| lane as u8);
        Self { wavefront: wavefront.id().index, step: wavefront.get_step_index(), lane }
    }
}

/// A window of the steps of one wavefront.
#[derive(Default)]
pub struct Recording {
    pub wavefront: WaveId,
    /// The masks before the wavefront's first step.
    pub(super) initial_masks: Masks,
    /// The work-item id of each lane.
    pub item_ids: Vec<[u32; 3]>,
    /// The index of the first step of the window.
    pub first_step: u64,
    pub steps: VecDeque<Step>,
    /// The number of steps that the wavefront executed, including those outside the window.
    pub(super) total_step_count: u64,
}

impl Recording {
    /// Returns the index of `location` in [`Self::steps`], if the window contains it. A step that
    /// stopped the wavefront before it completed is represented by the preceding one.
    pub fn find_step(&self, location: StepLocation) -> Option<usize> {
        let step = location.step.min(self.total_step_count.checked_sub(1)?);
        let index = step.checked_sub(self.first_step)? as usize;
        (location.wavefront == self.wavefront.index && index < self.steps.len()).then_some(index)
    }

    /// Returns the mask of the lanes that are in `state` after `step`. Each lane that is present is
    /// in exactly one state.
    pub fn get_lane_mask(&self, step: &Step, state: LaneState) -> u64 {
        let masks = step.masks;
        let killed = self.initial_masks.valid & !masks.valid;
        let inactive = masks.present & !masks.active & !killed;
        match state {
            LaneState::Active => masks.present & masks.active & !killed,
            LaneState::Branch => inactive & !masks.broken & !masks.continued,
            LaneState::Break => inactive & masks.broken,
            LaneState::Continue => inactive & masks.continued & !masks.broken,
            LaneState::Killed => masks.present & killed,
        }
    }

    /// Returns the state of `lane` after `step`, or `None` if the lane is not present.
    pub fn get_lane_state(&self, step: &Step, lane: usize) -> Option<LaneState> {
        let mut states = LaneState::VARIANTS.iter().copied();
        states.find(|&state| self.get_lane_mask(step, state) >> lane & 1 != 0)
    }

    /// Returns a caption that identifies the wavefront and the window.
    pub fn format_caption(&self) -> String {
        let WaveId { index, group } = self.wavefront;
        let (first, total) = (self.first_step, self.total_step_count);
        let window = if self.steps.len() as u64 == total {
            format!("all {total} steps")
        } else {
            let last = (first + self.steps.len() as u64).saturating_sub(1);
            format!(
                "cut to steps {first} to {last} of {total}; --from-step and --window move the cut"
            )
        };
        format!("wavefront {index} of work-group {group}: {window}")
    }
}
