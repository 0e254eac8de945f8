//! The results of a campaign, and the interface through which it reports its progress.

use std::collections::BTreeMap;

use super::bucket::Bucket;
use super::guidance::Corpus;
use super::{Cause, Coverage};
use crate::difftest::Verdict;

/// The version of the compiler under test, if it reports one.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Versions {
    /// The major version of `llc`.
    pub llvm: Option<u32>,
    /// The release of Mesa.
    pub mesa: Option<String>,
}

/// The results of a campaign.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The version of the compiler.
    pub versions: Versions,
    /// The number of cases that were run.
    pub case_count: u64,
    /// The number of cases with each verdict.
    pub verdicts: BTreeMap<Verdict, u64>,
    /// The coverage of the cases.
    pub coverage: Coverage,
    /// The failures, grouped by cause.
    pub buckets: BTreeMap<Cause, Bucket>,
    pub(super) corpus: Corpus,
}

/// Receives the progress of a campaign, and can cancel its search phase or its reduction phase. The
/// methods are called from multiple threads.
#[allow(unused_variables, reason = "the defaults ignore every event")]
pub trait Monitor: Sync {
    /// Called after each batch of cases, with the updated `summary`.
    fn report_search_progress(&self, summary: &Summary) {}
    /// Called in the reduction phase when `reduced_count` of `bucket_count` buckets are complete.
    fn report_reduction_progress(&self, reduced_count: usize, bucket_count: usize) {}
    /// Returns whether the campaign must stop running new cases.
    fn should_stop_search(&self) -> bool {
        false
    }
    /// Returns whether the campaign must stop reducing and keep the current reproducers.
    fn should_stop_reduction(&self) -> bool {
        false
    }
    /// Returns the number of interrupts received from the user. An interrupt also kills the compiler's
    /// processes, so the campaign discards the work that was in progress.
    fn get_interrupt_count(&self) -> usize {
        0
    }
}
