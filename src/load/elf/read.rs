//! Reads the programs of an ELF object.

use std::sync::Arc;

use object::read::elf::{ElfFile32, ElfSymbol32};
use object::{
    LittleEndian, Object as _, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionIndex, SymbolKind, elf,
};

use super::text::PADDING_WORD;
use super::{
    ElfError, R_AMDGPU_ABS32, SHT_LLVM_ADDRSIG, TEXT_SECTION, config, create_global_symbol,
    create_gnu_stack_section, extension, lines,
};
use crate::chip::Chip;
use crate::program::{LineRow, MAX_WORDS, Object, Program, Relocation, Section, Symbol};

/// The maximum number of symbols, sections or relocations in an object.
const MAX_ENTRIES: usize = 1 << 17;
const MAX_NAME_BYTES: usize = 1024;
/// The size of an ELF header up to and including `e_machine`, in bytes.
const IDENTIFICATION_BYTES: usize = 20;

type File<'a> = ElfFile32<'a, LittleEndian>;
type FileSymbol<'a, 'file> = ElfSymbol32<'a, 'file, LittleEndian>;

/// The section index and byte range of a function. Extents sort in the order of the functions'
/// `.AMDGPU.config` records.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FunctionExtent {
    section: usize,
    start: u64,
    end: u64,
}

/// Returns the functions of the object `bytes` in address order, with their relocations applied.
pub fn read(bytes: &[u8]) -> Result<Vec<Program>, ElfError> {
    check_machine(bytes)?;
    let file = File::parse(bytes)?;
    let flags = file.elf_header().e_flags.get(LittleEndian).0;
    let chip = Chip::from_elf_flags(flags).ok_or(ElfError::UnknownChip(flags))?;
    let read_section =
        |name| file.section_by_name(name).map_or(Ok(&[][..]), |section| section.data());
    let text_index = file.section_by_name(TEXT_SECTION).map_or(0, |section| section.index().0);

    let functions = list_functions(&file)?;
    let records = config::split_records(read_section(config::SECTION_NAME)?, functions.len())?;
    let mut programs = Vec::new();
    for ((extent, name), record) in functions.iter().zip(records) {
        let words = read_words(&file, *extent, name)?;
        let mut program = Program { name: Some(name.clone()), ..Program::new(chip, words) };
        config::apply_record(record, &mut program);
        programs.push(program);
    }
    apply_relocations(&file, text_index, &functions, &mut programs)?;
    add_source_lines(&file, &functions, &mut programs);

    let last_function = functions.iter().rfind(|(extent, _)| extent.section == text_index);
    let mut object = Object {
        data_start: last_function.map_or(0, |(extent, _)| extent.end as u32),
        symbols: read_symbols(&file, &functions)?,
        sections: read_preserved_sections(&file)?,
    };
    object.data_start += measure_padding(read_section(TEXT_SECTION)?, &object, &programs);

    // A function whose body is only `unreachable` has a record but no code.
    programs.retain(|program| !program.words.is_empty());
    let (object, constant_data) =
        (Arc::new(object), Arc::<[u8]>::from(read_section(TEXT_SECTION)?));
    for program in &mut programs {
        (program.object, program.constant_data) = (object.clone(), constant_data.clone());
    }
    extension::apply_section(read_section(extension::SECTION_NAME)?, &mut programs)?;
    if programs.is_empty() { Err(ElfError::NoFunction) } else { Ok(programs) }
}

/// Returns the size in bytes of the padding between the code and the constants in `text`. The
/// padding word also encodes the float -1, so the padding ends at the first address that a symbol
/// or relocation refers to.
fn measure_padding(text: &[u8], object: &Object, programs: &[Program]) -> u32 {
    let symbol_addresses = object
        .symbols
        .iter()
        .filter(|symbol| symbol.section == TEXT_SECTION)
        .map(|symbol| symbol.value);
    let relocated_addresses = programs.iter().flat_map(|Program { words, relocations, .. }| {
        relocations.iter().map(|relocation| bytemuck::cast_slice::<_, u32>(words)[relocation.dword])
    });
    let first_address = symbol_addresses
        .chain(relocated_addresses)
        .filter(|&address| address >= object.data_start)
        .min();
    let gap = text
        .get(object.data_start as usize..first_address.unwrap_or(0) as usize)
        .unwrap_or_default();
    4 * gap.as_chunks().0.iter().take_while(|&&word| word == PADDING_WORD).count() as u32
}

fn create_damaged_error(problem: impl Into<String>) -> ElfError {
    ElfError::Damaged(problem.into())
}

