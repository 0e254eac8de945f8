//! An incorrect build never has the verdict `match`, and a correct one is never reported as a bug.

use serde_json::{Value, json};

use super::command::{assert_verdict_with_note, find_finding, run_diff, run_diff_on_text};
use crate::common::{build_command, capture_output};

const CASES: &str = "tests/data/diff";

fn diff_case(arguments: &str) -> Value {
    run_diff(&format!(
        "{CASES}/{}",
        arguments.replace("--against ", &format!("--against {CASES}/"))
    ))
}

/// Builds `name` with the macro `definition`, and runs `diff` on that object against the source
/// without it.
fn diff_variant(name: &str, definition: &str, arguments: &str) -> (i32, String, String) {
    let directory = tempfile::tempdir().unwrap();
    let object = directory.path().join("variant.o").display().to_string();
    assert_eq!(
        capture_output(&mut build_command(&format!(
            "asm {CASES}/{name} --clang-arg=-D{definition} -o {object}"
        )))
        .0,
        0
    );
    capture_output(&mut build_command(&format!(
        "diff {object} --against {CASES}/{name} {arguments}"
    )))
}

/// Compares two builds of the kernel `body`: one with `VALUE` defined as `original`, and one as
/// `modified`.
fn diff_values(parameters: &str, body: &str, original: &str, modified: &str) -> Value {
    let text = format!(
        "#ifdef WRONG\n#define VALUE ({modified})\n#else\n#define VALUE ({original})\n#endif\n\
         kernel void k({parameters}) {{ uint i = get_global_id(0), l = get_local_id(0); {body} }}"
    );
    run_diff_on_text("k.cl", &text, "--against FILE --against-clang-arg=-DWRONG")
}

#[test]
#[ignore = "needs LLVM"]
fn inexact_value_is_bounded_in_every_storage_type() {
    for name in ["struct.cl", "bits.cl", "half.cl"] {
        assert_eq!(diff_case(name)["verdict"], "match", "{name}");
        let (status, output, _) = diff_variant(name, "BAD", "");
        assert!(status == 1 && output.ends_with("verdict: mismatch\n"), "{name}: {output}");
    }
    for (ty, value) in [
        ("int", "(int)(VALUE * 1000.0f)"),
        ("uchar", "(uchar)(VALUE * 50.0f)"),
        ("uint", "as_uint(-VALUE)"),
    ] {
        let (parameters, root) =
            (format!("global {ty} *out, global uint *in"), "sqrt((float)(in[i] % 16))");
        let compare = |modified: &str| {
            diff_values(&parameters, &format!("out[i] = {value};"), root, modified)["verdict"]
                .clone()
        };
        assert_eq!(compare(&format!("{root} * 1.0000001f")), "match", "{ty}");
        assert_eq!(compare(&format!("{root} * 1.02f")), "mismatch", "{ty}");
    }
    let report = run_diff("tests/data/diff/floats.cl");
    assert_eq!(report["verdict"], "match", "{report}");
}

#[test]
#[ignore = "needs LLVM"]
fn unbounded_value_is_excluded_from_comparison() {
    let (status, output, _) = diff_variant("hash.cl", "BAD", "");
    assert!(status != 0 && !output.ends_with("verdict: match\n"), "{output}");
    let body = "float s = native_sin((float)(l + 1000)) * 43758.5f; out[i] = VALUE; ids[i] = i;";
    let report = diff_values("global float *out, global uint *ids", body, "s - floor(s)", "0.5f");
    assert_verdict_with_note(&report, "match", "too much to be bounded");
    let program = &report["programs"][0];
    assert_eq!(program["excluded"]["unbounded"], program["elements"]);
}

