//! Decides what the findings of the sanitizers mean for a comparison.
//!
//! A compiler may load a value that it does not use, or branch on an undefined one where both arms
//! are equivalent. The results therefore determine the verdict, and these findings only explain it.

use super::reference::Execution;
use super::runs::Variant;
use crate::finding::{Code, Finding, Severity};

/// Turns the `findings` with `code` into errors, and prefixes their messages with `effect`. Returns
/// whether there are any.
pub fn promote_findings(findings: &mut [Finding], code: Code, effect: &str) -> bool {
    for finding in findings.iter_mut().filter(|finding| finding.code == code) {
        finding.severity = Severity::Error;
        finding.message = format!("{effect}: {}", finding.message);
    }
    findings.iter().any(|finding| finding.code == code)
}

/// Marks the findings of `variant` whose kind of undefined behaviour the source's `execution` also has.
/// They are removed if `has_generated_inputs`, because real inputs may not cause it.
pub fn attribute_to_source(
    variant: &mut Variant,
    execution: &Execution,
    has_generated_inputs: bool,
) {
    for run in &mut variant.runs {
        run.outcome.findings.retain_mut(|finding| {
            let cause = match finding.code {
                Code::DataRace if execution.write_conflict.is_some() => "has a race",
                Code::Uninitialized if execution.has_undefined_bits() => "has undefined results",
                _ => return true,
            };
            finding.help = Some(format!("the source also {cause}, so this is not a compiler bug"));
            !has_generated_inputs
        });
    }
}
