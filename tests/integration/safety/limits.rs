//! Resource limits and unusable streams produce an exit status, not a panic or an abort.

#![cfg(target_os = "linux")]

use super::Workspace;

#[test]
fn running_out_of_memory_is_status_2() {
    let workspace = Workspace::new();
    for command in ["run nest.s", "run nest.s --threads 256", "diff nest.s --against nest.s"] {
        let script = format!("ulimit -v 100000; $0 {command} --lanes 16000000");
        let (status, _, stderr) = workspace.run_script(&script);
        assert!(status == 2 && stderr.contains("memory"), "{command}: status {status}, {stderr}");
    }
}

#[test]
fn many_threads_run_under_an_address_space_limit() {
    let script = "ulimit -v 200000; $0 run nop.s --global 4000000 --threads 256";
    let (status, _, stderr) = Workspace::new().run_script(script);
    assert_eq!(status, 0, "{stderr}");
}

#[test]
#[ignore = "needs LLVM"]
fn tools_run_under_a_limit_below_llvm_memory() {
    let workspace = Workspace::new();
    workspace.write_llc_wrapper("sleep 0.2; ulimit -v > limit; exit 1");
    workspace.run_script("ulimit -v 1500000; $0 check unfinished-second.ll --llc ./llc");
    assert_eq!(workspace.read_text("limit"), "1500000\n");
    let (status, _, stderr) = workspace.run_script("ulimit -v 1500000; $0 check two.cl");
    assert_eq!(status, 0, "{stderr}");
}

#[test]
#[ignore = "needs LLVM"]
fn inherited_limit_is_not_a_compiler_failure() {
    let workspace = Workspace::new();
    workspace.write_llc_wrapper("echo 'LLVM ERROR: out of memory' >&2; exit 134");
    for (limit, arguments, expected) in [
        (100_000, "two.cl", 2),
        (100_000, "unfinished-second.ll", 2),
        (1_500_000, "unfinished-second.ll --llc ./llc", 2),
        (1_500_000, "unfinished-second.ll --llc ./llc --llvm-memory 1000", 1),
    ] {
        let (status, _, stderr) =
            workspace.run_script(&format!("ulimit -v {limit}; $0 check {arguments}"));
        assert_eq!((status, stderr.contains("ulimit -v")), (expected, expected == 2), "{stderr}");
    }
}

#[test]
fn full_or_closed_stream_causes_no_panic() {
    let workspace = Workspace::new();
    for (arguments, expected) in [
        ("-vv run nest.s 2>/dev/full", 0),
        ("-vv run nest.s --steps --json 2>&-", 0),
        ("run nest.s --steps --json 2>/dev/full", 2),
        ("run nest.s --steps >/dev/full", 2),
        ("run nest.s --steps >&-", 0),
        ("run missing.s 2>/dev/full", 2),
        ("-v check nest.s nop.s >/dev/full 2>/dev/full", 2),
    ] {
        assert_eq!(workspace.run_script(&format!("$0 {arguments}")).0, expected, "{arguments}");
    }
}

#[test]
fn file_size_limit_leaves_no_partial_output() {
    let workspace = Workspace::new();
    let before = workspace.read_all_files();
    assert_eq!(workspace.run_script("ulimit -f 1; $0 run nest.s --html page.html").0, 2);
    assert!(workspace.read_all_files() == before);
}
