//! The memory of a render target.

use fearless_simd::Level;

use crate::graphics::{Address, ElementFormat, expand_quads};
use crate::lane_mask::Lanes;
use crate::vectorize::vectorize;

/// The column, the row and the layer of the first pixel of each quad of a wavefront.
pub type QuadPositions = [[u32; 16]; 3];

/// Layers of pixels in row-major order.
#[derive(Clone)]
pub struct Surface {
    /// The address of the first layer.
    pub address: Address,
    pub format: ElementFormat,
    /// The number of pixels in a row, and of rows in a layer.
    pub size: [u32; 2],
    pub layer_count: u32,
}

impl Surface {
    pub fn count_layer_bytes(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1]) * self.format.get_size() as u64
    }

    /// Returns the byte offset in the buffer of each pixel of 16 quads. A layer beyond the surface selects
    /// the last one.
    pub fn compute_offsets(
        &self,
        simd_level: Level,
        [columns, rows, layers]: &QuadPositions,
    ) -> Lanes {
        let (pixel_size, [width, height]) = (self.format.get_size() as u32, self.size);
        let (last_layer, base, mut offsets) = (self.layer_count - 1, self.address.offset, [0; 64]);
        vectorize!(simd_level, {
            let mut quad_offsets = [0; 16];
            for (quad, offset) in quad_offsets.iter_mut().enumerate() {
                let row =
                    layers[quad].min(last_layer).wrapping_mul(height).wrapping_add(rows[quad]);
                let pixel_index = row.wrapping_mul(width).wrapping_add(columns[quad]);
                *offset = pixel_index.wrapping_mul(pixel_size).wrapping_add(base);
            }
            offsets = expand_quads(&quad_offsets, [pixel_size, width.wrapping_mul(pixel_size)]);
        });
        offsets
    }

    /// Returns the words of the pixel at each of the byte `offsets`.
    pub fn read_pixels(&self, simd_level: Level, offsets: &Lanes) -> [Lanes; 4] {
        let mut words = [[0; 64]; 4];
        self.format.gather_elements(simd_level, &self.address.buffer, offsets, &mut words);
        words
    }

    pub fn mark_modified(&self) {
        self.address.mark_modified(self.count_layer_bytes() * u64::from(self.layer_count));
    }
}
