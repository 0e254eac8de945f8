//! The report of `r600emu workarounds`, as tables and as flat records for CSV and JSON.

use std::io::{self, Write};
use std::slice;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::table::{Table, format_optional};
use super::{Report, findings};
use crate::chip::Chip;
use crate::layout::Policy;
use crate::workarounds::{
    Comparison, Cost, Measurement, Nesting, PROBED_PUSHES, Study, Summary, Variant, VariantSummary,
};

/// The keys of a [`Record`] in the order of the CSV columns.
const CSV_COLUMNS: [&str; 16] = [
    "chip",
    "workload",
    "loops",
    "pushes",
    "policy",
    "rule",
    "stack_size",
    "splits",
    "cf_instructions",
    "wavefronts",
    "limit",
    "cycles",
    "slowdown",
    "verdict",
    "same_results",
    "chip_assumed",
];

/// The results of a [`Study`].
pub struct StudyReport<'a>(pub &'a Study);

/// One measurement, with its chip and its generated program.
#[derive(Serialize)]
struct Record<'a> {
    chip: &'static Chip,
    chip_assumed: bool,
    #[serde(flatten)]
    nest: Option<Nesting>,
    #[serde(flatten)]
    measurement: &'a Measurement,
}

impl StudyReport<'_> {
    /// Returns one table for each chip.
    pub fn build_tables(&self) -> Vec<Table> {
        let Study { comparisons, programs, summaries } = self.0;
        let program_tables = (programs.iter().zip(comparisons))
            .map(|((title, _), comparison)| build_program_table(title, comparison));
        let sweeps = comparisons.chunk_by(|left, right| left.chip == right.chip);
        let sweep_tables =
            summaries.iter().zip(sweeps).map(|(summary, sweep)| build_sweep_table(summary, sweep));
        program_tables.chain(sweep_tables).collect()
    }

    /// Writes every measurement as CSV, with the keys and values of the JSON document.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let records = iter_records(&self.0.comparisons, |comparison| &comparison.measurements);
        write_records(out, &CSV_COLUMNS, records.map(|record| json!(record)))
    }
}

/// Writes the keys `columns` of each of `records` as CSV.
pub(super) fn write_records(
    out: &mut dyn Write,
    columns: &[&str],
    records: impl Iterator<Item = Value>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(columns)?;
    for record in records {
        writer.write_record(columns.iter().map(|column| match &record[column] {
            Value::Null => String::new(),
            // A spreadsheet would evaluate such a file name as a formula.
            Value::String(text) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => {
                format!("'{text}")
            }
            Value::String(text) => text.clone(),
            value => value.to_string(),
        }))?;
    }
    writer.flush()
}

impl Serialize for StudyReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Study { comparisons, summaries, .. } = self.0;
        let dependences = comparisons.iter().flat_map(|comparison| {
            comparison.dependences.iter().flatten().map(|dependence| {
                json!({ "chip": comparison.chip, "nest": comparison.nest, "dependence": dependence })
            })
        });
        let errors = comparisons.iter().flat_map(|comparison| &comparison.unrepaired_errors);
        let policies: Vec<_> =
            iter_records(comparisons, Comparison::get_policy_measurements).collect();
        let rules: Vec<_> = iter_records(comparisons, Comparison::get_rule_measurements).collect();
        let document = json!({
            "same_results": self.0.has_same_results(),
            "policies": policies,
            "rules": rules,
            "dependences": dependences.collect::<Value>(),
            "summaries": summaries,
            "findings": errors.collect::<Vec<_>>(),
        });
        document.serialize(serializer)
    }
}

impl Report for StudyReport<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for ((title, program), comparison) in self.0.programs.iter().zip(&self.0.comparisons) {
            findings::write_findings(out, title, Some(program), &comparison.unrepaired_errors)?;
        }
        let tables: Vec<_> = self.build_tables().iter().map(Table::to_string).collect();
        out.write_all(tables.join("\n").as_bytes())
    }
}

/// Returns a record for each measurement that `get_measurements` selects from `comparisons`.
fn iter_records(
    comparisons: &[Comparison],
    get_measurements: fn(&Comparison) -> &[Measurement],
) -> impl Iterator<Item = Record<'_>> {
    comparisons.iter().flat_map(move |comparison| {
        get_measurements(comparison).iter().map(|measurement| Record {
            chip: comparison.chip,
            chip_assumed: comparison.chip_assumed,
            nest: comparison.nest,
            measurement,
        })
    })
}

