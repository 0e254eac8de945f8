//! The fixed-function hardware around a shader (the rasteriser, element formats and textures), and
//! the default values of unbound inputs. This module executes no programs.

mod addressing;
mod block_compression;
mod comparison;
mod component;
mod cube;
mod dataflow;
mod default_inputs;
mod dependence;
mod draw_inputs;
mod element;
mod filtering;
mod image;
mod input_types;
mod interpolation;
mod invocations;
mod lod;
mod memory;
mod operand_hash;
mod pattern;
mod quads;
mod raster;
mod rat_image;
mod resource;
mod sampler;
mod sampling;
mod storage;
mod texels;
mod texture;
mod texture_fetch;
mod texture_state;
mod uniforms;
mod used_inputs;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use block_compression::BlockFormat;
pub(crate) use comparison::CompareFunction;
pub(crate) use component::{Component, NumberFormat};
pub(crate) use cube::FACE_COUNT;
pub(crate) use dataflow::Location;
pub(crate) use default_inputs::{DefaultInputGenerator, DefaultInputs, InputSource};
pub(crate) use dependence::DependenceAnalysis;
pub use draw_inputs::DrawInputs;
pub(crate) use draw_inputs::{
    ALTERNATE_ID_BASE, BufferResource, DrawItems, StageResources, get_id_base,
};
pub use element::ElementFormat;
pub(crate) use element::FormatFields;
pub use image::write_png;
pub(crate) use input_types::InputTypes;
pub(crate) use invocations::{
    Invocation, InvocationBatch, MAX_EMITTED_VERTICES, MAX_INPUT_VERTICES, PatchIds, STREAM_COUNT,
    VertexIds,
};
pub(crate) use memory::{Address, SharedBuffer};
pub(crate) use operand_hash::hash_level_operands;
pub(crate) use pattern::MAX_DEFAULT_INTEGER;
pub(crate) use quads::{
    Interpolation, PixelInput, PixelInputLayout, PixelQuantity, PlaneEquation, Quad, QuadBatch,
    RasterPrimitive, collect_coverage, expand_quads, list_quad_origins,
};
pub(crate) use raster::{PixelGrid, Plane, get_pixel_centre};
pub(crate) use rat_image::RatImage;
pub(crate) use resource::Resource;
pub(crate) use sampler::{AddressMode, SamplerState};
pub use sampler::{Edge, Filter, Sampler, UnknownSetting};
pub(crate) use sampling::{TexelReads, TextureOperands, TextureUnit};
pub use storage::count_storage_arguments;
pub(crate) use storage::{get_argument_slots, get_used_slots};
pub(crate) use texture::{TexelEncoding, TextureLevel, TextureShape};
pub use texture::{Texture, TextureKind};
pub(crate) use texture_fetch::TextureFetch;
pub(crate) use texture_state::TextureState;
pub(crate) use uniforms::Constants;
pub use uniforms::UniformSizeError;
pub(crate) use used_inputs::UsedInputs;

/// The maximum number of texels in a texture, and of pixels or vertices in a launch: 4096 by 4096.
pub const MAX_PIXELS: u64 = 1 << 24;

/// The size of a SIMD's local memory from Evergreen on: 32 KiB.
pub(crate) const LOCAL_MEMORY_WORDS: usize = 1 << 13;
/// The size of the global data share: 64 KiB.
pub(crate) const DATA_SHARE_WORDS: usize = 1 << 14;

/// The launch inputs that are specific to shaders.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// The textures, keyed by texture unit.
    pub textures: BTreeMap<u32, Arc<Texture>>,
    /// The samplers, keyed by sampler index. A missing entry means [`Sampler::default`].
    pub samplers: BTreeMap<u32, Sampler>,
    /// The uniform values, keyed by the name in the shader file. A key may omit the block prefix.
    pub uniforms: BTreeMap<String, Vec<u32>>,
    /// The vertex buffers that a fetch shader reads, keyed by buffer index.
    pub vertex_buffers: BTreeMap<u32, VertexBuffer>,
    /// The GLSL images of a Mesa shader, keyed by slot. A run replaces each with its final contents.
    pub images: BTreeMap<u32, Arc<Texture>>,
    /// The words of the ring from which a geometry or copy shader reads its vertices.
    pub ring: Vec<u32>,
    /// The first words of a tessellation shader's local memory.
    pub local_memory: Vec<u32>,
    /// The first words of the global data share. A run that uses it replaces them with all of its words.
    pub data_share: Vec<u32>,
    /// The items and resources of a stage of a draw, which replace the other inputs of this type.
    pub draw: Option<DrawInputs>,
}

/// The attributes of consecutive vertices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VertexBuffer {
    /// The byte distance between consecutive vertices. If `None`, it is the number of bytes that
    /// the fetch shader reads per vertex.
    pub stride: Option<u32>,
    /// The buffer contents, in GPU byte order.
    pub bytes: Vec<u8>,
}
