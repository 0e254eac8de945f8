//! The report of `r600emu exec`, and of `r600emu run` on a capture.

use std::io::{self, Write};

use serde::Serialize;

use super::Report;
use super::findings::{describe_sanitizers, format_findings, format_totals};
use super::table::{Table, format_optional};
use crate::chip::Chip;
use crate::device::{Device, Refusals, WorkCounts};
use crate::exec::SanitizerMode;
use crate::finding::Severity;
use crate::labels::format_count;
use crate::pipeline::{DrawFinding, Shader};
use crate::program::{HardwareStage, Stage};
use crate::stack::Needs;
use crate::virtual_gpu::Termination;

/// The maximum number of shaders in the text, and of draws that it lists for each.
const MAX_LISTED_SHADERS: usize = 100;
const MAX_LISTED_DRAWS: usize = 4;

/// Everything that a device has executed.
#[derive(Serialize)]
pub struct SessionReport<'a> {
    chip: &'static Chip,
    #[serde(flatten)]
    counts: WorkCounts,
    #[serde(rename = "programs")]
    program_count: usize,
    sanitized: bool,
    findings: Vec<DrawFinding>,
    #[serde(flatten)]
    refusals: &'a Refusals,
    shaders: Vec<ShaderEntry<'a>>,
    notes: Vec<&'a str>,
    /// The way in which the command ended, unless this is a replay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Termination>,
    /// For a replay, whether each submission left its buffers as they were when it was recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buffers_match: Option<bool>,
}

#[derive(Serialize)]
struct ShaderEntry<'a> {
    name: Option<&'a str>,
    stage: Option<Stage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hardware_stage: Option<HardwareStage>,
    words: usize,
    gprs: Option<u32>,
    stack: StackEntry,
    draws: &'a [u64],
    wavefronts: u64,
    cycles: Option<u64>,
    #[serde(skip)]
    shader: &'a Shader,
}

#[derive(Serialize)]
struct StackEntry {
    declared: Option<u32>,
    used: u32,
    needed: Needs,
}

impl<'a> SessionReport<'a> {
    /// Creates the report of `device`. If `denies_warnings` is set, every finding is an error.
    pub fn new(device: &'a Device, denies_warnings: bool) -> Self {
        let mut findings = device.list_findings();
        findings
            .iter_mut()
            .filter(|_| denies_warnings)
            .for_each(|entry| entry.finding.severity = Severity::Error);
        let create_entry = |shader: &'a Shader| ShaderEntry {
            name: shader.program.name.as_deref(),
            stage: shader.program.stage,
            hardware_stage: shader.program.shader.hardware_stage,
            words: shader.program.words.len(),
            gprs: shader.program.gprs,
            stack: StackEntry {
                declared: shader.program.stack_size,
                used: shader.stack_used[shader.primary_rule],
                needed: shader.checked.needed,
            },
            draws: &shader.draws,
            wavefronts: shader.wavefront_count,
            cycles: shader.cycles,
            shader,
        };
        Self {
            chip: device.get_chip(),
            counts: device.get_counts(),
            program_count: device.get_shaders().len(),
            sanitized: device.get_options().settings.exec.sanitizers != SanitizerMode::Off,
            findings,
            refusals: device.get_refusals(),
            shaders: device.get_shaders().iter().map(create_entry).collect(),
            notes: device.get_notes().iter().map(String::as_str).collect(),
            command: None,
            buffers_match: None,
        }
    }

    /// Returns whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|entry| entry.finding.is_error())
    }

    /// A fetch shader is omitted, because its cycles and its stack use count towards its caller's.
    fn build_shader_table(&self) -> Table {
        let entries = self.shaders.iter().filter(|entry| entry.stage != Some(Stage::Fetch));
        let rows = entries.clone().take(MAX_LISTED_SHADERS).map(|entry| {
            let needed = entry.stack.needed[entry.shader.primary_rule];
            vec![
                format_optional(entry.name),
                format_optional(entry.stage)
                    + &entry.hardware_stage.map(|stage| format!(" ({stage})")).unwrap_or_default(),
                entry.words.to_string(),
                format_optional(entry.gprs),
                format_optional(entry.stack.declared),
                needed.to_string(),
                entry.wavefronts.to_string(),
                format_optional(entry.cycles),
                format_draws(entry.draws),
            ]
        });
        let header = [
            "shader",
            "stage",
            "words",
            "GPRs",
            "STACK_SIZE",
            "needs",
            "wavefronts",
            "cycles",
            "draws",
        ];
        let mut table =
            Table::new("shaders (cycles are modelled, not measured)", &header, rows.collect());
        let omitted_count = entries.count().saturating_sub(MAX_LISTED_SHADERS);
        table.notes.extend(
            (omitted_count > 0).then(|| format!("and {omitted_count} more, which the JSON lists")),
        );
        table
    }
}

impl Report for SessionReport<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for group in self.findings.chunk_by(|a, b| a.format_location() == b.format_location()) {
            let findings: Vec<_> = group.iter().map(|entry| entry.finding.clone()).collect();
            let program = &self.shaders[group[0].shader].shader.program;
            out.write_all(
                format_findings(&group[0].format_location(), Some(program), &findings).as_bytes(),
            )?;
        }
        if !self.shaders.is_empty() {
            writeln!(out, "{}", self.build_shader_table())?;
        }
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
        if self.sanitized {
            writeln!(out, "note: {}", describe_sanitizers(true))?;
        }
        if self.buffers_match == Some(true) {
            writeln!(out, "note: the buffers match those of the recorded run")?;
        }
        let dispatches = match self.counts.dispatches {
            0 => String::new(),
            1 => " and 1 dispatch".into(),
            count => format!(" and {count} dispatches"),
        };
        writeln!(
            out,
            "{}: {}{dispatches} with {}; {}",
            self.chip,
            format_count(self.counts.draws as usize, "draw"),
            format_count(self.program_count, "program"),
            format_totals(self.findings.iter().map(|entry| &entry.finding))
        )
    }
}

fn format_draws(draws: &[u64]) -> String {
    let listed: Vec<_> = draws.iter().take(MAX_LISTED_DRAWS).map(u64::to_string).collect();
    match draws.len().saturating_sub(MAX_LISTED_DRAWS) {
        0 => listed.join(", "),
        omitted_count => format!("{} and {omitted_count} more", listed.join(", ")),
    }
}
