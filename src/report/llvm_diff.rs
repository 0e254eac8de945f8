//! The details of `r600emu diff` on source that LLVM compiles, or on two compiled programs.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::cost::{Cost, add_cost_keys, build_cost_table, measure_cost};
use super::findings;
use super::html::Page;
use super::table::Table;
use crate::analysis::ReplayableRun;
use crate::difftest::{Difference, ProgramDiff, Verdict};
use crate::file_diff::LlvmDiff;
use crate::labels::{format_chip_label, format_count};
use crate::load;

/// The maximum number of mismatched elements that the text lists for one program.
pub(super) const MAX_TEXT_DIFFERENCES: usize = 8;

impl LlvmDiff {
    /// Returns the page for the first program that has the most severe verdict.
    pub(super) fn to_page(&self) -> Page<'_> {
        let diff = self.diffs.iter().min_by_key(|diff| diff.result.verdict);
        let mut notes = Vec::new();
        for failure in &self.failures {
            notes.push(failure.to_string());
            notes.extend(failure.help.clone());
        }
        notes.extend(diff.iter().flat_map(|diff| &diff.result.notes).chain(&self.notes).cloned());
        notes.extend(diff.iter().flat_map(|diff| &diff.result.coverage).map(ToString::to_string));

        let mut tables = diff.map(|diff| self.build_tables(diff, usize::MAX)).unwrap_or_default();
        if !notes.is_empty() {
            tables.push(Table::new(
                "Notes",
                &[],
                notes.into_iter().map(|note| vec![note]).collect(),
            ));
        }
        let title = diff.map_or_else(|| self.get_verdict().to_string(), format_title);
        Page {
            title: format!("{}: {title}", load::origin(&self.path)),
            tables,
            runs: diff.map(|diff| self.list_runs(diff)).unwrap_or_default(),
        }
    }

    /// Returns the display names of the build under test and of the baseline build.
    fn format_build_labels(&self) -> [String; 2] {
        let baseline = self.baseline_path.as_deref().map(load::origin).unwrap_or_default();
        [load::origin(&self.path), format!("{baseline} (against)")]
    }

    fn list_runs<'a>(&self, diff: &'a ProgramDiff) -> Vec<ReplayableRun<'a>> {
        let Some(launch) = &diff.result.launch else { return Vec::new() };
        let runs = diff.runs.iter().zip(self.format_build_labels()).enumerate();
        runs.map(|(index, (run, label))| ReplayableRun {
            label,
            program: &diff.programs[index],
            launch,
            options: &diff.result.options,
            run,
            findings: &diff.result.findings[index],
            wrong_results: diff
                .result
                .differences
                .listed
                .iter()
                .map(Difference::to_wrong_result)
                .collect(),
        })
        .collect()
    }

    fn measure_cost(&self, diff: &ProgramDiff, index: usize) -> Cost {
        measure_cost(&diff.programs[index], diff.runs.get(index), self.rule)
    }

    /// Returns a table of up to `max_differences` mismatched elements if there are any, and a table
    /// of costs if two builds compiled.
    fn build_tables(&self, diff: &ProgramDiff, max_differences: usize) -> Vec<Table> {
        let (has_baseline, mut tables) = (diff.programs.len() > 1, Vec::new());
        let differences = diff.result.differences.listed.iter().take(max_differences);
        let rows: Vec<_> = differences.map(format_difference).collect();
        if !rows.is_empty() {
            let header = ["", "emulated", if has_baseline { "against" } else { "host" }];
            tables.push(Table::new("Wrong results", &header, rows));
        }
        if has_baseline && diff.result.verdict != Verdict::CompilerFailed {
            tables.push(build_cost_table(self.measure_cost(diff, 0), self.measure_cost(diff, 1)));
        }
        tables
    }

    fn build_program_json(&self, diff: &ProgramDiff) -> Value {
        let result = &diff.result;
        let build_json = |index: usize| {
            let mut build = json!({
                "chip": diff.programs[index].chip,
                "findings": result.findings[index],
                "coverage": result.coverage[index],
            });
            add_cost_keys(&mut build, self.measure_cost(diff, index));
            build
        };
        json!({
            "name": diff.programs[0].name,
            "verdict": result.verdict,
            "launches": result.launch_count,
            "elements": result.counts.agreeing,
            "excluded": result.counts,
        "sanitized": result.sanitized,
            "coverage": result.coverage[0],
            "launch": diff.launch_options,
            "different": result.differences.count,
            "differences": result.differences.listed,
            "builds": (0..diff.programs.len()).map(build_json).collect::<Value>(),
            "notes": result.notes,
        })
    }

    fn write_program(&self, out: &mut dyn Write, diff: &ProgramDiff) -> io::Result<()> {
        let result = &diff.result;
        let builds = diff.programs.iter().zip(&result.findings).zip(self.format_build_labels());
        for ((program, findings), label) in builds {
            findings::write_findings(out, &label, Some(program), findings)?;
        }
        write!(out, "{}", format_title(diff))?;
        if result.verdict == Verdict::Match {
            write!(out, "{}", format_match_summary(result.counts.agreeing, result.launch_count))?;
        }
        writeln!(out)?;
        if result.verdict != Verdict::CompilerFailed {
            for (label, coverage) in ["coverage", "coverage against"].iter().zip(&result.coverage) {
                writeln!(out, "  {label}: {coverage}")?;
            }
            writeln!(out, "  checks: {}", findings::describe_sanitizers(result.sanitized))?;
        }
        if let Some(options) = &diff.launch_options
            && (result.verdict != Verdict::Match || diff.programs.len() > 1)
        {
            writeln!(out, "  launch: {options}")?;
        }
        result.notes.iter().try_for_each(|note| writeln!(out, "  note: {note}"))?;
        let tables = self.build_tables(diff, MAX_TEXT_DIFFERENCES);
        tables.iter().try_for_each(|table| out.write_all(table.format_cells().as_bytes()))
    }

    /// Writes the details of outcome `index`.
    pub(super) fn write_outcome(&self, out: &mut dyn Write, index: usize) -> io::Result<()> {
        match index.checked_sub(self.failures.len()) {
            Some(index) => self.write_program(out, &self.diffs[index]),
            None => findings::write_findings(
                out,
                &load::origin(&self.path),
                None,
                &self.failures[index..=index],
            ),
        }
    }

    /// Returns the JSON object of outcome `index`, if it is that of a program.
    pub(super) fn build_outcome_json(&self, index: usize) -> Option<Value> {
        Some(self.build_program_json(&self.diffs[index.checked_sub(self.failures.len())?]))
    }
}

fn format_title(diff: &ProgramDiff) -> String {
    let mut chips: Vec<_> = diff.programs.iter().map(format_chip_label).collect();
    chips.dedup();
    let name = diff.programs[0].name.as_deref().unwrap_or("program").escape_debug();
    format!("{name} on {}: {}", chips.join(" and "), diff.result.verdict)
}

fn format_difference(difference: &Difference) -> Vec<String> {
    vec![
        difference.location.to_string(),
        difference.format_value(difference.actual),
        difference.format_value(difference.expected),
    ]
}

/// Returns the text that follows the verdict `match`.
pub(super) fn format_match_summary(result_count: usize, launch_count: usize) -> String {
    let noun = if launch_count == 1 { "launch" } else { "launches" };
    format!(", {} in {launch_count} {noun}", format_count(result_count, "result"))
}
