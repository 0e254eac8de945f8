//! Geometry and tessellation shaders and the global data share, in a program that runs alone.

use r600emu::check::check;
use r600emu::finding::Code;

use super::{get_float_export, run_shader, to_bits, try_run_shader};
use crate::common::{assemble_program, build_command, capture_output, create_lane_launch};

/// Emits its second input vertex, ends the strip in odd primitives, and emits its first input vertex.
const GEOMETRY: &str = "
    .stage geometry
    .convention mesa
    TEX:
        VFETCH R2.xyzw, R0.y, b17 DATA_FORMAT(35) FETCH_TYPE(NO_INDEX_OFFSET)
        VFETCH R3.xyzw, R0.x, b17 DATA_FORMAT(35) FETCH_TYPE(NO_INDEX_OFFSET)
    MEM_RING: WRITE(0), R2.xyzw ELEM_SIZE(3)
    EMIT_VERTEX
    ALU_PUSH_BEFORE:
        AND_INT R4.y, R0.z, 1
        PRED_SETNE_INT ____, R4.y, 0 UPDATE_EXEC_MASK
    CUT_VERTEX
    POP POP_CNT(1)
    MEM_RING: WRITE(24), R3.xyzw ELEM_SIZE(3)
    EMIT_VERTEX
    END_OF_PROGRAM";

#[test]
fn geometry_shader_exports_its_ring_and_its_strips() {
    let mut launch = create_lane_launch(2);
    launch.graphics.ring = (0..48).map(|word| (word as f32).to_bits()).collect();
    let outcome = run_shader(&assemble_program("cayman", GEOMETRY), launch);
    let get_export = |name| get_float_export(&outcome, name);
    assert_eq!(get_export("ring0[0]"), [[4.0, 5.0, 6.0, 7.0], [28.0, 29.0, 30.0, 31.0]]);
    assert_eq!(get_export("ring0[4]"), [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 24.0, 25.0]]);
    assert_eq!(get_export("ring0[8]"), [[2.0, 3.0, 0.0, 0.0], [26.0, 27.0, 0.0, 0.0]]);
    let list_strip_starts =
        |name| get_export(name).iter().map(|value| value[0]).collect::<Vec<_>>();
    assert_eq!(["emit0[0]", "emit0[1]"].map(list_strip_starts), [[1.0, 1.0], [0.0, 1.0]]);
}

#[test]
fn hull_shader_reads_local_memory_and_writes_factors() {
    let source = "
        .stage tessellation
        ALU:
            LSHL_INT R1.x, R0.y, 2
            LDS_READ_RET ____, R1.x
            MOV R1.y, LDS_OQ_A_POP
        GDS:
            TF_WRITE SRC_GPR(1) SRC_SEL_X(0) SRC_SEL_Y(1)
        END_OF_PROGRAM";
    let mut launch = create_lane_launch(2);
    launch.graphics.local_memory = to_bits(&[3.0, 5.0]);
    let exports = run_shader(&assemble_program("barts", source), launch).exports;
    let create_value = |factor: f32| Some([factor.to_bits(), 0, 0, 0]);
    assert_eq!(exports["factor0"], [create_value(3.0), None]);
    assert_eq!(exports["factor1"], [None, create_value(5.0)]);
}

/// Adds `R0.x` to append counter 2, and exports the previous value. `R0.y` is the byte offset.
const COUNTER: &str = "
    .stage pixel
    GDS:
        GDS SRC_SEL_X(1) SRC_SEL_Y(0) GDS_OP(32) UAV_ID(2) ALLOC_CONSUME DST_GPR(1) DST_SEL_Y(4) DST_SEL_Z(4) DST_SEL_W(4)
    EXP_DONE: PIX0, R1.xyzw
    END_OF_PROGRAM";

#[test]
fn counters_are_shared_by_all_wavefronts() {
    let mut launch = create_lane_launch(1000);
    launch.gprs.insert(0, vec![3, 0, 0, 0]);
    launch.graphics.data_share = vec![0, 0, 7];
    let outcome = try_run_shader(&assemble_program("barts", COUNTER), &mut launch).unwrap();
    assert!(outcome.exports["pixel0"].iter().copied().eq((0..1000).map(|lane| Some([
        7 + 3 * lane,
        0,
        0,
        0
    ]))));
    assert_eq!(launch.graphics.data_share[..4], [0, 0, 3007, 0]);

    launch.gprs.insert(0, vec![3, 1 << 16, 0, 0]);
    let outcome = try_run_shader(&assemble_program("barts", COUNTER), &mut launch).unwrap();
    assert_eq!(outcome.findings[0].code, Code::OutOfBounds);
}

#[test]
fn command_reads_and_prints_the_counters() {
    let file = tempfile::Builder::new().suffix(".s").tempfile().unwrap();
    std::fs::write(&file, COUNTER).unwrap();
    let mut command =
        build_command("run --chip barts --lanes 5 --gpr 0=u32:2,0,0,0 --gds u32:9,0,1");
    let (status, stdout, stderr) = capture_output(command.arg(file.path()));
    assert!(status == 0 && stdout.contains("gds: 3 x u32\n     0:  9  0 11\n"), "{stdout}{stderr}");
}

#[test]
fn check_enforces_the_rules_of_each_stage() {
    for (source, expected) in [
        (".stage vertex\nEMIT_VERTEX", "EMIT_VERTEX is valid only in geometry shaders"),
        (
            ".stage vertex\nMEM_RING1: WRITE(0), R0.xyzw",
            "MEM_RING1 is valid only in geometry shaders",
        ),
        (".stage geometry\nCUT_VERTEX COUNT(4)", "must select a stream from 0 to 3"),
        (
            ".stage geometry\nEMIT_VERTEX\nEXP_DONE: POS0, R0.xyzw",
            "EXPORT_DONE is not valid in a stage",
        ),
        (".stage vertex\n.hardware_stage local\nMEM_RING: WRITE(0), R0.xyzw", "has no ring"),
        (".stage geometry\nGDS:\nTF_WRITE", "TF_WRITE is valid only in hull shaders"),
        (".stage tessellation\n.hardware_stage hull\nNOP", "the hull shader has no TF_WRITE"),
        (".stage geometry\n.hardware_stage copy\nNOP", "without an EXPORT_DONE of type position"),
    ] {
        let findings =
            check(&assemble_program("cayman", &format!("{source}\nEND_OF_PROGRAM")), None).findings;
        assert!(
            findings.iter().any(|finding| finding.is_error() && finding.message.contains(expected)),
            "{source}: {findings:?}"
        );
    }
    for source in [GEOMETRY, ".stage vertex\n.hardware_stage export\nNOP\nEND_OF_PROGRAM"] {
        let checked = check(&assemble_program("cayman", source), None);
        assert!(!checked.has_errors() && checked.unsupported.is_empty(), "{checked:?}");
    }
}