/// Checks the machine and class in the header. These fields are decoded directly, because [`File`]
/// cannot parse a file of another class or byte order.
fn check_machine(bytes: &[u8]) -> Result<(), ElfError> {
    let header = bytes.first_chunk::<IDENTIFICATION_BYTES>();
    let Some(&[_, _, _, _, class, byte_order, .., first_byte, second_byte]) = header else {
        return Err(create_damaged_error(format!(
            "the file ends inside its header, after {} bytes",
            bytes.len()
        )));
    };
    let decode =
        if byte_order == elf::ELFDATA2MSB.0 { u16::from_be_bytes } else { u16::from_le_bytes };
    match decode([first_byte, second_byte]) {
        machine if machine != elf::EM_AMDGPU.0 => Err(ElfError::OtherMachine(machine)),
        _ if class == elf::ELFCLASS64.0 => Err(ElfError::Gcn),
        _ => Ok(()),
    }
}

fn decode_name(bytes: &[u8]) -> Result<String, ElfError> {
    match bytes.len() {
        ..=MAX_NAME_BYTES => Ok(String::from_utf8_lossy(bytes).into_owned()),
        _ => {
            Err(create_damaged_error(format!("a name is over the limit of {MAX_NAME_BYTES} bytes")))
        }
    }
}

/// Returns the extent and name of each function, sorted by extent. A function with both a global
/// and a local symbol is listed once, under the global name.
fn list_functions(file: &File) -> Result<Vec<(FunctionExtent, String)>, ElfError> {
    if file.elf_symbol_table().len().max(file.elf_section_table().len()) > MAX_ENTRIES {
        return Err(create_damaged_error(format!(
            "the object is over the limit of {MAX_ENTRIES} symbols or sections"
        )));
    }
    let mut symbols: Vec<_> =
        file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).collect();
    symbols.sort_by_key(FileSymbol::is_local);
    let mut functions = Vec::new();
    for symbol in symbols {
        if let Some(SectionIndex(section)) = symbol.section_index() {
            let (start, end) = (symbol.address(), symbol.address() + symbol.size());
            functions
                .push((FunctionExtent { section, start, end }, decode_name(symbol.name_bytes()?)?));
        }
    }
    functions.sort_by_key(|&(extent, _)| extent);
    functions.dedup_by_key(|&mut (extent, _)| extent);
    for [(first, name), (second, _)] in functions.array_windows() {
        if first.section == second.section && first.end > second.start {
            return Err(create_damaged_error(format!("`{name}` overlaps the next function")));
        }
    }
    let code_size: u64 = functions.iter().map(|(extent, _)| extent.end - extent.start).sum();
    match code_size > file.data().len() as u64 {
        true => Err(create_damaged_error("its functions are larger than the file")),
        false => Ok(functions),
    }
}

fn read_words(file: &File, extent: FunctionExtent, name: &str) -> Result<Vec<u64>, ElfError> {
    let section = file.section_by_index(SectionIndex(extent.section))?.data()?;
    match section.get(extent.start as usize..extent.end as usize).map(<[u8]>::as_chunks) {
        Some((words, [])) if words.len() <= MAX_WORDS => {
            Ok(words.iter().map(|&word| u64::from_le_bytes(word)).collect())
        }
        Some(_) => Err(create_damaged_error(format!(
            "`{name}` has over {MAX_WORDS} words, or a size that is not a multiple of 8 bytes"
        ))),
        None => Err(create_damaged_error(format!("`{name}` extends past the end of its section"))),
    }
}

/// Returns the symbol table, or an empty list if it equals the table that the writer generates for
/// `functions`.
fn read_symbols(
    file: &File,
    functions: &[(FunctionExtent, String)],
) -> Result<Vec<Symbol>, ElfError> {
    let symbols = file.symbols().map(|entry| read_symbol(file, &entry));
    let symbols = symbols.collect::<Result<Vec<_>, _>>()?;
    let default_symbols = functions.iter().map(|(FunctionExtent { start, end, .. }, name)| {
        create_global_symbol(name, elf::STT_FUNC, *start as u32, (end - start) as u32)
    });
    Ok(if default_symbols.eq(symbols.iter().cloned()) { Vec::new() } else { symbols })
}

/// Converts `symbol`. A section symbol is given the name of its section.
fn read_symbol(file: &File, symbol: &FileSymbol) -> Result<Symbol, ElfError> {
    let section = match symbol.section_index() {
        Some(index) => decode_name(file.section_by_index(index)?.name_bytes()?)?,
        None => String::new(),
    };
    let is_section = symbol.kind() == SymbolKind::Section;
    Ok(Symbol {
        name: if is_section { section.clone() } else { decode_name(symbol.name_bytes()?)? },
        section,
        value: symbol.address() as u32,
        size: symbol.size() as u32,
        info: symbol.elf_symbol().st_info.0,
        other: symbol.elf_symbol().st_other.0,
    })
}

