//! The loop over launches, and the verdict if no launch exposes an error.

use super::skip::SkipReason;
use super::{Comparison, ComparisonResult};
use crate::difftest::inputs::{Feedback, InputSearch, Progress};
use crate::difftest::runs::{BuildRun, Variant};
use crate::difftest::{Counts, Coverage, Fault, HostFunction, ReferenceError, Verdict};
use crate::exec::RunError;
use crate::finding;
use crate::launch::Arg;
use crate::program::Program;

/// The reason why the comparison of a launch ended early.
pub enum EarlyExit {
    /// This launch cannot be compared. The string describes the reason to the user.
    Skip(SkipReason, String),
    /// No launch can be compared.
    Unsupported(String),
    Error(ReferenceError),
}

impl From<ReferenceError> for EarlyExit {
    fn from(error: ReferenceError) -> Self {
        match error {
            ReferenceError::Unsupported(_) => Self::Unsupported(error.to_string()),
            _ => Self::Error(error),
        }
    }
}

impl From<RunError> for EarlyExit {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Launch(error) => Self::Error(error.into()),
            _ => Self::Unsupported(error.to_string()),
        }
    }
}

impl From<Fault> for EarlyExit {
    fn from(fault: Fault) -> Self {
        Self::Skip(SkipReason::Fault(fault.cause), fault.to_string())
    }
}

/// The state of a comparison in progress.
pub struct Session<'a> {
    pub comparison: &'a Comparison<'a>,
    /// The program under test, followed by the other build, if any.
    pub programs: Vec<&'a Program>,
    /// Whether any of `programs` reads a texture.
    pub has_textures: bool,
    pub function: Option<&'a HostFunction>,
    pub search: InputSearch<'a>,
    pub result: ComparisonResult,
    /// The highest-priority reason for which a launch was skipped, and its description.
    pub skipped: Option<(SkipReason, String)>,
    /// The description of a difference that does not prove an error but prevents the verdict
    /// `match`.
    pub inconclusive_reason: Option<String>,
}

impl<'a> Session<'a> {
    fn get_progress(&self) -> Progress {
        let is_fully_covered = self.result.coverage.iter().all(Coverage::is_complete);
        Progress { has_results: self.result.counts.agreeing > 0, is_fully_covered }
    }

    pub(super) fn add_note(&mut self, note: String) {
        if !self.result.notes.contains(&note) {
            self.result.notes.push(note);
        }
    }

    /// Sets the verdict for a program that fails the static check, and builds a launch to report
    /// with it.
    pub(super) fn reject_program(&mut self) -> Result<(), EarlyExit> {
        // A compiler log can report that the compiler dropped instructions.
        let mut findings = self.result.findings.iter().flatten();
        self.result.verdict =
            match findings.any(|finding| finding.code == finding::Code::CompilerFailed) {
                true => Verdict::CompilerFailed,
                false => Verdict::IllegalProgram,
            };
        if let Some(config) = self.search.choose_config(self.get_progress()) {
            self.result.launch = Some(self.search.builder.build_launch(&config)?.0);
        }
        Ok(())
    }

    /// Compares launches until one exposes an error or the input search ends.
    pub(super) fn search_launches(&mut self) -> Result<(), EarlyExit> {
        while let Some(config) = self.search.choose_config(self.get_progress()) {
            let (mut launch, lane_count) = self.search.builder.build_launch(&config)?;
            let buffer_bytes: usize =
                launch.args.iter().filter_map(Arg::buffer).map(|buffer| buffer.bytes().len()).sum();
            let mut feedback =
                Feedback { cost: (buffer_bytes / 4 + lane_count) as u64, ..Feedback::default() };
            let was_inconclusive = self.inconclusive_reason.is_some();
            match self.compare_launch(&mut launch, lane_count, &mut feedback) {
                // Work-items that differ only in a dimension that the kernel ignores always race.
                Err(EarlyExit::Skip(..)) if self.search.has_unused_dimension(&config) => {}
                // The emulator rejects a launch whose default inputs cause an infinite loop.
                Err(EarlyExit::Error(ReferenceError::Engine(_)))
                    if self.comparison.source.is_none() && !self.search.is_first_attempt() => {}
                Err(EarlyExit::Skip(reason, message)) => {
                    if self
                        .skipped
                        .as_ref()
                        .is_none_or(|&(current, _)| reason.has_priority_over(current))
                    {
                        self.skipped = Some((reason, message));
                    }
                }
                outcome => outcome?,
            }
            let is_final = self.result.verdict != Verdict::Match;
            let is_reported = is_final
                || self.inconclusive_reason.is_some() != was_inconclusive
                || feedback.is_valid && self.result.launch.is_none();
            self.search.record_feedback(config, &launch, feedback);
            if is_reported {
                self.result.launch = Some(launch);
            }
            if is_final {
                return Ok(());
            }
        }
        self.determine_verdict()
    }

    /// Determines the verdict after no launch has exposed an error.
    fn determine_verdict(&mut self) -> Result<(), EarlyExit> {
        let Counts { agreeing: matching, undefined, order_dependent, unbounded } =
            self.result.counts;
        let exclusions = [
            (undefined, "depend on uninitialized values, poison or racing writes"),
            (order_dependent, "depend on the order of atomic operations"),
            (unbounded, "depend on rounding too much to be bounded"),
        ];
        for (count, reason) in exclusions.into_iter().filter(|&(count, _)| count > 0) {
            self.add_note(format!("results that {reason} were excluded: {count}"));
        }
        let reason = match (self.inconclusive_reason.take(), self.skipped.take()) {
            (Some(inconclusive_reason), _) => inconclusive_reason,
            (None, Some((reason, message))) if matching > 0 && reason.is_concurrency_hazard() => {
                self.add_note(format!(
                    "launches on which the source is undefined were excluded; on one, {message}"
                ));
                return Ok(());
            }
            _ if matching > 0 => return Ok(()),
            (None, Some((_, message))) if self.search.has_inputs() => format!(
                "the source has no defined result on any of the generated inputs: on one, {message}; specify a valid launch"
            ),
            (None, Some((_, message))) => {
                format!("the source has no defined result on this launch: {message}")
            }
            (None, None) => {
                "there is nothing to compare: no buffer was written and nothing was exported".into()
            }
        };
        Err(EarlyExit::Unsupported(reason))
    }

    /// Records the findings and the coverage of `variant`. Returns whether the coverage increased.
    pub(super) fn record_runs(&mut self, variant: &Variant) -> bool {
        let is_reported = self.result.launch.is_none() || self.result.verdict != Verdict::Match;
        let mut has_new_coverage = false;
        for (build_index, BuildRun { outcome, .. }) in variant.runs.iter().enumerate() {
            has_new_coverage |= self.result.coverage[build_index].record_profile(&outcome.profile);
            self.result.findings[build_index].extend(outcome.findings.iter().cloned());
            finding::consolidate(&mut self.result.findings[build_index]);
            outcome
                .notes
                .iter()
                .filter(|_| is_reported)
                .for_each(|note| self.add_note(note.clone()));
        }
        has_new_coverage
    }
}
