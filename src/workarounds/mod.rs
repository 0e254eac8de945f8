//! Measures the cost of each stack workaround.
//!
//! [`compare_variants`] lays out one program under every policy and sizing rule, and runs each
//! layout. A sweep does so for generated programs of every nesting depth, and a [`Corpus`] for
//! the programs of many files. Split counts, stack sizes
//! and instruction counts are exact; cycle counts come from the cycle model.

mod corpus;
mod generated;
mod runs;
mod sensitivity;
mod study;
mod summary;

pub use corpus::{
    Change, Corpus, CorpusOptions, Metric, ProgramCosts, Row, Skipped, Strategy, Totals, WorstCase,
};
pub use generated::{MAX_LOOPS, MAX_PUSHES, Nesting, PROBED_PUSHES, Workload, run_sweep};
pub use runs::RunCost;
use runs::{RunCache, get_verdict, is_underfilled, lay_out_for_chip};
pub use sensitivity::Dependence;
use serde::Serialize;
pub use study::{Study, StudyError, list_sweep_chips};
pub use summary::{Cost, Summary, VariantSummary};

use crate::chip::Chip;
use crate::emulate::Settings;
use crate::exec::RunError;
use crate::finalize::{self, FinalizeError};
use crate::finding::{Code, Finding};
use crate::launch::Launch;
use crate::layout::Policy;
use crate::program::Program;
use crate::stack::{Rule, Verdict};
use crate::timing::Limit;

/// A combination of layout options.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Variant {
    /// The policy that selects the pushes to split.
    pub policy: Policy,
    /// The rule that sizes the stack, if it overrides the policy's rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule>,
}

impl Variant {
    /// Returns every policy, starting with `none`, and then every sizing rule without splits, which
    /// isolates the cost of the rule.
    pub fn iter_all() -> impl Iterator<Item = Self> {
        let policies = Policy::ALL.map(|policy| Self { policy, rule: None });
        let rules = Rule::ALL.map(|rule| Self { policy: Policy::None, rule: Some(rule) });
        policies.into_iter().chain(rules)
    }

    /// Returns the name of the rule if there is one, and otherwise the name of the policy.
    pub fn format_name(self) -> String {
        self.rule.map_or_else(|| self.policy.to_string(), |rule| rule.to_string())
    }
}

/// The cost of one variant. The optional fields are `None` if the cycle model is disabled.
#[derive(Clone, Debug, Serialize)]
pub struct Measurement {
    /// The variant that was measured.
    #[serde(flatten)]
    pub variant: Variant,
    /// The declared `STACK_SIZE`.
    pub stack_size: u32,
    /// The number of split pushes.
    pub splits: usize,
    /// The number of executed CF instructions, summed over all wavefronts.
    pub cf_instructions: u64,
    /// The number of wavefronts that can be resident on one SIMD.
    pub wavefronts: Option<u32>,
    /// The resource that limits `wavefronts`.
    pub limit: Option<Limit>,
    /// The cycles of the launch.
    pub cycles: Option<u64>,
    /// The ratio of `cycles` to the cycles of the policy `none`.
    pub slowdown: Option<f64>,
    /// The verdict on the stack size and the errata.
    pub verdict: Verdict,
    /// The verdict on the stack size alone.
    pub size_verdict: Verdict,
    /// Whether the buffers and exports equal those of the original program.
    pub same_results: bool,
}

/// The measurements of every variant of one program on one chip.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The chip.
    pub chip: &'static Chip,
    /// Whether neither the file nor the user specified the chip.
    pub chip_assumed: bool,
    /// The parameters of the generated program, in a sweep.
    pub nest: Option<Nesting>,
    /// One measurement for each variant, in the order of [`Variant::iter_all`].
    pub measurements: Vec<Measurement>,
    /// The assumed model parameters that affect the ranking, or `None` without a sensitivity
    /// analysis.
    pub dependences: Option<Vec<Dependence>>,
    /// Whether the launch has too few wavefronts to reach the occupancy limit of any variant.
    pub is_underfilled: bool,
    /// The errors of the original program that no policy repairs.
    pub unrepaired_errors: Vec<Finding>,
}

impl Comparison {
    /// Returns the measurements of the policies.
    pub fn get_policy_measurements(&self) -> &[Measurement] {
        &self.measurements[..Policy::ALL.len()]
    }

