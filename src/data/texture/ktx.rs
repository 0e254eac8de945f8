//! Decodes KTX2 files, which store every kind of texture with its levels, in a format of Vulkan.
//!
//! The header determines the texture, so the data format descriptor and the metadata are not read.

use std::io::Read;

use ktx2::{Format, Header, LevelIndex, ParseError, SupercompressionScheme};

use super::shape::check_shape;
use crate::data::TextureError;
use crate::graphics::{
    BlockFormat, ElementFormat, FACE_COUNT, FormatFields, TexelEncoding, Texture, TextureKind,
    TextureShape,
};

const RGBA: [u32; 4] = [0, 1, 2, 3];
const RGB: [u32; 4] = [0, 1, 2, 5];
const BGRA: [u32; 4] = [2, 1, 0, 3];
const BGR: [u32; 4] = [2, 1, 0, 5];

/// The suffix of a Vulkan format's name.
#[derive(Clone, Copy, PartialEq)]
enum Suffix {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Srgb,
    Ufloat,
    Sfloat,
}
use Suffix::*;

const SUFFIXES_8: &[Suffix] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb];
const SUFFIXES_16: &[Suffix] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Sfloat];
const SUFFIXES_32: &[Suffix] = &[Uint, Sint, Sfloat];

/// Vulkan numbers the formats of one layout consecutively. Each row has the first of them, their
/// suffixes, the hardware's `DATA_FORMAT`, and the swizzle.
const FORMAT_FAMILIES: &[(Format, &[Suffix], u32, [u32; 4])] = &[
    (Format::R5G6B5_UNORM_PACK16, &[Unorm], 8, BGR),
    (Format::R8_UNORM, SUFFIXES_8, 1, RGBA),
    (Format::R8G8_UNORM, SUFFIXES_8, 7, RGBA),
    (Format::R8G8B8_UNORM, SUFFIXES_8, 26, RGB),
    (Format::B8G8R8_UNORM, SUFFIXES_8, 26, BGR),
    (Format::R8G8B8A8_UNORM, SUFFIXES_8, 26, RGBA),
    (Format::B8G8R8A8_UNORM, SUFFIXES_8, 26, BGRA),
    (Format::A2B10G10R10_UNORM_PACK32, &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint], 25, RGBA),
    (Format::R16_UNORM, SUFFIXES_16, 5, RGBA),
    (Format::R16G16_UNORM, SUFFIXES_16, 15, RGBA),
    (Format::R16G16B16_UNORM, SUFFIXES_16, 31, RGB),
    (Format::R16G16B16A16_UNORM, SUFFIXES_16, 31, RGBA),
    (Format::R32_UINT, SUFFIXES_32, 13, RGBA),
    (Format::R32G32_UINT, SUFFIXES_32, 29, RGBA),
    (Format::R32G32B32_UINT, SUFFIXES_32, 47, RGBA),
    (Format::R32G32B32A32_UINT, SUFFIXES_32, 34, RGBA),
    (Format::B10G11R11_UFLOAT_PACK32, &[Ufloat], 22, RGBA),
    (Format::E5B9G9R9_UFLOAT_PACK32, &[Ufloat], 43, RGBA),
    (Format::D16_UNORM, &[Unorm], 5, RGBA),
    (Format::D32_SFLOAT, &[Sfloat], 13, RGBA),
    (Format::BC1_RGB_UNORM_BLOCK, &[Unorm, Srgb], 49, RGB),
    (Format::BC1_RGBA_UNORM_BLOCK, &[Unorm, Srgb], 49, RGBA),
    (Format::BC2_UNORM_BLOCK, &[Unorm, Srgb], 50, RGBA),
    (Format::BC3_UNORM_BLOCK, &[Unorm, Srgb], 51, RGBA),
    (Format::BC4_UNORM_BLOCK, &[Unorm, Snorm], 52, RGBA),
    (Format::BC5_UNORM_BLOCK, &[Unorm, Snorm], 53, RGBA),
    (Format::BC6H_UFLOAT_BLOCK, &[Ufloat, Sfloat], 54, RGBA),
    (Format::BC7_UNORM_BLOCK, &[Unorm, Srgb], 55, RGBA),
];

