//! The buffer objects that a driver has created.

use rustc_hash::FxHashMap;

use super::error::BufferError;
use crate::graphics::SharedBuffer;

const MAX_BUFFER_BYTES: u64 = 1 << 30;
const MAX_TOTAL_BYTES: u64 = 1 << 32;
const MAX_BUFFER_COUNT: usize = 1 << 20;

#[derive(Default)]
pub struct BufferTable {
    buffers: FxHashMap<u32, SharedBuffer>,
    total_bytes: u64,
}

impl BufferTable {
    pub fn create_buffer(&mut self, id: u32, word_count: u32) -> Result<(), BufferError> {
        let size = 4 * u64::from(word_count);
        (!self.buffers.contains_key(&id)).ok_or(BufferError::Duplicate(id))?;
        (size <= MAX_BUFFER_BYTES).ok_or(BufferError::TooLarge(size))?;
        (self.total_bytes + size <= MAX_TOTAL_BYTES && self.buffers.len() < MAX_BUFFER_COUNT)
            .ok_or(BufferError::TotalTooLarge)?;
        let buffer = SharedBuffer::allocate_zeroed(word_count as usize);
        self.buffers.insert(id, buffer.ok_or(BufferError::OutOfMemory(size))?);
        self.total_bytes += size;
        Ok(())
    }

    pub fn destroy_buffer(&mut self, id: u32) -> Result<(), BufferError> {
        self.total_bytes -= self.buffers.remove(&id).ok_or(BufferError::Unknown(id))?.count_bytes();
        Ok(())
    }

    pub fn get_buffer(&self, id: u32) -> Result<&SharedBuffer, BufferError> {
        self.buffers.get(&id).ok_or(BufferError::Unknown(id))
    }

    pub fn write_buffer(&self, id: u32, first_word: u32, words: &[u32]) -> Result<(), BufferError> {
        let buffer = self.get_buffer(id)?;
        let (end, size) = (4 * (u64::from(first_word) + words.len() as u64), buffer.count_bytes());
        (end <= size).ok_or(BufferError::WritePastEnd { id, end, size })?;
        buffer.write_words(first_word as usize, words);
        Ok(())
    }
}
