//! Runs every build of a program on one launch, in two variants whose results must be equal.

use std::rc::Rc;

use super::Results;
use crate::exec::{self, Outcome, RunError, SanitizerMode, WavefrontOrder};
use crate::finding::{Code, Finding};
use crate::launch::Launch;
use crate::program::Program;

/// One run of one build.
pub struct BuildRun {
    /// Shared between runs with equal results, because results dominate the memory usage of a large
    /// launch.
    pub results: Rc<Results>,
    pub outcome: Outcome,
}

impl BuildRun {
    pub fn find_error(&self) -> Option<&Finding> {
        self.outcome.findings.iter().find(|finding| finding.is_error())
    }

    pub fn has_runaway(&self) -> bool {
        self.outcome.findings.iter().any(|finding| finding.code == Code::Runaway)
    }
}

/// The runs of every build with one set of options.
pub struct Variant {
    pub options: exec::Options,
    /// The run of the program under test, followed by that of the other build, if any.
    pub runs: Vec<BuildRun>,
}

impl Variant {
    /// Runs each of `programs` on `launch`. Results that equal those of a previous build or of
    /// `previous_variant` share their allocation.
    pub fn run(
        programs: &[&Program],
        launch: &mut Launch,
        options: exec::Options,
        previous_variant: Option<&Self>,
    ) -> Result<Self, RunError> {
        let mut runs: Vec<BuildRun> = Vec::new();
        for program in programs {
            let (results, outcome) = Results::run_program(program, launch, &options, None)?;
            let mut previous_runs =
                runs.iter().chain(previous_variant.iter().flat_map(|variant| &variant.runs));
            let equal_results =
                previous_runs.find(|run| *run.results == results).map(|run| run.results.clone());
            runs.push(BuildRun {
                results: equal_results.unwrap_or_else(|| Rc::new(results)),
                outcome,
            });
        }
        Ok(Self { options, runs })
    }

    /// Returns this variant's options with the bits of the `poison` fill value inverted and the
    /// wavefront order reversed. The sanitizers depend on neither, so they are off.
    pub fn invert_options(&self) -> exec::Options {
        let wavefront_order = match self.options.wavefront_order {
            WavefrontOrder::Forward => WavefrontOrder::Reverse,
            WavefrontOrder::Reverse => WavefrontOrder::Forward,
        };
        let (poison, sanitizers) = (!self.options.poison, SanitizerMode::Off);
        exec::Options { poison, wavefront_order, sanitizers, ..self.options.clone() }
    }

    pub fn count_failed_runs(&self) -> usize {
        self.runs.iter().filter_map(BuildRun::find_error).count()
    }

    /// Returns whether every build has the same results as in `other`. Compares pointers, so one
    /// variant must have been run with the other as its `previous_variant`.
    pub fn has_results_of(&self, other: &Self) -> bool {
        self.runs
            .iter()
            .zip(&other.runs)
            .all(|(run, other)| Rc::ptr_eq(&run.results, &other.results))
    }
}
