//! The graphics pipeline: runs the shaders of a draw, and the fixed-function stages between them.
//!
//! ```text
//! assembly ─> [local shader ─> hull shader ─> tessellator] ─> vertex or domain shader
//!          ─> [ring ─> geometry shader ─> ring ─> copy shader] ─> backend
//! backend ─> stream_output
//!         └> clipping ─> setup ─> rasterizer ─> pixel shader ─> output_merger
//! ```
//!
//! It is independent of command streams and registers, which [`device`](crate::device) decodes to a
//! draw. The fixed-function stages have no multisampling and no cycle model.

mod assembly;
mod backend;
mod blending;
mod clipping;
mod color_target;
mod counters;
mod depth_stencil;
mod draw;
mod error;
mod execution;
mod geometry;
mod output_merger;
mod pixel_stage;
mod raster_state;
mod rasterizer;
mod ring;
mod setup;
mod shader_runner;
mod shader_table;
mod stage_binding;
mod stage_runner;
mod stream_output;
mod surface;
mod tessellation;
mod tessellator;
mod vertex_outputs;

pub(crate) use assembly::{Indices, Topology, VertexInput};
pub(crate) use backend::Backend;
pub(crate) use blending::{Blend, BlendEquation, BlendFactor, BlendFunction};
pub(crate) use color_target::ColorTarget;
pub(crate) use counters::QueryCounters;
pub(crate) use depth_stencil::{
    DepthStencilState, DepthTest, StencilFace, StencilOperation, SurfaceComponent,
};
pub(crate) use draw::Draw;
pub use error::DrawError;
pub(crate) use execution::execute_draw;
pub(crate) use geometry::GeometryState;
pub(crate) use output_merger::{AlphaTest, OutputState};
pub(crate) use pixel_stage::FragmentState;
pub(crate) use raster_state::{
    ClipState, FaceState, PolygonMode, PolygonOffset, RasterState, Rectangle, VertexLayout,
    Viewport,
};
pub(crate) use ring::RingLayout;
pub(crate) use shader_runner::ShaderRunner;
pub use shader_runner::{DrawFinding, ObservedLaunch};
pub use shader_table::Shader;
pub(crate) use shader_table::ShaderKey;
pub(crate) use stage_binding::StageBinding;
pub(crate) use stream_output::{StreamBuffer, StreamState};
pub(crate) use surface::Surface;
pub(crate) use tessellation::TessellationState;
pub(crate) use tessellator::{Domain, OutputTopology, Partitioning, Tessellator};
