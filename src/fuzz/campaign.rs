//! Runs cases in parallel, groups the failures into buckets, and reduces one case of each bucket.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use strum::VariantArray;

use super::bucket::Bucket;
use super::case::Case;
use super::config::{Campaign, Compiler};
use super::reduce::{FailingCase, reduce_case};
use super::reproducer::Reproducer;
use super::runner::{CaseResult, RunMode};
use super::summary::{Monitor, Summary, Versions};
use super::{Cause, Feature, FuzzError};
use crate::difftest::Verdict;
use crate::files;
use crate::toolchain::Language;

/// The number of cases whose generation depends on the coverage of the same earlier cases.
const ROUND_SIZE: usize = 1024;
/// The number of cases in one LLVM module or Mesa process. A larger batch saves little time, and more work must be
/// repeated when the compiler crashes.
const BATCH_SIZE: usize = 64;
/// The number of initial cases that are each compiled in a separate module, like a reproducer. This
/// lets a short campaign detect a bug in object file emission, which may affect only one function
/// of a module.
const ISOLATED_CASE_COUNT: u64 = 200;
/// The batch size for the first [`ISOLATED_CASE_COUNT`] cases.
const ISOLATED_BATCH_SIZE: usize = 16;

impl Campaign {
    /// Returns the indices of the cases in the selected shard.
    fn list_case_indices(&self) -> impl Iterator<Item = u64> + use<> {
        let (first, step) = self.shard.map_or((0, 1), |shard| (shard.index, shard.count.get()));
        (u64::from(first)..self.case_count).step_by(step as usize)
    }

    /// Returns the number of cases in the selected shard.
    pub fn count_shard_cases(&self) -> u64 {
        self.list_case_indices().size_hint().0 as u64
    }

    /// Runs the cases and reduces the failures, on rayon's current thread pool.
    pub fn run_cases(&self, monitor: &dyn Monitor) -> Result<Summary, FuzzError> {
        let chips = self.generator.select_chips()?;
        files::check_output_directory(&self.output_directory)?;
        let versions = match &self.compiler {
            Compiler::Llvm(toolchain) => {
                Versions { llvm: toolchain.version_for(Language::Ir, chips[0])?, mesa: None }
            }
            Compiler::Mesa(mesa) => {
                Versions { llvm: None, mesa: mesa.environment.get_mesa().version.clone() }
            }
        };
        let verdicts = Verdict::VARIANTS.iter().map(|&verdict| (verdict, 0)).collect();
        let mut summary = Summary { versions, verdicts, ..Summary::default() };
        let mut indices = self.list_case_indices().peekable();
        while indices.peek().is_some() && !monitor.should_stop_search() {
            let guide = summary.corpus.create_guide(&summary.coverage);
            let generate_case = |index| {
                let derived =
                    guide.as_ref().and_then(|guide| guide.derive_case(&self.generator, index));
                derived.unwrap_or_else(|| self.generator.generate_case(&chips, index))
            };
            self.run_round(
                indices.by_ref().take(ROUND_SIZE).map(generate_case),
                &mut summary,
                monitor,
            )?;
        }
        self.reduce_buckets(&mut summary, monitor)?;
        Ok(summary)
    }

    fn run_round(
        &self,
        cases: impl Iterator<Item = Case> + Send,
        summary: &mut Summary,
        monitor: &dyn Monitor,
    ) -> Result<(), FuzzError> {
        let summary = Mutex::new(summary);
        let batches = self.group_cases(cases).take_while(|_| !monitor.should_stop_search());
        batches.par_bridge().try_for_each(|cases| {
            let Some(results) =
                run_interruptible(monitor, || self.run_batch(cases.clone(), monitor))?
            else {
                return Ok(());
            };
            let mut summary = lock_ignoring_poison(&summary);
            for (case, result) in results {
                self.record_result(&mut summary, case, result)?;
            }
            monitor.report_search_progress(&summary);
            Ok(())
        })
    }

    /// Groups `cases` into batches that each target one chip.
    fn group_cases(
        &self,
        mut cases: impl Iterator<Item = Case>,
    ) -> impl Iterator<Item = Vec<Case>> {
        let mut pending_batches = BTreeMap::<_, Vec<_>>::new();
        std::iter::from_fn(move || {
            for case in cases.by_ref() {
                let chip_name = case.chip.name;
                let batch_size =
                    if case.index < ISOLATED_CASE_COUNT { ISOLATED_BATCH_SIZE } else { BATCH_SIZE };
                let batch = pending_batches.entry(chip_name).or_default();
                batch.push(case);
                if batch.len() >= batch_size {
                    return pending_batches.remove(chip_name);
                }
            }
            Some(pending_batches.pop_first()?.1)
        })
    }

