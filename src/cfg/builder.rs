//! Traverses the routines of a program and records the results in its control-flow graph.

use super::effect::{Branch, Effect, can_deactivate_lanes};
use super::frames::StackId;
use super::targets::{self, Step};
use super::{ControlFlowGraph, Routine, Visit};
use crate::chip::Isa;
use crate::finding::{Code, Finding};
use crate::isa::{CfInst, CfOp, Instruction};
use crate::program::{Program, Stage};
use crate::stack::Frame;

/// A control transfer between two CF addresses, with the stack on arrival.
#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    stack: StackId,
}

/// The state of the traversal, which handles one routine at a time.
pub(super) struct CfgBuilder<'a> {
    pub graph: &'a mut ControlFlowGraph,
    program: &'a Program,
    /// The stack before each CF address that the current routine has reached.
    stacks: Vec<Option<StackId>>,
    /// The instructions of the current routine.
    steps: Vec<Step>,
    /// The branch edges that have not been traversed yet.
    pending_edges: Vec<Edge>,
    callees: Vec<Routine>,
    /// The address and stack of each program end that the current routine reaches with a nonempty
    /// stack.
    unbalanced_ends: Vec<(u32, StackId)>,
    call_depth: u32,
}

impl<'a> CfgBuilder<'a> {
    pub fn new(graph: &'a mut ControlFlowGraph, program: &'a Program) -> Self {
        let stacks = vec![None; graph.insts.len()];
        let (steps, pending_edges, callees, unbalanced_ends) = Default::default();
        Self {
            graph,
            program,
            stacks,
            steps,
            pending_edges,
            callees,
            unbalanced_ends,
            call_depth: 0,
        }
    }

    /// Traverses `routine`, and returns the routines that it calls.
    pub fn traverse_routine(&mut self, routine: Routine) -> Vec<Routine> {
        self.call_depth = routine.call_depth;
        self.follow_edge(Edge { from: routine.entry, to: routine.entry, stack: routine.stack });
        while let Some(edge) = self.pending_edges.pop() {
            self.follow_edge(edge);
        }
        while let Some((cf, stack)) = self.unbalanced_ends.pop() {
            self.report_unbalanced_end(cf, stack);
        }
        self.steps.sort_by_key(|step| step.cf);
        targets::check_targets(self.graph, &self.steps);
        for step in self.steps.drain(..) {
            self.stacks[step.cf as usize] = None;
        }
        std::mem::take(&mut self.callees)
    }

    /// Follows `edge`, then falls through until it reaches an instruction that has been visited.
    fn follow_edge(&mut self, mut edge: Edge) {
        loop {
            let Some(inst) = self.graph.get_instruction(edge.to) else {
                return self.report_missing_end(edge.from);
            };
            if let Some(first_stack) = self.stacks[edge.to as usize] {
                return self.check_join(edge, first_stack);
            }
            self.stacks[edge.to as usize] = Some(edge.stack);
            self.graph.is_reachable[edge.to as usize] = true;
            let Some(stack) = self.visit_instruction(edge.to, inst, edge.stack) else { return };
            edge = Edge { from: edge.to, to: edge.to + 1, stack };
        }
    }

    /// Records `inst`, which is at address `cf`. Returns the stack of its fall-through edge, or
    /// `None` if it has none.
    fn visit_instruction(
        &mut self,
        cf: u32,
        inst: CfInst,
        stack_before: StackId,
    ) -> Option<StackId> {
        let op = inst.op();
        let effect = op.map(|op| Effect::from_instruction(op, inst, cf)).unwrap_or_default();
        let stack_after_pops = self
            .pop_frames(cf, stack_before, effect.pop_count)
            .unwrap_or_else(|partially_popped| partially_popped);
        self.steps.push(Step { cf, effect, stack_before, stack_after_pops });
        let Some(op) = op else { return (!inst.ends_program()).then_some(stack_before) };

        let frames = &mut self.graph.frames;
        let outer_depth = frames.get_depth(stack_after_pops);
        let stack_after_push = effect
            .pushed_frame
            .map_or(stack_after_pops, |kind| frames.push_frame(stack_after_pops, kind, cf));
        if effect.pop_count == 0
            && frames.is_uniform(stack_after_push)
            && can_deactivate_lanes(self.program, inst, effect)
        {
            frames.mark_divergent(stack_after_push);
        }
        let call_depth = self.call_depth + inst.call_count();
        let is_ignored_call =
            effect.branch == Some(Branch::Call) && call_depth > CfInst::MAX_CALL_DEPTH;
        let pushed_frame = effect.pushed_frame.filter(|_| !is_ignored_call);
        self.graph.visits.push(Visit {
            cf,
            op,
            outer_depth,
            pushed_frame,
            stack: stack_after_pops,
        });
        self.require_frames(cf, op, effect, stack_after_pops);

        let target = self.validate_target(cf, inst).filter(|_| !inst.ends_program());
        let stack_after = match effect.branch {
            Some(Branch::Repeat) => self.pop_loop(cf, stack_after_pops),
            Some(Branch::Call) => {
                let entry = target.filter(|_| !is_ignored_call);
                let callee =
                    entry.map(|entry| Routine { entry, stack: stack_after_push, call_depth });
                self.callees.extend(callee);
                stack_after_pops
            }
            Some(branch) => {
                if let Some(to) = target {
                    self.queue_branch(
                        branch,
                        Edge { from: cf, to, stack: stack_after_pops },
                        stack_after_push,
                    );
                }
                stack_after_push
            }
            None => stack_after_push,
        };
        if inst.ends_program() {
            return self.record_end(cf, stack_after);
        }
        (!effect.always_branches).then_some(stack_after)
    }

