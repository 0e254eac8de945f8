//! Lists the instructions that write one register or one byte of memory.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::register_writes::{ALL_CHANNELS, RegisterWrite, WriteDetector};
use super::replayable_run::ReplayableRun;
use super::selection::{RecordingError, StepSelection, check_index};
use crate::chip::Chip;
use crate::exec::{Lanes, Memory, MemoryWrite, Observer, VReg, WaveView};
use crate::finding::WaveId;
use crate::launch::Arg;
use crate::program::Program;

/// A location whose writes are listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WatchTarget {
    /// One channel of a GPR or all four, each as the GPR times four plus the channel.
    Register(Range<u32>),
    /// The byte at an offset of a memory.
    Byte(Memory, usize),
}

/// The error for text that is not a [`WatchTarget`].
#[derive(Debug, thiserror::Error)]
#[error(
    "expected a register from R0 to R127, as in R3 or R3.x, or a byte offset in an argument or in local memory, as in arg0+256 or local+0x10"
)]
pub struct ParseWatchError;

impl FromStr for WatchTarget {
    type Err = ParseWatchError;

    fn from_str(text: &str) -> Result<Self, ParseWatchError> {
        let text = text.to_ascii_lowercase();
        text.strip_prefix('r')
            .map_or_else(|| parse_byte(&text), parse_register)
            .ok_or(ParseWatchError)
    }
}

fn parse_register(text: &str) -> Option<WatchTarget> {
    let (gpr, channels) = match text.split_once('.') {
        Some((gpr, name)) => {
            let channel = ["x", "y", "z", "w"].iter().position(|&other| other == name)? as u32;
            (gpr, channel..channel + 1)
        }
        None => (text, 0..4),
    };
    let first =
        gpr.parse::<u32>().ok()?.checked_mul(4).filter(|first| ALL_CHANNELS.contains(first))?;
    Some(WatchTarget::Register(first + channels.start..first + channels.end))
}

fn parse_byte(text: &str) -> Option<WatchTarget> {
    let (name, offset) = text.split_once('+').unwrap_or((text, "0"));
    let memory = match name {
        "local" => Memory::Local,
        _ => Memory::Argument(name.strip_prefix("arg")?.parse().ok()?),
    };
    let offset =
        offset.strip_prefix("0x").map_or(offset.parse(), |hex| usize::from_str_radix(hex, 16));
    Some(WatchTarget::Byte(memory, offset.ok()?))
}

impl fmt::Display for WatchTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(channels) if channels.len() > 1 => write!(f, "R{}", channels.start / 4),
            Self::Register(channels) => f.write_str(&VReg(channels.start as u16).format_gpr()),
            Self::Byte(memory, offset) => write!(f, "byte {offset} of {memory}"),
        }
    }
}

/// One write to the target by one instruction of one wavefront.
pub struct WatchedWrite {
    pub wavefront: WaveId,
    pub step: u64,
    pub cf: u32,
    /// The name of the channel, if the target is a register.
    pub register: Option<String>,
    /// The first word of the ALU group, if one wrote the register.
    pub group_slot: Option<usize>,
    pub lanes: u64,
    /// The new value of the channel, or of the word that contains the byte, in each of `lanes`.
    pub values: Lanes,
}

/// The first writes to a target, in execution order.
#[derive(Default)]
pub struct WatchLog {
    /// The only wavefront that was observed, if there is one.
    pub wavefront: Option<u64>,
    pub writes: Vec<WatchedWrite>,
    /// The number of later writes.
    pub omitted_count: u64,
}

