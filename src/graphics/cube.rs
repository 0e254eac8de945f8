//! The geometry of a cube map: its faces, and the positions beyond their edges.

use std::array::from_fn;

/// The number of layers that one cube occupies, in the order +x, -x, +y, -y, +z, -z.
pub(crate) const FACE_COUNT: u32 = 6;

type Vector = [f32; 3];

/// The directions of s, of t and of the normal of each face, which are those of `CUBE`.
const FACE_AXES: [[Vector; 3]; FACE_COUNT as usize] = [
    [[0.0, 0.0, -1.0], [0.0, -1.0, 0.0], [1.0, 0.0, 0.0]],
    [[0.0, 0.0, 1.0], [0.0, -1.0, 0.0], [-1.0, 0.0, 0.0]],
    [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 1.0, 0.0]],
    [[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, -1.0, 0.0]],
    [[1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]],
    [[-1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, -1.0]],
];

/// A position on a cube map or on an array of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct CubePoint {
    pub cube_index: u32,
    pub face: u32,
    /// The coordinates s and t, which range from 0 to 1 across the face.
    pub position: [f32; 2],
}

impl CubePoint {
    /// Decodes the operands of a fetch, in the form that Mesa computes from the results of `CUBE`:
    /// s and t range from 1 to 2, and z is the face plus 8 times the index of the cube.
    pub fn from_coordinates([s, t, z]: [f32; 3]) -> Self {
        let selector = (z + 0.5) as u32;
        Self {
            cube_index: selector / 8,
            face: (selector % 8).min(FACE_COUNT - 1),
            position: [s - 1.0, t - 1.0],
        }
    }

    /// Returns the position in the plane of `face`, after unfolding the cube around that face.
    pub fn unfold_onto_face(self, face: u32) -> [f32; 2] {
        if face == self.face {
            return self.position;
        }
        let [s, t] = self.position.map(|coordinate| 2.0 * coordinate - 1.0);
        let [s, t, height] = convert_vector([s, t, 1.0], self.face, face);
        let (mut position, axis) = ([s, t], usize::from(t.abs() > s.abs()));
        position[axis] += (1.0 - height).copysign(position[axis]);
        position.map(|coordinate| (coordinate + 1.0) / 2.0)
    }
}

/// Returns the face, and the column and row, of the texel that adjoins `texel` of `face` across an
/// edge. The edge is at the end of `axis` if `is_at_end`, and otherwise at its start.
pub(super) fn find_adjacent_texel(
    face: u32,
    texel: [u32; 2],
    face_size: u32,
    axis: usize,
    is_at_end: bool,
) -> (u32, [u32; 2]) {
    let (size, sign) = (face_size as f32, if is_at_end { 1.0 } else { -1.0 });
    let normal = FACE_AXES[face as usize][axis].map(|component| sign * component);
    let adjacent_face = FACE_AXES.iter().position(|axes| axes[2] == normal);
    let adjacent_face = adjacent_face.expect("each axis is the normal of a face") as u32;
    // The adjacent texel's centre, in half texels from the centre of the cube.
    let [s, t] = texel.map(|index| 2.0 * index as f32 + 1.0 - size);
    let mut centre = [s, t, size - 1.0];
    centre[axis] = sign * size;
    let [s, t, _] = convert_vector(centre, face, adjacent_face);
    (adjacent_face, [s, t].map(|coordinate| ((coordinate + size) / 2.0) as u32))
}

/// Converts `vector` from the axes of `source_face` to those of `target_face`.
fn convert_vector(vector: Vector, source_face: u32, target_face: u32) -> Vector {
    let compute_dot = |a: Vector, b: Vector| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let source_axes = FACE_AXES[source_face as usize];
    let direction = from_fn(|index| compute_dot(vector, source_axes.map(|axis| axis[index])));
    FACE_AXES[target_face as usize].map(|axis| compute_dot(direction, axis))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adjacent_texel_is_one_texel_away_after_unfolding() {
        for (face, axis, is_at_end, index) in
            (0..96).map(|case| (case / 16, case as usize / 8 % 2, case / 4 % 2 == 1, case % 4))
        {
            let mut texel = [index; 2];
            texel[axis] = if is_at_end { 3 } else { 0 };
            let get_centre = |texel: [u32; 2]| texel.map(|index| (index as f32 + 0.5) / 4.0);
            let (adjacent_face, adjacent) = find_adjacent_texel(face, texel, 4, axis, is_at_end);
            let point =
                CubePoint { cube_index: 0, face: adjacent_face, position: get_centre(adjacent) };
            let mut expected = get_centre(texel);
            expected[axis] += if is_at_end { 0.25 } else { -0.25 };
            assert_eq!(point.unfold_onto_face(face), expected, "face {face}, texel {texel:?}");
        }
    }
}
