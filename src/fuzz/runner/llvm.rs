//! Runs cases on LLVM, and compares their results with those of the reference interpreter.
//!
//! Multiple cases share one LLVM module, because starting LLVM takes longer than compiling a case.

use std::ops::Range;

use super::{CaseResult, CaseRunner, MAX_STEPS, RunMode};
use crate::chip::Chip;
use crate::difftest::{self, Reference, Results, RunOptions, Verdict};
use crate::exec::{self, RunError};
use crate::finding::{Code, Finding};
use crate::fuzz::FuzzError;
use crate::fuzz::case::Case;
use crate::fuzz::emit::llvm;
use crate::fuzz::triage::Cause;
use crate::launch::Launch;
use crate::program::Program;
use crate::toolchain::{Ending, Failure, Language, Source, ToolError, Toolchain};
use crate::{finalize, load};

pub struct LlvmRunner<'a> {
    pub toolchain: &'a Toolchain,
    pub finalizer: Option<finalize::Options>,
}

impl CaseResult {
    fn from_compiler_failure(failure: &Failure) -> Self {
        Self {
            cause: Some(Cause::from_compiler_failure(failure.get_symptom())),
            findings: vec![failure.finding()],
            messages: Some(failure.messages.clone()),
            has_timed_out: failure.ending == Ending::TimedOut,
            ..Self::default()
        }
    }
}

/// The result of a module that did not compile, and the name of the function that the compiler blamed.
type ModuleFailure = Box<(CaseResult, Option<String>)>;

impl CaseRunner for LlvmRunner<'_> {
    /// The patterns that refine a mismatch are heuristic, so they need a control case too.
    fn is_ambiguous(&self, cause: &Cause) -> bool {
        cause.is_generic() || cause.verdict == Verdict::Mismatch
    }

    fn benefits_from_batches(&self) -> bool {
        true
    }

    fn run_cases(&mut self, cases: &[Case], mode: RunMode) -> Result<Vec<CaseResult>, FuzzError> {
        let Some(first_case) = cases.first() else { return Ok(Vec::new()) };
        let functions = cases
            .iter()
            .enumerate()
            .map(|(index, case)| llvm::emit_function(&case.ast, &format_function_name(index)));
        let mut batch = Batch {
            toolchain: first_case.configure_toolchain(self.toolchain),
            chip: first_case.chip,
            functions: functions.collect(),
            results: vec![CaseResult::default(); cases.len()],
        };
        let (isolated, batched): (Vec<_>, Vec<_>) =
            (0..cases.len()).partition(|&index| (mode.should_isolate)(&cases[index]));
        for indices in isolated.chunks(1).chain([batched.as_slice()]) {
            batch.compile_cases(indices)?;
        }

        let compiled: Vec<_> =
            (0..cases.len()).filter(|&index| batch.results[index].program.is_some()).collect();
        let launches: Vec<_> =
            compiled.iter().map(|&index| cases[index].build_launch().0).collect();
        let reference_results = if mode.uses_reference {
            batch.run_reference(&compiled, &launches)?
        } else {
            Vec::new()
        };
        let mut expected = reference_results.iter();
        for (&index, launch) in compiled.iter().zip(&launches) {
            let result = &mut batch.results[index];
            result.program = (result.program.take())
                .map(|program| finalize::finalize_if_valid(program, self.finalizer.as_ref()));
            validate_program(result, launch, expected.next());
        }
        Ok(batch.results)
    }
}

/// Returns the name of the LLVM function for the case at `index` in a batch.
fn format_function_name(index: usize) -> String {
    if index == 0 { "k".into() } else { format!("k{index}") }
}

/// The state of a batch of cases. `functions` and `results` are indexed by case.
struct Batch {
    toolchain: Toolchain,
    chip: &'static Chip,
    /// The LLVM IR of each case.
    functions: Vec<String>,
    results: Vec<CaseResult>,
}

impl Batch {
    fn emit_module(&self, indices: &[usize]) -> String {
        llvm::emit_module(indices.iter().map(|&index| self.functions[index].as_str()))
    }

