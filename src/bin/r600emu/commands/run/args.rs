//! The options of `r600emu run`.

use std::path::PathBuf;

use crate::options::graphics::ImageOptions;
use crate::options::launch::LaunchOptions;
use crate::options::program::{PROG_HELP, ProgramOptions};
use crate::options::timing::TimingOptions;
use crate::options::verdict::VerdictOptions;
use crate::options::views::ViewOptions;

/// The number of wavefronts in a timeline.
pub const TRACED_WAVEFRONT_COUNT: u64 = 64;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PROG", help = PROG_HELP)]
    pub path: PathBuf,
    #[command(flatten)]
    pub program: ProgramOptions,
    #[command(flatten)]
    pub launch: LaunchOptions,
    #[command(flatten)]
    pub image: ImageOptions,
    #[command(flatten)]
    pub verdict: VerdictOptions,
    #[command(flatten)]
    pub timing: TimingOptions,
    /// Also print the cycles of each CF instruction
    #[arg(long, conflicts_with = "no_timing")]
    pub profile: bool,
    /// Write a timeline in simulated cycles, for viewing in Perfetto
    #[arg(long, value_name = "FILE", conflicts_with = "no_timing")]
    pub trace: Option<PathBuf>,
    #[arg(long, value_name = "N", default_value_t = 0, requires = "trace")]
    #[arg(help = format!("The first of the {TRACED_WAVEFRONT_COUNT} wavefronts in the timeline"))]
    pub trace_from: u64,
    /// The maximum number of CF instructions of each wavefront in the timeline
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "trace")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=50_000))]
    pub trace_steps: u32,
    #[command(flatten)]
    pub views: ViewOptions,
}
