//! Reduces a failing case to a smaller case with the same cause.

use std::collections::HashSet;

use super::case::Case;
use super::runner::{CaseResult, CaseRunner, RunMode};
use super::triage::Cause;
use super::{FuzzError, mutate};
use crate::difftest::Verdict;

/// The maximum number of candidates that are tested for one bucket.
const CANDIDATE_BUDGET: usize = 3000;
/// The budget cost of a candidate on which the compiler times out. Other candidates cost 1.
const TIMEOUT_COST: usize = CANDIDATE_BUDGET / 8;
/// The number of candidates per batch when they share one LLVM module.
const SHARED_BATCH_SIZE: usize = 24;
/// The number of candidates per batch when each is compiled in a separate module.
const ISOLATED_BATCH_SIZE: usize = 6;

/// A failing case and its result.
pub struct FailingCase {
    pub case: Case,
    pub result: CaseResult,
}

/// Returns the smallest variant of `case` that is found to fail with `cause` in a separate module,
/// or `None` if the failure does not reproduce there. Returns early if `should_stop` returns `true`.
pub fn reduce_case(
    runner: &mut dyn CaseRunner,
    case: &Case,
    cause: &Cause,
    should_stop: &dyn Fn() -> bool,
) -> Result<Option<FailingCase>, FuzzError> {
    let is_batched = runner.benefits_from_batches() && cause.verdict != Verdict::CompilerFailed;
    let [shared_size, batch_size] =
        if is_batched { [SHARED_BATCH_SIZE, ISOLATED_BATCH_SIZE] } else { [1, 1] };
    let mode =
        RunMode { should_isolate: |_| true, uses_reference: cause.verdict == Verdict::Mismatch };
    let mut reducer = Reducer { runner, mode, cause, should_stop, budget: CANDIDATE_BUDGET };
    // Most of the reduction uses shared modules and no control cases, which does not test the trigger.
    let coarse = match is_batched || cause.trigger.is_some() {
        true => reducer.minimize_case(case, shared_size, Reducer::test_symptom)?,
        false => None,
    };
    for initial_case in coarse.iter().map(|coarse| &coarse.case).chain([case]) {
        if let Some((_, confirmed)) = reducer.test_cause(vec![initial_case.clone()])? {
            let smallest =
                reducer.minimize_case(&confirmed.case, batch_size, Reducer::test_cause)?;
            return Ok(smallest.or(Some(confirmed)));
        }
    }
    Ok(None)
}

struct Reducer<'a> {
    runner: &'a mut dyn CaseRunner,
    mode: RunMode,
    /// The cause that the reduced case must reproduce.
    cause: &'a Cause,
    should_stop: &'a dyn Fn() -> bool,
    /// The unused part of [`CANDIDATE_BUDGET`].
    budget: usize,
}

/// The first candidate of a batch that reproduces the failure, with its index in the batch.
type BatchResult = Result<Option<(usize, FailingCase)>, FuzzError>;

impl Reducer<'_> {
    /// Greedily applies mutations to `initial_case` until `test_batch` accepts no further mutant.
    /// Returns the last accepted mutant, or `None` if there is none.
    fn minimize_case(
        &mut self,
        initial_case: &Case,
        batch_size: usize,
        test_batch: fn(&mut Self, Vec<Case>) -> BatchResult,
    ) -> Result<Option<FailingCase>, FuzzError> {
        let mut smallest: Option<FailingCase> = None;
        let mut tested_code = HashSet::new();
        // Resuming at the site of the last accepted mutation avoids repeating the mutations that
        // were just rejected.
        let mut first_site = 0;
        loop {
            let current = smallest.as_ref().map_or(initial_case, |smallest| &smallest.case).clone();
            let size = current.measure_size();
            tested_code.insert(current.emit_code());
            let site_count = mutate::count_sites(&current.ast);
            let sites = (first_site..site_count).chain(0..first_site.min(site_count));
            let mutants = sites.flat_map(|site| {
                mutate::list_mutants(&current.ast, site).into_iter().map(move |ast| (site, ast))
            });
            let mut candidates = mutants.filter_map(|(site, ast)| {
                let keeps_trigger = self
                    .cause
                    .trigger
                    .is_none_or(|trigger| ast.list_special_features().contains(&trigger));
                let mutant = current.with_ast(ast);
                (keeps_trigger && mutant.measure_size() <= size)
                    .then(|| (site, mutant.emit_code(), mutant))
            });
            loop {
                let untested =
                    candidates.by_ref().filter(|(_, code, _)| !tested_code.contains(code));
                let (batch_sites, batch_code, cases): (Vec<_>, Vec<_>, Vec<_>) =
                    untested.take(batch_size).collect();
                if cases.is_empty() || self.budget == 0 || (self.should_stop)() {
                    return Ok(smallest);
                }
                let accepted = test_batch(self, cases)?;
                let rejected_count = accepted.as_ref().map_or(batch_size, |&(index, _)| index);
                tested_code.extend(batch_code.into_iter().take(rejected_count));
                if let Some((index, mutant)) = accepted {
                    (first_site, smallest) = (batch_sites[index], Some(mutant));
                    break;
                }
            }
        }
    }

    /// Runs `cases` in a shared module, and finds the first with the expected verdict and symptom.
    fn test_symptom(&mut self, cases: Vec<Case>) -> BatchResult {
        let results =
            self.runner.run_cases(&cases, RunMode { should_isolate: |_| false, ..self.mode })?;
        let cause_without_trigger = Cause { trigger: None, ..self.cause.clone() };
        Ok(self.find_failing_case(cases, results, &cause_without_trigger))
    }

    /// Runs `cases` in separate modules, and finds the first with the expected cause, including
    /// its trigger.
    fn test_cause(&mut self, mut cases: Vec<Case>) -> BatchResult {
        let results = self.runner.run_and_triage(&mut cases, self.mode)?;
        Ok(self.find_failing_case(cases, results, self.cause))
    }

    /// Subtracts the cost of `results` from the budget, and returns the first of `cases` that
    /// failed with `cause`, with its index.
    fn find_failing_case(
        &mut self,
        cases: Vec<Case>,
        results: Vec<CaseResult>,
        cause: &Cause,
    ) -> Option<(usize, FailingCase)> {
        let get_cost = |result: &CaseResult| if result.has_timed_out { TIMEOUT_COST } else { 1 };
        self.budget = self.budget.saturating_sub(results.iter().map(get_cost).sum());
        let (index, (case, result)) = cases
            .into_iter()
            .zip(results)
            .enumerate()
            .find(|(_, (_, result))| result.cause.as_ref() == Some(cause))?;
        Some((index, FailingCase { case, result }))
    }
}
