//! The complete description of one draw.

use super::assembly::VertexInput;
use super::backend::Backend;
use super::geometry::GeometryState;
use super::stage_binding::StageBinding;
use super::tessellation::TessellationState;

pub struct Draw {
    /// The number of draws that precede this one.
    pub index: u64,
    pub vertex_input: VertexInput,
    pub tessellation: Option<TessellationState>,
    /// The domain shader if there is tessellation, and otherwise the vertex shader.
    pub vertex_stage: StageBinding,
    pub geometry: Option<GeometryState>,
    pub backend: Backend,
}