    /// Compiles the cases at `indices`, and stores a program or a failure in each of their results.
    ///
    /// A module that fails to compile is split and retried, so a failure is recorded only for a
    /// case that fails in isolation.
    fn compile_cases(&mut self, indices: &[usize]) -> Result<(), FuzzError> {
        if indices.is_empty() {
            return Ok(());
        }
        let (failed_result, failed_function) = match self.compile_module(indices)? {
            Ok(programs) => {
                for (&index, program) in indices.iter().zip(programs) {
                    self.results[index].program = Some(program);
                }
                return Ok(());
            }
            Err(failure) => *failure,
        };
        if let &[index] = indices {
            self.results[index] = failed_result;
            return Ok(());
        }
        // Isolate the function that the compiler reported. If it reported none, bisect.
        let Range { start, end } = indices
            .iter()
            .position(|&index| Some(format_function_name(index)) == failed_function)
            .map_or(0..indices.len() / 2, |position| position..position + 1);
        [&indices[..start], &indices[start..end], &indices[end..]]
            .into_iter()
            .try_for_each(|subset| self.compile_cases(subset))
    }

    /// Compiles the cases at `indices` as one module. The inner error is a failure of the compiler;
    /// the outer error aborts the campaign.
    fn compile_module(
        &self,
        indices: &[usize],
    ) -> Result<Result<Vec<Program>, ModuleFailure>, FuzzError> {
        let source = Source::new(Language::Ir, self.emit_module(indices));
        let compiled = match self.toolchain.compile(&source, self.chip) {
            Ok(compiled) => compiled,
            Err(ToolError::Compiler(failure)) => {
                let function = failure.pass().and_then(|(_, function)| function.map(String::from));
                return Ok(Err((CaseResult::from_compiler_failure(&failure), function).into()));
            }
            Err(error) => return Err(error.into()),
        };
        let loaded = load::from_compiled(&compiled, self.chip).map_err(|error| error.to_string());
        let programs = loaded.and_then(|programs| {
            let names = programs.iter().map(|program| program.name.clone());
            let is_complete =
                names.eq(indices.iter().map(|&index| Some(format_function_name(index))));
            is_complete.then_some(programs).ok_or("a function is missing".into())
        });
        Ok(programs.map_err(|reason| {
            let message = format!("llc emitted an invalid object file: {reason}");
            let finding = Finding::error(Code::CompilerFailed, message);
            (CaseResult::from_finding(Verdict::CompilerFailed, "bad-object", finding), None).into()
        }))
    }

    /// Runs the cases at `indices` in the reference interpreter, each with its entry of `launches`.
    fn run_reference(
        &self,
        indices: &[usize],
        launches: &[Launch],
    ) -> Result<Vec<Results>, FuzzError> {
        let run_function = |(&index, launch)| {
            let reference = Reference::from_printed(self.emit_module(&[index]), self.chip);
            let function = reference.lower_function(&format_function_name(index))?;
            let run = function.run(launch, RunOptions::default())?;
            run.outcome.map(|execution| execution.results).map_err(|error| FuzzError::InvalidCase {
                reason: error.to_string(),
                function: self.functions[index].clone(),
            })
        };
        indices.iter().zip(launches).map(run_function).collect()
    }
}

/// Checks and emulates `result.program`, compares its output with `expected` if that is `Some`, and
/// updates `result`.
fn validate_program(result: &mut CaseResult, launch: &Launch, expected: Option<&Results>) {
    let Some(mut program) = result.program.take() else { return };
    let options = exec::Options {
        threads: 1,
        max_steps: MAX_STEPS,
        sanitizers: exec::SanitizerMode::Always,
        ..exec::Options::default()
    };
    program.name = Some(format_function_name(0));
    *result = match difftest::compare_exact(&program, launch, expected, &options) {
        Ok(comparison) => CaseResult {
            cause: Cause::from_findings(comparison.verdict, &comparison.findings, &program),
            findings: comparison.findings,
            outcome: comparison.outcome,
            ..CaseResult::default()
        },
        Err(error) => {
            let symptom = match &error {
                RunError::Unsupported { feature, .. } => format!("unsupported {feature}"),
                RunError::Launch(_) => "cannot launch".into(),
            };
            let finding = Finding::error(Code::Undefined, error.to_string());
            CaseResult::from_finding(Verdict::Unsupported, &symptom, finding)
        }
    };
    result.program = Some(program);
}
