//! Runs the LLVM tools of one compilation in a temporary directory.

use std::ffi::OsStr;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::directory::WorkDirectory;
use super::find::ToolSet;
use super::pass_log::{self, Pass};
use super::{Failure, Language, Source, Tool, ToolError, Toolchain};
use crate::chip::Chip;
use crate::toolchain::process::{self, Ending};

/// The number of lines of a tool's output that a failure retains.
const MAX_MESSAGE_LINES: usize = 1000;

/// The tools, temporary directory and command history of one compilation.
pub(crate) struct Session<'a> {
    toolchain: &'a Toolchain,
    tools: ToolSet,
    directory: WorkDirectory,
    commands: Vec<String>,
    /// The optional passes that the tools have logged.
    pub(super) passes: Vec<Pass>,
}

impl<'a> Session<'a> {
    /// Prepares to compile `source` for `chip`. `purpose` is part of the name of a directory that is kept.
    pub fn new(
        toolchain: &'a Toolchain,
        source: &Source,
        chip: &Chip,
        purpose: &str,
    ) -> Result<Self, ToolError> {
        let tools = ToolSet::new(toolchain, source.language, chip)?;
        let stem = source.path.as_deref().and_then(Path::file_stem).unwrap_or("input".as_ref());
        let name = format!("{}-{chip}-{purpose}", stem.display());
        let directory =
            WorkDirectory::create_directory(toolchain.temps_directory.as_deref(), &name)
                .map_err(wrap_io_error("create a directory for intermediate files"))?;
        Ok(Self { toolchain, tools, directory, commands: Vec::new(), passes: Vec::new() })
    }

    pub fn get_version(&self, tool: Tool) -> Option<u32> {
        self.tools.find_tool(tool).ok()?.version
    }

    /// Writes `contents` to the temporary file `name`, and returns its path.
    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf, ToolError> {
        let path = self.directory.as_path().join(name);
        fs::write(&path, contents).map_err(wrap_io_error("write a temporary file"))?;
        Ok(path)
    }

    pub fn read_file(&self, path: &Path) -> Result<Vec<u8>, ToolError> {
        fs::read(path).map_err(wrap_io_error("read LLVM's output file"))
    }

    pub fn read_text(&self, path: &Path) -> Result<String, ToolError> {
        Ok(String::from_utf8_lossy(&self.read_file(path)?).into_owned())
    }

    /// Returns the path of a file that contains `text`. If possible this is the file of `source`,
    /// so that diagnostics refer to it; otherwise it is a temporary file.
    pub fn prepare_input_file(&self, source: &Source, text: &str) -> Result<PathBuf, ToolError> {
        // clang skips a byte-order mark, and needs the original file to resolve `#include`s.
        // The other tools accept the file if it differs from `text` only by CRLF line endings.
        let matches_text = |bytes: Vec<u8>| {
            bytes == text.as_bytes() || bytes == text.replace('\n', "\r\n").as_bytes()
        };
        let is_reusable = |path: &&Path| {
            path.is_file()
                && !path.starts_with("/dev")
                && (source.language == Language::OpenCl || fs::read(path).is_ok_and(matches_text))
        };
        match source.path.as_deref().filter(is_reusable) {
            Some(path) if path.to_string_lossy().starts_with(['-', '@']) => {
                Ok(Path::new(".").join(path))
            }
            Some(path) => Ok(path.into()),
            None => self.write_file(&format!("input.{}", source.language.extension()), text),
        }
    }

    /// Runs `tool` with `args` on `input`, and returns the path of the temporary file
    /// `output_name` that it wrote.
    pub fn run_tool(
        &mut self,
        tool: Tool,
        args: &[impl AsRef<OsStr>],
        input: &Path,
        output_name: &str,
    ) -> Result<PathBuf, ToolError> {
        let output_path = self.directory.as_path().join(output_name);
        let mut command = self.build_command(tool)?;
        command.args(args).arg(input).arg("-o").arg(&output_path);
        self.record_command(&command);
        if let WorkDirectory::Kept(_) = self.directory {
            self.write_file("commands.sh", self.commands.join("\n") + "\n")?;
        }
        self.execute_command(tool, command)?;
        Ok(output_path)
    }

