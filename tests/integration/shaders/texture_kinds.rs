//! Binds each kind of texture to a program that runs alone, from a list of images.

use std::sync::Arc;

use r600emu::data::TextureSpec;
use r600emu::graphics::Texture;
use r600emu::launch::Launch;
use r600emu::program::{Convention, Program};

use super::{run_shader, to_bits};
use crate::common::{
    assemble_program, build_command, capture_output, create_lane_launch, encode_npy,
};

/// The width, the height and the texels of an image with one channel.
type Image = (usize, usize, Vec<f32>);

fn create_square(size: usize, value: f32) -> Image {
    (size, size, vec![value; size * size])
}

/// Returns `count` faces of `size` by `size` texels, each filled with its index plus `first_value`.
fn create_faces(count: u8, size: usize, first_value: f32) -> Vec<Image> {
    (0..count).map(|index| create_square(size, first_value + f32::from(index))).collect()
}

/// Writes `images` to `directory`, and returns the value of `--texture` that lists them.
fn write_images(directory: &tempfile::TempDir, kind: &str, images: &[Image]) -> String {
    let write_image = |(index, (width, height, texels)): (usize, &Image)| {
        let path = directory.path().join(format!("{index}.npy"));
        let data: Vec<_> = texels.iter().flat_map(|texel| texel.to_le_bytes()).collect();
        let file = encode_npy("<f4", "False", &format!("({height}, {width})"), &data);
        std::fs::write(&path, file).unwrap();
        path.display().to_string()
    };
    format!("{kind}:{}", images.iter().enumerate().map(write_image).collect::<Vec<_>>().join(","))
}

fn load_images(kind: &str, images: &[Image]) -> Result<Texture, String> {
    let directory = tempfile::tempdir().unwrap();
    let spec: TextureSpec = write_images(&directory, kind, images).parse().unwrap();
    spec.load_texture().map_err(|error| error.to_string())
}

fn create_source(fetches: &str) -> String {
    format!(".stage pixel\nTEX:\n{fetches}\nEXP_DONE: PIX0, R2.xyzw\nEND_OF_PROGRAM")
}

fn create_launch(texture: &Texture, sampler: &str, operands: Vec<u32>) -> Launch {
    let mut launch = create_lane_launch(4);
    launch.gprs.insert(1, operands);
    launch.graphics.textures.insert(0, Arc::new(texture.clone()));
    launch.graphics.samplers.insert(0, sampler.parse().unwrap());
    launch
}

fn run_first_lane(program: &Program, launch: Launch) -> [u32; 4] {
    run_shader(program, launch).exports["pixel0"][0].unwrap()
}

/// Returns the first lane's result of `opcode` on Cayman. `operands` are those of one lane or of four.
pub fn execute_fetch(
    opcode: &str,
    texture: &Texture,
    sampler: &str,
    operands: Vec<u32>,
) -> [u32; 4] {
    let source = create_source(&format!("{opcode} R2.xyzw, R1.xyzw, t0, s0"));
    run_first_lane(&assemble_program("cayman", &source), create_launch(texture, sampler, operands))
}

fn sample_red(opcode: &str, texture: &Texture, sampler: &str, operands: &[f32]) -> f32 {
    f32::from_bits(execute_fetch(opcode, texture, sampler, to_bits(operands))[0])
}

#[test]
fn sampler_selects_or_interpolates_levels() {
    let levels = [create_square(4, 0.0), create_square(2, 8.0), create_square(1, 16.0)];
    let texture = load_images("2d", &levels).unwrap();
    for (sampler, expected) in [("point", 8.0), ("bilinear", 8.0), ("trilinear", 10.0)] {
        assert_eq!(sample_red("SAMPLE_L", &texture, sampler, &[0.5, 0.5, 0.0, 1.25]), expected);
    }
    assert_eq!(execute_fetch("GET_TEXTURE_RESINFO", &texture, "point", vec![1; 4]), [2, 2, 1, 3]);
}

#[test]
fn volume_is_filtered_between_slices_and_array_is_not() {
    let images = create_faces(2, 2, 4.0);
    let sample_kind = |kind, z| {
        sample_red(
            "SAMPLE_LZ",
            &load_images(kind, &images).unwrap(),
            "bilinear",
            &[0.5, 0.5, z, 0.0],
        )
    };
    assert_eq!([0.375, 0.625, 7.0].map(|z| sample_kind("3d", z)), [4.25, 4.75, 5.0]);
    assert_eq!([0.375, 0.625, 7.0].map(|z| sample_kind("2d-array", z)), [4.0, 5.0, 5.0]);
}

#[test]
fn rows_are_the_layers_of_a_1d_array() {
    let levels = [(2, 2, vec![1.0, 2.0, 3.0, 4.0]), (1, 2, vec![5.0, 6.0])];
    let texture = load_images("1d-array", &levels).unwrap();
    let sample_level = |level| sample_red("SAMPLE_L", &texture, "point", &[0.25, 0.0, 1.0, level]);
    assert_eq!([0.0, 1.0].map(sample_level), [3.0, 6.0]);
}

