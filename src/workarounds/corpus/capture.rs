//! Measures the shaders of a capture on the draws and dispatches that it recorded.

use std::path::Path;

use super::{ProgramCosts, ProgramResult, RunCost, SkipReason, Strategy, lay_out_all_strategies};
use crate::capture::CaptureReader;
use crate::chip::Chip;
use crate::device::{Device, DeviceOptions, replay_capture};
use crate::labels::format_program_label;
use crate::launch_spec::RunSpec;
use crate::pipeline::Shader;
use crate::selection::ProgramSelector;
use crate::{files, load};

/// The results of one replay.
struct Replay {
    shaders: Vec<Shader>,
    /// The first submission that wrote other values than it did when it was recorded.
    first_difference: Option<u64>,
}

/// Replays the capture at `path` as it is, and once for each distinct set of layouts.
pub fn measure_capture(
    path: &Path,
    selector: &ProgramSelector,
    spec: &RunSpec,
) -> Result<Vec<ProgramResult>, SkipReason> {
    let recorded_chip = CaptureReader::new(files::open_file(path)?)?.chip;
    let chip = selector.options.chip.unwrap_or(recorded_chip);
    if chip.isa != recorded_chip.isa {
        return Err(load::Mistake::WrongChip { code: recorded_chip.isa, chip }.into());
    }
    let options = DeviceOptions {
        settings: spec.load_settings(chip)?,
        last_draw: selector.draw,
        ..DeviceOptions::default()
    };
    let mut replays = vec![replay_file(path, chip, options.clone())?];
    let layouts: Vec<_> =
        replays[0].shaders.iter().map(|shader| lay_out_all_strategies(&shader.program)).collect();

    let mut replay_indices = Vec::new();
    for (strategy_index, strategy) in Strategy::iter_all().enumerate() {
        let has_same_layouts = |replay: &Replay| {
            replay.shaders.iter().zip(&layouts).all(|(shader, layouts)| {
                layouts
                    .as_ref()
                    .map_or(true, |layouts| layouts[strategy_index].program == shader.program)
            })
        };
        replay_indices.push(replays.iter().position(has_same_layouts).unwrap_or(replays.len()));
        if replay_indices[strategy_index] == replays.len() {
            let options =
                DeviceOptions { finalizer: Some(strategy.to_options()), ..options.clone() };
            replays.push(replay_file(path, chip, options)?);
        }
    }

    let original = &replays[0];
    if replays.iter().any(|replay| replay.shaders.len() != original.shaders.len()) {
        return Err("the replays bind different numbers of shaders".into());
    }
    let get_cost = |replay: &Replay, index: usize| RunCost {
        cf_instructions: replay.shaders[index].cf_run_count,
        wavefronts: replay.shaders[index].occupancy.map(|occupancy| occupancy.wavefronts),
        cycles: replay.shaders[index].cycles,
        same_results: replay.first_difference == original.first_difference,
    };
    let shaders = original.shaders.iter().zip(layouts).enumerate();
    let shaders = shaders.filter(|(_, (shader, _))| is_selected(shader, selector));
    let results = shaders.map(|(index, (shader, layouts))| {
        let costs: Vec<_> =
            replay_indices.iter().map(|&replay| get_cost(&replays[replay], index)).collect();
        let wavefronts_per_draw = shader.wavefront_count / shader.draws.len() as u64;
        let result = layouts.map(|layouts| {
            ProgramCosts::new(
                &shader.program,
                &layouts,
                &costs,
                wavefronts_per_draw,
                &options.settings,
            )
        });
        (
            format_program_label(&load::origin(path), &shader.program),
            result.map_err(SkipReason::from),
        )
    });
    Ok(results.collect())
}

/// A fetch shader is part of the cost of its caller, so it has no wavefronts of its own.
fn is_selected(shader: &Shader, selector: &ProgramSelector) -> bool {
    shader.wavefront_count > 0
        && selector.options.stage.is_none_or(|stage| shader.program.stage == Some(stage))
}

fn replay_file(
    path: &Path,
    chip: &'static Chip,
    options: DeviceOptions,
) -> Result<Replay, SkipReason> {
    let mut device = Device::new(chip, options);
    let first_difference =
        replay_capture(&mut CaptureReader::new(files::open_file(path)?)?, &mut device)?;
    match device.get_refusals().list_messages().into_iter().next() {
        Some(message) => Err(message.into()),
        None => Ok(Replay { shaders: device.take_results().shaders, first_difference }),
    }
}
