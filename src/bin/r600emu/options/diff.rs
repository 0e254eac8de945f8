//! The options that determine the verdict of a differential test.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use r600emu::chip::Chip;
use r600emu::corpus::{Corpus, Job, LitMode};
use r600emu::difftest::{Baseline, DiffOptions};
use r600emu::file_diff::{Comparator, DiffInput, MesaBuilds};

use super::launch::LaunchOptions;
use super::mesa::MesaOptions;
use super::program::FileOptions;
use super::timing::TimingOptions;
use super::toolchain::BaselineCompilerOptions;
use super::verdict::VerdictOptions;
use crate::hints;

/// A lit test compiles in about a second, and some make `llc` hang, so the timeout is below the default.
const LIT_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct ComparisonOptions {
    /// The chips, separated by commas [default: those that each file names]
    #[arg(long = "chip", value_name = "NAME", value_parser = Chip::named, value_delimiter = ',')]
    #[arg(action = clap::ArgAction::Set, num_args = 1)]
    chips: Vec<&'static Chip>,
    /// Compare with this build of the program instead of the host
    #[arg(long, value_name = "PROG", group = "baseline")]
    pub against: Option<PathBuf>,
    /// Compare GLSL with this Mesa's r600 driver instead of llvmpipe
    #[arg(long, value_name = "DIR", group = "baseline")]
    against_mesa: Option<PathBuf>,
    /// The chip of the other build [default: the same as --chip]
    #[arg(long, value_name = "NAME", value_parser = Chip::named, requires = "baseline")]
    against_chip: Option<&'static Chip>,
    /// Select one program of the other build [default: the same as --program]
    #[arg(long, value_name = "NAME|N|last", requires = "against")]
    against_program: Option<String>,
    /// Also treat floats as equal if they differ by at most N units in the last place
    #[arg(long, value_name = "N")]
    ulps: Option<u32>,
    /// Report a failed probe of a .shader_test as a mismatch even if llvmpipe fails it too
    #[arg(long)]
    trust_probes: bool,
    #[command(flatten)]
    mesa: MesaOptions,
    /// The time after which an OpenGL call that has not returned is a hang
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    mesa_timeout: u32,
    #[command(flatten)]
    file: FileOptions,
    #[command(flatten)]
    against_compiler: BaselineCompilerOptions,
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    timing: TimingOptions,
    #[command(flatten)]
    pub verdict: VerdictOptions,
}

impl ComparisonOptions {
    pub fn to_options(&self) -> DiffOptions {
        DiffOptions {
            selector: self.file.to_selector(None),
            run: self.launch.to_run_spec(&self.timing, self.verdict.findings.rule),
            ulps: self.ulps,
            denies_warnings: self.verdict.findings.denies_warnings(),
            trusts_probes: self.trust_probes,
            max_attempt_count: None,
        }
    }

    pub fn to_comparator(&self) -> Comparator {
        let mut mesa = MesaBuilds::new(self.mesa.get_directory());
        (mesa.baseline_directory, mesa.baseline_chip) =
            (self.against_mesa.clone(), self.against_chip);
        mesa.timeout = Duration::from_secs(self.mesa_timeout.into());
        Comparator { mesa, format_error: hints::format_error }
    }

    /// Returns the files that the options name, other than those of the toolchain and the launch.
    pub fn iter_input_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.against.iter().chain(&self.against_compiler.llc)
    }

    /// Returns the jobs that compare the sources in `paths`.
    pub fn plan_corpus(&self, paths: &[PathBuf]) -> anyhow::Result<Corpus> {
        let lit_mode = match self.against {
            // The builds must differ only in the flags of the command line.
            Some(_) => LitMode::IgnoreRunLines,
            None => {
                LitMode::ApplyRunLines(self.file.toolchain.get_timeout().unwrap_or(LIT_TIMEOUT))
            }
        };
        let mut corpus = Corpus::from_paths(paths, &self.chips, &self.to_options(), lit_mode)?;
        if self.against_mesa.is_some() {
            let is_glsl = |job: &Job| job.input.as_ref().is_ok_and(DiffInput::is_glsl);
            ensure!(
                corpus.jobs.iter().any(is_glsl),
                "--against-mesa requires GLSL: .vert, .frag, .comp or .shader_test files"
            );
            corpus.jobs.retain(|job| is_glsl(job) || job.input.is_err());
        }
        let Some(path) = &self.against else {
            ensure!(
                self.against_compiler == BaselineCompilerOptions::default(),
                "the --against- options need --against PROG, which may be the same file"
            );
            return Ok(corpus);
        };
        ensure!(corpus.is_single_file, "--against compares one file, not a corpus");
        for input in corpus.jobs.iter_mut().flat_map(|job| &mut job.input) {
            ensure!(
                !input.is_glsl(),
                "--against takes a compiled program; to compare two builds of GLSL, use --against-mesa DIR"
            );
            let mut toolchain = self.against_compiler.apply_to(input.get_toolchain());
            toolchain.clang_args.extend(self.file.toolchain.list_source_flags());
            let (chip, program) = (self.against_chip, self.against_program.clone());
            input.baseline = Some(Baseline { path: path.clone(), chip, program, toolchain });
        }
        Ok(corpus)
    }
}
