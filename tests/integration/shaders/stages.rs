//! The initial state of each shader stage, and the handling of its exports.

use r600emu::exec::{POISON, RunError};
use r600emu::finding::{Code, Severity};
use r600emu::graphics::VertexBuffer;
use r600emu::isa::cf::export;
use r600emu::isa::{CfInst, CfOp, Instruction};
use r600emu::launch::{Access, Arg, Buffer, Launch};
use r600emu::program::{Input, InputKind, Scalar};

use super::{
    create_grid_launch, get_fixture_path, get_float_export, load_dump, run_shader, to_bits,
    try_run_shader,
};
use crate::common::{assemble_program, create_lane_launch};

const PASS_THROUGH: &str = "
    .stage vertex
    CALL_FS
    EXP_DONE: POS0, R1.xyzw
    EXP_DONE: PARAM0, R2.xyzw
    END_OF_PROGRAM";

fn collect_findings(chip: &str, text: &str) -> Vec<(Code, Severity)> {
    let outcome = try_run_shader(&assemble_program(chip, text), &mut Launch::default()).unwrap();
    outcome.findings.iter().map(|finding| (finding.code, finding.severity)).collect()
}

#[test]
fn unset_registers_are_inputs_only_with_a_declared_stage() {
    let text = "ALU:\n MOV R1.x, R0.x\n EXP_DONE: PIX0, R1.xy01\n END_OF_PROGRAM";
    let undeclared = run_shader(&assemble_program("rv710", text), Launch::default());
    let expected: Vec<_> = (0..32).map(|lane| Some([lane, POISON, 0, 1f32.to_bits()])).collect();
    assert_eq!((&undeclared.exports["pixel0"], undeclared.notes.len()), (&expected, 0));

    let declared =
        run_shader(&assemble_program("rv710", &format!(".stage pixel\n{text}")), Launch::default());
    assert_eq!(declared.exports["pixel0"][7].unwrap()[0], 7);
    assert!(
        get_float_export(&declared, "pixel0").iter().all(|pixel| (0.0..1.0).contains(&pixel[1]))
    );
    assert_eq!(declared.notes, ["unbound inputs hold a pattern from seed 0: R1"]);
}

#[test]
fn exports_have_names_and_masked_elements_merge() {
    let text = "
        EXP: PIX0, R1.xyzw BURSTCNT(1)
        EXP: PIX3, R1.x___
        EXP: PIX3, R2.__zw
        EXP_DONE: PIX61, R2.x___
        END_OF_PROGRAM";
    let mut launch = create_lane_launch(1);
    launch.gprs.extend([(1, vec![1, 2, 3, 4]), (2, vec![5, 6, 7, 8])]);
    let exports = run_shader(&assemble_program("cayman", text), launch).exports;
    let actual: Vec<_> =
        exports.iter().map(|(name, lanes)| (&name[..], lanes[0].unwrap())).collect();
    let pixels = [("pixel0", [1, 2, 3, 4]), ("pixel1", [5, 6, 7, 8]), ("pixel3", [1, 0, 7, 8])];
    assert_eq!(actual, [&[("depth", [5, 0, 0, 0])], &pixels[..]].concat());
}

#[test]
fn unfinished_exports_are_a_finding() {
    let error = vec![(Code::MissingExport, Severity::Error)];
    for (text, expected) in [
        ("EXP_DONE: PIX0, R0.xxxx", vec![]),
        ("EXP: PIX0, R0.xxxx", error.clone()),
        (".stage pixel\nNOP", error.clone()),
        ("EXP_DONE: POS0, R0.xxxx\nEXP: PARAM0, R0.xxxx", error.clone()),
        ("EXP_DONE: PARAM0, R0.xxxx", vec![(Code::MissingExport, Severity::Warning)]),
        ("JUMP ADDR(2) COND(1)\nEXP_DONE: PIX0, R0.xxxx\nNOP", error),
    ] {
        assert_eq!(
            collect_findings("rv770", &format!("{text}\nEND_OF_PROGRAM")),
            expected,
            "{text}"
        );
    }
}

