//! The `r600emu` command: option parsing, printing and exit statuses.

mod causes;
mod commands;
mod hints;
mod limits;
mod options;
mod output;
mod signals;
mod status;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use clap::{ArgAction, Parser};
use r600emu::report::compiler_failure::CompilerFailureReport;
use status::{STATUS_HELP, Status};
use tracing::Level;

/// Emulates and checks programs for AMD's R600, R700, Evergreen and Cayman GPUs
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = STATUS_HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Log the emulator's internal activity; repeat for more detail
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

fn main() -> ExitCode {
    limits::restart_with_one_arena();
    let cli = Cli::parse();
    initialize_logging(cli.verbose);
    let status = run_cli(&cli).unwrap_or_else(|error| {
        // If standard error is not writable, only the exit status reports the error.
        let _ = writeln!(anstream::stderr(), "error: {}", hints::format_error(error.as_ref()));
        Status::Error
    });
    status.into()
}

fn initialize_logging(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::DEBUG,
        _ => Level::TRACE,
    };
    let subscriber = tracing_subscriber::fmt().with_max_level(level).with_writer(io::stderr);
    // The subscriber would report a failed write with `eprintln!`, which then panics.
    subscriber.log_internal_errors(false).init();
}

/// Runs the subcommand. A compiler failure is reported as a finding instead of as an error.
fn run_cli(cli: &Cli) -> anyhow::Result<Status> {
    signals::install_handlers(cli.command.get_graceful_interrupt_count())
        .context("cannot install the signal handlers")?;
    cli.command.run_command().or_else(|error| {
        let finding = causes::find_compiler_failure(error.as_ref()).ok_or(error)?;
        output::print_report(&CompilerFailureReport(finding), cli.command.prints_json())?;
        Ok(Status::Failure)
    })
}
