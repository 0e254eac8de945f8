//! The read-only interface through which a run is observed.

use super::simd::Lanes;
use crate::finding::{Finding, WaveId};
use crate::lane_mask::iter_set_bits;
use crate::stack::{Frame, Nest};

/// The states of a wavefront's lanes. Bit `n` of each mask represents lane `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Masks {
    /// The lanes that hold a work-item, vertex or pixel.
    pub present: u64,
    /// The lanes that execute instructions.
    pub active: u64,
    /// The lanes that are covered and have not been killed.
    pub valid: u64,
    /// The lanes that have broken out of an open loop.
    pub broken: u64,
    /// The lanes that wait for the next iteration of an open loop.
    pub continued: u64,
}

/// One frame of a wavefront's stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenFrame {
    /// The kind of frame.
    pub kind: Frame,
    /// The address of the CF instruction that pushed the frame.
    pub opened_at: u32,
    /// The lanes that were active before the push.
    pub mask: u64,
}

/// A memory whose writes an observer receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Memory {
    /// The buffer of the argument with this index. In a dispatch of a driver, the index is a RAT id.
    #[strum(to_string = "argument {0}")]
    Argument(usize),
    /// The local memory of the wavefront's work-group.
    #[strum(to_string = "local memory")]
    Local,
}

/// A store or an atomic operation on one word for each lane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryWrite {
    /// The memory that contains the words.
    pub memory: Memory,
    /// The lanes that write. The elements of the other lanes are meaningless.
    pub lanes: u64,
    /// The byte offset of each word.
    pub offsets: Lanes,
    /// The bits of its word that each lane writes.
    pub masks: Lanes,
    /// The contents of each word after all lanes have written.
    pub values: Lanes,
}

impl MemoryWrite {
    /// Returns the lanes that write the byte at `offset` of `memory`.
    pub fn find_writers(&self, memory: Memory, offset: usize) -> u64 {
        let lanes = iter_set_bits(if memory == self.memory { self.lanes } else { 0 });
        let writes_byte = |&lane: &usize| {
            self.offsets[lane] as usize == offset & !3
                && self.masks[lane].to_le_bytes()[offset % 4] != 0
        };
        lanes.filter(writes_byte).map(|lane| 1 << lane).sum()
    }
}

/// The current state of a wavefront.
pub trait WaveView {
    /// Returns the wavefront's identifier.
    fn id(&self) -> WaveId;
    /// Returns the index of the current CF instruction among those that the wavefront executes.
    fn get_step_index(&self) -> u64;
    /// Returns the numbers of open frames.
    fn get_stack_depth(&self) -> Nest;
    /// Returns the states of the lanes.
    fn masks(&self) -> Masks;
    /// Returns the frames of the stack, outermost first.
    fn frames(&self) -> Vec<OpenFrame>;
    /// Returns channel `chan` of `gpr`, which must be below 128.
    fn gpr(&self, gpr: u32, chan: u32) -> &Lanes;
    /// Returns the global id of the work-item in `lane`, the x and y of its pixel, or the index of
    /// its vertex.
    fn item(&self, lane: usize) -> [u32; 3];
}

/// Receives the events of a run. An observed run uses one thread, and the wavefronts that it watches are several times slower.
///
/// The CF addresses of a fetch shader start at one more than the number of words in the program.
#[allow(unused_variables, reason = "the default methods ignore every event")]
pub trait Observer {
    /// Returns whether the observer receives the events of `wave`.
    fn watches(&self, wave: WaveId) -> bool {
        true
    }

    /// Returns whether the observer needs a wavefront whose index is at least `index`. If it does not,
    /// the run stops before the work-group that starts with that wavefront.
    fn needs_wavefronts_from(&self, index: u64) -> bool {
        true
    }

    /// Called before `wave` executes its first instruction.
    fn start(&mut self, wave: &dyn WaveView) {}

    /// Called after the CF instruction at address `cf`, with its clause, has executed on `lanes`.
    fn step(&mut self, wave: &dyn WaveView, cf: u32, lanes: u64) {}

    /// Called after the ALU group that starts at word `slot` has written its results.
    fn alu_group(&mut self, wave: &dyn WaveView, cf: u32, slot: usize) {}

    /// Called after `lane` has written the dword at byte `offset` in the buffer of argument `arg`.
    fn store(&mut self, wave: &dyn WaveView, cf: u32, lane: usize, arg: usize, offset: usize) {}

    /// Called after `write` has taken effect. By default, it calls [`Self::store`] for each lane.
    fn record_write(&mut self, wave: &dyn WaveView, cf: u32, write: &MemoryWrite) {
        if let Memory::Argument(arg) = write.memory {
            for lane in iter_set_bits(write.lanes) {
                self.store(wave, cf, lane, arg, write.offsets[lane] as usize);
            }
        }
    }

    /// Called when the run ends, for each `finding` of a watched wavefront, with the step that caused it.
    fn locate_finding(&mut self, finding: &Finding, step_index: u64) {}
}
