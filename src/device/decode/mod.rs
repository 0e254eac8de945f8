//! Decodes the registers to the description of a draw or a dispatch.

mod depth;
mod dispatch;
mod draw;
mod geometry;
mod output;
mod pixel_inputs;
mod raster;
mod rats;
mod resources;
mod samplers;
mod shaders;
mod stages;
mod surface;
mod textures;

pub use dispatch::decode_dispatch;
pub use draw::decode_draw;
pub use output::decode_color_target;
pub use raster::{decode_rectangle, is_y_axis_flipped};
pub use shaders::ShaderReader;
