//! The keywords and literal syntax shared by the parser and the disassembler.

use std::fmt::UpperHex;

use crate::isa::cf;

/// Starts a program, with an optional name.
pub(super) const PROGRAM: &str = ".program";
/// Selects the target chip.
pub(super) const CHIP: &str = ".chip";
/// Selects the instruction set, but no specific chip.
pub(super) const ISA: &str = ".isa";
/// Selects the compiler convention that the program follows.
pub(super) const CONVENTION: &str = ".convention";
/// Selects which pushes of `if` statements are split, and how the stack is sized.
pub(super) const POLICY: &str = ".policy";
/// Declares a relocation.
pub(super) const RELOCATION: &str = ".reloc";

/// Sets the address of the next CF instruction.
pub(super) const ORIGIN: &str = ".org";
/// Emits 64-bit words at a fixed address, outside any instruction.
pub(super) const DATA_AT_ADDRESS: &str = ".at";
/// Emits a CF instruction as a raw 64-bit word.
pub(super) const RAW_CF: &str = ".cf";
/// Emits raw 64-bit words in a clause.
pub(super) const RAW_WORDS: &str = ".word";
/// Lists a group's literals, if its sources do not specify all of them.
pub(super) const LITERALS: &str = ".literals";
/// Terminates the program after the preceding instruction.
pub(super) const END_OF_PROGRAM: &str = cf::END_OF_PROGRAM.name;

/// Formats `values` as comma-separated hexadecimal numbers of at least `digit_count` digits.
pub(super) fn format_hex_list(
    values: impl Iterator<Item = impl UpperHex>,
    digit_count: usize,
) -> String {
    values.map(|value| format!("0x{value:0digit_count$X}")).collect::<Vec<_>>().join(", ")
}

/// Formats `text` as a quoted string with JSON escapes.
pub(super) fn format_quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
