//! The reasons why a draw ends early, and the limits that they refer to.

use crate::exec::RunError;

/// The limit on the number of indices times the number of instances, and on the number of lanes in all
/// stages before the rasteriser.
pub const MAX_VERTEX_COUNT: u64 = 1 << 26;
/// The limit on the number of pixels that a draw shades, including helper pixels.
pub const MAX_PIXEL_COUNT: u64 = 1 << 31;

/// The reason why a draw could not be executed completely.
#[derive(Debug, thiserror::Error)]
pub enum DrawError {
    /// A shader could not run.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The draw exceeds the limit on vertices.
    #[error("the draw has {0} vertices, over the limit of {MAX_VERTEX_COUNT}")]
    TooManyVertices(u64),
    /// The draw exceeds the limit on the lanes of the stages before the rasteriser.
    #[error("the stages before the rasteriser run more than the limit of {MAX_VERTEX_COUNT} lanes")]
    TooManyInvocations,
    /// The draw exceeds the limit on pixels.
    #[error("the draw shades more than the limit of {MAX_PIXEL_COUNT} pixels")]
    TooManyPixels,
    /// A finding such as a runaway ended the draw, or the run was cancelled.
    #[error("the draw was stopped")]
    Stopped,
}
