//! Reads and writes buffers as `.npy`, text or raw little-endian files.

use std::fs::{File, Metadata};
use std::io::{BufRead, BufReader, Cursor};
use std::path::Path;

use super::allocation::allocate_buffer;
use super::{ContentError, DataError, MAX_BUFFER_BYTES, NpyError, iter_elements, npy, text};
use crate::files::{self, FileError};
use crate::launch::Buffer;
use crate::program::Scalar;

/// The maximum size of a text file or of piped input, in bytes.
const MAX_STREAM_BYTES: u64 = MAX_BUFFER_BYTES / 4;

/// The format that a file's extension indicates.
enum FileFormat {
    Npy,
    Text,
    Raw,
    /// Treated as raw. Reading fails if the content is clearly text.
    Unknown,
}

impl FileFormat {
    fn from_path(path: &Path) -> Self {
        match files::get_extension(path).as_str() {
            "npy" => Self::Npy,
            "txt" | "csv" | "tsv" => Self::Text,
            "bin" | "raw" => Self::Raw,
            _ => Self::Unknown,
        }
    }
}

/// Reads the file at `path`, or standard input for `-`, as elements of type `scalar`.
pub fn read_buffer(path: &Path, scalar: Scalar) -> Result<Buffer, DataError> {
    let file_size = path.metadata().ok().filter(Metadata::is_file).map(|metadata| metadata.len());
    let file = file_size.and_then(|_| File::open(path).ok());
    let result = match (FileFormat::from_path(path), file_size.zip(file)) {
        (FileFormat::Text, _) => read_table(files::read_bytes(path, MAX_STREAM_BYTES)?, scalar),
        // A regular file is read directly into the buffer, so that it is never in memory twice.
        (format, Some((byte_count, file))) => {
            read_binary(format, BufReader::new(file), byte_count, scalar)
        }
        (format, None) => {
            let bytes = files::read_bytes(path, MAX_STREAM_BYTES)?;
            read_binary(format, Cursor::new(&bytes), bytes.len() as u64, scalar)
        }
    };
    result
        .and_then(|buffer| match buffer.count() {
            0 => Err(ContentError::NoValues),
            _ => Ok(buffer),
        })
        .map_err(|problem| DataError::Content { path: path.into(), problem })
}

fn read_table(bytes: Vec<u8>, scalar: Scalar) -> Result<Buffer, ContentError> {
    let values = text::parse_table(scalar, &files::decode_text(&bytes)?)?;
    // The text is freed before the buffer is allocated, to reduce the peak memory use.
    drop(bytes);
    read_raw(&values[..], values.len() as u64, scalar)
}

fn read_binary(
    format: FileFormat,
    mut reader: impl BufRead,
    byte_count: u64,
    scalar: Scalar,
) -> Result<Buffer, ContentError> {
    let prefix = reader.fill_buf()?;
    match format {
        _ if prefix.starts_with(npy::MAGIC) => Ok(npy::read_array(reader, scalar)?),
        FileFormat::Npy => Err(NpyError::MissingMagic.into()),
        FileFormat::Unknown if is_numeric_text(prefix, scalar) => Err(ContentError::UnexpectedText),
        _ => read_raw(reader, byte_count, scalar),
    }
}

/// Returns whether `prefix` is text that contains numbers. For one-byte elements only digits, signs
/// and separators count as text, because prose is plausible as a byte buffer.
fn is_numeric_text(prefix: &[u8], scalar: Scalar) -> bool {
    let is_allowed = |c: char| match scalar.size() {
        1 => c.is_ascii_digit() || "+-,;".contains(c),
        _ => c.is_ascii_graphic(),
    };
    files::decode_text(prefix).is_ok_and(|text| {
        text.chars().all(|c| c.is_ascii_whitespace() || is_allowed(c))
            && text.contains(|c: char| c.is_ascii_digit())
            && text.contains([' ', ',', '\n'])
    })
}

fn read_raw(
    mut reader: impl BufRead,
    byte_count: u64,
    scalar: Scalar,
) -> Result<Buffer, ContentError> {
    if !byte_count.is_multiple_of(scalar.size() as u64) {
        return Err(ContentError::PartialElement { byte_count, scalar });
    }
    let mut buffer = allocate_buffer(scalar, byte_count / scalar.size() as u64)?;
    reader.read_exact(buffer.bytes_mut())?;
    Ok(buffer)
}

/// Replaces the file at `path` with `buffer`. A text file has one element on each line.
pub fn write_buffer(path: &Path, buffer: &Buffer) -> Result<(), FileError> {
    files::write_atomically(path, |writer| match FileFormat::from_path(path) {
        FileFormat::Npy => npy::write_array(writer, buffer),
        FileFormat::Text => {
            iter_elements(buffer).try_for_each(|element| writeln!(writer, "{element}"))
        }
        FileFormat::Raw | FileFormat::Unknown => writer.write_all(buffer.bytes()),
    })
}
