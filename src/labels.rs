//! Short phrases that error messages and reports share.

use crate::program::Program;

/// Returns the name of the chip of `program`, followed by "(assumed)" if the chip is not known.
pub fn format_chip_label(program: &Program) -> String {
    format!("{}{}", program.chip, if program.chip_is_assumed() { " (assumed)" } else { "" })
}

/// Returns `file_name`, followed by the name of `program` in parentheses if it has one.
pub fn format_program_label(file_name: &str, program: &Program) -> String {
    match &program.name {
        Some(name) => format!("{file_name} ({})", name.escape_debug()),
        None => file_name.to_owned(),
    }
}

/// Returns `count` followed by `noun`, with the suffix "s" unless `count` is 1.
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
