//! Aggregates the work of one wavefront into the bursts of its trace.

use crate::exec::memory::StridedRange;
use crate::exec::trace::{Burst, WavefrontTrace};
use crate::lane_mask::LaneMask;

/// The number of CF instructions in a time slice. A burst without a wait has one to two slices.
pub const TIME_SLICE_STEPS: u64 = 64;
/// The minimum burst length doubles each time that a trace grows by this number of bursts.
const BURSTS_PER_DOUBLING: usize = 2048;

/// The position of a wavefront in its execution.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// The address of the current CF instruction.
    pub pc: u32,
    /// The number of CF instructions started.
    pub step_count: u64,
    /// The number of ALU groups started.
    pub alu_group_count: u64,
}

#[derive(Default)]
pub struct TraceRecorder {
    pub trace: WavefrontTrace,
    pub current_burst: Burst,
    burst_start: Progress,
}

impl TraceRecorder {
    #[inline]
    fn end_burst(&mut self, progress: Progress) {
        self.trace.bursts.push(Burst {
            cf: progress.pc,
            steps: (progress.step_count - self.burst_start.step_count) as u32,
            alu_groups: (progress.alu_group_count - self.burst_start.alu_group_count) as u32,
            ..std::mem::take(&mut self.current_burst)
        });
        self.burst_start = progress;
    }

    /// Ends the current burst if it has at least `min_step_count` CF instructions. The minimum grows
    /// with the trace, which bounds the trace's size.
    #[inline]
    pub fn end_burst_after(&mut self, progress: Progress, min_step_count: u64) {
        let granularity = (1 << (self.trace.bursts.len() / BURSTS_PER_DOUBLING).min(16)) - 1;
        if progress.step_count - self.burst_start.step_count >= min_step_count.max(granularity) {
            self.end_burst(progress);
        }
    }

    #[inline]
    pub fn record_fetch_clause(&mut self, progress: Progress, fetch_count: usize) {
        self.current_burst.fetch_clauses += 1;
        self.current_burst.fetches += fetch_count as u32;
        self.end_burst_after(progress, 0);
    }

    /// Records a store that transfers `word_count` words.
    #[inline]
    pub fn record_store(&mut self, word_count: u32, is_coalesced: bool) {
        self.current_burst.store_issues += if is_coalesced { 1 } else { 2 };
        self.current_burst.store_words += word_count;
    }

    /// Records that `lanes` store to the evenly spaced byte offsets of `range`.
    #[inline]
    pub fn record_strided_store(&mut self, range: StridedRange, lanes: LaneMask) {
        self.record_store((range.stride / 4 * lanes.count_lanes()).max(1), true);
    }

    #[inline]
    pub fn record_barrier(&mut self, progress: Progress) {
        self.current_burst.barriers += 1;
        self.end_burst_after(progress, 0);
    }

    /// Moves the finished trace to `destination`, and reuses the allocations that it held.
    pub fn finish_trace(&mut self, progress: Progress, destination: &mut WavefrontTrace) {
        self.end_burst(progress);
        std::mem::swap(&mut self.trace, destination);
        self.trace.bursts.clear();
        self.trace.missed_lines.clear();
        self.trace.path.clear();
        self.burst_start = Progress::default();
    }
}
