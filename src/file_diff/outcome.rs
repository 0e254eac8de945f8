//! The verdict on one program and its cause, whichever compiler built it.

use crate::chip::Chip;
use crate::difftest::Verdict;
use crate::finding::{Finding, KnownFault, find_root_error};

/// The name of the outcome that concerns a whole file.
pub(super) const FILE_NAME: &str = "(file)";

/// The verdict on one kernel or shader on one chip, and its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProgramOutcome {
    /// The name of the kernel or shader, or `(file)` for a result that concerns the whole file.
    pub name: String,
    /// The chip.
    pub chip: &'static Chip,
    /// The verdict.
    pub verdict: Verdict,
    /// For a failure, the code of its primary finding, or the kind and location of a compiler crash.
    pub symptom: Option<String>,
    /// The compiler bug whose signature the failure has.
    pub known_fault: Option<&'static KnownFault>,
    /// The findings.
    pub findings: Vec<Finding>,
    /// The notes. If the verdict is `unsupported`, the first one states the reason.
    pub notes: Vec<String>,
}

impl ProgramOutcome {
    pub(super) fn new(
        name: &str,
        chip: &'static Chip,
        verdict: Verdict,
        findings: Vec<Finding>,
        notes: Vec<String>,
    ) -> Self {
        let root_error = find_root_error(&findings);
        let symptom = match verdict {
            Verdict::Match | Verdict::Unsupported => None,
            Verdict::Mismatch => Some(verdict.to_string()),
            _ => Some(
                root_error.or(findings.first()).map_or(verdict.to_string(), Finding::get_symptom),
            ),
        };
        let known_fault =
            root_error.into_iter().chain(&findings).find_map(|finding| finding.known_fault);
        Self { name: name.into(), chip, verdict, symptom, known_fault, findings, notes }
    }

    /// Returns the outcome of a file that could not be tested for `reason`.
    pub(crate) fn from_reason(chip: &'static Chip, reason: String) -> Self {
        Self::new(FILE_NAME, chip, Verdict::Unsupported, Vec::new(), vec![reason])
    }

    /// Returns whether the program or its compiler has an error.
    pub fn is_failure(&self) -> bool {
        self.verdict < Verdict::Unsupported
    }

    /// Returns the name of the known bug, or else the symptom.
    pub fn get_cause(&self) -> Option<&str> {
        self.known_fault.map(|fault| fault.name).or(self.symptom.as_deref())
    }

    /// Returns one sentence on why the verdict is not `match`.
    pub fn describe_cause(&self) -> String {
        let root_error = find_root_error(&self.findings);
        let attributed = root_error
            .into_iter()
            .chain(&self.findings)
            .find(|finding| finding.known_fault.is_some());
        match attributed.or(root_error).filter(|_| self.is_failure()) {
            Some(finding) => finding.describe_cause(),
            None => self.notes.first().cloned().unwrap_or_default(),
        }
    }

    pub(crate) fn has_symptom_of(&self, other: &Self) -> bool {
        (self.verdict, &self.symptom) == (other.verdict, &other.symptom)
    }
}
