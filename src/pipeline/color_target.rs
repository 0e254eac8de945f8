//! Reads and writes the pixels of a colour buffer.

use fearless_simd::Level;

use super::blending::Blend;
use super::surface::{QuadPositions, Surface};
use crate::lane_mask::{LaneMask, Lanes};

#[derive(Clone)]
pub struct ColorTarget {
    /// The index of the pixel export that is written to this target.
    pub export_index: u32,
    pub surface: Surface,
    /// The channel that each component of the surface's format stores.
    pub channels: [usize; 4],
    /// Bit `n` is set if channel `n` is written.
    pub write_mask: u32,
    pub blend: Option<Blend>,
    /// Whether blending reads the stored alpha as 1.
    pub ignores_stored_alpha: bool,
    /// A truth table, indexed by twice the new bit plus the stored bit, unless it copies the new bit.
    pub logic_operation: Option<u32>,
}

impl ColorTarget {
    /// Returns whether the format stores `channel`, and the write mask includes it.
    pub fn writes_channel(&self, channel: usize) -> bool {
        let mut components = self.surface.format.iter_components().zip(self.channels);
        self.write_mask >> channel & 1 != 0 && components.any(|(_, stored)| stored == channel)
    }

    /// Returns the red, green, blue and alpha of the pixels at the byte `offsets`.
    pub fn read_colors(&self, simd_level: Level, offsets: &Lanes) -> [Lanes; 4] {
        let (words, format) = (self.surface.read_pixels(simd_level, offsets), self.surface.format);
        let mut colors = [[0; 64], [0; 64], [0; 64], [format.get_constant_one(); 64]];
        for (component, channel) in format.iter_components().zip(self.channels) {
            if channel != 3 || !self.ignores_stored_alpha {
                component.decode_lanes(
                    simd_level,
                    &words[component.word_index],
                    &mut colors[channel],
                );
            }
        }
        colors
    }

    /// Writes `lanes`, whose pixels must differ. `sources` holds the colour, and the second colour
    /// for blending.
    pub fn write_colors(
        &self,
        simd_level: Level,
        positions: &QuadPositions,
        sources: [&[Lanes; 4]; 2],
        lanes: LaneMask,
    ) {
        let Surface { address, format, .. } = &self.surface;
        let offsets = self.surface.compute_offsets(simd_level, positions);
        let colors = match &self.blend {
            Some(blend) => {
                &blend.blend_colors(simd_level, sources, &self.read_colors(simd_level, &offsets))
            }
            None => sources[0],
        };
        for word_index in 0..format.get_size().div_ceil(4) {
            let (mut words, mut mask) = ([0; 64], 0);
            for (component, channel) in format.iter_components().zip(self.channels) {
                if component.word_index == word_index && self.write_mask >> channel & 1 != 0 {
                    mask |= component.get_mask();
                    component.encode_lanes(simd_level, &colors[channel], &mut words);
                }
            }
            if let Some(table) = self.logic_operation {
                let stored = self.surface.read_pixels(simd_level, &offsets)[word_index];
                for (word, stored) in words.iter_mut().zip(stored) {
                    *word = apply_logic_operation(table, *word, stored);
                }
            }
            if mask != 0 {
                address.buffer.scatter_bits((&offsets, word_index), &words, mask, lanes);
            }
        }
    }
}

fn apply_logic_operation(table: u32, new: u32, stored: u32) -> u32 {
    let minterms = [!new & !stored, !new & stored, new & !stored, new & stored];
    (0..4).filter(|index| table >> index & 1 != 0).fold(0, |bits, index| bits | minterms[index])
}
