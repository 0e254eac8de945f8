//! Detects numbers whose value depends on the locale in which they were written.

use super::{SEPARATORS, split_words};
use crate::data::{Element, Excerpt, TableError};
use crate::program::Scalar;

/// Returns the name of a mark in `line` that may be part of a number, given the line's other
/// separators.
pub(super) fn find_ambiguous_mark(scalar: Scalar, line: &str) -> Option<&'static str> {
    let count_digits_after = |marks: &'static [char]| {
        let follows_digit =
            |&(offset, _): &(usize, &str)| line[..offset].ends_with(|c: char| c.is_ascii_digit());
        line.match_indices(marks).filter(follows_digit).map(|(offset, mark)| {
            line[offset + mark.len()..].bytes().take_while(u8::is_ascii_digit).count()
        })
    };
    let separates_thousands = |marks| count_digits_after(marks).any(|digit_count| digit_count == 3);
    if line.contains([';', '\t', '"'])
        && count_digits_after(&[',']).any(|digit_count| digit_count > 0)
    {
        Some("comma")
    } else if line.contains(SEPARATORS) && separates_thousands(&[' '])
        || separates_thousands(&['\u{a0}', '\u{2009}', '\u{202f}'])
    {
        Some("space")
    } else {
        (!scalar.is_float() && separates_thousands(&['.'])).then_some("point")
    }
}

/// A number notation in which one of the value separators is part of a number.
struct Notation {
    thousands_mark: char,
    decimal_mark: char,
    /// The mark that the parser would treat as a value separator.
    separator: char,
    /// The function of `separator` in this notation, for error messages.
    separator_role: &'static str,
}

const NOTATIONS: [Notation; 3] = [
    Notation {
        thousands_mark: '.',
        decimal_mark: ',',
        separator: ',',
        separator_role: "a decimal comma",
    },
    Notation {
        thousands_mark: ',',
        decimal_mark: '.',
        separator: ',',
        separator_role: "a thousands comma",
    },
    Notation {
        thousands_mark: ' ',
        decimal_mark: '.',
        separator: ' ',
        separator_role: "a thousands space",
    },
];

impl Notation {
    /// Splits `line` into the numbers that it contains in this notation.
    fn split_numbers<'a>(&self, line: &'a str) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let (whole_line, words) = match self.separator {
            ' ' => (Some(line.trim()), None),
            _ => (None, Some(line.split(';').flat_map(split_words))),
        };
        let numbers = whole_line.into_iter().chain(words.into_iter().flatten());
        numbers
            .map(|number| number.trim_end_matches(SEPARATORS))
            .filter(|number| !number.is_empty())
    }

    fn is_number(&self, scalar: Scalar, text: &str) -> bool {
        let (integer, fraction) = text.split_once(self.decimal_mark).unwrap_or((text, ""));
        let mut groups = integer.trim_start_matches(['+', '-']).split(self.thousands_mark);
        let first_length = groups.next().map_or(0, str::len);
        if !groups.all(|group| group.len() == 3 && (1..=3).contains(&first_length)) {
            return false;
        }
        let point = if fraction.is_empty() { "" } else { "." };
        let normalised = format!("{}{point}{fraction}", integer.replace(self.thousands_mark, ""));
        Element::from_text(scalar, &normalised).is_ok()
    }
}

/// Fails if all of `rows` are also valid in a notation that yields different values. Each row is
/// paired with its line number. `column_count` is the number of columns in the heading.
pub(super) fn check_notation<'a>(
    scalar: Scalar,
    rows: impl Iterator<Item = (usize, &'a str)> + Clone,
    column_count: Option<usize>,
) -> Result<(), TableError> {
    // If the heading has a single column, `1,5` is ambiguous even if it is not a valid `scalar`.
    let scalar = if column_count == Some(1) { Scalar::F64 } else { scalar };
    let is_single_row = rows.clone().filter(|(_, row)| !row.trim().is_empty()).nth(1).is_none();
    for notation in &NOTATIONS {
        let mut numbers = rows.clone().flat_map(|(line_number, row)| {
            notation.split_numbers(row).map(move |number| (line_number, number))
        });
        if notation.separator == ',' && column_count > Some(1)
            || !numbers.clone().all(|(_, number)| notation.is_number(scalar, number))
        {
            continue;
        }
        // A file that contains only `100,200,300` is a list of values.
        let is_list =
            |number: &str| is_single_row && number.matches(notation.separator).count() > 1;
        if let Some((line_number, number)) =
            numbers.find(|(_, number)| number.contains(notation.separator) && !is_list(number))
        {
            let (text, mark) = (Excerpt::new(number), notation.separator_role);
            return Err(TableError::AmbiguousNumber { line: line_number, text, mark });
        }
    }
    Ok(())
}
