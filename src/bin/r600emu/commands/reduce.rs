//! `r600emu reduce`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use indicatif::ProgressBar;
use r600emu::expectations::ExpectedFailures;
use r600emu::file_diff::DiffInput;
use r600emu::labels::format_count;
use r600emu::reduce::{Monitor, reduce_source};
use r600emu::report::reduce::ReduceReport;
use r600emu::toolchain::Language;
use r600emu::{discover, files};

use crate::options::diff::ComparisonOptions;
use crate::options::outputs::create_run_guard;
use crate::options::parse_seconds;
use crate::status::Status;
use crate::{limits, output, signals};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// A .ll, .cl, .vert, .frag, .comp or .shader_test file that fails `diff`
    #[arg(value_name = "SRC")]
    path: PathBuf,
    /// The reduced file. OpenCL C is reduced as source if this ends in .cl, and otherwise as IR
    #[arg(short, long = "output", value_name = "OUT")]
    output_path: PathBuf,
    /// Stop after this duration, as on Ctrl-C, and write the smallest source so far
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time: Option<Duration>,
    #[command(flatten)]
    pub(super) comparison: ComparisonOptions,
}

struct ProgressMonitor {
    spinner: ProgressBar,
    start: Instant,
    timeout: Option<Duration>,
}

impl Monitor for ProgressMonitor {
    fn report_progress(&self, candidate_count: usize, size: usize) {
        self.spinner.set_message(format!(
            "size {size} after {}",
            format_count(candidate_count, "candidate")
        ));
    }

    fn should_stop(&self) -> bool {
        signals::get_interrupt_count() > 0
            || self.timeout.is_some_and(|timeout| self.start.elapsed() >= timeout)
    }
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let (options, comparator) = (args.comparison.to_options(), args.comparison.to_comparator());
    ensure!(!args.path.is_dir(), "{} is a directory; `reduce` takes one file", args.path.display());
    ensure!(
        args.comparison.against.as_ref().is_none_or(|path| *path == args.path),
        "both builds must come from the source that is reduced, so --against must be the same path as SRC"
    );
    ensure!(options.run.saved_buffers.is_empty(), "--save does not apply to `reduce`");
    let mut guard = create_run_guard([&args.path], &options.selector, &options.run)?;
    guard.add_inputs(args.comparison.iter_input_paths());
    guard.check_program_output("-o", &args.output_path)?;

    let corpus = args.comparison.plan_corpus(std::slice::from_ref(&args.path))?;
    let mut input =
        corpus.jobs.iter().flat_map(|job| &job.input).next().context("there is no source")?;
    check_output_language(input, &args.output_path)?;
    let monitor = ProgressMonitor {
        spinner: ProgressBar::new_spinner(),
        start: Instant::now(),
        timeout: args.time,
    };
    let reduction = limits::build_thread_pool(options.run.exec.threads)?.install(|| {
        if corpus.jobs.len() > 1 {
            let results =
                corpus.run_jobs(&comparator, &ExpectedFailures::default(), None, || {})?;
            input = corpus.find_worst_failure(&results).map_or(input, |(input, _)| input);
        }
        let keeps_language = Language::of_path(&args.output_path) == Some(Language::OpenCl);
        reduce_source(&comparator, input, keeps_language, &monitor)
    });
    monitor.spinner.finish_and_clear();
    let reduction = reduction?;
    files::write_atomically(&args.output_path, |out| out.write_all(reduction.text.as_bytes()))?;
    let report = ReduceReport { reduction: &reduction, output_path: &args.output_path };
    output::print_report(&report, args.comparison.verdict.json)?;
    Ok(Status::Success)
}

/// Fails if the extension of `output_path` would make `diff` read the result as another language.
fn check_output_language(input: &DiffInput, output_path: &Path) -> anyhow::Result<()> {
    let [input_extension, extension] = [&input.path, output_path].map(files::get_extension);
    let is_compatible = match Language::of_path(output_path) {
        Some(Language::Ir) => !input.is_glsl(),
        Some(language) => input.to_source().is_some_and(|source| source.language == language),
        None => !discover::is_shader_file(output_path) || extension == input_extension,
    };
    ensure!(
        is_compatible,
        "a .{input_extension} file cannot be reduced to a .{extension} file; change the extension of -o"
    );
    Ok(())
}
