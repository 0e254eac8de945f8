//! The rasteriser's output: quads of pixels, and the data from which their inputs are interpolated.

use std::sync::Arc;

use fearless_simd::{Level, Simd, SimdBase, SimdInterleaved, f32x4, f64x4};

use super::raster::Plane;
use crate::lane_mask::{LaneMask, Lanes};
use crate::vectorize::vectorize;

/// The pixels that one launch of a pixel shader processes, in the order of their primitives.
#[derive(Debug)]
pub(crate) struct QuadBatch {
    pub quads: Vec<Quad>,
    pub primitives: Vec<RasterPrimitive>,
    /// For each parameter export, its value at each vertex.
    pub parameters: Arc<[Vec<[u32; 4]>]>,
    pub layout: Arc<PixelInputLayout>,
}

/// Two by two pixels of one primitive. They occupy four lanes, in row-major order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quad {
    pub x: u16,
    pub y: u16,
    /// Bit `n` is set if the primitive covers pixel `n`. The others are helper pixels.
    pub coverage: u8,
    /// An index into [`QuadBatch::primitives`].
    pub primitive_index: u32,
}

impl Quad {
    #[inline(always)]
    pub fn get_pixel(self, corner: usize) -> [u32; 2] {
        [u32::from(self.x) + corner as u32 % 2, u32::from(self.y) + corner as u32 / 2]
    }
}

/// Returns the covered lanes of a wavefront that consists of `quads`.
pub(crate) fn collect_coverage(quads: &[Quad]) -> LaneMask {
    LaneMask(quads.iter().rev().fold(0, |bits, quad| bits << 4 | u64::from(quad.coverage)))
}

/// Returns the column and the row of the first pixel of each of 16 quads. An absent quad has zeros.
#[inline(always)]
pub(crate) fn list_quad_origins(quads: &[Quad]) -> [[u32; 16]; 2] {
    let [mut columns, mut rows] = [[0; 16]; 2];
    for ((column, row), quad) in columns.iter_mut().zip(&mut rows).zip(quads) {
        [*column, *row] = quad.get_pixel(0);
    }
    [columns, rows]
}

/// Returns a value for each lane: that of its quad in `firsts`, plus `steps[0]` in the right column and
/// `steps[1]` in the lower row.
#[inline(always)]
pub(crate) fn expand_quads(firsts: &[u32; 16], [right, down]: [u32; 2]) -> Lanes {
    let (mut lanes, steps) = ([[0; 4]; 16], [0, right, down, right.wrapping_add(down)]);
    for (lanes, first) in lanes.iter_mut().zip(firsts) {
        for corner in 0..4 {
            lanes[corner] = first.wrapping_add(steps[corner]);
        }
    }
    bytemuck::cast(lanes)
}

/// A value that is linear in window coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PlaneEquation {
    /// The value at the centre of pixel (0, 0).
    pub origin: f64,
    /// The change from one pixel to the next, horizontally and vertically.
    pub slopes: [f64; 2],
}

impl PlaneEquation {
    const ONE: Self = Self { origin: 1.0, slopes: [0.0; 2] };

    /// Returns the value at the centre of each corner of four quads, whose origins are at `x` and `y`.
    #[inline(always)]
    fn evaluate_quads<S: Simd>(&self, x: f64x4<S>, y: f64x4<S>) -> [f64x4<S>; 4] {
        let [dx, dy] = self.slopes;
        let first = x * dx + self.origin + y * dy;
        [first, first + dx, first + dy, first + dx + dy]
    }
}

