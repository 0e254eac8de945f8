//! The 64 lanes of a wavefront in the host's vector registers.
//!
//! Mask operations use explicit SIMD. Arithmetic is a plain loop over the lanes, which LLVM
//! vectorises for the SIMD level of the caller, so each opcode's semantics are written once.

use std::ops::{Deref, DerefMut};

use fearless_simd::{Level, Select, Simd, SimdBase, SimdMask, mask32x16, u32x16};

use super::options::SimdLevel;
use crate::lane_mask::LaneMask;
pub use crate::lane_mask::Lanes;
use crate::semantics::{ComparisonVisitor, FunctionVisitor};
use crate::vectorize::vectorize;

/// The index of each lane.
pub const LANE_INDICES: Lanes = {
    let mut indices = [0; 64];
    let mut lane = 0;
    while lane < 64 {
        indices[lane] = lane as u32;
        lane += 1;
    }
    indices
};

impl SimdLevel {
    /// Returns the levels that the host supports, lowest first.
    pub fn available() -> impl Iterator<Item = SimdLevel> {
        [Self::Baseline, Self::Avx2, Self::Avx512]
            .into_iter()
            .filter(|&level| detect_level(level).is_some())
    }
}

/// Returns the token for `level`, or `None` if the host does not support it.
pub fn detect_level(level: SimdLevel) -> Option<Level> {
    match level {
        SimdLevel::Baseline => Some(Level::baseline()),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        SimdLevel::Avx2 => Level::new().as_avx2().map(Level::Avx2),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        SimdLevel::Avx512 => match Level::new().as_avx512() {
            Some(simd) => Some(Level::Avx512(simd)),
            // Before Ice Lake, only compiled code uses AVX-512.
            None => detect_level(SimdLevel::Avx2).filter(|_| has_avx512_foundation()),
        },
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        _ => None,
    }
}

/// Returns whether the host has the parts of AVX-512 that Skylake introduced.
pub fn has_avx512_foundation() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512cd"),
        _ => false,
    }
}

/// A computation that is compiled once for each SIMD level.
pub trait SimdTask {
    type Output;

    /// An implementation must be `#[inline(always)]` to be compiled with the features of `S`.
    fn run_with_simd<S: Simd>(self, simd: S) -> Self::Output;
}

/// Runs the copy of `task` that was compiled for `level`.
#[inline(never)]
pub fn dispatch_task<T: SimdTask>(level: Level, task: T) -> T::Output {
    vectorize!(level, simd => task.run_with_simd(simd))
}

/// An array of words that is aligned to a cache line, because a vector that straddles two lines is
/// slow to store and reload.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct AlignedLanes<const N: usize = 64>(pub [u32; N]);

impl<const N: usize> AlignedLanes<N> {
    pub const ZERO: Self = Self([0; N]);
}

impl<const N: usize> Deref for AlignedLanes<N> {
    type Target = [u32; N];

    #[inline(always)]
    fn deref(&self) -> &[u32; N] {
        &self.0
    }
}

impl<const N: usize> DerefMut for AlignedLanes<N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32; N] {
        &mut self.0
    }
}

/// One word for each of 64 lanes, as four host vectors.
#[derive(Clone, Copy)]
pub struct LaneVector<S: Simd>([u32x16<S>; 4]);

