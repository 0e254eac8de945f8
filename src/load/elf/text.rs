//! Lays out `.text`, with its symbols and relocations.
//!
//! The constants follow the code. If the code has changed size, the constants move and every
//! reference to them is updated.

use std::collections::HashMap;

use object::elf;

use super::{ElfError, TEXT_SECTION, create_global_symbol, get_symbol_type};
use crate::program::{Program, Relocation, Symbol};

/// The alignment of the section and of each function, in bytes.
pub(super) const ALIGNMENT: usize = 256;
/// The word with which `llc` pads gaps: GCN's `s_nop`.
pub(super) const PADDING_WORD: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();

/// The content of `.text`, with its symbols and relocations.
pub(super) struct TextSection {
    pub bytes: Vec<u8>,
    /// The symbols, with the local symbols first, as ELF requires.
    pub symbols: Vec<Symbol>,
    /// The byte offset of each relocation, and the index of its symbol in `symbols`.
    pub relocations: Vec<(usize, usize)>,
}

impl TextSection {
    /// Lays out `programs`, which must be non-empty and share the constant data and object of the
    /// first program.
    pub fn new(programs: &[Program]) -> Result<Self, ElfError> {
        let object = &programs[0].object;
        let (mut bytes, mut functions, mut references) = (Vec::new(), Vec::new(), Vec::new());
        for (program_index, program) in programs.iter().enumerate() {
            let start = bytes.len().next_multiple_of(ALIGNMENT);
            pad_to_length(&mut bytes, start);
            bytes.extend(program.to_bytes());
            let name = program.name.clone().unwrap_or_else(|| format!("program{program_index}"));
            let size = (bytes.len() - start) as u32;
            functions.push(create_global_symbol(&name, elf::STT_FUNC, start as u32, size));
            for relocation in &program.relocations {
                references.push((start..bytes.len(), relocation));
            }
        }

        let old_start = object.data_start as usize;
        let data = programs[0].constant_data.get(old_start..).unwrap_or_default();
        let start = bytes.len() + old_start.wrapping_sub(bytes.len()) % ALIGNMENT;
        if !data.is_empty() {
            pad_to_length(&mut bytes, start);
            bytes.extend(data);
        }

        let shift = start.wrapping_sub(old_start) as u32;
        if shift != 0
            && !data.is_empty()
            && programs.iter().any(Program::reads_unrelocated_constants)
        {
            return Err(ElfError::Unwritable(
                "the constants must move to follow the code, but no `.reloc` identifies the \
                 literals that refer to them"
                    .into(),
            ));
        }
        let mut symbols = relocate_symbols(&object.symbols, functions, object.data_start, shift);
        let mut symbol_indices = index_text_symbols(&symbols);
        let mut relocations = Vec::new();
        for (function_range, &Relocation { dword, ref symbol, offset }) in references {
            let index = *symbol_indices.entry(symbol.clone()).or_insert_with(|| {
                let value = offset.wrapping_add(shift);
                symbols.push(create_global_symbol(symbol, elf::STT_OBJECT, value, 0));
                symbols.len() - 1
            });
            let word = bytes
                .get_mut(function_range.clone())
                .and_then(|code| code.as_chunks_mut().0.get_mut(dword));
            let word = word.ok_or_else(|| {
                ElfError::Unwritable(format!(
                    "a relocation to `{symbol}` is past the end of its program"
                ))
            })?;
            let address = u32::from_le_bytes(*word).wrapping_add(shift);
            *word = address.wrapping_sub(symbols[index].value).to_le_bytes();
            relocations.push((function_range.start + 4 * dword, index));
        }
        Ok(Self { bytes, symbols, relocations })
    }
}

fn pad_to_length(bytes: &mut Vec<u8>, length: usize) {
    bytes.extend(PADDING_WORD.iter().cycle().take(length - bytes.len()));
}

/// Maps the name of each `.text` symbol to its index in `symbols`.
fn index_text_symbols(symbols: &[Symbol]) -> HashMap<String, usize> {
    let text_symbols =
        symbols.iter().enumerate().filter(|(_, symbol)| symbol.section == TEXT_SECTION);
    text_symbols.map(|(index, symbol)| (symbol.name.clone(), index)).collect()
}

/// Returns `old_symbols` at their new addresses. Symbols of removed functions are dropped, and
/// those of `functions` that had no symbol are added. Symbols at or after `data_start` move by
/// `shift` bytes.
fn relocate_symbols(
    old_symbols: &[Symbol],
    functions: Vec<Symbol>,
    data_start: u32,
    shift: u32,
) -> Vec<Symbol> {
    let (old_indices, mut moved_functions, mut added_symbols) =
        (index_text_symbols(old_symbols), HashMap::new(), Vec::new());
    for function in functions {
        let old_symbol = old_indices.get(&function.name).map(|&index| &old_symbols[index]);
        match old_symbol.filter(|symbol| {
            get_symbol_type(symbol) == elf::STT_FUNC && !moved_functions.contains_key(&symbol.value)
        }) {
            Some(old_symbol) => _ = moved_functions.insert(old_symbol.value, function),
            None => added_symbols.push(function),
        }
    }
    let moved_symbols = old_symbols.iter().cloned().filter_map(|symbol| {
        let (value, size) = match get_symbol_type(&symbol) {
            elf::STT_FUNC if symbol.section != TEXT_SECTION || symbol.size == 0 => return None,
            elf::STT_FUNC => moved_functions
                .get(&symbol.value)
                .map(|function| (function.value, function.size))?,
            kind if kind == elf::STT_SECTION || symbol.section != TEXT_SECTION => {
                return Some(symbol);
            }
            _ if symbol.value >= data_start => (symbol.value.wrapping_add(shift), symbol.size),
            _ => (moved_functions.get(&symbol.value)?.value, symbol.size),
        };
        Some(Symbol { value, size, ..symbol })
    });
    let mut symbols: Vec<_> = moved_symbols.chain(added_symbols).collect();
    symbols.sort_by_key(|symbol| !is_local(symbol));
    symbols
}

pub(super) fn is_local(symbol: &Symbol) -> bool {
    elf::SymbolInfo(symbol.info).st_bind() == elf::STB_LOCAL
}