    /// Runs `cases` and returns each with its result. A passing case that contains a loop idiom is
    /// run again with LLVM's `loop-idiom` pass.
    fn run_batch(
        &self,
        mut cases: Vec<Case>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<(Case, CaseResult)>, FuzzError> {
        if monitor.get_interrupt_count() > 0 {
            return Ok(Vec::new());
        }
        // A third of the programs with multiple returns crash the compiler.
        let should_isolate = |case: &Case| {
            case.index < ISOLATED_CASE_COUNT
                || case.ast.list_special_features() == [Feature::Returns]
        };
        let (mut runner, mode) =
            (self.create_runner(), RunMode { should_isolate, uses_reference: true });
        let results = runner.run_and_triage(&mut cases, mode)?;
        // Passes that the user requested replace `loop-idiom`.
        let needs_rerun = |(case, result): &(Case, CaseResult)| {
            let has_idioms = case.ast.list_special_features() == [Feature::Idioms];
            has_idioms
                && result.cause.is_none()
                && matches!(&self.compiler, Compiler::Llvm(toolchain) if toolchain.opt_args.is_empty())
        };
        let (reruns, mut completed): (Vec<_>, Vec<_>) =
            cases.into_iter().zip(results).partition(needs_rerun);
        let mut reruns: Vec<_> =
            reruns.into_iter().map(|(case, _)| Case { runs_loop_idiom: true, ..case }).collect();
        let rerun_results = runner.run_and_triage(&mut reruns, mode)?;
        completed.extend(reruns.into_iter().zip(rerun_results));
        Ok(completed)
    }

    /// Adds `result` to `summary`, and writes a reproducer if `case` is the smallest in its bucket.
    fn record_result(
        &self,
        summary: &mut Summary,
        case: Case,
        result: CaseResult,
    ) -> Result<(), FuzzError> {
        summary.case_count += 1;
        *summary.verdicts.entry(result.get_verdict()).or_default() += 1;
        let points = summary
            .coverage
            .record_case(case.chip.name, result.program.as_ref().zip(result.outcome.as_ref()));
        let Some(cause) = &result.cause else {
            if self.is_guided {
                summary.corpus.add_case(case, points);
            }
            return Ok(());
        };
        let size = case.measure_size();
        let bucket = summary.buckets.entry(cause.clone()).or_insert_with(|| {
            let [reproducer_path, report_path] = self.choose_unused_paths(cause);
            let smallest_case = case.clone();
            Bucket {
                case_count: 0,
                chips: BTreeMap::new(),
                reproducer_path,
                report_path,
                size,
                is_reduced: false,
                smallest_case,
            }
        });
        bucket.case_count += 1;
        *bucket.chips.entry(case.chip.name.into()).or_default() += 1;
        if (size, case.index) <= (bucket.size, bucket.smallest_case.index) {
            (bucket.size, bucket.smallest_case) = (size, case);
            // Write the reproducer immediately, so that it exists even if the process is killed.
            Reproducer {
                campaign: self,
                versions: &summary.versions,
                confirmation: None,
                cause,
                bucket,
                result: &result,
            }
            .write_files()?;
        }
        Ok(())
    }

    /// Returns the paths for the reproducer and the report of a new bucket. If either file already
    /// exists, both names get the first unused suffix of `-2`, `-3` and so on.
    fn choose_unused_paths(&self, cause: &Cause) -> [PathBuf; 2] {
        let shard = self.shard.map(|shard| format!("-shard{}", shard.index)).unwrap_or_default();
        let stem = format!("{cause}-seed{}{shard}", self.generator.seed);
        let extension =
            if matches!(self.compiler, Compiler::Mesa(_)) { "shader_test" } else { "ll" };
        let suffixes = (2_u64..).map(|number| format!("-{number}"));
        std::iter::once(String::new())
            .chain(suffixes)
            .map(|suffix| {
                [extension, "md"].map(|extension| {
                    self.output_directory.join(format!("{stem}{suffix}.{extension}"))
                })
            })
            .find(|paths| paths.iter().all(|path| path.symlink_metadata().is_err()))
            .expect("the suffixes are unbounded")
    }

    /// Reduces the smallest case of each bucket in parallel, and rewrites the bucket's files.
    fn reduce_buckets(
        &self,
        summary: &mut Summary,
        monitor: &dyn Monitor,
    ) -> Result<(), FuzzError> {
        let (reduced_count, bucket_count, versions) =
            (Mutex::new(0), summary.buckets.len(), &summary.versions);
        monitor.report_reduction_progress(0, bucket_count);
        summary.buckets.iter_mut().par_bridge().try_for_each(|(cause, bucket)| {
            let should_stop = || monitor.should_stop_reduction();
            let mut runner = self.create_runner();
            let reduce_bucket = || {
                if should_stop() {
                    Ok(None)
                } else {
                    reduce_case(&mut *runner, &bucket.smallest_case, cause, &should_stop)
                }
            };
            if let Some(FailingCase { case, result }) =
                run_interruptible(monitor, reduce_bucket)?.flatten()
            {
                (bucket.size, bucket.smallest_case) = (case.measure_size(), case);
                bucket.is_reduced = !should_stop();
                let confirmation = runner.confirm_failure(&bucket.smallest_case);
                Reproducer {
                    campaign: self,
                    versions,
                    cause,
                    bucket,
                    result: &result,
                    confirmation,
                }
                .write_files()?;
            }
            let mut reduced_count = lock_ignoring_poison(&reduced_count);
            *reduced_count += 1;
            monitor.report_reduction_progress(*reduced_count, bucket_count);
            Ok(())
        })
    }
}

fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `job` and returns its result, or `None` if the user interrupted while it ran.
fn run_interruptible<T>(
    monitor: &dyn Monitor,
    job: impl FnOnce() -> Result<T, FuzzError>,
) -> Result<Option<T>, FuzzError> {
    let initial_interrupt_count = monitor.get_interrupt_count();
    let result = job();
    if monitor.get_interrupt_count() == initial_interrupt_count {
        result.map(Some)
    } else {
        Ok(None)
    }
}
