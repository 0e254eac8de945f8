//! A rasteriser for one primitive that covers the entire image.

use crate::lane_mask::Lanes;
use crate::vectorize::{FloatLanes, map_lanes, order_nans};

/// The number of quad rows that are scanned together, so that 64 lanes cover 8 by 8 pixels.
const QUAD_ROWS_PER_STRIP: u32 = 4;

/// The mapping from lanes to the pixels of an image. Four consecutive lanes form a 2 by 2 quad, in
/// row-major order.
///
/// If a dimension is odd, the last quads extend beyond the image. The lanes outside it are helper
/// lanes, which execute only to make gradients correct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PixelGrid {
    pub width: u32,
    pub height: u32,
}

impl PixelGrid {
    /// Returns the number of lanes, including helper lanes.
    pub fn get_lane_count(self) -> usize {
        self.width.next_multiple_of(2) as usize * self.height.next_multiple_of(2) as usize
    }

    /// Returns the column and row of `lane`.
    pub fn get_pixel(self, lane: usize) -> [u32; 2] {
        let (quad, corner) = (lane as u32 / 4, lane as u32 % 4);
        let quads_per_strip = self.width.div_ceil(2) * QUAD_ROWS_PER_STRIP;
        let (top_row, quad) =
            (quad / quads_per_strip * QUAD_ROWS_PER_STRIP, quad % quads_per_strip);
        let row_count =
            self.height.div_ceil(2).saturating_sub(top_row).clamp(1, QUAD_ROWS_PER_STRIP);
        [quad / row_count * 2 + corner % 2, (top_row + quad % row_count) * 2 + corner / 2]
    }

    /// Returns the column and the row of the 64 lanes from `first_lane`, a multiple of 16.
    #[inline(always)]
    pub fn list_pixels(self, first_lane: usize) -> [Lanes; 2] {
        const TILE_SIZE: u32 = 2 * QUAD_ROWS_PER_STRIP;
        let [left, top] = self.get_pixel(first_lane);
        if left + TILE_SIZE > self.width || top + TILE_SIZE > self.height {
            return self.list_edge_pixels(first_lane);
        }
        [
            map_lanes!(lane => left + lane as u32 / 16 * 2 + lane as u32 % 2),
            map_lanes!(lane => top + lane as u32 / 4 % 4 * 2 + lane as u32 / 2 % 2),
        ]
    }

    #[inline(never)]
    fn list_edge_pixels(self, first_lane: usize) -> [Lanes; 2] {
        let pixels: [_; 64] = map_lanes!(lane => self.get_pixel(first_lane + lane));
        [0, 1].map(|axis| pixels.map(|pixel| pixel[axis]))
    }

    /// Returns whether the pixel `[x, y]` is inside the image.
    #[inline(always)]
    pub fn contains_pixel(self, [x, y]: [u32; 2]) -> bool {
        (x < self.width) & (y < self.height)
    }

    /// Returns the row-major index of the pixel inside the image that is nearest to `[x, y]`.
    #[inline(always)]
    pub fn get_nearest_pixel_index(self, [x, y]: [u32; 2]) -> u32 {
        y.min(self.height - 1) * self.width + x.min(self.width - 1)
    }

    /// Returns the barycentric coordinates i and j of each of the pixels: its centre divided by the
    /// image size.
    #[inline(always)]
    pub fn compute_barycentrics(self, [columns, rows]: &[Lanes; 2]) -> [FloatLanes; 2] {
        [
            map_lanes!(lane => get_pixel_centre(columns[lane]) / self.width as f32),
            map_lanes!(lane => get_pixel_centre(rows[lane]) / self.height as f32),
        ]
    }
}

/// Returns the coordinate of the centre of the column or row `index`.
#[inline(always)]
pub(crate) fn get_pixel_centre(index: u32) -> f32 {
    index as i32 as f32 + 0.5
}

/// The plane equation of a parameter over a primitive, as Evergreen stores it in local memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plane {
    /// The value at the first vertex.
    pub p0: [u32; 4],
    /// The value at the second vertex minus `p0`.
    pub p10: [u32; 4],
    /// The value at the third vertex minus `p0`.
    pub p20: [u32; 4],
}

impl Plane {
    /// Creates the plane from the parameter's values at the three vertices.
    pub fn from_vertices([p0, p1, p2]: [[u32; 4]; 3]) -> Self {
        let compute_delta = |vertex: [u32; 4]| {
            std::array::from_fn(|chan| match vertex[chan] == p0[chan] {
                true => 0,
                false => (f32::from_bits(vertex[chan]) - f32::from_bits(p0[chan])).to_bits(),
            })
        };
        Self { p0, p10: compute_delta(p1), p20: compute_delta(p2) }
    }

    /// Returns one `channel` at the barycentric coordinates `[i, j]`. A flat channel is copied bit
    /// for bit, because it may be an integer.
    #[inline(always)]
    pub fn interpolate_channel(&self, channel: usize, [i, j]: [f32; 2]) -> u32 {
        let [p0, p10, p20]: [f32; 3] =
            bytemuck::cast([self.p0[channel], self.p10[channel], self.p20[channel]]);
        let add = |first: f32, second| first + order_nans(first, second);
        let value = add(add(p0, p10 * order_nans(p10, i)), p20 * order_nans(p20, j));
        let is_flat = self.p10[channel] | self.p20[channel] == 0;
        if is_flat { self.p0[channel] } else { value.to_bits() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn maps_each_pixel_to_exactly_one_lane() {
        for (width, height) in [(1, 1), (2, 9), (7, 3), (16, 16), (33, 21)] {
            let grid = PixelGrid { width, height };
            let covered = (0..grid.get_lane_count())
                .filter(|&lane| grid.contains_pixel(grid.get_pixel(lane)));
            let mut pixels: Vec<_> =
                covered.map(|lane| grid.get_nearest_pixel_index(grid.get_pixel(lane))).collect();
            pixels.sort_unstable();
            assert!(pixels.into_iter().eq(0..width * height), "{grid:?}");
        }
    }

    #[test]
    fn lists_the_pixels_of_every_wavefront() {
        for (width, height) in [(1, 1), (8, 8), (9, 17), (30, 7), (33, 21)] {
            let grid = PixelGrid { width, height };
            for first_lane in (0..grid.get_lane_count()).step_by(16) {
                assert_eq!(grid.list_pixels(first_lane), grid.list_edge_pixels(first_lane));
            }
        }
    }

    #[test]
    fn maps_a_wavefront_to_an_8_by_8_tile() {
        let grid = PixelGrid { width: 32, height: 32 };
        let pixels = [0, 1, 2, 3, 63, 64].map(|lane| grid.get_pixel(lane));
        assert_eq!(pixels, [[0, 0], [1, 0], [0, 1], [1, 1], [7, 7], [8, 0]]);
    }
}
