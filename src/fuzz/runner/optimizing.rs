//! Runs cases with optimised programs, and tells the optimiser's failures from the compiler's.

use super::{CaseResult, CaseRunner, RunMode};
use crate::fuzz::FuzzError;
use crate::fuzz::case::Case;
use crate::fuzz::triage::Cause;

pub struct OptimizingRunner<'a> {
    pub optimized: Box<dyn CaseRunner + 'a>,
    pub unoptimized: Box<dyn CaseRunner + 'a>,
}

impl CaseRunner for OptimizingRunner<'_> {
    /// Runs each case that fails after it was compiled once more, without the optimiser.
    fn run_cases(&mut self, cases: &[Case], mode: RunMode) -> Result<Vec<CaseResult>, FuzzError> {
        let mut results = self.optimized.run_cases(cases, mode)?;
        let (failed_cases, failures): (Vec<_>, Vec<_>) = (cases.iter().zip(&mut results))
            .filter(|(_, result)| result.cause.is_some() && result.program.is_some())
            .map(|(case, result)| (case.clone(), result))
            .unzip();
        for (failure, control) in
            failures.into_iter().zip(self.unoptimized.run_cases(&failed_cases, mode)?)
        {
            match control.cause {
                Some(_) => *failure = control,
                None => {
                    failure.cause = Some(Cause::new(failure.get_verdict(), "only when optimized"))
                }
            }
        }
        Ok(results)
    }

    fn is_ambiguous(&self, cause: &Cause) -> bool {
        self.unoptimized.is_ambiguous(cause)
    }

    fn benefits_from_batches(&self) -> bool {
        self.unoptimized.benefits_from_batches()
    }

    fn confirm_failure(&mut self, case: &Case) -> Option<String> {
        self.unoptimized.confirm_failure(case)
    }
}
