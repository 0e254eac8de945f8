//! `r600emu test`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{bail, ensure};
use r600emu::chip::Chip;
use r600emu::expectations::{ExpectedFailures, FileResult};
use r600emu::files::OutputGuard;
use r600emu::labels::format_count;
use r600emu::piglit::{self, Runner, ShaderTestRunner, TestSuite};
use r600emu::report::piglit::{Compilers, PiglitReport};
use r600emu::shard::Shard;
use r600emu::toolchain::Language;
use rayon::prelude::*;

use crate::options::expectations::ExpectationOptions;
use crate::options::mesa::MesaOptions;
use crate::options::optimizer::OptimizerOptions;
use crate::options::toolchain::ToolchainOptions;
use crate::options::verdict::VerdictOptions;
use crate::status::Status;
use crate::{hints, limits, output};

#[derive(clap::Args)]
pub struct Args {
    /// Test files (.cl, .program_test, .shader_test), or directories of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// LLVM's or Mesa's name for the chip
    #[arg(long, value_name = "NAME", default_value = "cypress")]
    chip: &'static Chip,
    /// The number of files to run in parallel [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Run only shard I of N, counting from either 0 or 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// piglit's shader_runner executable, which runs the .shader_test files
    #[arg(long, value_name = "PATH")]
    shader_runner: Option<PathBuf>,
    #[command(flatten)]
    mesa: MesaOptions,
    #[command(flatten)]
    optimizer: OptimizerOptions,
    /// The timeout of each .shader_test file
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[command(flatten)]
    pub(super) verdict: VerdictOptions,
    #[command(flatten)]
    toolchain: ToolchainOptions,
    #[command(flatten)]
    expectations: ExpectationOptions,
}

/// The runner for each kind of test that the suite contains.
#[derive(Default)]
struct Runners {
    programs: Option<Runner>,
    shaders: Option<ShaderTestRunner>,
    compilers: Compilers,
    expected_paths: Vec<PathBuf>,
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let mut suite = TestSuite::from_paths(&args.paths, args.shard)?;
    if args.shader_runner.is_none() && !suite.shader_tests.is_empty() {
        let files =
            format_count(std::mem::take(&mut suite.shader_tests).len(), ".shader_test file");
        let message = format!(
            "{files} cannot run without piglit's shader_runner; give it with --shader-runner"
        );
        ensure!(suite.count_tests() > 0, message);
        output::print_notes([message]);
    }
    ensure!(suite.count_tests() > 0, "no case was tested, because the shard contains no file");
    let runners = create_runners(args, &suite)?;
    let mut guard = OutputGuard::default();
    guard.add_inputs(suite.iter_input_paths());
    guard.add_inputs(args.toolchain.to_toolchain().llc.iter().chain(&args.shader_runner));
    args.expectations.check_outputs(&mut guard, &runners.expected_paths)?;

    let results = run_with_progress(&runners, &suite, args.threads.unwrap_or(0))?;
    let error_messages: Vec<_> =
        suite.file_errors.iter().map(|error| hints::format_error(error)).collect();
    let report = PiglitReport::new(args.chip, runners.compilers, &results, &error_messages);
    output::print_report(&report, args.verdict.json)?;
    args.expectations.write_results(&results)?;

    ensure!(
        error_messages.is_empty(),
        "{} did not run:\n  {}",
        format_count(error_messages.len(), "test file"),
        error_messages.join("\n  ")
    );
    if let Some(reason) = report.find_reason_if_all_skipped() {
        bail!("no case was tested, because all were skipped; the first one's reason: {reason}");
    }
    if let Some(reason) = report.find_reason_if_only_unsupported() {
        bail!("not every test could run: {reason}");
    }
    Ok(Status::from_failure(report.has_unexpected_results()))
}

fn create_runners(args: &Args, suite: &TestSuite) -> anyhow::Result<Runners> {
    let (chip, findings, mut runners) = (args.chip, &args.verdict.findings, Runners::default());
    let mut load_expected = |compiler, version, chip_name| -> anyhow::Result<_> {
        let Some(path) = &args.expectations.expect else { return Ok(ExpectedFailures::default()) };
        let path = piglit::resolve_expected_path(path, compiler, version, chip_name)?;
        Ok(ExpectedFailures::from_path(runners.expected_paths.push_mut(path))?)
    };
    if !suite.program_tests.is_empty() {
        piglit::check_chip_support(chip)?;
        let toolchain = args.toolchain.to_toolchain();
        runners.compilers.llvm = toolchain.version_for(Language::OpenCl, chip)?;
        let expected = load_expected("llvm", runners.compilers.llvm, chip.llvm_name)?;
        let (rule, denies_warnings) = (findings.rule, findings.denies_warnings());
        let finalizer = args.optimizer.to_finalize_options();
        runners.programs =
            Some(Runner { toolchain, chip, expected, rule, denies_warnings, finalizer });
    }
    if let Some(executable) = args.shader_runner.as_ref().filter(|_| !suite.shader_tests.is_empty())
    {
        let mesa = args.mesa.find_mesa()?;
        let expected = load_expected("mesa", mesa.get_major_version(), chip.name)?;
        runners.compilers.mesa = mesa.version.clone();
        let mut runner = ShaderTestRunner::new(
            executable,
            mesa,
            chip,
            Duration::from_secs(args.timeout.into()),
        )?;
        (runner.expected, runner.rule, runner.denies_warnings) =
            (expected, findings.rule, findings.denies_warnings());
        runner.finalizer = args.optimizer.to_finalize_options();
        runners.shaders = Some(runner);
    }
    Ok(runners)
}

fn run_with_progress(
    runners: &Runners,
    suite: &TestSuite,
    thread_count: usize,
) -> anyhow::Result<Vec<FileResult>> {
    let progress = output::create_progress_bar(suite.count_tests(), true)?;
    // The run times of files differ by a factor of 1000, so each file is a separate task.
    let program_results = suite
        .program_tests
        .par_iter()
        .with_max_len(1)
        .filter_map(|test| Some(runners.programs.as_ref()?.run_file(test)));
    let shader_results = suite
        .shader_tests
        .par_iter()
        .with_max_len(1)
        .filter_map(|test| Some(runners.shaders.as_ref()?.run_file(test)));
    let results = program_results.chain(shader_results).inspect(|_| progress.inc(1));
    let pool = limits::build_thread_pool(thread_count.min(suite.count_tests()))?;
    let results: Result<_, _> = pool.install(|| results.collect());
    progress.finish_and_clear();
    Ok(results?)
}
