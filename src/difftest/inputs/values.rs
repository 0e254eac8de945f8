//! Distributions of input values.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use crate::difftest::reference::{Format, Member, encode_float, get_mask};
use crate::difftest::results::decode_le_bytes;
use crate::difftest::source_info::Layout;

/// The minimum period of a buffer's contents, in elements. Repeating one period is faster than
/// generating every element.
const MIN_PERIOD: usize = 256;

/// A distribution of values, for integers and for floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    /// Any bit pattern; floats in (-4, 4).
    FullRange,
    /// A repeated permutation of the integers below the launch width; floats in (0, 100).
    Permutation,
    /// 3 to 15; floats in (1/4, 2).
    Small,
    /// -100 to 100; floats in the same range.
    Signed,
    /// Any bit pattern with the sign bit set; floats in (-4, 0).
    Negative,
    /// Any number of significant bits; floats with magnitudes from 2^-24 to 2^34.
    Logarithmic,
    /// Powers of two, their adjacent values and the limits of each type; floats that are multiples
    /// of 1/2.
    Boundary,
    /// Integers as for `Boundary`; floats that include infinities, NaN, denormals and the limits of
    /// the normal range.
    Extreme,
    /// The constants of the program and their adjacent values.
    Constants,
    /// 0, 1, 2 and so on.
    Ascending,
    /// 0 or 1.
    Boolean,
    /// The launch width; floats as for `Small`.
    LaunchWidth,
    /// The same value in every scalar.
    Repeated(u32),
}

/// The constants that the program uses in comparisons or arithmetic.
#[derive(Default)]
pub struct Dictionary {
    pub integers: Vec<u64>,
    /// The bit patterns of `float` constants.
    pub floats: Vec<u32>,
}

/// The parameters for generating one input.
#[derive(Clone, Debug)]
pub struct ValueConfig {
    pub distribution: Distribution,
    pub seed: u64,
    /// Bit patterns that replace about half of the generated scalars.
    pub injected_values: Vec<u64>,
    /// Pairs of a member index and the bits that overwrite that member, applied in order.
    pub patches: Vec<(usize, u64)>,
    /// The minimum size of a buffer, in bytes.
    pub minimum_size: usize,
}

impl ValueConfig {
    pub fn new(distribution: Distribution, seed: u64) -> Self {
        Self {
            distribution,
            seed,
            injected_values: Vec::new(),
            patches: Vec::new(),
            minimum_size: 0,
        }
    }

    /// Fills `bytes` with elements of `layout`. `launch_width` is the global size in x.
    pub fn fill(
        &self,
        bytes: &mut [u8],
        layout: &Layout,
        launch_width: u32,
        dictionary: &Dictionary,
    ) {
        if layout.members.is_empty() {
            return;
        }
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let mut indices = Vec::new();
        if self.distribution == Distribution::Permutation {
            indices.extend(0..launch_width);
            indices.shuffle(&mut rng);
        }
        let mut generator = ValueGenerator { rng, indices, launch_width, dictionary };
        let period = match self.distribution {
            Distribution::Ascending => bytes.len(),
            // The period is odd, so an address that is wrong by a power of two reads another value.
            _ => layout.stride * (MIN_PERIOD.max(4 * launch_width as usize) + 1),
        };
        let (first_period, remainder) = bytes.split_at_mut(period.min(bytes.len()));
        let mut index = 0;
        for element in first_period.chunks_exact_mut(layout.stride) {
            for &member in &layout.members {
                let mut bits = generator.generate(self.distribution, member, index);
                if !self.injected_values.is_empty() && generator.rng.random() {
                    bits = self
                        .injected_values
                        .choose(&mut generator.rng)
                        .map_or(bits, |&bits| bits.into());
                }
                write_member(element, member, bits);
                index += 1;
            }
        }
        for chunk in remainder.chunks_mut(period) {
            chunk.copy_from_slice(&first_period[..chunk.len()]);
        }
        for &(index, bits) in &self.patches {
            write_member(bytes, layout.members[index], bits.into());
        }
    }
}

