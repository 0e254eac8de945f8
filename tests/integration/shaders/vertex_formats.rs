//! Vertex formats that depend on the chip or on the end of a buffer.

use r600emu::check::check;
use r600emu::finding::{Code, Severity};
use r600emu::graphics::VertexBuffer;
use r600emu::launch::{Access, Arg, Buffer, Launch};
use r600emu::program::{Program, Scalar};

use super::{get_fixture_path, get_float_export, read_text, run_shader, try_run_shader};
use crate::common::{assemble_program, create_lane_launch};

/// Assembles the file `name` in `fetch/` for `chip`, overriding its `.chip` directive.
fn assemble_fixture(chip: &str, name: &str) -> Program {
    let text = read_text(&get_fixture_path("fetch").join(name));
    assemble_program(chip, &text.replace(".chip barts", ""))
}

fn create_launch(fetch_shader: Program, vertex_count: u32, stride: u32, bytes: &[u8]) -> Launch {
    let mut launch =
        Launch { fetch_shader: Some(fetch_shader), ..create_lane_launch(vertex_count) };
    let buffer = VertexBuffer { stride: Some(stride), bytes: bytes.into() };
    launch.graphics.vertex_buffers.insert(0, buffer);
    launch
}

#[test]
fn unselected_component_may_lie_past_the_buffer() {
    let program = assemble_fixture("barts", "vs-passthrough.s");
    let bytes = [1u16, 2, 3, 4, 5, 6].map(u16::to_le_bytes).concat();
    let create_rgb16_launch =
        |count| create_launch(assemble_fixture("barts", "fs-rgb16.s"), count, 6, &bytes);
    let expected = [[1.0, 2.0, 3.0, 1.0], [4.0, 5.0, 6.0, 1.0]];
    assert_eq!(get_float_export(&run_shader(&program, create_rgb16_launch(2)), "pos0"), expected);

    let findings = try_run_shader(&program, &mut create_rgb16_launch(3)).unwrap().findings;
    assert_eq!((findings[0].code, findings[0].severity), (Code::OutOfBounds, Severity::Error));
}

#[test]
fn two_bit_alpha_is_unsigned_from_palm_on() {
    let bytes = [0u32, 1, 2, 3].map(|alpha| (alpha << 30).to_le_bytes()).concat();
    let fetch_alphas = |chip, fetch_shader| {
        let launch = create_launch(fetch_shader, 4, 4, &bytes);
        let outcome = run_shader(&assemble_fixture(chip, "vs-passthrough.s"), launch);
        get_float_export(&outcome, "pos0").iter().map(|vertex| vertex[3]).collect::<Vec<_>>()
    };
    let corrected = assemble_fixture("barts", "fs-snorm-2-10-10-10.s");
    assert_eq!(fetch_alphas("barts", corrected), [0.0, 1.0, -1.0, -1.0]);

    for (chip, number_format, expected) in [
        ("cypress", "NORM", [0.0, 1.0, -1.0, -1.0]),
        ("cypress", "SCALED", [0.0, 1.0, -2.0, -1.0]),
        ("palm", "NORM", [0.0, 1.0 / 3.0, 2.0 / 3.0, 1.0]),
        ("cayman", "SCALED", [0.0, 1.0, 2.0, 3.0]),
    ] {
        let text = format!(
            "TEX:\n VFETCH R1.xyzw, R0.x, b0 DATA_FORMAT(25) NUM_FORMAT({number_format}) SIGNED\nRETURN"
        );
        assert_eq!(fetch_alphas(chip, assemble_program(chip, &text)), expected, "{chip}");
    }
}

#[test]
fn scaled_32_bit_components_are_unchanged_and_disputed() {
    let program = assemble_fixture("cypress", "scaled-fetch.s");
    let buffer = Arg::Buffer(Access::InOut, Buffer::from_words(Scalar::U32, vec![7]));
    let mut launch = Launch { args: vec![buffer], ..create_lane_launch(1) };
    try_run_shader(&program, &mut launch).unwrap();
    assert_eq!(launch.args[0].buffer().unwrap().words(), [7]);

    let findings = check(&program, None).findings;
    assert!(
        findings.iter().any(|finding| !finding.is_error() && finding.message.contains("32-bit")),
        "{findings:?}"
    );
}

#[test]
fn default_vertices_are_valid_in_their_format() {
    let fetch_shader = "
        VTX:
            VFETCH R1.xy__, R0.x, b0 DATA_FORMAT(30) ENDIAN_SWAP(2)
            VFETCH R1.__x_, R0.x, b0 DATA_FORMAT(6) OFFSET(8)
            VFETCH R1.___x, R0.x, b0 DATA_FORMAT(5) NUM_FORMAT(INT) OFFSET(10)
        RETURN";
    let launch = Launch {
        fetch_shader: Some(assemble_program("barts", fetch_shader)),
        ..create_lane_launch(64)
    };
    for vertex in get_float_export(
        &run_shader(&assemble_fixture("barts", "vs-passthrough.s"), launch),
        "pos0",
    ) {
        assert!(vertex[..3].iter().all(|value| (0.0..=1.0).contains(value)), "{vertex:?}");
        assert!(vertex[3].to_bits() <= 3, "{vertex:?}");
    }
}
