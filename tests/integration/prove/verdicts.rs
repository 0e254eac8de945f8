//! The verdict for each kind of difference between two layouts.

use r600emu::check::check;
use r600emu::finding::Code;
use r600emu::prove::{Choice, Proof, UnknownReason, prove_equivalence};

use crate::finalize::assemble_template;

/// Compares two programs that `END_OF_PROGRAM` completes.
fn prove_templates(chip: &str, templates: [&str; 2]) -> Proof {
    let [first, second] =
        templates.map(|text| assemble_template(chip, &format!("{text} | END_OF_PROGRAM")));
    prove_equivalence(&first, &second)
}

/// Compares the two programs in which `$` is replaced by each of `variants`.
fn prove_variants(chip: &str, template: &str, variants: [&str; 2]) -> Proof {
    let [first, second] = variants.map(|variant| template.replace('$', variant));
    prove_templates(chip, [&first, &second])
}

/// An if with the body `body`, and `$` in the position of its jump.
fn format_branch(body: &str) -> String {
    format!("ALU_PUSH_BEFORE: | TEST | $ | {body} | POP ADDR(end) POP_CNT(1) | end:")
}

const OPTIONAL_JUMP: [&str; 2] = ["JUMP ADDR(end) POP_CNT(1)", ""];

#[test]
fn jump_is_optional_unless_it_skips_an_action_of_the_whole_wavefront() {
    for (body, expected) in [
        ("ALU: | WORK", "equivalent"),
        ("TEX: | SAMPLE R1, R0.xy00, t0, s0", "equivalent"),
        ("ALU: WHOLE_QUAD_MODE | WORK", "equivalent"),
        ("ALU: | GROUP_BARRIER ____", "different"),
        ("EMIT_VERTEX", "different"),
        ("EXP_DONE: PIX0, R1.xyzw", "different"),
    ] {
        let proof = prove_variants("cypress", &format_branch(body), OPTIONAL_JUMP);
        assert_eq!(proof.get_verdict(), expected, "{body}: {proof:?}");
    }
}

#[test]
fn valid_pixel_jump_differs_only_in_a_pixel_shader() {
    let variants = ["JUMP ADDR(end) POP_CNT(1) VALID_PIX", ""];
    for (stage, expected) in [("pixel", "different"), ("compute", "equivalent")] {
        let template = format!(".stage {stage} | {}", format_branch("ALU: | WORK"));
        assert_eq!(prove_variants("rv770", &template, variants).get_verdict(), expected);
    }
}

#[test]
fn counterexample_has_the_fewest_lanes_and_the_branch_outcome() {
    let template = "ALU_PUSH_BEFORE: | TEST | JUMP ADDR($) POP_CNT(1) | ALU_POP_AFTER: | WORK
        right: | ALU: | MOV R2.x, 0 | wrong:";
    let Proof::Different(counterexample) = prove_variants("cypress", template, ["right", "wrong"])
    else {
        panic!("the jump skips a clause");
    };
    let choices: Vec<_> =
        counterexample.segments.iter().flat_map(|segment| &segment.choices).collect();
    assert_eq!(choices, [&Choice::Condition { cf: 0, kept: vec![], removed: vec![0] }]);
    assert_eq!((counterexample.lane_count, counterexample.addresses), (1, [3, 4]));
}

#[test]
fn difference_that_needs_another_lane_is_found() {
    // A single lane skips the second clause whether or not the pop precedes it.
    let template = "ALU_PUSH_BEFORE: | TEST | JUMP ADDR(end) POP_CNT(1) | $ | end:";
    let variants = [
        "ALU: | WORK | ALU_POP_AFTER: | MOV R2.x, 0",
        "ALU_POP_AFTER: | WORK | ALU: | MOV R2.x, 0",
    ];
    let Proof::Different(counterexample) = prove_variants("cypress", template, variants) else {
        panic!("the pop has moved");
    };
    assert_eq!(counterexample.lane_count, 2);
}

