//! The vector registers of a wavefront. Each holds one word for each of 64 lanes.

use std::cell::RefCell;
use std::ops::{Index, IndexMut, Range};

use super::simd::Lanes;
use crate::lane_mask::{LaneMask, iter_set_bits};

/// A power of two, so that indexing needs no bounds check.
const REGISTER_COUNT: usize = 4096;

/// The index of a vector register: a GPR channel, a pixel parameter, a temporary or a constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(pub u16);

impl VReg {
    /// The number of GPRs that an instruction can address.
    pub const GPR_COUNT: u32 = 128;
    /// The number of pixel parameters that an instruction can address.
    pub const PARAMETER_COUNT: u32 = 33;
    const FIRST_PARAMETER: u32 = Self::GPR_COUNT * 4;
    /// The first of the four words that the last returning RAT operation produced.
    pub const RAT_RETURN: VReg = VReg(1020);
    /// The registers that an engine allocates to values within one ALU clause.
    pub const TEMPORARIES: Range<u16> = 1024..2048;
    /// The read-only registers, each of which holds one constant in every lane.
    pub const CONSTANTS: Range<u16> = 2048..REGISTER_COUNT as u16;

    pub fn from_gpr(gpr: u32, channel: u32) -> Self {
        Self((gpr % Self::GPR_COUNT * 4 + channel % 4) as u16)
    }

    /// Returns the register for one channel of a pixel parameter. `term` is 0 for the value at the
    /// triangle's first vertex, and 1 or 2 for the difference to its second or third vertex.
    pub fn from_parameter(parameter: u32, term: u32, channel: u32) -> Self {
        Self((Self::FIRST_PARAMETER + (parameter * 3 + term) * 4 + channel) as u16)
    }

    /// Returns an index into a [`RegisterFile`] that is always in bounds.
    #[inline(always)]
    pub fn to_index(self) -> usize {
        usize::from(self.0) % REGISTER_COUNT
    }

    pub fn is_gpr(self) -> bool {
        u32::from(self.0) < Self::FIRST_PARAMETER
    }

    pub fn is_temporary(self) -> bool {
        Self::TEMPORARIES.contains(&self.0)
    }

    /// Returns the name of a GPR channel, such as `R3.x`.
    pub fn format_gpr(self) -> String {
        format!("R{}.{}", self.0 / 4, char::from(b"xyzw"[self.get_channel() as usize]))
    }

    pub fn get_channel(self) -> u32 {
        u32::from(self.0) % 4
    }
}

/// Owns the memory of one [`RegisterFile`].
pub struct RegisterStorage {
    words: Vec<u32>,
}

thread_local! {
    /// The memory of earlier launches. Allocating and clearing it takes longer than a short launch.
    static UNUSED_STORAGE: RefCell<Vec<Vec<u32>>> = const { RefCell::new(Vec::new()) };
}

impl Drop for RegisterStorage {
    fn drop(&mut self) {
        UNUSED_STORAGE.with_borrow_mut(|unused| {
            if unused.len() < Self::MAX_UNUSED_COUNT {
                unused.push(std::mem::take(&mut self.words));
            }
        });
    }
}

impl RegisterStorage {
    const CACHE_LINE_WORDS: usize = 16;
    /// The wavefronts of the largest work-group of most chips.
    const MAX_UNUSED_COUNT: usize = 16;

    /// Returns registers that are 0, except for GPRs, temporaries and constants. The content of those is
    /// unspecified, as it is for every wavefront that reuses the storage.
    pub fn new() -> Self {
        let Some(words) = UNUSED_STORAGE.with_borrow_mut(Vec::pop) else {
            return Self { words: vec![0; REGISTER_COUNT * 64 + Self::CACHE_LINE_WORDS] };
        };
        let mut storage = Self { words };
        storage.as_register_file().0
            [VReg::FIRST_PARAMETER as usize..VReg::TEMPORARIES.start.into()]
            .as_flattened_mut()
            .fill(0);
        storage
    }

    /// Returns the registers, aligned to a cache line.
    pub fn as_register_file(&mut self) -> RegisterFile<'_> {
        let padding = self.words.as_ptr().align_offset(Self::CACHE_LINE_WORDS * 4);
        let (registers, _) = self.words[padding.min(Self::CACHE_LINE_WORDS)..].as_chunks_mut();
        RegisterFile(registers.first_chunk_mut().expect("the storage holds every register"))
    }
}

/// All vector registers of one wavefront.
pub struct RegisterFile<'a>(&'a mut [Lanes; REGISTER_COUNT]);

