//! The `data-race` and `uninitialized` sanitizers.

mod commands;
mod races;
mod unset_values;

use r600emu::exec::{self, Hooks, Options, SanitizerMode};
use r600emu::finding::Finding;
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::program::Scalar;

use crate::common::assemble_program;
use crate::common::engines::SIMD_LEVELS;

/// Sets `R2.x` to the index of the first word of argument 0, `R2.y` to its address, and `R3.x` to four
/// times the local id.
const PROLOGUE: &str = ".lds_bytes 1024
ALU: KCACHE0(CB0:0-15)
    LSHR_INT R2.x, KC0[2].y, 2
    MOV R2.y, KC0[2].y
    LSHL_INT R3.x, R0.x, 2";

/// Runs [`PROLOGUE`] and the kernel `body`, whose lines `|` separates, on `group_count` work-groups of
/// `local_size`. Returns the findings, after asserting that they are the same at each SIMD level and that
/// the sanitizers change no result.
#[track_caller]
fn sanitize_kernel(body: &str, group_count: u32, local_size: u32) -> Vec<Finding> {
    let text = format!("{PROLOGUE}\n{}\nEND_OF_PROGRAM", body.replace('|', "\n"));
    let program = assemble_program("cypress", &text);
    let run_kernel = |simd, sanitizers| {
        let mut launch = Launch {
            work: Work::Range(WorkRange::linear(group_count * local_size, local_size)),
            args: vec![Arg::Buffer(Access::InOut, Buffer::zeroed(Scalar::U32, 256))],
            ..Launch::default()
        };
        let options = Options { simd, sanitizers, threads: 1, ..Options::default() };
        let outcome = exec::run(&program, &mut launch, &options, Hooks::default()).unwrap();
        (launch.args, outcome.findings)
    };
    let expected = run_kernel(None, SanitizerMode::Always);
    assert!(expected.0 == run_kernel(None, SanitizerMode::Off).0, "{text}");
    for &level in SIMD_LEVELS.iter() {
        assert!(run_kernel(Some(level), SanitizerMode::Always) == expected, "{level}: {text}");
    }
    expected.1
}
