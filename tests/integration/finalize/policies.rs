//! The pushes that each policy splits, and the stack size that it declares.

use r600emu::check::check;
use r600emu::chip::CHIPS;
use r600emu::finalize::{FinalizeError, Options, finalize_program};
use r600emu::layout::Policy;
use r600emu::program::Program;
use r600emu::stack::{Rule, Verdict};

use super::{apply_finalizer, assemble_template, format_outline};

/// Assembles `loop_count` nested loops around `push_count` nested ifs, with no push split.
fn assemble_nesting(chip: &str, loop_count: usize, push_count: usize) -> Program {
    let open = "loop { |".repeat(loop_count) + &"if PRED_SETGT_INT R0.x, 0 { |".repeat(push_count);
    let close = "} |".repeat(push_count) + &"break | } |".repeat(loop_count);
    assemble_template(chip, &format!(".policy none | {open} ALU: | WORK | {close} END_OF_PROGRAM"))
}

fn get_size_and_splits(program: &Program, policy: Policy) -> (u32, usize) {
    let result = finalize_program(program, &policy.into()).unwrap();
    (result.program.stack_size.unwrap(), result.split_count)
}

/// Returns the cells of one row of `sizes.txt` for `policy`.
fn format_size_row(chip: &str, loop_count: usize, policy: Policy) -> Vec<String> {
    let mut outer_split_count = 0;
    let cell = |push_count| {
        let (size, splits) =
            get_size_and_splits(&assemble_nesting(chip, loop_count, push_count), policy);
        let innermost_is_split = splits > std::mem::replace(&mut outer_split_count, splits);
        format!("{size}{}", if innermost_is_split { "s" } else { "" })
    };
    (0..=10).map(cell).collect()
}

#[test]
fn llvm_and_mesa_policies_match_the_compilers() {
    let mut cell_count = 0;
    for line in
        include_str!("../../data/finalize/sizes.txt").lines().filter(|line| !line.starts_with('#'))
    {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let loop_count = fields[1].parse().unwrap();
        for chip in fields[0].split(',') {
            let (mut llvm, mesa) = (
                format_size_row(chip, loop_count, Policy::Llvm),
                format_size_row(chip, loop_count, Policy::Mesa),
            );
            if loop_count > 0 {
                llvm[0] = "-".to_owned();
            }
            let actual: Vec<String> =
                llvm.iter().zip(mesa).map(|(a, b)| format!("{a}/{b}")).collect();
            assert_eq!(actual, fields[2..], "{chip} with {loop_count} loops");
            cell_count += actual.len();
        }
    }
    assert_eq!(cell_count, 11 * 4 * 11);
}

#[test]
fn compilers_agree_and_never_split_on_the_other_chips() {
    for chip in ["r600", "rv670", "rv770", "juniper", "cypress"] {
        for loop_count in 0..=3 {
            let llvm = format_size_row(chip, loop_count, Policy::Llvm);
            assert_eq!(llvm, format_size_row(chip, loop_count, Policy::Mesa));
            assert!(!llvm.concat().contains('s'));
        }
    }
}

#[test]
fn each_policy_has_its_own_cost() {
    let costs =
        Policy::ALL.map(|policy| get_size_and_splits(&assemble_nesting("barts", 0, 9), policy));
    assert_eq!(costs, [(3, 0), (3, 6), (3, 3), (3, 4), (3, 9), (3, 7)]);
    let sizes =
        Policy::ALL.map(|policy| get_size_and_splits(&assemble_nesting("cedar", 2, 1), policy).0);
    assert_eq!(sizes, [5, 3, 3, 5, 5, 5]);
}

#[test]
fn llvm_policy_depends_on_frame_order() {
    let count_splits = |blocks: [&str; 4]| {
        let open = blocks.join(" { |").replace("if", "if PRED_SETGT_INT R0.x, 0");
        let text = format!("{open} {{ | break | {} END_OF_PROGRAM", "} |".repeat(4));
        get_size_and_splits(&assemble_template("barts", &text), Policy::Llvm).1
    };
    assert_eq!(
        (count_splits(["loop", "if", "if", "if"]), count_splits(["if", "if", "loop", "if"])),
        (1, 0)
    );
}