#[test]
fn repeated_export_keeps_only_the_last_value() {
    let text = "
        ALU:
            MOV R1.x, 0
        LOOP_START_NO_AL ADDR(5)
        ALU:
            ADD_INT R1.x, R1.x, 1
        EXP: PIX0, R1.x000
        LOOP_END ADDR(2)
        EXP_DONE: PIX1, R1.0000
        END_OF_PROGRAM";
    let mut launch = create_lane_launch(1);
    launch.loop_constants.insert(0, 100);
    assert_eq!(
        run_shader(&assemble_program("rv770", text), launch).exports["pixel0"],
        [Some([100, 0, 0, 0])]
    );
}

#[test]
fn helper_lanes_provide_gradients_and_export_nothing() {
    let text = "
        ALU:
            MUL R1.x, R0.x, 6.0
        TEX:
            GET_GRADIENTS_H R2.x___, R1.x000, t0, s0
            GET_GRADIENTS_V R2._y__, R0.xy00, t0, s0
        EXP_DONE: PIX0, R2.xy00
        END_OF_PROGRAM";
    let outcome = run_shader(&assemble_program("rv610", text), create_grid_launch(3, 1));
    assert_eq!(get_float_export(&outcome, "pixel0"), [[2.0, 1.0, 0.0, 0.0]; 3]);
}

#[test]
fn helper_lane_removed_by_a_pop_does_not_extend_its_loop() {
    let text = "
        ALU:
            MOV R1.x, 0
        LOOP_START_DX10 ADDR(7)
        ALU_BREAK:
            PRED_SETNE_INT ____, R1.x, 3 UPDATE_EXEC_MASK UPDATE_PRED
        PUSH ADDR(4)
        POP ADDR(5) POP_CNT(1) VALID_PIX
        ALU:
            ADD_INT R1.x, R1.x, 1
        LOOP_END ADDR(2)
        EXP_DONE: PIX0, R1.x000
        END_OF_PROGRAM";
    let outcome = run_shader(&assemble_program("latte", text), create_grid_launch(1, 1));
    assert_eq!(
        (&outcome.exports["pixel0"][..], outcome.profile[5].runs),
        (&[Some([3, 0, 0, 0])][..], 4)
    );
}

#[test]
fn grid_inputs_are_in_row_major_order() {
    let program = assemble_program("rv770", "EXP_DONE: PIX0, R0.xyzw\nEND_OF_PROGRAM");
    let words: Vec<u32> = (0..4 * 11 * 13).collect();
    let expected: Vec<_> = words.as_chunks().0.iter().copied().map(Some).collect();
    let (mut by_register, mut by_parameter) =
        (create_grid_launch(11, 13), create_grid_launch(11, 13));
    by_register.gprs.insert(0, words.clone());
    by_parameter.params.insert(0, words.clone());
    for launch in [by_register, by_parameter] {
        assert_eq!(run_shader(&program, launch).exports["pixel0"], expected);
    }
}

#[test]
fn evergreen_fetch_shader_has_separate_resources() {
    let mut launch = create_lane_launch(2);
    launch.fetch_shader = Some(load_dump(&get_fixture_path("mesa/CYPRESS.fetch-shader.txt")));
    launch.constants.insert(0, vec![99; 8]);
    let bytes = |words: &[u32]| Buffer::from_words(Scalar::U32, words.into()).bytes().to_vec();
    launch.graphics.vertex_buffers.extend([
        (0, VertexBuffer { stride: None, bytes: bytes(&[1, 2, 3, 4, 5, 6, 7, 8]) }),
        (1, VertexBuffer { stride: Some(4), bytes: bytes(&[11, 12, 13, 14, 15]) }),
    ]);
    let exports = run_shader(&assemble_program("cypress", PASS_THROUGH), launch).exports;
    assert_eq!(exports["pos0"], [Some([1, 2, 3, 4]), Some([5, 6, 7, 8])]);
    assert_eq!(exports["param0"], [Some([11, 12, 13, 14]), Some([12, 13, 14, 15])]);
}

