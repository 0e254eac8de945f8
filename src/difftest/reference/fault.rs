//! Faults: undefined behaviour or an exceeded limit in a run of the source.

use std::fmt;

/// A kind of undefined behaviour in the source, or of limit that the source exceeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An access that conflicts with one by another work-item, with no barrier between them.
    Race,
    /// The work-items of a work-group do not all wait at the same barrier.
    DivergentBarrier,
    /// An access through a pointer that points to no object, such as one loaded from an input.
    InvalidPointer,
    /// A branch or an address that depends on uninitialized memory, `undef` or poison.
    UndefinedValue,
    /// An access with less than its declared alignment.
    Misaligned,
    /// An access outside the object from which its pointer was derived.
    OutOfBounds,
    /// A vector index past the last element.
    InvalidVectorIndex,
    /// A division by zero, or of the minimum signed integer by -1.
    InvalidDivision,
    /// An `unreachable`, a trap or a false `llvm.assume`.
    Unreachable,
    /// One work-item exceeded the limit on loop iterations.
    IterationLimit,
    /// The launch exceeded the limit on operations.
    StepLimit,
}

/// Undefined behaviour, or a hang, in the source itself on one launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The kind of fault.
    pub cause: Cause,
    /// The index of the work-group, or of the vertex or pixel.
    pub group: u32,
    /// The index of the work-item in its work-group, or `None` in a shader.
    pub item: Option<u32>,
    /// A description of the accessed byte; empty if the fault involves no access.
    pub location: String,
    /// The argument index and the byte offset, if the access was to a buffer argument.
    pub buffer_offset: Option<(usize, u32)>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { group, location, .. } = self;
        let item = match self.item {
            Some(item) => format!("work-item {item} of work-group {group}"),
            None => format!("lane {group}"),
        };
        match self.cause {
            Cause::Race => write!(f, "{item} races with another work-item for {location}"),
            Cause::DivergentBarrier => {
                write!(f, "{item} does not wait at the same barrier as the other work-items")
            }
            Cause::InvalidPointer => write!(
                f,
                "{item} uses a pointer that no launch can supply, such as one from a buffer, from an integer or to private memory"
            ),
            Cause::UndefinedValue => write!(
                f,
                "a branch or address of {item} depends on uninitialized memory, `undef` or poison"
            ),
            Cause::Misaligned => write!(f, "{item} makes a misaligned access at {location}"),
            Cause::OutOfBounds => write!(f, "{item} accesses {location}, which is out of bounds"),
            Cause::InvalidVectorIndex => write!(f, "{item} indexes a vector out of bounds"),
            Cause::InvalidDivision => write!(f, "{item} divides by zero, or overflows a division"),
            Cause::Unreachable => {
                write!(f, "{item} reaches `unreachable`, a trap or a false assumption")
            }
            Cause::IterationLimit => {
                write!(f, "{item} does not finish within the limit on loop iterations")
            }
            Cause::StepLimit => {
                write!(f, "the launch does not finish within the limit on operations")
            }
        }
    }
}
