//! The state of clipping, primitive setup and rasterisation.

/// The pixels from `min` up to but excluding `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rectangle {
    pub min: [u32; 2],
    pub max: [u32; 2],
}

impl Rectangle {
    #[must_use]
    pub fn intersect_with(self, other: Self) -> Self {
        Self {
            min: [0, 1].map(|axis| self.min[axis].max(other.min[axis])),
            max: [0, 1].map(|axis| self.max[axis].min(other.max[axis])),
        }
    }

    pub fn contains_pixel(self, pixel: [u32; 2]) -> bool {
        (0..2).all(|axis| (self.min[axis]..self.max[axis]).contains(&pixel[axis]))
    }
}

pub struct RasterState {
    pub vertex_layout: VertexLayout,
    /// `None` if clipping is disabled.
    pub clipping: Option<ClipState>,
    /// Whether x and y, and whether z, are divided by w.
    pub divides_by_w: [bool; 2],
    /// Whether the fourth component of a position is already 1/w.
    pub has_inverse_w: bool,
    /// There is at least one.
    pub viewports: Vec<Viewport>,
    /// Four rectangles, and a truth table over the set of them that contain a pixel.
    pub clip_rectangles: Option<([Rectangle; 4], u16)>,
    pub is_clockwise_front: bool,
    /// The state for back faces, then for front faces.
    pub faces: [FaceState; 2],
    /// Half the width and height of a point, in pixels.
    pub point_radius: [f32; 2],
    /// The bounds of half the size that a vertex shader exports.
    pub point_radius_range: [f32; 2],
    pub half_line_width: f32,
}

/// The position exports that follow the position itself.
#[derive(Default)]
pub struct VertexLayout {
    /// The export with the point size, the edge flag, the layer and the viewport index.
    pub misc_export: Option<usize>,
    /// For each of those four values, whether it is used.
    pub uses_misc: [bool; 4],
    /// The exports with the distances 0 to 3 and 4 to 7.
    pub distance_exports: [Option<usize>; 2],
}

pub struct ClipState {
    /// The planes of the view volume and the user planes. A visible position has a non-negative dot
    /// product with each.
    pub planes: Vec<[f64; 4]>,
    /// Bit `n` is set if exported distance `n` clips primitives.
    pub clip_distance_mask: u8,
    /// Bit `n` is set if a primitive is culled when distance `n` is negative at all its vertices.
    pub cull_distance_mask: u8,
}

pub struct Viewport {
    pub scale: [f32; 3],
    pub offset: [f32; 3],
    /// The intersection of all scissors and of the render targets.
    pub scissor: Rectangle,
    pub depth_range: [f32; 2],
}

pub struct FaceState {
    pub is_culled: bool,
    pub mode: PolygonMode,
    pub offset: Option<PolygonOffset>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PolygonMode {
    Points,
    Lines,
    Fill,
}

#[derive(Clone, Copy)]
pub struct PolygonOffset {
    /// The factor of the largest depth slope per pixel.
    pub scale: f32,
    pub units: f32,
    /// The base-2 logarithm of one unit.
    pub unit_exponent: i32,
    /// Whether the exponent of the polygon's largest depth is added to `unit_exponent`.
    pub is_float: bool,
    /// An upper bound if it is positive, and a lower bound if it is negative.
    pub clamp: f32,
}

impl PolygonOffset {
    pub fn compute_offset(self, max_slope: f64, max_depth: f64) -> f64 {
        let depth_exponent = if self.is_float { libm::frexp(max_depth).1 - 1 } else { 0 };
        let constant = libm::ldexp(self.units.into(), self.unit_exponent + depth_exponent);
        let offset = max_slope * f64::from(self.scale) + constant;
        match f64::from(self.clamp) {
            clamp if clamp > 0.0 => offset.min(clamp),
            clamp if clamp < 0.0 => offset.max(clamp),
            _ => offset,
        }
    }
}
