//! Selects one program of a container by name or index.

use std::fmt;

use super::{Container, IncompleteProgram};
use crate::program::{Program, Stage};
use crate::toolchain::KERNEL_COPY_PREFIX;

/// The maximum number of programs in a [`ProgramList`].
const MAX_LISTED_PROGRAMS: usize = 40;

/// The error for a selector that does not identify exactly one complete program.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct SelectError {
    /// The cause of the error.
    pub kind: SelectErrorKind,
    /// The programs that can be selected.
    pub candidates: ProgramList,
}

/// The cause of a [`SelectError`].
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SelectErrorKind {
    /// There is no selector, and the container does not have exactly one program.
    #[error("there are {program_count} programs")]
    SelectorRequired {
        /// The number of programs in the container.
        program_count: usize,
    },
    /// The selector is neither the name nor the index of a program.
    #[error("there is no program `{selector}`")]
    NotFound {
        /// The requested name or index.
        selector: String,
    },
    /// Several programs have the requested name.
    #[error("several programs are named `{name}`")]
    AmbiguousName {
        /// The requested name.
        name: String,
    },
    /// The selection includes an incomplete program, or an index that such a program shifts.
    #[error(transparent)]
    Incomplete(IncompleteProgram),
}

/// A summary of a container's programs. Displays as one indented line per program.
#[derive(Debug, PartialEq, Eq)]
pub struct ProgramList {
    summaries: Vec<ProgramSummary>,
    unlisted_count: usize,
}

#[derive(Debug, PartialEq, Eq)]
struct ProgramSummary {
    name: Option<String>,
    stage: Option<Stage>,
    word_count: usize,
}

impl ProgramList {
    fn new(programs: &[Program]) -> Self {
        let summaries = programs.iter().take(MAX_LISTED_PROGRAMS).map(|program| ProgramSummary {
            name: program.name.clone(),
            stage: program.likely_stage(),
            word_count: program.words.len(),
        });
        let unlisted_count = programs.len().saturating_sub(MAX_LISTED_PROGRAMS);
        Self { summaries: summaries.collect(), unlisted_count }
    }
}

impl fmt::Display for ProgramList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, ProgramSummary { name, stage, word_count }) in self.summaries.iter().enumerate()
        {
            let name = name.as_deref().unwrap_or("(unnamed)").escape_debug();
            let stage = stage.map(|stage| format!("{stage}, ")).unwrap_or_default();
            write!(f, "\n  {index:>3}  {name}  ({stage}{word_count} words)")?;
        }
        match self.unlisted_count {
            0 => Ok(()),
            unlisted_count => write!(f, "\n  and {unlisted_count} more"),
        }
    }
}

impl Container {
    /// Returns the index of the program that `selector` identifies: a name, a 0-based index, or
    /// `last`. If `selector` is `None`, the container must have exactly one program.
    pub fn position(&self, selector: Option<&str>) -> Result<usize, SelectError> {
        self.resolve_selector(selector).map_err(|kind| self.create_error(kind))
    }

    /// Returns the program that `selector` identifies, as for [`Container::position`].
    pub fn into_program(mut self, selector: Option<&str>) -> Result<Program, SelectError> {
        let index = self.position(selector)?;
        Ok(self.programs.swap_remove(index))
    }

    /// Returns the first incomplete program as an error, for a caller that needs the whole file.
    pub fn require_complete(&self) -> Result<(), SelectError> {
        match self.incomplete.iter().find(|program| program.is_listed) {
            Some(program) => Err(self.create_error(SelectErrorKind::Incomplete(program.clone()))),
            None => Ok(()),
        }
    }

    fn resolve_selector(&self, selector: Option<&str>) -> Result<usize, SelectErrorKind> {
        let program_count = self.programs.len();
        if let Some(program) = self.find_incomplete(selector) {
            return Err(SelectErrorKind::Incomplete(program.clone()));
        }
        let Some(selector) = selector else {
            return match self.find_indices(|name| !name.starts_with(KERNEL_COPY_PREFIX))[..] {
                [index] => Ok(index),
                _ => Err(SelectErrorKind::SelectorRequired { program_count }),
            };
        };
        match self.find_indices(|name| name == selector)[..] {
            [index] => Ok(index),
            [] if selector.eq_ignore_ascii_case("last") && program_count > 0 => {
                Ok(program_count - 1)
            }
            [] if let Ok(index) = selector.parse()
                && index < program_count =>
            {
                Ok(index)
            }
            [] => Err(SelectErrorKind::NotFound { selector: selector.into() }),
            _ => Err(SelectErrorKind::AmbiguousName { name: selector.into() }),
        }
    }

    /// Returns an incomplete program that `selector` could identify, or that shifts the index in
    /// `selector`.
    fn find_incomplete(&self, selector: Option<&str>) -> Option<&IncompleteProgram> {
        self.incomplete.iter().find(|program| match selector {
            None => true,
            Some(selector) if selector.eq_ignore_ascii_case("last") => {
                program.position == self.programs.len()
            }
            Some(selector) if let Ok(index) = selector.parse() => {
                program.is_listed && program.position <= index
            }
            Some(selector) => program.name.as_deref() == Some(selector),
        })
    }

    /// Returns the indices of the programs whose names satisfy `predicate`.
    fn find_indices(&self, predicate: impl Fn(&str) -> bool) -> Vec<usize> {
        let get_name = |index: usize| self.programs[index].name.as_deref().unwrap_or_default();
        (0..self.programs.len()).filter(|&index| predicate(get_name(index))).collect()
    }

    fn create_error(&self, kind: SelectErrorKind) -> SelectError {
        SelectError { kind, candidates: ProgramList::new(&self.programs) }
    }
}
