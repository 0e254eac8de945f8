//! Makes the result of a texture fetch depend on the operands that a flat texture ignores.

use crate::isa::fetch::texture::{COORD_TYPE_Z, LOD_BIAS, OFFSET_Z};
use crate::isa::{FetchInst, FetchOp, Instruction};

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// Returns a mantissa mask that hashes the operands of `inst` that select a layer, a depth or a level.
///
/// `state_hashes` holds the hashes of the gradients and the cube map index that earlier instructions
/// have set. An instruction that sets one of them updates it.
pub(crate) fn hash_level_operands(
    inst: FetchInst,
    [x, y, z, w]: [u32; 4],
    state_hashes: &mut [u32; 3],
) -> u32 {
    use FetchOp::*;
    let gradients = state_hashes[0] ^ state_hashes[1].rotate_left(1);
    match inst.op() {
        Some(SET_GRADIENTS_H) => state_hashes[0] = hash_words(&[x, y, z]),
        Some(SET_GRADIENTS_V) => state_hashes[1] = hash_words(&[x, y, z]),
        Some(SET_CUBEMAP_INDEX) => state_hashes[2] = hash_words(&[x]),
        _ => {}
    }
    // The kind of level of detail, and its value.
    let level = match inst.op() {
        Some(SAMPLE_L | SAMPLE_C_L | SAMPLE_G_L | SAMPLE_C_G_L | LD) => [1, w],
        Some(SAMPLE_LZ | SAMPLE_C_LZ | SAMPLE_G_LZ | SAMPLE_C_G_LZ) => [1, 0],
        Some(SAMPLE_LB | SAMPLE_C_LB) => [0, w],
        Some(SAMPLE_G | SAMPLE_C_G) => [2, gradients],
        Some(SAMPLE_G_LB | SAMPLE_C_G_LB) => [2, gradients ^ w],
        Some(GET_TEXTURE_RESINFO) => [x, w],
        _ => [0, 0],
    };
    let [bias, depth_offset] = [LOD_BIAS, OFFSET_Z].map(|field| inst.get(field));
    let layer = if z == 0 { 0 } else { z ^ inst.get(COORD_TYPE_Z) };
    hash_words(&[layer, depth_offset, state_hashes[2], level[0], level[1], bias])
        >> (32 - MANTISSA_BITS)
}

fn hash_words(words: &[u32]) -> u32 {
    words.iter().fold(1u32, |hash, word| (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(15))
}
