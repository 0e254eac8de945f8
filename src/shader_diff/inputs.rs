//! Generates the inputs of each launch.
//!
//! A value is a function of the launch and of its variable's name and index, so every driver gets the
//! same inputs whatever its layout.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rustc_hash::FxBuildHasher;

use crate::opengl::{ScalarType, ShaderSource};

/// The values of the variables, or of the array elements, that have these names.
pub type FixedValues = BTreeMap<String, Vec<u64>>;

/// Random floats are multiples of this, so that interpolating them is exact.
const FLOAT_STEP: f64 = 1.0 / 1024.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Distribution {
    /// Floats from 0 to 1, and integers from 1 to 3.
    Unit,
    /// Floats from -1 to 1, and integers from 0 to 7.
    Small,
    /// Floats from -8 to 8, and integers from 0 to 63.
    Medium,
    /// Floats from 0 to 256, and integers with random bits.
    Wide,
    /// The numbers in the source, and their neighbours.
    Literal,
    /// Floats that are small integers, and integers at the ends of their ranges.
    Boundary,
}

/// The distributions of the uniforms and of the other inputs in the first launches. A uniform is often
/// the bound of a loop, so it starts small. Later launches choose one for each variable.
const INITIAL_DISTRIBUTIONS: [[Distribution; 2]; 10] = {
    use Distribution::*;
    [
        [Unit, Unit],
        [Small, Wide],
        [Unit, Wide],
        [Small, Small],
        [Medium, Wide],
        [Small, Medium],
        [Medium, Small],
        [Literal, Literal],
        [Small, Boundary],
        [Wide, Wide],
    ]
};

#[derive(Clone)]
pub struct InputGenerator {
    pub launch_index: u32,
    pub fixed_values: FixedValues,
    seed: u64,
    literals: Vec<f64>,
}

impl InputGenerator {
    pub fn new(seed: u64, sources: &[ShaderSource], fixed_values: FixedValues) -> Self {
        let is_separator =
            |character: char| !character.is_ascii_alphanumeric() && !"._".contains(character);
        let lines = sources
            .iter()
            .flat_map(|source| source.text.lines())
            .filter(|line| !line.contains("#version"));
        let words: BTreeSet<_> = lines.flat_map(|line| line.split(is_separator)).collect();
        let literals = words.into_iter().filter_map(parse_literal).chain([0.0]).collect();
        Self { launch_index: 0, fixed_values, seed, literals }
    }

    fn create_rng(&self, name: &str) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(FxBuildHasher.hash_one((
            self.seed,
            self.launch_index,
            name,
        )))
    }

    /// Returns `count` scalars of the uniform or of the element of a uniform array that has `name`.
    pub fn generate_uniform(&self, name: &str, scalar: ScalarType, count: usize) -> Vec<u64> {
        match self.fixed_values.get(name) {
            Some(values) => values.iter().copied().cycle().take(count).collect(),
            None => self.generate_scalars(name, scalar, count, 0),
        }
    }

    /// Returns `count` scalars of an input that differs between invocations.
    pub fn generate_varying(&self, name: &str, scalar: ScalarType, count: usize) -> Vec<u64> {
        self.generate_scalars(name, scalar, count, 1)
    }

    /// Returns `count` words of a texture, whose floats are between 0 and 1.
    pub fn generate_texels(&self, name: &str, scalar: ScalarType, count: usize) -> Vec<u32> {
        let mut rng = self.create_rng(name);
        let scale = if scalar.is_float() { 1.0 / 256.0 } else { 1.0 };
        (0..count)
            .map(|_| scalar.encode_number(f64::from(rng.random::<u8>()) * scale) as u32)
            .collect()
    }

    /// `column` selects from [`INITIAL_DISTRIBUTIONS`].
    fn generate_scalars(
        &self,
        name: &str,
        scalar: ScalarType,
        count: usize,
        column: usize,
    ) -> Vec<u64> {
        let mut rng = self.create_rng(name);
        let mut rows = INITIAL_DISTRIBUTIONS.iter();
        let row =
            rows.nth(self.launch_index as usize).or_else(|| INITIAL_DISTRIBUTIONS.choose(&mut rng));
        let distribution = row.expect("the table is not empty")[column];
        (0..count)
            .map(|_| scalar.encode_number(self.generate_number(&mut rng, scalar, distribution)))
            .collect()
    }

    fn generate_number(
        &self,
        rng: &mut Xoshiro256PlusPlus,
        scalar: ScalarType,
        distribution: Distribution,
    ) -> f64 {
        use Distribution::*;
        let mut choose = |numbers: &[f64]| *numbers.choose(rng).expect("there is a number");
        let range = match (distribution, scalar.is_float()) {
            _ if scalar == ScalarType::Bool => 0.0..2.0,
            (Literal, is_float) => {
                let step = if is_float { 0.125 } else { 1.0 };
                return choose(&self.literals) + choose(&[0.0, 0.0, step, -step]);
            }
            (Boundary, true) => return choose(&[-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0, 4.0]),
            (Boundary, false) => {
                return choose(&[0.0, 256.0, 65536.0, 2147483648.0])
                    + choose(&[-2.0, -1.0, 0.0, 1.0]);
            }
            (Unit, true) => 0.0..1.0,
            (Small, true) => -1.0..1.0,
            (Medium, true) => -8.0..8.0,
            (Wide, true) => 0.0..256.0,
            (Unit, false) => 1.0..4.0,
            (Small, false) => 0.0..8.0,
            (Medium, false) => 0.0..64.0,
            (Wide, false) => 0.0..4294967296.0,
        };
        let step = if scalar.is_float() { FLOAT_STEP } else { 1.0 };
        (rng.random_range::<f64, _>(range) / step).floor() * step
    }
}

fn parse_literal(word: &str) -> Option<f64> {
    let digits = word
        .starts_with(|character: char| character.is_ascii_digit() || character == '.')
        .then_some(word)?;
    match digits.strip_prefix("0x") {
        Some(digits) => {
            u32::from_str_radix(digits.trim_end_matches(['u', 'U']), 16).ok().map(f64::from)
        }
        None => digits
            .trim_end_matches(['u', 'U', 'f', 'F', 'l', 'L'])
            .parse()
            .ok()
            .filter(|&number: &f64| number < 1e12),
    }
}
