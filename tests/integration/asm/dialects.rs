//! The assembly dialects of AMD's and decaf's listings.

use std::path::Path;

use r600emu::asm::{assemble, assemble_file};
use r600emu::chip::Chip;
use r600emu::program::{Convention, Program, Scalar, Stage};

use super::assemble_text;

fn assemble_with_file_name(text: &str, file_name: &str) -> Program {
    let programs = assemble_file(text, Path::new(file_name), None);
    programs.unwrap_or_else(|error| panic!("{error}")).remove(0)
}

/// Asserts that the two texts in each row, separated by ` == `, assemble to the same words after
/// `prefix`.
fn assert_equivalent(prefix: &str, rows: &str) {
    for row in rows.lines().filter(|row| !row.trim().is_empty()) {
        let (foreign, native) = row.split_once(" == ").unwrap();
        let [foreign, native] =
            [foreign, native].map(|text| assemble_text(&format!("{prefix}\n{text}")));
        assert_eq!(foreign.words, native.words, "{row}");
    }
}

#[test]
fn amd_spellings_match_the_native_ones() {
    assert_equivalent(
        "ALU:",
        "ADD T0.x, -T3.y, |T1.z| == ADD R127.x, -R124.y, |R126.z|
         MOV R0.x, R1.x (p) == MOV R0.x, R1.x PRED_SEL_ONE
         MOV R0.x, R1.x VEC_120 (!p) CLAMP == MOV R0.x, R1.x VEC_120 PRED_SEL_ZERO CLAMP
         ADD R0.x, QA.pop, QB == ADD R0.x, LDS_OQ_A_POP, LDS_OQ_B
         x: LDS_READ2_RET QAB, R0.x, R0.y == x: LDS_READ2_RET ____, R0.x, R0.y
         MOV R0.x, AL == MOV R0.x, LOOP_IDX
         F64_TO_F32 R0.x, R1.y == FLT64_TO_FLT32 R0.x, R1.y",
    );
    assert_equivalent(
        "TEX:",
        "VFETCH R0, R1.y, fc154 MEGA(4) == VFETCH R0, R1.y, b154 USE_CONST_FIELDS MEGA_FETCH MEGA_FETCH_COUNT(3)
         VFETCH R0, R1.x, fc2 FORMAT(32_32_32_32_FLOAT) == VFETCH R0, R1.x, b2 DATA_FORMAT(35)
         VFETCH R0, R1.x, fc2 FORMAT(32) FORMAT_COMP(SIGNED) == VFETCH R0, R1.x, b2 DATA_FORMAT(13) SIGNED
         VFETCH R0, R1.x, fc2 FORMAT(32_32_32_FLOAT) == VFETCH R0, R1.x, b2 DATA_FORMAT(48)
         SAMPLE R0, R1.xy0x, t0, s0 UNNORM(XYZW) == SAMPLE R0, R1.xy0x, t0, s0 DENORM(xyzw)",
    );
    assert_equivalent(
        "",
        "MEM_RAT_CACHELESS_STORE_RAW: RAT(11)[R1].x___, R0, ARRAY_SIZE(4) MARK VPM == MEM_RAT_CACHELESS: STORE_RAW RAT11[R1].x, R0 ARRAY_SIZE(4) MARK VALID_PIX
         MEM_RAT_ATOMIC_ADD_RTN_ACK: RAT(1+idx1)[R1], R0 == MEM_RAT: ADD_RTN RAT1[R1], R0 TYPE(3) RAT_INDEX_MODE(2)
         MEM_RAT_STORE_TYPED: RAT(0)[R1], R0, ARRAY_SIZE(8,4) == MEM_RAT: STORE_TYPED RAT0[R1], R0 ARRAY_SIZE(8) ELEM_SIZE(3)
         EXP: PARAM0, R1 BRSTCNT(2) == EXP: PARAM0, R1 BURSTCNT(2)
         00 WAIT_ACK: Outstanding_acks <= 0 == WAIT_ACK
         WAIT_ACK: Outstanding_acks <= 0 == WAIT_ACK",
    );
    assert_eq!(assemble_text(".chip cayman\n00 END\nEND_OF_PROGRAM").words.len(), 1);
}

