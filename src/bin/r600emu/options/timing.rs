//! The options of the cycle model.

use std::path::PathBuf;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Cycle model")]
pub struct TimingOptions {
    /// Disable the cycle model and compute only the results
    #[arg(long)]
    pub(super) no_timing: bool,
    /// A TOML file of `name = number` lines that override the model's parameters
    #[arg(long, value_name = "FILE", conflicts_with = "no_timing")]
    pub(super) timing_config: Option<PathBuf>,
}
