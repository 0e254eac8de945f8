//! `r600emu workarounds`.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use clap::{ArgAction, ArgMatches, Command, FromArgMatches};
use indicatif::ProgressBar;
use r600emu::analysis::ReplayableRun;
use r600emu::chip::Chip;
use r600emu::discover::find_program_files;
use r600emu::emulate::emulate;
use r600emu::launch_spec::RunSpec;
use r600emu::load::Container;
use r600emu::program::Program;
use r600emu::report::html::Page;
use r600emu::report::plot;
use r600emu::report::workaround_corpus::CorpusReport;
use r600emu::report::workarounds::StudyReport;
use r600emu::selection::ProgramSelector;
use r600emu::stack::Rule;
use r600emu::workarounds::{Corpus, CorpusOptions, Study, list_sweep_chips};
use r600emu::{files, load};

use crate::options::launch::LaunchOptions;
use crate::options::outputs::{check_outputs, check_run_outputs};
use crate::options::program::{PROG_HELP, ProgramOptions};
use crate::options::timing::TimingOptions;
use crate::options::views::ViewOptions;
use crate::status::Status;
use crate::{limits, output};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PROG")]
    #[arg(help = format!("{PROG_HELP}; or a directory of such files. Several programs are measured as a corpus. If omitted, measure generated programs of every nesting depth"))]
    paths: Vec<PathBuf>,
    /// Measure even a single program as a corpus: with a seeded launch, totals and the optimiser
    #[arg(long, requires = "paths")]
    corpus: bool,
    /// Use every chip, or with a program, every chip of its instruction set
    #[arg(long, conflicts_with = "chip")]
    all_chips: bool,
    /// Validate the stack size against this rule only
    #[arg(long, ignore_case = true)]
    rule: Option<Rule>,
    /// Skip the runs with each assumed model parameter halved and doubled
    #[arg(long)]
    no_sensitivity: bool,
    /// Print one JSON document, even if the exit status is 1
    #[arg(long)]
    pub(super) json: bool,
    /// Also write every measurement as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Also write plots as SVG
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    #[command(flatten)]
    targets: MultiChipOptions,
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    timing: TimingOptions,
    #[command(flatten)]
    views: ViewOptions,
}

/// [`ProgramOptions`] with a `--chip` option that accepts a list.
struct MultiChipOptions {
    program: ProgramOptions,
    /// The distinct chips, in command-line order.
    chips: Vec<&'static Chip>,
}

impl clap::Args for MultiChipOptions {
    fn augment_args(command: Command) -> Command {
        ProgramOptions::augment_args(command).mut_arg("chip", |arg| {
            let help = "A comma-separated list of chips [default: the chip that the file declares]";
            arg.action(ArgAction::Append).value_delimiter(',').help(help)
        })
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for MultiChipOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut chips = Vec::new();
        for &chip in matches.get_many::<&'static Chip>("chip").into_iter().flatten() {
            if !chips.contains(&chip) {
                chips.push(chip);
            }
        }
        Ok(Self { program: ProgramOptions::from_arg_matches(matches)?, chips })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let selector = args.targets.program.to_selector();
    let spec = args.launch.to_run_spec(&args.timing, args.rule);
    let lone_file = load_lone_file(args, &selector, &spec);
    let corpus_paths = is_corpus(args, lone_file.as_ref()).then(|| find_program_files(&args.paths));
    let corpus_paths = corpus_paths.transpose()?.map(|files| files.paths);
    let input_paths = corpus_paths.as_ref().unwrap_or(&args.paths);
    let mut guard = check_run_outputs(input_paths, &selector, &spec, &args.views)?;
    check_outputs(&mut guard, &[("--csv", &args.csv), ("--svg", &args.svg)])?;
    if let Some(paths) = &corpus_paths {
        return measure_corpus(args, paths, lone_file.as_ref(), &selector, &spec);
    }
    let study = match args.paths.first() {
        Some(path) => study_file(args, path, lone_file, &selector, &spec)?,
        None => study_generated_programs(args, &spec)?,
    };
    let report = StudyReport(&study);
    if let Some(path) = &args.csv {
        files::write_atomically(path, |out| report.write_csv(out))?;
    }
    if let Some(path) = &args.svg {
        let svg = plot::render_svg(&study.comparisons)?;
        files::write_atomically(path, |out| out.write_all(svg.as_bytes()))?;
    }
    output::print_report(&report, args.json)?;
    Ok(Status::from_failure(!study.has_same_results()))
}

