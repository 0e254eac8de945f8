//! A timeline in simulated cycles, written in the Chrome trace event format for Perfetto.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::ops::Range;

use serde::Serialize;
use serde_json::json;

use super::simd::{ALU_GROUP_CYCLES, BurstTiming, CycleCosts};
use super::{Cause, TimelineWindow};
use crate::exec::Outcome;
use crate::exec::trace::{Burst, WavefrontTrace};
use crate::program::Program;

/// A row of the timeline within one SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Track {
    Alu(usize),
    FetchUnit,
    Wavefront(u64),
}

/// An interval of cycles on one track.
#[derive(Clone, Debug)]
struct Span {
    /// The index of the SIMD, or `None` for a chip-wide span.
    simd: Option<usize>,
    track: Track,
    cause: Cause,
    wavefront: u64,
    cf: Option<u32>,
    cycles: Range<u64>,
}

#[derive(Clone, Debug)]
struct TimedBurst {
    start: u64,
    burst: Burst,
    timing: BurstTiming,
    barrier_cycles: u64,
}

/// The recorded history of one wavefront in the timeline window.
#[derive(Clone, Debug)]
struct WavefrontRecord {
    simd: usize,
    /// The address of each executed CF instruction.
    path: Vec<u32>,
    /// The number of entries of `path` that `bursts` does not yet cover.
    remaining_steps: usize,
    /// Whether the wavefront executed more CF instructions than the window includes.
    is_truncated: bool,
    bursts: Vec<TimedBurst>,
}

/// The activity over time of the wavefronts in a [`TimelineWindow`], and of the units they use.
#[derive(Clone, Debug)]
pub struct Timeline {
    window: TimelineWindow,
    records: BTreeMap<u64, WavefrontRecord>,
    spans: Vec<Span>,
    /// Whether the launch has wavefronts or CF instructions outside the window.
    pub is_cut: bool,
}

impl Timeline {
    pub(super) fn new(window: TimelineWindow) -> Self {
        Self { window, records: BTreeMap::new(), spans: Vec::new(), is_cut: false }
    }

    pub(super) fn record_launch(
        &mut self,
        wave_index: u64,
        simd: usize,
        trace: &mut WavefrontTrace,
    ) {
        if self.window.get_wavefront_range().contains(&wave_index) {
            let path = std::mem::take(&mut trace.path);
            self.records.insert(
                wave_index,
                WavefrontRecord {
                    simd,
                    remaining_steps: path.len(),
                    path,
                    is_truncated: false,
                    bursts: Vec::new(),
                },
            );
        } else {
            self.is_cut = true;
        }
    }

    pub(super) fn record_burst(
        &mut self,
        wave_index: u64,
        start: u64,
        burst: &Burst,
        timing: BurstTiming,
    ) {
        let Some(record) = self.records.get_mut(&wave_index).filter(|record| !record.is_truncated)
        else {
            return;
        };
        match record.remaining_steps.checked_sub(burst.steps as usize) {
            Some(remaining_steps) => {
                record.remaining_steps = remaining_steps;
                record.bursts.push(TimedBurst { start, burst: *burst, timing, barrier_cycles: 0 });
            }
            None => (record.is_truncated, self.is_cut) = (true, true),
        }
    }

    pub(super) fn record_barrier_wait(&mut self, wave_index: u64, cycles: u64) {
        if let Some(record) = self.records.get_mut(&wave_index)
            && !record.is_truncated
            && let Some(last_burst) = record.bursts.last_mut()
        {
            last_burst.barrier_cycles = cycles;
        }
    }

