//! A kernel's CAL image: an ELF file with one encoding in AMD IL and one in machine code.
//!
//! Each encoding is a `PT_NOTE` segment followed by a `PT_LOAD` segment with `.text` and `.data`.

use std::ops::Range;

use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian as LE, elf};

use super::{AmdError, Header};
use crate::program::{MAX_WORDS, Program};

/// The note with register values and resource counts, as (key, value) pairs.
const PROGRAM_INFO_NOTE: u32 = 1;
/// The note with the loop constants in use, as (byte offset, size) pairs.
const LOOP_CONSTANTS_NOTE: u32 = 6;
const GPR_COUNT_KEY: u32 = 0x8000_0080;
const STACK_SIZE_KEY: u32 = 0x8000_0084;
/// The byte offset of the 32 loop constants in `.data`.
const LOOP_CONSTANTS_OFFSET: usize = 4096;
const LOOP_CONSTANT_BYTES: u32 = 16;
/// The maximum number of segments in an image.
const MAX_SEGMENTS: usize = 64;

/// The encoding that contains machine code.
struct Encoding {
    file_range: Range<u64>,
    program_info: Vec<[u32; 2]>,
    loop_constant_ranges: Vec<[u32; 2]>,
}

/// Sets the instruction words, resource counts and loop constants of `kernel` from `image`.
pub(super) fn read_image(image: &[u8], kernel: &mut Program) -> Result<(), AmdError> {
    let header = Header::parse(image)?;
    let encoding = find_machine_code(header, image)?.ok_or(AmdError::NoMachineCode)?;
    let sections = header.sections(LE, image)?;
    // The encodings repeat the section names.
    let read_section = |name: &[u8]| {
        let section = sections.iter().find(|section| {
            encoding.file_range.contains(&section.sh_offset(LE).into())
                && sections.section_name(LE, section) == Ok(name)
        });
        section.map_or(Ok(&[][..]), |section| section.data(LE, image))
    };
    let text = read_section(b".text")?;
    let (words, remainder) = text.as_chunks();
    if !(1..=MAX_WORDS).contains(&words.len()) || !remainder.is_empty() {
        return Err(AmdError::Damaged(format!(
            "`.text` has {} bytes; expected 1 to {MAX_WORDS} 64-bit words",
            text.len()
        )));
    }
    kernel.words = words.iter().map(|&word| u64::from_le_bytes(word)).collect();

    let get_count = |key| match encoding.program_info.iter().find(|pair| pair[0] == key) {
        Some(&[_, count]) if count > 255 => Err(AmdError::Damaged(format!(
            "program info key {key:#x} is {count}; its register field holds at most 255"
        ))),
        pair => Ok(pair.map(|pair| pair[1])),
    };
    (kernel.gprs, kernel.stack_size) = (get_count(GPR_COUNT_KEY)?, get_count(STACK_SIZE_KEY)?);

    let loop_data = read_section(b".data")?.get(LOOP_CONSTANTS_OFFSET..).unwrap_or_default();
    for (index, constant) in (0..32).zip(read_tuples(loop_data)) {
        let [count, start, step, _] = constant;
        let is_used = encoding.loop_constant_ranges.iter().any(|&[offset, size]| {
            (offset..offset.saturating_add(size)).contains(&(index * LOOP_CONSTANT_BYTES))
        });
        if is_used {
            // `LOOP_START_DX10` uses the whole register as its iteration count.
            kernel.shader.loop_constants.insert(index, count | (start & 0xfff) << 12 | step << 24);
        }
    }
    Ok(())
}

/// Returns the encoding that has a program info note, which the AMD IL encoding lacks. An image
/// with no segments is treated as a single encoding.
fn find_machine_code(header: &Header, image: &[u8]) -> Result<Option<Encoding>, AmdError> {
    let segments = header.program_headers(LE, image)?;
    let mut encoding = Encoding {
        file_range: 0..u64::MAX,
        program_info: Vec::new(),
        loop_constant_ranges: Vec::new(),
    };
    for segment in segments.iter().take(MAX_SEGMENTS) {
        if let Some(notes) = segment.notes(LE, image)? {
            for note in notes {
                let note = note?;
                let pairs = || read_tuples(note.desc()).collect();
                match note.n_type(LE).0 {
                    PROGRAM_INFO_NOTE => encoding.program_info = pairs(),
                    LOOP_CONSTANTS_NOTE => encoding.loop_constant_ranges = pairs(),
                    _ => {}
                }
            }
        } else if segment.p_type(LE) == elf::PT_LOAD && !encoding.program_info.is_empty() {
            let (offset, size) = segment.file_range(LE);
            return Ok(Some(Encoding { file_range: offset..offset + size, ..encoding }));
        }
    }
    Ok(segments.is_empty().then_some(encoding))
}

/// Returns `bytes` as tuples of `N` little-endian 32-bit words.
fn read_tuples<const N: usize>(bytes: &[u8]) -> impl Iterator<Item = [u32; N]> {
    let (tuples, _) = bytes.as_chunks::<4>().0.as_chunks::<N>();
    tuples.iter().map(|tuple| tuple.map(u32::from_le_bytes))
}
