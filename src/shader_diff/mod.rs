//! Differential testing of GLSL: compares Mesa's r600 driver with llvmpipe, or with another build.
//!
//! A `.shader_test` with probes is its own test (`scripted`). Any other shader runs on generated
//! inputs (`generated`):
//!
//! 1. `plan` finds the shader's interface by reflection, and `companion` adds a vertex shader.
//! 2. `harness` runs it on one driver, with the values of `inputs`.
//! 3. If results differ, `assessment` runs the source that `instrument` has rewritten, to find the
//!    results that are undefined and the rounding error of the others.

mod assessment;
mod companion;
mod definedness;
mod generated;
mod harness;
mod inputs;
mod instrument;
mod output;
mod plan;
mod result;
mod runner;
mod scripted;
mod settings;

pub use result::{BuildResult, ShaderDiff, StageResult};
pub use runner::{ShaderDiffError, compare_file, is_file_defined};
pub use settings::DiffSettings;
