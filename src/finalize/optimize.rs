//! Applies the optimiser's passes, and keeps only results that are proved equivalent.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{FinalizeError, Finalized, Finalizer, Options, lift_valid_program};
use crate::check::check;
use crate::finding::{Code, Severity};
use crate::layout::{Pass, PassSet};
use crate::program::Program;

/// A pass that was requested and not applied.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct OmittedPass {
    /// The pass.
    pub pass: Pass,
    /// Why its result was discarded.
    pub reason: String,
}

/// The amounts by which one pass reduces the result of the passes before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Saving {
    /// The pass.
    pub pass: Pass,
    /// The reduction of `STACK_SIZE`.
    pub stack_size: i64,
    /// The reduction of the number of CF instructions in the program.
    pub cf_instructions: i64,
    /// The reduction of the number of split pushes.
    pub splits: i64,
}

/// Returns the layout with as many of `passes` as give an acceptable result.
pub(super) fn apply_passes(
    finalizer: &Finalizer,
    unoptimized: Finalized,
    passes: PassSet,
) -> Result<Finalized, FinalizeError> {
    let optimized = finalizer.lay_out(passes)?;
    if optimized.program == unoptimized.program {
        return Ok(optimized);
    }
    let known_findings = count_findings(&unoptimized.program);
    let find_objection = |candidate: &Finalized| {
        candidate.proof.format_reason().or_else(|| {
            let mut counts = count_findings(&candidate.program).into_iter();
            let ((code, _), _) =
                counts.find(|(key, count)| Some(count) > known_findings.get(key))?;
            Some(format!("its result has a new `{code}` finding"))
        })
    };
    if find_objection(&optimized).is_none() {
        return Ok(optimized);
    }
    let (mut accepted, mut omitted_passes) = (unoptimized, Vec::new());
    for pass in passes.iter_passes() {
        let candidate = finalizer.lay_out(accepted.passes.with_pass(pass))?;
        let is_changed = candidate.program != accepted.program;
        match is_changed.then(|| find_objection(&candidate)).flatten() {
            Some(reason) => omitted_passes.push(OmittedPass { pass, reason }),
            None => accepted = candidate,
        }
    }
    Ok(Finalized { omitted_passes, ..accepted })
}

fn count_findings(program: &Program) -> BTreeMap<(Code, Severity), usize> {
    let mut counts = BTreeMap::new();
    for finding in check(program, None).findings {
        *counts.entry((finding.code, finding.severity)).or_default() += 1;
    }
    counts
}

/// Returns what each pass of `options` saves in `program`.
pub fn measure_savings(program: &Program, options: &Options) -> Result<Vec<Saving>, FinalizeError> {
    let lifted = lift_valid_program(program)?;
    let finalizer = Finalizer::new(program, &lifted, options);
    let measure_costs = |passes| -> Result<_, FinalizeError> {
        let (program, split_count) = finalizer.build_program(passes)?;
        let stack_size = program.stack_size.unwrap_or(0) as usize;
        Ok([stack_size, count_cf_instructions(&program), split_count].map(|cost| cost as i64))
    };
    let (mut applied, mut savings) = (PassSet::default(), Vec::new());
    let mut previous_costs = measure_costs(applied)?;
    for pass in options.passes.iter_passes() {
        applied = applied.with_pass(pass);
        let costs = measure_costs(applied)?;
        let [stack_size, cf_instructions, splits] =
            std::array::from_fn(|index| previous_costs[index] - costs[index]);
        savings.push(Saving { pass, stack_size, cf_instructions, splits });
        previous_costs = costs;
    }
    Ok(savings)
}

/// Returns the number of CF instructions in `program`, without padding.
pub fn count_cf_instructions(program: &Program) -> usize {
    program.control_flow().filter(|(_, inst)| inst.word != 0).count()
}
