//! Tests the findings and the refusals of the command processor.

use r600emu::finding::{Code, Severity};
use r600emu::program::Stage;

use super::scene::*;

/// Repeats for ever in each pixel whose red input is 0.
const LOOPING_SHADER: &str = "
00 LOOP_START_DX10 FAIL_JUMP_ADDR(3)
01 ALU_BREAK:
  0 x: PRED_SETE ____, R0.x, 0.0f UPDATE_EXEC_MASK
02 LOOP_END PASS_JUMP_ADDR(1)
03 EXP_DONE: PIX0, R0.xyzw
END_OF_PROGRAM";

#[test]
fn stack_use_is_validated_against_the_register() {
    let mut scene = Scene::new();
    scene.draw_vertices(QUADS, &create_square(1.0));
    scene.set_pixel_shader(LOOPING_SHADER);
    scene.set_register(0x28850, &[2 | 1 << 8]);
    scene.draw_vertices(QUADS, &create_square(1.0));
    scene.set_register(0x28850, &[2]);
    scene.draw_vertices(QUADS, &create_square(1.0));
    let [finding] = scene.submit_stream().0.list_findings().try_into().unwrap();
    assert_eq!(finding.finding.code, Code::StackOverflow);
    assert_eq!((finding.draw, finding.stage, finding.pixel), (2, Stage::Pixel, Some([0, 0])));
}

#[test]
fn runaway_ends_only_its_draw() {
    let mut scene = Scene::new();
    scene.options.settings.exec.max_steps = 1000;
    scene.set_register(0x28850, &[2 | 1 << 8]);
    scene.set_pixel_shader(LOOPING_SHADER);
    scene.draw_vertices(QUADS, &create_square(0.0));
    scene.draw_vertices(QUADS, &create_square(1.0));
    let (device, image) = scene.submit_stream();
    let [finding] = device.list_findings().try_into().unwrap();
    assert_eq!((finding.draw, finding.finding.code), (0, Code::Runaway));
    assert_eq!(image, [[1.0; 8]; 8]);
}

#[test]
fn index_past_num_gprs_reads_r0_with_a_warning() {
    let mut scene = Scene::new();
    scene.set_pixel_shader(
        "00 ALU:
           0 x: MOVA_INT ____, 20
           1 x: MOV R1.x, R1[AR.x].x
         01 EXP_DONE: PIX0, R1.xxxx
         END_OF_PROGRAM",
    );
    scene.draw_vertices(QUADS, &create_square(4.0));
    let (device, image) = scene.submit_stream();
    let [finding] = device.list_findings().try_into().unwrap();
    assert_eq!(finding.finding.code, Code::OutOfBounds);
    assert_eq!(finding.finding.severity, Severity::Warning);
    assert_eq!(image, [[4.0; 8]; 8]);
}

#[test]
fn refusals_name_their_cause() {
    type Modification = fn(&mut Scene);
    let cases: [(Modification, &str); 7] = [
        (|scene| scene.set_register(0x28a40, &[3]), "PGM_START_ES"),
        (|scene| scene.set_register(0x28c04, &[2]), "not support multisampling, in draw 0"),
        (|scene| scene.add_packet(0x15, &[1, 1, 1, 1]), "PGM_START_LS"),
        (|scene| scene.add_packet(0xee, &[0]), "not support packet 0xee, in word"),
        (|scene| scene.set_register(0x28060, &[1 << 10]), "extends past its buffer of 1024 bytes"),
        (|scene| scene.set_register(0x28ffc, &[0, 0]), "past the end of its register space"),
        (|scene| scene.words.push(0xffff_1000), "extends past the end of the stream"),
    ];
    for (modify_scene, expected) in cases {
        let mut scene = Scene::new();
        modify_scene(&mut scene);
        scene.draw_vertices(QUADS, &create_square(1.0));
        let [message] = scene.submit_stream().0.get_refusals().list_messages().try_into().unwrap();
        assert!(message.contains(expected), "{message}");
    }
}
