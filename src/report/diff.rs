//! The report of `r600emu diff`, on one file or on a corpus.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use strum::VariantArray;

use super::Report;
use super::cost_totals::CostTotals;
use super::html::Page;
use crate::bisect::Bisection;
use crate::corpus::JobResult;
use crate::difftest::Verdict;
use crate::expectations::CaseResult;
use crate::file_diff::{FileDiff, ProgramOutcome};
use crate::finding::KnownFault;
use crate::labels::format_count;
use crate::load;

/// The results of the differential tests of one or more files.
pub struct DiffReport<'a> {
    /// The result of each job.
    pub jobs: &'a [JobResult],
    /// Whether the text shows every program, instead of the unexpected results and a summary.
    pub is_single_file: bool,
    /// The number of files that had no job.
    pub skipped_count: usize,
    /// Whether the results were compared with a list of expected failures.
    pub has_expectations: bool,
    /// The result of `--bisect`, which is `Some(None)` if no program failed.
    pub bisection: Option<Option<Bisection>>,
}

/// One program of one job.
#[derive(Clone, Copy)]
struct Entry<'a> {
    job: &'a JobResult,
    /// The index in the outcomes of `job`.
    index: usize,
    outcome: &'a ProgramOutcome,
    case: &'a CaseResult,
}

/// The programs that have the same verdict and cause.
#[derive(Serialize)]
struct CauseEntry<'a> {
    verdict: Verdict,
    cause: &'a str,
    known_fault: Option<&'a KnownFault>,
    programs: usize,
    unexpected: usize,
    /// The first program.
    example: String,
}

impl Entry<'_> {
    fn format_label(&self) -> String {
        format!("{}: {}", load::origin(&self.job.file.file), self.case.name.escape_debug())
    }

    fn write_details(&self, out: &mut dyn Write) -> io::Result<()> {
        match &self.job.diff {
            Some(FileDiff::Llvm(diff)) => diff.write_outcome(out, self.index),
            Some(FileDiff::Glsl(diff)) => diff.write_program(out, &diff.diffs[self.index]),
            None => Ok(()),
        }
    }

    fn write_unexpected_result(&self, out: &mut dyn Write) -> io::Result<()> {
        let description = match self.outcome.verdict {
            Verdict::Match => "it is listed as an expected failure".into(),
            _ => self.outcome.describe_cause(),
        };
        let first_line = description.lines().next().unwrap_or_default();
        writeln!(out, "{}: {}: {first_line}", self.format_label(), self.outcome.verdict)
    }

    /// Returns `None` for a compiler failure of a whole file, which is only among the findings.
    fn to_json(self) -> Option<Value> {
        let ProgramOutcome { name, chip, verdict, symptom, known_fault, notes, .. } = self.outcome;
        let mut document = match &self.job.diff {
            Some(FileDiff::Llvm(diff)) => diff.build_outcome_json(self.index)?,
            Some(FileDiff::Glsl(diff)) => {
                super::shader_diff::build_program_json(&diff.diffs[self.index])
            }
            None => json!({ "name": name, "verdict": verdict, "notes": notes }),
        };
        document["file"] = self.job.file.file.to_string_lossy().into();
        document["chip"] = json!(chip);
        document["flags"] = json!(self.job.flags);
        document["symptom"] = json!(symptom);
        document["known_fault"] = json!(known_fault.map(|fault| fault.name));
        document["expected"] = self.case.is_expected.into();
        Some(document)
    }
}

