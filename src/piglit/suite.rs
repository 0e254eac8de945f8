//! Finds the test files of a run.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::error::TestError;
use super::file::{TestFile, is_program_test};
use super::shader_test::ShaderTest;
use crate::files;
use crate::shard::Shard;
use crate::toolchain::Language;

/// The test files of a run, in order of file name.
#[derive(Debug, Default)]
pub struct TestSuite {
    /// The OpenCL program tests.
    pub program_tests: Vec<TestFile>,
    /// The GLSL shader tests.
    pub shader_tests: Vec<ShaderTest>,
    /// An error for each file that is invalid.
    pub file_errors: Vec<TestError>,
}

impl TestSuite {
    /// Reads the test files in `paths`, or those of them that belong to `shard`. Directories are searched
    /// recursively. Fails if there are invalid files and no valid one.
    pub fn from_paths(paths: &[PathBuf], shard: Option<Shard>) -> Result<Self, TestError> {
        let mut test_paths = Vec::new();
        for path in paths {
            let previous_count = test_paths.len();
            for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
                let entry = entry?;
                if is_test_file(entry.path()) && !entry.file_type().is_dir() {
                    test_paths.push(entry.into_path());
                }
            }
            (test_paths.len() > previous_count).ok_or_else(|| TestError::NoTests(path.clone()))?;
        }
        let mut suite = Self::default();
        let selected = (0..)
            .zip(test_paths)
            .filter(|&(index, _)| shard.is_none_or(|shard| shard.contains_index(index)));
        for (_, path) in selected {
            let result = match is_shader_test(&path) {
                true => ShaderTest::from_path(&path)
                    .map(|test| suite.shader_tests.push(test))
                    .map_err(Into::into),
                false => TestFile::from_path(&path).map(|test| suite.program_tests.push(test)),
            };
            suite.file_errors.extend(result.err());
        }
        if suite.count_tests() == 0 && !suite.file_errors.is_empty() {
            Err(suite.file_errors.remove(0))
        } else {
            Ok(suite)
        }
    }

    /// Returns the number of valid files.
    pub fn count_tests(&self) -> usize {
        self.program_tests.len() + self.shader_tests.len()
    }

    /// Iterates over the path of every file that the tests read.
    pub fn iter_input_paths(&self) -> impl Iterator<Item = &Path> {
        let program_paths = self.program_tests.iter().flat_map(|test| {
            let source_path = test.source.as_ref().and_then(|source| source.path.as_deref());
            std::iter::once(test.path.as_path()).chain(source_path)
        });
        let shader_paths = self.shader_tests.iter().map(|test| test.path.as_path());
        program_paths
            .chain(shader_paths)
            .chain(self.file_errors.iter().filter_map(TestError::get_path))
    }
}

fn is_shader_test(path: &Path) -> bool {
    files::get_extension(path) == "shader_test"
}

fn is_test_file(path: &Path) -> bool {
    Language::of_path(path) == Some(Language::OpenCl)
        || is_program_test(path)
        || is_shader_test(path)
}
