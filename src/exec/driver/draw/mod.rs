//! The launch of one stage of a draw, whose inputs the GPU's registers define.

mod pixel_inputs;
mod resources;
mod setup;

pub use resources::bind_stage_resources;
pub use setup::DrawSetup;
