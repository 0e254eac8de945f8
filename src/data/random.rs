//! Seeded random streams for generated data.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::Element;
use crate::program::Scalar;

/// Identifies the random stream of one input of a launch. Each input has an independent stream, so
/// that adding an input does not change the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RandomStreamId {
    /// The kernel argument with this index.
    Arg(u32),
    /// The GPR with this index.
    Gpr(u32),
    /// The pixel parameter with this index.
    Param(u32),
    /// The constant buffer with this index.
    Const(u32),
    /// The constant registers.
    Cfile,
    /// The uniform with this index in the program's list.
    Uniform(u32),
    /// The ring, the local memory or the global data share of a shader, numbered in that order.
    StageMemory(u32),
}

impl RandomStreamId {
    /// Returns the generator of this stream for `seed`. Stored reproducers depend on its output,
    /// which must never change.
    pub(super) fn create_rng(self, seed: u64) -> Xoshiro256PlusPlus {
        let (kind, index): (u64, _) = match self {
            Self::Arg(index) => (0, index),
            Self::Gpr(index) => (1, index),
            Self::Param(index) => (2, index),
            Self::Const(index) => (3, index),
            Self::Cfile => (4, 0),
            Self::Uniform(index) => (5, index),
            Self::StageMemory(index) => (6, index),
        };
        let mixed_seed = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
        Xoshiro256PlusPlus::seed_from_u64(mixed_seed ^ (kind << 32 | u64::from(index)))
    }
}

/// Returns a random element. An integer has random bits. A float is a multiple of 2^-23 in
/// [-1, 1), which an `f32` represents exactly, rounded to `scalar`.
pub(super) fn generate_element(scalar: Scalar, rng: &mut impl Rng) -> Element {
    let bits = rng.next_u64();
    if scalar.is_float() {
        Element::from_f64_rounded(scalar, f64::from(bits as i32 >> 8) / f64::from(1 << 23))
    } else {
        Element::new(scalar, bits)
    }
}
