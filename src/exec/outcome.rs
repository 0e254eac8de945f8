//! The results of a run.

use std::collections::BTreeMap;

use crate::finding::Finding;
use crate::stack::Needs;

/// The execution counts of one CF instruction, summed over all wavefronts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CfCount {
    /// The number of executions.
    pub runs: u64,
    /// The number of active lanes, summed over the executions.
    pub lanes: u64,
    /// The number of groups in the instruction's ALU clause.
    pub alu_groups: u32,
    /// The number of instructions in the ALU clause.
    pub alu_instructions: u32,
}

/// The contents of one export target: four raw words for each lane of the launch, or `None` for a
/// lane that was killed or did not export. The lanes of a grid are its pixels in row-major order.
pub type Export = Vec<Option<[u32; 4]>>;

/// The results of a run, apart from the buffers that it modified in place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// At most one finding for each code and address, in address order.
    pub findings: Vec<Finding>,
    /// The exports by target name: `pixel0`, `depth`, `pos0`, `param0`, `stream0_buf0[4]` and so on.
    pub exports: BTreeMap<String, Export>,
    /// The stack size that the executed paths required.
    pub stack_used: Needs,
    /// The maximum number of sub-entries in use, as Mesa counts them.
    pub peak_sub_entries: u32,
    /// The number of ALU instructions executed, counted once for each active lane.
    pub lane_ops: u64,
    /// The number of wavefronts in the launch.
    pub wavefronts: u64,
    /// Whether a runaway stopped the launch before every wavefront had run.
    pub stopped: bool,
    /// Whether the JIT compiled the program. No other field depends on this.
    pub compiled: bool,
    /// Whether the sanitizers checked the launch.
    pub sanitized: bool,
    /// The execution counts, indexed by CF address.
    pub profile: Vec<CfCount>,
    /// The assumptions that the run made, such as a default pattern for an unbound input.
    pub notes: Vec<String>,
}

impl Outcome {
    /// Returns the number of executed CF instructions, summed over all wavefronts.
    pub fn count_cf_runs(&self) -> u64 {
        self.profile.iter().map(|count| count.runs).sum()
    }
}
