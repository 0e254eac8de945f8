//! Classifies failures, so that those with the same cause share a bucket.

mod llvm;
mod mesa;

use std::fmt;

use super::Feature;
use crate::difftest::Verdict;
use crate::finding::{Code, format_symptom};

/// Finding codes that many different compiler bugs can produce.
const GENERIC_CODES: [Code; 8] = [
    Code::Mismatch,
    Code::OutOfBounds,
    Code::Runaway,
    Code::EndInBranch,
    Code::MissingEnd,
    Code::ClauseLayout,
    Code::ClauseState,
    Code::ReservedEncoding,
];

/// The signature of a failure. Failures with equal causes share a bucket, and the `Display` output
/// is the name of that bucket.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    /// The verdict of the `diff` command for the reproducer.
    pub verdict: Verdict,
    /// A finding code, or the kind and location of a compiler failure.
    pub symptom: String,
    /// The special feature that is required to reproduce the symptom.
    pub trigger: Option<Feature>,
}

impl Cause {
    /// Creates a cause whose symptom is derived from `message`.
    pub(super) fn new(verdict: Verdict, message: &str) -> Self {
        Self { verdict, symptom: format_symptom(message), trigger: None }
    }

    pub(super) fn from_compiler_failure(symptom: String) -> Self {
        Self { verdict: Verdict::CompilerFailed, symptom, trigger: None }
    }

    /// Returns whether many different compiler bugs can produce this symptom.
    pub(super) fn is_generic(&self) -> bool {
        self.symptom.parse().is_ok_and(|code| GENERIC_CODES.contains(&code))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.symptom)?;
        self.trigger.map_or(Ok(()), |trigger| write!(f, "-with-{trigger}"))
    }
}
