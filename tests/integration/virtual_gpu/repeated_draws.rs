//! A shader keeps its executable between draws, which must not keep the state of an earlier draw.

use r600emu::exec::Engine;

use super::scene::*;

const SET_RESOURCE: u32 = 0x6d;

#[test]
fn each_draw_reads_its_own_constants() {
    for engine in [Engine::Interpret, Engine::Compile] {
        let mut scene = Scene::new();
        scene.options.settings.exec.engine = engine;
        scene.set_pixel_shader(
            "ALU: KCACHE0(CB0:0-15)\n x: MUL R0.x, R0.x, KC0[0].x\nEXP_DONE: PIX0, R0.xxxx\nEND_OF_PROGRAM",
        );
        for (factor, value) in [(1.0f32, 1.0), (1.0, 2.0), (10.0, 2.0), (100.0, 3.0), (1.0, 4.0)] {
            scene.set_register(0x28140, &[1]); // ALU_CONST_BUFFER_SIZE_PS_0
            scene.set_register(0x28940, &[0]); // ALU_CONST_CACHE_PS_0
            scene.add_buffer(vec![factor.to_bits(); 64]);
            scene.draw_vertices(QUADS, &create_square(value));
        }
        assert_eq!(scene.render_image(), [[327.0; 8]; 8], "{engine}");
    }
}

#[test]
fn each_draw_reads_vertices_with_its_own_stride() {
    let mut scene = Scene::new();
    scene.draw_vertices(QUADS, &create_square(1.0));
    let padded = create_square(2.0).map(|vertex| [vertex, [0.0; 8]]);
    let words: Vec<u32> = bytemuck::cast_slice(&padded).into();
    let last_byte = size_of_val(&padded) as u32 - 1;
    scene.add_packet(SET_RESOURCE, &[7 * VERTEX_RESOURCE, 0, last_byte, 64 << 8, 0, 0, 0, 3 << 30]);
    scene.add_buffer(words);
    scene.add_packet(0x2d, &[4, 2]); // DRAW_INDEX_AUTO
    assert_eq!(scene.render_image(), [[3.0; 8]; 8]);
}
