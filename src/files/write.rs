//! Atomic replacement of output files, and the checks that predict its failure.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::FileError;
use crate::cleanup::TemporaryPath;

/// The kind of file that an output path refers to.
pub(super) enum Destination {
    /// A device or pipe, which cannot be replaced by renaming.
    Device,
    /// The file to which standard output is redirected. Replacing it would discard that output.
    Stdout,
    /// The file to which standard error is redirected.
    Stderr,
    /// A regular file at this canonical path. It may not exist yet.
    File(PathBuf),
}

impl Destination {
    /// Resolves `path`, following symbolic links even if they dangle. Fails for a directory or a
    /// read-only file.
    pub fn from_path(path: &Path) -> io::Result<Self> {
        let metadata = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Self::from_missing_path(path);
            }
            result => result?,
        };
        if metadata.is_dir() {
            return Err(io::Error::other("it is a directory"));
        } else if !metadata.is_file() {
            return Ok(Self::Device);
        } else if metadata.permissions().readonly() {
            // The kernel enforces the permissions neither for root nor for a rename.
            return Err(io::Error::other("the file is read-only"));
        }
        let handle = Some(Handle::from_file(File::options().write(true).open(path)?)?);
        Ok(if handle == Handle::stdout().ok() {
            Self::Stdout
        } else if handle == Handle::stderr().ok() {
            Self::Stderr
        } else {
            Self::File(fs::canonicalize(path)?)
        })
    }

    fn from_missing_path(path: &Path) -> io::Result<Self> {
        let ends_in_separator = path.to_string_lossy().ends_with(std::path::is_separator);
        let name = path.file_name().filter(|_| !ends_in_separator);
        let name = name.ok_or_else(|| io::Error::other("the path has no file name"))?;
        let directory = get_parent(path).canonicalize().map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::other("there is no such directory"),
            _ => error,
        })?;
        match fs::read_link(path) {
            Ok(target) => Self::from_missing_path(&directory.join(target)),
            Err(_) => Ok(Self::File(directory.join(name))),
        }
    }

    /// Fails if the temporary file for an atomic write cannot be created.
    pub fn check_writable(&self) -> io::Result<()> {
        match self {
            Self::File(target) => TemporaryPath::create_file(get_parent(target)).map(drop),
            _ => Ok(()),
        }
    }
}

fn get_parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Fails unless `directory` is writable or can be created. Does not create it.
pub fn check_output_directory(directory: &Path) -> Result<(), FileError> {
    let ancestor = directory.ancestors().find(|path| path.symlink_metadata().is_ok());
    let result = match ancestor.unwrap_or(Path::new(".")) {
        ancestor if ancestor.is_dir() => TemporaryPath::create_file(ancestor).map(drop),
        ancestor => Err(io::Error::other(format!("{} is not a directory", ancestor.display()))),
    };
    result.map_err(|cause| FileError { action: "write to", path: directory.into(), cause })
}

/// Replaces the file at `path` with the output of `write_content`, once that has succeeded.
pub fn write_atomically<T>(
    path: &Path,
    write_content: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<T>,
) -> Result<T, FileError> {
    let write_buffered = |sink: &mut (dyn Write + Send)| {
        let mut out = BufWriter::new(sink);
        let result = write_content(&mut out)?;
        out.flush().map(|()| result)
    };
    let write_all = || match Destination::from_path(path)? {
        Destination::Device => write_buffered(&mut File::create(path)?),
        Destination::Stdout => write_buffered(&mut io::stdout()),
        Destination::Stderr => write_buffered(&mut io::stderr()),
        Destination::File(target) => {
            let (mut file, temporary) = TemporaryPath::create_file(get_parent(&target))?;
            if let Ok(metadata) = fs::metadata(&target) {
                file.set_permissions(metadata.permissions())?;
            }
            let result = write_buffered(&mut file)?;
            fs::rename(temporary.as_path(), &target).map(|()| result)
        }
    };
    write_all().map_err(|cause| FileError::from_write_error(path, cause))
}

/// Creates a directory called `name` in `parent`, and returns its path. If the name is taken, a number is
/// appended, so that no earlier output is replaced.
pub fn create_new_directory(parent: &Path, name: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(parent)?;
    let (mut path, mut number) = (parent.join(name), 1);
    loop {
        match fs::create_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            result => return result.map(|()| path),
        }
        path = parent.join(format!("{name}-{number}"));
    }
}
