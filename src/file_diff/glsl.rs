//! Compares GLSL, which Mesa compiles.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use super::outcome::ProgramOutcome;
use super::{DiffInput, FileDiffError};
use crate::chip::Chip;
use crate::device::DeviceOptions;
use crate::difftest::Verdict;
use crate::exec::SanitizerMode;
use crate::opengl::{DEFAULT_TIMEOUT, DriverConfig, VERBOSE_FLAGS};
use crate::program::{Convention, Program, Stage};
use crate::shader_diff::{self, BuildResult, DiffSettings, ShaderDiff};
use crate::triage::{Compilation, annotate_findings};
use crate::virtual_gpu::{Environment, Mesa};
use crate::{asm, files, load};

/// The default limit on the CF instructions of a wavefront. Generated inputs often make a loop endless.
const DEFAULT_MAX_STEPS: u64 = 2_000_000;

/// Selects the builds of Mesa, which are located when the first file needs them.
pub struct MesaBuilds {
    /// The library directory of the build under test. Defaults to the installed Mesa.
    pub directory: Option<PathBuf>,
    /// The library directory of the build to compare with, instead of llvmpipe.
    pub baseline_directory: Option<PathBuf>,
    /// The chip of that build. Defaults to the chip of the build under test.
    pub baseline_chip: Option<&'static Chip>,
    /// The time after which an OpenGL call that has not returned is a hang.
    pub timeout: Duration,
    environments: OnceLock<Vec<Environment>>,
}

/// The results of the differential test of one file of GLSL.
pub struct GlslDiff {
    /// The file.
    pub path: PathBuf,
    /// The result for each program.
    pub diffs: Vec<ShaderDiff>,
    /// The notes that apply to the whole file.
    pub notes: Vec<String>,
}

impl MesaBuilds {
    /// Selects the Mesa in `directory` for comparison with llvmpipe.
    pub fn new(directory: Option<PathBuf>) -> Self {
        Self {
            directory,
            baseline_directory: None,
            baseline_chip: None,
            timeout: DEFAULT_TIMEOUT,
            environments: OnceLock::new(),
        }
    }

    fn get_environments(&self) -> Result<&[Environment], FileDiffError> {
        if let Some(environments) = self.environments.get() {
            return Ok(environments);
        }
        let baseline = self.baseline_directory.as_deref().map(Some);
        let directories = [self.directory.as_deref()].into_iter().chain(baseline);
        let environments =
            directories.map(|path| Environment::new(Mesa::find_libraries(path)?, &[]));
        let environments = environments.collect::<Result<_, _>>()?;
        Ok(self.environments.get_or_init(|| environments))
    }

    fn build_settings(
        &self,
        input: &DiffInput,
        is_log_only: bool,
    ) -> Result<DiffSettings<'_>, FileDiffError> {
        let (options, chip, mut builds) = (&input.options, input.choose_chip(), Vec::new());
        let debug_flags = if is_log_only { VERBOSE_FLAGS } else { "" };
        let chips = [chip, self.baseline_chip.unwrap_or(chip)];
        for (environment, chip) in self.get_environments()?.iter().zip(chips) {
            let mut settings = options.run.load_settings(chip)?;
            settings.exec.max_steps = options.run.max_steps.unwrap_or(DEFAULT_MAX_STEPS);
            settings.exec.sanitizers = options.run.sanitizers.unwrap_or(SanitizerMode::Always);
            let stack_size = options.selector.options.stack_size;
            let device = DeviceOptions { settings, stack_size, ..DeviceOptions::default() };
            builds.push(DriverConfig {
                environment,
                chip,
                device,
                debug_flags,
                timeout: self.timeout,
            });
        }
        Ok(DiffSettings {
            builds,
            seed: options.run.seed.unwrap_or(0),
            ulps: options.ulps,
            denies_warnings: options.denies_warnings,
            trusts_probes: options.trusts_probes,
            max_attempt_count: if is_log_only { Some(1) } else { options.max_attempt_count },
            is_log_only,
        })
    }

    fn run_comparison(
        &self,
        input: &DiffInput,
        is_log_only: bool,
    ) -> Result<Vec<ShaderDiff>, FileDiffError> {
        let (stage, settings) =
            (input.options.selector.options.stage, self.build_settings(input, is_log_only)?);
        shader_diff::compare_file(&input.path, &input.bytes, stage, &settings)
            .map_err(|error| FileDiffError::Shader(load::origin(&input.path), error))
    }

    pub(super) fn compare_glsl(&self, input: &DiffInput) -> Result<GlslDiff, FileDiffError> {
        let options = &input.options;
        let has_inputs = !options.run.launch.is_empty() || options.selector.program.is_some();
        (!has_inputs).ok_or(FileDiffError::InputsOfGlsl)?;
        let mut diffs = self.run_comparison(input, false)?;
        let temps_directory = input.get_toolchain().temps_directory.as_deref();
        // NIR would bury Mesa's error messages, so only a second run prints it.
        let needs_nir =
            |diff: &ShaderDiff| matches!(diff.verdict, Verdict::Mismatch | Verdict::IllegalProgram);
        let verbose_diffs = match temps_directory.is_some() || diffs.iter().any(needs_nir) {
            true => self.run_comparison(input, true)?,
            false => Vec::new(),
        };
        for (diff_index, diff) in diffs.iter_mut().enumerate() {
            for (build_index, build) in diff.builds.iter_mut().enumerate() {
                let nir = verbose_diffs.get(diff_index).map(|diff| &*diff.builds[build_index].log);
                annotate_build(build, nir);
                if let Some(parent) = temps_directory {
                    save_temps(parent, &input.path, build, nir.unwrap_or_default())?;
                }
            }
        }
        Ok(GlslDiff { path: input.path.clone(), diffs, notes: input.notes.clone() })
    }

    pub(super) fn is_source_defined(&self, input: &DiffInput) -> bool {
        let stage = input.options.selector.options.stage;
        self.build_settings(input, false).is_ok_and(|settings| {
            shader_diff::is_file_defined(&input.path, &input.bytes, stage, &settings)
        })
    }
}

