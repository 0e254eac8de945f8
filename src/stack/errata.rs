//! The conditions under which each compiler splits `ALU_PUSH_BEFORE` into `PUSH` and `ALU`.

use super::{Frame, Nest};
use crate::chip::{Chip, Isa, Traits};

/// The condition under which one source splits a push.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitCondition {
    /// LLVM's implementation, which splits every push past the first entry.
    Llvm,
    /// The condition that a comment in LLVM states to be sufficient: only pushes near an entry
    /// boundary.
    LlvmDocumented,
    /// The implementation in Mesa's NIR back end.
    Mesa,
}

impl SplitCondition {
    /// Returns whether a push at stack depth `outer_depth` must be split on `chip`.
    pub fn requires_split(self, chip: &Chip, outer_depth: Nest) -> bool {
        if chip.isa == Isa::Cayman {
            return outer_depth.loops >= 2;
        }
        if !chip.has(Traits::BOUNDARY_ERRATUM) {
            return false;
        }
        let entry_size = chip.entry_size();
        let sub_entry_count = outer_depth.count_llvm_sub_entries(chip);
        match self {
            Self::Llvm => sub_entry_count >= entry_size,
            Self::LlvmDocumented => {
                sub_entry_count >= entry_size && (sub_entry_count + 1) % entry_size <= 1
            }
            Self::Mesa => outer_depth.open(Frame::Push).mesa_sub_entries(chip) % entry_size <= 1,
        }
    }
}
