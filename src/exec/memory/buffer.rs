//! Contiguous, strided, gather and scatter access to one buffer of guest memory.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::Simd;

use super::shared_copy::copy_shared_words;
use super::strided_range::StridedRange;
use crate::exec::simd::{AlignedLanes, LaneVector, Lanes};
use crate::lane_mask::LaneMask;

/// The lane count up to which a gather is faster on the active lanes alone than on all 64.
const MAX_SPARSE_LANES: u32 = 20;

/// The words of one buffer.
#[derive(Clone, Copy)]
pub enum BufferView<'a> {
    /// Only the current thread accesses the words, so they can be moved as plain vectors.
    Private(&'a [Cell<u32>]),
    /// Other threads access the words concurrently.
    Shared(&'a [AtomicU32]),
}

/// A word of guest memory.
trait MemoryWord {
    fn read_value(&self) -> u32;
    fn write_value(&self, value: u32);
    /// Atomically replaces the value with the result of `update`, and returns the old value.
    fn update_value(&self, update: impl Fn(u32) -> u32) -> u32;
}

impl MemoryWord for Cell<u32> {
    #[inline(always)]
    fn read_value(&self) -> u32 {
        self.get()
    }

    #[inline(always)]
    fn write_value(&self, value: u32) {
        self.set(value);
    }

    #[inline(always)]
    fn update_value(&self, update: impl Fn(u32) -> u32) -> u32 {
        self.replace(update(self.get()))
    }
}

impl MemoryWord for AtomicU32 {
    #[inline(always)]
    fn read_value(&self) -> u32 {
        self.load(Relaxed)
    }

    #[inline(always)]
    fn write_value(&self, value: u32) {
        self.store(value, Relaxed);
    }

    #[inline(always)]
    fn update_value(&self, update: impl Fn(u32) -> u32) -> u32 {
        self.update(Relaxed, Relaxed, update)
    }
}

/// Evaluates `$body` with the slice of either variant of a [`BufferView`].
macro_rules! with_words {
    ($view:expr, |$words:ident| $body:expr) => {
        match $view {
            BufferView::Private($words) => $body,
            BufferView::Shared($words) => $body,
        }
    };
}

impl<'a> BufferView<'a> {
    pub fn from_private(words: &'a mut [u32]) -> Self {
        Self::Private(Cell::from_mut(words).as_slice_of_cells())
    }

    /// Returns the host address of the first word, with its provenance exposed, and the word count.
    pub fn expose_address(self) -> (usize, usize) {
        with_words!(self, |words| (words.as_ptr().expose_provenance(), words.len()))
    }

    #[inline(always)]
    pub fn read_word(self, index: u32) -> u32 {
        with_words!(self, |words| words[index as usize].read_value())
    }

    pub fn write_word(self, index: u32, value: u32) {
        with_words!(self, |words| words[index as usize].write_value(value))
    }

    /// Calls `convert` on the `N` words from index `start`. Words past the end read as 0.
    ///
    /// Each arm calls `convert` itself, because LLVM would merge the arrays word by word.
    #[inline(always)]
    pub fn read_block<S: Simd, T, const N: usize>(
        self,
        simd: S,
        start: u32,
        convert: impl Fn(&[u32; N]) -> T,
    ) -> T {
        match self {
            Self::Private(words)
                if let Some(block) = words[start as usize..].first_chunk::<N>() =>
            {
                let mut values = AlignedLanes::ZERO;
                for index in 0..N {
                    values[index] = block[index].get();
                }
                convert(&values)
            }
            Self::Shared(words) if let Some(block) = words[start as usize..].first_chunk::<N>() => {
                let mut values = AlignedLanes::ZERO;
                copy_shared_words(simd, block, AtomicU32::from_mut_slice(&mut values[..]));
                convert(&values)
            }
            _ => convert(&self.read_padded_block(start)),
        }
    }

    /// Reads the `N` words from index `start` one at a time. Words past the end read as 0.
    #[inline(never)]
    pub fn read_padded_block<const N: usize>(self, start: u32) -> [u32; N] {
        with_words!(self, |words| std::array::from_fn(|index| {
            words.get(start as usize + index).map_or(0, MemoryWord::read_value)
        }))
    }

    /// Reads one word for each lane of `range`, whose stride must be 0 or 1.
    #[inline(always)]
    pub fn read_contiguous<S: Simd>(self, simd: S, range: StridedRange) -> LaneVector<S> {
        match range.stride {
            0 => LaneVector::splat(simd, self.read_word(range.start)),
            _ => self.read_block(
                simd,
                range.start,
                #[inline(always)]
                |words| LaneVector::load(simd, words),
            ),
        }
    }

    /// Reads an element of `word_count` words for each lane of `range` into `components`. The range
    /// must be in bounds for all 64 lanes.
    #[inline(always)]
    pub fn read_strided<S: Simd>(
        self,
        simd: S,
        range: StridedRange,
        word_count: u32,
        components: &mut [AlignedLanes; 4],
    ) {
        macro_rules! read_vector {
            ($index:literal) => {
                self.read_contiguous(
                    simd,
                    StridedRange { start: range.start + 64 * $index, stride: 1 },
                )
            };
        }
        let [x, y, z, w] = components;
        match range.stride {
            1 => read_vector!(0).store(x),
            2 => {
                let [even, odd] = read_vector!(0).deinterleave(read_vector!(1));
                even.store(x);
                odd.store(y);
            }
            4 => {
                let low = read_vector!(0).deinterleave(read_vector!(1));
                let high = read_vector!(2).deinterleave(read_vector!(3));
                for (parity, [first, second]) in [[x, z], [y, w]].into_iter().enumerate() {
                    let [even, odd] = low[parity].deinterleave(high[parity]);
                    even.store(first);
                    odd.store(second);
                }
            }
            stride => {
                let indices = LaneVector::splat(simd, 0)
                    .map_lanes(|_, lane| range.get_offset(lane as usize))
                    .to_array();
                for (word_offset, component) in (0..word_count).zip([x, y, z, w]) {
                    match stride {
                        0 => LaneVector::splat(simd, self.read_word(range.start + word_offset))
                            .store(component),
                        _ => self
                            .gather_words(simd, &indices, word_offset, LaneMask::ALL)
                            .store(component),
                    }
                }
            }
        }
    }

    /// Writes an element of four words for each of the 64 lanes, contiguously from index `start`.
    #[inline(always)]
    pub fn write_interleaved<S: Simd>(self, simd: S, start: u32, [x, y, z, w]: [LaneVector<S>; 4]) {
        let (xz, yw) = (x.interleave(z), y.interleave(w));
        let halves = [xz[0].interleave(yw[0]), xz[1].interleave(yw[1])];
        for (start, vector) in (start..).step_by(64).zip(halves.as_flattened()) {
            let range = StridedRange { start, stride: 1 };
            self.write_strided(simd, range, &vector.to_array(), LaneMask::ALL);
        }
    }

    /// Writes `values` for `lanes` to `range`, which must be in bounds for all 64 lanes.
    #[inline(always)]
    pub fn write_strided<S: Simd>(
        self,
        simd: S,
        range: StridedRange,
        values: &Lanes,
        lanes: LaneMask,
    ) {
        let values = LaneVector::load(simd, values);
        match self {
            Self::Private(words) if range.stride == 1 => {
                let merged = if lanes == LaneMask::ALL {
                    values.to_array()
                } else {
                    values.select(lanes, self.read_contiguous(simd, range)).to_array()
                };
                let block = &words[range.start as usize..][..64];
                for lane in 0..64 {
                    block[lane].set(merged[lane]);
                }
            }
            Self::Shared(words)
                if (range.stride, lanes) == (1, LaneMask::ALL)
                    && let Some(block) = words[range.start as usize..].first_chunk::<64>() =>
            {
                let mut values = values.to_array();
                copy_shared_words(simd, AtomicU32::from_mut_slice(&mut values[..]), block)
            }
            _ => self.write_each_lane(range, &values.to_array(), lanes),
        }
    }

    #[inline(never)]
    fn write_each_lane(self, range: StridedRange, values: &Lanes, lanes: LaneMask) {
        with_words!(self, |words| match words[range.start as usize..].first_chunk::<64>() {
            Some(block) if range.stride == 1 => {
                lanes.for_each_lane(|lane| block[lane].write_value(values[lane]))
            }
            _ => lanes.for_each_lane(|lane| {
                words[range.get_offset(lane) as usize].write_value(values[lane])
            }),
        });
    }

    /// Reads the word at `indices[lane] + word_offset` for each of `lanes`. The values of the other
    /// lanes are unspecified.
    #[inline(always)]
    pub fn gather_words<S: Simd>(
        self,
        simd: S,
        indices: &Lanes,
        word_offset: u32,
        lanes: LaneMask,
    ) -> LaneVector<S> {
        let mut values = AlignedLanes::ZERO;
        let valid_indices =
            LaneVector::load(simd, indices).select(lanes, LaneVector::splat(simd, 0)).to_array();
        let read_lanes = if lanes.count_lanes() > MAX_SPARSE_LANES { LaneMask::ALL } else { lanes };
        with_words!(self, |words| {
            let words = &words[word_offset as usize..];
            read_lanes.for_each_lane(|lane| {
                values[lane] = words[valid_indices[lane] as usize].read_value()
            });
        });
        LaneVector::load(simd, &values)
    }

    /// Writes `values[lane]` to the word at `indices[lane] + word_offset` for each of `lanes`. If
    /// several lanes write one word, the highest lane wins.
    #[inline(always)]
    pub fn scatter_words(self, indices: &Lanes, word_offset: u32, values: &Lanes, lanes: LaneMask) {
        with_words!(self, |words| lanes.for_each_lane(|lane| {
            words[(indices[lane] + word_offset) as usize].write_value(values[lane])
        }));
    }

    /// For each of `lanes` in ascending order, clears the bits `clear_bits[lane]` of the word at
    /// `indices[lane]`, then sets the bits `set_bits[lane]`.
    ///
    /// Adjacent lanes that share a word update it together, and need no atomic operation if they
    /// overwrite all of it.
    #[inline(always)]
    pub fn write_bits<S: Simd>(
        self,
        simd: S,
        indices: &Lanes,
        [clear_bits, set_bits]: [&Lanes; 2],
        lanes: LaneMask,
    ) {
        const ALL_BUT_FIRST_IN_QUAD: LaneMask = LaneMask(0xeeee_eeee_eeee_eeee);
        let repeated = LaneVector::load(simd, indices).find_repeated_lanes();
        let merged = repeated & lanes & lanes << 1 & ALL_BUT_FIRST_IN_QUAD;
        let mut clear_bits = LaneVector::load(simd, clear_bits);
        let mut set_bits = LaneVector::load(simd, set_bits);
        // A prefix scan within each quad: merge the previous lane, then the two lanes before that.
        for distance in [1, 2] {
            let (merged, previous_clear, previous_set) = match distance {
                1 => (merged, clear_bits.rotate_lanes::<15>(), set_bits.rotate_lanes::<15>()),
                _ => (
                    merged & merged << 1,
                    clear_bits.rotate_lanes::<14>(),
                    set_bits.rotate_lanes::<14>(),
                ),
            };
            let own_clear = clear_bits.to_array();
            set_bits = previous_set
                .zip_lanes(&own_clear, &set_bits.to_array(), |old, clear, set| old & !clear | set)
                .select(merged, set_bits);
            clear_bits = previous_clear
                .zip_lanes(&own_clear, &own_clear, |previous, own, _| previous | own)
                .select(merged, clear_bits);
        }
        let (clear_bits, set_bits) = (clear_bits.to_array(), set_bits.to_array());
        with_words!(self, |words| for lane in (lanes & !(merged >> 1)).iter() {
            let word = &words[indices[lane] as usize];
            match clear_bits[lane] {
                u32::MAX => word.write_value(set_bits[lane]),
                clear => drop(word.update_value(|old| old & !clear | set_bits[lane])),
            }
        });
    }

    /// For each of `lanes` in ascending order, atomically replaces the word at `indices[lane]` with
    /// `update(old_value, lane)`. Returns the old values.
    #[inline(always)]
    pub fn update_words(
        self,
        indices: &Lanes,
        lanes: LaneMask,
        update: impl Fn(u32, usize) -> u32,
    ) -> AlignedLanes {
        let mut old_values = AlignedLanes::ZERO;
        with_words!(self, |words| lanes.for_each_lane(|lane| {
            old_values[lane] = words[indices[lane] as usize].update_value(|old| update(old, lane))
        }));
        old_values
    }
}