    /// Queues the edges of `branch`. `stack_after_push` includes the frame that the instruction
    /// pushes.
    fn queue_branch(&mut self, branch: Branch, edge: Edge, stack_after_push: StackId) {
        let Edge { from, to, stack } = edge;
        match branch {
            Branch::Skip(count) => {
                if let Ok(stack) = self.pop_frames(from, stack, count) {
                    self.pending_edges.push(Edge { stack, ..edge });
                }
            }
            Branch::Enter => self.pending_edges.push(Edge { stack: stack_after_push, ..edge }),
            Branch::Table => {
                let entries = (from + 1..to).take(CfInst::JUMP_TABLE_ENTRIES);
                self.pending_edges.extend(entries.chain([to]).map(|to| Edge { to, ..edge }));
            }
            Branch::Break if self.graph.insts[to as usize].op() == Some(CfOp::LOOP_END) => {
                // This edge only makes the `LOOP_END` reachable. `targets` checks that it belongs
                // to the innermost loop.
                let loop_stack = self.graph.frames.find_innermost_loop(stack);
                self.pending_edges.extend(loop_stack.map(|stack| Edge { stack, ..edge }));
            }
            _ => {}
        }
    }

    /// Returns the target of `inst` if it is a valid CF address, and reports an invalid target.
    fn validate_target(&mut self, cf: u32, inst: CfInst) -> Option<u32> {
        let (target, op) = (inst.target()?, inst.op()?);
        if matches!(op, CfOp::POP | CfOp::POP_WQM) {
            return None;
        }
        let last_address = self.graph.insts.len() as u32 - 1;
        let previous =
            target.checked_sub(1).and_then(|previous| self.graph.insts.get(previous as usize));
        let message = if target > last_address {
            format!("{op} targets {target}, but the last CF instruction is {last_address}")
        } else if self.graph.get_instruction(target).is_none() {
            format!("{op} targets word {target}, which is not a CF instruction")
        } else if previous.is_some_and(|previous| previous.op() == Some(CfOp::ALU_EXTENDED)) {
            format!("{op} targets CF {target}, between ALU_EXTENDED and its clause")
        } else {
            return Some(target);
        };
        self.graph.findings.push(Finding::error(Code::BadTarget, message).at(cf));
        None
    }

    /// Pops `count` push frames from `stack`. On underflow, reports a finding at `cf` and returns
    /// `Err` with the stack after the pops that succeeded.
    fn pop_frames(&mut self, cf: u32, mut stack: StackId, count: u32) -> Result<StackId, StackId> {
        for popped_count in 0..count {
            let Some(frame) = self.graph.frames.get_top_push(stack) else {
                let available = match popped_count {
                    0 => "no push is".to_owned(),
                    1 => "only 1 push is".to_owned(),
                    _ => format!("only {popped_count} pushes are"),
                };
                self.report_underflow(cf, &format!("pops {count}, but {available} on top"), stack);
                return Err(stack);
            };
            stack = frame.parent;
        }
        Ok(stack)
    }

    /// Reports an instruction that requires a frame which `stack` lacks.
    fn require_frames(&mut self, cf: u32, op: CfOp, effect: Effect, stack: StackId) {
        let frames = &self.graph.frames;
        let top_kind = frames.get_top(stack).map(|frame| frame.kind);
        let may_return = top_kind == Some(Frame::Call)
            || top_kind.is_none() && self.program.stage == Some(Stage::Fetch);
        if effect.inverts_mask && frames.get_top_push(stack).is_none() {
            self.report_underflow(cf, "needs a push on top", stack);
        } else if effect.exits_iteration && frames.find_innermost_loop(stack).is_none() {
            self.report_underflow(cf, "is outside any loop", StackId::EMPTY);
        } else if op == CfOp::RETURN && !may_return {
            self.report_underflow(cf, "needs a call on top", stack);
        }
    }

