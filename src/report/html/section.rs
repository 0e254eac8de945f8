//! The data that the template requires to display one run.

use std::cmp::Reverse;

use super::lane_chart::LaneChart;
use super::links::{Link, Recordings};
use super::listing::{ListingRow, build_listing_rows};
use super::script_data::format_script_data;
use crate::analysis::recording::{Recording, StepLocation};
use crate::analysis::survey::Survey;
use crate::analysis::{RecordingError, ReplayableRun, StepSelection};
use crate::finding::{Finding, Severity};
use crate::labels::format_chip_label;
use crate::report::findings::{format_lane_ranges, format_totals};
use crate::report::table::Table;
use crate::stack::StackValidator;

/// The maximum number of findings that are displayed for one run.
const MAX_FINDINGS: usize = 200;
/// The number of instructions that have a button because of their cycles.
const COSTLIEST_COUNT: usize = 3;

pub(super) struct FindingView<'a> {
    pub severity: Severity,
    pub heading: String,
    pub message: &'a str,
    /// The wavefront, the lanes and the help text.
    pub details: String,
    pub link: Option<Link>,
}

/// A description of a step, with a link to it unless the page has reached its limit of windows.
pub(super) struct StepLabel {
    pub text: String,
    pub link: Option<Link>,
}

/// One recorded window. The page displays one window of a run at a time.
pub(super) struct WindowView {
    pub caption: String,
    pub chart: LaneChart,
    /// The lanes of the primary finding.
    pub marked_lanes: Vec<usize>,
    pub script_data: String,
}

