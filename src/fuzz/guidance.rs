//! Selects the programs from which later cases are derived, by the rarity of their coverage.
//!
//! The state depends only on the set of cases that have run, not on their order.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;

use super::case::{Case, GeneratorConfig};
use super::coverage::{Coverage, Point};

/// For each coverage point, the smallest passing case that has reached it, and that case's size.
#[derive(Clone, Debug, Default)]
pub struct Corpus(BTreeMap<Point, (usize, Arc<Case>)>);

/// The corpus at the start of a round.
pub struct Guide {
    parents: Vec<Arc<Case>>,
    weights: WeightedIndex<f64>,
}

impl Corpus {
    pub fn add_case(&mut self, case: Case, points: impl IntoIterator<Item = Point>) {
        let entry = (case.measure_size(), Arc::new(case));
        for point in points {
            let best = self.0.entry(point).or_insert_with(|| entry.clone());
            if (entry.0, entry.1.index) < (best.0, best.1.index) {
                *best = entry.clone();
            }
        }
    }

    /// Weights each case by the inverse of the number of cases that reached its point. Returns `None` if
    /// the corpus is empty.
    pub fn create_guide(&self, coverage: &Coverage) -> Option<Guide> {
        let weights = self.0.keys().map(|(kind, name)| 1.0 / coverage.points[kind][name] as f64);
        let parents = self.0.values().map(|(_, case)| case.clone()).collect();
        Some(Guide { weights: WeightedIndex::new(weights).ok()?, parents })
    }
}

impl Guide {
    /// Returns a variation of a parent as case `index`, for about half of the indices.
    pub fn derive_case(&self, config: &GeneratorConfig, index: u64) -> Option<Case> {
        let mut rng = config.create_rng(!index);
        let parent = rng.random::<bool>().then(|| &self.parents[rng.sample(&self.weights)])?;
        config.vary_case(rng, parent, index)
    }
}
