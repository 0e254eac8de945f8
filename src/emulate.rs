//! The library's entry point, which checks a program, runs it and counts its cycles.

use crate::check::{self, Checked};
use crate::exec::{self, ExecutableCache, ExportSink, Hooks, Observer, Outcome, RunError};
use crate::finding::{self, Finding};
use crate::launch::Launch;
use crate::program::Program;
use crate::stack::{Rule, StackValidator};
use crate::timing;
use crate::triage::{Compilation, annotate_findings};

/// The settings of [`emulate`]. The default runs on every core and counts no cycles.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The options of the engine.
    pub exec: exec::Options,
    /// The parameters of the cycle model, or `None` to disable it.
    pub timing: Option<timing::Config>,
}

/// The results of one run.
#[derive(Clone, Debug)]
pub struct Run {
    /// The results of checking every path.
    pub checked: Checked,
    /// The results of the paths that executed.
    pub outcome: Outcome,
    /// The cycles, or `None` if the model was disabled or a runaway stopped the launch.
    pub timing: Option<timing::Report>,
    /// The findings of both the check and the run, one for each code and location.
    pub findings: Vec<Finding>,
}

impl Run {
    /// Returns whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }
}

/// Checks `program`, then runs it, changing the buffers of `launch` in place.
///
/// An incorrect program runs as far as possible, and its errors are findings. If it also uses a feature
/// that the emulator lacks, only the findings are reported, because invalid words can decode to any
/// instruction.
pub fn emulate(
    program: &Program,
    launch: &mut Launch,
    settings: &Settings,
    observer: Option<&mut dyn Observer>,
) -> Result<Run, RunError> {
    let (checked, cache) =
        (check::check(program, settings.exec.rule), &mut ExecutableCache::default());
    emulate_checked(program, checked, cache, launch, settings, observer, None)
}

/// A program that is checked once, and keeps its translation from one launch to the next.
///
/// The translation depends on the constants that the program reads, which include its scalar arguments and
/// the sizes of its buffers. A launch that changes one translates the program again.
pub struct Emulator<'a> {
    program: &'a Program,
    settings: &'a Settings,
    checked: Checked,
    cache: ExecutableCache,
}

impl<'a> Emulator<'a> {
    /// Checks `program`.
    pub fn new(program: &'a Program, settings: &'a Settings) -> Self {
        let checked = check::check(program, settings.exec.rule);
        Self { program, settings, checked, cache: ExecutableCache::default() }
    }

    /// Runs `launch`, with the results of [`emulate`].
    pub fn run_launch(
        &mut self,
        launch: &mut Launch,
        observer: Option<&mut dyn Observer>,
    ) -> Result<Run, RunError> {
        let Self { program, settings, checked, cache } = self;
        emulate_checked(program, checked.clone(), cache, launch, settings, observer, None)
    }
}

/// Like [`emulate`], for a program that has been checked, with the `cache` of its earlier launches.
/// `export_sink` receives its exports.
pub(crate) fn emulate_checked(
    program: &Program,
    checked: Checked,
    cache: &mut ExecutableCache,
    launch: &mut Launch,
    settings: &Settings,
    observer: Option<&mut dyn Observer>,
    export_sink: Option<&mut dyn ExportSink>,
) -> Result<Run, RunError> {
    let create_model = |config| create_cycle_model(program, &checked, settings.exec.rule, config);
    let mut model = settings.timing.as_ref().map(create_model);
    let hooks = Hooks {
        observer: observer.map(|observer| observer as _),
        trace: model.as_mut().map(|model| model as _),
        exports: export_sink.map(|sink| sink as _),
    };
    let outcome = match exec::run_cached(program, cache, launch, &settings.exec, hooks) {
        Err(error @ RunError::Unsupported { .. }) if checked.has_errors() => Outcome {
            stopped: true,
            notes: vec![format!("the run stopped early: {error}")],
            ..Outcome::default()
        },
        result => result?,
    };
    let timing = model.filter(|_| !outcome.stopped).and_then(|model| model.into_report(&outcome));
    let mut findings = checked.findings.clone();
    // A program with no layout executes its clause words as control flow, and faults only for that.
    if !checked.has_errors() || check::detect_unlinked_program(program).is_none() {
        findings.extend_from_slice(&outcome.findings);
    }
    finding::consolidate(&mut findings);
    annotate_findings(program, &mut findings, Compilation::default());
    Ok(Run { checked, outcome, timing, findings })
}

/// Creates the cycle model for `program`, which has been `checked` under `rule`.
pub(crate) fn create_cycle_model(
    program: &Program,
    checked: &Checked,
    rule: Option<Rule>,
    config: &timing::Config,
) -> timing::CycleModel {
    let needed = checked.needed[StackValidator::new(program, rule).get_primary_rule()];
    let gprs = program.gprs.unwrap_or_else(|| program.gprs_named());
    timing::CycleModel::new(program.chip, config, gprs, program.stack_size.unwrap_or(needed))
}
