//! The directory that holds the intermediate files of one compilation.

use std::io;
use std::path::{Path, PathBuf};

use crate::cleanup::TemporaryPath;
use crate::files;

pub(super) enum WorkDirectory {
    Temporary(TemporaryPath),
    Kept(PathBuf),
}

impl WorkDirectory {
    /// Creates a directory called `name` in `parent`, or a temporary one if there is no `parent`.
    pub fn create_directory(parent: Option<&Path>, name: &str) -> io::Result<Self> {
        let Some(parent) = parent else {
            return TemporaryPath::create_directory().map(Self::Temporary);
        };
        // Some tools would read a relative path that starts with `-` or `@` as an option.
        files::create_new_directory(&std::path::absolute(parent)?, name).map(Self::Kept)
    }

    pub fn as_path(&self) -> &Path {
        match self {
            Self::Temporary(path) => path.as_path(),
            Self::Kept(path) => path,
        }
    }
}
