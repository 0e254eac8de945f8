//! The sampler selects fast paths for a whole wavefront. None may change the result of a lane.

use std::fs::File;
use std::sync::Arc;

use r600emu::data::TextureSpec;
use r600emu::exec::Options;
use r600emu::graphics::{Texture, write_png};
use r600emu::launch::Launch;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{run_shader, to_bits};
use crate::common::engines::run_on_all_engines;
use crate::common::{assemble_program, create_lane_launch};

const SOURCE: &str = ".stage pixel\nTEX:\nSAMPLE_L R2.xyzw, R1.xyzw, t0, s0\nEXP_DONE: PIX0, R2.xyzw\nEND_OF_PROGRAM";
const EXTREME_VALUES: [f32; 6] = [f32::NAN, f32::INFINITY, f32::MIN, -3e9, 1e7, -0.0];

/// Returns a texture of random bytes from PNG files, and its first level as a texture of floats.
fn generate_textures(random: &mut Xoshiro256PlusPlus) -> [Arc<Texture>; 2] {
    let size: [u32; 2] = [(); 2].map(|()| *[4, 5, 16, 23].choose(random).unwrap());
    let (directory, mut paths, mut levels) = (tempfile::tempdir().unwrap(), Vec::new(), Vec::new());
    for level in 0..3 {
        let [width, height] = size.map(|length| length >> level);
        let generate_texel = |_| random.random::<[u8; 4]>().map(|byte| f32::from(byte) / 255.0);
        let texels: Vec<_> = (0..width * height).map(generate_texel).collect();
        let pixels: Vec<_> = texels.iter().map(|texel| Some(texel.map(f32::to_bits))).collect();
        let path = directory.path().join(format!("{level}.png"));
        write_png(&mut File::create(&path).unwrap(), width, &pixels, true).unwrap();
        paths.push(path.display().to_string());
        levels.push(Texture::of_floats(width, texels).unwrap());
    }
    let spec: TextureSpec = format!("2d:{}", paths.join(",")).parse().unwrap();
    [spec.load_texture().unwrap(), levels.swap_remove(0)].map(Arc::new)
}

/// Returns the operands of 64 lanes, which are close together unless the wavefront is scattered.
fn generate_operands(random: &mut Xoshiro256PlusPlus) -> Vec<[f32; 4]> {
    let centre: [f32; 4] = [(); 4].map(|()| random.random_range(-1.0..2.5));
    let spread = *[0.001, 0.1, 3.0].choose(random).unwrap();
    let mut generate_value = |value: f32| match spread > 1.0 && random.random_bool(0.1) {
        true => *EXTREME_VALUES.choose(random).unwrap(),
        false => value + random.random_range(-spread..spread),
    };
    (0..64).map(|_| centre.map(&mut generate_value)).collect()
}

fn create_launch(texture: &Arc<Texture>, sampler: &str, operands: &[[f32; 4]]) -> Launch {
    let mut launch = create_lane_launch(operands.len() as u32);
    launch.gprs.insert(1, to_bits(operands.as_flattened()));
    launch.graphics.textures.insert(0, texture.clone());
    launch.graphics.samplers.insert(0, sampler.parse().unwrap());
    launch
}

#[test]
fn sample_of_a_lane_is_independent_of_the_other_lanes_and_of_the_texel_format() {
    let program = assemble_program("cypress", SOURCE);
    for seed in 0..120 {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let filter = ["point", "bilinear", "trilinear"][seed as usize % 3];
        let sampler =
            format!("{filter},{}", ["clamp", "wrap", "mirror", "border"][seed as usize % 4]);
        let ([bytes, floats], operands) = (generate_textures(random), generate_operands(random));
        let mut launch = create_launch(&bytes, &sampler, &operands);
        let outcome = run_on_all_engines(&program, &mut launch, &Options::default()).unwrap();
        for (operands, actual) in operands.iter().zip(&outcome.exports["pixel0"]).step_by(7) {
            let texture = if operands[3] <= 0.0 { &floats } else { &bytes };
            let expected = run_shader(&program, create_launch(texture, &sampler, &[*operands]));
            assert_eq!(
                *actual, expected.exports["pixel0"][0],
                "seed {seed}, {sampler}, {operands:?}"
            );
        }
    }
}
