//! The report of `r600emu finalize`.

use std::io::{self, Write};
use std::path::Path;

use serde::{Serialize, Serializer};
use serde_json::json;

use super::prove::{convert_to_json, write_proof};
use super::{Report, findings};
use crate::check::check;
use crate::chip::Chip;
use crate::files;
use crate::finalize::{self, FinalizeError, OmittedPass, Saving, check_on_possible_chips};
use crate::finding::Finding;
use crate::labels::{format_count, format_program_label};
use crate::layout::Policy;
use crate::program::Program;
use crate::prove::Proof;
use crate::stack::Verdict;

/// The changes to the selected programs of one file.
pub struct FinalizeReport<'a> {
    /// The display name of the input file.
    pub origin: &'a str,
    /// The output file, which is written only if [`Self::count_rejected`] returns 0.
    pub output_path: &'a Path,
    /// The policy that was applied.
    pub policy: Policy,
    /// The programs after [`finalize_programs`].
    pub programs: &'a [Program],
    /// The result of [`finalize_programs`].
    pub entries: Vec<ProgramEntry>,
}

/// The changes to one program.
#[derive(Serialize)]
pub struct ProgramEntry {
    name: Option<String>,
    chip: &'static Chip,
    chip_assumed: bool,
    before: ProgramSize,
    /// `None` if the program was rejected.
    #[serde(flatten)]
    after: Option<NewLayout>,
    /// The errors that remain, or the errors for which the program was rejected.
    findings: Vec<Finding>,
    /// The comparison of the new layout with the program, or `None` if the program is invalid.
    #[serde(serialize_with = "serialize_proof")]
    proof: Option<Proof>,
}

fn serialize_proof<S: Serializer>(proof: &Option<Proof>, serializer: S) -> Result<S::Ok, S::Error> {
    proof.as_ref().map(convert_to_json).serialize(serializer)
}

#[derive(Serialize)]
struct ProgramSize {
    stack_size: Option<u32>,
    cf_instructions: usize,
}

#[derive(Serialize)]
struct NewLayout {
    #[serde(flatten)]
    size: ProgramSize,
    splits: usize,
    verdict: Verdict,
    passes: Vec<Saving>,
    omitted_passes: Vec<OmittedPass>,
}

/// Replaces each of `programs` with its new layout, and returns the changes. A program with invalid
/// control flow, or whose new layout is different, is rejected and left unchanged.
pub fn finalize_programs(
    programs: &mut [Program],
    options: &finalize::Options,
) -> Result<Vec<ProgramEntry>, FinalizeError> {
    programs.iter_mut().map(|program| finalize_in_place(program, options)).collect()
}

fn finalize_in_place(
    program: &mut Program,
    options: &finalize::Options,
) -> Result<ProgramEntry, FinalizeError> {
    let before = ProgramSize::from_program(program);
    let (after, findings, proof) = match finalize::finalize_program(program, options) {
        Ok(finalized) => {
            let passes = match finalized.passes {
                passes if passes.is_empty() => Vec::new(),
                passes => {
                    finalize::measure_savings(program, &finalize::Options { passes, ..*options })?
                }
            };
            *program = finalized.program;
            let verdicts = check_on_possible_chips(program).map(|checked| checked.verdict);
            let layout = NewLayout {
                size: ProgramSize::from_program(program),
                splits: finalized.split_count,
                verdict: verdicts.fold(Verdict::Safe, Verdict::max),
                passes,
                omitted_passes: finalized.omitted_passes,
            };
            let errors = check(program, None).findings.into_iter().filter(Finding::is_error);
            (Some(layout), errors.collect(), Some(finalized.proof))
        }
        Err(FinalizeError::InvalidStructure(findings)) => (None, findings, None),
        Err(FinalizeError::Different(counterexample)) => {
            (None, Vec::new(), Some(Proof::Different(counterexample)))
        }
        Err(error) => return Err(error),
    };
    let (name, chip_assumed) = (program.name.clone(), program.chip_is_assumed());
    Ok(ProgramEntry { name, chip: program.chip, chip_assumed, before, after, findings, proof })
}

