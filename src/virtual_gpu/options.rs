//! The settings and the result of one command.

use std::fmt;
use std::io::Write;
use std::time::Duration;

use crate::capture::CaptureWriter;

/// The settings for running one command.
#[derive(Default)]
pub struct CommandOptions<'a, 'b> {
    /// Receives every record.
    pub capture: Option<&'a mut CaptureWriter<&'b mut (dyn Write + Send)>>,
    /// If it is set, the command runs in its own process group, which is killed after this time.
    /// Otherwise it stays in the foreground, so that it can use the terminal.
    pub timeout: Option<Duration>,
}

/// The result of one command, apart from the device's state.
#[derive(Clone, Copy, Debug)]
pub struct CommandResult {
    /// The way in which the command ended.
    pub termination: Termination,
    /// Whether any of its processes opened the virtual GPU.
    pub has_used_device: bool,
}

/// The way in which a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Termination {
    /// It exited with this status.
    Status(u8),
    /// It was terminated by the signal with this number.
    Signal(u8),
    /// It was killed at the timeout.
    Timeout,
}

impl Termination {
    #[cfg(has_preload)]
    pub(super) fn from_status(status: process_control::ExitStatus) -> Self {
        match status.signal() {
            Some(signal) => Self::Signal(signal as u8),
            None => Self::Status(status.code().unwrap_or(0) as u8),
        }
    }
}

impl fmt::Display for Termination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "exited with status {status}"),
            Self::Signal(signal) => write!(f, "was terminated by signal {signal}"),
            Self::Timeout => write!(f, "timed out"),
        }
    }
}
