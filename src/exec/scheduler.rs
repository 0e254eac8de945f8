//! Runs work-groups on one thread. It interleaves the wavefronts of a work-group at barriers, polls
//! their safepoints, and moves them between the interpreter and compiled code.
//!
//! The hot path of the interpreter is inlined here, into one function for each SIMD level.

use std::convert::Infallible;
use std::ops::Range;

use fearless_simd::{Level, Simd};

use super::driver::WavefrontPosition;
use super::executable::Executable;
use super::interpreter::{self, InterpreterFrame};
use super::jit::{JitFrame, JitThread};
use super::options::WavefrontOrder;
use super::registers::RegisterStorage;
use super::simd::{LaneVector, SimdTask, dispatch_task};
use super::state::{Halt, Wavefront, Worker};
use super::units;
use crate::finding::{Code, Finding, WaveId};
use crate::program::Stage;

#[derive(Clone, Copy, PartialEq, Eq)]
enum WavefrontStatus {
    Runnable,
    AtBarrier,
    Finished,
}

/// A wavefront with its private state in both engines. It is reused for successive wavefronts.
pub struct WavefrontSlot<'a> {
    pub wavefront: Wavefront<'a>,
    status: WavefrontStatus,
    interpreter_frame: InterpreterFrame,
    jit_frame: JitFrame,
}

impl<'a> WavefrontSlot<'a> {
    pub fn new(storage: &'a mut RegisterStorage, executable: &Executable) -> Self {
        Self {
            wavefront: Wavefront::new(
                storage.as_register_file(),
                &executable.lowered.constant_pool,
            ),
            status: WavefrontStatus::Finished,
            interpreter_frame: InterpreterFrame::new(),
            jit_frame: JitFrame::new(),
        }
    }
}

pub struct Scheduler<'a> {
    pub worker: Worker<'a>,
    pub executable: &'a Executable,
    pub level: Level,
    /// Set once this thread has switched to compiled code.
    jit: Option<JitThread<'a>>,
    /// The number of wavefronts that have ended on this thread.
    finished_count: u64,
}

/// The arguments of [`Scheduler::run_groups`].
struct GroupBatch<'a, 'scheduler, 'slot> {
    scheduler: &'a mut Scheduler<'scheduler>,
    groups: Range<u64>,
    slots: &'a mut [WavefrontSlot<'slot>],
}

impl SimdTask for GroupBatch<'_, '_, '_> {
    type Output = bool;

    #[inline(always)]
    fn run_with_simd<S: Simd>(self, simd: S) -> bool {
        for group in self.groups {
            if !self.scheduler.run_group(simd, group, self.slots) {
                return false;
            }
        }
        true
    }
}

impl<'a> Scheduler<'a> {
    pub fn new(executable: &'a Executable, level: Level, worker: Worker<'a>) -> Self {
        let mut scheduler = Self { worker, executable, level, jit: None, finished_count: 0 };
        scheduler.tier_up_if_hot();
        scheduler
    }

