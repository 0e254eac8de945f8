//! The options that compare results with a list of expected failures, and that write them.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use r600emu::expectations::{ExpectedFailures, FileResult};
use r600emu::files::{self, OutputGuard};
use r600emu::report::junit::write_junit;

use super::outputs::check_outputs;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Expected failures")]
pub struct ExpectationOptions {
    /// Fail only on results that differ from this list of expected failures. `test` also accepts a
    /// directory that contains llvmVERSION-CHIP.toml or mesaVERSION-CHIP.toml
    #[arg(long, value_name = "PATH")]
    pub expect: Option<PathBuf>,
    /// Record this run's failures in a list of expected failures, keeping other entries and reasons
    #[arg(long, value_name = "FILE")]
    write_expected: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl ExpectationOptions {
    /// Reads the file of `--expect`, and checks the outputs against it and the inputs in `guard`.
    pub fn load_expected(&self, guard: &mut OutputGuard) -> anyhow::Result<ExpectedFailures> {
        let path = self.expect.as_deref();
        ensure!(
            !path.is_some_and(Path::is_dir),
            "--expect must name a file; only `test` searches a directory"
        );
        let expected = path.map(ExpectedFailures::from_path).transpose()?;
        self.check_outputs(guard, path)?;
        Ok(expected.unwrap_or_default())
    }

    /// Checks `--junit` and `--write-expected`. Only the latter may replace one of `expected_paths`.
    pub fn check_outputs(
        &self,
        guard: &mut OutputGuard,
        expected_paths: impl IntoIterator<Item: AsRef<Path>>,
    ) -> anyhow::Result<()> {
        for path in expected_paths {
            guard.add_updatable_input(path.as_ref(), "--write-expected");
        }
        check_outputs(
            guard,
            &[("--junit", &self.junit), ("--write-expected", &self.write_expected)],
        )?;
        self.load_previous_list().map(drop)
    }

    fn load_previous_list(&self) -> anyhow::Result<ExpectedFailures> {
        let path = self.write_expected.as_deref().filter(|path| path.is_file());
        let list = path.map(ExpectedFailures::from_path).transpose();
        Ok(list.context("--write-expected names a file of another kind")?.unwrap_or_default())
    }

    pub fn write_results(&self, results: &[FileResult]) -> anyhow::Result<()> {
        if let Some(path) = &self.junit {
            files::write_atomically(path, |out| write_junit(out, results))?;
        }
        if let Some(path) = &self.write_expected {
            let text = self.load_previous_list()?.render_updated_file(results);
            files::write_atomically(path, |out| out.write_all(text.as_bytes()))?;
        }
        Ok(())
    }
}
