//! Writes programs as an ELF object, with the same layout as `llc`.

use std::collections::HashMap;

use object::write::StringTable;
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};
use object::{LittleEndian, elf};

use super::text::{self, TextSection};
use super::{
    ElfError, R_AMDGPU_ABS32, SHT_LLVM_ADDRSIG, TEXT_SECTION, config, create_gnu_stack_section,
    extension, get_symbol_type,
};
use crate::program::{Program, Section};

/// The section indices of `.strtab` and `.text`.
const STRTAB_INDEX: u32 = 1;
const TEXT_INDEX: u32 = 2;
const MAX_SECTIONS: usize = 256;

/// Returns an object that contains `programs`. Programs read from an `llc` object are written back
/// byte for byte, unless that object had debug information or a section for each function.
pub fn write(programs: &[Program]) -> Result<Vec<u8>, ElfError> {
    let [first, ..] = programs else { return Err(ElfError::NoFunction) };
    if programs.iter().any(|program| program.chip.elf_flags != first.chip.elf_flags) {
        return Err(ElfError::Unwritable("all programs must target the same chip".into()));
    }
    let text = TextSection::new(programs)?;
    let sections = build_sections(programs, &text)?;
    let symbol_names = text.symbols.iter().map(|symbol| &symbol.name);
    let mut names = sections.iter().map(|section| &section.name).chain(symbol_names);
    if let Some(name) = names.find(|name| name.contains('\0')) {
        return Err(ElfError::Unwritable(format!("the name {name:?} contains a NUL character")));
    }
    encode_object(first.chip.elf_flags, &text, sections)
        .map_err(|error| ElfError::Unwritable(error.to_string()))
}

fn create_section(name: &str, kind: elf::SectionType, align: u32, bytes: Vec<u8>) -> Section {
    Section { name: name.into(), kind: kind.0, align, bytes, ..Section::default() }
}

/// Returns the sections in header order. The string table and the symbol table are still empty.
fn build_sections(programs: &[Program], text: &TextSection) -> Result<Vec<Section>, ElfError> {
    let object = &programs[0].object;
    if object.sections.len() > MAX_SECTIONS {
        return Err(ElfError::Unwritable(format!(
            "it is over the limit of {MAX_SECTIONS} sections"
        )));
    }
    let code =
        create_section(TEXT_SECTION, elf::SHT_PROGBITS, text::ALIGNMENT as u32, text.bytes.clone());
    let mut sections = vec![
        create_section(".strtab", elf::SHT_STRTAB, 1, Vec::new()),
        Section { flags: (elf::SHF_ALLOC | elf::SHF_EXECINSTR).0 as u32, ..code },
    ];
    if !text.relocations.is_empty() {
        let mut bytes = Vec::new();
        for &(offset, symbol) in &text.relocations {
            let (r_offset, r_sym) = (offset as u64, symbol as u32 + 1);
            let entry = Rel { r_offset, r_sym, r_type: R_AMDGPU_ABS32, r_addend: 0 };
            create_encoder().relocation(&mut bytes, false, &entry);
        }
        sections.push(create_section(".rel.text", elf::SHT_REL, 4, bytes));
    }
    let records =
        programs.iter().enumerate().map(|(index, program)| config::encode_record(index, program));
    let records = records.collect::<Result<Vec<_>, _>>()?;
    sections.push(create_section(config::SECTION_NAME, elf::SHT_PROGBITS, 1, records.concat()));
    sections.extend(object.sections.is_empty().then(create_gnu_stack_section));
    // The address-significance table is optional, and is invalid once symbols have been added or
    // removed.
    let is_stale = |section: &Section| {
        section.kind == SHT_LLVM_ADDRSIG
            && text.symbols.len() != object.symbols.len().max(programs.len())
    };
    sections.extend(object.sections.iter().filter(|section| !is_stale(section)).cloned());
    if let Some(assembly) = extension::format_section(programs) {
        sections.push(create_section(
            extension::SECTION_NAME,
            elf::SHT_PROGBITS,
            1,
            assembly.into(),
        ));
    }
    sections.push(create_section(".symtab", elf::SHT_SYMTAB, 4, Vec::new()));
    Ok(sections)
}

fn create_encoder() -> Encoder<LittleEndian> {
    Encoder::new(LittleEndian, false, elf::EM_AMDGPU)
}

