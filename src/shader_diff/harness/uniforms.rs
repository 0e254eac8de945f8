//! Sets the uniforms of a launch, and creates its textures.

use crate::opengl::{Context, GlError, GlProgram, SamplerType, ScalarType, ValueType, Variable};
use crate::shader_diff::inputs::InputGenerator;

/// The number of texels or layers on each axis of a texture.
const TEXTURE_SIDE: usize = 8;
/// The number of words in the largest kind of texture, an array of two cube maps.
const MAX_TEXTURE_WORDS: usize = 4 * 12 * TEXTURE_SIDE * TEXTURE_SIDE;

/// Sets every uniform of `program`, and makes it current.
pub fn set_uniforms(
    context: &mut Context,
    program: &mut GlProgram,
    inputs: &InputGenerator,
) -> Result<(), GlError> {
    let mut units = 0..;
    for uniform in program.uniforms.clone() {
        if let Some(value_type) = uniform.get_value_type() {
            program.set_uniform(
                context,
                (&uniform, 0),
                value_type,
                &generate_values(&uniform, value_type, inputs),
            )?;
        } else if let Some(sampler) = SamplerType::from_code(uniform.type_code) {
            for (index, unit) in (0..uniform.array_size).zip(&mut units) {
                let texels = inputs.generate_texels(
                    &uniform.format_element_name(index),
                    sampler.scalar,
                    MAX_TEXTURE_WORDS,
                );
                context
                    .create_texture(unit, sampler, TEXTURE_SIDE, |word_index| texels[word_index])?;
                program.set_uniform(
                    context,
                    (&uniform, index),
                    ValueType::from_vector(ScalarType::Int, 1),
                    &[unit.into()],
                )?;
            }
        } else {
            let name = uniform.name;
            return Err(GlError::Unsupported(format!(
                "`{name}` cannot be bound; images, atomic counters, multisampled textures and 64-bit integers are not supported"
            )));
        }
    }
    program.activate_program(context)
}

/// Returns the scalars of every element of `uniform`.
pub fn generate_values(
    uniform: &Variable,
    value_type: ValueType,
    inputs: &InputGenerator,
) -> Vec<u64> {
    let generate_element = |index| {
        inputs.generate_uniform(
            &uniform.format_element_name(index),
            value_type.scalar,
            value_type.count_components(),
        )
    };
    (0..uniform.array_size).flat_map(generate_element).collect()
}
