//! The errors of LLVM's tools, and their classification as compiler bugs or invalid input.

use std::fmt;

use super::Tool;
use crate::finding::{Code, Finding};
use crate::toolchain::process::{Ending, InheritedLimitError};

/// The maximum number of lines of a tool's output that a [`Failure`] displays.
const MAX_DISPLAYED_LINES: usize = 40;

/// An error in compiling a source.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ToolError {
    /// A tool or library is not installed, or does not support the request.
    #[error("{0}")]
    Missing(String),
    /// The source or a flag is invalid.
    #[error("{0}")]
    Rejected(Box<Failure>),
    /// The compiler crashed, hung or failed on valid input, which is a compiler bug.
    #[error("{0}")]
    Compiler(Box<Failure>),
    /// A process could not be started, or a temporary file could not be used.
    #[error("{0}")]
    Io(String),
    /// A tool ran out of memory below [`Toolchain::memory_limit`](super::Toolchain::memory_limit),
    /// so the failure is not attributed to the compiler.
    #[error(transparent)]
    InheritedLimit(#[from] InheritedLimitError),
}

impl From<Failure> for ToolError {
    fn from(failure: Failure) -> Self {
        if failure.is_input_error() {
            Self::Rejected(failure.into())
        } else {
            Self::Compiler(failure.into())
        }
    }
}

/// A failed invocation of a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The tool that failed.
    pub tool: Tool,
    /// The way in which the tool terminated.
    pub ending: Ending,
    /// The command lines of the compilation, up to and including the one that failed.
    pub commands: Vec<String>,
    /// The tool's standard error, without the backtrace.
    pub messages: String,
}

impl Failure {
    /// Returns the first error line of [`Failure::messages`].
    pub fn error(&self) -> Option<&str> {
        let is_error = |line: &&str| {
            ["LLVM ERROR", "error:", "Assertion", "UNREACHABLE"]
                .iter()
                .any(|marker| line.contains(marker))
        };
        self.messages.lines().find(is_error)
    }

    /// Returns the name of the pass that was running and of the function that it was processing, if
    /// the tool reported them.
    pub fn pass(&self) -> Option<(&str, Option<&str>)> {
        let (_, remainder) = self.messages.rsplit_once("Running pass ")?;
        let mut quoted_names = remainder.lines().next()?.split(['\'', '"']).skip(1).step_by(2);
        let pass = quoted_names.next()?;
        let function = quoted_names.next().filter(|_| remainder.contains(" on function "));
        Some((pass, function.map(|name| name.trim_start_matches('@'))))
    }

    /// Returns the failure as a `compiler-failed` finding.
    pub fn finding(&self) -> Finding {
        let pass = self.pass().map(|(pass, _)| format!(" in the pass `{pass}`"));
        let error = self.error().map(|error| format!(": {error}"));
        let (pass, error) = (pass.unwrap_or_default(), error.unwrap_or_default());
        let message = format!("{} {}{pass}{error}", self.tool, self.ending);
        Finding {
            symptom: Some(self.get_symptom()),
            ..Finding::error(Code::CompilerFailed, message)
        }
        .help(format!("the command was: {}", self.commands.join(" && ")))
    }

    /// Returns whether the tool rejected an invalid source or flag, rather than failing on valid
    /// input.
    fn is_input_error(&self) -> bool {
        let has_source_location = |line: &str| {
            let location = line.rsplit_once(": error: ").map_or("", |(location, _)| location);
            location.ends_with(|c: char| c.is_ascii_digit()) && !location.ends_with(":0:0")
        };
        let input_error_markers = [
            "Unknown command line argument",
            " option: ",
            "unknown pass name",
            "unknown function pass",
            "invalid optimization level",
            "input module is broken",
            "input module cannot be verified",
        ];
        let is_front_end_error =
            self.tool == Tool::Clang && !self.messages.contains("PLEASE submit");
        self.ending == Ending::Failed
            && (is_front_end_error
                || self.messages.lines().any(has_source_location)
                || input_error_markers.iter().any(|marker| self.messages.contains(marker)))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.tool, self.ending)?;
        self.messages
            .lines()
            .take(MAX_DISPLAYED_LINES)
            .try_for_each(|line| write!(f, "\n  {line}"))?;
        self.commands.iter().try_for_each(|command| write!(f, "\n  $ {command}"))
    }
}
