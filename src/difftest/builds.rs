//! Loads one or two builds of a file, and pairs their programs.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::reference::{Reference, ReferenceError};
use crate::chip::Chip;
use crate::files;
use crate::finding::Finding;
use crate::load::{self, Format, PartialContainer};
use crate::program::{ChipKnown, Program};
use crate::selection::SelectionError;
use crate::toolchain::Toolchain;

/// One build of one program.
pub struct ProgramBuild {
    /// The program, which has no words if the compiler failed on it.
    pub program: Program,
    /// The `compiler-failed` finding, if the compiler failed on the program.
    pub failure: Option<Finding>,
}

/// The programs to compare.
pub struct Builds {
    /// For each program, the build under test followed by the baseline build, if any.
    pub programs: Vec<Vec<ProgramBuild>>,
    /// The host reference, prepared from the first file that is source code.
    pub reference: Option<Reference>,
    /// The compiler failures that occur for a whole module but for none of its kernels alone.
    pub module_failures: Vec<Finding>,
    /// Notes on the functions that were excluded from compilation.
    pub notes: Vec<String>,
}

/// Specifies the build with which the build under test is compared.
#[derive(Clone)]
pub struct Baseline {
    /// The path of the file, which may be the file under test.
    pub path: PathBuf,
    /// The chip. Defaults to the chip of the build under test.
    pub chip: Option<&'static Chip>,
    /// The program selector. Defaults to the selector of the build under test.
    pub program: Option<String>,
    /// The toolchain that compiles the file if it is source code.
    pub toolchain: Toolchain,
}

/// An error from loading or pairing builds.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// A file could not be loaded, or a program could not be selected.
    #[error(transparent)]
    Selection(#[from] SelectionError),
    /// The host reference could not be prepared.
    #[error(transparent)]
    Reference(#[from] ReferenceError),
    /// There is no baseline, and the file with this display name is not source code.
    #[error("{0} is not source, so the host cannot run it")]
    NotSource(String),
    /// Only one of the two files contains a program.
    #[error("{missing_from} has no program `{}`, which {present_in} has", name.escape_debug())]
    UnpairedProgram {
        /// The name of the program.
        name: String,
        /// The display name of the file that lacks the program.
        missing_from: String,
        /// The display name of the file that contains the program.
        present_in: String,
    },
    /// Neither file contains an entry point.
    #[error("neither file has a kernel or shader")]
    NoEntryPoints,
}

/// One loaded file.
pub struct FileBuild<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    options: load::Options,
    content: PartialContainer,
}

impl<'a> FileBuild<'a> {
    /// Loads `bytes` as the content of the file at `path`. Individual kernels may fail to compile.
    pub fn from_bytes(
        bytes: &'a [u8],
        path: &'a Path,
        options: load::Options,
    ) -> Result<Self, SelectionError> {
        Ok(Self { path, bytes, content: load::from_bytes_partial(bytes, path, &options)?, options })
    }

    fn get_programs(&self) -> &[Program] {
        &self.content.container.programs
    }

    /// Reloads the file for the chip of `other` if only `other` has a known chip.
    fn adopt_chip(self, other: &Self) -> Result<Self, SelectionError> {
        let [program, other_program] = [&self, other].map(|build| &build.get_programs()[0]);
        let can_adopt = program.chip_known == ChipKnown::Assumed
            && other_program.chip_known != ChipKnown::Assumed;
        if !can_adopt || program.chip == other_program.chip {
            return Ok(self);
        }
        let options = load::Options { chip: Some(other_program.chip), ..self.options };
        Self::from_bytes(self.bytes, self.path, options)
    }

    fn is_source(&self) -> bool {
        matches!(self.content.container.format, Format::Source(_))
    }

    fn is_mesa_log(&self) -> bool {
        self.content.container.format == Format::MesaLog
    }

    fn has_program_names(&self) -> bool {
        self.get_programs().iter().any(|program| program.name.is_some())
    }

    fn prepare_reference(&self) -> Result<Option<Reference>, ReferenceError> {
        let Format::Source(source) = &self.content.container.format else { return Ok(None) };
        Ok(Some(Reference::new(&self.options.toolchain, source, self.get_programs()[0].chip)?))
    }

    fn get_program_build(&self, index: usize) -> ProgramBuild {
        ProgramBuild {
            program: self.get_programs()[index].clone(),
            failure: self.content.failures.get(&index).cloned(),
        }
    }

    fn select_program(&self, selector: Option<&str>) -> Result<ProgramBuild, SelectionError> {
        match self.content.container.position(selector) {
            Ok(index) => Ok(self.get_program_build(index)),
            Err(error) => Err(SelectionError::from_select_error(self.path, error)),
        }
    }

    /// Returns the indices of the programs that are not helper functions of `reference`.
    fn list_entry_points(&self, reference: Option<&Reference>) -> Vec<usize> {
        let helpers: HashSet<_> =
            reference.into_iter().flat_map(Reference::list_helper_functions).collect();
        let is_entry_point = |&index: &usize| {
            let name = self.get_programs()[index].name.as_deref();
            self.is_source() || name.is_none_or(|name| !helpers.contains(name))
        };
        (0..self.get_programs().len()).filter(is_entry_point).collect()
    }

