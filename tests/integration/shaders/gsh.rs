//! The Wii U's `.gsh` files: reading, rewriting, and running with the state that they declare.

use std::sync::Arc;

use r600emu::asm;
use r600emu::data::read_texture;
use r600emu::graphics::{Texture, write_png};
use r600emu::load::gsh::{self, GshError};
use r600emu::program::{Input, InputKind, Program, Scalar, Stage, TypedInput, ValueType};

use super::{create_grid_launch, get_float_export, run_shader, to_bits, try_run_shader};
use crate::common::{
    assemble_program, build_command, create_lane_launch, get_corpus_directory,
    list_files_with_extension,
};

/// A vertex shader that mirrors its second attribute's coordinates into its second parameter.
const VERTEX: &str = "
    CALL_FS
    ALU: KCACHE0(CB1:0-15)
        ADD R2.x, KC0[0].x, -R2.x
    EXP_DONE: POS0, R1.xyzw
    EXP: PARAM0, R1.0000
    EXP_DONE: PARAM1, R2.xyzw
    END_OF_PROGRAM";

/// A pixel shader that exports a scaled sample, the texture width, the window x and a constant
/// register.
const PIXEL: &str = "
    TEX:
        SAMPLE R0, R0.xy00, t2, s2
    ALU: KCACHE0(CB3:0-15)
        MUL R0.x, R0.x, KC0[0].x
        MOV R0.y, KC0[1].x
        MOV R0.z, R1.x
        MOV R0.w, C1.y
    EXP_DONE: PIX0, R0.xyzw
    END_OF_PROGRAM";

/// Builds a shader header. Tables and names are appended in the order in which they are added.
struct HeaderBuilder(Vec<u8>);

impl HeaderBuilder {
    fn set_words(&mut self, offset: usize, words: &[u32]) {
        self.0.splice(
            offset..offset + 4 * words.len(),
            words.iter().flat_map(|word| word.to_be_bytes()),
        );
    }

    fn append_name(&mut self, name: &str) -> u32 {
        let pointer = 0xca70_0000 | self.0.len() as u32;
        self.0.extend(name.bytes());
        self.0.resize((self.0.len() + 1).next_multiple_of(4), 0);
        pointer
    }

    fn append_table<const N: usize>(&mut self, offset: usize, rows: &[[u32; N]]) {
        self.set_words(offset, &[rows.len() as u32, 0xd060_0000 | self.0.len() as u32]);
        self.0.extend(rows.as_flattened().iter().flat_map(|word| word.to_be_bytes()));
    }
}

fn build_vertex_header(size: u32) -> Vec<u8> {
    let mut header = HeaderBuilder(vec![0; 0x134]);
    header.set_words(0, &[0x0103]);
    header.set_words(0x0c, &[1, 0xffff_0904]);
    header.set_words(0x40, &[2, 0, 5]);
    header.set_words(0xd0, &[size, 0, 1]);
    let [block, width] = ["UBO", "params.Width"].map(|name| header.append_name(name));
    header.append_table(0xdc, &[[block, 1, 16]]);
    header.append_table(0xe4, &[[width, 4, 1, 0, 0]]);
    header.append_table(0x104, &[[width, 11, 0, 0], [width, 15, 0, 5]]);
    header.0
}

fn build_pixel_header(size: u32) -> Vec<u8> {
    let mut header = HeaderBuilder(vec![0; 0xe8]);
    header.set_words(0, &[0x0202, 0, 2 | 1 << 8 | 1 << 10, 0, 2, 9, 0xff]);
    header.set_words(0xa4, &[size, 0, 1]);
    let names = ["Push", "params.Gain", "params.SourceSize", "Source"];
    let [block, gain, source_size, source] = names.map(|name| header.append_name(name));
    header.append_table(0xb0, &[[block, 3, 32]]);
    header.append_table(0xb8, &[[gain, 4, 1, 0, 0], [source_size, 11, 1, 4, 0]]);
    header.append_table(0xc0, &[[0, 0.75f32.to_bits(), 0, 0, 4]]);
    header.append_table(0xc8, &[[1, 7]]);
    header.append_table(0xd0, &[[source, 1, 2]]);
    header.0
}

