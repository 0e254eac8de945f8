//! Checks that each branch of a routine has the target that its construct requires.
//!
//! A jump that is taken when no lane is active is only an optimisation: executing the skipped code
//! with no active lanes must produce the same result. Such a jump may therefore skip an instruction
//! that reactivates lanes only if that instruction is a pop, and only pops lie between it and the
//! target.

use std::collections::HashMap;

use super::effect::{Branch, Effect, skips_if_no_lane_active};
use super::frames::{FrameTree, StackId};
use super::{ControlFlowGraph, has_side_effects};
use crate::finding::{Code, Finding};
use crate::isa::{CfInst, CfOp};
use crate::stack::Frame;

/// An instruction of a routine, with the stack before it and after its unconditional pops.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub cf: u32,
    pub effect: Effect,
    pub stack_before: StackId,
    pub stack_after_pops: StackId,
}

/// A summary of the instructions that follow the current one, built by a backward scan.
#[derive(Default)]
struct Lookahead {
    /// The address of the next instruction that has side effects.
    next_side_effect: Option<u32>,
    /// For each stack, the address of the next instruction that reactivates the waiting lanes of
    /// its top frame, and the address of the first side effect that they miss if it is skipped.
    reactivations: HashMap<StackId, (u32, Option<u32>)>,
    /// For each stack with a push on top, the address of its next `ELSE`.
    else_addresses: HashMap<StackId, u32>,
    /// For each loop start address, the addresses of its `LOOP_END` and of the first side effect
    /// after that.
    loop_ends: HashMap<u32, (u32, Option<u32>)>,
}

/// Checks the branch targets of `steps`, which must be in address order.
pub(super) fn check_targets(graph: &mut ControlFlowGraph, steps: &[Step]) {
    let mut lookahead = Lookahead::default();
    for &step in steps.iter().rev() {
        let inst = graph.insts[step.cf as usize];
        if let (Some(op), Some(target)) = (inst.op(), inst.target()) {
            let finding = match step.effect.branch {
                None => check_pop_target(op, step.cf, target).filter(|_| !inst.ends_program()),
                // `CfgBuilder` has already reported a target that is not a CF instruction.
                _ if graph.get_instruction(target).is_none() => None,
                _ => lookahead.check_branch_target(&graph.frames, step, inst, op, target),
            };
            graph.findings.extend(finding.map(|finding| finding.at(step.cf)));
        }
        if step.effect.inverts_mask
            && step.stack_after_pops != StackId::EMPTY
            && let Some(second_else) =
                lookahead.else_addresses.insert(step.stack_after_pops, step.cf)
        {
            let finding = Finding::warning(Code::Suspicious, "this is the second else of one push");
            graph.findings.push(finding.at(second_else).related(step.cf, "the first else is here"));
        }
        lookahead.prepend_step(&graph.frames, step, inst);
    }
}

/// Returns the finding for a pop at `cf` whose `target` is not the next address.
fn check_pop_target(op: CfOp, cf: u32, target: u32) -> Option<Finding> {
    (matches!(op, CfOp::POP | CfOp::POP_WQM) && target != cf + 1).then(|| {
        let message =
            format!("{op} targets {target}, and AMD's documents disagree on whether it jumps");
        Finding::warning(Code::BadTarget, message).help(format_target_help(cf + 1))
    })
}

fn format_target_help(target: u32) -> String {
    format!("set the target to CF {target}")
}

impl Lookahead {
    /// Adds `step`, which precedes every instruction that has been added so far.
    fn prepend_step(&mut self, frames: &FrameTree, step: Step, inst: CfInst) {
        let Step { cf, effect, stack_before, stack_after_pops } = step;
        let mut stack = stack_before;
        while let Some(frame) = frames.get_top(stack).filter(|_| stack != stack_after_pops) {
            let missed_side_effect =
                if effect.branch.is_some() { Some(cf) } else { self.next_side_effect };
            self.reactivations.insert(stack, (cf, missed_side_effect));
            stack = frame.parent;
        }
        let arm_is_empty = |&(end, _): &(u32, _)| {
            self.next_side_effect.is_none_or(|side_effect| side_effect > end)
        };
        if effect.inverts_mask
            && !self.reactivations.get(&stack_after_pops).is_some_and(arm_is_empty)
        {
            self.reactivations.insert(stack_after_pops, (cf, Some(cf)));
        }
        if effect.branch == Some(Branch::Repeat)
            && let Some(start) = frames.find_loop_start(stack_after_pops)
        {
            self.loop_ends.insert(start, (cf, self.next_side_effect));
        }
        if has_side_effects(inst) || inst.ends_program() {
            self.next_side_effect = Some(cf);
        }
    }

    /// Returns the finding for a branch whose `target` is wrong for its construct.
    fn check_branch_target(
        &self,
        frames: &FrameTree,
        step: Step,
        inst: CfInst,
        op: CfOp,
        target: u32,
    ) -> Option<Finding> {
        let build_finding = |expected_description: &str, expected_target: u32| {
            let message =
                format!("{op} targets CF {target}, but must target {expected_description}");
            Finding::error(Code::BadTarget, message).help(format_target_help(expected_target))
        };
        match step.effect.branch? {
            Branch::Repeat => {
                let start = frames.find_loop_start(step.stack_after_pops)?;
                (target != start + 1).then(|| {
                    build_finding("the instruction after its loop's start", start + 1)
                        .related(start, "the loop starts here")
                })
            }
            Branch::Break => {
                let &(end, _) =
                    self.loop_ends.get(&frames.find_loop_start(step.stack_after_pops)?)?;
                (target != end).then(|| {
                    build_finding("its loop's end", end).related(end, "the loop ends here")
                })
            }
            Branch::Skip(_) if step.effect.pushed_frame == Some(Frame::Loop) => {
                let &(end, side_effect) = self.loop_ends.get(&step.cf)?;
                let skips_side_effect = side_effect.is_some_and(|address| address < target);
                (target <= end || skips_side_effect).then(|| {
                    build_finding("the instruction after its loop's end", end + 1)
                        .related(end, "the loop ends here")
                })
            }
            Branch::Skip(_) if skips_if_no_lane_active(inst) => {
                self.check_skip_target(step, op, target)
            }
            _ => None,
        }
    }

    /// Returns the finding for a jump that is taken when no lane is active, if it branches
    /// backwards or skips a side effect of reactivated lanes.
    fn check_skip_target(&self, step: Step, op: CfOp, target: u32) -> Option<Finding> {
        if target <= step.cf {
            let message =
                format!("{op} branches backwards to CF {target}, but only when no lane is active");
            return Some(Finding::error(Code::BadTarget, message));
        }
        let &(reactivation, side_effect) = self.reactivations.get(&step.stack_after_pops)?;
        let side_effect = side_effect.filter(|&side_effect| side_effect < target)?;
        let message = format!(
            "when no lane is active, {op} branches to CF {target} and skips CF {side_effect}, which waiting lanes must execute"
        );
        Some(
            Finding::error(Code::BadTarget, message)
                .related(reactivation, "lanes become active again here"),
        )
    }
}
