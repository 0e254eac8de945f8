//! The texture that the shaders read, and the comparison of their images.

use std::array::from_fn;

use crate::Result;

/// The width and height of the texture's first level.
pub const TEXTURE_SIZE: u32 = 512;
/// The largest difference in a channel at which two pixels match, in units of 1/255.
const CHANNEL_TOLERANCE: u8 = 4;
/// The fraction of pixels that may differ by more. A rounding error can move the edge of a branch.
const MAX_MISMATCH_FRACTION: f64 = 0.005;

/// The red, green, blue and alpha of each pixel, in row-major order.
pub type Image = Vec<[u8; 4]>;

/// Returns the side length and the texels of each level of a texture that repeats without a seam.
pub fn generate_texture_levels() -> impl Iterator<Item = (u32, Image)> {
    (0..=TEXTURE_SIZE.ilog2()).map(|level| {
        let size = TEXTURE_SIZE >> level;
        let generate_texel = |index: u32| {
            let [x, y] = [index % size, index / size]
                .map(|coordinate| (coordinate as f32 + 0.5) / size as f32 * std::f32::consts::TAU);
            let waves =
                [(3.0 * x).sin() * (2.0 * y).cos(), (x + 4.0 * y).sin(), (5.0 * x).cos(), y.sin()];
            // The mean depends on the level, so that a wrong level changes the image.
            from_fn(|channel| (96.0 + 90.0 * waves[channel]) as u8 + 6 * level as u8)
        };
        (size, (0..size * size).map(generate_texel).collect())
    })
}

/// Fails if `actual`, which `description` names, differs from llvmpipe's image beyond the tolerance.
pub fn compare_images(description: &str, actual: &Image, expected: &Image) -> Result<()> {
    if expected.iter().all(|pixel| *pixel == expected[0]) {
        return Err(format!("{description}: llvmpipe's image has only one colour").into());
    }
    let is_match = |(actual, expected): &(&[u8; 4], &[u8; 4])| {
        (0..4).all(|channel| actual[channel].abs_diff(expected[channel]) <= CHANNEL_TOLERANCE)
    };
    let pixel_count = expected.len();
    let mismatch_count = pixel_count - actual.iter().zip(expected).filter(is_match).count();
    if mismatch_count as f64 > MAX_MISMATCH_FRACTION * pixel_count as f64 {
        return Err(format!(
            "{description}: {mismatch_count} of {pixel_count} pixels differ from llvmpipe's by more than {CHANNEL_TOLERANCE}/255"
        )
        .into());
    }
    Ok(())
}
