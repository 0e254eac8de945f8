//! Runs all work-groups of a launch, on the calling thread or on a pool, and merges the results.

use std::ops::Range;
use std::sync::atomic::AtomicU32;

use fearless_simd::Level;

use super::driver::LaunchSetup;
use super::error::RunError;
use super::executable::Executable;
use super::export_sink::ExportSink;
use super::interleaver::run_interleaved;
use super::ir::CfNode;
use super::memory::BufferView;
use super::observer::Observer;
use super::options::Options;
use super::outcome::{CfCount, Outcome};
use super::registers::RegisterStorage;
use super::scheduler::{Scheduler, WavefrontSlot};
use super::state::{ExecutionCounters, ExportBuffer, Worker};
use super::thread_pool::{Batches, ThreadPool, TraceConsumer};
use super::trace::{TraceOptions, TraceSink, WavefrontTrace};
use super::units::create_sanitizer;
use crate::finding::{self, Finding};
use crate::stack::{Needs, StackValidator};

/// The number of wavefronts below which starting another thread costs more than it saves.
const MIN_WAVEFRONTS_PER_THREAD: u64 = 4;
const MAX_THREAD_COUNT: usize = 256;

/// The optional consumers of a run's events.
#[derive(Default)]
pub struct Hooks<'a> {
    /// Receives every step of the wavefronts that it watches.
    pub observer: Option<&'a mut dyn Observer>,
    /// Receives the trace for the cycle model.
    pub trace: Option<&'a mut dyn TraceSink>,
    /// Receives the exports of each wavefront when it ends.
    pub exports: Option<&'a mut dyn ExportSink>,
}

/// The read-only state that all threads of a launch share.
pub struct Dispatch<'a> {
    pub executable: &'a Executable,
    pub setup: &'a LaunchSetup,
    pub options: &'a Options,
    pub stack_validator: StackValidator,
    pub level: Level,
    /// `Some` if the run has a [`Hooks::trace`].
    pub trace_options: Option<TraceOptions>,
}

/// The results of one thread.
struct WorkerResult {
    findings: Vec<Finding>,
    error: Option<RunError>,
    exports: ExportBuffer,
    counters: ExecutionCounters,
    required_stack_size: Needs,
    peak_sub_entries: u32,
    has_stopped_launch: bool,
}

impl WorkerResult {
    fn new(worker: Worker, has_completed: bool) -> Self {
        let Worker { diagnostics, exports, counters, stack_usage, observer, .. } = worker;
        if let Some(observer) = observer {
            for (finding, &step) in diagnostics.findings.iter().zip(&diagnostics.step_indices) {
                observer.locate_finding(finding, step);
            }
        }
        Self {
            findings: diagnostics.findings,
            error: diagnostics.error,
            exports,
            counters,
            required_stack_size: stack_usage.required_size,
            peak_sub_entries: stack_usage.peak_sub_entries,
            has_stopped_launch: !has_completed,
        }
    }
}

