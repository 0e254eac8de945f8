//! A discrete-event simulation that assigns work-groups to SIMDs and advances their wavefronts.

use std::collections::VecDeque;
use std::ops::Range;

use super::breakdown::{Breakdown, Cause};
use super::memory::MemorySystem;
use super::report::{Report, Totals};
use super::simd::{CycleCosts, Simd};
use super::{Config, Timeline};
use crate::chip::Chip;
use crate::exec::trace::{
    Burst, DispatchSize, LINE_BYTES, TraceOptions, TraceSink, WavefrontTrace,
};
use crate::exec::{Occupancy, Outcome, SimdLimits};

/// The number of cycles for which each SIMD is simulated before the SIMDs are synchronised.
const EPOCH_CYCLES: u64 = 128;
const PRELOADED_BURST_COUNT: usize = 12;

/// A resident wavefront.
#[derive(Default)]
struct ResidentWave {
    /// The index of the wavefront in the launch.
    index: u64,
    /// The index of its work-group's slot in `group_slots`.
    group_slot: usize,
    bursts: Vec<Burst>,
    next_burst: usize,
    /// The number of barriers that it has reached.
    barrier_count: u64,
    /// The cycle at which it arrived at its current barrier, if it is waiting at one.
    waiting_since: Option<u64>,
    /// The cycles so far of this wavefront and of its predecessors in the work-group slot.
    breakdown: Breakdown,
}

/// The capacity for one resident work-group on one SIMD.
#[derive(Default)]
struct GroupSlot {
    /// The number of wavefronts that have not ended.
    running_count: usize,
    /// The number of running wavefronts that are waiting at a barrier.
    waiting_count: usize,
    /// The cycles of the wavefront that ended last. Their total is the cycle at which it ended.
    breakdown: Breakdown,
}

/// The cycle model of one launch.
pub struct CycleModel {
    chip: &'static Chip,
    config: Config,
    costs: CycleCosts,
    /// The number of GPRs that each wavefront allocates from its SIMD's pool.
    gpr_count: u32,
    /// The number of stack entries that each wavefront allocates from its SIMD's pool.
    stack_size: u32,
    occupancy: Option<Occupancy>,
    wavefronts_per_group: usize,
    simds: Vec<Simd>,
    /// The work-group slots, created on demand and assigned to the SIMDs round-robin.
    group_slots: Vec<GroupSlot>,
    /// The wavefront slots: `wavefronts_per_group` consecutive entries for each work-group slot.
    waves: Vec<ResidentWave>,
    free_group_slots: VecDeque<usize>,
    memory: MemorySystem,
    launched_wave_count: u64,
    /// The cycles spent waiting for fetches or at a barrier, indexed by CF address.
    wait_cycles: Vec<u64>,
    timeline: Option<Timeline>,
}

impl CycleModel {
    /// Creates a model of `chip` in which each wavefront uses `gpr_count` GPRs and `stack_size`
    /// stack entries.
    pub fn new(chip: &'static Chip, config: &Config, gpr_count: u32, stack_size: u32) -> Self {
        Self {
            chip,
            config: config.clone(),
            costs: CycleCosts::new(chip, config),
            gpr_count,
            stack_size,
            occupancy: None,
            wavefronts_per_group: 1,
            simds: (0..config.simds).map(|_| Simd::default()).collect(),
            group_slots: Vec::new(),
            waves: Vec::new(),
            free_group_slots: VecDeque::new(),
            memory: MemorySystem::new(config),
            launched_wave_count: 0,
            wait_cycles: Vec::new(),
            timeline: config.timeline.map(Timeline::new),
        }
    }

    /// Simulates the resident work-groups to completion and returns the report, or `None` if the
    /// launch never started.
    pub fn into_report(mut self, outcome: &Outcome) -> Option<Report> {
        while self.simulate_epoch() {}
        let mut breakdown = self
            .group_slots
            .iter()
            .map(|group_slot| group_slot.breakdown)
            .max_by_key(Breakdown::total)
            .unwrap_or_default();
        let last_end = breakdown.total();
        breakdown[Cause::Store] += self.memory.get_drain_cycle().saturating_sub(last_end);
        if let Some(timeline) = &mut self.timeline {
            timeline.build_spans(outcome, &self.costs, last_end..breakdown.total());
        }
        let totals = Totals {
            breakdown,
            occupancy: self.occupancy?,
            wait_cycles: self.wait_cycles,
            traffic_bytes: self.memory.traffic_bytes,
            timeline: self.timeline,
        };
        Some(Report::new(self.chip, &self.config, outcome, totals))
    }

