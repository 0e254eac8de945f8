//! Checks a command's output paths against its inputs and each other, before it does any work.

use std::path::{Path, PathBuf};

use same_file::Handle;

use super::write::Destination;
use super::{FileError, get_extension};

/// The extensions of source and program files. A command can read such a file indirectly, for
/// example through `#include`.
const PROGRAM_EXTENSIONS: [&str; 14] = [
    "cl",
    "ll",
    "c",
    "h",
    "inc",
    "clh",
    "program_test",
    "shader_test",
    "s",
    "asm",
    "vsh",
    "psh",
    "o",
    "gsh",
];

/// Tracks the files that one command reads and writes. Add the inputs first, then check each output.
///
/// The caller identifies each output by a label, which error messages quote.
#[derive(Clone, Debug, Default)]
pub struct OutputGuard {
    inputs: Vec<Input>,
    outputs: Vec<Output>,
}

#[derive(Clone, Debug)]
struct Input {
    path: PathBuf,
    /// The label of the output that may update this file in place.
    updated_by: Option<String>,
}

#[derive(Clone, Debug)]
struct Output {
    label: String,
    canonical_path: PathBuf,
}

/// An error for an output path that [`OutputGuard`] rejects.
#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    /// The path is not writable.
    #[error(transparent)]
    File(#[from] FileError),
    /// The path refers to an input file.
    #[error(
        "cannot write {}: {label} would replace the input {}",
        path.display(),
        input_path.display()
    )]
    ReplacesInput {
        /// The output path.
        path: PathBuf,
        /// The label of the output.
        label: String,
        /// The path of the input.
        input_path: PathBuf,
    },
    /// The path refers to an existing source or program file.
    #[error(
        "cannot write {}: {label} would replace a .{extension} file with other content",
        path.display()
    )]
    ReplacesProgram {
        /// The output path.
        path: PathBuf,
        /// The label of the output.
        label: String,
        /// The extension of the existing file.
        extension: String,
    },
    /// Two outputs refer to the same file.
    #[error("cannot write {}: {previous_label} and {label} name the same file", path.display())]
    Duplicate {
        /// The path of the second output.
        path: PathBuf,
        /// The label of the second output.
        label: String,
        /// The label of the first output.
        previous_label: String,
    },
}

impl OutputGuard {
    /// Adds files that no output may replace. `-` is the file redirected to standard input.
    pub fn add_inputs(&mut self, paths: impl IntoIterator<Item: AsRef<Path>>) {
        let to_input = |path: &Path| Input { path: path.into(), updated_by: None };
        self.inputs.extend(paths.into_iter().map(|path| to_input(path.as_ref())));
    }

    /// Adds a file that only the output with `label` may replace.
    pub fn add_updatable_input(&mut self, path: &Path, label: &str) {
        self.inputs.push(Input { path: path.into(), updated_by: Some(label.into()) });
    }

    /// Checks the `path` of a data or report output. In addition to the conditions of
    /// [`Self::check_program_output`], it must not be an existing source or program file.
    pub fn check_output(&mut self, label: &str, path: &Path) -> Result<(), OutputError> {
        let Some(target) = self.check_destination(label, path)? else { return Ok(()) };
        let extension = get_extension(&target);
        if target.exists() && PROGRAM_EXTENSIONS.contains(&extension.as_str()) {
            let (path, label) = (path.into(), label.into());
            return Err(OutputError::ReplacesProgram { path, label, extension });
        }
        Ok(())
    }

    /// Checks the `path` of a program output. It must be writable, and must not refer to the same
    /// file as an input or another output.
    pub fn check_program_output(&mut self, label: &str, path: &Path) -> Result<(), OutputError> {
        self.check_destination(label, path).map(drop)
    }

    /// Checks and records an output. Returns its canonical path if it is a regular file.
    fn check_destination(
        &mut self,
        label: &str,
        path: &Path,
    ) -> Result<Option<PathBuf>, OutputError> {
        let is_replaced = |input: &&Input| {
            input.updated_by.as_deref() != Some(label) && is_same_file(&input.path, path)
        };
        if let Some(input) = self.inputs.iter().find(is_replaced) {
            let (path, label, input_path) = (path.into(), label.into(), input.path.clone());
            return Err(OutputError::ReplacesInput { path, label, input_path });
        }
        let to_error = |cause| FileError::from_write_error(path, cause);
        let destination = Destination::from_path(path).map_err(to_error)?;
        destination.check_writable().map_err(to_error)?;
        let Destination::File(target) = destination else { return Ok(None) };
        let is_duplicate = |output: &&Output| {
            output.canonical_path == target || is_same_file(&output.canonical_path, &target)
        };
        if let Some(output) = self.outputs.iter().find(is_duplicate) {
            let (path, label, previous_label) = (path.into(), label.into(), output.label.clone());
            return Err(OutputError::Duplicate { path, label, previous_label });
        }
        self.outputs.push(Output { label: label.into(), canonical_path: target.clone() });
        Ok(Some(target))
    }
}

/// Returns whether `input`, which may be `-`, and `output` are the same existing regular file.
pub fn is_same_file(input: &Path, output: &Path) -> bool {
    // Opening a named pipe would block.
    let open_file = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let open_input =
        || if input == Path::new("-") { Handle::stdin().ok() } else { open_file(input) };
    open_file(output).is_some_and(|output| Some(output) == open_input())
}
