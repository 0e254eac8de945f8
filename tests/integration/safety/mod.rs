//! Safe defaults: assumed chips, protected files, text data, resource limits and signals.

#![cfg(unix)]

mod assumed_chip;
mod findings;
mod limits;
mod outputs;
mod signals;
mod text_data;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::common;

/// A temporary working directory that starts with a copy of `tests/data/safety`.
struct Workspace(TempDir);

impl Workspace {
    fn new() -> Self {
        let workspace = Self(tempfile::tempdir().unwrap());
        for path in common::list_files("tests/data/safety") {
            let name = path.file_name().unwrap().to_str().unwrap();
            workspace.write_file(name, fs::read(&path).unwrap());
        }
        workspace
    }

    fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.get_path(name), content).unwrap();
    }

    fn read_text(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.get_path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// Writes an `llc` that reports version 19 and otherwise runs the shell commands in `body`.
    fn write_llc_wrapper(&self, body: &str) {
        let version_check = r#"[ "$1" = --version ] && echo "LLVM version 19.1.7" && exit"#;
        common::write_script(&self.get_path("llc"), &format!("{version_check}\n{body}"));
    }

    fn build_command(&self, arguments: &str) -> Command {
        let mut command = common::build_command(arguments);
        command.current_dir(self.0.path());
        command
    }

    /// Runs shell commands, in which `$0` is the binary. Returns the status, stdout and stderr.
    fn run_script(&self, script: &str) -> (i32, String, String) {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_r600emu")]).current_dir(self.0.path());
        common::capture_output(&mut shell)
    }

    /// Runs `r600emu` with `arguments` and asserts that its exit status is `expected`. Returns
    /// stdout.
    #[track_caller]
    fn assert_status(&self, arguments: &str, expected: i32) -> String {
        let (status, stdout, stderr) = common::capture_output(&mut self.build_command(arguments));
        assert_eq!(status, expected, "{arguments}\n{stdout}{stderr}");
        stdout
    }

    /// Asserts status 2, an error that contains `message`, and that no file changed.
    #[track_caller]
    fn assert_rejected(&self, arguments: &str, message: &str) {
        let before = self.read_all_files();
        let (status, _, stderr) = common::capture_output(&mut self.build_command(arguments));
        assert!(status == 2 && stderr.contains(message), "{arguments}: status {status}, {stderr}");
        assert!(self.read_all_files() == before, "{arguments} changed a file");
    }

    fn read_all_files(&self) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let entries = walkdir::WalkDir::new(self.0.path()).sort_by_file_name().into_iter();
        let paths = entries.map(|entry| entry.unwrap().into_path());
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
    }
}
