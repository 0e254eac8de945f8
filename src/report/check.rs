//! The report of `r600emu check`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::Report;
use super::expectations::write_unexpected_results;
use super::findings::{format_findings, format_totals, promote_warnings};
use crate::check::{Checked, check};
use crate::chip::Chip;
use crate::discover::ProgramFiles;
use crate::expectations::{CaseResult, ExpectedFailures, FileResult, choose_file_keys};
use crate::finding::{Code, Finding};
use crate::labels::{format_chip_label, format_count, format_program_label};
use crate::load;
use crate::program::{Program, Stage};
use crate::selection::{ProgramSelector, SelectionError};
use crate::stack::{Frame, Needs, Rule, Verdict};

/// The maximum number of frames of the deepest path that the text lists.
const MAX_LISTED_FRAMES: usize = 40;

/// Specifies how files are checked and reported.
pub struct CheckOptions {
    /// Loads and selects the programs of each file.
    pub selector: ProgramSelector,
    /// The only rule against which the stack is validated, if any.
    pub rule: Option<Rule>,
    /// Whether warnings are promoted to errors.
    pub denies_warnings: bool,
    /// The programs that are expected to have an error, if there is such a list.
    pub expected: Option<ExpectedFailures>,
    /// The programs that the text form describes.
    pub text_filter: TextFilter,
    /// Formats the error of a file that cannot be loaded.
    pub format_error: fn(&(dyn Error + 'static)) -> String,
}

/// Selects the programs that the text form of a [`CheckReport`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFilter {
    /// Every program.
    All,
    /// The programs that have a finding.
    WithFindings,
    /// No program, which avoids the cost of rendering when only JSON is required.
    None,
}

/// The results of statically checking a set of files.
#[derive(Default, Serialize)]
pub struct CheckReport {
    programs: Vec<ProgramEntry>,
    /// One error message for each file that could not be loaded completely.
    #[serde(rename = "unreadable")]
    pub load_errors: Vec<String>,
    /// Notes from loading the files, which are in neither the text nor the JSON.
    #[serde(skip)]
    pub load_notes: Vec<String>,
    #[serde(skip)]
    skipped_file_count: usize,
    /// The comparison of each program with its expected result, by file.
    #[serde(skip)]
    pub files: Vec<FileResult>,
    /// The number of programs with an unexpected result, if there is a list of expected failures.
    #[serde(rename = "unexpected", skip_serializing_if = "Option::is_none")]
    unexpected_count: Option<usize>,
}

/// One checked program, or one source file on which the compiler failed.
#[derive(Default, Serialize)]
struct ProgramEntry {
    file: String,
    name: Option<String>,
    chip: Option<&'static Chip>,
    chip_assumed: bool,
    stage: Option<Stage>,
    stack: StackEntry,
    findings: Vec<Finding>,
    unsupported: BTreeMap<String, BTreeSet<u32>>,
    /// The text form, which is rendered early so that the program does not stay in memory.
    #[serde(skip)]
    text: String,
}

#[derive(Default, Serialize)]
struct StackEntry {
    declared: Option<u32>,
    needed: Option<Needs>,
    safe: Option<u32>,
    verdict: Option<Verdict>,
    deepest: Vec<FrameEntry>,
}

#[derive(Serialize)]
struct FrameEntry {
    cf: u32,
    frame: Frame,
}

impl CheckReport {
    /// Checks `files`, which were found in `roots`. Several files are checked in parallel on rayon's current thread pool, and
    /// their errors are collected in `load_errors`. The error of a single file is returned.
    pub fn from_files(
        files: &ProgramFiles,
        roots: &[PathBuf],
        options: &CheckOptions,
    ) -> Result<Self, SelectionError> {
        let mut report = Self { skipped_file_count: files.skipped_count, ..Self::default() };
        let results = match &files.paths[..] {
            [path] => vec![Ok(options.check_file(path, true)?)],
            paths => paths.par_iter().map(|path| options.check_file(path, false)).collect(),
        };
        let keys = choose_file_keys(&files.paths, roots);
        for ((result, path), key) in results.into_iter().zip(&files.paths).zip(keys) {
            match result {
                Ok(mut file_report) => {
                    let cases = options.assess_programs(path, &mut file_report.programs);
                    report.files.push(FileResult::from_cases(path.clone(), key, cases));
                    report.append_report(file_report);
                }
                Err(error) => report.load_errors.push((options.format_error)(&error)),
            }
        }
        report.unexpected_count = options.expected.as_ref().map(|_| report.count_unexpected());
        Ok(report)
    }

    /// Returns the number of programs that have an error, or that lack one that is expected.
    pub fn count_unexpected(&self) -> usize {
        self.files.iter().flat_map(FileResult::iter_unexpected_cases).count()
    }

    fn append_report(&mut self, other: Self) {
        self.programs.extend(other.programs);
        self.load_errors.extend(other.load_errors);
        self.load_notes.extend(other.load_notes);
    }

    fn iter_findings(&self) -> impl Iterator<Item = &Finding> {
        self.programs.iter().flat_map(|entry| &entry.findings)
    }
}

impl Report for CheckReport {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        self.programs.iter().try_for_each(|entry| out.write_all(entry.text.as_bytes()))?;
        let programs = format_count(self.programs.len(), "program");
        write!(out, "checked {programs}: {}", format_totals(self.iter_findings()))?;
        if self.skipped_file_count > 0 {
            let files = format_count(self.skipped_file_count, "file");
            write!(out, "; passed over {files} of other kinds")?;
        }
        writeln!(out)?;
        match self.unexpected_count {
            Some(_) => write_unexpected_results(out, &self.files),
            None => Ok(()),
        }
    }
}

