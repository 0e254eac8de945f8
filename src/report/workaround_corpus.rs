//! The report of `r600emu workarounds` on a corpus, in the style of shader-db.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::json;
use strum::VariantArray;

use super::Report;
use super::table::{Table, format_optional};
use super::workarounds::write_records;
use crate::labels::format_count;
use crate::workarounds::{Change, Corpus, Metric, Skipped, Strategy, Totals, WorstCase};

/// The keys of a measurement in the order of the CSV columns.
const CSV_COLUMNS: [&str; 13] = [
    "program",
    "chip",
    "policy",
    "stack_size",
    "splits",
    "cf_instructions",
    "wavefronts",
    "cycles",
    "verdict",
    "same_results",
    "proved",
    "has_control_flow",
    "underfilled",
];
/// The maximum number of skipped programs that the text lists.
const MAX_LISTED_SKIPS: usize = 10;

/// The measurements of a [`Corpus`], with their totals.
pub struct CorpusReport<'a> {
    corpus: &'a Corpus,
    totals: Vec<Totals>,
}

impl<'a> CorpusReport<'a> {
    /// Computes the totals of `corpus`.
    pub fn new(corpus: &'a Corpus) -> Self {
        Self { corpus, totals: corpus.compute_totals() }
    }

    /// Returns two tables for each chip: the totals, and the changes.
    pub fn build_tables(&self) -> Vec<Table> {
        let chips = self.totals.chunk_by(|left, right| left.chip == right.chip);
        chips
            .flat_map(|totals| [self.build_totals_table(totals), build_changes_table(totals)])
            .collect()
    }

    /// Writes a line for each program and strategy.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let records = self.corpus.programs.iter().flat_map(|costs| {
            costs.policies.iter().map(move |row| {
                let mut record = json!(row);
                record["program"] = json!(costs.program);
                record["chip"] = json!(costs.chip);
                record["has_control_flow"] = json!(costs.has_control_flow);
                record["underfilled"] = json!(costs.underfilled);
                record
            })
        });
        write_records(out, &CSV_COLUMNS, records)
    }

    /// Returns the table of `totals`, which has every strategy on one chip.
    fn build_totals_table(&self, totals: &[Totals]) -> Table {
        let Totals { chip, programs, programs_with_control_flow, .. } = totals[0];
        let header =
            ["policy", "stack", "splits", "CF run", "wavefronts", "cycles", "not safe", "proved"];
        let format_row = |totals: &Totals| {
            let sums =
                Metric::VARIANTS.iter().map(|metric| format_optional(totals.sums.get(metric)));
            let counts = [totals.not_safe, totals.proved].map(|count| count.to_string());
            [totals.policy.to_string()].into_iter().chain(sums).chain(counts).collect()
        };
        let measured = self.corpus.programs.iter().filter(|costs| costs.chip == chip);
        let differences = measured.clone().filter_map(|costs| {
            let row = costs.policies.iter().find(|row| !row.cost.same_results)?;
            Some(format!("RESULTS DIFFER in {}, first under `{}`", costs.program, row.policy))
        });
        let mut notes: Vec<_> = differences.collect();
        if notes.is_empty() {
            notes.push("every policy gives the same results".into());
        }
        if let count @ 1.. = measured.filter(|costs| costs.underfilled).count() {
            notes.push(format!(
                "the launches of {} do not fill the chip, so their cycles are not representative",
                format_count(count, "program")
            ));
        }
        let title = format!(
            "{chip}: totals of {}, {programs_with_control_flow} with control flow",
            format_count(programs, "program")
        );
        Table { notes, ..Table::new(&title, &header, totals.iter().map(format_row).collect()) }
    }
}

/// Returns a table with a row for each metric that a strategy of `totals` changes in some program.
fn build_changes_table(totals: &[Totals]) -> Table {
    let baseline =
        totals.iter().find(|totals| totals.policy == Strategy::BASELINE).unwrap_or(&totals[0]);
    let (mut rows, mut notes) = (Vec::new(), Vec::new());
    for Totals { policy, sums, changes, .. } in totals {
        for (metric, Change { helped, hurt, mean_ratio, worst }) in changes {
            if helped + hurt > 0 {
                rows.push(vec![
                    format!("{policy}: {metric}"),
                    format_change(baseline.sums[metric], sums[metric]),
                    format_optional(mean_ratio.map(|ratio| format!("{ratio:.3}"))),
                    helped.to_string(),
                    hurt.to_string(),
                ]);
            }
            notes.extend(worst.first().map(|WorstCase { program, before, after }| {
                format!(
                    "worst for {policy}, {metric}: {before} -> {after} ({}) in {program}",
                    format_change(*before, *after)
                )
            }));
        }
    }
    let title = format!("{}: changes against the policy {}", baseline.chip, baseline.policy);
    Table { notes, ..Table::new(&title, &["", "total", "mean ratio", "helped", "hurt"], rows) }
}

fn format_change(before: u64, after: u64) -> String {
    match before {
        0 => format!("+{after}"),
        _ => format!("{:+.1}%", 100.0 * (after as f64 / before as f64 - 1.0)),
    }
}

impl Serialize for CorpusReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Corpus { programs, skipped } = self.corpus;
        let same_results = self.corpus.has_same_results();
        json!({ "same_results": same_results, "totals": self.totals, "programs": programs, "skipped": skipped }).serialize(serializer)
    }
}

impl Report for CorpusReport<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let tables: Vec<_> = self.build_tables().iter().map(Table::to_string).collect();
        out.write_all(tables.join("\n").as_bytes())?;
        let skipped = &self.corpus.skipped;
        for Skipped { program, chip, reason } in skipped.iter().take(MAX_LISTED_SKIPS) {
            let chip = chip.map(|chip| format!(" on {chip}")).unwrap_or_default();
            writeln!(out, "skipped {program}{chip}: {reason}")?;
        }
        match skipped.len().saturating_sub(MAX_LISTED_SKIPS) {
            0 => Ok(()),
            count => writeln!(out, "skipped {count} more, which the JSON document lists"),
        }
    }
}
