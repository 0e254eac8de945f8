//! `r600emu run`.

mod args;
mod replay;

use anyhow::ensure;
pub use args::Args;
use args::TRACED_WAVEFRONT_COUNT;
use r600emu::analysis::ReplayableRun;
use r600emu::capture::is_capture_file;
use r600emu::emulate::emulate;
use r600emu::exec::SanitizerMode;
use r600emu::report::findings::promote_warnings;
use r600emu::report::html::Page;
use r600emu::report::run::RunReport;
use r600emu::report::run_files::{save_image, save_timeline};
use r600emu::timing::TimelineWindow;
use r600emu::{files, load};

use crate::options::outputs::{check_outputs, check_run_outputs};
use crate::output;
use crate::status::Status;

pub fn run_command(args: &Args) -> anyhow::Result<Status> {
    let selector = args.program.to_selector();
    let mut spec = args.launch.to_run_spec(&args.timing, args.verdict.findings.rule);
    spec.exec.sanitizers = SanitizerMode::SmallLaunches;
    let mut guard = check_run_outputs([&args.path], &selector, &spec, &args.views)?;
    check_outputs(&mut guard, &[("--trace", &args.trace), ("--png", &args.image.png)])?;
    if selector.program.is_none() && is_capture_file(&args.path) {
        return replay::replay_file(args, files::open_file(&args.path)?, &selector, &spec);
    }
    ensure!(
        args.image.png.is_none() || spec.launch.graphics.grid.is_some(),
        "--png requires --grid WxH, or a capture"
    );

    let program = selector.load_program(&args.path)?;
    let mut launch = spec.load_launch(&program)?;
    let mut settings = spec.load_settings(program.chip)?;
    let window = TimelineWindow {
        first: args.trace_from,
        count: TRACED_WAVEFRONT_COUNT,
        steps: args.trace_steps as usize,
    };
    if let Some(config) = &mut settings.timing {
        config.timeline = args.trace.is_some().then_some(window);
    }
    let initial_launch = args.views.is_requested().then(|| launch.clone());
    let mut run = emulate(&program, &mut launch, &settings, None)?;
    if args.verdict.findings.denies_warnings() {
        promote_warnings(&mut run.findings);
    }

    spec.save_buffers(&launch)?;
    if let Some(path) = &args.image.png {
        save_image(path, launch.work, &run.outcome, args.image.png_alpha)?;
    }
    if let Some(path) = &args.trace {
        save_timeline(path, &program, &mut run, window)?;
    }
    let origin = load::origin(&args.path);
    if let Some(launch) = &initial_launch {
        let runs = vec![ReplayableRun::new("", &program, launch, &settings.exec, &run)];
        let page = Page { title: origin.clone(), tables: Vec::new(), runs };
        args.views.write_views(&page, args.verdict.json)?;
    }
    let report = RunReport {
        origin: &origin,
        program: &program,
        spec: &spec,
        launch: &launch,
        run: &run,
        includes_exports: args.verdict.json || args.image.png.is_none(),
        includes_profile: args.profile,
    };
    output::print_report(&report, args.verdict.json)?;
    Ok(Status::from_failure(run.has_errors()))
}
