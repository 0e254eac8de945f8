//! Gradients read the other lanes of a quad, which the optimiser must preserve on every path.

use r600emu::exec::Options;

use super::{create_grid_launch, to_bits};
use crate::common::assemble_program;
use crate::common::engines::run_on_all_engines;

/// Runs `body` on one quad whose `R1.x` is 1, 2, 4 and 8, and returns the `R3.x` of each lane that exports.
fn run_on_quad(body: &str) -> Vec<f32> {
    let source = format!(
        ".stage pixel\n.stack_size 4\nALU:\n x: MUL R2.x, R1.x, R1.x\n x: MOV R3.x, 0\n{body}\n\
         EXP_DONE: PIX0, R3.xxxx\nEND_OF_PROGRAM"
    );
    let mut launch = create_grid_launch(2, 2);
    launch.gprs.insert(1, to_bits([1.0, 2.0, 4.0, 8.0].map(|x| [x; 4]).as_flattened()));
    let program = assemble_program("cypress", &source);
    let outcome = run_on_all_engines(&program, &mut launch, &Options::default()).unwrap();
    outcome.exports["pixel0"].iter().flatten().map(|pixel| f32::from_bits(pixel[0])).collect()
}

#[test]
fn gradient_in_a_branch_reads_the_old_value_of_an_inactive_lane() {
    let body = "
ALU_PUSH_BEFORE:
  x: PRED_SETE ____, R1.x, 1.0 UPDATE_EXEC_MASK UPDATE_PRED
ALU:
  x: MOV R2.x, 0.5
TEX:
  GET_GRADIENTS_H R3.x___, R2.xxxx, t0, s0
POP POP_COUNT(1)";
    assert_eq!(run_on_quad(body), [4.0 - 0.5, 0.0, 0.0, 0.0]);
}

#[test]
fn gradient_reads_a_lane_that_is_inactive_without_a_frame() {
    let body = "
ALU:
  x: PRED_SETE ____, R1.x, 1.0 UPDATE_EXEC_MASK UPDATE_PRED
ALU:
  x: MOV R2.x, 0.5
TEX:
  GET_GRADIENTS_V R3.x___, R2.xxxx, t0, s0
ALU:
  x: KILLE ____, R1.x, 0.5";
    assert_eq!(run_on_quad(body), [16.0 - 0.5]);
}
