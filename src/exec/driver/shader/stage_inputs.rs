//! The inputs that a geometry or tessellation shader receives from the previous stage, when it runs alone.

use super::binder::ShaderBinder;
use super::vertex_stage::{ShaderRunner, run_partner};
use crate::exec::error::RunError;
use crate::exec::export_target::ExportTarget;
use crate::exec::outcome::Outcome;
use crate::graphics::{
    InputSource, Invocation, LOCAL_MEMORY_WORDS, MAX_EMITTED_VERTICES, MAX_INPUT_VERTICES,
    PatchIds, Resource, VertexIds,
};
use crate::isa::fetch::vertex;
use crate::isa::{CfOp, FetchOp, Instruction};
use crate::program::{Partner, Program, Stage};

/// The number of lanes after which the default inputs repeat.
const MAX_DISTINCT_LANES: usize = 1 << 10;
/// The limit on the size of a vertex that is read from a paired shader: 32 parameters and 4 positions.
const MAX_VERTEX_WORDS: u32 = 4 * 36;

/// Consecutive vertices of equal size.
struct Ring {
    words: Vec<u32>,
    vertex_size: u32,
}

/// Binds the input ring, and returns the initial registers of the first lanes. Returns `None` for a stage
/// that starts as a vertex or pixel shader does.
pub fn bind_invocations(
    binder: &mut ShaderBinder,
    stage: Stage,
    item_count: usize,
    run_shader: &ShaderRunner,
) -> Result<Option<Vec<Invocation>>, RunError> {
    let program = binder.program;
    let lanes = 0..item_count.min(MAX_DISTINCT_LANES) as u32;
    let fetches_vertices = program.control_flow().any(|(_, inst)| inst.op() == Some(CfOp::CALL_FS));
    let is_copy_shader = !program.feeds_later_stage();
    let vertex_count = lanes.len() * if is_copy_shader { 1 } else { MAX_INPUT_VERTICES };
    let ring = bind_ring(binder, is_copy_shader, vertex_count, run_shader)?;
    let create_invocation = |lane: u32| {
        let index_in_group = lane % program.chip.lanes;
        let locate_vertex = |index| ring.as_ref().map_or(0, |ring| ring.locate_vertex(index));
        Some(match stage {
            Stage::Tessellation if fetches_vertices => Invocation::from_vertex(
                VertexIds { vertex: lane, instance: 0, primitive: 0 },
                index_in_group,
            ),
            Stage::Tessellation if program.has_fetch(FetchOp::TF_WRITE) => {
                Invocation::from_control_point(PatchIds { primitive: lane, index_in_group }, 0)
            }
            Stage::Tessellation => {
                let point = [lane % 8, lane / 8 % 8].map(|step| step as f32 / 16.0);
                Invocation::from_domain_point(
                    PatchIds { primitive: 0, index_in_group: 0 },
                    lane,
                    point,
                )
            }
            _ if fetches_vertices || stage == Stage::Pixel => return None,
            _ if is_copy_shader => {
                Invocation::from_emitted_vertex([0, 0], 0, ring.as_ref()?.locate_vertex(lane))
            }
            Stage::Geometry => {
                let first_vertex = lane * MAX_INPUT_VERTICES as u32;
                Invocation::from_primitive(
                    lane,
                    0,
                    std::array::from_fn(|index| locate_vertex(first_vertex + index as u32)),
                )
            }
            _ => return None,
        })
    };
    Ok(lanes.map(create_invocation).collect())
}

/// Returns the initial local memory of a stage that uses it to pass vertices, or else no words.
pub fn bind_local_memory(binder: &mut ShaderBinder, stage: Stage) -> Vec<u32> {
    let program = binder.program;
    if !program.uses_local_memory() || !matches!(stage, Stage::Vertex | Stage::Tessellation) {
        return Vec::new();
    }
    let mut words = binder.launch.graphics.local_memory.clone();
    if words.is_empty() && stage == Stage::Tessellation {
        words = binder
            .default_generator
            .create_pattern("local memory".into())
            .generate_fractions(LOCAL_MEMORY_WORDS);
    }
    words.resize(LOCAL_MEMORY_WORDS, 0);
    words
}

