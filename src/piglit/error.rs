//! The errors that prevent tests from running.

use std::path::{Path, PathBuf};

use crate::chip::Chip;
use crate::files::FileError;
use crate::toolchain::ToolError;
use crate::virtual_gpu::VirtualGpuError;

/// An error that prevents tests from running.
#[derive(Debug, thiserror::Error)]
pub enum TestError {
    /// A file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// A directory could not be read.
    #[error(transparent)]
    Directory(#[from] walkdir::Error),
    /// A path contains no test file.
    #[error("{} has no tests: those are .cl, .program_test and .shader_test files", .0.display())]
    NoTests(PathBuf),
    /// A test file is invalid.
    #[error("{}:{line}: {message}", path.display())]
    Invalid {
        /// The path of the file.
        path: PathBuf,
        /// The 1-based line number.
        line: usize,
        /// The description of the error.
        message: String,
    },
    /// LLVM cannot compile OpenCL for this chip.
    #[error("LLVM has no OpenCL for {0}: that starts at Evergreen")]
    UnsupportedChip(&'static Chip),
    /// A directory of expected failures cannot be searched, because the compiler's version is unknown.
    #[error("the version of {0} is unknown, and it selects the file of expected failures")]
    UnknownVersion(&'static str),
    /// LLVM is missing or could not be started.
    #[error(transparent)]
    Tool(#[from] ToolError),
    /// Mesa is missing or could not be started.
    #[error(transparent)]
    VirtualGpu(#[from] VirtualGpuError),
    /// The `shader_runner` executable does not exist.
    #[error("{} is not an executable; on Debian and Ubuntu, shader_runner is in the package piglit", .0.display())]
    MissingRunner(PathBuf),
    /// `shader_runner` ended without using the virtual GPU.
    #[error("{} ended without loading Mesa's r600 driver: {output}", executable.display())]
    DriverNotLoaded {
        /// The path of the executable.
        executable: PathBuf,
        /// The start of its output.
        output: String,
    },
}

impl TestError {
    /// Returns the path of the file for [`Self::Invalid`], and `None` for other errors.
    pub fn get_path(&self) -> Option<&Path> {
        if let Self::Invalid { path, .. } = self { Some(path) } else { None }
    }
}
