//! The control-flow graph of a single lane.
//!
//! An active lane continues at the next instruction for which it is active. A lane that a branch or a
//! break suspends skips to the address at which its frame is popped or inverted. This requires that
//! the stack is the same on every path to an address, and that no inactive lane executes.

use crate::cfg::{Branch, Effect};
use crate::control::MAX_FRAME_COUNT;
use crate::exec::ir::{CfNode, LaneExit, Operation};
use crate::isa::{CfFlags, CfOp};
use crate::stack::Frame;

/// The frame that one instruction pushes, on every path.
pub struct StaticFrame {
    pub parent: Stack,
    /// The addresses at which a lane that is suspended on this frame can become active again.
    pub resume_addresses: Vec<usize>,
    is_loop: bool,
    /// The addresses at which the loop's next iteration starts.
    iteration_starts: Vec<usize>,
    /// Whether a lane can be suspended on this frame other than by a break, and so can resume at one
    /// of `iteration_starts`.
    has_continue: bool,
}

/// The successors of a lane that is active at one instruction.
#[derive(Clone, Default)]
pub struct LaneEdges {
    /// The addresses at which the lane can execute next without being suspended.
    pub successors: Vec<usize>,
    /// The frame on which the instruction can suspend the lane.
    pub suspending_frame: Option<usize>,
}

/// The index of the top frame in [`LanePaths::frames`], or `None` for an empty stack.
pub type Stack = Option<usize>;

pub struct LanePaths {
    /// Each frame follows its parent.
    pub frames: Vec<StaticFrame>,
    /// The stack before each address, or `None` if the address is unreachable.
    pub stacks: Vec<Option<Stack>>,
    /// Indexed by address.
    pub edges: Vec<LaneEdges>,
    worklist: Vec<usize>,
}

impl LanePaths {
    /// Returns `None` if the program does not meet the requirements of the analysis.
    pub fn build(nodes: &[CfNode]) -> Option<Self> {
        let mut paths = Self {
            frames: Vec::new(),
            stacks: vec![None; nodes.len()],
            edges: vec![LaneEdges::default(); nodes.len()],
            worklist: Vec::new(),
        };
        paths.reach_address(0, None)?;
        while let Some(address) = paths.worklist.pop() {
            paths.visit_instruction(address, &nodes[address])?;
        }
        for frame in paths.frames.iter_mut().filter(|frame| frame.has_continue) {
            frame.resume_addresses.append(&mut frame.iteration_starts);
        }
        Some(paths)
    }

    /// Records that a path reaches `address` with `stack`. Fails if another path has a different stack.
    fn reach_address(&mut self, address: usize, stack: Stack) -> Option<()> {
        let recorded_stack = self.stacks.get_mut(address)?;
        if recorded_stack.is_none() {
            self.worklist.push(address);
        }
        (*recorded_stack.get_or_insert(stack) == stack).then_some(())
    }

    fn push_frame(&mut self, parent: Stack, is_loop: bool) -> Stack {
        self.frames.push(StaticFrame {
            parent,
            resume_addresses: Vec::new(),
            is_loop,
            iteration_starts: Vec::new(),
            has_continue: false,
        });
        Some(self.frames.len() - 1)
    }

    /// Pops `pop_count` pushes from `stack`, and resumes their lanes at `address`.
    fn pop_and_reach(&mut self, mut stack: Stack, pop_count: u32, address: usize) -> Option<()> {
        for _ in 0..pop_count {
            let frame = Some(&mut self.frames[stack?]).filter(|frame| !frame.is_loop)?;
            frame.resume_addresses.push(address);
            stack = frame.parent;
        }
        self.reach_address(address, stack)
    }

    fn find_innermost_loop(&self, stack: Stack) -> Stack {
        let open_frames = std::iter::successors(stack, |&frame| self.frames[frame].parent);
        open_frames.take(MAX_FRAME_COUNT).find(|&frame| self.frames[frame].is_loop)
    }

