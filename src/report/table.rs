//! Tables for the terminal and for HTML pages.

use std::fmt::{self, Display};

use comfy_table::{CellAlignment, presets};

/// A table of text with a title and footnotes.
#[derive(Clone, Debug)]
pub struct Table {
    /// The title.
    pub title: String,
    /// The column names, which may be empty.
    pub header: Vec<String>,
    /// The cells of each row.
    pub rows: Vec<Vec<String>>,
    /// The footnotes.
    pub notes: Vec<String>,
}

impl Table {
    /// Creates a table without footnotes.
    pub fn new(title: &str, header: &[&str], rows: Vec<Vec<String>>) -> Self {
        let header = header.iter().map(|&name| name.into()).collect();
        Self { title: title.into(), header, rows, notes: Vec::new() }
    }

    /// Formats the header and the rows as indented lines. The first column is left-aligned, and the
    /// others are right-aligned.
    pub fn format_cells(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_header(&self.header).add_rows(&self.rows);
        for column in table.column_iter_mut() {
            column.set_padding((2, 0));
            if column.index > 0 {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.trim_fmt() + "\n"
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.title, self.format_cells())?;
        self.notes.iter().try_for_each(|note| writeln!(f, "  {note}"))
    }
}

/// Formats `value` as a cell, using "-" for `None`.
pub fn format_optional(value: Option<impl Display>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aligns_columns_by_display_width() {
        let rows = [["é", "100", ""], ["abc", "2", "+1"]].map(|row| row.map(String::from).into());
        let table = Table::new("title", &["", "n", "d"], rows.into());
        assert_eq!(table.format_cells(), "         n   d\n  é    100\n  abc    2  +1\n");
    }
}
