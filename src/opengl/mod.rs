//! An OpenGL client, whose calls a separate process executes on Mesa's r600 driver or on llvmpipe.
//!
//! It has only what is needed to test shaders: programs and their reflection, buffers, textures and
//! framebuffers. After a draw on the virtual GPU, it returns the shaders that ran.

mod context;
mod error;
mod execution;
mod program;
mod reflection;
mod resources;
mod source;
mod types;

pub(crate) use context::call_gl;
pub use context::{Context, DEFAULT_TIMEOUT, DriverConfig, Reply, VERBOSE_FLAGS};
pub use error::{DriverFailure, GlError};
pub use execution::{Execution, StageRun};
pub(crate) use program::{GlProgram, LinkOptions};
pub(crate) use reflection::{Block, Variable};
pub(crate) use resources::{Attachment, Framebuffer};
pub use source::{GlslVersion, ShaderSource};
pub(crate) use types::{SamplerType, ScalarType, ValueType};
