//! The buffers and driver constants of shaders from Mesa 22.3.6, 25.0.7 and 26.3.3.
//!
//! Each log in `logs/` is beside its source, and is from Mesa 26.3.3 unless its name has a version.

use std::sync::Arc;

use r600emu::graphics::{Texture, count_storage_arguments};
use r600emu::launch::{Access, Arg, Buffer, Launch};
use r600emu::program::{Program, Scalar};

use super::{get_float_export, load_program, run_shader, try_run_shader};
use crate::common::{assemble_program, create_lane_launch};

const VERSIONS: [u32; 3] = [22, 25, 26];

fn create_launch(buffers: &[&[u32]]) -> Launch {
    let create_argument = |words: &&[u32]| {
        Arg::Buffer(Access::InOut, Buffer::from_words(Scalar::U32, words.to_vec()))
    };
    Launch { args: buffers.iter().map(create_argument).collect(), ..create_lane_launch(1) }
}

/// Runs `program`, asserts that it has no findings, and returns the contents of each buffer.
fn run_for_buffers(program: &Program, mut launch: Launch) -> Vec<Vec<u32>> {
    assert_eq!(try_run_shader(program, &mut launch).unwrap().findings, []);
    launch.args.iter().map(|argument| argument.buffer().unwrap().words().to_vec()).collect()
}

#[test]
fn storage_reads_and_atomics_use_the_resources_of_mesa_26() {
    let program = load_program("ssbo.CYPRESS.log", "shader2");
    assert_eq!(run_for_buffers(&program, create_launch(&[&[0, 0, 7, 9]])), [[9, 7, 12, 9]]);
}

#[test]
fn arguments_follow_the_glsl_bindings() {
    let program = load_program("ssbo-order.CYPRESS.log", "shader2");
    assert_eq!(run_for_buffers(&program, create_launch(&[&[0], &[0]])), [[100], [200]]);
}

#[test]
fn equal_bindings_follow_the_source_order() {
    for version in VERSIONS {
        let program = load_program(&format!("no-bindings.{version}.log"), "shader2");
        assert_eq!(run_for_buffers(&program, create_launch(&[&[0][..]; 3])), [[1], [2], [3]]);
        let order = "the buffer arguments bind, in order: `z` (binding 0), `a` (binding 0), `m` (binding 0)";
        assert_eq!(run_shader(&program, create_launch(&[&[0][..]; 3])).notes, [order]);

        let error = try_run_shader(&program, &mut create_launch(&[&[0][..]; 4])).unwrap_err();
        assert!(error.to_string().contains("the storage blocks are `z`"), "{error}");
    }
}

#[test]
fn block_arrays_and_sparse_bindings_agree_across_versions() {
    for version in VERSIONS {
        let program = load_program(&format!("blocks.{version}.log"), "shader2");
        assert_eq!(count_storage_arguments(&program), 4);
        // One argument for each block in use, then one for each binding number.
        for (count, indices) in [(4, [0, 1, 2, 3]), (6, [0, 2, 3, 5])] {
            let mut launch = create_launch(&vec![&[0; 7][..]; count]);
            launch.constants.extend((1..=4).map(|key| (key, vec![10 * key, 10 * key + 1, 0, 0])));
            let buffers = run_for_buffers(&program, launch);
            let [a, c0, c1, e] = indices.map(|index| &buffers[index]);
            let actual = [a[0], c0[0], c1[1], e[0], e[2], e[3]];
            assert_eq!(actual, [10, 20, 30, 40, 41, 5], "Mesa {version}");
        }
    }
}

#[test]
fn buffer_length_comes_from_the_driver_constants() {
    let program = load_program("ssbo-length.CYPRESS.log", "shader2");
    assert_eq!(run_for_buffers(&program, create_launch(&[&[0; 4]])), [[4, 0, 0, 0]]);
}

#[test]
fn storage_slots_follow_the_colour_buffers_and_earlier_stages() {
    let program = load_program("ps-ssbo.26.log", "shader2");
    assert_eq!(run_for_buffers(&program, create_launch(&[&[0; 4]])), [[0, 42, 0, 0]]);
    for name in ["shader2", "shader3", "shader7", "shader8"] {
        let program = load_program("two-stages.26.log", name);
        assert_eq!(run_for_buffers(&program, create_launch(&[&[5, 0, 0]])), [[5, 8, 0]], "{name}");
    }
}

#[test]
fn bindings_round_trip_through_assembly() {
    for (log_name, name) in [
        ("blocks.26.log", "shader2"),
        ("two-stages.26.log", "shader7"),
        ("types.26.log", "shader2"),
        ("types.26.log", "shader3"),
        ("unscheduled.log", "shader0"),
    ] {
        let program = load_program(log_name, name);
        let text = r600emu::asm::disassemble(&program).to_string();
        assert_eq!(assemble_program(program.chip.name, &text).shader, program.shader, "{log_name}");
    }
}

#[test]
fn vertex_ids_start_at_the_first_vertex() {
    let program = load_program("vertex-id.BARTS.log", "last");
    assert_eq!(
        run_shader(&program, create_lane_launch(3)).exports["param0"],
        [0, 1, 2].map(|id| Some([id; 4]))
    );

    let mut launch = create_lane_launch(1);
    launch.constants.insert(16, [[0; 8], [100; 8]].concat());
    assert_eq!(run_shader(&program, launch).exports["param0"], [Some([100; 4])]);
}

#[test]
fn uniforms_can_be_set_by_name() {
    let mut launch = create_lane_launch(1);
    launch.graphics.uniforms.insert("n".into(), vec![6]);
    let outcome = run_shader(&load_program("int-uniform.26.log", "shader2"), launch);
    assert_eq!(get_float_export(&outcome, "pixel0"), [[1.5; 4]]);
}

#[test]
fn index_selects_each_element_of_a_sampler_array() {
    let program = load_program("sampler-index.26.log", "shader2");
    let sample_element = |index| {
        let mut launch = create_lane_launch(1);
        launch.graphics.uniforms.insert("n".into(), vec![index]);
        get_float_export(&run_shader(&program, launch), "pixel0")
    };
    assert_ne!(sample_element(0), sample_element(1));
    assert_eq!(run_shader(&program, create_lane_launch(1)).findings, []);
}

#[test]
fn images_have_defaults() {
    for (log_name, name) in [
        ("image-store.25.log", "last"),
        ("image-load.22.log", "shader2"),
        ("image-load.26.log", "shader2"),
    ] {
        let outcome = run_shader(&load_program(log_name, name), Launch::default());
        assert!(
            outcome.notes.iter().any(|note| note.contains("image 0")),
            "{log_name}: {:?}",
            outcome.notes
        );
    }
}

#[test]
fn image_store_changes_only_the_texels_inside_the_image() {
    let source = ".stage pixel\n.convention mesa\nMEM_RAT: STORE_TYPED RAT0[R1].xyzw, R2\n\
                  EXP_DONE: PIX0, R2.xyzw\nEND_OF_PROGRAM";
    let create_image =
        |texels: [[u32; 4]; 4]| Arc::new(Texture::of_integers(2, texels.into()).unwrap());
    let mut launch = create_lane_launch(2);
    launch.gprs = [(1, vec![0, 1, 9, 9, 2, 0, 9, 9]), (2, vec![1, 2, 3, 4])].into();
    launch.graphics.images.insert(0, create_image([[7; 4]; 4]));
    try_run_shader(&assemble_program("barts", source), &mut launch).unwrap();
    assert_eq!(launch.graphics.images[&0], create_image([[7; 4], [7; 4], [1, 2, 3, 4], [7; 4]]));
}
