//! Derives new launch configurations from those that made progress.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::values::Distribution::{self, *};
use super::values::ValueConfig;
use super::{InputSearch, LaunchConfig};
use crate::launch::Work;

const GROUP_SIZES: [u32; 8] = [64, 64, 64, 64, 16, 32, 128, 256];
/// Distributions whose values are usually valid counts and indices. Repeated entries have a higher
/// probability.
const INDEX_DISTRIBUTIONS: [Distribution; 9] =
    [Small, Small, Small, Permutation, Ascending, Boolean, LaunchWidth, Repeated(1), Repeated(0)];
/// Distributions that include large or negative values.
const WIDE_DISTRIBUTIONS: [Distribution; 8] =
    [FullRange, FullRange, Signed, Negative, Logarithmic, Boundary, Extreme, Constants];
/// The maximum length of [`ValueConfig::injected_values`].
const MAX_INJECTED_VALUES: usize = 6;
/// The maximum number of work-items in a launch that is enlarged to include an id.
const MAX_ENLARGED_ITEMS: u64 = 1 << 14;

/// Returns a random distribution, which is one of [`WIDE_DISTRIBUTIONS`] with probability
/// `wide_weight / 4`.
fn choose_distribution(rng: &mut impl rand::Rng, wide_weight: u32) -> Distribution {
    let choices: &[_] =
        if rng.random_ratio(wide_weight, 4) { &WIDE_DISTRIBUTIONS } else { &INDEX_DISTRIBUTIONS };
    choices.choose(rng).copied().unwrap_or(Small)
}

impl InputSearch<'_> {
    /// Returns a random configuration, or a mutation of one from the corpus.
    pub(super) fn generate_config(&mut self) -> LaunchConfig {
        let item_count = GROUP_SIZES.choose(&mut self.rng).copied().unwrap_or(64);
        let is_irregular = self.rng.random();
        let work = self.choose_work(item_count, is_irregular);
        let wide_weight = if self.corpus.is_empty() {
            self.rng.random_range(0..2)
        } else {
            self.rng.random_range(0..=4)
        };
        let random_config =
            self.create_config(work, |_, rng| choose_distribution(rng, wide_weight));
        if self.corpus.is_empty() || self.rng.random_ratio(1, 3) {
            return random_config;
        }
        // Prefer later corpus entries, which reach deeper into the program.
        let indices = [(); 2].map(|()| self.rng.random_range(0..self.corpus.len() as u32) as usize);
        let (parent, observations) = &self.corpus[indices[0].max(indices[1])];
        let (mut config, goals) = (parent.clone(), self.list_goals(observations));
        let rng = &mut self.rng;
        let index = (0..config.values.len()).choose(rng);
        match (rng.random_range(0..8), goals.choose(rng), index) {
            (0, ..) | (.., None) => {
                config = LaunchConfig {
                    work,
                    seed: random_config.seed,
                    bool_constants: random_config.bool_constants,
                    ..config
                }
            }
            (1, Some(goal), _) => {
                let id = goal.operands[0].max(goal.operands[1]);
                if self.is_work_variable() {
                    enlarge_work(&mut config.work, id);
                }
            }
            (2..5, Some(goal), Some(index)) => {
                let values = &mut config.values[index];
                let operand_index = goal.list_variable_operands().choose(rng).unwrap_or(0);
                values.injected_values.extend(goal.list_targets(1 - operand_index));
                values
                    .injected_values
                    .drain(..values.injected_values.len().saturating_sub(MAX_INJECTED_VALUES));
                values.seed = rng.random();
            }
            (.., Some(index)) => {
                let minimum_size = config.values[index].minimum_size;
                config.values[index] =
                    ValueConfig { minimum_size, ..random_config.values[index].clone() };
            }
        }
        config
    }
}

/// Adds work-groups in x until `work` includes the global id `id`, unless the launch would exceed
/// [`MAX_ENLARGED_ITEMS`].
fn enlarge_work(work: &mut Work, id: u64) {
    let Work::Range(range) = work else { return };
    let group_width = range.local.map_or(1, |local| local[0]);
    let width =
        id.saturating_add(2).checked_next_multiple_of(group_width.into()).unwrap_or(u64::MAX);
    if width.saturating_mul((range.global[1] * range.global[2]).into()) <= MAX_ENLARGED_ITEMS {
        range.global[0] = range.global[0].max(width as u32);
    }
}