/// Returns the sections that can be written back unchanged, or an empty list if `.note.GNU-stack`
/// is the only one. Sections that contain addresses, such as debug information, are omitted because
/// they would become stale.
fn read_preserved_sections(file: &File) -> Result<Vec<Section>, ElfError> {
    let preserved_kinds =
        [elf::SHT_PROGBITS.0, elf::SHT_NOBITS.0, elf::SHT_NOTE.0, SHT_LLVM_ADDRSIG];
    let (mut sections, mut total_size) = (Vec::new(), 0);
    for section in file.sections() {
        let (header, name) = (section.elf_section_header(), decode_name(section.name_bytes()?)?);
        let kind = header.sh_type.get(LittleEndian).0;
        let excluded_prefixes =
            [TEXT_SECTION, config::SECTION_NAME, extension::SECTION_NAME, ".debug", ".data.rel"];
        if !preserved_kinds.contains(&kind)
            || excluded_prefixes.iter().any(|prefix| name.starts_with(prefix))
        {
            continue;
        }
        total_size += section.data()?.len();
        if total_size > file.data().len() {
            return Err(create_damaged_error("its sections are larger than the file"));
        }
        sections.push(Section {
            name,
            kind,
            flags: header.sh_flags.get_u64(LittleEndian).0 as u32,
            align: header.sh_addralign.get(LittleEndian),
            entry_size: header.sh_entsize.get(LittleEndian),
            size: section.size() as u32,
            bytes: section.data()?.into(),
        });
    }
    Ok(if sections == [create_gnu_stack_section()] { Vec::new() } else { sections })
}

/// Returns the section index, byte offset and content of each relocation in the code sections.
/// `text_index` is the index of `.text`.
fn read_relocations(
    file: &File,
    text_index: usize,
) -> Result<Vec<(usize, u64, Relocation)>, ElfError> {
    let mut relocations = Vec::new();
    for section in file
        .sections()
        .filter(|section| section.name().is_ok_and(|name| name.starts_with(TEXT_SECTION)))
    {
        for (byte_offset, relocation) in section.relocations() {
            if relocations.len() == MAX_ENTRIES {
                return Err(create_damaged_error(format!(
                    "the object is over the limit of {MAX_ENTRIES} relocations"
                )));
            }
            let is_supported = relocation.flags()
                == RelocationFlags::Elf { r_type: R_AMDGPU_ABS32 }
                && relocation.has_implicit_addend();
            let (true, RelocationTarget::Symbol(index)) = (is_supported, relocation.target())
            else {
                return Err(create_damaged_error(format!(
                    "the relocation at {byte_offset:#x} has an unsupported type"
                )));
            };
            let target = file.symbol_by_index(index)?;
            let Symbol { name, value, .. } = read_symbol(file, &target)?;
            if target.section_index() != Some(SectionIndex(text_index)) {
                return Err(ElfError::Unresolved(name));
            }
            let relocation = Relocation { dword: 0, symbol: name, offset: value };
            relocations.push((section.index().0, byte_offset, relocation));
        }
    }
    Ok(relocations)
}

/// Applies the relocations to `programs`: adds the `.text` offset of a constant to each literal
/// that refers to it.
fn apply_relocations(
    file: &File,
    text_index: usize,
    functions: &[(FunctionExtent, String)],
    programs: &mut [Program],
) -> Result<(), ElfError> {
    for (section, byte_offset, relocation) in read_relocations(file, text_index)? {
        let (function_index, function_offset) = find_function(functions, section, byte_offset)
            .filter(|_| byte_offset % 4 == 0)
            .ok_or_else(|| {
                create_damaged_error(format!(
                    "the relocation at {byte_offset:#x} is not at a literal"
                ))
            })?;
        let (program, dword) = (&mut programs[function_index], function_offset / 4);
        let literal = &mut bytemuck::cast_slice_mut::<_, u32>(&mut program.words)[dword];
        *literal = literal.wrapping_add(relocation.offset);
        program.relocations.push(Relocation { dword, ..relocation });
    }
    Ok(())
}

/// Returns the index of the function that contains `byte_offset` of `section`, and the offset within it.
fn find_function(
    functions: &[(FunctionExtent, String)],
    section: usize,
    byte_offset: u64,
) -> Option<(usize, usize)> {
    let index = functions
        .partition_point(|(extent, _)| (extent.section, extent.end) <= (section, byte_offset));
    let (extent, _) = functions.get(index).filter(|(extent, _)| extent.section == section)?;
    Some((index, byte_offset.checked_sub(extent.start)? as usize))
}

fn add_source_lines(file: &File, functions: &[(FunctionExtent, String)], programs: &mut [Program]) {
    for lines::Row { section, byte_offset, file, line } in lines::read_rows(file) {
        if let Some((index, function_offset)) = find_function(functions, section, byte_offset) {
            programs[index].lines.rows.push(LineRow { address: function_offset / 8, file, line });
        }
    }
    programs.iter_mut().for_each(|program| program.lines.rows.sort_by_key(|row| row.address));
}
