//! Runs the source and the builds on one launch, and compares their results.

use super::session::{EarlyExit, Session};
use super::skip::SkipReason;
use crate::difftest::assessment::{Assessment, Oracle, ResultPair};
use crate::difftest::inputs::Feedback;
use crate::difftest::runs::{BuildRun, Variant};
use crate::difftest::sanitizer_findings::attribute_to_source;
use crate::difftest::{Counts, Results, RunOptions};
use crate::exec::{self, RunError};
use crate::launch::{Launch, Work};

/// A launch with fewer lanes runs on one thread, so that its work-groups have a fixed order.
const MIN_THREADED_LANES: usize = 1 << 15;
/// The maximum number of CF instructions per wavefront on generated inputs that no run of the
/// source has validated.
const UNVALIDATED_MAX_STEPS: u64 = 50_000;

impl<'a> Session<'a> {
    pub(super) fn compare_launch(
        &mut self,
        launch: &mut Launch,
        lane_count: usize,
        feedback: &mut Feedback,
    ) -> Result<(), EarlyExit> {
        let mut oracle = self.run_source(launch, lane_count, feedback)?;
        let outcome = self.compare_builds(launch, lane_count, oracle.as_mut(), feedback);
        feedback.cost += oracle.map_or(0, |oracle| oracle.sample_step_count);
        outcome
    }

    fn compare_builds(
        &mut self,
        launch: &mut Launch,
        lane_count: usize,
        mut oracle: Option<&mut Oracle>,
        feedback: &mut Feedback,
    ) -> Result<(), EarlyExit> {
        let mut first = self.run_first_variant(launch, lane_count, oracle.is_some(), feedback)?;
        self.result.sanitized |= first.runs[0].outcome.sanitized;
        if let Some(oracle) = &oracle {
            attribute_to_source(&mut first, &oracle.execution, self.search.has_inputs());
        }
        let second = match first.count_failed_runs() {
            0 => Some(self.run_variant(launch, first.invert_options(), Some(&first))?),
            _ => None,
        };
        let Some(second) = second.as_ref().filter(|variant| variant.count_failed_runs() == 0)
        else {
            return self.report_failed_run(second.as_ref().unwrap_or(&first), launch, oracle);
        };
        let distinct_count = if second.has_results_of(&first) { 1 } else { 2 };
        let mut first_match = None;
        for (variant, other) in
            [(&first, second), (second, &first)].into_iter().take(distinct_count)
        {
            match self.assess_variant(variant, other, launch, oracle.as_deref_mut())? {
                Assessment::Match { counts, is_inexact } => {
                    first_match = first_match.or(Some((counts, is_inexact)));
                }
                Assessment::Inconclusive(differences, reason) => {
                    let difference = differences.listed[0].describe(self.describe_expected_side());
                    self.inconclusive_reason
                        .get_or_insert(format!("{difference}, which is inconclusive: {reason}"));
                    self.record_runs(variant);
                    return Ok(());
                }
                Assessment::Mismatch(differences) => {
                    return self.report_mismatch(
                        differences,
                        [variant, other],
                        launch,
                        oracle.as_deref(),
                    );
                }
            }
        }
        let (counts, is_inexact) = first_match.unwrap_or_default();
        self.result.counts += Counts { agreeing: 0, ..counts };
        self.require_comparable_results(counts, launch, oracle.as_deref())?;
        if oracle.is_none() && self.inconclusive_reason.is_none() {
            self.compare_texture_operands(launch, &first)?;
        }
        if is_inexact {
            self.add_note("some results differ, within the tolerance for rounding".into());
        }
        feedback.is_valid = true;
        feedback.has_new_coverage = self.record_runs(&first);
        self.result.launch_count += 1;
        self.result.counts.agreeing += counts.agreeing;
        Ok(())
    }

