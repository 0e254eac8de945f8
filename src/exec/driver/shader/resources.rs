//! Binds a shader's resources and constants, with default values for those that the launch omits.

use std::collections::{BTreeMap, BTreeSet};

use super::binder::ShaderBinder;
use super::images::bind_images;
use super::storage_buffers::bind_storage_buffers;
use super::textures::{bind_textures, compute_mesa_texture_constants};
use crate::exec::driver::bindings::Bindings;
use crate::exec::driver::nd_range::NdRange;
use crate::exec::error::{LaunchError, RunError};
use crate::graphics::{Constants, Resource};
use crate::launch::Launch;
use crate::program::{Convention, Program};

/// Mesa's constant buffer for driver state, such as the sizes of a dispatch.
const MESA_DRIVER_BANK: u32 = 15;
/// Mesa's constant buffer for the parameters of a draw.
const MESA_DRAW_BANK: u32 = 16;
const MESA_DRAW_WORD_COUNT: usize = 16;

/// Binds the constants, textures and storage buffers of a compute shader.
pub fn bind_compute_shader(
    program: &Program,
    launch: &Launch,
    range: NdRange,
    bindings: &mut Bindings,
) -> Result<(), RunError> {
    if program.convention == Convention::Mesa {
        let dispatch_sizes = [&range.local[..], &[0], &range.groups, &[0]].concat();
        bindings.constants.entry(Some(MESA_DRIVER_BANK)).or_insert(dispatch_sizes);
    }
    let mut binder = ShaderBinder::new(program, launch, bindings)?;
    bind_resources(&mut binder)?;
    binder.finish_binding();
    Ok(())
}

pub fn bind_resources(binder: &mut ShaderBinder) -> Result<(), RunError> {
    let is_mesa = binder.program.convention == Convention::Mesa;
    let image_slots = if is_mesa { bind_images(binder)? } else { BTreeSet::new() };
    bind_textures(binder)?;
    let mut storage_sizes = BTreeMap::new();
    if is_mesa {
        storage_sizes = bind_storage_buffers(binder, &image_slots)?;
        remap_uniform_blocks(binder);
        bind_draw_constants(binder);
        bind_texture_constants(binder);
    }
    bind_constants(binder, &storage_sizes)
}

/// Moves each uniform block from its key in the launch, which follows the GLSL bindings, to the slot
/// that Mesa assigned to it.
fn remap_uniform_blocks(binder: &mut ShaderBinder) {
    let (constants, mut remapped) = (&mut binder.bindings.constants, Vec::new());
    for (key, block) in binder.program.shader.map_constant_buffers() {
        if key != block.slot || key != block.binding.saturating_add(1) {
            let (name, binding) = (&block.name, block.binding);
            let note = format!("--const {key} is the uniform block `{name}` (binding {binding})");
            binder.default_generator.add_note(note);
        }
        remapped.extend(constants.remove(&Some(key)).map(|words| (Some(block.slot), words)));
    }
    constants.extend(remapped);
}

/// Binds zeros as the draw parameters, because a launch is a direct draw of one instance from
/// vertex 0.
fn bind_draw_constants(binder: &mut ShaderBinder) {
    if binder.reads.get_constant_buffers().contains(&Some(MESA_DRAW_BANK)) {
        let entry = binder.bindings.constants.entry(Some(MESA_DRAW_BANK));
        entry.or_insert_with(|| vec![0; MESA_DRAW_WORD_COUNT]);
    }
}

/// Stores the driver constants about textures that the shader reads, unless the launch has its own.
fn bind_texture_constants(binder: &mut ShaderBinder) {
    let mut words = compute_mesa_texture_constants(binder);
    words.retain(|&index, _| binder.reads.has_constant(Some(MESA_DRIVER_BANK), index));
    if !words.is_empty() && !binder.launch.constants.contains_key(&MESA_DRIVER_BANK) {
        let mut constants = Constants(std::mem::take(&mut binder.bindings.constants));
        constants
            .store_words(Some(MESA_DRIVER_BANK), words.iter().map(|(&index, word)| (index, word)));
        binder.bindings.constants = constants.0;
    }
}

/// Completes the constant buffers, and binds those that the shader fetches from. `storage_sizes` has
/// the size in bytes of the storage buffer in each slot.
fn bind_constants(
    binder: &mut ShaderBinder,
    storage_sizes: &BTreeMap<u32, u32>,
) -> Result<(), RunError> {
    let ShaderBinder { program, launch, bindings, reads, input_types, default_generator } = binder;
    let mut constants = Constants(std::mem::take(&mut bindings.constants));
    constants.0.retain(|_, words| !words.is_empty());
    if let Some(first_dword) = program.shader.storage_size_offset
        && !launch.constants.contains_key(&MESA_DRIVER_BANK)
    {
        let sizes = storage_sizes.iter().map(|(slot, size)| ((first_dword + slot) as usize, size));
        constants.store_words(Some(MESA_DRIVER_BANK), sizes);
    }
    constants
        .apply_uniforms_and_defaults(
            program,
            (reads, input_types),
            &launch.graphics.uniforms,
            default_generator,
        )
        .map_err(LaunchError::UniformSize)?;
    for (&id, &resource) in &reads.buffers {
        if let Resource::Constants(bank) = resource {
            bindings.bind_constant_resource(id, bank, constants.0[&Some(bank)].clone())?;
        }
    }
    bindings.constants = constants.0;
    Ok(())
}
