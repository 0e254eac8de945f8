//! A file to compare, with its options.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::FileDiffError;
use crate::chip::Chip;
use crate::difftest::directives::apply_directives;
use crate::difftest::{Baseline, DiffOptions};
use crate::toolchain::{Source, Toolchain};
use crate::{discover, files, load};

/// A file to compare, with its options.
#[derive(Clone)]
pub struct DiffInput {
    /// The path, which determines the language and resolves `#include`s.
    pub path: PathBuf,
    /// The content.
    pub bytes: Arc<[u8]>,
    /// The options, including those that the file stores.
    pub options: DiffOptions,
    /// The build to compare with, instead of the host.
    pub baseline: Option<Baseline>,
    /// Notes on the options that were applied or ignored.
    pub notes: Vec<String>,
}

impl DiffInput {
    /// Reads the file at `path`, and merges the options that it stores into `options`.
    pub fn from_path(path: &Path, options: DiffOptions) -> Result<Self, FileDiffError> {
        Self::from_bytes(files::read_bytes(path, load::MAX_FILE_BYTES)?.into(), path, options)
    }

    /// Like [`Self::from_path`], for a file whose content is `bytes`.
    pub fn from_bytes(
        bytes: Arc<[u8]>,
        path: &Path,
        mut options: DiffOptions,
    ) -> Result<Self, FileDiffError> {
        let notes = apply_directives(&bytes, &mut options)
            .map_err(|error| FileDiffError::Directive(load::origin(path), error))?;
        Ok(Self { path: path.into(), bytes, options, baseline: None, notes })
    }

    /// Returns whether Mesa compiles the file.
    pub fn is_glsl(&self) -> bool {
        discover::is_shader_file(&self.path)
    }

    /// Returns the source, if the file is LLVM IR or OpenCL C.
    pub fn to_source(&self) -> Option<Source> {
        Source::from_file(&self.path, &self.bytes).filter(|_| !self.is_glsl())
    }

    /// Returns the chip of the options, or else the one that the source names, or else the default.
    pub fn choose_chip(&self) -> &'static Chip {
        let default = if self.is_glsl() { Chip::named("cypress").ok() } else { None };
        let chip = self.options.selector.options.chip.or_else(|| self.to_source()?.chip());
        chip.or(default).unwrap_or(Chip::fallback())
    }

    /// Returns the toolchain of the build under test.
    pub fn get_toolchain(&self) -> &Toolchain {
        &self.options.selector.options.toolchain
    }

    pub(crate) fn get_toolchain_mut(&mut self) -> &mut Toolchain {
        &mut self.options.selector.options.toolchain
    }

    /// Returns an input with the same options, whose content is `text` in the language of `extension`.
    pub(crate) fn with_text(&self, text: &str, extension: &str) -> Self {
        // No file has this path, so the tools receive `text` rather than the content of a file.
        let path = self.path.join("variant").with_extension(extension);
        let mut input = Self { path, bytes: text.as_bytes().into(), ..self.clone() };
        if let Some(baseline) =
            input.baseline.as_mut().filter(|baseline| baseline.path == self.path)
        {
            baseline.path.clone_from(&input.path);
        }
        input
    }
}
