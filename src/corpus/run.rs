//! Runs the jobs of a corpus, and compares their outcomes with the expected ones.

use std::time::Instant;

use rayon::prelude::*;

use super::plan::{Corpus, Job};
use crate::chip::Chip;
use crate::difftest::Verdict;
use crate::expectations::{CaseResult, ExpectedFailures, FileResult};
use crate::file_diff::{Comparator, DiffInput, FileDiff, FileDiffError, ProgramOutcome};
use crate::launch_spec::InputDirectory;

/// The results of one job.
pub struct JobResult {
    /// The flags of the `RUN:` line.
    pub flags: String,
    /// The details, unless the file could not be tested.
    pub diff: Option<FileDiff>,
    /// The outcomes, in the order of [`FileDiff::list_outcomes`]. A file without kernels has none.
    pub outcomes: Vec<ProgramOutcome>,
    /// The comparison of each outcome with the expected one.
    pub file: FileResult,
}

impl Corpus {
    /// Runs the jobs on rayon's current thread pool, and calls `report_progress` after each. The inputs
    /// of a single file are retained for a replay, and those of its first job are written to
    /// `input_directory`.
    pub fn run_jobs(
        &self,
        comparator: &Comparator,
        expected: &ExpectedFailures,
        input_directory: Option<&InputDirectory>,
        report_progress: impl Fn() + Sync,
    ) -> Result<Vec<JobResult>, FileDiffError> {
        let run_job = |(index, job): (usize, &Job)| {
            let start = Instant::now();
            let (diff, outcomes) =
                self.compare_job(comparator, job, input_directory.filter(|_| index == 0))?;
            let create_case =
                |outcome| expected.assess_case(&job.path, create_case(outcome, &job.flags));
            let cases = outcomes.iter().map(create_case).collect();
            let file = FileResult::from_cases(job.path.clone(), job.key.clone(), cases);
            report_progress();
            let file = FileResult { seconds: start.elapsed().as_secs_f64(), ..file };
            Ok(JobResult { flags: job.flags.clone(), diff, outcomes, file })
        };
        match &self.jobs[..] {
            [job] => Ok(vec![run_job((0, job))?]),
            // The run times of files differ by a factor of 1000, so each is a separate task.
            jobs => jobs.par_iter().enumerate().with_max_len(1).map(run_job).collect(),
        }
    }

    /// Returns the first of the most severe failures in `results`, with the input of its job.
    pub fn find_worst_failure<'a>(
        &self,
        results: &'a [JobResult],
    ) -> Option<(&DiffInput, &'a ProgramOutcome)> {
        let pairs = self.jobs.iter().zip(results).flat_map(|(job, result)| {
            job.input
                .iter()
                .flat_map(|input| result.outcomes.iter().map(move |outcome| (input, outcome)))
        });
        pairs.filter(|(_, outcome)| outcome.is_failure()).min_by_key(|(_, outcome)| outcome.verdict)
    }

    fn compare_job(
        &self,
        comparator: &Comparator,
        job: &Job,
        input_directory: Option<&InputDirectory>,
    ) -> Result<(Option<FileDiff>, Vec<ProgramOutcome>), FileDiffError> {
        let reject_file = |chip, error: &FileDiffError| {
            Ok((None, vec![ProgramOutcome::from_reason(chip, (comparator.format_error)(error))]))
        };
        let mut input = match &job.input {
            Ok(input) => input.clone(),
            Err(error) => return reject_file(Chip::fallback(), error),
        };
        if self.jobs.len() > 1 {
            input.options.run.exec.threads = 1;
        }
        match comparator.compare_file(&input, input_directory.cloned()) {
            Ok(mut diff) => {
                if !self.is_single_file {
                    diff.release_inputs();
                }
                let outcomes = diff.list_outcomes();
                Ok((Some(diff), outcomes))
            }
            Err(error) if self.is_single_file || error.is_setup_error() => Err(error),
            Err(error) if error.is_missing_kernel() => Ok((None, Vec::new())),
            Err(error) => reject_file(input.choose_chip(), &error),
        }
    }
}

fn create_case(outcome: &ProgramOutcome, flags: &str) -> CaseResult {
    let separator = if flags.is_empty() { "" } else { " with " };
    let name = format!("{} on {}{separator}{flags}", outcome.name, outcome.chip);
    let message =
        if outcome.verdict == Verdict::Match { String::new() } else { outcome.describe_cause() };
    let verdict = outcome.verdict.to_case_verdict();
    CaseResult { symptom: outcome.symptom.clone(), ..CaseResult::new(name, verdict, message) }
}
