//! Decodes the state of primitive assembly and stream output.

use crate::device::error::PacketError;
use crate::device::fields::*;
use crate::device::packet::check_range;
use crate::device::state::{CommandState, STREAM_BUFFER_COUNT, STREAM_BUFFER_STRIDE};
use crate::pipeline::{Indices, StreamBuffer, StreamState, Topology, VertexInput};

pub fn decode_vertex_input(
    state: &CommandState,
    indices: Indices,
) -> Result<VertexInput, PacketError> {
    let registers = state.get_registers();
    let topology = match registers.get(PRIM_TYPE) {
        1 => Topology::Points,
        2 => Topology::Lines,
        3 => Topology::LineStrip,
        4 => Topology::Triangles,
        5 => Topology::TriangleFan,
        6 => Topology::TriangleStrip,
        // A patch is a list of points, which only the tessellation stages group.
        9 if registers.has(HS_EN) => Topology::Points,
        10 => Topology::LinesAdjacency,
        11 => Topology::LineStripAdjacency,
        12 => Topology::TrianglesAdjacency,
        13 => Topology::TriangleStripAdjacency,
        17 => Topology::Rectangles,
        18 => Topology::LineLoop,
        19 => Topology::Quads,
        20 => Topology::QuadStrip,
        21 => Topology::Polygon,
        code => return Err(PacketError::from_reserved_value(PRIM_TYPE, code)),
    };
    Ok(VertexInput {
        topology,
        indices,
        instance_count: state.instance_count,
        restart_index: registers
            .has(MULTI_PRIM_IB_RESET_EN)
            .then(|| registers.get(MULTI_PRIM_IB_RESET_INDX)),
        index_offset: registers.get(INDX_OFFSET),
        index_range: registers.get(MIN_VTX_INDX)..=registers.get(MAX_VTX_INDX),
        has_last_provoking_vertex: registers.has(PROVOKING_VTX_LAST),
        generates_primitive_ids: registers.has(PRIMITIVEID_EN),
    })
}

pub fn decode_stream_state(state: &CommandState) -> Result<StreamState, PacketError> {
    let registers = state.get_registers();
    let decode_buffer = |index: u32| -> Result<_, PacketError> {
        let fields = registers.select_element(index, STREAM_BUFFER_STRIDE);
        let size = fields.get(STRMOUT_BUFFER_SIZE);
        // A driver sets the size to 0 when it only counts primitives.
        let base = fields
            .get_address(STRMOUT_BUFFER_BASE, 256)
            .or_else(|| (size == 0).then(Default::default));
        let base = base.ok_or_else(|| PacketError::from_missing_relocation(STRMOUT_BUFFER_BASE))?;
        Ok(StreamBuffer {
            index,
            base: check_range(base, 4 * u64::from(size), "a stream-out buffer")?,
            size,
            stride: fields.get(STRMOUT_VTX_STRIDE),
            offset: state.stream_offsets[index as usize],
        })
    };
    let buffer_masks = std::array::from_fn(|stream| {
        let is_enabled = registers.get(STRMOUT_EN) >> stream & 1 != 0;
        is_enabled.then(|| registers.get(STRMOUT_BUFFER_EN) >> (4 * stream) & 0xf)
    });
    let is_enabled = |index: &u32| buffer_masks.iter().flatten().any(|mask| mask >> index & 1 != 0);
    Ok(StreamState {
        buffers: (0..STREAM_BUFFER_COUNT)
            .filter(is_enabled)
            .map(decode_buffer)
            .collect::<Result<_, _>>()?,
        buffer_masks,
        rasterized_stream: registers.get(RAST_STREAM) as usize,
    })
}
