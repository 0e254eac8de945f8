//! Compiles, emulates and validates test cases.

mod llvm;
mod mesa;
mod optimizing;

use super::FuzzError;
use super::case::Case;
use super::config::{Campaign, Compiler};
use super::triage::Cause;
use crate::difftest::Verdict;
use crate::exec::Outcome;
use crate::finding::Finding;
use crate::program::Program;

/// The maximum number of CF instructions that a wavefront may execute. Every generated program
/// needs less than a fifth of this.
pub const MAX_STEPS: u64 = 200_000;

/// The result of one test case.
#[derive(Clone, Debug, Default)]
pub struct CaseResult {
    /// The cause of the failure, or `None` if the case passed.
    pub cause: Option<Cause>,
    pub findings: Vec<Finding>,
    /// The compiled program, if compilation succeeded.
    pub program: Option<Program>,
    /// The outcome of the emulation, if the program ran.
    pub outcome: Option<Outcome>,
    /// The text that the compiler printed, if it failed.
    pub messages: Option<String>,
    pub has_timed_out: bool,
    /// The elements of the uniforms that Mesa has kept in the program, if it has linked it.
    pub active_uniforms: Option<Vec<String>>,
}

impl CaseResult {
    fn from_finding(verdict: Verdict, symptom: &str, finding: Finding) -> Self {
        Self {
            cause: Some(Cause::new(verdict, symptom)),
            findings: vec![finding],
            ..Self::default()
        }
    }

    pub fn get_verdict(&self) -> Verdict {
        self.cause.as_ref().map_or(Verdict::Match, |cause| cause.verdict)
    }
}

/// The work that a runner can omit to save time.
#[derive(Clone, Copy)]
pub struct RunMode {
    /// Returns whether a case must be compiled in a separate LLVM module.
    pub should_isolate: fn(&Case) -> bool,
    /// Whether the results must be compared.
    pub uses_reference: bool,
}

/// Runs test cases with one compiler.
pub trait CaseRunner {
    /// Compiles and runs `cases`, which must have the same chip and the same LLVM passes. Returns one
    /// result for each case.
    fn run_cases(&mut self, cases: &[Case], mode: RunMode) -> Result<Vec<CaseResult>, FuzzError>;

    /// Returns whether a failure with `cause` needs a control case to tell its bug from others.
    fn is_ambiguous(&self, cause: &Cause) -> bool;

    /// Returns whether running several cases in one call is faster than running each alone.
    fn benefits_from_batches(&self) -> bool;

    /// Returns a sentence on whether a second implementation agrees that `case` fails, if there is one.
    fn confirm_failure(&mut self, _case: &Case) -> Option<String> {
        None
    }

    /// Calls [`Self::run_cases`], then tests whether each ambiguous failure depends on each special
    /// feature of its case.
    ///
    /// If a control case without a feature fails in the same way, it replaces the entry in `cases`.
    /// The first feature that remains becomes the [`Cause::trigger`] of a generic failure.
    fn run_and_triage(
        &mut self,
        cases: &mut [Case],
        mode: RunMode,
    ) -> Result<Vec<CaseResult>, FuzzError> {
        let mut results = self.run_cases(cases, mode)?;
        let list_untested = |(case, result): (&Case, &CaseResult)| match &result.cause {
            Some(cause) if self.is_ambiguous(cause) => case.ast.list_special_features(),
            _ => Vec::new(),
        };
        let mut untested: Vec<_> = cases.iter().zip(&results).map(list_untested).collect();
        loop {
            let strip_feature = |(index, features): (usize, &mut Vec<_>)| {
                Some((
                    index,
                    cases[index].with_ast(cases[index].ast.strip_feature(features.pop()?)),
                ))
            };
            let (indices, controls): (Vec<_>, Vec<_>) =
                untested.iter_mut().enumerate().filter_map(strip_feature).unzip();
            if indices.is_empty() {
                break;
            }
            let uses_reference =
                indices.iter().any(|&index| results[index].get_verdict() == Verdict::Mismatch);
            let control_results =
                self.run_cases(&controls, RunMode { uses_reference, should_isolate: |_| true })?;
            for ((index, control), control_result) in
                indices.into_iter().zip(controls).zip(control_results)
            {
                let both_mismatch = [control_result.get_verdict(), results[index].get_verdict()]
                    == [Verdict::Mismatch; 2];
                let is_same_kind = both_mismatch
                    && control_result.cause.as_ref().is_some_and(|cause| self.is_ambiguous(cause));
                if is_same_kind || control_result.cause == results[index].cause {
                    (cases[index], results[index]) = (control, control_result);
                }
            }
        }
        for (case, result) in cases.iter().zip(&mut results) {
            if let Some(cause) = result.cause.as_mut().filter(|cause| cause.is_generic()) {
                cause.trigger = case.ast.list_special_features().first().copied();
            }
        }
        Ok(results)
    }
}

impl Campaign {
    pub(super) fn create_runner(&self) -> Box<dyn CaseRunner + '_> {
        let create_runner = |finalizer| -> Box<dyn CaseRunner> {
            match &self.compiler {
                Compiler::Llvm(toolchain) => Box::new(llvm::LlvmRunner { toolchain, finalizer }),
                Compiler::Mesa(compiler) => Box::new(mesa::MesaRunner::new(compiler, finalizer)),
            }
        };
        match self.finalizer {
            None => create_runner(None),
            finalizer => Box::new(optimizing::OptimizingRunner {
                optimized: create_runner(finalizer),
                unoptimized: create_runner(None),
            }),
        }
    }
}