    /// Returns a slot for the next work-group, advancing the simulation until one is free.
    fn acquire_group_slot(&mut self) -> usize {
        let slots_per_simd = self
            .occupancy
            .map_or(1, |occupancy| occupancy.wavefronts as usize / self.wavefronts_per_group);
        if self.group_slots.len() < slots_per_simd * self.simds.len() {
            self.group_slots.push(GroupSlot::default());
            self.waves.resize_with(
                self.group_slots.len() * self.wavefronts_per_group,
                ResidentWave::default,
            );
            return self.group_slots.len() - 1;
        }
        while self.free_group_slots.is_empty() && self.simulate_epoch() {}
        self.free_group_slots
            .pop_front()
            .expect("every resident work-group ends and frees its slot")
    }

    fn get_wave_slots(&self, group_slot: usize) -> Range<usize> {
        group_slot * self.wavefronts_per_group..(group_slot + 1) * self.wavefronts_per_group
    }

    /// Simulates every SIMD for one epoch from the earliest event. Returns `false` if no event is
    /// pending.
    fn simulate_epoch(&mut self) -> bool {
        let Some(epoch_start) = self.simds.iter().filter_map(Simd::get_next_event_cycle).min()
        else {
            return false;
        };
        for simd in 0..self.simds.len() {
            while let Some((cycle, wave_slot)) =
                self.simds[simd].pop_ready_wave(epoch_start + EPOCH_CYCLES)
            {
                self.advance_wave(simd, wave_slot, epoch_start, cycle);
            }
        }
        true
    }

    /// Simulates the next burst of the wavefront in `wave_slot` from the cycle `start`, or ends the
    /// wavefront if no burst remains.
    #[inline]
    fn advance_wave(&mut self, simd: usize, wave_slot: usize, epoch_start: u64, start: u64) {
        let wave = &mut self.waves[wave_slot];
        let group_slot = &mut self.group_slots[wave.group_slot];
        let Some(burst) = wave.bursts.get(wave.next_burst) else {
            group_slot.running_count -= 1;
            group_slot.breakdown = wave.breakdown;
            return self.update_group_slot(simd, self.waves[wave_slot].group_slot, start);
        };
        if wave.next_burst.is_multiple_of(PRELOADED_BURST_COUNT) {
            preload_bursts(&wave.bursts[wave.next_burst..]);
        }
        wave.next_burst += 1;
        let timing = self.simds[simd].simulate_burst(
            &self.costs,
            &mut self.memory,
            epoch_start,
            start,
            burst,
        );
        wave.breakdown.add_burst(&timing);
        if timing.fetch_cycles > 0 {
            add_wait_cycles(&mut self.wait_cycles, burst.cf, timing.fetch_cycles);
        }
        if let Some(timeline) = &mut self.timeline {
            timeline.record_burst(wave.index, start, burst, timing);
        }
        let end = start + timing.get_total_cycles();
        if burst.barriers == 0 {
            return self.simds[simd].schedule_wave(end, wave_slot);
        }
        wave.barrier_count += u64::from(burst.barriers);
        wave.waiting_since = Some(end);
        group_slot.waiting_count += 1;
        self.update_group_slot(simd, self.waves[wave_slot].group_slot, start);
    }

    /// Frees the group slot if all of its wavefronts have ended, or releases the barrier if all the
    /// running ones are waiting.
    #[inline]
    fn update_group_slot(&mut self, simd: usize, group_slot: usize, now: u64) {
        let GroupSlot { running_count, waiting_count, .. } = self.group_slots[group_slot];
        if running_count == 0 {
            self.free_group_slots.push_back(group_slot);
        } else if waiting_count == running_count {
            self.release_barrier(simd, group_slot, now);
        }
    }