    /// Returns the measurements of the sizing rules.
    pub fn get_rule_measurements(&self) -> &[Measurement] {
        &self.measurements[Policy::ALL.len()..]
    }

    /// Returns the safe policies with the lowest cost, comparing cycles, then CF instructions, then
    /// stack size.
    pub fn find_cheapest_safe_policies(&self) -> Vec<Policy> {
        let iter_safe = || {
            self.get_policy_measurements()
                .iter()
                .filter(|measurement| measurement.verdict == Verdict::Safe)
        };
        let get_cost = |measurement: &Measurement| {
            (measurement.cycles, measurement.cf_instructions, measurement.stack_size)
        };
        let min_cost = iter_safe().map(get_cost).min();
        iter_safe()
            .filter(|measurement| Some(get_cost(measurement)) == min_cost)
            .map(|measurement| measurement.variant.policy)
            .collect()
    }
}

/// An error from comparing the workarounds of a program.
#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    /// The program cannot be laid out again.
    #[error("the program cannot be laid out again: {0}")]
    Finalize(FinalizeError),
    /// The program cannot be run.
    #[error(transparent)]
    Run(#[from] RunError),
    /// A run stopped early, so it has no results to compare. The payload is the cause, if known.
    #[error("the run does not finish{}", .0.as_ref().map(|finding| format!(": {finding}")).unwrap_or_default())]
    Stopped(Option<Box<Finding>>),
}

/// Runs every variant of `program`. If `probes_sensitivity` is set, also halves and doubles each
/// assumed parameter of the cycle model, to detect changes in the ranking of the policies.
pub fn compare_variants(
    program: &Program,
    launch: &Launch,
    settings: &Settings,
    probes_sensitivity: bool,
) -> Result<Comparison, CompareError> {
    let to_options =
        |variant: Variant| finalize::Options { rule: variant.rule, ..variant.policy.into() };
    let options: Vec<_> = Variant::iter_all().map(to_options).collect();
    let layouts: Vec<_> = Variant::iter_all().zip(lay_out_for_chip(program, &options)?).collect();
    let mut cache = RunCache::new(program, launch, settings)?;
    let mut measurements: Vec<Measurement> = Vec::new();
    for (variant, layout) in &layouts {
        let (run, RunCost { cf_instructions, wavefronts, cycles, same_results }) =
            cache.run_layout(&layout.program)?;
        let base_cycles = measurements.first().map_or(cycles, |baseline| baseline.cycles);
        measurements.push(Measurement {
            variant: *variant,
            stack_size: layout.program.stack_size.unwrap_or(0),
            splits: layout.split_count,
            cf_instructions,
            wavefronts,
            limit: run.timing.as_ref().map(|timing| timing.occupancy.limit),
            cycles,
            slowdown: cycles
                .zip(base_cycles)
                .map(|(cycles, base_cycles)| compute_slowdown(cycles, base_cycles)),
            size_verdict: run.checked.size_verdict,
            verdict: get_verdict(&run.checked),
            same_results,
        });
    }

    let original = cache.get_original_run();
    let occupancies = measurements.iter().map(|measurement| measurement.wavefronts);
    let candidates = layouts.iter().zip(&measurements).take(Policy::ALL.len());
    let candidates = candidates.map(|((_, layout), measurement)| (&layout.program, measurement));
    let dependences = probes_sensitivity
        .then(|| sensitivity::find_dependences(candidates, &cache, settings))
        .transpose()?;
    let is_repaired = |code| matches!(code, Code::StackOverflow | Code::Erratum);
    Ok(Comparison {
        chip: program.chip,
        chip_assumed: program.chip_is_assumed(),
        nest: None,
        dependences: dependences.flatten(),
        is_underfilled: is_underfilled(original.outcome.wavefronts, occupancies, settings),
        unrepaired_errors: original
            .findings
            .iter()
            .filter(|finding| finding.is_error() && !is_repaired(finding.code))
            .cloned()
            .collect(),
        measurements,
    })
}

/// Returns `cycles / base_cycles`, treating 0 / 0 as 1.
fn compute_slowdown(cycles: u64, base_cycles: u64) -> f64 {
    if cycles == base_cycles { 1.0 } else { cycles as f64 / base_cycles.max(1) as f64 }
}
