//! The interface of a shader, from which every driver runs it in the same way.

use super::companion::Companion;
use crate::opengl::{
    Context, DriverConfig, GlError, GlProgram, LinkOptions, ShaderSource, Variable,
};
use crate::program::Stage;

/// The number of words for each vertex that transform feedback can capture on every driver.
const MAX_CAPTURED_WORDS: usize = 64;
/// The built-in outputs that hold exactly the value that the shader wrote.
const COMPARED_BUILT_INS: [&str; 10] = [
    "gl_Position",
    "gl_ClipDistance",
    "gl_TexCoord",
    "gl_FrontColor",
    "gl_BackColor",
    "gl_FrontSecondaryColor",
    "gl_FogFragCoord",
    "gl_FragColor",
    "gl_FragData",
    "gl_FragDepth",
];

pub struct Plan {
    pub stage: Stage,
    /// The outputs of a vertex or fragment shader that are compared.
    pub outputs: Vec<Variable>,
    /// The vertex shader that supplies the inputs of a fragment shader.
    pub companion: Option<Companion>,
    pub notes: Vec<String>,
}

impl Plan {
    /// Links `sources`, which have the same stage, to find their interface.
    pub fn reflect_interface(
        context: &mut Context,
        sources: &[ShaderSource],
    ) -> Result<Self, GlError> {
        let stage = sources[0].stage;
        let program = GlProgram::link_sources(
            context,
            sources,
            LinkOptions { is_separable: true, ..LinkOptions::default() },
        )?;
        let mut plan = Self { stage, outputs: Vec::new(), companion: None, notes: Vec::new() };
        if stage == Stage::Pixel {
            plan.companion = Some(Companion::new(
                &program.list_variables(context, glow::PROGRAM_INPUT)?,
                sources,
            ));
        }
        let mut outputs = program.list_variables(context, glow::PROGRAM_OUTPUT)?;
        // Transform feedback requires aligned doubles.
        outputs.sort_by_key(|output| {
            std::cmp::Reverse(
                output.get_value_type().map(|value_type| value_type.scalar.get_size()),
            )
        });
        let (mut word_count, mut omitted_names) = (0, Vec::new());
        for output in outputs {
            let is_comparable = !output.name.starts_with("gl_")
                || COMPARED_BUILT_INS.contains(&output.name.as_str());
            match output.count_bytes().map(|size| word_count + size / 4) {
                Some(total)
                    if is_comparable && (total <= MAX_CAPTURED_WORDS || stage == Stage::Pixel) =>
                {
                    word_count = total;
                    plan.outputs.push(output);
                }
                _ => omitted_names.push(output.name),
            }
        }
        if !omitted_names.is_empty() {
            plan.notes
                .push(format!("these outputs are not compared: {}", omitted_names.join(", ")));
        }
        program.delete_program(context)?;
        Ok(plan)
    }

    /// Removes the outputs of a vertex shader whose capture makes the driver of `config` fail, although
    /// the shader compiles without it. Mesa crashes if such an output is only partly written.
    pub fn remove_uncapturable_outputs(
        &mut self,
        config: &DriverConfig,
        sources: &[ShaderSource],
    ) -> Result<(), GlError> {
        let can_capture = |outputs: &[Variable]| {
            let captured_outputs =
                &outputs.iter().map(|output| output.name.clone()).collect::<Vec<_>>();
            let (mut context, options) = (
                Context::start_r600(config)?,
                LinkOptions { captured_outputs, ..LinkOptions::default() },
            );
            Ok::<_, GlError>(GlProgram::link_sources(&mut context, sources, options).is_ok())
        };
        if can_capture(&self.outputs)? || !can_capture(&[])? {
            return Ok(());
        }
        for output in std::mem::take(&mut self.outputs) {
            match can_capture(std::slice::from_ref(&output))? {
                true => self.outputs.push(output),
                false => self.notes.push(format!("`{}` is not compared, because Mesa fails to capture it with transform feedback", output.name)),
            }
        }
        Ok(())
    }
}