/// Binds the ring that the program fetches from, if it has one. A default ring has `vertex_count` vertices.
fn bind_ring(
    binder: &mut ShaderBinder,
    is_copy_shader: bool,
    vertex_count: usize,
    run_shader: &ShaderRunner,
) -> Result<Option<Ring>, RunError> {
    let ShaderBinder { program, launch, .. } = *binder;
    let Some((&id, _)) =
        binder.reads.buffers.iter().find(|&(_, &resource)| resource == Resource::Ring)
    else {
        return Ok(None);
    };
    let mut ring = Ring {
        words: launch.graphics.ring.clone(),
        vertex_size: measure_fetched_vertex(program, id),
    };
    if ring.words.is_empty() {
        binder.record_default(InputSource::Buffer(id), "--ring DATA".into());
        match &program.shader.partner {
            Some(partner) => ring.read_from_partner(binder, partner, is_copy_shader, run_shader)?,
            None => {
                let pattern = binder.default_generator.create_pattern("the ring".into());
                ring.words = pattern.generate_fractions(vertex_count * ring.vertex_size as usize);
            }
        }
    }
    binder.bindings.bind_driver_buffer(id, "the input ring".into(), ring.words.clone(), 4)?;
    Ok(Some(ring))
}

/// Returns the number of words up to the last vector that `program` fetches from resource `id`.
fn measure_fetched_vertex(program: &Program, id: u32) -> u32 {
    let fetches = program.all_fetches().map(|(_, inst)| inst);
    let fetches = fetches
        .filter(|inst| inst.op() == Some(FetchOp::VFETCH) && inst.get(vertex::BUFFER_ID) == id);
    let last_vector = fetches.map(|inst| inst.get(vertex::OFFSET) / 16).max().unwrap_or(0);
    (4 * (last_vector + 1)).min(MAX_VERTEX_WORDS)
}

impl Ring {
    /// Returns the word offset of vertex `index`. The vertices repeat if there are fewer.
    fn locate_vertex(&self, index: u32) -> u32 {
        index % (self.words.len() as u32 / self.vertex_size).max(1) * self.vertex_size
    }

    /// Fills the ring with the three vertices of a vertex shader, or those of one geometry invocation.
    fn read_from_partner(
        &mut self,
        binder: &mut ShaderBinder,
        partner: &Partner,
        is_geometry_shader: bool,
        run_shader: &ShaderRunner,
    ) -> Result<(), RunError> {
        let name = partner.program.name.as_deref().unwrap_or("the previous stage");
        let (lane_count, note) = match is_geometry_shader {
            true => (1, format!("the ring holds the vertices that {name} emits for one primitive")),
            false => (
                3,
                format!(
                    "the ring comes from {name}, run on three corners with u, v, 0, 1 in every attribute"
                ),
            ),
        };
        let Outcome { exports, .. } = run_partner(binder, partner, lane_count, note, run_shader)?;
        let find_value =
            |target: ExportTarget, lane: u32| exports.get(&target.to_string())?[lane as usize];
        // Each vertex is a lane, and an offset in that lane's item.
        let vertices: Vec<_> = match is_geometry_shader {
            true => {
                let size = partner.program.shader.emitted_vertex_size.unwrap_or(self.vertex_size);
                let is_emitted = |&index: &u32| {
                    find_value(ExportTarget::EmittedVertex { stream: 0, index }, 0).is_some()
                };
                (0..MAX_EMITTED_VERTICES)
                    .take_while(is_emitted)
                    .map(|index| (0, index * size))
                    .collect()
            }
            false => (0..lane_count).map(|lane| (lane, 0)).collect(),
        };
        if vertices.is_empty() {
            binder
                .default_generator
                .add_note(format!("{name} emits no vertex, so the ring holds zeros"));
            self.words = vec![0; self.vertex_size as usize];
        }
        for (lane, first_word) in vertices {
            self.words.extend((first_word..first_word + self.vertex_size).map(|word| {
                let value = find_value(ExportTarget::Ring { stream: 0, offset: word & !3 }, lane);
                value.map_or(0, |value| value[word as usize % 4])
            }));
        }
        Ok(())
    }
}
