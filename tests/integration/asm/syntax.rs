//! The syntax of the assembly language.

use r600emu::asm::{assemble, disassemble, disassemble_with_labels};
use r600emu::chip::Chip;
use r600emu::program::Relocation;

use super::{assemble_text, format_listing};

/// Assembles `text` as an ALU clause and returns the clause's words.
fn assemble_alu_clause(text: &str) -> Vec<u64> {
    assemble_text(&format!("ALU:\n{text}")).words[2..].to_vec()
}

#[test]
fn encodings_match_the_manual() {
    // Derived from the microcode formats in the Evergreen manual.
    assert_eq!(assemble_alu_clause("ADD_INT R1.y, R2.z, 7"), [0x2020_1a10_801f_a802, 7]);
    assert_eq!(assemble_alu_clause("MULADD R1.x, -R2.x, KC0[1].w, 1.0f"), [0x0022_80f9_8190_3002]);
    assert_eq!(assemble_text("JUMP ADDR(5) POP_CNT(1)").words, [0x8280_0001_0000_0005]);
    assert_eq!(
        assemble_text("EXP_DONE: POS1, R2.xy01\nEND_OF_PROGRAM").words,
        [0x9520_0b08_0001_203d]
    );
}

#[test]
fn listing_covers_every_instruction_and_operand_kind() {
    insta::assert_snapshot!(format_listing(
        r#".program "a \"name\""
        .stage cs
        .stack_size 2
        .local_size 64, 2
        .loop_const 3, 0x10
        ALU_EXT: KCACHE2(CB3:16-31)
        ALU_PUSH_BEFORE: KCACHE0(CB0:0-31) NO_BARRIER
            x: MUL_e*2 R1.x, -|R0.y|, 2.5 CLAMP
            y: ADD_INT ____, KC2[3].w, -7 VEC_210
            t: RCP_e R2[AR.x].z, |Param1|.y SCL_122
            ADD R3.w, PV.x, PS PRED_SEL_ONE
            LDS_WRITE2 ____, R1.x, 1, -1 OFFSET(5)
            GROUP_BARRIER
        JUMP ADDR(done) POP_CNT(1) CND(BOOL)
        TEX: VALID_PIX
            SAMPLE R1.xy__, R0[AL].xy0x, t2, s1 DENORM(XY) XOFFSET(-0.5) LOD(1.0)
            VFETCH R2.x001, R0.y, b1 FETCH_TYPE(NO_INDEX_OFFSET)
                OFFSET(16) NUM_FORMAT(INT)
        POP POP_CNT(1)
        done: MEM_SCRATCH: MEM4[R1].xy, R2 ARRAY_SIZE(8)
        MEM_RAT: ADD_RTN RAT1[R3].x, R4 TYPE(3) MARK
        END_OF_PROGRAM
        .at 40: 0x1234"#
    ));
}

#[test]
fn group_numbers_and_ascending_slots_form_groups() {
    let separate_groups = assemble_alu_clause("MOV R1.x, R0.x\nMOV R1.y, R0.x");
    assert_eq!(assemble_alu_clause("0 x: MOV R1.x, R0.x\n1 y: MOV R1.y, R0.x"), separate_groups);
    assert_ne!(assemble_alu_clause("x: MOV R1.x, R0.x\ny: MOV R1.y, R0.x"), separate_groups);
    assert_eq!(
        assemble_alu_clause("y: MOV R1.y, R0.x\nx: MOV R1.x, R0.x"),
        assemble_alu_clause("MOV R1.y, R0.x\nMOV R1.x, R0.x")
    );
}

#[test]
fn group_shares_equal_literals() {
    assert_eq!(
        assemble_alu_clause("x: ADD R1.x, 2.0, -3.0\ny: MOV R1.y, 0x40000000")[2..],
        [0xc040_0000_4000_0000]
    );
}

#[test]
fn label_can_name_the_end() {
    let text = format_listing("JUMP ADDR(out)\nEXP_DONE: PIX0, R0\nout: END_OF_PROGRAM");
    assert!(text.ends_with("01 EXP_DONE: PIX0, R0.xyzw\n02 NOP\nEND_OF_PROGRAM\n"), "{text}");
    assert!(
        format_listing(".chip cayman\nEXP_DONE: PIX0, R0\nEND_OF_PROGRAM").ends_with("01 END\n")
    );
}

