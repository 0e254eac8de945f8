//! Turns a primitive into convex shapes in window coordinates, with their plane equations.

use super::assembly::{Primitive, Topology};
use super::clipping::{CORNERS, Clipper, Weights, interpolate_values};
use super::raster_state::{PolygonMode, RasterState, Viewport};
use super::rasterizer::{SUBPIXELS, Shape, SubpixelPoint, compute_double_area};
use super::vertex_outputs::VertexOutputs;
use crate::graphics::{PlaneEquation, RasterPrimitive};

/// The magnitude of a window coordinate, in pixels, above which a primitive is discarded. It is far
/// outside the guard band, and keeps the rasteriser's products within 64 bits.
const MAX_COORDINATE: f64 = (1 << 20) as f64;

/// The channels of the miscellaneous position export.
const POINT_SIZE: usize = 0;
const EDGE_FLAG: usize = 1;
const LAYER: usize = 2;
const VIEWPORT_INDEX: usize = 3;

#[derive(Clone, Copy)]
struct WindowVertex {
    point: SubpixelPoint,
    depth: f64,
    inverse_w: f64,
    /// The barycentric coordinates i and j, with and without perspective correction.
    perspective: [f64; 2],
    linear: [f64; 2],
}

pub struct PrimitiveSetup<'a> {
    state: &'a RasterState,
    outputs: &'a VertexOutputs,
    primitive: &'a Primitive,
    viewport: &'a Viewport,
    positions: [[f64; 4]; 3],
    is_front_facing: bool,
    depth_offset: f64,
}

impl<'a> PrimitiveSetup<'a> {
    pub fn new(
        state: &'a RasterState,
        outputs: &'a VertexOutputs,
        primitive: &'a Primitive,
    ) -> Self {
        let read_position =
            |vertex| outputs.get_position(Some(0), vertex).map(|bits| f32::from_bits(bits).into());
        let mut setup = Self {
            state,
            outputs,
            primitive,
            viewport: &state.viewports[0],
            positions: primitive.vertices.map(read_position),
            is_front_facing: true,
            depth_offset: 0.0,
        };
        let index = setup.read_misc(primitive.provoking_vertex, VIEWPORT_INDEX).unwrap_or(0);
        setup.viewport = state.viewports.get(index as usize).unwrap_or(setup.viewport);
        setup
    }

    /// Appends the shapes that the primitive covers to `shapes`. Returns `false` if the clipper rejects it.
    pub fn build_shapes(mut self, topology: Topology, shapes: &mut Vec<Shape>) -> bool {
        if topology == Topology::Rectangles {
            shapes.extend(self.build_rectangle());
            return true;
        }
        let Some(clipper) = self.create_clipper() else { return false };
        match topology.count_corners() {
            1 => shapes.extend(self.build_point(&clipper, 0)),
            2 => shapes.extend(self.build_line(&clipper, 0)),
            _ => self.build_polygon(&clipper, shapes),
        }
        true
    }

    fn read_misc(&self, vertex: u32, channel: usize) -> Option<u32> {
        let layout = &self.state.vertex_layout;
        layout.uses_misc[channel]
            .then(|| self.outputs.get_position(layout.misc_export, vertex)[channel])
    }

    fn create_clipper(&self) -> Option<Clipper> {
        let Some(state) = &self.state.clipping else { return Some(Clipper::default()) };
        let read_distances = |vertex| {
            let exports = self.state.vertex_layout.distance_exports;
            bytemuck::cast(exports.map(|export| self.outputs.get_position(export, vertex)))
        };
        Clipper::new(state, &self.positions, &self.primitive.vertices.map(read_distances))
    }

