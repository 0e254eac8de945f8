//! The domain in which the stack machine executes one path through a block symbolically.

use super::lane_logic::PathConditions;
use super::options::CompileOptions;
use super::progress::CountUpdate;
use super::symbolic_scalar::{ALL_LANES, SymbolicScalar};
use crate::control::{ControlState, Domain, Fault};
use crate::exec::counted_control::CountingDomain;
use crate::isa::CfOp;
use crate::stack::{Frame, Nest};

/// The effects of the instructions on a path so far.
#[derive(Clone)]
pub struct PathState<'a, 'block> {
    pub control: ControlState<SymbolicScalar<'a>, SymbolicScalar<'a>>,
    pub conditions: PathConditions<'a, 'block>,
    pub counts: Vec<CountUpdate<'a>>,
}

/// The reason why compiled code cannot execute an instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    /// The instruction is valid, and execution is likely to continue after it.
    Unsupported,
    Fault,
}

/// Executes one instruction of a path.
pub struct SymbolicExecutor<'a, 'block> {
    pub path: PathState<'a, 'block>,
    /// The first value on which the instruction branches that the path does not determine. The executor
    /// continues as if it were not 0.
    pub pending_condition: Option<SymbolicScalar<'a>>,
    pub obstacle: Option<Obstacle>,
    /// The stack depth that the instruction reaches, if it must be validated.
    pub validated_depth: Option<Nest>,
    op: CfOp,
    options: &'block CompileOptions,
}

impl<'a, 'block> SymbolicExecutor<'a, 'block> {
    pub fn new(path: PathState<'a, 'block>, op: CfOp, options: &'block CompileOptions) -> Self {
        Self { path, pending_condition: None, obstacle: None, validated_depth: None, op, options }
    }

    pub fn add_obstacle(&mut self, obstacle: Obstacle) {
        self.obstacle = self.obstacle.max(Some(obstacle));
    }
}

impl<'a> Domain for SymbolicExecutor<'a, '_> {
    type Mask = SymbolicScalar<'a>;
    type Counter = SymbolicScalar<'a>;

    fn get_state(&mut self) -> &mut ControlState<Self::Mask, Self::Counter> {
        &mut self.path.control
    }

    fn has_lanes(&mut self, lanes: Self::Mask) -> bool {
        self.is_nonzero(lanes)
    }

    fn is_nonzero(&mut self, value: Self::Counter) -> bool {
        self.path.conditions.decide_nonzero(value).unwrap_or_else(|| {
            self.pending_condition.get_or_insert(value);
            true
        })
    }

    fn expand_to_quads(&mut self, lanes: Self::Mask) -> Self::Mask {
        if !matches!(lanes, SymbolicScalar::Constant(0 | ALL_LANES)) {
            self.add_obstacle(Obstacle::Unsupported);
        }
        lanes
    }

    fn read_cf_index(&mut self, _: usize) -> u32 {
        self.add_obstacle(Obstacle::Unsupported);
        0
    }

    fn is_manual_push(&self) -> bool {
        self.options.is_manual_push
    }

    /// The depth is known, so only an instruction that has a finding needs the interpreter.
    fn validate_stack(&mut self, pushed_frame: Option<Frame>) {
        let (validator, depth) = (&self.options.stack_validator, self.path.control.depth);
        self.validated_depth = Some(pushed_frame.map_or(depth, |frame| depth.open(frame)));
        if validator.iter_findings(self.op, depth, pushed_frame).next().is_some() {
            self.add_obstacle(Obstacle::Unsupported);
        }
    }

    fn report_fault(&mut self, _: Fault<Self::Mask>) {
        self.add_obstacle(Obstacle::Fault);
    }
}

impl CountingDomain for SymbolicExecutor<'_, '_> {
    fn count_execution(&mut self, address: u32, execution_count: Self::Counter, lanes: Self::Mask) {
        if execution_count != SymbolicScalar::Constant(0) {
            let lanes = self.path.conditions.simplify_value(lanes);
            self.path.counts.push(CountUpdate { address, execution_count, lanes, depth: None });
        }
    }

    fn convert_to_flag(&mut self, lanes: Self::Mask) -> Self::Counter {
        let decided = self.path.conditions.decide_nonzero(lanes);
        decided.map_or_else(|| lanes.to_flag(), |has_lanes| u64::from(has_lanes).into())
    }
}
