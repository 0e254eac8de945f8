//! Compares source that LLVM compiles, or two compiled programs.

use std::path::PathBuf;

use super::outcome::{FILE_NAME, ProgramOutcome};
use super::{Comparator, DiffInput, FileDiffError};
use crate::chip::Chip;
use crate::difftest::{
    BuildError, Builds, DiffRunner, FileBuild, ProgramDiff, Reference, SourceInfo, Verdict,
};
use crate::finding::Finding;
use crate::launch_spec::InputDirectory;
use crate::load;
use crate::program::Program;
use crate::stack::Rule;
use crate::toolchain::Toolchain;
use crate::triage::{Compilation, annotate_findings};

/// The results of the differential test of one file.
pub struct LlvmDiff {
    /// The file under test.
    pub path: PathBuf,
    /// The file of the baseline build, if any.
    pub baseline_path: Option<PathBuf>,
    /// The chip that source is compiled for.
    pub chip: &'static Chip,
    /// The rule by which stack usage is computed. Defaults to Mesa's.
    pub rule: Option<Rule>,
    /// The compiler failures that apply to a whole file.
    pub failures: Vec<Finding>,
    /// The result for each program.
    pub diffs: Vec<ProgramDiff>,
    /// The notes that apply to a whole file.
    pub notes: Vec<String>,
}

impl Comparator {
    pub(super) fn compare_llvm(
        &self,
        input: &DiffInput,
        input_directory: Option<InputDirectory>,
    ) -> Result<LlvmDiff, FileDiffError> {
        let mut diff = LlvmDiff {
            path: input.path.clone(),
            baseline_path: input.baseline.as_ref().map(|baseline| baseline.path.clone()),
            chip: input.choose_chip(),
            rule: input.options.run.exec.rule,
            failures: Vec::new(),
            diffs: Vec::new(),
            notes: input.notes.clone(),
        };
        let mut has_reference = false;
        match load_builds(input) {
            Ok(builds) => {
                let (options, format_error) = (&input.options, self.format_error);
                diff.diffs = DiffRunner { options, input_directory, format_error }
                    .compare_builds(&builds)
                    .map_err(|error| FileDiffError::Program(load::origin(&input.path), error))?;
                has_reference = builds.reference.is_some();
                diff.failures = builds.module_failures;
                diff.notes.extend(builds.notes);
            }
            Err(BuildError::Selection(error))
                if let Some(finding) = error.find_compiler_failure() =>
            {
                diff.failures.push(finding);
            }
            Err(error) => return Err(error.into()),
        }
        diff.annotate_findings(input, has_reference);
        Ok(diff)
    }
}

fn load_builds(input: &DiffInput) -> Result<Builds, BuildError> {
    let selector = &input.options.selector;
    let file = FileBuild::from_bytes(&input.bytes, &input.path, selector.options.clone())?;
    match &input.baseline {
        Some(baseline) => Builds::from_pair(file, selector.program.as_deref(), baseline),
        None => Builds::from_source(&file, selector.program.as_deref()),
    }
}

impl LlvmDiff {
    /// Returns the most severe verdict.
    pub fn get_verdict(&self) -> Verdict {
        let verdicts = self.diffs.iter().map(|diff| diff.result.verdict);
        let failures = self.failures.iter().map(|_| Verdict::CompilerFailed);
        verdicts.chain(failures).min().unwrap_or(Verdict::CompilerFailed)
    }

    pub(super) fn list_outcomes(&self) -> Vec<ProgramOutcome> {
        let failures = self.failures.iter().map(|finding| {
            let findings = vec![finding.clone()];
            ProgramOutcome::new(FILE_NAME, self.chip, Verdict::CompilerFailed, findings, Vec::new())
        });
        let programs = self.diffs.iter().map(|ProgramDiff { programs, result, .. }| {
            let (name, notes) =
                (programs[0].name.as_deref().unwrap_or("program"), result.notes.clone());
            ProgramOutcome::new(
                name,
                programs[0].chip,
                result.verdict,
                result.findings.concat(),
                notes,
            )
        });
        failures.chain(programs).collect()
    }

    fn find_program(&self, name: &str) -> Option<&ProgramDiff> {
        self.diffs.iter().find(|diff| diff.programs[0].name.as_deref() == Some(name))
    }

    fn annotate_findings(&mut self, input: &DiffInput, is_source_defined: bool) {
        let toolchain = Toolchain { temps_directory: None, ..input.get_toolchain().clone() };
        let source = input.to_source().filter(|_| self.get_verdict() < Verdict::Unsupported);
        let ir = source.and_then(|source| toolchain.emit_back_end_input(&source, self.chip).ok());
        let baseline = Compilation { is_source_defined, ..Compilation::default() };
        let tested = Compilation { ir: ir.as_deref(), llc_args: &toolchain.llc_args, ..baseline };
        annotate_findings(&Program::new(self.chip, Vec::new()), &mut self.failures, tested);
        for ProgramDiff { programs, result, .. } in &mut self.diffs {
            let builds = programs.iter().zip(&mut result.findings).zip([tested, baseline]);
            builds.for_each(|((program, findings), compilation)| {
                annotate_findings(program, findings, compilation);
            });
        }
    }

    pub(super) fn is_source_defined(&self, input: &DiffInput, name: &str) -> bool {
        let check_source = || {
            let ProgramDiff { programs, result, .. } = self.find_program(name)?;
            let reference =
                Reference::new(input.get_toolchain(), &input.to_source()?, self.chip).ok()?;
            // A program that is rejected without running has no launch of its own.
            let has_run = result.findings[0].iter().any(|finding| finding.wavefront.is_some());
            let launch = match &result.launch {
                Some(launch) if has_run || result.verdict == Verdict::Mismatch => launch.clone(),
                _ => input.options.run.load_launch(&programs[0]).ok()?,
            };
            Some(SourceInfo::new(&reference, name)?.has_defined_launch(&programs[0], &launch))
        };
        check_source().unwrap_or(false)
    }
}
