//! The results of test cases and test files.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};

use crate::finding::{Code, Finding, find_root_error};

/// The verdict of a test case.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// All outputs are correct.
    Passed,
    /// An output is incorrect, or the program is illegal.
    Failed,
    /// The file did not compile.
    #[strum(to_string = "not compiled")]
    NotCompiled,
    /// The case requires a feature that the chip or its driver lacks.
    Skipped,
    /// The case requires a feature that the emulator lacks.
    Unsupported,
}

impl Verdict {
    pub(super) fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::NotCompiled | Self::Unsupported)
    }
}

/// The result of one case, such as a `[test]` section of an OpenCL test, or one kernel on one chip.
#[derive(Clone, Debug, Serialize)]
pub struct CaseResult {
    /// The name of the case.
    pub name: String,
    /// The verdict.
    #[serde(rename = "result")]
    pub verdict: Verdict,
    /// The kind of a failure, if the command distinguishes kinds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symptom: Option<String>,
    /// The reason for a failure or a skip, or the warning of a case that passed.
    pub message: String,
    /// Whether the verdict is the expected one, which is `passed` unless the case is listed as an
    /// expected failure.
    #[serde(rename = "expected")]
    pub is_expected: bool,
    /// The reason from the list of expected failures, if the verdict matches the listed one.
    #[serde(rename = "why")]
    pub listed_reason: Option<String>,
}

impl CaseResult {
    /// Creates the result of a case that no list of expected failures contains.
    pub fn new(name: String, verdict: Verdict, message: String) -> Self {
        let is_expected = !verdict.is_failure();
        Self { name, verdict, symptom: None, message, is_expected, listed_reason: None }
    }

    /// Creates the result of a program that fails if any of its `findings` is an error.
    pub fn from_findings(name: String, findings: &[Finding]) -> Self {
        let Some(error) = find_root_error(findings) else {
            return Self::new(name, Verdict::Passed, String::new());
        };
        let verdict =
            if error.code == Code::CompilerFailed { Verdict::NotCompiled } else { Verdict::Failed };
        Self {
            symptom: Some(error.get_symptom()),
            ..Self::new(name, verdict, error.describe_cause())
        }
    }
}

impl fmt::Display for CaseResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.verdict {
            Verdict::Passed if self.is_expected => write!(f, "passed"),
            Verdict::Passed => write!(f, "passed, but is listed as an expected failure"),
            verdict => write!(f, "{verdict}: {}", self.message),
        }
    }
}

/// The results of one test file.
#[derive(Clone, Debug, Serialize)]
pub struct FileResult {
    /// The path of the file.
    #[serde(serialize_with = "serialize_path_lossy")]
    pub file: PathBuf,
    /// The end of the path, with which a new entry in a list of expected failures names the file.
    #[serde(skip)]
    pub key: String,
    /// Whether the file has no `[test]` section, so that its only case is the compilation.
    pub build_only: bool,
    /// The results of the cases, in file order.
    pub cases: Vec<CaseResult>,
    /// Whether the file has no other cases, not even with other options.
    #[serde(skip)]
    pub has_all_cases: bool,
    /// The elapsed wall-clock time in seconds.
    #[serde(skip)]
    pub seconds: f64,
}

impl FileResult {
    /// Creates the results of some of the cases of `file`.
    pub fn from_cases(file: PathBuf, key: String, cases: Vec<CaseResult>) -> Self {
        Self { file, key, build_only: false, cases, has_all_cases: false, seconds: 0.0 }
    }

    /// Returns the cases whose verdict is not the expected one.
    pub fn iter_unexpected_cases(&self) -> impl Iterator<Item = &CaseResult> {
        self.cases.iter().filter(|case| !case.is_expected)
    }
}

fn serialize_path_lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
