//! The unset bits of a work-group's local memory.

use rustc_hash::FxHashMap;

use super::shadow::{Origin, Taint};

#[derive(Default)]
pub struct LocalShadow {
    /// The work-group that owns the memory.
    pub group: Option<u64>,
    /// The unset bits of each word.
    pub unset_bits: Vec<u32>,
    /// The origin of each word to which an unset value was written, by word index.
    origins: FxHashMap<u32, Origin>,
}

impl LocalShadow {
    /// Starts work-group `group`. The first `initialized_count` of its `word_count` words are set.
    pub fn begin_group(&mut self, group: u64, word_count: usize, initialized_count: usize) {
        self.group = Some(group);
        self.origins.clear();
        self.unset_bits.clear();
        self.unset_bits.resize(initialized_count.min(word_count), 0);
        self.unset_bits.resize(word_count, u32::MAX);
    }

    /// Returns the taint of the `mask` bits of word `index`.
    pub fn read_taint(&self, index: u32, mask: u32) -> Taint {
        let bits = self.unset_bits[index as usize] & mask;
        let own_origin = Origin::Local((4 * index + bits.trailing_zeros() % 32 / 8) as u16);
        Taint { bits, origin: self.origins.get(&index).copied().unwrap_or(own_origin) }
    }

    /// Replaces the `mask` bits of word `index` with `taint`, which has no other bits.
    #[inline]
    pub fn write_taint(&mut self, index: u32, mask: u32, taint: Taint) {
        let bits = &mut self.unset_bits[index as usize];
        *bits = *bits & !mask | taint.bits;
        if taint.bits != 0 {
            self.origins.insert(index, taint.origin);
        }
    }
}
