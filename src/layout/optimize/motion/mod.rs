//! The passes that move the ALU instructions and fetches of a kernel, so that they need fewer clauses.
//!
//! They keep every instruction, the order of all effects, and `NUM_GPRS`. They change the grouping of
//! the instructions, and the registers of the values that do not leave a basic block.

mod blocks;
mod hoist_clauses;
mod liveness;
mod rotate_loops;
mod schedule;

use blocks::{Cost, Kernel};
pub(super) use hoist_clauses::hoist_clauses;
pub(super) use rotate_loops::rotate_loops;

use super::Idioms;
use crate::dataflow::LocationSet;
use crate::layout::ir::Item;

/// Reschedules each basic block that then has fewer CF instructions and no more ALU groups.
pub(super) fn schedule_blocks(items: &mut Vec<Item>, idioms: Idioms) {
    let Some(mut kernel) = Kernel::from_items(items, idioms) else { return };
    for block in kernel.blocks.iter_mut().filter(|block| block.insts.len() > 1) {
        let old = Cost::from_insts(&block.insts);
        let limit = Cost { cf_count: old.cf_count - 1, ..old };
        let schedule = block
            .iter_schedules(&[], LocationSet::default(), kernel.gpr_count)
            .find(|insts| Cost::from_insts(insts).is_within(limit));
        if let Some(insts) = schedule {
            block.insts = insts;
        }
    }
    *items = kernel.into_items(items);
}
