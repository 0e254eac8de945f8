//! The verdicts of `diff` on GLSL.

use std::fs;

use serde_json::Value;

use r600emu::triage::iter_known_faults;

use super::{has_listed_bugs, run_on_mesa};
use crate::common::{
    build_command, capture_output, get_corpus_directory, list_files_with_extension,
};

const FIXTURES: &str = "tests/data/glsl";

/// Runs `diff` on a temporary file that has `name` and `text`.
fn compare_text(options: &str, name: &str, text: &str) -> (i32, Value) {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join(name), text).unwrap();
    run_on_mesa(&format!("diff {options}"), [directory.path().join(name)])
}

#[test]
fn options_of_the_other_compiler_are_rejected() {
    for (arguments, message) in [
        ("tests/data/glsl/match/es100.frag --lanes 4", "launch options"),
        ("tests/data/glsl/match/es100.frag --against programs/kill.s", "--against-mesa"),
        ("programs/idioms.cl --against-mesa tests", "requires GLSL"),
        ("tests/piglit", ".shader_test"),
        ("tests/data/glsl/match/es100.frag --mesa tests", "libgl1-mesa-dri"),
    ] {
        let (status, _, stderr) = capture_output(&mut build_command(&format!("diff {arguments}")));
        assert!(status == 2 && stderr.contains(message), "{arguments}: {stderr}");
    }
}

#[test]
#[ignore = "requires MESA_DIR"]
fn ordinary_shaders_match() {
    for (chip, expected_counts) in [("cayman", [6, 0]), ("rv770", [5, 1])] {
        let (_, document) =
            run_on_mesa(&format!("diff --chip {chip}"), [format!("{FIXTURES}/match")]);
        // R700 has no compute shaders.
        let counts =
            ["match", "unsupported"].map(|verdict| document["verdicts"][verdict].as_u64().unwrap());
        assert_eq!(counts, expected_counts, "{document}");
    }
}

#[test]
#[ignore = "requires MESA_DIR"]
fn undefined_results_are_excluded() {
    for (name, key) in [("values.frag", "undefined"), ("race.comp", "order_dependent")] {
        let (status, document) = run_on_mesa("diff", [format!("{FIXTURES}/undefined/{name}")]);
        assert!(
            status == 0 && document["programs"][0]["excluded"][key].as_u64() > Some(0),
            "{document}"
        );
    }
}

#[test]
#[ignore = "requires MESA_DIR"]
fn endless_loop_in_the_source_is_not_a_runaway() {
    let text = "#version 130\nuniform uint n; out uint c;\nvoid main() { c = 1u; while (c != 0u) c = c * 2u | n | 1u; }";
    let (status, document) = compare_text("--max-steps 5000", "endless.frag", text);
    assert_eq!((status, &document["findings"]), (2, &Value::Array(vec![])), "{document}");
}

#[test]
#[ignore = "requires MESA_DIR"]
fn small_stack_is_an_illegal_program() {
    let (status, document) =
        run_on_mesa("diff --stack-size 0", [format!("{FIXTURES}/match/particles.comp")]);
    assert_eq!(
        (status, document["findings"][0]["code"].as_str()),
        (1, Some("stack-overflow")),
        "{document}"
    );
}

#[test]
#[ignore = "requires MESA_DIR"]
fn invalid_glsl_is_an_error_that_names_its_line() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("invalid.frag");
    fs::write(&path, "\u{feff}#version 130\r\nvoid main() { gl_FragColor = missing; }\r\n")
        .unwrap();
    let mut command = build_command("diff --mesa");
    let (status, _, stderr) =
        capture_output(command.arg(get_corpus_directory("MESA_DIR")).arg(path));
    assert!(status == 2 && stderr.contains("0:2(") && stderr.contains("missing"), "{stderr}");
}

