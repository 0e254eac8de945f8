//! Executes a capture, and compares the results with those that it recorded.

use std::io::Read;

use super::error::BufferError;
use super::session::Device;
use crate::capture::{CaptureError, CaptureReader, Record};

/// The reason why a capture could not be replayed.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    /// The file is damaged.
    #[error(transparent)]
    Capture(#[from] CaptureError),
    /// A record uses a buffer incorrectly.
    #[error("record {index} of the capture is invalid: {cause}")]
    Buffer {
        /// The index of the record.
        index: u64,
        /// The error.
        cause: BufferError,
    },
}

/// Executes the records of `reader` on `device`, until the end or until the device stops.
///
/// Returns the index of the first submission that wrote other values than it did when it was recorded.
pub fn replay_capture(
    reader: &mut CaptureReader<impl Read>,
    device: &mut Device,
) -> Result<Option<u64>, ReplayError> {
    let (mut submitted_ids, mut first_difference) = (None, None);
    for index in 0.. {
        let Some(record) = reader.read_record()? else { break };
        let add_index = |cause| ReplayError::Buffer { index, cause };
        device.execute_record(&record).map_err(add_index)?;
        if device.has_stopped() {
            break;
        }
        let is_compared = first_difference.is_none() && !device.get_options().skips_draws;
        match (record, submitted_ids.take()) {
            (Record::Submit { buffer_ids, .. }, _) => submitted_ids = Some(buffer_ids),
            (Record::Completed { checksum }, Some(ids))
                if is_compared && device.compute_checksum(&ids).map_err(add_index)? != checksum =>
            {
                first_difference = Some(device.get_counts().submissions - 1);
            }
            _ => {}
        }
    }
    Ok(first_difference)
}