    /// Returns `stack` without its innermost loop and the frames above it. Reports a finding unless
    /// that loop is the top frame.
    fn pop_loop(&mut self, cf: u32, stack: StackId) -> StackId {
        let loop_stack = self.graph.frames.find_innermost_loop(stack);
        if loop_stack != Some(stack) {
            self.report_underflow(cf, "needs its loop on top", stack);
        }
        loop_stack
            .and_then(|loop_stack| self.graph.frames.get_top(loop_stack))
            .map_or(stack, |frame| frame.parent)
    }

    fn report_underflow(&mut self, cf: u32, description: &str, stack: StackId) {
        let op = self.graph.insts[cf as usize].op().unwrap_or(CfOp::NOP);
        let mut finding =
            Finding::error(Code::StackUnderflow, format!("{op} {description}")).at(cf);
        if let Some(frame) = self.graph.frames.get_top(stack) {
            finding = finding
                .related(frame.push_address, format!("the top frame is this {}", frame.kind));
        } else if op == CfOp::RETURN && self.program.stage.is_none() {
            finding = finding.help("if this is a fetch shader, specify --stage fetch");
        }
        self.graph.findings.push(finding);
    }

    /// Reports a finding if the stack of `edge` differs from `first_stack`, the stack of the first
    /// path to the same instruction.
    fn check_join(&mut self, edge: Edge, first_stack: StackId) {
        let op = self.graph.insts[edge.from as usize].op().unwrap_or(CfOp::NOP);
        if edge.stack == first_stack || matches!(op, CfOp::LOOP_BREAK | CfOp::LOOP_CONTINUE) {
            return;
        }
        let frames = &self.graph.frames;
        let [edge_description, first_description] =
            [edge.stack, first_stack].map(|stack| match frames.count_frames(stack) {
                0 => "an empty stack".to_owned(),
                depth => format!("depth {depth} ({} on top)", frames.format_top(stack)),
            });
        let message = format!(
            "{op} reaches CF {} with {edge_description}, but another path has {first_description}",
            edge.to
        );
        let finding = Finding::error(Code::StackMismatch, message)
            .at(edge.from)
            .related(edge.to, "the paths join here")
            .help(
                "check the target and pop count of this branch, and each push or pop that it skips",
            );
        self.graph.findings.push(finding);
    }

    /// Records a program end at `cf`. If it is inside a branch, returns `stack` so that the
    /// traversal continues past it and the end causes no further finding.
    fn record_end(&mut self, cf: u32, stack: StackId) -> Option<StackId> {
        let frame = self.graph.frames.get_top(stack)?;
        self.unbalanced_ends.push((cf, stack));
        let next = self.graph.insts.get(cf as usize + 1);
        let is_in_branch = frame.kind != Frame::Call && !self.graph.frames.is_uniform(stack);
        next.is_some_and(|next| next.word != 0 && is_in_branch).then_some(stack)
    }

    fn report_unbalanced_end(&mut self, cf: u32, stack: StackId) {
        let frames = &self.graph.frames;
        let Some(frame) = frames.get_top(stack) else { return };
        let description = format!("the program ends while {} is open", frames.format_top(stack));
        let finding = if frames.is_uniform(stack) {
            let message = format!(
                "{description}; no lane can wait on it, but the manuals require an empty stack"
            );
            Finding::warning(Code::EndInBranch, message).help("remove the push, or pop it")
        } else {
            let message = format!("{description}, so lanes that wait outside it never finish");
            Finding::error(Code::EndInBranch, message)
                .help("end the program once, after the paths have joined")
        };
        let label = format!("this {} is still open", frame.kind);
        self.graph.findings.push(finding.at(cf).related(frame.push_address, label));
    }

    fn report_missing_end(&mut self, last_address: u32) {
        let help = match self.graph.insts[last_address as usize].isa() {
            _ if self.program.stage == Some(Stage::Fetch) => "a fetch shader ends with RETURN",
            Isa::Cayman => "end with END; Cayman has no END_OF_PROGRAM bit",
            _ => "set END_OF_PROGRAM on the last instruction, or on a NOP after it",
        };
        let message =
            "the program does not end: control falls through past the last CF instruction";
        self.graph
            .findings
            .push(Finding::error(Code::MissingEnd, message).at(last_address).help(help));
    }
}
