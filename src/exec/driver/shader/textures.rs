//! Binds a shader's textures, with a default for each one that the launch omits.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::binder::ShaderBinder;
use crate::chip::Isa;
use crate::exec::error::RunError;
use crate::exec::memory::{self, Scope};
use crate::graphics::{FACE_COUNT, InputSource, Location, Resource, Texture};
use crate::launch::Work;

/// The index of the first word about textures among Mesa's driver constants
/// (`R600_BUFFER_INFO_OFFSET`).
const MESA_TEXTURE_INFO_INDEX: usize = 32;

pub fn bind_textures(binder: &mut ShaderBinder) -> Result<(), RunError> {
    for unit in binder.reads.textures.clone() {
        bind_texture(binder, unit, InputSource::Texture(unit));
    }
    for (id, unit) in list_buffer_textures(binder) {
        bind_buffer_texture(binder, id, unit)?;
    }
    let (textures, generator) = (&binder.bindings.textures, &mut binder.default_generator);
    generator.image_sizes = (binder.program.shader.samplers.iter())
        .filter_map(|(name, unit)| Some((name.clone(), textures.get(unit)?.size())))
        .collect();
    if let Work::Grid { width, height } = binder.launch.work {
        generator.image_sizes.insert("Output".into(), [width, height]);
    }
    Ok(())
}

/// Returns the driver constants that Mesa derives from the bound textures, by word index
/// (`r600_setup_buffer_constants` and its forms for later chips).
pub fn compute_mesa_texture_constants(binder: &ShaderBinder) -> BTreeMap<usize, u32> {
    let (textures, mut constants) = (&binder.bindings.textures, BTreeMap::new());
    for (&unit, texture) in textures.iter().filter(|(_, texture)| texture.is_cube) {
        let cube_count = texture.layer_count.unwrap_or(0) / FACE_COUNT;
        let is_queried = binder.program.chip.isa >= Isa::Evergreen;
        constants
            .extend(is_queried.then_some((MESA_TEXTURE_INFO_INDEX + unit as usize, cube_count)));
    }
    for (_, unit) in list_buffer_textures(binder) {
        let texel_count = count_buffer_texels(&textures[&unit]);
        let (word_count, words) = match binder.program.chip.isa {
            // The masks of the four channels, and the bits to set in alpha, precede the size.
            Isa::R600 | Isa::R700 => (8, [&[u32::MAX; 4][..], &[0, texel_count]].concat()),
            _ => (1, vec![texel_count]),
        };
        constants.extend((MESA_TEXTURE_INFO_INDEX + word_count * unit as usize..).zip(words));
    }
    constants
}

/// Returns the texture of `unit`. If it is a default, the dependence analysis knows it as `source`.
fn bind_texture(binder: &mut ShaderBinder, unit: u32, source: InputSource) -> Arc<Texture> {
    let (generator, sampler_units) =
        (&mut binder.default_generator, &binder.program.shader.samplers);
    let texture = binder.bindings.textures.entry(unit).or_insert_with(|| {
        let sampler = sampler_units.iter().find(|&(_, &sampler_unit)| sampler_unit == unit);
        let suffix = sampler.map_or(String::new(), |(name, _)| format!(" (`{name}`)"));
        generator.defaults.options.insert(source, format!("--texture {unit}=FILE"));
        let pattern = generator.create_pattern(format!("texture {unit}{suffix}"));
        Arc::new(pattern.generate_texture(binder.input_types.get_type(Location::Texture(unit))))
    });
    texture.clone()
}

/// Returns the fetch resource and the unit of each texture that vertex fetches read.
fn list_buffer_textures(binder: &ShaderBinder) -> Vec<(u32, u32)> {
    let buffers =
        binder.reads.buffers.iter().filter(|&(_, &resource)| resource == Resource::Texture);
    buffers
        .map(|(&id, _)| (id, Resource::get_texture_unit(binder.program.convention, id)))
        .collect()
}

/// A buffer texture consists of the rows of a texture's first image.
fn count_buffer_texels(texture: &Texture) -> u32 {
    texture.size().iter().product()
}

fn bind_buffer_texture(binder: &mut ShaderBinder, id: u32, unit: u32) -> Result<(), RunError> {
    let texture = bind_texture(binder, unit, InputSource::Buffer(id));
    if texture.block_format.is_some() {
        let feature = format!("block-compressed buffer textures, such as texture {unit}");
        return Err(RunError::Unsupported { feature, cf: None });
    }
    let (texel_count, stride) = (count_buffer_texels(&texture), texture.format.get_size() as u32);
    let words = texture.buffer.read_words(0..(texel_count * stride).div_ceil(4) as usize);
    let bindings = &mut binder.bindings;
    let region_index = bindings.bind_driver_buffer(id, format!("texture {unit}"), words, stride)?;
    let resource = memory::Resource {
        swizzle: texture.swizzle,
        element_count: Some(texel_count),
        ..memory::Resource::new(Scope::Region(region_index), stride, texture.format)
    };
    bindings.resources.insert(id, resource);
    Ok(())
}
