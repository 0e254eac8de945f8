//! Runs `r600emu diff` and reads its JSON document.

use std::fs;

use serde_json::Value;

use crate::common::{build_command, parse_json_output};

/// Returns the exit status that `diff` must have for `verdict`.
pub fn get_exit_status(verdict: &str) -> i32 {
    match verdict {
        "match" => 0,
        "unsupported" => 2,
        _ => 1,
    }
}

/// Runs `diff --json` with the whitespace-separated `arguments`, and checks its exit status.
#[track_caller]
pub fn run_diff(arguments: &str) -> Value {
    let output = build_command(&format!("diff --json {arguments}")).output().unwrap();
    let report = parse_json_output(&output);
    let expected_status = get_exit_status(report["verdict"].as_str().unwrap());
    assert_eq!(output.status.code(), Some(expected_status), "{arguments}");
    report
}

/// Calls [`run_diff`] on a temporary file with this `name` and `text`. `FILE` in `arguments` is
/// replaced by the file's path.
#[track_caller]
pub fn run_diff_on_text(name: &str, text: &str, arguments: &str) -> Value {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    fs::write(&path, text).unwrap();
    run_diff(&format!("FILE {arguments}").replace("FILE", path.to_str().unwrap()))
}

#[track_caller]
pub fn find_finding<'a>(report: &'a Value, code: &str) -> &'a Value {
    let mut findings = report["findings"].as_array().unwrap().iter();
    findings
        .find(|finding| finding["code"] == code)
        .unwrap_or_else(|| panic!("no {code} in {report}"))
}

/// Asserts the verdict of `report`, and that a note of the file or its first program contains `note`.
#[track_caller]
pub fn assert_verdict_with_note(report: &Value, verdict: &str, note: &str) {
    assert_eq!(report["verdict"], verdict, "{report}");
    let notes = format!("{} {}", report["notes"], report["programs"][0]["notes"]);
    assert!(notes.contains(note), "{report}");
}
