//! Kernel launches: ids, arguments, memory and threads.

use r600emu::exec::{Options, Outcome, RunError};
use r600emu::finding::Code;
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::program::Scalar;

use crate::common::assemble_program;
use crate::common::engines::run_on_all_engines;

/// Returns a kernel that copies one input element to `out[i]`. The code `index` must compute the
/// element's byte offset in `R2.x` from `i` in `R3.x`.
fn format_copy_kernel(index: &str, format: u32) -> String {
    format!(
        "ALU: KCACHE0(CB0:0-15)
           MULLO_INT R3.x, R1.x, KC0[1].z
           ADD_INT R3.x, R3.x, R0.x
           {index}
           ADD_INT R2.x, R2.x, KC0[2].z
           LSHR_INT R4.x, KC0[2].y, 2
           ADD_INT R4.x, R4.x, R3.x
         TEX:
           VFETCH R2.x___, R2.x, b1 DATA_FORMAT({format}) NUM_FORMAT(INT)
         MEM_RAT_CACHELESS: STORE_RAW RAT0[R4].x___, R2
         END_OF_PROGRAM"
    )
}

pub fn run_kernel(text: &str, launch: &mut Launch, threads: usize) -> Result<Outcome, RunError> {
    let program = assemble_program("cypress", text);
    run_on_all_engines(&program, launch, &Options { threads, ..Options::default() })
}

fn create_launch(item_count: u32, local_size: u32, input: &[u32]) -> Launch {
    let args = vec![
        Arg::Buffer(Access::Out, Buffer::zeroed(Scalar::U32, item_count as usize)),
        Arg::Buffer(Access::In, Buffer::from_words(Scalar::U32, input.into())),
    ];
    Launch {
        work: Work::Range(WorkRange::linear(item_count, local_size)),
        args,
        ..Launch::default()
    }
}

#[test]
fn every_access_pattern_is_independent_of_thread_count() {
    type Offset = fn(usize) -> usize;
    let patterns: [(&str, Offset); 4] = [
        ("MOV R2.x, R3.x", |i| i),
        ("ADD_INT R2.x, R3.x, 3", |i| i + 3),
        ("MOV R2.x, 7", |_| 7),
        ("XOR_INT R2.x, R3.x, 21", |i| i ^ 21),
    ];
    let input: Vec<u32> = (0..2100u32).map(|word| word.wrapping_mul(0x9e37_79b9)).collect();
    let bytes: Vec<u8> = input.iter().flat_map(|word| word.to_le_bytes()).collect();
    for (index, offset) in patterns {
        for (format, size) in [(1, 1), (5, 2), (13, 4)] {
            // 100 items leave the second wavefront of each group partly empty.
            for (local_size, threads) in [(100, 1), (100, 3), (250, 2)] {
                let mut launch = create_launch(2000, local_size, &input);
                let outcome = run_kernel(
                    &format_copy_kernel(&format!("{index}\nMULLO_INT R2.x, R2.x, {size}"), format),
                    &mut launch,
                    threads,
                )
                .unwrap();
                let element = |i| {
                    bytes[offset(i) * size..][..size]
                        .iter()
                        .rev()
                        .fold(0, |value, &byte| value << 8 | u32::from(byte))
                };
                assert_eq!(
                    launch.args[0].buffer().unwrap().words(),
                    (0..2000).map(element).collect::<Vec<_>>(),
                    "{index}, {size} bytes"
                );
                assert_eq!(outcome.findings, []);
            }
        }
    }
}

#[test]
fn out_of_bounds_read_reports_first_wavefront_and_lanes() {
    for threads in [1, 4] {
        let mut launch = create_launch(4096, 64, &[5; 130]);
        let outcome =
            run_kernel(&format_copy_kernel("LSHL_INT R2.x, R3.x, 2", 13), &mut launch, threads)
                .unwrap();
        let [finding] = &outcome.findings[..] else { panic!("{:?}", outcome.findings) };
        assert_eq!(
            (finding.code, finding.cf, finding.wavefront.unwrap().index),
            (Code::OutOfBounds, Some(1), 2)
        );
        assert_eq!(finding.lanes, (2..64).collect::<Vec<u8>>());
        assert_eq!(launch.args[0].buffer().unwrap().words()[128..132], [5, 5, 0, 0]);
    }
}

#[test]
fn missing_arguments_are_reported() {
    for argument_count in [0, 1] {
        let mut launch = create_launch(64, 64, &[0; 64]);
        launch.args.truncate(argument_count);
        let error = run_kernel(&format_copy_kernel("MOV R2.x, 0", 13), &mut launch, 1)
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(&format!("more arguments than the {argument_count} given")),
            "{error}"
        );
    }
}

#[test]
fn indivisible_local_size_is_rejected() {
    let error =
        run_kernel(&format_copy_kernel("MOV R2.x, 0", 13), &mut create_launch(100, 64, &[0]), 1)
            .unwrap_err();
    assert!(error.to_string().contains("64 does not divide the global size 100"), "{error}");
}

#[test]
fn array_past_the_declared_gprs_is_an_error_that_changes_no_result() {
    let index = "MOVA_INT ____, R0.x\n MOV R5[AR.x].y, 4\n MOV R2.x, R5[AR.x].y";
    for (gprs, codes) in [(69, &[][..]), (8, &[Code::UndeclaredGpr])] {
        let mut launch = create_launch(64, 64, &[1, 2]);
        let outcome =
            run_kernel(&format!(".gprs {gprs}\n{}", format_copy_kernel(index, 13)), &mut launch, 1)
                .unwrap();
        assert_eq!(outcome.findings.iter().map(|finding| finding.code).collect::<Vec<_>>(), codes);
        assert_eq!(launch.args[0].buffer().unwrap().words(), [2; 64]);
    }
}
