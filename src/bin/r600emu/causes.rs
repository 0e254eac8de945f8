//! Finds the typed library errors that caused an error.

use std::error::Error;
use std::iter;

use r600emu::analysis::RecordingError;
use r600emu::bisect::BisectError;
use r600emu::convert::ConvertError;
use r600emu::corpus::CorpusError;
use r600emu::difftest::{BuildError, DiffError, ReferenceError};
use r600emu::exec::RunError;
use r600emu::file_diff::FileDiffError;
use r600emu::finding::Finding;
use r600emu::fuzz::FuzzError;
use r600emu::launch_spec::{InputError, RunSpecError, SaveInputsError};
use r600emu::load::{LoadError, Problem, SaveError};
use r600emu::piglit::TestError;
use r600emu::reduce::ReduceError;
use r600emu::selection::SelectionError;
use r600emu::workarounds::{CompareError, StudyError};

/// An error that can be downcast to its concrete type.
pub type DynError = dyn Error + 'static;

/// Returns `error` and its causes, outermost first. Unlike the chain of [`Error::source`], this
/// includes the errors inside `#[error(transparent)]` variants.
pub fn iter_causes(error: &DynError) -> impl Iterator<Item = &DynError> {
    iter::successors(Some(error), |&error| get_wrapped_error(error).or_else(|| error.source()))
}

/// Returns the `compiler-failed` finding if a compiler bug caused `error`.
pub fn find_compiler_failure(error: &DynError) -> Option<Finding> {
    iter_causes(error).find_map(|cause| match cause.downcast_ref::<SelectionError>() {
        Some(error) => error.find_compiler_failure(),
        None => cause.downcast_ref::<LoadError>()?.finding(),
    })
}

/// Returns the error that `error` contains but does not expose as its source.
fn get_wrapped_error(error: &DynError) -> Option<&DynError> {
    macro_rules! return_wrapped {
        ($($wrapper:ident::$variant:ident),* $(,)?) => {$(
            if let Some($wrapper::$variant(inner)) = error.downcast_ref() {
                return Some(inner);
            }
        )*};
    }
    return_wrapped!(
        BisectError::Diff,
        BuildError::Reference,
        BuildError::Selection,
        CompareError::Run,
        ConvertError::Headers,
        ConvertError::Selection,
        CorpusError::Diff,
        DiffError::Reference,
        DiffError::RunSpec,
        DiffError::SaveInputs,
        FileDiffError::Build,
        FileDiffError::RunSpec,
        FileDiffError::Tool,
        FuzzError::Reference,
        FuzzError::Tool,
        InputError::Data,
        InputError::Load,
        LoadError::Assembly,
        Problem::Amd,
        Problem::Array,
        Problem::Elf,
        Problem::Gsh,
        Problem::Mesa,
        Problem::Mistake,
        Problem::Tool,
        RecordingError::Run,
        ReduceError::Diff,
        ReferenceError::Engine,
        ReferenceError::Tool,
        RunError::Launch,
        RunSpecError::Launch,
        SaveError::Elf,
        SaveError::Gsh,
        SaveInputsError::Output,
        SelectionError::Load,
        StudyError::RunSpec,
        StudyError::Sweep,
        TestError::Tool,
    );
    if let Some(LoadError::Content { problem, .. }) = error.downcast_ref() {
        return Some(problem);
    }
    if let Some(SelectionError::NoMatch { source, .. }) = error.downcast_ref() {
        return Some(&**source);
    }
    error.downcast_ref::<Box<InputError>>().map(|inner| &**inner as _)
}
