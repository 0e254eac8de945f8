//! Conditions, pushes, pops and jumps: sections 3.6.3, 3.6.4 and 3.7.2 of the manuals.

use super::test_program::{BEFORE_EVERGREEN, EVERY_ISA, TestProgram};

#[test]
fn jump_is_taken_when_its_condition_fails_every_lane() {
    // The `COND` values are: active, false, boolean set and boolean clear.
    for (cond, when_set, when_clear) in [(0, 11, 11), (1, 10, 10), (2, 11, 10), (3, 10, 11)] {
        let text = format!("JUMP ADDR(on) COND({cond}) CF_CONST(5) | ALU add 1 | on: | ALU add 10");
        TestProgram::new(&text).with_booleans(1 << 5).assert_results(EVERY_ISA, [when_set; 8]);
        TestProgram::new(&text).with_booleans(!(1 << 5)).assert_results(EVERY_ISA, [when_clear; 8]);
    }
}

#[test]
fn push_that_every_lane_fails_pops_and_jumps_without_pushing() {
    let text = "ALU_PUSH_BEFORE keep 0x0f
        PUSH ADDR(out) POP_CNT(1) COND(2) | ALU_POP2_AFTER add 1
        out: | ALU add 10";
    TestProgram::new(text)
        .with_booleans(1)
        .assert_results(EVERY_ISA, [11, 11, 11, 11, 10, 10, 10, 10]);
    TestProgram::new(text).assert_results(EVERY_ISA, [10; 8]);
}

#[test]
fn pop_applies_its_condition_to_the_restored_lanes() {
    let text = "ALU_PUSH_BEFORE keep 0x3f | ALU_PUSH_BEFORE keep 0x03
        POP ADDR(next) POP_CNT(1) COND(2) | next: | ALU_POP_AFTER add 1 | ALU add 10";
    TestProgram::new(text)
        .with_booleans(1)
        .assert_results(EVERY_ISA, [11, 11, 11, 11, 11, 11, 10, 10]);
    TestProgram::new(text).assert_results(EVERY_ISA, [10; 8]);
}

#[test]
fn pop_count_0_keeps_the_mask_and_7_pops_seven_frames() {
    let pushes = "ALU_PUSH_BEFORE keep 0x01 |".repeat(7);
    TestProgram::new(&format!(
        "ALU_PUSH_BEFORE keep 0x0f | {pushes}
        POP ADDR(a) POP_CNT(0) | a: | ALU add 1
        POP ADDR(b) POP_CNT(7) | b: | ALU_POP_AFTER add 10"
    ))
    .assert_results(EVERY_ISA, [11, 10, 10, 10, 0, 0, 0, 0]);
}

#[test]
fn else_inverts_only_the_lanes_of_the_top_frame() {
    TestProgram::new(
        "ALU_PUSH_BEFORE keep 0x3f | ALU_PUSH_BEFORE keep 0x55
        ALU_ELSE_AFTER add 1 | ALU add 10 | ELSE ADDR(out) POP_CNT(2) | ALU_POP2_AFTER add 100 | out:",
    )
    .assert_results(EVERY_ISA, [101, 10, 101, 10, 101, 10, 0, 0]);
}

#[test]
fn else_with_a_failing_condition_inverts_nothing() {
    let text = "ALU_PUSH_BEFORE keep 0x0f | ELSE ADDR(out) POP_CNT(1) COND(2)
        ALU_POP_AFTER add 1 | out:";
    TestProgram::new(text).with_booleans(1).assert_results(EVERY_ISA, [0, 0, 0, 0, 1, 1, 1, 1]);
    TestProgram::new(text).assert_results(EVERY_ISA, [1, 1, 1, 1, 0, 0, 0, 0]);
}

#[test]
fn mask_update_applies_at_the_end_of_the_clause() {
    TestProgram::new("ALU_PUSH_BEFORE keep 0x0f | ADD_INT R1.x, R1.x, 1 | ALU_POP_AFTER add 10")
        .assert_results(EVERY_ISA, [11, 11, 11, 11, 1, 1, 1, 1]);
}

#[test]
fn predicate_guards_later_groups_without_changing_the_mask() {
    TestProgram::new(
        "ALU: | PRED_SETGT_INT ____, R0.x, 5 UPDATE_PRED
        ADD_INT R1.x, R1.x, 1 PRED_SEL(3) | ADD_INT R1.x, R1.x, 10 PRED_SEL(2) | ALU add 100",
    )
    .assert_results(EVERY_ISA, [110, 110, 110, 110, 110, 110, 101, 101]);
}

#[test]
fn push_else_always_pushes_and_runs_the_lanes_that_fail() {
    let text = "PUSH_ELSE ADDR(pop) COND(2) | ALU add 1
        pop: | POP ADDR(out) POP_CNT(1) | out: | ALU add 10";
    TestProgram::new(text).with_booleans(1).assert_results(BEFORE_EVERGREEN, [10; 8]);
    TestProgram::new(text).assert_results(BEFORE_EVERGREEN, [11; 8]);
}

#[test]
fn pop_jump_pops_once_whether_or_not_it_jumps() {
    let text = "ALU_PUSH_BEFORE keep 0x0f | ALU_PUSH_BEFORE keep 0
        POP_JUMP ADDR(on) POP_CNT(1) COND(2) | ALU add 1 | on: | ALU_POP_AFTER add 10";
    TestProgram::new(text)
        .with_booleans(1)
        .assert_results(BEFORE_EVERGREEN, [11, 11, 11, 11, 0, 0, 0, 0]);
    TestProgram::new(text).assert_results(BEFORE_EVERGREEN, [10, 10, 10, 10, 0, 0, 0, 0]);
}

#[test]
fn pop_push_pops_and_then_pushes() {
    let text = "ALU_PUSH_BEFORE keep 0x01 | POP_PUSH ADDR(out) POP_CNT(1) COND(2)
        ALU keep 0x0f | ALU_POP_AFTER add 1 | out: | ALU add 10";
    TestProgram::new(text)
        .with_booleans(1)
        .assert_results(BEFORE_EVERGREEN, [11, 11, 11, 11, 10, 10, 10, 10]);
    TestProgram::new(text).assert_results(BEFORE_EVERGREEN, [10; 8]);
}

#[test]
fn pop_push_else_pops_and_then_pushes_the_inverse() {
    let text = "ALU_PUSH_BEFORE keep 0x01 | POP_PUSH_ELSE ADDR(pop) POP_CNT(1) COND(2) | ALU add 1
        pop: | POP ADDR(out) POP_CNT(1) | out: | ALU add 10";
    TestProgram::new(text).with_booleans(1).assert_results(BEFORE_EVERGREEN, [10; 8]);
    TestProgram::new(text).assert_results(BEFORE_EVERGREEN, [11; 8]);
}
