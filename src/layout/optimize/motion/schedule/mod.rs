//! Schedules the operations of one basic block into as few clauses as their dependences allow.
//!
//! 1. [`graph`] replaces registers with values, and finds the dependences.
//! 2. [`clauses`] assigns the operations to clauses.
//! 3. [`groups`] packs each clause into groups, which selects the channel of each value.
//! 4. [`registers`] selects the GPR of each value.
//! 5. [`encode`] builds the instructions.

mod clauses;
mod encode;
mod graph;
mod groups;
mod placement;
mod registers;
mod resources;

pub use graph::Graph;

use crate::dataflow::LocationSet;
use crate::layout::ir::Inst;

/// The numbers of fetches and stores that an operation may overtake, in the order in which they are
/// tried. A smaller window needs fewer registers.
const WINDOW_SIZES: [usize; 6] = [64, 8, 4, 2, 1, 0];

/// Iterates over the schedules of `graph` that need at most `gpr_count` GPRs, from the most aggressive.
/// No renamed value of a schedule's first clause is in `protected`.
pub fn iter_schedules(
    graph: Graph,
    protected: LocationSet,
    gpr_count: u32,
) -> impl Iterator<Item = Vec<Inst>> {
    let mut previous = None;
    WINDOW_SIZES.into_iter().filter_map(move |window_size| {
        let clauses = clauses::assign_clauses(&graph, window_size)?;
        if previous.replace(clauses.clone()).as_ref() == Some(&clauses) {
            return None;
        }
        [groups::Priority::CriticalPath, groups::Priority::SourceOrder].into_iter().find_map(
            |priority| {
                let packed = groups::pack_clauses(&graph, &clauses, priority, protected)?;
                let locations =
                    registers::allocate_registers(&graph, &packed, protected, gpr_count)?;
                encode::encode_block(&graph, &packed, &locations)
            },
        )
    })
}
