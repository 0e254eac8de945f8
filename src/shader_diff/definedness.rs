//! Decides whether GLSL is well defined, from runs of its instrumented form on llvmpipe.

use super::assessment::Assessor;
use super::inputs::{FixedValues, InputGenerator};
use super::instrument::{FLAG_COUNT, FLAGS_BINDING, SAMPLE_UNIFORM, SampleKind, instrument_source};
use super::plan::Plan;
use super::settings::DiffSettings;
use crate::opengl::{Context, GlError, ScalarType, ShaderSource, ValueType};
use crate::shader_test::{Command, Script, run_script};

/// The number of generated launches that are tried.
const LAUNCH_COUNT: u32 = 8;
/// The number of choices for the undefined values that must not change a result.
const SAMPLE_COUNT: u32 = 4;

fn start_llvmpipe(settings: &DiffSettings) -> Result<Context, GlError> {
    Context::start_llvmpipe(settings.builds[0].environment, settings.builds[0].timeout)
}

/// Returns whether the shader that consists of `sources` is defined on any of the generated launches.
pub fn is_stage_defined(
    sources: &[ShaderSource],
    fixed_values: FixedValues,
    settings: &DiffSettings,
) -> Result<bool, GlError> {
    let mut context = start_llvmpipe(settings)?;
    let plan = Plan::reflect_interface(&mut context, sources)?;
    let mut assessor = Assessor::new(context, &plan, sources, settings.ulps);
    let mut inputs = InputGenerator::new(settings.seed, sources, fixed_values);
    for launch_index in 0..LAUNCH_COUNT {
        inputs.launch_index = launch_index;
        if assessor.has_only_defined_results(&inputs, SAMPLE_COUNT)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns whether `script` has no undefined behaviour, and passes its probes whatever the undefined values.
pub fn is_script_defined(script: &Script, settings: &DiffSettings) -> Result<bool, GlError> {
    let mut instrumented = script.clone();
    for source in instrumented.sources.iter_mut().filter(|source| source.is_supported()) {
        *source = instrument_source(std::slice::from_ref(source)).map_err(GlError::Unsupported)?;
    }
    let (mut context, sample_type) =
        (start_llvmpipe(settings)?, ValueType::from_vector(ScalarType::Uint, 2));
    let mut run_sample = |kind: SampleKind, seed: u32| {
        let values = vec![kind as u64, seed.into()];
        let commands = [
            Command::CreateBuffer { binding: FLAGS_BINDING, size: 4 * FLAG_COUNT },
            Command::Uniform { name: SAMPLE_UNIFORM.into(), value_type: sample_type, values },
        ];
        run_script(&mut context, &instrumented.with_prologue(commands))
    };
    for seed in 0..SAMPLE_COUNT {
        let run = run_sample(SampleKind::UndefinedValues, seed)?;
        if run.differences.count > 0 || run.buffers[&FLAGS_BINDING].iter().any(|&byte| byte != 0) {
            return Ok(false);
        }
    }
    Ok(true)
}
