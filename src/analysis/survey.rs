//! Replays a launch until it has found the steps to which a view can point.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::lane_trace::is_export_to;
use super::recorder::{RecordingOptions, Window, record_windows};
use super::recording::{Recording, StepLocation};
use super::replayable_run::{ReplayableRun, ResultLocation};
use super::selection::{RecordingError, StepSelection, check_index};
use crate::exec::{Memory, MemoryWrite, Observer, WaveView};
use crate::finding::{Code, Finding, WaveId};
use crate::stack::{Nest, StackValidator};

/// The step after which the stack is deepest.
#[derive(Clone, Copy)]
pub struct DeepestPoint {
    pub location: StepLocation,
    pub depth: Nest,
    /// The stack size under the primary rule, the sub-entry count, and whether the wavefront is shown.
    rank: (u32, u32, bool),
}

pub struct Survey<'a> {
    run: &'a ReplayableRun<'a>,
    selection: StepSelection,
    /// The wavefront that is preferred where several qualify.
    shown_wavefront: u64,
    /// The shown wavefront, and those of the findings.
    required_wavefronts: BTreeSet<u64>,
    executed_address_count: usize,
    validator: StackValidator,
    /// For each finding, the step that caused it, or else a step that executes its instruction.
    pub finding_steps: Vec<Option<StepLocation>>,
    /// For each wrong result, the last step that wrote it.
    pub result_steps: Vec<Option<StepLocation>>,
    pub deepest_point: Option<DeepestPoint>,
    /// The first execution of each CF address.
    pub first_executions: FxHashMap<u32, StepLocation>,
    /// The indices of the findings that identify a wavefront, by that wavefront and their CF address.
    findings_by_site: FxHashMap<(u64, u32), Vec<usize>>,
}

impl<'a> Survey<'a> {
    pub fn from_replay(
        run: &'a ReplayableRun<'a>,
        selection: StepSelection,
    ) -> Result<Self, RecordingError> {
        selection.check_indices(run)?;
        let shown_wavefront = selection.resolve_wavefront(run);
        let finding_wavefronts =
            run.findings.iter().filter_map(|finding| Some(finding.wavefront?.index));
        let mut survey = Self {
            run,
            selection,
            shown_wavefront,
            required_wavefronts: finding_wavefronts.chain([shown_wavefront]).collect(),
            executed_address_count: run
                .run
                .outcome
                .profile
                .iter()
                .filter(|count| count.runs > 0)
                .count(),
            validator: StackValidator::new(run.program, run.options.rule),
            finding_steps: vec![None; run.findings.len()],
            result_steps: vec![None; run.wrong_results.len()],
            deepest_point: None,
            first_executions: FxHashMap::default(),
            findings_by_site: FxHashMap::default(),
        };
        for (index, finding) in run.findings.iter().enumerate() {
            if let Some((wavefront, cf)) = finding.wavefront.zip(finding.cf) {
                survey.findings_by_site.entry((wavefront.index, cf)).or_default().push(index);
            }
        }
        run.replay(&mut survey, true)?;
        for (finding, step) in run.findings.iter().zip(&mut survey.finding_steps) {
            *step = match (finding.code, finding.wavefront, survey.result_steps.first()) {
                (Code::Mismatch, Some(_), Some(&Some(writer))) => Some(writer),
                (_, None, _) => finding.cf.and_then(|cf| survey.first_executions.get(&cf)).copied(),
                _ => step.map(|step| StepLocation { lane: finding.lanes.first().copied(), ..step }),
            };
        }
        Ok(survey)
    }

