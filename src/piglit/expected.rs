//! The names of piglit's tests in a list of expected failures, and the path of that list.

use std::path::{Path, PathBuf};

use super::error::TestError;
use crate::expectations::list_path_suffixes;

pub(super) fn get_file_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().display().to_string()
}

/// Returns the path of a shader test below piglit's test directory, because many such tests have the same
/// file name. Outside piglit, returns the file name and its parent directory.
pub(super) fn get_shader_test_key(file: &Path) -> String {
    let suffixes = list_path_suffixes(file);
    let mut shortest_first = suffixes.iter().rev();
    let below_root = shortest_first.clone().find_map(|suffix| {
        suffix.strip_prefix("tests/").or(suffix.strip_prefix("generated_tests/"))
    });
    below_root
        .map(Into::into)
        .or_else(|| shortest_first.nth(1).cloned())
        .unwrap_or_else(|| get_file_name(file))
}

/// Returns the file of expected failures for a `version` of `compiler` and for `chip_name` if `path` is a
/// directory, and otherwise `path` itself.
pub fn resolve_expected_path(
    path: &Path,
    compiler: &'static str,
    version: Option<u32>,
    chip_name: &str,
) -> Result<PathBuf, TestError> {
    if !path.is_dir() {
        return Ok(path.into());
    }
    let version = version.ok_or(TestError::UnknownVersion(compiler))?;
    Ok(path.join(format!("{compiler}{version}-{chip_name}.toml")))
}
