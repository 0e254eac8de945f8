//! The bounds against which compiled code checks the indices of a memory access.

use crate::exec::memory::BufferView;

/// The size of an element of four words, which a read distributes to four consecutive registers.
pub const WIDE_ELEMENT_BYTES: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct AccessFormat {
    /// The distance between the addresses of consecutive indices.
    pub index_bytes: u32,
    /// The size of an element. A read leaves the higher bits of its result unspecified.
    pub element_bytes: u32,
    pub is_write: bool,
}

impl AccessFormat {
    pub fn is_wide(self) -> bool {
        self.element_bytes == WIDE_ELEMENT_BYTES
    }

    /// Returns the number of bytes of which the address of an element must be a multiple.
    pub fn get_alignment(self) -> u32 {
        self.element_bytes.min(4)
    }

    /// Returns the difference between the indices of adjacent elements, or 0 if it is not an integer.
    pub fn get_index_stride(self) -> u32 {
        self.element_bytes / self.index_bytes
    }
}

/// The indices that address a buffer which does not move during the launch. The default value has none.
#[derive(Clone, Copy, Default)]
pub struct RegionCache {
    /// The host address of the element at `first_index`, which is aligned.
    pub host_address: usize,
    /// The address of the same element for the cycle model.
    pub guest_address: u32,
    pub first_index: u32,
    /// The number of indices from which an element, and at least four bytes, can be accessed.
    pub index_count: u32,
    /// The number of indices from which 64 elements can be accessed.
    pub vector_start_count: u32,
}

impl RegionCache {
    /// `buffer` has `byte_count` valid bytes, and starts at `guest_address`. Index 0 is at `index_offset`
    /// bytes from its start.
    pub fn new(
        format: AccessFormat,
        buffer: BufferView,
        byte_count: u32,
        guest_address: u32,
        index_offset: i64,
    ) -> Self {
        let (host_address, word_count) = buffer.expose_address();
        let index_bytes = u64::from(format.index_bytes);
        let first_index = index_offset.min(0).unsigned_abs().div_ceil(index_bytes);
        let first_byte = (first_index * index_bytes).wrapping_add_signed(index_offset);
        let byte_count = u64::from(byte_count).min(word_count as u64 * 4);
        let count_starts = |length: u32| {
            let last_start = byte_count.checked_sub(first_byte + u64::from(length));
            last_start.map_or(0, |last_start| (last_start / index_bytes + 1) as u32)
        };
        if !first_byte.is_multiple_of(format.get_alignment().into()) {
            return Self::default();
        }
        Self {
            host_address: host_address.wrapping_add(first_byte as usize),
            guest_address: guest_address.wrapping_add(first_byte as u32),
            first_index: first_index as u32,
            index_count: count_starts(format.element_bytes.max(4)),
            vector_start_count: count_starts(64 * format.element_bytes),
        }
    }
}