/// A point, a line, or a triangle or a part of one that clipping has left.
#[derive(Clone, Debug)]
pub(crate) struct RasterPrimitive {
    pub depth: PlaneEquation,
    pub inverse_w: PlaneEquation,
    /// The barycentric coordinates i and j, divided by w. They refer to the unclipped primitive.
    pub perspective: [PlaneEquation; 2],
    /// The barycentric coordinates without perspective correction.
    pub linear: [PlaneEquation; 2],
    /// Indices into [`QuadBatch::parameters`].
    pub vertices: [u32; 3],
    pub provoking_vertex: u32,
    pub is_front_facing: bool,
    /// Whether the primitive is a point, so that i and j are its sprite coordinates.
    pub is_point: bool,
    pub layer: u32,
    /// The bounds to which the depth of each pixel is clamped.
    pub depth_range: [f32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Perspective,
    Linear,
}

/// A value that the rasteriser computes for each pixel.
#[derive(Clone, Copy)]
pub(crate) enum PixelQuantity {
    /// The barycentric coordinate i for index 0, or j for index 1.
    Barycentric(Interpolation, usize),
    Depth,
    W,
}

impl RasterPrimitive {
    /// Returns the numerator and the denominator of `quantity`.
    #[inline(always)]
    fn select_planes(&self, quantity: PixelQuantity) -> [PlaneEquation; 2] {
        use {Interpolation::*, PixelQuantity::*};
        match quantity {
            Barycentric(Linear, index) => [self.linear[index], PlaneEquation::ONE],
            Barycentric(Perspective, index) => [self.perspective[index], self.inverse_w],
            Depth => [self.depth, PlaneEquation::ONE],
            W => [PlaneEquation::ONE, self.inverse_w],
        }
    }
}

/// The registers that hold a pixel shader's inputs when it starts.
#[derive(Debug, Default)]
pub(crate) struct PixelInputLayout {
    /// Input `n` is parameter `n` from Evergreen on. Earlier chips interpolate it into GPR `n`.
    pub inputs: Vec<PixelInput>,
    /// The pairs of barycentric coordinates, which fill the GPRs from `R0.x` on.
    pub barycentrics: Vec<Interpolation>,
    pub position_gpr: Option<u32>,
    /// The GPR for the integer pixel position and the sample number.
    pub fixed_position_gpr: Option<u32>,
    pub front_face: Option<crate::program::FrontFace>,
    /// The value of an input with [`PixelInput::is_sprite_coordinate`] over a point.
    pub sprite_plane: Option<Plane>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PixelInput {
    /// The index of the vertex shader's parameter export with the same semantic.
    pub export_index: Option<usize>,
    /// The value if there is no such export.
    pub default_value: [u32; 4],
    pub is_flat: bool,
    /// The mode with which a chip before Evergreen interpolates the input.
    pub interpolation: Interpolation,
    pub is_sprite_coordinate: bool,
}

impl QuadBatch {
    /// Returns the value of `input` over `primitive`.
    pub fn compute_plane(&self, input: &PixelInput, primitive: &RasterPrimitive) -> Plane {
        if let Some(plane) = self.layout.sprite_plane
            && input.is_sprite_coordinate
            && primitive.is_point
        {
            return plane;
        }
        let values = input.export_index.and_then(|index| self.parameters.get(index));
        let read_value = |vertex: u32| {
            values
                .and_then(|values| values.get(vertex as usize))
                .map_or(input.default_value, |value| *value)
        };
        let vertices =
            if input.is_flat { [primitive.provoking_vertex; 3] } else { primitive.vertices };
        Plane::from_vertices(vertices.map(read_value))
    }

    /// Iterates over each run of `quads` that belongs to one primitive, with the index of its first quad.
    #[inline(always)]
    pub fn iter_primitives<'a>(
        &'a self,
        quads: &'a [Quad],
    ) -> impl Iterator<Item = (usize, &'a [Quad], &'a RasterPrimitive)> {
        let mut end = 0;
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let (start, index) = (end, quads.get(end)?.primitive_index);
                // The quads are in the order of their primitives.
                end = match quads[quads.len() - 1].primitive_index == index {
                    true => quads.len(),
                    false => {
                        start
                            + quads[start..]
                                .iter()
                                .take_while(|quad| quad.primitive_index == index)
                                .count()
                    }
                };
                Some((start, &quads[start..end], &self.primitives[index as usize]))
            },
        )
    }

    /// Computes `quantity` at each pixel of `quads`, which are at most 16. The remaining `values` are
    /// unspecified.
    pub fn evaluate_pixels(
        &self,
        simd_level: Level,
        quads: &[Quad],
        quantity: PixelQuantity,
        values: &mut Lanes,
    ) {
        vectorize!(simd_level, simd => {
            // Four quads are evaluated at a time, even at the end of a primitive.
            let ([mut columns, mut rows], mut results) = ([[0; 19]; 2], [0.0; 4 * 19]);
            for ((column, row), quad) in columns.iter_mut().zip(&mut rows).zip(quads) {
                (*column, *row) = (i32::from(quad.x), i32::from(quad.y));
            }
            for (first_quad, run, primitive) in self.iter_primitives(quads) {
                let [numerator, denominator] = primitive.select_planes(quantity);
                let divides = denominator != PlaneEquation::ONE;
                for quad in (first_quad..first_quad + run.len()).step_by(4) {
                    let x = load_doubles(simd, &columns[quad..]);
                    let y = load_doubles(simd, &rows[quad..]);
                    let mut corners = numerator.evaluate_quads(x, y);
                    if divides {
                        let divisors = denominator.evaluate_quads(x, y);
                        for (corner, divisor) in corners.iter_mut().zip(divisors) {
                            *corner /= divisor;
                        }
                    }
                    let [a, b, c, d] = corners;
                    let corners =
                        [narrow_doubles(a), narrow_doubles(b), narrow_doubles(c), narrow_doubles(d)];
                    f32x4::store_four_interleaved(corners, &mut results[4 * quad..][..16]);
                }
            }
            values.copy_from_slice(bytemuck::cast_slice(&results[..64]));
        });
    }
}

#[inline(always)]
fn load_doubles<S: Simd>(simd: S, integers: &[i32]) -> f64x4<S> {
    let [a, b, c, d] = *integers.first_chunk().expect("the array is padded");
    f64x4::load_array(simd, [a.into(), b.into(), c.into(), d.into()])
}

#[inline(always)]
fn narrow_doubles<S: Simd>(doubles: f64x4<S>) -> f32x4<S> {
    let [a, b, c, d] = doubles.to_array();
    f32x4::load_array(doubles.simd, [a as f32, b as f32, c as f32, d as f32])
}
