//! Decodes two-dimensional images from PNG and `.npy` files.

use std::io::Cursor;

use crate::data::{NpyError, TextureError, npy};
use crate::graphics::{MAX_PIXELS, SharedBuffer, Texture};
use crate::program::Scalar;

const PNG_MAGIC: &[u8] = b"\x89PNG";

/// Returns the texture of one level that a PNG file or a `.npy` array holds.
pub fn decode_image(bytes: &[u8]) -> Result<Texture, TextureError> {
    if bytes.starts_with(PNG_MAGIC) {
        decode_png(bytes)
    } else if bytes.starts_with(npy::MAGIC) {
        decode_npy(bytes)
    } else {
        Err(TextureError::UnknownFormat)
    }
}

/// Validates the image `shape`, and returns its width and channel count.
fn check_shape(shape: &[u64]) -> Result<(u32, usize), TextureError> {
    match *shape {
        [height, width] => check_shape(&[height, width, 1]),
        [height, width, channel_count @ 1..=4] => match height.saturating_mul(width) {
            1..=MAX_PIXELS => Ok((width as u32, channel_count as usize)),
            _ => Err(TextureError::InvalidSize { width, height }),
        },
        _ => Err(TextureError::InvalidShape { shape: shape.into() }),
    }
}

fn decode_png(bytes: &[u8]) -> Result<Texture, TextureError> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND | png::Transformations::ALPHA);
    let mut reader = decoder.read_info().map_err(TextureError::Png)?;
    let ((width, height), (colour, depth)) = (reader.info().size(), reader.output_color_type());
    let (_, channel_count) = check_shape(&[height.into(), width.into(), colour.samples() as u64])?;
    let sample_size = if depth == png::BitDepth::Sixteen { 2 } else { 1 };
    let mut data = vec![0; width as usize * height as usize * channel_count * sample_size];
    reader.next_frame(&mut data).map_err(TextureError::Png)?;

    let channel_indices = if channel_count == 2 { [0, 0, 0, 1] } else { [0, 1, 2, 3] };
    let texels = data.chunks_exact(channel_count * sample_size).map(|texel| {
        // Repeating the byte of an 8-bit sample yields the same normalised value in 16 bits.
        let read_sample = |index: usize| {
            u16::from_be_bytes([texel[index * sample_size], texel[(index + 1) * sample_size - 1]])
        };
        channel_indices.map(|index| f32::from(read_sample(index)) / f32::from(u16::MAX))
    });
    let texture = Texture::of_floats(width, texels.collect())
        .expect("the texel count is a multiple of the width");
    let pack_texel = |texel: &[u8]| u32::from_le_bytes(channel_indices.map(|index| texel[index]));
    let byte_texels = (sample_size == 1).then(|| {
        SharedBuffer::from_words(data.chunks_exact(channel_count).map(pack_texel).collect())
    });
    Ok(Texture { byte_texels, ..texture })
}

fn decode_npy(bytes: &[u8]) -> Result<Texture, TextureError> {
    let header = npy::read_header(&mut &*bytes).map_err(NpyError::Header)?;
    let (width, channel_count) = check_shape(header.shape())?;
    let (scalar, max_value) =
        match npy::decode_dtype(&header.dtype()).map(|(stored_type, _)| stored_type) {
            Some(Scalar::U8) => (Scalar::F32, u8::MAX.into()),
            Some(Scalar::U16) => (Scalar::F32, u16::MAX.into()),
            Some(Scalar::U32 | Scalar::U64) => (Scalar::U32, 1.0),
            Some(Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64) => (Scalar::I32, 1.0),
            _ => (Scalar::F32, 1.0),
        };
    let values = npy::read_array(bytes, scalar)?;
    let texels = values.words().chunks_exact(channel_count);
    let texture = if scalar.is_float() {
        let normalise = |bits| f32::from_bits(bits) / max_value;
        Texture::of_floats(width, texels.map(|texel| expand_texel(texel, normalise, 1.0)).collect())
    } else {
        Texture::of_integers(
            width,
            texels.map(|texel| expand_texel(texel, |bits| bits, 1)).collect(),
        )
    };
    Ok(texture.expect("the texel count is a multiple of the width"))
}

/// Converts `texel` to four channels. Missing channels default to (0, 0, 0, `one`).
fn expand_texel<T: Copy + Default>(texel: &[u32], convert: impl Fn(u32) -> T, one: T) -> [T; 4] {
    let get_default = |channel| if channel == 3 { one } else { T::default() };
    std::array::from_fn(|channel| {
        texel.get(channel).map_or(get_default(channel), |&bits| convert(bits))
    })
}
