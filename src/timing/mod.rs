//! The cycle model. It determines the timing of a launch and never affects its results.
//!
//! The engine supplies a trace for each work-group, in which the work of each wavefront is divided
//! into bursts. The model assigns work-groups to SIMDs as capacity becomes available, and advances
//! each wavefront one burst at a time, queueing it for the shared units. `docs/timing.md` lists the
//! rules and their sources.

mod breakdown;
mod config;
mod memory;
mod model;
mod report;
mod simd;
mod timeline;
mod trace_log;

pub use breakdown::{Breakdown, Cause};
pub use config::{Config, ConfigError, Parameter, Source, TimelineWindow};
pub use model::CycleModel;
pub use report::{CfProfile, Report};
pub use timeline::Timeline;
pub(crate) use trace_log::{TraceLog, TraceLogger};

pub use crate::exec::{Limit, Occupancy};
