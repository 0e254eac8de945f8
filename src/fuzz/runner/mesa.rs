//! Runs cases on Mesa's r600 driver, in a process that lives until it crashes or hangs.

use super::{CaseResult, CaseRunner, MAX_STEPS, RunMode};
use crate::chip::Chip;
use crate::device::DeviceOptions;
use crate::difftest::Verdict;
use crate::emulate::Settings;
use crate::finding::{Code, Finding};
use crate::fuzz::FuzzError;
use crate::fuzz::case::Case;
use crate::fuzz::config::MesaCompiler;
use crate::fuzz::triage::Cause;
use crate::opengl::{
    Context, DEFAULT_TIMEOUT, DriverConfig, DriverFailure, GlError, StageRun, VERBOSE_FLAGS,
};
use crate::program::HardwareStage;
use crate::shader_test::{Script, ScriptRun, attribute_difference, run_script};
use crate::virtual_gpu::Termination;
use crate::{exec, finalize};

pub struct MesaRunner<'a> {
    compiler: &'a MesaCompiler,
    options: exec::Options,
    finalizer: Option<finalize::Options>,
    /// The running drivers, each with its chip and its debug flags.
    contexts: Vec<((&'static Chip, &'static str), Context)>,
    llvmpipe: Option<Context>,
}

impl<'a> MesaRunner<'a> {
    pub fn new(compiler: &'a MesaCompiler, finalizer: Option<finalize::Options>) -> Self {
        let options = exec::Options {
            threads: 1,
            max_steps: MAX_STEPS,
            sanitizers: exec::SanitizerMode::Always,
            ..exec::Options::default()
        };
        Self { compiler, options, finalizer, contexts: Vec::new(), llvmpipe: None }
    }

    fn run_on_driver(
        &mut self,
        script: &Script,
        chip: &'static Chip,
        debug_flags: &'static str,
    ) -> Result<ScriptRun, GlError> {
        let running = self.contexts.extract_if(.., |(key, _)| *key == (chip, debug_flags)).next();
        let mut context = match running {
            Some((_, context)) => context,
            None => {
                let MesaCompiler { ref environment, timeout } = *self.compiler;
                let device = DeviceOptions {
                    settings: Settings { exec: self.options.clone(), timing: None },
                    finalizer: self.finalizer,
                    ..DeviceOptions::default()
                };
                Context::start_r600(&DriverConfig {
                    environment,
                    chip,
                    device,
                    debug_flags,
                    timeout,
                })?
            }
        };
        let run = run_script(&mut context, script)?;
        self.contexts.push(((chip, debug_flags), context));
        Ok(run)
    }

    fn passes_on_llvmpipe(&mut self, script: &Script) -> Result<bool, GlError> {
        let start_context = || Context::start_llvmpipe(&self.compiler.environment, DEFAULT_TIMEOUT);
        let mut context = self.llvmpipe.take().map_or_else(start_context, Ok)?;
        let run = run_script(&mut context, script)?;
        self.llvmpipe = Some(context);
        Ok(run.differences.count == 0)
    }

    fn run_case(&mut self, case: &Case) -> Result<CaseResult, FuzzError> {
        let script = parse_case(case);
        let ScriptRun { mut executions, differences, active_uniforms, .. } = match self
            .run_on_driver(&script, case.chip, "")
        {
            Ok(run) => run,
            Err(GlError::Driver(failure)) => return Ok(CaseResult::from_driver_failure(failure)),
            Err(GlError::Rejected(reason) | GlError::Unsupported(reason)) => {
                let finding = Finding::error(Code::Undefined, &reason);
                return Ok(CaseResult::from_finding(
                    Verdict::Unsupported,
                    &format!("unsupported {reason}"),
                    finding,
                ));
            }
            Err(error) => return Err(error.into()),
        };
        let mismatch = differences.to_finding("in the source").map(|finding| {
            let attribution = attribute_difference(
                &executions,
                differences.listed[0].item,
                finding.clone(),
                &self.options,
            );
            attribution
                .filter(|attribution| attribution.stage == case.ast.stage)
                .map_or(finding, |attribution| attribution.finding)
        });
        let mut execution = executions.remove(0);
        let mut findings: Vec<_> = execution.iter_findings().cloned().collect();
        let tested_stage =
            (Some(case.ast.stage), case.ast.is_control.then_some(HardwareStage::Hull));
        let is_tested = |run: &mut StageRun| {
            (run.program.stage, run.program.shader.hardware_stage) == tested_stage
        };
        let run = execution.stages.extract_if(.., is_tested).next();
        let (program, outcome) =
            run.map(|run| (run.program, run.launch.map(|observed| observed.run.outcome))).unzip();
        let mut result = CaseResult {
            program,
            outcome: outcome.flatten(),
            active_uniforms: Some(active_uniforms),
            ..CaseResult::default()
        };
        if let Some(failure) = execution.failure {
            let CaseResult { cause, findings, messages, .. } =
                CaseResult::from_driver_failure(failure);
            return Ok(CaseResult { cause, findings, messages, ..result });
        }
        let verdict = match &mismatch {
            _ if findings.iter().any(Finding::is_error) => Verdict::IllegalProgram,
            Some(_) => Verdict::Mismatch,
            None => return Ok(result),
        };
        findings.extend(mismatch);
        let read_log = || {
            Some(
                self.run_on_driver(&script, case.chip, VERBOSE_FLAGS)
                    .ok()?
                    .executions
                    .remove(0)
                    .log,
            )
        };
        let mut cause =
            Cause::from_mesa_findings(verdict, &findings, result.program.as_ref(), read_log);
        if cause.is_generic()
            && verdict == Verdict::Mismatch
            && matches!(self.passes_on_llvmpipe(&script), Ok(false))
        {
            cause = Cause::new(verdict, "mismatch also on llvmpipe");
        }
        result.cause = Some(cause);
        Ok(CaseResult { findings, ..result })
    }
}

fn parse_case(case: &Case) -> Script {
    Script::parse_text(&case.emit_source()).expect("a generated script has a shader")
}

impl CaseResult {
    fn from_driver_failure(failure: DriverFailure) -> Self {
        Self {
            cause: Some(Cause::from_compiler_failure(failure.get_symptom())),
            findings: vec![Finding::error(Code::CompilerFailed, failure.describe_failure())],
            has_timed_out: matches!(failure.termination, Some((_, Termination::Timeout))),
            messages: Some(failure.log),
            ..Self::default()
        }
    }
}

impl CaseRunner for MesaRunner<'_> {
    fn run_cases(&mut self, cases: &[Case], _: RunMode) -> Result<Vec<CaseResult>, FuzzError> {
        cases.iter().map(|case| self.run_case(case)).collect()
    }

    fn is_ambiguous(&self, cause: &Cause) -> bool {
        cause.is_generic()
    }

    fn benefits_from_batches(&self) -> bool {
        false
    }

    fn confirm_failure(&mut self, case: &Case) -> Option<String> {
        Some(match self.passes_on_llvmpipe(&parse_case(case)) {
            Ok(true) => "llvmpipe passes the test.".into(),
            Ok(false) => "llvmpipe fails the test too, so the bug is probably in the GLSL compiler or in NIR.".into(),
            Err(error) => format!("llvmpipe cannot run the test: {error}."),
        })
    }
}
