//! The interface of a process that executes EGL and OpenGL calls on Mesa.

use std::time::Duration;

use super::error::VirtualGpuError;
use super::gl_message::Argument;
use super::options::Termination;
use crate::device::Device;

/// The driver that a GL server loads.
pub(crate) enum Renderer {
    /// The r600 driver, with this device as its GPU. The flags are added to `R600_DEBUG`.
    Virtual(Box<Device>, &'static str),
    /// The llvmpipe of the selected Mesa.
    Software(CpuFeatures),
    /// The llvmpipe of the installed Mesa.
    InstalledSoftware(CpuFeatures),
}

/// The host instructions that llvmpipe may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CpuFeatures {
    All,
    /// Without F16C, llvmpipe computes `mediump` values with 32 bits, as r600 does.
    Sse41,
}

pub(crate) trait GlServer: Send {
    /// Sends `request`, and serves the driver's submissions until the reply arrives. The inner error
    /// is the way in which the process ended instead. `timeout` excludes the time of the emulation.
    fn send_request(
        &mut self,
        request: &[Argument],
        timeout: Duration,
    ) -> Result<Result<Vec<Argument>, Termination>, VirtualGpuError>;

    /// Returns the text that the process has printed since the previous call.
    fn take_log(&mut self) -> String;

    fn get_device(&mut self) -> Option<&mut Device>;
}