    pub fn get_primary_finding(&self) -> Option<&'a Finding> {
        self.selection.select_primary_finding(self.run).map(|(_, finding)| finding)
    }

    /// Returns the step that a view shows first: that of an error, of a wrong result, or of a warning.
    pub fn find_focus(&self) -> Option<StepLocation> {
        let primary = self.selection.select_primary_finding(self.run);
        let finding_step = primary.and_then(|(index, _)| self.finding_steps[index]);
        let error_step =
            finding_step.filter(|_| primary.is_some_and(|(_, finding)| finding.is_error()));
        let candidates =
            error_step.iter().chain(self.result_steps.iter().flatten()).chain(&finding_step);
        candidates
            .copied()
            .find(|step| self.selection.wavefront.is_none_or(|index| index == step.wavefront))
    }

    /// Records the selected window, which by default includes the focus.
    pub fn record_selection(&self, options: RecordingOptions) -> Result<Recording, RecordingError> {
        let StepSelection { first_step, max_step_count, .. } = self.selection;
        let focus = self.find_focus();
        let wavefront = focus.map_or(self.shown_wavefront, |focus| focus.wavefront);
        let window = match focus {
            Some(focus) if first_step.is_none() => Window::around_step(focus, max_step_count),
            _ => Window::from_step(wavefront, first_step.unwrap_or(0), max_step_count),
        };
        let recording = record_windows(self.run, &[window], options)?.remove(0);
        check_index("step", first_step, recording.total_step_count)?;
        Ok(recording)
    }

    /// Returns whether any wavefront could still add a step. The outcome of the run shows which
    /// instructions execute and how deep the stack gets.
    fn is_searching(&self) -> bool {
        let outcome = &self.run.run.outcome;
        let deepest = self.deepest_point.map_or(Nest::default(), |point| point.depth);
        let (size, sub_entry_count) = self.measure_depth(deepest);
        !self.run.wrong_results.is_empty()
            || outcome.stopped
            || self.first_executions.len() < self.executed_address_count
            || size < outcome.stack_used[self.validator.get_primary_rule()]
            || sub_entry_count < outcome.peak_sub_entries
    }

    /// Returns the stack size under the primary rule, and the sub-entry count.
    fn measure_depth(&self, depth: Nest) -> (u32, u32) {
        let (chip, rule) = (self.run.program.chip, self.validator.get_primary_rule());
        (rule.size(chip, depth, self.validator.program_has_push), depth.mesa_sub_entries(chip))
    }

    fn update_deepest_point(&mut self, wavefront: &dyn WaveView, is_shown: bool) {
        let depth = wavefront.get_stack_depth();
        if depth == Nest::default() {
            return;
        }
        let (size, sub_entry_count) = self.measure_depth(depth);
        let rank = (size, sub_entry_count, is_shown);
        if self.deepest_point.is_none_or(|point| rank > point.rank) {
            let location = StepLocation::new(wavefront, wavefront.masks().active);
            self.deepest_point = Some(DeepestPoint { location, depth, rank });
        }
    }

    fn locate_exports(&mut self, wavefront: &dyn WaveView, cf: u32, lanes: u64) {
        let (program, lane_count) = (self.run.program, u64::from(self.run.program.chip.lanes));
        for (result, step) in self.run.wrong_results.iter().zip(&mut self.result_steps) {
            if let ResultLocation::Export { target, lane } = &result.location
                && *lane as u64 / lane_count == wavefront.id().index
                && let lane_mask @ 1.. = lanes & 1 << (*lane as u64 % lane_count)
                && program.cf(cf).is_some_and(|inst| is_export_to(inst, target))
            {
                *step = Some(StepLocation::new(wavefront, lane_mask));
            }
        }
    }
}

impl Observer for Survey<'_> {
    fn watches(&self, wavefront: WaveId) -> bool {
        self.required_wavefronts.contains(&wavefront.index) || self.is_searching()
    }

    fn needs_wavefronts_from(&self, index: u64) -> bool {
        self.required_wavefronts.range(index..).next().is_some() || self.is_searching()
    }

    fn step(&mut self, wavefront: &dyn WaveView, cf: u32, lanes: u64) {
        let location = StepLocation::new(wavefront, lanes);
        let is_shown = location.wavefront == self.shown_wavefront;
        let first = self.first_executions.entry(cf).or_insert(location);
        if is_shown && first.wavefront != location.wavefront {
            *first = location;
        }
        for &index in self.findings_by_site.get(&(location.wavefront, cf)).into_iter().flatten() {
            // A wrong result is what its lane has written last.
            let Finding { code, lanes: finding_lanes, .. } = &self.run.findings[index];
            let overwrites_result =
                *code == Code::Mismatch && finding_lanes.iter().any(|lane| lanes >> lane & 1 != 0);
            if overwrites_result || self.finding_steps[index].is_none() {
                self.finding_steps[index] = Some(location);
            }
        }
        self.update_deepest_point(wavefront, is_shown);
        self.locate_exports(wavefront, cf, lanes);
    }

    fn record_write(&mut self, wavefront: &dyn WaveView, _cf: u32, write: &MemoryWrite) {
        for (result, step) in self.run.wrong_results.iter().zip(&mut self.result_steps) {
            if let ResultLocation::Buffer { arg, offset } = result.location
                && let lanes @ 1.. = write.find_writers(Memory::Argument(arg), offset)
            {
                // Of several lanes that write one byte, the highest is the last.
                *step = Some(StepLocation::new(wavefront, 1 << lanes.ilog2()));
            }
        }
    }

    fn locate_finding(&mut self, located: &Finding, step: u64) {
        let Some((wavefront, cf)) = located.wavefront.zip(located.cf) else { return };
        for &index in self.findings_by_site.get(&(wavefront.index, cf)).into_iter().flatten() {
            if self.run.findings[index].code == located.code {
                let location = StepLocation { wavefront: wavefront.index, step, lane: None };
                self.finding_steps[index] = Some(location);
            }
        }
    }
}
