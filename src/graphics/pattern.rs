//! Seeded pseudorandom values for unbound inputs.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Texture;
use crate::program::ValueType;

/// The width and height of a default texture, in texels.
const TEXTURE_SIZE: u32 = 32;
/// The largest default integer. It does not depend on how a program uses the integer, so that two
/// builds of one shader get the same value.
pub(crate) const MAX_DEFAULT_INTEGER: u32 = 3;

impl ValueType {
    /// Converts `bits`, a float in 0..1, to a default value of this type.
    pub(crate) fn convert_fraction(self, bits: u32) -> u32 {
        let fraction = f32::from_bits(bits);
        match self {
            Self::Float => bits,
            Self::Integer => {
                ((fraction * (MAX_DEFAULT_INTEGER + 1) as f32) as u32).min(MAX_DEFAULT_INTEGER)
            }
            Self::Boolean => u32::MAX * u32::from(fraction >= 0.5),
        }
    }
}

/// The random number generator of one input. Its state depends only on the seed and the input's
/// name, so binding one input does not change the values of the others.
pub(crate) struct Pattern(Xoshiro256PlusPlus);

impl Pattern {
    pub(super) fn new(seed: u64, input_name: &str) -> Self {
        let create_rng = Xoshiro256PlusPlus::seed_from_u64;
        let mix_byte =
            |mut rng: Xoshiro256PlusPlus, byte| create_rng(rng.random::<u64>() ^ u64::from(byte));
        Self(input_name.bytes().fold(create_rng(seed), mix_byte))
    }

    /// Returns the bits of `count` floats in 0..1, suitable for colours and texture coordinates.
    pub fn generate_fractions(mut self, count: usize) -> Vec<u32> {
        (0..count).map(|_| self.0.random::<f32>().to_bits()).collect()
    }

    /// Returns the bits of four floats in 0..1 for each of `count` pixels. Values within a quad
    /// differ only slightly, as on a real surface, because a shader may loop over the texels that
    /// its gradients span.
    pub fn generate_pixels(mut self, count: usize) -> Vec<u32> {
        let mut generate_quad = |_| {
            let centre: [f32; 4] = self.0.random();
            [centre; 4]
                .map(|pixel| pixel.map(|channel| (63.0 * channel + self.0.random::<f32>()) / 64.0))
        };
        let quads = (0..count.div_ceil(4)).flat_map(&mut generate_quad);
        quads.take(count).flatten().map(f32::to_bits).collect()
    }

    /// Returns the bits of a float near 1, suitable for a gain, a scale or an exponent.
    pub fn generate_scale_factor(mut self) -> u32 {
        self.0.random_range(0.75..1.25f32).to_bits()
    }

    /// Returns `count` integers in 1..=8, suitable for counts and indices.
    pub fn generate_counts(mut self, count: usize) -> Vec<u32> {
        (0..count).map(|_| self.0.random_range(1..=8)).collect()
    }

    /// Returns an opaque texture with a four-colour palette, so that a shader that compares texels
    /// executes both branches.
    pub fn generate_texture(mut self, value_type: ValueType) -> Texture {
        let mut generate_channel = || f32::from(self.0.random::<u8>()) / 255.0;
        let palette =
            [(); 4].map(|()| [generate_channel(), generate_channel(), generate_channel(), 1.0]);
        let texels =
            (0..TEXTURE_SIZE.pow(2)).map(|_| palette[self.0.random_range(0..4u32) as usize]);
        let convert_texel =
            |texel: [f32; 4]| texel.map(|channel| value_type.convert_fraction(channel.to_bits()));
        match value_type {
            ValueType::Float => Texture::of_floats(TEXTURE_SIZE, texels.collect()),
            _ => Texture::of_integers(TEXTURE_SIZE, texels.map(convert_texel).collect()),
        }
        .expect("the texel count is a multiple of TEXTURE_SIZE")
    }
}
