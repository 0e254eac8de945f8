//! The reasons why a program cannot be run. An error in the program itself is a finding instead.

use std::fmt;

use super::options::SimdLevel;
use crate::graphics::UniformSizeError;
use crate::program::{Parameter, Stage};

/// The reason why a run failed to start or to finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    /// The launch is invalid, or does not match the program.
    #[error(transparent)]
    Launch(#[from] LaunchError),
    /// The program requires a feature that the emulator does not implement.
    #[error("the emulator does not support {feature}{}", cf.map(|cf| format!(", used at CF {cf}")).unwrap_or_default())]
    Unsupported {
        /// The name of the feature.
        feature: String,
        /// The address of the CF instruction that requires the feature.
        cf: Option<u32>,
    },
}

/// The reason why a [`Launch`](crate::launch::Launch) is invalid for a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum LaunchError {
    /// An image has a format that a RAT cannot have.
    #[error("image {slot} is block-compressed, or its texel size is not a power of two")]
    ImageFormat {
        /// The slot of the image.
        slot: u32,
    },
    #[error("this processor does not have {0}")]
    SimdLevelUnavailable(SimdLevel),
    #[error(
        "the program is too large to run: the limits are {max_instructions} CF instructions and {max_clause_words} words of clauses"
    )]
    ProgramTooLarge { max_instructions: usize, max_clause_words: usize },
    #[error("with {buffer_name}, the buffers exceed the total limit of 2 GiB")]
    AddressSpaceExhausted { buffer_name: String },
    #[error("a work-group needs {required} bytes of local memory, and a SIMD has {available}")]
    LocalMemoryTooLarge { required: u32, available: u32 },
    #[error(
        "{target_count} exports for each of {item_count} lanes exceed the limit of {limit} results"
    )]
    TooManyExports { target_count: usize, item_count: usize, limit: usize },

    #[error("a {width}x{height} grid requires a pixel shader, but the program's stage is {stage}")]
    GridRequiresPixelShader { width: u32, height: u32, stage: Stage },
    #[error("global and local sizes require a kernel, but the program's stage is {stage}")]
    RangeRequiresKernel { stage: Stage },
    #[error("a fetch shader does not run alone")]
    StandaloneFetchShader,
    #[error("a shader runs on 1 to {limit} vertices or pixels, not {item_count}")]
    ShaderItemCount { item_count: u64, limit: u64 },
    #[error("the global size is {global}; a launch has 1 to {limit} work-items")]
    GlobalSize { global: WorkSize, limit: u64 },
    #[error("the local size is {local}; a work-group has 1 to {limit} work-items")]
    LocalSize { local: WorkSize, limit: u64 },
    #[error("the local size is {local}, but the program was compiled for {required:?}")]
    LocalSizeMismatch { local: WorkSize, required: [u32; 3] },
    #[error("the local size {local} does not divide the global size {global}")]
    IndivisibleGlobalSize { local: WorkSize, global: WorkSize, rounded_global: WorkSize },

    #[error("{kind} {index} is past the last one that the chip has")]
    RegisterIndex { kind: RegisterKind, index: u32 },
    #[error(
        "{kind} {index} has {value_count} values; expected 4 for all lanes, or 4 for each of the {item_count} lanes"
    )]
    RegisterValueCount { kind: RegisterKind, index: u32, value_count: usize, item_count: usize },

    #[error("the kernel takes {} arguments and {argument_count} were given", parameters.len())]
    ArgumentCount { parameters: Vec<Parameter>, argument_count: usize },
    #[error("argument {index} does not match its declaration, `{}`", parameter.declaration)]
    ArgumentType { index: usize, parameter: Parameter },
    #[error("the kernel reads more arguments than the {argument_count} given")]
    ReadPastArguments { argument_count: usize },
    #[error("the kernel reads argument slot {slot}, which no argument fills")]
    EmptyArgumentSlot { slot: u32 },
    #[error("{argument_count} buffer arguments were given, but the storage blocks are {blocks}")]
    StorageBufferCount { argument_count: usize, blocks: String },
    #[error("no uniform is named `{name}`; the uniforms are {}", known_names.join(", "))]
    UnknownUniform { name: String, known_names: Vec<String> },
    #[error("the file names no uniform, so `{name}` cannot be set by name")]
    NoNamedUniforms { name: String },
    #[error(transparent)]
    UniformSize(UniformSizeError),

    #[error(
        "the kernel reads `__constant` data from constant buffer {bank}, which its file does not define"
    )]
    UndefinedConstantBuffer { bank: u32 },
    #[error("the fetch shader reads resource {resource}, which is not a vertex buffer")]
    InvalidVertexBuffer { resource: u32 },
    #[error("CF {cf} fetches from resource {resource}, to which nothing is bound")]
    UnboundResource { cf: u32, resource: u32 },
    #[error("CF {cf} reads texture {unit}, to which nothing is bound")]
    UnboundTexture { cf: u32, unit: u32 },
    #[error("CF {cf} writes to RAT {rat}, to which no buffer is bound")]
    UnboundRat { cf: u32, rat: u32 },
    #[error("CF {cf} accesses the scatter buffer, to which no buffer is bound")]
    UnboundScatterBuffer { cf: u32 },

    /// A loop whose exit depends on default inputs reached the step limit. `inputs` lists how to
    /// specify each of those inputs.
    #[error("at CF {cf}, {message}")]
    RunawayOnDefaultInputs { cf: u32, message: String, inputs: Vec<String> },
}

/// A global or local size, displayed with as many components as the launch has dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkSize {
    /// The number of dimensions of the launch.
    pub dimensions: u32,
    /// The size in each dimension.
    pub sizes: [u32; 3],
}

impl fmt::Display for WorkSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = self.sizes.iter().take(self.dimensions.max(1) as usize);
        f.write_str(&sizes.map(u32::to_string).collect::<Vec<_>>().join(","))
    }
}

/// A kind of register whose initial values a launch can specify.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum RegisterKind {
    /// An entry of `Launch::gprs`.
    #[strum(to_string = "GPR")]
    Gpr,
    /// An entry of `Launch::params`.
    #[strum(to_string = "parameter")]
    Parameter,
}
