//! Loads programs that will be written to another file, possibly in another format.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::files;
use crate::finalize::check_on_possible_chips;
use crate::load::{self, Container, Format, LoadError};
use crate::selection::{ProgramSelector, SelectionError};

/// Specifies what happens to unselected programs. An in-place update always keeps them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnselectedPrograms {
    /// Remove them from the output.
    Remove,
    /// Keep them if the output is a `.gsh` file, or if both the input and the output are objects.
    KeepInContainer,
}

/// An error from preparing programs for output.
#[derive(Debug, thiserror::Error)]
pub enum ConvertError {
    /// The programs could not be loaded or selected.
    #[error(transparent)]
    Selection(#[from] SelectionError),
    /// The header file could not be loaded.
    #[error(transparent)]
    Headers(LoadError),
    /// The output path is the input file, but its extension implies another format.
    #[error(
        "cannot write {}: the output would replace the input with a file of another format",
        .0.display()
    )]
    ReplacesInput(PathBuf),
    /// The output path is the header file, but its extension implies another format.
    #[error(
        "cannot write {}: the output would replace the header file with a file of another format",
        .0.display()
    )]
    ReplacesHeaders(PathBuf),
    /// The header file is not a `.gsh` file.
    #[error("{} is not a .gsh file", .0.display())]
    HeadersNotGsh(PathBuf),
}

/// Loads the programs at `input_path` that will be saved to `output_path`. Returns them with the
/// index range of the selected programs.
///
/// The stack size and stage in `selector` apply only to the selected programs.
pub fn load_for_output(
    selector: &ProgramSelector,
    input_path: &Path,
    output_path: &Path,
    unselected: UnselectedPrograms,
) -> Result<(Container, Range<usize>), ConvertError> {
    let mut selector = selector.clone();
    let (stack_size, stage) = (selector.options.stack_size.take(), selector.options.stage.take());
    let mut container = selector.load_file(input_path)?;
    let is_in_place = files::is_same_file(input_path, output_path);
    if is_in_place && !load::preserves_format(&container, output_path) {
        return Err(ConvertError::ReplacesInput(output_path.into()));
    }

    let selected = if selector.program.is_none() {
        let result = container.require_complete();
        result.map_err(|error| SelectionError::from_select_error(input_path, error))?;
        0..container.programs.len()
    } else {
        let index = selector.find_index(&container, input_path)?;
        if is_in_place || unselected.are_kept(&container, output_path) {
            index..index + 1
        } else {
            container.programs = vec![container.programs.swap_remove(index)];
            0..1
        }
    };
    for program in &mut container.programs[selected.clone()] {
        program.stack_size = stack_size.or(program.stack_size);
        program.stage = stage.or(program.stage);
    }
    Ok((container, selected))
}

impl UnselectedPrograms {
    fn are_kept(self, container: &Container, output_path: &Path) -> bool {
        let extension = files::get_extension(output_path);
        self == Self::KeepInContainer
            && (extension == "gsh" || extension == "o" && container.format == Format::Elf)
    }
}

/// Makes `container` use the headers of the `.gsh` file at `header_path` when it is saved to
/// `output_path`.
pub fn attach_gsh_headers(
    container: &mut Container,
    header_path: &Path,
    output_path: &Path,
) -> Result<(), ConvertError> {
    let headers = load::open(header_path, &load::Options::default());
    container.format = headers.map_err(ConvertError::Headers)?.format;
    if !matches!(container.format, Format::Gsh { .. }) {
        return Err(ConvertError::HeadersNotGsh(header_path.into()));
    }
    if !load::preserves_format(container, output_path)
        && files::is_same_file(header_path, output_path)
    {
        return Err(ConvertError::ReplacesHeaders(output_path.into()));
    }
    Ok(())
}

/// Assigns a safe stack size to each program that has none if `output_path` is an object file,
/// because an object always declares one.
pub fn assign_required_stack_sizes(container: &mut Container, output_path: &Path) {
    if files::get_extension(output_path) != "o" {
        return;
    }
    for program in container.programs.iter_mut().filter(|program| program.stack_size.is_none()) {
        program.stack_size =
            check_on_possible_chips(program).map(|checked| checked.safe_size).max();
    }
}
