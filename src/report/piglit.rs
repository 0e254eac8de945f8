//! The report of `r600emu test`.

use std::io::{self, Write};

use annotate_snippets::renderer::{AnsiColor, Style};
use serde::Serialize;

use super::Report;
use super::findings::describe_sanitizers;
use crate::chip::Chip;
use crate::expectations::{CaseResult, FileResult, Verdict};
use crate::labels::format_count;

const FAILED_FILE_STYLE: Style = AnsiColor::Red.on_default().bold();

/// The results of a set of piglit test files.
#[derive(Serialize)]
pub struct PiglitReport<'a> {
    chip: &'static Chip,
    #[serde(flatten)]
    compilers: Compilers,
    #[serde(flatten)]
    cases: VerdictCounts,
    builds: VerdictCounts,
    /// The number of cases that passed with a warning.
    #[serde(rename = "warned")]
    warned_count: usize,
    #[serde(rename = "unexpected")]
    unexpected_count: usize,
    /// Whether the sanitizers checked the cases, as they always do.
    sanitized: bool,
    files: &'a [FileResult],
    invalid_files: &'a [String],
}

/// The versions of the compilers under test, where they are used and known.
#[derive(Clone, Default, Serialize)]
pub struct Compilers {
    /// The major version of LLVM.
    pub llvm: Option<u32>,
    /// The release of Mesa.
    pub mesa: Option<String>,
}

/// The number of cases with each verdict.
#[derive(Serialize)]
struct VerdictCounts {
    passed: usize,
    failed: usize,
    not_compiled: usize,
    skipped: usize,
    unsupported: usize,
}

impl<'a> PiglitReport<'a> {
    /// Creates the report for `files`. `invalid_files` contains the error message of each file that
    /// could not be run.
    pub fn new(
        chip: &'static Chip,
        compilers: Compilers,
        files: &'a [FileResult],
        invalid_files: &'a [String],
    ) -> Self {
        let cases = || files.iter().flat_map(|file| &file.cases);
        let has_warning =
            |case: &&CaseResult| case.verdict == Verdict::Passed && !case.message.is_empty();
        Self {
            chip,
            compilers,
            cases: VerdictCounts::from_files(files.iter().filter(|file| !file.build_only)),
            builds: VerdictCounts::from_files(files.iter().filter(|file| file.build_only)),
            warned_count: cases().filter(has_warning).count(),
            unexpected_count: cases().filter(|case| !case.is_expected).count(),
            sanitized: true,
            files,
            invalid_files,
        }
    }

    /// Returns whether any case has an unexpected verdict.
    pub fn has_unexpected_results(&self) -> bool {
        self.unexpected_count > 0
    }

    /// Returns the first missing feature if every unexpected verdict is due to one.
    pub fn find_reason_if_only_unsupported(&self) -> Option<&str> {
        let mut cases =
            self.files.iter().flat_map(|file| &file.cases).filter(|case| !case.is_expected);
        let are_all_unsupported = cases.clone().all(|case| case.verdict == Verdict::Unsupported);
        cases.next().filter(|_| are_all_unsupported).map(|case| case.message.as_str())
    }

    /// Returns the skip reason of the first case if every case was skipped.
    pub fn find_reason_if_all_skipped(&self) -> Option<&str> {
        let mut cases = self.files.iter().flat_map(|file| &file.cases);
        let are_all_skipped = cases.clone().all(|case| case.verdict == Verdict::Skipped);
        are_all_skipped.then(|| cases.next().map_or("", |case| &case.message))
    }
}

impl Report for PiglitReport<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        self.files.iter().try_for_each(|file| write_unexpected_cases(out, file))?;
        self.cases.write_text(out, "case")?;
        self.builds.write_text(out, "build test")?;
        writeln!(out, "{}", describe_sanitizers(self.sanitized))?;
        if self.warned_count > 0 {
            let cases = format_count(self.warned_count, "case");
            writeln!(out, "{cases} passed with a warning, which --deny warnings shows")?;
        }
        let results = format_count(self.unexpected_count, "unexpected result");
        let Compilers { llvm, mesa } = &self.compilers;
        let versions = [
            llvm.map(|version| format!("LLVM {version}")),
            mesa.as_ref().map(|version| format!("Mesa {version}")),
        ];
        let versions =
            versions.into_iter().flatten().reduce(|first, second| format!("{first} and {second}"));
        writeln!(
            out,
            "{results} on {}{}",
            self.chip,
            versions.map(|text| format!(" with {text}")).unwrap_or_default()
        )
    }
}

/// Writes one line for each sequence of unexpected cases that have the same verdict and message.
fn write_unexpected_cases(out: &mut dyn Write, file: &FileResult) -> io::Result<()> {
    let cases: Vec<_> = file.cases.iter().filter(|case| !case.is_expected).collect();
    if !cases.is_empty() {
        writeln!(out, "{FAILED_FILE_STYLE}{}{FAILED_FILE_STYLE:#}", file.file.display())?;
    }
    for group in
        cases.chunk_by(|left, right| left.verdict == right.verdict && left.message == right.message)
    {
        let others = (group.len() > 1).then(|| format!(" and {} more", group.len() - 1));
        writeln!(out, "  `{}`{} {}", group[0].name, others.unwrap_or_default(), group[0])?;
    }
    Ok(())
}

impl VerdictCounts {
    fn from_files<'a>(files: impl Iterator<Item = &'a FileResult> + Clone) -> Self {
        let cases = files.flat_map(|file| &file.cases);
        let count_cases = |verdict| cases.clone().filter(|case| case.verdict == verdict).count();
        Self {
            passed: count_cases(Verdict::Passed),
            failed: count_cases(Verdict::Failed),
            not_compiled: count_cases(Verdict::NotCompiled),
            skipped: count_cases(Verdict::Skipped),
            unsupported: count_cases(Verdict::Unsupported),
        }
    }

    /// Writes one line that refers to each case as `noun`, unless there are no cases.
    fn write_text(&self, out: &mut dyn Write, noun: &str) -> io::Result<()> {
        let Self { passed, failed, not_compiled, skipped, unsupported } = self;
        let suffix =
            if *unsupported > 0 { format!(", {unsupported} unsupported") } else { String::new() };
        match passed + failed + not_compiled + skipped + unsupported {
            0 => Ok(()),
            total => writeln!(
                out,
                "{}: {passed} passed, {failed} failed, {not_compiled} not compiled, {skipped} skipped{suffix}",
                format_count(total, noun)
            ),
        }
    }
}
