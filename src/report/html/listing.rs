//! The listing of a run, with its statistics and its findings.

use std::collections::HashMap;

use crate::analysis::ReplayableRun;
use crate::asm;
use crate::finding::Finding;

/// The indentation of the deepest line, in characters. A deeper nest has narrower levels.
const MAX_INDENTATION: usize = 16;

/// One line of the listing.
pub(super) struct ListingRow {
    /// The text without the indentation of its CF instruction.
    pub text: String,
    /// That indentation, in characters.
    pub indentation: f32,
    pub cf: Option<u32>,
    /// The execution count, the mean number of active lanes, and the cycles.
    pub statistics: [String; 3],
    /// Indices into the findings of the run's section.
    pub finding_indices: Vec<usize>,
}

pub(super) fn build_listing_rows<'a>(
    run: &ReplayableRun,
    findings: impl Iterator<Item = &'a Finding>,
) -> Vec<ListingRow> {
    let listing = asm::disassemble(run.program);
    let mut rows = unindent_lines(&listing.lines);
    let profile = run.run.timing.iter().flat_map(|timing| &timing.profile);
    let cycles_by_address: HashMap<_, _> = profile.map(|entry| (entry.cf, entry.cycles)).collect();
    for (cf, count) in (0..).zip(&run.run.outcome.profile) {
        if let Some(line) = listing.find(cf, None).filter(|_| count.runs > 0) {
            let mean_lanes = format!("{:.1}", count.lanes as f64 / count.runs as f64);
            let cycles = cycles_by_address.get(&cf).map(u64::to_string).unwrap_or_default();
            rows[line].statistics = [count.runs.to_string(), mean_lanes, cycles];
        }
    }
    for (index, finding) in findings.enumerate() {
        if let Some(line) = finding.cf.and_then(|cf| listing.find(cf, finding.slot)) {
            rows[line].finding_indices.push(index);
        }
    }
    rows.retain(|row| row.cf.is_some());
    rows
}

/// Returns a row for each of `lines`, with the indentation scaled down to [`MAX_INDENTATION`].
fn unindent_lines(lines: &[asm::Line]) -> Vec<ListingRow> {
    let max_depth = lines.iter().map(|line| line.depth).max().unwrap_or(0);
    let level_width = (MAX_INDENTATION as f32 / max_depth.max(1) as f32).min(2.0);
    let count_spaces = |line: &asm::Line| line.text.len() - line.text.trim_start_matches(' ').len();
    let convert_instruction = |lines: &[asm::Line]| {
        let space_count = lines.iter().map(count_spaces).min().unwrap_or(0);
        let to_row = |line: &asm::Line| ListingRow {
            text: line.text[space_count..].into(),
            indentation: line.depth as f32 * level_width,
            cf: line.cf,
            statistics: Default::default(),
            finding_indices: Vec::new(),
        };
        lines.iter().map(to_row).collect::<Vec<_>>()
    };
    lines.chunk_by(|first, second| first.cf == second.cf).flat_map(convert_instruction).collect()
}
