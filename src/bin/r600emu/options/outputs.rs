//! Checks the paths of output options before a command does any work.

use std::path::{Path, PathBuf};

use r600emu::files::{OutputError, OutputGuard};
use r600emu::launch_spec::RunSpec;
use r600emu::selection::ProgramSelector;

use super::views::ViewOptions;

/// Checks `--save` and `--html` against `program_paths` and the files that `selector` and `spec`
/// read. Returns the guard, with which the command checks its other outputs.
pub fn check_run_outputs(
    program_paths: impl IntoIterator<Item: AsRef<Path>>,
    selector: &ProgramSelector,
    spec: &RunSpec,
    views: &ViewOptions,
) -> anyhow::Result<OutputGuard> {
    let mut guard = create_run_guard(program_paths, selector, spec)?;
    check_outputs(&mut guard, &[("--html", &views.html)])?;
    Ok(guard)
}

/// Like [`check_run_outputs`], for a command without views.
pub fn create_run_guard(
    program_paths: impl IntoIterator<Item: AsRef<Path>>,
    selector: &ProgramSelector,
    spec: &RunSpec,
) -> anyhow::Result<OutputGuard> {
    let mut guard = OutputGuard::default();
    guard.add_inputs(program_paths);
    guard.add_inputs(&selector.options.toolchain.llc);
    guard.add_inputs(&spec.timing_config);
    // `--save N` may update the file from which argument N is read.
    for (index, path) in spec.launch.list_argument_paths() {
        guard.add_updatable_input(path, &format!("--save {index}"));
    }
    guard.add_inputs(spec.launch.list_other_paths());
    for saved in &spec.saved_buffers {
        spec.check_buffer_index(saved.index)?;
        guard.check_output(&format!("--save {}", saved.index), &saved.value)?;
    }
    Ok(guard)
}

/// Checks each path in `outputs` that is present. Each entry starts with the name of its option.
pub fn check_outputs(
    guard: &mut OutputGuard,
    outputs: &[(&str, &Option<PathBuf>)],
) -> Result<(), OutputError> {
    for (option, path) in outputs {
        if let Some(path) = path {
            guard.check_output(option, path)?;
        }
    }
    Ok(())
}