#[test]
#[ignore = "needs LLVM"]
fn generated_inputs_satisfy_branch_conditions() {
    assert_eq!(diff_variant("nothing.cl", "BAD", "").0, 1);
    for name in ["nothing-compared.cl", "never-reached.cl"] {
        let verdict = diff_case(name)["verdict"].clone();
        assert!(verdict == "mismatch" || verdict == "illegal-program", "{name}: {verdict}");
    }
    for condition in [
        "a == 31337 && b == 271828 && x == 2.625f",
        "a * 3 + 7 == 900007",
        "a / 1000 == 123456 && x * 0.37f + 5.0f > 1e6f && x * 0.37f + 5.0f < 1.001e6f",
        "a % 1000 == 777 && b == a + 5000",
        "(a >> 8 & 0xfff) == 0xabc",
        "in[i] == 0xcafe1234 && in[i + 1] == 4242",
        "i == 1000",
    ] {
        let parameters = "global uint *out, global const uint *in, uint a, uint b, float x";
        let report = diff_values(
            parameters,
            &format!("out[i] = 1; if ({condition}) out[i] = VALUE;"),
            "2",
            "3",
        );
        assert_eq!(report["verdict"], "mismatch", "{condition}");
    }
    for seed in 0..8 {
        assert_eq!(diff_case(&format!("zeroext-argument.ll --seed {seed}"))["verdict"], "mismatch");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn verdict_reports_coverage_and_requires_an_output() {
    let text = "kernel void k(global uint *out, uint n) { if (n == 5) out[get_global_id(0)] = 1; }";
    let report = run_diff_on_text("k.cl", text, "--arg out:u32:64 --arg u32:4");
    assert_verdict_with_note(&report, "unsupported", "nothing to compare");
    let coverage = &report["programs"][0]["coverage"];
    assert!(
        coverage["unexecuted"][0].is_u64()
            && coverage["executed"].as_u64() < coverage["reachable"].as_u64()
    );
    assert_eq!(
        run_diff_on_text("k.cl", text, "")["programs"][0]["coverage"]["unexecuted"],
        json!([])
    );
}

#[test]
#[ignore = "needs LLVM"]
fn kernels_of_one_file_are_compared_independently() {
    let (status, _, error) = diff_variant("two.cl", "DROP", "");
    assert!(status == 2 && error.contains("has no program `c`"), "{error}");
    assert_eq!(diff_variant("two.cl", "DROP", "--program b").0, 0);
    assert_eq!(diff_case("hidden-mismatch.ll")["verdict"], "mismatch");

    assert_eq!(diff_case("one-bad-kernel.cl --program good")["verdict"], "match");
    let report = diff_case("one-bad-kernel.cl");
    let verdicts = [0, 1].map(|index| &report["programs"][index]["verdict"]);
    assert_eq!(verdicts, ["match", "compiler-failed"]);
    assert_eq!(report["findings"].as_array().unwrap().len(), 1);
    assert!(
        find_finding(&report, "compiler-failed")["message"].as_str().unwrap().contains("`bad`")
    );
    let run_alone = |name| {
        capture_output(&mut build_command(&format!(
            "run {CASES}/one-bad-kernel.cl --program {name} --arg out:u32:64"
        )))
        .0
    };
    assert_eq!([run_alone("good"), run_alone("bad")], [0, 1]);
    assert_verdict_with_note(&diff_case("unused-helper.cl"), "match", "`bump`");
}

#[test]
fn builds_without_source_are_compared_on_all_their_inputs() {
    let report = diff_case("bool-a.s --against bool-b.s");
    assert_eq!(report["verdict"], "mismatch");
    assert!(report["programs"][0]["launch"].as_str().unwrap().contains("--bool-const"), "{report}");
    let report = diff_case("bool-a.s --against bool-b.s --bool-const 0");
    assert_eq!(report["verdict"], "match");
    assert_eq!(report["programs"][0]["coverage"]["unexecuted"], json!([2]));

    assert_verdict_with_note(&diff_case("cube-a.s --against cube-b.s"), "unsupported", "layer");
    assert_eq!(diff_case("cube-b.s --against cube-b.s")["verdict"], "match");
    let other_level = include_str!("../../data/diff/cube-a.s").replace("R1.w, 0", "R1.w, 2.0f");
    let report = run_diff_on_text("level.s", &other_level, &format!("--against {CASES}/cube-a.s"));
    assert_eq!(report["verdict"], "unsupported");
}

#[test]
#[ignore = "needs LLVM"]
fn missing_barrier_is_detected_by_reordering_wavefronts() {
    let report = diff_case("race-nobarrier.s --against race.cl");
    assert_verdict_with_note(&report, "mismatch", "order of the wavefronts");
    let findings = report["findings"].as_array().unwrap();
    let race = findings.iter().find(|finding| finding["code"] == "data-race").unwrap();
    assert_eq!((&race["severity"], &race["related"][0]["cf"]), (&"error".into(), &2.into()));
    assert!(
        report["programs"][0]["launch"].as_str().unwrap().ends_with("--wavefront-order reverse")
    );
}

#[test]
#[ignore = "needs LLVM"]
fn stored_options_are_reported() {
    assert_verdict_with_note(&diff_case("stored-ulps.cl"), "match", "--ulps 4000000000");
}

#[test]
#[ignore = "needs LLVM"]
fn valid_source_has_no_false_positive() {
    for name in ["bool-argument.ll", "vector-divide.cl", "bit-vector-load.ll"] {
        let report = diff_case(name);
        assert_eq!(report["verdict"], "match", "{name}: {report}");
    }
    // The host reference runs this kernel, but `llc` emits a byte address, as for every global
    // atomic.
    let report = diff_case("atomic-store.ll");
    assert!(
        find_finding(&report, "out-of-bounds")["message"].as_str().unwrap().contains("MEM_RAT")
    );
    let report = diff_case("queue-order.cl");
    assert_verdict_with_note(&report, "match", "order of atomic operations");
    let body = "local uint n; if (l == 0) n = 0; barrier(CLK_LOCAL_MEM_FENCE); tickets[i] = atomic_inc(&n); \
                barrier(CLK_LOCAL_MEM_FENCE); totals[i] = VALUE;";
    let parameters = "global uint *tickets, global uint *totals";
    assert_verdict_with_note(
        &diff_values(parameters, body, "n", "n"),
        "match",
        "order of atomic operations",
    );
    assert_eq!(diff_values(parameters, body, "n", "n + 1")["verdict"], "mismatch");
}

#[test]
#[ignore = "needs LLVM"]
fn undefined_source_is_unsupported_and_reports_the_cause() {
    for (arguments, cause) in [
        ("write-write-race.cl", "race"),
        ("two-barriers.cl --global 4 --arg out:u32:256", "same barrier"),
        ("pointer-in-buffer.ll", "pointer"),
        ("private-pointer-argument.ll", "pointer"),
    ] {
        assert_verdict_with_note(&diff_case(arguments), "unsupported", cause);
    }
    let text = "kernel void k(global uint *out) { uint l = get_local_id(0);
        for (uint pass = 0; pass < 2; pass++) { if (pass == l % 2) barrier(CLK_GLOBAL_MEM_FENCE); }
        out[l] = l; }";
    let report = run_diff_on_text("k.cl", text, "--global 4 --arg out:u32:4");
    assert_verdict_with_note(&report, "unsupported", "same barrier");
}

#[test]
fn output_cannot_overwrite_an_input() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("b.txt");
    std::fs::write(&path, include_str!("../../data/diff/bool-b.s")).unwrap();
    let (status, _, error) = capture_output(&mut build_command(&format!(
        "diff {CASES}/bool-a.s --against {0} --html {0}",
        path.display()
    )));
    assert!(status == 2 && error.contains("would replace the input"), "{error}");
    assert_eq!(std::fs::read_to_string(path).unwrap(), include_str!("../../data/diff/bool-b.s"));
}

