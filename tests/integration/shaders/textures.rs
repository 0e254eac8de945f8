//! Mesa's code for each kind of texture read, against llvmpipe's output for the same source.
//!
//! Each line of `textures/expected.txt` has the shader's mode, the sampler, and then 5 by 3 pixels.
//! A discarded pixel is NaN.

use std::sync::Arc;

use r600emu::graphics::Texture;

use super::{create_grid_launch, get_fixture_path, load_dump, read_text, run_shader, to_bits};

/// The first gather mode. Mesa supports gather on Evergreen and later.
const FIRST_GATHER_MODE: u32 = 8;

fn assert_matches_llvmpipe(chip: &str, modes: std::ops::Range<u32>) {
    let program = load_dump(&get_fixture_path(&format!("textures/{chip}.mesa-25.0.7.txt")));
    let texels = (0..16)
        .map(|index| [0, 1, 2, 3].map(|channel| ((index * 4 + channel) * 37 % 61) as f32 / 61.0));
    let texture = Arc::new(Texture::of_floats(4, texels.collect()).unwrap());
    let mut case_count = 0;
    for line in read_text(&get_fixture_path("textures/expected.txt")).lines() {
        let words: Vec<_> = line.split(' ').collect();
        let (mode, sampler) = (words[0].parse().unwrap(), words[1].parse().unwrap());
        if !modes.contains(&mode) {
            continue;
        }
        let mut launch = create_grid_launch(5, 3);
        // Mesa's scale and offset for the window y coordinate follow `mode`.
        launch.constants.insert(0, [vec![mode; 4], to_bits(&[1.0, 0.0, 1.0, 0.0])].concat());
        launch.graphics.textures.extend([0, 1].map(|unit| (unit, texture.clone())));
        launch.graphics.samplers.extend([0, 1].map(|unit| (unit, sampler)));
        let pixels = &run_shader(&program, launch).exports["pixel0"];
        let actual = pixels
            .iter()
            .flat_map(|pixel| pixel.map_or([f32::NAN; 4], |pixel| pixel.map(f32::from_bits)));
        assert_eq!(pixels.len() * 4, words[2..].len());
        for (index, (actual, expected)) in actual.zip(&words[2..]).enumerate() {
            let expected: f32 = expected.parse().unwrap();
            let is_close = (actual - expected).abs() < 1e-3 || actual.is_nan() && expected.is_nan();
            assert!(is_close, "mode {mode}, {sampler:?}, value {index}: {actual}, not {expected}");
        }
        case_count += 1;
    }
    assert!(case_count > 0, "expected.txt has no mode in {modes:?}");
}

#[test]
fn r700_texture_reads_match_llvmpipe() {
    assert_matches_llvmpipe("RV770", 0..FIRST_GATHER_MODE);
}

#[test]
fn evergreen_texture_reads_match_llvmpipe() {
    assert_matches_llvmpipe("CYPRESS", 0..u32::MAX);
}

#[test]
fn cayman_texture_reads_match_llvmpipe() {
    assert_matches_llvmpipe("CAYMAN", 0..u32::MAX);
}
