//! The reasons why OpenGL calls cannot complete.

use crate::finding::{Code, Finding, format_symptom};
use crate::virtual_gpu::{Termination, VirtualGpuError};

/// The number of lines of Mesa's output that a finding quotes.
const QUOTED_LINE_COUNT: usize = 8;
/// The prefixes of the lines with which Mesa's r600 back end reports an error.
const ERROR_MARKERS: [&str; 2] = ["EE ", "Unscheduled"];

/// An error of an OpenGL context.
#[derive(Debug, thiserror::Error)]
pub enum GlError {
    /// Mesa or the virtual GPU cannot be set up.
    #[error(transparent)]
    Setup(#[from] VirtualGpuError),
    /// Mesa did not create a context for the named driver.
    #[error("Mesa cannot create an OpenGL context on {driver}: {log}")]
    NoContext {
        /// The name of the driver.
        driver: &'static str,
        /// Mesa's messages.
        log: String,
    },
    /// The GLSL compiler or linker rejected the source with this log.
    #[error("{0}")]
    Rejected(String),
    /// The driver or the emulator lacks what the message names.
    #[error("{0}")]
    Unsupported(String),
    /// The driver crashed, hung or generated no code.
    #[error("{}", .0.describe_failure())]
    Driver(DriverFailure),
}

/// A crash, a hang or a back-end error of Mesa.
#[derive(Clone, Debug)]
pub struct DriverFailure {
    /// The OpenGL function that did not return, and the way in which the process ended.
    pub termination: Option<(String, Termination)>,
    /// The text that Mesa printed. After a crash, it ends with a backtrace.
    pub log: String,
}

impl DriverFailure {
    /// Returns the failure that `log` reports, if any.
    pub(super) fn from_log(log: &str) -> Option<Self> {
        find_error_line(log).map(|_| Self { termination: None, log: log.into() })
    }

    /// Returns the first error message or failed assertion in the log, without its source location.
    pub fn find_error_message(&self) -> Option<&str> {
        let assertion =
            self.log.lines().find_map(|line| line.find("Assertion").map(|start| &line[start..]));
        let error = find_error_line(&self.log)
            .map(|line| line.split_once(" - ").map_or(line, |(_, message)| message));
        assertion.or(error).map(|message| message.trim_end_matches([':', '!', ' ']))
    }

    /// Returns the innermost frame of the backtrace that is in Mesa, as its offset in the library.
    pub fn find_crash_offset(&self) -> Option<&str> {
        let frame = self
            .log
            .lines()
            .find(|line| line.contains("libgallium") || line.contains("_dri.so"))?;
        frame.rsplit_once('+')?.1.split(')').next()
    }

    /// Describes the failure in one sentence.
    pub fn describe_failure(&self) -> String {
        let reported = self.find_error_message().map(|message| format!("reported `{message}`"));
        let ended = self.termination.as_ref().map(|(function, end)| format!("{end} in {function}"));
        let events: Vec<_> = reported.into_iter().chain(ended).collect();
        let location = self.find_crash_offset().filter(|_| self.termination.is_some());
        let location = location.map(|offset| format!(", at offset {offset} of its library"));
        match &events[..] {
            [] => "Mesa submitted no shader for the draw".into(),
            _ => format!("Mesa {}{}", events.join(" and "), location.unwrap_or_default()),
        }
    }

    /// Returns a name that is equal for the failures that have the same cause.
    pub fn get_symptom(&self) -> String {
        match (&self.termination, self.find_error_message()) {
            // Each kind of instruction has its own message.
            (_, Some(message)) if message.starts_with("Unscheduled") => {
                "unscheduled-instructions".into()
            }
            // A message can start with the name of its function.
            (_, Some(message)) => {
                let parts = message.split_once(": ").filter(|(name, _)| name.starts_with("r600_"));
                format_symptom(parts.map_or(message, |(_, text)| text))
            }
            (Some((_, Termination::Timeout)), None) => "hang-in-mesa".into(),
            (Some(_), None) if self.log.contains("bad_alloc") => "out-of-memory-in-mesa".into(),
            (Some(_), None) => self
                .find_crash_offset()
                .map_or("crash-in-mesa".into(), |offset| format!("crash-at-{offset}")),
            (None, None) => "no-shader".into(),
        }
    }

    /// Returns the `compiler-failed` finding, which quotes the start of the log.
    pub fn to_finding(&self) -> Finding {
        let finding = Finding::error(Code::CompilerFailed, self.describe_failure());
        let finding = Finding { symptom: Some(self.get_symptom()), ..finding };
        let lines = self.log.lines().filter(|line| !line.trim().is_empty());
        match &lines.take(QUOTED_LINE_COUNT).collect::<Vec<_>>()[..] {
            [] => finding,
            lines => finding.help(format!("it printed:\n{}", lines.join("\n"))),
        }
    }
}

fn find_error_line(log: &str) -> Option<&str> {
    log.lines().find(|line| ERROR_MARKERS.iter().any(|marker| line.starts_with(marker)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn describes_errors_and_crashes() {
        let log = "EE ../r600_sfn.cpp:150 compile - Register allocation failed\n";
        let failure = DriverFailure::from_log(log).unwrap();
        assert_eq!(failure.describe_failure(), "Mesa reported `Register allocation failed`");
        assert!(DriverFailure::from_log("DRM_SHIM: unhandled ioctl").is_none());

        let log = "server(+0x10)[0x1]\nlibgallium-26.3.3-1~bpo13+1.so(+0xabc)[0x2]\n".into();
        let termination = Some(("glLinkProgram".into(), Termination::Signal(11)));
        assert_eq!(
            DriverFailure { termination, log }.describe_failure(),
            "Mesa was terminated by signal 11 in glLinkProgram, at offset 0xabc of its library"
        );
    }
}
