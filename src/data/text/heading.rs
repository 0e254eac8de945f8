//! Distinguishes titles and column names from data rows that contain invalid numbers.

use super::{SEPARATORS, split_words};
use crate::data::{Excerpt, TableError};

/// Words that other programs write instead of a number.
const PLACEHOLDERS: [&str; 10] =
    ["na", "n/a", "null", "none", "nil", "true", "false", "yes", "no", "undefined"];

fn is_numeric(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit() || "+-.#\u{2212}".contains(c))
        || word.parse::<f64>().is_ok()
}

/// Returns whether `word` can be a value in another notation, such as `deadbeef`, `$ff`, `(5)` or
/// `NULL`.
fn resembles_value(word: &str) -> bool {
    let word = word.to_lowercase();
    let mut letters = word.strip_suffix('h').unwrap_or(&word).chars().filter(|c| c.is_alphabetic());
    letters.all(|c| c.is_ascii_hexdigit()) || PLACEHOLDERS.contains(&word.as_str())
}

/// The lines that precede the first value of a file.
#[derive(Default)]
pub(super) struct Headings<'a> {
    /// The line number and text of the last non-blank heading.
    last_heading: Option<(usize, &'a str)>,
}

impl<'a> Headings<'a> {
    /// Returns whether `line` is a heading or blank, and records a heading. Fails if `line` could
    /// be either a heading or data.
    pub fn accept_line(&mut self, line_number: usize, line: &'a str) -> Result<bool, TableError> {
        let cells = || line.split(SEPARATORS);
        let words = || cells().flat_map(split_words);
        if cells().filter_map(|cell| split_words(cell).next()).any(is_numeric) {
            return Ok(false);
        } else if words().next().is_none() {
            return Ok(true);
        } else if words().all(resembles_value) {
            return Err(create_ambiguity_error(
                line_number,
                line,
                "write hexadecimal values with 0x",
            ));
        }
        self.last_heading = Some((line_number, line));
        Ok(true)
    }

    /// Returns the number of comma-separated column names in the last heading, or `None` if there
    /// is no heading. Fails if the heading is ambiguous.
    pub fn count_columns(&self) -> Result<Option<usize>, TableError> {
        let Some((line_number, line)) = self.last_heading else { return Ok(None) };
        let cells = || line.split(SEPARATORS);
        let mut words = cells().flat_map(split_words).flat_map(|word| word.split(['=', ':', '(']));
        if words.any(|word| word.trim_end_matches(')').parse::<f64>().is_ok()) {
            return Err(create_ambiguity_error(
                line_number,
                line,
                "remove the label before a value",
            ));
        }
        let is_named = |cell: &str| split_words(cell).next().is_some();
        if line.starts_with([',', ';']) && !cells().next().is_some_and(is_named) {
            return Err(TableError::UnnamedColumn { line: line_number });
        }
        // Excel declares its separator with this line.
        let is_declaration = line.trim().eq_ignore_ascii_case("sep=,");
        Ok(Some(if is_declaration {
            2
        } else {
            line.split(',').filter(|cell| is_named(cell)).count()
        }))
    }
}

fn create_ambiguity_error(line_number: usize, line: &str, advice: &'static str) -> TableError {
    TableError::AmbiguousHeading { line: line_number, text: Excerpt::new(line.trim()), advice }
}
