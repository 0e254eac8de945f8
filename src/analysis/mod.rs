//! Observers that record details of a run while it is replayed.
//!
//! Runs are deterministic, so an analysis repeats a completed run. It can therefore concentrate on
//! the wavefront that a finding identifies, and adds no cost to a run that is not analysed.
//!
//! `survey` finds the steps of interest in the whole launch, and `recorder` then records the steps
//! around them.

pub(crate) mod lane_trace;
pub(crate) mod recorder;
pub(crate) mod recording;
pub(crate) mod register_writes;
mod replayable_run;
mod selection;
pub(crate) mod survey;
pub(crate) mod watch;

pub use replayable_run::{ReplayableRun, ResultLocation, WrongResult};
pub use selection::{RecordingError, StepSelection};
pub use watch::{ParseWatchError, WatchTarget};
