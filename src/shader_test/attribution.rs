//! Finds the lane that computed a wrong result, and its path through the machine code.

use super::difference::Item;
use crate::analysis::lane_trace::{LaneId, LanePath, PathRecorder, StoreRecorder};
use crate::difftest::format_path;
use crate::exec::{self, Hooks, Observer};
use crate::finding::Finding;
use crate::graphics::{DrawInputs, DrawItems};
use crate::isa::cf::export;
use crate::isa::{CfFlags, CfInst, Instruction};
use crate::opengl::{Execution, StageRun};
use crate::program::{HardwareStage, Stage};

/// The `TYPE` of an export of a position.
const POSITION_EXPORT: u32 = 1;

/// A `mismatch` finding, and the shader to whose listing it refers.
pub struct Attribution<'a> {
    pub execution: &'a Execution,
    pub stage: Stage,
    pub finding: Finding,
}

/// Adds to `finding` the lane of the last of `executions` that wrote `item`. If none did, the finding
/// is attributed to the last shader that ran. Returns `None` if there is none.
pub fn attribute_difference<'a>(
    executions: &'a [Execution],
    item: Item,
    finding: Finding,
    options: &exec::Options,
) -> Option<Attribution<'a>> {
    let find_writer = |execution| Some((execution, find_writer(execution, item, options)?));
    let Some((execution, (run, lane, store_address))) =
        executions.iter().rev().find_map(find_writer)
    else {
        let execution = executions.last()?;
        let stage = execution.stages.iter().rfind(|run| run.launch.is_some())?.program.stage?;
        return Some(Attribution { execution, stage, finding: finding.help("no lane wrote it") });
    };
    let mut recorder = PathRecorder::new(lane);
    replay_launch(run, options, &mut recorder);
    let LanePath { wavefront, lane_index, segments, .. } = recorder.into_path()?;
    let addresses = segments.iter().flat_map(|segment| &segment.addresses).copied();
    let writes_result = |inst: CfInst| match item {
        Item::Vertex(_) => inst.is(CfFlags::STREAM),
        _ if inst.is_emit_or_cut() => true,
        _ => inst.is(CfFlags::EXPORT) && inst.get(export::TYPE) != POSITION_EXPORT,
    };
    let exports: Vec<_> =
        addresses.filter(|&cf| run.program.cf(cf).is_some_and(writes_result)).collect();
    let (path, finding) = (format_path(&segments), finding.in_wave(wavefront, 1 << lane_index));
    let finding = match (store_address, &exports[..]) {
        (Some(cf), _) | (_, &[cf]) => finding
            .at(cf)
            .help(format!("lane {lane_index} wrote it at CF {cf}; its path was CF {path}")),
        _ => finding.help(format!("the path of lane {lane_index} was CF {path}")),
    };
    Some(Attribution { execution, stage: run.program.stage?, finding })
}

/// Returns the shader and the lane that computed `item`, and the address of its store to a buffer.
fn find_writer<'a>(
    execution: &'a Execution,
    item: Item,
    options: &exec::Options,
) -> Option<(&'a StageRun, LaneId, Option<u32>)> {
    let (run, index) = match item {
        Item::Vertex(index) => (execution.find_stage(Stage::Vertex)?, index as usize),
        Item::Pixel(pixel) => find_pixel_writer(execution, pixel)?,
        Item::Offset(offset) => {
            let run = execution.find_stage(Stage::Compute)?;
            // The driver does not reveal the RAT of a buffer, so all that have this offset must agree.
            let mut stores = get_inputs(run)?.resources.rats.keys().filter_map(|&rat| {
                let mut recorder = StoreRecorder::new(rat as usize, offset);
                replay_launch(run, options, &mut recorder);
                recorder.into_stores().pop()
            });
            let store = stores.next()?;
            let others: Vec<_> = stores.collect();
            let address = others.is_empty().then_some(store.cf);
            return others
                .iter()
                .all(|other| other.lane == store.lane)
                .then_some((run, store.lane, address));
        }
    };
    Some((run, LaneId::from_work_item(&run.program, 0, index as u32, 0), None))
}

/// Returns the shader that probably computed the colour of `pixel`, and the index of its lane. Any stage
/// may have, but the other stages of a test are usually trivial.
fn find_pixel_writer(execution: &Execution, pixel: [u32; 2]) -> Option<(&StageRun, usize)> {
    let pixel_run = execution.find_stage(Stage::Pixel)?;
    let (pixel_lane, vertex_lane) = get_items(pixel_run)?.find_pixel(pixel)?;
    let batches = execution.stages.iter().filter_map(|run| match get_items(run)? {
        DrawItems::Invocations(batch) => Some((run, batch)),
        DrawItems::Pixels(_) => None,
    });
    let (_, last_batch) = batches.clone().find(|(_, batch)| batch.is_rasterized)?;
    let [primitive, _] = last_batch.lanes.get(vertex_lane)?.as_ref()?.ids;
    let candidates = batches.filter_map(|(run, batch)| match run.program.shader.hardware_stage {
        Some(HardwareStage::Local | HardwareStage::Export | HardwareStage::Copy) => None,
        _ if batch.is_rasterized => Some((run, vertex_lane)),
        _ => Some((
            run,
            batch
                .lanes
                .iter()
                .position(|lane| lane.is_some_and(|lane| lane.ids[0] == primitive))?,
        )),
    });
    let measure_size = |run: &StageRun| run.program.control_flow().count();
    let largest = candidates.max_by_key(|(run, _)| measure_size(run));
    largest
        .filter(|(run, _)| measure_size(run) > measure_size(pixel_run) + 2)
        .or(Some((pixel_run, pixel_lane)))
}

fn get_inputs(run: &StageRun) -> Option<&DrawInputs> {
    run.launch.as_ref()?.launch.graphics.draw.as_ref()
}

fn get_items(run: &StageRun) -> Option<&DrawItems> {
    get_inputs(run)?.items.as_ref()
}

fn replay_launch(run: &StageRun, options: &exec::Options, observer: &mut dyn Observer) {
    if let Some(observed) = &run.launch {
        let hooks = Hooks { observer: Some(observer), ..Hooks::default() };
        // The same launch has already succeeded, and an observer cannot change its result.
        let _ = exec::run(&run.program, &mut observed.launch.clone(), options, hooks);
    }
}