fn annotate_build(build: &mut BuildResult, nir: Option<&str>) {
    let compilation = Compilation { is_source_defined: true, ..Compilation::default() };
    let empty_program =
        Program { convention: Convention::Mesa, ..Program::new(build.chip, Vec::new()) };
    annotate_findings(&empty_program, build.failure.as_mut_slice(), compilation);
    for stage in &mut build.stages {
        let nir = nir.map(|log| select_stage_nir(log, &stage.program));
        annotate_findings(
            &stage.program,
            &mut stage.findings,
            Compilation { nir: nir.as_deref(), ..compilation },
        );
    }
}

/// Returns the shaders in `log` that have the stage of `program`.
fn select_stage_nir(log: &str, program: &Program) -> String {
    let prefix = match program.stage {
        Some(Stage::Vertex) => "MESA_SHADER_VERTEX",
        Some(Stage::Pixel) => "MESA_SHADER_FRAGMENT",
        Some(Stage::Geometry) => "MESA_SHADER_GEOMETRY",
        Some(Stage::Tessellation) => "MESA_SHADER_TESS",
        _ => "MESA_SHADER_COMPUTE",
    };
    let shaders = log.split("shader: ").filter(|nir| nir.starts_with(prefix));
    shaders.flat_map(|nir| ["\nshader: ", nir]).collect()
}

/// Writes Mesa's `log` and the listing of each shader of `build` to a new directory in `parent`.
fn save_temps(
    parent: &Path,
    source_path: &Path,
    build: &BuildResult,
    log: &str,
) -> Result<(), FileDiffError> {
    let name =
        format!("{}-{}-build", source_path.file_stem().unwrap_or_default().display(), build.chip);
    let directory =
        files::create_new_directory(parent, &name).map_err(FileDiffError::TempsDirectory)?;
    files::write_atomically(&directory.join("mesa.log"), |out| out.write_all(log.as_bytes()))?;
    for (index, program) in build.stages.iter().map(|stage| &stage.program).enumerate() {
        let stage = program.stage.map(|stage| stage.to_string()).unwrap_or_default();
        let path = directory.join(format!("{index}-{stage}.s"));
        files::write_atomically(&path, |out| write!(out, "{}", asm::disassemble(program)))?;
    }
    Ok(())
}

impl GlslDiff {
    pub(super) fn list_outcomes(&self) -> Vec<ProgramOutcome> {
        let build_outcome = |diff: &ShaderDiff| {
            let findings =
                diff.builds.iter().flat_map(BuildResult::iter_findings).cloned().collect();
            ProgramOutcome::new(
                &diff.name,
                diff.builds[0].chip,
                diff.verdict,
                findings,
                diff.notes.clone(),
            )
        };
        self.diffs.iter().map(build_outcome).collect()
    }
}
