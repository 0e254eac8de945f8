//! Exit statuses.

use std::process::ExitCode;

/// The description of the exit statuses in `--help`.
pub const STATUS_HELP: &str = "Exit status: 0 no error; 1 the program or its compiler has an error; \
                               2 the request is invalid, a tool is missing or a feature is unsupported";

/// The exit status of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// There is no error, but there may be warnings.
    Success,
    /// The program under test or its compiler has an error.
    Failure,
    /// The request is invalid, a tool is missing, or the emulator lacks a feature.
    Error,
    /// The status of the command that `exec` ran.
    Inherited(u8),
}

impl Status {
    pub fn from_verdict(verdict: r600emu::difftest::Verdict) -> Self {
        use r600emu::difftest::Verdict;
        match verdict {
            Verdict::Unsupported => Self::Error,
            verdict => Self::from_failure(verdict != Verdict::Match),
        }
    }

    /// Returns `Failure` if `has_failed` is set, and otherwise `Success`.
    pub fn from_failure(has_failed: bool) -> Self {
        if has_failed { Self::Failure } else { Self::Success }
    }

    pub fn get_code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failure => 1,
            Self::Error => 2,
            Self::Inherited(code) => code,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status.get_code())
    }
}
