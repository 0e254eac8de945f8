//! Runs one draw, in batches whose size does not depend on the size of the draw.

use rustc_hash::FxHashMap;

use super::assembly::{Primitive, VertexInput};
use super::backend::Backend;
use super::counters::QueryCounters;
use super::draw::Draw;
use super::error::{DrawError, MAX_VERTEX_COUNT};
use super::geometry::GeometryState;
use super::shader_runner::ShaderRunner;
use super::stage_binding::StageBinding;
use super::stage_runner::StageRunner;
use super::tessellation::{Patch, TessellationState};
use crate::graphics::{Invocation, InvocationBatch, VertexIds};

const PRIMITIVES_PER_BATCH: usize = 1 << 14;
const PATCHES_PER_BATCH: usize = 1 << 8;
/// The number of lanes after which the domain shader is launched.
const DOMAIN_LANES_PER_BATCH: usize = 1 << 15;

/// Executes `draw`, and advances the offsets of its stream buffers.
pub fn execute_draw(
    runner: &mut ShaderRunner,
    counters: &mut QueryCounters,
    draw: &mut Draw,
) -> Result<(), DrawError> {
    let Draw { index, vertex_input: input, tessellation, vertex_stage, geometry, backend } = draw;
    let vertex_count = u64::from(input.count_indices()) * u64::from(input.instance_count);
    (vertex_count <= MAX_VERTEX_COUNT).ok_or(DrawError::TooManyVertices(vertex_count))?;
    counters.statistics.input_vertices += vertex_count;
    let runner = StageRunner::new(runner, counters, *index);
    let mut execution =
        DrawExecution { runner, vertex_stage, geometry: geometry.as_mut(), backend };
    match tessellation {
        _ if vertex_count == 0 => Ok(()),
        Some(tessellation) => execution.draw_patches(input, tessellation),
        None => execution.draw_primitives(input),
    }
}

/// Primitives whose vertices are indices into `vertices`, in which no vertex occurs twice.
#[derive(Default)]
struct VertexBatch {
    primitives: Vec<Primitive>,
    vertices: InvocationBatch,
    vertex_indices: FxHashMap<VertexIds, u32>,
}

impl VertexBatch {
    fn add_vertex(&mut self, ids: VertexIds) -> u32 {
        *self.vertex_indices.entry(ids).or_insert_with(|| {
            self.vertices.lanes.push(Some(Invocation::from_vertex(ids, 0)));
            self.vertices.lanes.len() as u32 - 1
        })
    }
}

struct DrawExecution<'a> {
    runner: StageRunner<'a>,
    vertex_stage: &'a mut StageBinding,
    geometry: Option<&'a mut GeometryState>,
    backend: &'a mut Backend,
}

impl DrawExecution<'_> {
    fn draw_primitives(&mut self, input: &VertexInput) -> Result<(), DrawError> {
        let (topology, segments) = (input.topology, input.list_segments());
        let has_geometry = self.geometry.is_some();
        let mut batch = VertexBatch::default();
        for instance in 0..input.instance_count {
            let mut polygon_count = 0;
            for segment in &segments {
                let length = segment.len() as u32;
                for index in 0..topology.count_primitives(length) {
                    polygon_count += u32::from(!topology.continues_polygon(index));
                    let id = polygon_count - 1;
                    let primitive =
                        topology.get_primitive(index, length, input.has_last_provoking_vertex);
                    let primitive = primitive.map_vertices(has_geometry, |position| {
                        let vertex = input.get_vertex(segment.start + position);
                        let primitive =
                            if input.generates_primitive_ids && !has_geometry { id } else { 0 };
                        batch.add_vertex(VertexIds { vertex, instance, primitive })
                    });
                    batch.primitives.push(Primitive { id, ..primitive });
                    if batch.primitives.len() == PRIMITIVES_PER_BATCH {
                        self.process_vertex_batch(std::mem::take(&mut batch))?;
                    }
                }
            }
            self.runner.counters.statistics.input_primitives += u64::from(polygon_count);
        }
        self.process_vertex_batch(batch)
    }

    fn process_vertex_batch(&mut self, batch: VertexBatch) -> Result<(), DrawError> {
        self.runner.counters.statistics.vertex_invocations += batch.vertices.lanes.len() as u64;
        self.process_primitives(batch.vertices, &batch.primitives)
    }

    fn draw_patches(
        &mut self,
        input: &VertexInput,
        state: &mut TessellationState,
    ) -> Result<(), DrawError> {
        let ([size, _], segments) = (state.control_point_counts, input.list_segments());
        let positions = (0..input.instance_count).flat_map(|instance| {
            let starts = segments.iter().flat_map(move |segment| {
                (0..segment.len() as u32 / size).map(move |index| segment.start + index * size)
            });
            starts.map(move |start| (instance, start))
        });
        // The ids continue across instances, which Mesa commit 9815901f860 corrects in the shader.
        let mut patches = (0..).zip(positions).map(|(id, (instance, start))| {
            let vertices = (start..start + size).map(|position| input.get_vertex(position));
            Patch {
                id,
                control_points: vertices
                    .map(|vertex| VertexIds { vertex, instance, primitive: 0 })
                    .collect(),
            }
        });
        loop {
            let batch: Vec<_> = patches.by_ref().take(PATCHES_PER_BATCH).collect();
            if batch.is_empty() {
                return Ok(());
            }
            self.runner.counters.statistics.input_primitives += batch.len() as u64;
            let mut tessellated =
                state.run_shaders(&mut self.runner, &batch)?.into_iter().peekable();
            while tessellated.peek().is_some() {
                let (mut points, mut primitives) = (InvocationBatch::default(), Vec::new());
                while let Some(patch) =
                    tessellated.next_if(|_| points.lanes.len() < DOMAIN_LANES_PER_BATCH)
                {
                    patch.append_mesh(
                        &state.tessellator,
                        self.runner.get_wavefront_size(),
                        &mut points,
                        &mut primitives,
                    );
                }
                self.runner.counters.statistics.domain_invocations +=
                    points.lanes.iter().flatten().count() as u64;
                self.process_primitives(points, &primitives)?;
            }
        }
    }

    /// Runs the vertex or domain shader on `vertices`, and the later stages on `primitives`.
    fn process_primitives(
        &mut self,
        vertices: InvocationBatch,
        primitives: &[Primitive],
    ) -> Result<(), DrawError> {
        let work = (&mut *self.vertex_stage, vertices);
        match &mut self.geometry {
            Some(geometry) => {
                geometry.process_primitives(&mut self.runner, work, primitives, self.backend)
            }
            None => self.backend.process_stream(&mut self.runner, 0, work, primitives),
        }
    }
}