    pub(super) fn build_command(&self, tool: Tool) -> Result<Command, ToolError> {
        let installation = self.tools.find_tool(tool)?;
        let mut command = Command::new(&installation.path);
        // With this option, LLVM 14 reads both `ptr` and typed pointers, as later versions do.
        if installation.version == Some(14) && tool != Tool::Clang {
            command.arg("-opaque-pointers");
        }
        Ok(command)
    }

    pub(super) fn set_environment(&self, command: &mut Command) {
        // The tool's temporary files are removed with the directory, even if the tool is killed.
        command.env("TMPDIR", self.directory.as_path());
        // Symbolising a backtrace takes far longer than the compilation that crashed.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
    }

    fn record_command(&mut self, command: &Command) {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let words =
            words.map(|word| quote_shell_word(&self.strip_directory(&word.to_string_lossy())));
        let command_line = words.collect::<Vec<_>>().join(" ");
        tracing::debug!("running {command_line}");
        self.commands.push(command_line);
    }

    /// Executes `command`, which invokes `tool`, and converts a failure to a [`ToolError`].
    fn execute_command(&mut self, tool: Tool, mut command: Command) -> Result<(), ToolError> {
        let action = format!("run {}", command.get_program().display());
        let limits = self.toolchain.get_limits();
        if cfg!(unix) && tool == Tool::Llc && self.toolchain.llc.is_some() {
            command = process::with_cpu_limit(&command, limits.timeout);
        }
        self.set_environment(&mut command);
        let output = process::run_command(&mut command, limits).map_err(wrap_io_error(&action))?;
        let stderr = String::from_utf8_lossy(output.as_ref().map_or(&[], |output| &output.stderr));
        self.passes.extend(stderr.lines().filter_map(Pass::from_log_line));
        let (ending, messages) = match &output {
            Some(output) if output.status.success() => return Ok(()),
            Some(output) => (Ending::from_exit(output.status, &stderr), extract_messages(&stderr)),
            None => (Ending::TimedOut, String::new()),
        };
        let messages = self.strip_directory(&messages);
        limits.check_inherited_limit(&tool.to_string(), ending, &messages)?;
        Err(Failure { tool, ending, commands: self.commands.clone(), messages }.into())
    }

    /// Removes the temporary directory from every path in `text`.
    fn strip_directory(&self, text: &str) -> String {
        let WorkDirectory::Temporary(directory) = &self.directory else { return text.into() };
        text.replace(&format!("{}{MAIN_SEPARATOR}", directory.as_path().display()), "")
    }
}

/// Returns a tool's `stderr` without the pass log, the backtrace and the echoed command line.
fn extract_messages(stderr: &str) -> String {
    let is_backtrace = |line: &str| {
        line.starts_with("Stack dump without") || line.trim_start().starts_with("#0 0x")
    };
    let lines = stderr.lines().take_while(|line| !is_backtrace(line));
    let is_message = |line: &&str| {
        !line.contains("Program arguments:") && !line.starts_with(pass_log::LOG_PREFIX)
    };
    lines.filter(is_message).take(MAX_MESSAGE_LINES).collect::<Vec<_>>().join("\n")
}

/// Quotes `word` for a POSIX shell, if necessary.
fn quote_shell_word(word: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_=+./,:@%".contains(c);
    if !word.is_empty() && word.chars().all(is_safe) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Returns a function that converts an I/O error during `action` to a [`ToolError`].
pub(super) fn wrap_io_error(action: &str) -> impl Fn(io::Error) -> ToolError {
    move |error| ToolError::Io(format!("cannot {action}: {error}"))
}
