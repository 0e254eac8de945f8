//! Chooses the comparisons for the shaders of one file.

use std::path::Path;

use super::definedness::{is_script_defined, is_stage_defined};
use super::generated::compare_stage;
use super::inputs::FixedValues;
use super::result::ShaderDiff;
use super::scripted::compare_script;
use super::settings::DiffSettings;
use crate::files::{self, Utf16Error};
use crate::opengl::{GlError, ShaderSource};
use crate::program::Stage;
use crate::shader_test::{Script, ScriptError};

const MAX_SOURCE_MIB: usize = 16;

/// An error that prevents any verdict on a file.
#[derive(Debug, thiserror::Error)]
pub enum ShaderDiffError {
    /// The GLSL is invalid, or Mesa cannot run.
    #[error(transparent)]
    OpenGl(#[from] GlError),
    /// The `.shader_test` file is invalid.
    #[error(transparent)]
    Script(#[from] ScriptError),
    /// The file is not UTF-8.
    #[error(transparent)]
    Utf16(#[from] Utf16Error),
    /// The file exceeds the size limit.
    #[error("the file is over the limit of {MAX_SOURCE_MIB} MiB")]
    TooLarge,
    /// The file's extension does not determine a stage.
    #[error("the stage of a .glsl file must be specified")]
    UnknownStage,
    /// The file has no shader of the selected stage.
    #[error("the file has no {0} shader")]
    MissingStage(Stage),
}

/// The way in which a file is tested.
enum Subject {
    /// A `.shader_test` file that runs as it is written.
    Script(Script),
    /// Shaders that each run alone on generated inputs.
    Stages {
        /// The compilation units of each shader.
        shaders: Vec<Vec<ShaderSource>>,
        uniforms: FixedValues,
        /// The reason why the probes of a script are not used.
        note: Option<String>,
    },
}

impl Subject {
    /// Parses `bytes`, which are the content of `path`. `stage` is that of a `.glsl` file, and selects one
    /// shader of a `.shader_test` file.
    fn from_file(path: &Path, bytes: &[u8], stage: Option<Stage>) -> Result<Self, ShaderDiffError> {
        (bytes.len() <= MAX_SOURCE_MIB << 20).ok_or(ShaderDiffError::TooLarge)?;
        let text = files::decode_text(bytes)?;
        if files::get_extension(path) != "shader_test" {
            let stage =
                ShaderSource::find_stage(path).or(stage).ok_or(ShaderDiffError::UnknownStage)?;
            let shaders = vec![vec![ShaderSource::new(stage, text.into())]];
            return Ok(Self::Stages { shaders, uniforms: FixedValues::new(), note: None });
        }
        let script = Script::parse_text(&text)?;
        if script.has_probes() && script.unsupported_line.is_none() && stage.is_none() {
            return Ok(Self::Script(script));
        }
        let stages =
            [Stage::Vertex, Stage::Tessellation, Stage::Geometry, Stage::Pixel, Stage::Compute];
        let stages = stages.into_iter().filter(|&other| stage.is_none_or(|stage| stage == other));
        let select_sources = |stage| -> Vec<_> {
            script.sources.iter().filter(|source| source.stage == stage).cloned().collect()
        };
        let shaders: Vec<_> =
            stages.map(select_sources).filter(|sources| !sources.is_empty()).collect();
        if let Some(stage) = stage.filter(|_| shaders.is_empty()) {
            return Err(ShaderDiffError::MissingStage(stage));
        }
        let uniforms =
            script.iter_uniforms().map(|(name, values)| (name.into(), values.into())).collect();
        let note = script.unsupported_line.map(|(number, line)| {
            format!(
                "line {number}, `{}`, is not interpreted, so the shader ran on generated inputs",
                line.escape_debug()
            )
        });
        Ok(Self::Stages { shaders, uniforms, note })
    }
}

/// Compares the shaders in `bytes`, which are the content of `path`. `stage` is that of a `.glsl` file,
/// and selects one shader of a `.shader_test` file.
pub fn compare_file(
    path: &Path,
    bytes: &[u8],
    stage: Option<Stage>,
    settings: &DiffSettings,
) -> Result<Vec<ShaderDiff>, ShaderDiffError> {
    match Subject::from_file(path, bytes, stage)? {
        Subject::Script(script) => Ok(vec![compare_script(&script, settings)?]),
        Subject::Stages { shaders, uniforms, note } => {
            let compare_shader = |sources: &Vec<_>| {
                let mut diff = compare_stage(sources, uniforms.clone(), settings)?;
                diff.notes.extend(note.clone());
                Ok(diff)
            };
            shaders.iter().map(compare_shader).collect()
        }
    }
}

/// Returns whether the shaders that [`compare_file`] would compare have been shown to be well defined.
pub fn is_file_defined(
    path: &Path,
    bytes: &[u8],
    stage: Option<Stage>,
    settings: &DiffSettings,
) -> bool {
    match Subject::from_file(path, bytes, stage) {
        Ok(Subject::Script(script)) => is_script_defined(&script, settings).unwrap_or(false),
        Ok(Subject::Stages { shaders, uniforms, .. }) => shaders
            .iter()
            .filter(|sources| sources[0].is_supported())
            .all(|sources| is_stage_defined(sources, uniforms.clone(), settings).unwrap_or(false)),
        Err(_) => false,
    }
}
