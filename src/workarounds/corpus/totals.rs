//! The totals of a corpus, and the programs that each strategy helps and hurts.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::VariantArray;

use super::{Corpus, ProgramCosts, Row, Strategy};
use crate::chip::Chip;
use crate::stack::Verdict;
use crate::workarounds::summary::compute_geometric_mean;

/// The maximum number of programs in [`Change::worst`].
const MAX_WORST_CASES: usize = 3;

/// A quantity that is measured for each program.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the display names document the variants")]
pub enum Metric {
    #[strum(to_string = "stack size")]
    StackSize,
    #[strum(to_string = "splits")]
    Splits,
    #[strum(to_string = "CF instructions run")]
    CfInstructions,
    #[strum(to_string = "resident wavefronts")]
    Wavefronts,
    #[strum(to_string = "cycles")]
    Cycles,
}

impl Metric {
    fn get_value(self, row: &Row) -> Option<u64> {
        match self {
            Self::StackSize => Some(row.stack_size.into()),
            Self::Splits => Some(row.splits as u64),
            Self::CfInstructions => Some(row.cost.cf_instructions),
            Self::Wavefronts => row.cost.wavefronts.map(u64::from),
            Self::Cycles => row.cost.cycles,
        }
    }

    /// Returns the factor by which `after` is worse than `before`. It is below 1 for an improvement.
    fn compute_regression(self, before: u64, after: u64) -> f64 {
        let (lower_is_better, higher_is_better) =
            if self == Self::Wavefronts { (before, after) } else { (after, before) };
        if before == after { 1.0 } else { lower_is_better as f64 / higher_is_better as f64 }
    }
}

/// A program that a strategy hurts.
#[derive(Clone, Debug, Serialize)]
pub struct WorstCase {
    /// The file and the name of the program.
    pub program: String,
    /// The value under [`Strategy::BASELINE`].
    pub before: u64,
    /// The value under the strategy.
    pub after: u64,
}

/// The effect of a strategy on one metric, relative to [`Strategy::BASELINE`].
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// The number of programs whose value is better.
    pub helped: usize,
    /// The number of programs whose value is worse.
    pub hurt: usize,
    /// The geometric mean of the ratios over the programs with control flow, unless a value is 0.
    pub mean_ratio: Option<f64>,
    /// The programs that are hurt most, worst first.
    pub worst: Vec<WorstCase>,
}

/// The totals of one strategy on one chip.
#[derive(Clone, Debug, Serialize)]
pub struct Totals {
    /// The chip.
    pub chip: &'static Chip,
    /// The strategy.
    pub policy: Strategy,
    /// The number of programs.
    pub programs: usize,
    /// The number of programs that have a branch or a loop.
    pub programs_with_control_flow: usize,
    /// The number of programs whose verdict is not `safe`.
    pub not_safe: usize,
    /// The number of programs that were proved equivalent to their originals.
    pub proved: usize,
    /// The sum of each metric that was measured.
    #[serde(flatten)]
    pub sums: BTreeMap<Metric, u64>,
    /// The change in each of those metrics.
    pub changes: BTreeMap<Metric, Change>,
}

impl Corpus {
    /// Returns the totals of every strategy for each chip, in the order of the chips' first programs.
    pub fn compute_totals(&self) -> Vec<Totals> {
        let mut chips = Vec::new();
        for costs in &self.programs {
            if !chips.contains(&costs.chip) {
                chips.push(costs.chip);
            }
        }
        let compute_chip_totals = |chip| {
            let programs: Vec<_> =
                self.programs.iter().filter(|costs| costs.chip == chip).collect();
            Strategy::iter_all().map(move |strategy| Totals::new(chip, strategy, &programs))
        };
        chips.into_iter().flat_map(compute_chip_totals).collect()
    }
}

impl ProgramCosts {
    fn get_row(&self, strategy: Strategy) -> &Row {
        self.policies.iter().find(|row| row.policy == strategy).expect("every strategy has a row")
    }
}

impl Totals {
    fn new(chip: &'static Chip, policy: Strategy, programs: &[&ProgramCosts]) -> Self {
        let rows = programs.iter().map(|costs| costs.get_row(policy));
        let (mut sums, mut changes) = (BTreeMap::new(), BTreeMap::new());
        for &metric in Metric::VARIANTS {
            let samples: Vec<_> = programs
                .iter()
                .filter_map(|&costs| {
                    let [before, after] = [Strategy::BASELINE, policy]
                        .map(|strategy| metric.get_value(costs.get_row(strategy)));
                    Some((costs, before?, after?))
                })
                .collect();
            if !samples.is_empty() {
                sums.insert(metric, samples.iter().map(|&(.., after)| after).sum());
                changes.insert(metric, Change::from_samples(metric, samples));
            }
        }
        Self {
            chip,
            policy,
            programs: programs.len(),
            programs_with_control_flow: programs
                .iter()
                .filter(|costs| costs.has_control_flow)
                .count(),
            not_safe: rows.clone().filter(|row| row.verdict != Verdict::Safe).count(),
            proved: rows.filter(|row| row.proved).count(),
            sums,
            changes,
        }
    }
}

impl Change {
    /// Summarises `samples`, each a program with its values under the baseline and under the strategy.
    fn from_samples(metric: Metric, mut samples: Vec<(&ProgramCosts, u64, u64)>) -> Self {
        let branching = samples.iter().filter(|(costs, ..)| costs.has_control_flow);
        let ratios = branching.map(|&(_, before, after)| {
            (before > 0 && after > 0).then(|| after as f64 / before as f64)
        });
        let mean_ratio =
            ratios.collect::<Option<Vec<_>>>().and_then(|ratios| compute_geometric_mean(&ratios));

        let get_regression =
            |&(_, before, after): &(_, u64, u64)| metric.compute_regression(before, after);
        let helped = samples.iter().filter(|sample| get_regression(sample) < 1.0).count();
        samples.retain(|sample| get_regression(sample) > 1.0);
        samples.sort_by(|left, right| get_regression(right).total_cmp(&get_regression(left)));
        let worst = samples.iter().take(MAX_WORST_CASES);
        let worst = worst.map(|&(costs, before, after)| WorstCase {
            program: costs.program.clone(),
            before,
            after,
        });
        Self { helped, hurt: samples.len(), mean_ratio, worst: worst.collect() }
    }
}
