//! The timeline's spans agree with the cycle report.

use std::collections::BTreeMap;

use r600emu::timing::{Report, TimelineWindow};
use serde_json::Value;

use super::{TimingCase, create_mixed_case};

#[derive(Debug)]
struct Span {
    category: String,
    start: u64,
    end: u64,
}

/// The spans of each track, by process id and thread id.
type Tracks = BTreeMap<(u64, u64), Vec<Span>>;

fn record_timeline(mut case: TimingCase, count: u64, steps: usize) -> (Report, Tracks) {
    case.config.timeline = Some(TimelineWindow { first: 0, count, steps });
    let (report, mut json) = (case.measure_timing(), Vec::new());
    report.timeline.as_ref().unwrap().write(&mut json, &case.program).unwrap();
    let (document, mut tracks) = (serde_json::from_slice::<Value>(&json).unwrap(), Tracks::new());
    for event in
        document["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X")
    {
        let [pid, tid, start, length] =
            ["pid", "tid", "ts", "dur"].map(|key| event[key].as_u64().unwrap());
        let category = event["cat"].as_str().unwrap().to_owned();
        tracks.entry((pid, tid)).or_default().push(Span { category, start, end: start + length });
    }
    tracks.values_mut().for_each(|spans| spans.sort_by_key(|span| span.start));
    (report, tracks)
}

const FIRST_WAVEFRONT_TRACK: u64 = 4;

#[test]
fn spans_of_the_last_wavefront_sum_to_the_breakdown() {
    let (report, tracks) = record_timeline(create_mixed_case(1, 30), 64, 1000);
    let breakdown = serde_json::to_value(report.breakdown).unwrap();
    let matches_breakdown = |spans: &Vec<Span>| {
        let sum_cycles = |cause: &str| {
            spans
                .iter()
                .filter(|span| span.category == cause)
                .map(|span| span.end - span.start)
                .sum::<u64>()
        };
        breakdown.as_object().unwrap().iter().all(|(cause, cycles)| *cycles == sum_cycles(cause))
    };
    assert!(
        tracks
            .iter()
            .any(|(&(_, tid), spans)| tid >= FIRST_WAVEFRONT_TRACK && matches_breakdown(spans))
    );
}

#[test]
fn spans_never_overlap_and_end_with_the_launch() {
    let case = create_mixed_case(16, 20);
    let (report, tracks) = record_timeline(case.clone(), 64, 1000);
    assert_eq!(report.breakdown, case.measure_timing().breakdown, "tracing changed the cycles");
    assert!(!report.timeline.unwrap().is_cut);
    for (&(_, tid), spans) in &tracks {
        for [earlier, later] in spans.array_windows() {
            assert!(
                if tid >= FIRST_WAVEFRONT_TRACK {
                    earlier.end == later.start
                } else {
                    earlier.end <= later.start
                },
                "{earlier:?} {later:?}"
            );
        }
    }
    assert_eq!(tracks.values().flatten().map(|span| span.end).max(), Some(report.cycles));
}

#[test]
fn truncated_window_is_flagged() {
    for (count, steps) in [(2, 1000), (64, 10)] {
        assert!(record_timeline(create_mixed_case(1, 30), count, steps).0.timeline.unwrap().is_cut);
    }
}
