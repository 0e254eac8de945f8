//! Groups of options that several commands share.

pub mod diff;
pub mod engine;
pub mod expectations;
pub mod graphics;
pub mod launch;
pub mod mesa;
pub mod optimizer;
pub mod outputs;
pub mod program;
pub mod timing;
pub mod toolchain;
pub mod verdict;
pub mod views;

use std::time::Duration;

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, such as 600")
}
