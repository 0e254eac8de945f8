//! Shaders: Mesa's logs, the Wii U's files, and the fixed-function hardware around each stage.

mod defaults;
mod geometry;
mod gradients;
mod gsh;
mod images;
mod ktx;
mod llvm;
mod mesa_bindings;
mod mesa_cases;
mod mesa_logs;
mod sampling_paths;
mod stages;
mod texture_kinds;
mod textures;
mod vertex_formats;

use std::path::{Path, PathBuf};

use r600emu::chip::Chip;
use r600emu::exec::{self, Outcome, RunError};
use r600emu::launch::{Launch, Work};
use r600emu::program::Program;

/// Returns the path of the fixture `name`. Those in `mesa/` are outside `tests/data`, at the path
/// that the manual's commands use.
fn get_fixture_path(name: &str) -> PathBuf {
    let directory = if name.starts_with("mesa/") { "tests/shaders" } else { "tests/data/shaders" };
    Path::new(directory).join(name)
}

fn read_text(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// Loads the last program of the Mesa log at `path`, for the chip that starts its file name.
fn load_dump(path: &Path) -> Program {
    let chip = path.file_name().unwrap().to_str().unwrap().split('.').next().unwrap();
    let program = r600emu::load::mesa::read(&read_text(path)).unwrap().pop().unwrap();
    Program { chip: Chip::named(chip).unwrap(), ..program }
}

/// Loads the program `program_name` from the log `log_name` in `logs/`.
fn load_program(log_name: &str, program_name: &str) -> Program {
    let container =
        r600emu::load::open(&get_fixture_path("logs").join(log_name), &Default::default());
    container.unwrap().into_program(Some(program_name)).unwrap()
}

fn try_run_shader(program: &Program, launch: &mut Launch) -> Result<Outcome, RunError> {
    let options = exec::Options { threads: 1, ..exec::Options::default() };
    exec::run(program, launch, &options, exec::Hooks::default())
}

/// Runs `program` and asserts that it has no errors.
fn run_shader(program: &Program, mut launch: Launch) -> Outcome {
    let outcome = try_run_shader(program, &mut launch).unwrap();
    assert!(!outcome.findings.iter().any(|finding| finding.is_error()), "{:?}", outcome.findings);
    outcome
}

fn create_grid_launch(width: u32, height: u32) -> Launch {
    Launch { work: Work::Grid { width, height }, ..Launch::default() }
}

fn to_bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

/// Returns the export `target` as floats. Panics if a lane is killed.
fn get_float_export(outcome: &Outcome, target: &str) -> Vec<[f32; 4]> {
    outcome.exports[target].iter().map(|lane| lane.unwrap().map(f32::from_bits)).collect()
}
