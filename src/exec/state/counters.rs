//! Counts the executions and the active lanes of each CF instruction.

use crate::lane_mask::LaneMask;

/// The approximate maximum number of CF instructions between two safepoints of a wavefront.
pub const SAFEPOINT_INTERVAL: u64 = 1 << 16;
/// The number of safepoint intervals after which the packed counts are flushed. It leaves half of
/// their capacity for wavefronts that are in the middle of an interval.
const INTERVALS_PER_FLUSH: u64 =
    (1 << (64 - ExecutionCounter::EXECUTION_SHIFT)) / SAFEPOINT_INTERVAL / 2;

/// The counts of one CF instruction on one thread.
///
/// Stores limit the speed of a tight loop, so both counts accumulate in one packed word.
#[derive(Clone, Copy, Default)]
pub struct ExecutionCounter {
    /// The executions from bit [`Self::EXECUTION_SHIFT`] up, and their active lanes in the low bits.
    pub packed: u64,
    flushed_executions: u64,
    flushed_lanes: u64,
}

impl ExecutionCounter {
    pub const EXECUTION_SHIFT: u32 = 36;

    #[inline(always)]
    pub fn add_executions(&mut self, execution_count: u64, lanes: LaneMask) {
        self.packed += Self::pack_counts(execution_count, lanes);
    }

    /// Returns the increment of [`Self::packed`] for `execution_count` executions on `lanes`.
    #[inline(always)]
    pub fn pack_counts(execution_count: u64, lanes: LaneMask) -> u64 {
        execution_count << Self::EXECUTION_SHIFT | u64::from(lanes.count_lanes())
    }

    pub fn add_totals(&mut self, execution_count: u64, lane_count: u64) {
        self.flushed_executions += execution_count;
        self.flushed_lanes += lane_count;
    }

    pub fn count_executions(&self) -> u64 {
        self.flushed_executions + (self.packed >> Self::EXECUTION_SHIFT)
    }

    /// Returns the number of active lanes, summed over all executions.
    pub fn count_lanes(&self) -> u64 {
        self.flushed_lanes + self.packed % (1 << Self::EXECUTION_SHIFT)
    }
}

pub struct ExecutionCounters {
    pub by_address: Vec<ExecutionCounter>,
    /// The counters of compiled code, which are added to `by_address` when the thread finishes.
    pub compiled: Vec<ExecutionCounter>,
    /// The number of safepoints that this thread has passed, plus the wavefronts that it has ended.
    pub interval_count: u64,
}

impl ExecutionCounters {
    pub fn new(address_count: usize) -> Self {
        let by_address = vec![ExecutionCounter::default(); address_count];
        Self { by_address, compiled: Vec::new(), interval_count: 0 }
    }

    /// Records that a wavefront has reached a safepoint or its end.
    #[inline]
    pub fn end_interval(&mut self) {
        self.interval_count += 1;
        if self.interval_count.is_multiple_of(INTERVALS_PER_FLUSH) {
            for counter in self.by_address.iter_mut().chain(&mut self.compiled) {
                *counter = ExecutionCounter {
                    packed: 0,
                    flushed_executions: counter.count_executions(),
                    flushed_lanes: counter.count_lanes(),
                };
            }
        }
    }
}
