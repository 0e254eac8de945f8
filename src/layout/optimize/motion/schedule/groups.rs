//! Packs the operations of each clause into groups, by list scheduling.

use std::cmp::Reverse;

use super::encode::encode_group;
use super::graph::{Constraint, Graph};
use super::placement::{PackedBlock, Placement};
use super::resources::{choose_locks, is_test};
use crate::dataflow::{Effect, Location, LocationSet, Template};
use crate::isa::cf::KcacheLock;
use crate::isa::{AluOp, Instruction, Slot, Slots, alu};

/// The order in which ready operations are placed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    CriticalPath,
    /// This usually needs fewer registers.
    SourceOrder,
}

struct Packer<'a> {
    graph: &'a Graph,
    channels: Vec<u32>,
    /// The number of the group of each placed node, counted across clauses.
    times: Vec<Option<usize>>,
    time: usize,
    /// The number of registers in each channel that are in use or must become free later.
    pressures: [usize; 4],
    remaining_reads: Vec<usize>,
    /// The number of unfinished values that keep each location.
    pending_counts: Vec<usize>,
    locks: Vec<KcacheLock>,
}

/// Packs `clauses`, or returns `None` if the operations of one wait for each other.
pub fn pack_clauses(
    graph: &Graph,
    clauses: &[Vec<usize>],
    priority: Priority,
    protected: LocationSet,
) -> Option<PackedBlock> {
    let mut packer = Packer {
        graph,
        channels: graph.values.iter().map(|value| get_channel(value.location)).collect(),
        times: vec![None; graph.nodes.len()],
        time: 0,
        pressures: [0; 4],
        remaining_reads: graph.values.iter().map(|value| value.consumers.len()).collect(),
        pending_counts: vec![0; Location::COUNT],
        locks: Vec::new(),
    };
    let fixed_values = graph.values.iter().filter(|value| value.constraint == Constraint::Location);
    fixed_values.for_each(|value| packer.count_reservation(value.location, 1));
    protected.iter_locations().for_each(|location| packer.count_reservation(location, 1));
    let pack_clause = |(index, nodes): (usize, &Vec<usize>)| {
        let groups = packer.pack_clause(nodes, priority);
        for location in protected.iter_locations().filter(|_| index == 0) {
            packer.count_reservation(location, -1);
        }
        groups
    };
    let clauses = clauses.iter().enumerate().map(pack_clause).collect::<Option<_>>()?;
    Some(PackedBlock { clauses, channels: packer.channels })
}

fn get_channel(location: Location) -> u32 {
    location.to_gpr().map_or(0, |(_, chan)| chan)
}

