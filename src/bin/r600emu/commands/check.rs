//! `r600emu check`.

use std::path::PathBuf;

use anyhow::ensure;
use r600emu::discover::find_program_files;
use r600emu::files::OutputGuard;
use r600emu::labels::format_count;
use r600emu::report::check::{CheckOptions, CheckReport, TextFilter};

use crate::options::expectations::ExpectationOptions;
use crate::options::program::{PROG_HELP, ProgramOptions};
use crate::options::verdict::VerdictOptions;
use crate::status::Status;
use crate::{hints, limits, output};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PROG", required = true)]
    #[arg(help = format!("{PROG_HELP}; or a directory of such files"))]
    paths: Vec<PathBuf>,
    /// Omit the programs that have no findings
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    program: ProgramOptions,
    #[command(flatten)]
    pub(super) verdict: VerdictOptions,
    #[command(flatten)]
    expectations: ExpectationOptions,
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let files = find_program_files(&args.paths)?;
    let (selector, mut guard) = (args.program.to_selector(), OutputGuard::default());
    guard.add_inputs(files.paths.iter().chain(&selector.options.toolchain.llc));
    let expected = args.expectations.load_expected(&mut guard)?;
    let options = CheckOptions {
        selector,
        expected: args.expectations.expect.as_ref().map(|_| expected),
        rule: args.verdict.findings.rule,
        denies_warnings: args.verdict.findings.denies_warnings(),
        text_filter: match (args.verdict.json, args.quiet) {
            (true, _) => TextFilter::None,
            (false, true) => TextFilter::WithFindings,
            (false, false) => TextFilter::All,
        },
        format_error: hints::format_error,
    };
    let check_files = || CheckReport::from_files(&files, &args.paths, &options);
    let report = match files.paths.len() {
        1 => check_files()?,
        _ => limits::build_thread_pool(0)?.install(check_files)?,
    };
    output::print_notes(&report.load_notes);
    output::print_report(&report, args.verdict.json)?;
    args.expectations.write_results(&report.files)?;
    ensure!(
        report.load_errors.is_empty(),
        "{} could not be checked:\n{}",
        format_count(report.load_errors.len(), "file"),
        report.load_errors.join("\n")
    );
    Ok(Status::from_failure(report.count_unexpected() > 0))
}
