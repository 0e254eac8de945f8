//! The idioms that no source calls unsafe on a chip.

use crate::chip::{Chip, Isa, Traits};
use crate::isa::cf::plain;
use crate::layout::Options;
use crate::program::Stage;

/// The idioms that the optimiser may use in one program.
#[derive(Clone, Copy)]
pub(in crate::layout) struct Idioms {
    pub isa: Isa,
    /// Whether a clause may suspend lanes until the end of their loop. Mesa found that `ALU_BREAK`
    /// loses the active mask on the chips with the boundary erratum (commit 476aaf8b8e).
    pub has_clause_break: bool,
    /// Whether a clause may suspend lanes until the next iteration. No known compiler emits
    /// `ALU_CONTINUE`, and the manuals contradict themselves on the lanes that it suspends.
    pub has_clause_continue: bool,
    /// Whether `ALU_ELSE_AFTER` may be used, as AMD's compiler does on R700. According to Mesa, it
    /// needs an additional sub-entry from Evergreen on.
    pub has_else_after: bool,
    /// The maximum `POP_COUNT`. AMD's Evergreen/NI guide announces a limit on Cayman, without its value.
    pub max_pop_count: u32,
    /// Whether lanes may stay inactive until the program ends. A kernel exports nothing at its end.
    pub may_end_with_inactive_lanes: bool,
    /// The `NUM_GPRS` of a kernel, whose registers nothing reads after its end. In other programs no
    /// instruction moves.
    pub kernel_gpr_count: Option<u32>,
}

impl Idioms {
    /// Returns the idioms for `chip` or, if it is assumed, for every chip of its ISA.
    pub fn for_program(chip: &Chip, options: &Options) -> Self {
        let Options { chip_is_assumed, stage, gpr_count, .. } = *options;
        let isa = chip.isa;
        let mut possible_chips = isa.chips().filter(|&other| chip_is_assumed || other == chip);
        Self {
            isa,
            has_clause_break: !possible_chips.any(|chip| chip.has(Traits::BOUNDARY_ERRATUM)),
            has_clause_continue: isa == Isa::Cayman,
            has_else_after: isa < Isa::Evergreen,
            max_pop_count: if isa == Isa::Cayman { 1 } else { plain::POP_COUNT.max(isa) },
            may_end_with_inactive_lanes: matches!(stage, None | Some(Stage::Compute)),
            kernel_gpr_count: gpr_count.filter(|_| stage == Some(Stage::Compute)),
        }
    }
}
