//! The passes that move the instructions of a kernel.

use r600emu::finalize::{Options, finalize_program};
use r600emu::layout::{Pass, PassSet};
use r600emu::program::Program;
use r600emu::prove::Proof;

use super::{assemble_template, format_outline};

/// Assembles a kernel, in which `LOAD R1.x___, R0.x` is a fetch clause and `STORE [R1], R0` a RAT write.
pub fn assemble_kernel(chip: &str, gpr_count: u32, template: &str) -> Program {
    let store_op = if chip == "cayman" { "STORE_DWORD" } else { "STORE_RAW" };
    let expand_statement = |statement: &str| match statement.trim().split_once(' ') {
        Some(("LOAD", operands)) => format!(
            "TEX: | VFETCH {operands}, b1 DATA_FORMAT(13) NUM_FORMAT(INT) FETCH_TYPE(NO_INDEX_OFFSET)"
        ),
        Some(("STORE", operands)) => {
            format!("MEM_RAT_CACHELESS: {store_op} RAT0{}", operands.replace(']', "].x___"))
        }
        _ => statement.to_owned(),
    };
    let body = template.split('|').map(expand_statement).collect::<Vec<_>>().join("|");
    assemble_template(
        chip,
        &format!(".stage compute | .gprs {gpr_count} | {body} | END_OF_PROGRAM"),
    )
}

#[track_caller]
fn optimize_program(program: &Program, excluded: &[Pass]) -> String {
    let options = Options { passes: PassSet::from_excluded(excluded), ..Options::default() };
    let result = finalize_program(program, &options).unwrap();
    assert_eq!((result.proof, result.omitted_passes), (Proof::Equivalent, vec![]));
    assert_eq!(result.program.gprs, program.gprs);
    format_outline(&result.program).replace("MEM_RAT_CACHELESS", "STORE")
}

#[track_caller]
fn optimize_kernel(template: &str) -> String {
    optimize_program(&assemble_kernel("cypress", 4, template), &[])
}

const FIRST_LOAD: &str =
    "ALU: | ADD_INT R2.x, R0.x, 4 | LOAD R2.x___, R2.x | ALU: | MOV R3.x, R2.x";
const SUM: &str = "LOAD R2.x___, R2.x | ALU: | ADD_INT R3.x, R3.x, R2.x | STORE [R1], R3";

#[test]
fn independent_fetches_share_a_clause_despite_a_common_register() {
    let mut kernel =
        assemble_kernel("cypress", 4, &format!("{FIRST_LOAD} | ADD_INT R2.x, R0.x, 8 | {SUM}"));
    assert_eq!(optimize_program(&kernel, &[]), "ALU TEX ALU STORE");
    let unchanged = "ALU TEX ALU TEX ALU STORE";
    assert_eq!(optimize_program(&kernel, &[Pass::ScheduleBlocks]), unchanged);
    // The final registers of another stage are results.
    kernel.stage = None;
    assert_eq!(optimize_program(&kernel, &[]), unchanged);
}

#[test]
fn fetch_waits_for_its_address_and_for_stores_and_barriers() {
    for (statements, expected) in [
        ("ADD_INT R2.x, R2.x, 8", "ALU TEX ALU TEX ALU STORE"),
        ("ADD_INT R2.x, R0.x, 8 | STORE [R0], R0", "ALU TEX STORE TEX ALU STORE"),
        ("ADD_INT R2.x, R0.x, 8 | GROUP_BARRIER ____", "ALU TEX ALU TEX ALU STORE"),
        ("ADD_INT R2.x, R0.x, 8 | LDS_WRITE ____, R0.x, R3.x", "ALU TEX ALU STORE"),
    ] {
        assert_eq!(optimize_kernel(&format!("{FIRST_LOAD} | {statements} | {SUM}")), expected);
    }
}

