//! Divides numbered cases between several runs.

use std::num::NonZeroU32;
use std::str::FromStr;

/// One of several disjoint parts of a list of cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// The shard contains case `n` if `n % count == index`.
    pub index: u32,
    /// The total number of shards.
    pub count: NonZeroU32,
}

impl Shard {
    /// Returns whether the shard contains the case with `index`.
    pub fn contains_index(self, index: u64) -> bool {
        index % u64::from(self.count.get()) == u64::from(self.index)
    }
}

/// The error for text that is not a shard.
#[derive(Debug, thiserror::Error)]
#[error("expected a shard index and a shard count, such as 2/8")]
pub struct InvalidShard;

impl FromStr for Shard {
    type Err = InvalidShard;

    /// Parses `I/N`. The indices may count from 0 or from 1, so `N/N` is the same as `0/N`.
    fn from_str(text: &str) -> Result<Self, InvalidShard> {
        if let Some((index, count)) = text.split_once('/')
            && let Ok(index) = index.trim().parse::<u32>()
            && let Ok(count) = count.trim().parse::<NonZeroU32>()
            && index <= count.get()
        {
            Ok(Self { index: index % count, count })
        } else {
            Err(InvalidShard)
        }
    }
}
