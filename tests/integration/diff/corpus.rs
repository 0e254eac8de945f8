//! `diff` on several files and chips, and its lists of expected failures.

use std::fs;
use std::path::Path;

use r600emu::diff::{self, Verdict};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{build_command, capture_output, parse_json_output};

/// Returns a kernel `name` that stores `operation` of its argument.
pub fn format_kernel(name: &str, operation: &str) -> String {
    format!(
        "define amdgpu_kernel void @{name}(ptr addrspace(1) %out, i32 %x) {{\n  %y = {operation}\n  \
         store i32 %y, ptr addrspace(1) %out\n  ret void\n}}\n"
    )
}

/// Creates a directory of lit tests, of which `faults/zeroext.ll` is miscompiled.
fn create_corpus() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    let tests = directory.path().join("tests");
    fs::create_dir_all(tests.join("faults")).unwrap();
    let run_lines = "; RUN: llc -mtriple=amdgcn < %s\n\
        ; RUN: llc -march=r600 -mcpu=redwood -verify-machineinstrs -amdgpu-sroa=0 < %s | FileCheck %s\n\
        ; RUN: llc -mtriple=r600-- -mcpu=cayman -load=plugin.so < %s\n";
    let kernels = format_kernel("add", "add i32 %x, 7") + &format_kernel("xor", "xor i32 %x, 7");
    fs::write(tests.join("two.ll"), format!("{run_lines}{kernels}")).unwrap();
    fs::write(tests.join("gcn.ll"), format!("; RUN: llc -march=amdgcn < %s\n{kernels}")).unwrap();
    fs::copy("programs/faults/zeroext-argument.ll", tests.join("faults/zeroext.ll")).unwrap();
    directory
}

fn run_in_directory(directory: &Path, arguments: &str) -> (i32, Value) {
    let output =
        build_command(&format!("{arguments} --json")).current_dir(directory).output().unwrap();
    (output.status.code().unwrap(), parse_json_output(&output))
}

fn list_cases(report: &Value) -> Vec<String> {
    let format_case = |program: &Value| {
        ["name", "chip", "flags", "verdict"].map(|key| program[key].as_str().unwrap()).join("|")
    };
    report["programs"].as_array().unwrap().iter().map(format_case).collect()
}

#[test]
#[ignore = "needs LLVM"]
fn lit_tests_run_on_the_chips_and_safe_flags_that_they_name() {
    let directory = create_corpus();
    let (status, report) = run_in_directory(directory.path(), "diff tests");
    let flags = "-verify-machineinstrs -amdgpu-sroa=0";
    let expected = [
        "k|cypress||mismatch",
        &format!("add|redwood|{flags}|match"),
        &format!("xor|redwood|{flags}|match"),
        "add|cayman||match",
        "xor|cayman||match",
    ];
    assert_eq!(list_cases(&report), expected);
    assert_eq!((status, &report["files"], &report["skipped"]), (1, &json!(2), &json!(1)));
    assert_eq!([&report["verdicts"]["match"], &report["verdicts"]["mismatch"]], [4, 1]);
    assert_eq!(report["causes"][0]["cause"], "zeroext-argument");
    assert!(report["notes"].to_string().contains("ignored `-load=plugin.so`"), "{report}");
}

#[test]
#[ignore = "needs LLVM"]
fn shards_partition_the_jobs_of_several_chips() {
    let directory = create_corpus();
    let list_shard_cases = |option: &str| {
        list_cases(
            &run_in_directory(
                directory.path(),
                &format!("diff tests --chip barts,cayman {option}"),
            )
            .1,
        )
    };
    let mut cases = [list_shard_cases("--shard 1/2"), list_shard_cases("--shard 2/2")].concat();
    let mut all_cases = list_shard_cases("");
    cases.sort();
    all_cases.sort();
    assert_eq!((cases.len(), cases), (6, all_cases));
}

