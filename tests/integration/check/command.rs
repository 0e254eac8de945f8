//! The `check` and `explain` commands.

use std::fs;

use r600emu::finding::Code;
use r600emu::report::findings::format_lane_ranges;
use serde_json::Value;
use strum::VariantArray;

use crate::common;

/// Runs `r600emu` with `args`. Returns the exit status, standard output and standard error.
fn run_command(args: &[&str]) -> (i32, String, String) {
    common::capture_output(common::build_command("").args(args))
}

#[test]
fn directory_check_continues_after_invalid_and_unrelated_files() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().to_str().unwrap();
    assert!(run_command(&["check", path]).2.contains("contains no Mesa log"));
    fs::create_dir(directory.path().join("inner")).unwrap();
    fs::write(directory.path().join("inner/good.S"), "END_OF_PROGRAM").unwrap();
    fs::write(directory.path().join("notes.txt"), "not a log").unwrap();
    let (status, stdout, _) = run_command(&["check", "--quiet", path]);
    assert_eq!(
        (status, stdout.trim()),
        (0, "checked 1 program: 0 errors, 0 warnings; passed over 1 file of other kinds")
    );

    fs::write(directory.path().join("cut.bin"), [0; 7]).unwrap();
    let (status, stdout, stderr) = run_command(&["check", "--json", path]);
    let document: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((status, &document["programs"][0]["stack"]["needed"]["mesa"]), (2, &0.into()));
    assert!(stderr.contains("cut.bin"), "{stderr}");
}

#[test]
fn warnings_fail_only_when_denied() {
    assert_eq!(run_command(&["check", "programs/end-erratum.s"]).0, 0);
    assert_eq!(run_command(&["check", "programs/end-erratum.s", "--deny", "warnings"]).0, 1);
}

#[test]
fn repeated_findings_are_summarized() {
    let file = tempfile::Builder::new().suffix(".s").tempfile().unwrap();
    fs::write(&file, "ALU:\nMOV R1.x, PS\n".repeat(300) + "END_OF_PROGRAM").unwrap();
    let (status, stdout, _) = run_command(&["check", file.path().to_str().unwrap()]);
    assert_eq!(status, 1);
    assert!(stdout.lines().count() < 25 && !stdout.contains('\x1b'), "{stdout}");
    assert!(
        stdout.contains("298 more of this kind, at CF 2, 3,") && stdout.contains("300 errors"),
        "{stdout}"
    );
}

#[test]
fn lanes_are_shown_as_ranges() {
    assert_eq!(format_lane_ranges(&[0, 1, 2, 3, 8, 10, 11]), "0-3, 8, 10-11");
    assert_eq!(format_lane_ranges(&(1..64).step_by(2).collect::<Vec<_>>()), "1, 3, .., 63");
    assert_eq!(format_lane_ranges(&(0..64).collect::<Vec<_>>()), "0-63");
}

#[test]
fn every_code_is_explained_with_its_source() {
    for code in Code::VARIANTS {
        let paragraphs: Vec<_> = code.explanation().split("\n\n").collect();
        assert!(
            matches!(paragraphs[..], [summary, _, source] if summary == code.summary() && source.starts_with("Source: ")),
            "{code}"
        );
    }
    assert!(run_command(&["explain", "error[Cut_Group]:"]).1.starts_with("cut-group: "));
    let (status, _, stderr) = run_command(&["explain", "overflow"]);
    assert!(status == 2 && stderr.contains("stack-overflow, clause-overflow"), "{stderr}");
}

#[test]
fn manual_ends_with_the_explanations() {
    let manual = include_str!("../../../docs/findings.md").replace("\r\n", "\n");
    let explanations = run_command(&["explain", "--all"]).1;
    assert!(
        manual.ends_with(&explanations),
        "replace the end of docs/findings.md with `r600emu explain --all`"
    );
}

#[test]
#[ignore = "needs LLVM"]
fn known_llvm_bugs_produce_their_finding_codes() {
    for (file, chip, status, code) in [
        ("two-returns", "cypress", 1, Some("end-in-branch")),
        ("two-returns", "cayman", 0, None),
        ("ends-in-alu-clause", "cypress", 1, Some("missing-end")),
        ("ends-in-alu-clause", "cayman", 1, Some("missing-end")),
        ("cayman-clause-overflow", "cayman", 1, Some("clause-overflow")),
        ("cayman-clause-overflow", "cypress", 0, None),
        ("r700-private-array", "rv770", 1, Some("reserved-encoding")),
        ("relative-write-in-group-v8", "cypress", 0, Some("relative-write-in-group")),
        ("many-fetches", "cayman", 0, None),
        ("three-constant-buffers", "cypress", 0, None),
        ("endless-loop", "cypress", 1, Some("compiler-failed")),
    ] {
        let (actual_status, stdout, stderr) = run_command(&[
            "check",
            "--json",
            "--chip",
            chip,
            &format!("programs/faults/{file}.ll"),
        ]);
        let document: Value = serde_json::from_str(&stdout).expect(&stderr);
        let first_code = document["programs"][0]["findings"][0]["code"].as_str();
        assert_eq!((actual_status, first_code), (status, code), "{file} on {chip}");
    }
}
