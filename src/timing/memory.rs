//! The model of the L2 cache and memory, which all SIMDs share.

use super::Config;
use crate::exec::trace::{Burst, LINE_BYTES, WavefrontTrace};

/// The number of fractional bits in the fixed-point cycle counts of a [`Channel`].
const FRACTION_BITS: u32 = 16;

/// A first-in, first-out data path with a fixed bandwidth.
struct Channel {
    cycles_per_word: u64,
    busy_until: u64,
}

impl Channel {
    fn new(bytes_per_cycle: f64) -> Self {
        Self {
            cycles_per_word: (f64::from(4 << FRACTION_BITS) / bytes_per_cycle).ceil() as u64,
            busy_until: 0,
        }
    }

    /// Queues a transfer of `word_count` words at the cycle `now`, and returns its completion
    /// cycle.
    fn queue_transfer(&mut self, now: u64, word_count: u64) -> u64 {
        let start = self.busy_until.max(now << FRACTION_BITS);
        self.busy_until = start.saturating_add(word_count.saturating_mul(self.cycles_per_word));
        self.get_idle_cycle()
    }

    fn get_idle_cycle(&self) -> u64 {
        self.busy_until.div_ceil(1 << FRACTION_BITS)
    }
}

pub(super) struct MemorySystem {
    /// The line address in each entry of the direct-mapped L2. No buffer is at line 0, so 0 marks
    /// an empty entry.
    l2_tags: Vec<u32>,
    l2: Channel,
    memory: Channel,
    /// The latency of a fetch that is served by L1, by L2 and by memory.
    latencies: [u64; 3],
    /// The number of bytes read from and written to memory.
    pub traffic_bytes: u64,
}

impl MemorySystem {
    pub fn new(config: &Config) -> Self {
        let sustained_mb_per_s =
            f64::from(config.memory_mb_per_s) * f64::from(config.memory_efficiency) / 100.0;
        Self {
            l2_tags: vec![0; (config.l2_kib * 1024 / LINE_BYTES) as usize],
            l2: Channel::new(config.l2_rate.into()),
            memory: Channel::new(sustained_mb_per_s / f64::from(config.clock_mhz)),
            latencies: [config.l1_latency, config.l2_latency, config.memory_latency].map(u64::from),
            traffic_bytes: 0,
        }
    }

    /// Sets `l2_misses` in each burst of `trace`. The cache processes one complete wavefront at a
    /// time, in launch order, which avoids storing the addresses of every resident wavefront.
    pub fn simulate_l2_lookups(&mut self, trace: &mut WavefrontTrace) {
        let (tags, mut lines) = (&mut self.l2_tags[..], &trace.missed_lines[..]);
        let index_mask = tags.len() - 1;
        let (mut lookup_count, mut miss_count) = (0, 0);
        for burst in trace.bursts.iter_mut().filter(|burst| burst.l1_misses > 0) {
            let Some(burst_lines) = lines.split_off(..burst.l1_misses as usize) else {
                // Beyond the recorded lines, extrapolate from the miss rate so far.
                burst.l2_misses = (u64::from(burst.l1_misses) * miss_count)
                    .checked_div(lookup_count)
                    .map_or(burst.l1_misses, |misses| misses as u32);
                lines = &[];
                continue;
            };
            burst.l2_misses = burst_lines
                .iter()
                .map(|&line| {
                    let old_tag = std::mem::replace(&mut tags[line as usize & index_mask], line);
                    u32::from(old_tag != line)
                })
                .sum();
            lookup_count += u64::from(burst.l1_misses);
            miss_count += u64::from(burst.l2_misses);
        }
    }

    /// Returns the cycle at which the fetches of `burst` complete, if the last one is issued at the
    /// cycle `issued_at`.
    ///
    /// SIMDs are simulated one epoch at a time, so their requests arrive slightly out of order.
    /// Queueing all requests at `epoch_start` prevents one from blocking an earlier one.
    #[inline]
    pub fn complete_fetches(&mut self, epoch_start: u64, issued_at: u64, burst: &Burst) -> u64 {
        let count_words = |line_count: u32| u64::from(line_count) * u64::from(LINE_BYTES / 4);
        let (mut delivered_at, mut level) = (issued_at, 0);
        if burst.l1_misses > 0 {
            let end = self.l2.queue_transfer(epoch_start, count_words(burst.l1_misses));
            (delivered_at, level) = (delivered_at.max(end), 1);
        }
        if burst.l2_misses > 0 {
            let end = self.transfer_memory_words(epoch_start, count_words(burst.l2_misses));
            (delivered_at, level) = (delivered_at.max(end), 2);
        }
        delivered_at + self.latencies[level] * u64::from(burst.fetch_clauses)
    }

    /// Queues a transfer of `word_count` words to or from memory, and returns its completion cycle.
    #[inline]
    pub fn transfer_memory_words(&mut self, epoch_start: u64, word_count: u64) -> u64 {
        self.traffic_bytes += word_count * 4;
        self.memory.queue_transfer(epoch_start, word_count)
    }

    /// Returns the cycle at which the last store reaches memory.
    pub fn get_drain_cycle(&self) -> u64 {
        self.memory.get_idle_cycle()
    }
}
