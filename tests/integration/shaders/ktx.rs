//! Reads textures from KTX2 files.

use std::io::Write;

use ktx2::Format;

use super::images::load_texture;
use super::texture_kinds::execute_fetch;
use super::to_bits;

const HEADER_SIZE: usize = 80;
const LEVEL_ENTRY_SIZE: usize = 24;

/// Returns a file with `levels`. `shape` is the width, height, depth, layer count and face count.
fn encode_ktx2(format: Format, shape: [u32; 5], scheme: u32, levels: &[&[u8]]) -> Vec<u8> {
    let fields = [&[format.value(), 1][..], &shape, &[levels.len() as u32, scheme]].concat();
    let mut file = ktx2::MAGIC.to_vec();
    file.extend(fields.into_iter().flat_map(u32::to_le_bytes));
    file.resize(HEADER_SIZE, 0);
    let mut offset = HEADER_SIZE + LEVEL_ENTRY_SIZE * levels.len();
    for level in levels {
        file.extend([offset, level.len(), 0].map(|value| (value as u64).to_le_bytes()).concat());
        offset += level.len();
    }
    [file, levels.concat()].concat()
}

#[test]
fn formats_decode_to_their_channels() {
    let floats = |channels: [f32; 4]| channels.map(f32::to_bits);
    let cases: [(Format, &[u8], _); 10] = [
        (Format::R8G8B8_UNORM, &[255, 51, 0], floats([1.0, 0.2, 0.0, 1.0])),
        (Format::B8G8R8A8_UNORM, &[255, 51, 0, 51], floats([0.0, 0.2, 1.0, 0.2])),
        (Format::R8G8B8A8_SRGB, &[255, 1, 0, 51], floats([1.0, 1.0 / 255.0 / 12.92, 0.0, 0.2])),
        (Format::R8G8_SINT, &[255, 7], [u32::MAX, 7, 0, 1]),
        (Format::R5G6B5_UNORM_PACK16, &[0, 0xf8], floats([1.0, 0.0, 0.0, 1.0])),
        (Format::R16G16B16_SFLOAT, &[0, 0x3c, 0, 0xc0, 0, 0], floats([1.0, -2.0, 0.0, 1.0])),
        (Format::R32_UINT, &[1, 0, 0, 1], [0x0100_0001, 0, 0, 1]),
        (Format::D32_SFLOAT, &0.5f32.to_le_bytes(), floats([0.5, 0.0, 0.0, 1.0])),
        (Format::BC1_RGB_UNORM_BLOCK, &[0, 0, 0, 0xf8, 3, 0, 0, 0], floats([0.0, 0.0, 0.0, 1.0])),
        (Format::BC4_SNORM_BLOCK, &[0x81, 0, 0, 0, 0, 0, 0, 0], floats([-1.0, 0.0, 0.0, 1.0])),
    ];
    for (format, data, expected) in cases {
        let texture = load_texture(&encode_ktx2(format, [1, 1, 0, 0, 1], 0, &[data])).unwrap();
        assert_eq!(execute_fetch("LD", &texture, "point", vec![0; 4]), expected, "{format:?}");
    }
}

#[test]
fn header_determines_the_kind() {
    let texels: Vec<u8> = (0..60).collect();
    for (shape, level_sizes, coordinates, expected_size, expected_texel) in [
        ([2, 0, 0, 0, 1], [2, 1], [0.5, 0.0, 0.0], [2, 1, 1, 2], 2),
        ([2, 0, 0, 3, 1], [6, 3], [0.5, 0.0, 2.0], [2, 3, 3, 2], 8),
        ([2, 2, 0, 3, 1], [12, 3], [0.5, 0.5, 1.0], [2, 2, 3, 2], 13),
        ([2, 2, 4, 0, 1], [16, 2], [0.5, 0.5, 0.75], [2, 2, 4, 2], 17),
        ([2, 2, 0, 2, 6], [48, 12], [1.5, 1.5, 9.0], [2, 2, 2, 2], 55),
    ] {
        let (first, rest) = texels.split_at(level_sizes[0]);
        let file = encode_ktx2(Format::R8_UINT, shape, 0, &[first, &rest[..level_sizes[1]]]);
        let texture = load_texture(&file).unwrap();
        assert_eq!(
            execute_fetch("GET_TEXTURE_RESINFO", &texture, "point", vec![0; 4]),
            expected_size
        );
        let operands = to_bits(&[&coordinates[..], &[1.0]].concat());
        assert_eq!(execute_fetch("SAMPLE_L", &texture, "point", operands)[0], expected_texel);
    }
}

#[test]
fn supercompression_does_not_change_the_texture() {
    let texels: Vec<u8> = (0..64).collect();
    let load_level = |scheme, data: &[u8]| {
        load_texture(&encode_ktx2(Format::R8_UNORM, [8, 8, 0, 0, 1], scheme, &[data])).unwrap()
    };
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    zlib.write_all(&texels).unwrap();
    let zstd =
        ruzstd::encoding::compress_to_vec(&texels[..], ruzstd::encoding::CompressionLevel::Fastest);
    assert_eq!(load_level(2, &zstd), load_level(0, &texels));
    assert_eq!(load_level(3, &zlib.finish().unwrap()), load_level(0, &texels));
}

#[test]
fn invalid_files_report_their_cause() {
    let encode_bytes = |shape, scheme| encode_ktx2(Format::R8_UNORM, shape, scheme, &[&[0; 4]]);
    for (file, expected_message) in [
        (encode_bytes([3, 2, 0, 0, 1], 0), "level 0 does not have 6 bytes"),
        (encode_bytes([u32::MAX, u32::MAX, 0, u32::MAX, 6], 0), "more than 16777216 texels"),
        (encode_bytes([1, 1, 2, 2, 1], 0), "depth 2 with 2 layers"),
        (encode_bytes([2, 2, 0, 0, 1], 1), "scheme BasisLZ"),
        (encode_bytes([2, 2, 0, 0, 1], 2), "is damaged"),
        (encode_ktx2(Format::ASTC_4x4_UNORM_BLOCK, [4, 4, 0, 0, 1], 0, &[&[0; 16]]), "ASTC_4x4"),
    ] {
        let message = load_texture(&file).unwrap_err();
        assert!(message.contains(expected_message), "{message}");
    }
}

#[test]
fn damaged_file_is_rejected_or_can_be_sampled() {
    let file = encode_ktx2(Format::BC1_RGBA_UNORM_BLOCK, [2, 2, 0, 0, 6], 0, &[&[7; 48], &[9; 48]]);
    let mut sampled_count = 0;
    for index in 0..HEADER_SIZE + 2 * LEVEL_ENTRY_SIZE {
        assert!(load_texture(&file[..index]).is_err());
        for byte in [0, 1, 0xff] {
            let mut damaged = file.clone();
            damaged[index] = byte;
            if let Ok(texture) = load_texture(&damaged) {
                execute_fetch("SAMPLE_L", &texture, "trilinear", to_bits(&[2.0, 1.0, 5.0, 0.5]));
                sampled_count += 1;
            }
        }
    }
    assert!(sampled_count > 0);
}
