//! Keeps the traces of a launch, so that other cycle models can consume them without running it again.

use super::{CycleModel, Report};
use crate::exec::Outcome;
use crate::exec::trace::{DispatchSize, TraceOptions, TraceSink, WavefrontTrace};

/// The size beyond which the traces are discarded.
const MAX_LOG_BYTES: usize = 16 << 20;

/// Passes traces to a model, and copies them.
pub struct TraceLogger {
    model: CycleModel,
    log: Option<TraceLog>,
    byte_count: usize,
}

/// The traces of all wavefronts of a launch.
pub struct TraceLog {
    size: DispatchSize,
    options: TraceOptions,
    traces: Vec<WavefrontTrace>,
}

impl TraceLogger {
    pub fn new(model: CycleModel) -> Self {
        Self { model, log: None, byte_count: 0 }
    }

    /// Returns the report of the model, and the log unless it has exceeded its limit.
    pub fn finish_launch(self, outcome: &Outcome) -> (Option<Report>, Option<TraceLog>) {
        (self.model.into_report(outcome), self.log)
    }
}

impl TraceSink for TraceLogger {
    fn begin_launch(&mut self, size: DispatchSize) -> TraceOptions {
        let options = self.model.begin_launch(size);
        self.log = Some(TraceLog { size, options: options.clone(), traces: Vec::new() });
        options
    }

    fn consume_group(&mut self, traces: &mut [WavefrontTrace]) {
        self.byte_count +=
            size_of_val(traces) + traces.iter().map(WavefrontTrace::count_bytes).sum::<usize>();
        self.log.take_if(|_| self.byte_count > MAX_LOG_BYTES);
        if let Some(log) = &mut self.log {
            log.traces.extend_from_slice(traces);
        }
        self.model.consume_group(traces);
    }
}

impl TraceLog {
    /// Returns the report of `model` for the launch, which had `outcome`. Returns `None` if the model needs
    /// traces with other options.
    pub fn replay_traces(&self, mut model: CycleModel, outcome: &Outcome) -> Option<Report> {
        if model.begin_launch(self.size) != self.options {
            return None;
        }
        let mut copies = Vec::new();
        for group in self.traces.chunks(self.size.wavefronts_per_group as usize) {
            group.clone_into(&mut copies);
            model.consume_group(&mut copies);
        }
        model.into_report(outcome)
    }
}
