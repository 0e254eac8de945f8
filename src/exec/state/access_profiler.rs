//! Measures the L1 misses and LDS bank conflicts of a work-group, and collects its traces.

use fearless_simd::Simd;

use super::trace_recorder::TraceRecorder;
use super::wavefront::Wavefront;
use crate::exec::memory::StridedRange;
use crate::exec::simd::{AlignedLanes, LaneVector, Lanes};
use crate::exec::trace::{LINE_BYTES, TraceOptions, WavefrontTrace};
use crate::lane_mask::LaneMask;

const LINE_WORDS: u32 = LINE_BYTES / 4;
/// The limit on the missed lines that are listed for one wavefront. Further misses are only counted.
const MAX_LISTED_LINES: usize = 1 << 20;

pub struct AccessProfiler {
    options: TraceOptions,
    /// The tags of a direct-mapped L1 cache, which is empty at the start of each work-group.
    pub l1_tags: Vec<u32>,
    /// The traces of the finished work-groups in order, followed by reusable ones.
    pub traces: Vec<WavefrontTrace>,
    /// The number of `traces` that belong to finished work-groups.
    pub finished_count: usize,
}

impl AccessProfiler {
    pub fn new(options: TraceOptions) -> Self {
        Self { l1_tags: vec![0; options.l1_lines], options, traces: Vec::new(), finished_count: 0 }
    }

    #[inline]
    pub fn begin_group(&mut self) {
        self.l1_tags.fill(u32::MAX);
    }

    /// Returns whether the options request the path of the wavefront with `index`.
    #[inline]
    pub fn records_path(&self, index: u64) -> bool {
        self.options.detailed_wavefronts.contains(&index)
    }

    /// Appends the current instruction to the path of `wavefront`, if the options request that path.
    pub fn record_path_step(&self, wavefront: &mut Wavefront) {
        let path = &mut wavefront.recorder.trace.path;
        if self.records_path(wavefront.position.id.index) && path.len() < self.options.path_limit {
            path.push(wavefront.progress.pc);
        }
    }

    /// Takes the trace of `wavefront`, which has ended.
    pub fn collect_trace(&mut self, wavefront: &mut Wavefront) {
        let index = self.finished_count + wavefront.position.index_in_group as usize;
        if self.traces.len() <= index {
            self.traces.resize_with(index + 1, WavefrontTrace::default);
        }
        wavefront.recorder.finish_trace(wavefront.progress, &mut self.traces[index]);
    }

    /// Records that `lanes` read `byte_count` bytes each at the offsets of `range` from `base_address`.
    #[inline(always)]
    pub fn record_strided_read(
        &mut self,
        recorder: &mut TraceRecorder,
        base_address: u32,
        range: StridedRange,
        byte_count: u32,
        lanes: LaneMask,
    ) {
        let first_byte = base_address + range.get_offset(lanes.get_first_lane());
        let last_byte = base_address + range.get_offset(lanes.get_last_lane()) + byte_count - 1;
        // Adjacent lines nearly always hit or miss together, so the host predicts this branch.
        for line in first_byte / LINE_BYTES..last_byte / LINE_BYTES + 1 {
            if replace_tag(&mut self.l1_tags, line) {
                record_misses(recorder, &[line]);
            }
        }
    }

    /// Records that `lanes` read the words at `indices` from `base_address`.
    #[inline(always)]
    pub fn record_gather<S: Simd>(
        &mut self,
        simd: S,
        recorder: &mut TraceRecorder,
        base_address: u32,
        indices: &Lanes,
        lanes: LaneMask,
    ) {
        let (lines, leading_lanes) = compute_cache_lines(simd, indices, lanes);
        let lines = leading_lanes.iter().map(|lane| base_address / LINE_BYTES + lines[lane]);
        self.record_line_reads(recorder, lines);
    }

