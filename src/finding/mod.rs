//! The errors and warnings that every stage reports about a program.

mod cause;
mod code;

use std::fmt;

pub use cause::KnownFault;
pub(crate) use cause::{find_root_error, format_symptom};
pub use code::Code;
use serde::Serialize;

use crate::program::{Program, SourceLocation};

/// The certainty that a finding makes the program incorrect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// The sources disagree on whether the program is valid, or only performance is affected.
    Warning,
    /// Every source rejects the program.
    Error,
}

/// Identifies a wavefront within a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct WaveId {
    /// The index of the wavefront in the launch, in work-group order.
    pub index: u64,
    /// The linear index of its work-group, in which x varies fastest.
    pub group: u64,
}

/// An error or warning about a program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The kind of finding.
    pub code: Code,
    /// Whether the finding is an error or a warning.
    pub severity: Severity,
    /// A description of the problem.
    pub message: String,
    /// The address of the CF instruction that causes the finding, or whose clause causes it.
    pub cf: Option<u32>,
    /// The address of the ALU or fetch instruction that causes the finding, in 64-bit words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slot: Option<usize>,
    /// The source line of that instruction, if the program has a line table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLocation>,
    /// The first wavefront in which the finding occurred.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wavefront: Option<WaveId>,
    /// The affected lanes of that wavefront.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lanes: Vec<u8>,
    /// The other CF instructions that are involved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Related>,
    /// A suggested fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// For a compiler failure, a name that is equal for the failures that have the same cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symptom: Option<String>,
    /// The compiler bug whose signature the finding has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_fault: Option<&'static KnownFault>,
    /// The maximum number of findings with this code and severity. It is set on the last retained
    /// finding if further findings were dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truncated_at: Option<u32>,
}

/// A secondary location of a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Related {
    /// The address of the CF instruction.
    pub cf: u32,
    /// A description of the instruction's role in the finding.
    pub label: String,
}

impl Finding {
    /// Creates a finding without a location.
    pub fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity,
            message: message.into(),
            cf: None,
            slot: None,
            source: None,
            wavefront: None,
            lanes: Vec::new(),
            related: Vec::new(),
            help: None,
            symptom: None,
            known_fault: None,
            truncated_at: None,
        }
    }

    /// Creates an error without a location.
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    /// Creates a warning without a location.
    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    /// Sets the location to the CF instruction at address `cf`.
    #[must_use]
    pub fn at(self, cf: u32) -> Self {
        Self { cf: Some(cf), ..self }
    }

    /// Sets the location to the ALU or fetch instruction at address `slot`.
    #[must_use]
    pub fn in_slot(self, slot: usize) -> Self {
        Self { slot: Some(slot), ..self }
    }

    /// Sets the wavefront in which the finding occurred, and the affected lanes from `lane_mask`.
    #[must_use]
    pub fn in_wave(self, wavefront: WaveId, lane_mask: u64) -> Self {
        Self { wavefront: Some(wavefront), lanes: list_lanes(lane_mask), ..self }
    }

    /// Adds the CF instruction at address `cf` as a secondary location.
    #[must_use]
    pub fn related(mut self, cf: u32, label: impl Into<String>) -> Self {
        self.related.push(Related { cf, label: label.into() });
        self
    }

    /// Sets the suggested fix.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Returns the source line of the finding's instruction in `program`.
    pub fn find_source(&self, program: &Program) -> Option<SourceLocation> {
        let cf = self.cf.filter(|&cf| program.cf(cf).is_some())?;
        program.lines.find_location(self.slot.unwrap_or(cf as usize))
    }

    /// Returns whether a sanitizer reports this kind of finding.
    pub fn is_from_sanitizer(&self) -> bool {
        matches!(self.code, Code::DataRace | Code::Uninitialized)
    }

    /// Returns whether the severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.severity, self.code)?;
        if let Some(cf) = self.cf {
            write!(f, " at CF {cf}")?;
        }
        write!(f, ": {}", self.message)
    }
}

/// Returns the indices of the lanes that are set in `mask`, in ascending order.
pub(crate) fn list_lanes(mask: u64) -> Vec<u8> {
    (0..64).filter(|lane| mask >> lane & 1 == 1).collect()
}

/// Sorts `findings` by address, and retains one finding for each code and location. It prefers an
/// error to a warning, then a finding that has a wavefront, then the earliest wavefront.
pub fn consolidate(findings: &mut Vec<Finding>) {
    let get_key = |finding: &Finding| (finding.cf, finding.slot, finding.code);
    findings.sort_by_key(|finding| {
        (get_key(finding), !finding.is_error(), finding.wavefront.is_none(), finding.wavefront)
    });
    findings.dedup_by(|removed, retained| {
        let is_duplicate = get_key(removed) == get_key(retained);
        retained.truncated_at =
            retained.truncated_at.or(removed.truncated_at.filter(|_| is_duplicate));
        is_duplicate
    });
}
