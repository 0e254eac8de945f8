//! The details of `r600emu diff` on one file of GLSL.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::cost::{Cost, add_cost_keys, build_cost_table, measure_cost};
use super::findings;
use super::html::Page;
use super::llvm_diff::{MAX_TEXT_DIFFERENCES, format_match_summary};
use super::table::Table;
use crate::analysis::ReplayableRun;
use crate::difftest::Verdict;
use crate::exec::SanitizerMode;
use crate::file_diff::GlslDiff;
use crate::load;
use crate::shader_diff::{BuildResult, ShaderDiff, StageResult};
use crate::shader_test::ValueDifference;

impl GlslDiff {
    /// Returns the page for the first program that has the most severe verdict.
    pub(super) fn to_page(&self) -> Page<'_> {
        let mut page =
            Page { title: load::origin(&self.path), tables: Vec::new(), runs: Vec::new() };
        let Some(diff) = self.diffs.iter().min_by_key(|diff| diff.verdict) else { return page };
        page.title += &format!(": {}", format_title(diff));
        page.tables = build_tables(diff, usize::MAX);
        let failures = diff.builds.iter().flat_map(|build| &build.failure).map(ToString::to_string);
        let notes: Vec<_> = failures
            .chain(diff.inputs.clone())
            .chain(diff.notes.iter().chain(&self.notes).cloned())
            .map(|note| vec![note])
            .collect();
        page.tables.extend((!notes.is_empty()).then(|| Table::new("Notes", &[], notes)));
        for (index, build) in diff.builds.iter().enumerate() {
            let stage = build
                .stages
                .iter()
                .find(|stage| stage.findings.iter().any(|finding| finding.is_error()))
                .or(build.find_main_stage());
            if let Some(StageResult { program, findings, launch: Some(observed), .. }) = stage {
                let run = ReplayableRun::new(
                    &self.format_label(index),
                    program,
                    &observed.launch,
                    &build.options,
                    &observed.run,
                );
                page.runs.push(ReplayableRun { findings, ..run });
            }
        }
        page
    }

    fn format_label(&self, build_index: usize) -> String {
        format!("{}{}", load::origin(&self.path), if build_index > 0 { " (against)" } else { "" })
    }

    /// Writes the findings, the verdict and the tables of `diff`.
    pub(super) fn write_program(&self, out: &mut dyn Write, diff: &ShaderDiff) -> io::Result<()> {
        for (index, build) in diff.builds.iter().enumerate() {
            let label = self.format_label(index);
            findings::write_findings(out, &label, None, build.failure.as_slice())?;
            for StageResult { program, findings, .. } in &build.stages {
                let label = format!(
                    "{label}, {} shader",
                    program.stage.map(|stage| stage.to_string()).unwrap_or_default()
                );
                findings::write_findings(out, &label, Some(program), findings)?;
            }
        }
        let summary = (diff.verdict == Verdict::Match)
            .then(|| format_match_summary(diff.counts.agreeing, diff.launch_count));
        writeln!(out, "{}{}", format_title(diff), summary.unwrap_or_default())?;
        for (label, build) in ["coverage", "coverage against"].iter().zip(&diff.builds) {
            for StageResult { program, coverage, .. } in &build.stages {
                let stage = program
                    .stage
                    .filter(|_| build.stages.len() > 1)
                    .map(|stage| format!(" ({stage})"));
                writeln!(out, "  {label}{}: {coverage}", stage.unwrap_or_default())?;
            }
        }
        writeln!(out, "  checks: {}", findings::describe_sanitizers(is_sanitized(diff)))?;
        diff.inputs.iter().try_for_each(|inputs| writeln!(out, "  inputs: {inputs}"))?;
        diff.notes.iter().try_for_each(|note| writeln!(out, "  note: {note}"))?;
        build_tables(diff, MAX_TEXT_DIFFERENCES)
            .iter()
            .try_for_each(|table| out.write_all(table.format_cells().as_bytes()))
    }
}

/// Returns the sum of the costs of the stages of `build`.
pub(super) fn measure_build_cost(build: &BuildResult) -> Cost {
    let costs = build.stages.iter().map(|stage| {
        measure_cost(
            &stage.program,
            stage.launch.as_ref().map(|observed| &observed.run),
            build.options.rule,
        )
    });
    let add_costs =
        |left: Cost, right: Cost| std::array::from_fn(|index| Some(left[index]? + right[index]?));
    costs.reduce(add_costs).unwrap_or_default()
}

fn is_sanitized(diff: &ShaderDiff) -> bool {
    diff.builds
        .iter()
        .any(|build| !build.stages.is_empty() && build.options.sanitizers != SanitizerMode::Off)
}

fn format_title(diff: &ShaderDiff) -> String {
    let format_build = |build: &BuildResult| match &build.version {
        Some(version) => format!("{} with Mesa {version}", build.chip),
        None => build.chip.to_string(),
    };
    let mut builds: Vec<_> = diff.builds.iter().map(format_build).collect();
    builds.dedup();
    format!("{} on {}: {}", diff.name, builds.join(" and "), diff.verdict)
}

fn build_tables(diff: &ShaderDiff, max_differences: usize) -> Vec<Table> {
    let format_row = |difference: &ValueDifference| {
        [difference.format_location()].into_iter().chain(difference.format_values()).collect()
    };
    let rows: Vec<_> =
        diff.differences.listed.iter().take(max_differences).map(format_row).collect();
    let mut tables = Vec::from_iter(
        (!rows.is_empty())
            .then(|| Table::new("Wrong results", &["", "emulated", "expected"], rows)),
    );
    if let [build, baseline] = &diff.builds[..]
        && diff.builds.iter().all(|build| !build.stages.is_empty())
    {
        tables.push(build_cost_table(measure_build_cost(build), measure_build_cost(baseline)));
    }
    tables
}

pub(super) fn build_program_json(diff: &ShaderDiff) -> Value {
    let build_json = |build: &BuildResult| {
        let mut document = json!({
            "chip": build.chip,
            "mesa": build.version,
            "findings": build.iter_findings().collect::<Vec<_>>(),
            "coverage": build.find_main_stage().map(|stage| &stage.coverage),
        });
        add_cost_keys(&mut document, measure_build_cost(build));
        document
    };
    json!({
        "name": diff.name,
        "verdict": diff.verdict,
        "launches": diff.launch_count,
        "elements": diff.counts.agreeing,
        "excluded": diff.counts,
        "sanitized": is_sanitized(diff),
        "coverage": diff.builds[0].find_main_stage().map(|stage| &stage.coverage),
        "launch": diff.inputs,
        "different": diff.differences.count,
        "differences": diff.differences.listed,
        "builds": diff.builds.iter().map(build_json).collect::<Value>(),
        "notes": diff.notes,
    })
}