/// Evaluates an expression for each quarter of a [`LaneVector`], without a closure to inline.
macro_rules! map_quarters {
    ($quarter:ident => $value:expr) => {
        seq_macro::seq!(INDEX in 0..4 { [#({ let $quarter = INDEX; $value },)*] })
    };
}

impl<S: Simd> LaneVector<S> {
    #[inline(always)]
    fn get_simd(self) -> S {
        self.0[0].simd
    }

    #[inline(always)]
    pub fn splat(simd: S, value: u32) -> Self {
        Self([u32x16::splat(simd, value); 4])
    }

    #[inline(always)]
    pub fn load(simd: S, source: &Lanes) -> Self {
        let (quarters, _) = source.as_chunks::<16>();
        Self(map_quarters!(quarter => u32x16::load_array_ref(simd, &quarters[quarter])))
    }

    #[inline(always)]
    pub fn store(self, destination: &mut Lanes) {
        let (quarters, _) = destination.as_chunks_mut::<16>();
        map_quarters!(quarter => self.0[quarter].store_array(&mut quarters[quarter]));
    }

    /// Stores only the lanes of `mask`.
    #[inline(always)]
    pub fn store_masked(self, destination: &mut Lanes, mask: LaneMask) {
        self.select(mask, Self::load(self.get_simd(), destination)).store(destination);
    }

    /// Stores only the lanes of `mask`, with a plain store if it is full. A masked store is slower
    /// to reload.
    #[inline(always)]
    pub fn store_mostly_unmasked(self, destination: &mut Lanes, mask: LaneMask) {
        if mask == LaneMask::ALL {
            self.store(destination)
        } else {
            self.store_masked(destination, mask)
        }
    }

    #[inline(always)]
    pub fn to_array(self) -> AlignedLanes {
        let mut array = AlignedLanes::ZERO;
        self.store(&mut array);
        array
    }

    /// Returns `self` in the lanes of `mask`, and `other` in the remaining lanes.
    #[inline(always)]
    pub fn select(self, mask: LaneMask, other: Self) -> Self {
        Self(map_quarters!(quarter => {
            let mask = mask32x16::from_bitmask(self.get_simd(), mask.0 >> (16 * quarter));
            mask.select(self.0[quarter], other.0[quarter])
        }))
    }

    /// Rotates the lanes upwards by `16 - OFFSET` positions.
    #[inline(always)]
    pub fn rotate_lanes<const OFFSET: usize>(self) -> Self {
        Self(map_quarters!(quarter => self.0[(quarter + 3) % 4].slide::<OFFSET>(self.0[quarter])))
    }

    /// Returns the lanes whose value equals that of the previous lane. Lane 0 is compared with
    /// lane 63.
    #[inline(always)]
    pub fn find_repeated_lanes(self) -> LaneMask {
        let previous_values = self.rotate_lanes::<15>().to_array();
        self.compare_lanes(&previous_values, |value, previous| value == previous)
    }

    /// Returns the even lanes and the odd lanes of the concatenation of `self` and `next`.
    #[inline(always)]
    pub fn deinterleave(self, next: Self) -> [Self; 2] {
        let halves = [self.0, next.0];
        let [(a, b), (c, d), (e, f), (g, h)] = map_quarters!(quarter => {
            let (pairs, _) = halves[quarter / 2].as_chunks::<2>();
            pairs[quarter % 2][0].deinterleave(pairs[quarter % 2][1])
        });
        [Self([a, c, e, g]), Self([b, d, f, h])]
    }

    /// Returns the 128 values that alternate between the lanes of `self` and of `other`.
    #[inline(always)]
    pub fn interleave(self, other: Self) -> [Self; 2] {
        let [(a, b), (c, d), (e, f), (g, h)] =
            map_quarters!(quarter => self.0[quarter].interleave(other.0[quarter]));
        [Self([a, b, c, d]), Self([e, f, g, h])]
    }

    /// Returns whether all of `lanes` are zero.
    #[inline(always)]
    pub fn is_zero_in(self, lanes: LaneMask) -> bool {
        let [a, b, c, d] = self.select(lanes, Self::splat(self.get_simd(), 0)).0;
        ((a | b) | (c | d)).simd_eq(0).all_true()
    }

    /// Applies `function` to each lane of `self`, `second` and `third`.
    #[inline(always)]
    pub fn zip_lanes(
        self,
        second: &Lanes,
        third: &Lanes,
        function: impl Fn(u32, u32, u32) -> u32,
    ) -> Self {
        let (first, mut results) = (self.to_array(), AlignedLanes::ZERO);
        for lane in 0..64 {
            results[lane] = function(first[lane], second[lane], third[lane]);
        }
        Self::load(self.get_simd(), &results)
    }

    /// Applies `function` to the value and the index of each lane.
    #[inline(always)]
    pub fn map_lanes(self, function: impl Fn(u32, u32) -> u32) -> Self {
        self.zip_lanes(&LANE_INDICES, &LANE_INDICES, |value, lane, _| function(value, lane))
    }

    #[inline(always)]
    fn compare_quarters(
        self,
        other: &Lanes,
        predicate: impl Fn(u32, u32) -> bool,
    ) -> [mask32x16<S>; 4] {
        let results =
            self.zip_lanes(other, other, |a, b, _| u32::from(predicate(a, b)).wrapping_neg());
        map_quarters!(quarter => results.0[quarter].simd_eq(u32::MAX))
    }

    /// Returns the lanes in which `predicate` holds for `self` and `other`.
    #[inline(always)]
    pub fn compare_lanes(self, other: &Lanes, predicate: impl Fn(u32, u32) -> bool) -> LaneMask {
        let masks = self.compare_quarters(other, predicate);
        let [a, b, c, d] = map_quarters!(quarter => masks[quarter].to_bitmask() << (16 * quarter));
        // If the quarters are combined in order, LLVM moves the first two through vector registers.
        LaneMask((a | c) | (b | d))
    }

    /// Returns the lanes whose value satisfies `predicate`.
    #[inline(always)]
    pub fn find_lanes(self, predicate: impl Fn(u32) -> bool) -> LaneMask {
        self.compare_lanes(&LANE_INDICES, |value, _| predicate(value))
    }
}

/// Evaluates an ALU function on three vector operands.
pub struct ApplyVisitor<'a, S: Simd>(pub LaneVector<S>, pub &'a Lanes, pub &'a Lanes);

impl<S: Simd> FunctionVisitor for ApplyVisitor<'_, S> {
    type Output = LaneVector<S>;

    #[inline(always)]
    fn visit_body(self, function: impl Fn(u32, u32, u32) -> u32) -> LaneVector<S> {
        self.0.zip_lanes(self.1, self.2, function)
    }
}

/// Evaluates a comparison of two vector operands into a lane mask.
pub struct CompareVisitor<'a, S: Simd>(pub LaneVector<S>, pub &'a Lanes);

impl<S: Simd> ComparisonVisitor for CompareVisitor<'_, S> {
    type Output = LaneMask;

    #[inline(always)]
    fn visit_body(self, predicate: impl Fn(u32, u32) -> bool) -> LaneMask {
        self.0.compare_lanes(self.1, predicate)
    }
}

/// Evaluates a comparison and selects between two vectors, keeping the mask in the vector unit.
pub struct CompareSelectVisitor<'a, S: Simd> {
    pub operands: (LaneVector<S>, &'a Lanes),
    pub if_true: &'a Lanes,
    pub if_false: &'a Lanes,
}

impl<S: Simd> ComparisonVisitor for CompareSelectVisitor<'_, S> {
    type Output = LaneVector<S>;

    #[inline(always)]
    fn visit_body(self, predicate: impl Fn(u32, u32) -> bool) -> LaneVector<S> {
        let (left, right) = self.operands;
        let masks = left.compare_quarters(right, predicate);
        let if_true = LaneVector::load(left.get_simd(), self.if_true);
        let if_false = LaneVector::load(left.get_simd(), self.if_false);
        LaneVector(
            map_quarters!(quarter => masks[quarter].select(if_true.0[quarter], if_false.0[quarter])),
        )
    }
}