impl<'a> DiffReport<'a> {
    fn iter_entries(&self) -> impl Iterator<Item = Entry<'a>> {
        self.jobs.iter().flat_map(|job| {
            let pairs = job.outcomes.iter().zip(&job.file.cases).enumerate();
            pairs.map(move |(index, (outcome, case))| Entry { job, index, outcome, case })
        })
    }

    /// Returns the most severe verdict, or `None` if no program was tested.
    pub fn find_verdict(&self) -> Option<Verdict> {
        self.iter_entries().map(|entry| entry.outcome.verdict).min()
    }

    /// Returns the number of programs whose result is not the expected one.
    pub fn count_unexpected(&self) -> usize {
        self.iter_entries().filter(|entry| !entry.case.is_expected).count()
    }

    /// Returns the page for the first program that has the most severe verdict.
    pub fn to_page(&self) -> Option<Page<'a>> {
        let entry = self.iter_entries().min_by_key(|entry| entry.outcome.verdict)?;
        Some(match entry.job.diff.as_ref()? {
            FileDiff::Llvm(diff) => diff.to_page(),
            FileDiff::Glsl(diff) => diff.to_page(),
        })
    }

    fn count_verdicts(&self) -> BTreeMap<Verdict, usize> {
        let mut counts: BTreeMap<_, _> =
            Verdict::VARIANTS.iter().map(|&verdict| (verdict, 0)).collect();
        self.iter_entries()
            .for_each(|entry| *counts.entry(entry.outcome.verdict).or_default() += 1);
        counts
    }

    /// Returns the numbers of files that were tested, and that were skipped.
    fn count_files(&self) -> (usize, usize) {
        let all_paths: HashSet<_> = self.jobs.iter().map(|job| &job.file.file).collect();
        let tested_paths: HashSet<_> =
            self.iter_entries().map(|entry| &entry.job.file.file).collect();
        (tested_paths.len(), self.skipped_count + all_paths.len() - tested_paths.len())
    }

    /// Returns the causes of the failures, by severity and then by frequency.
    fn list_causes(&self) -> Vec<CauseEntry<'a>> {
        let mut causes = BTreeMap::new();
        for entry in self.iter_entries() {
            let ProgramOutcome { verdict, known_fault, .. } = *entry.outcome;
            let Some(cause) = entry.outcome.get_cause() else { continue };
            let total = causes.entry((verdict, cause)).or_insert_with(|| CauseEntry {
                verdict,
                cause,
                known_fault,
                programs: 0,
                unexpected: 0,
                example: entry.format_label(),
            });
            total.programs += 1;
            total.unexpected += usize::from(!entry.case.is_expected);
        }
        let mut causes: Vec<_> = causes.into_values().collect();
        causes.sort_by_key(|cause| (cause.verdict, std::cmp::Reverse(cause.programs)));
        causes
    }

    fn write_every_program(&self, out: &mut dyn Write) -> io::Result<()> {
        for entry in self.iter_entries() {
            let notes =
                entry.job.diff.iter().filter(|_| entry.index == 0).flat_map(FileDiff::get_notes);
            notes.into_iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
            entry.write_details(out)?;
        }
        let mut unexpected =
            self.iter_entries().filter(|entry| self.has_expectations && !entry.case.is_expected);
        unexpected.try_for_each(|entry| entry.write_unexpected_result(out))
    }

    /// Writes a line for each unexpected result, the details of the first of each cause, and the totals.
    fn write_corpus(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut shown_causes = HashSet::new();
        for entry in self.iter_entries().filter(|entry| !entry.case.is_expected) {
            entry.write_unexpected_result(out)?;
            if entry.outcome.get_cause().is_some_and(|cause| shown_causes.insert(cause)) {
                writeln!(out)?;
                entry.write_details(out)?;
                writeln!(out)?;
            }
        }
        let causes = self.list_causes();
        if !causes.is_empty() {
            writeln!(out, "\nfailures by cause")?;
        }
        for CauseEntry { verdict, cause, known_fault, programs, example, .. } in causes {
            let origin = known_fault.map(|fault| format!(", a known {} bug", fault.compiler));
            writeln!(out, "{programs:>7}  {verdict}: {cause}{}", origin.unwrap_or_default())?;
            writeln!(out, "{:9}first in {example}", "")?;
            known_fault
                .into_iter()
                .try_for_each(|fault| writeln!(out, "{:9}to avoid it, {}", "", fault.workaround))?;
        }
        CostTotals::from_jobs(self.jobs)
            .into_iter()
            .try_for_each(|totals| writeln!(out, "{}", totals.to_table()))?;
        let counts = self.count_verdicts().into_iter().filter(|&(_, count)| count > 0);
        let counts: Vec<_> = counts.map(|(verdict, count)| format!("{count} {verdict}")).collect();
        let (file_count, skipped_count) = self.count_files();
        writeln!(out, "\n{}: {}", format_count(file_count, "file"), counts.join(", "))?;
        if skipped_count > 0 {
            writeln!(
                out,
                "skipped {} without a program for these chips",
                format_count(skipped_count, "file")
            )?;
        }
        Ok(())
    }
}

fn write_bisection(out: &mut dyn Write, bisection: Option<&Bisection>) -> io::Result<()> {
    let Some(Bisection { program, tool, pass, verdict_without }) = bisection else {
        return writeln!(out, "bisect: no program fails");
    };
    let program = program.escape_debug();
    match pass.as_ref().zip(*verdict_without) {
        Some((pass, verdict)) => writeln!(
            out,
            "bisect: {program} first fails with pass {} of {tool}, `{}` on {}; without it and the later ones, the verdict is {verdict}",
            pass.index, pass.name, pass.unit
        ),
        None => writeln!(
            out,
            "bisect: {program} fails whichever passes are skipped, so the cause is in a pass of {tool} that cannot be skipped"
        ),
    }
}

impl Serialize for DiffReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let format_note = |job: &JobResult, note: &String| match self.is_single_file {
            true => note.clone(),
            false => format!("{}: {note}", load::origin(&job.file.file)),
        };
        let notes = self.jobs.iter().flat_map(|job| {
            job.diff.iter().flat_map(FileDiff::get_notes).map(move |note| format_note(job, note))
        });
        let (file_count, skipped_count) = self.count_files();
        let mut document = json!({
            "verdict": self.find_verdict(),
            "verdicts": self.count_verdicts(),
            "unexpected": self.count_unexpected(),
            "files": file_count,
            "skipped": skipped_count,
            "causes": self.list_causes(),
            "totals": CostTotals::from_jobs(self.jobs),
            "findings": self.iter_entries().flat_map(|entry| &entry.outcome.findings).collect::<Vec<_>>(),
            "notes": notes.collect::<Value>(),
            "programs": self.iter_entries().filter_map(Entry::to_json).collect::<Value>(),
        });
        if let Some(bisection) = &self.bisection {
            document["pass"] = json!(
                bisection.as_ref().and_then(|bisection| Some(&bisection.pass.as_ref()?.name))
            );
            document["bisection"] = json!(bisection);
        }
        document.serialize(serializer)
    }
}

impl Report for DiffReport<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        match self.is_single_file {
            true => self.write_every_program(out)?,
            false => self.write_corpus(out)?,
        }
        self.bisection.iter().try_for_each(|bisection| write_bisection(out, bisection.as_ref()))?;
        if self.has_expectations {
            writeln!(out, "{}", format_count(self.count_unexpected(), "unexpected result"))?;
        }
        self.find_verdict().into_iter().try_for_each(|verdict| writeln!(out, "verdict: {verdict}"))
    }
}
