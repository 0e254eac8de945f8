//! The state that the steps of binding a shader share.

use crate::exec::driver::bindings::Bindings;
use crate::exec::error::LaunchError;
use crate::graphics::{DefaultInputGenerator, InputSource, InputTypes, UsedInputs};
use crate::launch::Launch;
use crate::program::Program;

pub struct ShaderBinder<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch,
    pub bindings: &'a mut Bindings,
    /// The inputs that the program reads.
    pub reads: UsedInputs,
    pub input_types: InputTypes,
    /// Generates the values of the inputs that the launch does not specify.
    pub default_generator: DefaultInputGenerator,
}

impl<'a> ShaderBinder<'a> {
    pub fn new(
        program: &'a Program,
        launch: &'a Launch,
        bindings: &'a mut Bindings,
    ) -> Result<Self, LaunchError> {
        validate_uniform_names(program, launch)?;
        Ok(Self {
            program,
            launch,
            bindings,
            reads: UsedInputs::from_program(program),
            input_types: InputTypes::from_program(program),
            default_generator: DefaultInputGenerator::new(launch.seed),
        })
    }

    /// Records that `source` has a default value, and that `option` would specify it.
    pub fn record_default(&mut self, source: InputSource, option: String) {
        self.default_generator.defaults.options.insert(source, option);
    }

    /// Moves the record of default inputs, and the notes about them, to the bindings.
    pub fn finish_binding(mut self) {
        self.bindings.defaults = std::mem::take(&mut self.default_generator.defaults);
        self.bindings.notes.extend(self.default_generator.into_notes());
    }
}

/// Rejects a uniform name that neither `program` nor a shader before it declares, so that a
/// misspelling is not ignored.
fn validate_uniform_names(program: &Program, launch: &Launch) -> Result<(), LaunchError> {
    let uniforms: Vec<_> =
        program.iter_pipeline().flat_map(|program| &program.shader.uniforms).collect();
    let is_unknown = |name: &&String| !uniforms.iter().any(|uniform| uniform.matches_name(name));
    let Some(name) = launch.graphics.uniforms.keys().find(is_unknown).cloned() else {
        return Ok(());
    };
    if uniforms.is_empty() {
        return Err(LaunchError::NoNamedUniforms { name });
    }
    let mut known_names: Vec<_> = uniforms.iter().map(|uniform| uniform.name.clone()).collect();
    known_names.sort_unstable();
    known_names.dedup();
    Err(LaunchError::UnknownUniform { name, known_names })
}
