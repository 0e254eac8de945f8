//! The rewrites of `finalize --optimize`, and the chips on which each applies.

use r600emu::finalize::{Options, finalize_program};
use r600emu::layout::{Pass, PassSet};
use r600emu::program::ChipKnown;
use r600emu::prove::Proof;

use super::{apply_finalizer, assemble_template, format_outline};

const FETCH: &str = "TEX: | SAMPLE R1, R0.xy00, t0, s0";
const IF: &str = "if PRED_SETGT_INT R0.x, 0 {";

/// Returns the outline of the optimised `template`, in which `IF` and `FETCH` are those constants.
#[track_caller]
fn optimize_template(chip: &str, template: &str, excluded: &[Pass]) -> String {
    let text = format!("{template} | END_OF_PROGRAM").replace("IF", IF).replace("FETCH", FETCH);
    let options = Options { passes: PassSet::from_excluded(excluded), ..Options::default() };
    let result = finalize_program(&assemble_template(chip, &text), &options).unwrap();
    assert_eq!((result.proof, result.omitted_passes), (Proof::Equivalent, vec![]));
    format_outline(&result.program)
}

#[test]
fn final_break_becomes_a_clause_where_that_is_safe() {
    let template = "loop { | FETCH | IF break } | }";
    let unchanged =
        "LOOP_START_DX10@7/0 TEX ALU_PUSH_BEFORE JUMP@6/1 LOOP_BREAK@6/0 POP@6/1 LOOP_END@1/0 NOP";
    for (chip, expected) in [
        ("cypress", "LOOP_START_DX10@4/0 TEX ALU_BREAK LOOP_END@1/0 NOP"),
        ("cayman", "LOOP_START_DX10@4/0 TEX ALU LOOP_END@1/0 END"),
        ("barts", unchanged),
    ] {
        assert_eq!(optimize_template(chip, template, &[]), expected, "{chip}");
    }
    assert_eq!(optimize_template("cypress", template, &[Pass::LoopExits]), unchanged);
    // A float comparison has no complement.
    assert_eq!(
        optimize_template("cypress", "loop { | FETCH | if PRED_SETGT R0.x, 0 { break } | }", &[]),
        unchanged
    );

    let mut program = assemble_template(
        "cypress",
        "loop { | if PRED_SETE_INT R0.x, 0 { break } | } | END_OF_PROGRAM",
    );
    program.chip_known = ChipKnown::IsaOnly;
    assert!(
        !format_outline(&apply_finalizer(&program, Options::with_all_passes()))
            .contains("ALU_BREAK")
    );
}

#[test]
fn early_break_keeps_a_jump_over_the_body() {
    let outline = optimize_template("rv770", "loop { | IF break } | FETCH | }", &[]);
    assert_eq!(outline, "LOOP_START_DX10@5/0 ALU_BREAK JUMP@4/0 TEX LOOP_END@1/0 NOP");
}

#[test]
fn tail_branches_share_the_frame_of_their_parent() {
    let nest = "IF | IF | FETCH | } | }";
    assert_eq!(optimize_template("barts", nest, &[]), "ALU JUMP@5/0 ALU JUMP@5/0 TEX NOP");
    let shader = format!("{nest} | EXP_DONE: PIX0, R1.xyzw");
    assert_eq!(
        optimize_template("barts", &shader, &[]),
        "ALU_PUSH_BEFORE JUMP@6/1 ALU JUMP@6/1 TEX POP@6/1 EXPORT_DONE"
    );
    assert_eq!(
        optimize_template("barts", &shader, &[Pass::TailBranches]),
        "ALU_PUSH_BEFORE JUMP@6/1 ALU_PUSH_BEFORE JUMP@6/2 TEX POP@6/2 EXPORT_DONE"
    );
}

#[test]
fn branch_before_an_else_keeps_its_push() {
    let outline = optimize_template("cayman", "IF | IF | FETCH | } | } else { | FETCH | }", &[]);
    assert_eq!(outline.matches("ALU_PUSH_BEFORE").count(), 2, "{outline}");
}

#[test]
fn short_arms_lose_their_jumps() {
    let preamble = format!("ALU: | {}", "WORK | ".repeat(50));
    let template = &format!("{preamble} IF | WORK | }} else {{ | MOV R1.x, 0 | }} | FETCH");
    assert_eq!(
        optimize_template("latte", template, &[]),
        "ALU_PUSH_BEFORE ALU_ELSE_AFTER ALU_POP_AFTER TEX"
    );
    assert_eq!(
        optimize_template("cypress", template, &[]),
        "ALU_PUSH_BEFORE ALU ELSE@4/1 ALU_POP_AFTER TEX"
    );
    for body in ["GROUP_BARRIER ____", "WORK | WORK"] {
        let outline =
            optimize_template("cypress", &format!("{preamble} IF | {body} | }} | FETCH"), &[]);
        assert_eq!(outline, "ALU_PUSH_BEFORE JUMP@3/1 ALU_POP_AFTER TEX");
    }
}

#[test]
fn pass_is_omitted_if_its_result_is_not_proved() {
    let text = "ALU: | MOV R2.x, TIME_LO | ALU: | WORK | END_OF_PROGRAM";
    let program = assemble_template("cypress", text);
    let result = finalize_program(&program, &Options::with_all_passes()).unwrap();
    let omitted: Vec<_> = result.omitted_passes.iter().map(|omitted| omitted.pass).collect();
    assert_eq!((omitted, result.program.words), (vec![Pass::MergeClauses], program.words));
}