    /// Converts the recorded bursts to spans. `drain_cycles` is the interval from the end of the
    /// last wavefront to the end of the launch.
    pub(super) fn build_spans(
        &mut self,
        outcome: &Outcome,
        costs: &CycleCosts,
        drain_cycles: Range<u64>,
    ) {
        for (wavefront, record) in std::mem::take(&mut self.records) {
            let mut path = record.path.into_iter();
            for TimedBurst { start, burst, timing, barrier_cycles } in record.bursts {
                let mut add_span = |track, cause, cf, cycles| {
                    self.spans.push(Span {
                        simd: Some(record.simd),
                        track,
                        cause,
                        wavefront,
                        cf,
                        cycles,
                    })
                };
                let BurstTiming { alu_phase, alu_end, fetch_issue_cycles, fetch_issue_end, .. } =
                    timing;
                let alu_start = alu_end - timing.alu_cycles;
                let fetch_issue_start = fetch_issue_end - fetch_issue_cycles;
                add_span(Track::Alu(alu_phase), Cause::Alu, None, alu_start..alu_end);
                add_span(Track::FetchUnit, Cause::Fetch, None, fetch_issue_start..fetch_issue_end);
                let step_spans = path.by_ref().take(burst.steps as usize).flat_map(|cf| {
                    let alu_cycles =
                        u64::from(outcome.profile[cf as usize].alu_groups) * ALU_GROUP_CYCLES;
                    [
                        (Cause::ClauseSwitch, Some(cf), costs.clause_switch),
                        (Cause::Alu, Some(cf), alu_cycles),
                    ]
                });
                let trailing_spans = [
                    (Cause::LdsConflict, None, timing.conflict_cycles),
                    (Cause::Store, None, timing.store_cycles),
                    (Cause::Fetch, Some(burst.cf), timing.fetch_cycles),
                    (Cause::Barrier, Some(burst.cf), barrier_cycles),
                ];
                let mut now = start;
                for (cause, cf, length) in [(Cause::Queued, None, timing.queue_cycles)]
                    .into_iter()
                    .chain(step_spans)
                    .chain(trailing_spans)
                {
                    add_span(Track::Wavefront(wavefront), cause, cf, now..now + length);
                    now += length;
                }
            }
        }
        self.spans.push(Span {
            simd: None,
            track: Track::FetchUnit,
            cause: Cause::Store,
            wavefront: 0,
            cf: None,
            cycles: drain_cycles,
        });
        self.spans.retain(|span| !span.cycles.is_empty());
    }

    /// Writes the timeline to `output` as JSON. One microsecond in the viewer represents one cycle.
    pub fn write(&self, output: &mut dyn Write, program: &Program) -> io::Result<()> {
        #[derive(Serialize)]
        struct Event {
            name: String,
            cat: Cause,
            ph: &'static str,
            ts: u64,
            dur: u64,
            pid: usize,
            tid: u64,
        }
        let get_trace_ids = |simd: Option<usize>, track| {
            let tid = match track {
                Track::Alu(phase) => 1 + phase as u64,
                Track::FetchUnit => 3,
                Track::Wavefront(wave_index) => 4 + wave_index,
            };
            (simd.map_or(1, |simd| simd + 2), tid)
        };
        write!(
            output,
            "{{\"otherData\":{},\"traceEvents\":[",
            json!({ "unit": "1 us stands for 1 cycle", "cut": self.is_cut })
        )?;
        let mut separator = "\n";
        for (simd, track) in
            self.spans.iter().map(|span| (span.simd, span.track)).collect::<BTreeSet<_>>()
        {
            let (pid, tid) = get_trace_ids(simd, track);
            let process = simd.map_or("memory".to_owned(), |simd| format!("SIMD {simd}"));
            for (name, value) in
                [("process_name", process), ("thread_name", format_track_name(simd, track))]
            {
                write!(
                    output,
                    "{separator}{}",
                    json!({ "name": name, "ph": "M", "pid": pid, "tid": tid, "args": { "name": value } })
                )?;
                separator = ",\n";
            }
        }
        for span in &self.spans {
            let (pid, tid) = get_trace_ids(span.simd, span.track);
            let (ts, dur) = (span.cycles.start, span.cycles.end - span.cycles.start);
            output.write_all(separator.as_bytes())?;
            serde_json::to_writer(
                &mut *output,
                &Event {
                    name: format_span_name(span, program),
                    cat: span.cause,
                    ph: "X",
                    ts,
                    dur,
                    pid,
                    tid,
                },
            )?;
        }
        writeln!(output, "\n]}}")
    }
}

fn format_track_name(simd: Option<usize>, track: Track) -> String {
    match track {
        _ if simd.is_none() => "last stores".to_owned(),
        Track::Alu(phase) => format!("ALU, {} turn", ["even", "odd"][phase]),
        Track::FetchUnit => "fetch unit".to_owned(),
        Track::Wavefront(wave_index) => format!("wavefront {wave_index}"),
    }
}

fn format_span_name(span: &Span, program: &Program) -> String {
    match (span.track, span.cf) {
        (Track::Alu(_) | Track::FetchUnit, _) if span.simd.is_some() => {
            format!("wavefront {}", span.wavefront)
        }
        (_, Some(cf)) => match program
            .cf(cf)
            .and_then(|inst| inst.op())
            .filter(|_| span.cause == Cause::ClauseSwitch)
        {
            Some(op) => format!("{cf} {op}"),
            None => format!("{cf} {}", span.cause),
        },
        (_, None) => span.cause.to_string(),
    }
}