/// Returns the table of one program on one chip.
fn build_program_table(title: &str, comparison: &Comparison) -> Table {
    let header = [
        "policy",
        "stack",
        "splits",
        "CF run",
        "wavefronts",
        "limited by",
        "cycles",
        "slowdown",
        "size",
        "verdict",
    ];
    let format_row = |measurement: &Measurement| {
        vec![
            format_variant(measurement.variant),
            measurement.stack_size.to_string(),
            measurement.splits.to_string(),
            measurement.cf_instructions.to_string(),
            format_optional(measurement.wavefronts),
            format_optional(measurement.limit),
            format_optional(measurement.cycles),
            format_slowdown(measurement.slowdown),
            measurement.size_verdict.to_string(),
            measurement.verdict.to_string(),
        ]
    };
    let mut notes = vec![
        format_results_note(slice::from_ref(comparison)),
        format!(
            "cheapest safe policy: {}",
            format_policies(&comparison.find_cheapest_safe_policies())
        ),
    ];
    match comparison.dependences.as_deref() {
        None => {}
        Some([]) => {
            notes.push("the ranking holds with any assumed parameter halved or doubled".into())
        }
        Some(dependences) => notes.extend(dependences.iter().map(ToString::to_string)),
    }
    if comparison.is_underfilled {
        let note = "the launch does not fill the chip, so its cycles are not representative; \
                    raise --global or --lanes";
        notes.push(note.into());
    }
    Table {
        notes,
        ..Table::new(title, &header, comparison.measurements.iter().map(format_row).collect())
    }
}

/// Returns the table of the `sweep` of one chip.
fn build_sweep_table(summary: &Summary, sweep: &[Comparison]) -> Table {
    let header = [
        "policy",
        "splits",
        "most stack",
        "fewest wavefronts",
        "branch mean",
        "worst",
        "latency mean",
        "worst",
        "safe",
        "disputed",
        "violation",
    ];
    let format_cost = |cost: Option<Cost>| {
        [cost.map(|cost| cost.mean), cost.map(|cost| cost.worst)].map(format_slowdown)
    };
    let format_row = |totals: &VariantSummary| {
        let mut cells = vec![
            format_variant(totals.variant),
            totals.splits.to_string(),
            totals.stack_size.to_string(),
            format_optional(totals.wavefronts),
        ];
        cells.extend(format_cost(totals.branch));
        cells.extend(format_cost(totals.latency));
        cells.extend(totals.verdicts.map(|count| count.to_string()));
        cells
    };
    let cheapest = format_policies(&summary.cheapest_safe);
    let mut notes = vec![
        format_results_note(sweep),
        format!("cheapest policy that is safe at every depth: {cheapest}"),
    ];
    notes.extend(format_sensitivity_note(sweep));
    let title = format!("{}: slowdown against the policy none, over generated nests", summary.chip);
    Table {
        notes,
        ..Table::new(&title, &header, summary.standings.iter().map(format_row).collect())
    }
}

/// Summarises the sensitivity analyses of `sweep`. Returns `None` if there are none.
fn format_sensitivity_note(sweep: &[Comparison]) -> Option<String> {
    let analyses: Vec<_> =
        sweep.iter().filter_map(|comparison| comparison.dependences.as_ref()).collect();
    if analyses.is_empty() {
        return None;
    }
    let dependences = analyses.iter().copied().flatten();
    let mut parameters: Vec<_> = dependences.map(|dependence| dependence.parameter).collect();
    parameters.sort_unstable();
    parameters.dedup();
    let [low_depth, high_depth] = PROBED_PUSHES;
    let scope = format!("of the {} nests of {low_depth} or {high_depth} ifs", analyses.len());
    Some(match analyses.iter().filter(|dependences| !dependences.is_empty()).count() {
        0 => format!("no ranking {scope} changes with an assumed parameter halved or doubled"),
        count => format!(
            "in {count} {scope}, the ranking depends on the assumed {}",
            parameters.join(", ")
        ),
    })
}

/// Reports the first variant whose results differ from those of its original program, if any.
fn format_results_note(comparisons: &[Comparison]) -> String {
    let mut records = iter_records(comparisons, |comparison| &comparison.measurements);
    let Some(record) = records.find(|record| !record.measurement.same_results) else {
        return "every policy gives the same results".to_owned();
    };
    let variant = format_variant(record.measurement.variant);
    let depth =
        record.nest.map(|nest| format!(", with {} loops and {} ifs", nest.loops, nest.pushes));
    format!("RESULTS DIFFER, first under `{variant}`{}", depth.unwrap_or_default())
}

fn format_variant(variant: Variant) -> String {
    match variant.rule {
        Some(rule) => format!("size by {rule}"),
        None => variant.policy.to_string(),
    }
}

fn format_policies(policies: &[Policy]) -> String {
    policies.iter().map(Policy::to_string).collect::<Vec<_>>().join(", ")
}

fn format_slowdown(slowdown: Option<f64>) -> String {
    format_optional(slowdown.map(|slowdown| format!("{slowdown:.3}")))
}
