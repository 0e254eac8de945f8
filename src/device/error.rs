//! The reasons why the device cannot execute a packet or a record.

use super::registers::RegisterField;
use crate::exec::RunError;
use crate::pipeline::DrawError;

/// The reason why a packet was not executed.
#[derive(Debug, thiserror::Error)]
pub enum PacketError {
    /// The packet is valid, but uses the named feature that the emulator lacks.
    #[error("the emulator does not support {0}")]
    Unsupported(String),
    /// The packet or the state that it uses is invalid, or exceeds a limit.
    #[error("{0}")]
    Invalid(String),
}

impl PacketError {
    pub fn from_feature(feature: &str) -> Self {
        Self::Unsupported(feature.into())
    }

    pub fn from_reserved_value(field: RegisterField, value: u32) -> Self {
        Self::Unsupported(format!("the value {value} of {}", field.name))
    }

    pub fn from_missing_relocation(field: RegisterField) -> Self {
        Self::Invalid(format!("no relocation names the buffer of {}", field.name))
    }
}

/// Fails if `is_used` is set, because the emulator lacks `feature`.
pub fn reject_feature(is_used: bool, feature: &str) -> Result<(), PacketError> {
    (!is_used).ok_or_else(|| PacketError::from_feature(feature))
}

impl From<DrawError> for PacketError {
    fn from(error: DrawError) -> Self {
        match error {
            DrawError::Run(RunError::Unsupported { feature, .. }) => Self::Unsupported(feature),
            _ => Self::Invalid(error.to_string()),
        }
    }
}

/// An invalid use of a buffer by a record. The device cannot continue after it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum BufferError {
    #[error("buffer {0} does not exist")]
    Unknown(u32),
    #[error("buffer {0} already exists")]
    Duplicate(u32),
    #[error("a write to buffer {id} ends at byte {end}, past its {size} bytes")]
    WritePastEnd { id: u32, end: u64, size: u64 },
    #[error("a buffer of {0} bytes exceeds the limit of 1 GiB")]
    TooLarge(u64),
    #[error("the buffers exceed the limit of 4 GiB or of 1,048,576 buffers")]
    TotalTooLarge,
    #[error("the host cannot allocate a buffer of {0} bytes")]
    OutOfMemory(u64),
}
