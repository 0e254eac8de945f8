//! The fixed-function tessellator, which subdivides the domain of a patch.
//!
//! The points and the number of primitives follow section 11.2.2 of the OpenGL 4.6 specification. AMD does
//! not document the choices that it leaves open, such as the diagonals between two rings of points.

use rustc_hash::FxHashMap;

/// The unit of a coordinate is 2^-16, as in Direct3D 11, so that 1 - u is exact.
const COORDINATE_SCALE: f64 = 65536.0;
const MAX_FACTOR: f32 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Domain {
    Isolines,
    Triangle,
    Quad,
}

/// The way in which a factor is rounded to a number of segments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Partitioning {
    Integer,
    PowerOfTwo,
    FractionalOdd,
    FractionalEven,
}

/// The primitives that the tessellator produces. A winding refers to a domain whose v axis points down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum OutputTopology {
    Points,
    Lines,
    ClockwiseTriangles,
    CounterclockwiseTriangles,
}

#[derive(Clone, Copy, Debug)]
pub struct Tessellator {
    pub domain: Domain,
    pub partitioning: Partitioning,
    pub output: OutputTopology,
    /// The minimum and the maximum of each factor.
    pub factor_range: [f32; 2],
}

#[derive(Default)]
pub struct Mesh {
    /// The distinct values of u and v.
    pub points: Vec<[f32; 2]>,
    /// Indices into `points`. A point or a line repeats its last vertex.
    pub primitives: Vec<[u32; 3]>,
    point_indices: FxHashMap<[u32; 2], u32>,
}

/// The points along one side of a ring, each with its index and its position on that side from 0 to 1.
type Side = Vec<(u32, f64)>;

impl Domain {
    /// Returns the number of outer factors, and of all factors.
    pub fn count_factors(self) -> (usize, usize) {
        match self {
            Self::Isolines => (2, 2),
            Self::Triangle => (3, 4),
            Self::Quad => (4, 6),
        }
    }
}

impl Partitioning {
    /// Returns the ends of the segments into which `factor` divides the range from 0 to 1.
    fn subdivide_edge(self, factor: f32) -> Vec<f64> {
        let factor = f64::from(factor.clamp(1.0, MAX_FACTOR));
        let (factor, segment_count) = match self {
            Self::Integer => (factor.ceil(), factor.ceil() as usize),
            Self::PowerOfTwo => {
                let count = (factor.ceil() as usize).next_power_of_two();
                (count as f64, count)
            }
            Self::FractionalOdd => (factor.min(63.0), factor.min(63.0).ceil() as usize | 1),
            Self::FractionalEven => (factor.max(2.0), (factor.ceil() as usize).next_multiple_of(2)),
        };
        // The two shorter segments are at the centre, or on both sides of the central segment.
        let get_lower_end = |index: usize| {
            let end = match segment_count - 2 * index {
                0 => 0.5,
                1 => 0.5 - 0.5 / factor,
                _ => index as f64 / factor,
            };
            (end * COORDINATE_SCALE).round() / COORDINATE_SCALE
        };
        let get_end = |index| match 2 * index <= segment_count {
            true => get_lower_end(index),
            false => 1.0 - get_lower_end(segment_count - index),
        };
        (0..=segment_count).map(get_end).collect()
    }
}

