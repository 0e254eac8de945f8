//! Runs `llvm-reduce` with a test that executes in this process.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::ops::ControlFlow;
use std::process::{Child, Command, Stdio};

use super::session::{Session, wrap_io_error};
use super::{Language, Source, Tool, ToolError, Toolchain};
use crate::chip::Chip;
use crate::cleanup::RegisteredChild;

/// Starts `llvm-reduce`. It redirects the standard streams of its test, so the pipes to this process
/// move to descriptors 3 and 4, which the test inherits.
const START_SCRIPT: &str = r#"exec "$0" "$@" 3>&1 4<&0 </dev/null >"$LOG" 2>&1"#;
/// Sends the path of the candidate, and exits with the status that it receives.
const TEST_SCRIPT: &str = r#"printf '%s\n' "$0" >&3; read -r status <&4; exit "${status:-1}""#;

impl Toolchain {
    /// Passes the module `text`, and then ever smaller variants of it, to `test_candidate`. That returns
    /// whether reduction continues from the candidate, or breaks to end it.
    pub(crate) fn reduce_ir(
        &self,
        text: &str,
        chip: &'static Chip,
        test_candidate: &mut dyn FnMut(&str) -> ControlFlow<(), bool>,
    ) -> Result<(), ToolError> {
        let session = Session::new(self, &Source::new(Language::Ir, ""), chip, "reduction")?;
        let input = session.write_file("input.ll", text)?;
        let log = session.write_file("log.txt", "")?;
        let reducer = session.build_command(Tool::Reduce)?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", START_SCRIPT]).arg(reducer.get_program()).args(reducer.get_args());
        command.args(["-j=1", "--test=/bin/sh", "--test-arg=-c"]);
        command.arg(format!("--test-arg={TEST_SCRIPT}")).arg(&input).arg("--in-place");
        session.set_environment(&mut command);
        command.env("LOG", &log).stdin(Stdio::piped()).stdout(Stdio::piped());

        let to_error = wrap_io_error("run llvm-reduce");
        let (mut child, group) =
            RegisteredChild::spawn_child(&mut command, true).map_err(&to_error)?;
        let candidate_count = answer_tests(&mut child, test_candidate);
        group.kill_processes();
        child.wait().map_err(&to_error)?;
        // A later crash of `llvm-reduce` loses nothing, because the caller has seen every candidate.
        if candidate_count.map_err(&to_error)? == 0 {
            return Err(ToolError::Io(format!("llvm-reduce failed: {}", session.read_text(&log)?)));
        }
        Ok(())
    }
}

/// Answers the tests of `child` until it exits or `test_candidate` breaks. Returns their number.
fn answer_tests(
    child: &mut Child,
    test_candidate: &mut dyn FnMut(&str) -> ControlFlow<(), bool>,
) -> io::Result<usize> {
    let mut answers = child.stdin.take().expect("the stream is piped");
    let paths = BufReader::new(child.stdout.take().expect("the stream is piped"));
    let mut candidate_count = 0;
    for path in paths.lines() {
        candidate_count += 1;
        match test_candidate(&fs::read_to_string(path?)?) {
            ControlFlow::Continue(is_accepted) => writeln!(answers, "{}", u8::from(!is_accepted))?,
            ControlFlow::Break(()) => break,
        }
    }
    Ok(candidate_count)
}
