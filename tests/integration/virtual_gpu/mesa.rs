//! Tests `exec` and `test` with Mesa's driver and piglit's `shader_runner`.

use std::fs;
use std::process::Command;

use serde_json::Value;

use super::{CHIPS, FIXTURES};
use crate::common::{build_command, capture_output, get_corpus_directory, parse_json_output};

/// Returns an `exec` command that runs the shell script `script`, in which the function `run_fixture`
/// runs the `.shader_test` file with the given name.
fn build_exec_command(options: &str, script: &str) -> Command {
    let piglit = get_corpus_directory("PIGLIT_DIR");
    let mut command = build_command(&format!("exec {options} --mesa"));
    let function = format!(
        r#"run_fixture() {{ "$PIGLIT_DIR/bin/shader_runner" {FIXTURES}/$1.shader_test -auto -fbo; }}"#
    );
    command.arg(get_corpus_directory("MESA_DIR")).env("LD_LIBRARY_PATH", piglit.join("lib"));
    command.args(["--", "sh", "-c", &format!("{function}; {script}")]);
    command
}

#[test]
fn missing_mesa_names_the_package() {
    let (status, _, stderr) = capture_output(&mut build_command("exec --mesa tests -- true"));
    assert!(status == 2 && stderr.contains("libgl1-mesa-dri"), "{stderr}");
}

#[test]
#[ignore = "requires MESA_DIR and PIGLIT_DIR"]
fn capture_of_two_processes_replays_on_every_isa() {
    let directory = tempfile::tempdir().unwrap();
    let capture = directory.path().join("scene.capture");
    for chip in CHIPS {
        let options = format!("--chip {chip} --capture {}", capture.display());
        let script = "run_fixture scene & run_fixture scene; wait";
        let (status, stdout, stderr) = capture_output(&mut build_exec_command(&options, script));
        assert_eq!((status, stdout.matches(r#""pass""#).count()), (0, 2), "{stdout}{stderr}");
        let output = build_command("run --json").arg(&capture).output().unwrap();
        assert_eq!(parse_json_output(&output)["buffers_match"], true);
    }
}

#[test]
#[ignore = "requires MESA_DIR and PIGLIT_DIR"]
fn exit_status_prefers_refusals_to_findings_to_the_command() {
    for (script, expected) in [
        ("run_fixture scene; exit 7", 7),
        ("run_fixture runaway; exit 7", 1),
        ("run_fixture runaway; run_fixture multisample; exit 7", 2),
    ] {
        let (status, _, stderr) = capture_output(&mut build_exec_command("", script));
        assert_eq!(status, expected, "{script}: {stderr}");
    }
}

#[test]
#[ignore = "requires MESA_DIR and PIGLIT_DIR"]
fn crash_of_the_command_loses_no_finding() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = format!("--report {}", file.path().display());
    let script = "run_fixture runaway; kill -KILL $$";
    assert_eq!(capture_output(&mut build_exec_command(&options, script)).0, 1);
    let report: Value = serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap();
    assert_eq!(report["findings"][0]["code"], "runaway");
    assert_eq!(report["command"]["signal"], 9);
}

#[test]
#[ignore = "requires MESA_DIR and PIGLIT_DIR"]
fn test_counts_findings_as_failures_and_refusals_as_unsupported() {
    let mut command = build_command(&format!("test {FIXTURES} --chip barts --json --mesa"));
    command.arg(get_corpus_directory("MESA_DIR")).arg("--shader-runner");
    command.arg(get_corpus_directory("PIGLIT_DIR").join("bin/shader_runner"));
    let output = command.output().unwrap();
    let document = parse_json_output(&output);
    let counts = ["passed", "failed", "unsupported", "skipped"].map(|key| document[key].as_u64());
    assert_eq!((output.status.code(), counts), (Some(1), [3, 1, 1, 0].map(Some)));
}
