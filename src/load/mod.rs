//! Loads programs from files and saves them, with one module for each container format.
//!
//! The format is detected from the content, so standard input works like any file. The file name is
//! used only if the content is ambiguous.

mod amd;
mod c_array;
mod capture;
mod container;
pub mod elf;
pub mod gsh;
mod input_error;
pub mod mesa;
mod mesa_error;
mod partial;
mod raw;
mod save;
mod select;
mod skipped_arrays;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub use amd::AmdError;
pub use c_array::ArrayError;
pub use container::{Container, Format, IncompleteProgram};
pub use input_error::Mistake;
pub use partial::{PartialContainer, from_bytes_partial};
pub use save::{SaveError, check_save_extension, preserves_format, save};
pub use select::{ProgramList, SelectError, SelectErrorKind};
pub use skipped_arrays::{SkippedArray, SkippedArrays};

use crate::asm::{self, AsmError};
use crate::chip::Chip;
use crate::device::ReplayError;
use crate::files::{self, FileError, Utf16Error};
use crate::finding::Finding;
use crate::program::{ChipKnown, Program, Stage};
use crate::toolchain::{Compiled, Language, Source, ToolError, Toolchain};

/// The maximum size of a program file, in bytes.
pub const MAX_FILE_BYTES: u64 = 128 << 20;
/// The maximum number of CF instructions in a program. The checker can use a kilobyte for each.
const MAX_CF_INSTRUCTIONS: usize = 1 << 19;

/// Options for loading a file. They override the values that the file declares.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The target chip. If machine code declares an ISA, the chip must have that ISA.
    pub chip: Option<&'static Chip>,
    /// The `STACK_SIZE` of every program.
    pub stack_size: Option<u32>,
    /// The stage of every program, except in a capture.
    pub stage: Option<Stage>,
    /// The toolchain that compiles source files.
    pub toolchain: Toolchain,
}

/// An error in loading a file.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The file cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file is assembly that contains an error.
    #[error(transparent)]
    Assembly(#[from] AsmError),
    /// The file's content is invalid for another reason.
    #[error("{}: {problem}", origin(path))]
    Content {
        /// The path of the file.
        path: PathBuf,
        /// The error in its content.
        problem: Problem,
    },
}