#[test]
fn clause_break_needs_the_inverted_condition() {
    let branching = "loop { | if PRED_SETGT_INT R0.x, R0.y { | break | } | WORK | }";
    for (condition, expected) in [
        ("PRED_SETGE_INT ____, R0.y, R0.x", "equivalent"),
        ("PRED_SETGT_INT ____, R0.x, R0.y", "different"),
        ("PRED_SETGE_INT ____, R0.x, R0.y", "unknown"),
    ] {
        for (chip, op, modifier) in [("cypress", "ALU_BREAK", ""), ("cayman", "ALU", "OMOD(1)")] {
            let fused = format!(
                "loop {{ | {op}: | {condition} UPDATE_EXEC_MASK {modifier} | ALU: | WORK | }}"
            );
            assert_eq!(
                prove_templates(chip, [branching, &fused]).get_verdict(),
                expected,
                "{fused}"
            );
        }
    }
}

#[test]
fn clause_boundary_matters_only_where_state_crosses_it() {
    for (first, second, is_equivalent) in [
        ("WORK", "MOV R2.x, R1.x", true),
        ("WORK", "MOV R2.x, PV.x", false),
        ("MOV R127.x, 1", "MOV R2.x, R127.x", false),
        ("PRED_SETE_INT ____, R0.x, 0 UPDATE_PRED", "MOV R2.x, 1 PRED_SEL_ONE", false),
        ("MOVA_INT ____, R0.x", "MOV R2.x, R3[AR.x].x", false),
        ("LDS_READ_RET ____, R0.x", "MOV R2.x, LDS_OQ_A_POP", false),
        ("TEST", "WORK", false),
    ] {
        let proof =
            prove_variants("cypress", &format!("ALU: | {first} | $ | {second}"), ["ALU:", ""]);
        assert_eq!(proof == Proof::Equivalent, is_equivalent, "{first}; {second}: {proof:?}");
    }
}

#[test]
fn constants_are_compared_by_their_location() {
    let template = "ALU: KCACHE0($) | MOV R1.x, KC0[3].x";
    for (lock, is_equivalent) in [("CB0:0-31", true), ("CB1:0-15", false), ("CB0:16-31", false)] {
        let proof = prove_variants("cypress", template, ["CB0:0-15", lock]);
        assert_eq!(proof == Proof::Equivalent, is_equivalent, "{lock}");
    }
}

#[test]
fn loop_and_boolean_constants_are_inputs() {
    let counted_loop = "loop i$ { | WORK | }";
    assert_eq!(prove_variants("rv770", counted_loop, ["0", "1"]).get_verdict(), "different");
    let uniform_branch = "JUMP ADDR(end) COND($) | ALU: | WORK | end:";
    assert_eq!(prove_variants("rv770", uniform_branch, ["2", "3"]).get_verdict(), "different");
    let padded = "JUMP ADDR(end) COND(2) | ALU: | WORK | $ | end:";
    assert_eq!(prove_variants("rv770", padded, ["NOP | NOP", ""]), Proof::Equivalent);
}

#[test]
fn unknown_states_its_reason() {
    use UnknownReason::{DifferentInstructions, DifferentProperty, LimitExceeded, Unsupported};
    let deep_nest =
        format!("$ | {} WORK | {}", "if PRED_SETE_INT R0.x, 0 { |".repeat(200), "} |".repeat(200));
    for (template, variants, expected) in [
        ("ALU: | ADD_INT R1.x, $", ["R0.x, R0.y", "R0.y, R0.x"], DifferentInstructions(0, 0)),
        (".gprs $ | ALU: | WORK", ["2", "3"], DifferentProperty("NUM_GPRS")),
        (
            "ALU: | MOV R1.x, TIME_LO | $",
            ["NOP | NOP", ""],
            Unsupported { cf: 0, feature: "reads the clock" },
        ),
        (&deep_nest, ["NOP | NOP", ""], LimitExceeded("nesting depth")),
    ] {
        assert_eq!(prove_variants("cypress", template, variants), Proof::Unknown(expected));
    }
}

#[test]
fn check_reports_a_lane_that_depends_on_a_jump() {
    let template = "ALU: | TEST | JUMP ADDR($) | ALU: | WORK | right: | REACTIVATE | wrong: | ALU: | WORK | END_OF_PROGRAM";
    for (target, expected) in [("right", vec![]), ("wrong", vec![(Code::LaneDependence, Some(1))])]
    {
        let findings =
            check(&assemble_template("cayman", &template.replace('$', target)), None).findings;
        assert_eq!(
            findings.iter().map(|finding| (finding.code, finding.cf)).collect::<Vec<_>>(),
            expected
        );
    }
}
