//! Lays a program out for one chip, and runs each distinct layout once.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Serialize;

use super::CompareError;
use crate::check::{Checked, check};
use crate::emulate::{Run, Settings, create_cycle_model, emulate};
use crate::exec::{self, Export, Hooks};
use crate::finalize::{self, Finalized, finalize_variants};
use crate::finding::{Code, Finding};
use crate::isa::CfOp;
use crate::launch::{Arg, Launch};
use crate::program::{ChipKnown, Program};
use crate::stack::Verdict;
use crate::timing::{Config, Report, TraceLog, TraceLogger};

/// The cost of running one layout. The optional fields require the cycle model.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RunCost {
    /// The number of executed CF instructions, summed over all wavefronts.
    pub cf_instructions: u64,
    /// The number of wavefronts that can be resident on one SIMD.
    pub wavefronts: Option<u32>,
    /// The cycles of all launches.
    pub cycles: Option<u64>,
    /// Whether the results equal those of the original program.
    pub same_results: bool,
}

/// The argument buffers and the exports after a run.
type RunResults = (Vec<Arg>, BTreeMap<String, Export>);

/// Finalizes `program` for each of `variants`. A layout is measured only on the program's chip, so it does
/// not have to be safe on any other.
pub(super) fn lay_out_for_chip(
    program: &Program,
    variants: &[finalize::Options],
) -> Result<Vec<Finalized>, CompareError> {
    let exact_program = Program { chip_known: ChipKnown::Exactly, ..program.clone() };
    let mut layouts =
        finalize_variants(&exact_program, variants).map_err(CompareError::Finalize)?;
    layouts.iter_mut().for_each(|layout| layout.program.chip_known = program.chip_known);
    Ok(layouts)
}

/// Runs `program` on a copy of `launch`. Fails if the run stops early.
pub(super) fn run_to_completion(
    program: &Program,
    launch: &Launch,
    settings: &Settings,
) -> Result<(RunResults, Run), CompareError> {
    let mut launch = launch.clone();
    let mut run = emulate(program, &mut launch, settings, None)?;
    if run.outcome.stopped {
        return Err(describe_stop(run.findings));
    }
    Ok(((launch.args, std::mem::take(&mut run.outcome.exports)), run))
}

/// Returns the error for a run that has stopped early with `findings`.
fn describe_stop(findings: Vec<Finding>) -> CompareError {
    let errors = findings.into_iter().filter(Finding::is_error);
    CompareError::Stopped(errors.min_by_key(|finding| finding.code != Code::Runaway).map(Box::new))
}

/// Returns whether `a` and `b` differ at most in a stack size that affects only their findings and cycles.
/// It affects more if it limits the work-groups that can meet at a `GLOBAL_WAVE_SYNC`.
fn has_same_execution(a: &Program, b: &Program) -> bool {
    let mut instructions =
        a.find_cf_ranges().into_iter().flatten().filter_map(|address| a.cf(address as u32));
    a.words == b.words
        && *a == Program { stack_size: a.stack_size, ..b.clone() }
        && instructions.all(|inst| inst.op() != Some(CfOp::GLOBAL_WAVE_SYNC))
}

/// The run of one distinct program.
struct CachedRun<'a> {
    program: &'a Program,
    run: Run,
    has_expected_results: bool,
    traces: Option<Rc<TraceLog>>,
}

/// The runs of a program and of its layouts on one launch.
pub(super) struct RunCache<'a> {
    launch: &'a Launch,
    settings: &'a Settings,
    expected: RunResults,
    /// The original program comes first. Only its run has the findings of the engine.
    runs: Vec<CachedRun<'a>>,
}

impl<'a> RunCache<'a> {
    pub fn new(
        original: &'a Program,
        launch: &'a Launch,
        settings: &'a Settings,
    ) -> Result<Self, CompareError> {
        let (expected, run) = run_to_completion(original, launch, settings)?;
        let run = CachedRun { program: original, run, has_expected_results: true, traces: None };
        Ok(Self { launch, settings, expected, runs: vec![run] })
    }

    pub fn get_original_run(&self) -> &Run {
        &self.runs[0].run
    }

