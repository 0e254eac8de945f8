//! Subroutines and jump tables: section 3.7.6 of the manuals, and their page on `JUMPTABLE`.

use r600emu::finding::Code;

use super::loops::format_loop;
use super::test_program::{BEFORE_EVERGREEN, EVERY_ISA, FROM_EVERGREEN, TestProgram};

#[test]
fn calls_nest_and_return_to_their_callers() {
    TestProgram::new(
        "CALL ADDR(outer) | ALU_PUSH_BEFORE keep 0x03 | CALL ADDR(inner) | ALU_POP_AFTER add 100 | RESULT
        outer: | CALL ADDR(inner) | ALU add 10 | RETURN
        inner: | ALU_PUSH_BEFORE keep 0x55 | ALU_POP_AFTER add 1 | RETURN",
    )
    .assert_results(EVERY_ISA, [112, 110, 11, 10, 11, 10, 11, 10]);
}

#[test]
fn call_is_skipped_when_every_lane_fails() {
    let text = "CALL ADDR(routine) COND(3) CF_CONST(1) | RESULT | routine: | ALU add 1 | RETURN";
    TestProgram::new(text).assert_results(EVERY_ISA, [1; 8]);
    TestProgram::new(text).with_booleans(2).assert_results(EVERY_ISA, [0; 8]);
}

#[test]
fn call_past_depth_32_is_ignored_and_return_restores_the_depth() {
    for (field, chips) in [("CALL_COUNT", BEFORE_EVERGREEN), ("COUNT", FROM_EVERGREEN)] {
        for (count, call_count) in [(1, 32), (8, 4), (11, 2)] {
            let call = format!("CALL ADDR(again) {field}({count})");
            TestProgram::new(&format!(
                "{call} | {call} | RESULT | again: | ALU add 1 | {call} | RETURN"
            ))
            .assert_results(chips, [2 * call_count; 8]);
        }
    }
}

#[test]
fn loop_in_a_subroutine_preserves_the_callers_loop() {
    let outer = "ALU_PUSH_BEFORE keep 0x01 | LOOP_BREAK ADDR(end0) | POP ADDR(on) POP_CNT(1) | on:
        CALL ADDR(routine) | ALU add 10";
    let inner = format_loop("LOOP_START", 1, "ALU add 1 | LOOP_BREAK ADDR(end1)");
    let text =
        format!("{} | RESULT | routine: | {inner} | RETURN", format_loop("LOOP_START", 0, outer));
    let program =
        TestProgram::new(&text).with_loop_constant(0, 3, 0, 0).with_loop_constant(1, 5, 0, 0);
    program.assert_results(EVERY_ISA, [0, 33, 33, 33, 33, 33, 33, 33]);
}

/// Returns a jump table whose entries 0, 1 and 2 produce the totals 111, 110 and 100. The total is
/// 1111 if the table is skipped.
fn format_jump_table(selector: &str) -> String {
    format!(
        "JUMPTABLE ADDR(past) {selector}
        JUMP ADDR(a) COND(1) | JUMP ADDR(b) COND(1) | JUMP ADDR(c) COND(1)
        past: | ALU add 1000 | a: | ALU add 1 | b: | ALU add 10 | c: | ALU add 100"
    )
}

#[test]
fn jump_table_is_indexed_by_a_byte_of_a_constant() {
    for (byte, total) in [(0, 110), (1, 111), (2, 100), (3, 110)] {
        let mut program =
            TestProgram::new(&format_jump_table(&format!("JUMPTABLE_SEL({byte}) CF_CONST(6)")));
        program.launch.loop_constants.insert(6, 0x0102_0001);
        program.assert_results(FROM_EVERGREEN, [total; 8]);
    }
}

#[test]
fn jump_table_is_indexed_by_an_index_register() {
    let evergreen = "ALU: | MOVA_INT ____, 2 | SET_CF_IDX1 ____";
    let cayman = "ALU: | MOVA_INT R3.x, 2";
    for (chip, load) in [("cypress", evergreen), ("cayman", cayman)] {
        TestProgram::new(&format!("{load} | {}", format_jump_table("JUMPTABLE_SEL(5)")))
            .assert_results(&[chip], [100; 8]);
    }
}

#[test]
fn jump_table_is_skipped_when_every_lane_fails() {
    TestProgram::new(&format_jump_table("COND(2)"))
        .with_loop_constant(0, 1, 0, 0)
        .assert_results(FROM_EVERGREEN, [1111; 8]);
}

#[test]
fn entry_past_the_table_is_reported() {
    for index in [3, 255] {
        let text =
            format!("ALU: | MOVA_INT R3.x, {index} | {}", format_jump_table("JUMPTABLE_SEL(5)"));
        let findings = TestProgram::new(&text).run_on_chip("cayman").findings;
        let is_reported =
            findings.iter().any(|finding| finding.code == Code::Undefined && finding.cf == Some(1));
        assert!(is_reported, "{index}: {findings:?}");
    }
}