#[test]
fn safe_policy_uses_the_minimum_safe_stack_on_every_chip() {
    for chip in CHIPS {
        let undersized = Program { stack_size: Some(1), ..assemble_nesting(chip.name, 2, 9) };
        assert_eq!(check(&undersized, None).verdict, Verdict::Violation, "{chip}");
        let repaired = apply_finalizer(&undersized, Policy::Safe);
        assert_eq!(check(&repaired, None).verdict, Verdict::Safe, "{chip}");
        let smaller = Program { stack_size: repaired.stack_size.map(|size| size - 1), ..repaired };
        assert_ne!(check(&smaller, None).verdict, Verdict::Safe, "{chip}");
    }
}

#[test]
fn rule_overrides_the_policy_stack_size() {
    let options = Options { rule: Some(Rule::Manual), ..Policy::Llvm.into() };
    assert_eq!(apply_finalizer(&assemble_nesting("cypress", 0, 3), options).stack_size, Some(2));
}

#[test]
fn only_llvm_sets_a_pop_count_on_a_split_push() {
    for (policy, pops) in [(Policy::Llvm, 1), (Policy::Mesa, 0), (Policy::Safe, 0)] {
        let outline = format_outline(&apply_finalizer(&assemble_nesting("cayman", 2, 1), policy));
        assert!(outline.contains(&format!(" PUSH@3/{pops} ALU JUMP@6/1 ")), "{outline}");
    }
}

#[test]
fn subroutine_is_split_and_sized_for_its_deepest_caller() {
    let text = "CALL ADDR(routine) | loop { | loop { | CALL ADDR(routine) | break | } | break | }
        END_OF_PROGRAM | routine: | ALU_PUSH_BEFORE: | TEST | ALU_POP_AFTER: | WORK | RETURN";
    let result = apply_finalizer(&assemble_template("cayman", text), Policy::Mesa);
    assert!(format_outline(&result).ends_with("END PUSH@10/0 ALU ALU_POP_AFTER RETURN"));
    assert_eq!(result.stack_size, Some(3));
}

#[test]
fn mesa_splits_a_push_with_a_prefix_and_keeps_the_prefix_on_the_clause() {
    let text = "JUMP ADDR(on) | ALU: | WORK | on: | ALU_EXTENDED | ALU_PUSH_BEFORE: | TEST
        ALU_POP_AFTER: | WORK | END_OF_PROGRAM";
    let original = assemble_template("cypress", text);
    let split = apply_finalizer(&original, Policy::Mesa);
    assert_eq!(format_outline(&split), "JUMP@2/0 ALU PUSH@3/0 ALU_EXTENDED ALU ALU_POP_AFTER NOP");
    assert_eq!(apply_finalizer(&split, Policy::Safe).words, original.words);
}

#[test]
fn stack_size_over_255_is_rejected() {
    let finalize_at_depth = |depth| {
        let (pushes, pops) = ("ALU_PUSH_BEFORE: | TEST |", "ALU_POP_AFTER: | WORK |");
        let text = pushes.repeat(depth) + &pops.repeat(depth) + "END_OF_PROGRAM";
        finalize_program(&assemble_template("cypress", &text), &Options::default())
    };
    assert_eq!(finalize_at_depth(1019).unwrap().program.stack_size, Some(255));
    assert!(matches!(finalize_at_depth(1020), Err(FinalizeError::StackTooLarge(256))));
}

#[test]
fn mesa_reserves_a_stack_entry_for_a_fetch_shader() {
    let shader = assemble_template("cypress", ".stage fetch | RETURN");
    assert_eq!(
        [Policy::Mesa, Policy::Safe].map(|policy| get_size_and_splits(&shader, policy).0),
        [1, 0]
    );
}
