//! The mutable state of a run, as data only: that of one wavefront, and that of one host thread.

mod access_profiler;
mod counters;
mod diagnostics;
mod exports;
mod stack_usage;
mod trace_recorder;
mod wavefront;
mod worker;

pub use counters::{ExecutionCounter, ExecutionCounters};
pub use diagnostics::Halt;
pub use exports::ExportBuffer;
pub use wavefront::{StreamProgress, Wavefront};
pub use worker::Worker;
