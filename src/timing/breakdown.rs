//! Cycle counts, classified by cause.

use std::ops::{Index, IndexMut};

use serde::{Serialize, Serializer};
use strum::VariantArray;

use super::simd::BurstTiming;

/// A category of wavefront cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Cause {
    /// Executing ALU groups.
    #[strum(to_string = "ALU")]
    Alu,
    /// Switching from one CF instruction to the next.
    #[strum(to_string = "clause switch")]
    ClauseSwitch,
    /// Waiting for other wavefronts to release the ALU or the sequencer.
    Queued,
    /// Stalled by bank conflicts in local memory.
    #[strum(to_string = "LDS conflict")]
    LdsConflict,
    /// Waiting for a fetch clause.
    Fetch,
    /// Issuing stores or, at the end of the launch, waiting for them to reach memory.
    Store,
    /// Waiting at a barrier.
    Barrier,
}

/// A cycle count for each [`Cause`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Breakdown([u64; Cause::VARIANTS.len()]);

impl Breakdown {
    /// Iterates over the causes and their cycle counts.
    pub fn iter(&self) -> impl Iterator<Item = (Cause, u64)> + use<> {
        Cause::VARIANTS.iter().copied().zip(self.0)
    }

    /// Returns the sum of the cycle counts.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    #[inline]
    pub(super) fn add_burst(&mut self, timing: &BurstTiming) {
        self[Cause::Alu] += timing.alu_cycles;
        self[Cause::ClauseSwitch] += timing.switch_cycles;
        self[Cause::Queued] += timing.queue_cycles;
        self[Cause::LdsConflict] += timing.conflict_cycles;
        self[Cause::Fetch] += timing.fetch_cycles;
        self[Cause::Store] += timing.store_cycles;
    }
}

impl Index<Cause> for Breakdown {
    type Output = u64;

    fn index(&self, cause: Cause) -> &u64 {
        &self.0[cause as usize]
    }
}

impl IndexMut<Cause> for Breakdown {
    fn index_mut(&mut self, cause: Cause) -> &mut u64 {
        &mut self.0[cause as usize]
    }
}

impl Serialize for Breakdown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
