//! Reads the requirements of a `.shader_test` file that determine how it is run.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::file;
use crate::files::FileError;

/// The address space in bytes that is added to an `rlimit`, for Mesa's libraries and the drm-shim.
const DRIVER_ADDRESS_SPACE: u64 = 1 << 30;

/// A `.shader_test` file. piglit's `shader_runner` interprets the rest of it.
#[derive(Clone, Debug)]
pub struct ShaderTest {
    /// The path of the file.
    pub path: PathBuf,
    /// The suffix of the `shader_runner` executable for the file's API: empty, `_gles2` or `_gles3`.
    pub(super) runner_suffix: &'static str,
    /// The text with normalised line endings, no byte order mark and a raised `rlimit`, if the file differs.
    pub(super) normalized_text: Option<String>,
}

impl ShaderTest {
    /// Reads the file at `path`.
    pub fn from_path(path: &Path) -> Result<Self, FileError> {
        let text = file::read_text(path)?;
        let lines = text.lines().map(str::trim).skip_while(|line| !line.starts_with("[require]"));
        let requirements: Vec<_> =
            lines.skip(1).take_while(|line| !line.starts_with('[')).collect();
        let find_requirement =
            |prefix| requirements.iter().find_map(|line| line.strip_prefix(prefix));
        // piglit selects the oldest version of OpenGL ES that satisfies the requirement.
        let runner_suffix = match find_requirement("GL ES") {
            Some(condition) if condition.contains('<') || condition.contains("2.") => "_gles2",
            None if find_requirement("GLSL ES").is_none() => "",
            _ => "_gles3",
        };
        let normalized_text: String = text.split_inclusive('\n').map(raise_memory_limit).collect();
        let is_unchanged =
            std::fs::read(path).is_ok_and(|bytes| bytes == normalized_text.as_bytes());
        Ok(Self {
            path: path.into(),
            runner_suffix,
            normalized_text: (!is_unchanged).then_some(normalized_text),
        })
    }
}

/// Adds [`DRIVER_ADDRESS_SPACE`] if `line` is an `rlimit` requirement. The limit must remain, because
/// such a test can otherwise exhaust the host's memory.
fn raise_memory_limit(line: &str) -> Cow<'_, str> {
    match line.trim().strip_prefix("rlimit").map(|limit| limit.trim().parse::<u64>()) {
        Some(Ok(limit)) => {
            format!("rlimit {}\n", limit.saturating_add(DRIVER_ADDRESS_SPACE)).into()
        }
        _ => line.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raises_only_the_memory_limit() {
        assert_eq!(raise_memory_limit("rlimit 268435456\n"), "rlimit 1342177280\n");
        assert_eq!(raise_memory_limit("rlimit_count = 2;\n"), "rlimit_count = 2;\n");
    }
}
