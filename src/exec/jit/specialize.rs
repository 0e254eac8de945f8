//! Specialises the control flow of one block for its [`Facts`], by symbolic execution of the stack machine.
//!
//! A block starts with its *work*: clauses and memory instructions that execute on the same lanes. Jumps,
//! pops and loop instructions follow. With the stack shape known, only some logic on masks and a few
//! branches on them remain. Each combination of outcomes is executed in turn, which yields a decision tree.

use super::facts::Facts;
use super::frame::WideSlot;
use super::lane_logic::{PathConditions, TruthTables};
use super::options::CompileOptions;
use super::progress::{CountUpdate, MAX_BRANCH_STEPS, MAX_WORK_STEPS};
use super::stack_slots::{
    ACTIVE_SLOT, MAX_FRAME_COUNT, PRESENT_SLOT, StackShape, copy_shape, for_each_slot,
};
use super::steps::SlotCondition;
use super::symbolic_executor::{Obstacle, PathState, SymbolicExecutor};
use super::symbolic_scalar::{ALL_LANES, Expr, ExprArena, SymbolicScalar};
use crate::control::{self, ClauseResult, ControlState, Domain, Flow, LaneExits, Trap};
use crate::exec::counted_control::{
    CONDITIONAL_BREAK_LENGTH, begin_counted_instruction, is_conditional_break,
    try_conditional_break,
};
use crate::exec::ir::{AluClause, CfNode, Condition, LaneExit, Operation};
use crate::isa::CfOp;

/// The number of branches after which a path ends, which bounds the size of a tree.
const MAX_BRANCH_COUNT: usize = 4;
/// The number of graph nodes after which the work of a block ends, which bounds its temporaries.
const MAX_WORK_NODES: usize = 256;

/// A mask that a clause computes.
#[derive(Clone, Copy)]
pub struct ClauseMask {
    pub condition: SlotCondition,
    /// Whether the mask has either all lanes or none.
    pub is_uniform: bool,
}

impl ClauseMask {
    pub fn from_constant(is_set: bool) -> Self {
        Self { condition: Condition { mask: None, is_negated: !is_set }, is_uniform: true }
    }
}

/// The masks that a clause passes to the stack machine.
#[derive(Clone, Copy, Default)]
pub struct ClauseOutputs {
    pub exec_mask_update: Option<ClauseMask>,
    pub exits: Option<LaneExits<ClauseMask>>,
}

pub enum DecisionTree<'a> {
    /// Continues with the first subtree if the value is not 0, and otherwise with the second.
    Branch(SymbolicScalar<'a>, Box<[DecisionTree<'a>; 2]>),
    Leaf(Box<ExecutionPath<'a>>),
}

/// The effects of a block for one combination of branch outcomes.
pub struct ExecutionPath<'a> {
    /// The instructions in execution order, including the work.
    pub counts: Vec<CountUpdate<'a>>,
    /// The new values of the stack slots, which are assigned simultaneously.
    pub slot_updates: Vec<(usize, SymbolicScalar<'a>)>,
    /// The facts about the stack after the path.
    pub facts: Facts,
    pub exit: PathExit,
}

pub enum PathExit {
    /// The instruction at this address has ended the program, with an empty stack.
    End(u32),
    /// The block at this address follows.
    Continue(u32),
    /// The interpreter must execute the instruction at `address`. It is likely to continue at the address
    /// and with the stack of `continuation`.
    Interpret { address: u32, continuation: Option<(u32, StackShape)> },
}

/// The state of a block when its last work instruction has begun.
pub struct Work<'a, 'block> {
    pub path: PathState<'a, 'block>,
    pub nodes: &'block [CfNode],
    /// The lanes on which all of `nodes` execute.
    pub lanes: SymbolicScalar<'a>,
}

type Instruction<'f, 'a, 'block> =
    &'f dyn Fn(&mut SymbolicExecutor<'a, 'block>) -> Result<Flow, Trap>;