impl Tessellator {
    /// Returns the mesh of a patch, whose outer `factors` precede its inner ones.
    pub fn tessellate_patch(&self, factors: &[f32]) -> Mesh {
        let (mut mesh, (outer_count, _)) = (Mesh::default(), self.domain.count_factors());
        if !factors[..outer_count].iter().all(|&factor| factor > 0.0) {
            return mesh;
        }
        let [min, max] = self.factor_range;
        let factors: Vec<_> =
            factors.iter().map(|factor| factor.max(min).min(max).max(1.0)).collect();
        let subdivide = |&factor: &f32| self.partitioning.subdivide_edge(factor);
        let mut edges: Vec<_> = factors.iter().map(subdivide).collect();
        if edges.iter().any(|ends| ends.len() > 2) {
            // The interior needs a point to which the outer edges can connect.
            for ends in edges[outer_count..].iter_mut().filter(|ends| ends.len() == 2) {
                *ends = subdivide(&1f32.next_up());
            }
        }
        match self.domain {
            Domain::Isolines => {
                mesh.add_isolines(&edges[0], &Partitioning::Integer.subdivide_edge(factors[1]))
            }
            Domain::Triangle => mesh.add_triangle_domain(&edges),
            Domain::Quad => mesh.add_quad_domain(&edges),
        }
        match self.output {
            OutputTopology::Points => {
                mesh.primitives = (0..mesh.points.len() as u32).map(|index| [index; 3]).collect();
            }
            OutputTopology::CounterclockwiseTriangles => {
                mesh.primitives.iter_mut().for_each(|vertices| vertices.swap(1, 2));
            }
            OutputTopology::Lines | OutputTopology::ClockwiseTriangles => {}
        }
        mesh
    }
}

impl Mesh {
    fn add_point(&mut self, point: [f64; 2]) -> u32 {
        let fixed = point.map(|coordinate| (coordinate * COORDINATE_SCALE).round() as u32);
        *self.point_indices.entry(fixed).or_insert_with(|| {
            self.points.push(fixed.map(|units| units as f32 / COORDINATE_SCALE as f32));
            self.points.len() as u32 - 1
        })
    }

    fn add_side(&mut self, positions: &[f64], locate_point: impl Fn(f64) -> [f64; 2]) -> Side {
        positions
            .iter()
            .map(|&position| (self.add_point(locate_point(position)), position))
            .collect()
    }

    /// Adds one line along u for each of `v_ends` but the last.
    fn add_isolines(&mut self, u_ends: &[f64], v_ends: &[f64]) {
        for &v in &v_ends[..v_ends.len() - 1] {
            let line = self.add_side(u_ends, |u| [u, v]);
            self.primitives
                .extend(line.array_windows().map(|&[(start, _), (end, _)]| [start, end, end]));
        }
    }

    /// `edges` are the subdivisions of u = 0, v = 0, w = 0 and the interior.
    fn add_triangle_domain(&mut self, edges: &[Vec<f64>]) {
        let inner = &edges[3];
        // Each point of an inner ring is on a perpendicular through a point of the subdivided edge.
        let add_ring_side = |mesh: &mut Self, side: usize, positions: &[f64], margin: f64| {
            mesh.add_side(positions, |position| {
                let [start, end, opposite] =
                    [1.0 - position - margin / 3.0, position - margin / 3.0, 2.0 * margin / 3.0];
                [[opposite, start], [end, opposite], [start, end]][side]
            })
        };
        let mut ring = [0, 1, 2].map(|side| add_ring_side(self, side, &edges[side], 0.0));
        for depth in 1..inner.len().div_ceil(2) {
            let positions = &inner[depth..inner.len() - depth];
            let inner_ring =
                [0, 1, 2].map(|side| add_ring_side(self, side, positions, positions[0]));
            ring.iter()
                .zip(&inner_ring)
                .for_each(|(outer, inner)| self.connect_sides(outer, inner));
            ring = inner_ring;
        }
        if inner.len().is_multiple_of(2) {
            self.primitives.push(ring.map(|side| side[0].0));
        }
    }

