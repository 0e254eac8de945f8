//! Differential testing: compiles source, emulates it, and compares the results with a reference.
//!
//! LLVM IR and OpenCL C are compared with an interpreter on the host, and GLSL with llvmpipe. The inputs
//! are generated, unless the file stores a launch.
//!
//! ```no_run
//! use r600emu::chip::Chip;
//! use r600emu::diff::{self, Verdict};
//!
//! let mut options = diff::Options::default();
//! options.load.chip = Some(Chip::named("cayman")?);
//! options.load.toolchain.llc = Some("build/bin/llc".into());
//! for outcome in diff::compare_file("kernels.cl".as_ref(), &options)? {
//!     if outcome.verdict != Verdict::Match {
//!         println!("{}: {}: {}", outcome.name, outcome.verdict, outcome.describe_cause());
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::error;
use std::path::{Path, PathBuf};

use crate::difftest::DiffOptions;
pub use crate::difftest::Verdict;
pub use crate::file_diff::ProgramOutcome;
use crate::file_diff::{Comparator, DiffInput, FileDiffError, MesaBuilds};
use crate::launch_spec::RunSpec;
use crate::load;
use crate::selection::ProgramSelector;

/// The options of a comparison. They take precedence over those that the file stores.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The chip, and the LLVM toolchain with its flags.
    pub load: load::Options,
    /// The name of the only kernel to compare.
    pub program: Option<String>,
    /// The seed of the generated inputs. Defaults to 0.
    pub seed: Option<u64>,
    /// The distance in units in the last place up to which floats are always equal.
    pub ulps: Option<u32>,
    /// The library directory of the Mesa that compiles GLSL. Defaults to the installed one.
    pub mesa_directory: Option<PathBuf>,
}

/// An invalid source or a missing tool. A failure of the compiler is a [`Verdict`], not an error.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<FileDiffError>);

/// Compares each kernel or shader of the file at `path`, whose extension determines its language.
pub fn compare_file(path: &Path, options: &Options) -> Result<Vec<ProgramOutcome>, Error> {
    options.compare_input(DiffInput::from_path(path, options.to_diff_options()))
}

/// Like [`compare_file`], for the source `text`. `extension` is that of its language, such as `ll`, `cl` or
/// `frag`.
pub fn compare_text(
    text: &str,
    extension: &str,
    options: &Options,
) -> Result<Vec<ProgramOutcome>, Error> {
    let input =
        DiffInput::from_bytes(text.as_bytes().into(), "-".as_ref(), options.to_diff_options());
    options.compare_input(input.map(|input| input.with_text(text, extension)))
}

impl Options {
    fn to_diff_options(&self) -> DiffOptions {
        DiffOptions {
            selector: ProgramSelector {
                options: self.load.clone(),
                program: self.program.clone(),
                draw: None,
            },
            run: RunSpec { seed: self.seed, ..RunSpec::default() },
            ulps: self.ulps,
            ..DiffOptions::default()
        }
    }

    fn compare_input(
        &self,
        input: Result<DiffInput, FileDiffError>,
    ) -> Result<Vec<ProgramOutcome>, Error> {
        let comparator =
            Comparator { mesa: MesaBuilds::new(self.mesa_directory.clone()), format_error };
        let diff = input.and_then(|input| comparator.compare_file(&input, None));
        Ok(diff.map_err(|error| Error(error.into()))?.list_outcomes())
    }
}

/// Joins the messages of `error` and of its sources.
pub(crate) fn format_error(error: &(dyn error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
