//! The assembler and disassembler.

mod dialects;
mod errors;
mod latte;
mod programs;
mod round_trip;
mod syntax;

use r600emu::asm::disassemble;
use r600emu::program::Program;

use crate::common::assemble_program;

/// Assembles the only program in `text`, for Cypress unless it has a `.chip` directive.
fn assemble_text(text: &str) -> Program {
    assemble_program("cypress", text)
}

/// Assembles `text` and returns its disassembly.
fn format_listing(text: &str) -> String {
    disassemble(&assemble_text(text)).to_string()
}