pub struct Specializer<'a, 'block> {
    pub arena: &'a ExprArena,
    pub tables: &'block TruthTables,
    pub nodes: &'block [CfNode],
    /// For each address, whether a branch can reach it.
    pub is_branch_target: &'block [bool],
    pub options: &'block CompileOptions,
    pub address: u32,
    pub facts: &'block Facts,
}

impl<'a, 'block> Specializer<'a, 'block> {
    fn read_initial_slot(&self, slot: usize) -> SymbolicScalar<'a> {
        match self.facts.find_constant(slot) {
            _ if slot == PRESENT_SLOT => ALL_LANES.into(),
            Some(value) => value.into(),
            None => self.arena.intern_expr(Expr::StackSlot(slot)),
        }
    }

    /// Begins the work instructions of the block, of which there may be none.
    pub fn begin_work(&self) -> Work<'a, 'block> {
        let mut control = ControlState::default();
        copy_shape(&self.facts.shape, &mut control);
        for_each_slot(&mut control, |slot, value| *value = self.read_initial_slot(slot));
        let path =
            PathState { control, conditions: PathConditions::new(self.tables), counts: vec![] };
        let mut work = Work { path, nodes: &[], lanes: ALL_LANES.into() };
        let (nodes, mut graph_size) = (&self.nodes[self.address as usize..], 0);
        for (index, node) in nodes.iter().enumerate().take(MAX_WORK_STEPS) {
            let may_follow = node.control.test.is_none()
                && !self.is_branch_target[node.control.address as usize]
                && graph_size < MAX_WORK_NODES;
            if !(index == 0 || may_follow) || !self.can_compile_work(&work.path, node) {
                break;
            }
            let mut executor = SymbolicExecutor::new(work.path, node.control.op, self.options);
            let lanes = begin_counted_instruction(&mut executor, node.control).unwrap_or_default();
            work = Work { path: finish_instruction(executor), nodes: &nodes[..=index], lanes };
            graph_size += node.get_alu_clause().map_or(0, |clause| clause.graph.nodes.len());
            if !preserves_control_state(node) {
                break;
            }
        }
        work
    }

    /// Returns whether `node` is work that compiled code can finish on every path.
    fn can_compile_work(&self, path: &PathState<'a, 'block>, node: &CfNode) -> bool {
        use Operation::*;
        if matches!(node.operation, Missing | Reserved | Unsupported(_) | WaveSync | Branch) {
            return false;
        }
        preserves_control_state(node) || {
            let mut executor = SymbolicExecutor::new(path.clone(), node.control.op, self.options);
            let flow = self.execute_any_work(&mut executor, node);
            self.find_obstacle(&executor, node, flow).is_none()
        }
    }

    /// Executes the work instruction `node` on the path on which it does the most.
    fn execute_any_work(
        &self,
        executor: &mut SymbolicExecutor<'a, 'block>,
        node: &CfNode,
    ) -> Result<Flow, Trap> {
        // A call rebuilds the control state as it was before the instruction.
        if node.control.op == CfOp::ALU_REACTIVATE_BEFORE {
            executor.add_obstacle(Obstacle::Unsupported);
        }
        let lanes = begin_counted_instruction(executor, node.control)?;
        let Some(clause) = node.get_alu_clause() else { return Ok(Flow::Next) };
        let unknown = self.arena.intern_expr(Expr::ClauseMask(WideSlot::ACTIVE));
        let get_exit = |exit| if clause.has_exit(exit) { unknown } else { 0.into() };
        let [breaking, continuing, killed] =
            [LaneExit::Break, LaneExit::Continue, LaneExit::Kill].map(get_exit);
        let result = ClauseResult {
            exec_mask_update: clause.updates_exec_mask().then_some(unknown),
            exits: Some(LaneExits { breaking, continuing, killed }),
        };
        control::finish_alu_clause(executor, node.control, lanes, result);
        Ok(Flow::Next)
    }

    /// Returns the rest of the block after `work`, whose last clause has computed `outputs`.
    pub fn build_decision_tree(
        &self,
        work: &Work<'a, 'block>,
        outputs: ClauseOutputs,
    ) -> DecisionTree<'a> {
        let Some(node) = work.nodes.last() else {
            return self.execute_branch(&work.path, self.address);
        };
        self.explore_paths(&work.path, node, &|executor| {
            if node.get_alu_clause().is_some() {
                let result = self.resolve_outputs(executor, work.lanes, outputs);
                control::finish_alu_clause(executor, node.control, work.lanes, result);
            }
            Ok(Flow::Next)
        })
    }

    fn resolve_outputs(
        &self,
        executor: &mut SymbolicExecutor<'a, 'block>,
        lanes: SymbolicScalar<'a>,
        outputs: ClauseOutputs,
    ) -> ClauseResult<SymbolicScalar<'a>> {
        let read_mask = |mask: ClauseMask| self.arena.intern_condition(mask.condition);
        // These branches keep all masks constant for as long as the lanes agree.
        let exec_mask_update = outputs.exec_mask_update.map(|update| match read_mask(update) {
            mask if update.is_uniform => {
                if executor.has_lanes(mask) { ALL_LANES } else { 0 }.into()
            }
            mask if lanes == ALL_LANES.into() && !executor.has_lanes(!mask) => lanes,
            mask => mask,
        });
        let exits = outputs.exits.map(|LaneExits { breaking, continuing, killed }| {
            let [breaking, continuing, killed] =
                [breaking, continuing, killed].map(|mask| lanes & read_mask(mask));
            LaneExits { breaking, continuing, killed }
        });
        ClauseResult { exec_mask_update, exits }
    }

    /// Returns the tree that starts at `address` with an instruction that is not part of the work.
    fn execute_branch(&self, path: &PathState<'a, 'block>, address: u32) -> DecisionTree<'a> {
        let node = &self.nodes[address as usize];
        // The step count of a path may depend on only one mask.
        let may_fuse = path.counts.iter().all(|count| count.execution_count == 1.into());
        self.explore_paths(path, node, &|executor| match (&node.operation, node.control.op) {
            (Operation::Missing | Operation::Reserved, _) => Err(Trap::NoReturnAddress),
            (Operation::Unsupported(_) | Operation::WaveSync, _)
            | (_, CfOp::CALL | CfOp::CALL_FS | CfOp::RETURN | CfOp::JUMPTABLE) => {
                executor.add_obstacle(Obstacle::Unsupported);
                Ok(Flow::Next)
            }
            (Operation::Branch, _) => {
                if may_fuse
                    && is_conditional_break(self.nodes, address)
                    && try_conditional_break(executor, address)
                {
                    return Ok(Flow::Jump(address + CONDITIONAL_BREAK_LENGTH));
                }
                let lanes = begin_counted_instruction(executor, node.control)?;
                control::execute_branch(executor, node.control, lanes)
            }
            _ => self.execute_any_work(executor, node),
        })
    }

    /// Returns the tree for all outcomes of `execute`, which executes `node` or the rest of it.
    fn explore_paths(
        &self,
        path: &PathState<'a, 'block>,
        node: &CfNode,
        execute: Instruction<'_, 'a, 'block>,
    ) -> DecisionTree<'a> {
        let mut executor = SymbolicExecutor::new(path.clone(), node.control.op, self.options);
        let flow = execute(&mut executor);
        // The interpreter executes work that a block has rejected, whatever its clause computes.
        let is_rejected = !matches!(node.operation, Operation::Branch) && path.counts.is_empty();
        if let Some(condition) = executor.pending_condition.filter(|_| !is_rejected) {
            let subtrees = [true, false].map(|outcome| {
                let mut path = path.clone();
                path.conditions.add_outcome(condition, outcome);
                self.explore_paths(&path, node, execute)
            });
            return DecisionTree::Branch(condition, subtrees.into());
        }
        let address = node.control.address;
        let next_address = flow.ok().and_then(|flow| node.control.get_next_address(flow));
        if let Some(obstacle) = self.find_obstacle(&executor, node, flow) {
            let next_address = next_address.filter(|_| obstacle == Obstacle::Unsupported);
            let continuation = next_address.map(|next| (next, get_shape(&executor.path)));
            return self.create_leaf(path.clone(), PathExit::Interpret { address, continuation });
        }
        let path = finish_instruction(executor);
        let Some(next_address) = next_address else {
            return self.create_leaf(path, PathExit::End(address));
        };
        let is_branch =
            |address: u32| matches!(self.nodes[address as usize].operation, Operation::Branch);
        let branch_steps = path.counts.iter().filter(|count| is_branch(count.address)).count();
        let has_capacity = branch_steps + CONDITIONAL_BREAK_LENGTH as usize <= MAX_BRANCH_STEPS
            && path.conditions.count_branches() < MAX_BRANCH_COUNT;
        match is_branch(next_address) && has_capacity {
            true => self.execute_branch(&path, next_address),
            false => self.create_leaf(path, PathExit::Continue(next_address)),
        }
    }

    /// Returns the reason why compiled code cannot do what `executor` has done for `node`.
    fn find_obstacle(
        &self,
        executor: &SymbolicExecutor,
        node: &CfNode,
        flow: Result<Flow, Trap>,
    ) -> Option<Obstacle> {
        let frame_count = executor.path.control.frames.len();
        match flow.map(|flow| node.control.get_next_address(flow)) {
            Ok(Some(next))
                if (next as usize) < self.nodes.len() && frame_count <= MAX_FRAME_COUNT =>
            {
                executor.obstacle
            }
            // A program that ends with an open frame may have a finding.
            Ok(None) if frame_count == 0 => executor.obstacle,
            _ => Some(Obstacle::Fault),
        }
    }

    fn create_leaf(&self, mut path: PathState<'a, 'block>, exit: PathExit) -> DecisionTree<'a> {
        let mut facts = Facts { shape: get_shape(&path), ..Facts::default() };
        let mut slot_updates = Vec::new();
        for_each_slot(&mut path.control, |slot, &mut value| {
            let is_changed = value != self.read_initial_slot(slot);
            let value = match is_changed || slot == ACTIVE_SLOT {
                true => path.conditions.simplify_value(value),
                false => value,
            };
            slot_updates.extend(is_changed.then_some((slot, value)));
            if let SymbolicScalar::Constant(bits) = value
                && slot != PRESENT_SLOT
            {
                facts.constant_slots.push((slot, bits));
            }
        });
        DecisionTree::Leaf(Box::new(ExecutionPath {
            counts: path.counts,
            slot_updates,
            facts,
            exit,
        }))
    }
}

/// Returns the path of `executor`, with the stack use of its instruction recorded.
fn finish_instruction<'a, 'block>(executor: SymbolicExecutor<'a, 'block>) -> PathState<'a, 'block> {
    let mut path = executor.path;
    if let (Some(count), Some(depth)) = (path.counts.last_mut(), executor.validated_depth) {
        count.depth = Some(depth);
    }
    path
}

fn get_shape(path: &PathState) -> StackShape {
    let mut shape = StackShape::default();
    copy_shape(&path.control, &mut shape);
    shape
}

/// Returns whether the work instruction `node` executes on the active lanes and changes no mask.
fn preserves_control_state(node: &CfNode) -> bool {
    let is_plain = |clause: &AluClause| {
        node.control.op == CfOp::ALU && !clause.updates_exec_mask() && !clause.has_lane_exits
    };
    node.is_unconditional() && node.get_alu_clause().is_none_or(is_plain)
}
