//! PNG output of colour exports.

use std::io::{self, Write};

/// Writes `pixels`, in rows of `width`, as an 8-bit PNG. Each channel is clamped to [0, 1] and
/// rounded.
///
/// A killed pixel (`None`) is transparent. The other pixels keep their alpha if `keep_alpha` is
/// set, and are otherwise opaque.
pub fn write_png(
    output: &mut dyn Write,
    width: u32,
    pixels: &[Option<[u32; 4]>],
    keep_alpha: bool,
) -> io::Result<()> {
    let height = pixels.len().checked_div(width as usize).unwrap_or(0);
    let mut encoder = png::Encoder::new(output, width, height as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let to_rgba8 = |pixel: [u32; 4]| {
        let [r, g, b, a] = pixel.map(|bits| (f32::from_bits(bits) * 255.0).round() as u8);
        [r, g, b, if keep_alpha { a } else { u8::MAX }]
    };
    let data: Vec<_> = pixels.iter().map(|pixel| pixel.map_or([0; 4], to_rgba8)).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(data.as_flattened())?;
    Ok(writer.finish()?)
}
