//! A compiled program, and the transitions between it and the interpreter.

use std::sync::Arc;

use super::backend::ExecutableCode;
use super::facts::Facts;
use super::frame::{FrameState, JitFrame, Label};
use super::options::CompileOptions;
use super::progress::{CounterTable, compute_entry_limit};
use super::runtime::RuntimeContext;
use super::stack_slots::{ACTIVE_SLOT, VALID_SLOT, has_shape};
use crate::exec::ir::BarrierKind;
use crate::exec::state::{ExecutionCounter, Halt, Wavefront, Worker};
use crate::exec::units;
use crate::lane_mask::LaneMask;

/// The reason why compiled code returns.
#[derive(Clone)]
pub enum Exit {
    /// The interpreter must execute the instruction at `pc`, which has not begun.
    Deoptimize { pc: u32, facts: Arc<Facts> },
    /// A runtime call has failed with [`RuntimeContext::halt`].
    Halted,
    /// The instruction at `pc` has ended the program, with an empty stack.
    End { pc: u32 },
    /// The instruction at `pc` waits at a barrier, or else ends the time slice.
    Suspend { pc: u32, barrier: Option<BarrierKind>, resume_label: Label },
}

/// The code of one block.
#[derive(Clone)]
pub struct EntryPoint {
    pub label: Label,
    /// The code is valid only for a wavefront of which these hold.
    pub facts: Facts,
}

pub struct CompiledProgram {
    pub(super) code: Box<dyn ExecutableCode>,
    pub(super) options: CompileOptions,
    /// The blocks that start at each CF address, the most specialised first.
    pub(super) entry_points: Vec<Vec<EntryPoint>>,
    /// Indexed by the value that the code returns.
    pub(super) exits: Vec<Exit>,
    pub(super) counters: CounterTable,
    #[expect(dead_code, reason = "the code contains the addresses of these runtime calls")]
    pub(super) calls: Vec<Arc<dyn Send + Sync>>,
}

/// Permission to enter compiled code, from [`JitThread::try_enter`].
pub struct Entry<'a>(Label, &'a mut FrameState);

/// One thread's use of a compiled program.
pub struct JitThread<'a> {
    program: &'a CompiledProgram,
    /// The highest step count at which a block may start.
    entry_limit: Option<u64>,
    /// Whether the GPRs of a new wavefront have the forms for which the program was compiled.
    has_expected_ids: bool,
}

impl<'a> JitThread<'a> {
    pub fn new(program: &'a CompiledProgram, worker: &mut Worker) -> Self {
        worker.counters.compiled =
            vec![ExecutionCounter::default(); program.counters.counter_count];
        let affine_gprs = worker.setup.list_affine_gprs(&worker.program.live_gprs);
        Self {
            program,
            entry_limit: compute_entry_limit(worker.options.max_steps),
            has_expected_ids: affine_gprs == program.options.affine_gprs,
        }
    }

    /// Adds what compiled code has counted to the results of `worker`.
    pub fn finish_counts(self, worker: &mut Worker) {
        self.program.counters.merge_counters(worker);
    }

    /// Returns the entry for `wavefront` if there is code for its address and its state, and moves that
    /// state to `frame`.
    #[inline]
    pub fn try_enter<'f>(
        &self,
        wavefront: &mut Wavefront,
        frame: &'f mut JitFrame,
    ) -> Option<Entry<'f>> {
        let frame = frame.get_state(&mut wavefront.registers);
        if let Some(label) = frame.resume_label.take() {
            return Some(Entry(label, frame));
        }
        let Wavefront { progress, control, registers, .. } = wavefront;
        self.entry_limit.filter(|&limit| progress.step_count <= limit)?;
        let are_gprs_known = progress.step_count == 0 && self.has_expected_ids;
        for EntryPoint { label, facts } in &self.program.entry_points[progress.pc as usize] {
            if !has_shape(control, &facts.shape) {
                continue;
            }
            frame.save_state(control);
            if facts.matches_slots(frame)
                && (are_gprs_known || facts.matches_gprs(registers, control.present))
            {
                facts.save_gprs(registers, frame);
                frame.full_count = ExecutionCounter::pack_counts(1, control.present);
                return Some(Entry(*label, frame));
            }
        }
        None
    }

    /// Runs `wavefront` in compiled code. Returns `Ok` if the interpreter must execute its current
    /// instruction.
    #[inline]
    pub fn run_compiled(
        &self,
        Entry(label, frame): Entry,
        worker: &mut Worker,
        wavefront: &mut Wavefront,
    ) -> Result<(), Halt> {
        let (program, entry_limit) = (self.program, self.entry_limit.unwrap_or(0));
        // The code indexes the counters without a bounds check.
        assert_eq!(worker.counters.compiled.len(), program.counters.counter_count);
        frame.safepoint_threshold = wavefront.next_safepoint.min(entry_limit);
        let mut context = RuntimeContext {
            registers: wavefront.registers.as_mut_ptr(),
            counters: worker.counters.compiled.as_mut_ptr(),
            worker,
            wavefront,
            frame,
            level: program.options.level,
            entry_limit,
            halt: Halt::StopLaunch,
        };
        match program.exits[program.code.call_label(&mut context, label) as usize] {
            Exit::Halted => Err(context.halt),
            Exit::End { pc } => {
                wavefront.progress.pc = pc;
                wavefront.control.valid = LaneMask(frame.stack_slots[VALID_SLOT]);
                units::check_exports_are_done(worker, wavefront);
                Err(Halt::EndWavefront)
            }
            Exit::Deoptimize { pc, ref facts } => {
                wavefront.progress.pc = pc;
                frame.restore_state(&facts.shape, &mut wavefront.control);
                facts.restore_gprs(frame, &mut wavefront.registers);
                Ok(())
            }
            Exit::Suspend { pc, barrier, resume_label } => {
                (wavefront.progress.pc, frame.resume_label) = (pc, Some(resume_label));
                // A barrier mismatch reports the active lanes.
                wavefront.control.active = LaneMask(frame.stack_slots[ACTIVE_SLOT]);
                Err(barrier.map_or(Halt::Yield, Halt::Barrier))
            }
        }
    }
}
