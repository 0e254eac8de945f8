//! GPU memory that the stages of a draw share without copying.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use crate::lane_mask::{LaneMask, Lanes};

/// A reference-counted buffer of words. An access outside it reads 0 or writes nothing.
#[derive(Clone, Default)]
pub(crate) struct SharedBuffer(Arc<Storage>);

#[derive(Default)]
struct Storage {
    words: Vec<AtomicU32>,
    /// A range of word indices that contains every write since it was last taken.
    modified: Mutex<Option<Range<usize>>>,
}

impl SharedBuffer {
    /// Allocates `word_count` zeros. Returns `None` if the host is out of memory.
    pub fn allocate_zeroed(word_count: usize) -> Option<Self> {
        let words = bytemuck::try_zeroed_vec(word_count).ok()?;
        Some(Self(Arc::new(Storage { words, ..Storage::default() })))
    }

    pub fn from_words(words: Vec<u32>) -> Self {
        let words = words.into_iter().map(AtomicU32::new).collect();
        Self(Arc::new(Storage { words, ..Storage::default() }))
    }

    #[inline(always)]
    pub fn as_words(&self) -> &[AtomicU32] {
        &self.0.words
    }

    pub fn count_bytes(&self) -> u64 {
        self.as_words().len() as u64 * 4
    }

    pub fn is_same_buffer(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    #[inline(always)]
    pub fn read_word(&self, index: u32) -> u32 {
        self.as_words().get(index as usize).map_or(0, |word| word.load(Relaxed))
    }

    /// Sets lane `n` of each of `outputs` to the word at `indices[n]` plus its element of `distances`.
    /// Each distance is at most the last, and no sum overflows.
    #[inline(never)]
    #[expect(clippy::identity_op, reason = "the first unrolled lane has offset 0")]
    pub fn gather_words<const COUNT: usize>(
        &self,
        indices: &Lanes,
        distances: [u32; COUNT],
        outputs: &mut [Lanes; COUNT],
    ) {
        // The views have one length, so that a lane needs one bounds check.
        let words = self.as_words();
        let length = words.len().saturating_sub(distances[COUNT - 1] as usize);
        let mut views = [words; COUNT];
        for (view, distance) in views.iter_mut().zip(distances) {
            *view = &words[words.len().min(distance as usize)..][..length];
        }
        for first_lane in (0..64).step_by(8) {
            seq_macro::seq!(LANE in 0..8 {
                let lane = first_lane + LANE;
                let index = indices[lane] as usize;
                if index >= length {
                    return self.gather_any_words(indices, &distances, outputs);
                }
                for output in 0..COUNT {
                    outputs[output][lane] = views[output][index].load(Relaxed);
                }
            });
        }
    }

    #[cold]
    fn gather_any_words(&self, indices: &Lanes, distances: &[u32], outputs: &mut [Lanes]) {
        for (output, distance) in outputs.iter_mut().zip(distances) {
            *output = indices.map(|index| self.read_word(index + distance));
        }
    }

    /// Writes the bits of `values` that are set in `mask` for each of `lanes`, in order. Bit 0 is at
    /// the byte offset `offsets[lane]`, plus `word_index` words. No bit may cross into the next word.
    #[inline(never)]
    pub fn scatter_bits(
        &self,
        (offsets, word_index): (&Lanes, usize),
        values: &Lanes,
        mask: u32,
        lanes: LaneMask,
    ) {
        let words = self.as_words().get(word_index..).unwrap_or_default();
        if mask == u32::MAX && lanes == LaneMask::ALL {
            for (offsets, values) in
                offsets.as_chunks::<8>().0.iter().zip(values.as_chunks::<8>().0)
            {
                seq_macro::seq!(LANE in 0..8 {
                    if let Some(word) = words.get(offsets[LANE] as usize / 4) {
                        word.store(values[LANE], Relaxed);
                    }
                });
            }
        } else {
            lanes.for_each_lane(|lane| {
                let shift = offsets[lane] % 4 * 8;
                if let Some(word) = words.get(offsets[lane] as usize / 4) {
                    replace_bits(word, values[lane] << shift, mask << shift);
                }
            });
        }
    }

    /// Replaces the bits of word `index` that are set in `mask` with those of `value`.
    #[inline(always)]
    pub fn write_bits(&self, index: u32, value: u32, mask: u32) {
        if let Some(word) = self.as_words().get(index as usize) {
            replace_bits(word, value, mask);
        }
    }

    /// Returns the words of `range` that are inside the buffer.
    pub fn read_words(&self, range: Range<usize>) -> Vec<u32> {
        let words = self.as_words().get(range.start..).unwrap_or_default();
        words.iter().take(range.len()).map(|word| word.load(Relaxed)).collect()
    }

    /// Writes `values` from word `first_index` on, without marking them as modified.
    pub fn write_words(&self, first_index: usize, values: &[u32]) {
        let words = self.as_words().get(first_index..).unwrap_or_default();
        words.iter().zip(values).for_each(|(word, &value)| word.store(value, Relaxed));
    }

    /// Returns a range of word indices that contains all that were marked since the last call.
    pub fn take_modified_range(&self) -> Option<Range<usize>> {
        self.0.modified.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

#[inline(always)]
fn replace_bits(word: &AtomicU32, value: u32, mask: u32) {
    word.store(word.load(Relaxed) & !mask | value & mask, Relaxed);
}

impl PartialEq for SharedBuffer {
    fn eq(&self, other: &Self) -> bool {
        let load_word = |word: &AtomicU32| word.load(Relaxed);
        self.as_words().iter().map(load_word).eq(other.as_words().iter().map(load_word))
    }
}

impl Eq for SharedBuffer {}

impl fmt::Debug for SharedBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SharedBuffer({} bytes)", self.count_bytes())
    }
}

/// A byte offset in a buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Address {
    pub buffer: SharedBuffer,
    pub offset: u32,
}