/// Writes `bits` to `member` of `element`. A pointer is written as null, since no generated number
/// is a valid pointer.
fn write_member(element: &mut [u8], member: Member, bits: u128) {
    let bits = if member.format == Format::Pointer { 0 } else { bits & get_mask(member.width) };
    let size = usize::from(member.width).div_ceil(8);
    element[member.offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
}

/// Returns the low 64 bits of `member` in `element`.
pub fn read_member(element: &[u8], member: Member) -> u64 {
    let bytes = &element[member.offset as usize..][..usize::from(member.width).div_ceil(8)];
    decode_le_bytes(bytes.iter().copied()) as u64
}

struct ValueGenerator<'a> {
    rng: Xoshiro256PlusPlus,
    indices: Vec<u32>,
    launch_width: u32,
    dictionary: &'a Dictionary,
}

impl ValueGenerator<'_> {
    fn generate(&mut self, distribution: Distribution, member: Member, index: usize) -> u128 {
        match member.format {
            Format::Float => {
                encode_float(self.generate_float(distribution, index).into(), member.width)
            }
            _ => self.generate_integer(distribution, member.width.into(), index),
        }
    }

    fn generate_integer(&mut self, distribution: Distribution, width: u32, index: usize) -> u128 {
        let rng = &mut self.rng;
        match distribution {
            Distribution::FullRange if rng.random_ratio(1, 8) => {
                self.generate_integer(Distribution::Boundary, width, index)
            }
            Distribution::FullRange => rng.random(),
            Distribution::Permutation => self.indices[index % self.indices.len()].into(),
            Distribution::Small => rng.random_range(3..16),
            Distribution::Signed => rng.random_range(-100..=100i128).cast_unsigned(),
            Distribution::Negative => rng.random::<u128>() | 1 << (width - 1),
            Distribution::Logarithmic => {
                rng.random::<u128>() >> (128 - rng.random_range(1..=width))
            }
            Distribution::Boundary | Distribution::Extreme => {
                let exponents =
                    [0, 0, width - 1, 7, 8, 15, 16, 24, 31, 32, rng.random_range(0..width)];
                let power = 1u128
                    << (exponents[rng.random_range(0..exponents.len() as u32) as usize] % width);
                let value = power.wrapping_add_signed(rng.random_range(-1..=1));
                if rng.random_ratio(1, 4) { value.wrapping_neg() } else { value }
            }
            Distribution::Constants => match self.dictionary.integers.choose(rng) {
                Some(&constant) => {
                    u128::from(constant).wrapping_add_signed(rng.random_range(-2..=2i128) / 2)
                }
                None => self.generate_integer(Distribution::Small, width, index),
            },
            Distribution::Ascending => index as u128,
            Distribution::Boolean => rng.random_range(0..2),
            Distribution::LaunchWidth => self.launch_width.into(),
            Distribution::Repeated(value) => value.into(),
        }
    }

    fn generate_float(&mut self, distribution: Distribution, index: usize) -> f32 {
        const EXTREMES: [f32; 6] =
            [0.0, f32::INFINITY, f32::NAN, f32::MAX, f32::MIN_POSITIVE, f32::MIN_POSITIVE / 2.0];
        let rng = &mut self.rng;
        let sign = if rng.random() { 1.0 } else { -1.0 };
        match distribution {
            Distribution::FullRange => rng.random_range(-4.0..4.0),
            Distribution::Permutation => rng.random_range(0.01..100.0),
            Distribution::Small | Distribution::LaunchWidth => rng.random_range(0.25..2.0),
            Distribution::Signed => rng.random_range(-100.0..100.0),
            Distribution::Negative => rng.random_range(-4.0..0.0),
            Distribution::Logarithmic => sign * libm::exp2f(rng.random_range(-24.0..34.0)),
            Distribution::Extreme if rng.random() => sign * EXTREMES.choose(rng).unwrap_or(&0.0),
            Distribution::Boundary | Distribution::Extreme => rng.random_range(-6..=6) as f32 / 2.0,
            Distribution::Constants => match self.dictionary.floats.choose(rng) {
                Some(&bits) => {
                    f32::from_bits(bits.saturating_add_signed(rng.random_range(-2..=2) / 2))
                }
                None => self.generate_float(Distribution::FullRange, index),
            },
            Distribution::Ascending => index as f32,
            Distribution::Boolean => f32::from(rng.random::<bool>()),
            Distribution::Repeated(value) => value as f32,
        }
    }
}
