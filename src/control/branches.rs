//! The stack operations and jumps (section 3.7.2, table 3.7).
//!
//! In each function, `lanes` is the result of the condition test before the instruction.

use super::domain::{Domain, Fault, Trap};
use super::instruction::{ControlInst, Flow};
use super::operations::{
    activate_whole_quads, apply_condition, apply_pop_count, evaluate_condition, invert_active_mask,
    jump_if_no_lanes, pop_and_jump, pop_frames, push_frame,
};
use crate::isa::CfOp;
use crate::stack::Frame;

/// `JUMP`: jumps to `ADDR` if no lane passes the condition test.
///
/// Section 3.7.2 pops `POP_COUNT` frames before the test. The output of all three compilers balances
/// only if the pop belongs to the taken path, so that is the behaviour here.
#[inline(always)]
pub fn execute_jump<D: Domain>(domain: &mut D, inst: ControlInst, lanes: D::Mask) -> Flow {
    if domain.has_lanes(lanes) { Flow::Next } else { pop_and_jump(domain, inst) }
}

/// `JUMP_ANY`: jumps to `ADDR` if any lane passes the condition test.
pub fn execute_jump_any<D: Domain>(domain: &mut D, inst: ControlInst, lanes: D::Mask) -> Flow {
    if domain.has_lanes(lanes) { pop_and_jump(domain, inst) } else { Flow::Next }
}

/// `ELSE`: inverts the active mask within the top push, then jumps to `ADDR` if no lane is active.
/// `ELSE_WQM` activates whole quads before it tests for active lanes.
///
/// As with `JUMP`, and unlike section 3.7.2, only the taken path pops `POP_COUNT` frames.
pub fn execute_else<D: Domain>(domain: &mut D, inst: ControlInst) -> Flow {
    if inst.is_condition_true() {
        invert_active_mask(domain);
        apply_condition(domain, inst);
    }
    if inst.op == CfOp::ELSE_WQM {
        activate_whole_quads(domain);
    }
    let active = domain.get_state().active;
    if domain.has_lanes(active) { Flow::Next } else { pop_and_jump(domain, inst) }
}

/// `PUSH`: pushes the active mask and activates the lanes that pass the condition test. If none
/// passes, it pops `POP_COUNT` frames and jumps to `ADDR` instead.
pub fn execute_push<D: Domain>(
    domain: &mut D,
    inst: ControlInst,
    lanes: D::Mask,
) -> Result<Flow, Trap> {
    if !domain.has_lanes(lanes) {
        // LLVM and Mesa split `ALU_PUSH_BEFORE` into a `PUSH` that targets the next address, and
        // rely on it pushing even with no active lane.
        let is_split_push = inst.target == inst.address + 1;
        if is_split_push {
            domain.report_fault(Fault::EmptyPush);
        }
        if !is_split_push || domain.is_manual_push() {
            pop_frames(domain, inst.pop_count);
            return Ok(Flow::Jump(inst.target));
        }
    }
    push_frame(domain, inst, get_push_kind(inst))?;
    domain.get_state().activate_lanes(lanes);
    Ok(Flow::Next)
}

/// `PUSH_WQM`: a `PUSH` that activates whole quads.
pub fn execute_push_wqm<D: Domain>(
    domain: &mut D,
    inst: ControlInst,
    lanes: D::Mask,
) -> Result<Flow, Trap> {
    let quads = domain.expand_to_quads(lanes);
    execute_push(domain, inst, quads)
}

/// `PUSH_ELSE`: pushes the active mask and activates the lanes that fail the condition test. If none
/// fails, it jumps to `ADDR` with the frame open.
pub fn execute_push_else<D: Domain>(domain: &mut D, inst: ControlInst) -> Result<Flow, Trap> {
    push_frame(domain, inst, get_push_kind(inst))?;
    let failed = !evaluate_condition(domain, inst) & domain.get_state().active;
    domain.get_state().active = failed;
    Ok(jump_if_no_lanes(domain, inst, failed))
}

