//! `r600emu diff` from source to verdict.

use std::fs;

use r600emu::chip::Chip;
use r600emu::toolchain::{Language, Source, Toolchain};

use super::command::{find_finding, run_diff, run_diff_on_text};
use super::{format_version_option, list_toolchains};

#[test]
#[ignore = "needs LLVM"]
fn benchmark_kernels_match_on_four_chips() {
    for kernel in ["chase", "collatz", "mandelbrot", "maze", "mix", "reduce"] {
        for chip in ["cypress", "cayman", "barts", "cedar"] {
            let report = run_diff(&format!("benches/kernels/{kernel}.cl --chip {chip}"));
            assert_eq!(report["verdict"], "match", "{kernel} {chip}: {report}");
            assert!(report["programs"][0]["elements"].as_u64() > Some(1000), "{kernel}: {report}");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn ordinary_kernels_need_no_options() {
    let report = run_diff("tests/data/diff/ordinary.cl");
    assert_eq!(report["verdict"], "match", "{report}");
    assert!(report["programs"][0].is_object(), "{report}");
    for program in report["programs"].as_array().unwrap() {
        assert_eq!(program["verdict"], "match", "{program}");
        assert!(program["elements"].as_u64() > Some(0), "{program}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn documented_irreducible_loop_is_a_mismatch() {
    for toolchain in list_toolchains() {
        let version_option = format_version_option(&toolchain);
        for chip in ["cypress", "cayman"] {
            let report = run_diff(&format!(
                "tests/diff/field/irreducible.ll --chip {chip} {version_option}"
            ));
            assert_eq!(report["verdict"], "mismatch", "{chip} {version_option}: {report}");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn mismatch_reports_element_lane_store_and_path() {
    let report = run_diff("tests/diff/field/irreducible.ll --arg out:u32:64");
    let first = &report["programs"][0]["differences"][0];
    assert_eq!([&first["index"], &first["expected"], &first["actual"]], [0, 186, 0]);
    let mismatch = find_finding(&report, "mismatch");
    assert_eq!(mismatch["lanes"][0], 0);
    let help = mismatch["help"].as_str().unwrap();
    assert!(
        help.contains(&format!("wrote it at CF {}; its path was CF 0", mismatch["cf"])),
        "{help}"
    );
}

#[test]
#[ignore = "needs LLVM"]
fn undefined_source_is_never_a_mismatch() {
    for (body, reason) in [
        ("p[i + 100000000] = 1;", "out of bounds"),
        (
            "while (((volatile global uint *)p)[i] != 77777) {} p[i] = 1;",
            "limit on loop iterations",
        ),
        ("p[0] += i;", "races"),
        (
            "local uint t[256]; t[0] = 1; barrier(CLK_LOCAL_MEM_FENCE); p[i] = t[i % 2 + 1];",
            "uninitialized",
        ),
    ] {
        let text = format!("kernel void k(global uint *p) {{ uint i = get_global_id(0); {body} }}");
        let report = run_diff_on_text("k.cl", &text, "--global 64 --arg inout:u32:iota:64");
        assert_eq!(report["verdict"], "unsupported", "{body}: {report}");
        assert!(report["programs"][0]["notes"][0].as_str().unwrap().contains(reason), "{report}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn tolerance_depends_on_the_operations() {
    let differs = |exact: &str, other: &str| {
        let text = "kernel void k(global float *p, global const float *q) {
            uint i = get_global_id(0); float a = p[i], b = q[i]; p[i] = VALUE; }";
        let flags = format!(
            "--clang-arg=-DVALUE={exact} --against FILE --against-clang-arg=-DVALUE={other}"
        );
        run_diff_on_text("k.cl", text, &flags)["verdict"] == "mismatch"
    };
    assert!(differs("a+b", "(a+b)*1.0000001f"));
    assert!(!differs("a/b", "(a/b)*1.0000001f"));
    assert!(differs("a/b", "(a/b)*1.00001f"));
}

#[test]
#[ignore = "needs LLVM"]
fn stored_options_apply_but_cannot_select_an_executable() {
    let header =
        "; r600emu diff: --chip cayman --llc ./other\r\n; r600emu diff: --arg out:u32:128\r\n";
    let text = header.to_owned() + include_str!("../../../programs/faults/two-returns.ll");
    let report = run_diff_on_text("k.ll", &text, "");
    assert_eq!(report["verdict"], "match");
    assert_eq!(report["programs"][0]["launches"], 1);
    assert!(report["notes"][0].as_str().unwrap().starts_with("ignored `--llc ./other`"));
    assert_eq!(run_diff_on_text("k.ll", &text, "--chip cypress")["verdict"], "illegal-program");
    assert_eq!(run_diff_on_text("k.ll", &text, "--arg out:u32:64")["verdict"], "unsupported");
}

#[test]
#[ignore = "needs LLVM"]
fn loop_idiom_pass_preserves_results_and_saves_stack_and_cycles() {
    let disable_pass = "--against-clang-arg=-mllvm --against-clang-arg=-disable-loop-idiom-all";
    let enable_pass = "--opt-arg=-passes=loop(loop-idiom,indvars,loop-deletion),simplifycfg";
    for (file, options) in [
        ("idioms.cl", format!("--program shift_right_until_zero {disable_pass}")),
        ("idioms.cl", format!("--program shift_left_until_zero {disable_pass}")),
        ("idioms.cl", format!("--program popcount_loop {enable_pass} --opt-arg=-mtriple=amdgcn--")),
        ("idiom-less-than.ll", enable_pass.into()),
    ] {
        let report =
            run_diff(&format!("programs/{file} --against programs/{file} --llvm 19 {options}"));
        assert_eq!(report["verdict"], "match", "{options}");
        let [with_pass, without_pass] = [0, 1].map(|side| &report["programs"][0]["builds"][side]);
        assert_eq!([&with_pass["stack_size"], &without_pass["stack_size"]], [0, 2], "{options}");
        assert!(with_pass["cycles"].as_u64().unwrap() < without_pass["cycles"].as_u64().unwrap());
    }
}

#[test]
#[cfg(unix)]
fn compiler_timeout_is_a_compiler_failure() {
    let directory = tempfile::tempdir().unwrap();
    let llc = directory.path().join("llc");
    let script = r#"[ "$1" = --version ] && exit
sh -c 'ulimit -t' > "$0.limit"
exec sleep 60
"#;
    crate::common::write_script(&llc, script);
    let report = run_diff(&format!(
        "programs/faults/nested-ifs.ll --llc {} --llvm-timeout 1",
        llc.display()
    ));
    assert_eq!(report["verdict"], "compiler-failed");
    assert_eq!(report["findings"][0]["message"], "llc timed out");
    let child_cpu_limit = fs::read_to_string(llc.with_extension("limit")).unwrap();
    assert_eq!(
        child_cpu_limit.trim(),
        "3",
        "a child of the wrapper must inherit the CPU time limit"
    );
}

#[test]
#[ignore = "needs LLVM"]
fn object_is_compared_with_its_source() {
    let (directory, source) = (tempfile::tempdir().unwrap(), "programs/faults/nested-loops.ll");
    let text = Source::new(Language::Ir, fs::read_to_string(source).unwrap());
    let compiled = Toolchain::default().compile(&text, Chip::named("cayman").unwrap()).unwrap();
    let object = directory.path().join("k.o");
    fs::write(&object, compiled.object).unwrap();
    let report = run_diff(&format!("{} --against {source}", object.display()));
    assert_eq!(report["verdict"], "match");
    assert_eq!(report["programs"][0]["builds"][1]["chip"], "cayman");
}

#[test]
fn compute_shader_gets_storage_buffers_to_compare() {
    let logs = ["CEDAR.mesa-22.3.6", "CYPRESS.mesa-22.3.6-tgsi"]
        .map(|log| format!("tests/shaders/mesa/18_shared_scan/{log}.txt"));
    let report = run_diff(&format!("{} --against {} --program last", logs[0], logs[1]));
    assert_eq!(report["verdict"], "match");
    assert!(report["programs"][0]["elements"].as_u64() > Some(64), "{report}");
}

#[test]
fn two_builds_are_compared_without_source() {
    let diff_against_add =
        |name| run_diff(&format!("tests/diff/builds/{name}.s --against tests/diff/builds/add.s"));
    assert_eq!(diff_against_add("shift")["verdict"], "match");
    assert_eq!(
        run_diff("tests/diff/builds/unset.s --against tests/diff/builds/unset.s")["verdict"],
        "match"
    );
    let report = diff_against_add("unset");
    assert_eq!(report["verdict"], "mismatch");
    assert_eq!(find_finding(&report, "mismatch")["cf"], 4);
    assert!(
        find_finding(&report, "uninitialized")["message"]
            .as_str()
            .unwrap()
            .starts_with("pixel0.x of lane 0")
    );
}