impl Packer<'_> {
    fn count_reservation(&mut self, location: Location, change: isize) {
        let Some((_, chan)) = location.to_gpr() else { return };
        let (count, pressure) =
            (&mut self.pending_counts[location.get_index()], &mut self.pressures[chan as usize]);
        *pressure -= usize::from(*count > 0);
        *count = count.strict_add_signed(change);
        *pressure += usize::from(*count > 0);
    }

    fn pack_clause(&mut self, nodes: &[usize], priority: Priority) -> Option<Vec<Vec<Placement>>> {
        let graph = self.graph;
        self.locks = choose_locks(nodes.iter().map(|&node| &graph.nodes[node].operation))?;
        let mut pending = nodes.to_vec();
        if priority == Priority::CriticalPath {
            let mut heights = vec![0; graph.nodes.len()];
            for &node in nodes.iter().rev() {
                for dependence in &graph.nodes[node].dependences {
                    let height = heights[node] + usize::from(!dependence.allows_same_group);
                    heights[dependence.node_index] = height.max(heights[dependence.node_index]);
                }
            }
            pending.sort_by_key(|&node| Reverse(heights[node]));
        }
        let mut groups = Vec::new();
        while !pending.is_empty() {
            let (mut group, mut old_count) = (Vec::new(), 0);
            while std::mem::replace(&mut old_count, pending.len()) != pending.len() {
                pending.retain(|&node| {
                    !(self.is_ready(node, old_count == 1) && self.try_place(node, &mut group))
                });
            }
            groups.push(Some(group).filter(|group| !group.is_empty())?);
            self.time += 1;
        }
        Some(groups)
    }

    /// Returns whether `node` may be in the current group. A barrier and a condition end their clause,
    /// and so wait until `is_last`.
    fn is_ready(&self, node: usize, is_last: bool) -> bool {
        let node = &self.graph.nodes[node];
        (is_last || !matches!(node.operation.effect, Some(Effect::Barrier | Effect::Condition)))
            && node.dependences.iter().all(|dependence| {
                self.times[dependence.node_index]
                    .is_some_and(|time| time < self.time || dependence.allows_same_group)
            })
    }

    /// Adds `node_index` to `group`, with its result in the channel that has the most free registers.
    fn try_place(&mut self, node_index: usize, group: &mut Vec<Placement>) -> bool {
        let graph = self.graph;
        let node = &graph.nodes[node_index];
        let result = node
            .writes
            .first()
            .copied()
            .filter(|&value| graph.values[value].location.to_gpr().is_some());
        let mut channels = match (result, node.operation.get_alu_insts()) {
            (_, [_, _, ..]) => vec![0],
            (Some(value), _) if graph.values[value].constraint != Constraint::Free => {
                vec![self.channels[value]]
            }
            (None, _) if node.operation.effect != Some(Effect::Condition) => vec![0],
            _ => vec![3, 2, 1, 0],
        };
        channels.sort_by_key(|&chan| self.pressures[chan as usize]);
        let placements = channels.into_iter().filter_map(|chan| {
            Some(Placement { node_index, slot: self.find_slot(node_index, chan, group)?, chan })
        });
        let mut candidates = placements.map(|placement| {
            let mut candidate = [&group[..], &[placement]].concat();
            candidate.sort_by_key(|placement| placement.slot);
            (placement.chan, candidate)
        });
        let Some((chan, candidate)) = candidates.find(|(_, candidate)| self.is_legal(candidate))
        else {
            return false;
        };
        *group = candidate;
        if let Some(value) =
            result.filter(|&value| graph.values[value].constraint == Constraint::Free)
        {
            self.channels[value] = chan;
        }
        self.record_placement(node_index);
        true
    }

    /// Returns the slot that the hardware assigns to `node` in `group`, if it is free.
    fn find_slot(&self, node: usize, chan: u32, group: &[Placement]) -> Option<Slot> {
        let insts = self.graph.nodes[node].operation.get_alu_insts();
        let Some(op) = insts.first().and_then(|inst| inst.op()) else {
            return group.is_empty().then_some(Slot::X);
        };
        let is_free = |slot: Slot| {
            group.iter().all(|placement| {
                let width = self.graph.nodes[placement.node_index].operation.get_alu_insts().len();
                !(placement.slot as usize..placement.slot as usize + width)
                    .contains(&(slot as usize))
            })
        };
        let (isa, vector_slot) = (self.graph.isa, Slot::ALL[chan as usize]);
        let slot = match op.slots(isa) {
            Slots::Trans => Slot::T,
            // Mesa issues `FLT_TO_INT` only in the vector slots.
            Slots::Any
                if !is_free(vector_slot) && isa.has_trans_slot() && op != AluOp::FLT_TO_INT =>
            {
                Slot::T
            }
            _ => vector_slot,
        };
        Slot::ALL[slot as usize..]
            .iter()
            .take(insts.len())
            .all(|&slot| is_free(slot))
            .then_some(slot)
    }

    /// Returns whether `group` can be encoded, and follows the rules of both LLVM and Mesa.
    fn is_legal(&self, group: &[Placement]) -> bool {
        let operations =
            group.iter().map(|placement| &self.graph.nodes[placement.node_index].operation);
        let Template::Alu(first) = &self.graph.nodes[group[0].node_index].operation.template else {
            return true;
        };
        let mut insts = operations.clone().flat_map(|operation| operation.get_alu_insts());
        let effects: Vec<Effect> =
            operations.clone().filter_map(|operation| operation.effect).collect();
        let allows_effects = match effects[..] {
            [] | [Effect::Condition] => true,
            [Effect::Barrier] => group.len() == 1,
            [_] => group.iter().all(|placement| placement.slot != Slot::T),
            _ => false,
        };
        // Distinct values in one channel will have distinct GPRs, which is all that the ports depend on.
        let values: Vec<usize> = (group.iter())
            .flat_map(|placement| self.graph.nodes[placement.node_index].reads.iter().copied())
            .collect();
        let locate_value = |value: usize| {
            let gpr = values.iter().position(|&other| other == value).unwrap_or(0);
            Location::from_gpr(gpr as u32, self.channels[value])
        };
        allows_effects
            && insts.all(|inst| inst.get(alu::PRED_SEL) == first[0].get(alu::PRED_SEL))
            && operations.filter(|operation| is_test(operation)).count() <= 1
            && encode_group(self.graph, group, &self.locks, locate_value).is_some()
    }

    fn record_placement(&mut self, node_index: usize) {
        let graph = self.graph;
        let node = &graph.nodes[node_index];
        self.times[node_index] = Some(self.time);
        for &value in &node.writes {
            let is_renamed = graph.values[value].constraint != Constraint::Location;
            self.pressures[self.channels[value] as usize] += usize::from(is_renamed);
            self.release_if_dead(value);
        }
        for &value in &node.reads {
            self.remaining_reads[value] -= 1;
            self.release_if_dead(value);
        }
    }

    fn release_if_dead(&mut self, value: usize) {
        let definition = &self.graph.values[value];
        match definition.constraint {
            _ if self.remaining_reads[value] > 0 || definition.is_live_out => {}
            Constraint::Location => self.count_reservation(definition.location, -1),
            _ => self.pressures[self.channels[value] as usize] -= 1,
        }
    }
}
