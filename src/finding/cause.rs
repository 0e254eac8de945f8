//! The parts of a finding that identify its cause, independently of the program that has it.

use serde::Serialize;

use super::{Code, Finding};

/// Errors that cause secondary errors, in order of decreasing priority.
const ROOT_CAUSE_CODES: [Code; 4] =
    [Code::ClauseLayout, Code::ClauseOverflow, Code::MissingEnd, Code::ReservedEncoding];
/// The maximum length of a symptom, which can become part of a file name.
const MAX_SYMPTOM_LEN: usize = 80;

/// A documented bug of a compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct KnownFault {
    /// `LLVM` or `Mesa`.
    pub compiler: &'static str,
    /// The name under which the documentation lists the bug.
    pub name: &'static str,
    /// What the compiler does wrong.
    pub summary: &'static str,
    /// How a user of the compiler avoids the bug.
    pub workaround: &'static str,
}

impl KnownFault {
    /// Returns the sentence that attributes a finding to this bug.
    pub fn describe_match(&self) -> String {
        let Self { compiler, name, summary, .. } = self;
        format!("this has the signature of the known {compiler} bug `{name}`: {summary}")
    }
}

impl Finding {
    /// Returns one sentence on the known bug, or else on the finding itself.
    pub fn describe_cause(&self) -> String {
        match self.known_fault {
            Some(KnownFault { compiler, name, summary, .. }) => {
                format!("{compiler} bug `{name}`: {summary}")
            }
            None => self.to_string(),
        }
    }

    /// Returns [`Finding::symptom`], or else the code.
    pub fn get_symptom(&self) -> String {
        self.symptom.clone().unwrap_or_else(|| self.code.to_string())
    }
}

/// Returns the error that most probably causes the others.
pub(crate) fn find_root_error<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
) -> Option<&'a Finding> {
    let get_rank = |finding: &&Finding| {
        let rank = ROOT_CAUSE_CODES.iter().position(|&code| code == finding.code);
        rank.unwrap_or(ROOT_CAUSE_CODES.len())
    };
    findings.into_iter().filter(|finding| finding.is_error()).min_by_key(get_rank)
}

/// Converts `message` to kebab case. Words that contain digits are removed, because they are values or
/// addresses that differ between programs.
pub(crate) fn format_symptom(message: &str) -> String {
    let words = message.split(|character: char| !character.is_ascii_alphanumeric());
    let words = words.filter(|word| {
        !word.is_empty() && !word.contains(|character: char| character.is_ascii_digit())
    });
    let mut symptom = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    symptom.truncate(MAX_SYMPTOM_LEN);
    symptom
}
