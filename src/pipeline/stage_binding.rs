//! The binding of one shader to a draw.

use std::sync::Arc;

use crate::graphics::StageResources;
use crate::launch::Launch;

/// A shader with everything that it reads, apart from its vertices or pixels.
pub struct StageBinding {
    /// An index into the shader table.
    pub shader_index: usize,
    pub fetch_shader_index: Option<usize>,
    /// The constants and the fetch shader.
    pub launch: Launch,
    pub resources: Arc<StageResources>,
}