impl CheckOptions {
    /// Compares the programs of the file at `path` with their expected results. An expected failure is
    /// omitted from the text.
    fn assess_programs(&self, path: &Path, programs: &mut [ProgramEntry]) -> Vec<CaseResult> {
        let mut name_counts = HashMap::new();
        let assess_program = |entry: &mut ProgramEntry| {
            let mut name = entry.name.clone().unwrap_or("program".into());
            let count =
                name_counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            name.extend((*count > 1).then(|| format!(" #{count}")));
            name.extend(entry.chip.map(|chip| format!(" on {chip}")));
            let case = CaseResult::from_findings(name, &entry.findings);
            let case = match &self.expected {
                Some(expected) => expected.assess_case(path, case),
                None => case,
            };
            if case.listed_reason.is_some() {
                entry.text.clear();
            }
            case
        };
        programs.iter_mut().map(assess_program).collect()
    }

    fn check_file(&self, path: &Path, is_only_file: bool) -> Result<CheckReport, SelectionError> {
        let file = load::origin(path);
        let container = match self.selector.load_container(path) {
            Ok(container) => container,
            Err(error) => {
                let findings = vec![error.find_compiler_failure().ok_or(error)?];
                let (chip, text) =
                    (self.selector.options.chip, format_findings(&file, None, &findings));
                let entry = ProgramEntry { file, chip, findings, text, ..ProgramEntry::default() };
                return Ok(CheckReport { programs: vec![entry], ..CheckReport::default() });
            }
        };
        let is_only_program = is_only_file && container.programs.len() == 1;
        let check_program = |program| self.check_program(&file, program, is_only_program);
        let errors = container.incomplete.iter().map(|error| (self.format_error)(error));
        let errors: Vec<_> = errors.map(|message| format!("{file}: {message}")).collect();
        Ok(CheckReport {
            programs: container.programs.iter().map(check_program).collect(),
            load_errors: Vec::from_iter((!errors.is_empty()).then(|| errors.join("\n"))),
            load_notes: Vec::from_iter(self.selector.describe_omissions(&container, path)),
            ..CheckReport::default()
        })
    }

    fn check_program(&self, file: &str, program: &Program, is_only_program: bool) -> ProgramEntry {
        let mut checked = check(program, self.rule);
        if self.denies_warnings {
            promote_warnings(&mut checked.findings);
        }
        let text = match self.text_filter {
            TextFilter::None => String::new(),
            TextFilter::WithFindings if checked.findings.is_empty() => String::new(),
            _ => format_program(file, program, &checked, is_only_program),
        };
        let frames = checked.deepest.iter().map(|&(cf, frame)| FrameEntry { cf, frame });
        ProgramEntry {
            file: file.to_owned(),
            name: program.name.clone(),
            chip: Some(program.chip),
            chip_assumed: program.chip_is_assumed(),
            stage: program.likely_stage(),
            stack: StackEntry {
                declared: program.stack_size,
                needed: Some(checked.needed),
                safe: Some(checked.safe_size),
                verdict: Some(checked.verdict),
                deepest: frames.collect(),
            },
            findings: checked.findings,
            unsupported: checked.unsupported,
            text,
        }
    }
}

/// Formats the stack sizes and findings of `program`. Includes the deepest path if
/// `is_only_program` is set or the declared stack size may be too small.
fn format_program(
    file: &str,
    program: &Program,
    checked: &Checked,
    is_only_program: bool,
) -> String {
    let (label, chip) = (format_program_label(file, program), format_chip_label(program));
    let declared = program.stack_size.map_or("not declared".to_owned(), |size| size.to_string());
    let mut text = format!("{label}: {chip}, STACK_SIZE {declared}; needs {}\n", checked.needed);
    let is_size_finding =
        |finding: &Finding| matches!(finding.code, Code::StackOverflow | Code::StackDisputed);
    if !checked.deepest.is_empty()
        && (is_only_program || checked.findings.iter().any(is_size_finding))
    {
        text += &format!("  deepest path: {}\n", format_frames(&checked.deepest));
    }
    for (feature, addresses) in &checked.unsupported {
        let uses = match (addresses.first(), addresses.len()) {
            (None, _) => String::new(),
            (Some(cf), 1) => format!(", used at CF {cf}"),
            (Some(cf), use_count) => format!(", used at CF {cf} and {} more", use_count - 1),
        };
        text += &format!("  `run` cannot execute {feature}{uses}\n");
    }
    text + &format_findings(&label, Some(program), &checked.findings)
}

/// Formats the innermost `frames`, each with the CF address that pushed it.
fn format_frames(frames: &[(u32, Frame)]) -> String {
    let omitted_count = frames.len().saturating_sub(MAX_LISTED_FRAMES);
    let omitted = (omitted_count > 0).then(|| format_count(omitted_count, "outer frame"));
    let listed = frames[omitted_count..].iter().map(|(cf, frame)| format!("{frame} at {cf}"));
    omitted.into_iter().chain(listed).collect::<Vec<_>>().join(" > ")
}
