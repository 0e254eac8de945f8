//! Returns the memory that a shader has modified to its launch.

use std::sync::Arc;

use super::bindings::Bindings;
use crate::exec::memory::Scope;
use crate::graphics::{Inputs, SharedBuffer};
use crate::program::Program;

/// Moves the global data share and the images from `driver_buffers` to `inputs`. A draw has none.
pub fn write_back_memory(
    program: &Program,
    bindings: &Bindings,
    mut driver_buffers: Vec<Vec<u32>>,
    inputs: &mut Inputs,
) {
    let first_region = bindings.regions.len() - driver_buffers.len();
    let mut take_words = |region_index: usize| {
        Some(std::mem::take(&mut driver_buffers[region_index.checked_sub(first_region)?]))
    };
    if let Some(words) = bindings.data_share.and_then(&mut take_words) {
        inputs.data_share = words;
    }
    for (&slot, texture) in &mut inputs.images {
        let rat = program.shader.rat_base.saturating_add(slot);
        if let Some(&Scope::Region(index)) =
            bindings.rats.get(&rat).filter(|_| bindings.images.contains_key(&rat))
            && let Some(words) = take_words(index)
        {
            let texture = Arc::make_mut(texture);
            (texture.buffer, texture.byte_texels) = (SharedBuffer::from_words(words), None);
        }
    }
}
