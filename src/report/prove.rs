//! The report of `r600emu prove`.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::Report;
use crate::labels::{format_count, format_program_label};
use crate::program::Program;
use crate::prove::{Counterexample, PathStep, Proof, prove_equivalence};

/// The proofs for the corresponding programs of two files.
pub struct ProofReport<'a> {
    origins: [&'a str; 2],
    entries: Vec<([&'a Program; 2], Proof)>,
}

impl<'a> ProofReport<'a> {
    /// Compares each of `pairs`, whose programs are from the files named `origins`.
    pub fn from_pairs(
        origins: [&'a str; 2],
        pairs: impl Iterator<Item = [&'a Program; 2]>,
    ) -> Self {
        let entries = pairs.map(|pair| (pair, prove_equivalence(pair[0], pair[1]))).collect();
        Self { origins, entries }
    }

    /// Returns the first `different` proof, or else the first `unknown` one, or else `equivalent`.
    pub fn get_worst_proof(&self) -> &Proof {
        let proofs = self.entries.iter().map(|(_, proof)| proof);
        let worst = proofs.min_by_key(|proof| match proof {
            Proof::Different(_) => 0,
            Proof::Unknown(_) => 1,
            Proof::Equivalent => 2,
        });
        worst.unwrap_or(&Proof::Equivalent)
    }
}

/// Returns the keys `verdict`, and `reason` and `counterexample` where they apply.
pub(super) fn convert_to_json(proof: &Proof) -> Value {
    let mut document = json!({ "verdict": proof.get_verdict() });
    if let Some(reason) = proof.format_reason() {
        document["reason"] = reason.into();
    }
    if let Proof::Different(counterexample) = proof {
        document["counterexample"] = json!(counterexample);
    }
    document
}

impl Serialize for ProofReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let programs = self.entries.iter().map(|([program, _], proof)| {
            let mut entry = convert_to_json(proof);
            entry["name"] = json!(program.name);
            entry
        });
        let mut document = convert_to_json(self.get_worst_proof());
        document["programs"] = programs.collect();
        document.serialize(serializer)
    }
}

impl Report for ProofReport<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for (programs, proof) in &self.entries {
            let [first, second] =
                [0, 1].map(|side| format_program_label(self.origins[side], programs[side]));
            write!(out, "{first} against {second}: ")?;
            write_proof(out, proof)?;
        }
        Ok(())
    }
}

/// Writes the verdict of `proof`, and its reason and counterexample if it has them.
pub(super) fn write_proof(out: &mut dyn Write, proof: &Proof) -> io::Result<()> {
    writeln!(out, "{}", proof.get_verdict())?;
    if let Proof::Different(counterexample) = proof {
        write_paths(out, counterexample)?;
    }
    proof.format_reason().map_or(Ok(()), |reason| writeln!(out, "  {reason}"))
}

/// Writes both paths side by side, with each choice before the instructions that it affects.
fn write_paths(out: &mut dyn Write, counterexample: &Counterexample) -> io::Result<()> {
    let Counterexample { lane_count, segments, .. } = counterexample;
    let format_step = |step: Option<&PathStep>| step.map(PathStep::to_string).unwrap_or_default();
    let first_steps = segments.iter().flat_map(|segment| &segment.paths[0]);
    let width = first_steps.map(|step| step.to_string().len()).max().unwrap_or(0);
    writeln!(out, "  in a wavefront of {}:", format_count(*lane_count as usize, "lane"))?;
    for segment in segments {
        segment.choices.iter().try_for_each(|choice| writeln!(out, "  -- {choice}"))?;
        for index in 0..segment.paths[0].len().max(segment.paths[1].len()) {
            let [first, second] = segment.paths.each_ref().map(|path| format_step(path.get(index)));
            writeln!(out, "{}", format!("  {first:width$} | {second}").trim_end())?;
        }
    }
    Ok(())
}
