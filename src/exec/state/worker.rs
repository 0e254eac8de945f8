//! The state of one host thread: the memory that its wavefronts access, and the results they produce.

use super::access_profiler::AccessProfiler;
use super::counters::{ExecutionCounters, SAFEPOINT_INTERVAL};
use super::diagnostics::Diagnostics;
use super::exports::ExportBuffer;
use super::stack_usage::StackUsageTracker;
use super::trace_recorder::TIME_SLICE_STEPS;
use super::wavefront::{Wavefront, WavefrontView};
use crate::exec::driver::LaunchSetup;
use crate::exec::export_sink::ExportSink;
use crate::exec::ir::{CfNode, LoweredProgram};
use crate::exec::memory::{AddressSpace, BufferView};
use crate::exec::observer::{Observer, WaveView};
use crate::exec::options::Options;
use crate::exec::sanitizer::Sanitizer;
use crate::exec::simd::Lanes;
use crate::exec::trace::TraceOptions;
use crate::graphics::TextureUnit;
use crate::stack::StackValidator;

/// The padding after local memory, which lets a vector access start at any word inside it.
const LDS_PADDING_WORDS: usize = 64;
/// The number of export blocks that a thread collects before it locks the store.
const STORED_BLOCK_COUNT: usize = 8;

pub struct Worker<'a> {
    pub program: &'a LoweredProgram,
    pub setup: &'a LaunchSetup,
    pub options: &'a Options,
    pub memory: AddressSpace<'a>,
    /// The local memory of the current work-group.
    pub lds: Vec<u32>,
    /// The channels of the global GPRs, which all wavefronts share. It is empty until the first access.
    pub global_gprs: Vec<Lanes>,
    /// `None` until the first texture instruction.
    pub(crate) texture_unit: Option<Box<TextureUnit>>,
    /// `None` unless the cycle model consumes a trace.
    pub profiler: Option<AccessProfiler>,
    pub observer: Option<&'a mut dyn Observer>,
    /// `None` unless the sanitizers check the launch.
    pub sanitizer: Option<Box<Sanitizer>>,
    pub export_sink: Option<&'a mut dyn ExportSink>,
    pub stack_usage: StackUsageTracker,
    pub counters: ExecutionCounters,
    pub exports: ExportBuffer,
    pub diagnostics: Diagnostics,
}

impl<'a> Worker<'a> {
    /// `buffers` are the contents of the regions of `setup`.
    pub fn new(
        program: &'a LoweredProgram,
        setup: &'a LaunchSetup,
        options: &'a Options,
        stack_validator: StackValidator,
        buffers: Vec<BufferView<'a>>,
        trace_options: Option<TraceOptions>,
    ) -> Self {
        let lds_word_count = setup.lds_limit as usize / 4 + LDS_PADDING_WORDS;
        Self {
            program,
            setup,
            options,
            memory: AddressSpace { regions: &setup.bindings.regions, buffers },
            lds: vec![0; if program.has_lds { lds_word_count } else { 0 }],
            global_gprs: Vec::new(),
            texture_unit: None,
            profiler: trace_options.map(AccessProfiler::new),
            observer: None,
            sanitizer: None,
            export_sink: None,
            stack_usage: StackUsageTracker::new(stack_validator, program.nodes.len()),
            counters: ExecutionCounters::new(program.nodes.len()),
            exports: ExportBuffer::default(),
            diagnostics: Diagnostics::default(),
        }
    }

    #[inline(always)]
    pub fn get_current_node(&self, wavefront: &Wavefront) -> &'a CfNode {
        &self.program.nodes[wavefront.progress.pc as usize]
    }

    /// Returns the number of bytes of local memory that `wavefront` may access.
    #[inline(always)]
    pub fn get_lds_limit(&self, wavefront: &Wavefront) -> u32 {
        self.setup.lds_limit.min(wavefront.lds_size)
    }

    /// Sets the local memory to its contents at the start of work-group `group`.
    #[inline(always)]
    pub fn initialize_lds(&mut self, group: u64) {
        self.lds.fill(self.options.poison);
        let initial_words = self.setup.stage.get_initial_lds(group);
        self.lds.iter_mut().zip(initial_words).for_each(|(word, &value)| *word = value);
    }

    /// Sends an `event` to the observer, if it watches `wavefront`.
    #[inline(always)]
    pub fn notify_observer(
        &mut self,
        wavefront: &Wavefront,
        event: impl FnOnce(&mut dyn Observer, &dyn WaveView),
    ) {
        if wavefront.is_observed
            && let Some(observer) = &mut self.observer
        {
            event(*observer, &WavefrontView { wavefront, stage: &self.setup.stage });
        }
    }

    /// Passes the exports of `wavefront`, which has ended, to the sink or else to the store. Returns
    /// `false` if the launch must stop.
    #[inline(always)]
    pub fn deliver_exports(&mut self, wavefront: &Wavefront) -> bool {
        let Some(sink) = &mut self.export_sink else {
            // With a barrier, some blocks belong to wavefronts that have not ended.
            if self.exports.blocks.len() >= STORED_BLOCK_COUNT && !self.program.has_barrier {
                self.setup.store_exports(&self.exports.blocks);
                self.exports.clear_blocks();
            }
            return true;
        };
        let (index, valid) = (wavefront.position.id.index, wavefront.control.valid);
        let continues = sink.consume_exports(index, valid.0, &self.exports.blocks);
        if self.program.has_lds {
            sink.consume_local_memory(&self.lds[..self.setup.lds_limit as usize / 4]);
        }
        self.exports.clear_blocks();
        continues
    }

    /// Returns the step count at which a new wavefront reaches its first safepoint.
    #[inline(always)]
    pub fn get_first_safepoint(&self) -> u64 {
        if self.profiler.is_some() { 0 } else { self.options.max_steps.min(SAFEPOINT_INTERVAL) }
    }

    /// Moves `wavefront` past a safepoint, which ends a time slice of the cycle model. Returns `false`
    /// if the wavefront has reached the step limit.
    #[inline(never)]
    pub fn pass_safepoint(&mut self, wavefront: &mut Wavefront) -> bool {
        let (step_count, max_steps) = (wavefront.progress.step_count, self.options.max_steps);
        if step_count >= max_steps {
            return false;
        }
        let mut interval = SAFEPOINT_INTERVAL;
        if self.profiler.is_some() {
            wavefront.recorder.end_burst_after(wavefront.progress, TIME_SLICE_STEPS);
            interval = TIME_SLICE_STEPS;
        }
        wavefront.next_safepoint = max_steps.min(step_count + interval);
        self.counters.end_interval();
        true
    }
}