    /// Runs the source on `launch`. Returns `None` if there is no source that the host can run.
    fn run_source(
        &mut self,
        launch: &Launch,
        lane_count: usize,
        feedback: &mut Feedback,
    ) -> Result<Option<Oracle<'a>>, EarlyExit> {
        let (Some(function), Some(source)) = (self.function, self.comparison.source) else {
            return Ok(None);
        };
        let mut options = RunOptions {
            step_limit: self.search.get_step_limit(lane_count),
            ..RunOptions::default()
        };
        // Generated inputs use the low default limit; user-specified inputs use the emulator's.
        let user_launch = self.comparison.launch;
        if !user_launch.args.is_empty() || !user_launch.gprs.is_empty() {
            options.iteration_limit =
                self.comparison.options.max_steps.try_into().unwrap_or(u32::MAX);
        }
        let run = function.run(launch, options)?;
        (feedback.cost, feedback.observations) = (feedback.cost + run.step_count, run.observations);
        let execution = run.outcome.inspect_err(|fault| feedback.fault = Some(fault.clone()))?;
        Ok(Some(Oracle::new(function, options, execution, source.uses_integers)))
    }

    /// Runs every build with the user's options. Generated inputs first run with a reduced step
    /// limit unless `is_validated`; if exactly one build fails by exceeding it, the run is repeated
    /// with the full limit.
    fn run_first_variant(
        &self,
        launch: &mut Launch,
        lane_count: usize,
        is_validated: bool,
        feedback: &mut Feedback,
    ) -> Result<Variant, RunError> {
        let mut options = self.comparison.options.clone();
        if lane_count < MIN_THREADED_LANES {
            options.threads = 1;
        }
        let is_limited = !is_validated && !self.search.is_first_attempt();
        let max_steps =
            options.max_steps.min(if is_limited { UNVALIDATED_MAX_STEPS } else { u64::MAX });
        let mut variant =
            self.run_variant(launch, exec::Options { max_steps, ..options.clone() }, None)?;
        if is_limited
            && variant.count_failed_runs() == 1
            && variant.runs.iter().any(BuildRun::has_runaway)
        {
            variant = self.run_variant(launch, options, None)?;
        }
        for BuildRun { outcome, .. } in &variant.runs {
            feedback.cost += outcome.lane_ops / 16
                + 8 * lane_count as u64 * (1 + variant.runs[0].results.exports.len() as u64);
        }
        Ok(variant)
    }

    /// Classifies the results of `variant`. `other` holds the runs with the inverted options.
    fn assess_variant(
        &self,
        variant: &Variant,
        other: &Variant,
        launch: &Launch,
        oracle: Option<&mut Oracle>,
    ) -> Result<Assessment, EarlyExit> {
        let (actual, ulps) = (&*variant.runs[0].results, self.comparison.ulps);
        let other_build = variant.runs.get(1).map(|run| &*run.results);
        match (oracle, other_build) {
            (Some(oracle), _) => Ok(oracle.assess(actual, other_build, ulps, launch)?),
            (None, Some(expected)) => {
                let pair = ResultPair { expected, actual, is_symmetric: true, ulps };
                let variants = [1, 0].map(|build_index| &*other.runs[build_index].results);
                Ok(pair.assess_builds(variants, &Results::from_args(launch.args.clone())))
            }
            (None, None) => Err(EarlyExit::Unsupported(
                "there is neither a source nor another build to compare with".into(),
            )),
        }
    }

    /// Skips a launch whose matching results would not be evidence that the program is correct.
    fn require_comparable_results(
        &self,
        counts: Counts,
        launch: &Launch,
        oracle: Option<&Oracle>,
    ) -> Result<(), EarlyExit> {
        // A single work-item can expose an error, but it hides every race in the source.
        let is_single_item = matches!(launch.work, Work::Range(range) if range.global == [1; 3]);
        let needs_more_items = self
            .comparison
            .source
            .is_some_and(|source| source.reads_id && source.entry.local_size.is_none());
        if is_single_item && needs_more_items && launch.work != self.comparison.launch.work {
            return Err(EarlyExit::Skip(
                SkipReason::SingleWorkItem,
                "only a single work-item has a defined result".into(),
            ));
        }
        let write_conflict = oracle.and_then(|oracle| oracle.execution.write_conflict.as_ref());
        let (reason, message) = match (counts, write_conflict) {
            (Counts { agreeing: 1.., .. }, _) => return Ok(()),
            (_, Some(location)) => (
                SkipReason::WriteConflict,
                format!("work-items race to write different values to {location}"),
            ),
            (Counts { order_dependent: 1.., .. }, _) => (
                SkipReason::OrderDependentResults,
                "every written result depends on the order of atomic operations".into(),
            ),
            (Counts { unbounded: 1.., .. }, _) => (
                SkipReason::UnboundedResults,
                "every written result depends on rounding too much to be bounded".into(),
            ),
            (Counts { undefined: 1.., .. }, _) => (
                SkipReason::UndefinedResults,
                "every written result depends on uninitialized or poison values".into(),
            ),
            _ => return Ok(()),
        };
        Err(EarlyExit::Skip(reason, message))
    }

    /// Marks the comparison inconclusive if the builds pass different operands to a texture fetch.
    ///
    /// Emulated textures have one layer and one level, so builds that select different ones would
    /// otherwise match.
    fn compare_texture_operands(
        &mut self,
        launch: &mut Launch,
        first: &Variant,
    ) -> Result<(), EarlyExit> {
        if !self.has_textures {
            return Ok(());
        }
        let options = exec::Options { hashes_texture_operands: true, ..first.options.clone() };
        let hashed = self.run_variant(launch, options, None)?;
        let other = self.run_variant(launch, hashed.invert_options(), Some(&hashed))?;
        if let Assessment::Mismatch(differences) =
            self.assess_variant(&hashed, &other, launch, None)?
        {
            self.inconclusive_reason = Some(format!(
                "{} comes from a texture fetch whose layer, depth or level of detail differs between the builds, and the emulator does not model those",
                differences.listed[0].location
            ));
        }
        Ok(())
    }

    fn run_variant(
        &self,
        launch: &mut Launch,
        options: exec::Options,
        previous_variant: Option<&Variant>,
    ) -> Result<Variant, RunError> {
        let mut variant = Variant::run(&self.programs, launch, options, previous_variant)?;
        if let Some(source) = self.comparison.source {
            for (program, run) in self.programs.iter().zip(&mut variant.runs) {
                source.downgrade_source_errors(program, &mut run.outcome.findings);
            }
        }
        Ok(variant)
    }
}
