//! Loop constants, the loop index and loop exits: sections 3.7.3 to 3.7.5 of the manuals.

use super::test_program::{BEFORE_CAYMAN, EVERY_ISA, TestProgram};

/// Appends the loop index to the total as a decimal digit, using a table in `R10` to `R19`.
const APPEND_INDEX: &str =
    "ALU: | LSHL_INT R2.x, R1.x, 3 | LSHL_INT R1.x, R1.x, 1 | ADD_INT R1.x, R1.x, R2.x
    ADD_INT R1.x, R1.x, R10[AL].x";

fn with_digit_table(text: &str) -> TestProgram {
    let mut program = TestProgram::new(text);
    program.launch.gprs.extend((0..10).map(|digit| (10 + digit, vec![digit; 4])));
    program
}

/// Returns `body` in a loop that starts with the opcode `start` and uses the loop constant
/// `constant`. The label `end{constant}` is the target for breaks.
pub fn format_loop(start: &str, constant: u32, body: &str) -> String {
    format!(
        "{start} ADDR(out{constant}) CF_CONST({constant}) | top{constant}: | {body}
        end{constant}: | LOOP_END ADDR(top{constant}) CF_CONST({constant}) | out{constant}:"
    )
}

#[test]
fn every_loop_start_reads_its_count_from_its_constant() {
    for start in ["LOOP_START", "LOOP_START_NO_AL", "LOOP_START_DX10"] {
        for iteration_count in [0, 1, 7] {
            let program = TestProgram::new(&format_loop(start, 31, "ALU add 1"));
            program
                .with_loop_constant(31, iteration_count, 0, 0)
                .assert_results(EVERY_ISA, [iteration_count; 8]);
        }
    }
}

#[test]
fn only_a_dx10_loop_counts_with_the_whole_constant() {
    for (start, iteration_count) in
        [("LOOP_START", 2), ("LOOP_START_NO_AL", 2), ("LOOP_START_DX10", 4098)]
    {
        let program = TestProgram::new(&format_loop(start, 0, "ALU add 1"));
        program.with_loop_constant(0, 2, 1, 0).assert_results(EVERY_ISA, [iteration_count; 8]);
    }
}

#[test]
fn loop_constant_sets_the_initial_index_and_step() {
    let text = format_loop("LOOP_START", 3, APPEND_INDEX);
    with_digit_table(&text).with_loop_constant(3, 4, 1, 2).assert_results(EVERY_ISA, [1357; 8]);
    with_digit_table(&text).with_loop_constant(3, 3, 9, -4).assert_results(EVERY_ISA, [951; 8]);
}

#[test]
fn outer_index_is_restored_after_an_inner_loop() {
    let body = format!("{} | {APPEND_INDEX}", format_loop("LOOP_START", 1, APPEND_INDEX));
    let program = with_digit_table(&format_loop("LOOP_START", 0, &body));
    program
        .with_loop_constant(0, 2, 1, 1)
        .with_loop_constant(1, 2, 7, 2)
        .assert_results(EVERY_ISA, [791_792; 8]);
}

#[test]
fn no_al_loop_preserves_the_index() {
    let inner = format_loop("LOOP_START_NO_AL", 1, APPEND_INDEX);
    let program = with_digit_table(&format_loop("LOOP_START", 0, &inner));
    program
        .with_loop_constant(0, 2, 1, 1)
        .with_loop_constant(1, 2, 7, 2)
        .assert_results(EVERY_ISA, [1122; 8]);
}

#[test]
fn loop_that_is_not_entered_pops() {
    let text = "ALU_PUSH_BEFORE keep 0x0f | LOOP_START ADDR(out) POP_CNT(1) COND(2) CF_CONST(2)
        top: | ALU add 1 | LOOP_END ADDR(top) CF_CONST(2) | ALU_POP_AFTER add 10 | out: | ALU add 100";
    let create_program = |iteration_count, booleans| {
        TestProgram::new(text).with_loop_constant(2, iteration_count, 0, 0).with_booleans(booleans)
    };
    create_program(3, 4).assert_results(EVERY_ISA, [113, 113, 113, 113, 100, 100, 100, 100]);
    create_program(3, 0).assert_results(EVERY_ISA, [100; 8]);
    create_program(0, 4).assert_results(EVERY_ISA, [100; 8]);
}

#[test]
fn loop_end_ignores_its_pop_count() {
    TestProgram::new(
        "ALU_PUSH_BEFORE keep 0x0f | LOOP_START ADDR(out) | top: | ALU add 1
        LOOP_END ADDR(top) POP_CNT(1) | out: | ALU_POP_AFTER add 10",
    )
    .with_loop_constant(0, 2, 0, 0)
    .assert_results(EVERY_ISA, [12, 12, 12, 12, 0, 0, 0, 0]);
}

#[test]
fn break_and_continue_test_a_boolean_constant() {
    for (op, taken) in [("LOOP_BREAK", 1), ("LOOP_CONTINUE", 3)] {
        let body = format!("ALU add 1 | {op} ADDR(end0) COND(2) CF_CONST(4) | ALU add 10");
        let create_program = || {
            TestProgram::new(&format_loop("LOOP_START", 0, &body)).with_loop_constant(0, 3, 0, 0)
        };
        create_program().with_booleans(1 << 4).assert_results(EVERY_ISA, [taken; 8]);
        create_program().assert_results(EVERY_ISA, [33; 8]);
    }
}

#[test]
fn alu_break_and_continue_stop_the_lanes_that_fail() {
    for (op, stopped) in [("ALU_BREAK", 101), ("ALU_CONTINUE", 103)] {
        let body = format!(
            "ALU add 1 | ALU_PUSH_BEFORE keep 0x3f | {op} keep 0x0f | POP ADDR(on) POP_CNT(1) | on: | ALU add 10"
        );
        TestProgram::new(&format!("{} | ALU add 100", format_loop("LOOP_START", 0, &body)))
            .with_loop_constant(0, 3, 0, 0)
            .assert_results(BEFORE_CAYMAN, [133, 133, 133, 133, stopped, stopped, 133, 133]);
    }
}

#[test]
fn loop_repeats_for_continuing_lanes_after_the_others_break() {
    let body = "ALU add 1 | ALU_PUSH_BEFORE keep 0x0f | LOOP_CONTINUE ADDR(end0)
        POP ADDR(on) POP_CNT(1) | on: | LOOP_BREAK ADDR(end0) | ALU add 10";
    TestProgram::new(&format_loop("LOOP_START", 0, body))
        .with_loop_constant(0, 3, 0, 0)
        .assert_results(EVERY_ISA, [3, 3, 3, 3, 1, 1, 1, 1]);
}

#[test]
fn loop_end_exits_when_its_condition_fails() {
    let text =
        "LOOP_START ADDR(out) | top: | ALU add 1 | LOOP_END ADDR(top) COND(2) | out: | ALU add 10";
    TestProgram::new(text)
        .with_loop_constant(0, 3, 0, 0)
        .with_booleans(1)
        .assert_results(EVERY_ISA, [13; 8]);
    TestProgram::new(text).with_loop_constant(0, 3, 0, 0).assert_results(EVERY_ISA, [11; 8]);
}
