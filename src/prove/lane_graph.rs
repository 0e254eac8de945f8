//! The paths of a single lane through both programs, between their common events.

use std::collections::{BTreeMap, BTreeSet};

/// The CF address of an action, and its index among the actions of that instruction.
pub type ActionAddress = (u32, usize);

/// A class of lanes at a point of the fixpoint. Nodes are ordered as the first program is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    pub address: u32,
    pub point_index: usize,
    pub class_index: u32,
}

/// The path of a lane to the next event.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub target: Node,
    /// The computations that each program executes on the lane.
    pub computations: [Vec<ActionAddress>; 2],
    /// The action of each program at `target`. The end of an iteration has none.
    pub event: Option<[ActionAddress; 2]>,
    /// Whether the lane executes that action.
    pub is_selected: bool,
}

/// The edges that leave each node. The default node is the start of the programs.
pub type LaneGraph = BTreeMap<Node, BTreeSet<Edge>>;
