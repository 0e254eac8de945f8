//! Runs child processes with a timeout and a memory limit, and classifies their failures.

use std::io;
use std::process::{Command, Stdio};
use std::time::Duration;

use process_control::{ChildExt, Control, ExitStatus, Output};

use crate::cleanup::RegisteredChild;

/// The number of bytes after which a child's standard output or standard error is discarded.
const MAX_OUTPUT_BYTES: usize = 1 << 24;
/// Messages that a process prints when an allocation fails.
const OUT_OF_MEMORY_MARKERS: [&str; 3] = ["out of memory", "bad_alloc", "Cannot allocate memory"];
/// Messages that the dynamic loader or the thread library prints when address space is exhausted.
const STARTUP_FAILURE_MARKERS: [&str; 4] =
    ["failed to map segment", "cannot map zero-fill", "cannot allocate", "pthread_create"];

/// The way in which a tool failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Ending {
    /// The tool was terminated by a signal or an exception.
    #[strum(to_string = "crashed")]
    Crashed,
    /// The tool was killed at the timeout.
    #[strum(to_string = "timed out")]
    TimedOut,
    /// The tool reached the memory limit.
    #[strum(to_string = "ran out of memory")]
    OutOfMemory,
    /// The tool reported an error.
    #[strum(to_string = "failed")]
    Failed,
}

impl Ending {
    /// Classifies a process that printed `stderr` and exited with the failure `status`.
    pub(super) fn from_exit(status: ExitStatus, stderr: &str) -> Self {
        if contains_any(stderr, &OUT_OF_MEMORY_MARKERS) {
            Self::OutOfMemory
        } else if status.code().is_none_or(|code| !(0..128).contains(&code)) {
            Self::Crashed
        } else {
            Self::Failed
        }
    }
}

/// A tool exhausted an inherited address-space limit that is lower than its configured limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{tool_name} ran out of memory under the inherited limit of {limit_mib} MiB")]
pub struct InheritedLimitError {
    /// The name of the tool.
    pub tool_name: String,
    /// The inherited limit (`ulimit -v`), in MiB.
    pub limit_mib: usize,
}

/// The resource limits of a child process.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub timeout: Duration,
    /// The address-space limit in MiB, on Linux and Windows; 0 for no limit.
    pub memory_mib: usize,
}

impl Limits {
    /// Fails if the tool `tool_name`, which failed with `ending` and printed `messages`, ran out
    /// of memory under an inherited limit that is lower than `memory_mib`.
    pub fn check_inherited_limit(
        self,
        tool_name: &str,
        ending: Ending,
        messages: &str,
    ) -> Result<(), InheritedLimitError> {
        if let Some(limit_mib) = self.get_lower_inherited_limit()
            && (ending == Ending::OutOfMemory || contains_any(messages, &STARTUP_FAILURE_MARKERS))
        {
            return Err(InheritedLimitError { tool_name: tool_name.into(), limit_mib });
        }
        Ok(())
    }

    /// Returns the inherited memory limit in MiB, if a child reaches it before `memory_mib`.
    fn get_lower_inherited_limit(self) -> Option<usize> {
        get_inherited_memory_limit()
            .filter(|&inherited_mib| self.memory_mib == 0 || inherited_mib < self.memory_mib)
    }
}

/// Returns this process's address-space limit (`ulimit -v`) in MiB, which its children inherit.
pub fn get_inherited_memory_limit() -> Option<usize> {
    cfg_select! {
        target_os = "linux" => {
            let bytes = rustix::process::getrlimit(rustix::process::Resource::As).current?;
            usize::try_from(bytes >> 20).ok()
        }
        _ => None,
    }
}

/// Runs `command` under `limits` and captures its output. Returns `None` if it timed out.
pub(super) fn run_command(command: &mut Command, limits: Limits) -> io::Result<Option<Output>> {
    let create_output_filter = || {
        let mut byte_count = 0;
        move |chunk: &[u8]| {
            let is_within_limit = byte_count < MAX_OUTPUT_BYTES;
            byte_count += chunk.len();
            Ok(is_within_limit)
        }
    };
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (child, group) = RegisteredChild::spawn_child(command, true)?;
    let control = child
        .controlled_with_output()
        .time_limit(limits.timeout)
        .terminate_for_timeout()
        .stdout_filter(create_output_filter())
        .stderr_filter(create_output_filter());
    #[cfg(any(target_os = "linux", windows))]
    let control = match (limits.memory_mib, limits.get_lower_inherited_limit()) {
        (limit_mib @ 1.., None) => control.memory_limit(limit_mib.saturating_mul(1 << 20)),
        _ => control,
    };
    let result = control.wait();
    if !matches!(result, Ok(Some(_))) {
        group.kill_processes();
    }
    result
}

/// Returns `command` wrapped in a shell that limits its CPU time, and that of its children, to
/// slightly more than `timeout`.
///
/// The limit terminates a looping tool even if this process receives SIGKILL and cannot kill it.
pub(super) fn with_cpu_limit(command: &Command, timeout: Duration) -> Command {
    // The timeout must expire first, so that a hang is not classified as a crash.
    let seconds = timeout.as_secs().saturating_add(2);
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(format!(r#"ulimit -t {seconds} 2>/dev/null; exec "$0" "$@""#));
    shell.arg(command.get_program()).args(command.get_args());
    shell
}

fn contains_any(text: &str, markers: &[&str]) -> bool {
    markers.iter().any(|marker| text.contains(marker))
}
