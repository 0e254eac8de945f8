//! The source lines from which a program's instructions were compiled.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct SourceLocation {
    /// The path, as the compiler recorded it.
    pub file: String,
    /// The line number, counted from 1.
    pub line: u32,
}

/// Prints `FILE:LINE`, with control characters escaped.
impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.escape_debug(), self.line)
    }
}

/// Maps the addresses of a program to source lines. It is empty unless the object has a line table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineTable {
    /// In address order. A row applies up to the address of the next.
    pub(crate) rows: Vec<LineRow>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LineRow {
    /// The address in 64-bit words.
    pub address: usize,
    pub file: Arc<str>,
    /// The line number, or 0 for code that belongs to no line.
    pub line: u32,
}

impl LineTable {
    /// Returns the source line of the instruction at word `address`.
    pub fn find_location(&self, address: usize) -> Option<SourceLocation> {
        let row = self.rows[..self.rows.partition_point(|row| row.address <= address)].last()?;
        (row.line > 0).then(|| SourceLocation { file: row.file.to_string(), line: row.line })
    }

    /// Returns the distinct source lines of the words in `addresses`, in order.
    pub fn list_locations(&self, addresses: Range<usize>) -> BTreeSet<SourceLocation> {
        addresses.filter_map(|address| self.find_location(address)).collect()
    }
}