fn get_push_kind(inst: ControlInst) -> Frame {
    let is_whole_quad = inst.op == CfOp::PUSH_WQM || inst.is_whole_quad_mode();
    if is_whole_quad { Frame::WholeQuad } else { Frame::Push }
}

/// `POP`: pops `POP_COUNT` frames, then applies the condition test to the result. It never jumps.
#[inline(always)]
pub fn execute_pop<D: Domain>(domain: &mut D, inst: ControlInst) -> Flow {
    pop_frames(domain, inst.pop_count);
    apply_condition(domain, inst);
    Flow::Next
}

/// `POP_WQM`: a `POP` that then activates whole quads.
pub fn execute_pop_wqm<D: Domain>(domain: &mut D, inst: ControlInst) -> Flow {
    execute_pop(domain, inst);
    activate_whole_quads(domain);
    Flow::Next
}

/// `POP_JUMP`: pops `POP_COUNT` frames, then jumps to `ADDR` if no lane passes the condition test.
pub fn execute_pop_jump<D: Domain>(domain: &mut D, inst: ControlInst) -> Flow {
    apply_pop_count(domain, inst);
    let lanes = evaluate_condition(domain, inst);
    jump_if_no_lanes(domain, inst, lanes)
}

/// `POP_PUSH`: pops `POP_COUNT` frames, then executes a `PUSH` that pops none.
pub fn execute_pop_push<D: Domain>(domain: &mut D, inst: ControlInst) -> Result<Flow, Trap> {
    apply_pop_count(domain, inst);
    let lanes = evaluate_condition(domain, inst);
    execute_push(domain, ControlInst { pop_count: 0, ..inst }, lanes)
}

/// `POP_PUSH_ELSE`: pops `POP_COUNT` frames, then executes a `PUSH_ELSE`.
pub fn execute_pop_push_else<D: Domain>(domain: &mut D, inst: ControlInst) -> Result<Flow, Trap> {
    apply_pop_count(domain, inst);
    execute_push_else(domain, inst)
}

/// `KILL`: invalidates the lanes that pass the condition test, and jumps to `ADDR` if no valid lane
/// remains.
pub fn execute_kill<D: Domain>(domain: &mut D, inst: ControlInst, lanes: D::Mask) -> Flow {
    let valid = domain.get_state().valid & !lanes;
    domain.get_state().valid = valid;
    jump_if_no_lanes(domain, inst, valid)
}

/// `REACTIVATE`: activates the valid lanes of the top push, or with `whole_quads` their quads.
pub fn execute_reactivate<D: Domain>(domain: &mut D, whole_quads: bool) -> Flow {
    if domain.get_state().is_in_loop() {
        domain.report_fault(Fault::ReactivateInsideLoop);
    }
    let state = domain.get_state();
    let lanes = state.get_top_push().map_or(state.present, |top| top.mask) & state.valid;
    let lanes = if whole_quads { domain.expand_to_quads(lanes) } else { lanes };
    domain.get_state().activate_lanes(lanes);
    Flow::Next
}

/// `JUMPTABLE`: jumps to one of the instructions that follow it, selected by a byte of the loop
/// constant or by a CF index. If no lane passes the condition test, it jumps to `ADDR`.
pub fn execute_jumptable<D: Domain>(domain: &mut D, inst: ControlInst, lanes: D::Mask) -> Flow {
    if !domain.has_lanes(lanes) {
        return Flow::Jump(inst.target);
    }
    let entry = match usize::from(inst.jump_table_selector) {
        byte_index @ 0..4 => inst.loop_constant.value.to_le_bytes()[byte_index].into(),
        selector => domain.read_cf_index(selector % 2),
    };
    let entry_address = inst.address + 1 + entry;
    if entry_address >= inst.target {
        domain.report_fault(Fault::JumpTableOverrun { entry, lanes });
    }
    Flow::Jump(entry_address.min(inst.target))
}
