//! The behaviour of the machine code that a campaign has exercised.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::cfg::{ControlFlowGraph, Visit};
use crate::exec::Outcome;
use crate::isa::{CfFlags, CfOp};
use crate::program::Program;
use crate::stack::Rule;

/// An ALU clause with at least this many slots has ended because the next instructions did not fit.
const FULL_CLAUSE_SLOTS: usize = 100;

/// Histograms of the cases that a campaign has run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// The number of cases compiled for each chip.
    pub chips: BTreeMap<String, u64>,
    /// The number of cases that executed each CF opcode.
    pub cf_opcodes: BTreeMap<String, u64>,
    /// The number of cases with each peak stack usage, in entries under Mesa's sizing rule.
    pub stack_depths: BTreeMap<u32, u64>,
    /// The number of cases that reached each point, by the kind of the point.
    pub points: BTreeMap<PointKind, BTreeMap<String, u64>>,
}

/// A kind of coverage point. Each point also names its ISA.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
pub enum PointKind {
    /// Two CF opcodes that executed, of which the second follows the first or is its target.
    #[strum(to_string = "CF opcode pairs")]
    CfPairs,
    /// A push that fills a stack entry or starts the next, with its opcode and its depth.
    #[strum(to_string = "stack boundaries")]
    StackBoundaries,
    /// Two consecutive clauses of one kind, with the cause of the split and the enclosing frames.
    #[strum(to_string = "clause splits")]
    ClauseSplits,
}

pub type Point = (PointKind, String);

impl Coverage {
    /// Counts one case. Returns its points.
    pub(super) fn record_case(
        &mut self,
        chip_name: &str,
        run: Option<(&Program, &Outcome)>,
    ) -> BTreeSet<Point> {
        *self.chips.entry(chip_name.into()).or_default() += 1;
        let Some((program, outcome)) = run else { return BTreeSet::new() };
        *self.stack_depths.entry(outcome.stack_used[Rule::Mesa]).or_default() += 1;
        let has_run = |address: u32| {
            outcome.profile.get(address as usize).is_some_and(|count| count.runs > 0)
        };
        let visits: Vec<_> = ControlFlowGraph::build(program)
            .visits
            .into_iter()
            .filter(|visit| has_run(visit.cf))
            .collect();
        for opcode in visits.iter().map(|visit| <&str>::from(visit.op)).collect::<BTreeSet<_>>() {
            *self.cf_opcodes.entry(opcode.into()).or_default() += 1;
        }
        let points: BTreeSet<_> =
            visits.iter().flat_map(|visit| list_points(program, visit, has_run)).collect();
        for (kind, name) in &points {
            *self.points.entry(*kind).or_default().entry(name.clone()).or_default() += 1;
        }
        points
    }

    /// Adds the counts of `other`.
    pub fn merge_counts(&mut self, other: Self) {
        add_counts(&mut self.chips, other.chips);
        add_counts(&mut self.cf_opcodes, other.cf_opcodes);
        add_counts(&mut self.stack_depths, other.stack_depths);
        for (kind, counts) in other.points {
            add_counts(self.points.entry(kind).or_default(), counts);
        }
    }
}

/// Adds each count of `other` to that of the same key in `totals`.
pub fn add_counts<K: Ord>(totals: &mut BTreeMap<K, u64>, other: BTreeMap<K, u64>) {
    for (key, count) in other {
        let total = totals.entry(key).or_default();
        *total = total.saturating_add(count);
    }
}

fn list_points(program: &Program, visit: &Visit, has_run: impl Fn(u32) -> bool) -> Vec<Point> {
    let (isa, chip, mut points) = (program.isa(), program.chip, Vec::new());
    let Some(inst) = program.cf(visit.cf) else { return points };
    let get_op = |address| program.cf(address).filter(|_| has_run(address))?.op();
    let next_op = get_op(visit.cf + 1);
    for (separator, op) in [("then", next_op), ("to", inst.target().and_then(get_op))] {
        points.extend(
            op.map(|op| (PointKind::CfPairs, format!("{isa}: {} {separator} {op}", visit.op))),
        );
    }
    let (depth, entry_size) = (visit.get_peak_depth(), chip.entry_size());
    let sub_entry_count = depth.mesa_sub_entries(chip);
    if visit.pushed_frame.is_some() && sub_entry_count % entry_size <= 1 {
        let name = format!(
            "{isa}: {} at {sub_entry_count} sub-entries of {entry_size} per entry, in {} loops",
            visit.op, depth.loops
        );
        points.push((PointKind::StackBoundaries, name));
    }
    let cause = match next_op {
        Some(next) if visit.op == CfOp::ALU && next.is(CfFlags::ALU_CLAUSE) => {
            match inst.clause().map_or(0, |clause| clause.len()) {
                FULL_CLAUSE_SLOTS.. => Some("is full"),
                _ if inst.locks().iter().all(|lock| lock.mode != 0) => {
                    Some("has no constant lock left")
                }
                _ => Some("ends early"),
            }
        }
        Some(next) if next == visit.op && next.is(CfFlags::FETCH_CLAUSE) => Some("ends"),
        _ => None,
    };
    if let Some((cause, next)) = cause.zip(next_op) {
        let name = format!(
            "{isa}: {} {cause} before {next}, in {} loops and {} pushes",
            visit.op,
            depth.loops.min(2),
            depth.pushes.min(2)
        );
        points.push((PointKind::ClauseSplits, name));
    }
    points
}
