//! The primitive operations on the masks and the stack, of which the instructions are composed.

use super::domain::{Domain, Fault, Trap};
use super::instruction::{ConditionTest, ControlInst, Flow};
use super::state::StackFrame;
use crate::stack::Frame;

/// The limit on open frames. It exceeds what the largest `STACK_SIZE` holds on any chip.
pub const MAX_FRAME_COUNT: usize = 2048;

/// Returns the lanes that pass the condition test of `inst` (section 3.6.4, table 3.4).
#[inline(always)]
pub fn evaluate_condition<D: Domain>(domain: &mut D, inst: ControlInst) -> D::Mask {
    let mut lanes = domain.get_state().active;
    let Some(ConditionTest { is_true, whole_quad_mode, valid_pixel_mode }) = inst.test else {
        return lanes;
    };
    if whole_quad_mode {
        lanes = domain.expand_to_quads(lanes);
    }
    if valid_pixel_mode {
        lanes = lanes & domain.get_state().valid;
    }
    if is_true { lanes } else { D::Mask::default() }
}

/// Sets the active mask to the lanes that pass the condition test of `inst`.
#[inline(always)]
pub fn apply_condition<D: Domain>(domain: &mut D, inst: ControlInst) {
    if inst.test.is_some() {
        let lanes = evaluate_condition(domain, inst);
        domain.get_state().activate_lanes(lanes);
    }
}

/// Saves the active mask in a new frame of `kind`.
#[inline(always)]
pub fn push_frame<D: Domain>(domain: &mut D, inst: ControlInst, kind: Frame) -> Result<(), Trap> {
    if domain.get_state().frames.len() == MAX_FRAME_COUNT {
        domain.report_fault(Fault::FrameLimit);
        return Err(Trap::FrameLimit);
    }
    domain.validate_stack(Some(kind));
    let state = domain.get_state();
    let (mask, outer_depth) = (state.active, state.depth);
    state.frames.push(StackFrame { kind, opened_at: inst.address, mask, outer_depth });
    state.depth = outer_depth.open(kind);
    Ok(())
}

/// Pops `pop_count` pushes, and restores the active mask from the last one popped.
#[inline(always)]
pub fn pop_frames<D: Domain>(domain: &mut D, pop_count: u8) {
    for _ in 0..pop_count {
        let state = domain.get_state();
        let Some(frame) = state.get_top_push() else {
            return domain.report_fault(Fault::PopWithoutPush);
        };
        state.frames.pop();
        state.depth = frame.outer_depth;
        state.activate_lanes(frame.mask);
    }
}

/// Pops `POP_COUNT` pushes. In valid-pixel mode, invalid lanes stay inactive (section 3.6.2).
#[inline(always)]
pub fn apply_pop_count<D: Domain>(domain: &mut D, inst: ControlInst) {
    pop_frames(domain, inst.pop_count);
    if inst.is_valid_pixel_mode() && inst.pop_count > 0 {
        let state = domain.get_state();
        state.active = state.active & state.valid;
    }
}

/// Pops `POP_COUNT` pushes and jumps to `ADDR`.
#[inline(always)]
pub fn pop_and_jump<D: Domain>(domain: &mut D, inst: ControlInst) -> Flow {
    apply_pop_count(domain, inst);
    Flow::Jump(inst.target)
}

/// Jumps to `ADDR`, without popping, if `lanes` is empty.
#[inline(always)]
pub fn jump_if_no_lanes<D: Domain>(domain: &mut D, inst: ControlInst, lanes: D::Mask) -> Flow {
    if domain.has_lanes(lanes) { Flow::Next } else { Flow::Jump(inst.target) }
}

/// Exchanges the active and inactive-branch states of the lanes that were active at the top push.
#[inline(always)]
pub fn invert_active_mask<D: Domain>(domain: &mut D) {
    let state = domain.get_state();
    match state.get_top_push() {
        Some(top) => state.activate_lanes(top.mask & !state.active),
        None => domain.report_fault(Fault::ElseWithoutPush),
    }
}

/// Activates every lane of each quad that has an active lane.
pub fn activate_whole_quads<D: Domain>(domain: &mut D) {
    let active = domain.get_state().active;
    let quads = domain.expand_to_quads(active);
    domain.get_state().activate_lanes(quads);
}

/// Suspends the `breaking` lanes until the innermost loop ends, and the `continuing` lanes until
/// its next iteration.
#[inline(always)]
pub fn suspend_lanes<D: Domain>(domain: &mut D, breaking: D::Mask, continuing: D::Mask) {
    let state = domain.get_state();
    if !state.is_in_loop() {
        return domain.report_fault(Fault::BreakOutsideLoop);
    }
    state.innermost_loop.broken = state.innermost_loop.broken | breaking;
    state.innermost_loop.continued = state.innermost_loop.continued | continuing;
    state.activate_lanes(state.active);
}
