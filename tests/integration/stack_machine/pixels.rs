//! Kills, valid-pixel mode and whole-quad mode: sections 3.6.1 and 3.6.2 of the manuals.

use super::loops::format_loop;
use super::test_program::{BEFORE_CAYMAN, EVERY_ISA, KILLED, TestProgram};

/// Adds 1 in every lane if any lane is active, without changing the mask.
const ANY_ACTIVE: &str = "JUMP ADDR(none) | ALU: WHOLE_QUAD_MODE | ADD_INT R1.x, R1.x, 1 | none:";

#[test]
fn killed_lanes_export_nothing() {
    TestProgram::new("ALU kill 0x81 | ALU add 1")
        .assert_results(EVERY_ISA, [KILLED, 1, 1, 1, 1, 1, 1, KILLED]);
}

#[test]
fn kill_does_not_affect_inactive_lanes() {
    TestProgram::new("ALU_PUSH_BEFORE keep 0x03 | ALU_POP_AFTER kill 0x0f")
        .assert_results(EVERY_ISA, [KILLED, KILLED, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn kill_instruction_kills_the_active_lanes() {
    TestProgram::new(
        "ALU_PUSH_BEFORE keep 0x06 | KILL ADDR(on) | on: | ALU_POP_AFTER add 1 | ALU add 10",
    )
    .assert_results(EVERY_ISA, [10, KILLED, KILLED, 10, 10, 10, 10, 10]);
}

#[test]
fn kill_instruction_jumps_only_when_no_lane_remains() {
    for (mask, runs) in [("0xff", 0), ("0x7f", 1)] {
        let text = format!(
            "ALU_PUSH_BEFORE keep {mask} | KILL ADDR(on) | ALU add 1 | on: | ALU_POP_AFTER add 1"
        );
        for chip in EVERY_ISA {
            assert_eq!(
                TestProgram::new(&text).run_on_chip(chip).profile[2].runs,
                runs,
                "on {chip}"
            );
        }
    }
}

#[test]
fn whole_quad_mode_applies_to_one_clause() {
    TestProgram::new(
        "ALU_PUSH_BEFORE keep 0x20 | ALU: WHOLE_QUAD_MODE | ADD_INT R1.x, R1.x, 1 | ALU_POP_AFTER add 10",
    )
    .assert_results(EVERY_ISA, [0, 0, 0, 0, 1, 11, 1, 1]);
}

#[test]
fn whole_quad_push_lasts_until_its_pop() {
    TestProgram::new(
        "ALU_PUSH_BEFORE keep 0x02 | PUSH ADDR(on) WHOLE_QUAD_MODE | on:
        ALU_POP_AFTER add 1 | ALU_POP_AFTER add 10",
    )
    .assert_results(BEFORE_CAYMAN, [1, 11, 1, 1, 0, 0, 0, 0]);
}

#[test]
fn killed_lane_stays_active_without_valid_pixel_mode() {
    for (mode, total) in [("", 1), ("VALID_PIX", 0)] {
        let guarded = ANY_ACTIVE.replace("ADDR(none)", &format!("ADDR(none) {mode}"));
        let text = format!(
            "ALU kill 0x01 | ALU_PUSH_BEFORE keep 0x01 | {guarded} | POP ADDR(on) POP_CNT(1) | on:"
        );
        TestProgram::new(&text)
            .assert_results(EVERY_ISA, [KILLED, total, total, total, 0, 0, 0, 0]);
    }
}

#[test]
fn valid_pixel_pop_leaves_killed_lanes_inactive() {
    for (mode, total) in [("", 1), ("VALID_PIX", 0)] {
        let text = format!(
            "ALU_PUSH_BEFORE keep 0x01 | ALU_PUSH_BEFORE keep 0x01 | ALU kill 0x01
            POP ADDR(on) POP_CNT(1) {mode} | on: | {ANY_ACTIVE} | POP ADDR(out) POP_CNT(1) | out:"
        );
        TestProgram::new(&text)
            .assert_results(EVERY_ISA, [KILLED, total, total, total, 0, 0, 0, 0]);
    }
}

#[test]
fn valid_pixel_loop_does_not_wait_for_killed_lanes() {
    let body = "ALU_PUSH_BEFORE keep 0xfe | LOOP_BREAK ADDR(end0) | ALU_POP_AFTER add 1";
    for (start_mode, end_mode, iteration_count) in
        [("", "", 5), ("VALID_PIX", "", 1), ("", "VALID_PIX", 1)]
    {
        let text = format!(
            "ALU kill 0x01 | LOOP_START_DX10 ADDR(out) {start_mode} | top: | {body}
            end0: | LOOP_END ADDR(top) {end_mode} | out:"
        );
        for chip in EVERY_ISA {
            let outcome = TestProgram::new(&text).with_loop_constant(0, 5, 0, 0).run_on_chip(chip);
            assert_eq!(outcome.profile[2].runs, iteration_count, "on {chip}");
        }
    }
}

#[test]
fn whole_quad_pop_does_not_reactivate_lanes_that_broke() {
    let body = "ALU_PUSH_BEFORE keep 0xff | ALU_BREAK keep 0xfe
        POP ADDR(on) POP_CNT(1) WHOLE_QUAD_MODE | on: | ALU add 1";
    TestProgram::new(&format_loop("LOOP_START", 0, body))
        .with_loop_constant(0, 1, 0, 0)
        .assert_results(BEFORE_CAYMAN, [0, 1, 1, 1, 1, 1, 1, 1]);
}
