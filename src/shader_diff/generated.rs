//! Compares the builds of one shader on generated inputs, until the verdict is known or the coverage
//! stops growing.

use super::assessment::{Assessment, Assessor};
use super::harness::{Harness, LaunchResult};
use super::inputs::{FixedValues, InputGenerator};
use super::output::{Outputs, count_written_results};
use super::plan::Plan;
use super::result::ShaderDiff;
use super::settings::DiffSettings;
use crate::difftest::Verdict;
use crate::labels::format_count;
use crate::opengl::{Context, GlError, ShaderSource};
use crate::program::Stage;

/// The number of launches that always run.
const MIN_LAUNCH_COUNT: u32 = 16;
/// The number of launches without new coverage after which an incomplete search ends.
const MAX_LAUNCHES_WITHOUT_PROGRESS: u32 = 48;

/// Compares the shader that consists of `sources`. The uniforms in `fixed_values` are not generated.
pub fn compare_stage(
    sources: &[ShaderSource],
    fixed_values: FixedValues,
    settings: &DiffSettings,
) -> Result<ShaderDiff, GlError> {
    let stage = sources[0].stage;
    let mut diff = ShaderDiff::new(format!("{stage} shader"), &settings.builds);
    if !sources[0].is_supported() {
        diff.mark_unsupported(format!("the comparison does not support {stage} shaders"));
        return Ok(diff);
    }
    let config = &settings.builds[0];
    let mut reference = Context::start_llvmpipe(config.environment, config.timeout)?;
    let mut plan = match Plan::reflect_interface(&mut reference, sources) {
        Ok(plan) => plan,
        Err(error @ GlError::Rejected(_)) => return Err(error),
        // llvmpipe has compiled nothing yet, so a crash is in the code that r600 shares.
        Err(error) => return diff.record_error(0, error).map(|()| diff),
    };
    if stage == Stage::Vertex {
        settings
            .builds
            .iter()
            .try_for_each(|config| plan.remove_uncapturable_outputs(config, sources))?;
    }
    diff.notes.extend_from_slice(&plan.notes);
    let mut builds = Vec::new();
    for (index, config) in settings.builds.iter().enumerate() {
        let mut context = Context::start_r600(config)?;
        match Harness::new(&mut context, &plan, sources) {
            Ok(harness) => builds.push((context, harness)),
            Err(error) => diff.record_error(index, error)?,
        }
    }
    let mut search = Search {
        settings,
        plan: &plan,
        builds,
        assessor: Assessor::new(reference, &plan, sources, settings.ulps),
        inputs: InputGenerator::new(settings.seed, sources, fixed_values),
        diff,
        discarded_count: 0,
    };
    search.run_launches()?;
    Ok(search.diff)
}

struct Search<'a> {
    settings: &'a DiffSettings<'a>,
    plan: &'a Plan,
    builds: Vec<(Context, Harness<'a>)>,
    assessor: Assessor<'a>,
    inputs: InputGenerator,
    diff: ShaderDiff,
    /// The number of launches that were not compared, because the source's behaviour is undefined.
    discarded_count: usize,
}

