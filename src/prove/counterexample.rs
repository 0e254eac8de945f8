//! The branch outcomes for which two programs differ, and the path of each program.

use std::fmt;

use serde::Serialize;

use super::event::{Event, EventKind};
use super::oracle::{Classes, Uniform, iter_classes};
use crate::control::ControlInst;

/// A wavefront in which two programs execute different actions.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Counterexample {
    /// The number of lanes in the wavefront.
    pub lane_count: u32,
    /// The paths of both programs, divided wherever they execute the same action.
    pub segments: Vec<Segment>,
    /// The CF address in each program at which they differ.
    pub addresses: [u32; 2],
    /// A description of what each program does there.
    pub difference: String,
}

/// The paths of both programs from one common action to their next actions.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Segment {
    /// The outcomes and inputs that select the paths.
    pub choices: Vec<Choice>,
    /// The CF instructions that each program starts.
    pub paths: [Vec<PathStep>; 2],
}

/// The start of one CF instruction.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PathStep {
    /// The address of the instruction.
    pub cf: u32,
    /// The mnemonic.
    pub op: String,
    /// The active lanes.
    pub lanes: Vec<u32>,
}

/// A branch outcome or an input.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the `Display` implementation documents the variants")]
pub enum Choice {
    InvalidLanes { lanes: Vec<u32> },
    Condition { cf: u32, kept: Vec<u32>, removed: Vec<u32> },
    BooleanConstant { index: u8, value: bool },
    ZeroTripCount { index: u8 },
    LastIteration,
}

impl Counterexample {
    pub(super) fn new(lane_count: u32, mut segments: Vec<Segment>, events: [Event; 2]) -> Self {
        segments.retain(|segment| *segment != Segment::default());
        let [first, second] = events.map(|event| match event.kind {
            EventKind::Action(_) | EventKind::EndIteration => {
                let lanes = if event.kind == EventKind::EndIteration {
                    event.active
                } else {
                    event.selected
                };
                format!("{} on {}", describe_event(event), format_lanes(&list_lanes(lanes)))
            }
            _ => describe_event(event),
        });
        let difference = format!("the first program {first}, but the second {second}");
        Self { lane_count, segments, addresses: events.map(|event| event.cf), difference }
    }
}

/// Describes `event` as a verb phrase.
pub(super) fn describe_event(Event { kind, cf, .. }: Event) -> String {
    match kind {
        EventKind::Action(_) => format!("executes CF {cf}"),
        EventKind::EndIteration => format!("ends an iteration at CF {cf}"),
        EventKind::Return => format!("returns at CF {cf}"),
        EventKind::End { has_open_frames: false } => format!("ends at CF {cf}"),
        EventKind::End { has_open_frames: true } => format!("ends at CF {cf} with open frames"),
        EventKind::Fault(description) => format!("{description} at CF {cf}"),
    }
}

fn list_lanes(lanes: Classes) -> Vec<u32> {
    iter_classes(lanes).map(Classes::trailing_zeros).collect()
}

fn format_lanes(lanes: &[u32]) -> String {
    match lanes {
        [] => "no lane".to_owned(),
        [lane] => format!("lane {lane}"),
        _ => format!("lanes {}", lanes.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")),
    }
}

impl PathStep {
    pub(super) fn new(inst: ControlInst, active: Classes) -> Self {
        Self { cf: inst.address, op: inst.op.to_string(), lanes: list_lanes(active) }
    }
}

impl fmt::Display for PathStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02} {} ({})", self.cf, self.op, format_lanes(&self.lanes))
    }
}

impl Choice {
    pub(super) fn from_invalid_lanes(lanes: Classes) -> Option<Self> {
        (lanes != 0).then(|| Self::InvalidLanes { lanes: list_lanes(lanes) })
    }

    pub(super) fn from_condition(cf: u32, tested: Classes, removed: Classes) -> Self {
        Self::Condition { cf, kept: list_lanes(tested & !removed), removed: list_lanes(removed) }
    }

    /// Returns `None` for a loop that runs as usual.
    pub(super) fn from_uniform(uniform: Uniform, value: bool) -> Option<Self> {
        match uniform {
            Uniform::Boolean(index) => Some(Self::BooleanConstant { index, value }),
            Uniform::HasNoIterations(index) => value.then_some(Self::ZeroTripCount { index }),
            Uniform::IsLastIteration => value.then_some(Self::LastIteration),
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidLanes { lanes } => {
                write!(f, "the primitive does not cover {}", format_lanes(lanes))
            }
            Self::Condition { cf, kept, removed } => write!(
                f,
                "the condition in CF {cf} keeps {} and removes {}",
                format_lanes(kept),
                format_lanes(removed)
            ),
            Self::BooleanConstant { index, value } => {
                write!(f, "boolean constant {index} is {value}")
            }
            Self::ZeroTripCount { index } => {
                write!(f, "loop constant {index} has a trip count of 0")
            }
            Self::LastIteration => write!(f, "the loop reaches its trip count"),
        }
    }
}