    /// Returns the cycles of `layout`, which has been run, under another `config`.
    pub fn count_cycles(&self, layout: &Program, config: &Config) -> Result<u64, CompareError> {
        let cached = self.runs.iter().find(|cached| cached.program == layout);
        let replayed =
            cached.and_then(|cached| self.replay_traces(layout, &cached.run.checked, config));
        let timing = match replayed {
            Some((_, timing)) => Some(timing),
            None => {
                let settings = Settings { timing: Some(config.clone()), ..self.settings.clone() };
                run_to_completion(layout, self.launch, &settings)?.1.timing
            }
        };
        Ok(timing.map_or(0, |timing| timing.cycles))
    }

    /// Returns an earlier run that executes like `layout`, and the cycles of `layout` from its traces.
    fn replay_traces(
        &self,
        layout: &Program,
        checked: &Checked,
        config: &Config,
    ) -> Option<(&CachedRun<'a>, Report)> {
        let mut candidates = self.runs.iter().filter(|cached| cached.traces.is_some());
        let cached = candidates.find(|cached| has_same_execution(cached.program, layout))?;
        let model = create_cycle_model(layout, checked, self.settings.exec.rule, config);
        Some((cached, cached.traces.as_ref()?.replay_traces(model, &cached.run.outcome)?))
    }

    fn run_new_layout(&self, program: &'a Program) -> Result<CachedRun<'a>, CompareError> {
        let (Settings { exec: options, timing: config }, mut launch) =
            (self.settings, self.launch.clone());
        let checked = check(program, options.rule);
        let create_run =
            |checked, outcome, timing| Run { checked, outcome, timing, findings: Vec::new() };
        if let Some((cached, timing)) =
            config.as_ref().and_then(|config| self.replay_traces(program, &checked, config))
        {
            let run = create_run(checked, cached.run.outcome.clone(), Some(timing));
            return Ok(CachedRun { program, run, traces: cached.traces.clone(), ..*cached });
        }
        let create_logger =
            |config| TraceLogger::new(create_cycle_model(program, &checked, options.rule, config));
        let mut logger = config.as_ref().map(create_logger);
        let hooks = Hooks { trace: logger.as_mut().map(|logger| logger as _), ..Hooks::default() };
        let mut outcome = exec::run(program, &mut launch, options, hooks)?;
        if outcome.stopped {
            return Err(describe_stop(outcome.findings));
        }
        let has_expected_results =
            (launch.args, std::mem::take(&mut outcome.exports)) == self.expected;
        let (timing, traces) = logger.map_or((None, None), |logger| logger.finish_launch(&outcome));
        Ok(CachedRun {
            program,
            run: create_run(checked, outcome, timing),
            has_expected_results,
            traces: traces.map(Rc::new),
        })
    }

    /// Returns the run of `layout`, and its cost.
    pub fn run_layout(&mut self, layout: &'a Program) -> Result<(&Run, RunCost), CompareError> {
        let index =
            self.runs.iter().position(|cached| cached.program == layout).unwrap_or(self.runs.len());
        if index == self.runs.len() {
            self.runs.push(self.run_new_layout(layout)?);
        }
        let CachedRun { ref run, has_expected_results: same_results, .. } = self.runs[index];
        let timing = run.timing.as_ref();
        let cost = RunCost {
            cf_instructions: run.outcome.count_cf_runs(),
            wavefronts: timing.map(|timing| timing.occupancy.wavefronts),
            cycles: timing.map(|timing| timing.cycles),
            same_results,
        };
        Ok((run, cost))
    }
}

/// Returns the stack verdict of `checked`, which is not `safe` if the program has any erratum.
pub(super) fn get_verdict(checked: &Checked) -> Verdict {
    let errata = checked
        .findings
        .iter()
        .filter(|finding| matches!(finding.code, Code::Erratum | Code::EndErratum));
    let verdicts = errata
        .map(|finding| if finding.is_error() { Verdict::Violation } else { Verdict::Disputed });
    verdicts.fold(checked.verdict, Verdict::max)
}

pub(super) fn count_simds(settings: &Settings) -> Option<u32> {
    settings.timing.as_ref()?.get("simds").ok()
}

/// Returns whether the chip holds all `wavefront_count` wavefronts at once, at each of `occupancies`.
pub(super) fn is_underfilled(
    wavefront_count: u64,
    occupancies: impl Iterator<Item = Option<u32>>,
    settings: &Settings,
) -> bool {
    let capacity = occupancies.flatten().min().zip(count_simds(settings));
    capacity.is_some_and(|(per_simd, simd_count)| {
        wavefront_count <= u64::from(per_simd) * u64::from(simd_count)
    })
}
