//! Shaders that LLVM compiles, on every chip that it supports.

use std::collections::BTreeSet;

use r600emu::chip::{CHIPS, Chip};
use r600emu::load;
use r600emu::program::Program;

use super::{get_fixture_path, get_float_export, run_shader, to_bits};
use crate::common::create_lane_launch;

fn compile_fixture(name: &str, chip: &str) -> Program {
    let options =
        load::Options { chip: Some(Chip::named(chip).unwrap()), ..load::Options::default() };
    load::open(&get_fixture_path(name), &options).unwrap().programs.remove(0)
}

/// Returns the expected result of `nested_loops.ll` for one lane.
fn evaluate_nested_loops([x, mut sum, ..]: [u32; 4]) -> [u32; 4] {
    let (rounds, mut steps) = (x % 8 + 1, 0);
    for _ in 0..rounds {
        let mut value = sum % 64 + 1;
        while value != 1 && (value % 2 == 0 || 3 * value < 400) {
            value = if value % 2 == 0 { value / 2 } else { 3 * value + 1 };
            steps += 1;
        }
        sum = sum.wrapping_mul(5).wrapping_add(value);
    }
    [sum, steps, rounds, 0]
}

#[test]
#[ignore = "needs LLVM"]
fn nested_divergent_loops_are_correct_on_every_chip() {
    let chips: BTreeSet<_> = CHIPS.iter().map(|chip| chip.llvm_name).collect();
    assert_eq!(chips.len(), 16);
    let inputs: Vec<_> =
        (0..150u32).map(|lane| [lane / 3, lane.wrapping_mul(0x9e37_79b9), 0, 0]).collect();
    let expected: Vec<_> = inputs.iter().map(|&input| Some(evaluate_nested_loops(input))).collect();
    for chip in chips {
        let mut launch = create_lane_launch(150);
        launch.gprs.insert(0, inputs.concat());
        let outcome = run_shader(&compile_fixture("nested_loops.ll", chip), launch);
        assert_eq!(outcome.exports["pixel0"], expected, "on {chip}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn vertex_shader_exports_and_writes_a_stream() {
    for chip in ["r600", "rv770", "cedar", "cayman"] {
        let mut launch = create_lane_launch(2);
        launch.gprs.insert(1, to_bits(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]));
        launch.constants.insert(0, to_bits(&[2.0; 4]));
        let outcome = run_shader(&compile_fixture("vertex.ll", chip), launch);
        assert_eq!(
            get_float_export(&outcome, "pos0"),
            [[2.0, 4.0, 6.0, 8.0], [10.0, 12.0, 14.0, 16.0]]
        );
        assert_eq!(
            get_float_export(&outcome, "param0"),
            [[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]
        );
        assert_eq!(
            get_float_export(&outcome, "stream0_buf1[4]"),
            [[1.0, 2.0, 0.0, 0.0], [5.0, 6.0, 0.0, 0.0]]
        );
    }
}
