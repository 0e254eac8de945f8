//! The inputs of a shader that runs as one stage of a draw.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::element::ElementFormat;
use super::invocations::InvocationBatch;
use super::memory::{Address, SharedBuffer};
use super::quads::QuadBatch;
use super::rat_image::RatImage;
use super::sampler::SamplerState;
use super::texture::Texture;
use crate::isa::fetch::{texture, vertex};
use crate::isa::{FetchFormat, FetchInst, Instruction};

/// The id in [`StageResources`] of the first resource and the first sampler of the other stage, which
/// an instruction selects with `ALT_CONST` ("Constant Sharing" in the Evergreen ISA manual).
pub(crate) const ALTERNATE_ID_BASE: u32 = 256;

/// Returns the value to add to the ids in `inst` to obtain their keys in [`StageResources`].
pub(crate) fn get_id_base(inst: FetchInst) -> u32 {
    let is_vertex_fetch = inst.format() == FetchFormat::Vertex;
    ALTERNATE_ID_BASE
        * inst.get(if is_vertex_fetch { vertex::ALT_CONST } else { texture::ALT_CONST })
}

/// The vertices or pixels of a draw, with the resources that the GPU's registers bind to the stage.
///
/// A launch that has these inputs uses no driver convention and no default values.
#[derive(Clone, Debug)]
pub struct DrawInputs {
    pub(crate) resources: Arc<StageResources>,
    /// `None` in a compute dispatch, whose launch has a work range instead.
    pub(crate) items: Option<DrawItems>,
    /// The number of earlier draws and dispatches.
    pub(crate) index: u64,
    /// Whether each run writes to its own copy of the RATs, so that the launch can be repeated.
    pub(crate) is_snapshot: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum DrawItems {
    Invocations(Arc<InvocationBatch>),
    Pixels(Arc<QuadBatch>),
}

impl DrawItems {
    /// Returns the number of lanes, including helper pixels.
    pub fn count_lanes(&self) -> usize {
        match self {
            Self::Invocations(batch) => batch.lanes.len(),
            Self::Pixels(batch) => 4 * batch.quads.len(),
        }
    }

    /// Returns the lane of the last primitive that covers `pixel`, and that primitive's provoking
    /// vertex as a lane of the vertex shader's launch.
    pub fn find_pixel(&self, pixel: [u32; 2]) -> Option<(usize, usize)> {
        let Self::Pixels(batch) = self else { return None };
        let lane = (0..self.count_lanes()).rfind(|&lane| {
            let quad = batch.quads[lane / 4];
            quad.coverage >> (lane % 4) & 1 != 0 && quad.get_pixel(lane % 4) == pixel
        })?;
        let primitive = &batch.primitives[batch.quads[lane / 4].primitive_index as usize];
        Some((lane, primitive.provoking_vertex as usize))
    }

    /// Returns the ids of the invocation in `lane`, or the x and y of its pixel.
    /// `lane` counts from the start of the launch.
    pub fn get_coordinates(&self, lane: usize) -> Option<[u32; 2]> {
        match self {
            Self::Invocations(batch) => Some(batch.lanes.get(lane)?.as_ref()?.ids),
            Self::Pixels(batch) => batch.quads.get(lane / 4).map(|quad| quad.get_pixel(lane % 4)),
        }
    }
}

/// The resources of one stage, keyed by the ids in its instructions.
#[derive(Clone, Debug, Default)]
pub(crate) struct StageResources {
    pub buffers: BTreeMap<u32, BufferResource>,
    /// The ids of the buffers from which a fetch reads the result of a RAT operation.
    pub return_buffers: BTreeSet<u32>,
    /// The ids of the `buffers` that read the ring of the previous stage.
    pub ring_ids: BTreeSet<u32>,
    pub rats: BTreeMap<u32, BufferResource>,
    /// The layouts of the `rats` that are not plain arrays of words.
    pub images: BTreeMap<u32, RatImage>,
    /// The global data share, if the shader uses it.
    pub data_share: Option<BufferResource>,
    /// The buffers of the fetch shader, which has its own ids.
    pub vertex_buffers: BTreeMap<u32, BufferResource>,
    pub textures: BTreeMap<u32, Arc<Texture>>,
    pub samplers: BTreeMap<u32, SamplerState>,
    /// The values that a fetch of vertex data and a fetch of instance data add to their indices.
    pub index_offsets: [u32; 2],
}

impl StageResources {
    /// Returns resources in which each buffer that the shader can write is replaced by a copy.
    pub fn copy_writable_buffers(&self) -> Self {
        let mut resources = self.clone();
        for original in self.rats.values().chain(&self.data_share).map(|view| &view.address.buffer)
        {
            let copy = SharedBuffer::from_words(original.read_words(0..usize::MAX));
            let views = resources
                .rats
                .values_mut()
                .chain(resources.buffers.values_mut())
                .chain(&mut resources.data_share);
            for view in views.filter(|view| view.address.buffer.is_same_buffer(original)) {
                view.address.buffer = copy.clone();
            }
        }
        resources
    }
}

/// A buffer that vertex fetches read, or that a RAT writes.
#[derive(Clone, Debug)]
pub(crate) struct BufferResource {
    pub address: Address,
    /// The size, which does not exceed the rest of the buffer.
    pub byte_count: u32,
    pub stride: u32,
    /// The format and the swizzle of a fetch with `USE_CONST_FIELDS`.
    pub format: ElementFormat,
    pub swizzle: [u32; 4],
    /// The result of `GET_BUFFER_RESINFO`.
    pub element_count: u32,
}

impl BufferResource {
    /// Returns this resource with all of `buffer` as its memory.
    pub fn with_buffer(&self, buffer: &SharedBuffer) -> Self {
        let address = Address { buffer: buffer.clone(), offset: 0 };
        Self { address, byte_count: buffer.count_bytes() as u32, ..*self }
    }
}

impl Default for BufferResource {
    /// Returns an empty buffer, from which every fetch reads zeros.
    fn default() -> Self {
        Self {
            address: Address::default(),
            byte_count: 0,
            stride: 0,
            format: ElementFormat::FLOAT4,
            swizzle: [0, 1, 2, 3],
            element_count: 0,
        }
    }
}