    fn visit_instruction(&mut self, address: usize, node: &CfNode) -> Option<()> {
        let (stack, op) = (self.stacks[address]?, node.control.op);
        if !is_lane_independent(node) {
            return None;
        }
        if node.control.ends_program {
            return (!op.is(CfFlags::BRANCH | CfFlags::ALU_CLAUSE)).then_some(());
        }
        let (next, target) = (address + 1, node.control.target as usize);
        let deactivates = node.get_alu_clause().is_some_and(|clause| clause.updates_exec_mask());
        let mut edges =
            LaneEdges { successors: vec![next], suspending_frame: stack.filter(|_| deactivates) };
        let effect = Effect::from_instruction(op, node.inst, address as u32);
        match (effect.pushed_frame, effect.branch) {
            (None, None) if !effect.inverts_mask && !effect.exits_iteration => {
                self.pop_and_reach(stack, effect.pop_count, next)?
            }
            (Some(Frame::Push), None) => {
                edges.suspending_frame = self.push_frame(stack, false);
                self.reach_address(next, edges.suspending_frame)?;
            }
            (None, Some(Branch::Skip(pop_count))) => {
                if effect.inverts_mask {
                    self.frames[stack?].resume_addresses.push(next);
                    edges = LaneEdges { successors: Vec::new(), suspending_frame: stack };
                }
                self.pop_and_reach(stack, pop_count, target)?;
                self.reach_address(next, stack)?;
            }
            (Some(Frame::Loop), Some(Branch::Skip(pop_count))) => {
                edges.successors.push(target);
                let loop_stack = self.push_frame(stack, true);
                self.pop_and_reach(stack, pop_count, target)?;
                self.reach_address(next, loop_stack)?;
            }
            (None, Some(Branch::Repeat)) => {
                edges.successors.push(target);
                let frame = Some(&mut self.frames[stack?]).filter(|frame| frame.is_loop)?;
                frame.resume_addresses.push(next);
                frame.iteration_starts.push(target);
                let outer_stack = frame.parent;
                self.reach_address(target, stack)?;
                self.reach_address(next, outer_stack)?;
            }
            (None, Some(Branch::Break)) => {
                let suspending_frame = Some(self.find_innermost_loop(stack)?);
                edges = LaneEdges { successors: Vec::new(), suspending_frame };
                self.reach_address(target, suspending_frame)?;
                self.reach_address(next, stack)?;
            }
            _ => return None,
        }
        if let Some(frame) = edges.suspending_frame.filter(|_| op != CfOp::LOOP_BREAK) {
            self.frames[frame].has_continue = true;
        }
        self.edges[address] = edges;
        Some(())
    }
}

/// Returns whether `node` affects only active lanes, and moves them only as [`LanePaths`] assumes.
fn is_lane_independent(node: &CfNode) -> bool {
    use CfOp::*;
    let op = node.control.op;
    node.control.test.is_none()
        && match &node.operation {
            Operation::Missing | Operation::Reserved | Operation::Unsupported(_) => false,
            Operation::WaveSync | Operation::ScatterAccess => true,
            Operation::Branch => !matches!(
                op,
                KILL | JUMP_ANY | POP_JUMP | POP_WQM | ELSE_WQM | REACTIVATE | REACTIVATE_WQM
            ),
            Operation::AluClause(clause) => {
                // A kill only invalidates a lane, which continues to execute.
                !clause.has_exit(LaneExit::Break)
                    && !clause.has_exit(LaneExit::Continue)
                    && !matches!(op, ALU_REACTIVATE_BEFORE | ALU_VALID_PIXEL_MODE)
            }
            Operation::FetchClause(fetches) => {
                fetches.iter().all(|fetch| !fetch.fetches_whole_quads)
            }
            Operation::RatWrite(_)
            | Operation::ScratchAccess
            | Operation::Export
            | Operation::RingWrite
            | Operation::Emit => true,
        }
}
