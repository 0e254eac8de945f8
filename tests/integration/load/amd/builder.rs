//! Builds binaries in the format of AMD's OpenCL runtime.

use crate::common::assemble_program;

pub const CYPRESS_MACHINE: u16 = 0x3f1;
const PROGBITS: u32 = 1;
const SYMTAB: u32 = 2;
const STRTAB: u32 = 3;
const NOTE: u32 = 7;

struct Section {
    name: &'static str,
    kind: u32,
    data: Vec<u8>,
}

fn encode_words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Returns an unaligned ELF32 file. A `NOTE` section becomes a `PT_NOTE` segment, and the two
/// sections after it a `PT_LOAD` segment. A symbol table's names are in the section before it.
fn build_elf(machine: u16, mut sections: Vec<Section>) -> Vec<u8> {
    let names: String = sections.iter().map(|section| format!("\0{}", section.name)).collect();
    sections.push(Section { name: "", kind: STRTAB, data: (names + "\0").into() });
    let (mut file, mut section_headers, mut segments) = (vec![0; 53], vec![0; 10], Vec::new());
    let mut name_offset = 1;
    for (index, Section { name, kind, data }) in sections.iter().enumerate() {
        let (offset, size) = (file.len() as u32, data.len() as u32);
        section_headers.extend([name_offset, *kind, 0, 0, offset, size, index as u32, 0, 0, 16]);
        if *kind == NOTE {
            let load_size = sections[index + 1].data.len() + sections[index + 2].data.len();
            segments.extend([4, offset, 0, 0, size, 0, 0, 0]);
            segments.extend([1, offset + size, 0, 0, load_size as u32, 0, 0, 0]);
        }
        name_offset += name.len() as u32 + 1;
        file.extend(data);
    }
    let segment_table = if segments.is_empty() { 0 } else { file.len() as u32 };
    file.extend(encode_words(&segments));
    let section_table = file.len() as u32;
    file.extend(encode_words(&section_headers));
    let (segment_count, section_count) = (segments.len() as u32 / 8, sections.len() as u32 + 1);
    let identification = [u32::from_le_bytes(*b"\x7fELF"), 0x0001_0101, 0, 0];
    let offsets = [2 | u32::from(machine) << 16, 1, 0, segment_table, section_table, 0];
    let sizes =
        [52 | 32 << 16, segment_count | 40 << 16, section_count | (section_count - 1) << 16];
    file[..52].copy_from_slice(&encode_words(&[&identification[..], &offsets, &sizes].concat()));
    file
}

fn encode_note(kind: u32, payload: &[u32]) -> Vec<u8> {
    let header = encode_words(&[8, 4 * payload.len() as u32, kind]);
    [header, b"ATI CAL\0".into(), encode_words(payload)].concat()
}

fn assemble_bytes(assembly: &str) -> Vec<u8> {
    assemble_program("cypress", assembly).to_bytes()
}

/// Returns a CAL image with an IL encoding and `assembly`, which declares 8 GPRs, a stack size of
/// 2 and a count of 3 in loop constant 0.
pub fn build_image(assembly: &str) -> Vec<u8> {
    let mut data = vec![0; 4736];
    data[4096] = 3;
    let notes = [encode_note(6, &[0, 16]), encode_note(1, &[0x8000_0080, 8, 0x8000_0084, 2])];
    let encodings =
        [(encode_note(1, &[]), vec![0xee; 20]), (notes.concat(), assemble_bytes(assembly))];
    let sections = encodings.into_iter().flat_map(|(notes, text)| {
        [
            Section { name: ".note", kind: NOTE, data: notes },
            Section { name: ".text", kind: PROGBITS, data: text },
            Section { name: ".data", kind: PROGBITS, data: data.clone() },
        ]
    });
    build_elf(0x7d, sections.collect())
}

/// Returns a CAL image that has only a `.text` section.
pub fn build_bare_image(assembly: &str) -> Vec<u8> {
    build_elf(0x7d, vec![Section { name: ".text", kind: PROGBITS, data: assemble_bytes(assembly) }])
}

/// Returns a binary with a symbol `__OpenCL_NAME` for each (name, content) pair.
pub fn build_binary(machine: u16, symbols: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut names, mut text, mut table) = (vec![0], Vec::new(), vec![0; 4]);
    for (name, content) in symbols {
        table.extend([names.len() as u32, text.len() as u32, content.len() as u32, 1 << 16 | 2]);
        names.extend(format!("__OpenCL_{name}\0").bytes());
        text.extend(*content);
    }
    let sections = vec![
        Section { name: ".text", kind: PROGBITS, data: text },
        Section { name: ".strtab", kind: STRTAB, data: names },
        Section { name: ".symtab", kind: SYMTAB, data: encode_words(&table) },
    ];
    build_elf(machine, sections)
}

/// Returns a Cypress binary with one kernel, `k`.
pub fn build_kernel(assembly: &str, metadata: &str) -> Vec<u8> {
    let image = build_image(assembly);
    build_binary(CYPRESS_MACHINE, &[("k_kernel", &image), ("k_metadata", metadata.as_bytes())])
}
