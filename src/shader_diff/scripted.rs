//! Compares the builds on the draws and probes of a `.shader_test` file.

use super::result::ShaderDiff;
use super::settings::DiffSettings;
use crate::difftest::Verdict;
use crate::opengl::{Context, GlError};
use crate::shader_test::{Script, ScriptRun, run_script};

pub fn compare_script(script: &Script, settings: &DiffSettings) -> Result<ShaderDiff, GlError> {
    let mut diff = ShaderDiff::new("test".into(), &settings.builds);
    let run_reference = || {
        let config = &settings.builds[0];
        run_script(&mut Context::start_llvmpipe(config.environment, config.timeout)?, script)
    };
    let mut runs = Vec::new();
    for (index, config) in settings.builds.iter().enumerate() {
        match run_script(&mut Context::start_r600(config)?, script) {
            Ok(run) => {
                for execution in &runs.push_mut(run).executions {
                    diff.record_execution(index, execution, None, settings.denies_warnings);
                }
            }
            Err(GlError::Rejected(_))
                if let Err(error @ GlError::Rejected(_)) = run_reference() =>
            {
                return Err(error);
            }
            Err(error) => diff.record_error(index, error)?,
        }
    }
    if diff.verdict != Verdict::Match || settings.is_log_only {
        return Ok(diff);
    }
    let ScriptRun { executions, executions_before_failure, result_count, differences, .. } =
        runs.remove(0);
    if let Some(baseline) = runs.pop().filter(|run| run.differences.count > 0) {
        let count = baseline.differences.count;
        diff.notes.push(format!("on the other build, {count} of the probed results are wrong"));
    }
    if differences.count == 0 {
        (diff.launch_count, diff.counts.agreeing) = (executions.len(), result_count);
        return Ok(diff);
    }
    let doubt = match run_reference() {
        Ok(run) if run.differences.count == 0 => None,
        Ok(_) => Some("llvmpipe fails too, so either the test or a part of Mesa that both drivers share is wrong".into()),
        Err(error @ GlError::Setup(_)) => return Err(error),
        Err(error) => Some(format!("llvmpipe cannot confirm the probes: {error}")),
    };
    match doubt {
        Some(reason) if !settings.trusts_probes => {
            diff.notes
                .extend(differences.to_finding("in the probe").map(|finding| finding.message));
            diff.mark_unsupported(reason);
        }
        _ => {
            diff.notes.push(doubt.unwrap_or("llvmpipe passes every probe".into()));
            diff.record_mismatch(
                differences,
                &executions[..executions_before_failure],
                "in the probe",
            );
        }
    }
    Ok(diff)
}
