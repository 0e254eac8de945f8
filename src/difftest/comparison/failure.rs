//! Reports a launch on which a build has an error or a mismatch, unless the source causes it.

use super::session::{EarlyExit, Session};
use super::skip::SkipReason;
use crate::difftest::assessment::Oracle;
use crate::difftest::runs::Variant;
use crate::difftest::sanitizer_findings::promote_findings;
use crate::difftest::trace::{LaneId, Replay};
use crate::difftest::{Differences, Results, Verdict};
use crate::exec::{self, NdRange};
use crate::finding::{Code, Finding};
use crate::launch::Launch;

impl Session<'_> {
    fn record_failure(&mut self, verdict: Verdict, variant: &Variant) {
        self.result.verdict = verdict;
        self.result.options =
            exec::Options { threads: self.comparison.options.threads, ..variant.options.clone() };
        self.record_runs(variant);
    }

    /// Skips a launch on which the source accesses memory with less than the declared alignment.
    fn require_alignment(oracle: Option<&Oracle>) -> Result<(), EarlyExit> {
        match oracle.and_then(|oracle| oracle.execution.underaligned_access.as_ref()) {
            Some(location) => Err(EarlyExit::Skip(
                SkipReason::UnderalignedAccess,
                format!("the source makes a misaligned access at {location}"),
            )),
            None => Ok(()),
        }
    }

    /// Reports the run-time error in `variant`, unless the source itself faults on `launch` or both
    /// builds fail on generated inputs.
    pub(super) fn report_failed_run(
        &mut self,
        variant: &Variant,
        launch: &Launch,
        oracle: Option<&mut Oracle>,
    ) -> Result<(), EarlyExit> {
        Self::require_alignment(oracle.as_deref())?;
        let uses_default_inputs =
            self.comparison.source.is_none() && self.search.is_first_attempt();
        match (oracle, variant.runs[0].find_error()) {
            // The source itself may access memory out of bounds with another rounding or schedule.
            (Some(oracle), _) => while oracle.run_next_batches(launch)? {},
            (None, Some(error))
                if variant.count_failed_runs() == 2
                    && self.search.has_inputs()
                    && !uses_default_inputs =>
            {
                return Err(EarlyExit::Skip(
                    SkipReason::BothBuildsFailed,
                    format!("both builds report {error}"),
                ));
            }
            _ => {}
        }
        self.record_failure(Verdict::IllegalProgram, variant);
        Ok(())
    }

    /// Reports `differences`. `variants` holds the runs that produced them, then the runs with the
    /// inverted options.
    pub(super) fn report_mismatch(
        &mut self,
        differences: Differences,
        variants: [&Variant; 2],
        launch: &mut Launch,
        oracle: Option<&Oracle>,
    ) -> Result<(), EarlyExit> {
        Self::require_alignment(oracle)?;
        let ([variant, inverted], program) = (variants, self.comparison.program);
        self.record_failure(Verdict::Mismatch, variant);
        // Only one of the variants has run with the sanitizers.
        self.record_runs(inverted);
        let first_difference = &differences.listed[0];
        let mut replay = Replay { program, launch, options: &variant.options };
        let (source, work) = (self.comparison.source, replay.launch.work);
        let mismatch = replay.annotate_finding(
            differences.to_finding(self.describe_expected_side()),
            first_difference,
            |index, offset| {
                let (group, item) = oracle?.execution.find_writer(index, offset)?;
                let sizes = NdRange::for_entry(work, &source?.entry, program.chip).ok()?;
                Some(LaneId::from_work_item(program, group, item, sizes.count_group_items()))
            },
        );
        if !variant.has_results_of(inverted) {
            // This run differs from `variant` only in uninitialized state, and from `inverted` only
            // in wavefront order.
            let options =
                exec::Options { poison: inverted.options.poison, ..variant.options.clone() };
            let (results, _) = Results::run_program(program, launch, &options, None)?;
            let find_changed = |other: &Results| {
                differences.listed.iter().find(|difference| {
                    difference.read_from(&results) != difference.read_from(other)
                })
            };
            if let Some(difference) = find_changed(&variant.runs[0].results) {
                let message = format!(
                    "{} depends on an uninitialized register or memory location",
                    difference.location
                );
                let findings = &mut self.result.findings[0];
                if !promote_findings(findings, Code::Uninitialized, &message) {
                    let cf = mismatch.cf.filter(|_| difference == first_difference);
                    findings.push(Finding { cf, ..Finding::error(Code::Uninitialized, message) });
                }
            }
            if let Some(difference) = find_changed(&inverted.runs[0].results) {
                let effect =
                    format!("{} depends on the order of the wavefronts", difference.location);
                promote_findings(&mut self.result.findings[0], Code::DataRace, &effect);
                self.add_note(format!("{effect}, which may indicate a missing barrier"));
            }
        }
        self.result.findings[0].push(mismatch);
        if let Some(oracle) = oracle.filter(|_| self.comparison.against.is_some()) {
            let value = first_difference
                .format_value(first_difference.read_from(&oracle.execution.results));
            self.add_note(format!("on the host, {} is {value}", first_difference.location));
        }
        self.result.differences = differences;
        Ok(())
    }

    /// Returns the description, for messages, of the origin of the expected results.
    pub(super) fn describe_expected_side(&self) -> &'static str {
        if self.comparison.against.is_some() { "the other build" } else { "the host" }
    }
}
