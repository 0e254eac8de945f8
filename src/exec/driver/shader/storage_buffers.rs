//! Binds the storage buffers of a Mesa shader to its buffer arguments.

use std::collections::{BTreeMap, BTreeSet};

use super::binder::ShaderBinder;
use crate::exec::error::{LaunchError, RunError};
use crate::exec::memory::Scope;
use crate::graphics::{InputSource, Location, Resource, get_argument_slots, get_used_slots};
use crate::program::{Block, BlockKind, ValueType};

/// The size of a default storage buffer.
const DEFAULT_WORD_COUNT: usize = 1 << 16;

/// Binds each storage buffer to its fetch resources and its RAT, and returns the size in bytes of the
/// buffer in each slot. It skips `image_slots`.
pub fn bind_storage_buffers(
    binder: &mut ShaderBinder,
    image_slots: &BTreeSet<u32>,
) -> Result<BTreeMap<u32, u32>, RunError> {
    let used_slots = get_used_slots(binder.program, &binder.reads);
    let argument_count = binder.bindings.regions.len() - binder.bindings.driver_buffers.len();
    let argument_indices = assign_arguments(binder, argument_count)?;
    // An index register can select a slot that no block has.
    let slots: BTreeSet<u32> = argument_indices.keys().copied().chain(used_slots).collect();
    let mut sizes = BTreeMap::new();
    for &slot in slots.difference(image_slots) {
        let region_index = match argument_indices.get(&slot) {
            Some(&index) if index < argument_count => index,
            Some(index) => add_default_buffer(binder, slot, format!("storage buffer {index}"))?,
            None => add_default_buffer(binder, slot, format!("storage slot {slot}"))?,
        };
        let (bindings, scope) = (&mut *binder.bindings, Scope::Region(region_index));
        Resource::get_storage_ids(slot).for_each(|id| bindings.bind_resource(id, scope, 4));
        bindings.rats.insert(binder.program.shader.rat_base + slot, scope);
        sizes.insert(slot, bindings.regions[region_index].byte_count);
    }
    Resource::get_return_ids()
        .for_each(|id| binder.bindings.bind_resource(id, Scope::RatReturn, 4));
    Ok(sizes)
}

/// Returns the index of the buffer argument for each slot. An index of `argument_count` or more
/// denotes a missing argument.
fn assign_arguments(
    binder: &mut ShaderBinder,
    argument_count: usize,
) -> Result<BTreeMap<u32, usize>, LaunchError> {
    let blocks: Vec<_> = binder.program.shader.get_blocks(BlockKind::Storage).collect();
    let slots = get_argument_slots(binder.program, &binder.reads, argument_count as u32);
    if blocks.is_empty() {
        if argument_count > 0 && slots.len() > 1 {
            binder.default_generator.add_note(
                "the file has no GLSL bindings, so --arg number n binds Mesa's slot n; the NIR that Mesa prints before a listing has them".into(),
            );
        }
    } else if argument_count > blocks.len() {
        // Surplus arguments are unambiguous if they cover every binding number.
        let by_binding: BTreeMap<_, _> =
            blocks.iter().map(|block| (block.binding as usize, block.slot)).collect();
        if by_binding.len() == blocks.len()
            && by_binding.keys().all(|&binding| binding < argument_count)
        {
            return Ok(by_binding.into_iter().map(|(binding, slot)| (slot, binding)).collect());
        }
        let blocks = describe_blocks(&blocks);
        return Err(LaunchError::StorageBufferCount { argument_count, blocks });
    } else if (0..).zip(&blocks).any(|(index, block)| block.binding != index) {
        let order = describe_blocks(&blocks);
        binder.default_generator.add_note(format!("the buffer arguments bind, in order: {order}"));
    }
    Ok(slots.into_iter().zip(0..).collect())
}

fn describe_blocks(blocks: &[&Block]) -> String {
    let describe = |block: &&Block| format!("`{}` (binding {})", block.name, block.binding);
    blocks.iter().map(describe).collect::<Vec<_>>().join(", ")
}

/// Adds a buffer of default values for `slot`, and returns the index of its region.
fn add_default_buffer(
    binder: &mut ShaderBinder,
    slot: u32,
    name: String,
) -> Result<usize, LaunchError> {
    let rat = binder.program.shader.rat_base + slot;
    if binder.reads.rats.contains(&rat) {
        binder.default_generator.add_note(format!(
            "what is written to {name} is not shown; give each buffer in order with --arg"
        ));
    }
    let ids: Vec<_> = Resource::get_storage_ids(slot).collect();
    for source in ids.iter().map(|&id| InputSource::Buffer(id)).chain([InputSource::Rat(rat)]) {
        binder.record_default(source, format!("--arg for {name}"));
    }
    let pattern = binder.default_generator.create_pattern(name.clone());
    let words = match ids.iter().find_map(|&id| binder.input_types.find_type(Location::Buffer(id)))
    {
        Some(ValueType::Float) => pattern.generate_fractions(DEFAULT_WORD_COUNT),
        _ => pattern.generate_counts(DEFAULT_WORD_COUNT),
    };
    binder.bindings.bind_driver_buffer(ids[0], name, words, 4)
}
