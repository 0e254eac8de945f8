//! Allocates buffers within the size limit.

use super::{AllocationError, MAX_BUFFER_BYTES};
use crate::launch::Buffer;
use crate::program::Scalar;

/// Fails if `count` elements of type `scalar` exceed [`MAX_BUFFER_BYTES`].
pub(super) fn check_buffer_size(scalar: Scalar, count: u64) -> Result<(), AllocationError> {
    let byte_count = count.saturating_mul(scalar.size() as u64);
    (byte_count <= MAX_BUFFER_BYTES).ok_or(AllocationError::TooLarge { scalar, count })
}

/// Returns a zeroed buffer of `count` elements. A failed allocation is an error, not an abort.
pub(super) fn allocate_buffer(scalar: Scalar, count: u64) -> Result<Buffer, AllocationError> {
    check_buffer_size(scalar, count)?;
    let byte_count = count as usize * scalar.size();
    Buffer::try_zeroed(scalar, count as usize).ok_or(AllocationError::OutOfMemory { byte_count })
}
