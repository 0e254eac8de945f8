//! The steps of one window, as the JSON that `page.js` reads.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use strum::VariantArray;

use super::lane_chart::LaneChart;
use crate::analysis::recording::{LaneState, Recording, Step, Write};
use crate::exec::{Lanes, OpenFrame};
use crate::finding::list_lanes;
use crate::report::findings::format_lane_ranges;
use crate::stack::{Frame, Nest};

/// Returns the type `StepWindow` of `page.js`, escaped for use inside a `<script>` element.
pub(super) fn format_script_data(
    recording: &Recording,
    chart: &LaneChart,
    initial_step: usize,
    initial_lane: u8,
) -> String {
    let steps = recording.steps.iter().map(|step| build_step_json(recording, step));
    let data = json!({
        "steps": steps.collect::<Value>(),
        "first": recording.first_step,
        "items": recording.item_ids.iter().map(format_item_id).collect::<Value>(),
        "step": initial_step,
        "lane": initial_lane,
        "stepWidth": chart.step_width,
        "laneHeight": chart.lane_height,
    });
    data.to_string().replace('<', "\\u003c")
}

/// Formats `item_id` without its trailing zero dimensions.
fn format_item_id(item_id: &[u32; 3]) -> String {
    let last_dimension = item_id.iter().rposition(|&id| id != 0).unwrap_or(0);
    item_id[..=last_dimension].iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}

/// Converts `step` to the type `Step` of `page.js`.
fn build_step_json(recording: &Recording, step: &Step) -> Value {
    let format_mask = |mask| format_lane_ranges(&list_lanes(mask));
    let states = LaneState::VARIANTS.iter().filter_map(|&state| {
        let mask = recording.get_lane_mask(step, state);
        (mask != 0).then(|| json!([format!("now {state}"), format_mask(mask)]))
    });
    let frames = step.frames.iter().rev().map(|frame| {
        json!([frame.kind, format!("CF {}", frame.opened_at), format_mask(frame.mask)])
    });
    let select_lanes = |values: &Lanes, mask: u64| -> Value {
        let lanes = 0..recording.item_ids.len();
        lanes.map(|lane| (mask >> lane & 1 == 1).then_some(values[lane])).collect()
    };
    let writes = step.writes.iter().map(|write| match write {
        Write::Register(write) => {
            json!([write.format_register(), select_lanes(&write.values, write.lane_mask)])
        }
        Write::Memory(write) => {
            let [values, offsets] =
                [&write.values, &write.offsets].map(|words| select_lanes(words, write.lanes));
            json!([write.memory.to_string(), values, offsets])
        }
    });
    let mut descriptions: BTreeMap<String, u64> = BTreeMap::new();
    for lane in 0..recording.item_ids.len() {
        *descriptions.entry(describe_lane(recording, step, lane)).or_default() |= 1 << lane;
    }
    json!({
        "cf": step.cf,
        "ran": format_mask(step.executed_lanes),
        "states": states.collect::<Value>(),
        "descriptions": descriptions.into_iter().map(|(text, mask)| json!([format!("{mask:#x}"), text])).collect::<Value>(),
        "depth": step.frames.iter().map(|frame| frame.kind).collect::<Nest>().to_string(),
        "frames": frames.collect::<Value>(),
        "writes": writes.collect::<Value>(),
    })
}

/// Returns the predicate of a sentence about `lane` at `step`.
fn describe_lane(recording: &Recording, step: &Step, lane: usize) -> String {
    // The frame that suspends a lane is the innermost one that the lane has entered.
    let locate_frame = |is_loop: bool| {
        let is_candidate = |frame: &&OpenFrame| {
            frame.kind != Frame::Call
                && (frame.kind == Frame::Loop) == is_loop
                && frame.mask >> lane & 1 != 0
        };
        let frame = step.frames.iter().rfind(is_candidate);
        frame.map(|frame| format!(" at CF {}", frame.opened_at)).unwrap_or_default()
    };
    let state = match recording.get_lane_state(step, lane) {
        None => return "is not part of the launch.".into(),
        Some(LaneState::Active) => "is active".into(),
        Some(LaneState::Branch) => {
            format!("is inactive: it waits for the branch{}", locate_frame(false))
        }
        Some(LaneState::Break) => format!("has broken out of the loop{}", locate_frame(true)),
        Some(LaneState::Continue) => {
            format!("waits for the next iteration of the loop{}", locate_frame(true))
        }
        Some(LaneState::Killed) => "has been killed".into(),
    };
    let verb = if step.executed_lanes >> lane & 1 != 0 { "ran" } else { "did not run" };
    format!("{verb} this instruction, and {state}.")
}
