//! Reading textures from files, and writing images.

use png::{BitDepth, ColorType};
use r600emu::graphics::{Texture, write_png};

use crate::common::encode_npy;

pub fn load_texture(bytes: &[u8]) -> Result<Texture, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    r600emu::data::read_texture(file.path()).map_err(|error| error.to_string())
}

fn encode_png(colour: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette(&[0, 0, 0, 255, 255, 255][..]);
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

#[test]
fn every_png_format_decodes_to_the_same_texture() {
    let expected = Texture::of_floats(2, vec![[0.0, 0.0, 0.0, 1.0], [1.0; 4]]).unwrap();
    for file in [
        encode_png(ColorType::Grayscale, BitDepth::One, &[0x40]),
        encode_png(ColorType::Indexed, BitDepth::Eight, &[0, 1]),
        encode_png(ColorType::GrayscaleAlpha, BitDepth::Eight, &[0, 255, 255, 255]),
        encode_png(ColorType::Grayscale, BitDepth::Sixteen, &[0, 0, 255, 255]),
        encode_png(ColorType::Rgb, BitDepth::Eight, &[0, 0, 0, 255, 255, 255]),
    ] {
        assert_eq!(load_texture(&file).unwrap(), expected);
    }
}

#[test]
fn npy_arrays_keep_their_row_order() {
    let expected = [1, 2, 3, 4, 5, 6].map(|red| [red, 0, 0, 1]);
    for file in [
        encode_npy("<u4", "False", "(2, 3)", &[1, 2, 3, 4, 5, 6].map(u32::to_le_bytes).concat()),
        encode_npy("<i2", "False", "(2, 3, 1)", &[1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]),
    ] {
        assert_eq!(load_texture(&file).ok(), Texture::of_integers(3, expected.into()));
    }
    let bytes = load_texture(&encode_npy("|u1", "False", "(1, 1, 2)", &[255, 51]));
    assert_eq!(bytes.ok(), Texture::of_floats(1, vec![[1.0, 0.2, 0.0, 1.0]]));
}

#[test]
fn invalid_texture_files_report_their_cause() {
    for (file, expected_message) in [
        (b"GIF89a".to_vec(), "must be a PNG"),
        (encode_png(ColorType::Rgb, BitDepth::Eight, &[0; 6])[..45].to_vec(), "is damaged"),
        (encode_npy("<f4", "False", "(4,)", &[0; 16]), "shape is [4]"),
        (encode_npy("<f4", "False", "(99999, 99999)", &[]), "99999x99999"),
        (encode_npy("<f4", "False", "(2, 2)", &[0; 8]), "cannot read its 4 elements"),
    ] {
        let message = load_texture(&file).unwrap_err();
        assert!(message.contains(expected_message), "{message}");
    }
}

#[test]
fn image_is_clamped_and_killed_pixels_are_transparent() {
    let pixels = [Some([-1.0, 0.2, 7.0, f32::NAN].map(f32::to_bits)), None];
    for (has_alpha, expected_alpha) in [(false, 1.0), (true, 0.0)] {
        let mut file = Vec::new();
        write_png(&mut file, 1, &pixels, has_alpha).unwrap();
        let expected = Texture::of_floats(1, vec![[0.0, 0.2, 1.0, expected_alpha], [0.0; 4]]);
        assert_eq!(load_texture(&file).ok(), expected);
    }
}
