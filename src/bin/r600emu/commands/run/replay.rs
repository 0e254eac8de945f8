//! `r600emu run` on a capture.

use std::io::Read;

use anyhow::{Context, bail, ensure};
use r600emu::analysis::ReplayableRun;
use r600emu::capture::CaptureReader;
use r600emu::device::{Device, DeviceOptions, replay_capture};
use r600emu::launch_spec::RunSpec;
use r600emu::load::{self, Mistake};
use r600emu::program::{HardwareStage, Stage};
use r600emu::report::html::Page;
use r600emu::report::session::SessionReport;
use r600emu::selection::ProgramSelector;
use r600emu::{files, graphics};

use super::args::Args;
use crate::output;
use crate::status::Status;

/// Replays the capture in `input`, up to the selected draw if there is one.
pub fn replay_file(
    args: &Args,
    input: impl Read,
    selector: &ProgramSelector,
    spec: &RunSpec,
) -> anyhow::Result<Status> {
    check_replay_options(args, selector, spec)?;
    let origin = load::origin(&args.path);
    let mut reader = CaptureReader::new(input).context(origin.clone())?;
    let chip = selector.options.chip.unwrap_or(reader.chip);
    if chip.isa != reader.chip.isa {
        bail!(Mistake::WrongChip { code: reader.chip.isa, chip });
    }
    let mut settings = spec.load_settings(chip)?;
    // A replay reports what the recorded session did, unless the user requests more.
    settings.exec.sanitizers = spec.sanitizers.unwrap_or_default();
    let options = DeviceOptions {
        settings,
        stack_size: selector.options.stack_size,
        last_draw: selector.draw,
        keeps_picture: args.image.png.is_some(),
        ..DeviceOptions::default()
    };
    let mut device = Device::new(chip, options);
    let first_difference = replay_capture(&mut reader, &mut device).context(origin.clone())?;
    if let Some(draw) = selector.draw {
        ProgramSelector::check_draw_index(draw, device.get_counts().count_launches())?;
    }
    if let Some(submission) = first_difference {
        device.add_note(format!(
            "the buffers differ from those of the recorded run, first after submission {submission}"
        ));
    }

    if let Some(path) = &args.image.png {
        let picture = device
            .get_picture()
            .context("no draw wrote to a colour buffer, so there is no picture")?;
        files::write_atomically(path, |out| {
            graphics::write_png(out, picture.width, &picture.pixels, args.image.png_alpha)
        })?;
    }
    if let Some(draw) = selector.draw.filter(|_| args.views.is_requested()) {
        write_views(args, &device, &format!("{origin}, draw {draw}"), selector.options.stage)?;
    }
    let mut report = SessionReport::new(&device, args.verdict.findings.denies_warnings());
    report.buffers_match = selector.draw.is_none().then_some(first_difference.is_none());
    output::print_report(&report, args.verdict.json)?;
    output::require_no_refusals(device.get_refusals())?;
    Ok(Status::from_failure(report.has_errors()))
}

fn check_replay_options(
    args: &Args,
    selector: &ProgramSelector,
    spec: &RunSpec,
) -> anyhow::Result<()> {
    let has_inputs = !spec.launch.is_empty() || !spec.saved_buffers.is_empty();
    ensure!(
        !has_inputs && args.trace.is_none() && !args.profile,
        "a replay takes its inputs from the capture, and has no --trace or --profile; to run one shader alone, choose it with --program"
    );
    ensure!(
        selector.draw.is_some() || !args.views.is_requested(),
        "--steps, --watch and --html show one draw of a capture; choose it with --draw N"
    );
    Ok(())
}

/// Shows the shader of `stage` in the last draw. The default is the stage with a finding, or else the last
/// stage that ran.
fn write_views(
    args: &Args,
    device: &Device,
    title: &str,
    stage: Option<Stage>,
) -> anyhow::Result<()> {
    let get_program = |index: usize| &device.get_shaders()[index].program;
    let launches = device.get_observed_launches().iter();
    let launches = launches
        .filter(|launch| stage.is_none() || get_program(launch.shader_index).stage == stage);
    let launch = launches.max_by_key(|launch| {
        let is_copy_shader =
            get_program(launch.shader_index).shader.hardware_stage == Some(HardwareStage::Copy);
        (launch.run.has_errors(), !launch.run.findings.is_empty(), !is_copy_shader)
    });
    let launch = launch.with_context(|| {
        format!(
            "{title} ran no {}shader",
            stage.map(|stage| format!("{stage} ")).unwrap_or_default()
        )
    })?;
    let program = get_program(launch.shader_index);
    let label = format!(
        "{} {}",
        program.stage.unwrap_or(Stage::Pixel),
        program.name.as_deref().unwrap_or_default()
    );
    let runs = vec![ReplayableRun::new(
        &label,
        program,
        &launch.launch,
        &device.get_options().settings.exec,
        &launch.run,
    )];
    args.views
        .write_views(&Page { title: title.into(), tables: Vec::new(), runs }, args.verdict.json)
}
