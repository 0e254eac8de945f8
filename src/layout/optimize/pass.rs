//! The names of the optimiser's passes.

use serde::Serialize;
use strum::VariantArray;

/// One pass of the optimiser. The passes run in this order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Pass {
    /// Leave a loop with ALU_BREAK or Cayman's mask operation, without a push.
    LoopExits,
    /// Move the first ALU clause of a loop into its last one, in a kernel.
    RotateLoops,
    /// Reorder the ALU instructions and fetches of each basic block of a kernel into fewer clauses.
    ScheduleBlocks,
    /// Move the first ALU clause of an if into the clause of its condition, in a kernel.
    HoistClauses,
    /// Omit the push of an if that ends together with its parent or with the kernel.
    TailBranches,
    /// Pop several frames with one JUMP, ELSE or POP.
    SharePops,
    /// Fold each pop into the preceding ALU clause.
    FoldPops,
    /// Merge adjacent ALU clauses.
    MergeClauses,
    /// Omit the jump over a short ALU clause, a single store or a loop.
    ShortBranches,
    /// End the program on its last export or store.
    FoldEnd,
}

impl Pass {
    /// Returns whether the pass moves ALU instructions or fetches. These passes run twice.
    pub(super) fn moves_instructions(self) -> bool {
        (Self::RotateLoops..=Self::HoistClauses).contains(&self)
    }
}

/// A set of passes. The default is empty, which disables the optimiser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassSet(u16);

impl PassSet {
    /// Returns every pass except `excluded`.
    pub fn from_excluded(excluded: &[Pass]) -> Self {
        let passes = Pass::VARIANTS.iter().filter(|pass| !excluded.contains(pass));
        passes.fold(Self::default(), |set, &pass| set.with_pass(pass))
    }

    /// Returns a copy that also contains `pass`.
    #[must_use]
    pub fn with_pass(self, pass: Pass) -> Self {
        Self(self.0 | 1 << pass as u16)
    }

    /// Returns whether the set contains no pass.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Iterates over the passes in the order in which they run.
    pub fn iter_passes(self) -> impl Iterator<Item = Pass> {
        Pass::VARIANTS.iter().copied().filter(move |&pass| self.with_pass(pass) == self)
    }
}
