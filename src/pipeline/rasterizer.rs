//! Finds the pixels whose centres a convex shape covers, with the top-left rule for its edges.

use std::ops::Range;

use super::raster_state::{RasterState, Rectangle};
use crate::graphics::{Quad, RasterPrimitive};

/// The number of steps per pixel to which window coordinates are rounded.
pub const SUBPIXELS: i64 = 256;
/// The number of rows that are scanned together, so that 64 lanes cover 8 by 8 pixels.
const STRIP_HEIGHT: u32 = 8;

pub type SubpixelPoint = [i64; 2];

/// Returns twice the signed area of a triangle.
pub fn compute_double_area([a, b, c]: [SubpixelPoint; 3]) -> i64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

/// The pixels (x, y) for which `x_factor * x + y_factor * y + constant` is not negative.
#[derive(Clone, Copy, Default)]
struct HalfPlane {
    x_factor: i64,
    y_factor: i64,
    constant: i64,
}

impl HalfPlane {
    /// Returns the inside of the edge from `start` to `end` of a shape with a positive area.
    fn from_edge(start: SubpixelPoint, end: SubpixelPoint) -> Self {
        let (dx, dy) = (end[0] - start[0], end[1] - start[1]);
        let is_top_left = dy < 0 || dy == 0 && dx > 0;
        let first_center = compute_double_area([start, end, [SUBPIXELS / 2; 2]]);
        Self {
            x_factor: -dy * SUBPIXELS,
            y_factor: dx * SUBPIXELS,
            constant: first_center - i64::from(!is_top_left),
        }
    }
}

/// A triangle or a parallelogram.
pub struct Shape {
    edges: [HalfPlane; 4],
    /// The part of the scissor rectangle that can contain a covered pixel.
    bounds: Rectangle,
    pub primitive: RasterPrimitive,
}

impl Shape {
    /// Returns `None` if the shape with three or four `corners` can cover no pixel of `scissor`.
    pub fn from_corners(
        corners: &[SubpixelPoint],
        scissor: Rectangle,
        create_primitive: impl FnOnce() -> RasterPrimitive,
    ) -> Option<Self> {
        let area = compute_double_area(*corners.first_chunk()?);
        let find_bound = |axis: usize, select: fn(i64, i64) -> i64, bias: i64| {
            let extreme = corners.iter().map(|corner| corner[axis]).fold(corners[0][axis], select);
            (extreme + SUBPIXELS / 2 + bias).div_euclid(SUBPIXELS).max(0) as u32
        };
        let bounds = scissor.intersect_with(Rectangle {
            min: [0, 1].map(|axis| find_bound(axis, i64::min, -1)),
            max: [0, 1].map(|axis| find_bound(axis, i64::max, 0)),
        });
        if area == 0 || !bounds.contains_pixel(bounds.min) {
            return None;
        }
        let mut edges = [HalfPlane::default(); 4];
        for (index, edge) in edges.iter_mut().enumerate().take(corners.len()) {
            let (start, end) = (corners[index], corners[(index + 1) % corners.len()]);
            *edge = if area > 0 {
                HalfPlane::from_edge(start, end)
            } else {
                HalfPlane::from_edge(end, start)
            };
        }
        Some(Self { edges, bounds, primitive: create_primitive() })
    }

    /// Iterates over the top row of each strip that the shape can cover.
    pub fn iter_strips(&self) -> impl Iterator<Item = u32> + use<> {
        let first_row = self.bounds.min[1] / STRIP_HEIGHT * STRIP_HEIGHT;
        (first_row..self.bounds.max[1]).step_by(STRIP_HEIGHT as usize)
    }

    /// Returns the covered columns of row `y`.
    fn find_span(&self, y: u32) -> Range<u32> {
        if !(self.bounds.min[1]..self.bounds.max[1]).contains(&y) {
            return 0..0;
        }
        let (mut start, mut end) = (i64::from(self.bounds.min[0]), i64::from(self.bounds.max[0]));
        for &HalfPlane { x_factor, y_factor, constant } in &self.edges {
            let value = y_factor * i64::from(y) + constant;
            match x_factor {
                0 if value < 0 => return 0..0,
                0 => {}
                1.. => start = start.max(-value.div_euclid(x_factor)),
                _ => end = end.min(value.div_euclid(-x_factor) + 1),
            }
        }
        if start < end { start as u32..end as u32 } else { 0..0 }
    }
}

/// Appends the quads of `shape` in the strip at `top_row` to `quads`, column by column.
pub fn rasterize_strip(
    shape: &Shape,
    state: &RasterState,
    top_row: u32,
    primitive_index: u32,
    quads: &mut Vec<Quad>,
) {
    let spans: [_; STRIP_HEIGHT as usize] =
        std::array::from_fn(|row| shape.find_span(top_row + row as u32));
    let nonempty_spans = spans.iter().filter(|span| !span.is_empty());
    let Some(first_column) = nonempty_spans.clone().map(|span| span.start).min() else { return };
    let end_column = nonempty_spans.fold(0, |end, span| end.max(span.end));
    let mut columns = (first_column / 2)..end_column.div_ceil(2);
    // In these columns of quads, every pixel of the strip is covered.
    let inner_start = spans.iter().fold(0, |start, span| start.max(span.start)).div_ceil(2);
    let inner_end = spans.iter().fold(u32::MAX, |end, span| end.min(span.end)) / 2;
    while let Some(column) = columns.next() {
        if column == inner_start && inner_start < inner_end && state.clip_rectangles.is_none() {
            quads.extend((4 * inner_start..4 * inner_end).map(|index| Quad {
                x: (index / 4 * 2) as u16,
                y: (top_row + index % 4 * 2) as u16,
                coverage: 0xf,
                primitive_index,
            }));
            columns.start = inner_end;
            continue;
        }
        let x = 2 * column;
        for (y, rows) in (top_row..).step_by(2).zip(spans.as_chunks::<2>().0) {
            let mut quad = Quad { x: x as u16, y: y as u16, coverage: 0, primitive_index };
            for corner in 0..4 {
                let is_covered = rows[corner / 2].contains(&(x + corner as u32 % 2))
                    && passes_clip_rectangles(state, quad.get_pixel(corner));
                quad.coverage |= u8::from(is_covered) << corner;
            }
            if quad.coverage != 0 {
                quads.push(quad);
            }
        }
    }
}

#[inline(always)]
fn passes_clip_rectangles(state: &RasterState, pixel: [u32; 2]) -> bool {
    state.clip_rectangles.as_ref().is_none_or(|(rectangles, rule)| {
        let add_bit =
            |set: u32, rectangle: &Rectangle| set << 1 | u32::from(rectangle.contains_pixel(pixel));
        rule >> rectangles.iter().rev().fold(0, add_bit) & 1 != 0
    })
}
