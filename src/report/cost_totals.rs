//! The total costs of two builds of Mesa over a corpus, as shader-db reports them.

use std::cmp::Ordering;

use serde::{Serialize, Serializer};

use super::cost::COST_METRICS;
use super::shader_diff::measure_build_cost;
use super::table::Table;
use crate::corpus::JobResult;
use crate::difftest::Verdict;
use crate::file_diff::FileDiff;
use crate::load;

/// The total of each of [`COST_METRICS`].
pub struct CostTotals([Total; 5]);

/// One metric over the programs for which both builds have it.
#[derive(Default, Serialize)]
struct Total {
    this: u64,
    against: u64,
    /// The numbers of programs for which the build under test has a lower and a higher value.
    helped: usize,
    hurt: usize,
    /// The file with the largest increase, and that increase.
    worst: Option<(String, u64)>,
}

impl CostTotals {
    /// Returns `None` if no program has two builds.
    pub fn from_jobs(jobs: &[JobResult]) -> Option<Self> {
        let mut totals: Option<[Total; 5]> = None;
        let files = jobs.iter().filter_map(|job| match &job.diff {
            Some(FileDiff::Glsl(file)) => Some(file),
            _ => None,
        });
        for (file, diff) in files.flat_map(|file| file.diffs.iter().map(move |diff| (file, diff))) {
            let [build, baseline] = &diff.builds[..] else { continue };
            let costs = measure_build_cost(build).into_iter().zip(measure_build_cost(baseline));
            for (total, (cost, baseline_cost)) in
                totals.get_or_insert_default().iter_mut().zip(costs)
            {
                let Some((cost, baseline_cost)) =
                    cost.zip(baseline_cost).filter(|_| diff.verdict == Verdict::Match)
                else {
                    continue;
                };
                (total.this, total.against) = (total.this + cost, total.against + baseline_cost);
                match cost.cmp(&baseline_cost) {
                    Ordering::Less => total.helped += 1,
                    Ordering::Greater => total.hurt += 1,
                    Ordering::Equal => {}
                }
                if cost > baseline_cost + total.worst.as_ref().map_or(0, |&(_, increase)| increase)
                {
                    total.worst = Some((load::origin(&file.path), cost - baseline_cost));
                }
            }
        }
        totals.map(Self)
    }

    pub fn to_table(&self) -> Table {
        let format_row =
            |((label, _), Total { this, against, helped, hurt, worst }): ((&str, _), &Total)| {
                let change = (*against > 0)
                    .then(|| format!("{:+.2}%", 100.0 * (*this as f64 / *against as f64 - 1.0)));
                let worst = worst.as_ref().map(|(file, increase)| format!("{file} (+{increase})"));
                vec![
                    label.into(),
                    this.to_string(),
                    against.to_string(),
                    change.unwrap_or_default(),
                    helped.to_string(),
                    hurt.to_string(),
                    worst.unwrap_or_default(),
                ]
            };
        let header = ["", "this", "against", "change", "helped", "hurt", "most hurt"];
        Table::new(
            "totals of the programs that match (cycles are modelled)",
            &header,
            COST_METRICS.into_iter().zip(&self.0).map(format_row).collect(),
        )
    }
}

impl Serialize for CostTotals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(COST_METRICS.iter().map(|(_, key)| key).zip(&self.0))
    }
}
