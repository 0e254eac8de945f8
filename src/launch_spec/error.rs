//! The errors from loading a launch.

use crate::data::DataError;
use crate::load::LoadError;
use crate::program::Scalar;

/// Identifies one input of a launch.
#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
pub enum InputId {
    /// The kernel argument with this 0-based index.
    #[strum(to_string = "argument {0}")]
    Argument(u32),
    /// The initial value of this GPR.
    #[strum(to_string = "GPR {0}")]
    Gpr(u32),
    /// The pixel parameter with this index.
    #[strum(to_string = "pixel parameter {0}")]
    Parameter(u32),
    /// The constant buffer with this index.
    #[strum(to_string = "constant buffer {0}")]
    ConstantBuffer(u32),
    /// The constant registers of R600 and R700.
    #[strum(to_string = "constant file")]
    ConstantFile,
    /// The loop constant with this index.
    #[strum(to_string = "loop constant {0}")]
    LoopConstant(u32),
    /// The fetch shader.
    #[strum(to_string = "fetch shader")]
    FetchShader,
    /// The texture for this unit number or sampler name.
    #[strum(to_string = "texture {0}")]
    Texture(String),
    /// The sampler state for this unit number or sampler name.
    #[strum(to_string = "sampler {0}")]
    Sampler(String),
    /// The uniform with this name.
    #[strum(to_string = "uniform {0}")]
    Uniform(String),
    /// The GLSL image in this slot.
    #[strum(to_string = "image {0}")]
    Image(u32),
    /// The input ring of a geometry or copy shader.
    #[strum(to_string = "ring")]
    Ring,
    /// The initial local memory of a shader.
    #[strum(to_string = "local memory")]
    LocalMemory,
    /// The initial global data share.
    #[strum(to_string = "global data share")]
    DataShare,
    /// The vertex buffer with this index.
    #[strum(to_string = "vertex buffer {0}")]
    VertexBuffer(u32),
}

/// An error from loading a [`LaunchSpec`](super::LaunchSpec).
#[derive(Debug, thiserror::Error)]
pub enum LaunchSpecError {
    /// One input could not be loaded.
    #[error("{input}")]
    Input {
        /// The input.
        input: InputId,
        /// The reason.
        source: Box<InputError>,
    },
    /// An input is specified more than once.
    #[error("{0} is given twice")]
    Duplicate(InputId),
    /// The total size of the argument buffers exceeds this number of bytes.
    #[error("the buffers are over the limit of {} GiB for a launch", .0 >> 30)]
    BuffersTooLarge(u64),
    /// The global offset has more dimensions than the global size.
    #[error("the global offset has more dimensions than the global size")]
    OffsetDimensions,
    /// The global offset plus the global size exceeds the range of a work-item id.
    #[error("the global offset moves work-item ids past 32 bits")]
    OffsetOverflow,
    /// A stride is specified for this vertex buffer, which has no data.
    #[error("vertex buffer {0} has a stride but no data")]
    StrideWithoutBuffer(u32),
    /// A name is neither a texture unit number nor a sampler of the program.
    #[error(
        "`{name}` is not a texture unit; expected one of 0 to {}{}",
        unit_count - 1,
        sampler_names.iter().map(|name| format!(", `{name}`")).collect::<String>()
    )]
    UnknownTextureUnit {
        /// The name.
        name: String,
        /// The number of texture units.
        unit_count: u32,
        /// The names of the program's samplers.
        sampler_names: Vec<String>,
    },
}

/// An error from loading one input of a launch.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    /// The data could not be read or generated.
    #[error(transparent)]
    Data(#[from] DataError),
    /// The fetch shader's file could not be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The input requires 32-bit elements, but the data has this type.
    #[error("the element type must be u32, i32 or f32, not {0}")]
    ElementType(Scalar),
    /// The size of the data exceeds this number of bytes.
    #[error("the data is over the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    /// The fetch shader's file does not contain exactly one fetch shader.
    #[error("{origin} contains {count} fetch shaders, expected one")]
    FetchShaderCount {
        /// The display name of the file.
        origin: String,
        /// The number of distinct fetch shaders in the file.
        count: usize,
    },
}
