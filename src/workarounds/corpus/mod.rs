//! Measures every policy, and the optimiser, on all programs of many files.

mod capture;
mod seeded_launch;
mod totals;

use std::error::Error;
use std::fmt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Serialize, Serializer};
pub use totals::{Change, Metric, Totals, WorstCase};

use super::CompareError;
use super::runs::{RunCache, RunCost, get_verdict, is_underfilled, lay_out_for_chip};
use crate::capture::is_capture_file;
use crate::check::check;
use crate::chip::Chip;
use crate::diff::format_error;
use crate::emulate::Settings;
use crate::exec::Outcome;
use crate::finalize::{self, Finalized};
use crate::isa::{CfFlags, CfOp};
use crate::labels::format_program_label;
use crate::launch_spec::RunSpec;
use crate::layout::Policy;
use crate::load::Container;
use crate::program::Program;
use crate::prove::Proof;
use crate::selection::{ProgramSelector, SelectionError};
use crate::stack::{Rule, Verdict};
use crate::{files, load};

/// The reason that a file or a program was not measured.
type SkipReason = Box<dyn Error + Send + Sync>;

/// A workaround policy, or the optimiser under the policy `safe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the type's documentation describes both variants")]
pub enum Strategy {
    Policy(Policy),
    Optimize,
}

impl Strategy {
    /// The strategy with which the others are compared.
    pub const BASELINE: Self = Self::Policy(Policy::Safe);

    /// Iterates over every policy, and then the optimiser.
    pub fn iter_all() -> impl Iterator<Item = Self> {
        Policy::ALL.into_iter().map(Self::Policy).chain([Self::Optimize])
    }

    fn to_options(self) -> finalize::Options {
        match self {
            Self::Policy(policy) => policy.into(),
            Self::Optimize => finalize::Options::with_all_passes(),
        }
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Policy(policy) => policy.fmt(f),
            Self::Optimize => f.write_str("optimize"),
        }
    }
}

impl Serialize for Strategy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One program under one strategy.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// The strategy.
    pub policy: Strategy,
    /// The declared `STACK_SIZE`.
    pub stack_size: u32,
    /// The number of split pushes.
    pub splits: usize,
    /// The cost of the run.
    #[serde(flatten)]
    pub cost: RunCost,
    /// The verdict on the stack size and the errata.
    pub verdict: Verdict,
    /// Whether the layout was proved equivalent to the original program.
    pub proved: bool,
    /// The number of the optimiser's passes whose results were discarded.
    pub omitted_passes: usize,
}

impl Row {
    fn new(policy: Strategy, layout: &Finalized, cost: RunCost, rule: Option<Rule>) -> Self {
        Self {
            policy,
            stack_size: layout.program.stack_size.unwrap_or(0),
            splits: layout.split_count,
            cost,
            verdict: get_verdict(&check(&layout.program, rule)),
            proved: layout.proof == Proof::Equivalent,
            omitted_passes: layout.omitted_passes.len(),
        }
    }
}

/// The measurements of one program on one chip.
#[derive(Clone, Debug, Serialize)]
pub struct ProgramCosts {
    /// The file and the name of the program.
    pub program: String,
    /// The chip.
    pub chip: &'static Chip,
    /// Whether the program has a branch or a loop.
    pub has_control_flow: bool,
    /// Whether its launches have too few working wavefronts to fill the chip.
    pub underfilled: bool,
    /// One row for each of [`Strategy::iter_all`].
    pub policies: Vec<Row>,
}

/// A file or a program that was not measured.
#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    /// The file, and the name of the program.
    pub program: String,
    /// The requested chip.
    pub chip: Option<&'static Chip>,
    /// The error.
    pub reason: String,
}

/// The measurements of a set of files.
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    /// The programs in the order of their files.
    pub programs: Vec<ProgramCosts>,
    /// The files and programs that could not be measured.
    pub skipped: Vec<Skipped>,
}

/// Specifies how the programs of a corpus are loaded and run.
pub struct CorpusOptions<'a> {
    /// Loads each file. Its chip is replaced by each of `chips`.
    pub selector: &'a ProgramSelector,
    /// The chips. If it is empty, each file runs on its own chip.
    pub chips: &'a [&'static Chip],
    /// The settings, and the inputs of every program unless they are empty.
    pub spec: &'a RunSpec,
    /// The only file, if `selector` has already loaded it. It is then not compiled again for that chip.
    pub loaded_file: Option<&'a Container>,
    /// Called after each file has been measured on one chip.
    pub report_progress: &'a (dyn Fn() + Sync),
}

impl Corpus {
    /// Measures the programs in `paths`, using rayon's current thread pool.
    pub fn from_files(paths: &[PathBuf], options: &CorpusOptions) -> Self {
        let chips: Vec<_> = match options.chips {
            [] => vec![None],
            chips => chips.iter().copied().map(Some).collect(),
        };
        let jobs: Vec<_> =
            paths.iter().flat_map(|path| chips.iter().map(move |&chip| (path, chip))).collect();
        let measure_job = |&(path, chip): &(&PathBuf, _)| {
            let results = options
                .measure_file(path, chip)
                .unwrap_or_else(|error| vec![(load::origin(path), Err(error))]);
            (options.report_progress)();
            (chip, results)
        };
        let mut corpus = Self::default();
        for (chip, results) in jobs.par_iter().with_max_len(1).map(measure_job).collect::<Vec<_>>()
        {
            for (program, result) in results {
                match result {
                    Ok(costs) => corpus.programs.push(ProgramCosts { program, ..costs }),
                    Err(error) => corpus.skipped.push(Skipped {
                        program,
                        chip,
                        reason: format_error(&*error).lines().take(1).collect(),
                    }),
                }
            }
        }
        corpus
    }

