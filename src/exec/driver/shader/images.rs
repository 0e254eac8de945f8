//! Binds the GLSL images of a Mesa shader, with a default for each one that the launch omits.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::binder::ShaderBinder;
use crate::exec::error::{LaunchError, RunError};
use crate::exec::memory::{self, Scope};
use crate::graphics::{InputSource, RatImage, Resource, get_used_slots};
use crate::isa::cf::export;
use crate::isa::{CfFlags, Instruction, RatOp};
use crate::program::{Convention, ValueType};

/// Binds each image to its RAT and to the resources that query its size. Returns their slots.
pub fn bind_images(binder: &mut ShaderBinder) -> Result<BTreeSet<u32>, RunError> {
    let slots = list_image_slots(binder);
    for &slot in &slots {
        let (name, rat) =
            (format!("image {slot}"), binder.program.shader.rat_base.saturating_add(slot));
        let texture = binder.launch.graphics.images.get(&slot).cloned().unwrap_or_else(|| {
            binder.record_default(InputSource::Rat(rat), format!("--image {slot}=FILE"));
            Arc::new(
                binder
                    .default_generator
                    .create_pattern(name.clone())
                    .generate_texture(ValueType::Float),
            )
        });
        let image = RatImage::from_texture(&texture).ok_or(LaunchError::ImageFormat { slot })?;
        let bindings = &mut *binder.bindings;
        let scope = Scope::Region(
            bindings.add_driver_buffer(name, texture.buffer.read_words(0..usize::MAX))?,
        );
        bindings.rats.insert(rat, scope);
        bindings.images.insert(rat, image);
        for id in Resource::get_storage_ids(slot) {
            bindings
                .textures
                .insert(Resource::get_texture_unit(Convention::Mesa, id), texture.clone());
            let resource =
                memory::Resource::new(scope, image.format.get_size() as u32, image.format);
            bindings
                .resources
                .insert(id, memory::Resource { element_count: Some(image.size[0]), ..resource });
        }
    }
    Ok(slots)
}

/// Returns the slots that the launch binds as images, or that the program uses as images.
fn list_image_slots(binder: &ShaderBinder) -> BTreeSet<u32> {
    let ShaderBinder { program, launch, ref reads, .. } = *binder;
    // Mesa stores to a storage buffer one word at a time.
    let stores = program.control_flow().map(|(_, inst)| inst).filter(|inst| {
        inst.is(CfFlags::RAT)
            && inst.rat_op() == Some(RatOp::STORE_TYPED)
            && inst.get(export::COMP_MASK) > 1
    });
    (stores.filter_map(|inst| inst.get(export::RAT_ID).checked_sub(program.shader.rat_base)))
        .chain(get_used_slots(program, reads).range(..program.shader.storage_base).copied())
        .chain(reads.textures.iter().filter_map(|&unit| Resource::find_image_slot(unit)))
        .chain(launch.graphics.images.keys().copied())
        .collect()
}
