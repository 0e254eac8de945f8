//! The inputs of the shaders that precede the rasteriser.

use std::sync::Arc;

use super::memory::SharedBuffer;

/// The number of vertex streams of a geometry shader.
pub(crate) const STREAM_COUNT: usize = 4;
/// The highest value of `VGT_GS_MAX_VERT_OUT`.
pub(crate) const MAX_EMITTED_VERTICES: u32 = 1024;
/// The number of vertices in a triangle with adjacency, the largest input of a geometry shader.
pub(crate) const MAX_INPUT_VERTICES: usize = 6;

/// The lanes of one launch of a vertex, tessellation, geometry or copy shader.
#[derive(Clone, Debug, Default)]
pub(crate) struct InvocationBatch {
    /// One entry for each lane. `None` pads a wavefront whose successor needs other local memory.
    pub lanes: Vec<Option<Invocation>>,
    /// The initial local memory of each wavefront. It is empty if the stage has none.
    pub local_memory: Vec<Arc<[u32]>>,
    /// The ring that the previous stage has written.
    pub input_ring: SharedBuffer,
    /// The number of words that each lane has in the output ring of each stream.
    pub ring_item_sizes: [u32; STREAM_COUNT],
    /// Whether the shader must export a position.
    pub is_rasterized: bool,
}

/// The values with which one lane starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Invocation {
    pub r0: [u32; 4],
    /// Only a geometry shader has inputs in `R1`.
    pub r1: Option<[u32; 4]>,
    /// The index and the instance of a vertex, or else the id of a primitive and the index of the
    /// invocation among those of that primitive.
    pub ids: [u32; 2],
}

/// The values that identify a vertex to its shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VertexIds {
    pub vertex: u32,
    pub instance: u32,
    /// The index of the primitive if the draw generates primitive ids, and otherwise 0.
    pub primitive: u32,
}

/// The position of a patch in its draw, and among the patches that share its local memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PatchIds {
    pub primitive: u32,
    pub index_in_group: u32,
}

// The assignment of the channels is the one that Mesa's back end assumes.
impl Invocation {
    /// `index_in_group` locates the outputs of a local shader in local memory.
    pub fn from_vertex(ids: VertexIds, index_in_group: u32) -> Self {
        let r0 = [ids.vertex, index_in_group, ids.primitive, ids.instance];
        Self { r0, r1: None, ids: [ids.vertex, ids.instance] }
    }

    /// The w channel is the address of the group's tessellation factors.
    pub fn from_control_point(patch: PatchIds, index: u32) -> Self {
        let r0 = [patch.primitive, patch.index_in_group, index, 0];
        Self { r0, r1: None, ids: [patch.primitive, index] }
    }

    pub fn from_domain_point(patch: PatchIds, index: u32, [u, v]: [f32; 2]) -> Self {
        let r0 = [u.to_bits(), v.to_bits(), patch.index_in_group, patch.primitive];
        Self { r0, r1: None, ids: [patch.primitive, index] }
    }

    /// `ring_offsets` are the word offsets of the primitive's vertices in the input ring.
    pub fn from_primitive(
        primitive: u32,
        instance: u32,
        ring_offsets: [u32; MAX_INPUT_VERTICES],
    ) -> Self {
        let [first, second, third, fourth, fifth, sixth] = ring_offsets;
        Self {
            r0: [first, second, primitive, third],
            r1: Some([fourth, fifth, sixth, instance]),
            ids: [primitive, instance],
        }
    }

    /// `ids` are those of the geometry shader's invocation that emitted the vertex.
    pub fn from_emitted_vertex(ids: [u32; 2], stream: u32, ring_offset: u32) -> Self {
        Self { r0: [stream << 30 | ring_offset, 0, 0, 0], r1: None, ids }
    }
}

impl InvocationBatch {
    /// Appends `invocations` as new wavefronts of `wavefront_size` lanes, each of which starts with
    /// `local_memory`. Returns the lane of the first.
    pub fn append_wavefronts(
        &mut self,
        invocations: impl Iterator<Item = Invocation>,
        local_memory: &Arc<[u32]>,
        wavefront_size: usize,
    ) -> usize {
        let first_lane = self.lanes.len().next_multiple_of(wavefront_size);
        let mut invocations = invocations.peekable();
        if invocations.peek().is_some() {
            self.lanes.resize(first_lane, None);
            self.lanes.extend(invocations.map(Some));
            self.local_memory
                .resize(self.lanes.len().div_ceil(wavefront_size), local_memory.clone());
        }
        first_lane
    }
}