#[test]
#[cfg(target_os = "linux")]
fn large_shader_launch_needs_about_the_memory_of_a_run() {
    // The limit is 200 bytes for each lane, of which the process itself uses about half.
    let script = r#"ulimit -v 200000; exec "$0" diff "$1/add.s" --against "$1/unset.s" --lanes 1000000 --threads 1"#;
    let mut shell = std::process::Command::new("sh");
    let (status, output, error) = capture_output(shell.args([
        "-c",
        script,
        env!("CARGO_BIN_EXE_r600emu"),
        "tests/diff/builds",
    ]));
    assert!(status == 1 && output.ends_with("verdict: mismatch\n"), "{output}{error}");
}

#[test]
#[ignore = "needs LLVM"]
fn kernels_that_fail_only_together_are_compared_alone() {
    // `llc` never finishes padding the second table.
    let define_kernel = |name: &str, ty: &str| {
        format!(
            "@{name}.table = addrspace(4) constant [3 x {ty}] [{ty} 1, {ty} 2, {ty} 3], align 4
            define amdgpu_kernel void @{name}(ptr addrspace(1) %out, i32 %index) {{
              %address = getelementptr {ty}, ptr addrspace(4) @{name}.table, i32 %index
              %value = load {ty}, ptr addrspace(4) %address
              store {ty} %value, ptr addrspace(1) %out
              ret void
            }}\n"
        )
    };
    let text = define_kernel("narrow", "i16") + &define_kernel("wide", "i32");
    let report = run_diff_on_text("k.ll", &text, "--llvm 19 --llvm-timeout 3");
    assert_eq!(report["verdict"], "compiler-failed");
    assert_eq!([0, 1].map(|index| &report["programs"][index]["verdict"]), ["match"; 2]);
}

#[test]
#[ignore = "needs LLVM"]
fn kernel_without_layout_has_one_finding() {
    let report = diff_case("final-barriers.cl");
    let codes: Vec<_> =
        report["findings"].as_array().unwrap().iter().map(|finding| &finding["code"]).collect();
    assert_eq!(codes, ["missing-end"; 3]);
}

#[test]
fn builds_that_imply_different_input_types_get_the_same_inputs() {
    let directory = tempfile::tempdir().unwrap();
    let write_shader = |name: &str, instruction: &str| {
        let path = directory.path().join(name);
        let text = format!(
            ".chip cypress\n.stage pixel\nALU: KCACHE0(CB0:0-15)\n {instruction}\nEXP_DONE: PIX0, R1.x000\nEND_OF_PROGRAM\n"
        );
        std::fs::write(&path, text).unwrap();
        path.display().to_string()
    };
    let copy = write_shader("copy.s", "MOV R1.x, KC0[0].x");
    let sum = write_shader("sum.s", "ADD_INT R1.x, KC0[0].x, 0");
    assert_eq!(run_diff(&format!("{copy} --against {sum}"))["verdict"], "match");
}

#[test]
#[ignore = "needs LLVM"]
fn missing_or_misdirected_source_export_is_unsupported() {
    for body in ["", "call void @llvm.r600.store.swizzle(<4 x float> %r0, i32 0, i32 1)"] {
        let text = format!(
            "declare void @llvm.r600.store.swizzle(<4 x float>, i32, i32)
            define amdgpu_ps void @k(<4 x float> inreg %r0) {{\n{body}\nret void\n}}"
        );
        let report = run_diff_on_text("k.ll", &text, "");
        assert_eq!(report["verdict"], "unsupported", "{report}");
    }
}
