//! Helpers that several areas share.

pub mod engines;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use r600emu::chip::Chip;
use r600emu::launch::{Launch, Work};
use r600emu::program::Program;
use serde_json::Value;

/// Returns a command that runs `r600emu` with the whitespace-separated `arguments`. Relative paths
/// start at the package root, which is the working directory of tests.
pub fn build_command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_r600emu"));
    command.args(arguments.split_whitespace());
    command
}

/// Runs `command`. Returns its exit status, standard output and standard error.
pub fn capture_output(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

/// Assembles `text`, which must contain one program. `chip` applies if it has no `.chip` directive.
#[track_caller]
pub fn assemble_program(chip: &str, text: &str) -> Program {
    let programs = r600emu::asm::assemble(text, Chip::named(chip).unwrap());
    let [program] = programs.unwrap_or_else(|error| panic!("{error}\n{text}")).try_into().unwrap();
    program
}

/// Returns the value of the environment variable `name`, or `default` if it is unset. Panics on 0,
/// which would let a loop over that many cases pass without testing any.
pub fn read_count_variable(name: &str, default: usize) -> usize {
    let count = std::env::var_os(name).map_or(Some(default), |text| text.to_str()?.parse().ok());
    count.filter(|&count| count > 0).unwrap_or_else(|| panic!("{name} must be a positive integer"))
}

/// Reports skipped coverage. Unlike `eprintln!`, this bypasses the test harness's output capture.
pub fn report_skip(description: &str) {
    writeln!(io::stderr(), "skipped: {description}").unwrap();
}

/// Creates an executable shell script at `path` that runs `commands`.
#[cfg(unix)]
pub fn write_script(path: &Path, commands: &str) {
    // A child process writes the file. A child that another test forks could inherit a descriptor
    // opened by this process, which would make executing the script fail with ETXTBSY.
    let mut shell = Command::new("sh");
    shell.args(["-c", r##"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""##]);
    assert!(shell.arg(path).arg(commands).status().unwrap().success());
}

/// Parses the standard output in `output` as JSON.
#[track_caller]
pub fn parse_json_output(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("invalid JSON: {output:?}"))
}

/// Returns the files in `directory` and its subdirectories, sorted. Panics if there are none.
#[track_caller]
pub fn list_files(directory: impl AsRef<Path>) -> Vec<PathBuf> {
    let directory = directory.as_ref();
    let entries = walkdir::WalkDir::new(directory).sort_by_file_name().into_iter();
    let paths: Vec<PathBuf> =
        entries.map(|entry| entry.unwrap().into_path()).filter(|path| !path.is_dir()).collect();
    assert!(!paths.is_empty(), "{} contains no files", directory.display());
    paths
}

/// Returns the result of [`list_files`] filtered by `extension`. Panics if no file has it.
#[track_caller]
pub fn list_files_with_extension(directory: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let mut paths = list_files(&directory);
    paths.retain(|path| path.extension() == Some(extension.as_ref()));
    assert!(!paths.is_empty(), "{} contains no .{extension} files", directory.as_ref().display());
    paths
}

/// Returns the corpus directory in the environment variable `name`. Panics if it is unset.
#[track_caller]
pub fn get_corpus_directory(name: &str) -> PathBuf {
    std::env::var_os(name).unwrap_or_else(|| panic!("{name} is not set")).into()
}

/// Returns a launch of `lane_count` lanes with default inputs.
pub fn create_lane_launch(lane_count: u32) -> Launch {
    Launch { work: Work::Lanes(lane_count), ..Launch::default() }
}

/// Returns a `.npy` file with these header fields, written as Python literals, and `data`.
pub fn encode_npy(data_type: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!(
        "{{'descr': '{data_type}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n"
    );
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}
