//! Runs the resident work-groups round-robin, and replaces each that ends with the next.

use std::ops::Range;

use fearless_simd::Simd;

use super::group::{ResidentGroup, Status};
use super::reorder_buffer::{GroupConsumer, ReorderBuffer};
use crate::exec::driver::WavefrontPosition;
use crate::exec::options::WavefrontOrder;
use crate::exec::registers::RegisterStorage;
use crate::exec::scheduler::{Scheduler, WavefrontSlot};
use crate::exec::simd::{SimdTask, dispatch_task};
use crate::exec::state::Halt;
use crate::exec::units::WaveSyncUnit;
use crate::finding::{Code, Finding};

/// Runs the whole launch with `resident_count` work-groups at a time. Returns `false` if it stopped
/// early.
pub fn run_interleaved(
    scheduler: &mut Scheduler,
    resident_count: u64,
    consume_traces: &mut GroupConsumer,
) -> bool {
    let (size, executable) = (scheduler.worker.setup.size, scheduler.executable);
    let slot_count = resident_count * u64::from(size.wavefronts_per_group);
    let mut storages: Vec<_> = (0..slot_count).map(|_| RegisterStorage::new()).collect();
    let groups = storages.chunks_mut(size.wavefronts_per_group as usize).map(|storages| {
        let slots = storages.iter_mut().map(|storage| WavefrontSlot::new(storage, executable));
        ResidentGroup::new(slots.collect(), &scheduler.worker)
    });
    let (groups, level) = (groups.collect(), scheduler.level);
    let interleaver = Interleaver {
        groups,
        unstarted_groups: 0..size.group_count,
        wave_sync: WaveSyncUnit::new(scheduler.worker.setup.chip),
        results: ReorderBuffer::new(consume_traces),
        scheduler,
    };
    dispatch_task(level, interleaver)
}

struct Interleaver<'a, 'scheduler> {
    scheduler: &'a mut Scheduler<'scheduler>,
    groups: Vec<ResidentGroup<'a>>,
    unstarted_groups: Range<u64>,
    /// It identifies a wavefront by an index into `groups` and its index in that work-group.
    wave_sync: WaveSyncUnit<(usize, usize)>,
    results: ReorderBuffer<'a>,
}

impl SimdTask for Interleaver<'_, '_> {
    type Output = bool;

    #[inline(always)]
    fn run_with_simd<S: Simd>(mut self, simd: S) -> bool {
        let mut has_progressed = true;
        while std::mem::take(&mut has_progressed) {
            for group_index in 0..self.groups.len() {
                let group = &mut self.groups[group_index];
                let new_group = group.is_finished().then(|| self.unstarted_groups.next()).flatten();
                if new_group.is_none() && group.find_wavefront(Status::Runnable).is_none() {
                    continue;
                }
                has_progressed = true;
                group.swap_memory(&mut self.scheduler.worker);
                if let Some(group_id) = new_group {
                    self.start_group(simd, group_index, group_id);
                }
                if !self.run_group(simd, group_index) {
                    return false;
                }
                self.groups[group_index].swap_memory(&mut self.scheduler.worker);
            }
        }
        self.report_deadlock();
        self.groups.iter().all(ResidentGroup::is_finished)
    }
}

impl Interleaver<'_, '_> {
    /// Starts work-group `group_id` of the launch in `self.groups[group_index]`.
    #[inline(always)]
    fn start_group<S: Simd>(&mut self, simd: S, group_index: usize, group_id: u64) {
        let (worker, group) = (&mut self.scheduler.worker, &mut self.groups[group_index]);
        worker.initialize_lds(group_id);
        worker.profiler.iter_mut().for_each(|profiler| profiler.begin_group());
        let wavefront_count = worker.setup.size.wavefronts_per_group;
        for (index, slot) in (group_id * u64::from(wavefront_count)..).zip(&mut group.slots) {
            let position = WavefrontPosition::from_index(index, wavefront_count);
            self.scheduler.start_wavefront(simd, slot, position);
        }
        group.statuses.fill(Status::Runnable);
    }

    /// Runs each runnable wavefront of `self.groups[group_index]` until it halts. Returns `false` if
    /// the launch must stop.
    #[inline(always)]
    fn run_group<S: Simd>(&mut self, simd: S, group_index: usize) -> bool {
        let wavefront_count = self.groups[group_index].slots.len();
        for rank in 0..wavefront_count {
            let index = match self.scheduler.worker.options.wavefront_order {
                WavefrontOrder::Forward => rank,
                WavefrontOrder::Reverse => wavefront_count - 1 - rank,
            };
            let group = &mut self.groups[group_index];
            if group.statuses[index] == Status::Runnable {
                let Err(halt) =
                    self.scheduler.run_time_slice::<S, false>(simd, &mut group.slots[index]);
                if !self.handle_halt(group_index, index, halt) {
                    return false;
                }
            }
        }
        self.groups[group_index].release_barrier(&mut self.scheduler.worker)
    }

    /// Updates the statuses after wavefront `index` of `self.groups[group_index]` has returned `halt`.
    /// Returns `false` if the launch must stop.
    #[inline(never)]
    fn handle_halt(&mut self, group_index: usize, index: usize, halt: Halt) -> bool {
        let (worker, group) = (&mut self.scheduler.worker, &mut self.groups[group_index]);
        match halt {
            Halt::Yield => {}
            Halt::Barrier(kind) => group.enter_barrier(worker, index, kind),
            Halt::WaveSync => {
                group.statuses[index] = Status::AtWaveSync;
                let wavefront = &group.slots[index].wavefront;
                self.wave_sync.execute_instruction(worker, wavefront, (group_index, index));
                for (group_index, index) in self.wave_sync.released.drain(..) {
                    self.groups[group_index].statuses[index] = Status::Runnable;
                }
            }
            Halt::EndWavefront => {
                group.finish_wavefront(worker, index);
                if !self.results.retire_wavefront(worker, &mut group.slots[index].wavefront) {
                    return false;
                }
                self.scheduler.count_finished_wavefront();
            }
            Halt::StopLaunch => return false,
        }
        true
    }

    /// Reports each `GLOBAL_WAVE_SYNC` at which a wavefront waits, now that none is runnable.
    #[cold]
    fn report_deadlock(&mut self) {
        let unstarted_count = self.unstarted_groups.end - self.unstarted_groups.start;
        let (worker, resident_count) = (&mut self.scheduler.worker, self.groups.len());
        let help = match unstarted_count {
            0 => "check VALUE against the number of wavefronts, and that none skips a barrier or a SEMA_V".to_owned(),
            _ => format!(
                "{} holds {resident_count} of these work-groups at a time, so {unstarted_count} more cannot start; launch fewer, or use fewer GPRs or less local memory",
                worker.setup.chip
            ),
        };
        for (group_index, group) in self.groups.iter().enumerate() {
            for (index, WavefrontSlot { wavefront, .. }) in group.slots.iter().enumerate() {
                let Some(wait) = self.wave_sync.describe_wait(&(group_index, index)) else {
                    continue;
                };
                let lanes = wavefront.control.active;
                worker.diagnostics.report_finding(
                    wavefront,
                    Code::BarrierMismatch,
                    lanes,
                    |code| {
                        let message = format!(
                            "{wait}, but no wavefront can continue, so the run was stopped"
                        );
                        Finding::error(code, message).help(help.clone())
                    },
                );
            }
        }
    }
}
