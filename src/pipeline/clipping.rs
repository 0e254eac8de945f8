//! Clips points, lines and triangles against planes and exported distances.
//!
//! Every distance is linear over a primitive. A point of the primitive is therefore represented only
//! by its barycentric weights.

use super::raster_state::ClipState;
use crate::lane_mask::iter_set_bits;

/// The weights of a primitive's three vertices at one point.
pub type Weights = [f64; 3];

/// The weights at each vertex.
pub const CORNERS: [Weights; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// Returns the value at `weights` of a function that has `values` at the vertices.
pub fn interpolate_values(weights: Weights, values: [f64; 3]) -> f64 {
    weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2]
}

/// The planes that one primitive crosses, each as its distances from the three vertices.
#[derive(Default)]
pub struct Clipper(Vec<[f64; 3]>);

impl Clipper {
    /// Returns `None` if the primitive with these vertices is entirely invisible.
    pub fn new(
        state: &ClipState,
        positions: &[[f64; 4]; 3],
        exported_distances: &[[f32; 8]; 3],
    ) -> Option<Self> {
        let read_distances =
            |index: usize| exported_distances.map(|distances| distances[index].into());
        let is_outside = |distances: [f64; 3]| !distances.iter().any(|&distance| distance >= 0.0);
        if iter_set_bits(state.cull_distance_mask.into()).map(read_distances).any(is_outside) {
            return None;
        }
        let measure_distances = |plane: &[f64; 4]| {
            positions.map(|position| (0..4).map(|axis| position[axis] * plane[axis]).sum())
        };
        let clip_distances = iter_set_bits(state.clip_distance_mask.into()).map(read_distances);
        let mut crossed_planes = Vec::new();
        for distances in state.planes.iter().map(measure_distances).chain(clip_distances) {
            if is_outside(distances) || distances.iter().any(|distance| distance.is_nan()) {
                return None;
            } else if distances.iter().any(|&distance| distance < 0.0) {
                crossed_planes.push(distances.map(|distance| distance.clamp(-1e300, 1e300)));
            }
        }
        Some(Self(crossed_planes))
    }

    pub fn is_visible(&self, point: Weights) -> bool {
        self.0.iter().all(|&distances| interpolate_values(point, distances) >= 0.0)
    }

    /// Returns the visible part of the line between `ends`.
    pub fn clip_line(&self, ends: [Weights; 2]) -> Option<[Weights; 2]> {
        self.0.iter().try_fold(ends, |[start, end], &distances| {
            match [start, end].map(|point| interpolate_values(point, distances) >= 0.0) {
                [true, true] => Some([start, end]),
                [true, false] => Some([start, find_intersection(start, end, distances)]),
                [false, true] => Some([find_intersection(start, end, distances), end]),
                [false, false] => None,
            }
        })
    }

    /// Returns the corners of the visible part of the triangle, which is convex.
    pub fn clip_triangle(&self) -> Vec<Weights> {
        self.0.iter().fold(CORNERS.into(), |polygon: Vec<Weights>, &distances| {
            let is_inside = |point| interpolate_values(point, distances) >= 0.0;
            let mut clipped = Vec::with_capacity(polygon.len() + 1);
            for (&start, &end) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                clipped.extend(is_inside(start).then_some(start));
                if is_inside(start) != is_inside(end) {
                    clipped.push(find_intersection(start, end, distances));
                }
            }
            clipped
        })
    }
}

/// Returns the point between `start` and `end` at which the distance is 0.
fn find_intersection(start: Weights, end: Weights, distances: [f64; 3]) -> Weights {
    let [start_distance, end_distance] =
        [start, end].map(|point| interpolate_values(point, distances));
    let fraction = start_distance / (start_distance - end_distance);
    std::array::from_fn(|index| start[index] + (end[index] - start[index]) * fraction)
}
