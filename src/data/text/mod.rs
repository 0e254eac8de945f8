//! Parses lists and tables of numbers, written by hand or exported from a spreadsheet.

mod heading;
mod locale;

use std::collections::HashMap;

use heading::Headings;

use super::allocation::check_buffer_size;
use super::{AllocationError, Element, Excerpt, RowError, TableError};
use crate::program::Scalar;

const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// Parses the table `text`, and returns the little-endian bytes of its values in row-major order.
/// Comments and leading headings are skipped.
pub(super) fn parse_table(scalar: Scalar, text: &str) -> Result<Vec<u8>, TableError> {
    if text.contains('\0') {
        return Err(TableError::NotText);
    }
    let mut rows = (1..).zip(text.lines().map(strip_comment)).peekable();
    let mut headings = Headings::default();
    while let Some(&(line_number, line)) = rows.peek()
        && headings.accept_line(line_number, line)?
    {
        rows.next();
    }
    let column_count = headings.count_columns()?;

    let mut bytes = Vec::new();
    // Maps each cell count to the value count and line number of the first row with that many
    // cells.
    let mut first_rows = HashMap::new();
    for (line_number, line) in rows.clone() {
        let start_offset = bytes.len();
        parse_row(scalar, line, &mut bytes)
            .and_then(|()| reject_leading_zeros(line))
            .map_err(|error| TableError::Row { line: line_number, error })?;
        let value_count = (bytes.len() - start_offset) / scalar.size();
        let cell_count = line.split(SEPARATORS).count();
        if value_count > 0 {
            let row = (value_count, line_number);
            let first_row = *first_rows.entry(cell_count).or_insert(row);
            let ((min_count, line), (max_count, _)) = (row.min(first_row), row.max(first_row));
            if min_count < max_count.min(cell_count) {
                return Err(TableError::EmptyCell { line, expected_count: max_count });
            }
        }
    }
    locale::check_notation(scalar, rows, column_count)?;
    Ok(bytes)
}

/// Fails if a number in `line` has a leading zero, which is ambiguous: `00000010` is 16 in a
/// hexadecimal dump, and `000` may be part of `1,000,000`.
fn reject_leading_zeros(line: &str) -> Result<(), RowError> {
    let is_padded = |word: &&str| {
        matches!(word.trim_start_matches(['+', '-']).as_bytes(), [b'0', b'0'..=b'9', ..])
    };
    match line.split(SEPARATORS).flat_map(split_words).find(is_padded) {
        Some(word) => Err(RowError::LeadingZero { word: Excerpt::new(word) }),
        None => Ok(()),
    }
}

/// Removes the `#` comment from `line`. A spreadsheet error value such as `#N/A`, `#DIV/0!` or
/// `#NAME?` does not start a comment.
fn strip_comment(line: &str) -> &str {
    let Some((values, comment)) = line.split_once('#') else { return line };
    let suffix = comment.trim_start_matches(|c: char| c.is_ascii_uppercase() || "/0".contains(c));
    let is_error = suffix.len() < comment.len() && suffix.starts_with(['!', '?']);
    if is_error || comment.starts_with("N/A") { line } else { values }
}

fn is_word_delimiter(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '`' | '[' | ']' | '\u{1a}')
}

fn split_words(cell: &str) -> impl Iterator<Item = &str> + Clone {
    cell.split(is_word_delimiter).filter(|word| !word.is_empty())
}

/// Parses the values in `line`, and appends their little-endian bytes to `bytes`.
pub(super) fn parse_row(scalar: Scalar, line: &str, bytes: &mut Vec<u8>) -> Result<(), RowError> {
    let line = line.trim_start_matches(is_word_delimiter);
    let line = line.trim_end_matches(|c| is_word_delimiter(c) || SEPARATORS.contains(&c));
    if let Some(mark) = locale::find_ambiguous_mark(scalar, line) {
        return Err(RowError::AmbiguousMark { mark });
    }
    for (column, cell) in (1..).zip(line.split([',', ';'])).filter(|_| !line.is_empty()) {
        if split_words(cell).next().is_none() {
            return Err(RowError::MissingValue { column });
        }
        for word in split_words(cell) {
            let byte_count = bytes.len() + scalar.size();
            check_buffer_size(scalar, (byte_count / scalar.size()) as u64)?;
            bytes
                .try_reserve(scalar.size())
                .map_err(|_| AllocationError::OutOfMemory { byte_count })?;
            bytes.extend(
                &Element::from_text(scalar, word)?.to_bits().to_le_bytes()[..scalar.size()],
            );
        }
    }
    Ok(())
}
