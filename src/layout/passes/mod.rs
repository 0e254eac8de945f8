//! The passes that lower and rewrite instructions before they are linked.

mod fold_ends;
mod fold_pops;
mod lower_structured;
mod merge_clauses;
mod split_pushes;

pub(super) use fold_ends::fold_ends;
pub(super) use fold_pops::{fold_pops, unfold_pops};
pub(super) use lower_structured::lower_structured;
pub(super) use merge_clauses::{merge_clauses, separate_conditions};
pub(super) use split_pushes::{join_pushes, split_pushes};

use super::ir::Item;

/// Calls `try_combine` on each pair of adjacent items whose second item is rewritable and is not a
/// branch target. Removes the second item if `try_combine` returns true.
pub(super) fn combine_adjacent(
    items: &mut Vec<Item>,
    mut try_combine: impl FnMut(&mut Item, &mut Item) -> bool,
) {
    items.dedup_by(|second, first| {
        second.is_rewritable && !second.is_branch_target && try_combine(first, second)
    });
}
