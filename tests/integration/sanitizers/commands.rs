//! When the commands run the sanitizers, and what their findings mean there.

use std::fs;

use serde_json::Value;

use crate::common::{build_command, list_files_with_extension, parse_json_output};

const RACE: &str = ".chip cypress
.stage compute
ALU: KCACHE0(CB0:0-15)
    LSHR_INT R2.x, KC0[2].y, 2
MEM_RAT_CACHELESS: STORE_RAW RAT0[R2].x, R1
END_OF_PROGRAM";

/// Runs the command with `arguments` on a file with this `name` and `text`. Returns its exit status and
/// its JSON.
fn run_on_text(arguments: &str, name: &str, text: &str) -> (i32, Value) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    fs::write(&path, text).unwrap();
    let output = build_command(arguments).arg("--json").arg(path).output().unwrap();
    (output.status.code().unwrap(), parse_json_output(&output))
}

/// Returns the severity and the code of each finding of the sanitizers in `report`.
fn list_findings(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    let findings =
        findings.map(|finding| ["severity", "code"].map(|key| finding[key].as_str().unwrap()));
    let findings = findings.filter(|[_, code]| ["data-race", "uninitialized"].contains(code));
    findings.map(|words| words.join(" ")).collect()
}

#[test]
fn run_sanitizes_small_launches_unless_an_option_decides() {
    for (options, is_sanitized) in [
        ("--global 4096", true),
        ("--global 4160", false),
        ("--global 4160 --sanitize", true),
        ("--global 128 --no-sanitize", false),
        ("--global 128 --engine compile", false),
    ] {
        let (status, report) =
            run_on_text(&format!("run --local 64 --arg out:u32:1 {options}"), "a.s", RACE);
        assert_eq!(
            (status, &report["sanitized"]),
            (is_sanitized.into(), &is_sanitized.into()),
            "{options}"
        );
        assert_eq!(list_findings(&report) == ["error data-race"], is_sanitized, "{options}");
    }
}

#[test]
fn export_is_a_warning_unless_its_consumer_may_ignore_the_channel() {
    for (export, options, is_reported) in [
        ("EXP_DONE: PIX0, R1.xy01", "", true),
        ("EXP_DONE: PIX0, R1.x001", "", false),
        ("EXP_DONE: PIX0, R2.xyzw", "--gpr 2=u32:0xdeadbeef,1,2,3", false),
        ("EXP_DONE: POS0, R1.xxxx\nEXP_DONE: PARAM0, R1.xyzw", "", false),
        ("EXP_DONE: POS0, R1.xxxx\nEXP_DONE: PARAM0, R1.yzw1", "", true),
    ] {
        let text = format!("ALU:\nMOV R1.x, 1.0\n{export}\nEND_OF_PROGRAM");
        let (status, report) = run_on_text(&format!("run --chip cypress {options}"), "a.s", &text);
        let expected = Vec::from_iter(is_reported.then_some("warning uninitialized"));
        assert!(status == 0 && list_findings(&report) == expected, "{export}: {report}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn undefined_behaviour_of_the_source_is_not_blamed_on_the_compiler() {
    for (statement, finding) in [
        ("p[128] = i;", "warning data-race"),
        (
            "local uint t[4]; t[p[i] & 1] = 1; barrier(CLK_LOCAL_MEM_FENCE); if (i == 0) p[128] = t[p[1] + 2];",
            "warning uninitialized",
        ),
    ] {
        let text = format!(
            "kernel void k(global uint *restrict p, global uint *restrict q) {{ uint i = get_global_id(0); {statement} q[i] = i; }}"
        );
        let arguments = "diff --global 128 --local 64 --arg out:u32:129 --arg out:u32:128";
        let (status, report) = run_on_text(arguments, "k.cl", &text);
        assert!(status == 0 && report["programs"][0]["sanitized"] == true, "{report}");
        assert_eq!(list_findings(&report), [finding], "{report}");
        assert!(report.to_string().contains("so this is not a compiler bug"), "{report}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn padding_of_a_vector_is_not_reported() {
    let text = "kernel void k(global int3 *p, int n) { volatile int3 v[4]; v[n & 3] = (int3)(n, 1, 2); *p = v[n]; }";
    let (_, report) =
        run_on_text("run --chip cypress --global 1 --arg out:u32:4 --arg u32:1", "k.cl", text);
    assert!(report["sanitized"] == true && list_findings(&report).is_empty(), "{report}");
}

#[test]
#[ignore = "needs LLVM"]
fn benchmark_kernels_have_no_findings() {
    for path in list_files_with_extension("benches/kernels", "cl") {
        let text = fs::read_to_string(&path).unwrap();
        let count = text.lines().find_map(|line| line.strip_prefix("// n = ")).unwrap();
        let buffers = "--arg out:u32:65536 --arg in:u32:random:65536";
        let arguments =
            format!("run --chip cypress --global 512 --local 256 {buffers} --arg u32:{count}");
        let (_, report) = run_on_text(&arguments, "k.cl", &text);
        assert!(report["sanitized"] == true && list_findings(&report).is_empty(), "{path:?}");
    }
}
