//! Dispatches each CF opcode to its definition.

use super::domain::{Domain, Trap};
use super::instruction::{ControlInst, Flow};
use super::operations::{
    evaluate_condition, invert_active_mask, pop_frames, push_frame, suspend_lanes,
};
use super::{branches, calls, loops};
use crate::isa::CfOp;
use crate::stack::Frame;

/// The changes to the lane states that the instructions of an ALU clause request (section 4.9.3).
#[derive(Clone, Copy)]
pub struct ClauseResult<M> {
    /// The lanes that stay active, or `None` if no instruction can deactivate a lane.
    pub exec_mask_update: Option<M>,
    /// `None` if no instruction can break, continue or kill.
    pub exits: Option<LaneExits<M>>,
}

/// The lanes that `KILL*` instructions and Cayman's `EXECUTE_MASK_OP` remove at the end of a clause.
#[derive(Clone, Copy, Default)]
pub struct LaneExits<M> {
    pub breaking: M,
    pub continuing: M,
    pub killed: M,
}

/// Executes the part of `inst` that precedes its clause, and returns the lanes that pass its
/// condition test.
#[inline(always)]
pub fn begin_instruction<D: Domain>(domain: &mut D, inst: ControlInst) -> Result<D::Mask, Trap> {
    match inst.op {
        // Section 3.7.7. It pushes even with no active lane, which compilers rely on.
        CfOp::ALU_PUSH_BEFORE => push_frame(domain, inst, Frame::Push)?,
        // Cayman only.
        CfOp::ALU_REACTIVATE_BEFORE => {
            branches::execute_reactivate(domain, inst.is_whole_quad_mode());
        }
        _ => {}
    }
    Ok(evaluate_condition(domain, inst))
}

/// Executes the part of `inst` that follows its ALU clause, which ran on `lanes` (section 3.7.7).
#[inline(always)]
pub fn finish_alu_clause<D: Domain>(
    domain: &mut D,
    inst: ControlInst,
    lanes: D::Mask,
    result: ClauseResult<D::Mask>,
) {
    use CfOp::*;
    let (failed, no_lanes) = (apply_clause_result(domain, inst, lanes, result), D::Mask::default());
    // The errata affect these opcodes at some stack depths, although they push nothing.
    if matches!(inst.op, ALU_CONTINUE | ALU_BREAK | ALU_ELSE_AFTER) {
        domain.validate_stack(None);
    }
    match inst.op {
        ALU_POP_AFTER => pop_frames(domain, 1),
        ALU_POP2_AFTER => pop_frames(domain, 2),
        ALU_CONTINUE => suspend_lanes(domain, no_lanes, failed),
        ALU_BREAK => suspend_lanes(domain, failed, no_lanes),
        ALU_ELSE_AFTER => invert_active_mask(domain),
        _ => {}
    }
}

/// Applies `result` to the masks, and returns those of `lanes` that its update deactivated.
#[inline(always)]
fn apply_clause_result<D: Domain>(
    domain: &mut D,
    inst: ControlInst,
    lanes: D::Mask,
    result: ClauseResult<D::Mask>,
) -> D::Mask {
    let state = domain.get_state();
    match result.exec_mask_update {
        // Whole-quad mode can add lanes that a break or a continue has suspended.
        Some(update) if inst.test.is_some() => state.activate_lanes(lanes & update),
        Some(update) => state.active = lanes & update,
        None => {}
    }
    if let Some(LaneExits { breaking, continuing, killed }) = result.exits {
        state.valid = state.valid & !killed;
        if domain.has_lanes(breaking | continuing) {
            suspend_lanes(domain, breaking, continuing);
        }
    }
    result.exec_mask_update.map_or(D::Mask::default(), |update| lanes & !update)
}

/// Executes an instruction that has no ALU clause. `lanes` is the result of its condition test.
#[inline(always)]
pub fn execute_branch<D: Domain>(
    domain: &mut D,
    inst: ControlInst,
    lanes: D::Mask,
) -> Result<Flow, Trap> {
    use CfOp::*;
    Ok(match inst.op {
        // Section 3.7.2.
        PUSH => branches::execute_push(domain, inst, lanes)?,
        POP => branches::execute_pop(domain, inst),
        ELSE => branches::execute_else(domain, inst),
        JUMP => branches::execute_jump(domain, inst, lanes),

        // Sections 3.7.3 to 3.7.5.
        LOOP_START | LOOP_START_DX10 | LOOP_START_NO_AL => {
            loops::execute_loop_start(domain, inst, lanes)?
        }
        LOOP_END => loops::execute_loop_end(domain, inst),
        LOOP_BREAK => loops::execute_loop_break(domain, inst, lanes),
        LOOP_CONTINUE => loops::execute_loop_continue(domain, inst, lanes),

        // Section 3.7.6.
        CALL => calls::execute_call(domain, inst, lanes)?,
        CALL_FS => calls::execute_call_fs(domain, inst, lanes)?,
        RETURN => calls::execute_return(domain, inst)?,

        // Section 9.1.
        JUMPTABLE => branches::execute_jumptable(domain, inst, lanes),
        KILL => branches::execute_kill(domain, inst, lanes),

        // R600 and R700 only. The R600 manual describes `PUSH_ELSE` in section 7.1.
        PUSH_ELSE => branches::execute_push_else(domain, inst)?,
        POP_JUMP => branches::execute_pop_jump(domain, inst),
        POP_PUSH => branches::execute_pop_push(domain, inst)?,
        POP_PUSH_ELSE => branches::execute_pop_push_else(domain, inst)?,

        // Cayman only: table 3.7 of the HD 6900 manual.
        PUSH_WQM => branches::execute_push_wqm(domain, inst, lanes)?,
        POP_WQM => branches::execute_pop_wqm(domain, inst),
        ELSE_WQM => branches::execute_else(domain, inst),
        JUMP_ANY => branches::execute_jump_any(domain, inst, lanes),
        REACTIVATE => branches::execute_reactivate(domain, false),
        REACTIVATE_WQM => branches::execute_reactivate(domain, true),

        // Fetch clauses, exports, memory instructions and the rest change neither masks nor stack.
        _ => Flow::Next,
    })
}
