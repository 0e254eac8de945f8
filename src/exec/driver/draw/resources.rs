//! Binds the resources that the GPU's registers select for one stage of a draw, or for a dispatch.

use crate::exec::driver::bindings::Bindings;
use crate::exec::driver::shader::link_vertex_buffer;
use crate::exec::error::LaunchError;
use crate::exec::memory::Scope;
use crate::graphics::{ALTERNATE_ID_BASE, BufferResource, DrawInputs, DrawItems, StageResources};
use crate::isa::fetch::vertex;
use crate::isa::{FetchFormat, Instruction};
use crate::program::Program;

pub fn bind_stage_resources(
    inputs: &DrawInputs,
    fetch_shader: Option<&Program>,
    bindings: &mut Bindings,
) -> Result<(), LaunchError> {
    let copy = inputs.is_snapshot.then(|| inputs.resources.copy_writable_buffers());
    let resources = copy.as_ref().unwrap_or(&inputs.resources);
    bindings.textures = resources.textures.clone();
    bindings.samplers = resources.samplers.clone();
    bindings.clock_epoch = inputs.index as u32;
    bindings.index_offsets = resources.index_offsets;
    for (&id, buffer) in &resources.buffers {
        let name = format!("resource {}", id % ALTERNATE_ID_BASE);
        let resource = match &inputs.items {
            Some(DrawItems::Invocations(batch)) if resources.ring_ids.contains(&id) => bindings
                .map_shared_buffer(
                    "the input ring".into(),
                    &buffer.with_buffer(&batch.input_ring),
                )?,
            _ => bindings.map_shared_buffer(name, buffer)?,
        };
        bindings.resources.insert(id, resource);
    }
    if let Some(buffer) = &resources.data_share {
        bindings.data_share = Some(bindings.regions.len());
        bindings.map_shared_buffer("the global data share".into(), buffer)?;
    }
    bindings.images = resources.images.clone();
    for &id in &resources.return_buffers {
        bindings.bind_resource(id, Scope::RatReturn, 4);
    }
    for (&id, buffer) in &resources.rats {
        let scope = bindings.map_shared_buffer(format!("RAT {id}"), buffer)?.scope;
        bindings.rats.insert(id, scope);
        // Observers identify the destination of a store by this index.
        if let Some(region) = bindings.regions.last_mut() {
            region.argument_index = Some(id as usize);
        }
    }
    let empty_buffer = BufferResource::default();
    bindings.invalid_resource =
        Some(bindings.map_shared_buffer("an invalid resource".into(), &empty_buffer)?);
    fetch_shader.map_or(Ok(()), |shader| link_fetch_shader(shader, resources, bindings))
}

/// Binds a copy of `shader` whose buffer ids do not collide with those of the vertex shader.
fn link_fetch_shader(
    shader: &Program,
    resources: &StageResources,
    bindings: &mut Bindings,
) -> Result<(), LaunchError> {
    let mut linked = shader.clone();
    let fetches = shader.all_fetches();
    for (slot, inst) in fetches.filter(|(_, inst)| inst.format() == FetchFormat::Vertex) {
        let original_id = inst.get(vertex::BUFFER_ID);
        let (index, id) = link_vertex_buffer(original_id)?;
        linked.words[slot..slot + 2].copy_from_slice(&inst.with(vertex::BUFFER_ID, id).words);
        if let Some(buffer) = resources.vertex_buffers.get(&original_id)
            && !bindings.resources.contains_key(&id)
        {
            let resource = bindings.map_shared_buffer(format!("vertex buffer {index}"), buffer)?;
            bindings.resources.insert(id, resource);
        }
    }
    bindings.fetch_shader = Some(linked);
    Ok(())
}
