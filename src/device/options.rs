//! The settings of a device.

use crate::emulate::Settings;

/// The settings of a [`Device`](super::Device).
#[derive(Clone, Debug, Default)]
pub struct DeviceOptions {
    /// The settings with which each shader runs.
    pub settings: Settings,
    /// Overrides the `STACK_SIZE` register of every shader.
    pub stack_size: Option<u32>,
    /// The options with which each shader is finalized again before it runs, if any.
    pub finalizer: Option<crate::finalize::Options>,
    /// The draw after which the device stops. It retains the launches of that draw.
    pub last_draw: Option<u64>,
    /// Whether the device retains the launches of every draw instead.
    pub observes_every_draw: bool,
    /// Whether the device only collects and checks the shaders of each draw.
    pub skips_draws: bool,
    /// Whether the device reads the colour buffer that the application drew to last.
    pub keeps_picture: bool,
}
