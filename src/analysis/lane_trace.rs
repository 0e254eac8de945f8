//! Observers that record the stores to one dword and the control-flow path of one lane.

use crate::exec::{Observer, WaveView, format_export_name};
use crate::finding::WaveId;
use crate::isa::cf::export;
use crate::isa::{CfFormat, CfInst, Instruction};
use crate::program::Program;

/// Identifies one lane of one wavefront of a launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LaneId {
    wavefront_index: u64,
    lane_index: usize,
}

impl LaneId {
    /// Returns the lane that runs work-item `item_index` of work-group `group_index`, where each
    /// work-group has `group_size` work-items.
    pub fn from_work_item(
        program: &Program,
        group_index: u32,
        item_index: u32,
        group_size: u32,
    ) -> Self {
        let lane_count = program.chip.lanes;
        let first_wavefront = u64::from(group_index) * u64::from(group_size.div_ceil(lane_count));
        Self {
            wavefront_index: first_wavefront + u64::from(item_index / lane_count),
            lane_index: (item_index % lane_count) as usize,
        }
    }
}

/// One store by one lane.
pub struct Store {
    /// The CF address of the store instruction.
    pub cf: u32,
    pub lane: LaneId,
}

/// Records every store to one dword of an argument buffer.
pub struct StoreRecorder {
    arg_index: usize,
    dword_index: usize,
    stores: Vec<Store>,
}

impl StoreRecorder {
    /// Creates a recorder for the dword that contains `byte_offset` of argument `arg_index`.
    pub fn new(arg_index: usize, byte_offset: usize) -> Self {
        Self { arg_index, dword_index: byte_offset / 4, stores: Vec::new() }
    }

    /// Returns the stores in execution order.
    pub fn into_stores(self) -> Vec<Store> {
        self.stores
    }
}

impl Observer for StoreRecorder {
    fn store(
        &mut self,
        wavefront: &dyn WaveView,
        cf: u32,
        lane_index: usize,
        arg_index: usize,
        byte_offset: usize,
    ) {
        if (arg_index, byte_offset / 4) == (self.arg_index, self.dword_index) {
            let lane = LaneId { wavefront_index: wavefront.id().index, lane_index };
            self.stores.push(Store { cf, lane });
        }
    }
}

/// The CF instructions in which one lane was active.
pub struct LanePath {
    pub wavefront: WaveId,
    pub lane_index: usize,
    /// The id of the lane's work-item.
    pub item_id: [u32; 3],
    pub segments: Vec<PathSegment>,
}

/// A sequence of increasing CF addresses that a lane executed `repeat_count` times in succession.
pub struct PathSegment {
    pub addresses: Vec<u32>,
    pub repeat_count: u32,
}

/// Records the [`LanePath`] of one lane.
pub struct PathRecorder {
    lane: LaneId,
    /// `None` until the lane's wavefront starts.
    path: Option<LanePath>,
    /// The addresses since the last backward branch.
    pending_addresses: Vec<u32>,
}

impl PathRecorder {
    pub fn new(lane: LaneId) -> Self {
        Self { lane, path: None, pending_addresses: Vec::new() }
    }

    /// Returns the recorded path, or `None` if the lane's wavefront never started.
    pub fn into_path(mut self) -> Option<LanePath> {
        self.finish_segment();
        self.path
    }

    fn finish_segment(&mut self) {
        let Some(LanePath { segments, .. }) = &mut self.path else { return };
        let addresses = std::mem::take(&mut self.pending_addresses);
        match segments.last_mut() {
            Some(last) if last.addresses == addresses => last.repeat_count += 1,
            _ => segments.push(PathSegment { addresses, repeat_count: 1 }),
        }
    }
}

impl Observer for PathRecorder {
    fn watches(&self, wavefront: WaveId) -> bool {
        wavefront.index == self.lane.wavefront_index
    }

    fn needs_wavefronts_from(&self, index: u64) -> bool {
        self.lane.wavefront_index >= index
    }

    fn start(&mut self, wavefront: &dyn WaveView) {
        let lane_index = self.lane.lane_index;
        let item_id = wavefront.item(lane_index);
        self.path =
            Some(LanePath { wavefront: wavefront.id(), lane_index, item_id, segments: Vec::new() });
    }

    fn step(&mut self, _: &dyn WaveView, cf: u32, executed_lanes: u64) {
        if executed_lanes >> self.lane.lane_index & 1 != 0 {
            if self.pending_addresses.last().is_some_and(|&previous| cf <= previous) {
                self.finish_segment();
            }
            self.pending_addresses.push(cf);
        }
    }
}

/// Returns whether `inst` exports to the `target` with this name.
pub fn is_export_to(inst: CfInst, target: &str) -> bool {
    let (export_type, first_base) = (inst.get(export::TYPE), inst.get(export::ARRAY_BASE));
    let mut bases = first_base..=first_base + inst.get(export::BURST_COUNT);
    inst.format() == CfFormat::Export
        && bases.any(|base| {
            format_export_name(inst.isa(), export_type, base).as_deref() == Some(target)
        })
}
