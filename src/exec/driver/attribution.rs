//! Separates the errors of a program from those that its default inputs can cause.

use crate::exec::error::LaunchError;
use crate::exec::outcome::Outcome;
use crate::finding::{Code, Finding, Severity};
use crate::graphics::{DefaultInputs, DependenceAnalysis};
use crate::program::Program;

fn is_input_dependent(finding: &Finding) -> bool {
    use Code::*;
    finding.is_error()
        && matches!(finding.code, OutOfBounds | UndeclaredGpr | BarrierMismatch | Runaway)
}

/// Downgrades each error that depends on `defaults` to a warning that names the missing inputs.
///
/// A runaway produces no results, so it becomes a [`LaunchError`] unless another error remains.
pub fn attribute_findings(
    program: &Program,
    defaults: &DefaultInputs,
    mut outcome: Outcome,
) -> Result<Outcome, LaunchError> {
    if defaults.options.is_empty() || !outcome.findings.iter().any(is_input_dependent) {
        return Ok(outcome);
    }
    let dependence = DependenceAnalysis::analyze_program(program, defaults);
    let mut runaway = None;
    for finding in outcome.findings.iter_mut().filter(|finding| is_input_dependent(finding)) {
        let Some(cf) = finding.cf else { continue };
        let options = match finding.code {
            Code::Runaway => dependence.get_loop_options(cf),
            _ => dependence.get_access_options(cf, finding.slot),
        };
        if options.is_empty() {
            continue;
        }
        let inputs: Vec<String> = options.into_iter().map(Into::into).collect();
        finding.severity = Severity::Warning;
        finding.message.push_str("; this depends on default inputs");
        finding.help = Some(format!("give the real inputs with {}", inputs.join(", ")));
        if finding.code == Code::Runaway {
            let message = finding.message.clone();
            runaway = Some(LaunchError::RunawayOnDefaultInputs { cf, message, inputs });
        }
    }
    match runaway {
        Some(error) if !outcome.findings.iter().any(Finding::is_error) => Err(error),
        _ => Ok(outcome),
    }
}
