//! Groups the indices of a draw into points, lines, triangles and rectangles.

use std::ops::{Range, RangeInclusive};

use crate::graphics::MAX_INPUT_VERTICES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    Points,
    Lines,
    LineStrip,
    LineLoop,
    Triangles,
    TriangleStrip,
    TriangleFan,
    Quads,
    QuadStrip,
    Polygon,
    /// Axis-aligned rectangles, each defined by three of its corners.
    Rectangles,
    LinesAdjacency,
    LineStripAdjacency,
    TrianglesAdjacency,
    TriangleStripAdjacency,
}

pub enum Indices {
    /// The indices from 0 to this count.
    Sequential(u32),
    Explicit(Vec<u32>),
}

/// The vertices of a draw.
pub struct VertexInput {
    pub topology: Topology,
    pub indices: Indices,
    pub instance_count: u32,
    /// An explicit index with this value starts a new strip.
    pub restart_index: Option<u32>,
    /// The value that is added to each index, before it is clamped to `index_range`.
    pub index_offset: u32,
    pub index_range: RangeInclusive<u32>,
    /// Whether the last vertex of a primitive, rather than the first, supplies its flat inputs.
    pub has_last_provoking_vertex: bool,
    /// Whether the vertex shader receives the index of the primitive.
    pub generates_primitive_ids: bool,
}

/// A point, a line, a triangle or a rectangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Primitive {
    /// A point or a line repeats its last vertex.
    pub vertices: [u32; 3],
    pub provoking_vertex: u32,
    /// Bit `n` is set if the edge from vertex `n` to the next is not a diagonal of a quad or polygon.
    pub edge_mask: u8,
    /// The vertices that a geometry shader receives, including the adjacent ones.
    pub geometry_inputs: [u32; MAX_INPUT_VERTICES],
    /// The id that a geometry shader receives.
    pub id: u32,
}

impl Primitive {
    /// Returns the primitive with `vertices`, the first of which is provoking.
    pub fn from_corners(vertices: [u32; 3], id: u32) -> Self {
        let geometry_inputs = std::array::from_fn(|index| vertices[index.min(2)]);
        Self { vertices, provoking_vertex: vertices[0], edge_mask: 0b111, geometry_inputs, id }
    }

    /// Replaces the vertices that a geometry shader reads if `has_geometry` is set, or else the others.
    pub fn map_vertices(self, has_geometry: bool, mut map_vertex: impl FnMut(u32) -> u32) -> Self {
        if has_geometry {
            return Self { geometry_inputs: self.geometry_inputs.map(map_vertex), ..self };
        }
        let vertices = self.vertices.map(&mut map_vertex);
        Self { vertices, provoking_vertex: map_vertex(self.provoking_vertex), ..self }
    }
}

impl VertexInput {
    pub fn count_indices(&self) -> u32 {
        match &self.indices {
            Indices::Sequential(count) => *count,
            Indices::Explicit(indices) => indices.len() as u32,
        }
    }

    /// Returns the ranges of positions between the restart indices.
    pub fn list_segments(&self) -> Vec<Range<u32>> {
        let (Indices::Explicit(indices), Some(restart_index)) = (&self.indices, self.restart_index)
        else {
            return Vec::from([Range { start: 0, end: self.count_indices() }]);
        };
        let segments = indices.split(|&index| index == restart_index).scan(0, |next, segment| {
            let start = std::mem::replace(next, *next + segment.len() as u32 + 1);
            Some(start..*next - 1)
        });
        segments.filter(|segment| !segment.is_empty()).collect()
    }

    /// Returns the vertex at `position` among the indices.
    pub fn get_vertex(&self, position: u32) -> u32 {
        let index = match &self.indices {
            Indices::Sequential(_) => position,
            Indices::Explicit(indices) => indices[position as usize],
        };
        let (min, max) = (*self.index_range.start(), *self.index_range.end());
        index.wrapping_add(self.index_offset).max(min).min(max)
    }
}

impl Topology {
    /// Returns the number of distinct vertices in each [`Primitive`].
    pub fn count_corners(self) -> usize {
        use Topology::*;
        match self {
            Points => 1,
            Lines | LineStrip | LineLoop | LinesAdjacency | LineStripAdjacency => 2,
            _ => 3,
        }
    }

    /// Returns the number of [`Primitive`]s that `length` indices form. A quad is two triangles.
    pub fn count_primitives(self, length: u32) -> u32 {
        use Topology::*;
        match self {
            Points => length,
            Lines => length / 2,
            LineStrip => length.saturating_sub(1),
            LineLoop if length < 2 => 0,
            LineLoop => length,
            Triangles | Rectangles => length / 3,
            TriangleStrip | TriangleFan | Polygon => length.saturating_sub(2),
            Quads => length / 4 * 2,
            QuadStrip => length.saturating_sub(2) / 2 * 2,
            LinesAdjacency => length / 4,
            LineStripAdjacency => length.saturating_sub(3),
            TrianglesAdjacency => length / 6,
            TriangleStripAdjacency => length.saturating_sub(4) / 2,
        }
    }

    /// Returns whether primitive `index` of a segment continues a quad or polygon.
    pub fn continues_polygon(self, index: u32) -> bool {
        match self {
            Self::Quads | Self::QuadStrip => index % 2 == 1,
            Self::Polygon => index > 0,
            _ => false,
        }
    }

