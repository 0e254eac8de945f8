//! The lane masks and the stack of one wavefront (section 3.6.1).

use std::ops::{BitAnd, BitOr, Not};

use crate::lane_mask::LaneMask;
use crate::stack::{Frame, Nest};

/// One frame of the stack.
#[derive(Clone, Copy, Debug)]
pub struct StackFrame<M> {
    pub kind: Frame,
    /// The address of the instruction that pushed the frame.
    pub opened_at: u32,
    /// The lanes that were active before the push.
    pub mask: M,
    /// The stack depth before the push.
    pub outer_depth: Nest,
}

/// The state of one open loop.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoopState<M, C> {
    /// The number of frames up to and including the loop's own, or 0 outside any loop.
    pub frame_count: usize,
    /// The lanes that entered the loop.
    pub entered: M,
    /// The lanes in the inactive-break state.
    pub broken: M,
    /// The lanes in the inactive-continue state.
    pub continued: M,
    pub remaining_iterations: C,
    /// Whether exhausting the trip count is a fault, as in a DX10 loop or with an assumed constant.
    pub reports_iteration_limit: bool,
    /// The loop index `aL`, in the low 32 bits.
    pub index: C,
    pub index_increment: i32,
}

/// The state of one open subroutine call.
#[derive(Clone, Copy, Debug)]
pub struct CallState {
    /// The sum of the `CALL_COUNT` fields of this call and all enclosing calls.
    pub call_depth: u32,
    /// Whether the call instruction has the `END_OF_PROGRAM` bit.
    pub ends_program: bool,
}

/// The control state of a wavefront, with masks of type `M` and loop counters of type `C`.
///
/// The stack grows as far as the program pushes. `depth` is validated against the hardware's stack
/// size separately, so no result depends on a sizing rule.
#[derive(Clone, Debug, Default)]
pub struct ControlState<M = LaneMask, C = u64> {
    /// The lanes that hold a work-item, vertex or pixel.
    pub present: M,
    pub active: M,
    /// The lanes that are covered and have not been killed.
    pub valid: M,
    /// The number of open frames of each kind.
    pub depth: Nest,
    pub frames: Vec<StackFrame<M>>,
    pub innermost_loop: LoopState<M, C>,
    /// The value of `innermost_loop` before each open loop started, outermost first.
    pub outer_loops: Vec<LoopState<M, C>>,
    pub calls: Vec<CallState>,
}

impl<M, C> ControlState<M, C>
where
    M: Copy + Default + Not<Output = M> + BitAnd<Output = M> + BitOr<Output = M>,
    C: Default,
{
    /// Empties the stack, and activates all `present` lanes.
    #[inline]
    pub fn reset_lanes(&mut self, present: M, valid: M) {
        (self.present, self.active, self.valid) = (present, present, valid);
        self.unwind_stack(0);
    }

    /// Sets the active mask to `lanes`, excluding those suspended by a break or a continue.
    #[inline(always)]
    pub fn activate_lanes(&mut self, lanes: M) {
        self.active = lanes & !(self.innermost_loop.broken | self.innermost_loop.continued);
    }

    /// Returns the lanes that have not left the current iteration of the innermost loop.
    #[inline(always)]
    pub fn get_iterating_lanes(&self) -> M {
        let LoopState { entered, broken, continued, .. } = self.innermost_loop;
        entered & !(broken | continued)
    }

    #[inline(always)]
    pub fn is_in_loop(&self) -> bool {
        self.innermost_loop.frame_count != 0
    }

    /// Returns the top frame if it is a push, as opposed to a loop or a call.
    #[inline(always)]
    pub fn get_top_push(&self) -> Option<StackFrame<M>> {
        self.frames.last().copied().filter(|top| matches!(top.kind, Frame::Push | Frame::WholeQuad))
    }

    /// Discards all frames but the first `frame_count`, without changing the active mask.
    #[inline]
    pub fn unwind_stack(&mut self, frame_count: usize) {
        while self.frames.len() > frame_count
            && let Some(frame) = self.frames.pop()
        {
            self.depth = frame.outer_depth;
            match frame.kind {
                Frame::Loop => self.innermost_loop = self.outer_loops.pop().unwrap_or_default(),
                Frame::Call => drop(self.calls.pop()),
                Frame::Push | Frame::WholeQuad => {}
            }
        }
    }
}

impl ControlState {
    /// Returns the loop index `aL`.
    pub fn get_loop_index(&self) -> i32 {
        self.innermost_loop.index as i32
    }

    /// Returns the present lanes of every quad that has a lane in `lanes`.
    pub fn expand_to_quads(&self, lanes: LaneMask) -> LaneMask {
        lanes.expand_to_quads() & self.present
    }
}
