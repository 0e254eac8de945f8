//! The subroutine instructions (section 3.7.6, table 3.7).

use super::domain::{Domain, Fault, Trap};
use super::instruction::{ControlInst, Flow};
use super::operations::push_frame;
use super::state::CallState;
use crate::isa::CfInst;
use crate::stack::Frame;

/// `CALL`: pushes a call frame and jumps to `ADDR`, if any of `lanes` passes the condition test and
/// adding `CALL_COUNT` does not exceed the call depth limit.
pub fn execute_call<D: Domain>(
    domain: &mut D,
    inst: ControlInst,
    lanes: D::Mask,
) -> Result<Flow, Trap> {
    let outer_call_depth = domain.get_state().calls.last().map_or(0, |call| call.call_depth);
    let call_depth = outer_call_depth + u32::from(inst.call_count);
    if !domain.has_lanes(lanes) || call_depth > CfInst::MAX_CALL_DEPTH {
        return Ok(Flow::Next);
    }
    push_frame(domain, inst, Frame::Call)?;
    domain.get_state().calls.push(CallState { call_depth, ends_program: inst.ends_program });
    Ok(Flow::Call(inst.target))
}

/// `CALL_FS`: a `CALL` to the fetch shader. If there is none, the frame still counts towards the
/// stack size, and the call returns immediately.
pub fn execute_call_fs<D: Domain>(
    domain: &mut D,
    inst: ControlInst,
    lanes: D::Mask,
) -> Result<Flow, Trap> {
    match execute_call(domain, inst, lanes)? {
        Flow::Call(0) => return_to_caller(domain),
        flow => Ok(flow),
    }
}

/// `RETURN`: pops the call frame and continues after the call, if `COND` is true.
pub fn execute_return<D: Domain>(domain: &mut D, inst: ControlInst) -> Result<Flow, Trap> {
    if inst.is_condition_true() { return_to_caller(domain) } else { Ok(Flow::Next) }
}

fn return_to_caller<D: Domain>(domain: &mut D) -> Result<Flow, Trap> {
    if domain.get_state().frames.last().is_none_or(|top| top.kind != Frame::Call) {
        domain.report_fault(Fault::ReturnWithoutCall);
    }
    let state = domain.get_state();
    let frame_index = state.frames.iter().rposition(|frame| frame.kind == Frame::Call);
    let frame_index = frame_index.ok_or(Trap::NoReturnAddress)?;
    let call_address = state.frames[frame_index].opened_at;
    let ends_program = state.calls.last().is_some_and(|call| call.ends_program);
    state.unwind_stack(frame_index);
    Ok(if ends_program { Flow::End } else { Flow::Jump(call_address + 1) })
}
