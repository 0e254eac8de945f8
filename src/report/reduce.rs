//! The report of `r600emu reduce`.

use std::io::{self, Write};
use std::path::Path;

use serde::{Serialize, Serializer};

use super::Report;
use crate::labels::format_count;
use crate::reduce::Reduction;

/// The result of a reduction whose text was written to `output_path`.
pub struct ReduceReport<'a> {
    /// The reduction.
    pub reduction: &'a Reduction,
    /// The path of the reduced file.
    pub output_path: &'a Path,
}

impl ReduceReport<'_> {
    fn list_notes(&self) -> Vec<String> {
        let Reduction { is_defined, is_complete, unstored_options, .. } = self.reduction;
        let notes = [
            (!is_complete)
                .then(|| "the reduction was stopped early; reduce the output to continue".into()),
            (!is_defined).then(|| {
                "neither the original nor the reduced source has been shown to be well defined"
                    .into()
            }),
            (!unstored_options.is_empty()).then(|| {
                format!(
                    "a file cannot store these options, so pass them to `diff`: {}",
                    unstored_options.join(" ")
                )
            }),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl Serialize for ReduceReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let reduction @ Reduction { outcome, .. } = self.reduction;
        let document = serde_json::json!({
            "output": self.output_path.to_string_lossy(),
            "name": outcome.name,
            "chip": outcome.chip,
            "verdict": outcome.verdict,
            "symptom": outcome.symptom,
            "known_fault": outcome.known_fault.map(|fault| fault.name),
            "unit": reduction.unit,
            "initial_size": reduction.initial_size,
            "size": reduction.size,
            "candidates": reduction.candidate_count,
            "defined": reduction.is_defined,
            "complete": reduction.is_complete,
            "findings": outcome.findings,
            "notes": self.list_notes(),
        });
        document.serialize(serializer)
    }
}

impl Report for ReduceReport<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Reduction { outcome, unit, initial_size, size, candidate_count, .. } = self.reduction;
        let (name, description) = (outcome.name.escape_debug(), outcome.describe_cause());
        writeln!(out, "{name} on {}: {}: {description}", outcome.chip, outcome.verdict)?;
        writeln!(
            out,
            "wrote {}: {}, from {initial_size}, after {}",
            self.output_path.display(),
            format_count(*size, unit),
            format_count(*candidate_count, "candidate")
        )?;
        self.list_notes().iter().try_for_each(|note| writeln!(out, "note: {note}"))
    }
}
