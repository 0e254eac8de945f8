//! No output destroys a file, and a run that tested nothing fails.

use std::fs;
use std::os::unix::fs::symlink;

use super::Workspace;

const KERNEL: &str = "nop.s --global 1 --arg out:u32:1";
const TWO_PROGRAMS: &str = ".chip barts\n.program a\n.stack_size 7\nNOP\nEND_OF_PROGRAM\n\
                            .program b\nNOP\nEND_OF_PROGRAM\n";

#[test]
fn no_output_replaces_the_program_under_any_name() {
    let workspace = Workspace::new();
    symlink("nest.s", workspace.get_path("symbolic")).unwrap();
    fs::hard_link(workspace.get_path("nest.s"), workspace.get_path("hard")).unwrap();
    fs::create_dir(workspace.get_path("sub")).unwrap();
    for command in [
        "run nest.s --html ",
        "run nest.s --trace ",
        "run nest.s --grid 2x2 --png ",
        "run nest.s --arg out:u32:1 --save 0=",
        "workarounds nest.s --csv ",
        "workarounds nest.s --svg ",
        "workarounds nest.s --html ",
    ] {
        for path in ["nest.s", "sub/../nest.s", "symbolic", "hard"] {
            workspace
                .assert_rejected(&format!("{command}{path}"), "would replace the input nest.s");
        }
    }
    let (status, _, stderr) = workspace.run_script("$0 run - --html hard < nest.s");
    assert!(status == 2 && stderr.contains("would replace the input"), "{stderr}");
    workspace.assert_rejected("run nest.s --html two.cl", "would replace a .cl file");
}

#[test]
fn only_its_own_save_replaces_a_data_file() {
    let workspace = Workspace::new();
    workspace.write_file("data.txt", "1 2 3 4");
    for option in [
        "--arg in:u32:@",
        "--gpr 0=u32:@",
        "--param 0=u32:@",
        "--const 0=u32:@",
        "--cfile u32:@",
        "--uniform u=u32:@",
        "--texture 0=",
        "--fetch-shader ",
        "--timing-config ",
    ] {
        let arguments = format!("run {KERNEL} {option}data.txt --save 0=data.txt");
        workspace.assert_rejected(&arguments, "--save 0 would replace the input data.txt");
    }
    workspace.assert_status("run nop.s --global 1 --arg inout:u32:@data.txt --save 0=data.txt", 0);
    assert_eq!(workspace.read_text("data.txt"), "1\n2\n3\n4\n");
}

#[test]
fn every_output_path_is_checked_before_any_is_written() {
    let workspace = Workspace::new();
    symlink("new.txt", workspace.get_path("dangling")).unwrap();
    workspace.write_file("locked.bin", "kept");
    workspace.set_mode("locked.bin", 0o444);
    for (path, message) in [
        ("./new.txt", "--save 0 and --trace name the same file"),
        ("dangling", "name the same file"),
        ("locked.bin", "read-only"),
        ("missing/trace.json", "no such directory"),
        (".", "is a directory"),
    ] {
        workspace
            .assert_rejected(&format!("run {KERNEL} --save 0=new.txt --trace {path}"), message);
    }
    workspace.assert_rejected("asm nop.s -o locked.bin", "read-only");
    workspace.assert_rejected("finalize nop.s -o locked.bin", "read-only");
}

#[test]
fn output_to_redirected_stdout_keeps_the_file() {
    let workspace = Workspace::new();
    workspace.write_file("log", "earlier\n");
    workspace.run_script(&format!("$0 run {KERNEL} --trace /dev/stdout >> log"));
    let log = workspace.read_text("log");
    assert!(
        log.starts_with("earlier\n") && log.contains("traceEvents") && log.contains("lane-ops")
    );
}

#[test]
fn writing_in_place_keeps_the_unselected_programs() {
    let workspace = Workspace::new();
    workspace.write_file("t.s", TWO_PROGRAMS);
    workspace.assert_status("asm t.s -o t.o", 0);
    for file in ["t.s", "t.o"] {
        let expected = workspace.assert_status(&format!("disasm {file} --program a"), 0);
        for command in ["finalize", "asm"] {
            workspace.assert_status(
                &format!("{command} {file} --program b --stack-size 1 -o ./{file}"),
                0,
            );
            let actual = workspace.assert_status(&format!("disasm {file} --program a"), 0);
            assert_eq!(actual, expected, "{command} {file}");
        }
    }
    fs::copy(workspace.get_path("t.o"), workspace.get_path("object.bin")).unwrap();
    workspace.assert_rejected("asm object.bin --program a -o object.bin", "another format");
}

#[test]
#[ignore = "needs LLVM"]
fn write_expected_keeps_other_entries_reasons_and_comments() {
    let workspace = Workspace::new();
    workspace.write_file("fail.cl", workspace.read_text("pass.cl").replace("= 1;", "= 2;"));
    let original = "# A comment.\n[[failure]]\nresult = 'failed'\nwhy = 'A reason.'\n\
                    cases = ['other.cl', 'skipped.program_test', 'fail.cl', 'pass.cl']\n";
    for (options, status) in [("--expect E", 1), ("", 1)] {
        workspace.write_file("E", original);
        let files = "pass.cl fail.cl skipped.program_test";
        workspace.assert_status(&format!("test {files} {options} --write-expected E"), status);
        assert_eq!(workspace.read_text("E"), original.replace(", 'pass.cl'", ""));
    }
    workspace.assert_rejected("test pass.cl --expect E --junit E", "would replace the input");
    workspace.assert_rejected("test pass.cl --junit pass.cl", "would replace the input");
    workspace.assert_rejected("test pass.cl --write-expected hex.txt", "another kind");
}

#[test]
#[ignore = "needs LLVM"]
fn fuzz_keeps_the_reproducers_of_earlier_campaigns() {
    let workspace = Workspace::new();
    workspace.write_llc_wrapper("echo 'LLVM ERROR: always' >&2; exit 1");
    let arguments = "fuzz --llc ./llc --count 1 --no-reduce --chip";
    workspace.assert_status(&format!("{arguments} barts"), 1);
    let earlier = workspace.read_all_files();
    workspace.assert_status(&format!("{arguments} cedar"), 1);
    let later = workspace.read_all_files();
    assert!(earlier.iter().all(|file| later.contains(file)));
    assert_eq!(later.len(), earlier.len() + 2);
    workspace.assert_rejected("fuzz --out nop.s/out", "nop.s is not a directory");
}

#[test]
#[ignore = "needs LLVM"]
fn run_that_tested_nothing_fails() {
    let workspace = Workspace::new();
    fs::create_dir(workspace.get_path("empty")).unwrap();
    for (arguments, message) in [
        ("test skipped.program_test", "no case was tested"),
        ("test empty", "has no tests"),
        ("check empty", "contains no"),
        ("fuzz --count 0", "no case was tested"),
        ("fuzz --time 0", "no case was tested"),
        ("fuzz --count 1 --shard 1/2", "no case was tested"),
    ] {
        workspace.assert_rejected(arguments, message);
    }
}
