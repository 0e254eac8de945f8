//! A lowered program with its translations for both engines, and the policy for choosing between them.

use std::sync::OnceLock;

use fearless_simd::Level;

use super::interpreter::BytecodeProgram;
use super::ir::LoweredProgram;
use super::jit::{self, CompileOptions, CompiledProgram};
use super::options::Engine;
use super::outcome::Outcome;
use super::state::Worker;

/// The fixed cost of compiling, as a number of interpreted operations.
const COMPILE_BASE_COST: u64 = 30_000;
/// The cost of compiling one operation, in the same unit.
const COMPILE_COST_PER_OP: u64 = 800;
/// The cost of interpreting a CF instruction without its clause, in the same unit.
const INSTRUCTION_COST: usize = 3;

pub struct Executable {
    pub lowered: LoweredProgram,
    pub bytecode: BytecodeProgram,
    /// Whether an observer or a timeline must see every CF instruction, which rules out the JIT.
    reports_each_step: bool,
    /// Whether the sanitizers check the launch, which also rules out the JIT.
    pub is_sanitized: bool,
    /// The work of the earlier launches, as a number of interpreted operations.
    finished_work: u64,
    /// Set by the first thread that decides to compile. It holds `None` if compiling is impossible.
    compiled: OnceLock<Option<CompiledProgram>>,
}

impl Executable {
    pub fn new(lowered: LoweredProgram, reports_each_step: bool, is_sanitized: bool) -> Self {
        let bytecode = BytecodeProgram::new(&lowered, reports_each_step, is_sanitized);
        Self {
            lowered,
            bytecode,
            reports_each_step,
            is_sanitized,
            finished_work: 0,
            compiled: OnceLock::new(),
        }
    }

    /// Records the work of a launch, so that many short launches are eventually compiled.
    pub fn record_work(&mut self, outcome: &Outcome) {
        let work = self.measure_work(outcome.profile.iter().map(|count| count.runs));
        self.finished_work = self.finished_work.saturating_add(work);
    }

    pub fn is_compiled(&self) -> bool {
        self.compiled.get().is_some_and(Option::is_some)
    }

    /// Returns the compiled program if `worker`, which has run `finished_count` wavefronts, should
    /// switch to it. The first such call compiles it for `level`.
    #[cold]
    pub fn compile_if_hot(
        &self,
        level: Level,
        worker: &Worker,
        finished_count: u64,
    ) -> Option<&CompiledProgram> {
        let should_compile = match worker.options.engine {
            _ if self.reports_each_step || self.is_sanitized => false,
            Engine::Auto if self.is_compiled() => true,
            // Later launches are assumed to do as much work as the earlier ones.
            Engine::Auto => {
                self.estimate_remaining_work(worker, finished_count)
                    .saturating_add(self.finished_work)
                    > self.estimate_compile_cost()
            }
            Engine::Interpret => false,
            Engine::Compile => true,
        };
        let compile = || jit::compile_program(&self.lowered, CompileOptions::new(level, worker));
        should_compile.then(|| self.compiled.get_or_init(compile).as_ref()).flatten()
    }

    /// Iterates over the cost of interpreting each CF instruction once.
    fn iter_instruction_costs(&self) -> impl Iterator<Item = u64> {
        self.lowered.nodes.iter().enumerate().map(|(address, node)| match node.is_instruction() {
            true => (self.bytecode.count_ops(address) + INSTRUCTION_COST) as u64,
            false => 0,
        })
    }

    /// Returns the cost of interpreting each CF instruction as often as `counts` specifies.
    fn measure_work(&self, counts: impl Iterator<Item = u64>) -> u64 {
        counts.zip(self.iter_instruction_costs()).map(|(count, cost)| count * cost).sum()
    }

    fn estimate_compile_cost(&self) -> u64 {
        COMPILE_BASE_COST + self.iter_instruction_costs().sum::<u64>() * COMPILE_COST_PER_OP
    }

    /// Assumes that each remaining wavefront costs as much as the average that `worker` has run.
    fn estimate_remaining_work(&self, worker: &Worker, finished_count: u64) -> u64 {
        let counts = worker.counters.by_address.iter().map(|counter| counter.count_executions());
        let remaining_count = worker.setup.size.count_wavefronts() - finished_count;
        (self.measure_work(counts) / finished_count.max(1)).saturating_mul(remaining_count)
    }
}
