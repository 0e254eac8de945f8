//! Assigns the operations of a block to CF instructions.
//!
//! Every operation is first placed as early as possible. ALU operations and fetches then move to the
//! last clause that precedes their consumers. This empties the clauses that nothing waits for, and
//! shortens lifetimes. It also makes the last of several fetch clauses the longest, so that wavefronts
//! finish their fetches at different times and do not leave the memory idle together.

use super::graph::{Graph, Node};
use super::resources::can_share_clause;
use crate::dataflow::{Effect, Template};
use crate::isa::CfOp;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Alu,
    Fetch,
    Store,
}

/// Operations that are always in the same clause.
struct Unit<'a> {
    nodes: &'a [Node],
    kind: Kind,
    /// The units that this one depends on, and whether each must be in an earlier clause.
    predecessors: Vec<(usize, bool)>,
    successors: Vec<(usize, bool)>,
    /// The number of fetches and stores that precede it in the original order.
    rank: usize,
}

#[derive(Clone)]
struct Assignment<'a> {
    graph: &'a Graph,
    units: &'a [Unit<'a>],
    /// The units of each clause, in an order that respects their dependences.
    clauses: Vec<Vec<usize>>,
    clause_indices: Vec<Option<usize>>,
    /// The number of assigned fetches and stores, plus the window size.
    max_rank: usize,
}

/// Returns the nodes of each CF instruction. No operation overtakes more than `window_size` fetches and
/// stores. Returns `None` if the dependences have a cycle.
pub fn assign_clauses(graph: &Graph, window_size: usize) -> Option<Vec<Vec<usize>>> {
    let units = build_units(graph);
    let mut assignment = Assignment {
        graph,
        units: &units,
        clauses: Vec::new(),
        clause_indices: vec![None; units.len()],
        max_rank: window_size,
    };
    assignment.add_clause(Kind::Alu);
    while assignment.clause_indices.contains(&None) {
        let mut after_alu = assignment.clone();
        let has_alu = after_alu.add_clause(Kind::Alu);
        let enables_fetch = after_alu.count_ready_fetches() > assignment.count_ready_fetches();
        if enables_fetch
            || !assignment.add_clause(Kind::Fetch) && !assignment.add_clause(Kind::Store)
        {
            assignment = has_alu.then_some(after_alu)?;
        }
    }
    assignment.sink_units();
    let clauses = assignment.clauses.into_iter().filter(|units| !units.is_empty());
    let list_nodes = |units: Vec<usize>| {
        let mut nodes: Vec<_> =
            units.into_iter().flat_map(|unit| graph.units[unit].clone()).collect();
        nodes.sort_unstable();
        nodes
    };
    Some(clauses.map(list_nodes).collect())
}

fn build_units(graph: &Graph) -> Vec<Unit<'_>> {
    let (mut units, mut unit_indices, mut rank) = (Vec::<Unit>::new(), Vec::new(), 0);
    for range in &graph.units {
        let nodes = &graph.nodes[range.clone()];
        let kind = match nodes[0].operation.template {
            Template::Alu(_) => Kind::Alu,
            Template::Fetch(..) => Kind::Fetch,
            Template::Cf(_) => Kind::Store,
        };
        unit_indices.resize(range.end, units.len());
        units.push(Unit { nodes, kind, predecessors: Vec::new(), successors: Vec::new(), rank });
        rank += usize::from(kind != Kind::Alu);
    }
    let has_effect =
        |unit: &Unit, effect| unit.nodes.iter().any(|node| node.operation.effect == Some(effect));
    for index in 0..units.len() {
        let dependences = units[index].nodes.iter().flat_map(|node| &node.dependences);
        let earlier: Vec<usize> = match has_effect(&units[index], Effect::Condition) {
            true => (0..units.len()).collect(),
            false => dependences.map(|dependence| unit_indices[dependence.node_index]).collect(),
        };
        for other in earlier.into_iter().filter(|&other| other != index) {
            let ends_clause =
                units[other].kind != Kind::Alu || has_effect(&units[other], Effect::Barrier);
            units[index].predecessors.push((other, ends_clause));
            units[other].successors.push((index, ends_clause));
        }
    }
    units
}

impl Assignment<'_> {
    /// Returns whether `unit` is unassigned, of `kind`, and may be in the clause at `clause_index`.
    fn is_ready(&self, unit: usize, kind: Kind, clause_index: usize) -> bool {
        self.clause_indices[unit].is_none()
            && self.units[unit].kind == kind
            && self.units[unit].rank <= self.max_rank
            && self.units[unit].predecessors.iter().all(|&(other, ends_clause)| {
                self.clause_indices[other].is_some_and(|index| index < clause_index || !ends_clause)
            })
    }

    fn count_ready_fetches(&self) -> usize {
        (0..self.units.len())
            .filter(|&unit| self.is_ready(unit, Kind::Fetch, self.clauses.len()))
            .count()
    }

    fn has_capacity(&self, clause_index: usize, unit: usize) -> bool {
        let units = self.clauses[clause_index].iter().chain([&unit]);
        let nodes: Vec<&Node> = units.flat_map(|&unit| self.units[unit].nodes).collect();
        let exits_loop = matches!(self.graph.final_op, CfOp::ALU_BREAK | CfOp::ALU_CONTINUE);
        can_share_clause(self.graph.isa, &nodes, exits_loop)
    }

    /// Appends a clause with the ready units of `kind`. Returns whether there were any.
    fn add_clause(&mut self, kind: Kind) -> bool {
        let clause_index = self.clauses.len();
        self.clauses.push(Vec::new());
        let mut is_rejected = vec![false; self.units.len()];
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for (unit, is_rejected) in is_rejected.iter_mut().enumerate() {
                if !*is_rejected && self.is_ready(unit, kind, clause_index) {
                    *is_rejected = !self.has_capacity(clause_index, unit);
                    if !*is_rejected {
                        self.clauses[clause_index].push(unit);
                        self.clause_indices[unit] = Some(clause_index);
                        is_changed = true;
                    }
                }
            }
        }
        if kind != Kind::Alu {
            self.max_rank += self.clauses[clause_index].len();
        }
        self.clauses.pop_if(|units| units.is_empty()).is_none()
    }

    fn sink_units(&mut self) {
        let kinds: Vec<Kind> = self.clauses.iter().map(|units| self.units[units[0]].kind).collect();
        for clause_index in
            (0..self.clauses.len()).rev().filter(|&index| kinds[index] != Kind::Store)
        {
            for unit in self.clauses[clause_index].clone().into_iter().rev() {
                let ends =
                    self.units[unit].successors.iter().filter_map(|&(other, ends_clause)| {
                        Some(self.clause_indices[other]? + usize::from(!ends_clause))
                    });
                let mut candidates = clause_index + 1..ends.min().unwrap_or(self.clauses.len());
                if let Some(target) = candidates.rfind(|&index| {
                    kinds[index] == kinds[clause_index]
                        && !self.clauses[index].is_empty()
                        && self.has_capacity(index, unit)
                }) {
                    self.clauses[clause_index].retain(|&other| other != unit);
                    self.clauses[target].push(unit);
                    self.clause_indices[unit] = Some(target);
                }
            }
        }
    }
}
