//! `r600emu exec`.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use r600emu::capture::CaptureWriter;
use r600emu::chip::Chip;
use r600emu::device::{Device, DeviceOptions};
use r600emu::files::{self, OutputGuard};
use r600emu::launch_spec::RunSpec;
use r600emu::report::Report;
use r600emu::report::session::SessionReport;
use r600emu::virtual_gpu::{CommandOptions, CommandResult, Environment, Termination};

use crate::options::engine::EngineOptions;
use crate::options::mesa::MesaOptions;
use crate::options::optimizer::OptimizerOptions;
use crate::options::outputs::check_outputs;
use crate::options::timing::TimingOptions;
use crate::options::verdict::FindingOptions;
use crate::output;
use crate::status::Status;

#[derive(clap::Args)]
pub struct Args {
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    /// Mesa's name for the chip
    #[arg(long, value_name = "NAME", default_value = "cypress")]
    chip: &'static Chip,
    #[command(flatten)]
    mesa: MesaOptions,
    #[command(flatten)]
    optimizer: OptimizerOptions,
    /// Save the command streams and their buffers, which `run` replays without Mesa
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
    /// Write the results as a JSON document
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    findings: FindingOptions,
    #[command(flatten, next_help_heading = "Engine")]
    engine: EngineOptions,
    #[command(flatten)]
    timing: TimingOptions,
}

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let spec = args.engine.to_run_spec(&args.timing, args.findings.rule);
    check_exec_outputs(args, &spec)?;
    let options = DeviceOptions {
        settings: spec.load_settings(args.chip)?,
        finalizer: args.optimizer.to_finalize_options(),
        ..DeviceOptions::default()
    };
    let mut device = Device::new(args.chip, options);
    let environment = Environment::new(args.mesa.find_mesa()?, &[])?;
    let mut command = environment.build_command(&args.command[0])?;
    command.args(&args.command[1..]);

    let CommandResult { termination, has_used_device } = match &args.capture {
        None => environment.run_command(&mut command, &mut device, CommandOptions::default())?,
        Some(path) => files::write_atomically(path, |out| {
            let mut capture = CaptureWriter::new(out, args.chip)?;
            let options = CommandOptions { capture: Some(&mut capture), timeout: None };
            let result = environment
                .run_command(&mut command, &mut device, options)
                .map_err(io::Error::other)?;
            capture.finish_capture().map(|_| result)
        })?,
    };
    if !has_used_device {
        device.add_note("the command did not use the virtual GPU; it must create its context with EGL, without a window".into());
    }
    if termination != Termination::Status(0) {
        device.add_note(format!("the command {termination}"));
    }
    let mut report = SessionReport::new(&device, args.findings.denies_warnings());
    report.command = Some(termination);
    if let Some(path) = &args.report {
        files::write_atomically(path, |out| {
            serde_json::to_writer(&mut *out, &report)?;
            writeln!(out)
        })?;
    }
    output::write_stderr(|out| report.write_text(out))?;
    output::require_no_refusals(device.get_refusals())?;
    Ok(match termination {
        _ if report.has_errors() => Status::Failure,
        Termination::Status(status) => Status::Inherited(status),
        Termination::Signal(signal) => Status::Inherited(signal.wrapping_add(128)),
        Termination::Timeout => Status::Error,
    })
}

/// Any word of the command may name a file that it reads.
fn check_exec_outputs(args: &Args, spec: &RunSpec) -> anyhow::Result<()> {
    let mut guard = OutputGuard::default();
    guard.add_inputs(args.command.iter().filter(|word| *word != "-"));
    guard.add_inputs(&spec.timing_config);
    Ok(check_outputs(&mut guard, &[("--capture", &args.capture), ("--report", &args.report)])?)
}
