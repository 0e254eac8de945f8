//! Differential testing: compares a compiled program's results with those of the host or of another
//! build.
//!
//! [`compare_exact`] performs one bit-exact comparison, for the fuzzer. [`Comparison`] also
//! searches for inputs, excludes the results that the source leaves undefined, and explains a
//! mismatch. [`DiffRunner`] applies it to every program of a file.

mod assessment;
mod builds;
mod comparison;
mod coverage;
mod definedness;
pub mod directives;
mod inputs;
mod options;
mod reference;
mod results;
mod runner;
mod runs;
mod sanitizer_findings;
mod sizes;
mod source_info;
mod tolerance;
mod trace;

pub use assessment::Counts;
pub use builds::{Baseline, BuildError, Builds, FileBuild, ProgramBuild};
pub use comparison::{Comparison, ComparisonResult};
pub use coverage::Coverage;
pub use options::DiffOptions;
pub use reference::{
    Cause, Execution, Fault, HostFunction, HostRun, Reference, ReferenceError, RunOptions,
};
pub use results::{Difference, Differences, ElementLocation, Results};
pub use runner::{DiffError, DiffRunner, ProgramDiff};
pub use source_info::SourceInfo;
pub(crate) use trace::format_path;

use crate::check::check;
use crate::exec::{self, Outcome, RunError};
use crate::expectations;
use crate::finding::{self, Finding};
use crate::launch::Launch;
use crate::program::Program;
use crate::triage::{Compilation, annotate_findings};

/// The verdict of a comparison, ordered from the most severe to the least.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    /// The compiler crashed, timed out or reported an internal error.
    CompilerFailed,
    /// Checking or running the program found an error.
    IllegalProgram,
    /// A result differs.
    Mismatch,
    /// The emulator or the host lacks a feature, or no result could be compared.
    Unsupported,
    /// Results were compared, and none differs.
    Match,
}

impl Verdict {
    /// Returns the equivalent verdict in a list of expected failures.
    pub(crate) fn to_case_verdict(self) -> expectations::Verdict {
        match self {
            Self::CompilerFailed => expectations::Verdict::NotCompiled,
            Self::IllegalProgram | Self::Mismatch => expectations::Verdict::Failed,
            Self::Unsupported => expectations::Verdict::Unsupported,
            Self::Match => expectations::Verdict::Passed,
        }
    }
}

/// The result of [`compare_exact`].
#[derive(Clone, Debug)]
pub struct ExactResult {
    /// The verdict.
    pub verdict: Verdict,
    /// The findings of the static check, the run and the comparison.
    pub findings: Vec<Finding>,
    /// The outcome of the run, or `None` if the static check found an error.
    pub outcome: Option<Outcome>,
}

/// Checks `program`, runs it if that finds no error, and compares its results with `expected` bit
/// for bit.
pub fn compare_exact(
    program: &Program,
    launch: &Launch,
    expected: Option<&Results>,
    options: &exec::Options,
) -> Result<ExactResult, RunError> {
    let mut findings = check(program, options.rule).findings;
    if findings.iter().any(Finding::is_error) {
        return Ok(ExactResult { verdict: Verdict::IllegalProgram, findings, outcome: None });
    }
    let (actual, outcome) = Results::run_program(program, &mut launch.clone(), options, None)?;
    findings.extend(outcome.findings.iter().cloned());
    finding::consolidate(&mut findings);
    let differences =
        expected.map(|expected| expected.list_differences(&actual)).unwrap_or_default();
    let verdict = if findings.iter().any(Finding::is_error) {
        Verdict::IllegalProgram
    } else if differences.count == 0 {
        Verdict::Match
    } else {
        findings.push(differences.to_finding("the host"));
        Verdict::Mismatch
    };
    let compilation =
        Compilation { is_source_defined: expected.is_some(), ..Compilation::default() };
    annotate_findings(program, &mut findings, compilation);
    Ok(ExactResult { verdict, findings, outcome: Some(outcome) })
}