#[test]
fn amd_properties_declare_resources() {
    let text = "ShaderType = IL_SHADER_COMPUTE\nSC_SHADERSTATE: u32NumIntVSConst = 0
        u32SCOptions[0] = 0x00680000 SCOption_R800_UAV_NONARRAY_FIXUP
        ; --------  Disassembly --------------------
        00 MEM_RAT_CACHELESS_STORE_RAW: RAT(11)[R1].x___, R0
        END_OF_PROGRAM
        ; ----------------- CS Data ------------------------
        CodeLen         = 400;Bytes
        SQ_PGM_RESOURCES:NUM_GPRS     = 3
        SQ_PGM_RESOURCES:STACK_SIZE   = 2
        SQ_LDS_ALLOC:SIZE             = 0x00000010
        SetBufferForNumGroup = true";
    let kernel = assemble_text(text);
    assert_eq!((kernel.gprs, kernel.stack_size, kernel.lds_bytes), (Some(3), Some(2), Some(64)));
    assert_eq!(kernel.convention, Convention::Amd);
    let overridden = assemble_text(&format!(".convention llvm\n.stack_size 5\n{text}"));
    assert_eq!((overridden.convention, overridden.stack_size), (Convention::Llvm, Some(5)));
    assert!(assemble("NOP\nR0 = 5\nEND_OF_PROGRAM", Chip::fallback()).is_err());
}

#[test]
fn decaf_spellings_match_the_native_ones() {
    assert_equivalent(
        ".chip latte\nALU:",
        "MUL R0.x, R1.x, R2.x OMOD_D2 == MUL/2 R0.x, R1.x, R2.x
         NOT_INT R0.x, R1.x, R0.x == NOT_INT R0.x, R1.x
         0 y: MOV R0.y, R1.x t: MOV ____, R1.y == 0 y: MOV R0.y, R1.x t: MOV ____.y, R1.y
         MOV R0.x, KCACHE1[2].y OMOD_M4 == MOV*4 R0.x, KC1[2].y
         ADD R0.x, 1.0_L, 0.5_M == ADD R0.x, ONE_DBL_L, HALF_DBL_M
         PRED_SETE ____, R0.x, 0.0f UPDATE_EXECUTE_MASK == PRED_SETE ____, R0.x, 0.0f UPDATE_EXEC_MASK
         KCACHE0(CB1:AL+16-AL+47) NO_BARRIER x: NOP == KCACHE0(CB1:16-47) KCACHE_MODE0(3) NO_BARRIER x: NOP
         KCACHE0(cb1, 0 to 15) x: NOP == KCACHE0(CB1:0-15) x: NOP
         CNT(3) 0 x: ADD R0.x, (0x2, 0), (0x3, 0) y: MOV R0.y, (0x2, 0) CLAMP == 0 x: ADD R0.x, 0x2, 0x3 y: MOV R0.y, 0x2 CLAMP
         CNT(2) 0 x: ADD R0.x, (0x2, 0), (0x2, 0) == 0 x: ADD R0.x, 0x2, 0x2
         CNT(4) 0 x: ADD R0.x, (0x2, 0), (0x3, 0) y: MOV R0.y, (0x2, 0) == 0 x: ADD R0.x, 0x2, 0x3 y: MOV R0.y, 0x2.z",
    );
    assert_equivalent(
        ".chip latte\nVTX:",
        "SEMANTIC SEM[130].xyz1, R0.x, b160 FORMAT( 48 SCALED SIGNED 1) MINI(12) ENDIAN_SWAP(8IN32) == SEMFETCH R2[AL].xyz1, R0.x, b160 DATA_FORMAT(48) NUM_FORMAT(SCALED) SIGNED SRF_MODE_ALL MEGA_FETCH_COUNT(11) ENDIAN_SWAP(2)
         FETCH R1, R0.x, b3 NO_INDEX_OFFSET FMT_FROM_FETCH_CONSTANT == VFETCH R1, R0.x, b3 FETCH_TYPE(2) USE_CONST_FIELDS
         SAMPLE R1, R0, t0, s0 OFFSETX(-3) == SAMPLE R1, R0, t0, s0 XOFFSET(-1.5)",
    );
    assert_equivalent(
        ".chip latte",
        "MEM_SCRATCH: WRITE(32 + R1), R2.xy__ ARRAY_SIZE(3) == MEM_SCRATCH: MEM2[R1].xy, R2 ARRAY_SIZE(3)
         MEM_RING: READ(32), R[AL + 2].xyzw == MEM_RING: MEM8, R2[AL] TYPE(2)
         EXP_DONE PIXEL1, R0 == EXP_DONE: PIX1, R0",
    );
}