impl RegisterFile<'_> {
    /// Returns a copy of the reference, which LLVM can keep in a host register.
    #[inline(always)]
    pub fn reborrow(&mut self) -> RegisterFile<'_> {
        RegisterFile(self.0)
    }

    pub fn as_mut_ptr(&mut self) -> *mut Lanes {
        self.0.as_mut_ptr()
    }

    /// Returns channel `select` of `gpr` for 0 to 3, the constant 1.0 for 5, and otherwise 0.
    #[inline]
    pub fn select_channel(&self, gpr: u32, select: u32) -> &Lanes {
        match select {
            0..4 => &self[VReg::from_gpr(gpr, select)],
            4 | 6.. => &[0; 64],
            5 => const { &[1f32.to_bits(); 64] },
        }
    }

    /// Writes `lanes` of four consecutive registers. Each of `selects` chooses one of `components` with 0
    /// to 3, the constant 0.0 with 4, 1.0 with 5, and otherwise leaves its register unchanged.
    pub fn write_swizzled(
        &mut self,
        first_register: VReg,
        selects: [u32; 4],
        components: &[Lanes; 4],
        lanes: LaneMask,
    ) {
        self.write_swizzled_with(
            first_register,
            selects,
            components.each_ref(),
            |register, values| {
                lanes.for_each_lane(|lane| register[lane] = values[lane]);
            },
        );
    }

    /// Like [`Self::write_swizzled`], but calls `write_register` with each register and its new values.
    #[inline(always)]
    pub fn write_swizzled_with(
        &mut self,
        first_register: VReg,
        selects: [u32; 4],
        components: [&Lanes; 4],
        write_register: impl Fn(&mut Lanes, &Lanes),
    ) {
        for (index, select) in (first_register.0..).zip(selects) {
            let values = match select as usize {
                component @ 0..4 => components[component],
                4 => &[0; 64],
                5 => const { &[1f32.to_bits(); 64] },
                _ => continue,
            };
            write_register(&mut self[VReg(index)], values);
        }
    }

    /// Returns one lane of four consecutive registers, starting at `first_register`.
    pub fn read_vec4(&self, first_register: VReg, lane: usize) -> [u32; 4] {
        [0, 1, 2, 3].map(|index| self[VReg(first_register.0 + index)][lane])
    }

    /// Writes `words` to one lane of four consecutive registers, starting at `first_register`.
    #[inline]
    pub fn write_vec4(&mut self, first_register: VReg, lane: usize, words: [u32; 4]) {
        (first_register.0..).zip(words).for_each(|(index, word)| self[VReg(index)][lane] = word);
    }
}

impl Index<VReg> for RegisterFile<'_> {
    type Output = Lanes;

    #[inline(always)]
    fn index(&self, register: VReg) -> &Lanes {
        &self.0[register.to_index()]
    }
}

impl IndexMut<VReg> for RegisterFile<'_> {
    #[inline(always)]
    fn index_mut(&mut self, register: VReg) -> &mut Lanes {
        &mut self.0[register.to_index()]
    }
}

/// Describes a vector in which each lane has the value of lane 0, plus `stride` times its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AffineForm {
    pub stride: u32,
    /// The number of low bits that are 0 in lane 0.
    pub alignment: u32,
}

impl AffineForm {
    /// Returns the vector that starts at `base` and increases by `stride`.
    #[inline(always)]
    pub fn expand_lanes(base: u32, stride: u32) -> Lanes {
        std::array::from_fn(|lane| base.wrapping_add(stride.wrapping_mul(lane as u32)))
    }

    /// Returns whether `values` have the form in `lanes`.
    pub fn matches_lanes(self, values: &Lanes, lanes: LaneMask) -> bool {
        let expected = Self::expand_lanes(values[0], self.stride);
        values[0].trailing_zeros() >= self.alignment
            && (expected == *values || lanes.iter().all(|lane| values[lane] == expected[lane]))
    }
}

/// A set of GPR channels. Other vector registers are never members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GprSet([u64; 8]);

impl FromIterator<VReg> for GprSet {
    fn from_iter<I: IntoIterator<Item = VReg>>(registers: I) -> Self {
        let mut set = Self::default();
        registers.into_iter().for_each(|register| set.insert(register));
        set
    }
}

impl GprSet {
    pub const ALL: GprSet = GprSet([u64::MAX; 8]);

    pub fn insert(&mut self, register: VReg) {
        if register.is_gpr() {
            self.0[usize::from(register.0 / 64)] |= 1 << (register.0 % 64);
        }
    }

    pub fn remove(&mut self, register: VReg) {
        self.0[usize::from(register.0 / 64)] &= !(1 << (register.0 % 64));
    }

    pub fn contains(&self, register: VReg) -> bool {
        register.is_gpr() && self.0[usize::from(register.0 / 64)] >> (register.0 % 64) & 1 != 0
    }

    pub fn extend(&mut self, other: &GprSet) {
        self.0.iter_mut().zip(other.0).for_each(|(bits, other_bits)| *bits |= other_bits);
    }

    pub fn iter(self) -> impl Iterator<Item = VReg> {
        (0..).step_by(64).zip(self.0).flat_map(|(first_index, bits)| {
            iter_set_bits(bits).map(move |bit| VReg(first_index + bit as u16))
        })
    }
}
