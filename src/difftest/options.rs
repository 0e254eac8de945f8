//! The options of a differential test.

use crate::launch_spec::RunSpec;
use crate::selection::ProgramSelector;

/// Specifies which programs to compare and how to run them.
#[derive(Clone, Debug, Default)]
pub struct DiffOptions {
    /// Loads and selects the programs under test.
    pub selector: ProgramSelector,
    /// The user's inputs and run settings. Missing inputs are generated.
    pub run: RunSpec,
    /// The distance in units in the last place up to which floats are always considered equal.
    pub ulps: Option<u32>,
    /// Whether a warning makes the verdict `illegal-program`.
    pub denies_warnings: bool,
    /// Whether a failed probe of a `.shader_test` is a mismatch even if llvmpipe fails it too.
    pub trusts_probes: bool,
    /// The number of generated launches after which the search ends early.
    pub max_attempt_count: Option<usize>,
}