fn encode_object(
    flags: u32,
    text: &TextSection,
    sections: Vec<Section>,
) -> object::write::Result<Vec<u8>> {
    let mut strings = StringTable::new();
    let named_symbols =
        text.symbols.iter().filter(|symbol| get_symbol_type(symbol) != elf::STT_SECTION);
    let symbol_names = named_symbols.map(|symbol| &symbol.name);
    let names = sections.iter().map(|section| &section.name).chain(symbol_names);
    let string_ids: HashMap<_, _> = names
        .filter(|name| !name.is_empty())
        .map(|name| (name.as_str(), strings.add(name.as_bytes())))
        .collect();
    let mut strtab = vec![0];
    strings.write(&mut strtab, 1)?;
    let get_name_offset = |name: &str| strings.maybe_get_offset(string_ids.get(name).copied());
    let symtab = encode_symbol_table(text, &sections, get_name_offset);

    let mut headers: Vec<_> = sections
        .iter()
        .map(|section| build_section_header(section, text, sections.len()))
        .collect();
    let mut file = vec![0; create_encoder().file_header_size() as usize];
    let mut file_order: Vec<_> = (0..sections.len()).collect();
    file_order.sort_by_key(|&index| get_file_order(&sections[index]));
    for index in file_order {
        let (section, header) = (&sections[index], &mut headers[index]);
        let bytes = match index {
            0 => &strtab,
            _ if index + 1 == sections.len() => &symtab,
            _ => &section.bytes,
        };
        let align = (section.align as usize).clamp(1, text::ALIGNMENT);
        file.resize(file.len().next_multiple_of(align), 0);
        (header.sh_name, header.sh_offset) = (get_name_offset(&section.name), file.len() as u64);
        let is_nobits = header.sh_type == elf::SHT_NOBITS;
        header.sh_size = if is_nobits { section.size.into() } else { bytes.len() as u64 };
        file.extend(bytes);
    }
    write_headers(file, flags, &headers)
}

/// Returns the sort key of `section` within the file. `llc` writes the tables after the sections
/// that they describe.
fn get_file_order(section: &Section) -> Option<usize> {
    let tables = [elf::SHT_SYMTAB.0, elf::SHT_REL.0, SHT_LLVM_ADDRSIG, elf::SHT_STRTAB.0];
    tables.iter().position(|&kind| kind == section.kind)
}

fn build_section_header(
    section: &Section,
    text: &TextSection,
    symtab_index: usize,
) -> SectionHeader {
    let symtab = symtab_index as u32;
    let local_count = 1 + text.symbols.partition_point(text::is_local) as u32;
    match elf::SectionType(section.kind) {
        elf::SHT_SYMTAB => create_encoder().symtab_section_header(STRTAB_INDEX, local_count),
        elf::SHT_REL => SectionHeader {
            sh_link: symtab,
            sh_info: TEXT_INDEX,
            ..create_encoder().relocation_section_header(false)
        },
        sh_type => SectionHeader {
            sh_type,
            sh_flags: elf::SectionFlags(section.flags.into()),
            sh_link: if section.kind == SHT_LLVM_ADDRSIG { symtab } else { 0 },
            sh_addralign: section.align.into(),
            sh_entsize: section.entry_size.into(),
            ..SectionHeader::default()
        },
    }
}

fn encode_symbol_table(
    text: &TextSection,
    sections: &[Section],
    get_name_offset: impl Fn(&str) -> u32,
) -> Vec<u8> {
    let mut table = Vec::new();
    create_encoder().null_symbol(&mut table);
    for symbol in &text.symbols {
        let kind = get_symbol_type(symbol);
        let section_index = sections.iter().position(|section| section.name == symbol.section);
        let entry = Sym {
            section: section_index.map(|index| index as u32 + 1),
            st_name: if kind == elf::STT_SECTION { 0 } else { get_name_offset(&symbol.name) },
            st_info: elf::SymbolInfo(symbol.info),
            st_other: elf::SymbolOther(symbol.other),
            st_shndx: if kind == elf::STT_FILE { elf::SHN_ABS } else { elf::SHN_UNDEF },
            st_value: symbol.value.into(),
            st_size: symbol.size.into(),
        };
        create_encoder().symbol(&mut table, &entry);
    }
    table
}

/// Appends the section `headers` to `file`, and writes the file header at its start.
fn write_headers(
    mut file: Vec<u8>,
    flags: u32,
    headers: &[SectionHeader],
) -> object::write::Result<Vec<u8>> {
    file.resize(file.len().next_multiple_of(4), 0);
    let layout = FileHeaderLayout {
        e_shoff: file.len() as u64,
        section_num: headers.len() as u32 + 1,
        shstrtab_index: STRTAB_INDEX,
        ..FileHeaderLayout::default()
    };
    create_encoder().null_section_header(&mut file, &layout);
    headers.iter().for_each(|header| create_encoder().section_header(&mut file, header));
    let header = FileHeader {
        e_type: elf::ET_REL,
        e_machine: elf::EM_AMDGPU,
        e_flags: elf::FileFlags(flags),
        ..FileHeader::default()
    };
    let mut header_bytes = Vec::new();
    create_encoder().file_header(&mut header_bytes, &header, &layout)?;
    file[..header_bytes.len()].copy_from_slice(&header_bytes);
    Ok(file)
}
