//! A signal or a timeout leaves no process and no temporary file.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::Workspace;

const TIMEOUT: Duration = Duration::from_secs(30);

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < TIMEOUT, "the condition is still false after {TIMEOUT:?}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Spawns a command whose `llc` creates a temporary file and waits for its own child process.
fn spawn_with_hanging_llc(workspace: &Workspace, arguments: &str) -> Child {
    workspace.write_llc_wrapper("mktemp; sleep 100 & echo $! > pid.new; mv pid.new pid; wait");
    fs::create_dir(workspace.get_path("tmp")).unwrap();
    let mut command = workspace.build_command(&format!("{arguments} --llc ./llc"));
    command.env("TMPDIR", workspace.get_path("tmp")).stdout(Stdio::piped());
    let child = command.spawn().unwrap();
    wait_until(|| workspace.get_path("pid").exists());
    child
}

#[track_caller]
fn assert_cleaned_up(workspace: &Workspace) {
    let stat_path = format!("/proc/{}/stat", workspace.read_text("pid").trim());
    wait_until(|| fs::read_to_string(&stat_path).ok().is_none_or(|stat| stat.contains(") Z ")));
    assert_eq!(fs::read_dir(workspace.get_path("tmp")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs LLVM"]
fn termination_kills_grandchildren_and_removes_temporary_files() {
    for (arguments, signal) in [
        ("check unfinished-second.ll", Signal::INT),
        ("run two.cl", Signal::TERM),
        ("test pass.cl", Signal::TERM),
        ("fuzz --count 1", Signal::TERM),
    ] {
        let workspace = Workspace::new();
        let mut child = spawn_with_hanging_llc(&workspace, arguments);
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()), "{arguments}");
        assert_cleaned_up(&workspace);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn fuzz_prints_its_summary_after_the_first_interrupt() {
    let workspace = Workspace::new();
    let child = spawn_with_hanging_llc(&workspace, "fuzz --count 1 --json");
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let summary = crate::common::parse_json_output(&child.wait_with_output().unwrap());
    assert_eq!(summary["interrupted"], true);
    assert_eq!(summary["buckets"], serde_json::json!([]));
    assert_cleaned_up(&workspace);
}

#[test]
#[ignore = "needs LLVM"]
fn timeout_kills_grandchildren() {
    let workspace = Workspace::new();
    let child = spawn_with_hanging_llc(&workspace, "check unfinished-second.ll --llvm-timeout 2");
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
    assert_cleaned_up(&workspace);
}
