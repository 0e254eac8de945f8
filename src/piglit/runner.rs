//! Compiles test files and runs their cases.

use std::time::Instant;

use super::case::Case;
use super::error::TestError;
use super::expected::get_file_name;
use super::file::TestFile;
use super::value::NanComparison;
use crate::chip::Chip;
use crate::emulate::{Settings, emulate};
use crate::expectations::{ExpectedFailures, FileResult, Verdict};
use crate::finding::{Code, Finding};
use crate::program::Program;
use crate::stack::Rule;
use crate::toolchain::{ToolError, Toolchain, supports_compute};
use crate::{exec, finalize, load};

/// A verdict and its message.
type CaseOutcome = (Verdict, String);
/// The kernels of a file, or the outcome that applies to all of its cases.
type BuildResult = Result<Vec<Program>, CaseOutcome>;

/// The configuration with which tests run.
#[derive(Clone, Debug)]
pub struct Runner {
    /// The compiler.
    pub toolchain: Toolchain,
    /// The chip.
    pub chip: &'static Chip,
    /// The cases that are expected to fail.
    pub expected: ExpectedFailures,
    /// The only rule against which the stack is validated, if any.
    pub rule: Option<Rule>,
    /// Whether a case fails if it has a warning.
    pub denies_warnings: bool,
    /// The options with which each kernel is finalized again before it runs, if any.
    pub finalizer: Option<finalize::Options>,
}

impl Runner {
    /// Compiles `file` and runs its cases on the calling thread.
    pub fn run_file(&self, file: &TestFile) -> Result<FileResult, TestError> {
        let start_time = Instant::now();
        let build = self.build_file(file)?;
        let build_only = file.cases.is_empty();
        let create_result = |name: &str, (verdict, message)| {
            self.expected.create_case_result(&file.path, name, verdict, message)
        };
        let cases = if build_only {
            vec![create_result("build", evaluate_build(file, build))]
        } else {
            file.cases
                .iter()
                .map(|case| create_result(&case.name, self.evaluate_case(case, &build)))
                .collect()
        };
        let seconds = start_time.elapsed().as_secs_f64();
        Ok(FileResult {
            file: file.path.clone(),
            has_all_cases: true,
            key: get_file_name(&file.path),
            build_only,
            cases,
            seconds,
        })
    }

    fn build_file(&self, file: &TestFile) -> Result<BuildResult, TestError> {
        let (None, Some(source)) = (&file.skip_reason, &file.source) else {
            let reason = file.skip_reason.as_deref().unwrap_or("it names no program");
            return Ok(Err((Verdict::Skipped, reason.into())));
        };
        let mut toolchain = self.toolchain.clone();
        toolchain.clang_args.splice(..0, file.build_options.iter().cloned());
        Ok(match toolchain.compile(source, self.chip) {
            Ok(compiled) if compiled.entries.is_empty() => Ok(Vec::new()),
            Ok(compiled) => load::from_compiled(&compiled, self.chip)
                .map_err(|error| (Verdict::Failed, error.to_string())),
            Err(ToolError::Rejected(_)) if file.expects_build_failure => {
                Err((Verdict::Passed, String::new()))
            }
            Err(ToolError::Compiler(failure) | ToolError::Rejected(failure)) => {
                Err((Verdict::NotCompiled, failure.finding().message))
            }
            Err(error) => return Err(error.into()),
        })
    }

    fn evaluate_case(&self, case: &Case, build: &BuildResult) -> CaseOutcome {
        match (case.get_skip_reason(), build) {
            (Some(reason), _) => (Verdict::Skipped, reason),
            (None, Err(outcome)) => outcome.clone(),
            (None, Ok(programs)) => match self.run_case(case, programs) {
                Ok(None) => (Verdict::Passed, String::new()),
                Ok(Some(warning)) if !self.denies_warnings => (Verdict::Passed, warning),
                Ok(Some(message)) | Err(message) => (Verdict::Failed, message),
            },
        }
    }

    /// Returns the warning of `case`, if any, if it passes, and the reason if it fails.
    fn run_case(&self, case: &Case, programs: &[Program]) -> Result<Option<String>, String> {
        let kernel =
            programs.iter().find(|program| program.name.as_ref() == Some(&case.kernel_name));
        let kernel =
            kernel.ok_or_else(|| format!("there is no kernel named `{}`", case.kernel_name))?;
        let signature = kernel.signature.as_ref().ok_or("the kernel's signature is unknown")?;
        let mut launch = case.build_launch(signature).map_err(|error| error.to_string())?;
        let sanitizers = exec::SanitizerMode::Always;
        let exec =
            exec::Options { threads: 1, rule: self.rule, sanitizers, ..exec::Options::default() };
        let kernel = finalize::finalize_if_valid(kernel.clone(), self.finalizer.as_ref());
        let run = emulate(&kernel, &mut launch, &Settings { exec, timing: None }, None);
        let findings = run.map_err(|error| error.to_string())?.findings;
        // Several of piglit's own tests overrun their buffers, which a GPU does not detect. A race or an
        // unset value may also be the test's own, so the results decide.
        let is_fatal = |finding: &&Finding| {
            finding.is_error()
                && !matches!(finding.code, Code::OutOfBounds | Code::DataRace | Code::Uninitialized)
        };
        if let Some(error) = findings.iter().find(is_fatal) {
            return Err(error.to_string());
        }
        let overrun = findings.iter().find(|finding| finding.is_error());
        match (case.find_mismatch(&launch, NanComparison::Piglit), overrun) {
            (None, _) if case.expects_failure => {
                Err("it passes, despite `expect_test_fail`".into())
            }
            (Some(_), _) if case.expects_failure => Ok(None),
            (Some(mismatch), Some(overrun)) => Err(format!("{mismatch}, after {overrun}")),
            (Some(mismatch), None) => Err(mismatch),
            (None, _) => {
                let finding = overrun.or(findings.first()).map(Finding::to_string);
                Ok(case.find_mismatch(&launch, NanComparison::Strict).or(finding))
            }
        }
    }
}

/// Returns an error unless LLVM can compile OpenCL for `chip`.
pub fn check_chip_support(chip: &'static Chip) -> Result<(), TestError> {
    supports_compute(chip).ok_or(TestError::UnsupportedChip(chip))
}

/// Returns the outcome of a `file` whose only case is the compilation.
fn evaluate_build(file: &TestFile, build: BuildResult) -> CaseOutcome {
    match build {
        Ok(_) if file.expects_build_failure => (Verdict::Failed, "it should not compile".into()),
        Ok(_) => (Verdict::Passed, String::new()),
        Err(outcome) => outcome,
    }
}
