//! The interface between the stack machine and the engine that evaluates it.

use std::ops::{BitAnd, BitOr, Not};

use super::state::ControlState;
use crate::lane_mask::LaneMask;
use crate::stack::Frame;

/// A concrete or symbolic lane mask. The default value is the empty mask.
pub trait Mask:
    Copy + Default + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self>
{
}

impl Mask for LaneMask {}

/// A concrete or symbolic loop counter.
pub trait Counter: Copy + Default + From<u64> {
    /// Returns the wrapping sum of the counter and `increment`.
    fn add_increment(self, increment: i32) -> Self;
}

impl Counter for u64 {
    #[inline(always)]
    fn add_increment(self, increment: i32) -> Self {
        self.wrapping_add_signed(increment.into())
    }
}

/// An illegal or disputed condition that an instruction encounters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault<M> {
    PopWithoutPush,
    ElseWithoutPush,
    BreakOutsideLoop,
    LoopEndWithoutLoop,
    ReturnWithoutCall,
    /// A push would exceed [`MAX_FRAME_COUNT`](super::MAX_FRAME_COUNT).
    FrameLimit,
    /// A `PUSH` that targets the next address has no active lane.
    EmptyPush,
    /// The trip count has run out while these lanes are still in the loop.
    IterationLimit(M),
    ReactivateInsideLoop,
    /// A `JUMPTABLE` on `lanes` selects an `entry` beyond its table.
    JumpTableOverrun {
        entry: u32,
        lanes: M,
    },
}

/// The reason why a wavefront cannot continue after a [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trap {
    FrameLimit,
    NoReturnAddress,
}

/// One wavefront at one instruction, with the values that the stack machine computes on.
pub trait Domain {
    type Mask: Mask;
    type Counter: Counter;

    fn get_state(&mut self) -> &mut ControlState<Self::Mask, Self::Counter>;

    /// Returns whether `lanes` is not empty. The stack machine branches on a mask only through this.
    fn has_lanes(&mut self, lanes: Self::Mask) -> bool;

    /// Returns whether `counter` is not 0. The stack machine branches on a counter only through this.
    fn is_nonzero(&mut self, counter: Self::Counter) -> bool;

    /// Returns the present lanes of every quad that has a lane in `lanes`.
    fn expand_to_quads(&mut self, lanes: Self::Mask) -> Self::Mask;

    /// Returns the value of `CF_IDX0` or `CF_IDX1`.
    fn read_cf_index(&mut self, index: usize) -> u32;

    /// Returns whether a `PUSH` with no active lane never pushes, as the manuals specify.
    fn is_manual_push(&self) -> bool;

    /// Checks the current instruction against `STACK_SIZE` and the errata, before it pushes
    /// `pushed_frame`.
    fn validate_stack(&mut self, pushed_frame: Option<Frame>);

    fn report_fault(&mut self, fault: Fault<Self::Mask>);
}