#[test]
fn decaf_fetch_without_a_format_uses_the_resource_format() {
    let assemble_fetch = |fetch| {
        let text = format!("00 CALL_FS\n01 TEX: ADDR(32) CNT(1)\n0 {fetch}\n02 EXP_DONE: POS0, R2");
        assemble_with_file_name(&text, "a.vsh").words
    };
    assert_eq!(
        assemble_fetch("FETCH R2.xyzw, R0.x, b130 FETCH_TYPE(NO_INDEX_OFFSET) MEGA(16) OFFSET(0)"),
        assemble_fetch(
            "VFETCH R2, R0.x, b130 FETCH_TYPE(2) USE_CONST_FIELDS MEGA_FETCH MEGA_FETCH_COUNT(15)"
        )
    );
}

const DECAF_DUMP: &str = "GX2PixelShader:
  address: 0x10000000
  mode: UniformBlock
  uniformBlockCount: 1
    Block 0
      name: lights
      offset: 3
  uniformVarCount: 1
    Var 0
      name: light.colour
      type: Int3
      count: 1
      offset: 4
      block: 0
  intialValueCount: 1
    Var 0
      offset: 8
      value: (1, -2, 0.5, 0)
  loopVarCount: 1
    Var 0
      value: 5
      offset: 2
  samplerVarCount: 1
    Var 0
      name: image
      location: 1

Disassembly:
00 LOOP_START_NO_AL FAIL_JUMP_ADDR(3)
  01 ALU: ADDR(32) CNT(1)
    0   x: ADD_INT         R0.x, R0.x, 1
  02 LOOP_END CF_CONST(2) PASS_JUMP_ADDR(1)
03 TEX: ADDR(48) CNT(1)
  1      SAMPLE          R0.xyzw, R0.xy0x, t1, s1 LOD(0.5)
04 EXP_DONE: PIX0, R0.xyzw

END_OF_PROGRAM
";

#[test]
fn decaf_dump_declares_its_header() {
    let expected = assemble_text(
        ".chip latte\nLOOP_START_NO_AL CF_CONST(2) ADDR(3)\nALU: ADDR(32)\nADD_INT R0.x, R0.x, 1
         LOOP_END CF_CONST(2) ADDR(1)\nTEX: ADDR(48)\nSAMPLE R0, R0.xy0x, t1, s1 LOD_BIAS(4)
         EXP_DONE: PIX0, R0\nEND_OF_PROGRAM",
    );
    let legacy = DECAF_DUMP
        .replace(": ADDR", " ADDR")
        .replace("DONE: PIX", "DONE PIXEL")
        .replace("LOD(0.5)", "LOD(4)")
        .replace("END_OF_PROGRAM", "");
    for text in [DECAF_DUMP, &DECAF_DUMP.replace('\n', "\r\n"), &legacy] {
        let dump = assemble_with_file_name(text, "shader.txt");
        assert_eq!(dump.words, expected.words);
        assert_eq!((dump.chip.name, dump.stage), ("latte", Some(Stage::Pixel)));
        assert_eq!((dump.stack_size, dump.convention), (None, Convention::Gx2));
        assert_eq!((dump.shader.loop_constants[&2], dump.shader.samplers["image"]), (5, 1));
        assert_eq!(dump.shader.initial_values[&8], [1.0, -2.0, 0.5, 0.0].map(f32::to_bits));
        let uniform = &dump.shader.uniforms[0];
        assert_eq!((uniform.name.as_str(), uniform.buffer), ("light.colour", Some(3)));
        assert_eq!((uniform.scalar, uniform.rows, uniform.offset), (Scalar::I32, 3, 4));
    }
}