    /// Returns primitive `index` of a segment of `length` indices, as positions in that segment.
    pub fn get_primitive(self, index: u32, length: u32, is_last_provoking: bool) -> Primitive {
        use Topology::*;
        let (n, is_odd) = (index, index % 2 == 1);
        let create_line = |first: u32, last: u32| ([first, last, last], [first, last]);
        let create_strip = |first: u32, step: u32| {
            let [a, b, c] = [first, first + step, first + 2 * step];
            (if is_odd { [b, a, c] } else { [a, b, c] }, [a, c])
        };
        let split_quad = |[a, b, c, d]: [u32; 4]| if is_odd { [b, c, d] } else { [a, b, d] };
        let (vertices, provoking_vertices) = match self {
            Points => create_line(n, n),
            Lines => create_line(2 * n, 2 * n + 1),
            LineStrip | LineLoop => create_line(n, (n + 1) % length),
            LinesAdjacency => create_line(4 * n + 1, 4 * n + 2),
            LineStripAdjacency => create_line(n + 1, n + 2),
            Triangles | Rectangles => ([3 * n, 3 * n + 1, 3 * n + 2], [3 * n, 3 * n + 2]),
            TrianglesAdjacency => ([6 * n, 6 * n + 2, 6 * n + 4], [6 * n, 6 * n + 4]),
            TriangleStrip => create_strip(n, 1),
            TriangleStripAdjacency => create_strip(2 * n, 2),
            TriangleFan => ([0, n + 1, n + 2], [n + 1, n + 2]),
            Polygon => ([0, n + 1, n + 2], [0, 0]),
            Quads => {
                let first = n / 2 * 4;
                (split_quad([0, 1, 2, 3].map(|corner| first + corner)), [first, first + 3])
            }
            QuadStrip => {
                let first = n / 2 * 2;
                (split_quad([2, 0, 1, 3].map(|corner| first + corner)), [first, first + 3])
            }
        };
        let edge_mask = match self {
            Quads | QuadStrip if is_odd => 0b011,
            Quads | QuadStrip => 0b101,
            Polygon => u8::from(n == 0) | 0b010 | u8::from(n + 3 == length) << 2,
            _ => 0b111,
        };
        let provoking_vertex = provoking_vertices[usize::from(is_last_provoking)];
        let geometry_inputs = self.list_geometry_inputs(index, length, vertices);
        Primitive { vertices, provoking_vertex, edge_mask, geometry_inputs, id: 0 }
    }

    /// Returns the `corners` of primitive `index`, interleaved with its adjacent vertices.
    fn list_geometry_inputs(
        self,
        index: u32,
        length: u32,
        corners: [u32; 3],
    ) -> [u32; MAX_INPUT_VERTICES] {
        let [a, b, c] = corners;
        match self {
            Self::LinesAdjacency | Self::LineStripAdjacency => [a - 1, a, b, b + 1, b, b],
            Self::TrianglesAdjacency => [a, a + 1, b, b + 1, c, c + 1],
            Self::TriangleStripAdjacency => {
                let previous = if index == 0 { 1 } else { 2 * index - 2 };
                let next = if index + 1 == self.count_primitives(length) { c + 1 } else { c + 2 };
                // An odd triangle starts at its second corner. Mesa rotates it to OpenGL's order.
                if index % 2 == 1 {
                    [b, c - 1, c, next, a, previous]
                } else {
                    [a, previous, b, next, c, c - 1]
                }
            }
            _ => [a, b, c, c, c, c],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Topology::*;
    use super::*;

    fn list_vertices(topology: Topology, length: u32) -> Vec<[u32; 3]> {
        let indices = 0..topology.count_primitives(length);
        indices.map(|index| topology.get_primitive(index, length, true).vertices).collect()
    }

    #[test]
    fn strips_and_fans_keep_their_winding() {
        assert_eq!(list_vertices(TriangleStrip, 5), [[0, 1, 2], [2, 1, 3], [2, 3, 4]]);
        assert_eq!(list_vertices(TriangleFan, 4), [[0, 1, 2], [0, 2, 3]]);
        assert_eq!(list_vertices(QuadStrip, 5), [[2, 0, 3], [0, 1, 3]]);
        assert_eq!(list_vertices(LineLoop, 3), [[0, 1, 1], [1, 2, 2], [2, 0, 0]]);
    }

    #[test]
    fn primitives_stay_inside_their_segment() {
        let topologies = [
            Points,
            Lines,
            LineStrip,
            LineLoop,
            Triangles,
            TriangleStrip,
            TriangleFan,
            Quads,
            QuadStrip,
            Polygon,
            Rectangles,
            LinesAdjacency,
            LineStripAdjacency,
            TrianglesAdjacency,
            TriangleStripAdjacency,
        ];
        for topology in topologies {
            for length in 0..14 {
                for index in 0..topology.count_primitives(length) {
                    let Primitive { vertices, geometry_inputs, .. } =
                        topology.get_primitive(index, length, true);
                    assert!(
                        vertices.iter().chain(&geometry_inputs).all(|&position| position < length)
                    );
                }
            }
        }
    }
}
