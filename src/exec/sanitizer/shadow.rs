//! The unset bits of vector registers and lane masks.

use std::fmt;

use crate::exec::registers::VReg;
use crate::lane_mask::LaneMask;

/// A power of two that exceeds the index of every vector register and lane mask.
const INDEX_COUNT: usize = 4096;

/// A location that was read before it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Register(VReg),
    /// The byte at this offset of local memory.
    Local(u16),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(register) => f.write_str(&register.format_gpr()),
            Self::Local(offset) => write!(f, "byte {offset} of local memory"),
        }
    }
}

/// The unset bits of one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Taint {
    pub bits: u32,
    /// One of the locations on which those bits depend. It is meaningless if `bits` is 0.
    pub origin: Origin,
}

impl Taint {
    pub const NONE: Self = Self { bits: 0, origin: Origin::Local(0) };

    /// Returns the union of the bits of `taints`, with the origin of the first that has any.
    pub fn merge_all(taints: impl IntoIterator<Item = Self>) -> Self {
        taints.into_iter().fold(Self::NONE, |merged, taint| Self {
            bits: merged.bits | taint.bits,
            origin: if merged.bits == 0 { taint.origin } else { merged.origin },
        })
    }

    pub fn with_bits(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    /// Makes every bit unset if any is.
    pub fn widen_to_word(self) -> Self {
        self.with_bits(if self.bits == 0 { 0 } else { u32::MAX })
    }
}

/// The taint of each lane of one vector.
#[derive(Clone)]
pub struct ShadowVector {
    /// The lanes that have an unset bit.
    pub lanes: LaneMask,
    /// Valid only in `lanes`.
    taints: [Taint; 64],
}

impl ShadowVector {
    pub const CLEAN: Self = Self { lanes: LaneMask::NONE, taints: [Taint::NONE; 64] };

    /// Calls `compute_taint` for each of `lanes`. The other lanes are clean.
    pub fn from_fn(lanes: LaneMask, mut compute_taint: impl FnMut(usize) -> Taint) -> Self {
        let mut vector = Self::CLEAN;
        for lane in lanes.iter() {
            vector.taints[lane] = compute_taint(lane);
            vector.lanes.0 |= u64::from(vector.taints[lane].bits != 0) << lane;
        }
        vector
    }

    #[inline]
    pub fn get_taint(&self, lane: usize) -> Taint {
        if self.lanes.contains_lane(lane) { self.taints[lane] } else { Taint::NONE }
    }
}

/// A sparse array of shadow vectors, all of which start clean.
pub struct ShadowFile {
    /// For each index, its element of `vectors`. Element 0 is shared, and always clean.
    slots: Box<[u16; INDEX_COUNT]>,
    vectors: Vec<ShadowVector>,
    /// The number of `vectors` that have an unset bit.
    tainted_count: usize,
}

impl Default for ShadowFile {
    fn default() -> Self {
        let vectors = vec![ShadowVector::CLEAN];
        Self { slots: Box::new([0; INDEX_COUNT]), vectors, tainted_count: 0 }
    }
}

impl ShadowFile {
    #[inline]
    pub fn is_clean(&self) -> bool {
        self.tainted_count == 0
    }

    #[inline]
    pub fn get_vector(&self, index: u16) -> &ShadowVector {
        &self.vectors[self.get_slot(index)]
    }

    #[inline]
    fn get_slot(&self, index: u16) -> usize {
        self.slots[usize::from(index) % INDEX_COUNT].into()
    }

    /// Marks `lanes` of vector `index` as written with defined values.
    #[inline]
    pub fn clear_lanes(&mut self, index: u16, lanes: LaneMask) {
        let slot = self.get_slot(index);
        let tainted = &mut self.vectors[slot].lanes;
        if !tainted.is_empty() {
            *tainted &= !lanes;
            self.tainted_count -= usize::from(tainted.is_empty());
        }
    }

    /// Copies `lanes` of `source` to vector `index`.
    pub fn write_lanes(&mut self, index: u16, lanes: LaneMask, source: &ShadowVector) {
        self.clear_lanes(index, lanes);
        let tainted = lanes & source.lanes;
        if tainted.is_empty() {
            return;
        }
        if self.get_slot(index) == 0 {
            self.slots[usize::from(index) % INDEX_COUNT] = self.vectors.len() as u16;
            self.vectors.push(ShadowVector::CLEAN);
        }
        let slot = self.get_slot(index);
        let vector = &mut self.vectors[slot];
        self.tainted_count += usize::from(vector.lanes.is_empty());
        vector.lanes |= tainted;
        tainted.for_each_lane(|lane| vector.taints[lane] = source.taints[lane]);
    }

    #[inline]
    pub fn clear_all(&mut self) {
        if std::mem::take(&mut self.tainted_count) > 0 {
            self.vectors.iter_mut().for_each(|vector| vector.lanes = LaneMask::NONE);
        }
    }
}