pub(super) struct RunSection<'a> {
    pub label: &'a str,
    /// The names and values of the summary line.
    pub properties: Vec<(&'static str, String)>,
    pub notes: &'a [String],
    /// The findings, with errors first.
    pub findings: Vec<FindingView<'a>>,
    pub windows: Vec<WindowView>,
    pub deepest_point: Option<StepLabel>,
    pub costliest_instructions: Vec<StepLabel>,
    /// The label of each wrong result that was written, with the step that wrote it.
    pub writers: Vec<(&'a str, StepLabel)>,
    pub rows: Vec<ListingRow>,
    /// Each cause of cycles, with its percentage of the total.
    pub cycle_breakdown: Vec<(String, f64)>,
}

impl<'a> RunSection<'a> {
    /// The maximum number of findings that are displayed above the chart as well as in the listing.
    pub const MAX_SUMMARY_FINDINGS: usize = 6;

    /// Replays `run` and records at most `value_capacity` values of `selection`. The charts are shorter
    /// if `is_compact`.
    pub fn from_run(
        run: &'a ReplayableRun,
        selection: StepSelection,
        value_capacity: usize,
        is_compact: bool,
    ) -> Result<Self, RecordingError> {
        let survey = Survey::from_replay(run, selection)?;
        let mut findings: Vec<_> =
            run.findings.iter().zip(survey.finding_steps.iter().copied()).collect();
        findings.sort_by_key(|(finding, _)| !finding.is_error());
        findings.truncate(MAX_FINDINGS);
        let deepest_point = survey.deepest_point.map(|point| {
            (format!("{} in wavefront {}", point.depth, point.location.wavefront), point.location)
        });
        let costliest = list_costliest_instructions(run, &survey);

        let finding_steps =
            findings.iter().take(Self::MAX_SUMMARY_FINDINGS).filter_map(|&(_, step)| step);
        let targets = (deepest_point.iter().chain(&costliest).map(|&(_, location)| location))
            .chain(finding_steps)
            .chain(survey.result_steps.iter().flatten().copied());
        let recordings = Recordings::from_replay(run, &survey, targets, value_capacity)?;
        let create_label =
            |(text, location)| StepLabel { text, link: recordings.find_link(location) };
        let writers =
            run.wrong_results.iter().zip(&survey.result_steps).filter_map(|(result, step)| {
                let StepLocation { wavefront, step: index, lane } = (*step)?;
                let text = format!("wavefront {wavefront}, lane {}, step {index}", lane?);
                Some((result.label.as_str(), create_label((text, (*step)?))))
            });
        let create_window =
            |recording| WindowView::new(run, &survey, selection, recording, is_compact);
        let create_finding = |&(finding, step): &(&'a Finding, Option<StepLocation>)| {
            FindingView::new(finding, step.and_then(|step| recordings.find_link(step)))
        };
        Ok(Self {
            label: &run.label,
            properties: list_properties(run),
            notes: &run.run.outcome.notes,
            rows: build_listing_rows(run, findings.iter().map(|&(finding, _)| finding)),
            findings: findings.iter().map(create_finding).collect(),
            windows: recordings.0.iter().map(create_window).collect(),
            deepest_point: deepest_point.map(create_label),
            costliest_instructions: costliest.into_iter().map(create_label).collect(),
            writers: writers.collect(),
            cycle_breakdown: compute_cycle_breakdown(run),
        })
    }

    /// Returns whether `table` lists wrong results that the run has written.
    pub fn has_writers(&self, table: &Table) -> bool {
        table.rows.iter().any(|row| self.find_writer(row).is_some())
    }

    /// Returns the step that wrote the wrong result that a table's `row` describes.
    pub fn find_writer(&self, row: &[String]) -> Option<&StepLabel> {
        let writer =
            self.writers.iter().find(|(label, _)| row.first().is_some_and(|cell| cell == label));
        writer.map(|(_, step)| step)
    }
}

impl WindowView {
    fn new(
        run: &ReplayableRun,
        survey: &Survey,
        selection: StepSelection,
        recording: &Recording,
        is_compact: bool,
    ) -> Self {
        let validator = StackValidator::new(run.program, run.options.rule);
        let chart = LaneChart::new(&validator, recording, is_compact);
        let marked_lanes = match survey.get_primary_finding() {
            Some(finding) if finding.wavefront == Some(recording.wavefront) => &finding.lanes[..],
            _ => &[],
        };
        let focus = survey.find_focus();
        let step = focus.and_then(|focus| recording.find_step(focus)).unwrap_or(0);
        let lane = selection.lane.or(focus.and_then(|focus| focus.lane)).unwrap_or(0);
        Self {
            caption: recording.format_caption(),
            marked_lanes: marked_lanes.iter().map(|&lane| lane.into()).collect(),
            script_data: format_script_data(recording, &chart, step, lane),
            chart,
        }
    }
}

impl<'a> FindingView<'a> {
    fn new(finding: &'a Finding, link: Option<Link>) -> Self {
        let code: &str = finding.code.into();
        let location = finding.cf.map(|cf| format!(" at CF {cf}")).unwrap_or_default();
        let details = [
            finding.wavefront.map(|wavefront| format!("wavefront {}", wavefront.index)),
            (!finding.lanes.is_empty())
                .then(|| format!("lanes {}", format_lane_ranges(&finding.lanes))),
            finding.help.clone(),
        ];
        Self {
            severity: finding.severity,
            heading: format!("{} {code}{location}", finding.severity),
            message: &finding.message,
            details: details.into_iter().flatten().collect::<Vec<_>>().join("; "),
            link,
        }
    }
}

/// Describes the instructions with the most cycles, each with its first execution.
fn list_costliest_instructions(
    run: &ReplayableRun,
    survey: &Survey,
) -> Vec<(String, StepLocation)> {
    let mut profile: Vec<_> = run.run.timing.iter().flat_map(|timing| &timing.profile).collect();
    profile.sort_by_key(|entry| Reverse(entry.cycles));
    let total_cycles: u64 = profile.iter().map(|entry| entry.cycles).sum();
    let entries = profile.into_iter().filter(|entry| entry.cycles > 0).filter_map(|entry| {
        let percent = 100.0 * entry.cycles as f64 / total_cycles as f64;
        Some((format!("CF {} ({percent:.0}%)", entry.cf), *survey.first_executions.get(&entry.cf)?))
    });
    entries.take(COSTLIEST_COUNT).collect()
}

fn list_properties(run: &ReplayableRun) -> Vec<(&'static str, String)> {
    let ReplayableRun { program, run, options, findings, .. } = *run;
    let rule = StackValidator::new(program, options.rule).get_primary_rule();
    let declared = program.stack_size.map_or("none".to_owned(), |size| size.to_string());
    let mut properties = Vec::from_iter(program.name.clone().map(|name| ("program", name)));
    properties.extend([
        ("chip", format_chip_label(program)),
        ("wavefronts", run.outcome.wavefronts.to_string()),
        ("stack used", format!("{} ({rule})", run.outcome.stack_used[rule])),
        ("declared", declared),
    ]);
    properties
        .extend(run.timing.iter().map(|timing| ("modelled cycles", timing.cycles.to_string())));
    properties.push(("findings", format_totals(findings)));
    properties
}

fn compute_cycle_breakdown(run: &ReplayableRun) -> Vec<(String, f64)> {
    let Some(timing) = &run.run.timing else { return Vec::new() };
    let to_percent = |cycles: u64| 100.0 * cycles as f64 / timing.cycles as f64;
    let causes = timing.breakdown.iter().filter(|&(_, cycles)| cycles > 0);
    causes.map(|(cause, cycles)| (cause.to_string(), to_percent(cycles))).collect()
}
