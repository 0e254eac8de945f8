//! Tests the descriptors of cube maps and of their samplers.

use super::scene::*;

/// The pitch of every level of a linear texture, in texels.
const PITCH: usize = 64;
/// R700 pads the six faces of each level to this number of slices.
const SLICE_COUNT: usize = 8;
const CLAMP_TO_EDGE: u32 = 2 | 2 << 3;
const BILINEAR: u32 = 1 << 9 | 1 << 12;
const NEAREST_LEVEL: u32 = 1 << 17;

/// Returns the result of `SAMPLE_L` at `coordinates` on a cube map of 4 by 4 texels, in which a texel
/// is its face plus 10 times its level.
fn sample_cube(coordinates: [f32; 4], sampler: u32, disables_cube_wrap: bool) -> f32 {
    let mut scene = Scene::new();
    scene.set_pixel_shader(
        "00 TEX:
           0 SAMPLE_L R1.xyzw, R0.xyzw, t0, s0
         01 EXP_DONE: PIX0, R1.xyzw
         END_OF_PROGRAM",
    );
    let mut texels = Vec::new();
    for (level, slice) in (0..3).flat_map(|level| (0..SLICE_COUNT).map(move |slice| (level, slice)))
    {
        texels.extend(vec![((10 * level + slice) as f32).to_bits(); PITCH * (4 >> level)]);
    }
    let descriptor = [
        3 | (PITCH as u32 / 8 - 1) << 8 | 3 << 19, // DIM, PITCH, TEX_WIDTH
        3 | 14 << 26,                              // TEX_HEIGHT, DATA_FORMAT
        0,                                         // BASE_ADDRESS
        (SLICE_COUNT * PITCH * 4 * 4 / 256) as u32, // MIP_ADDRESS
        0,                                         // DST_SEL
        2 | 5 << 17,                               // LAST_LEVEL, LAST_ARRAY
        2 << 30,                                   // TYPE
    ];
    scene.bind_texture(0, descriptor, texels);
    scene.add_packet(0x6e, &[0, sampler | NEAREST_LEVEL, 0x3ff << 10, 1 << 31]); // SET_SAMPLER
    scene.add_packet(0x68, &[(0x9508 - 0x8000) / 4, disables_cube_wrap.into()]); // TA_CNTL_AUX
    let mut square = create_square(0.0);
    square.iter_mut().for_each(|vertex| vertex[4..].copy_from_slice(&coordinates));
    scene.draw_vertices(QUADS, &square);
    scene.render_image()[3][4]
}

#[test]
fn cube_map_has_each_face_at_each_level() {
    for (level, face) in (0..18).map(|index| ((index / 6) as f32, (index % 6) as f32)) {
        assert_eq!(sample_cube([1.5, 1.5, face, level], CLAMP_TO_EDGE, false), 10.0 * level + face);
    }
}

#[test]
fn disable_cube_wrap_confines_a_sample_to_its_face() {
    // The right edge of the face +z adjoins +x.
    let sample_edge = |disables_cube_wrap| {
        sample_cube([2.0, 1.5, 4.0, 0.0], CLAMP_TO_EDGE | BILINEAR, disables_cube_wrap)
    };
    assert!((sample_edge(false) - 2.0).abs() < 1e-4);
    assert_eq!(sample_edge(true), 4.0);
}