    /// Records reads of at most 64 cache `lines`.
    #[inline(always)]
    pub fn record_line_reads(
        &mut self,
        recorder: &mut TraceRecorder,
        lines: impl Iterator<Item = u32>,
    ) {
        let (mut missed_lines, mut miss_count) = ([0; 64], 0);
        for line in lines {
            missed_lines[miss_count % 64] = line;
            miss_count += usize::from(replace_tag(&mut self.l1_tags, line));
        }
        if miss_count > 0 {
            record_misses(recorder, &missed_lines[..miss_count.min(64)]);
        }
    }

    /// Records that `lanes` write the words at `indices`. Such a store transfers whole cache lines,
    /// and transfers them twice if it `reads_old_value`.
    #[inline(always)]
    pub fn record_scatter<S: Simd>(
        &self,
        simd: S,
        recorder: &mut TraceRecorder,
        indices: &Lanes,
        lanes: LaneMask,
        reads_old_value: bool,
    ) {
        let (_, leading_lanes) = compute_cache_lines(simd, indices, lanes);
        let word_count = (leading_lanes.count_lanes() * LINE_WORDS) << u32::from(reads_old_value);
        recorder.record_store(word_count, false);
    }

    /// Records the bank conflicts of an access by `lanes` to the local memory words at `indices`.
    ///
    /// The hardware serves as many lanes at a time as it has banks. Lanes that access the same word
    /// share a pass, unless the access `is_atomic`.
    #[inline(always)]
    pub fn record_lds_access<S: Simd>(
        &self,
        simd: S,
        recorder: &mut TraceRecorder,
        indices: &Lanes,
        lanes: LaneMask,
        is_atomic: bool,
    ) {
        let bank_count = self.options.lds_banks;
        let bank_bits = LaneVector::load(simd, indices)
            .map_lanes(|index, _| 1 << (index & (bank_count - 1) & 31))
            .select(lanes, LaneVector::splat(simd, 0))
            .to_array();
        let first_lanes = (0..).step_by(bank_count as usize);
        for (first_lane, chunk) in first_lanes.zip(bank_bits.chunks(bank_count as usize)) {
            let chunk_lanes = lanes & LaneMask::from_count(bank_count) << first_lane;
            let used_banks = chunk.iter().fold(0, |banks, bit| banks | bit);
            if used_banks.count_ones() == chunk_lanes.count_lanes() {
                continue;
            }
            let (mut last_indices, mut pass_counts) = ([u32::MAX; 32], [0u32; 32]);
            for lane in chunk_lanes.iter() {
                let bank = bank_bits[lane].trailing_zeros() as usize % 32;
                let last_index = std::mem::replace(&mut last_indices[bank], indices[lane]);
                pass_counts[bank] += u32::from(is_atomic | (last_index != indices[lane]));
            }
            recorder.current_burst.lds_replays += pass_counts.into_iter().fold(1, u32::max) - 1;
        }
    }
}

/// Loads `line` into the cache with `tags`, whose count is a power of two. Returns whether it was absent.
#[inline(always)]
fn replace_tag(tags: &mut [u32], line: u32) -> bool {
    let set = line as usize & (tags.len() - 1);
    std::mem::replace(&mut tags[set], line) != line
}

#[inline(always)]
fn record_misses(recorder: &mut TraceRecorder, lines: &[u32]) {
    recorder.current_burst.l1_misses += lines.len() as u32;
    if recorder.trace.missed_lines.len() < MAX_LISTED_LINES {
        recorder.trace.missed_lines.extend_from_slice(lines);
    }
}

/// Returns the cache line of each of the word `indices`, and those of `lanes` that do not share their
/// line with an active lane directly below.
#[inline(always)]
fn compute_cache_lines<S: Simd>(
    simd: S,
    indices: &Lanes,
    lanes: LaneMask,
) -> (AlignedLanes, LaneMask) {
    let lines = LaneVector::load(simd, indices).map_lanes(|index, _| index / LINE_WORDS);
    (lines.to_array(), lanes & !(lines.find_repeated_lanes() & lanes << 1))
}
