//! Extracts the shaders of a capture.

use super::{Container, Format};
use crate::capture::CaptureReader;
use crate::device::{Device, DeviceOptions, ReplayError, replay_capture};

/// Returns the distinct shaders of the capture in `input`, without running them.
pub fn read_container(input: impl std::io::Read) -> Result<Container, ReplayError> {
    let mut reader = CaptureReader::new(input)?;
    let mut device =
        Device::new(reader.chip, DeviceOptions { skips_draws: true, ..DeviceOptions::default() });
    replay_capture(&mut reader, &mut device)?;
    let shaders = device.get_shaders();
    let format = Format::Capture {
        draw_count: device.get_counts().count_launches(),
        shader_draws: shaders.iter().map(|shader| shader.draws.clone()).collect(),
        refusals: device.get_refusals().list_messages(),
    };
    Ok(Container::new(format, shaders.iter().map(|shader| shader.program.clone()).collect()))
}
