//! The options that commands share, and the handling of write errors.

use std::fs;
use std::process::{Output, Stdio};

use serde_json::{Value, json};

use crate::common::build_command;

fn parse_json_with_status(output: Output, status: i32) -> Value {
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    crate::common::parse_json_output(&output)
}

#[track_caller]
fn assert_usage_error(output: Output, expected_message: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        message.contains(expected_message),
        "`{message}` does not contain `{expected_message}`"
    );
    assert!(!message.contains('\u{1b}'), "piped output contains a colour escape sequence");
    assert_eq!(output.status.code(), Some(2));
}

#[test]
fn kernel_reads_its_constants_and_its_result_is_saved() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out.txt");
    let arguments =
        "run tests/load/tables.o --program zed --arg out:u32:1 --arg u32:1 --json --save";
    parse_json_with_status(
        build_command(arguments).arg(format!("0={}", path.display())).output().unwrap(),
        0,
    );
    assert_eq!(fs::read_to_string(path).unwrap(), format!("{}\n", 2 + 8 * 3));
}

#[test]
fn program_is_read_from_standard_input() {
    let mut run = build_command("run - --lanes 1 --gpr 0=f32:1,2,3,4 --gpr 1=f32:iota:4 --json");
    run.stdin(fs::File::open("tests/data/load/pixel.o").unwrap());
    let exports = &parse_json_with_status(run.output().unwrap(), 0)["exports"];
    assert_eq!(exports["pixel0"], json!([([1.0, 3.0, 5.0, 7.0].map(f32::to_bits))]));
}

#[test]
fn invalid_launch_reports_its_cause() {
    let kernel = "run tests/load/tables.o --program zed";
    let with_args = format!("{kernel} --arg out:u32:1 --arg u32:1");
    for (arguments, expected_message) in [
        ("run tests/load/tables.o".to_owned(), "--program"),
        (format!("{kernel} --chip cayman"), "Evergreen code"),
        (format!("{kernel} --arg out:u32:1"), "--arg"),
        (format!("{with_args} --global 100 --local 64"), "does not divide"),
        (format!("{with_args} --global 1,1,1,1"), "three dimensions"),
        (format!("{with_args} --global 65536,65536"), "1 to 268435456"),
        (format!("{with_args} --global 2 --global-offset 4294967295"), "past 32 bits"),
        (format!("{with_args} --save 1=out.bin"), "not a buffer"),
        (format!("{with_args} --save 0=missing/out.bin"), "no such directory"),
        (format!("{with_args} --gpr 128=u32:1,2,3,4"), "0 to 127"),
        (format!("{with_args} --const 1=u32:zeros:200000000"), "limit of 16 MiB"),
        (format!("{with_args} --gpr 5=u8:1,2,3,4"), "not u8"),
        (format!("{with_args} --const 1=u32:1 --const 1=u32:2"), "given twice"),
        (format!("{kernel} {}", "--arg out:u8:1073741824 ".repeat(3)), "limit of 2 GiB"),
    ] {
        assert_usage_error(build_command(&arguments).output().unwrap(), expected_message);
    }
}

#[test]
fn closed_pipe_is_not_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = build_command("disasm tests/load/tables.o").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
}

#[test]
#[cfg(target_os = "linux")]
fn full_disk_is_an_error() {
    let full = Stdio::from(fs::File::create("/dev/full").unwrap());
    let output = build_command("disasm tests/load/tables.o").stdout(full).output().unwrap();
    assert_usage_error(output, "cannot write to standard output");
    let save = "run tests/load/tables.o --program a --arg out:u32:1 --arg u32:0 --save 0=/dev/full";
    assert_usage_error(build_command(save).output().unwrap(), "cannot write /dev/full");
}

#[test]
#[ignore = "needs LLVM"]
fn every_command_reports_a_compiler_failure() {
    let directory = tempfile::tempdir().unwrap();
    let source = include_str!("../../load/tables.ll").replace("addrspace(4)", "addrspace(2)");
    fs::write(directory.path().join("k.ll"), source).unwrap();
    let run_command =
        |arguments: &str| build_command(arguments).current_dir(directory.path()).output().unwrap();
    for name in ["run", "check", "disasm", "asm -o k.o", "finalize --policy llvm -o k.o"] {
        let output = run_command(&format!("{name} k.ll"));
        assert_eq!(output.status.code(), Some(1), "{name}");
        assert!(String::from_utf8_lossy(&output.stdout).contains("compiler-failed"), "{name}");
    }
    let finding = &parse_json_with_status(run_command("run k.ll --json"), 1)["findings"][0];
    assert_eq!(finding["code"], "compiler-failed");
}
