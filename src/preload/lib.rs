//! The library that `r600emu exec` preloads ahead of Mesa's drm-shim. `build.rs` compiles it separately.
//!
//! The drm-shim provides a fake device whose submissions do nothing. This library intercepts `ioctl`,
//! sends each submission and the changed parts of its buffers to the emulator, and applies the results.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

mod connection;
mod kernel_interface;
mod loader;
#[path = "../capture/record.rs"]
mod record;
