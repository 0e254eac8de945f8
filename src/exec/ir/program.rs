//! The CF instructions of a lowered program.

use super::access::Fetch;
use super::constant_pool::ConstantPool;
use super::effect::{Action, LaneExit};
use super::graph::{ALWAYS, ClauseGraph, Node};
use super::rat_write::RatWrite;
use crate::control::ControlInst;
use crate::exec::registers::{GprSet, VReg};
use crate::exec::support::MissingFeature;
use crate::isa::{CfInst, CfOp, FetchOp};

/// A program and its fetch shader, specialised for the constants and bindings of one launch.
pub struct LoweredProgram {
    /// Indexed by CF address.
    pub nodes: Vec<CfNode>,
    pub constant_pool: ConstantPool,
    /// The GPR channels that the program may read before it writes them.
    pub live_gprs: GprSet,
    /// Indexed by CF address, or empty if the liveness analysis does not apply.
    pub liveness: Vec<GprLiveness>,
    /// The members of `live_gprs` that the driver does not always initialise.
    pub poisoned_gprs: Vec<VReg>,
    /// The number of work-groups to keep resident, if the program has a `GLOBAL_WAVE_SYNC` or a
    /// sequential section.
    pub resident_group_count: Option<u64>,
    pub has_barrier: bool,
    pub has_lds: bool,
    pub has_global_gprs: bool,
    pub sets_lds_size: bool,
    /// Whether the program reads `PARAM_BASE_ADDR`, and so may read its parameters from local memory.
    pub reads_parameter_base: bool,
}

/// The GPR channels that any lane, active or not, may read later.
#[derive(Clone, Copy)]
pub struct GprLiveness {
    pub before: GprSet,
    pub after: GprSet,
}

impl LoweredProgram {
    pub fn get_liveness(&self, address: u32) -> GprLiveness {
        let all = GprLiveness { before: GprSet::ALL, after: GprSet::ALL };
        self.liveness.get(address as usize).copied().unwrap_or(all)
    }

    /// Returns whether any ALU instruction reads a float.
    pub fn has_float_sources(&self) -> bool {
        let clauses = self.nodes.iter().filter_map(CfNode::get_alu_clause);
        clauses.flat_map(|clause| &clause.graph.nodes).any(|node| match node {
            Node::Apply(function, _) => function.has_float_source(),
            Node::Compare(comparison, _) => comparison.is_float(),
            _ => false,
        })
    }
}

/// One CF instruction.
pub struct CfNode {
    /// The encoded instruction. It is a `NOP` if `operation` is [`Operation::Missing`].
    pub inst: CfInst,
    pub control: ControlInst,
    pub operation: Operation,
}

/// The work of a CF instruction, apart from its effect on the masks and the stack.
pub enum Operation {
    /// The address is unreachable, or follows the last instruction.
    Missing,
    /// The opcode is reserved.
    Reserved,
    Unsupported(MissingFeature),
    /// The stack machine executes the whole instruction.
    Branch,
    /// `GLOBAL_WAVE_SYNC`.
    WaveSync,
    AluClause(AluClause),
    FetchClause(Box<[Fetch]>),
    RatWrite(Box<RatWrite>),
    /// An access to scratch memory or to the reduction buffer.
    ScratchAccess,
    /// An access to the scatter buffer.
    ScatterAccess,
    /// An export or a stream write.
    Export,
    RingWrite,
    /// An emit, a cut or both.
    Emit,
}

pub struct AluClause {
    pub graph: ClauseGraph,
    /// Whether the graph has an [`Action::ExitLanes`].
    pub has_lane_exits: bool,
    pub group_count: u32,
    /// The number of instructions, not counting literals.
    pub instruction_count: u32,
}

impl AluClause {
    pub fn has_exit(&self, exit: LaneExit) -> bool {
        self.graph
            .has_action(|action| matches!(action, Action::ExitLanes(actual) if actual == exit))
    }

    pub fn updates_exec_mask(&self) -> bool {
        self.graph.exec_mask_update != ALWAYS
    }
}

impl CfNode {
    /// Returns whether the node is an instruction with a defined opcode.
    #[inline]
    pub fn is_instruction(&self) -> bool {
        !matches!(self.operation, Operation::Missing | Operation::Reserved)
    }

    /// Returns whether the instruction has the default condition test and does not end the program.
    pub fn is_unconditional(&self) -> bool {
        self.is_instruction() && self.control.test.is_none() && !self.control.ends_program
    }

    pub fn get_alu_clause(&self) -> Option<&AluClause> {
        match &self.operation {
            Operation::AluClause(clause) => Some(clause),
            _ => None,
        }
    }

    pub fn get_fetches(&self) -> &[Fetch] {
        match &self.operation {
            Operation::FetchClause(fetches) => fetches,
            _ => &[],
        }
    }

    /// Returns whether the result can depend on the order of work-groups in a race-free program.
    pub fn depends_on_order(&self) -> bool {
        matches!(&self.operation, Operation::RatWrite(write) if write.depends_on_order())
            || self.get_fetches().iter().any(|fetch| fetch.inst.op() == Some(FetchOp::GDS))
    }

    /// Returns whether a wavefront polls its safepoint before this instruction.
    ///
    /// A fused conditional break cannot poll before its `LOOP_BREAK` and `POP`. Safepoints delimit the
    /// bursts of the cycle model, which must not depend on fusion, so those opcodes never poll.
    #[inline]
    pub fn polls_safepoint(&self) -> bool {
        let ControlInst { op, address, target, .. } = self.control;
        self.is_instruction() && !(op == CfOp::POP || op == CfOp::LOOP_BREAK && target > address)
    }
}
