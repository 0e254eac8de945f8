//! The optional passes of `finalize`, the properties that it preserves, and its errors.

use r600emu::finalize::{FinalizeError, Options, finalize_program};
use r600emu::finding::Code;
use r600emu::isa::cf::KcacheLock;
use r600emu::layout::{ClauseOrder, Policy};
use r600emu::program::{Program, Relocation};

use super::{apply_finalizer, assemble_template, format_outline};

fn with_pop_folding(is_enabled: bool) -> Options {
    Options { fold_pops: Some(is_enabled), ..Options::default() }
}

fn with_clause_merging(is_enabled: bool) -> Options {
    Options { merge_clauses: Some(is_enabled), ..Options::default() }
}

/// A program with AMD's shared pops, a jump table, a call, a fetch, reserved bits and an
/// unreachable end.
const MIXED: &str = "ALU_PUSH_BEFORE: NO_BARRIER | TEST | JUMP ADDR(table) POP_CNT(1) VALID_PIX
    TEX: | SAMPLE R1, R0.xy00, t0, s0
    ALU_PUSH_BEFORE: | TEST | JUMP ADDR(table) POP_CNT(2) | ALU: | WORK | ALU_POP2_AFTER: | WORK
    table: | JUMPTABLE ADDR(past) | JUMP ADDR(past) COND(1) | JUMP ADDR(end) COND(1)
    past: | CALL ADDR(routine) | .cf 0x8000000008000000
    end: | EXP_DONE: PIX0, R1.xyzw END_OF_PROGRAM | NOP END_OF_PROGRAM
    routine: | ALU_PUSH_BEFORE: | TEST | ALU_POP_AFTER: | WORK | RETURN";

#[test]
fn splitting_and_rejoining_restores_every_word_in_each_order() {
    for order in ClauseOrder::ALL {
        let options = Options { order: Some(order), ..Options::default() };
        let mut original = apply_finalizer(&assemble_template("cypress", MIXED), options);
        original.words.extend([0, 0x1234]);
        let split = apply_finalizer(&original, Policy::Always);
        assert_eq!(
            format_outline(&split),
            "PUSH@1/0 ALU JUMP@9/1 TEX PUSH@5/0 ALU JUMP@9/2 ALU ALU_POP2_AFTER \
             JUMPTABLE@12/0 JUMP@12/0 JUMP@14/0 CALL@16/0 NOP EXPORT_DONE NOP \
             PUSH@17/0 ALU ALU_POP_AFTER RETURN"
        );
        assert_eq!(apply_finalizer(&split, Policy::None), original, "{order}");
    }
}

#[test]
fn clause_orders_match_their_compilers() {
    let text = "ALU: | WORK | TEX: | SAMPLE R1, R0.xy00, t0, s0 | ALU: | WORK | ALU: | WORK | END_OF_PROGRAM";
    for (order, starts) in
        ClauseOrder::ALL.into_iter().zip([[8, 6, 9, 10], [5, 6, 8, 9], [32, 48, 33, 34]])
    {
        let options = Options { order: Some(order), ..Options::default() };
        let result = apply_finalizer(&assemble_template("rv770", text), options);
        let clauses = result.control_flow().filter_map(|(_, inst)| inst.clause());
        assert_eq!(clauses.map(|slots| slots.start).collect::<Vec<_>>(), starts, "{order}");
    }
}

#[test]
fn explicit_clause_addresses_persist_until_an_instruction_changes() {
    let text = "ALU_PUSH_BEFORE: ADDR(20) | TEST | ALU_POP_AFTER: ADDR(9) | WORK | END_OF_PROGRAM";
    let mut original = assemble_template("cypress", text);
    assert_eq!(apply_finalizer(&original, Policy::Safe).words, original.words);
    assert_eq!(apply_finalizer(&original, Policy::Always).words.len(), 6);
    original.words[15] = 1;
    assert_eq!(apply_finalizer(&original, Policy::Safe).words, original.words);
    assert_eq!(get_error_code(&original), Code::UncoveredSlots);
}

#[test]
fn pops_unfold_and_fold_but_not_past_a_jump_target() {
    let text = "ALU_PUSH_BEFORE: | TEST | ALU_PUSH_BEFORE: | TEST | ALU_PUSH_BEFORE: | TEST
        JUMP ADDR(outer) POP_CNT(2) | ALU_POP2_AFTER: | WORK
        outer: | POP ADDR(end) POP_CNT(1) | end: | END_OF_PROGRAM";
    let original = apply_finalizer(&assemble_template("cypress", text), Policy::Safe);
    let unfolded = apply_finalizer(&original, with_pop_folding(false));
    assert!(format_outline(&unfolded).ends_with("JUMP@6/2 ALU POP@6/2 POP@7/1 NOP"));
    assert_eq!(apply_finalizer(&unfolded, Policy::Safe), unfolded);
    assert_eq!(apply_finalizer(&unfolded, with_pop_folding(true)), original);
}

fn try_merge_clauses(first: &str, second: &str) -> Option<Program> {
    let text = format!("{first} | {second} | END_OF_PROGRAM");
    Some(apply_finalizer(&assemble_template("cypress", &text), with_clause_merging(true)))
        .filter(|merged| format_outline(merged) == "ALU NOP")
}

