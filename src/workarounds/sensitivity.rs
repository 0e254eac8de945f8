//! Tests whether the ranking of the policies depends on an assumed parameter of the cycle model.

use std::fmt;

use serde::Serialize;

use super::runs::RunCache;
use super::{CompareError, Measurement, compute_slowdown};
use crate::emulate::Settings;
use crate::layout::Policy;
use crate::program::Program;
use crate::timing::Config;

/// A policy counts as slower than another if the ratio of their cycle counts exceeds this value.
const SLOWER_RATIO: f64 = 1.01;
/// A policy counts as not slower if the ratio is at most this value. The gap to [`SLOWER_RATIO`]
/// prevents a near tie from being reported as a change of ranking.
const NOT_SLOWER_RATIO: f64 = 1.001;

/// A pair of policies whose ranking depends on the value of an assumed parameter.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Dependence {
    /// The name of the parameter.
    pub parameter: &'static str,
    /// The configured value, followed by the alternative value.
    pub values: [u32; 2],
    /// The policy that is slower with one of the values, followed by the other policy.
    pub policies: [Policy; 2],
    /// The cycle count of the first policy divided by that of the second, for each of `values`.
    pub ratios: [f64; 2],
}

impl fmt::Display for Dependence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            parameter,
            values: [configured_value, alternative_value],
            policies: [first, second],
            ratios: [configured_ratio, alternative_ratio],
        } = self;
        write!(
            f,
            "the ranking depends on the assumed `{parameter}`: {first} takes {configured_ratio:.3} of the cycles of {second} at {configured_value}, but {alternative_ratio:.3} at {alternative_value}"
        )
    }
}

/// Halves and doubles each assumed parameter, and returns the first change in the ranking of
/// `policies` for each parameter. Returns `None` if the cycle model is disabled.
pub(super) fn find_dependences<'a>(
    policies: impl Iterator<Item = (&'a Program, &'a Measurement)>,
    cache: &RunCache,
    settings: &Settings,
) -> Result<Option<Vec<Dependence>>, CompareError> {
    let Some(config) = &settings.timing else { return Ok(None) };
    let mut distinct_layouts: Vec<(&Program, &Measurement)> = Vec::new();
    for (program, row) in policies {
        if distinct_layouts.iter().all(|&(other, _)| other != program) {
            distinct_layouts.push((program, row));
        }
    }
    let mut dependences = Vec::new();
    for parameter in Config::assumed().filter(|_| distinct_layouts.len() > 1) {
        let Ok(configured_value) = config.get(parameter) else { continue };
        for alternative_value in [configured_value / 2, configured_value.saturating_mul(2)] {
            let mut config = config.clone();
            if config.set(parameter, alternative_value).is_err() {
                continue;
            }
            let cycle_counts = distinct_layouts.iter().map(|&(program, row)| {
                let cycles = cache.count_cycles(program, &config)?;
                Ok((row.variant.policy, [row.cycles.unwrap_or_default(), cycles]))
            });
            let cycle_counts = cycle_counts.collect::<Result<Vec<_>, CompareError>>()?;
            if let Some((policies, ratios)) = find_ranking_change(&cycle_counts) {
                dependences.push(Dependence {
                    parameter,
                    values: [configured_value, alternative_value],
                    policies,
                    ratios,
                });
                break;
            }
        }
    }
    Ok(Some(dependences))
}

/// Returns the first pair of policies whose ranking differs between their two cycle counts, with
/// the ratio of the pair for each count.
fn find_ranking_change(cycle_counts: &[(Policy, [u64; 2])]) -> Option<([Policy; 2], [f64; 2])> {
    cycle_counts
        .iter()
        .flat_map(|first| cycle_counts.iter().map(move |second| (first, second)))
        .map(|(&(first, first_cycles), &(second, second_cycles))| {
            (
                [first, second],
                [0, 1].map(|index| compute_slowdown(first_cycles[index], second_cycles[index])),
            )
        })
        .find(|&(_, [x, y])| x.max(y) > SLOWER_RATIO && x.min(y) <= NOT_SLOWER_RATIO)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranking_change_requires_crossing_both_thresholds() {
        let find_change = |always_cycles| {
            find_ranking_change(&[(Policy::None, [1000, 2000]), (Policy::Always, always_cycles)])
        };
        assert_eq!(find_change([1200, 2100]), None);
        assert_eq!(find_change([1005, 1990]), None);
        assert_eq!(find_change([1200, 2000]), Some(([Policy::Always, Policy::None], [1.2, 1.0])));
        assert_eq!(find_change([1000, 1600]), Some(([Policy::None, Policy::Always], [1.0, 1.25])));
    }
}
