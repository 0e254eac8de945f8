//! Writes test results as JUnit XML.

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::expectations::{CaseResult, FileResult, Verdict};

/// Writes one test suite for each of `files`.
pub fn write_junit(out: &mut dyn Write, files: &[FileResult]) -> io::Result<()> {
    let mut report = Report::unnamed();
    report.add_test_suites(files.iter().map(build_suite));
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}

fn build_suite(file: &FileResult) -> TestSuite {
    let name = file.file.to_string_lossy();
    let mut suite = TestSuite::new(&name);
    suite.set_time(Duration::from_secs_f64(file.seconds));
    for case in &file.cases {
        let mut test_case = TestCase::new(&case.name, build_status(case));
        test_case.set_classname(&name);
        suite.add_test_case(test_case);
    }
    suite
}

/// JUnit has no status for an expected failure, so one is reported as skipped.
fn build_status(case: &CaseResult) -> TestCaseStatus {
    let mut status = match case.verdict {
        _ if !case.is_expected => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Passed => return TestCaseStatus::success(),
        _ => TestCaseStatus::skipped(),
    };
    status.set_message(case.to_string());
    if let Some(reason) = &case.listed_reason {
        status.set_description(reason);
    }
    status
}
