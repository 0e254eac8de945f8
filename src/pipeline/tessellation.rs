//! Runs the local and hull shaders of a batch of patches, and tessellates them.

use std::sync::Arc;

use super::assembly::{Primitive, Topology};
use super::error::DrawError;
use super::stage_binding::StageBinding;
use super::stage_runner::StageRunner;
use super::tessellator::{Mesh, OutputTopology, Tessellator};
use crate::exec::{ExportBlock, ExportSink, ExportTarget};
use crate::graphics::{Invocation, InvocationBatch, PatchIds, VertexIds};

pub struct TessellationState {
    pub local_stage: StageBinding,
    pub hull_stage: StageBinding,
    pub tessellator: Tessellator,
    /// The number of control points before and after the hull shader. Neither is 0 or exceeds a wavefront.
    pub control_point_counts: [u32; 2],
    /// The maximum number of patches that share local memory.
    pub group_size: u32,
    /// The number of words of local memory for each group.
    pub local_memory_size: usize,
}

/// The input of the local shader.
pub struct Patch {
    pub id: u32,
    pub control_points: Vec<VertexIds>,
}

/// A patch after the hull shader.
pub struct TessellatedPatch {
    ids: PatchIds,
    local_memory: Arc<[u32]>,
    factors: Vec<f32>,
}

/// The results of one launch, for each wavefront.
struct GroupResults {
    wavefront_index: usize,
    local_memory: Vec<Arc<[u32]>>,
    factors: Vec<Vec<u32>>,
}

impl TessellationState {
    pub fn get_output_topology(&self) -> Topology {
        match self.tessellator.output {
            OutputTopology::Points => Topology::Points,
            OutputTopology::Lines => Topology::Lines,
            _ => Topology::Triangles,
        }
    }

    /// Runs both shaders on `patches`. Each group of patches is one wavefront in each of them.
    pub fn run_shaders(
        &mut self,
        runner: &mut StageRunner,
        patches: &[Patch],
    ) -> Result<Vec<TessellatedPatch>, DrawError> {
        let ([input_count, output_count], wavefront_size) =
            (self.control_point_counts, runner.get_wavefront_size());
        let group_size = self.group_size.min(wavefront_size as u32 / input_count.max(output_count));
        let groups = patches.chunks(group_size.max(1) as usize);
        let iter_ids = |group: &[Patch]| {
            let ids = (0..)
                .zip(group)
                .map(|(index_in_group, patch)| PatchIds { primitive: patch.id, index_in_group });
            ids.collect::<Vec<_>>()
        };

        let uninitialized: Arc<[u32]> = vec![runner.get_poison(); self.local_memory_size].into();
        let mut batch = InvocationBatch::default();
        for group in groups.clone() {
            let vertices = group.iter().flat_map(|patch| &patch.control_points).zip(0..);
            let invocations = vertices.map(|(&ids, index)| Invocation::from_vertex(ids, index));
            batch.append_wavefronts(invocations, &uninitialized, wavefront_size);
        }
        runner.counters.statistics.vertex_invocations +=
            patches.len() as u64 * u64::from(input_count);
        let inputs = GroupResults::from_launch(runner, &mut self.local_stage, batch)?;

        let mut batch = InvocationBatch::default();
        for (group, local_memory) in groups.clone().zip(&inputs.local_memory) {
            let invocations = iter_ids(group).into_iter().flat_map(|ids| {
                (0..output_count).map(move |index| Invocation::from_control_point(ids, index))
            });
            batch.append_wavefronts(invocations, local_memory, wavefront_size);
        }
        runner.counters.statistics.hull_invocations += patches.len() as u64;
        let outputs = GroupResults::from_launch(runner, &mut self.hull_stage, batch)?;

        let (_, factor_count) = self.tessellator.domain.count_factors();
        let mut tessellated = Vec::new();
        for ((group, local_memory), words) in groups.zip(outputs.local_memory).zip(outputs.factors)
        {
            tessellated.extend(iter_ids(group).into_iter().map(|ids| {
                let indices = (ids.index_in_group as usize * factor_count..).take(factor_count);
                let factors =
                    indices.map(|index| f32::from_bits(words.get(index).copied().unwrap_or(0)));
                TessellatedPatch {
                    ids,
                    local_memory: local_memory.clone(),
                    factors: factors.collect(),
                }
            }));
        }
        Ok(tessellated)
    }
}

impl TessellatedPatch {
    /// Appends the patch's points to `batch`, and its primitives to `primitives`.
    pub fn append_mesh(
        &self,
        tessellator: &Tessellator,
        wavefront_size: usize,
        batch: &mut InvocationBatch,
        primitives: &mut Vec<Primitive>,
    ) {
        let Mesh { points, primitives: corners, .. } = tessellator.tessellate_patch(&self.factors);
        let invocations = (0..)
            .zip(points)
            .map(|(index, point)| Invocation::from_domain_point(self.ids, index, point));
        let first_lane =
            batch.append_wavefronts(invocations, &self.local_memory, wavefront_size) as u32;
        primitives.extend(corners.into_iter().map(|corners| {
            Primitive::from_corners(corners.map(|corner| first_lane + corner), self.ids.primitive)
        }));
    }
}

impl GroupResults {
    fn from_launch(
        runner: &mut StageRunner,
        stage: &mut StageBinding,
        batch: InvocationBatch,
    ) -> Result<Self, DrawError> {
        let factors = vec![Vec::new(); batch.local_memory.len()];
        let mut results =
            Self { wavefront_index: 0, local_memory: batch.local_memory.clone(), factors };
        runner.run_invocations(stage, batch, &mut results)?;
        Ok(results)
    }
}

impl ExportSink for GroupResults {
    fn consume_exports(&mut self, wavefront_index: u64, _: u64, blocks: &[ExportBlock]) -> bool {
        self.wavefront_index = wavefront_index as usize;
        let factors = &mut self.factors[self.wavefront_index];
        for block in blocks {
            if let ExportTarget::TessFactor(index) = block.target {
                factors.resize(factors.len().max(index as usize + 1), 0);
                factors[index as usize] = block.components[0][block.lanes.get_last_lane()];
            }
        }
        true
    }

    fn consume_local_memory(&mut self, words: &[u32]) {
        self.local_memory[self.wavefront_index] = words.into();
    }
}