    /// Returns the worker with its final counts.
    pub fn into_worker(mut self) -> Worker<'a> {
        self.jit.into_iter().for_each(|jit| jit.finish_counts(&mut self.worker));
        self.worker
    }

    /// Runs the work-groups `groups`, and returns `false` if the launch must stop.
    ///
    /// If the program has a barrier, `slots` must hold a whole work-group. Otherwise one slot suffices,
    /// and each wavefront runs to its end before the next starts.
    pub fn run_groups(&mut self, groups: Range<u64>, slots: &mut [WavefrontSlot]) -> bool {
        dispatch_task(self.level, GroupBatch { scheduler: self, groups, slots })
    }

    #[inline(always)]
    fn run_group<S: Simd>(&mut self, simd: S, group: u64, slots: &mut [WavefrontSlot]) -> bool {
        self.worker.initialize_lds(group);
        self.worker.profiler.iter_mut().for_each(|profiler| profiler.begin_group());
        let wavefront_count = self.worker.setup.size.wavefronts_per_group;
        for first_rank in (0..wavefront_count).step_by(slots.len()) {
            for (rank, slot) in (first_rank..).zip(&mut *slots) {
                let index_in_group = match self.worker.options.wavefront_order {
                    WavefrontOrder::Forward => rank,
                    WavefrontOrder::Reverse => wavefront_count - 1 - rank,
                };
                let index = group * u64::from(wavefront_count) + u64::from(index_in_group);
                let position = WavefrontPosition { id: WaveId { index, group }, index_in_group };
                self.start_wavefront(simd, slot, position);
            }
            if !self.run_to_completion(simd, slots) {
                return false;
            }
        }
        if let Some(profiler) = &mut self.worker.profiler {
            profiler.finished_count += wavefront_count as usize;
        }
        true
    }

    #[inline(always)]
    pub fn start_wavefront<S: Simd>(
        &mut self,
        simd: S,
        slot: &mut WavefrontSlot,
        position: WavefrontPosition,
    ) {
        let (worker, wavefront) = (&mut self.worker, &mut slot.wavefront);
        slot.status = WavefrontStatus::Runnable;
        wavefront.restart_at(position);
        for &register in &worker.program.poisoned_gprs {
            LaneVector::splat(simd, worker.options.poison)
                .store(&mut wavefront.registers[register]);
        }
        let live_gprs = &worker.program.live_gprs;
        let masks = worker.setup.initialize_wavefront(
            simd,
            position,
            &mut wavefront.registers,
            live_gprs,
            &mut wavefront.loaded_parameters,
        );
        if worker.program.reads_parameter_base && worker.setup.size.stage == Stage::Pixel {
            units::store_parameters(worker, wavefront);
        }
        wavefront.control.reset_lanes(masks.present, masks.valid);
        if worker.sanitizer.is_some() {
            units::initialize_shadow(simd, worker, wavefront);
        }
        wavefront.next_safepoint = worker.get_first_safepoint();
        wavefront.is_observed =
            worker.observer.as_ref().is_some_and(|observer| observer.watches(position.id));
        worker.notify_observer(wavefront, |observer, view| observer.start(view));
    }

    /// Runs the wavefronts in `slots` round-robin until all have ended. A barrier is released when no
    /// wavefront is runnable. Returns `false` if the launch must stop.
    #[inline(always)]
    fn run_to_completion<S: Simd>(&mut self, simd: S, slots: &mut [WavefrontSlot]) -> bool {
        loop {
            let mut eligible_status = WavefrontStatus::Runnable;
            if slots.iter().all(|slot| slot.status != WavefrontStatus::Runnable) {
                if !self.release_barrier(slots) {
                    return true;
                }
                eligible_status = WavefrontStatus::AtBarrier;
            }
            for slot in &mut *slots {
                if slot.status != eligible_status {
                    continue;
                }
                let Err(halt) = self.run_time_slice::<S, true>(simd, slot);
                slot.status = match halt {
                    Halt::Yield => WavefrontStatus::Runnable,
                    Halt::Barrier(_) => self.enter_barrier(&mut slot.wavefront),
                    Halt::WaveSync => unreachable!("the interleaver runs such a program"),
                    Halt::EndWavefront if self.worker.deliver_exports(&slot.wavefront) => {
                        self.finish_wavefront(&mut slot.wavefront)
                    }
                    Halt::EndWavefront | Halt::StopLaunch => return false,
                };
            }
        }
    }

    /// Runs the wavefront in `slot` until it halts. Without `HAS_FAST_PATHS`, the caller contains no
    /// copy of the interpreter's hot path, which takes long to compile.
    #[inline(always)]
    pub fn run_time_slice<S: Simd, const HAS_FAST_PATHS: bool>(
        &mut self,
        simd: S,
        slot: &mut WavefrontSlot,
    ) -> Result<Infallible, Halt> {
        let WavefrontSlot { wavefront, interpreter_frame, jit_frame, .. } = slot;
        let bytecode = &self.executable.bytecode;
        let mut pc = wavefront.progress.pc;
        if let Some(point) = interpreter_frame.take_resume_point() {
            pc = interpreter::resume_clause(
                simd,
                bytecode,
                &mut self.worker,
                wavefront,
                interpreter_frame,
                point,
            )?;
        }
        loop {
            wavefront.progress.pc = pc;
            let mut has_deoptimized = false;
            if let Some(jit) = &self.jit
                && let Some(entry) = jit.try_enter(wavefront, jit_frame)
            {
                jit.run_compiled(entry, &mut self.worker, wavefront)?;
                has_deoptimized = true;
            }
            self.poll_safepoint(wavefront)?;
            let worker = &mut self.worker;
            pc = if HAS_FAST_PATHS && !has_deoptimized {
                interpreter::execute_instruction(
                    simd,
                    bytecode,
                    worker,
                    wavefront,
                    interpreter_frame,
                    pc,
                )?
            } else {
                interpreter::execute_general_instruction(
                    simd,
                    bytecode,
                    worker,
                    wavefront,
                    interpreter_frame,
                )?
            };
        }
    }

    #[inline(always)]
    fn poll_safepoint(&mut self, wavefront: &mut Wavefront) -> Result<(), Halt> {
        if wavefront.progress.step_count < wavefront.next_safepoint {
            return Ok(());
        }
        self.handle_safepoint(wavefront)
    }

    #[inline(never)]
    fn handle_safepoint(&mut self, wavefront: &mut Wavefront) -> Result<(), Halt> {
        if !self.worker.get_current_node(wavefront).polls_safepoint() {
            return Ok(());
        }
        if !self.worker.pass_safepoint(wavefront) {
            return Err(units::report_runaway(&mut self.worker, wavefront));
        }
        self.tier_up_if_hot();
        Ok(())
    }

    /// Switches to compiled code if the remaining work justifies it. The estimate is computed at the
    /// start, and then at exponentially growing intervals.
    #[inline]
    fn tier_up_if_hot(&mut self) {
        if self.jit.is_none() && self.worker.counters.interval_count.count_ones() <= 1 {
            let compiled =
                self.executable.compile_if_hot(self.level, &self.worker, self.finished_count);
            self.jit = compiled.map(|program| JitThread::new(program, &mut self.worker));
        }
    }

    #[inline(always)]
    fn enter_barrier(&mut self, wavefront: &mut Wavefront) -> WavefrontStatus {
        if self.worker.profiler.is_some() {
            wavefront.recorder.record_barrier(wavefront.progress);
        }
        WavefrontStatus::AtBarrier
    }

    fn finish_wavefront(&mut self, wavefront: &mut Wavefront) -> WavefrontStatus {
        if let Some(profiler) = &mut self.worker.profiler {
            profiler.collect_trace(wavefront);
        }
        self.count_finished_wavefront();
        WavefrontStatus::Finished
    }

    #[inline]
    pub fn count_finished_wavefront(&mut self) {
        self.finished_count += 1;
        self.worker.counters.end_interval();
        self.tier_up_if_hot();
    }

    /// Returns whether any wavefront waits at a barrier, and reports it if another has already ended.
    #[inline(always)]
    fn release_barrier(&mut self, slots: &[WavefrontSlot]) -> bool {
        let find_wavefront =
            |status| slots.iter().find(|slot| slot.status == status).map(|slot| &slot.wavefront);
        let Some(waiting) = find_wavefront(WavefrontStatus::AtBarrier) else { return false };
        if let Some(ended) = find_wavefront(WavefrontStatus::Finished) {
            report_barrier_mismatch(&mut self.worker, waiting, ended);
        }
        true
    }
}

#[cold]
pub fn report_barrier_mismatch(worker: &mut Worker, waiting: &Wavefront, ended: &Wavefront) {
    worker.diagnostics.report_finding(waiting, Code::BarrierMismatch, waiting.control.active, |code| {
        let (waiting, ended) = (waiting.position.index_in_group, ended.position.index_in_group);
        let message = format!(
            "wavefront {waiting} of the work-group waits at this barrier, but wavefront {ended} has ended without reaching it"
        );
        Finding::error(code, message).help("move the barrier out of the branch or loop that some wavefronts skip")
    });
}
