//! Compares each program of a set of builds, and measures the launch that is reported.

use std::error::Error;

use super::builds::{Builds, ProgramBuild};
use super::options::DiffOptions;
use super::{Comparison, ComparisonResult, ReferenceError, SourceInfo, Verdict};
use crate::emulate::{Run, Settings, emulate};
use crate::exec::{self, SanitizerMode};
use crate::finding::Severity;
use crate::launch::Launch;
use crate::launch_spec::{InputDirectory, RunSpecError, SaveInputsError, format_generated_inputs};
use crate::program::Program;

/// The outcome of the differential test of one program.
pub struct ProgramDiff {
    /// The build under test, followed by the baseline build, if any.
    pub programs: Vec<Program>,
    /// The verdict and its details.
    pub result: ComparisonResult,
    /// The run of each build on the launch in `result`, without its exports.
    pub runs: Vec<Run>,
    /// The generated inputs of that launch, as options of `r600emu run`.
    pub launch_options: Option<String>,
}

impl ProgramDiff {
    fn new(programs: &[&Program], result: ComparisonResult) -> Self {
        let programs = programs.iter().copied().cloned().collect();
        Self { programs, result, runs: Vec::new(), launch_options: None }
    }
}

/// An error that prevents a comparison.
#[derive(Debug, thiserror::Error)]
pub enum DiffError {
    /// The inputs or settings could not be loaded, or a buffer could not be saved.
    #[error(transparent)]
    RunSpec(#[from] RunSpecError),
    /// The program or its reference could not be run.
    #[error(transparent)]
    Reference(#[from] ReferenceError),
    /// The generated inputs could not be saved.
    #[error(transparent)]
    SaveInputs(#[from] SaveInputsError),
}

/// Runs the differential test of each program of [`Builds`].
pub struct DiffRunner<'a> {
    /// The inputs and settings.
    pub options: &'a DiffOptions,
    /// The directory to which the generated inputs of each reported launch are written.
    pub input_directory: Option<InputDirectory<'a>>,
    /// Formats an error that is reported as a note.
    pub format_error: fn(&(dyn Error + 'static)) -> String,
}

impl DiffRunner<'_> {
    /// Compares each program with its baseline build, or with the host if it has none.
    pub fn compare_builds(&mut self, builds: &Builds) -> Result<Vec<ProgramDiff>, DiffError> {
        builds.programs.iter().map(|program| self.compare_program(program, builds)).collect()
    }

    fn compare_program(
        &mut self,
        program_builds: &[ProgramBuild],
        builds: &Builds,
    ) -> Result<ProgramDiff, DiffError> {
        let programs: Vec<_> = program_builds.iter().map(|build| &build.program).collect();
        if program_builds.iter().any(|build| build.failure.is_some()) {
            let exec_options = self.options.run.to_exec_options();
            let mut result =
                ComparisonResult::new(Verdict::CompilerFailed, &programs, &exec_options);
            for (findings, build) in result.findings.iter_mut().zip(program_builds) {
                findings.extend(build.failure.clone());
            }
            return Ok(ProgramDiff::new(&programs, result));
        }
        let base_launch = self.options.run.load_launch(programs[0])?;
        let mut result = self.run_comparison(&programs, &base_launch, builds)?;
        if self.options.denies_warnings {
            reject_warnings(&mut result);
        }
        let Some(launch) = &result.launch else {
            return Ok(ProgramDiff::new(&programs, result));
        };
        let directory = self.input_directory.as_mut();
        let launch_options =
            format_generated_inputs(programs[0], &base_launch, launch, &result.options, directory)?;
        let runs = self.measure_runs(&programs, launch, &result)?;
        Ok(ProgramDiff { runs, launch_options, ..ProgramDiff::new(&programs, result) })
    }

    fn run_comparison(
        &self,
        programs: &[&Program],
        launch: &Launch,
        builds: &Builds,
    ) -> Result<ComparisonResult, ReferenceError> {
        let (reference, spec) = (builds.reference.as_ref(), &self.options.run);
        let sanitizers = spec.sanitizers.unwrap_or(SanitizerMode::Always);
        let exec_options = exec::Options { sanitizers, ..spec.to_exec_options() };
        let source = programs
            .iter()
            .find_map(|program| SourceInfo::new(reference?, program.name.as_deref()?));
        let comparison = Comparison {
            program: programs[0],
            against: programs.get(1).copied(),
            source: source.as_ref(),
            launch,
            has_bool_constants: self.options.run.launch.bool_constants.is_some(),
            options: &exec_options,
            ulps: self.options.ulps,
            max_attempt_count: self.options.max_attempt_count,
        };
        match comparison.compare_programs() {
            // A kernel that cannot be launched must not suppress the verdicts of the others.
            Err(error) if builds.programs.len() > 1 => Ok(ComparisonResult {
                notes: vec![(self.format_error)(&error)],
                ..ComparisonResult::new(Verdict::Unsupported, programs, &exec_options)
            }),
            result => result,
        }
    }

    /// Runs each of `programs` on `launch` with the engine options of `result`, and saves the
    /// requested buffers of the first run.
    fn measure_runs(
        &self,
        programs: &[&Program],
        launch: &Launch,
        result: &ComparisonResult,
    ) -> Result<Vec<Run>, RunSpecError> {
        let (spec, mut runs) = (&self.options.run, Vec::new());
        for program in programs {
            let exec = exec::Options { sanitizers: SanitizerMode::Off, ..result.options.clone() };
            let settings = Settings { exec, ..spec.load_settings(program.chip)? };
            let mut launch = launch.clone();
            // Only a program that already has an error finding can fail to run here.
            let Ok(mut run) = emulate(program, &mut launch, &settings, None) else { break };
            // Only the cost is reported, and the exports of a large launch use a lot of memory.
            run.outcome.exports.clear();
            if runs.is_empty() {
                spec.save_buffers(&launch)?;
            }
            runs.push(run);
        }
        Ok(runs)
    }
}

/// Promotes each warning in `result` to an error, which makes the verdict `illegal-program`.
fn reject_warnings(result: &mut ComparisonResult) {
    for warning in result.findings.iter_mut().flatten().filter(|finding| !finding.is_error()) {
        warning.severity = Severity::Error;
        result.verdict = Verdict::IllegalProgram;
    }
}
