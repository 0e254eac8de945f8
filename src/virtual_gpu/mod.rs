//! Runs an unmodified program on Mesa's `r600` driver, with a [`Device`](crate::device::Device) as its GPU.
//!
//! ```text
//! program ─ Mesa ─ preloaded library ─ drm-shim        (the child process)
//!                         │ socket
//!                      server ─> device, capture       (this process)
//! ```
//!
//! The device is in the parent, so its results survive a crash of the driver.

#[cfg(has_preload)]
mod connection;
mod environment;
mod error;
#[cfg_attr(not(has_preload), expect(dead_code))]
mod gl_message;
#[cfg(has_preload)]
mod gl_process;
mod gl_server;
mod mesa;
mod options;
#[cfg(has_preload)]
mod server;

pub use environment::Environment;
pub use error::VirtualGpuError;
pub use gl_message::Argument;
pub(crate) use gl_server::{CpuFeatures, GlServer, Renderer};
pub use mesa::Mesa;
pub use options::{CommandOptions, CommandResult, Termination};
