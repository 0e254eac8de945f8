//! Counts the instructions of a block, and passes the safepoints between them, all at once.

use fearless_simd::Simd;

use super::runtime::{RuntimeCall, RuntimeContext};
use super::symbolic_scalar::SymbolicScalar;
use crate::exec::ir::CfNode;
use crate::exec::state::{Halt, Worker};
use crate::lane_mask::LaneMask;
use crate::stack::Nest;

/// The maximum number of clauses and memory instructions in a block.
pub const MAX_WORK_STEPS: usize = 16;
/// The maximum number of other instructions on a path through a block.
pub const MAX_BRANCH_STEPS: usize = 8;

/// Returns the highest step count at which a block may start, so that it ends within `max_steps`. Only the
/// interpreter stops at that limit.
pub fn compute_entry_limit(max_steps: u64) -> Option<u64> {
    max_steps.checked_sub((MAX_WORK_STEPS + MAX_BRANCH_STEPS) as u64)
}

/// One instruction on a path.
#[derive(Clone, Copy)]
pub struct CountUpdate<'a> {
    pub address: u32,
    /// 1, or a value that is 0 if a fused break skips the instruction.
    pub execution_count: SymbolicScalar<'a>,
    pub lanes: SymbolicScalar<'a>,
    /// The stack depth that the instruction reaches, if it counts towards the stack size.
    pub depth: Option<Nest>,
}

/// An instruction whose counts are in a counter of compiled code.
pub struct CounterUse {
    counter_index: usize,
    address: u32,
    /// `false` if the instruction has no lanes, and shares only the execution count.
    counts_lanes: bool,
    depth: Option<Nest>,
}

/// The counters of compiled code. The instructions on a path share one if they have the same lanes.
#[derive(Default)]
pub struct CounterTable {
    pub counter_count: usize,
    uses: Vec<CounterUse>,
}

impl CounterTable {
    /// Allocates counters for `counts`. Returns each index with one of the instructions that it counts.
    pub fn allocate_counters<'a>(
        &mut self,
        counts: &[CountUpdate<'a>],
    ) -> Vec<(usize, CountUpdate<'a>)> {
        let mut counters: Vec<(usize, CountUpdate)> = Vec::new();
        let (with_lanes, without_lanes): (Vec<CountUpdate>, _) =
            counts.iter().partition(|count| count.lanes != 0.into());
        for count in with_lanes.into_iter().chain(without_lanes) {
            let counts_lanes = count.lanes != 0.into();
            let shared = counters.iter().find(|(_, other)| {
                other.execution_count == count.execution_count
                    && (other.lanes == count.lanes || !counts_lanes)
            });
            let counter_index = shared.map(|&(index, _)| index).unwrap_or_else(|| {
                counters.push((self.counter_count, count));
                self.counter_count += 1;
                self.counter_count - 1
            });
            let CountUpdate { address, depth, .. } = count;
            self.uses.push(CounterUse { counter_index, address, counts_lanes, depth });
        }
        counters
    }

    /// Adds the counters of compiled code to the counts and the stack use of `worker`.
    pub fn merge_counters(&self, worker: &mut Worker) {
        let counters = std::mem::take(&mut worker.counters.compiled);
        for &CounterUse { counter_index, address, counts_lanes, depth } in &self.uses {
            let counter = counters[counter_index];
            let lane_count = if counts_lanes { counter.count_lanes() } else { 0 };
            worker.counters.by_address[address as usize]
                .add_totals(counter.count_executions(), lane_count);
            if let (Some(depth), 1..) = (depth, counter.count_executions()) {
                worker.stack_usage.record_depth(depth);
            }
        }
    }
}

/// An instruction that has been added to the progress of a wavefront.
#[derive(Clone, Copy)]
struct CommittedStep {
    address: u32,
    group_count: u32,
    polls_safepoint: bool,
    is_conditional: bool,
}

/// Passes the safepoints before the instructions that were last committed, as the interpreter would have.
/// Its lanes are not empty if the conditional instructions have executed. It fails near the step limit.
pub struct SafepointCall(Vec<CommittedStep>);

impl SafepointCall {
    pub fn new(nodes: &[CfNode], counts: &[CountUpdate]) -> Self {
        let create_step = |count: &CountUpdate| {
            let node = &nodes[count.address as usize];
            CommittedStep {
                address: count.address,
                group_count: node.get_alu_clause().map_or(0, |clause| clause.group_count),
                polls_safepoint: node.polls_safepoint(),
                is_conditional: count.execution_count != 1.into(),
            }
        };
        Self(counts.iter().map(create_step).collect())
    }

    /// Returns the numbers of unconditional instructions, of conditional ones, and of ALU groups.
    pub fn count_totals(&self) -> [u32; 3] {
        let conditional_count = self.0.iter().filter(|step| step.is_conditional).count() as u32;
        let group_count = self.0.iter().map(|step| step.group_count).sum();
        [self.0.len() as u32 - conditional_count, conditional_count, group_count]
    }
}

impl RuntimeCall for SafepointCall {
    #[inline(always)]
    fn execute_call<S: Simd>(
        &self,
        _: S,
        context: &mut RuntimeContext,
        lanes: LaneMask,
    ) -> Result<(), Halt> {
        let RuntimeContext { worker, wavefront, frame, entry_limit, .. } = context;
        let steps = self.0.iter().filter(|step| !step.is_conditional || !lanes.is_empty());
        for step in steps.clone() {
            wavefront.progress.step_count -= 1;
            wavefront.progress.alu_group_count -= u64::from(step.group_count);
        }
        for step in steps {
            if step.polls_safepoint && wavefront.progress.step_count >= wavefront.next_safepoint {
                wavefront.progress.pc = step.address;
                worker.pass_safepoint(wavefront);
            }
            wavefront.progress.step_count += 1;
            wavefront.progress.alu_group_count += u64::from(step.group_count);
        }
        frame.safepoint_threshold = wavefront.next_safepoint.min(*entry_limit);
        (wavefront.progress.step_count <= *entry_limit).ok_or(Halt::StopLaunch)
    }
}