/// An error in the content of a file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant is named for the error type that it wraps")]
pub enum Problem {
    #[error(transparent)]
    Mistake(#[from] Mistake),
    #[error(transparent)]
    Amd(#[from] AmdError),
    #[error(transparent)]
    Array(#[from] ArrayError),
    #[error(transparent)]
    Capture(#[from] ReplayError),
    #[error(transparent)]
    Elf(#[from] elf::ElfError),
    #[error(transparent)]
    Gsh(#[from] gsh::GshError),
    #[error(transparent)]
    Mesa(#[from] mesa::MesaError),
    #[error(transparent)]
    Tool(#[from] ToolError),
    #[error(transparent)]
    Utf16(#[from] Utf16Error),
}

impl LoadError {
    /// Returns the `compiler-failed` finding if the error is a compiler bug rather than invalid
    /// input.
    pub fn finding(&self) -> Option<Finding> {
        match self {
            Self::Content { problem: Problem::Tool(ToolError::Compiler(failure)), .. } => {
                Some(failure.finding())
            }
            _ => None,
        }
    }
}

/// Returns the name of `path` for messages: `standard input` for `-`, or else the path.
pub fn origin(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

/// Loads the file at `path`, or standard input for `-`.
pub fn open(path: &Path, options: &Options) -> Result<Container, LoadError> {
    if crate::capture::is_capture_file(path) {
        // A capture is read as a stream, so its size is not limited.
        let add_path = |problem| LoadError::Content { path: path.into(), problem };
        let container = capture::read_container(files::open_file(path)?)
            .map_err(|error| add_path(error.into()))?;
        return options.apply_overrides(container).map_err(|error| add_path(error.into()));
    }
    from_bytes(&files::read_bytes(path, MAX_FILE_BYTES)?, path, options)
}

/// Loads `bytes` as the content of a file at `path`, which is not opened.
pub fn from_bytes(bytes: &[u8], path: &Path, options: &Options) -> Result<Container, LoadError> {
    let add_path = |problem| LoadError::Content { path: path.into(), problem };
    input_error::reject_foreign_format(bytes).map_err(|error| add_path(error.into()))?;
    let container = if is_binary(bytes, path) {
        read_binary(bytes, path, options).map_err(add_path)?
    } else {
        let text = files::decode_text(bytes).map_err(|error| add_path(error.into()))?;
        match read_non_assembly_text(&text, path, options).map_err(add_path)? {
            Some(container) => container,
            None => {
                let mut programs = asm::assemble_file(&text, path, options.chip)?;
                programs.iter_mut().for_each(raw::infer_fetch_stage);
                Container::new(Format::Assembly, programs)
            }
        }
    };
    tracing::debug!(path = %path.display(), programs = container.programs.len(), "loaded");
    let is_too_long = |program: &Program| program.control_flow().nth(MAX_CF_INSTRUCTIONS).is_some();
    if container.programs.iter().any(is_too_long) {
        return Err(add_path(Mistake::TooLong(MAX_CF_INSTRUCTIONS, "CF instructions").into()));
    }
    options.apply_overrides(container).map_err(|error| add_path(error.into()))
}

/// Returns whether `bytes` are binary rather than text. Every container has a zero byte in its
/// header, and a raw program has one in its first address.
fn is_binary(bytes: &[u8], path: &Path) -> bool {
    let prefix = &bytes[..bytes.len().min(64)];
    let decodes_to = |bytes, c: char| files::decode_text(bytes).is_ok_and(|text| text.contains(c));
    decodes_to(prefix, '\0')
        || is_container(prefix)
        || files::get_extension(path) == "bin" && decodes_to(bytes, char::REPLACEMENT_CHARACTER)
}

fn is_container(bytes: &[u8]) -> bool {
    elf::recognises(bytes) || gsh::recognises(bytes)
}

fn read_binary(bytes: &[u8], path: &Path, options: &Options) -> Result<Container, Problem> {
    Ok(if let Some(target) = amd::get_target(bytes) {
        Container::new(Format::AmdOpenCl, amd::read_kernels(bytes, target)?)
    } else if crate::capture::is_capture(bytes) {
        capture::read_container(bytes)?
    } else if elf::recognises(bytes) {
        Container::new(Format::Elf, elf::read(bytes)?)
    } else if gsh::recognises(bytes) {
        Container::new(Format::Gsh { original: bytes.into() }, gsh::read(bytes)?)
    } else {
        Container::new(Format::Raw, vec![raw::read_program(bytes, path, options.chip)?])
    })
}

/// Loads `text` as source code, a Mesa log or C arrays. Returns `None` for any other text, which is
/// then assembled.
fn read_non_assembly_text(
    text: &str,
    path: &Path,
    options: &Options,
) -> Result<Option<Container>, Problem> {
    if Language::of_path(path).is_none() && mesa::recognises(text) {
        return Ok(Some(mesa::read_container(text)?));
    }
    if let Some(source) = Source::from_file(path, text.as_bytes()) {
        return compile_source(source, options).map(Some);
    }
    let arrays = c_array::is_c_source(text, path).then(|| c_array::read_arrays(text, options));
    // GLSL has arrays too, and generated headers quote their GLSL source.
    if !matches!(arrays, Some(Ok(_))) {
        input_error::reject_foreign_text(text)?;
    }
    Ok(arrays.transpose()?)
}

fn compile_source(source: Source, options: &Options) -> Result<Container, Problem> {
    let (chip, chip_known) = options.choose_chip(&source);
    let mut programs = from_compiled(&options.toolchain.compile(&source, chip)?, chip)?;
    for program in &mut programs {
        program.chip_known = chip_known;
    }
    Ok(Container::new(Format::Source(source), programs))
}

/// Returns the kernels and shaders of `compiled`, which was compiled for `chip`, with their
/// signatures. Helper functions are omitted.
pub fn from_compiled(compiled: &Compiled, chip: &'static Chip) -> Result<Vec<Program>, Problem> {
    let entries: HashMap<_, _> =
        compiled.entries.iter().map(|entry| (entry.name.as_str(), entry)).collect();
    if entries.is_empty() {
        return Err(Mistake::NoKernel.into());
    }
    let mut programs = Vec::new();
    for mut program in elf::read(&compiled.object)? {
        let Some(entry) = program.name.as_deref().and_then(|name| entries.get(name)) else {
            continue;
        };
        set_chip(&mut program, chip)?;
        program.stage = Some(entry.stage);
        program.signature = entry.signature.clone();
        program.local_size = entry.local_size;
        programs.push(program);
    }
    if programs.is_empty() { Err(Mistake::NoKernel.into()) } else { Ok(programs) }
}

impl Options {
    /// Returns the chip to compile `source` for.
    fn choose_chip(&self, source: &Source) -> (&'static Chip, ChipKnown) {
        match self.chip.or_else(|| source.chip()) {
            Some(chip) => (chip, ChipKnown::Exactly),
            None => (Chip::fallback(), ChipKnown::Assumed),
        }
    }

    /// Overrides the chip, stack size and stage of every program in `container`.
    fn apply_overrides(&self, mut container: Container) -> Result<Container, Mistake> {
        let is_capture = matches!(container.format, Format::Capture { .. });
        (!is_capture || !container.programs.is_empty()).ok_or(Mistake::NoDraw)?;
        for program in &mut container.programs {
            if let Some(chip) = self.chip {
                set_chip(program, chip)?;
            }
            program.stack_size = self.stack_size.or(program.stack_size);
            program.stage = self.stage.filter(|_| !is_capture).or(program.stage);
        }
        Ok(container)
    }
}

fn set_chip(program: &mut Program, chip: &'static Chip) -> Result<(), Mistake> {
    if program.isa() != chip.isa {
        return Err(Mistake::WrongChip { code: program.isa(), chip });
    }
    (program.chip, program.chip_known) = (chip, ChipKnown::Exactly);
    Ok(())
}
