//! Saves programs in the format that the file extension selects.

use std::mem::discriminant;
use std::path::{Path, PathBuf};

use super::{Container, Format, elf, gsh};
use crate::asm;
use crate::files::{self, FileError};

/// An error in saving programs.
#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    /// The file cannot be written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The programs cannot be written as an ELF object.
    #[error(transparent)]
    Elf(#[from] elf::ElfError),
    /// The programs cannot be written to the `.gsh` file.
    #[error(transparent)]
    Gsh(#[from] gsh::GshError),
    /// The extension is unknown, or its format cannot represent the programs.
    #[error("cannot write {}: {reason}", path.display())]
    Unsuitable {
        /// The output path.
        path: PathBuf,
        /// A description of the error.
        reason: &'static str,
    },
    /// The output is a raw binary, and the container does not have exactly one program.
    #[error(
        "cannot write {}: a raw binary contains one program, but there are {program_count}",
        path.display()
    )]
    RawProgramCount {
        /// The output path.
        path: PathBuf,
        /// The number of programs in the container.
        program_count: usize,
    },
}

/// Returns the format that the extension of `path` selects.
fn get_output_format(path: &Path) -> Result<Format, SaveError> {
    match files::get_extension(path).as_str() {
        "bin" => Ok(Format::Raw),
        "o" => Ok(Format::Elf),
        "gsh" => Ok(Format::Gsh { original: Vec::new() }),
        "s" | "asm" | "txt" => Ok(Format::Assembly),
        _ => {
            let reason = "its name must end in .bin, .o, .gsh or .s";
            Err(SaveError::Unsuitable { path: path.into(), reason })
        }
    }
}

/// Fails if [`save`] has no format for the extension of `path`.
pub fn check_save_extension(path: &Path) -> Result<(), SaveError> {
    get_output_format(path).map(drop)
}

/// Returns whether [`save`] to `path` writes the format that `container` was read from.
pub fn preserves_format(container: &Container, path: &Path) -> bool {
    get_output_format(path)
        .is_ok_and(|format| discriminant(&format) == discriminant(&container.format))
}

/// Writes the programs of `container` to `path`: a raw binary for `.bin`, an ELF object for `.o`,
/// the original `.gsh` file with its programs replaced for `.gsh`, and assembly for `.s`, `.asm` or
/// `.txt`.
pub fn save(container: &Container, path: &Path) -> Result<(), SaveError> {
    let unsuitable = |reason| SaveError::Unsuitable { path: path.into(), reason };
    let bytes = match (get_output_format(path)?, &container.format, &container.programs[..]) {
        (Format::Raw, _, [program]) if !program.relocations.is_empty() => {
            return Err(unsuitable(
                "a raw binary cannot contain the program's constants; write a .o",
            ));
        }
        (Format::Raw, _, [program]) => program.to_bytes(),
        (Format::Raw, _, programs) => {
            let program_count = programs.len();
            return Err(SaveError::RawProgramCount { path: path.into(), program_count });
        }
        (Format::Gsh { .. }, Format::Gsh { original }, programs) => {
            gsh::rewrite(original, programs)?
        }
        (Format::Gsh { .. }, ..) => {
            return Err(unsuitable("the input must be a .gsh file, which supplies the headers"));
        }
        (Format::Elf, _, programs) => elf::write(programs)?,
        (_, _, programs) => asm::disassemble_all(programs).into(),
    };
    Ok(files::write_atomically(path, |writer| writer.write_all(&bytes))?)
}