impl ProgramSize {
    fn from_program(program: &Program) -> Self {
        Self {
            stack_size: program.stack_size,
            cf_instructions: finalize::count_cf_instructions(program),
        }
    }

    fn format_stack_size(&self) -> String {
        self.stack_size.map_or("none".into(), |size| size.to_string())
    }
}

impl FinalizeReport<'_> {
    /// Returns the number of programs that were rejected.
    pub fn count_rejected(&self) -> usize {
        self.entries.iter().filter(|entry| entry.after.is_none()).count()
    }
}

impl Serialize for FinalizeReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({ "policy": self.policy, "programs": self.entries }).serialize(serializer)
    }
}

impl Report for FinalizeReport<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let (path, rejected_count) = (self.output_path.display(), self.count_rejected());
        for (entry, program) in self.entries.iter().zip(self.programs) {
            if rejected_count == 0 || entry.after.is_none() {
                entry.write_text(out, self.origin, program)?;
            }
        }
        if rejected_count > 0 {
            let programs = format_count(rejected_count, "program");
            let is_different =
                |entry: &ProgramEntry| matches!(entry.proof, Some(Proof::Different(_)));
            return match self.entries.iter().any(is_different) {
                true => {
                    writeln!(out, "{path} was not written: {programs} cannot be laid out again")
                }
                false => {
                    writeln!(out, "{path} was not written: the structure of {programs} is broken")
                }
            };
        }
        if self.entries.iter().any(|entry| entry.chip_assumed) {
            writeln!(
                out,
                "no chip is known, so the layout is safe on every chip of the ISA; give --chip for \
                 exactly the splits and stack size of the policy `{}`",
                self.policy
            )?;
        }
        let is_raw = files::get_extension(self.output_path) == "bin";
        let suffix = if is_raw { "; raw words hold neither chip nor STACK_SIZE" } else { "" };
        writeln!(out, "wrote {path}{suffix}")
    }
}

impl ProgramEntry {
    fn write_text(&self, out: &mut dyn Write, origin: &str, program: &Program) -> io::Result<()> {
        let label = format_program_label(origin, program);
        let Some(NewLayout { size, splits, verdict, passes, omitted_passes }) = &self.after else {
            if let Some(proof) = &self.proof {
                write!(out, "{label} against its new layout: ")?;
                write_proof(out, proof)?;
            }
            return findings::write_findings(out, &label, Some(program), &self.findings);
        };
        let target = match self.chip_assumed {
            true => format!("every {} chip", program.isa()),
            false => program.chip.to_string(),
        };
        write!(
            out,
            "{label}: {target}, STACK_SIZE {} -> {}, CF instructions {} -> {}, {}, {verdict}",
            self.before.format_stack_size(),
            size.format_stack_size(),
            self.before.cf_instructions,
            size.cf_instructions,
            format_count(*splits, "split"),
        )?;
        if !self.findings.is_empty() {
            write!(out, "; `r600emu check` finds {}", format_count(self.findings.len(), "error"))?;
        }
        writeln!(out)?;
        passes.iter().filter_map(format_saving).try_for_each(|line| writeln!(out, "  {line}"))?;
        for OmittedPass { pass, reason } in omitted_passes {
            writeln!(out, "  {pass} was not applied: {reason}")?;
        }
        match self.proof.as_ref().and_then(Proof::format_reason) {
            Some(reason) => writeln!(out, "  not proved equivalent: {reason}"),
            None if passes.is_empty() => Ok(()),
            None => writeln!(out, "  proved equivalent"),
        }
    }
}

/// Describes `saving`, or returns `None` if its pass changed no count.
fn format_saving(saving: &Saving) -> Option<String> {
    let Saving { pass, stack_size, cf_instructions, splits } = *saving;
    let amounts =
        [("STACK_SIZE", stack_size), ("CF instructions", cf_instructions), ("splits", splits)];
    let changes = amounts.into_iter().filter(|&(_, amount)| amount != 0);
    let changes: Vec<_> = changes.map(|(name, amount)| format!("{name} {:+}", -amount)).collect();
    (!changes.is_empty()).then(|| format!("{pass}: {}", changes.join(", ")))
}
