//! The reasons why a program cannot run on the virtual GPU.

use std::io;
use std::path::PathBuf;

use crate::chip::Chip;
use crate::device::BufferError;

/// An error in setting up the virtual GPU or in serving it.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum VirtualGpuError {
    #[error("running Mesa requires Linux with the GNU C library; captures replay on any system")]
    UnsupportedHost,
    #[error("Mesa has no driver for {0}")]
    UnsupportedChip(&'static Chip),
    #[error("cannot open the Mesa directory {}: {cause}", path.display())]
    MesaDirectory { path: PathBuf, cause: io::Error },
    #[error(
        "{location} has no {description}; on Debian and Ubuntu it is in the package {package}, and in a Mesa build it requires {build_option}"
    )]
    MissingComponent {
        location: String,
        description: &'static str,
        package: &'static str,
        build_option: &'static str,
    },
    #[error("the dynamic loader cannot use the path {}, which {reason}", path.display())]
    UnusablePath { path: PathBuf, reason: &'static str },
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: io::Error },
    #[error("the driver's request was refused: {0}")]
    Buffer(#[from] BufferError),
}

impl VirtualGpuError {
    /// Returns a function that adds the failed `action` to an I/O error.
    pub(super) fn from_action(action: &str) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action: action.into(), cause }
    }
}
