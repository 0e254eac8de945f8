//! The launch conventions of Mesa and the Wii U, for vertex, pixel and compute shaders.

mod binder;
mod fetch_shader;
mod images;
mod inputs;
mod resources;
mod setup;
mod stage_inputs;
mod storage_buffers;
mod textures;
mod vertex_stage;

pub use fetch_shader::link_vertex_buffer;
pub use resources::bind_compute_shader;
pub use setup::ShaderSetup;
pub use vertex_stage::ShaderRunner;
