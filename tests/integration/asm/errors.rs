//! Invalid assembly produces an error with the correct message and location.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use r600emu::asm::{AsmError, assemble};
use r600emu::chip::Chip;

fn try_assemble(text: &str) -> Result<(), AsmError> {
    assemble(text, Chip::named("cypress").unwrap()).map(drop)
}

#[test]
fn errors_report_message_and_location() {
    // `@` marks the expected location.
    for (marked_text, expected_message) in [
        ("@", "no instruction"),
        ("NOP\n@FOO R1", "no instruction is named `FOO`"),
        ("@MOV R0.x, 1", "put `ALU:` above"),
        ("00 ALU: CNT(2)\n0 x: MOV R0.x, 1\n1 @MOVE R0.x, 1", "no instruction is named `MOVE`"),
        ("ALU:\r\nx: @MOVE R0.x, 1", "an ALU opcode"),
        ("ALU:\nADD R0.x, R1@.y", "source 2 of ADD"),
        ("ALU:\nMOV R0.x, R1.y, @R2.x", "no more operands"),
        ("ALU:\nMOV @R128.x, 1", "at most 127"),
        ("ALU:\nMOV R0.x, @C0.x", "Evergreen has no such operand"),
        ("ALU:\n@t: MOV R0.x, 1", "in slot x"),
        ("ALU:\nMULADD @____, 1, 1, 1", "always writes"),
        ("ALU:\nx: CNDE_INT R0.x, 2, 3, 4\ny: ADD_INT R0.y, 5, @6", "four literals"),
        ("ALU:\nADD R0[AL].x, R1[@AR.x].x, 1", "share one index"),
        ("ALU:\nMOV R0.x, @4294967296", "too large"),
        ("ALU: @CNT(3)\nMOV R0.x, 1", "count is 1"),
        ("@ALU:\nNOP", "cannot be empty"),
        ("ALU: @KCACHE0(CB0:8-23)", "multiple of 16"),
        ("NOP\n@ALU: ADDR(0)\nMOV R0.x, 1", "address 0"),
        (".chip rv770\n@MEM_RAT: RAT0, R0", "R700 has no `MEM_RAT`"),
        (".chip @tahiti", "no chip is named"),
        ("NOP\n@05 NOP", "CF instruction 1"),
        ("JUMP ADDR(@nowhere)", "no label"),
        ("@JUMP", "needs a target"),
        ("POP @POP_CNT(8)", "at most 7"),
        ("a: NOP\n@A: NOP", "another label"),
        ("@loop {\nNOP", "never closed"),
        ("NOP\n@}", "no block"),
        ("@.sampler a, 0\n.program\nNOP", "no instruction"),
        ("; $MODE = 1\nNOP\n@.program\nNOP", "contains only one program"),
        ("@\x1b[1mNOP", "colour code"),
        ("@break", "outside any loop"),
        ("if @ADD R0.x, 1 {", "a condition such as"),
        ("@.at 99999999: 1", "longer than"),
        ("; é\n; $SQ_PGM_RESOURCES_PS.STACK_SIZE = @300\nNOP", "at most 255"),
    ] {
        let (before, after) = marked_text.split_once('@').unwrap();
        let error = try_assemble(&[before, after].concat()).expect_err(marked_text);
        let line = before.rsplit('\n').next().unwrap();
        let expected_location = (before.matches('\n').count() + 1, line.chars().count() + 1);
        assert!(error.message.contains(expected_message), "{marked_text}\n{error}");
        assert_eq!((error.line, error.column), expected_location, "{marked_text}\n{error}");
    }
}

#[test]
fn error_displays_its_source_line() {
    insta::assert_snapshot!(try_assemble("ALU:\n    ADD R0.x, R1.y, R2.q\n").unwrap_err());
}

const SAMPLE: &str = "; $LOOP_VARS[0].value = 1
    a: ALU: KCACHE0(CB0:0-15) CNT(2)
    0 x: MUL*2 R1[AL].x, -|KC0[1].y|, (0x1, 1.0f).x CLAMP
    TEX: ADDR(48)
    SAMPLE R1, R0.xy0x, t0, s0 LOD(1.5) DENORM(x)
    loop { if PRED_SETE R0.x, 1 { break } else { JUMP ADDR(a) } }
    EXP: POS0, R[AL + 1].xy
    .at 90: 0x1, 2
    END_OF_PROGRAM";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn error_in_mutated_text_has_a_valid_line_number(
        start in 0..SAMPLE.len(),
        removed_length in 0..6_usize,
        inserted_text in "(é|4294967295|99999999999999999999|0|\\.|[ -~]|\n){0,2}",
        skip_header: bool,
    ) {
        let mut text = SAMPLE.to_owned();
        text.replace_range(start..SAMPLE.len().min(start + removed_length), &inserted_text);
        let text = if skip_header { text.replacen('$', "", 1) } else { text };
        if let Err(error) = try_assemble(&text) {
            prop_assert!(error.line <= text.lines().count() + 1);
        }
    }
}

#[test]
fn unmodified_sample_assembles() {
    try_assemble(SAMPLE).unwrap();
}

#[test]
fn total_program_size_is_limited() {
    let error =
        try_assemble(&".program\nEND_OF_PROGRAM\n.at 4000000: 1\n".repeat(1000)).unwrap_err();
    assert!(error.message.contains("a file can contain at most") && error.line == 13, "{error}");
}
