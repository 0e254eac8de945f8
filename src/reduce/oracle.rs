//! Decides whether a candidate still has the failure, and keeps the best one.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::{Form, Monitor};
use crate::file_diff::{Comparator, DiffInput, FileDiff, FileDiffError, ProgramOutcome};
use crate::files;
use crate::finding::Code;

/// A candidate may take this multiple of the time of the original, plus [`TIMEOUT_MARGIN`], to compile.
const TIMEOUT_FACTOR: u32 = 4;
const TIMEOUT_MARGIN: Duration = Duration::from_secs(3);

/// The limit on the CF instructions of a candidate's wavefront, unless the user sets one.
const MAX_SHADER_STEPS: u64 = 100_000;

/// A source that has the failure.
pub struct Candidate {
    pub text: String,
    pub outcome: ProgramOutcome,
    pub is_defined: bool,
    /// The number of launches that were tried up to the one that failed.
    pub attempt_count: usize,
}

pub struct Oracle<'a> {
    comparator: &'a Comparator,
    monitor: &'a dyn Monitor,
    form: Form,
    /// The first candidate, whose options all others share.
    pub input: DiffInput,
    pub best: Candidate,
    /// The number of launches that a candidate may try beyond those of `best`.
    pub attempt_margin: usize,
    /// The hash of each candidate that was tested, with `attempt_margin`.
    tested_hashes: Mutex<HashSet<u64>>,
}

impl<'a> Oracle<'a> {
    /// Returns an oracle that starts from `input`, or `None` if that lacks the symptom of `failure`.
    pub fn new(
        comparator: &'a Comparator,
        mut input: DiffInput,
        form: Form,
        failure: &ProgramOutcome,
        monitor: &'a dyn Monitor,
    ) -> Result<Option<Self>, FileDiffError> {
        input.options.run.exec.threads = 1;
        let start = Instant::now();
        let diff = match comparator.compare_file(&input, None) {
            Err(error) if error.is_setup_error() => return Err(error),
            result => result.ok(),
        };
        let timeout = &mut input.get_toolchain_mut().time_limit;
        *timeout = (start.elapsed() * TIMEOUT_FACTOR + TIMEOUT_MARGIN).min(*timeout);
        let best = diff.and_then(|diff| {
            Candidate::from_diff(comparator, &input, &diff, |outcome| {
                outcome.has_symptom_of(failure)
            })
        });
        let tested_hashes = Mutex::default();
        Ok(best.map(|best| Self {
            comparator,
            monitor,
            form,
            input,
            best,
            attempt_margin: 0,
            tested_hashes,
        }))
    }

    pub fn should_stop(&self) -> bool {
        self.monitor.should_stop()
    }

    pub fn count_candidates(&self) -> usize {
        self.lock_hashes().len()
    }

    /// Tests `texts` in parallel. Makes the first one that has the failure the best, and returns its index.
    pub fn accept_first(&mut self, texts: &[&str]) -> Option<usize> {
        if texts.first() == Some(&self.best.text.as_str()) {
            return Some(0);
        }
        let test_text = |(index, text): (usize, &&str)| Some((index, self.test_candidate(text)?));
        let accepted = texts.par_iter().enumerate().find_map_first(test_text);
        // An interrupt kills the compiler, which is not the crash that is being reduced.
        let index = accepted.filter(|_| !self.should_stop()).map(|(index, candidate)| {
            self.best = candidate;
            index
        });
        self.monitor
            .report_progress(self.count_candidates(), self.form.measure_size(&self.best.text));
        index
    }

    fn test_candidate(&self, text: &str) -> Option<Candidate> {
        let hash = rustc_hash::FxBuildHasher.hash_one((text, self.attempt_margin));
        if !self.lock_hashes().insert(hash) {
            return None;
        }
        let mut input = self.input.with_text(text, &files::get_extension(&self.input.path));
        // The search is deterministic, so `diff` finds the same launch without this limit.
        input.options.max_attempt_count = Some(self.best.attempt_count + self.attempt_margin);
        // Many edits make a loop endless, which GLSL's reference only notices after the emulator has run it.
        if input.is_glsl()
            && self.best.outcome.findings.iter().all(|finding| finding.code != Code::Runaway)
        {
            input.options.run.max_steps.get_or_insert(MAX_SHADER_STEPS);
        }
        let (diff, best) = (self.comparator.compare_file(&input, None).ok()?, &self.best.outcome);
        let has_same_cause = |outcome: &ProgramOutcome| {
            outcome.has_symptom_of(best) && outcome.known_fault == best.known_fault
        };
        Candidate::from_diff(self.comparator, &input, &diff, has_same_cause)
            .filter(|candidate| candidate.is_defined || !self.best.is_defined)
    }

    fn lock_hashes(&self) -> MutexGuard<'_, HashSet<u64>> {
        self.tested_hashes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Candidate {
    /// Returns the candidate `input` if the most severe outcome of its `diff` satisfies `is_failure`.
    fn from_diff(
        comparator: &Comparator,
        input: &DiffInput,
        diff: &FileDiff,
        is_failure: impl FnOnce(&ProgramOutcome) -> bool,
    ) -> Option<Self> {
        let outcome = diff.find_worst_outcome().filter(is_failure)?;
        Some(Self {
            text: String::from_utf8_lossy(&input.bytes).into_owned(),
            is_defined: comparator.is_source_defined(input, diff, &outcome.name),
            attempt_count: diff.count_attempts(),
            outcome,
        })
    }
}
