//! Loads a file and selects programs from it.

use std::path::Path;

use crate::capture::is_capture_file;
use crate::chip::Chip;
use crate::files::{self, FileError};
use crate::finding::Finding;
use crate::load::{self, Container, Format, LoadError, SelectError};
use crate::program::Program;

/// Specifies how to load a file and which of its programs to use.
#[derive(Clone, Debug, Default)]
pub struct ProgramSelector {
    /// The options for loading the file.
    pub options: load::Options,
    /// A program name, a 0-based index or `last`. `None` selects every program.
    pub program: Option<String>,
    /// The 0-based index of the draw of a capture whose shaders are selected.
    pub draw: Option<u64>,
}

/// An error from loading a file or selecting a program from it.
#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    /// The file could not be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The compiler failed on the selected program.
    #[error("{0}")]
    CompilerFailed(Box<Finding>),
    /// A draw is selected, but the file is not a capture.
    #[error("{0} is not a capture, so it has no draws")]
    NotACapture(String),
    /// The selected draw does not exist.
    #[error("cannot select draw {index}: there are {count}, counted from 0")]
    UnknownDraw {
        /// The requested index.
        index: u64,
        /// The number of draws.
        count: u64,
    },
    /// No shader of the capture has the selected draw and stage.
    #[error("{0} has no shader for the selected draw and stage")]
    NoShader(String),
    /// The selector does not match exactly one complete program.
    #[error("{origin}")]
    NoMatch {
        /// The display name of the file.
        origin: String,
        /// The reason, with a list of the file's programs.
        source: Box<SelectError>,
    },
}

impl SelectionError {
    /// Adds the `path` of the file to `source`.
    pub fn from_select_error(path: &Path, source: SelectError) -> Self {
        Self::NoMatch { origin: load::origin(path), source: source.into() }
    }

    /// Returns the `compiler-failed` finding if the cause is a compiler bug.
    pub fn find_compiler_failure(&self) -> Option<Finding> {
        match self {
            Self::Load(error) => error.finding(),
            Self::CompilerFailed(finding) => Some((**finding).clone()),
            _ => None,
        }
    }
}

impl From<FileError> for SelectionError {
    fn from(error: FileError) -> Self {
        Self::Load(error.into())
    }
}

impl ProgramSelector {
    /// Loads the selected program, or the file's only program if none is selected.
    pub fn load_program(&self, path: &Path) -> Result<Program, SelectionError> {
        self.extract_program(self.load_file(path)?, path)
    }

    /// Loads the file at `path` and removes the programs that are not selected.
    pub fn load_container(&self, path: &Path) -> Result<Container, SelectionError> {
        let mut container = self.load_file(path)?;
        if self.program.is_some() {
            let index = self.find_index(&container, path)?;
            container.programs = vec![container.programs.swap_remove(index)];
            container.incomplete.clear();
        }
        Ok(container)
    }

    /// Loads the selected program once for each chip in `chips`, reading the file only once.
    ///
    /// If `chips` is empty, uses the file's own chip, or every chip of its ISA if `uses_all_chips`.
    pub fn load_for_chips(
        &self,
        path: &Path,
        chips: &[&'static Chip],
        uses_all_chips: bool,
    ) -> Result<Vec<Program>, SelectionError> {
        let bytes = files::read_bytes(path, load::MAX_FILE_BYTES)?;
        let load_for_chip = |chip| {
            let options = load::Options { chip, ..self.options.clone() };
            let container = self.filter_shaders(load::from_bytes(&bytes, path, &options)?, path)?;
            self.extract_program(container, path)
        };
        if !chips.is_empty() {
            return chips.iter().map(|&chip| load_for_chip(Some(chip))).collect();
        }
        let program = load_for_chip(None)?;
        if !uses_all_chips {
            return Ok(vec![program]);
        }
        program.isa().chips().map(|chip| load_for_chip(Some(chip))).collect()
    }

    /// Returns a note on the parts of `container` that are not among its programs: C arrays, or packets
    /// of a capture. Returns `None` if there are none, or if one program is selected.
    pub fn describe_omissions(&self, container: &Container, path: &Path) -> Option<String> {
        let description = match &container.format {
            Format::CArrays { skipped } if !skipped.0.is_empty() => {
                format!("skipped these arrays:{skipped}")
            }
            Format::Capture { refusals, .. } if !refusals.is_empty() => {
                format!("skipped packets: {}", refusals.join("; "))
            }
            _ => return None,
        };
        self.program.is_none().then(|| format!("{}: {description}", load::origin(path)))
    }

    /// Loads every program of the file. If one is selected, only that one must compile.
    pub(crate) fn load_file(&self, path: &Path) -> Result<Container, SelectionError> {
        if self.program.is_none() || self.draw.is_some() || is_capture_file(path) {
            return self.filter_shaders(load::open(path, &self.options)?, path);
        }
        let bytes = files::read_bytes(path, load::MAX_FILE_BYTES)?;
        let mut partial = load::from_bytes_partial(&bytes, path, &self.options)?;
        let index = self.find_index(&partial.container, path).ok();
        match index.and_then(|index| partial.failures.remove(&index)) {
            Some(finding) => Err(SelectionError::CompilerFailed(finding.into())),
            None => Ok(partial.container),
        }
    }

    /// Returns an error unless `index` is less than `count`, the number of draws in a capture.
    pub fn check_draw_index(index: u64, count: u64) -> Result<(), SelectionError> {
        (index < count).ok_or(SelectionError::UnknownDraw { index, count })
    }

    /// Removes the shaders of a capture that do not have the selected draw and stage.
    fn filter_shaders(
        &self,
        mut container: Container,
        path: &Path,
    ) -> Result<Container, SelectionError> {
        let Format::Capture { draw_count, shader_draws, .. } = &mut container.format else {
            return self
                .draw
                .is_none()
                .then_some(container)
                .ok_or_else(|| SelectionError::NotACapture(load::origin(path)));
        };
        self.draw.map(|index| Self::check_draw_index(index, *draw_count)).transpose()?;
        let is_selected = |(program, draws): &(Program, Vec<u64>)| {
            self.draw.is_none_or(|draw| draws.binary_search(&draw).is_ok())
                && self.options.stage.is_none_or(|stage| program.stage == Some(stage))
        };
        let shaders = container.programs.drain(..).zip(shader_draws.drain(..));
        (container.programs, *shader_draws) = shaders.filter(is_selected).unzip();
        (!container.programs.is_empty())
            .then_some(container)
            .ok_or_else(|| SelectionError::NoShader(load::origin(path)))
    }

    /// Returns the index of the selected program in `container`, which was loaded from `path`.
    pub(crate) fn find_index(
        &self,
        container: &Container,
        path: &Path,
    ) -> Result<usize, SelectionError> {
        let index = container.position(self.program.as_deref());
        index.map_err(|error| SelectionError::from_select_error(path, error))
    }

    fn extract_program(
        &self,
        mut container: Container,
        path: &Path,
    ) -> Result<Program, SelectionError> {
        let index = self.find_index(&container, path)?;
        Ok(container.programs.swap_remove(index))
    }
}
