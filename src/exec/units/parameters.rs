//! The pixel parameters in local memory, from which a shader can interpolate with indexed reads
//! (Evergreen ISA manual, section 8.3.3).

use crate::exec::driver::{LaunchSetup, StageSetup, WavefrontPosition};
use crate::exec::registers::VReg;
use crate::exec::state::{Wavefront, Worker};
use crate::graphics::DrawItems;
use crate::lane_mask::iter_set_bits;

/// The address of the first parameter. A pixel shader's own data would precede it, but has size 0.
pub const PARAMETER_BASE: u32 = 0;
/// The four channels of `P0`, `P10` and `P20`.
const WORDS_PER_PARAMETER: u32 = 12;
const MAX_QUAD_COUNT: u32 = 16;
/// The size of all parameters if each quad belongs to another primitive.
pub const PARAMETER_MEMORY_BYTES: u32 =
    VReg::PARAMETER_COUNT * MAX_QUAD_COUNT * WORDS_PER_PARAMETER * 4;

/// Returns a mask in which bit `n` is set if quad `n` of the wavefront at `position` starts a
/// primitive. Only a draw has several primitives.
pub fn compute_new_primitive_mask(setup: &LaunchSetup, position: WavefrontPosition) -> u32 {
    let StageSetup::Draw(draw) = &setup.stage else { return 1 };
    let DrawItems::Pixels(batch) = &draw.items else { return 1 };
    let quads = batch.quads[draw.get_launch_lane(position, 0) / 4..].iter();
    encode_primitive_starts(
        quads.take(setup.chip.lanes as usize / 4).map(|quad| quad.primitive_index),
    )
}

fn encode_primitive_starts(primitive_indices: impl Iterator<Item = u32>) -> u32 {
    let mut previous = None;
    let starts = primitive_indices.map(|index| previous.replace(index) != Some(index));
    (0..).zip(starts).map(|(quad, is_start)| u32::from(is_start) << quad).sum()
}

/// Copies the parameters of `wavefront`, which has just started, to local memory. They are ordered
/// by parameter and then by primitive.
#[cold]
pub fn store_parameters(worker: &mut Worker, wavefront: &Wavefront) {
    let primitive_starts = compute_new_primitive_mask(worker.setup, wavefront.position);
    let values = (0..VReg::PARAMETER_COUNT).flat_map(|parameter| {
        iter_set_bits(primitive_starts.into()).flat_map(move |quad| {
            (0..WORDS_PER_PARAMETER).map(move |word| {
                wavefront.registers[VReg::from_parameter(parameter, word / 4, word % 4)][4 * quad]
            })
        })
    });
    worker.lds.iter_mut().zip(values).for_each(|(word, value)| *word = value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_the_first_quad_of_each_primitive() {
        assert_eq!(encode_primitive_starts([7, 7, 8, 9, 9, 7].into_iter()), 0b10_1101);
    }
}
