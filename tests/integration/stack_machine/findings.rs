//! The findings of a run, and their CF addresses.

use r600emu::exec;
use r600emu::finding::Code;
use r600emu::finding::Severity::{Error, Warning};
use r600emu::launch::{Access, Arg, Buffer, Launch, Work, WorkRange};
use r600emu::program::Scalar;

use super::loops::format_loop;
use super::test_program::{BEFORE_CAYMAN, CAYMAN, EVERY_ISA, TestProgram, get_totals};
use crate::common::assemble_program;

/// Returns `depth` pushes at consecutive addresses, followed by `depth` clauses that add 1 and pop.
fn format_nested_pushes(depth: usize) -> String {
    let (pushes, pops) = ("ALU_PUSH_BEFORE keep 0x0f |", "ALU_POP_AFTER add 1 |");
    pushes.repeat(depth) + &pops.repeat(depth)
}

#[test]
fn overflow_is_reported_at_the_push_that_causes_it_and_changes_no_result() {
    // In addition to the reserve, one entry holds two pushes on R700 and three on Evergreen.
    for (chip, overflow_address) in [("rv770", 2), ("cypress", 3), ("cayman", 4)] {
        let program = TestProgram::new(&format!(".stack_size 1 | {}", format_nested_pushes(6)));
        program.assert_findings(&[chip], Code::StackOverflow, &[(Error, overflow_address)]);
        assert_eq!(get_totals(&program.run_on_chip(chip)), [6, 6, 6, 6, 0, 0, 0, 0]);
    }
    TestProgram::new(&format!(".stack_size 2 | {}", format_nested_pushes(6)))
        .assert_results(EVERY_ISA, [6, 6, 6, 6, 0, 0, 0, 0]);
}

#[test]
fn size_that_only_llvm_accepts_is_disputed() {
    let program = TestProgram::new(&format!(".stack_size 1 | {}", format_nested_pushes(4)));
    program.assert_findings(CAYMAN, Code::StackDisputed, &[(Warning, 2)]);
    program.assert_findings(CAYMAN, Code::StackOverflow, &[]);
}

#[test]
fn loops_and_calls_can_overflow() {
    let loops = format_loop("LOOP_START", 0, &format_loop("LOOP_START", 1, "ALU add 1"));
    let program = TestProgram::new(&format!(".stack_size 1 | {loops}"));
    let program = program.with_loop_constant(0, 1, 0, 0).with_loop_constant(1, 1, 0, 0);
    program.assert_findings(EVERY_ISA, Code::StackOverflow, &[(Error, 1)]);
    TestProgram::new(".stack_size 0 | CALL ADDR(routine) | RESULT | routine: | RETURN")
        .assert_findings(EVERY_ISA, Code::StackOverflow, &[(Error, 0)]);
}

#[test]
fn push_that_is_jumped_over_does_not_overflow() {
    let text = format!(".stack_size 1 | JUMP ADDR(out) COND(1) | {} out:", format_nested_pushes(6));
    TestProgram::new(&text).assert_findings(EVERY_ISA, Code::StackOverflow, &[]);
}

#[test]
fn pop_without_a_matching_frame_underflows() {
    for text in [
        "ALU add 1 | ALU_POP_AFTER add 1",
        "ALU_PUSH_BEFORE keep 1 | POP ADDR(on) POP_CNT(2) | on:",
        "ALU_PUSH_BEFORE keep 0 | JUMP ADDR(on) POP_CNT(2) | on:",
        "ALU add 1 | ELSE ADDR(on) | on:",
        "ALU add 1 | LOOP_BREAK ADDR(on) | on:",
        "top: | ALU add 1 | LOOP_END ADDR(top)",
        "ALU add 1 | RETURN",
        &format_loop("LOOP_START", 0, "ALU_POP_AFTER add 1"),
    ] {
        let program = TestProgram::new(text).with_loop_constant(0, 1, 0, 0);
        program.assert_findings(EVERY_ISA, Code::StackUnderflow, &[(Error, 1)]);
    }
}

#[test]
fn boundary_erratum_is_an_error_only_where_both_compilers_split() {
    let program = TestProgram::new(&format_nested_pushes(5));
    program.assert_findings(&["barts"], Code::Erratum, &[(Warning, 2), (Error, 3), (Warning, 4)]);
    program.assert_findings(&["cypress", "cedar", "cayman", "rv770"], Code::Erratum, &[]);
    TestProgram::new(&format_nested_pushes(8)).assert_findings(
        &["cedar"],
        Code::Erratum,
        &[(Warning, 6), (Error, 7)],
    );
}

