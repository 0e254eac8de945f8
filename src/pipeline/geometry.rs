//! Runs the export, geometry and copy shaders of a batch of primitives.

use super::assembly::{Primitive, Topology};
use super::backend::Backend;
use super::error::DrawError;
use super::ring::{RingLayout, RingOutputs};
use super::stage_binding::StageBinding;
use super::stage_runner::StageRunner;
use crate::graphics::{Invocation, InvocationBatch, STREAM_COUNT, SharedBuffer};

/// The limits on the vertices and on the ring words that one launch of a geometry shader may produce.
const VERTICES_PER_LAUNCH: u32 = 1 << 16;
const RING_WORDS_PER_LAUNCH: u32 = 1 << 22;

pub struct GeometryState {
    pub geometry_stage: StageBinding,
    pub copy_stage: StageBinding,
    /// The number of words for each vertex in the ring that the export shader writes.
    pub input_item_size: u32,
    pub output_layout: RingLayout,
    /// The number of words in a vertex of each stream.
    pub vertex_sizes: [u32; STREAM_COUNT],
    /// The number of vertices of a stream after which a lane's further vertices are discarded.
    pub max_vertex_count: u32,
    /// The number of invocations for each primitive, at least 1.
    pub instance_count: u32,
    /// Points, a line strip or a triangle strip.
    pub output_topology: Topology,
    pub has_last_provoking_vertex: bool,
}

impl GeometryState {
    /// Runs `export_stage` on `vertices`, then the geometry shader on `primitives`, and passes the
    /// emitted primitives to `backend`.
    pub fn process_primitives(
        &mut self,
        runner: &mut StageRunner,
        (export_stage, vertices): (&mut StageBinding, InvocationBatch),
        primitives: &[Primitive],
        backend: &mut Backend,
    ) -> Result<(), DrawError> {
        let input_layout = RingLayout::from_item_size(self.input_item_size);
        let input_ring = SharedBuffer::from_words(
            run_ring_writer(runner, export_stage, vertices, input_layout)?.words,
        );
        let (instance_count, input_item_size) = (self.instance_count, self.input_item_size);
        let mut invocations = primitives.iter().flat_map(|primitive| {
            let offsets = primitive.geometry_inputs.map(|vertex| vertex * input_item_size);
            (0..instance_count)
                .map(move |instance| Invocation::from_primitive(primitive.id, instance, offsets))
        });
        let launch_size = (VERTICES_PER_LAUNCH / self.max_vertex_count.max(1))
            .min(RING_WORDS_PER_LAUNCH / self.output_layout.item_size.max(1));
        loop {
            let lanes: Vec<_> = invocations.by_ref().take(launch_size as usize).collect();
            if lanes.is_empty() {
                return Ok(());
            }
            runner.counters.statistics.geometry_invocations += lanes.len() as u64;
            let batch = InvocationBatch {
                lanes: lanes.iter().copied().map(Some).collect(),
                input_ring: input_ring.clone(),
                ..InvocationBatch::default()
            };
            let RingOutputs { words, strip_starts, .. } =
                run_ring_writer(runner, &mut self.geometry_stage, batch, self.output_layout)?;
            let output_ring = SharedBuffer::from_words(words);
            for stream in 0..STREAM_COUNT {
                let mut batch = InvocationBatch {
                    input_ring: output_ring.clone(),
                    ..InvocationBatch::default()
                };
                let mut primitives = Vec::new();
                for (lane, (invocation, starts)) in (0..).zip(lanes.iter().zip(&strip_starts)) {
                    self.assemble_strips(
                        (lane, invocation),
                        stream,
                        &starts[stream],
                        &mut batch,
                        &mut primitives,
                    );
                }
                runner.counters.statistics.geometry_primitives += primitives.len() as u64;
                backend.process_stream(
                    runner,
                    stream,
                    (&mut self.copy_stage, batch),
                    &primitives,
                )?;
            }
        }
    }

    /// Appends the vertices that one lane has emitted to `stream`, and the primitives that they form.
    fn assemble_strips(
        &self,
        (lane, invocation): (u32, &Invocation),
        stream: usize,
        strip_starts: &[bool],
        batch: &mut InvocationBatch,
        primitives: &mut Vec<Primitive>,
    ) {
        let strip_starts = &strip_starts[..strip_starts.len().min(self.max_vertex_count as usize)];
        let mut first_vertex = batch.lanes.len() as u32;
        let first_word =
            lane * self.output_layout.item_size + self.output_layout.stream_offsets[stream];
        batch.lanes.extend((0..strip_starts.len() as u32).map(|index| {
            let offset = first_word + index * self.vertex_sizes[stream];
            Some(Invocation::from_emitted_vertex(invocation.ids, stream as u32, offset))
        }));
        for strip in strip_starts.chunk_by(|_, starts_strip| !starts_strip) {
            let (topology, length) = (self.output_topology, strip.len() as u32);
            primitives.extend((0..topology.count_primitives(length)).map(|index| {
                let primitive =
                    topology.get_primitive(index, length, self.has_last_provoking_vertex);
                primitive.map_vertices(false, |position| first_vertex + position)
            }));
            first_vertex += length;
        }
    }
}

fn run_ring_writer(
    runner: &mut StageRunner,
    stage: &mut StageBinding,
    batch: InvocationBatch,
    layout: RingLayout,
) -> Result<RingOutputs, DrawError> {
    let mut outputs = RingOutputs::new(
        layout,
        batch.lanes.len(),
        runner.get_wavefront_size(),
        runner.get_poison(),
    );
    let batch = InvocationBatch { ring_item_sizes: layout.list_stream_sizes(), ..batch };
    runner.run_invocations(stage, batch, &mut outputs)?;
    Ok(outputs)
}
