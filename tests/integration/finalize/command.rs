//! The `finalize` command.

use std::fs;
use std::path::Path;

use r600emu::load;
use r600emu::program::Program;
use serde_json::Value;

use super::format_outline;
use crate::common::build_command;

const BRANCH: &str = "if PRED_SETGT_INT R0.x, 0 { MOV R1.x, 1 }\nEND_OF_PROGRAM\n";

/// Runs `r600emu finalize`. Returns the exit status, and the JSON document or null if there is
/// none.
fn run_finalize(input: &Path, output: &Path, options: &str) -> (i32, Value) {
    let mut command = build_command("finalize --json");
    command.arg(input).arg("-o").arg(output);
    let result = command.args(options.split_whitespace()).output().unwrap();
    (result.status.code().unwrap(), serde_json::from_slice(&result.stdout).unwrap_or_default())
}

fn load_programs(path: &Path) -> Vec<Program> {
    load::open(path, &load::Options::default()).unwrap().programs
}

#[test]
fn object_keeps_unselected_kernels() {
    let directory = tempfile::tempdir().unwrap();
    let [source, object, raw] =
        ["two.s", "two.o", "one.bin"].map(|name| directory.path().join(name));
    fs::write(
        &source,
        format!(".chip barts\n.stack_size 9\n.program a\n{BRANCH}.program b\n{BRANCH}"),
    )
    .unwrap();
    let (status, report) = run_finalize(&source, &object, "");
    assert_eq!((status, &report["programs"][1]["stack_size"]), (0, &1.into()));

    assert_eq!(run_finalize(&object, &object, "--program b --policy always --fold-pops off").0, 0);
    let outlines: Vec<String> = load_programs(&object).iter().map(format_outline).collect();
    let expected =
        ["ALU_PUSH_BEFORE JUMP@3/1 ALU_POP_AFTER NOP", "PUSH@1/0 ALU JUMP@5/1 ALU POP@5/1 NOP"];
    assert_eq!(outlines, expected);

    assert_eq!(run_finalize(&object, &raw, "").0, 2);
    assert_eq!(run_finalize(&object, &raw, "--program a").0, 0);
    assert_eq!(fs::read(&raw).unwrap(), load_programs(&object)[0].to_bytes());
}

#[test]
fn invalid_program_prevents_writing_the_file() {
    let directory = tempfile::tempdir().unwrap();
    let [source, object] = ["two.s", "two.o"].map(|name| directory.path().join(name));
    let invalid = "ALU_POP_AFTER:\nMOV R1.x, 1\nEND_OF_PROGRAM\n";
    fs::write(&source, format!(".program a\n{BRANCH}.program b\n{invalid}")).unwrap();
    let (status, report) = run_finalize(&source, &object, "--policy llvm");
    assert_eq!((status, object.exists()), (1, false));
    assert_eq!(report["programs"][1]["findings"][0]["code"], "stack-underflow");
}
