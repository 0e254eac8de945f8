//! A group of failing cases that have the same cause.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::case::Case;

/// The failing cases that have the same [`Cause`](super::Cause).
#[derive(Clone, Debug)]
pub struct Bucket {
    /// The number of cases in the bucket.
    pub case_count: u64,
    /// The number of cases for each chip name.
    pub chips: BTreeMap<String, u64>,
    /// The path of the `.ll` or `.shader_test` file, which the `diff` command can replay.
    pub reproducer_path: PathBuf,
    /// The path of the Markdown bug report.
    pub report_path: PathBuf,
    /// The number of IR instructions or of lines of GLSL in the reproducer.
    pub size: usize,
    /// Whether reduction completed. This is `false` if reduction was cancelled, or if the case
    /// fails only in a module that also contains other cases.
    pub is_reduced: bool,
    /// The case with the smallest size.
    pub(super) smallest_case: Case,
}
