//! Runs `.shader_test` files with piglit's `shader_runner`, on the virtual GPU.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::error::TestError;
use super::expected::get_shader_test_key;
use super::shader_test::ShaderTest;
use crate::chip::Chip;
use crate::device::{Device, DeviceOptions};
use crate::emulate::Settings;
use crate::expectations::{ExpectedFailures, FileResult, Verdict};
use crate::stack::Rule;
use crate::virtual_gpu::{
    CommandOptions, CommandResult, Environment, Mesa, Termination, VirtualGpuError,
};
use crate::{exec, files};

/// The name of the only case of a file.
const CASE_NAME: &str = "shader_test";
/// The number of bytes that are read from the end of the runner's output.
const OUTPUT_TAIL_BYTES: u64 = 1 << 16;
/// The number of lines of that output that a message quotes.
const QUOTED_LINE_COUNT: usize = 4;

/// The configuration with which `.shader_test` files run.
pub struct ShaderTestRunner {
    environment: Environment,
    chip: &'static Chip,
    executable: PathBuf,
    /// The tests that are expected to fail.
    pub expected: ExpectedFailures,
    /// The only rule against which the stack is validated, if any.
    pub rule: Option<Rule>,
    /// Whether a test fails if it has a warning.
    pub denies_warnings: bool,
    /// The options with which each shader is finalized again before it runs, if any.
    pub finalizer: Option<crate::finalize::Options>,
    /// The time after which a test is stopped and fails.
    pub timeout: Duration,
}

impl ShaderTestRunner {
    /// Prepares to run `executable`, piglit's `shader_runner`, on `mesa`.
    pub fn new(
        executable: &Path,
        mesa: Mesa,
        chip: &'static Chip,
        timeout: Duration,
    ) -> Result<Self, TestError> {
        let resolved_path = which::which(executable).ok().and_then(|path| path.canonicalize().ok());
        let executable =
            resolved_path.ok_or_else(|| TestError::MissingRunner(executable.into()))?;
        let library_directories =
            Vec::from_iter(executable.ancestors().nth(2).map(|prefix| prefix.join("lib")));
        Ok(Self {
            environment: Environment::new(mesa, &library_directories)?,
            chip,
            executable,
            expected: ExpectedFailures::default(),
            rule: None,
            denies_warnings: false,
            finalizer: None,
            timeout,
        })
    }

    /// Runs `test` on a new device.
    pub fn run_file(&self, test: &ShaderTest) -> Result<FileResult, TestError> {
        let start_time = Instant::now();
        let (verdict, message) = self.evaluate_test(test)?;
        Ok(FileResult {
            file: test.path.clone(),
            has_all_cases: true,
            key: get_shader_test_key(&test.path),
            build_only: false,
            cases: vec![self.expected.create_case_result(&test.path, CASE_NAME, verdict, message)],
            seconds: start_time.elapsed().as_secs_f64(),
        })
    }

    fn evaluate_test(&self, test: &ShaderTest) -> Result<(Verdict, String), TestError> {
        let mut executable = self.executable.clone();
        if !executable.to_string_lossy().ends_with(test.runner_suffix) {
            executable.as_mut_os_string().push(test.runner_suffix);
        }
        if !executable.is_file() {
            return Ok((Verdict::Skipped, format!("it requires {}", executable.display())));
        }
        let settings = Settings {
            exec: exec::Options {
                rule: self.rule,
                sanitizers: exec::SanitizerMode::Always,
                ..Default::default()
            },
            timing: None,
        };
        let mut device = Device::new(
            self.chip,
            DeviceOptions { settings, finalizer: self.finalizer, ..Default::default() },
        );
        let (result, output) = self.run_executable(&executable, test, &mut device)?;

        let reported = output.lines().rev().find_map(parse_result_line);
        let quoted_output = quote_output(&output);
        let findings = device.list_findings();
        let error = findings.iter().find(|entry| entry.finding.is_error() || self.denies_warnings);
        let refusals = device.get_refusals();
        let refusal = || refusals.list_messages().swap_remove(0);
        Ok(match (reported.as_deref(), error) {
            _ if !refusals.unsupported.is_empty() => (Verdict::Unsupported, refusal()),
            _ if !refusals.invalid.is_empty() => (Verdict::Failed, refusal()),
            (_, Some(error)) => (Verdict::Failed, error.to_string()),
            // Without these cases, a broken installation would appear as failures or skips of every test.
            _ if !result.has_used_device
                && matches!(result.termination, Termination::Status(_))
                && reported.as_deref() != Some("fail") =>
            {
                return Err(TestError::DriverNotLoaded { executable, output: quoted_output });
            }
            (Some("skip"), None) => (Verdict::Skipped, quoted_output),
            (Some("pass" | "warn"), None) if result.termination == Termination::Status(0) => {
                (Verdict::Passed, findings.first().map(ToString::to_string).unwrap_or_default())
            }
            (Some("fail"), None) => (Verdict::Failed, quoted_output),
            (_, None) => (
                Verdict::Failed,
                format!("shader_runner {}: {quoted_output}", result.termination)
                    .trim_end_matches([':', ' '])
                    .into(),
            ),
        })
    }

    /// Runs `executable` on `test`. Returns its result, and the end of its standard output and error.
    fn run_executable(
        &self,
        executable: &Path,
        test: &ShaderTest,
        device: &mut Device,
    ) -> Result<(CommandResult, String), TestError> {
        let create_error =
            |cause| VirtualGpuError::Io { action: "use a temporary file".into(), cause };
        let mut output_file = tempfile::tempfile().map_err(create_error)?;
        let mut path = std::path::absolute(&test.path).map_err(create_error)?;
        if let Some(text) = &test.normalized_text {
            path = self.environment.create_unique_path().with_extension("shader_test");
            fs::write(&path, text).map_err(create_error)?;
        }
        let mut command = self.environment.build_command(executable.as_os_str())?;
        let [stdout, stderr] = [(); 2].map(|()| output_file.try_clone().map_err(create_error));
        command
            .arg(path)
            .args(["-auto", "-fbo"])
            .stdin(Stdio::null())
            .stdout(stdout?)
            .stderr(stderr?);
        let options = CommandOptions { timeout: Some(self.timeout), capture: None };
        let result = self.environment.run_command(&mut command, device, options)?;
        Ok((result, read_tail(&mut output_file).map_err(create_error)?))
    }
}

fn read_tail(file: &mut File) -> io::Result<String> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(OUTPUT_TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(OUTPUT_TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(files::decode_text(&bytes).map_err(io::Error::other)?.into_owned())
}

/// Returns the result in a line such as `PIGLIT: {"result": "pass" }`.
fn parse_result_line(line: &str) -> Option<String> {
    let document: serde_json::Value = serde_json::from_str(line.rsplit_once("PIGLIT: ")?.1).ok()?;
    Some(document.get("result")?.as_str()?.into())
}

/// Joins the first lines of `output` that are not piglit's result.
fn quote_output(output: &str) -> String {
    let lines = output
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("PIGLIT: "));
    lines.take(QUOTED_LINE_COUNT).collect::<Vec<_>>().join("; ")
}
