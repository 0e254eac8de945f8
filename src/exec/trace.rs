//! The execution trace that the cycle model consumes.
//!
//! A wavefront's work is aggregated into bursts. A burst ends when the wavefront waits for a fetch or
//! a barrier, or when its time slice expires. The engine resolves L1 hits and LDS bank conflicts
//! within each work-group, so the trace is small and does not depend on the host thread.

use std::ops::Range;

use crate::program::Stage;

/// The size of a cache line in bytes.
pub const LINE_BYTES: u32 = 64;

/// The size of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DispatchSize {
    /// The stage that the program runs as.
    pub stage: Stage,
    /// The number of work-groups. Each wavefront of a shader is a work-group of its own.
    pub group_count: u64,
    /// The number of wavefronts in each work-group.
    pub wavefronts_per_group: u32,
    /// The local memory size of each work-group.
    pub lds_bytes: u32,
}

impl DispatchSize {
    /// Returns the number of wavefronts in the launch.
    pub fn count_wavefronts(self) -> u64 {
        self.group_count * u64::from(self.wavefronts_per_group)
    }
}

/// The work of one wavefront between two waits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Burst {
    /// The CF address at which the burst ends.
    pub cf: u32,
    /// The number of CF instructions.
    pub steps: u32,
    /// The number of ALU groups.
    pub alu_groups: u32,
    /// The number of additional local memory passes that bank conflicts cause.
    pub lds_replays: u32,
    /// The number of fetch clauses. In a short trace there is at most one, which ends the burst.
    pub fetch_clauses: u32,
    /// The number of instructions in the fetch clauses.
    pub fetches: u32,
    /// The number of cache lines that missed L1.
    pub l1_misses: u32,
    /// The number of cache lines that also missed L2. The cycle model sets this field.
    pub l2_misses: u32,
    /// The number of store instructions, with each uncoalesced store counted twice.
    pub store_issues: u32,
    /// The memory traffic of the stores, in words.
    pub store_words: u32,
    /// The number of barriers. In a short trace there is at most one, which ends the burst.
    pub barriers: u32,
}

/// The trace of one wavefront.
#[derive(Clone, Debug, Default)]
pub struct WavefrontTrace {
    /// The bursts in execution order.
    pub bursts: Vec<Burst>,
    /// The cache lines that missed L1, in execution order, up to a limit.
    pub missed_lines: Vec<u32>,
    /// The address of each executed CF instruction, if the wavefront is in
    /// [`TraceOptions::detailed_wavefronts`].
    pub path: Vec<u32>,
}

impl WavefrontTrace {
    /// Returns the size of the bursts and the missed lines in bytes.
    pub(crate) fn count_bytes(&self) -> usize {
        size_of_val(&self.bursts[..]) + size_of_val(&self.missed_lines[..])
    }
}

/// The parameters that the cycle model requests for a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceOptions {
    /// The number of lines in L1, which must be a power of two.
    pub l1_lines: usize,
    /// The number of local memory banks, which must be a power of two and at most 32.
    pub lds_banks: u32,
    /// The indices of the wavefronts whose paths are recorded.
    pub detailed_wavefronts: Range<u64>,
    /// The maximum length of a recorded path.
    pub path_limit: usize,
}

/// Receives the traces of all work-groups, in order and on one thread.
pub trait TraceSink {
    /// Called once, before the first work-group runs.
    fn begin_launch(&mut self, size: DispatchSize) -> TraceOptions;

    /// Consumes the traces of one work-group. It may swap them for used traces, whose allocations
    /// the engine then reuses.
    fn consume_group(&mut self, traces: &mut [WavefrontTrace]);
}