#[test]
fn clauses_merge_when_their_locks_agree() {
    let merge_locks = |first, second| {
        let merged =
            try_merge_clauses(&format!("ALU: {first} | WORK"), &format!("ALU: {second} | WORK"))?;
        Some(merged.cf(0)?.locks().map(|KcacheLock { bank, mode, line }| (bank, mode, line)))
    };
    assert_eq!(
        merge_locks("KCACHE0(CB1:0-15)", "KCACHE1(CB2:16-31)"),
        Some([(1, 1, 0), (2, 1, 1)])
    );
    assert_eq!(merge_locks("KCACHE0(CB1:0-31)", "KCACHE0(CB1:0-15)"), Some([(1, 2, 0), (0, 0, 0)]));
    assert_eq!(merge_locks("KCACHE0(CB1:0-15)", "KCACHE0(CB2:0-15)"), None);
    assert_eq!(merge_locks("KCACHE0(CB1:0-15)", "KCACHE0(CB1:16-31)"), None);
}

#[test]
fn clauses_are_not_merged_across_a_significant_boundary() {
    let format_clause = |count| "ALU:".to_owned() + &"| WORK".repeat(count);
    let predicate = "ALU: | PRED_SETGT_INT ____, R0.x, 0 UPDATE_PRED";
    assert!(try_merge_clauses(&format_clause(64), &format_clause(64)).is_some());
    assert!(try_merge_clauses(predicate, &format!("{predicate} | WORK PRED_SEL(3)")).is_some());
    for (first, second) in [
        (&*format_clause(64), &*format_clause(65)),
        ("ALU: | TEST", "ALU: | WORK"),
        ("ALU: | KILLGT ____, R0.x, 0", "ALU: | WORK"),
        ("ALU: | GROUP_BARRIER ____", "ALU: | WORK"),
        ("ALU: | GROUP_SEQ_END ____", "ALU: | WORK"),
        ("ALU: | SET_MODE ____ SRC0_SEL(3)", "ALU: | WORK"),
        ("ALU: WHOLE_QUAD_MODE | WORK", "ALU: | WORK"),
        (predicate, "ALU: | WORK PRED_SEL(3)"),
        ("ALU: | MOVA_INT ____, R0.x | MOV R1[AR.x].x, 1", "ALU: | WORK"),
    ] {
        assert_eq!(try_merge_clauses(first, second), None, "{first} and {second}");
    }
}

#[test]
fn condition_is_split_off_with_the_groups_that_forward_to_it() {
    let text =
        "ALU_PUSH_BEFORE: | WORK | WORK | WORK | PRED_SETGT_INT ____, PV.x, 0 UPDATE_EXEC_MASK
        ALU_POP_AFTER: | WORK | END_OF_PROGRAM";
    let original = apply_finalizer(&assemble_template("cypress", text), Policy::Safe);
    let split = apply_finalizer(&original, with_clause_merging(false));
    assert_eq!(format_outline(&split), "ALU ALU_PUSH_BEFORE ALU_POP_AFTER NOP");
    assert_eq!(split.cf(1).unwrap().clause().unwrap().len(), 2);
    assert_eq!(apply_finalizer(&split, with_clause_merging(true)), original);
}

#[test]
fn condition_is_not_split_from_its_rounding_mode() {
    let text = "ALU_PUSH_BEFORE: | SET_MODE ____ SRC0_SEL(4) | WORK | TEST
        ALU_POP_AFTER: | WORK | END_OF_PROGRAM";
    let split = apply_finalizer(&assemble_template("cypress", text), with_clause_merging(false));
    assert_eq!(format_outline(&split), "ALU_PUSH_BEFORE ALU_POP_AFTER NOP");
}

#[test]
fn relocations_follow_their_literals() {
    let text = "ALU: | MOV R1.x, 0x111 | ALU_PUSH_BEFORE: | MOV R1.y, 0x222
        PRED_SETGT_INT ____, R0.x, 0x333 UPDATE_EXEC_MASK | ALU_POP_AFTER: | WORK | END_OF_PROGRAM";
    let find_relocations = |program: &Program| -> Vec<Relocation> {
        let slot = |value| program.words.iter().position(|&word| word == u64::from(value)).unwrap();
        let relocation =
            |offset| Relocation { dword: 2 * slot(offset), symbol: "table".into(), offset };
        [0x111, 0x222, 0x333].map(relocation).into()
    };
    let mut original = assemble_template("cypress", text);
    original.relocations = find_relocations(&original);
    let amd = Options { order: Some(ClauseOrder::Amd), ..Options::default() };
    for options in
        [Policy::Always.into(), with_clause_merging(true), with_clause_merging(false), amd]
    {
        let moved = apply_finalizer(&original, options);
        assert_ne!(moved.words, original.words);
        assert_eq!(moved.relocations, find_relocations(&moved));
    }
}

fn get_error_code(program: &Program) -> Code {
    match finalize_program(program, &Policy::Always.into()) {
        Err(FinalizeError::InvalidStructure(findings)) => findings[0].code,
        other => panic!("{other:?}"),
    }
}

#[test]
fn invalid_control_flow_is_rejected() {
    let push = "ALU_PUSH_BEFORE: | TEST";
    for (text, code) in [
        (format!("{push} | END_OF_PROGRAM"), Code::EndInBranch),
        (format!("{push} | ALU_POP2_AFTER: | WORK | END_OF_PROGRAM"), Code::StackUnderflow),
        (
            format!("{push} | JUMP ADDR(on) | ALU_POP_AFTER: | WORK | on: | END_OF_PROGRAM"),
            Code::StackMismatch,
        ),
        ("JUMP ADDR(99) | END_OF_PROGRAM".to_owned(), Code::BadTarget),
        ("ALU: | WORK".to_owned(), Code::MissingEnd),
    ] {
        assert_eq!(get_error_code(&assemble_template("cypress", &text)), code, "{text}");
    }
    let mut truncated = assemble_template("cypress", "ALU: | WORK | WORK | END_OF_PROGRAM");
    truncated.words.pop();
    assert_eq!(get_error_code(&truncated), Code::ClauseLayout);
}