    /// Applies the perspective division and the viewport to the point at `weights`. Returns `None` if
    /// the result is not finite or is out of range.
    fn project_point(&self, weights: Weights) -> Option<WindowVertex> {
        let get_component = |axis: usize| self.positions.map(|position| position[axis]);
        let position = [0, 1, 2, 3].map(|axis| interpolate_values(weights, get_component(axis)));
        let inverse_w = if self.state.has_inverse_w { position[3] } else { position[3].recip() };
        let [x, y, depth] = [0, 1, 2].map(|axis| {
            let factor = if self.state.divides_by_w[axis / 2] { inverse_w } else { 1.0 };
            let (scale, offset) = (self.viewport.scale[axis], self.viewport.offset[axis]);
            position[axis] * factor * f64::from(scale) + f64::from(offset)
        });
        let is_in_range = [x, y].iter().all(|coordinate| coordinate.abs() < MAX_COORDINATE);
        is_in_range.then(|| WindowVertex {
            point: [x, y].map(convert_to_subpixels),
            depth,
            inverse_w,
            perspective: [weights[1], weights[2]],
            linear: [1, 2].map(|index| weights[index] * self.positions[index][3] / position[3]),
        })
    }

    fn build_polygon(&mut self, clipper: &Clipper, shapes: &mut Vec<Shape>) {
        let corners =
            clipper.clip_triangle().into_iter().map(|weights| self.project_point(weights));
        let Some(corners) = corners.collect::<Option<Vec<_>>>() else { return };
        let triangles =
            (2..corners.len()).map(|last| [corners[0], corners[last - 1], corners[last]]);
        let get_area =
            |triangle: &[WindowVertex; 3]| compute_double_area(triangle.map(|vertex| vertex.point));
        let Some(largest) = triangles.clone().max_by_key(|triangle| get_area(triangle).abs())
        else {
            return;
        };
        // The y axis points down, so a positive area is clockwise.
        self.is_front_facing = (get_area(&largest) > 0) == self.state.is_clockwise_front;
        let face = &self.state.faces[usize::from(self.is_front_facing)];
        if face.is_culled {
            return;
        }
        if let Some(offset) = face.offset {
            let [dx, dy] = fit_plane(&largest, |vertex| vertex.depth).slopes.map(f64::abs);
            let max_depth = corners.iter().map(|vertex| vertex.depth.abs()).fold(0.0, f64::max);
            self.depth_offset = offset.compute_offset(dx.max(dy), max_depth);
        }
        let boundary_corners = (0..3).filter(|&corner| {
            self.primitive.edge_mask >> corner & 1 != 0
                && self.read_misc(self.primitive.vertices[corner], EDGE_FLAG) != Some(0)
        });
        match face.mode {
            PolygonMode::Points => shapes
                .extend(boundary_corners.filter_map(|corner| self.build_point(clipper, corner))),
            PolygonMode::Lines => shapes
                .extend(boundary_corners.filter_map(|corner| self.build_line(clipper, corner))),
            PolygonMode::Fill => shapes.extend(triangles.filter_map(|triangle| {
                self.create_shape(&triangle.map(|vertex| vertex.point), &triangle)
            })),
        }
    }

    /// The hardware does not clip a rectangle.
    fn build_rectangle(&self) -> Option<Shape> {
        let vertices = [0, 1, 2].map(|corner| self.project_point(CORNERS[corner]));
        let vertices = [vertices[0]?, vertices[1]?, vertices[2]?];
        let iter_axis = |axis: usize| vertices.iter().map(move |vertex| vertex.point[axis]);
        let (min, max) = (
            [iter_axis(0).min()?, iter_axis(1).min()?],
            [iter_axis(0).max()?, iter_axis(1).max()?],
        );
        self.create_shape(&[min, [max[0], min[1]], max, [min[0], max[1]]], &vertices)
    }

