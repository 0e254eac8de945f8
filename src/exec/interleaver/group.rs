//! A resident work-group, and the synchronisation of its wavefronts with each other (Evergreen ISA
//! manual, section 4.13).

use std::mem;

use crate::exec::ir::BarrierKind;
use crate::exec::scheduler::{WavefrontSlot, report_barrier_mismatch};
use crate::exec::state::Worker;
use crate::finding::{Code, Finding};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Runnable,
    AtWaveSync,
    /// Waits for the work-group at a `GROUP_BARRIER`.
    AtBarrier,
    /// Waits for the work-group at a `GROUP_SEQ_BEGIN`.
    AtSequenceBegin,
    /// Waits for the preceding wavefronts to leave the sequential section.
    Queued,
    Finished,
}

/// The state of one work-group. It is reused for successive work-groups.
pub struct ResidentGroup<'a> {
    /// Indexed by the wavefront's index in the work-group, as is `statuses`.
    pub slots: Vec<WavefrontSlot<'a>>,
    pub statuses: Vec<Status>,
    /// The wavefront that is inside the sequential section.
    section_owner: Option<usize>,
    /// Compiled code caches the address of this memory in `slots`, so it is never reallocated.
    lds: Vec<u32>,
    l1_tags: Vec<u32>,
}

impl<'a> ResidentGroup<'a> {
    /// Creates a work-group that has finished.
    pub fn new(slots: Vec<WavefrontSlot<'a>>, worker: &Worker) -> Self {
        let l1_tags = worker.profiler.as_ref().map(|profiler| profiler.l1_tags.clone());
        Self {
            statuses: vec![Status::Finished; slots.len()],
            slots,
            section_owner: None,
            lds: worker.lds.clone(),
            l1_tags: l1_tags.unwrap_or_default(),
        }
    }

    /// Exchanges the local memory and the L1 cache with those of `worker`.
    pub fn swap_memory(&mut self, worker: &mut Worker) {
        mem::swap(&mut self.lds, &mut worker.lds);
        if let Some(profiler) = &mut worker.profiler {
            mem::swap(&mut self.l1_tags, &mut profiler.l1_tags);
        }
    }

    pub fn find_wavefront(&self, status: Status) -> Option<usize> {
        self.statuses.iter().position(|&other| other == status)
    }

    pub fn is_finished(&self) -> bool {
        self.statuses.iter().all(|&status| status == Status::Finished)
    }

    /// Updates the statuses for wavefront `index`, which has executed a barrier of `kind`.
    pub fn enter_barrier(&mut self, worker: &mut Worker, index: usize, kind: BarrierKind) {
        let is_owner = self.section_owner == Some(index);
        self.statuses[index] = match kind {
            BarrierKind::Group => Status::AtBarrier,
            BarrierKind::SequenceBegin => {
                self.abandon_section(worker, index, "executes a second GROUP_SEQ_BEGIN");
                Status::AtSequenceBegin
            }
            BarrierKind::SequenceEnd if is_owner => return self.admit_next_wavefront(),
            BarrierKind::SequenceEnd => {
                let action = "executes GROUP_SEQ_END without GROUP_SEQ_BEGIN";
                return self.report_mismatch(worker, index, action);
            }
        };
        if worker.profiler.is_some() {
            let wavefront = &mut self.slots[index].wavefront;
            wavefront.recorder.record_barrier(wavefront.progress);
        }
    }

    pub fn finish_wavefront(&mut self, worker: &mut Worker, index: usize) {
        self.statuses[index] = Status::Finished;
        self.abandon_section(worker, index, "ends");
    }

    /// Releases the barrier if no further wavefront can arrive at it. Returns `false` on a deadlock.
    pub fn release_barrier(&mut self, worker: &mut Worker) -> bool {
        use Status::*;
        if self.statuses.iter().any(|status| matches!(status, Runnable | AtWaveSync)) {
            return true;
        }
        if let (Some(owner), Some(_)) = (self.section_owner, self.find_wavefront(Queued)) {
            let action = "waits at this barrier inside a sequential section, which the others cannot enter, so the run was stopped";
            self.report_mismatch(worker, owner, action);
            return false;
        }
        let waiters = [AtBarrier, AtSequenceBegin].map(|status| self.find_wavefront(status));
        let Some(waiting) = waiters[0].or(waiters[1]) else { return true };
        if let Some(ended) = self.find_wavefront(Finished) {
            let [waiting, ended] = [waiting, ended].map(|index| &self.slots[index].wavefront);
            report_barrier_mismatch(worker, waiting, ended);
        } else if waiters.iter().all(Option::is_some) {
            let action = "waits at GROUP_BARRIER while another waits at GROUP_SEQ_BEGIN";
            self.report_mismatch(worker, waiting, action);
        }
        for status in &mut self.statuses {
            match status {
                AtBarrier => *status = Runnable,
                AtSequenceBegin => *status = Queued,
                _ => {}
            }
        }
        if self.section_owner.is_none() {
            self.admit_next_wavefront();
        }
        true
    }

    fn admit_next_wavefront(&mut self) {
        self.section_owner = self.find_wavefront(Status::Queued);
        if let Some(owner) = self.section_owner {
            self.statuses[owner] = Status::Runnable;
        }
    }

    /// If wavefront `index` is inside the sequential section, reports its `action` and removes it.
    fn abandon_section(&mut self, worker: &mut Worker, index: usize, action: &str) {
        if self.section_owner == Some(index) {
            self.report_mismatch(worker, index, &format!("{action} before GROUP_SEQ_END"));
            self.admit_next_wavefront();
        }
    }

    #[cold]
    fn report_mismatch(&self, worker: &mut Worker, index: usize, action: &str) {
        let wavefront = &self.slots[index].wavefront;
        // Compiled code does not update the active mask when a wavefront ends.
        let lanes = wavefront.control.present;
        worker.diagnostics.report_finding(wavefront, Code::BarrierMismatch, lanes, |code| {
            Finding::error(code, format!("wavefront {index} of the work-group {action}"))
        });
    }
}
