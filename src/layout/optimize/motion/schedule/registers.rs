//! Selects the GPR of each value that does not keep its location.

use std::ops::Range;

use super::graph::{Constraint, Graph};
use super::placement::PackedBlock;
use crate::dataflow::{Location, LocationSet};
use crate::isa::alu::FIRST_TEMPORARY;

/// Returns the location of each value, or `None` if `gpr_count` GPRs are not enough. No renamed value
/// of the first clause is in `protected`.
pub fn allocate_registers(
    graph: &Graph,
    block: &PackedBlock,
    protected: LocationSet,
    gpr_count: u32,
) -> Option<Vec<Location>> {
    let mut times = vec![0; graph.nodes.len()];
    for (time, group) in (1..).zip(block.clauses.iter().flatten()) {
        group.iter().for_each(|placement| times[placement.node_index] = time);
    }
    // A group reads before it writes, so a lifetime excludes the time of its last read.
    let get_lifetime = |value: usize| {
        let value = &graph.values[value];
        let start = value.producer.map_or(0, |producer| times[producer]);
        let end =
            value.consumers.iter().map(|&consumer| times[consumer]).fold(start + 1, usize::max);
        start..if value.is_live_out { usize::MAX } else { end }
    };
    let (fixed, mut renamed): (Vec<usize>, Vec<usize>) = (0..graph.values.len())
        .filter(|&value| graph.needs_register(value))
        .partition(|&value| graph.values[value].constraint == Constraint::Location);

    let mut locations: Vec<Location> = graph.values.iter().map(|value| value.location).collect();
    let mut reservations = vec![Vec::<Range<usize>>::new(); Location::COUNT];
    for value in fixed {
        // A clause temporary would not survive a new clause boundary.
        locations[value].to_gpr().filter(|&(gpr, _)| gpr < FIRST_TEMPORARY)?;
        reservations[locations[value].get_index()].push(get_lifetime(value));
    }
    renamed.sort_by_key(|&value| get_lifetime(value).start);
    for value in renamed {
        let lifetime = get_lifetime(value);
        let is_in_first_clause = lifetime.start <= block.clauses[0].len();
        let candidates = (0..gpr_count.min(FIRST_TEMPORARY))
            .map(|gpr| Location::from_gpr(gpr, block.channels[value]))
            .filter(|&location| !(is_in_first_clause && protected.contains(location)));
        // The register that is reserved again first leaves the others to longer lifetimes.
        let next_reservations = candidates.filter_map(|location| {
            let unfinished = reservations[location.get_index()].iter();
            let unfinished = unfinished.filter(|other| other.end > lifetime.start);
            let next_start = unfinished.map(|other| other.start).min().unwrap_or(usize::MAX);
            (next_start >= lifetime.end).then_some((next_start, location))
        });
        let (_, location) = next_reservations.min()?;
        reservations[location.get_index()].retain(|other| other.end > lifetime.start);
        reservations[location.get_index()].push(lifetime);
        locations[value] = location;
    }
    Some(locations)
}
