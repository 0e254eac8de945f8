//! Combines the state of all stages.

use std::collections::BTreeSet;

use super::geometry::{decode_stream_state, decode_vertex_input};
use super::output::decode_output_state;
use super::pixel_inputs::decode_input_layout;
use super::raster::decode_raster_state;
use super::resources::{PIXEL_STAGE, StageDecoder, VERTEX_STAGE};
use super::shaders::BoundShaders;
use crate::device::error::PacketError;
use crate::device::fields::RASTERIZATION_KILL;
use crate::device::state::CommandState;
use crate::pipeline::{Backend, Draw, FragmentState, Indices, Shader};

/// Decodes draw `index`, whose shaders are `bound` from `shaders`. Adds each approximation that it
/// requires to `notes`.
pub fn decode_draw(
    state: &CommandState,
    (index, indices): (u64, Indices),
    shaders: &[Shader],
    bound: BoundShaders,
    notes: &mut BTreeSet<String>,
) -> Result<Draw, PacketError> {
    let registers = state.get_registers();
    let vertex_input = decode_vertex_input(state, indices)?;
    let mut decoder = StageDecoder { state, shaders, notes };
    let tessellation = bound
        .tessellation
        .map(|shaders| decoder.decode_tessellation(shaders, bound.fetch))
        .transpose()?;
    let fetch_shader = bound.fetch.filter(|_| tessellation.is_none());
    let vertex_stage = decoder.decode_stage(&VERTEX_STAGE, bound.vertex, fetch_shader)?;
    let geometry = bound.geometry.map(|shaders| decoder.decode_geometry(shaders)).transpose()?;
    let topology = match (&geometry, &tessellation) {
        (Some(geometry), _) => geometry.output_topology,
        (_, Some(tessellation)) => tessellation.get_output_topology(),
        _ => vertex_input.topology,
    };
    let mut fragment_state = None;
    if let Some(pixel_shader) = bound.pixel.filter(|_| !registers.has(RASTERIZATION_KILL)) {
        let output = decode_output_state(registers)?;
        fragment_state = Some(FragmentState {
            raster: decode_raster_state(registers, topology, &output)?,
            input_layout: decode_input_layout(registers)?.into(),
            pixel_stage: decoder.decode_stage(&PIXEL_STAGE, pixel_shader, None)?,
            output,
        });
    }
    let backend = Backend { topology, streams: decode_stream_state(state)?, fragment_state };
    Ok(Draw { index, vertex_input, tessellation, vertex_stage, geometry, backend })
}