fn build_file() -> Vec<u8> {
    let [vertex, pixel] = [VERTEX, PIXEL].map(|text| assemble_program("latte", text).to_bytes());
    let headers =
        [build_vertex_header(vertex.len() as u32), build_pixel_header(pixel.len() as u32)];
    encode_file(&[(3, &headers[0]), (5, &vertex), (6, &headers[1]), (7, &pixel)])
}

/// Returns a file with the vendor compiler's layout, in which each program is aligned.
fn encode_file(blocks: &[(u32, &[u8])]) -> Vec<u8> {
    let encode_big_endian =
        |words: &[u32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let encode_block = |kind, payload: &[u8]| {
        [b"BLK{", &encode_big_endian(&[32, 1, 0, kind, payload.len() as u32, 0, 0])[..], payload]
            .concat()
    };
    let mut file = [b"Gfx2", &encode_big_endian(&[32, 7, 1, 2, 1, 0, 0])[..]].concat();
    for &(kind, payload) in blocks {
        if matches!(kind, 5 | 7 | 9 | 10) {
            file.extend(encode_block(2, &vec![0; (file.len() + 64).wrapping_neg() % 0x100]));
        }
        file.extend(encode_block(kind, payload));
    }
    [file, encode_block(1, &[])].concat()
}

fn load_pixel_shader() -> Program {
    gsh::read(&build_file()).unwrap().remove(1)
}

#[test]
fn headers_declare_the_driver_state() {
    let [vertex, pixel] = &gsh::read(&build_file()).unwrap()[..] else {
        panic!("not two programs")
    };
    assert_eq!((vertex.name.as_deref(), vertex.stage), (Some("vs0"), Some(Stage::Vertex)));
    assert_eq!((vertex.chip.name, vertex.gprs, vertex.stack_size), ("latte", Some(3), Some(1)));
    assert_eq!(vertex.shader.input_types, [(TypedInput::Gpr(2), ValueType::Integer)].into());
    assert_eq!(vertex.shader.inputs[1], Input { gpr: 2, kind: InputKind::Attribute(5) });
    assert_eq!(pixel.words, assemble_program("latte", PIXEL).words);
    assert_eq!(pixel.shader.inputs[1], Input { gpr: 1, kind: InputKind::Position });
    assert_eq!((pixel.shader.loop_constants[&1], pixel.shader.samplers["Source"]), (7, 2));
    let size = &pixel.shader.uniforms[1];
    assert_eq!((size.buffer, size.offset, size.scalar, size.rows), (Some(3), 4, Scalar::F32, 4));
}

#[test]
fn grid_runs_the_geometry_shader_between_the_others() {
    let fetch_vertex = |gpr, source| {
        format!("VFETCH R{gpr}.xyzw, R0.{source}, b159 DATA_FORMAT(35) FETCH_TYPE(NO_INDEX_OFFSET)")
    };
    let emit_vertex =
        |gpr, offset| format!("MEM_RING: WRITE({offset}), R{gpr}.xyzw ELEM_SIZE(3)\nEMIT_VERTEX");
    // The geometry shader swaps the second and third vertices, which transposes the image.
    let [vertex, geometry, copy, pixel] = [
        "CALL_FS\nMEM_RING: WRITE(0), R1.xyzw ELEM_SIZE(3)".to_owned(),
        format!(
            "TEX:\n{}\n{}",
            [(2, 'x'), (3, 'y'), (4, 'w')]
                .map(|(gpr, source)| fetch_vertex(gpr, source))
                .join("\n"),
            [(2, 0), (4, 32), (3, 64)].map(|(gpr, offset)| emit_vertex(gpr, offset)).join("\n")
        ),
        format!(
            "TEX:\n{}\nEXP_DONE: POS0, R1.xyzw\nEXP_DONE: PARAM0, R1.xyzw",
            fetch_vertex(1, 'x')
        ),
        "EXP_DONE: PIX0, R0.xyzw".to_owned(),
    ]
    .map(|text| assemble_program("latte", &format!("{text}\nEND_OF_PROGRAM")).to_bytes());
    let mut header = HeaderBuilder(vec![0; 0xc0]);
    header.set_words(0, &[5, 2, 3, 0, 2, 8, 0, 1, 0xffff_ff09]);
    header.set_words(0x4c, &[geometry.len() as u32, 0, copy.len() as u32]);
    let headers =
        [build_vertex_header(vertex.len() as u32), build_pixel_header(pixel.len() as u32)];
    let blocks: [(u32, &[u8]); 7] = [
        (3, &headers[0]),
        (5, &vertex),
        (8, &header.0),
        (9, &geometry),
        (10, &copy),
        (6, &headers[1]),
        (7, &pixel),
    ];
    let program = gsh::read(&encode_file(&blocks)).unwrap().pop().unwrap();
    let image = get_float_export(&run_shader(&program, create_grid_launch(2, 2)), "pixel0");
    let expected = [[0.25, 0.25], [0.25, 0.75], [0.75, 0.25], [0.75, 0.75]];
    assert_eq!(image, expected.map(|[u, v]| [u, v, 0.0, 1.0]));
}

#[test]
fn rewrite_changes_only_modified_fields() {
    let (original, mut programs) = (build_file(), gsh::read(&build_file()).unwrap());
    assert_eq!(gsh::rewrite(&original, &programs).unwrap(), original);

    programs[0].words.extend([0; 37]);
    programs[1].stack_size = Some(9);
    let written = gsh::rewrite(&original, &programs).unwrap();
    let read_back = gsh::read(&written).unwrap();
    assert_eq!((&read_back[0], read_back[1].stack_size), (&programs[0], Some(9)));
    assert_eq!(written[0x40 + 0xd0..][..4], (programs[0].words.len() as u32 * 8).to_be_bytes());
    let code = programs[1].to_bytes();
    assert_eq!(written.windows(code.len()).position(|bytes| bytes == code).unwrap() % 0x100, 0);

    programs[1].stack_size = Some(256);
    assert!(matches!(gsh::rewrite(&original, &programs), Err(GshError::Unwritable(_))));
}

#[test]
fn corrupted_file_is_rejected_or_round_trips() {
    let original = build_file();
    let mut accepted_count = 0;
    for offset in 0..original.len() {
        assert!(gsh::read(&original[..offset]).is_err(), "truncated at {offset}");
        let mut corrupted = original.clone();
        corrupted[offset] ^= 0xff;
        if let Ok(programs) = gsh::read(&corrupted) {
            assert_eq!(gsh::read(&gsh::rewrite(&corrupted, &programs).unwrap()), Ok(programs));
            accepted_count += 1;
        }
    }
    assert!(accepted_count > 0, "no corrupted file loads, so no round trip was tested");
}

#[test]
fn grid_parameters_come_from_the_vertex_shader() {
    let mut launch = create_grid_launch(2, 1);
    let texture = Texture::of_floats(2, vec![[10.0; 4], [20.0; 4]]).unwrap();
    launch.graphics.textures.insert(2, Arc::new(texture));
    let uniforms = [("params.Gain", 3.0), ("Width", 1.0)];
    launch.graphics.uniforms =
        uniforms.map(|(name, value)| (name.into(), to_bits(&[value]))).into();
    let outcome = run_shader(&load_pixel_shader(), launch);
    assert_eq!(
        get_float_export(&outcome, "pixel0"),
        [[60.0, 2.0, 0.5, 0.75], [30.0, 2.0, 1.5, 0.75]]
    );
    assert!(!outcome.notes.concat().contains("pattern"), "{:?}", outcome.notes);
}

#[test]
fn input_controls_select_flat_shading_and_default_values() {
    let run_with_control = |control: u32| {
        let (mut file, controls) = (build_file(), [2u32, 9, 0xff].map(u32::to_be_bytes).concat());
        let offset = file.windows(controls.len()).position(|bytes| bytes == controls).unwrap();
        file[offset + 4..][..4].copy_from_slice(&control.to_be_bytes());
        let mut program = gsh::read(&file).unwrap().remove(1);
        program.words = assemble_program("latte", "EXP_DONE: PIX0, R0\nEND_OF_PROGRAM").words;
        let mut launch = create_grid_launch(2, 1);
        launch.graphics.uniforms.insert("Width".into(), to_bits(&[1.0]));
        get_float_export(&run_shader(&program, launch), "pixel0")
    };
    assert_eq!(run_with_control(9), [[0.75, 0.5, 0.0, 1.0], [0.25, 0.5, 0.0, 1.0]]);
    assert_eq!(run_with_control(9 | 1 << 10), [[1.0, 0.0, 0.0, 1.0]; 2]);
    // The vertex shader does not export semantic 7.
    assert_eq!(run_with_control(7 | 1 << 8), [[0.0, 0.0, 0.0, 1.0]; 2]);
    assert_eq!(run_with_control(7 | 2 << 8), [[1.0, 1.0, 1.0, 0.0]; 2]);
}

#[test]
fn unbound_inputs_get_a_seeded_pattern_and_a_note() {
    let run_with_seed = |seed| {
        run_shader(&load_pixel_shader(), r600emu::launch::Launch { seed, ..create_lane_launch(8) })
    };
    let notes = run_with_seed(1).notes.concat();
    for input in ["uniform `Gain`", "texture 2 (`Source`)", "parameter 0"] {
        assert!(notes.contains(input), "{notes}");
    }
    assert_eq!(run_with_seed(1).exports, run_with_seed(1).exports);
    assert_ne!(run_with_seed(1).exports, run_with_seed(2).exports);
}

#[test]
fn unknown_or_wrongly_sized_uniform_is_rejected() {
    for (name, expected_message) in [("Gian", "params.Gain"), ("SourceSize", "requires 4")] {
        let mut launch = create_lane_launch(1);
        launch.graphics.uniforms.insert(name.into(), vec![0]);
        let message = try_run_shader(&load_pixel_shader(), &mut launch).unwrap_err().to_string();
        assert!(message.contains(expected_message), "{message}");
    }
}

#[test]
#[ignore = "needs GSH_DIR, a directory of .gsh files"]
fn corpus_gsh_files_round_trip_and_run() {
    let mut program_count = 0;
    for path in list_files_with_extension(get_corpus_directory("GSH_DIR"), "gsh") {
        println!("{}", path.display());
        let file = std::fs::read(&path).unwrap();
        let programs = gsh::read(&file).unwrap();
        assert_eq!(gsh::rewrite(&file, &programs).unwrap(), file);
        for program in programs {
            assert_eq!(
                assemble_program("latte", &asm::disassemble(&program).to_string()).words,
                program.words
            );
            assert!(!run_shader(&program, create_lane_launch(64)).exports.is_empty());
            if program.stage == Some(Stage::Pixel) {
                assert_eq!(
                    run_shader(&program, create_grid_launch(9, 7)).exports["pixel0"].len(),
                    63
                );
            }
            program_count += 1;
        }
    }
    println!("{program_count} programs load, round-trip through assembly and run");
    assert!(program_count > 0);
}

#[test]
fn command_reads_a_texture_and_writes_an_image() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("mirror.gsh"), build_file()).unwrap();
    let mut input = std::fs::File::create(directory.path().join("in.png")).unwrap();
    write_png(&mut input, 2, &[0.2, 0.4].map(|grey: f32| Some([grey.to_bits(); 4])), false)
        .unwrap();
    let options = "run mirror.gsh --program ps0 --grid 2x1 --texture Source=in.png --sampler 2=wrap \
                   --uniform Gain=f32:2 --uniform Width=f32:2 --png out.png";
    let output = build_command(options).current_dir(&directory).output().unwrap();
    // The pixel shader reads a constant register as well as a uniform block.
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("error[uniform-mode]") && report.contains("1 error"), "{output:?}");
    let expected = vec![[0.8, 1.0, 128.0 / 255.0, 1.0], [0.4, 1.0, 1.0, 1.0]];
    assert_eq!(
        read_texture(&directory.path().join("out.png")).ok(),
        Texture::of_floats(2, expected)
    );
}
