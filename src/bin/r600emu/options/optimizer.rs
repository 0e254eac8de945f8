//! The option that optimises every program before it runs.

use r600emu::finalize;

#[derive(Clone, Debug, clap::Args)]
pub struct OptimizerOptions {
    /// Apply `finalize --optimize` to each compiled shader or kernel before it runs
    #[arg(long)]
    optimize: bool,
}

impl OptimizerOptions {
    pub fn to_finalize_options(&self) -> Option<finalize::Options> {
        self.optimize.then(finalize::Options::with_all_passes)
    }
}
