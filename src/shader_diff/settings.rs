//! The settings of the comparisons in one file.

use crate::opengl::DriverConfig;

/// The builds to compare, and the options of the comparison.
pub struct DiffSettings<'a> {
    /// The build under test, followed by the baseline build if there is one.
    pub builds: Vec<DriverConfig<'a>>,
    /// The seed of the generated inputs.
    pub seed: u64,
    /// The distance in units in the last place up to which floats are always equal.
    pub ulps: Option<u32>,
    /// Whether a warning makes the verdict `illegal-program`.
    pub denies_warnings: bool,
    /// Whether a failed probe is a mismatch even if llvmpipe fails it too.
    pub trusts_probes: bool,
    /// The number of generated launches after which the search ends early.
    pub max_attempt_count: Option<usize>,
    /// Whether each build only runs once, for its log, and no result is compared.
    pub is_log_only: bool,
}

impl DiffSettings<'_> {
    /// Returns the words that follow an expected value in a finding.
    pub(super) fn describe_reference(&self) -> &'static str {
        if self.builds.len() > 1 { "on the other build" } else { "on llvmpipe" }
    }
}
