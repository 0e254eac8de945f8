//! The differential test of one file, with LLVM or with Mesa according to its language.

mod error;
mod glsl;
mod input;
mod isolation;
mod llvm;
mod outcome;

use std::error::Error;

pub use error::FileDiffError;
pub use glsl::{GlslDiff, MesaBuilds};
pub use input::DiffInput;
pub use llvm::LlvmDiff;
pub use outcome::ProgramOutcome;

use crate::launch_spec::InputDirectory;

/// The state that the comparisons of several files share.
pub struct Comparator {
    /// The builds of Mesa that compile GLSL.
    pub mesa: MesaBuilds,
    /// Formats an error that is reported as a note.
    pub format_error: fn(&(dyn Error + 'static)) -> String,
}

/// The results of the differential test of one file.
pub enum FileDiff {
    /// The results of LLVM IR, OpenCL C or compiled programs.
    Llvm(LlvmDiff),
    /// The results of GLSL.
    Glsl(GlslDiff),
}

impl Comparator {
    /// Compares each program of `input`. The generated inputs are written to `input_directory`.
    pub fn compare_file(
        &self,
        input: &DiffInput,
        input_directory: Option<InputDirectory>,
    ) -> Result<FileDiff, FileDiffError> {
        if !input.is_glsl() {
            return self.compare_llvm(input, input_directory).map(FileDiff::Llvm);
        }
        input_directory.is_none().ok_or(FileDiffError::InputsOfGlsl)?;
        self.mesa.compare_glsl(input).map(FileDiff::Glsl)
    }

    /// Returns whether the program `name` of `input` runs without undefined behaviour or results. If
    /// `diff`, the comparison of `input`, failed on a launch, that launch must be defined.
    pub(crate) fn is_source_defined(&self, input: &DiffInput, diff: &FileDiff, name: &str) -> bool {
        match diff {
            FileDiff::Llvm(diff) => diff.is_source_defined(input, name),
            FileDiff::Glsl(_) => self.mesa.is_source_defined(input),
        }
    }
}

impl FileDiff {
    /// Returns the outcome of each compiler failure that concerns the whole file, and then that of each
    /// program.
    pub fn list_outcomes(&self) -> Vec<ProgramOutcome> {
        match self {
            Self::Llvm(diff) => diff.list_outcomes(),
            Self::Glsl(diff) => diff.list_outcomes(),
        }
    }

    /// Returns the first outcome that has the most severe verdict.
    pub fn find_worst_outcome(&self) -> Option<ProgramOutcome> {
        self.list_outcomes().into_iter().min_by_key(|outcome| outcome.verdict)
    }

    /// Returns the number of generated launches that were tried for all programs.
    pub(crate) fn count_attempts(&self) -> usize {
        match self {
            Self::Llvm(file) => file.diffs.iter().map(|diff| diff.result.attempt_count).sum(),
            Self::Glsl(file) => file.diffs.iter().map(|diff| diff.attempt_count).sum(),
        }
    }

    /// Returns the notes that apply to the whole file.
    pub fn get_notes(&self) -> &[String] {
        match self {
            Self::Llvm(LlvmDiff { notes, .. }) | Self::Glsl(GlslDiff { notes, .. }) => notes,
        }
    }

    /// Frees the buffers of the reported launches, which only a replay needs.
    pub fn release_inputs(&mut self) {
        match self {
            Self::Llvm(file) => file.diffs.iter_mut().for_each(|diff| diff.result.launch = None),
            Self::Glsl(file) => file.diffs.iter_mut().for_each(|diff| diff.release_inputs()),
        }
    }
}