/// Replays `run` and lists the writes to `target` that `selection` includes. A register is watched in
/// one wavefront, and memory by default in all.
pub fn watch_target(
    run: &ReplayableRun,
    target: &WatchTarget,
    selection: StepSelection,
) -> Result<WatchLog, RecordingError> {
    selection.check_indices(run)?;
    let (wavefront, channels) = match *target {
        WatchTarget::Register(ref channels) => {
            (Some(selection.resolve_wavefront(run)), channels.clone())
        }
        WatchTarget::Byte(memory, offset) => {
            check_index("byte", Some(offset as u64), measure_memory(run, memory)?)?;
            (selection.wavefront, 0..0)
        }
    };
    let (detector, log) =
        (WriteDetector::new(channels), WatchLog { wavefront, ..WatchLog::default() });
    let mut watcher = Watcher { program: run.program, target, selection, detector, log };
    run.replay(&mut watcher, false)?;
    Ok(watcher.log)
}

/// Returns the size of `memory` in bytes.
fn measure_memory(run: &ReplayableRun, memory: Memory) -> Result<u64, RecordingError> {
    let Memory::Argument(index) = memory else { return Ok(Chip::LDS_BYTES.into()) };
    let size = match &run.launch.graphics.draw {
        Some(draw) => draw.resources.rats.get(&(index as u32)).map(|rat| rat.byte_count.into()),
        None => run
            .launch
            .args
            .get(index)
            .and_then(Arg::buffer)
            .map(|buffer| buffer.bytes().len() as u64),
    };
    size.ok_or(RecordingError::NotABuffer(index))
}

struct Watcher<'a> {
    program: &'a Program,
    target: &'a WatchTarget,
    selection: StepSelection,
    detector: WriteDetector,
    log: WatchLog,
}

impl Watcher<'_> {
    /// Adds a write of `values` by the `lanes` of `wavefront`, and returns it if it is listed.
    fn add_write(
        &mut self,
        wavefront: &dyn WaveView,
        cf: u32,
        lanes: u64,
        values: Lanes,
    ) -> Option<&mut WatchedWrite> {
        let StepSelection { lane, first_step, max_step_count, .. } = self.selection;
        let (lanes, step) =
            (lanes & lane.map_or(u64::MAX, |lane| 1 << lane), wavefront.get_step_index());
        if lanes == 0 || step < first_step.unwrap_or(0) {
            return None;
        }
        if self.log.writes.len() == max_step_count {
            self.log.omitted_count += 1;
            return None;
        }
        let wavefront = wavefront.id();
        let write =
            WatchedWrite { wavefront, step, cf, register: None, group_slot: None, lanes, values };
        Some(self.log.writes.push_mut(write))
    }

    fn add_register_writes(
        &mut self,
        wavefront: &dyn WaveView,
        cf: u32,
        writes: Vec<RegisterWrite>,
    ) {
        for write in writes {
            if let Some(entry) = self.add_write(wavefront, cf, write.lane_mask, write.values) {
                (entry.register, entry.group_slot) =
                    (Some(write.format_register()), write.group_slot);
            }
        }
    }
}

impl Observer for Watcher<'_> {
    fn watches(&self, wavefront: WaveId) -> bool {
        self.log.wavefront.is_none_or(|index| index == wavefront.index)
    }

    fn needs_wavefronts_from(&self, index: u64) -> bool {
        self.log.wavefront.is_none_or(|watched| watched >= index)
    }

    fn start(&mut self, wavefront: &dyn WaveView) {
        self.detector.list_changes(wavefront);
        self.detector.begin_step(wavefront);
    }

    fn alu_group(&mut self, wavefront: &dyn WaveView, cf: u32, slot: usize) {
        if let WatchTarget::Register(_) = self.target {
            let writes = self.detector.list_group_writes(wavefront, self.program, slot);
            self.add_register_writes(wavefront, cf, writes);
        }
    }

    fn step(&mut self, wavefront: &dyn WaveView, cf: u32, _lanes: u64) {
        let changes = self.detector.list_changes(wavefront);
        self.add_register_writes(wavefront, cf, changes);
        self.detector.begin_step(wavefront);
    }

    fn record_write(&mut self, wavefront: &dyn WaveView, cf: u32, write: &MemoryWrite) {
        if let WatchTarget::Byte(memory, offset) = *self.target {
            self.add_write(wavefront, cf, write.find_writers(memory, offset), write.values);
        }
    }
}
