//! The step log, which has one line for each CF instruction that one wavefront executes.

use super::findings::format_lane_ranges;
use crate::analysis::recorder::{RecordingOptions, WriteGranularity};
use crate::analysis::recording::{LaneState, Recording, Step, Write};
use crate::analysis::survey::Survey;
use crate::analysis::{RecordingError, ReplayableRun, StepSelection};
use crate::asm;
use crate::exec::Lanes;
use crate::finding::list_lanes;
use crate::stack::Frame;

/// The maximum number of register and memory values in a log.
const VALUE_CAPACITY: usize = 1 << 24;

/// Returns the log of the steps of `run` that `selection` specifies, with its writes to registers
/// and memory if `includes_writes` is set.
///
/// The log is deterministic and has no step numbers, so that a textual diff of two logs is minimal.
pub fn format_step_log(
    run: &ReplayableRun,
    selection: StepSelection,
    includes_writes: bool,
) -> Result<String, RecordingError> {
    let granularity =
        if includes_writes { WriteGranularity::AluGroup } else { WriteGranularity::None };
    let options = RecordingOptions { granularity, value_capacity: VALUE_CAPACITY };
    let recording = Survey::from_replay(run, selection)?.record_selection(options)?;
    let mask_width = run.program.chip.lanes as usize / 4;
    let (heading, width, selected_lanes) = match selection.lane {
        Some(lane) => (format!("lane {lane}"), 8, 1 << lane),
        None => ("active".to_owned(), mask_width.max(6), u64::MAX),
    };
    let stack_width = recording.steps.iter().map(|step| step.frames.len()).fold(8, usize::max);
    let mut lines = vec![
        format_label_prefix(run) + &recording.format_caption(),
        format!("{heading:width$}  {:stack_width$}  CF  instruction", "stack"),
    ];
    for step in &recording.steps {
        let (state, comment) = match selection.lane {
            Some(lane) => format_lane_state(&recording, step, lane),
            None => format_masks(&recording, step, mask_width),
        };
        let (stack, cf) = (format_stack(step), step.cf);
        let instruction = format_instruction(run, cf);
        lines.push(format!("{state:width$}  {stack:stack_width$} {cf:3}  {instruction}{comment}"));
        let writes = step.writes.iter().filter_map(|write| format_write(write, selected_lanes));
        lines.extend(writes.map(|text| format!("{:width$}{:stack_width$}{:10}{text}", "", "", "")));
    }
    Ok(lines.join("\n") + "\n")
}

/// Returns the label of `run` and a separator, or nothing if it has no label.
pub(super) fn format_label_prefix(run: &ReplayableRun) -> String {
    if run.label.is_empty() { String::new() } else { format!("{}, ", run.label) }
}

pub(super) fn format_instruction(run: &ReplayableRun, cf: u32) -> String {
    run.get_cf_instruction(cf).map_or("(past the end)".to_owned(), asm::cf_text)
}

/// Returns the state of `lane` after `step`, and a comment if the lane did not execute the step.
fn format_lane_state(recording: &Recording, step: &Step, lane: u8) -> (String, String) {
    let comment = if step.executed_lanes >> lane & 1 == 1 { "" } else { " ; skipped" };
    let state = recording.get_lane_state(step, lane.into());
    (state.map_or("absent".to_owned(), |state| state.to_string()), comment.into())
}

/// Returns the active mask after `step`, and a comment with the nonzero break, continue and kill
/// masks. Each mask has `width` hexadecimal digits.
fn format_masks(recording: &Recording, step: &Step, width: usize) -> (String, String) {
    let comments = [LaneState::Break, LaneState::Continue, LaneState::Killed].map(|state| {
        match recording.get_lane_mask(step, state) {
            0 => String::new(),
            mask => format!(" ; {state} {mask:0width$x}"),
        }
    });
    (format!("{:0width$x}", step.masks.active), comments.concat())
}

/// Returns one letter for each stack frame of `step`, outermost first.
fn format_stack(step: &Step) -> String {
    let letters = step.frames.iter().map(|frame| match frame.kind {
        Frame::Push => 'P',
        Frame::WholeQuad => 'Q',
        Frame::Loop => 'L',
        Frame::Call => 'C',
    });
    if step.frames.is_empty() { "-".to_owned() } else { letters.collect() }
}

/// Formats the values of `write` in `selected_lanes`. Returns `None` if it writes none of them.
fn format_write(write: &Write, selected_lanes: u64) -> Option<String> {
    match write {
        Write::Register(write) if let lanes @ 1.. = write.lane_mask & selected_lanes => {
            let group = write.group_slot.map(|slot| format!("word {slot}: ")).unwrap_or_default();
            let values = format_lane_values(lanes, &write.values);
            Some(format!("{group}{}{values}", write.format_register()))
        }
        Write::Memory(write) if let lanes @ 1.. = write.lanes & selected_lanes => {
            let offsets = format_offsets(lanes, &write.offsets);
            let values = format_lane_values(lanes, &write.values);
            Some(format!("{} at {offsets} {values}", write.memory))
        }
        _ => None,
    }
}

/// Formats the byte `offsets` of `lanes`, abbreviating those that are evenly spaced.
fn format_offsets(lanes: u64, offsets: &Lanes) -> String {
    let offsets: Vec<_> =
        list_lanes(lanes).iter().map(|&lane| offsets[usize::from(lane)]).collect();
    let has_stride = |stride| offsets.array_windows().all(|[a, b]| b.wrapping_sub(*a) == stride);
    match offsets[..] {
        [first, ..] if has_stride(0) => format!("byte {first}"),
        [first, second, _, _, .., last] if has_stride(second.wrapping_sub(first)) => {
            format!("bytes {first}, {second}, .., {last}")
        }
        _ => format!("bytes {}", offsets.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")),
    }
}

/// Formats `lanes` and their `values`, or only one value if all are equal.
pub(super) fn format_lane_values(lanes: u64, values: &Lanes) -> String {
    let lanes = list_lanes(lanes);
    let mut values: Vec<_> = lanes.iter().map(|&lane| values[usize::from(lane)]).collect();
    if values.array_windows().all(|[a, b]| a == b) {
        values.truncate(1);
    }
    let values: String = values.iter().map(|value| format!(" {value:08x}")).collect();
    format!("[{}] ={values}", format_lane_ranges(&lanes))
}
