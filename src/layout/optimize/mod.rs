//! The passes of `finalize --optimize`, which reduce the stack depth and the executed CF instructions.
//!
//! No pass makes a path execute more CF instructions, unless it skips a rotated loop, and none lets a
//! push execute without active lanes. [`crate::finalize`] proves each result.

mod final_export;
mod idioms;
mod loop_exits;
mod motion;
mod nesting;
mod pass;
mod shared_pops;
mod short_branches;
mod tail_branches;

pub(super) use idioms::Idioms;
pub use pass::{Pass, PassSet};

use super::ir::{Item, mark_branch_targets};
use super::passes;

/// Runs the passes of `selected` on `items`, in the order of [`Pass`]. Those that move
/// instructions run twice.
pub(super) fn run_passes(items: &mut Vec<Item>, selected: PassSet, idioms: Idioms) {
    // A block that has fewer clauses may allow a rotation, and a hoisted clause may allow another.
    let code_motion = selected.iter_passes().filter(|pass| pass.moves_instructions());
    let first_round = selected.iter_passes().take_while(|&pass| pass <= Pass::HoistClauses);
    let later_passes = selected.iter_passes().filter(|&pass| pass > Pass::HoistClauses);
    for pass in first_round.chain(code_motion).chain(later_passes) {
        match pass {
            Pass::LoopExits => loop_exits::fuse_loop_exits(items, idioms),
            Pass::RotateLoops => motion::rotate_loops(items, idioms),
            Pass::ScheduleBlocks => motion::schedule_blocks(items, idioms),
            Pass::HoistClauses => motion::hoist_clauses(items, idioms),
            Pass::TailBranches => tail_branches::remove_tail_pushes(items, idioms),
            Pass::SharePops => shared_pops::share_pops(items, idioms),
            Pass::FoldPops => passes::fold_pops(items, |_| true),
            Pass::MergeClauses => passes::merge_clauses(items),
            Pass::ShortBranches => short_branches::remove_short_jumps(items, idioms),
            Pass::FoldEnd => final_export::end_at_final_export(items),
        }
        mark_branch_targets(items);
    }
}

/// Removes each item whose element in `is_removed` is true. A branch to it then targets the next item.
fn remove_items(items: &mut Vec<Item>, is_removed: &[bool]) {
    let mut is_removed = is_removed.iter();
    items.retain(|_| is_removed.next() != Some(&true));
}
