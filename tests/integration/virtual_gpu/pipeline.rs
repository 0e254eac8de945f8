//! Tests the fixed-function stages against pictures that follow from OpenGL's rules.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::scene::*;

fn render_vertices(topology: u32, vertices: &[Vertex]) -> [[f32; 8]; 8] {
    let mut scene = Scene::new();
    scene.draw_vertices(topology, vertices);
    scene.render_image()
}

#[track_caller]
fn assert_close(actual: [[f32; 8]; 8], expected: [[f32; 8]; 8]) {
    let mut pairs = actual.as_flattened().iter().zip(expected.as_flattened());
    assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-4), "{actual:?} differs from {expected:?}");
}

#[test]
fn adjacent_triangles_cover_each_pixel_once() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(17);
    for _ in 0..100 {
        // Multiples of 0.5 put the shared vertex and edges on pixel centres.
        let [x, y] = [(); 2].map(|()| random.random_range(1..16) as f32 / 2.0);
        let corners = create_square(1.0);
        let fan = [&[create_vertex(x, y, 1.0)], &corners[..], &corners[..1]].concat();
        assert_close(render_vertices(TRIANGLE_FAN, &fan), [[1.0; 8]; 8]);
    }
}

#[test]
fn every_filled_topology_covers_a_square() {
    let [a, b, c, d] = create_square(1.0);
    assert_close(render_vertices(TRIANGLES, &[a, b, c, a, c, d]), [[1.0; 8]; 8]);
    assert_close(render_vertices(TRIANGLE_STRIP, &[a, b, d, c]), [[1.0; 8]; 8]);
    assert_close(render_vertices(QUADS, &[a, b, c, d]), [[1.0; 8]; 8]);
}

#[test]
fn points_and_lines_have_the_size_in_the_registers() {
    let mut scene = Scene::new();
    scene.set_register(0x28a00, &[16 << 16 | 16, 0xffff << 16, 8]);
    scene.draw_vertices(POINTS, &[create_vertex(2.0, 2.0, 1.0)]);
    scene.draw_vertices(LINES, &[create_vertex(1.0, 6.5, 2.0), create_vertex(5.0, 6.5, 2.0)]);
    let get_expected = |x, y| match (x, y) {
        (1..3, 1..3) => 1.0,
        (1..5, 6) => 2.0,
        _ => 0.0,
    };
    assert_close(scene.render_image(), create_image(get_expected));
}

#[test]
fn interpolation_is_perspective_correct_unless_flat() {
    let mut square = create_square(0.0);
    for vertex in &mut square[1..3] {
        vertex[..4].iter_mut().for_each(|coordinate| *coordinate *= 3.0);
        vertex[4] = 1.0;
    }
    let get_expected = |x: usize, _| {
        let fraction = (x as f32 + 0.5) / 8.0;
        fraction / 3.0 / (fraction / 3.0 + 1.0 - fraction)
    };
    assert_close(render_vertices(TRIANGLE_FAN, &square), create_image(get_expected));

    let mut scene = Scene::new();
    scene.set_register(0x28644, &[1 << 10]); // SPI_PS_INPUT_CNTL_0
    scene.set_register(0x286d4, &[1]); // SPI_INTERP_CONTROL_0
    let corners = [(0.0, 0.0, 5.0), (16.0, 0.0, 6.0), (0.0, 16.0, 7.0)];
    scene.draw_vertices(TRIANGLES, &corners.map(|(x, y, value)| create_vertex(x, y, value)));
    assert_close(scene.render_image(), [[5.0; 8]; 8]);
}

#[test]
fn culling_removes_one_winding() {
    let mut scene = Scene::new();
    let mut reversed = create_square(2.0);
    reversed.reverse();
    // In window coordinates, whose y axis points down, the reversed square is anticlockwise.
    scene.set_register(0x28814, &[1 << 1]);
    scene.draw_vertices(QUADS, &create_square(1.0));
    scene.draw_vertices(QUADS, &reversed);
    assert_close(scene.render_image(), [[2.0; 8]; 8]);
}

#[test]
fn near_plane_clips_primitives() {
    let mut square = create_square(1.0);
    (square[0][2], square[3][2]) = (-2.0, -2.0);
    assert_close(render_vertices(QUADS, &square), create_image(|x, _| f32::from(x >= 4)));
}

#[test]
fn restart_index_splits_each_instance_of_a_strip() {
    let mut scene = Scene::new();
    let create_column = |x| [create_vertex(x, 0.0, 1.0), create_vertex(x, 8.0, 1.0)];
    scene.set_geometry(TRIANGLE_STRIP, [0.0, 2.0, 6.0, 8.0].map(create_column).as_flattened());
    scene.set_register(0x2840c, &[99]);
    scene.set_register(0x28a94, &[1]);
    scene.add_packet(0x2a, &[1]); // INDEX_TYPE
    scene.add_packet(0x2f, &[3]); // NUM_INSTANCES
    scene.add_packet(0x2b, &[0, 0, 9, 0]); // DRAW_INDEX
    scene.add_buffer(vec![0, 1, 2, 3, 99, 4, 5, 6, 7]);
    let get_expected = |x, _| if (2..6).contains(&x) { 0.0 } else { 3.0 };
    assert_close(scene.render_image(), create_image(get_expected));
}

#[test]
fn depth_test_rejects_farther_pixels() {
    let mut scene = Scene::new();
    scene.set_register(0x28010, &[6]); // DB_DEPTH_INFO
    scene.set_register(0x2800c, &[0]); // DB_DEPTH_BASE
    scene.add_buffer(vec![1f32.to_bits(); 64]);
    scene.set_register(0x28800, &[0b110 | 1 << 4]); // DB_DEPTH_CONTROL
    scene.draw_vertices(QUADS, &create_square(1.0));
    let mut slanted = create_square(10.0);
    slanted.iter_mut().for_each(|vertex| vertex[2] = vertex[0]);
    scene.draw_vertices(QUADS, &slanted);
    assert_close(scene.render_image(), create_image(|x, _| if x < 4 { 11.0 } else { 1.0 }));
}

#[test]
fn alt_const_selects_the_resources_of_the_vertex_shader() {
    for (modifier, expected) in [("", 3.0), ("ALT_CONST", 7.0)] {
        let mut scene = Scene::new();
        scene.set_pixel_shader(&format!(
            "00 VTX:
               0 VFETCH R1.xyzw, R0.x, b1 DATA_FORMAT(35) {modifier}
             01 EXP_DONE: PIX0, R1.xyzw
             END_OF_PROGRAM"
        ));
        scene.bind_vertices(1, &[[3.0; 8]]);
        scene.bind_vertices(VERTEX_RESOURCE + 1, &[[7.0; 8]]);
        scene.draw_vertices(QUADS, &create_square(0.0));
        assert_close(scene.render_image(), [[expected; 8]; 8]);
    }
}
