//! The source text of one shader.

use std::fmt;
use std::path::Path;

use crate::files;
use crate::program::Stage;

/// The GLSL of one compilation unit.
#[derive(Clone, Debug)]
pub struct ShaderSource {
    /// The stage.
    pub stage: Stage,
    /// Whether a tessellation shader is the control shader, rather than the evaluation shader.
    pub is_control: bool,
    /// The text.
    pub text: String,
}

impl ShaderSource {
    /// Creates a source that is not a tessellation control shader.
    pub fn new(stage: Stage, text: String) -> Self {
        Self { stage, is_control: false, text }
    }

    /// Returns the stage that the extension of `path` denotes, if it is that of a GLSL file.
    pub fn find_stage(path: &Path) -> Option<Stage> {
        match files::get_extension(path).as_str() {
            "vert" => Some(Stage::Vertex),
            "frag" => Some(Stage::Pixel),
            "comp" => Some(Stage::Compute),
            "geom" => Some(Stage::Geometry),
            "tesc" | "tese" => Some(Stage::Tessellation),
            _ => None,
        }
    }

    /// Returns the version in the `#version` directive, if there is one.
    pub fn find_version(&self) -> Option<GlslVersion> {
        self.text.lines().find_map(|line| {
            let operands =
                line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("version")?;
            let mut words = operands.split(|character: char| !character.is_ascii_alphanumeric());
            let number = words.find(|word| !word.is_empty())?.parse().ok()?;
            let profile = words.find(|word| !word.is_empty());
            Some(GlslVersion { number, is_es: number == 100 || profile == Some("es") })
        })
    }

    /// Returns whether the stage is one that can run on generated inputs.
    pub fn is_supported(&self) -> bool {
        matches!(self.stage, Stage::Vertex | Stage::Pixel | Stage::Compute)
    }

    pub(super) fn get_shader_type(&self) -> u32 {
        match self.stage {
            Stage::Vertex => glow::VERTEX_SHADER,
            Stage::Compute => glow::COMPUTE_SHADER,
            Stage::Geometry => glow::GEOMETRY_SHADER,
            Stage::Tessellation if self.is_control => glow::TESS_CONTROL_SHADER,
            Stage::Tessellation => glow::TESS_EVALUATION_SHADER,
            _ => glow::FRAGMENT_SHADER,
        }
    }
}

/// A version of the shading language. It displays as the operands of `#version`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlslVersion {
    /// The number, such as 330.
    pub number: u32,
    /// Whether it is a version of GLSL ES.
    pub is_es: bool,
}

impl GlslVersion {
    /// Returns whether inputs and outputs are declared with `attribute` and `varying`.
    pub fn has_legacy_qualifiers(self) -> bool {
        self.number < 130
    }
}

impl Default for GlslVersion {
    fn default() -> Self {
        Self { number: 110, is_es: false }
    }
}

impl fmt::Display for GlslVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.number, if self.is_es && self.number > 100 { " es" } else { "" })
    }
}
