//! `r600emu diff`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use r600emu::bisect::{self, Bisection};
use r600emu::corpus::{Corpus, JobResult};
use r600emu::file_diff::Comparator;
use r600emu::files;
use r600emu::launch_spec::InputDirectory;
use r600emu::report::diff::DiffReport;
use r600emu::shard::Shard;

use crate::options::diff::ComparisonOptions;
use crate::options::expectations::ExpectationOptions;
use crate::options::outputs::check_run_outputs;
use crate::options::views::ViewOptions;
use crate::status::Status;
use crate::{limits, output};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Args {
    /// .ll, .cl, .vert, .frag, .comp and .shader_test files, or directories of them; any program if
    /// --against is given; - is standard input
    #[arg(value_name = "SRC", required = true)]
    paths: Vec<PathBuf>,
    /// Find the first LLVM pass that causes the most severe failure
    #[arg(long)]
    bisect: bool,
    /// Run only shard I of N, counting from either 0 or 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Write the inputs of the reported launch to this directory, for use with `run`
    #[arg(long, value_name = "DIR")]
    save_inputs: Option<PathBuf>,
    #[command(flatten)]
    pub(super) comparison: ComparisonOptions,
    #[command(flatten)]
    expectations: ExpectationOptions,
    #[command(flatten)]
    views: ViewOptions,
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let (options, comparator) = (args.comparison.to_options(), args.comparison.to_comparator());
    let mut corpus = args.comparison.plan_corpus(&args.paths)?;
    let input_paths =
        corpus.jobs.iter().map(|job| &job.path).chain(args.comparison.iter_input_paths());
    let mut guard = check_run_outputs(input_paths, &options.selector, &options.run, &args.views)?;
    let expected = args.expectations.load_expected(&mut guard)?;
    args.save_inputs.as_deref().map(files::check_output_directory).transpose()?;
    let saves_launch = args.save_inputs.is_some() || !options.run.saved_buffers.is_empty();
    ensure!(
        corpus.is_single_file || !(args.views.is_requested() || args.bisect || saves_launch),
        "--steps, --html, --bisect, --save and --save-inputs apply to one file, not to a corpus"
    );
    for input in corpus.jobs.iter().flat_map(|job| &job.input).filter(|_| args.bisect) {
        bisect::require_source(input)?;
    }
    args.shard.into_iter().for_each(|shard| corpus.retain_shard(shard));
    if saves_launch && corpus.jobs.len() > 1 {
        output::print_notes([
            "only the results of the first chip are saved; select another with --chip",
        ]);
        let later_inputs = corpus.jobs[1..].iter_mut().flat_map(|job| &mut job.input);
        later_inputs.for_each(|input| input.options.run.saved_buffers.clear());
    }

    let input_directory = args.save_inputs.as_deref().map(|path| InputDirectory {
        path,
        guard,
        label: "--save-inputs",
    });
    let progress = output::create_progress_bar(corpus.jobs.len(), corpus.jobs.len() > 1)?;
    let run_jobs =
        || corpus.run_jobs(&comparator, &expected, input_directory.as_ref(), || progress.inc(1));
    let results = match corpus.jobs.len() {
        ..=1 => run_jobs(),
        _ => limits::build_thread_pool(options.run.exec.threads)?.install(run_jobs),
    };
    progress.finish_and_clear();
    let results = results?;

    let report = DiffReport {
        jobs: &results,
        is_single_file: corpus.is_single_file,
        skipped_count: corpus.skipped_count,
        has_expectations: args.expectations.expect.is_some(),
        bisection: args
            .bisect
            .then(|| bisect_worst_failure(&comparator, &corpus, &results))
            .transpose()?,
    };
    let verdict = report.find_verdict().context(
        "no program was tested, because no file or shard has a kernel or shader for these chips",
    )?;
    let prints_json = args.comparison.verdict.json;
    if let Some(page) = args.views.is_requested().then(|| report.to_page()).flatten() {
        args.views.write_views(&page, prints_json)?;
    }
    output::print_report(&report, prints_json)?;
    args.expectations
        .write_results(&results.iter().map(|result| result.file.clone()).collect::<Vec<_>>())?;
    Ok(match report.has_expectations {
        true => Status::from_failure(report.count_unexpected() > 0),
        false => Status::from_verdict(verdict),
    })
}

fn bisect_worst_failure(
    comparator: &Comparator,
    corpus: &Corpus,
    results: &[JobResult],
) -> anyhow::Result<Option<Bisection>> {
    let Some((input, failure)) = corpus.find_worst_failure(results) else { return Ok(None) };
    Ok(Some(bisect::bisect_failure(comparator, input, failure)?))
}
