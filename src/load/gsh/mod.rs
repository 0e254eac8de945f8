//! The Wii U's `.gsh` files: GFD containers of shader headers and programs.
//!
//! Headers are big-endian and programs little-endian. The layouts are those of decaf-emu's
//! `libgfd`, wut's `gx2/shaders.h` and, for compute shaders, Cemu.

mod header;

use std::collections::BTreeMap;
use std::sync::Arc;

use header::{HeaderLayout, ShaderHeader};

use crate::chip::Chip;
use crate::program::{Convention, MAX_PROGRAMS, MAX_WORDS, Partner, Program};

const FILE_MAGIC: &[u8] = b"Gfx2";
const BLOCK_MAGIC: &[u8] = b"BLK{";
/// The size in bytes of the file header, and of each block header.
const HEADER_SIZE: usize = 32;
/// Byte offsets in a block header.
const BLOCK_TYPE_OFFSET: usize = 0x10;
const BLOCK_SIZE_OFFSET: usize = 0x14;
/// Block types.
const END_BLOCK: u32 = 1;
const PADDING_BLOCK: u32 = 2;
const TEXTURE_DATA_BLOCKS: [u32; 2] = [12, 13];
/// The alignment that the GPU requires of a program, and the largest that it requires of a texture.
const PROGRAM_ALIGNMENT: usize = 0x100;
const MAX_TEXTURE_ALIGNMENT: usize = 0x1_0000;

/// An error in reading or writing a `.gsh` file.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum GshError {
    /// The file is truncated or damaged.
    #[error("the .gsh file is damaged at byte {offset:#x}: {problem}")]
    Damaged {
        /// The byte offset of the error in the file.
        offset: usize,
        /// A description of the error.
        problem: &'static str,
    },
    /// The file has more than the maximum number of programs.
    #[error("the .gsh file is over the limit of {MAX_PROGRAMS} programs")]
    TooManyPrograms,
    /// The file contains no program.
    #[error("this GFD file contains no shader; a .gtx file contains only textures")]
    NoShader,
    /// The programs cannot be stored in the file.
    #[error("cannot write the .gsh file: {0}")]
    Unwritable(String),
}

/// A slice of the file, with the byte offset at which it starts.
#[derive(Clone, Copy)]
struct Span<'a> {
    start: usize,
    bytes: &'a [u8],
}

impl Span<'_> {
    fn create_error(self, offset: usize, problem: &'static str) -> GshError {
        GshError::Damaged { offset: self.start + offset.min(self.bytes.len()), problem }
    }

    /// Returns `length` bytes at `offset`, or the error `problem` if they are out of bounds.
    fn get_subspan(
        self,
        offset: usize,
        length: usize,
        problem: &'static str,
    ) -> Result<Self, GshError> {
        let bytes = self.bytes.get(offset..).and_then(|tail| tail.get(..length));
        let bytes = bytes.ok_or_else(|| self.create_error(offset, problem))?;
        Ok(Self { start: self.start + offset, bytes })
    }

    fn read_word(self, offset: usize) -> Result<u32, GshError> {
        let word = self.bytes.get(offset..).and_then(<[u8]>::first_chunk);
        word.map(|&word| u32::from_be_bytes(word))
            .ok_or_else(|| self.create_error(offset, "a header is truncated"))
    }

    fn get_end(self) -> usize {
        self.start + self.bytes.len()
    }
}

#[derive(Clone, Copy)]
struct Block<'a> {
    kind: u32,
    header: Span<'a>,
    payload: Span<'a>,
}

/// Parses the blocks of the file `bytes`, up to and including the end block.
fn parse_blocks(bytes: &[u8]) -> Result<Vec<Block<'_>>, GshError> {
    let file = Span { start: 0, bytes };
    if !recognises(file.get_subspan(0, HEADER_SIZE, "the file's header is truncated")?.bytes) {
        return Err(file.create_error(0, "it does not start with `Gfx2`"));
    }
    let mut blocks: Vec<Block> = Vec::new();
    let mut offset = HEADER_SIZE;
    while blocks.last().is_none_or(|block| block.kind != END_BLOCK) {
        let header = file.get_subspan(offset, HEADER_SIZE, "the file ends before its end block")?;
        if !header.bytes.starts_with(BLOCK_MAGIC) {
            return Err(header.create_error(0, "a block does not start with `BLK{`"));
        }
        let size = header.read_word(BLOCK_SIZE_OFFSET)? as usize;
        let payload =
            file.get_subspan(header.get_end(), size, "a block extends past the end of the file")?;
        blocks.push(Block { kind: header.read_word(BLOCK_TYPE_OFFSET)?, header, payload });
        offset = payload.get_end();
    }
    Ok(blocks)
}

/// Returns the header and code of each program in `blocks`, in file order.
fn list_shaders<'a>(blocks: &[Block<'a>]) -> Result<Vec<(ShaderHeader<'a>, Span<'a>)>, GshError> {
    let mut pending_headers = [None; HeaderLayout::ALL.len()];
    let mut shaders = Vec::new();
    for block in blocks {
        for (layout, pending_header) in HeaderLayout::ALL.iter().zip(&mut pending_headers) {
            if block.kind == layout.header_block_type {
                *pending_header = Some(ShaderHeader { layout, span: block.payload });
            } else if block.kind == layout.program_block_type {
                let missing_header =
                    || block.header.create_error(0, "a program has no header before it");
                shaders.push((pending_header.take().ok_or_else(missing_header)?, block.payload));
            }
        }
    }
    if shaders.len() > MAX_PROGRAMS { Err(GshError::TooManyPrograms) } else { Ok(shaders) }
}