#[test]
fn wii_u_fetch_shader_finds_registers_by_semantic() {
    let fetch_shader = "
        VTX:
            SEMFETCH R7.xy01, R0.x, b160 DATA_FORMAT(30) ENDIAN_SWAP(2)
            SEMFETCH R3.xyzw, R0.x, b160 DATA_FORMAT(26) OFFSET(8)
            SEMFETCH R1.0000, R0.x, b160 DATA_FORMAT(26) OFFSET(8)
        RETURN";
    let mut program = assemble_program("latte", PASS_THROUGH);
    program.shader.inputs =
        [(1, 7), (2, 3)].map(|(gpr, id)| Input { gpr, kind: InputKind::Attribute(id) }).into();
    let vertex = |x: f32, red| [x.to_be_bytes(), (-x).to_be_bytes(), [red, 0, 0, 255]].concat();
    let mut launch = create_lane_launch(2);
    launch.fetch_shader = Some(assemble_program("latte", fetch_shader));
    let bytes = [vertex(1.0, 51), vertex(2.0, 255)].concat();
    launch.graphics.vertex_buffers.insert(0, VertexBuffer { stride: None, bytes });
    let outcome = run_shader(&program, launch);
    assert_eq!(get_float_export(&outcome, "pos0"), [[1.0, -1.0, 0.0, 1.0], [2.0, -2.0, 0.0, 1.0]]);
    assert_eq!(get_float_export(&outcome, "param0"), [[0.2, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0]]);
}

#[test]
fn wii_u_uniform_block_can_be_fetched() {
    let text = "
        .convention gx2
        TEX:
            VFETCH R1.xyzw, R0.x, b130 USE_CONST_FIELDS
        EXP_DONE: PIX0, R1.xyzw
        END_OF_PROGRAM";
    let mut launch = create_lane_launch(2);
    launch.constants.insert(2, to_bits(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]));
    assert_eq!(
        get_float_export(&run_shader(&assemble_program("latte", text), launch), "pixel0")[1],
        [5.0, 6.0, 7.0, 8.0]
    );
}

#[test]
fn mesa_compute_shader_reads_dispatch_and_buffer_size() {
    let mut launch = create_lane_launch(12);
    launch.constants.insert(0, vec![5; 4]);
    launch.args =
        [7, 48].map(|length| Arg::Buffer(Access::Out, Buffer::zeroed(Scalar::U32, length))).into();
    try_run_shader(&load_dump(&get_fixture_path("dispatch/CYPRESS.mesa-25.0.7.txt")), &mut launch)
        .unwrap();
    let expected: Vec<_> = (0..12).flat_map(|item| [3, 1, 6, 5 * item]).collect();
    assert_eq!(launch.args[1].buffer().unwrap().words(), expected);
}

#[test]
fn scratch_access_is_bounds_checked() {
    let mut program = load_dump(&get_fixture_path("mesa/17_array_scratch/CAYMAN.mesa-25.0.7.txt"));
    let is_write = |(_, inst): &(u32, CfInst)| inst.op() == Some(CfOp::MEM_SCRATCH);
    let (address, write) = program.control_flow().find(is_write).unwrap();
    program.words[address as usize] = write.with(export::ARRAY_SIZE, 9).word;
    let findings = try_run_shader(&program, &mut create_lane_launch(64)).unwrap().findings;
    assert_eq!((findings[0].code, findings[0].cf), (Code::OutOfBounds, Some(address)));
    assert!(findings[0].message.contains("of a scratch array of 10"), "{}", findings[0]);
}

#[test]
fn unrunnable_programs_report_their_cause() {
    let get_error = |text: &str, mut launch| {
        try_run_shader(&assemble_program("cypress", text), &mut launch).unwrap_err()
    };
    let halt = get_error("HALT\nEND_OF_PROGRAM", Launch::default());
    assert_eq!(halt, RunError::Unsupported { feature: "HALT".into(), cf: Some(0) });
    assert!(
        get_error(PASS_THROUGH, create_grid_launch(2, 2))
            .to_string()
            .contains("requires a pixel shader")
    );
    assert!(get_error(PASS_THROUGH, create_lane_launch(0)).to_string().contains("not 0"));
    assert!(
        get_error(".stage fetch\nRETURN", create_lane_launch(1))
            .to_string()
            .contains("does not run alone")
    );
}
