//! The loop instructions (sections 3.7.3 to 3.7.5, table 3.7).

use super::domain::{Counter, Domain, Fault, Trap};
use super::instruction::{ControlInst, Flow};
use super::operations::{pop_and_jump, push_frame, suspend_lanes};
use super::state::LoopState;
use crate::isa::CfOp;
use crate::stack::Frame;

/// `LOOP_START`: pushes a loop frame for the `lanes` that pass the condition test. If there are none,
/// or the trip count is 0, it pops `POP_COUNT` frames and jumps to `ADDR` instead.
///
/// `LOOP_START_DX10` and `LOOP_START_NO_AL` keep the enclosing loop's `aL`. The register guide makes
/// the whole loop constant the trip count of `LOOP_START_DX10`.
pub fn execute_loop_start<D: Domain>(
    domain: &mut D,
    inst: ControlInst,
    lanes: D::Mask,
) -> Result<Flow, Trap> {
    let (constant, is_dx10) = (inst.loop_constant, inst.op == CfOp::LOOP_START_DX10);
    let trip_count = if is_dx10 { constant.value } else { constant.get_trip_count() };
    if trip_count == 0 || !domain.has_lanes(lanes) {
        return Ok(pop_and_jump(domain, inst));
    }
    push_frame(domain, inst, Frame::Loop)?;
    let state = domain.get_state();
    let (index, index_increment) = match inst.op {
        CfOp::LOOP_START => {
            (u64::from(constant.get_initial_index()).into(), constant.get_index_increment())
        }
        _ => (state.innermost_loop.index, 0),
    };
    let new_loop = LoopState {
        frame_count: state.frames.len(),
        entered: lanes,
        remaining_iterations: u64::from(trip_count).into(),
        reports_iteration_limit: is_dx10 || constant.is_assumed,
        index,
        index_increment,
        ..LoopState::default()
    };
    state.outer_loops.push(std::mem::replace(&mut state.innermost_loop, new_loop));
    state.active = lanes;
    Ok(Flow::Next)
}

/// `LOOP_END`: decrements the loop counter, and jumps to `ADDR` if it is nonzero and at least one
/// lane has not executed a break. Otherwise it pops the loop frame. It ignores `POP_COUNT`.
#[inline(always)]
pub fn execute_loop_end<D: Domain>(domain: &mut D, inst: ControlInst) -> Flow {
    if !unwind_to_loop_frame(domain) {
        return Flow::Next;
    }
    let state = domain.get_state();
    let eligible = if inst.is_valid_pixel_mode() { state.valid } else { !D::Mask::default() };
    // An invalid lane that a pop in valid-pixel mode has deactivated stays inactive in the loop.
    let retained = state.valid | state.active | state.innermost_loop.continued;

    let current = &mut state.innermost_loop;
    current.remaining_iterations = current.remaining_iterations.add_increment(-1);
    current.index = current.index.add_increment(current.index_increment);
    current.continued = D::Mask::default();
    let current = *current;

    let repeating = current.entered & !current.broken & eligible & retained;
    if inst.is_condition_true() && domain.has_lanes(repeating) {
        if domain.is_nonzero(current.remaining_iterations) {
            domain.get_state().active = repeating;
            return Flow::Jump(inst.target);
        }
        if current.reports_iteration_limit {
            domain.report_fault(Fault::IterationLimit(repeating));
        }
    }
    let state = domain.get_state();
    state.active = state.frames[current.frame_count - 1].mask & eligible;
    state.unwind_stack(current.frame_count - 1);
    Flow::Next
}

/// Reports a fault unless the top frame is a loop, and discards any frames above the innermost loop.
/// Returns `false` if no loop is open.
#[inline(always)]
fn unwind_to_loop_frame<D: Domain>(domain: &mut D) -> bool {
    let frame_count = domain.get_state().innermost_loop.frame_count;
    if frame_count == 0 {
        domain.report_fault(Fault::LoopEndWithoutLoop);
    } else if frame_count != domain.get_state().frames.len() {
        domain.report_fault(Fault::LoopEndWithoutLoop);
        domain.get_state().unwind_stack(frame_count);
    }
    frame_count != 0
}

/// `LOOP_BREAK`: suspends the `lanes` that pass the condition test until the loop ends.
#[inline(always)]
pub fn execute_loop_break<D: Domain>(domain: &mut D, inst: ControlInst, lanes: D::Mask) -> Flow {
    suspend_lanes(domain, lanes, D::Mask::default());
    exit_iteration_if_empty(domain, inst)
}

/// `LOOP_CONTINUE`: suspends the `lanes` that pass the condition test until the next iteration.
pub fn execute_loop_continue<D: Domain>(domain: &mut D, inst: ControlInst, lanes: D::Mask) -> Flow {
    suspend_lanes(domain, D::Mask::default(), lanes);
    exit_iteration_if_empty(domain, inst)
}

/// Jumps to `ADDR` if every lane has left the current iteration, and discards the frames inside the
/// loop. Compilers emit a `POP_COUNT` of 0 here, so the field is ignored.
#[inline(always)]
fn exit_iteration_if_empty<D: Domain>(domain: &mut D, inst: ControlInst) -> Flow {
    let iterating = domain.get_state().get_iterating_lanes();
    if !domain.get_state().is_in_loop() || domain.has_lanes(iterating) {
        return Flow::Next;
    }
    let state = domain.get_state();
    state.unwind_stack(state.innermost_loop.frame_count);
    Flow::Jump(inst.target)
}