    /// Returns whether every layout has the same results as its original program.
    pub fn has_same_results(&self) -> bool {
        self.programs.iter().flat_map(|costs| &costs.policies).all(|row| row.cost.same_results)
    }
}

/// The label of a program, with its measurements.
type ProgramResult = (String, Result<ProgramCosts, SkipReason>);

impl CorpusOptions<'_> {
    fn measure_file(
        &self,
        path: &Path,
        chip: Option<&'static Chip>,
    ) -> Result<Vec<ProgramResult>, SkipReason> {
        let options = load::Options { chip, ..self.selector.options.clone() };
        let selector = ProgramSelector { options, ..self.selector.clone() };
        let (origin, is_capture) = (load::origin(path), is_capture_file(path));
        if is_capture && self.spec.launch.is_empty() && selector.program.is_none() {
            return capture::measure_capture(path, &selector, self.spec);
        }
        let loaded_file = self.loaded_file.filter(|_| chip == self.selector.options.chip);
        let (container, failures) = if let Some(container) = loaded_file {
            (container.clone(), Default::default())
        } else if is_capture || selector.program.is_some() || selector.draw.is_some() {
            (selector.load_container(path)?, Default::default())
        } else {
            let bytes = files::read_bytes(path, load::MAX_FILE_BYTES)?;
            let partial = load::from_bytes_partial(&bytes, path, &selector.options)?;
            (partial.container, partial.failures)
        };
        let measure_program = |(index, program)| {
            let result = match failures.get(&index) {
                Some(finding) => {
                    Err(SelectionError::CompilerFailed(Box::new(finding.clone())).into())
                }
                None => self.measure_program(program),
            };
            (format_program_label(&origin, program), result)
        };
        let mut results: Vec<_> =
            container.programs.par_iter().enumerate().map(measure_program).collect();
        results.extend(
            container.incomplete.into_iter().map(|error| (origin.clone(), Err(error.into()))),
        );
        Ok(results)
    }

    fn measure_program(&self, program: &Program) -> Result<ProgramCosts, SkipReason> {
        let layouts = lay_out_all_strategies(program)?;
        let mut settings = self.spec.load_settings(program.chip)?;
        settings.exec.threads = 1;
        let launch = if self.spec.launch.is_empty() {
            settings.exec.max_steps = self.spec.max_steps.unwrap_or(seeded_launch::MAX_STEPS);
            seeded_launch::build_launch(program, self.spec.seed.unwrap_or(0), &settings)?
        } else {
            self.spec.load_launch(program)?
        };
        let mut cache = RunCache::new(program, &launch, &settings)?;
        let costs = layouts.iter().map(|layout| Ok(cache.run_layout(&layout.program)?.1));
        let costs = costs.collect::<Result<Vec<_>, CompareError>>()?;
        Ok(ProgramCosts::new(
            program,
            &layouts,
            &costs,
            count_working_wavefronts(program, &cache.get_original_run().outcome),
            &settings,
        ))
    }
}

/// Returns an upper bound of the number of wavefronts that fetch, store or export anything. The others
/// fail a test of their ids, and end too early to fill the chip.
fn count_working_wavefronts(program: &Program, outcome: &Outcome) -> u64 {
    let transfers = (program.control_flow())
        .filter(|(_, inst)| inst.is(CfFlags::FETCH_CLAUSE | CfFlags::MEMORY | CfFlags::EXPORT));
    let run_counts = transfers.filter_map(|(cf, _)| Some(outcome.profile.get(cf as usize)?.runs));
    run_counts.reduce(u64::saturating_add).unwrap_or(u64::MAX).min(outcome.wavefronts)
}

fn lay_out_all_strategies(program: &Program) -> Result<Vec<Finalized>, CompareError> {
    lay_out_for_chip(program, &Strategy::iter_all().map(Strategy::to_options).collect::<Vec<_>>())
}

impl ProgramCosts {
    /// Combines the `layouts` and `costs` of every strategy. A launch has `wavefront_count` wavefronts.
    fn new(
        program: &Program,
        layouts: &[Finalized],
        costs: &[RunCost],
        wavefront_count: u64,
        settings: &Settings,
    ) -> Self {
        let rows = Strategy::iter_all().zip(layouts).zip(costs);
        let rows = rows.map(|((strategy, layout), &cost)| {
            Row::new(strategy, layout, cost, settings.exec.rule)
        });
        let has_control_flow = (program.control_flow())
            .any(|(_, inst)| inst.is(CfFlags::BRANCH) || inst.op() == Some(CfOp::ALU_PUSH_BEFORE));
        Self {
            program: String::new(),
            chip: program.chip,
            has_control_flow,
            underfilled: is_underfilled(
                wavefront_count,
                costs.iter().map(|cost| cost.wavefronts),
                settings,
            ),
            policies: rows.collect(),
        }
    }
}
