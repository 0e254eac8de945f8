//! Decodes the state of the tessellation and geometry stages.

use std::sync::Arc;

use strum::VariantArray;

use super::resources::{GEOMETRY_STAGE, HULL_STAGE, LOCAL_STAGE, StageDecoder, VERTEX_STAGE};
use crate::device::error::PacketError;
use crate::device::fields::*;
use crate::device::registers::{RegisterField, Registers};
use crate::graphics::{LOCAL_MEMORY_WORDS, MAX_EMITTED_VERTICES};
use crate::pipeline::{
    Domain, GeometryState, OutputTopology, Partitioning, RingLayout, StageBinding,
    TessellationState, Tessellator, Topology,
};

const MAX_CONTROL_POINTS: u32 = 32;
/// The limit on the size of a vertex in the input ring, which is twice the 32 parameters of a vertex.
const MAX_INPUT_ITEM_WORDS: u32 = 256;

impl StageDecoder<'_> {
    pub fn decode_tessellation(
        &mut self,
        [local_shader, hull_shader]: [usize; 2],
        fetch_shader: Option<usize>,
    ) -> Result<TessellationState, PacketError> {
        let registers = self.state.get_registers();
        let read_count = |field| match registers.get(field) {
            count @ 1..=MAX_CONTROL_POINTS => Ok(count),
            count => Err(PacketError::from_reserved_value(field, count)),
        };
        let tessellator = Tessellator {
            domain: read_variant::<Domain>(registers, TF_TYPE)?,
            partitioning: read_variant::<Partitioning>(registers, TF_PARTITIONING)?,
            output: read_variant::<OutputTopology>(registers, TF_TOPOLOGY)?,
            factor_range: [MIN_TESS_LEVEL, MAX_TESS_LEVEL].map(|field| registers.get_float(field)),
        };
        Ok(TessellationState {
            local_stage: self.decode_stage(&LOCAL_STAGE, local_shader, fetch_shader)?,
            hull_stage: self.decode_stage(&HULL_STAGE, hull_shader, None)?,
            tessellator,
            control_point_counts: [read_count(HS_NUM_INPUT_CP)?, read_count(HS_NUM_OUTPUT_CP)?],
            group_size: registers.get(NUM_PATCHES),
            local_memory_size: LOCAL_MEMORY_WORDS.min(registers.get(LDS_ALLOC_SIZE) as usize),
        })
    }

    pub fn decode_geometry(
        &mut self,
        [geometry_shader, copy_shader]: [usize; 2],
    ) -> Result<GeometryState, PacketError> {
        let registers = self.state.get_registers();
        let (input_item_size, item_size) =
            (registers.get(ESGS_RING_ITEMSIZE), registers.get(GSVS_RING_ITEMSIZE));
        (input_item_size <= MAX_INPUT_ITEM_WORDS).ok_or_else(|| {
            PacketError::Invalid(format!(
                "ESGS_RING_ITEMSIZE is {input_item_size} words, over the limit of {MAX_INPUT_ITEM_WORDS}"
            ))
        })?;
        let (mut output_layout, mut vertex_sizes) =
            (RingLayout::from_item_size(item_size), registers.get_array(GS_VERT_ITEMSIZE));
        match registers.is_evergreen_or_later() {
            true => output_layout.stream_offsets[1..]
                .copy_from_slice(&registers.get_array::<3>(GSVS_RING_OFFSET_1)),
            false => vertex_sizes[1..].fill(0),
        }
        let max_vertex_count = match GS_MAX_VERT_OUT.exists_on(registers.get_isa()) {
            true => registers.get(GS_MAX_VERT_OUT),
            false => item_size.checked_div(vertex_sizes[0]).unwrap_or(MAX_EMITTED_VERTICES),
        };
        let topologies = [Topology::Points, Topology::LineStrip, Topology::TriangleStrip];
        Ok(GeometryState {
            geometry_stage: mark_ring(
                self.decode_stage(&GEOMETRY_STAGE, geometry_shader, None)?,
                registers,
                ESGS_RING_BASE,
            ),
            copy_stage: mark_ring(
                self.decode_stage(&VERTEX_STAGE, copy_shader, None)?,
                registers,
                GSVS_RING_BASE,
            ),
            input_item_size,
            output_layout,
            vertex_sizes,
            max_vertex_count: max_vertex_count.min(MAX_EMITTED_VERTICES),
            instance_count: (registers.get(GS_INSTANCE_ENABLE) * registers.get(GS_INSTANCE_CNT))
                .max(1),
            output_topology: select_value(&topologies, registers, GS_OUT_PRIM_TYPE)?,
            has_last_provoking_vertex: registers.has(PROVOKING_VTX_LAST),
        })
    }
}

fn read_variant<T: VariantArray + Copy>(
    registers: Registers,
    field: RegisterField,
) -> Result<T, PacketError> {
    select_value(T::VARIANTS, registers, field)
}

/// Returns the element of `values` whose index is in `field`.
fn select_value<T: Copy>(
    values: &[T],
    registers: Registers,
    field: RegisterField,
) -> Result<T, PacketError> {
    let code = registers.get(field);
    values.get(code as usize).copied().ok_or_else(|| PacketError::from_reserved_value(field, code))
}

/// Marks the buffers of `binding` that are the ring at `base`.
fn mark_ring(mut binding: StageBinding, registers: Registers, base: RegisterField) -> StageBinding {
    let (resources, ring) =
        (Arc::make_mut(&mut binding.resources), registers.get_address(base, 256));
    let buffers = resources.buffers.iter();
    let ring_buffers = buffers.filter(|(_, buffer)| {
        ring.as_ref().is_some_and(|ring| ring.buffer.is_same_buffer(&buffer.address.buffer))
    });
    resources.ring_ids = ring_buffers.map(|(&id, _)| id).collect();
    binding
}
