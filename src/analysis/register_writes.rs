//! Detects the writes of one wavefront to its GPRs.

use std::ops::Range;

use crate::exec::{Lanes, VReg, WaveView};
use crate::isa::{Instruction, alu};
use crate::program::Program;

/// The index of each GPR channel, which is the GPR times four plus the channel.
pub const ALL_CHANNELS: Range<u32> = 0..VReg::GPR_COUNT * 4;

/// The new values of one channel of a GPR.
pub struct RegisterWrite {
    /// The first word of the ALU group that wrote the values, if groups are observed.
    pub group_slot: Option<usize>,
    channel_index: u32,
    pub lane_mask: u64,
    pub values: Lanes,
}

impl RegisterWrite {
    /// Returns the name of the channel, such as `R3.x`.
    pub fn format_register(&self) -> String {
        VReg(self.channel_index as u16).format_gpr()
    }
}

/// Compares some GPR channels with their previous values.
pub struct WriteDetector {
    channels: Range<u32>,
    previous_values: Vec<Lanes>,
    /// The active mask at the start of the current step.
    active_lanes: u64,
}

impl WriteDetector {
    pub fn new(channels: Range<u32>) -> Self {
        Self { previous_values: vec![[0; 64]; channels.len()], channels, active_lanes: 0 }
    }

    /// Must be called before each step whose groups are passed to [`Self::list_group_writes`].
    pub fn begin_step(&mut self, wavefront: &dyn WaveView) {
        self.active_lanes = wavefront.masks().active;
    }

    /// Returns the values that have changed since the previous call.
    pub fn list_changes(&mut self, wavefront: &dyn WaveView) -> Vec<RegisterWrite> {
        self.list_writes(wavefront, None, &[])
    }

    /// Returns the writes of the ALU group at word `slot` of `program`, which has just executed.
    pub fn list_group_writes(
        &mut self,
        wavefront: &dyn WaveView,
        program: &Program,
        slot: usize,
    ) -> Vec<RegisterWrite> {
        let insts = program.groups(slot..usize::MAX).take(1).flat_map(|group| group.insts());
        // The register of a relative write and the lanes of a predicated write are not known
        // statically, so those writes are detected only as changed values.
        let written_channels: Vec<_> = insts
            .filter(|inst| inst.writes_gpr() && !inst.has(alu::DST_REL) && !inst.has(alu::PRED_SEL))
            .map(|inst| inst.get(alu::DST_GPR) * 4 + inst.get(alu::DST_CHAN))
            .collect();
        self.list_writes(wavefront, Some(slot), &written_channels)
    }

    /// The channels in `written_channels` are listed for all active lanes, even if they are unchanged.
    fn list_writes(
        &mut self,
        wavefront: &dyn WaveView,
        group_slot: Option<usize>,
        written_channels: &[u32],
    ) -> Vec<RegisterWrite> {
        let (present_lanes, mut writes) = (wavefront.masks().present, Vec::new());
        for (channel_index, previous) in self.channels.clone().zip(&mut self.previous_values) {
            let values = wavefront.gpr(channel_index / 4, channel_index % 4);
            let is_written = written_channels.contains(&channel_index);
            let mut lane_mask = if is_written { self.active_lanes } else { 0 };
            if values != previous {
                let changed_lanes = (0..64).filter(|&lane| values[lane] != previous[lane]);
                lane_mask = changed_lanes.fold(lane_mask, |mask, lane| mask | 1 << lane);
                *previous = *values;
            }
            lane_mask &= present_lanes;
            if lane_mask != 0 {
                writes.push(RegisterWrite {
                    group_slot,
                    channel_index,
                    lane_mask,
                    values: *values,
                });
            }
        }
        writes
    }
}
