//! The static effect of each CF opcode: its stack operations and its branch, independent of lanes.

use crate::isa::cf::plain;
use crate::isa::{AluInst, CfFlags, CfInst, CfOp, Group, Instruction};
use crate::program::Program;
use crate::stack::Frame;

/// The `COND` values that do not read a boolean constant.
const COND_ACTIVE: u32 = 0;
const COND_FALSE: u32 = 1;

/// The way in which an instruction transfers control, other than by falling through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Branch {
    /// Branches to the target without pushing the instruction's frame, and pops this many frames.
    Skip(u32),
    /// Branches to the target after pushing the instruction's frame.
    Enter,
    /// Branches to the end of the innermost loop.
    Break,
    /// Branches to the start of the innermost loop's body. Falling through pops the loop's frame.
    Repeat,
    /// Branches to any entry of the jump table that follows, or past the table.
    Table,
    /// Calls the subroutine at the target.
    Call,
    /// Returns to the caller.
    Return,
}

/// The stack operations and the branch of one CF instruction. They occur in field order.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effect {
    /// The number of push frames that the instruction pops on every path.
    pub pop_count: u32,
    /// Whether it inverts the active mask within the top push frame, as `ELSE` does.
    pub inverts_mask: bool,
    /// Whether it removes lanes from the current iteration of the innermost loop.
    pub exits_iteration: bool,
    /// The frame that it pushes.
    pub pushed_frame: Option<Frame>,
    /// The branch that it can take.
    pub branch: Option<Branch>,
    /// Whether it never falls through.
    pub always_branches: bool,
}

impl Effect {
    /// Returns the effect of `inst`, which has the opcode `op` and is at CF `address`.
    pub fn from_instruction(op: CfOp, inst: CfInst, address: u32) -> Self {
        use CfOp::*;
        let no_effect = Self::default();
        let (pop_count, condition) = (inst.get(plain::POP_COUNT), inst.get(plain::COND));
        let is_whole_quad = op == PUSH_WQM || inst.has(plain::WHOLE_QUAD_MODE);
        let push_frame = Some(if is_whole_quad { Frame::WholeQuad } else { Frame::Push });
        let skip = |branch_pop_count| Self {
            branch: Some(Branch::Skip(branch_pop_count)),
            always_branches: condition == COND_FALSE,
            ..no_effect
        };
        let branch_only = |branch| Self { branch: Some(branch), ..no_effect };
        match op {
            ALU_PUSH_BEFORE => Self { pushed_frame: Some(Frame::Push), ..no_effect },
            ALU_POP_AFTER => Self { pop_count: 1, ..no_effect },
            ALU_POP2_AFTER => Self { pop_count: 2, ..no_effect },
            ALU_ELSE_AFTER => Self { inverts_mask: true, ..no_effect },
            ALU_BREAK | ALU_CONTINUE => Self { exits_iteration: true, ..no_effect },
            // LLVM and Mesa emit this form for a split push, which must push even if no lane is
            // active.
            PUSH | PUSH_WQM if inst.target() == Some(address + 1) => {
                Self { pushed_frame: push_frame, ..no_effect }
            }
            PUSH | PUSH_WQM => Self { pushed_frame: push_frame, ..skip(pop_count) },
            PUSH_ELSE => Self { pushed_frame: push_frame, ..branch_only(Branch::Enter) },
            POP | POP_WQM => Self { pop_count, ..no_effect },
            POP_JUMP => Self { pop_count, ..skip(0) },
            POP_PUSH => Self { pop_count, pushed_frame: push_frame, ..skip(0) },
            POP_PUSH_ELSE => {
                Self { pop_count, pushed_frame: push_frame, ..branch_only(Branch::Enter) }
            }
            JUMP => skip(pop_count),
            JUMP_ANY => branch_only(Branch::Skip(pop_count)),
            ELSE | ELSE_WQM => Self { inverts_mask: true, ..branch_only(Branch::Skip(pop_count)) },
            _ if op.is(CfFlags::LOOP_START) => {
                Self { pushed_frame: Some(Frame::Loop), ..skip(pop_count) }
            }
            LOOP_END => branch_only(Branch::Repeat),
            LOOP_BREAK | LOOP_CONTINUE => {
                Self { exits_iteration: true, ..branch_only(Branch::Break) }
            }
            JUMPTABLE => branch_only(Branch::Table),
            CALL if condition == COND_FALSE => no_effect,
            CALL | CALL_FS => Self { pushed_frame: Some(Frame::Call), ..branch_only(Branch::Call) },
            RETURN => {
                Self { always_branches: condition == COND_ACTIVE, ..branch_only(Branch::Return) }
            }
            _ => no_effect,
        }
    }
}

/// Returns whether `inst` skips when no lane is active, as opposed to a skip that depends on a
/// constant that all wavefronts share.
pub(super) fn skips_if_no_lane_active(inst: CfInst) -> bool {
    inst.get(plain::COND) == COND_ACTIVE && inst.op() != Some(CfOp::JUMP_ANY)
}

/// Returns whether `inst` or its clause can leave inactive lanes waiting on the top frame.
pub(super) fn can_deactivate_lanes(program: &Program, inst: CfInst, effect: Effect) -> bool {
    let alu_clause = inst.clause().filter(|_| inst.is(CfFlags::ALU_CLAUSE)).unwrap_or_default();
    effect.inverts_mask
        || inst.op() == Some(CfOp::PUSH_ELSE)
        || effect.pushed_frame.is_some() && inst.is(CfFlags::BRANCH) && inst.has(plain::COND)
        || program.groups(alu_clause).flat_map(Group::insts).any(AluInst::updates_mask)
}
