//! Formats and parses file-level directives: constant data, and the symbols and sections of an ELF
//! object.

use std::sync::Arc;

use super::arguments::{parse_next_name, parse_next_number};
use super::error::Result;
use super::keywords::{format_hex_list, format_quoted};
use super::listing::{Listing, disassemble};
use super::tokens::TokenStream;
use crate::program::{Object, Program, Section, Symbol};

const DATA: &str = ".data";
const BYTES: &str = ".bytes";
const SYMBOL: &str = ".symbol";
const SECTION: &str = ".section";
/// The maximum byte offset of a `.data` or `.bytes` directive.
const MAX_DATA_OFFSET: usize = 128 << 20;

/// Disassembles the `programs` of one file, followed by their shared constant data, symbols and
/// sections. The text assembles to the same programs, and therefore to the same object.
pub fn disassemble_all(programs: &[Program]) -> String {
    join_listings(programs, programs.iter().map(disassemble))
}

/// Like [`disassemble_all`], but uses `listings`, which has one listing for each program.
pub fn join_listings(programs: &[Program], listings: impl IntoIterator<Item = Listing>) -> String {
    let mut parts = Vec::new();
    for (program, listing) in programs.iter().zip(listings) {
        let needs_directive = program.name.is_none() && programs.len() > 1;
        let directive = if needs_directive { ".program\n" } else { "" };
        parts.push(format!("{directive}{listing}"));
    }
    let object_lines =
        programs.first().map(format_object_directives).filter(|lines| !lines.is_empty());
    parts.extend(object_lines.map(|lines| lines.join("\n") + "\n"));
    parts.join("\n")
}

fn format_object_directives(program: &Program) -> Vec<String> {
    let Object { data_start, symbols, sections } = &*program.object;
    let start_offset = *data_start as usize;
    let data = program.constant_data.get(start_offset..).unwrap_or_default();
    let (words, trailing_bytes) = data.as_chunks();
    let mut lines = Vec::new();
    for (offset, line_words) in (start_offset..).step_by(32).zip(words.chunks(8)) {
        let line_words =
            format_hex_list(line_words.iter().map(|&word| u32::from_le_bytes(word)), 8);
        lines.push(format!("{DATA} {offset}: {line_words}"));
    }
    if !trailing_bytes.is_empty() {
        lines.push(format!(
            "{BYTES} {}: {}",
            start_offset + 4 * words.len(),
            format_hex_list(trailing_bytes.iter(), 2)
        ));
    }
    for Symbol { name, section, value, size, info, other } in symbols {
        let (name, section) = (format_quoted(name), format_quoted(section));
        lines.push(format!("{SYMBOL} {name}, {section}, {value}, {size}, {info:#04X}, {other}"));
    }
    for Section { name, kind, flags, align, entry_size, size, bytes } in sections {
        let content = format_quoted(&bytes.iter().copied().map(char::from).collect::<String>());
        let numbers = format!("{kind:#X}, {flags:#X}, {align}, {entry_size}, {size}");
        lines.push(format!("{SECTION} {}, {numbers}, {content}", format_quoted(name)));
    }
    lines
}

/// Accumulates the file-level directives parsed so far.
#[derive(Default)]
pub(super) struct ObjectBuilder {
    object: Object,
    constant_data: Vec<u8>,
}

impl ObjectBuilder {
    /// Parses a file-level directive if one is next, and returns whether it did.
    pub fn parse_directive(&mut self, tokens: &mut TokenStream) -> Result<bool> {
        if tokens.consume_text(DATA) {
            self.parse_data_offset(tokens)?;
            let words = tokens.parse_number_list::<u32>()?;
            self.constant_data.extend(words.into_iter().flat_map(u32::to_le_bytes));
        } else if tokens.consume_text(BYTES) {
            self.parse_data_offset(tokens)?;
            self.constant_data.extend(tokens.parse_number_list::<u8>()?);
        } else if tokens.consume_text(SYMBOL) {
            self.object.symbols.push(parse_symbol(tokens)?);
        } else if tokens.consume_text(SECTION) {
            self.object.sections.push(parse_section(tokens)?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Parses `OFFSET:`, and pads the constant data with zeros up to that offset.
    fn parse_data_offset(&mut self, tokens: &mut TokenStream) -> Result<()> {
        let (offset, data_length) = (tokens.parse_number()?, self.constant_data.len());
        if !(data_length..=MAX_DATA_OFFSET).contains(&offset) {
            return Err(tokens.create_error(format!(
                "expected an offset from {data_length} to {MAX_DATA_OFFSET}"
            )));
        }
        if data_length == 0 {
            self.object.data_start = offset as u32;
        }
        self.constant_data.resize(offset, 0);
        tokens.expect_text(":")
    }

    /// Attaches the object and the constant data to each of `programs`.
    pub fn attach_to_programs(self, programs: &mut [Program]) {
        let (object, data) = (Arc::new(self.object), Arc::<[u8]>::from(self.constant_data));
        for program in programs {
            (program.object, program.constant_data) = (object.clone(), data.clone());
        }
    }
}

fn parse_symbol(tokens: &mut TokenStream) -> Result<Symbol> {
    Ok(Symbol {
        name: tokens.parse_name()?,
        section: parse_next_name(tokens)?,
        value: parse_next_number(tokens)?,
        size: parse_next_number(tokens)?,
        info: parse_next_number(tokens)?,
        other: parse_next_number(tokens)?,
    })
}

fn parse_section(tokens: &mut TokenStream) -> Result<Section> {
    Ok(Section {
        name: tokens.parse_name()?,
        kind: parse_next_number(tokens)?,
        flags: parse_next_number(tokens)?,
        align: parse_next_number(tokens)?,
        entry_size: parse_next_number(tokens)?,
        size: parse_next_number(tokens)?,
        bytes: parse_section_bytes(tokens)?,
    })
}

/// Parses a comma followed by a string in which each character encodes one byte.
fn parse_section_bytes(tokens: &mut TokenStream) -> Result<Vec<u8>> {
    let text = parse_next_name(tokens)?;
    let bytes: Option<_> = text.chars().map(|character| u8::try_from(character).ok()).collect();
    bytes.ok_or_else(|| {
        tokens.create_error("each character encodes one byte and must be at most \\u00ff")
    })
}