impl Dispatch<'_> {
    /// Runs the launch on `contents`, the words of each region. The outcome has no notes or exports.
    pub fn run_launch(&self, contents: Vec<&mut [u32]>, hooks: Hooks) -> Result<Outcome, RunError> {
        let (Hooks { observer, trace: mut sink, exports }, size) = (hooks, self.setup.size);
        let consume_traces = |traces: &mut [WavefrontTrace]| {
            if let Some(sink) = &mut sink {
                let groups = traces.chunks_exact_mut(size.wavefronts_per_group as usize);
                groups.for_each(|group| sink.consume_group(group));
            }
        };
        let is_interleaved = self.executable.lowered.resident_group_count.is_some();
        let is_watched = observer.is_some() || self.executable.is_sanitized;
        let is_ordered = is_watched || exports.is_some() || is_interleaved;
        let thread_count = if is_ordered { 1 } else { self.choose_thread_count() };
        tracing::debug!(thread_count, ?size, "running");
        self.merge_results(match thread_count {
            1 => vec![self.run_on_current_thread(contents, observer, exports, consume_traces)],
            _ => self.run_on_pool(ThreadPool::new(thread_count, size), contents, consume_traces),
        })
    }

    fn choose_thread_count(&self) -> usize {
        let size = self.setup.size;
        let max_useful =
            size.group_count.min(size.count_wavefronts() / MIN_WAVEFRONTS_PER_THREAD) as usize;
        let depends_on_order = self.executable.lowered.nodes.iter().any(CfNode::depends_on_order);
        match self.options.threads {
            _ if max_useful < 2 || depends_on_order => 1,
            _ if self.executable.lowered.has_global_gprs => 1,
            0 => std::thread::available_parallelism().map_or(1, usize::from).min(max_useful),
            requested => requested.min(max_useful).min(MAX_THREAD_COUNT),
        }
    }

    fn run_on_current_thread(
        &self,
        contents: Vec<&mut [u32]>,
        observer: Option<&mut dyn Observer>,
        export_sink: Option<&mut dyn ExportSink>,
        mut consume_traces: impl FnMut(&mut [WavefrontTrace]),
    ) -> WorkerResult {
        let mut worker =
            self.create_worker(contents.into_iter().map(BufferView::from_private).collect());
        worker.observer = observer.map(|observer| observer as _);
        worker.export_sink = export_sink.map(|sink| sink as _);
        worker.sanitizer =
            self.executable.is_sanitized.then(|| create_sanitizer(&worker, self.level));
        if let Some(group_count) = worker.program.resident_group_count {
            let mut scheduler = Scheduler::new(self.executable, self.level, worker);
            let has_completed = run_interleaved(&mut scheduler, group_count, &mut consume_traces);
            return WorkerResult::new(scheduler.into_worker(), has_completed);
        }
        let batches = (0..self.setup.size.group_count).map(|group| group..group + 1);
        self.run_worker(worker, batches, &mut |traces, trace_count| {
            consume_traces(&mut traces[..trace_count]);
            true
        })
    }

    fn run_on_pool(
        &self,
        pool: ThreadPool,
        contents: Vec<&mut [u32]>,
        consume_traces: impl FnMut(&mut [WavefrontTrace]),
    ) -> Vec<WorkerResult> {
        let buffers: Vec<&[AtomicU32]> =
            contents.into_iter().map(|words| &*AtomicU32::from_mut_slice(words)).collect();
        let run_batches = |batches: &mut Batches, deliver_traces: &mut TraceConsumer| {
            let worker =
                self.create_worker(buffers.iter().map(|words| BufferView::Shared(words)).collect());
            let result = self.run_worker(worker, batches, deliver_traces);
            if result.has_stopped_launch {
                pool.cancel_remaining_groups();
            }
            result
        };
        match self.trace_options {
            Some(_) => pool.run_traced(run_batches, consume_traces),
            None => pool.run_untraced(run_batches),
        }
    }

    fn create_worker<'a>(&'a self, mut buffers: Vec<BufferView<'a>>) -> Worker<'a> {
        buffers.extend(self.setup.bindings.iter_shared_buffers().map(BufferView::Shared));
        let (program, trace_options) = (&self.executable.lowered, self.trace_options.clone());
        Worker::new(program, self.setup, self.options, self.stack_validator, buffers, trace_options)
    }

    /// Runs `batches` on the current thread, and passes the traces of each to `deliver_traces`.
    fn run_worker<'a>(
        &'a self,
        worker: Worker<'a>,
        mut batches: impl Iterator<Item = Range<u64>>,
        deliver_traces: &mut TraceConsumer,
    ) -> WorkerResult {
        let slot_count =
            if worker.program.has_barrier { self.setup.size.wavefronts_per_group } else { 1 };
        let mut storages: Vec<_> = (0..slot_count).map(|_| RegisterStorage::new()).collect();
        let mut slots: Vec<_> = storages
            .iter_mut()
            .map(|storage| WavefrontSlot::new(storage, self.executable))
            .collect();
        let mut scheduler = Scheduler::new(self.executable, self.level, worker);
        let has_completed = batches.all(|groups| {
            scheduler.run_groups(groups, &mut slots)
                && scheduler.worker.profiler.as_mut().is_none_or(|profiler| {
                    deliver_traces(
                        &mut profiler.traces,
                        std::mem::take(&mut profiler.finished_count),
                    )
                })
        });
        WorkerResult::new(scheduler.into_worker(), has_completed)
    }

    fn merge_results(&self, results: Vec<WorkerResult>) -> Result<Outcome, RunError> {
        let profile = self.executable.lowered.nodes.iter().map(|node| CfCount {
            alu_groups: node.get_alu_clause().map_or(0, |clause| clause.group_count),
            alu_instructions: node.get_alu_clause().map_or(0, |clause| clause.instruction_count),
            ..CfCount::default()
        });
        let mut outcome = Outcome {
            profile: profile.collect(),
            wavefronts: self.setup.size.count_wavefronts(),
            compiled: self.executable.is_compiled(),
            sanitized: self.executable.is_sanitized,
            ..Outcome::default()
        };
        for result in results {
            result.error.map_or(Ok(()), Err)?;
            outcome.findings.extend(result.findings);
            self.setup.store_exports(&result.exports.blocks);
            outcome.stack_used = outcome.stack_used.max(result.required_stack_size);
            outcome.peak_sub_entries = outcome.peak_sub_entries.max(result.peak_sub_entries);
            outcome.stopped |= result.has_stopped_launch;
            for (total, counter) in outcome.profile.iter_mut().zip(result.counters.by_address) {
                total.runs += counter.count_executions();
                total.lanes += counter.count_lanes();
                outcome.lane_ops += counter.count_lanes() * u64::from(total.alu_instructions);
            }
        }
        finding::consolidate(&mut outcome.findings);
        Ok(outcome)
    }
}