/// Loads the only file of a request without launch options, whose contents decide how it is measured.
fn load_lone_file(args: &Args, selector: &ProgramSelector, spec: &RunSpec) -> Option<Container> {
    let [path] = &args.paths[..] else { return None };
    // A pipe can be read only once.
    let is_ambiguous = !args.corpus && spec.launch.is_empty() && path.is_file();
    is_ambiguous.then(|| selector.load_container(path).ok())?
}

/// Returns whether the request is for several programs, or for a kernel whose arguments are missing.
fn is_corpus(args: &Args, lone_file: Option<&Container>) -> bool {
    let has_parameters = |program: &Program| {
        program.signature.as_ref().is_some_and(|signature| !signature.parameters.is_empty())
    };
    match (&args.paths[..], lone_file) {
        (_, Some(Container { programs, .. })) => {
            programs.len() > 1 || programs.iter().any(has_parameters)
        }
        ([path], None) => args.corpus || path.is_dir(),
        (paths, None) => !paths.is_empty(),
    }
}

fn measure_corpus(
    args: &Args,
    paths: &[PathBuf],
    loaded_file: Option<&Container>,
    selector: &ProgramSelector,
    spec: &RunSpec,
) -> anyhow::Result<Status> {
    ensure!(
        !args.all_chips
            && args.svg.is_none()
            && spec.saved_buffers.is_empty()
            && !args.views.prints_steps(),
        "--all-chips, --svg, --save and --steps need one program and its launch options, and do not apply to a corpus"
    );
    let chips = &args.targets.chips;
    let progress = output::create_progress_bar(paths.len() * chips.len().max(1), true)?;
    let options =
        CorpusOptions { selector, chips, spec, loaded_file, report_progress: &|| progress.inc(1) };
    let corpus = limits::build_thread_pool(spec.exec.threads)?
        .install(|| Corpus::from_files(paths, &options));
    progress.finish_and_clear();
    if corpus.programs.is_empty() {
        let first = corpus
            .skipped
            .first()
            .map(|skipped| format!("; {}: {}", skipped.program, skipped.reason));
        bail!("no program could be measured{}", first.unwrap_or_default());
    }
    let report = CorpusReport::new(&corpus);
    if let Some(path) = &args.csv {
        files::write_atomically(path, |out| report.write_csv(out))?;
    }
    let title = "Workarounds on a corpus".to_owned();
    args.views
        .write_views(&Page { title, tables: report.build_tables(), runs: Vec::new() }, args.json)?;
    output::print_report(&report, args.json)?;
    Ok(Status::from_failure(!corpus.has_same_results()))
}

/// Studies the program at `path`. Runs it once more unmodified, on the first chip, if `--save` or a
/// view requires that.
fn study_file(
    args: &Args,
    path: &Path,
    loaded_file: Option<Container>,
    selector: &ProgramSelector,
    spec: &RunSpec,
) -> anyhow::Result<Study> {
    let title = load::origin(path);
    let programs = match loaded_file.map(|container| container.programs) {
        Some(programs)
            if programs.len() == 1 && args.targets.chips.len() <= 1 && !args.all_chips =>
        {
            programs
        }
        _ => selector.load_for_chips(path, &args.targets.chips, args.all_chips)?,
    };
    let study = Study::from_programs(&title, programs, spec, !args.no_sensitivity)?;
    if args.views.is_requested() || !spec.saved_buffers.is_empty() {
        let (_, program) = &study.programs[0];
        let (initial_launch, settings) =
            (spec.load_launch(program)?, spec.load_settings(program.chip)?);
        let mut launch = initial_launch.clone();
        let run = emulate(program, &mut launch, &settings, None)?;
        spec.save_buffers(&launch)?;
        let runs =
            vec![ReplayableRun::new("as given", program, &initial_launch, &settings.exec, &run)];
        let tables = StudyReport(&study).build_tables();
        args.views.write_views(&Page { title, tables, runs }, args.json)?;
    }
    Ok(study)
}

fn study_generated_programs(args: &Args, spec: &RunSpec) -> anyhow::Result<Study> {
    ensure!(
        spec.launch.is_empty(),
        "launch options need a program, because the generated programs have their own inputs"
    );
    let chips = list_sweep_chips(&args.targets.chips, args.all_chips);
    let progress = ProgressBar::new(chips.len() as u64);
    let chips = progress.wrap_iter(chips.into_iter());
    let pool = limits::build_thread_pool(spec.exec.threads)?;
    let study = pool.install(|| Study::from_sweeps(chips, spec, !args.no_sensitivity))?;
    progress.finish_and_clear();
    let title = "Workarounds on generated nests".to_owned();
    let tables = StudyReport(&study).build_tables();
    args.views.write_views(&Page { title, tables, runs: Vec::new() }, args.json)?;
    Ok(study)
}
