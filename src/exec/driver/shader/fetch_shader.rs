//! Links a fetch shader to the vertex shader that calls it, and binds its vertex buffers.

use std::collections::BTreeMap;

use super::binder::ShaderBinder;
use crate::exec::error::LaunchError;
use crate::graphics::{ElementFormat, InputSource, Resource};
use crate::isa::fetch::{self, vertex};
use crate::isa::{FetchFormat, FetchInst, FetchOp, Instruction, MASKED, Opcode};
use crate::launch::Buffer;
use crate::program::{InputKind, Program, Scalar};

/// The fetch resource of vertex buffer 0. From Evergreen on, a fetch shader has its own resource ids,
/// so linking moves them to a range that no convention uses.
const FIRST_LINKED_RESOURCE: u32 = 224;
const VERTEX_BUFFER_COUNT: u32 = 32;
/// The size limit of a default vertex buffer.
const MAX_DEFAULT_WORD_COUNT: usize = 1 << 26;

/// The byte offset and the format of one attribute in a vertex.
type Attribute = (u32, ElementFormat);

pub fn link_fetch_shader(
    binder: &mut ShaderBinder,
    vertex_count: usize,
) -> Result<(), LaunchError> {
    let Some(original) = &binder.launch.fetch_shader else { return Ok(()) };
    let mut linked = original.clone();
    let mut attributes_by_buffer: BTreeMap<u32, Vec<Attribute>> = BTreeMap::new();
    for (slot, inst) in
        original.all_fetches().filter(|(_, inst)| inst.format() == FetchFormat::Vertex)
    {
        let (buffer_index, linked_id) = link_vertex_buffer(inst.get(vertex::BUFFER_ID))?;
        let format = ElementFormat::from_fetch(inst).unwrap_or(ElementFormat::FLOAT4);
        let attributes = attributes_by_buffer.entry(buffer_index).or_default();
        attributes.push((inst.get(vertex::OFFSET), format));
        let linked_inst =
            resolve_semantic_fetch(inst, binder.program).with(vertex::BUFFER_ID, linked_id);
        linked.words[slot..slot + 2].copy_from_slice(&linked_inst.words);
        if !binder.launch.graphics.vertex_buffers.contains_key(&buffer_index) {
            let source = InputSource::Gpr(linked_inst.get(fetch::DST_GPR));
            binder.record_default(source, format!("--vertex-buffer {buffer_index}=DATA"));
        }
    }
    for (buffer_index, attributes) in attributes_by_buffer {
        bind_vertex_buffer(binder, buffer_index, &attributes, vertex_count)?;
    }
    binder.bindings.fetch_shader = Some(linked);
    Ok(())
}

/// Returns the index of the vertex buffer that a fetch shader reads as `resource`, and its resource
/// id after linking.
pub fn link_vertex_buffer(resource: u32) -> Result<(u32, u32), LaunchError> {
    match resource.checked_sub(Resource::VERTEX_BUFFER_BASE).unwrap_or(resource) {
        index @ ..VERTEX_BUFFER_COUNT => Ok((index, FIRST_LINKED_RESOURCE + index)),
        _ => Err(LaunchError::InvalidVertexBuffer { resource }),
    }
}

fn bind_vertex_buffer(
    binder: &mut ShaderBinder,
    buffer_index: u32,
    attributes: &[Attribute],
    vertex_count: usize,
) -> Result<(), LaunchError> {
    let end_offsets = attributes.iter().map(|(offset, format)| offset + format.get_size() as u32);
    let name = format!("vertex buffer {buffer_index}");
    let buffer = binder.launch.graphics.vertex_buffers.get(&buffer_index);
    let stride = buffer.and_then(|buffer| buffer.stride).or(end_offsets.max()).unwrap_or(0);
    let words = match buffer {
        Some(buffer) => Buffer::from_bytes(Scalar::U8, &buffer.bytes).words().to_vec(),
        None => {
            let word_count = vertex_count.saturating_mul(stride as usize).div_ceil(4);
            let pattern = binder.default_generator.create_pattern(name.clone());
            let fractions = pattern.generate_fractions(word_count.min(MAX_DEFAULT_WORD_COUNT));
            encode_default_vertices(fractions, stride as usize, attributes)
        }
    };
    let resource_id = FIRST_LINKED_RESOURCE + buffer_index;
    binder.bindings.bind_driver_buffer(resource_id, name, words, stride).map(drop)
}

/// Converts `fractions` to vertices of `stride` bytes, in which each of `attributes` is a valid value
/// of its format.
fn encode_default_vertices(
    fractions: Vec<u32>,
    stride: usize,
    attributes: &[Attribute],
) -> Vec<u32> {
    let mut buffer = Buffer::from_words(Scalar::U8, fractions.clone());
    for (vertex_index, vertex) in buffer.bytes_mut().chunks_exact_mut(stride).enumerate() {
        for &(offset, format) in attributes {
            let (offset, size) = (offset as usize, format.get_size());
            let first_word = (vertex_index * stride + offset) / 4;
            let components =
                [0, 1, 2, 3].map(|index| fractions[(first_word + index) % fractions.len()]);
            vertex[offset..][..size].copy_from_slice(&format.encode_default(components)[..size]);
        }
    }
    buffer.words().to_vec()
}

/// Converts a `SEMFETCH` to a `VFETCH` into the GPR that `caller` declares for its semantic. If there
/// is none, the result writes no channel. Any other instruction is returned unchanged.
fn resolve_semantic_fetch(inst: FetchInst, caller: &Program) -> FetchInst {
    if inst.op() != Some(FetchOp::SEMFETCH) {
        return inst;
    }
    let semantic = inst.get(fetch::DST_GPR) | inst.get(fetch::DST_REL) << 7;
    let gpr = match &caller.shader.inputs[..] {
        [] => Some(semantic + 1),
        inputs => inputs
            .iter()
            .find(|input| input.kind == InputKind::Attribute(semantic))
            .map(|input| input.gpr),
    };
    let opcode = FetchOp::VFETCH.code(inst.isa()).unwrap_or_default();
    let vertex_fetch = inst.with(fetch::INST, opcode.into()).with(fetch::DST_REL, 0);
    gpr.and_then(|gpr| vertex_fetch.try_with(fetch::DST_GPR, gpr)).unwrap_or_else(|| {
        fetch::DST_SWIZZLE.iter().fold(vertex_fetch, |inst, &field| inst.with(field, MASKED))
    })
}
