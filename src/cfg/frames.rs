//! A tree of frames that represents the stacks of all paths, so that a stack is copied and compared
//! as an integer.

use std::num::NonZeroU32;

use crate::stack::{Frame, Nest};

/// Identifies a stack by the one-based index of its top frame in a [`FrameTree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct StackId(Option<NonZeroU32>);

impl StackId {
    pub const EMPTY: Self = Self(None);
}

/// A frame that is on the stack on some path.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpenFrame {
    pub kind: Frame,
    /// The CF address of the instruction that pushes the frame.
    pub push_address: u32,
    /// The stack below the frame.
    pub parent: StackId,
    /// The number of frames in the stack, including this one.
    frame_count: u32,
    depth: Nest,
    innermost_loop: Option<StackId>,
    /// See [`FrameTree::is_uniform`].
    is_uniform: bool,
}

/// The frames of all paths. Each frame links to the stack below it.
#[derive(Debug, Default)]
pub(super) struct FrameTree(Vec<OpenFrame>);

impl FrameTree {
    /// Returns the stack that results when the instruction at `push_address` pushes a `kind` frame
    /// onto `parent`.
    pub fn push_frame(&mut self, parent: StackId, kind: Frame, push_address: u32) -> StackId {
        let stack = StackId(NonZeroU32::new(self.0.len() as u32 + 1));
        let innermost_loop = match kind {
            Frame::Loop => Some(stack),
            Frame::Call => None,
            Frame::Push | Frame::WholeQuad => self.find_innermost_loop(parent),
        };
        let (frame_count, depth) =
            (self.count_frames(parent) + 1, self.get_depth(parent).open(kind));
        let is_uniform = matches!(kind, Frame::Push | Frame::WholeQuad)
            && (parent == StackId::EMPTY || self.is_uniform(parent));
        self.0.push(OpenFrame {
            kind,
            push_address,
            parent,
            frame_count,
            depth,
            innermost_loop,
            is_uniform,
        });
        stack
    }

    /// Returns whether `stack` is nonempty and consists only of pushes on which no lane can wait.
    pub fn is_uniform(&self, stack: StackId) -> bool {
        self.get_top(stack).is_some_and(|frame| frame.is_uniform)
    }

    /// Records that lanes can wait on the top frame of `stack`.
    pub fn mark_divergent(&mut self, stack: StackId) {
        if let Some(frame_number) = stack.0 {
            self.0[frame_number.get() as usize - 1].is_uniform = false;
        }
    }

    pub fn get_top(&self, stack: StackId) -> Option<OpenFrame> {
        Some(self.0[stack.0?.get() as usize - 1])
    }

    /// Returns the top frame of `stack` if it is a push, which a pop or an `ELSE` requires.
    pub fn get_top_push(&self, stack: StackId) -> Option<OpenFrame> {
        self.get_top(stack).filter(|frame| matches!(frame.kind, Frame::Push | Frame::WholeQuad))
    }

    /// Returns the frames of `stack`, innermost first.
    pub fn iter_from_top(&self, stack: StackId) -> impl Iterator<Item = OpenFrame> {
        std::iter::successors(self.get_top(stack), |frame| self.get_top(frame.parent))
    }

    pub fn count_frames(&self, stack: StackId) -> u32 {
        self.get_top(stack).map_or(0, |frame| frame.frame_count)
    }

    pub fn get_depth(&self, stack: StackId) -> Nest {
        self.get_top(stack).map(|frame| frame.depth).unwrap_or_default()
    }

    /// Returns the prefix of `stack` whose top frame is the innermost loop of the current routine.
    pub fn find_innermost_loop(&self, stack: StackId) -> Option<StackId> {
        self.get_top(stack)?.innermost_loop
    }

    /// Returns the CF address of the `LOOP_START*` of the current routine's innermost loop.
    pub fn find_loop_start(&self, stack: StackId) -> Option<u32> {
        Some(self.get_top(self.find_innermost_loop(stack)?)?.push_address)
    }

    /// Formats the top frame of `stack` for a message, such as "the push of CF 4".
    pub fn format_top(&self, stack: StackId) -> String {
        match self.get_top(stack) {
            Some(frame) => format!("the {} of CF {}", frame.kind, frame.push_address),
            None => "nothing".to_owned(),
        }
    }
}
