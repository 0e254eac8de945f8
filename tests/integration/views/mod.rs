//! The step log and the HTML page, through the command line.

mod browser;
mod page;

use std::path::Path;
use std::process::Output;

use crate::common;

/// Runs `r600emu run` with the whitespace-separated `args`, followed by `paths`.
fn run_command(args: &str, paths: &[&Path]) -> Output {
    common::build_command(&format!("run {args}")).args(paths).output().unwrap()
}

/// Returns the step log, which is the output up to the first blank line.
fn capture_step_log(args: &str) -> String {
    let text = String::from_utf8(run_command(&format!("{args} --steps"), &[]).stdout).unwrap();
    text.split("\n\n").next().unwrap().to_owned()
}

#[test]
fn log_shows_masks_frames_and_suspended_lanes() {
    insta::assert_snapshot!(capture_step_log("programs/nested-loops.s --chip rv610 --lanes 3"));
}

#[test]
fn log_shows_the_writes_of_each_group() {
    insta::assert_snapshot!(capture_step_log("programs/if-else.s --lanes 4 --writes"));
}

#[test]
fn log_follows_one_lane_of_a_later_wavefront() {
    let launch = "--global 128 --local 128 --arg out:u32:128 --arg local:512";
    let log = capture_step_log(&format!(
        "programs/lds-reverse.s {launch} --writes --wavefront 1 --lane 2"
    ));
    assert!(log.starts_with("wavefront 1 "), "{log}");
    assert!(log.contains(&format!("R2.x[2] = {:08x}", 127 - 66)), "{log}");
    assert!(capture_step_log("programs/if-else.s --lane 3").contains("CNT(1) ; skipped"));
}

#[test]
fn log_lists_killed_lanes() {
    assert!(
        capture_step_log("programs/kill.s --lanes 8 --gpr 0=u32:iota:32")
            .contains("killed 0000000000000049")
    );
}

#[test]
fn step_window_is_a_substring_of_the_full_log() {
    let full_log = capture_step_log("programs/collatz.s --lanes 8 --writes");
    let window_log =
        capture_step_log("programs/collatz.s --lanes 8 --writes --from-step 30 --window 20");
    let [caption, _, lines] = window_log.splitn(3, '\n').collect::<Vec<_>>().try_into().unwrap();
    assert!(caption.contains("cut to steps 30 to 49 of"), "{caption}");
    assert!(lines.contains("word") && full_log.contains(lines), "{lines}");
}

#[test]
fn window_moves_to_a_finding() {
    let log = capture_step_log("programs/stack-overflow.s --window 4");
    assert!(log.contains("steps 6 to 9 of 14") && log.contains("PPPP"), "{log}");
}

#[test]
fn step_log_goes_to_stderr_in_json_mode() {
    let output = run_command("programs/if-else.s --steps --json", &[]);
    serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap();
    assert!(output.stderr.starts_with(b"wavefront 0"));
}

#[test]
fn out_of_range_wavefront_lane_or_step_is_rejected() {
    for option in ["--wavefront 1", "--lane 64", "--from-step 6"] {
        let output = run_command(&format!("programs/if-else.s --steps {option}"), &[]);
        assert_eq!(output.status.code(), Some(2));
        assert!(output.stderr.starts_with(b"error: cannot show"), "{output:?}");
    }
}

const LDS_LAUNCH: &str =
    "programs/lds-reverse.s --global 128 --local 128 --arg out:u32:128 --arg local:512";

#[test]
fn log_shows_writes_to_local_and_global_memory() {
    let log = capture_step_log(&format!("{LDS_LAUNCH} --writes --wavefront 1"));
    assert!(
        log.contains("local memory at bytes 256, 260, .., 508 [0-63] = 00000040 00000041"),
        "{log}"
    );
    assert!(
        log.contains("argument 0 at bytes 256, 260, .., 508 [0-63] = 0000003f 0000003e"),
        "{log}"
    );
}

#[test]
fn watch_lists_the_writers_of_a_byte_or_a_register() {
    let options = "--watch local+0x105 --watch arg0+8 --watch R2.x --watch R9 --json";
    let output = run_command(&format!("{LDS_LAUNCH} {options}"), &[]);
    let text = String::from_utf8(output.stderr).unwrap();
    let logs: Vec<Vec<String>> = (text.split_terminator("\n\n"))
        .map(|log| {
            log.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
        })
        .collect();
    assert_eq!(logs[0][0], "byte 261 of local memory: 1 write");
    assert!(logs[0][2].starts_with("1 0 0 0 ALU:"), "{text}");
    assert_eq!(logs[0][3], "lanes [1] = 00000041");
    assert_eq!(logs[1][3], "lanes [2] = 0000007d");
    assert!(logs[2][3].starts_with("word 13: R2.x[0-63] = 0000007f 0000007e"), "{text}");
    assert_eq!(logs[3], ["R9 in wavefront 0: 0 writes"]);
}

#[test]
fn watch_rejects_a_location_that_does_not_exist() {
    for (location, reason) in [
        ("R128", "from R0 to R127"),
        ("R1.q", "as in R3 or R3.x"),
        ("arg1+0", "it is not a buffer"),
        ("arg0+512", "byte 512: there are 512"),
    ] {
        let output = run_command(&format!("{LDS_LAUNCH} --watch {location}"), &[]);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(reason), "{output:?}");
    }
}
