//! Expands files and directories into one job for each file, chip and set of flags.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use super::lit::{RunLine, parse_run_lines};
use crate::chip::Chip;
use crate::difftest::DiffOptions;
use crate::discover::{self, DiscoverError};
use crate::expectations::choose_file_keys;
use crate::file_diff::{DiffInput, FileDiffError};
use crate::shard::Shard;
use crate::toolchain::{Language, supports_compute};

/// The comparisons that a list of paths stands for.
pub struct Corpus {
    /// The jobs, in the order of the files.
    pub jobs: Vec<Job>,
    /// The number of files that have no job, such as lit tests of other targets.
    pub skipped_count: usize,
    /// Whether the only path is that of a file.
    pub is_single_file: bool,
}

/// The comparison of one file on one chip.
pub struct Job {
    /// The path of the file.
    pub path: PathBuf,
    /// The name of the file in a list of expected failures.
    pub key: String,
    /// The flags of the `RUN:` line, separated by spaces.
    pub flags: String,
    /// The input, or the error from reading it.
    pub input: Result<DiffInput, FileDiffError>,
}

/// The treatment of a lit test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LitMode {
    /// It is compiled like any other file.
    IgnoreRunLines,
    /// Each `RUN:` line is a job, whose tools have this timeout.
    ApplyRunLines(Duration),
}

/// An error that prevents planning any job.
#[derive(Debug, thiserror::Error)]
pub enum CorpusError {
    /// A directory could not be searched.
    #[error(transparent)]
    Discover(#[from] DiscoverError),
    /// A tool is missing, or the only file is invalid.
    #[error(transparent)]
    Diff(#[from] FileDiffError),
}

impl Corpus {
    /// Plans the comparison of the sources in `paths` with `options`, on each of `chips`. Without chips,
    /// each file runs on those that it names.
    pub fn from_paths(
        paths: &[PathBuf],
        chips: &[&'static Chip],
        options: &DiffOptions,
        lit_mode: LitMode,
    ) -> Result<Self, CorpusError> {
        let files = discover::find_source_files(paths)?;
        let is_single_file = matches!(paths, [path] if !path.is_dir());
        let mut planner =
            Planner { chips, is_single_file, lit_mode, accepted_flags: HashMap::new() };
        let mut corpus = Self { jobs: Vec::new(), skipped_count: 0, is_single_file };
        for (key, path) in choose_file_keys(&files, paths).into_iter().zip(files) {
            let variants = match DiffInput::from_path(&path, options.clone()) {
                Ok(input) => planner.list_variants(&input)?,
                Err(error) if is_single_file => return Err(error.into()),
                Err(error) => {
                    corpus.jobs.push(Job { path, key, flags: String::new(), input: Err(error) });
                    continue;
                }
            };
            corpus.skipped_count += usize::from(variants.is_empty());
            corpus.jobs.extend(variants.into_iter().map(|(flags, input)| Job {
                path: path.clone(),
                key: key.clone(),
                flags,
                input: Ok(input),
            }));
        }
        Ok(corpus)
    }

    /// Removes the jobs that do not belong to `shard`.
    pub fn retain_shard(&mut self, shard: Shard) {
        let mut indices = 0..;
        self.jobs.retain(|_| indices.next().is_some_and(|index| shard.contains_index(index)));
    }
}

struct Planner<'a> {
    chips: &'a [&'static Chip],
    is_single_file: bool,
    lit_mode: LitMode,
    /// Whether `llc` has each flag of a `RUN:` line, by the stored LLVM version and the flag.
    accepted_flags: HashMap<(Option<u32>, String), bool>,
}

impl Planner<'_> {
    /// Returns the flags and the input of each job of the file `input`.
    fn list_variants(
        &mut self,
        input: &DiffInput,
    ) -> Result<Vec<(String, DiffInput)>, FileDiffError> {
        let source = input.to_source();
        let ir = source.as_ref().filter(|source| {
            self.lit_mode != LitMode::IgnoreRunLines && source.language == Language::Ir
        });
        let run_lines = ir.and_then(|source| parse_run_lines(&source.text));
        if run_lines.as_ref().is_some_and(Vec::is_empty) && !self.is_single_file {
            return Ok(Vec::new());
        }
        let mut input = input.clone();
        if let (LitMode::ApplyRunLines(timeout), Some([_, ..])) =
            (self.lit_mode, run_lines.as_deref())
        {
            input.get_toolchain_mut().time_limit = timeout;
        }
        let mut chips =
            Vec::from_iter(input.options.selector.options.chip.filter(|_| self.chips.is_empty()));
        for &chip in self.chips {
            chips.extend((!chips.contains(&chip)).then_some(chip));
        }
        let lines = select_run_lines(run_lines.unwrap_or_default(), &chips);
        if lines.is_empty() {
            return Ok(vec![(String::new(), input)]);
        }
        let is_opencl = source.is_some_and(|source| source.language == Language::OpenCl);
        let is_skipped = is_opencl && !self.is_single_file;
        let lines = lines.into_iter().filter(|line| supports_compute(line.chip) || !is_skipped);
        lines.map(|line| self.apply_run_line(input.clone(), line)).collect()
    }

    fn apply_run_line(
        &mut self,
        mut input: DiffInput,
        RunLine { chip, opt_args, llc_args, ignored_flags }: RunLine,
    ) -> Result<(String, DiffInput), FileDiffError> {
        let flags = [&*opt_args, &llc_args].concat().join(" ");
        input.notes.extend(
            (!flags.is_empty()).then(|| format!("the RUN line for {chip} has the flags {flags}")),
        );
        input.notes.extend(ignored_flags.iter().map(|flag| {
            format!(
                "ignored `{}` of a RUN line: only the command line may set that",
                flag.escape_debug()
            )
        }));
        let mut accepted_args = Vec::new();
        for flag in llc_args {
            let key = (input.get_toolchain().version, flag.clone());
            let is_accepted = match self.accepted_flags.get(&key) {
                Some(&is_accepted) => is_accepted,
                None => input.get_toolchain().accepts_llc_flag(&flag, chip)?,
            };
            self.accepted_flags.insert(key, is_accepted);
            match is_accepted {
                true => accepted_args.push(flag),
                false => {
                    input.notes.push(format!("ignored `{flag}` of a RUN line: this llc rejects it"))
                }
            }
        }
        input.options.selector.options.chip = Some(chip);
        let toolchain = input.get_toolchain_mut();
        toolchain.opt_args.splice(..0, opt_args);
        toolchain.llc_args.splice(..0, accepted_args);
        Ok((flags, input))
    }
}

/// Returns the compilations for `chips`, or all `lines` if there are no chips. A chip that no line names
/// has the flags of the first line.
fn select_run_lines(lines: Vec<RunLine>, chips: &[&'static Chip]) -> Vec<RunLine> {
    if chips.is_empty() {
        return lines;
    }
    let select_lines = |&chip: &&'static Chip| {
        let mut selected: Vec<_> = lines.iter().filter(|line| line.chip == chip).cloned().collect();
        if selected.is_empty() {
            selected.push(match lines.first() {
                Some(line) => RunLine { chip, ..line.clone() },
                None => RunLine { chip, opt_args: vec![], llc_args: vec![], ignored_flags: vec![] },
            });
        }
        selected
    };
    chips.iter().flat_map(select_lines).collect()
}