    /// Builds the square for vertex `corner`. Its barycentric coordinates are sprite coordinates.
    fn build_point(&self, clipper: &Clipper, corner: usize) -> Option<Shape> {
        let center =
            self.project_point(Some(CORNERS[corner]).filter(|&point| clipper.is_visible(point))?)?;
        let vertex = self.primitive.vertices[corner];
        let [min_radius, max_radius] = self.state.point_radius_range;
        let radius = match self.read_misc(vertex, POINT_SIZE) {
            Some(size) => [(f32::from_bits(size) / 2.0).max(min_radius).min(max_radius); 2],
            None => self.state.point_radius,
        };
        let radius = radius.map(|radius| convert_to_subpixels(radius.into()));
        let corners = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|side: [i64; 2]| WindowVertex {
            point: [0, 1].map(|axis| center.point[axis] + (2 * side[axis] - 1) * radius[axis]),
            perspective: side.map(|side| side as f64),
            linear: side.map(|side| side as f64),
            ..center
        });
        let mut shape = self.create_shape(
            &corners.map(|corner| corner.point),
            &[corners[0], corners[1], corners[3]],
        )?;
        (shape.primitive.vertices, shape.primitive.is_point) = ([vertex; 3], true);
        Some(shape)
    }

    /// Builds the parallelogram for the edge from vertex `corner` to the next. It extends along the
    /// minor axis, and includes the first pixel but not the last.
    fn build_line(&self, clipper: &Clipper, corner: usize) -> Option<Shape> {
        let [start, end] = clipper.clip_line([CORNERS[corner], CORNERS[(corner + 1) % 3]])?;
        let (start, end) = (self.project_point(start)?, self.project_point(end)?);
        let [dx, dy] = [0, 1].map(|axis| end.point[axis] - start.point[axis]);
        let (major_axis, is_reversed) =
            if dx.abs() >= dy.abs() { (0, dx < 0) } else { (1, dy < 0) };
        let half_width = convert_to_subpixels(self.state.half_line_width.max(0.5).into());
        let offset_point = |mut point: SubpixelPoint, side: i64| {
            point[major_axis] += i64::from(is_reversed);
            point[1 - major_axis] += side * half_width;
            point
        };
        let corners = [(start, -1), (end, -1), (end, 1), (start, 1)]
            .map(|(vertex, side)| offset_point(vertex.point, side));
        let mut beside_start = start;
        beside_start.point[1 - major_axis] += SUBPIXELS;
        self.create_shape(&corners, &[start, end, beside_start])
    }

    /// Creates the shape with `corners`, whose values are linear and are defined at `vertices`.
    fn create_shape(
        &self,
        corners: &[SubpixelPoint],
        vertices: &[WindowVertex; 3],
    ) -> Option<Shape> {
        let create_primitive = || RasterPrimitive {
            depth: fit_plane(vertices, |vertex| vertex.depth + self.depth_offset),
            inverse_w: fit_plane(vertices, |vertex| vertex.inverse_w),
            perspective: [0, 1].map(|index| {
                fit_plane(vertices, |vertex| vertex.perspective[index] * vertex.inverse_w)
            }),
            linear: [0, 1].map(|index| fit_plane(vertices, |vertex| vertex.linear[index])),
            vertices: self.primitive.vertices,
            provoking_vertex: self.primitive.provoking_vertex,
            is_front_facing: self.is_front_facing,
            is_point: false,
            layer: self.read_misc(self.primitive.provoking_vertex, LAYER).unwrap_or(0),
            depth_range: self.viewport.depth_range,
        };
        Shape::from_corners(corners, self.viewport.scissor, create_primitive)
    }
}

fn convert_to_subpixels(pixels: f64) -> i64 {
    (pixels * SUBPIXELS as f64).round_ties_even() as i64
}

/// Returns the plane that has `get_value` of each of `vertices`. It is constant if they are collinear.
fn fit_plane(
    vertices: &[WindowVertex; 3],
    get_value: impl Fn(&WindowVertex) -> f64,
) -> PlaneEquation {
    let [first, second, third] = vertices.each_ref().map(get_value);
    let points = vertices.map(|vertex| vertex.point);
    let double_area = compute_double_area(points) as f64;
    if double_area == 0.0 {
        return PlaneEquation { origin: first, slopes: [0.0; 2] };
    }
    let [[x1, y1], [x2, y2]] =
        [1, 2].map(|index| [0, 1].map(|axis| (points[index][axis] - points[0][axis]) as f64));
    let (delta1, delta2, scale) = (second - first, third - first, SUBPIXELS as f64 / double_area);
    let slopes = [(delta1 * y2 - delta2 * y1) * scale, (delta2 * x1 - delta1 * x2) * scale];
    let [x0, y0] = points[0].map(|coordinate| coordinate as f64 / SUBPIXELS as f64 - 0.5);
    PlaneEquation { origin: first - slopes[0] * x0 - slopes[1] * y0, slopes }
}
