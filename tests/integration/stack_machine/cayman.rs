//! Cayman's own instructions: table 3.7 and `EXECUTE_MASK_OP` in its manual.

use super::loops::format_loop;
use super::test_program::{CAYMAN, KILLED, TestProgram};

#[test]
fn mask_operation_selects_when_failing_lanes_resume() {
    // The operations are: deactivate, break, continue and kill.
    for (operation, failing) in [(0, 133), (1, 101), (2, 103), (3, KILLED)] {
        let body = format!(
            "ALU add 1 | ALU_PUSH_BEFORE keep 0x0f OMOD({operation}) | ALU_POP_AFTER add 1000 | ALU add 10"
        );
        TestProgram::new(&format!("{} | ALU add 100", format_loop("LOOP_START", 0, &body)))
            .with_loop_constant(0, 3, 0, 0)
            .assert_results(CAYMAN, [3133, 3133, 3133, 3133, failing, failing, failing, failing]);
    }
}

#[test]
fn mask_operation_also_applies_to_predicated_off_lanes() {
    TestProgram::new(
        "ALU_PUSH_BEFORE: | PRED_SETGT_INT ____, R0.x, 1 UPDATE_PRED
        PRED_SETGT_INT ____, 6, R0.x UPDATE_EXEC_MASK PRED_SEL(3) | ALU_POP_AFTER add 1",
    )
    .assert_results(CAYMAN, [0, 0, 1, 1, 1, 1, 0, 0]);
}

#[test]
fn push_wqm_and_pop_wqm_both_widen_the_mask() {
    TestProgram::new(
        "ALU_PUSH_BEFORE keep 0x40 | PUSH_WQM ADDR(out) | ALU add 1
        POP_WQM ADDR(out) POP_CNT(1) | out: | ALU_POP_AFTER add 10",
    )
    .assert_results(CAYMAN, [0, 0, 0, 0, 11, 11, 11, 11]);
}

#[test]
fn else_wqm_widens_the_inverted_mask() {
    TestProgram::new(
        "ALU_PUSH_BEFORE keep 0xf7 | ELSE_WQM ADDR(out) POP_CNT(1) | ALU_POP_AFTER add 1 | out:",
    )
    .assert_results(CAYMAN, [1, 1, 1, 1, 0, 0, 0, 0]);
}

#[test]
fn jump_any_is_taken_when_some_lane_passes() {
    for (mask, total) in [("0x10", 0), ("0", 1)] {
        TestProgram::new(&format!(
            "ALU_PUSH_BEFORE keep {mask} | JUMP_ANY ADDR(pop) | ELSE ADDR(pop) | ALU add 1
            pop: | POP ADDR(out) POP_CNT(1) | out:"
        ))
        .assert_results(CAYMAN, [total; 8]);
    }
}

#[test]
fn reactivate_restores_the_valid_lanes_of_the_top_frame() {
    for reactivation in ["REACTIVATE | ALU add 1", "ALU_REACTIVATE_BEFORE add 1"] {
        TestProgram::new(&format!(
            "ALU_PUSH_BEFORE keep 0x3f | ALU_PUSH_BEFORE keep 0x01 | {reactivation} | ALU_POP2_AFTER add 10"
        ))
        .assert_results(CAYMAN, [11, 11, 11, 11, 11, 11, 0, 0]);
    }
}

#[test]
fn reactivate_wqm_restores_whole_quads() {
    for reactivation in ["REACTIVATE_WQM", "ALU_REACTIVATE_BEFORE: WHOLE_QUAD_MODE | MOV R2.x, 0"] {
        TestProgram::new(&format!(
            "ALU_PUSH_BEFORE keep 0x03 | ALU_PUSH_BEFORE keep 0 | {reactivation} | ALU_POP2_AFTER add 1"
        ))
        .assert_results(CAYMAN, [1, 1, 1, 1, 0, 0, 0, 0]);
    }
}

#[test]
fn valid_pixel_clause_excludes_killed_lanes() {
    let outcome = TestProgram::new("ALU kill 0x07 | ALU_VALID_PIXEL_MODE add 1 | ALU add 1")
        .run_on_chip("cayman");
    assert_eq!((outcome.profile[1].lanes, outcome.profile[2].lanes), (5, 8));
}
