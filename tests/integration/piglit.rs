//! The `test` command, on files that produce each kind of result.

use std::fs;

use serde_json::{Value, json};

use crate::common;

/// Runs `r600emu test` with `args`. Returns the exit status, standard output and standard error.
fn run_test_command(args: &[&str]) -> (i32, String, String) {
    common::capture_output(common::build_command("test").args(args))
}

const CASES: &str = "tests/data/piglit";

#[test]
#[ignore = "needs LLVM"]
fn each_kind_of_result_is_counted_and_reported() {
    let directory = tempfile::tempdir().unwrap();
    let junit = directory.path().join("junit.xml");
    let (status, stdout, _) =
        run_test_command(&[CASES, "--json", "--junit", junit.to_str().unwrap()]);
    let summary: Value = serde_json::from_str(&stdout).unwrap();
    let counts = ["passed", "failed", "not_compiled", "skipped", "warned", "unexpected"]
        .map(|key| &summary[key]);
    assert_eq!((status, json!(counts)), (1, json!([5, 1, 1, 1, 2, 2])), "{stdout}");
    assert_eq!(summary["builds"]["passed"], 1);
    assert!(
        stdout.contains("argument 0: value 1 is 2, not 3") && stdout.contains("out-of-bounds"),
        "{stdout}"
    );

    let xml = fs::read_to_string(junit).unwrap();
    let count = |tag| xml.matches(tag).count();
    assert_eq!(
        ["<testcase ", "<failure ", "<skipped ", "<value>"].map(count),
        [9, 2, 1, 0],
        "{xml}"
    );
}

#[test]
#[ignore = "needs LLVM"]
fn only_unexpected_results_are_errors() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("expected.toml");
    let name = path.to_str().unwrap();
    assert_eq!(run_test_command(&[CASES, "--write-expected", name]).0, 1);
    let written = fs::read_to_string(&path).unwrap();
    assert_eq!(run_test_command(&[CASES, "--expect", name, "--write-expected", name]).0, 0);
    assert_eq!(fs::read_to_string(&path).unwrap(), written);

    let stale = "[[failure]]\nresult = 'failed'\nwhy = 'it once did'\ncases = ['arguments.cl']";
    fs::write(&path, stale).unwrap();
    let (status, stdout, _) =
        run_test_command(&["tests/data/piglit/arguments.cl", "--expect", name]);
    assert!(status == 1 && stdout.contains("and 2 more passed, but is listed"), "{stdout}");
}

#[test]
#[ignore = "needs LLVM"]
fn denied_warnings_fail_an_overrun_and_a_missing_nan() {
    let (status, stdout, _) =
        run_test_command(&["tests/data/piglit/wrong.program_test", "--deny", "warnings"]);
    assert!(status == 1 && stdout.contains("0 passed, 3 failed"), "{stdout}");
    assert!(
        stdout.contains("error[out-of-bounds]") && stdout.contains("is 0.0, not NaN"),
        "{stdout}"
    );
}

#[test]
fn invalid_arguments_are_rejected_before_compilation() {
    for (args, message) in [
        (&["src/isa"][..], "has no tests"),
        (&["no-such-directory"], "no-such-directory"),
        (&[CASES, "--chip", "rv770"], "starts at Evergreen"),
    ] {
        let (status, stdout, stderr) = run_test_command(args);
        assert!(status == 2 && stdout.is_empty() && stderr.contains(message), "{stderr}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn unknown_key_does_not_stop_the_other_files() {
    let directory = tempfile::tempdir().unwrap();
    for (name, key) in [("a.cl", "require_future_thing"), ("b.cl", "require_device_features")] {
        let text = format!(
            "/*!\n[config]\n{key}: int64\n[test]\nkernel_name: k\narg_out: 0 buffer long[1] 1\n!*/
             kernel void k(global long *out) {{ out[0] = 1; }}"
        );
        fs::write(directory.path().join(name), text).unwrap();
    }
    let (status, stdout, stderr) =
        run_test_command(&[directory.path().to_str().unwrap(), "--json"]);
    let summary: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((status, &summary["passed"]), (2, &json!(1)), "{stdout}");
    let expected = "a.cl:3: `require_future_thing` is not a key";
    assert!(stderr.contains(expected), "{stderr}");
    assert!(summary["invalid_files"][0].as_str().unwrap().contains(expected), "{stdout}");
}
