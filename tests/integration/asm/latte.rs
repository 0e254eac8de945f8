//! Listings written for the Wii U's latte-assembler.

use std::path::Path;

use r600emu::asm::assemble_file;
use r600emu::program::{Convention, Program, Stage};

use super::{assemble_text, format_listing};

fn assemble_pixel_shader(text: &str) -> Program {
    assemble_file(text, Path::new("a.PSH"), None).unwrap().remove(0)
}

#[test]
fn header_and_encoding_match_latte_assembler() {
    let text = r#"
        ; $MODE = "UniformBlock"
        ; $NUM_SPI_PS_INPUT_CNTL = 2
        ; $SPI_PS_IN_CONTROL_0.POSITION_ENA = true
        ; $LOOP_VARS[1].value = 0xFFF
        ; $UNIFORM_BLOCKS[0].offset = 3
        ; $UNIFORM_VARS[0].name = "tint"
        ; $UNIFORM_VARS[0].block = -1
        ; $UNIFORM_VARS[1].name = "turn"
        ; $UNIFORM_VARS[1].type = "mat2x3"
        ; $UNIFORM_VARS[1].block = 0
        ; $SAMPLER_VARS[2].name = "image"
        00 TEX: VALID_PIX
            0  SAMPLE R1, R0.xy0x, t2, s2 LOD(1.0)
        01 ALU: USES_WATERFALL
            1  x: MUL R0.x, 1, -1.0f
               y: MOV R0.y, 0.0f
               z: NOT_INT ____, R1, R2.x
        02 EXP_DONE: PIX0, R0.xy"#;
    let listing = format_listing(text);
    assert_eq!(assemble_text(&listing), assemble_text(text));
    insta::assert_snapshot!(listing);
}

#[test]
fn clause_count_selects_inline_constant_or_literal() {
    let words = |slot_count| {
        assemble_pixel_shader(&format!("00 ALU: CNT({slot_count})\n0 x: MOV R0.x, 1.0f")).words
    };
    assert_eq!((words(1).len(), words(2)[33]), (33, 1.0_f32.to_bits().into()));
}

#[test]
fn file_extension_selects_chip_and_stage() {
    let shader = assemble_pixel_shader("00 TEX:\n0 SAMPLE R0, R0, t0, s0");
    assert_eq!((shader.chip.name, shader.convention), ("latte", Convention::Gx2));
    assert_eq!((shader.stage, shader.stack_size), (Some(Stage::Pixel), Some(0)));
    assert_eq!(shader.cf(0).unwrap().clause(), Some(32..34));
}
