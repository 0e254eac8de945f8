//! Proves that the common effects of two kernels have equal operands in every lane.
//!
//! The state at a node of the lane graph has a term for each location of both programs. It stands for
//! all values that result from some choice of its unknowns. Where paths join, the state keeps the
//! equations that hold on all of them, as in Kildall's global value numbering.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::UnknownReason;
use super::action::{Assignment, Role};
use super::code::Code;
use super::lane_graph::{Edge, LaneGraph, Node};
use super::oracle::Budget;
use super::terms::{Generalizer, Term, TermTable};
use crate::dataflow::{Effect, Location};

/// The terms of one location in both programs, indexed by location.
type State = Vec<[Term; 2]>;

struct Evaluator<'a> {
    codes: [&'a Code; 2],
    terms: TermTable,
    budget: &'a mut Budget,
}

/// Returns `Ok` if each effect in `graph` has the same operands in both of `codes`.
pub fn verify_operands(
    codes: [&Code; 2],
    graph: &LaneGraph,
    budget: &mut Budget,
) -> Result<(), UnknownReason> {
    let mut predecessor_counts = FxHashMap::<Node, usize>::default();
    for edge in graph.values().flatten() {
        *predecessor_counts.entry(edge.target).or_default() += 1;
    }
    let mut evaluator = Evaluator { codes, terms: TermTable::default(), budget };
    let location_count = codes[0].count_locations().max(codes[1].count_locations());
    let initial: State =
        (0..location_count).map(|_| [evaluator.terms.create_unknown(); 2]).collect();
    let mut states = FxHashMap::from_iter([(Node::default(), initial)]);
    let mut worklist = BTreeSet::from([Node::default()]);
    while let Some(node) = worklist.pop_first() {
        for edge in graph.get(&node).into_iter().flatten() {
            let mut state = states[&node].clone();
            evaluator.follow_edge(edge, &mut state)?;
            // Every cycle has a node with several predecessors, at which its states converge.
            if let Some(old) = states.get(&edge.target)
                && predecessor_counts[&edge.target] > 1
            {
                evaluator.join_states(old, &mut state)?;
                if state == *old {
                    continue;
                }
            }
            states.insert(edge.target, state);
            worklist.insert(edge.target);
        }
    }
    Ok(())
}

impl Evaluator<'_> {
    fn follow_edge(&mut self, edge: &Edge, state: &mut State) -> Result<(), UnknownReason> {
        self.budget.charge_steps(state.len() / 2)?;
        for (side, addresses) in edge.computations.iter().enumerate() {
            for &address in addresses {
                if let Role::Computation(assignments) = &self.codes[side].get_action(address).role {
                    self.budget.charge_steps(4 * assignments.len())?;
                    self.execute_group(assignments, side, state);
                }
            }
        }
        let mut is_local = false;
        if let Some(addresses) = edge.event
            && let [Role::Effect { effect, operands: first }, Role::Effect { operands: second, .. }] =
                [0, 1].map(|side| &self.codes[side].get_action(addresses[side]).role)
        {
            let are_equal = |(first, second): (&Location, &Location)| {
                state[first.get_index()][0] == state[second.get_index()][1]
            };
            if edge.is_selected && !first.iter().zip(second).all(are_equal) {
                return Err(UnknownReason::DifferentOperands(addresses[0].0, addresses[1].0));
            }
            is_local = *effect == Effect::LocalMemory;
        }
        // Other lanes and wavefronts change memory too, so this also applies to an inactive lane.
        let unknown = [self.terms.create_unknown(); 2];
        state[Location::EFFECT_ORDER.get_index()] = unknown;
        if !is_local {
            state[Location::MEMORY.get_index()] = unknown;
        }
        Ok(())
    }

    fn execute_group(&mut self, assignments: &[Assignment], side: usize, state: &mut State) {
        let read_arguments = |assignment: &Assignment| {
            assignment.reads.iter().map(|location| state[location.get_index()][side]).collect()
        };
        let arguments: Vec<Rc<[Term]>> = assignments.iter().map(read_arguments).collect();
        for (assignment, arguments) in assignments.iter().zip(arguments) {
            for output in &assignment.outputs {
                let function = u64::from(assignment.label) << 32 | u64::from(output.select);
                let term = self.terms.apply_function(function, arguments.clone());
                for location in output.iter_locations() {
                    state[location.get_index()][side] = term;
                }
            }
        }
    }

    /// Replaces `new` with the state that has the equations common to it and `old`.
    fn join_states(&mut self, old: &State, new: &mut State) -> Result<(), UnknownReason> {
        let mut generalizer = Generalizer::new(&mut self.terms);
        for (&old, new) in old.as_flattened().iter().zip(new.as_flattened_mut()) {
            *new = generalizer.generalize_terms(old, *new, 0);
        }
        self.budget.charge_steps(generalizer.count_visited_pairs())
    }
}
