//! The results that differ from a list of expected failures.

use std::io::{self, Write};

use crate::expectations::FileResult;
use crate::labels::format_count;

/// Writes one line for each unexpected result in `files`, and their number.
pub fn write_unexpected_results(out: &mut dyn Write, files: &[FileResult]) -> io::Result<()> {
    let mut count = 0;
    for file in files {
        for case in file.iter_unexpected_cases() {
            writeln!(out, "{}: {}: {case}", file.file.display(), case.name.escape_debug())?;
            count += 1;
        }
    }
    writeln!(out, "{}", format_count(count, "unexpected result"))
}
