//! The last vertex stage of a draw, and the stages that consume its exports.

use super::assembly::{Primitive, Topology};
use super::error::DrawError;
use super::pixel_stage::{FragmentState, PixelStage};
use super::stage_binding::StageBinding;
use super::stage_runner::StageRunner;
use super::stream_output::{StreamState, write_primitives};
use super::vertex_outputs::VertexOutputs;
use crate::graphics::InvocationBatch;

pub struct Backend {
    /// The kind of the primitives that reach stream output and the rasteriser.
    pub topology: Topology,
    pub streams: StreamState,
    /// `None` if the primitives are discarded before they are rasterised.
    pub fragment_state: Option<FragmentState>,
}

impl Backend {
    /// Runs `stage` on `vertices`, then writes and rasterises the `primitives` of `stream` as enabled.
    pub fn process_stream(
        &mut self,
        runner: &mut StageRunner,
        stream: usize,
        (stage, vertices): (&mut StageBinding, InvocationBatch),
        primitives: &[Primitive],
    ) -> Result<(), DrawError> {
        let is_rasterized = stream == self.streams.rasterized_stream;
        let mut buffers = self.streams.select_buffers(stream);
        let mut outputs =
            VertexOutputs::new(stream as u32, vertices.lanes.len(), runner.get_wavefront_size());
        if is_rasterized || buffers.as_ref().is_some_and(|buffers| !buffers.is_empty()) {
            runner.run_invocations(
                stage,
                InvocationBatch { is_rasterized, ..vertices },
                &mut outputs,
            )?;
        }
        if let Some(buffers) = &mut buffers {
            let counters = &mut runner.counters.streams[stream];
            counters.generated_primitives += primitives.len() as u64;
            counters.written_primitives +=
                write_primitives(buffers, &outputs, primitives, self.topology.count_corners());
        }
        let Some(state) = self.fragment_state.as_mut().filter(|_| is_rasterized) else {
            return Ok(());
        };
        let parameters = std::mem::take(&mut outputs.parameters).into();
        PixelStage::new(runner, state, parameters).process_primitives(
            self.topology,
            primitives,
            &outputs,
        )
    }
}