#[test]
fn amd_loop_mnemonics_are_accepted() {
    assert_eq!(
        assemble_text(
            "LOOP_DX10 i2 FAIL_JUMP_ADDR(3)\nCONTINUE ADDR(2)\nENDLOOP i2 PASS_JUMP_ADDR(1)"
        ),
        assemble_text(
            "LOOP_START_DX10 ADDR(3) CF_CONST(2)\nLOOP_CONTINUE ADDR(2)\nLOOP_END ADDR(1) CF_CONST(2)"
        )
    );
}

#[test]
fn case_line_endings_and_bom_are_ignored() {
    let text = "top:\nALU: ; note\n  x: ADD R1.x, R0.y, 2.0f\nJUMP ADDR(top)\nEND_OF_PROGRAM\n";
    let variants = [text.to_lowercase(), text.to_uppercase(), text.replace('\n', "\r")];
    for variant in
        variants.into_iter().chain([format!("\u{feff}{}", text.replace('\n', "\r\n\r\n"))])
    {
        assert_eq!(assemble_text(&variant), assemble_text(text), "{variant}");
    }
}

#[test]
fn leading_directives_apply_to_all_programs() {
    let text = ".chip cedar\n.program a\n.gprs 3\nNOP\n.program b\nNOP\nNOP";
    let programs = assemble(text, Chip::named("cypress").unwrap()).unwrap();
    let properties: Vec<_> = programs
        .iter()
        .map(|program| {
            (program.name.as_deref(), program.chip.name, program.gprs, program.words.len())
        })
        .collect();
    assert_eq!(properties, [(Some("a"), "cedar", Some(3), 1), (Some("b"), "cedar", None, 2)]);
}

#[test]
fn structured_statements_set_targets_pops_and_stack_size() {
    insta::assert_snapshot!(format_listing(
        "loop {
            ADD_INT R0.x, R0.x, 1
            if PRED_SETGT_INT R0.x, KC0[0].x KCACHE0(CB1:0-15) { break }
            else if PRED_SETE_INT R0.x, 9 { continue }
            else { MOV R0.y, R0.x }
            loop i1 { MOV R0.z, R0.x }
        }
        END_OF_PROGRAM"
    ));
}

#[test]
fn listing_line_is_found_by_address() {
    let listing =
        disassemble(&assemble_text("NOP\nALU:\nMOV R0.x, 5\nMOV R0.y, R0.x\nEND_OF_PROGRAM"));
    let text = |cf, slot| listing.find(cf, slot).map(|line| listing.lines[line].text.as_str());
    assert_eq!(text(1, None), Some("01 ALU: ADDR(4) CNT(3)"));
    assert!(text(1, Some(6)).unwrap().ends_with("R0.y, R0.x"));
    assert_eq!(text(3, None), None);
}

#[test]
fn integer_literal_is_converted_for_float_operands() {
    assert_eq!(assemble_alu_clause("MUL R0.x, 1, -2"), assemble_alu_clause("MUL R0.x, 1.0, -2.0"));
    assert_eq!(assemble_alu_clause("MOV R0.x, 2")[1], 2);
    assert_eq!(assemble_alu_clause("MULLO_UINT R0.x, R0.x, -2")[1], 0xffff_fffe);
}

#[test]
fn listing_with_labels_can_be_edited() {
    let source =
        |extra| format!("{extra}\nloop {{ if PRED_SETE R0.x, 2 {{ break }} }}\nEND_OF_PROGRAM");
    let text = disassemble_with_labels(&assemble_text(&source(""))).unwrap().to_string();
    assert_eq!(
        assemble_text(&text.replace("LOOP_START", "NOP\nLOOP_START")),
        assemble_text(&source("NOP"))
    );
    assert_eq!(disassemble_with_labels(&assemble_text("JUMP ADDR(1)")), None);
    assert_eq!(disassemble_with_labels(&assemble_text("ALU: ADDR(0) CNT(1)")), None);
}

#[test]
fn relocation_follows_its_literal() {
    let before = assemble_text("ALU:\nADD_INT R0.x, 5, 0x200\n.reloc table, 512, 7");
    let text = disassemble_with_labels(&before).unwrap().to_string();
    let after = assemble_text(&text.replace("ALU:", "ALU:\nMOV R0.y, 1"));
    assert_eq!(after.relocations, [Relocation { dword: 9, symbol: "table".into(), offset: 512 }]);
}