#[test]
fn cube_array_takes_its_index_from_z_or_from_set_cubemap_index() {
    let texture = load_images("cube-array", &create_faces(12, 2, 0.0)).unwrap();
    let sample_z = |z| sample_red("SAMPLE_LZ", &texture, "point", &[1.5, 1.5, z, 0.0]);
    assert_eq!([3.0, 11.0, 83.0].map(sample_z), [3.0, 9.0, 9.0]);
    assert_eq!(execute_fetch("GET_TEXTURE_RESINFO", &texture, "point", vec![0; 4]), [2, 2, 2, 1]);

    let source = create_source(
        "SET_CUBEMAP_INDEX R2.____, R1.wwww, t0, s0\nSAMPLE_LZ R2.xyzw, R1.xyzw, t0, s0",
    );
    let launch = create_launch(&texture, "point", to_bits(&[1.5, 1.5, 2.0, 1.0]));
    assert_eq!(f32::from_bits(run_first_lane(&assemble_program("rv770", &source), launch)[0]), 8.0);
}

#[test]
fn cube_map_is_filtered_across_edges_and_vertices() {
    let texture = load_images("cube", &create_faces(6, 2, 0.0)).unwrap();
    // On the face +z, s increases towards +x, and t towards -y.
    let gather = execute_fetch("GATHER4", &texture, "bilinear", to_bits(&[2.0, 2.0, 4.0, 0.0]));
    let [below, vertex, right, inside] = gather.map(f32::from_bits);
    assert_eq!([below, right, inside], [3.0, 0.0, 4.0]);
    assert!((vertex - 7.0 / 3.0).abs() < 1e-6, "{vertex}");
    // Only the half of the sample that is on +z passes the comparison with 3.
    assert_eq!(sample_red("SAMPLE_C_LZ", &texture, "bilinear", &[1.0, 1.5, 4.0, 3.0]), 0.5);
    assert_eq!(sample_red("SAMPLE_LZ", &texture, "point,border", &[2.0, 2.0, 4.0, 0.0]), 4.0);
}

#[test]
fn quad_that_spans_two_faces_has_the_level_of_its_distance_on_the_cube() {
    let levels = [create_faces(6, 4, 0.0), create_faces(6, 2, 10.0), create_faces(6, 1, 20.0)];
    let texture = load_images("cube", &levels.concat()).unwrap();
    // The two columns are half a face apart, on +z and on +x.
    let row = [1.75, 1.5, 4.0, 0.0, 1.25, 1.5, 0.0, 0.0];
    assert_eq!(sample_red("SAMPLE", &texture, "point", &row.repeat(2)), 14.0);
}

#[test]
fn gather_of_integers_starts_at_the_texel_that_contains_the_coordinate() {
    let texture = Texture::of_integers(4, (0..16).map(|index| [index; 4]).collect()).unwrap();
    let operands = to_bits(&[0.3, 0.3, 0.0, 0.0]);
    assert_eq!(execute_fetch("GATHER4", &texture, "point", operands), [9, 10, 6, 5]);
}

#[test]
fn buffer_texture_has_the_texels_and_the_size_of_its_image() {
    let texture = load_images("2d", &[(3, 2, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0])]).unwrap();
    let source = ".stage pixel
        TEX:
            VFETCH R2.x___, R1.x, b18 USE_CONST_FIELDS
            GET_BUFFER_RESINFO R2._x__, R1.x, b18
        ALU: KCACHE0(CB15:0-15)
            MOV R2.z, KC0[8].x
        EXP_DONE: PIX0, R2.xyz0
        END_OF_PROGRAM";
    let program = Program { convention: Convention::Mesa, ..assemble_program("barts", source) };
    let result = run_first_lane(&program, create_launch(&texture, "point", vec![4; 4]));
    assert_eq!(result, [5f32.to_bits(), 6, 6, 0]);
}

#[test]
fn invalid_lists_report_their_cause() {
    for (kind, images, expected_message) in [
        ("cube", create_faces(5, 2, 0.0), "not 5 of 2x2"),
        ("cube", vec![(2, 1, vec![0.0; 2]); 6], "not 6 of 2x1"),
        ("cube", [create_faces(6, 2, 0.0), create_faces(5, 1, 0.0)].concat(), "within level 1"),
        ("2d", create_faces(2, 2, 0.0), "use the kind 2d-array"),
        ("1d", create_faces(1, 2, 0.0), "use the kind 1d-array"),
        ("2d", vec![create_square(4, 0.0), create_square(1, 0.0)], "level 1 requires 2x2"),
        ("2d", [2, 1, 1].map(|size| create_square(size, 0.0)).into(), "more levels than the 2"),
    ] {
        let message = load_images(kind, &images).unwrap_err();
        assert!(message.contains(expected_message), "{message}");
    }
    assert!("cube:a.png,".parse::<TextureSpec>().is_err());
    let spec: TextureSpec = "c:a,b.png".parse().unwrap();
    assert_eq!(spec.list_paths().collect::<Vec<_>>(), ["c:a,b.png"]);
}

#[test]
fn run_binds_a_list_of_images() {
    let directory = tempfile::tempdir().unwrap();
    let texture = write_images(&directory, "cube", &create_faces(6, 1, 70.25));
    let path = directory.path().join("cube.s");
    std::fs::write(&path, create_source("SAMPLE_LZ R2.xyzw, R1.xyzw, t0, s0")).unwrap();
    let mut command = build_command("run --chip barts --lanes 1 --gpr 1=f32:1.5,1.5,5,0");
    let (status, stdout, stderr) =
        capture_output(command.arg(path).args(["--texture", &format!("0={texture}")]));
    assert!(status == 0 && stdout.contains("75.25"), "{stdout}{stderr}");
}
