//! The record of the arrays in C source that were not loaded as programs.

use std::fmt;

/// The maximum number of skipped arrays that a message lists.
const MAX_LISTED_ARRAYS: usize = 20;

/// The arrays of a C file that were not loaded. Displays as one indented line per array.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SkippedArrays(pub Vec<SkippedArray>);

/// An array that was not loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkippedArray {
    /// The array's name.
    pub name: String,
    /// The reason for skipping it, with a line number.
    pub reason: String,
}

impl fmt::Display for SkippedArrays {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for SkippedArray { name, reason } in self.0.iter().take(MAX_LISTED_ARRAYS) {
            write!(f, "\n  {name}: {reason}")?;
        }
        match self.0.len().saturating_sub(MAX_LISTED_ARRAYS) {
            0 => Ok(()),
            unlisted_count => write!(f, "\n  and {unlisted_count} more"),
        }
    }
}
