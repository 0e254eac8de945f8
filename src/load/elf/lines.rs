//! Reads the DWARF line table of an object.

use std::collections::HashMap;
use std::sync::Arc;

use gimli::{DebugLineOffset, Dwarf, EndianSlice, LineProgramHeader, LittleEndian};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind};

/// The size of an address, in bytes.
const ADDRESS_BYTES: u8 = 4;
const MAX_ROWS: usize = 1 << 22;
const MAX_PATH_BYTES: usize = 4096;

type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// The start of a range of code that has one source line.
pub(super) struct Row {
    pub section: usize,
    pub byte_offset: u64,
    pub file: Arc<str>,
    pub line: u32,
}

/// Returns the rows of `file` in the order of the table. The code does not depend on the table, so a
/// damaged one only lacks the rows from the damage on.
pub(super) fn read_rows<'a>(file: &impl Object<'a>) -> Vec<Row> {
    let mut rows = Vec::new();
    if let Err(error) = append_rows(file, &mut rows) {
        tracing::debug!("the line table is damaged: {error}");
    }
    rows
}

fn append_rows<'a>(file: &impl Object<'a>, rows: &mut Vec<Row>) -> gimli::Result<()> {
    let read_section = |name| file.section_by_name(name).and_then(|section| section.data().ok());
    // Offsets into other sections are stored in place, so they are valid without their relocations.
    let dwarf = Dwarf::load(|id| {
        gimli::Result::Ok(Reader::new(read_section(id.name()).unwrap_or_default(), LittleEndian))
    })?;
    let table_size = read_section(".debug_line").map_or(0, <[u8]>::len);
    let mut sequence_bases = list_sequence_bases(file).into_iter().peekable();
    let mut unit_offset = 0;
    while unit_offset < table_size {
        let program =
            dwarf.debug_line.program(DebugLineOffset(unit_offset), ADDRESS_BYTES, None, None)?;
        let header = program.header();
        unit_offset += header.unit_length() + usize::from(header.format().initial_length_size());
        let (mut table, mut paths) = (program.rows(), HashMap::new());
        while let Some((header, row)) = table.next_row()?
            && let Some(&(section, base)) = sequence_bases.peek()
            && rows.len() < MAX_ROWS
        {
            if row.end_sequence() {
                sequence_bases.next();
                continue;
            }
            let path = paths
                .entry(row.file_index())
                .or_insert_with(|| read_path(&dwarf, header, row.file_index()));
            rows.extend(path.clone().map(|file| Row {
                section,
                byte_offset: base.wrapping_add(row.address()),
                file,
                line: row.line().map_or(0, |line| line.get() as u32),
            }));
        }
    }
    Ok(())
}

/// Returns the section index and the base offset of each sequence of rows. A sequence starts with an
/// address, which is the table's only relocation to code.
fn list_sequence_bases<'a>(file: &impl Object<'a>) -> Vec<(usize, u64)> {
    let Some(table) = file.section_by_name(".debug_line") else { return Vec::new() };
    let find_base = |(_, relocation): (u64, object::Relocation)| {
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        let symbol = file.symbol_by_index(index).ok()?;
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        (section.kind() == SectionKind::Text).then(|| (section.index().0, symbol.address()))
    };
    table.relocations().filter_map(find_base).collect()
}

/// Returns the path of file `index`. It is relative to the compiler's working directory if possible.
fn read_path<'a>(
    dwarf: &Dwarf<Reader<'a>>,
    header: &LineProgramHeader<Reader<'a>>,
    index: u64,
) -> Option<Arc<str>> {
    let read_string = |value| {
        let string = dwarf.attr_line_string(value).ok()?;
        (string.len() <= MAX_PATH_BYTES).then(|| string.to_string_lossy())
    };
    let entry = header.file(index)?;
    let name = read_string(entry.path_name())?;
    let directory =
        entry.directory(header).filter(|_| entry.directory_index() > 0 && !name.starts_with('/'));
    Some(match directory.and_then(read_string) {
        Some(directory) => format!("{directory}/{name}").into(),
        None => name.into(),
    })
}