pub fn decode_ktx2(bytes: &[u8]) -> Result<Texture, TextureError> {
    let (header, rest) = bytes.split_first_chunk().ok_or(ParseError::UnexpectedEnd)?;
    let header = Header::from_bytes(header)?;
    let name_format =
        || header.format.map_or("Basis Universal".into(), |format| format!("{format:?}"));
    let (encoding, stored_size) = (header.format.and_then(find_encoding)).ok_or_else(|| {
        TextureError::UnsupportedKtx2 { feature: format!("format {}", name_format()) }
    })?;
    let (shape, level_count) = (decode_shape(&header)?, header.level_count.max(1));
    check_shape(shape, level_count)?;

    let (element_size, _) = encoding.measure_element();
    let (entries, mut texels) = (rest.as_chunks().0, Vec::new());
    for level in 0..level_count {
        let entry = entries.get(level as usize).ok_or(ParseError::UnexpectedEnd)?;
        let element_count = shape.locate_level(encoding, level, 0).1 / element_size;
        let expected = (element_count * stored_size) as usize;
        let data = read_level(bytes, &header, LevelIndex::from_bytes(entry), expected)?;
        (data.len() == expected).ok_or(TextureError::LevelSize { level, expected })?;
        for element in data.chunks_exact(stored_size as usize) {
            texels.extend(element);
            texels.resize(texels.len() + (element_size - stored_size) as usize, 0);
        }
    }
    texels.resize(texels.len().next_multiple_of(4), 0);
    let words = texels.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    Ok(Texture::from_packed_levels(words, encoding, shape, level_count))
}

/// Returns the encoding of `format`, and the size in bytes of an element in the file.
fn find_encoding(format: Format) -> Option<(TexelEncoding, u32)> {
    let (suffix, data_format, swizzle) =
        FORMAT_FAMILIES.iter().find_map(|&(first, suffixes, data_format, swizzle)| {
            let index = format.value().checked_sub(first.value())?;
            Some((*suffixes.get(index as usize)?, data_format, swizzle))
        })?;
    let is_signed = matches!(suffix, Snorm | Sscaled | Sint | Sfloat);
    let block_format = BlockFormat::from_data_format(data_format, is_signed);
    // The float form of a layout follows its fixed-point form.
    let uncompressed_format = data_format + u32::from(suffix == Sfloat);
    let format = ElementFormat::from_fields(FormatFields {
        data_format: block_format.map_or(uncompressed_format, BlockFormat::get_texel_data_format),
        num_format: match suffix {
            Uint | Sint => 1,
            Uscaled | Sscaled => 2,
            _ => 0,
        },
        is_signed: [is_signed; 4],
        ..FormatFields::default()
    })?;
    let format = if suffix == Srgb { format.with_srgb_colors() } else { format };
    let encoding = TexelEncoding { format, block_format, swizzle };
    // The hardware has no texels of 3 or 6 bytes, so they receive a fourth component.
    let is_padded = matches!((data_format, swizzle), (26 | 31, RGB | BGR));
    let (element_size, _) = encoding.measure_element();
    Some((encoding, if is_padded { element_size / 4 * 3 } else { element_size }))
}

/// A length or a layer count of 0 in `header` means that the texture lacks that dimension.
fn decode_shape(header: &Header) -> Result<TextureShape, TextureError> {
    let &Header { pixel_width, pixel_height, pixel_depth, layer_count, face_count, .. } = header;
    let (kind, slice_count) = match (pixel_height, pixel_depth, layer_count, face_count) {
        (0, 0, 0, 1) => (TextureKind::Texture1d, 1),
        (0, 0, _, 1) => (TextureKind::Array1d, layer_count),
        (_, 0, 0, 1) => (TextureKind::Texture2d, 1),
        (_, 0, _, 1) => (TextureKind::Array2d, layer_count),
        (_, 0, _, FACE_COUNT) => (TextureKind::Cube, layer_count.max(1).saturating_mul(FACE_COUNT)),
        (_, _, 0, 1) => (TextureKind::Texture3d, pixel_depth),
        _ => {
            let feature =
                format!("depth {pixel_depth} with {layer_count} layers and {face_count} faces");
            return Err(TextureError::UnsupportedKtx2 { feature });
        }
    };
    Ok(TextureShape { kind, size: [pixel_width, pixel_height.max(1), slice_count] })
}

/// Returns the decompressed data of a level, up to one byte more than `expected_size`.
fn read_level(
    bytes: &[u8],
    header: &Header,
    entry: LevelIndex,
    expected_size: usize,
) -> Result<Vec<u8>, TextureError> {
    let [offset, length] = [entry.byte_offset, entry.byte_length]
        .map(|value| usize::try_from(value).unwrap_or(usize::MAX));
    let stored =
        bytes.get(offset..offset.saturating_add(length)).ok_or(ParseError::UnexpectedEnd)?;
    let reader: Box<dyn Read> = match header.supercompression_scheme {
        None => Box::new(stored),
        Some(SupercompressionScheme::ZLIB) => Box::new(flate2::read::ZlibDecoder::new(stored)),
        Some(SupercompressionScheme::Zstandard) => Box::new(
            ruzstd::decoding::StreamingDecoder::new(stored)
                .map_err(|error| TextureError::Decompression(std::io::Error::other(error)))?,
        ),
        Some(scheme) => {
            let feature = format!("supercompression scheme {scheme:?}");
            return Err(TextureError::UnsupportedKtx2 { feature });
        }
    };
    let mut data = Vec::new();
    reader
        .take(expected_size as u64 + 1)
        .read_to_end(&mut data)
        .map_err(TextureError::Decompression)?;
    Ok(data)
}