impl Search<'_> {
    fn run_launches(&mut self) -> Result<(), GlError> {
        let mut last_progress = 0;
        while self.diff.verdict == Verdict::Match {
            let stages = &self.diff.builds[0].stages;
            let is_complete = self.diff.counts.agreeing > 0
                && stages.iter().all(|stage| stage.coverage.is_complete());
            let index = self.inputs.launch_index;
            if index >= MIN_LAUNCH_COUNT && is_complete
                || index >= last_progress + MAX_LAUNCHES_WITHOUT_PROGRESS
                || self.settings.max_attempt_count == Some(index as usize)
            {
                break;
            }
            match self.compare_launch() {
                Ok(true) => last_progress = index,
                Ok(false) => {}
                Err(error @ GlError::Setup(_)) => return Err(error),
                Err(error) => self.diff.mark_unsupported(format!("the reference failed: {error}")),
            }
            self.inputs.launch_index += 1;
            self.diff.attempt_count += 1;
        }
        self.add_notes();
        Ok(())
    }

    /// Returns whether the launch has increased the coverage. An error is one of llvmpipe.
    fn compare_launch(&mut self) -> Result<bool, GlError> {
        // Once one launch has been discarded, testing the others first avoids slow runaways.
        if self.discarded_count > 0 && self.assessor.is_launch_undefined(&self.inputs)? {
            self.discarded_count += 1;
            return Ok(false);
        }
        let mut results = Vec::new();
        for (index, (context, harness)) in self.builds.iter_mut().enumerate() {
            match harness.run_launch(context, &self.inputs) {
                Ok(result) => results.push(result),
                Err(error) => self.diff.record_error(index, error)?,
            }
        }
        if !self.settings.is_log_only && !self.remove_findings_of_source(&mut results)? {
            self.discarded_count += 1;
            return Ok(false);
        }
        if results.len() < self.builds.len() {
            return Ok(false);
        }
        let mut has_progress = false;
        for (index, result) in results.iter().enumerate() {
            let (stage, denies_warnings) = (Some(self.plan.stage), self.settings.denies_warnings);
            has_progress |=
                self.diff.record_execution(index, &result.execution, stage, denies_warnings);
        }
        if self.diff.verdict == Verdict::Match && !self.settings.is_log_only {
            let actual = results.remove(0);
            let expected = match results.pop() {
                Some(baseline) => baseline.outputs,
                None => self.assessor.run_reference(&self.inputs)?,
            };
            self.compare_outputs(actual, &expected)?;
        }
        Ok(has_progress)
    }

    /// Removes the warnings of a run in which the source's behaviour is undefined. Returns `false` if
    /// that behaviour can have caused an error, so that the launch must be discarded.
    fn remove_findings_of_source(&mut self, results: &mut [LaunchResult]) -> Result<bool, GlError> {
        let findings = results.iter().flat_map(|result| result.execution.iter_findings());
        let (dynamic, fixed): (Vec<_>, Vec<_>) =
            findings.partition(|finding| finding.wavefront.is_some());
        let is_illegal = fixed.iter().any(|finding| finding.is_error());
        if dynamic.is_empty()
            || is_illegal
            || !self.assessor.has_undefined_behaviour(&self.inputs)?
        {
            return Ok(true);
        }
        let has_error = dynamic.iter().any(|finding| finding.is_error());
        for run in results.iter_mut().flat_map(|result| &mut result.execution.stages) {
            run.findings.retain(|finding| finding.wavefront.is_none());
        }
        Ok(!has_error)
    }

    fn compare_outputs(&mut self, actual: LaunchResult, expected: &Outputs) -> Result<(), GlError> {
        let Some(Assessment { differences, mut counts }) =
            self.assessor.assess_outputs(&self.inputs, &actual.outputs, expected)?
        else {
            self.discarded_count += 1;
            return Ok(());
        };
        if let Some(first) = differences.listed.first() {
            self.diff.inputs = Some(self.builds[0].1.format_inputs(&self.inputs, first.item));
            if self.builds.len() > 1 {
                let reference = self.assessor.run_reference(&self.inputs)?;
                let assessment =
                    self.assessor.assess_outputs(&self.inputs, &actual.outputs, &reference)?;
                let is_right =
                    assessment.is_some_and(|assessment| assessment.differences.count == 0);
                self.diff.notes.push(format!(
                    "the build under test {} llvmpipe",
                    if is_right { "agrees with" } else { "differs from" }
                ));
            }
            self.diff.record_mismatch(
                differences,
                &[actual.execution],
                self.settings.describe_reference(),
            );
        } else {
            let excluded_count = counts.undefined + counts.order_dependent + counts.unbounded;
            counts.agreeing = count_written_results(expected).saturating_sub(excluded_count);
            self.diff.counts += counts;
            self.diff.launch_count += 1;
        }
        Ok(())
    }

    fn add_notes(&mut self) {
        let (counts, diff) = (self.diff.counts, &mut self.diff);
        for (count, reason) in [
            (counts.undefined, "the source leaves them undefined"),
            (counts.order_dependent, "they depend on the order of invocations"),
            (counts.unbounded, "they are too sensitive to rounding"),
        ] {
            diff.notes.extend((count > 0).then(|| {
                format!(
                    "excluded {} that differed, because {reason}",
                    format_count(count, "result")
                )
            }));
        }
        if self.discarded_count > 0 {
            let count = self.discarded_count;
            diff.notes.push(format!("discarded {count} of the launches, in which the source loops too long or its behaviour is undefined"));
        }
        if diff.verdict == Verdict::Match && counts.agreeing == 0 {
            diff.mark_unsupported("no launch produced a result that could be compared".into());
        }
    }
}
