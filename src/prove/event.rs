//! The observable steps of a program.

use super::oracle::Classes;

/// Something that both programs must do in the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// The action with this label.
    Action(u32),
    /// An iteration of a loop ends with lanes that have not left the loop.
    EndIteration,
    /// A fetch shader returns.
    Return,
    End {
        has_open_frames: bool,
    },
    /// The behaviour is undefined from here. The payload is a verb phrase.
    Fault(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub kind: EventKind,
    pub cf: u32,
    pub active: Classes,
    /// The lanes that pass the instruction's condition test, before any expansion to quads.
    pub selected: Classes,
}