    /// `edges` are the subdivisions of u = 0, v = 0, u = 1, v = 1, and of the interior along u and v.
    fn add_quad_domain(&mut self, edges: &[Vec<f64>]) {
        let has_border = edges[4].len() > 2;
        let [u_ends, v_ends] = [&edges[4], &edges[5]]
            .map(|ends| if has_border { &ends[1..ends.len() - 1] } else { &ends[..] });
        for side in (0..4).filter(|_| has_border) {
            let locate_point = |margin: f64, position: f64| {
                [
                    [margin, 1.0 - position],
                    [position, margin],
                    [1.0 - margin, position],
                    [1.0 - position, 1.0 - margin],
                ][side]
            };
            let (positions, margin) =
                if side % 2 == 0 { (v_ends, u_ends[0]) } else { (u_ends, v_ends[0]) };
            let outer = self.add_side(&edges[side], |position| locate_point(0.0, position));
            let inner = self.add_side(positions, |position| locate_point(margin, position));
            self.connect_sides(&outer, &inner);
        }
        let rows: Vec<_> = v_ends.iter().map(|&v| self.add_side(u_ends, |u| [u, v])).collect();
        rows.array_windows().for_each(|[lower, upper]| self.connect_sides(lower, upper));
    }

    /// Fills the area between two parallel sides with triangles, advancing on the one that lags.
    fn connect_sides<'a>(&mut self, mut outer: &'a [(u32, f64)], mut inner: &'a [(u32, f64)]) {
        let get_midpoint =
            |side: &[(u32, f64)]| side.get(1).map_or(f64::INFINITY, |next| side[0].1 + next.1);
        while outer.len() > 1 || inner.len() > 1 {
            let (outer_point, inner_point) = (outer[0].0, inner[0].0);
            let side =
                if get_midpoint(outer) <= get_midpoint(inner) { &mut outer } else { &mut inner };
            *side = &side[1..];
            self.primitives.push([outer_point, side[0].0, inner_point]);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use strum::VariantArray;

    use super::*;

    fn tessellate_patch(domain: Domain, partitioning: Partitioning, factors: &[f32]) -> Mesh {
        let output = OutputTopology::ClockwiseTriangles;
        Tessellator { domain, partitioning, output, factor_range: [0.0, 64.0] }
            .tessellate_patch(factors)
    }

    #[test]
    fn counts_follow_the_specification() {
        let count_elements = |domain, factors: &[f32]| {
            let mesh = tessellate_patch(domain, Partitioning::Integer, factors);
            (mesh.points.len(), mesh.primitives.len())
        };
        assert_eq!(count_elements(Domain::Triangle, &[1.0; 4]), (3, 1));
        assert_eq!(count_elements(Domain::Triangle, &[2.0, 1.0, 1.0, f32::NAN]), (5, 4));
        assert_eq!(count_elements(Domain::Triangle, &[3.0; 4]), (12, 13));
        assert_eq!(count_elements(Domain::Quad, &[1.0; 6]), (4, 2));
        assert_eq!(count_elements(Domain::Quad, &[3.5; 6]), (25, 32));
        assert_eq!(count_elements(Domain::Isolines, &[4.0, 2.0]), (10, 8));
        assert_eq!(count_elements(Domain::Quad, &[1.0, 1.0, 0.0, 1.0, 4.0, 4.0]), (0, 0));
        assert_eq!(count_elements(Domain::Isolines, &[f32::NAN, 1.0]), (0, 0));
    }

    #[test]
    fn triangles_cover_the_domain_once() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        for (domain, expected_area) in [(Domain::Triangle, 0.5), (Domain::Quad, 1.0)] {
            for &partitioning in Partitioning::VARIANTS.iter().cycle().take(80) {
                let factors = [(); 6].map(|()| rng.random_range(0.1..8.3f32).powi(2));
                let mesh =
                    tessellate_patch(domain, partitioning, &factors[..domain.count_factors().1]);
                let areas = mesh.primitives.iter().map(|vertices| {
                    let [a, b, c] =
                        vertices.map(|index| mesh.points[index as usize].map(f64::from));
                    ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2.0
                });
                assert!(areas.clone().all(|area| area > -1e-5), "{factors:?}");
                assert!((areas.sum::<f64>() - expected_area).abs() < 1e-9, "{factors:?}");
            }
        }
    }
}
