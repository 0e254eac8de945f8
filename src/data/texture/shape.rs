//! The rules for the size of a texture that is read from files.

use crate::data::TextureError;
use crate::graphics::{FACE_COUNT, MAX_PIXELS, TextureKind, TextureShape};

/// Checks that a texture of `shape` is valid with `level_count` levels. Every length is nonzero.
pub fn check_shape(shape: TextureShape, level_count: u32) -> Result<(), TextureError> {
    let TextureShape { kind, size: [width, height, slice_count] } = shape;
    let texel_count = shape.size.map(u64::from).into_iter().fold(1, u64::saturating_mul);
    (texel_count <= MAX_PIXELS).ok_or(TextureError::TooManyTexels)?;
    match kind {
        TextureKind::Texture1d | TextureKind::Texture2d if slice_count > 1 => {
            return Err(TextureError::UnexpectedLayers { kind, layer_count: slice_count });
        }
        TextureKind::Cube if width != height || !slice_count.is_multiple_of(FACE_COUNT) => {
            return Err(TextureError::InvalidCube { width, height, face_count: slice_count });
        }
        _ => {}
    }
    let max_count = shape.count_possible_levels();
    (level_count <= max_count).ok_or(TextureError::TooManyLevels { max_count })
}
