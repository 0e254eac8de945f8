//! Summary statistics of the sweep for one chip.

use serde::Serialize;

use super::{Comparison, Measurement, Variant, Workload};
use crate::chip::Chip;
use crate::layout::Policy;
use crate::stack::Verdict;

/// The slowdown of one variant over the generated programs of one workload.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Cost {
    /// The geometric mean of the slowdowns.
    pub mean: f64,
    /// The maximum slowdown.
    pub worst: f64,
}

/// The statistics of one variant over all generated programs.
#[derive(Clone, Debug, Serialize)]
pub struct VariantSummary {
    /// The policy and sizing rule.
    #[serde(flatten)]
    pub variant: Variant,
    /// The total number of split pushes over all nesting depths.
    pub splits: usize,
    /// The maximum `STACK_SIZE`.
    pub stack_size: u32,
    /// The minimum number of resident wavefronts per SIMD, if the cycle model is enabled.
    pub wavefronts: Option<u32>,
    /// The slowdown for [`Workload::Branch`], if the cycle model is enabled.
    pub branch: Option<Cost>,
    /// The slowdown for [`Workload::Latency`], if the cycle model is enabled.
    pub latency: Option<Cost>,
    /// The number of nesting depths with the verdicts safe, disputed and violation, in that order.
    pub verdicts: [usize; 3],
}

/// The summary of the sweep for one chip.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The chip on which the sweep ran.
    pub chip: &'static Chip,
    /// The statistics of each variant, in the order of the rows of a [`Comparison`].
    pub standings: Vec<VariantSummary>,
    /// Among the policies that are safe at every depth, those with the fewest splits and then the
    /// smallest total stack size.
    pub cheapest_safe: Vec<Policy>,
}

impl Summary {
    /// Summarises `comparisons`, the result of [`super::run_sweep`] for `chip`.
    pub fn new(chip: &'static Chip, comparisons: &[Comparison]) -> Self {
        let select_rows = |variant_index: usize, workload| {
            comparisons
                .iter()
                .filter(move |comparison| {
                    comparison.nest.is_some_and(|nesting| nesting.workload == workload)
                })
                .map(move |comparison| &comparison.measurements[variant_index])
        };
        let summarize_variant = |(index, variant)| {
            let branch_rows = || select_rows(index, Workload::Branch);
            let verdicts = [Verdict::Safe, Verdict::Disputed, Verdict::Violation];
            VariantSummary {
                variant,
                splits: branch_rows().map(|row| row.splits).sum(),
                stack_size: branch_rows().map(|row| row.stack_size).max().unwrap_or(0),
                wavefronts: branch_rows().filter_map(|row| row.wavefronts).min(),
                branch: Cost::from_rows(branch_rows()),
                latency: Cost::from_rows(select_rows(index, Workload::Latency)),
                verdicts: verdicts
                    .map(|verdict| branch_rows().filter(|row| row.verdict == verdict).count()),
            }
        };
        let summaries: Vec<_> = Variant::iter_all().enumerate().map(summarize_variant).collect();

        // Rank by the exact counts, so that the result does not depend on the cycle model.
        let sum_stack_sizes =
            |index| select_rows(index, Workload::Branch).map(|row| row.stack_size).sum::<u32>();
        let safe_policies = summaries
            .iter()
            .take(Policy::ALL.len())
            .enumerate()
            .filter(|(_, summary)| summary.verdicts[1..] == [0, 0])
            .map(|(index, summary)| {
                ((summary.splits, sum_stack_sizes(index)), summary.variant.policy)
            });
        let min_cost = safe_policies.clone().map(|(cost, _)| cost).min();
        let cheapest_safe = safe_policies
            .filter(|&(cost, _)| Some(cost) == min_cost)
            .map(|(_, policy)| policy)
            .collect();
        Self { chip, standings: summaries, cheapest_safe }
    }
}

impl Cost {
    /// Returns `None` if `rows` is empty or a row has no slowdown.
    fn from_rows<'a>(rows: impl Iterator<Item = &'a Measurement>) -> Option<Self> {
        let slowdowns = rows.map(|row| row.slowdown).collect::<Option<Vec<_>>>()?;
        let worst = slowdowns.iter().copied().reduce(f64::max)?;
        Some(Self { mean: compute_geometric_mean(&slowdowns)?, worst })
    }
}

/// Returns `None` if `values` is empty.
pub(super) fn compute_geometric_mean(values: &[f64]) -> Option<f64> {
    let log_sum: f64 = values.iter().map(|value| value.ln()).sum();
    (!values.is_empty()).then(|| (log_sum / values.len() as f64).exp())
}
