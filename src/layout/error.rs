//! The errors that prevent a list of nodes from being laid out.

use crate::program::MAX_WORDS;

/// An error in a list of nodes, with its location.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct LayoutError {
    /// The index of the invalid node.
    pub node_index: usize,
    /// The cause of the error.
    pub kind: LayoutErrorKind,
}

/// The cause of a [`LayoutError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the error messages document the variants")]
pub enum LayoutErrorKind {
    #[error("this `{0}` is never closed")]
    UnclosedBlock(&'static str),
    #[error("`{found}` needs an open `{expected}` as the innermost block")]
    UnmatchedBlock { found: &'static str, expected: &'static str },
    #[error("this `if` already has an `else`")]
    DuplicateElse,
    #[error("`{0}` is outside any loop")]
    OutsideLoop(&'static str),
    #[error("the program cannot end inside an `{0}` block: the stack must be empty at the end")]
    EndInsideBlock(&'static str),
    #[error("the clause of an `if` needs a PRED_SET* instruction with UPDATE_EXEC_MASK")]
    MissingCondition,
    #[error("a clause cannot be empty")]
    EmptyClause,
    #[error("this clause has {length} {unit}, and the maximum is {limit}; start a new clause")]
    ClauseTooLong { length: usize, limit: usize, unit: &'static str },
    #[error("address {0} is already occupied; change this address or omit it")]
    AddressOverlap(usize),
    #[error("address {0} is lower than the next free CF address, {1}")]
    BackwardOrigin(u32, u32),
    #[error(
        "the program is longer than {MAX_WORDS} words, the maximum that a clause address can reach"
    )]
    ProgramTooLong,
}

impl LayoutErrorKind {
    pub(super) fn at_node(self, node_index: usize) -> LayoutError {
        LayoutError { node_index, kind: self }
    }
}
