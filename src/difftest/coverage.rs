//! Coverage of a program's CF instructions by the compared launches.

use std::collections::BTreeMap;

use crate::cfg::ControlFlowGraph;
use crate::exec::CfCount;
use crate::isa::{CfFlags, CfOp};
use crate::program::Program;

/// Tracks which of the reachable CF instructions of a program have executed.
#[derive(Clone, Debug)]
pub struct Coverage {
    /// The number of CF instructions that are reachable in the control-flow graph.
    pub reachable_count: usize,
    /// The opcode of each reachable instruction that has not executed, by CF address.
    pending: BTreeMap<u32, CfOp>,
}

impl Coverage {
    pub(crate) fn new(program: &Program) -> Self {
        let visits = ControlFlowGraph::build(program).visits;
        let pending: BTreeMap<_, _> = visits.iter().map(|visit| (visit.cf, visit.op)).collect();
        Self { reachable_count: pending.len(), pending }
    }

    /// Marks the instructions that executed according to `profile`. Returns whether any of them
    /// executed for the first time.
    pub(crate) fn record_profile(&mut self, profile: &[CfCount]) -> bool {
        let needs_lanes = CfFlags::ALU_CLAUSE
            | CfFlags::FETCH_CLAUSE
            | CfFlags::RAT
            | CfFlags::EXPORT
            | CfFlags::STREAM;
        let previous_count = self.pending.len();
        self.pending.retain(|&address, op| {
            let count = profile.get(address as usize).copied().unwrap_or_default();
            count.runs == 0 || op.is(needs_lanes) && count.lanes == 0
        });
        self.pending.len() < previous_count
    }

    /// Returns the number of CF instructions that have executed.
    pub fn count_executed(&self) -> usize {
        self.reachable_count - self.pending.len()
    }

    /// Returns the addresses of the CF instructions that have not executed, in ascending order.
    pub fn list_unexecuted(&self) -> Vec<u32> {
        self.pending.keys().copied().collect()
    }

    /// Returns whether every unexecuted instruction is a `POP`.
    ///
    /// The `POP` after a `LOOP_BREAK` executes only if lanes exit the loop in different iterations,
    /// which is impossible in many loops.
    pub(crate) fn is_complete(&self) -> bool {
        self.pending.values().all(|&op| op == CfOp::POP)
    }
}

/// Formats ascending CF `addresses` as a list of ranges, such as `0-4 7`.
pub fn format_addresses(addresses: &[u32]) -> String {
    let ranges =
        addresses.chunk_by(|first, second| first + 1 == *second).map(|range| match range {
            [first, .., last] => format!("{first}-{last}"),
            _ => range[0].to_string(),
        });
    ranges.collect::<Vec<_>>().join(" ")
}

impl serde::Serialize for Coverage {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let document = serde_json::json!({
            "reachable": self.reachable_count,
            "executed": self.count_executed(),
            "unexecuted": self.list_unexecuted(),
        });
        document.serialize(serializer)
    }
}

impl std::fmt::Display for Coverage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} CF instructions ran", self.count_executed(), self.reachable_count)?;
        match self.pending.is_empty() {
            true => Ok(()),
            false => write!(f, "; not run: CF {}", format_addresses(&self.list_unexecuted())),
        }
    }
}
