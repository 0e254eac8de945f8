//! A set of the lanes of a wavefront.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, Not, Shl, Shr};

/// One value for each lane of a wavefront.
pub type Lanes = [u32; 64];

/// A set of lanes, in which bit `n` represents lane `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct LaneMask(pub u64);

impl LaneMask {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    /// Returns the mask of lanes `0..lane_count`.
    #[inline]
    pub fn from_count(lane_count: u32) -> Self {
        1u64.checked_shl(lane_count).map_or(Self::ALL, |bit| Self(bit - 1))
    }

    #[inline(always)]
    pub fn from_lane(lane: usize) -> Self {
        Self(1 << lane)
    }

    #[inline(always)]
    pub fn contains_lane(self, lane: usize) -> bool {
        self.0 >> lane & 1 != 0
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    #[inline(always)]
    pub fn count_lanes(self) -> u32 {
        self.0.count_ones()
    }

    /// Returns the lowest lane, or 0 if the mask is empty.
    #[inline(always)]
    pub fn get_first_lane(self) -> usize {
        self.0.trailing_zeros() as usize % 64
    }

    /// Returns the highest lane, or 0 if the mask is empty.
    #[inline(always)]
    pub fn get_last_lane(self) -> usize {
        (self.0 | 1).ilog2() as usize
    }

    /// Returns all four lanes of every quad that has a lane in the mask.
    pub fn expand_to_quads(self) -> Self {
        const FIRST_LANE_OF_EACH_QUAD: u64 = 0x1111_1111_1111_1111;
        let pairs = self.0 | self.0 >> 1;
        Self(((pairs | pairs >> 2) & FIRST_LANE_OF_EACH_QUAD) * 0xf)
    }

    /// Iterates over the lanes in ascending order.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = usize> {
        iter_set_bits(self.0)
    }

    /// Iterates over the distinct `values` of the lanes, each with the lanes that have it.
    pub fn partition_by_value(mut self, values: &Lanes) -> impl Iterator<Item = (u32, Self)> {
        std::iter::from_fn(move || {
            let value = values[self.iter().next()?];
            let lanes: Self = self.iter().filter(|&lane| values[lane] == value).collect();
            self &= !lanes;
            Some((value, lanes))
        })
    }

    /// Calls `body` for each lane in ascending order, with a counted loop for a full mask so that
    /// the compiler can unroll it.
    #[inline(always)]
    pub fn for_each_lane(self, mut body: impl FnMut(usize)) {
        if self == Self::ALL {
            for lane in 0..64 {
                body(lane);
            }
        } else {
            for lane in self.iter() {
                body(lane);
            }
        }
    }
}

/// Iterates over the indices of the set bits of `bits` in ascending order.
#[inline(always)]
pub fn iter_set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = bits.trailing_zeros() as usize % 64;
        (bits != 0).then(|| {
            bits &= bits - 1;
            index
        })
    })
}

impl FromIterator<usize> for LaneMask {
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Self {
        lanes.into_iter().map(Self::from_lane).fold(Self::NONE, BitOr::bitor)
    }
}

macro_rules! impl_binary_operators {
    ($($trait:ident::$method:ident($operand:pat_param in $type:ty) => $bits:expr;)*) => {$(
        impl $trait<$type> for LaneMask {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $operand: $type) -> Self {
                Self(self.0.$method($bits))
            }
        }
    )*};
}

impl_binary_operators! {
    BitAnd::bitand(other in LaneMask) => other.0;
    BitOr::bitor(other in LaneMask) => other.0;
    BitXor::bitxor(other in LaneMask) => other.0;
    Shl::shl(lane_count in u32) => lane_count;
    Shr::shr(lane_count in u32) => lane_count;
}

impl Not for LaneMask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl BitAndAssign for LaneMask {
    #[inline(always)]
    fn bitand_assign(&mut self, other: Self) {
        self.0 &= other.0;
    }
}

impl BitOrAssign for LaneMask {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