    /// Resumes the waiting wavefronts that have the lowest barrier count. The counts can differ
    /// because a burst of a long trace contains several barriers.
    fn release_barrier(&mut self, simd: usize, group_slot: usize, now: u64) {
        let wave_slots = self.get_wave_slots(group_slot);
        let arrivals = self.waves[wave_slots.clone()]
            .iter()
            .filter_map(|wave| Some((wave.barrier_count, wave.waiting_since?)));
        let Some(min_count) = arrivals.clone().map(|(count, _)| count).min() else { return };
        let release_cycle = arrivals
            .filter(|&(count, _)| count == min_count)
            .fold(now, |latest, (_, arrival_cycle)| latest.max(arrival_cycle));
        for wave_slot in wave_slots {
            let wave = &mut self.waves[wave_slot];
            let Some(arrival_cycle) =
                wave.waiting_since.take_if(|_| wave.barrier_count == min_count)
            else {
                continue;
            };
            let wait_cycles = release_cycle - arrival_cycle;
            wave.breakdown[Cause::Barrier] += wait_cycles;
            add_wait_cycles(
                &mut self.wait_cycles,
                wave.bursts[wave.next_burst - 1].cf,
                wait_cycles,
            );
            if let Some(timeline) = &mut self.timeline {
                timeline.record_barrier_wait(wave.index, wait_cycles);
            }
            self.group_slots[group_slot].waiting_count -= 1;
            self.simds[simd].schedule_wave(release_cycle, wave_slot);
        }
    }
}

/// Loads the leading `bursts` into the host's cache. Hundreds of resident wavefronts take turns, which defeats
/// its prefetcher, and this overlaps the misses.
#[inline]
fn preload_bursts(bursts: &[Burst]) {
    let preloaded = bursts.iter().take(PRELOADED_BURST_COUNT + 1);
    std::hint::black_box(preloaded.fold(0, |bits, burst| bits | burst.steps));
}

#[inline]
fn add_wait_cycles(wait_cycles: &mut Vec<u64>, cf: u32, cycles: u64) {
    if wait_cycles.len() <= cf as usize {
        wait_cycles.resize(cf as usize + 1, 0);
    }
    wait_cycles[cf as usize] += cycles;
}

impl TraceSink for CycleModel {
    fn begin_launch(&mut self, shape: DispatchSize) -> TraceOptions {
        let Config { groups_per_simd, reserved_gprs, .. } = self.config;
        let limits = SimdLimits { groups_per_simd, reserved_gprs };
        self.occupancy =
            Some(Occupancy::new(self.chip, limits, shape, self.gpr_count, self.stack_size));
        self.wavefronts_per_group = shape.wavefronts_per_group as usize;
        TraceOptions {
            l1_lines: (self.config.l1_kib * 1024 / LINE_BYTES) as usize,
            lds_banks: self.config.lds_banks,
            detailed_wavefronts: self
                .config
                .timeline
                .map_or(0..0, |window| window.get_wavefront_range()),
            path_limit: self.config.timeline.map_or(0, |window| window.steps),
        }
    }

    fn consume_group(&mut self, traces: &mut [WavefrontTrace]) {
        let group_slot = self.acquire_group_slot();
        let (simd, breakdown) =
            (group_slot % self.simds.len(), self.group_slots[group_slot].breakdown);
        self.group_slots[group_slot].running_count = traces.len();
        for (wave_slot, trace) in self.get_wave_slots(group_slot).zip(traces) {
            self.memory.simulate_l2_lookups(trace);
            if let Some(timeline) = &mut self.timeline {
                timeline.record_launch(self.launched_wave_count, simd, trace);
            }
            let wave = &mut self.waves[wave_slot];
            // Only the bursts are retained, so that resident wavefronts store no addresses.
            std::mem::swap(&mut wave.bursts, &mut trace.bursts);
            (wave.index, wave.group_slot, wave.next_burst, wave.barrier_count, wave.breakdown) =
                (self.launched_wave_count, group_slot, 0, 0, breakdown);
            self.launched_wave_count += 1;
            self.simds[simd].schedule_wave(breakdown.total(), wave_slot);
        }
    }
}
