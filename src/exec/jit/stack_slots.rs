//! Maps the control state to the numbered slots in which compiled code keeps it.
//!
//! The masks and counters of the state change as a wavefront runs. The rest is its *shape*, which
//! follows from the instructions that opened the frames. In a well-formed program the shape is a
//! function of the address, so compiled code knows it statically.

use std::borrow::{Borrow, BorrowMut};

use crate::control::{ControlState, LoopState, StackFrame};
use crate::lane_mask::LaneMask;

/// The maximum number of open frames in compiled code. Mesa nests one for each iteration of a loop that it
/// unrolls.
pub const MAX_FRAME_COUNT: usize = 127;
const SLOTS_PER_FRAME: usize = 6;
pub const SLOT_COUNT: usize = (MAX_FRAME_COUNT + 1) * SLOTS_PER_FRAME;
pub const ACTIVE_SLOT: usize = 0;
pub const PRESENT_SLOT: usize = 1;
pub const VALID_SLOT: usize = 2;

/// A control state without its masks and counters.
pub type StackShape = ControlState<(), ()>;

impl Borrow<u64> for LaneMask {
    fn borrow(&self) -> &u64 {
        &self.0
    }
}

impl BorrowMut<u64> for LaneMask {
    fn borrow_mut(&mut self) -> &mut u64 {
        &mut self.0
    }
}

/// Calls `visit` for each mask and counter of `state` with its slot. A slot does not change while
/// its frame is open.
#[inline]
pub fn for_each_slot<M: BorrowMut<V>, V>(
    state: &mut ControlState<M, V>,
    mut visit: impl FnMut(usize, &mut V),
) {
    let mut visit_from = |first_slot: usize, values: &mut [&mut V]| {
        (first_slot..).zip(values).for_each(|(slot, value)| visit(slot, value));
    };
    let ControlState { active, present, valid, frames, innermost_loop, outer_loops, .. } = state;
    visit_from(ACTIVE_SLOT, &mut [active.borrow_mut(), present.borrow_mut(), valid.borrow_mut()]);
    for (frame_count, frame) in (1..).zip(frames) {
        visit_from(frame_count * SLOTS_PER_FRAME, &mut [frame.mask.borrow_mut()]);
    }
    for open_loop in
        outer_loops.iter_mut().chain([innermost_loop]).filter(|state| state.frame_count > 0)
    {
        let LoopState {
            frame_count, entered, broken, continued, remaining_iterations, index, ..
        } = open_loop;
        let masks = [entered, broken, continued].map(BorrowMut::<V>::borrow_mut);
        let [entered, broken, continued] = masks;
        visit_from(
            *frame_count * SLOTS_PER_FRAME + 1,
            &mut [entered, broken, continued, remaining_iterations, index],
        );
    }
}

/// Returns whether the same instructions opened the frames of `state` and of `shape`.
#[inline]
pub fn has_shape<M, C>(state: &ControlState<M, C>, shape: &StackShape) -> bool {
    let shape_addresses = shape.frames.iter().map(|frame| frame.opened_at);
    state.frames.len() == shape.frames.len()
        && state.frames.iter().map(|frame| frame.opened_at).eq(shape_addresses)
}

/// Gives `destination` the shape of `source`, which must have no open call. The masks and counters of
/// its frames and loops are reset to their defaults.
#[inline]
pub fn copy_shape<M: Default, C: Default, N, D>(
    source: &ControlState<N, D>,
    destination: &mut ControlState<M, C>,
) {
    let convert_frame = |&StackFrame { kind, opened_at, outer_depth, .. }: &StackFrame<N>| {
        StackFrame { kind, opened_at, outer_depth, mask: M::default() }
    };
    let convert_loop = |state: &LoopState<N, D>| LoopState {
        frame_count: state.frame_count,
        reports_iteration_limit: state.reports_iteration_limit,
        index_increment: state.index_increment,
        ..LoopState::default()
    };
    destination.depth = source.depth;
    destination.frames.clear();
    destination.frames.extend(source.frames.iter().map(convert_frame));
    destination.innermost_loop = convert_loop(&source.innermost_loop);
    destination.outer_loops.clear();
    destination.outer_loops.extend(source.outer_loops.iter().map(convert_loop));
}