#[cfg(unix)]
#[test]
#[ignore = "needs LLVM"]
fn baseline_accepts_known_failures_but_not_a_planted_one() {
    let directory = create_corpus();
    let run_diff =
        |options: &str| run_in_directory(directory.path(), &format!("diff tests {options}"));
    assert_eq!(run_diff("--write-expected known.toml").0, 1);
    let (status, report) = run_diff("--expect known.toml --junit results.xml");
    assert_eq!(
        (status, &report["unexpected"], &report["verdict"]),
        (0, &json!(0), &json!("mismatch"))
    );
    let junit = fs::read_to_string(directory.path().join("results.xml")).unwrap();
    assert!(junit.contains(r#"tests="5""#) && junit.contains("zeroext-argument"), "{junit}");

    let wrapper = r#"for word do shift; case $word in *.ll) sed 's/= add i32/= sub i32/' "$word" > "$TMPDIR/planted.ll"; word=$TMPDIR/planted.ll; esac; set -- "$@" "$word"; done; exec llc-19 "$@""#;
    crate::common::write_script(&directory.path().join("faulty-llc"), wrapper);
    let (status, report) = run_diff("--expect known.toml --llc ./faulty-llc");
    assert_eq!((status, &report["unexpected"]), (1, &json!(2)), "{report}");
    assert_eq!(report["programs"][1]["known_fault"], Value::Null);

    let path = directory.path().join("known.toml");
    let text = fs::read_to_string(&path).unwrap();
    fs::write(&path, text.replace(r#"symptom = "mismatch""#, r#"symptom = "runaway""#)).unwrap();
    assert_eq!(run_diff("--expect known.toml").1["unexpected"], 1);
}

#[test]
#[ignore = "needs LLVM"]
fn include_directories_and_macros_reach_every_build() {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("include")).unwrap();
    fs::write(directory.path().join("include/factor.h"), "#define FACTOR 3\n").unwrap();
    let source =
        "#include <factor.h>\nkernel void k(global uint *p) { p[get_global_id(0)] *= FACTOR + N; }";
    fs::write(directory.path().join("k.cl"), source).unwrap();
    for options in ["-I include -D N=2", "-Iinclude -DN --against k.cl --save-temps"] {
        let (status, report) =
            run_in_directory(directory.path(), &format!("diff k.cl --chip cypress {options}"));
        assert_eq!(status, 0, "{report}");
    }
    let build = directory.path().join("r600emu-temps/k-cypress-build");
    assert!(fs::read_to_string(build.join("commands.sh")).unwrap().contains("-DN"));
    assert_eq!(capture_output(build_command("check").arg(build.join("out.o"))).0, 0);
    assert!(build.join("clang.ll").is_file() && build.with_file_name("k-cypress-build-2").is_dir());
}

#[test]
#[ignore = "needs LLVM"]
fn fuzz_fails_only_on_buckets_that_are_not_listed() {
    let directory = tempfile::tempdir().unwrap();
    let run_fuzz = |options: &str| {
        run_in_directory(
            directory.path(),
            &format!("fuzz --count 60 --chip r600 --no-reduce {options}"),
        )
    };
    let (status, report) = run_fuzz("--write-expected known.toml");
    assert_eq!(status, 1, "{report}");
    assert_eq!(run_fuzz("--expect known.toml").0, 0);
    let path = directory.path().join("known.toml");
    let name = report["buckets"][0]["name"].as_str().unwrap();
    fs::write(
        &path,
        fs::read_to_string(&path).unwrap().replace(&format!("llvm: {name}\""), "llvm: other\""),
    )
    .unwrap();
    let (status, report) = run_fuzz("--expect known.toml");
    assert_eq!((status, &report["unexpected"]), (1, &json!(1)));
}

#[test]
fn check_fails_only_on_errors_that_are_not_listed() {
    let directory = tempfile::tempdir().unwrap();
    let write_program = |name: &str, text: &str| {
        fs::write(directory.path().join(name), format!(".chip cypress\n{text}\nEND_OF_PROGRAM\n"))
            .unwrap();
    };
    let run_check =
        |options: &str| run_in_directory(directory.path(), &format!("check . {options}"));
    write_program("known.s", "POP POP_CNT(1) ADDR(1)\nNOP");
    write_program("clean.s", "NOP");
    assert_eq!(run_check("--write-expected known.toml").0, 1);
    let (status, report) = run_check("--expect known.toml");
    assert_eq!((status, &report["unexpected"]), (0, &json!(0)));

    // Another error in the listed program, and then its repair, are both unexpected.
    for text in ["JUMP ADDR(99)\nNOP", "NOP"] {
        write_program("known.s", text);
        let (status, report) = run_check("--expect known.toml");
        assert_eq!((status, &report["unexpected"]), (1, &json!(1)), "{text}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn library_returns_the_verdict_and_the_known_fault() {
    let options = diff::Options::default();
    let outcomes = diff::compare_file("programs/faults/fptoui-i1.ll".as_ref(), &options).unwrap();
    assert_eq!(
        (outcomes[0].verdict, outcomes[0].get_cause()),
        (Verdict::Mismatch, Some("fptoui-i1"))
    );
    let outcomes =
        diff::compare_text(&format_kernel("k", "mul i32 %x, 3"), "ll", &options).unwrap();
    assert_eq!((outcomes[0].name.as_str(), outcomes[0].verdict), ("k", Verdict::Match));
    assert!(diff::compare_text("kernel void k() { error }", "cl", &options).is_err());
}
