//! Size-limited reading, text decoding, and atomic writing of files.

mod guard;
mod text;
mod write;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use guard::{OutputError, OutputGuard, is_same_file};
pub use text::{Utf16Error, decode_text};
pub use write::{check_output_directory, create_new_directory, write_atomically};

/// An error from reading or writing a file.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct FileError {
    action: &'static str,
    path: PathBuf,
    cause: io::Error,
}

impl FileError {
    fn from_write_error(path: &Path, cause: io::Error) -> Self {
        Self { action: "write", path: path.into(), cause }
    }
}

/// Returns the extension of `path` in lower case, or an empty string if it has none.
pub fn get_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Reads the file at `path`, or standard input for `-`. Fails if it is larger than `max_size`
/// bytes.
pub fn read_bytes(path: &Path, max_size: u64) -> Result<Vec<u8>, FileError> {
    let make_size_error =
        || io::Error::other(format!("the file is over the limit of {} MiB", max_size >> 20));
    let read_all = || {
        let mut bytes = Vec::new();
        if path == Path::new("-") {
            io::stdin().take(max_size + 1).read_to_end(&mut bytes)?;
        } else {
            let file = File::open(path)?;
            let size = file.metadata()?.len();
            if size > max_size {
                return Err(make_size_error());
            }
            bytes.try_reserve_exact(size as usize)?;
            file.take(max_size + 1).read_to_end(&mut bytes)?;
        }
        if bytes.len() as u64 > max_size { Err(make_size_error()) } else { Ok(bytes) }
    };
    read_all().map_err(|cause| FileError { action: "read", path: path.into(), cause })
}

/// Reads the file at `path` like [`read_bytes`], and decodes it with [`decode_text`].
pub fn read_text(path: &Path, max_size: u64) -> Result<String, FileError> {
    match decode_text(&read_bytes(path, max_size)?) {
        Ok(text) => Ok(text.into_owned()),
        Err(error) => {
            Err(FileError { action: "read", path: path.into(), cause: io::Error::other(error) })
        }
    }
}

/// Opens the file at `path` for reading.
pub fn open_file(path: &Path) -> Result<File, FileError> {
    File::open(path).map_err(|cause| FileError { action: "read", path: path.into(), cause })
}
