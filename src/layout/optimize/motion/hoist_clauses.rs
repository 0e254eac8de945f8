//! Moves the first ALU clause of an if into the clause of its condition.

use super::super::Idioms;
use super::blocks::{Block, Cost, Kernel};
use crate::dataflow::LocationSet;
use crate::isa::CfOp;
use crate::layout::ir::Item;

/// Hoists each such clause whose results the other lanes never read, if the condition's block then has
/// no more groups. A wavefront that skips the if is therefore no slower.
pub(in crate::layout::optimize) fn hoist_clauses(items: &mut Vec<Item>, idioms: Idioms) {
    let Some(mut kernel) = Kernel::from_items(items, idioms) else { return };
    // A block that has received a clause may itself be hoisted next.
    for index in (2..kernel.blocks.len()).rev() {
        let [condition, _, body] = &mut kernel.blocks[index - 2..=index] else { unreachable!() };
        let jump_index = condition.range.end;
        let is_guarded = condition.insts.last().is_some_and(|inst| inst.updates_exec_mask())
            && items[jump_index].inst.has_op(CfOp::JUMP)
            && items[jump_index..].iter().take(2).all(|item| !item.is_branch_target);
        if is_guarded {
            let protected = kernel.liveness.get_live_on_resume(jump_index - 1);
            if let Some(blocks) = hoist_head(condition, body, protected, kernel.gpr_count) {
                [*condition, *body] = blocks;
            }
        }
    }
    *items = kernel.into_items(items);
}

/// Returns the new `condition` and `body`. The lanes that skip `body` still read `protected`.
fn hoist_head(
    condition: &Block,
    body: &Block,
    protected: LocationSet,
    gpr_count: u32,
) -> Option<[Block; 2]> {
    let (condition_cost, body_cost) =
        (Cost::from_insts(&condition.insts), Cost::from_insts(&body.insts));
    body.iter_head_splits(protected, gpr_count).find_map(|(head, remainder)| {
        let total = condition_cost.group_count + body_cost.group_count;
        let remaining = total.checked_sub(Cost::from_insts(&remainder.insts).group_count)?;
        let limit =
            Cost { group_count: remaining.min(condition_cost.group_count), ..condition_cost };
        let merged = Block { live_out: remainder.get_live_in() | protected, ..condition.clone() };
        let insts = merged
            .iter_schedules(&[head], LocationSet::default(), gpr_count)
            .find(|insts| Cost::from_insts(insts).is_within(limit))?;
        Some([Block { insts, ..merged }, remainder])
    })
}