#[test]
fn cayman_erratum_requires_two_loops_and_an_unsplit_push() {
    let split = "PUSH ADDR(on) | on: | ALU keep 1 | ALU_POP_AFTER add 1";
    for (body, expected) in [(&*format_nested_pushes(1), &[(Error, 2)][..]), (split, &[])] {
        let inner = format_loop("LOOP_START", 1, body);
        let create_program = |text: &str| {
            TestProgram::new(text).with_loop_constant(0, 1, 0, 0).with_loop_constant(1, 1, 0, 0)
        };
        create_program(&format_loop("LOOP_START", 0, &inner)).assert_findings(
            CAYMAN,
            Code::Erratum,
            expected,
        );
        create_program(&inner).assert_findings(CAYMAN, Code::Erratum, &[]);
    }
}

#[test]
fn end_inside_a_branch_reports_the_inactive_lanes() {
    let program = TestProgram::new("ALU_PUSH_BEFORE keep 0x3f | RESULT");
    program.assert_findings(BEFORE_CAYMAN, Code::EndInBranch, &[(Error, 1)]);
    program.assert_findings(CAYMAN, Code::EndInBranch, &[(Error, 2)]);
    let findings = program.run_on_chip("cypress").findings;
    assert_eq!(
        findings.iter().find(|finding| finding.code == Code::EndInBranch).unwrap().lanes,
        [6, 7]
    );
}

#[test]
fn split_push_with_no_active_lane_pushes_unless_manual_push_is_set() {
    let mut program = TestProgram::new(
        "ALU_PUSH_BEFORE keep 0 | PUSH ADDR(on) | on: | ALU keep 1 | ALU_POP2_AFTER add 1 | ALU add 10",
    );
    program.assert_results(EVERY_ISA, [10; 8]);
    program.assert_findings(EVERY_ISA, Code::EmptyPush, &[(Warning, 1)]);
    program.options.manual_push = true;
    program.assert_findings(EVERY_ISA, Code::StackUnderflow, &[(Error, 3)]);
}

#[test]
fn infinite_loop_and_recursion_reach_the_step_limit() {
    let recursion = "again: | CALL ADDR(again)";
    let backward_jump = "again: | JUMP ADDR(again) COND(1)";
    for text in [&format_loop("LOOP_START_DX10", 0, "ALU add 1"), recursion, backward_jump] {
        for chip in EVERY_ISA {
            let findings = TestProgram::new(text).run_on_chip(chip).findings;
            assert!(
                findings.iter().any(|finding| finding.code == Code::Runaway && finding.is_error()),
                "{findings:?}"
            );
        }
    }
}

/// Runs `text` as a kernel of 128 work-items with a buffer of 100 words. Returns the code, CF
/// address and lanes of each error.
fn collect_kernel_errors(text: &str) -> Vec<(Code, Option<u32>, Vec<u8>)> {
    let text = format!(".stage compute\n{text}\nEND_OF_PROGRAM").replace('|', "\n");
    let program = assemble_program("cypress", &text);
    let args = vec![Arg::Buffer(Access::Out, Buffer::zeroed(Scalar::U32, 100))];
    let work = Work::Range(WorkRange::linear(128, 128));
    let mut launch = Launch { work, args, ..Launch::default() };
    let outcome = exec::run(&program, &mut launch, &Default::default(), Default::default());
    let errors = outcome.unwrap().findings.into_iter().filter(|finding| finding.is_error());
    errors.map(|finding| (finding.code, finding.cf, finding.lanes)).collect()
}

#[test]
fn barrier_that_one_wavefront_jumps_over_is_reported() {
    let collect_errors = |limit: u32| {
        collect_kernel_errors(&format!(
            "ALU_PUSH_BEFORE: | PRED_SETGT_INT ____, {limit}, R0.x UPDATE_EXEC_MASK
            JUMP ADDR(out) POP_CNT(1) | ALU_POP_AFTER: | GROUP_BARRIER ____ | out:"
        ))
    };
    assert!(
        matches!(collect_errors(64)[..], [(Code::BarrierMismatch, Some(2), _)]),
        "{:?}",
        collect_errors(64)
    );
    assert_eq!(collect_errors(128), []);
}

#[test]
fn out_of_bounds_store_reports_its_lanes() {
    let errors = collect_kernel_errors(
        "ALU: KCACHE0(CB0:0-15) | LSHR_INT R1.x, KC0[2].y, 2 | ADD_INT R1.x, R1.x, R0.x
        MEM_RAT_CACHELESS: STORE_RAW RAT0[R1].x___, R0",
    );
    assert_eq!(errors, [(Code::OutOfBounds, Some(1), (36..64).collect())]);
}
