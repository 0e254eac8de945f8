//! The totals that queries read.

use crate::graphics::STREAM_COUNT;

#[derive(Clone, Copy, Default)]
pub struct QueryCounters {
    /// The pixels that passed the depth and stencil tests.
    pub passed_pixels: u64,
    pub streams: [StreamCounters; STREAM_COUNT],
    pub statistics: PipelineStatistics,
}

#[derive(Clone, Copy, Default)]
pub struct StreamCounters {
    /// The primitives that reached stream output, and those of them that fitted its buffers.
    pub generated_primitives: u64,
    pub written_primitives: u64,
}

/// The fields are in the order in which `SAMPLE_PIPELINESTAT` writes them.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct PipelineStatistics {
    pub pixel_invocations: u64,
    pub clipper_outputs: u64,
    pub clipper_inputs: u64,
    pub vertex_invocations: u64,
    pub geometry_invocations: u64,
    pub geometry_primitives: u64,
    pub input_primitives: u64,
    pub input_vertices: u64,
    pub hull_invocations: u64,
    pub domain_invocations: u64,
    pub compute_invocations: u64,
}