#[test]
#[ignore = "requires MESA_DIR"]
fn probe_that_llvmpipe_also_fails_is_a_mismatch_only_if_trusted() {
    let text = "[require]\nGLSL >= 1.10\n[fragment shader]\nvoid main() { gl_FragColor = vec4(1.0); }\n\
                [test]\ndraw rect -1 -1 2 2\nprobe rgba 3 5 1 0 1 1\n";
    assert_eq!(compare_text("", "wrong.shader_test", text).1["verdict"], "unsupported");
    let (_, document) = compare_text("--trust-probes", "wrong.shader_test", text);
    assert_eq!(
        document["programs"][0]["differences"][0]["pixel"],
        serde_json::json!([3, 5]),
        "{document}"
    );
}

#[test]
#[ignore = "requires MESA_DIR"]
fn two_builds_have_costs_and_totals() {
    let options = format!(
        "diff --chip cayman --against-chip barts --against-mesa {}",
        get_corpus_directory("MESA_DIR").display()
    );
    let (status, document) = run_on_mesa(
        &options,
        ["lighting.frag", "particles.comp"].map(|name| format!("{FIXTURES}/match/{name}")),
    );
    let get_sum = |build: usize| {
        (0..2)
            .map(|file| document["programs"][file]["builds"][build]["cycles"].as_u64())
            .sum::<Option<u64>>()
    };
    let totals = ["this", "against"].map(|key| document["totals"]["cycles"][key].as_u64());
    assert_eq!((status, totals), (0, [get_sum(0), get_sum(1)]), "{document}");
    assert_ne!(totals[0], totals[1]);
}

/// The shader's only wrong result is a float that a dropped loop changes by one part in 10,000.
#[test]
#[ignore = "requires MESA_DIR"]
fn small_float_error_is_a_mismatch() {
    let (_, document) = run_on_mesa("diff", [format!("{FIXTURES}/float-error.frag")]);
    if has_listed_bugs(&document["programs"][0]["builds"][0]["mesa"]) {
        assert_eq!(document["verdict"], "mismatch", "{document}");
        assert!(document["findings"][0]["help"].as_str().unwrap().contains("its path was CF"));
    }
}

/// The first line of each reproducer is a comment that starts with its verdict.
#[test]
#[ignore = "requires MESA_DIR"]
fn reproducers_have_their_verdicts() {
    for path in list_files_with_extension("programs/mesa-faults", "shader_test") {
        // The hang allocates, so with the default timeout it can reach the memory limit first.
        let (_, document) = run_on_mesa("diff --mesa-timeout 5", [&path]);
        if !has_listed_bugs(&document["programs"][0]["builds"][0]["mesa"]) {
            return;
        }
        let header = format!("# {}:", document["verdict"].as_str().unwrap());
        assert!(
            fs::read_to_string(&path).unwrap().starts_with(&header),
            "{}: {document}",
            path.display()
        );
        let name = path.file_stem().unwrap().to_str().unwrap().trim_end_matches("-after-kill");
        let has_signature = iter_known_faults().any(|fault| fault.name == name);
        assert_eq!(document["programs"][0]["known_fault"].as_str(), has_signature.then_some(name));
    }
}

#[test]
#[ignore = "requires MESA_DIR"]
fn reduced_shader_keeps_its_cause_and_stays_defined() {
    let directory = tempfile::tempdir().unwrap();
    let paths = [
        format!("{FIXTURES}/float-error.frag"),
        "programs/mesa-faults/kill-on-input-crash.shader_test".into(),
    ];
    for path in paths {
        let original = &run_on_mesa("diff", [&path]).1["programs"][0];
        if !has_listed_bugs(&original["builds"][0]["mesa"]) {
            return;
        }
        let output = directory.path().join(path.rsplit('/').next().unwrap());
        let (status, report) = run_on_mesa(&format!("reduce {path} -o"), [&output]);
        assert_eq!((status, &report["defined"]), (0, &true.into()), "{report}");
        assert!(fs::metadata(&output).unwrap().len() < fs::metadata(&path).unwrap().len());
        let known_fault = &run_on_mesa("diff", [&output]).1["programs"][0]["known_fault"];
        assert!(known_fault.is_string() && *known_fault == original["known_fault"], "{report}");
    }
}
