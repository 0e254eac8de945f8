//! The errors that prevent any verdict on a file.

use std::io;

use crate::difftest::directives::DirectiveError;
use crate::difftest::{BuildError, DiffError, ReferenceError};
use crate::files::FileError;
use crate::launch_spec::RunSpecError;
use crate::load::{LoadError, Mistake, Problem};
use crate::opengl::GlError;
use crate::selection::SelectionError;
use crate::shader_diff::ShaderDiffError;
use crate::toolchain::ToolError;
use crate::virtual_gpu::VirtualGpuError;

/// An error that prevents any verdict on a file. A `String` before a source is the file's display name.
#[derive(Debug, thiserror::Error)]
pub enum FileDiffError {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file could not be compiled or loaded.
    #[error(transparent)]
    Build(#[from] BuildError),
    /// An LLVM tool is missing, or rejects its input.
    #[error(transparent)]
    Tool(#[from] ToolError),
    /// Mesa is missing.
    #[error(transparent)]
    Mesa(#[from] VirtualGpuError),
    /// The settings could not be loaded.
    #[error(transparent)]
    RunSpec(#[from] RunSpecError),
    /// The options that the file stores are invalid.
    #[error("{0}")]
    Directive(String, #[source] DirectiveError),
    /// A program could not be run.
    #[error("{0}")]
    Program(String, #[source] DiffError),
    /// The GLSL is invalid, or Mesa cannot run it.
    #[error("{0}")]
    Shader(String, #[source] ShaderDiffError),
    /// The intermediate files of GLSL could not be kept.
    #[error("cannot create a directory for intermediate files")]
    TempsDirectory(#[source] io::Error),
    /// An option for the inputs of a program was given for GLSL.
    #[error(
        "the inputs of GLSL come from reflection, so launch options, --program and --save-inputs do not apply; a .shader_test file can set them"
    )]
    InputsOfGlsl,
}

impl FileDiffError {
    fn get_load_problem(&self) -> Option<&Problem> {
        match self {
            Self::Build(BuildError::Selection(SelectionError::Load(LoadError::Content {
                problem,
                ..
            }))) => Some(problem),
            _ => None,
        }
    }

    /// Returns whether the file is valid, but has no kernel or shader.
    pub fn is_missing_kernel(&self) -> bool {
        matches!(self.get_load_problem(), Some(Problem::Mistake(Mistake::NoKernel)))
    }

    /// Returns whether the cause is in the installed tools, so that every other file would fail too.
    pub fn is_setup_error(&self) -> bool {
        let tool_error = match (self, self.get_load_problem()) {
            (
                Self::Tool(error) | Self::Build(BuildError::Reference(ReferenceError::Tool(error))),
                _,
            )
            | (_, Some(Problem::Tool(error))) => error,
            (Self::Shader(_, ShaderDiffError::OpenGl(error)), _) => {
                return matches!(error, GlError::Setup(_) | GlError::NoContext { .. });
            }
            _ => return matches!(self, Self::Mesa(_) | Self::TempsDirectory(_)),
        };
        !matches!(tool_error, ToolError::Rejected(_) | ToolError::Compiler(_))
    }
}
