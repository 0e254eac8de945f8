//! The model of one SIMD: its sequencer, ALU and fetch unit, and its queue of wavefronts.

use std::collections::VecDeque;

use super::Config;
use super::memory::MemorySystem;
use crate::chip::Chip;
use crate::exec::trace::Burst;

/// The latency of one ALU group. A group issues a quarter of a wavefront per cycle and two
/// wavefronts alternate, so each completes a group every eight cycles, even if the other is absent.
pub(super) const ALU_GROUP_CYCLES: u64 = 8;

/// The cost of each kind of operation, in cycles.
#[derive(Clone, Copy)]
pub(super) struct CycleCosts {
    pub clause_switch: u64,
    cf_issue: u64,
    fetch_issue: u64,
    store_issue: u64,
}

impl CycleCosts {
    pub fn new(chip: &Chip, config: &Config) -> Self {
        Self {
            clause_switch: config.clause_switch.into(),
            cf_issue: config.cf_issue.into(),
            fetch_issue: chip.lanes.div_ceil(config.fetch_rate).into(),
            store_issue: (chip.lanes / 16).into(),
        }
    }
}

/// The timing of one burst. The cycle counts are in the order in which a timeline shows them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BurstTiming {
    /// The cycles spent waiting for the sequencer or the ALU.
    pub queue_cycles: u64,
    pub switch_cycles: u64,
    pub alu_cycles: u64,
    pub conflict_cycles: u64,
    pub store_cycles: u64,
    pub fetch_cycles: u64,
    /// The ALU issue phase that the burst used: 0 for the even wavefront and 1 for the odd one.
    pub alu_phase: usize,
    /// The cycle at which the burst released the ALU.
    pub alu_end: u64,
    /// The cycles for which the burst occupied the fetch unit.
    pub fetch_issue_cycles: u64,
    /// The cycle at which the burst released the fetch unit.
    pub fetch_issue_end: u64,
}

impl BurstTiming {
    pub fn get_total_cycles(&self) -> u64 {
        self.queue_cycles
            + self.switch_cycles
            + self.alu_cycles
            + self.conflict_cycles
            + self.store_cycles
            + self.fetch_cycles
    }
}

/// The ready queue of one SIMD, and the cycle at which each of its units becomes free.
#[derive(Default)]
pub(super) struct Simd {
    /// The resume cycle and the slot of each wavefront that is not at a barrier, earliest first.
    ready_queue: VecDeque<(u64, usize)>,
    sequencer_free_at: u64,
    /// One entry for each issue phase: the even and the odd wavefront's.
    alu_free_at: [u64; 2],
    fetch_unit_free_at: u64,
}

impl Simd {
    /// Returns the earliest cycle at which a queued wavefront resumes.
    #[inline]
    pub fn get_next_event_cycle(&self) -> Option<u64> {
        self.ready_queue.front().map(|&(cycle, _)| cycle)
    }

    /// Dequeues the earliest wavefront if it resumes before `end_cycle`. Returns its resume cycle
    /// and its slot.
    #[inline]
    pub fn pop_ready_wave(&mut self, end_cycle: u64) -> Option<(u64, usize)> {
        self.ready_queue.pop_front_if(|&mut (cycle, _)| cycle < end_cycle)
    }

    /// Queues the wavefront in `wave_slot` to resume at `cycle`.
    #[inline]
    pub fn schedule_wave(&mut self, cycle: u64, wave_slot: usize) {
        // Wavefronts mostly run round-robin, so the insertion index is usually near the back.
        let mut index = self.ready_queue.len();
        self.ready_queue.push_back((cycle, wave_slot));
        while index > 0 && self.ready_queue[index - 1].0 > cycle {
            self.ready_queue.swap(index - 1, index);
            index -= 1;
        }
    }

    /// Simulates `burst` from the cycle `start`. It ends after its uncontended duration, or when
    /// the units that it uses have completed both the earlier requests and this one, whichever is
    /// later.
    #[inline]
    pub fn simulate_burst(
        &mut self,
        costs: &CycleCosts,
        memory: &mut MemorySystem,
        epoch_start: u64,
        start: u64,
        burst: &Burst,
    ) -> BurstTiming {
        let step_count = u64::from(burst.steps);
        let mut timing = BurstTiming {
            switch_cycles: step_count * costs.clause_switch,
            alu_cycles: u64::from(burst.alu_groups) * ALU_GROUP_CYCLES,
            conflict_cycles: burst.lds_replays.into(),
            store_cycles: u64::from(burst.store_issues) * costs.store_issue,
            ..BurstTiming::default()
        };
        self.sequencer_free_at = self.sequencer_free_at.max(start) + step_count * costs.cf_issue;
        let mut granted_at = self.sequencer_free_at;
        if timing.alu_cycles > 0 {
            let phase = usize::from(self.alu_free_at[1] < self.alu_free_at[0]);
            self.alu_free_at[phase] = self.alu_free_at[phase]
                .max(start + costs.clause_switch.min(timing.switch_cycles))
                + timing.alu_cycles;
            // An LDS bank conflict stalls the entire SIMD.
            self.alu_free_at.iter_mut().for_each(|free_at| *free_at += timing.conflict_cycles);
            granted_at = granted_at.max(self.alu_free_at[phase]);
            (timing.alu_phase, timing.alu_end) =
                (phase, self.alu_free_at[phase] - timing.conflict_cycles);
        }
        timing.queue_cycles = granted_at.saturating_sub(start + timing.get_total_cycles());
        if burst.store_words > 0 {
            memory.transfer_memory_words(epoch_start, burst.store_words.into());
        }
        if burst.fetch_clauses > 0 {
            let (requested_at, issue_cycles) =
                (start + timing.get_total_cycles(), u64::from(burst.fetches) * costs.fetch_issue);
            self.fetch_unit_free_at = self.fetch_unit_free_at.max(start) + issue_cycles;
            (timing.fetch_issue_cycles, timing.fetch_issue_end) =
                (issue_cycles, self.fetch_unit_free_at);
            let issued_at = self.fetch_unit_free_at.max(requested_at + issue_cycles);
            timing.fetch_cycles =
                memory.complete_fetches(epoch_start, issued_at, burst) - requested_at;
        }
        timing
    }
}
