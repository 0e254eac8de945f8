//! `reduce`, and `diff --bisect`.

use std::fs;

use serde_json::Value;

use super::command::run_diff;
use super::corpus::format_kernel;
use crate::common::{build_command, capture_output, parse_json_output};

/// A kernel with the bug `global-atomic-address` among code that does not matter.
const PADDED_KERNEL: &str = "\
#include \"scale.h\"
// This kernel is compiled correctly.
kernel void other(global int *p) { p[get_global_id(0)] += 1; }

uint mix_bits(uint x, uint y) { return (x ^ y) * SCALE + (y >> 3); }

kernel void k(global uint *out, global const uint *in, uint count) {
    uint id = get_global_id(0), sum = 0;
    for (uint i = 0; i < count % 4; i++) {
        if (in[i] & 1) { sum += mix_bits(in[i], id); } else { sum ^= 5; }
    }
    atomic_add(out + id, sum + 1);
}
";

/// Reduces `source` to a file called `output_name`. Returns the report, and that of `diff` on the output.
fn reduce_and_replay(source: &str, output_name: &str) -> (Value, Value) {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("k.cl"), source).unwrap();
    fs::write(directory.path().join("scale.h"), "#define SCALE 9\n").unwrap();
    let mut command = build_command(&format!("reduce k.cl --chip barts --json -o {output_name}"));
    let output = command.current_dir(&directory).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    fs::remove_file(directory.path().join("scale.h")).unwrap();
    (parse_json_output(&output), run_diff(directory.path().join(output_name).to_str().unwrap()))
}

#[test]
#[ignore = "needs LLVM"]
fn reduced_source_keeps_its_cause_and_replays_without_options() {
    for (output_name, max_size) in [("small.ll", 4), ("small.cl", 4)] {
        let (report, replay) = reduce_and_replay(PADDED_KERNEL, output_name);
        assert!(report["size"].as_u64().unwrap() <= max_size, "{report}");
        assert_eq!([&report["defined"], &report["complete"]], [true, true], "{report}");
        let program = &replay["programs"][0];
        assert_eq!([&program["known_fault"], &program["chip"]], ["global-atomic-address", "barts"]);
    }
}

/// The failure is static, so only the check of the source prevents a store through a null pointer.
#[test]
#[ignore = "needs LLVM"]
fn reduction_of_a_static_failure_keeps_the_source_defined() {
    let source =
        "kernel void k(global uint *in, local uint *table) { table[get_local_id(0)] = in[0] * 3; }";
    let (report, replay) = reduce_and_replay(source, "small.ll");
    assert_eq!(
        (&report["defined"], &replay["causes"][0]["cause"]),
        (&true.into(), &"final-barrier".into())
    );
    assert!(report["size"].as_u64() < report["initial_size"].as_u64(), "{report}");
}

#[test]
#[ignore = "needs LLVM"]
fn source_that_matches_is_not_reduced() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("k.ll"), format_kernel("k", "add i32 %x, 1")).unwrap();
    let (status, _, message) =
        capture_output(build_command("reduce k.ll -o out.ll").current_dir(&directory));
    assert!(status == 2 && message.contains("its verdict is `match`"), "{message}");
    assert!(!directory.path().join("out.ll").exists());
}

#[test]
fn reduce_rejects_an_output_that_replaces_its_source_or_has_another_language() {
    for (output, expected) in [
        ("programs/idioms.cl", "would replace the input"),
        ("target/k.frag", "cannot be reduced to a .frag"),
    ] {
        let (status, _, message) =
            capture_output(&mut build_command(&format!("reduce programs/idioms.cl -o {output}")));
        assert!(status == 2 && message.contains(expected), "{message}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn bisection_names_the_pass_or_reports_that_none_can_be_skipped() {
    for (name, pass) in [
        ("table-in-loop", Some("Loop Strength Reduction")),
        ("vector-copy-propagation", Some("Machine Copy Propagation Pass")),
        ("zeroext-argument", None),
    ] {
        let report = run_diff(&format!("programs/faults/{name}.ll --bisect"));
        assert_eq!(
            (report["pass"].as_str(), &report["bisection"]["tool"]),
            (pass, &"llc".into()),
            "{name}"
        );
    }
}