/// Returns whether `bytes` start with the GFD magic number.
pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(FILE_MAGIC)
}

/// Returns the programs of the `.gsh` file `bytes` in file order, named `vs0`, `ps0` and so on.
pub fn read(bytes: &[u8]) -> Result<Vec<Program>, GshError> {
    let shaders = list_shaders(&parse_blocks(bytes)?)?;
    let latte = Chip::latte();
    let mut counts_by_prefix = BTreeMap::new();
    let mut programs = Vec::new();
    for (header, code) in &shaders {
        let (words, remainder) = code.bytes.as_chunks();
        if words.is_empty() || words.len() > MAX_WORDS || !remainder.is_empty() {
            return Err(code.create_error(0, "a program is empty, too long or not in 64-bit words"));
        }
        let words = words.iter().map(|&word| u64::from_le_bytes(word)).collect();
        let count = counts_by_prefix.entry(header.layout.name_prefix).or_insert(0);
        let mut program = Program {
            name: Some(format!("{}{count}", header.layout.name_prefix)),
            convention: Convention::Gx2,
            ..Program::new(latte, words)
        };
        *count += 1;
        header.apply_to_program(&mut program)?;
        programs.push(program);
    }
    link_shaders(&shaders, &mut programs)?;
    if programs.is_empty() { Err(GshError::NoShader) } else { Ok(programs) }
}

/// Links the nth shader of each stage to the nth of the previous stage, as applications do.
fn link_shaders(
    shaders: &[(ShaderHeader, Span)],
    programs: &mut [Program],
) -> Result<(), GshError> {
    let find_indices = |prefix| {
        (0..shaders.len()).filter(move |&index| shaders[index].0.layout.name_prefix == prefix)
    };
    let has_geometry = find_indices("gs").next().is_some();
    let pipeline: &[_] = if has_geometry { &["vs", "gs", "copy", "ps"] } else { &["vs", "ps"] };
    for &[earlier, later] in pipeline.array_windows() {
        for (producer, consumer) in find_indices(earlier).zip(find_indices(later)) {
            let program = Arc::new(programs[producer].clone());
            let mut partner =
                Partner { program, defaults: BTreeMap::new(), exports: BTreeMap::new() };
            if later == "ps" {
                partner.exports = shaders[consumer].0.match_exports(shaders[producer].0)?;
                partner.defaults = shaders[consumer].0.read_defaults(&partner.exports)?;
            }
            programs[consumer].shader.partner = Some(partner);
        }
    }
    Ok(())
}

/// Returns the file `original` with its programs, stack sizes and GPR counts replaced.
///
/// `programs` must be all of the file's programs, in the order that [`read`] returns. All other
/// content is preserved.
pub fn rewrite(original: &[u8], programs: &[Program]) -> Result<Vec<u8>, GshError> {
    let old_blocks = parse_blocks(original)?;
    let shaders = list_shaders(&old_blocks)?;
    if shaders.len() != programs.len() {
        let (expected_count, actual_count) = (shaders.len(), programs.len());
        return Err(GshError::Unwritable(format!(
            "it contains {expected_count} programs, not {actual_count}"
        )));
    }
    let mut patched = original.to_vec();
    for ((header, _), program) in shaders.iter().zip(programs) {
        header.patch_file(program, &mut patched)?;
    }

    let mut replacements = shaders.iter().map(|(_, code)| code.start).zip(programs).peekable();
    let mut output = original[..HEADER_SIZE].to_vec();
    let mut input_offset = HEADER_SIZE;
    for block in old_blocks.iter().filter(|block| block.kind != PADDING_BLOCK) {
        let start = block.payload.start;
        let code = replacements
            .next_if(|&(old_start, _)| old_start == start)
            .map(|(_, program)| program.to_bytes());
        if output.len() == input_offset {
            output.extend(&original[input_offset..block.header.start]);
        } else if start.is_multiple_of(PROGRAM_ALIGNMENT) && code.is_some() {
            append_padding(&mut output, block, PROGRAM_ALIGNMENT);
        } else if start.is_multiple_of(PROGRAM_ALIGNMENT)
            && TEXTURE_DATA_BLOCKS.contains(&block.kind)
        {
            append_padding(
                &mut output,
                block,
                MAX_TEXTURE_ALIGNMENT.min(1 << start.trailing_zeros()),
            );
        }
        input_offset = block.payload.get_end();
        append_block(
            &mut output,
            block,
            block.kind,
            code.as_deref().unwrap_or(&patched[start..input_offset]),
        );
    }
    output.extend(&original[input_offset..]);
    Ok(output)
}

/// Appends a block of type `kind` to `output`, copying the other header fields from `template`.
fn append_block(output: &mut Vec<u8>, template: &Block, kind: u32, payload: &[u8]) {
    output.extend(&template.header.bytes[..BLOCK_TYPE_OFFSET]);
    output.extend(kind.to_be_bytes());
    output.extend((payload.len() as u32).to_be_bytes());
    output.extend(&template.header.bytes[BLOCK_SIZE_OFFSET + 4..]);
    output.extend(payload);
}

/// Appends a padding block to `output` if necessary, so that the payload of `next_block` starts at
/// a multiple of `alignment`.
fn append_padding(output: &mut Vec<u8>, next_block: &Block, alignment: usize) {
    if !(output.len() + HEADER_SIZE).is_multiple_of(alignment) {
        let unpadded_size = output.len() + 2 * HEADER_SIZE;
        append_block(
            output,
            next_block,
            PADDING_BLOCK,
            &vec![0; unpadded_size.next_multiple_of(alignment) - unpadded_size],
        );
    }
}