#[test]
fn relative_addressing_prevents_all_motion() {
    let indexed = "MOVA_INT ____, R0.y | MOV R3.y, R0[AR.x].z";
    let outline =
        optimize_kernel(&format!("{FIRST_LOAD} | {indexed} | ADD_INT R2.x, R0.x, 8 | {SUM}"));
    assert_eq!(outline, "ALU TEX ALU TEX ALU STORE");
}

#[test]
fn loop_is_rotated_unless_its_head_writes_a_result() {
    let format_kernel = |result| {
        format!(
            "ALU: | MOV R3.x, 0 | loop {{ | ADD_INT R0.x, R0.x, 4 | LOAD R2.x___, R0.x | ALU: | \
             ADD_INT R3.x, R3.x, R2.x | ADD_INT R0.y, R0.y, -1 | \
             if PRED_SETE_INT R0.y, 0 {{ break }} | }} | STORE [R1], {result}"
        )
    };
    for (chip, result, expected) in [
        ("cypress", "R3", "ALU LOOP_START_DX10@5/0 TEX ALU_BREAK LOOP_END@2/0 STORE"),
        ("cayman", "R3", "ALU LOOP_START_DX10@5/0 TEX ALU LOOP_END@2/0 STORE END"),
        ("cypress", "R0", "ALU LOOP_START_DX10@6/0 ALU TEX ALU_BREAK LOOP_END@2/0 STORE"),
    ] {
        assert_eq!(
            optimize_program(&assemble_kernel(chip, 4, &format_kernel(result)), &[]),
            expected
        );
    }
}

#[test]
fn clause_is_hoisted_only_into_free_slots_and_dead_registers() {
    let format_kernel = |head| {
        format!(
            "ALU: | ADD_INT R0.y, R0.y, 1 | if PRED_SETE_INT R0.y, 0 {{ | {head} | \
             LOAD R3.x___, R2.x | }} | STORE [R1], R3"
        )
    };
    let hoisted = optimize_kernel(&format_kernel("ADD_INT R2.x, R0.x, 4"));
    assert_eq!(hoisted, "ALU_PUSH_BEFORE JUMP@4/1 TEX POP@4/1 STORE");
    for (head, expected) in [
        (
            "ADD_INT R2.x, R0.x, 4 | ADD_INT R2.x, R2.x, R2.x | ADD_INT R2.x, R2.x, R2.x",
            "ALU_PUSH_BEFORE JUMP@5/1 ALU TEX POP@5/1 STORE",
        ),
        (
            "ADD_INT R1.x, R0.x, 4 | MOV R2.x, R1.x",
            "ALU_PUSH_BEFORE JUMP@5/1 ALU TEX POP@5/1 STORE",
        ),
    ] {
        assert_eq!(optimize_kernel(&format_kernel(head)), expected, "{head}");
    }
}

#[test]
fn jump_over_a_store_or_a_loop_is_omitted() {
    let format_kernel = |body| format!("if PRED_SETE_INT R0.y, 0 {{ | {body} | }}");
    assert_eq!(optimize_kernel(&format_kernel("STORE [R1], R0")), "ALU STORE");
    assert_eq!(
        optimize_kernel(&format_kernel("loop i1 { | STORE [R1], R0 | }")),
        "ALU LOOP_START@4/0 STORE LOOP_END@2/0 NOP"
    );
}

#[test]
fn break_after_predicated_code_is_fused() {
    let template = "loop { | PRED_SETE_INT ____, R0.y, 0 UPDATE_PRED | MOV R0.x, 1 PRED_SEL_ONE | \
                    if PRED_SETE_INT R0.x, 0 { break } | } | STORE [R1], R0";
    for (chip, expected) in [
        ("cypress", "LOOP_START_DX10@4/0 ALU ALU_BREAK LOOP_END@1/0 STORE"),
        ("cayman", "LOOP_START_DX10@3/0 ALU LOOP_END@1/0 STORE END"),
    ] {
        assert_eq!(optimize_program(&assemble_kernel(chip, 2, template), &[]), expected);
    }
}
