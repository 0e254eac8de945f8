//! The state that texture instructions set for later ones, and the gradients of a quad.

use crate::isa::FetchOp;
use crate::lane_mask::{LaneMask, Lanes};

#[derive(Default)]
pub(crate) struct TextureState {
    /// The operands of `SET_TEXTURE_OFFSETS`.
    pub(super) offsets: Option<Box<[Lanes; 4]>>,
    /// The horizontal and the vertical gradients.
    pub(super) gradients: Option<Box<[[Lanes; 4]; 2]>>,
    /// The operand of `SET_CUBEMAP_INDEX`, rounded to an integer.
    pub(super) cube_indices: Option<Box<Lanes>>,
}

impl TextureState {
    /// Stores the `coordinates` of `op`, an instruction that sets state, for `lanes`.
    pub(super) fn record_operands(
        &mut self,
        op: FetchOp,
        coordinates: [&Lanes; 4],
        lanes: LaneMask,
    ) {
        let mut set_gradient = |direction: usize, values: [&Lanes; 4]| {
            let gradients = self.gradients.get_or_insert_with(|| Box::new([[[0; 64]; 4]; 2]));
            for (stored, values) in gradients[direction].iter_mut().zip(values) {
                lanes.for_each_lane(|lane| stored[lane] = values[lane]);
            }
        };
        match op {
            FetchOp::SET_GRADIENTS_H => set_gradient(0, coordinates),
            FetchOp::SET_GRADIENTS_V => set_gradient(1, coordinates),
            FetchOp::KEEP_GRADIENTS => (0..2).for_each(|direction| {
                let gradients =
                    coordinates.map(|values| compute_gradients(values, 1 << direction, false));
                set_gradient(direction, gradients.each_ref());
            }),
            FetchOp::SET_TEXTURE_OFFSETS => {
                self.offsets = Some(Box::new(coordinates.map(|values| *values)))
            }
            FetchOp::SET_CUBEMAP_INDEX => {
                let indices = self.cube_indices.get_or_insert_with(|| Box::new([0; 64]));
                lanes.for_each_lane(|lane| {
                    indices[lane] = (f32::from_bits(coordinates[0][lane]) + 0.5) as u32;
                });
            }
            _ => {}
        }
    }
}

/// Returns the differences between the lanes of each quad whose indices differ by `lane_stride`, which
/// is 1 or 2. A coarse gradient is that of the quad's first lane.
pub(super) fn compute_gradients(values: &Lanes, lane_stride: usize, is_fine: bool) -> Lanes {
    let quads = bytemuck::cast_ref(values);
    match (lane_stride, is_fine) {
        (1, true) => map_quads(quads, |&[a, b, c, d]| [b - a, b - a, d - c, d - c]),
        (1, false) => map_quads(quads, |&[a, b, ..]| [b - a; 4]),
        (_, true) => map_quads(quads, |&[a, b, c, d]| [c - a, d - b, c - a, d - b]),
        (_, false) => map_quads(quads, |&[a, _, c, _]| [c - a; 4]),
    }
}

#[inline(always)]
fn map_quads(quads: &[[f32; 4]; 16], function: impl Fn(&[f32; 4]) -> [f32; 4]) -> Lanes {
    let mut results = [[0.0; 4]; 16];
    results.iter_mut().zip(quads).for_each(|(results, quad)| *results = function(quad));
    bytemuck::cast(results)
}
