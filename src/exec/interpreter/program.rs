//! The interpreter's form of a whole program.

use super::bytecode::ClauseBytecode;
use super::emitter::emit_clause;
use crate::control::ControlInst;
use crate::exec::counted_control::is_conditional_break;
use crate::exec::ir::{CfNode, LoweredProgram, Operation};
use crate::isa::CfOp;

pub struct BytecodeProgram {
    /// Indexed by CF address.
    pub(super) instructions: Vec<BytecodeInst>,
}

pub struct BytecodeInst {
    pub fast_path: Option<FastPath>,
    pub control: ControlInst,
    /// Empty unless the instruction has an ALU clause.
    pub clause: ClauseBytecode,
}

/// A specialised handler for a common instruction that has the default condition test, does not end
/// the program and has no lane exits.
#[derive(Clone, Copy)]
pub enum FastPath {
    AluClause,
    FetchClause,
    Jump,
    Pop,
    LoopBreak,
    LoopEnd,
    ConditionalBreak,
}

impl BytecodeProgram {
    /// Translates `program`. If `reports_each_step`, no instruction gets a fast path, because those
    /// notify neither the observer nor the profiler. If `is_sanitized`, no ALU clause gets one.
    pub fn new(program: &LoweredProgram, reports_each_step: bool, is_sanitized: bool) -> Self {
        let is_allowed = |path: &FastPath| {
            !(reports_each_step || is_sanitized && matches!(path, FastPath::AluClause))
        };
        let translate_node = |node: &CfNode| {
            let address = node.control.address;
            let clause =
                node.get_alu_clause().map(|clause| emit_clause(clause, &program.constant_pool));
            clause
                .iter()
                .for_each(|clause| tracing::trace!(address, blocks = ?clause.blocks, "clause"));
            BytecodeInst {
                fast_path: select_fast_path(&program.nodes, node).filter(is_allowed),
                control: node.control,
                clause: clause.unwrap_or_default(),
            }
        };
        Self { instructions: program.nodes.iter().map(translate_node).collect() }
    }

    /// Returns the number of operations in the ALU clause at `address`.
    pub fn count_ops(&self, address: usize) -> usize {
        self.instructions[address].clause.blocks.iter().map(|block| block.ops.len()).sum()
    }
}

fn select_fast_path(nodes: &[CfNode], node: &CfNode) -> Option<FastPath> {
    match (&node.operation, node.control.op) {
        _ if !node.is_unconditional() => None,
        (Operation::AluClause(clause), _) if !clause.has_lane_exits => Some(FastPath::AluClause),
        (Operation::FetchClause(_), _) => Some(FastPath::FetchClause),
        _ if is_conditional_break(nodes, node.control.address) => Some(FastPath::ConditionalBreak),
        (_, CfOp::JUMP) => Some(FastPath::Jump),
        (_, CfOp::POP) => Some(FastPath::Pop),
        (_, CfOp::LOOP_BREAK) => Some(FastPath::LoopBreak),
        (_, CfOp::LOOP_END) => Some(FastPath::LoopEnd),
        _ => None,
    }
}