impl Address {
    /// Returns the number of bytes from this address to the end of its buffer.
    pub fn count_remaining_bytes(&self) -> u64 {
        self.buffer.count_bytes().saturating_sub(self.offset.into())
    }

    /// Returns up to `word_count` words from this address, which is rounded down to a word.
    pub fn read_words(&self, word_count: usize) -> Vec<u32> {
        let first_index = self.offset as usize / 4;
        self.buffer.read_words(first_index..first_index.saturating_add(word_count))
    }

    /// Returns up to `byte_count` bytes from this address.
    pub fn read_bytes(&self, byte_count: usize) -> Vec<u8> {
        let padding = self.offset as usize % 4;
        let words = self.read_words((padding + byte_count).div_ceil(4));
        let mut bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        bytes.truncate(padding + byte_count);
        bytes.drain(..padding.min(bytes.len()));
        bytes
    }

    /// Writes `bytes` at this address, and marks them as modified.
    pub fn write_bytes(&self, bytes: &[u8]) {
        let head_length = ((4 - self.offset as usize % 4) % 4).min(bytes.len());
        let (words, _) = bytes[head_length..].as_chunks::<4>();
        let values: Vec<_> = words.iter().copied().map(u32::from_le_bytes).collect();
        self.buffer.write_words((self.offset as usize).div_ceil(4), &values);
        for index in (0..head_length).chain(head_length + 4 * words.len()..bytes.len()) {
            let offset = self.offset.saturating_add(index as u32);
            let shift = offset % 4 * 8;
            self.buffer.write_bits(offset / 4, u32::from(bytes[index]) << shift, 0xff << shift);
        }
        self.mark_modified(bytes.len() as u64);
    }

    /// Records that any of the `byte_count` bytes from this address may have changed.
    pub fn mark_modified(&self, byte_count: u64) {
        let byte_count = byte_count.min(self.count_remaining_bytes()) as usize;
        if byte_count == 0 {
            return;
        }
        let offset = self.offset as usize;
        let (start, end) = (offset / 4, (offset + byte_count).div_ceil(4));
        let mut modified = self.buffer.0.modified.lock().unwrap_or_else(PoisonError::into_inner);
        let previous = modified.take().unwrap_or(start..end);
        *modified = Some(previous.start.min(start)..previous.end.max(end));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accesses_unaligned_bytes_up_to_the_end_of_the_buffer() {
        let buffer = SharedBuffer::from_words(vec![u32::MAX; 4]);
        let address = Address { buffer: buffer.clone(), offset: 3 };
        address.write_bytes(&[1, 2, 3, 4, 5, 6]);
        assert_eq!(buffer.read_words(0..9), [0x01ff_ffff, 0x0504_0302, 0xffff_ff06, u32::MAX]);
        assert_eq!(buffer.take_modified_range(), Some(0..3));
        assert_eq!(address.read_bytes(7), [1, 2, 3, 4, 5, 6, 0xff]);
        assert_eq!(address.read_bytes(99).len(), 13);
        assert!(Address { buffer, offset: 17 }.read_bytes(4).is_empty());
    }
}
