//! Selects and reads the colour buffer that represents the output of a program.

use super::decode::{decode_color_target, decode_rectangle, is_y_axis_flipped};
use super::fields::WINDOW_SCISSOR;
use super::registers::Registers;
use crate::graphics::MAX_PIXELS;
use crate::pipeline::ColorTarget;

/// The pixels of a colour buffer, with the top row first.
pub struct Picture {
    /// The number of pixels in a row.
    pub width: u32,
    /// The bits of the red, green, blue and alpha floats of each pixel.
    pub pixels: Vec<Option<[u32; 4]>>,
}

/// Tracks the target of the application's last draw. The driver's own clears and copies are rectangle
/// lists, and their largest target is used only if the application has drawn nothing.
#[derive(Default)]
pub struct PictureTracker {
    /// Whether the selected draw is the application's, or else the area of its target.
    rank: (bool, u32),
    /// The selected target, if it has not been read since the draw.
    pending: Option<PictureSource>,
    pub picture: Option<Picture>,
}

struct PictureSource {
    target: ColorTarget,
    size: [u32; 2],
    has_top_row_first: bool,
}

impl PictureTracker {
    pub fn record_draw(&mut self, registers: Registers, is_application_draw: bool) {
        let Ok(Some(target)) = decode_color_target(registers, 0) else { return };
        let scissor = decode_rectangle(registers, WINDOW_SCISSOR);
        let size = [0, 1].map(|axis| scissor.max[axis].min(target.surface.size[axis]));
        let area = size[0] * size[1];
        let rank = (is_application_draw, if is_application_draw { 0 } else { area });
        if rank >= self.rank && (1..=MAX_PIXELS).contains(&area.into()) {
            let source =
                PictureSource { target, size, has_top_row_first: is_y_axis_flipped(registers) };
            (self.rank, self.pending) = (rank, Some(source));
        }
    }

    /// Reads the selected target. This must precede the next submission, which may reuse its buffer.
    pub fn read_pending_target(&mut self) {
        let Some(PictureSource { target, size: [width, height], has_top_row_first }) =
            self.pending.take()
        else {
            return;
        };
        // An integer is shown as a fraction of 255.
        let is_integer = target.surface.format.is_integer();
        let to_float = |bits: u32| if is_integer { (bits as f32 / 255.0).to_bits() } else { bits };
        let simd_level = fearless_simd::Level::new();
        let mut pixels = Vec::with_capacity((width * height) as usize);
        for row in (0..height).map(|row| if has_top_row_first { row } else { height - 1 - row }) {
            for first_column in (0..width).step_by(32) {
                // Only the upper half of each quad is used.
                let columns = std::array::from_fn(|quad| first_column + 2 * quad as u32);
                let offsets =
                    target.surface.compute_offsets(simd_level, &[columns, [row; 16], [0; 16]]);
                let colors = target.read_colors(simd_level, &offsets);
                let lanes = (0..(width - first_column).min(32) as usize).map(|x| x / 2 * 4 + x % 2);
                pixels
                    .extend(lanes.map(|lane| {
                        Some(colors.each_ref().map(|channel| to_float(channel[lane])))
                    }));
            }
        }
        self.picture = Some(Picture { width, pixels });
    }
}
