//! Replays a run and records windows of the CF steps of its wavefronts.

use super::recording::{Recording, Step, StepLocation, Write};
use super::register_writes::{ALL_CHANNELS, RegisterWrite, WriteDetector};
use super::replayable_run::ReplayableRun;
use super::selection::RecordingError;
use crate::exec::{MemoryWrite, Observer, WaveView};
use crate::finding::WaveId;
use crate::program::Program;

/// The numbers of values that a stack frame and each kind of write count as.
const VALUES_PER_FRAME: usize = 8;
const VALUES_PER_REGISTER_WRITE: usize = 64;
const VALUES_PER_MEMORY_WRITE: usize = 128;

/// The granularity at which writes are recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteGranularity {
    /// Record no writes.
    None,
    /// Record the changes of each CF instruction.
    CfInstruction,
    /// Record the writes of each ALU group, and the changes of other instructions.
    AluGroup,
}

#[derive(Clone, Copy)]
pub struct RecordingOptions {
    pub granularity: WriteGranularity,
    /// Each window is shortened to contain about this number of values.
    pub value_capacity: usize,
}

/// The steps of one wavefront to record.
#[derive(Clone, Copy)]
pub struct Window {
    wavefront: u64,
    first_step: u64,
    max_step_count: usize,
    /// The step that the window keeps if it is shortened.
    focus_step: u64,
}

impl Window {
    pub fn from_step(wavefront: u64, first_step: u64, max_step_count: usize) -> Self {
        Self { wavefront, first_step, max_step_count, focus_step: first_step }
    }

    /// Returns a window that includes `location`, and starts at step 0 if that allows it.
    pub fn around_step(location: StepLocation, max_step_count: usize) -> Self {
        let (StepLocation { wavefront, step, .. }, count) = (location, max_step_count as u64);
        let first_step = if step < count { 0 } else { step - count / 4 };
        Self { wavefront, first_step, max_step_count, focus_step: step }
    }

    pub fn contains_step(&self, location: StepLocation) -> bool {
        let steps = self.first_step..self.first_step + self.max_step_count as u64;
        location.wavefront == self.wavefront && steps.contains(&location.step)
    }
}

/// Replays `run` once, and returns a recording for each of `windows`.
pub fn record_windows(
    run: &ReplayableRun,
    windows: &[Window],
    options: RecordingOptions,
) -> Result<Vec<Recording>, RecordingError> {
    let create_recorder = |&window: &Window| WindowRecorder {
        window,
        options,
        value_count: 0,
        is_complete: false,
        detector: WriteDetector::new(ALL_CHANNELS),
        pending_writes: Vec::new(),
        recording: Recording { first_step: window.first_step, ..Recording::default() },
    };
    let mut recorder =
        Recorder { program: run.program, windows: windows.iter().map(create_recorder).collect() };
    if !windows.is_empty() {
        run.replay(&mut recorder, false)?;
    }
    Ok(recorder.windows.into_iter().map(|window| window.recording).collect())
}

struct Recorder<'a> {
    program: &'a Program,
    windows: Vec<WindowRecorder>,
}

struct WindowRecorder {
    window: Window,
    options: RecordingOptions,
    /// The number of values in the recorded steps.
    value_count: usize,
    is_complete: bool,
    detector: WriteDetector,
    /// The writes of the current step.
    pending_writes: Vec<Write>,
    recording: Recording,
}

impl WindowRecorder {
    fn is_recording(&self) -> bool {
        !self.is_complete && self.recording.total_step_count >= self.window.first_step
    }

    fn records_writes(&self) -> bool {
        self.is_recording() && self.options.granularity != WriteGranularity::None
    }

    fn add_register_writes(&mut self, writes: Vec<RegisterWrite>) {
        self.pending_writes.extend(writes.into_iter().map(|write| Write::Register(write.into())));
    }

    /// Saves the active mask, and also the register values if the window starts at the next step.
    fn begin_step(&mut self, wavefront: &dyn WaveView) {
        self.detector.begin_step(wavefront);
        if self.recording.total_step_count == self.window.first_step {
            self.detector.list_changes(wavefront);
        }
    }

    fn record_step(&mut self, wavefront: &dyn WaveView, cf: u32, executed_lanes: u64) {
        if self.records_writes() {
            let changes = self.detector.list_changes(wavefront);
            self.add_register_writes(changes);
        }
        let (masks, frames) = (wavefront.masks(), wavefront.frames());
        let writes = std::mem::take(&mut self.pending_writes);
        let step = Step { cf, executed_lanes, masks, frames, writes };
        self.value_count += count_values(&step);
        let Recording { steps, first_step, total_step_count, .. } = &mut self.recording;
        steps.push_back(step);
        let (capacity, has_focus) =
            (self.options.value_capacity, *total_step_count >= self.window.focus_step);
        while !has_focus
            && self.value_count >= capacity * 3 / 4
            && let Some(oldest) = steps.pop_front()
        {
            self.value_count -= count_values(&oldest);
            *first_step += 1;
        }
        self.is_complete = has_focus
            && (self.value_count >= capacity || steps.len() >= self.window.max_step_count);
    }
}

fn count_values(step: &Step) -> usize {
    let write_sizes = step.writes.iter().map(|write| match write {
        Write::Register(_) => VALUES_PER_REGISTER_WRITE,
        Write::Memory(_) => VALUES_PER_MEMORY_WRITE,
    });
    step.frames.len() * VALUES_PER_FRAME + write_sizes.sum::<usize>()
}

impl Recorder<'_> {
    fn iter_windows(&mut self, wavefront: WaveId) -> impl Iterator<Item = &mut WindowRecorder> {
        self.windows.iter_mut().filter(move |recorder| recorder.window.wavefront == wavefront.index)
    }
}

impl Observer for Recorder<'_> {
    fn watches(&self, wavefront: WaveId) -> bool {
        self.windows.iter().any(|recorder| recorder.window.wavefront == wavefront.index)
    }

    fn needs_wavefronts_from(&self, index: u64) -> bool {
        self.windows.iter().any(|recorder| recorder.window.wavefront >= index)
    }

    fn start(&mut self, wavefront: &dyn WaveView) {
        let lanes = 0..self.program.chip.lanes as usize;
        for recorder in self.iter_windows(wavefront.id()) {
            recorder.recording.item_ids = lanes.clone().map(|lane| wavefront.item(lane)).collect();
            recorder.recording.wavefront = wavefront.id();
            recorder.recording.initial_masks = wavefront.masks();
            recorder.begin_step(wavefront);
        }
    }

    fn alu_group(&mut self, wavefront: &dyn WaveView, _cf: u32, slot: usize) {
        let program = self.program;
        for recorder in self.iter_windows(wavefront.id()) {
            if recorder.options.granularity == WriteGranularity::AluGroup && recorder.is_recording()
            {
                let writes = recorder.detector.list_group_writes(wavefront, program, slot);
                recorder.add_register_writes(writes);
            }
        }
    }

    fn record_write(&mut self, wavefront: &dyn WaveView, _cf: u32, write: &MemoryWrite) {
        for recorder in
            self.iter_windows(wavefront.id()).filter(|recorder| recorder.records_writes())
        {
            recorder.pending_writes.push(Write::Memory(write.clone().into()));
        }
    }

    fn step(&mut self, wavefront: &dyn WaveView, cf: u32, executed_lanes: u64) {
        for recorder in self.iter_windows(wavefront.id()) {
            if recorder.is_recording() {
                recorder.record_step(wavefront, cf, executed_lanes);
            }
            recorder.recording.total_step_count += 1;
            recorder.begin_step(wavefront);
        }
    }
}