    /// Pairs the programs of `self` and `other` that their respective selectors match.
    fn pair_programs(
        &self,
        other: &Self,
        [selector, other_selector]: [Option<&str>; 2],
        reference: Option<&Reference>,
    ) -> Result<Vec<[ProgramBuild; 2]>, BuildError> {
        if other_selector.is_some() {
            return Ok(vec![[
                self.select_program(selector)?,
                other.select_program(other_selector)?,
            ]]);
        }
        let [indices, other_indices] =
            [self, other].map(|build| build.list_entry_points(reference));
        if let (&[index], &[other_index]) = (&indices[..], &other_indices[..]) {
            return Ok(vec![[self.get_program_build(index), other.get_program_build(other_index)]]);
        }
        // A Mesa log also contains the driver's own programs, so it is never compared as a whole.
        if self.is_mesa_log()
            || other.is_mesa_log()
            || self.has_program_names() != other.has_program_names()
        {
            let build = self.select_program(None)?;
            let same_name = other.select_program(build.program.name.as_deref());
            return Ok(vec![[build, same_name.or_else(|_| other.select_program(None))?]]);
        }
        self.pair_by_name(&indices, other, &other_indices)
    }

    /// Pairs the programs at `indices` with those of `other` at `other_indices`. Programs with equal
    /// names are paired in order.
    fn pair_by_name(
        &self,
        indices: &[usize],
        other: &Self,
        other_indices: &[usize],
    ) -> Result<Vec<[ProgramBuild; 2]>, BuildError> {
        let mut unpaired: HashMap<_, Vec<usize>> = HashMap::new();
        for &index in other_indices.iter().rev() {
            unpaired.entry(&other.get_programs()[index].name).or_default().push(index);
        }
        let mut pairs = Vec::new();
        for &index in indices {
            let other_index = unpaired.get_mut(&self.get_programs()[index].name).and_then(Vec::pop);
            let other_index = other_index.ok_or_else(|| self.make_unpaired_error(index, other))?;
            pairs.push([self.get_program_build(index), other.get_program_build(other_index)]);
        }
        if let Some(&index) = unpaired.values().flatten().min() {
            return Err(other.make_unpaired_error(index, self));
        }
        if pairs.is_empty() { Err(BuildError::NoEntryPoints) } else { Ok(pairs) }
    }

    /// Returns the error for program `index` of `self`, which `other` lacks.
    fn make_unpaired_error(&self, index: usize, other: &Self) -> BuildError {
        BuildError::UnpairedProgram {
            name: self.get_programs()[index].name.clone().unwrap_or_default(),
            missing_from: load::origin(other.path),
            present_in: load::origin(self.path),
        }
    }
}

impl Builds {
    /// Prepares the programs of `file` that `selector` matches for comparison with the host.
    pub fn from_source(file: &FileBuild, selector: Option<&str>) -> Result<Self, BuildError> {
        if !file.is_source() {
            return Err(BuildError::NotSource(load::origin(file.path)));
        }
        let builds = match selector {
            Some(_) => vec![file.select_program(selector)?],
            None => {
                (0..file.get_programs().len()).map(|index| file.get_program_build(index)).collect()
            }
        };
        let has_compiled_program = builds.iter().any(|build| build.failure.is_none());
        let reference = if has_compiled_program { file.prepare_reference()? } else { None };
        let programs = builds.into_iter().map(|build| vec![build]).collect();
        Ok(Self::new(programs, reference, &[file], selector))
    }

    /// Loads `baseline` and pairs its programs with those of `file` that `selector` matches.
    pub fn from_pair(
        file: FileBuild,
        selector: Option<&str>,
        baseline: &Baseline,
    ) -> Result<Self, BuildError> {
        // Standard input can be read only once.
        let bytes = if baseline.path == file.path {
            file.bytes
        } else {
            &files::read_bytes(&baseline.path, load::MAX_FILE_BYTES)
                .map_err(SelectionError::from)?[..]
        };
        let options = load::Options {
            chip: baseline.chip.or(file.options.chip),
            toolchain: baseline.toolchain.clone(),
            ..file.options.clone()
        };
        let other = FileBuild::from_bytes(bytes, &baseline.path, options)?.adopt_chip(&file)?;
        let file = if baseline.chip.is_some() { file } else { file.adopt_chip(&other)? };
        let reference = if file.is_source() { &file } else { &other }.prepare_reference()?;
        let selectors = [selector, baseline.program.as_deref().or(selector)];
        let mut pairs = file.pair_programs(&other, selectors, reference.as_ref())?;
        // An object file has no kernel signature, so it uses the signature from the source.
        for [build, other_build] in &mut pairs {
            let (first, second) =
                (&mut build.program.signature, &mut other_build.program.signature);
            *first = first.take().or_else(|| second.clone());
            *second = second.take().or_else(|| first.clone());
        }
        let programs = pairs.into_iter().map(Vec::from).collect();
        Ok(Self::new(programs, reference, &[&file, &other], selector))
    }

    /// The module failures and notes of `files` are included only if there is no `selector`.
    fn new(
        programs: Vec<Vec<ProgramBuild>>,
        reference: Option<Reference>,
        files: &[&FileBuild],
        selector: Option<&str>,
    ) -> Self {
        let contents = files.iter().map(|file| &file.content).filter(|_| selector.is_none());
        let module_failures =
            contents.clone().filter_map(|content| content.module_failure.clone()).collect();
        let mut notes: Vec<_> = contents.filter_map(|content| content.note.clone()).collect();
        notes.dedup();
        Self { programs, reference, module_failures, notes }
    }
}
