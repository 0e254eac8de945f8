//! Searches breadth-first for a wavefront of concrete lanes in which two programs differ.

use rustc_hash::FxHashSet;

use super::UnknownReason;
use super::counterexample::{Choice, Counterexample, Segment};
use super::event::Event;
use super::oracle::{Budget, Classes, Oracle, Uniform, iter_classes};
use super::product::{MAX_STATES, Pair, Product, Relation};

/// Both programs after equal events, with the constants that their path has fixed.
#[derive(Clone)]
struct State {
    pair: Pair,
    constants: Vec<(Uniform, bool)>,
}

/// The transition that first reached a state.
struct Edge {
    /// The index of the edge to the previous state, or `None` at the start of the programs.
    parent: Option<usize>,
    decisions: Vec<bool>,
}

struct Search<'a> {
    product: &'a Product<'a>,
    lane_count: u32,
}

/// The result of one transition.
struct Transition {
    state: State,
    events: [Event; 2],
    relation: Relation,
}

/// Returns the counterexample with the fewest actions among those with `lane_count` lanes. Returns
/// `None` if there is none, or if a limit is reached first.
pub fn find_counterexample(
    product: &Product,
    lane_count: u32,
    budget: &mut Budget,
) -> Option<Counterexample> {
    let search = Search { product, lane_count };
    let (mut edges, mut visited) = (Vec::new(), FxHashSet::default());
    let mut queue = std::collections::VecDeque::from([(None, None)]);
    while let Some((parent, start)) = queue.pop_front() {
        let mut next_decisions = Some(Vec::new());
        while let Some(decisions) = next_decisions {
            let mut oracle = Oracle::new(lane_count, decisions);
            let result = search.run_transition(Option::as_ref(&start), &mut oracle, budget, None);
            let create_edge = || Edge { parent, decisions: oracle.decisions.clone() };
            match result {
                Ok(Transition { relation: Relation::Different, .. }) => {
                    edges.push(create_edge());
                    return search.replay_path(&edges).ok();
                }
                Ok(Transition { relation: Relation::Equal, mut state, .. }) => {
                    let key = (
                        state.pair.describe_shape(),
                        state.pair.list_masks(),
                        state.constants.clone(),
                    );
                    if visited.insert(key) {
                        queue.push_back((Some(edges.len()), Some(state)));
                        edges.push(create_edge());
                    }
                }
                Err(UnknownReason::LimitExceeded(_)) => return None,
                // Another path may still reach a difference.
                Ok(_) | Err(_) => {}
            }
            next_decisions = oracle.into_next_decisions();
        }
        if edges.len() > MAX_STATES {
            return None;
        }
    }
    None
}

impl Search<'_> {
    /// Runs from `start`, or from the start of the programs, to the next events. Describes the
    /// transition in `segment`, if there is one.
    fn run_transition(
        &self,
        start: Option<&State>,
        oracle: &mut Oracle,
        budget: &mut Budget,
        mut segment: Option<&mut Segment>,
    ) -> Result<Transition, UnknownReason> {
        let all_lanes = oracle.possible;
        oracle.nonempty_sets.extend(iter_classes(all_lanes));
        let mut choose_lanes =
            |lanes| iter_classes(lanes).filter(|_| oracle.take_decision()).sum::<Classes>();
        let invalid_lanes = match start {
            None if self.product.has_invalid_lanes => choose_lanes(all_lanes),
            _ => 0,
        };
        let State { mut pair, constants } = start.cloned().unwrap_or_else(|| State {
            pair: Pair::new(all_lanes, all_lanes & !invalid_lanes),
            constants: Vec::new(),
        });
        let (cf, (_, tested_lanes)) =
            (pair.0[0].pc, pair.0[0].get_pending_conditions(self.product.codes[0]));
        let removed_lanes =
            self.product.apply_conditions(&mut pair, |_, lanes| Ok(choose_lanes(lanes)))?;

        let known_count = constants.len();
        oracle.uniforms = constants;
        let paths = segment.as_mut().map(|segment| &mut segment.paths);
        let (events, relation) = self.product.advance_pair(&mut pair, oracle, budget, paths)?;
        let mut constants = std::mem::take(&mut oracle.uniforms);
        if let Some(Segment { choices, .. }) = segment {
            choices.extend(Choice::from_invalid_lanes(invalid_lanes));
            choices.extend(
                removed_lanes
                    .iter()
                    .map(|&removed| Choice::from_condition(cf, tested_lanes, removed)),
            );
            choices.extend(
                constants[known_count..]
                    .iter()
                    .filter_map(|&(uniform, value)| Choice::from_uniform(uniform, value)),
            );
        }
        constants.retain(|&(uniform, _)| uniform != Uniform::IsLastIteration);
        constants.sort_unstable();
        Ok(Transition { state: State { pair, constants }, events, relation })
    }

    /// Describes the path that ends with the last of `edges`.
    fn replay_path(&self, edges: &[Edge]) -> Result<Counterexample, UnknownReason> {
        let path: Vec<_> =
            std::iter::successors(edges.last(), |edge| edges.get(edge.parent?)).collect();
        let (mut segments, mut last) = (Vec::new(), None::<Transition>);
        for edge in path.into_iter().rev() {
            let mut oracle = Oracle::new(self.lane_count, edge.decisions.clone());
            let (start, segment) =
                (last.as_ref().map(|last| &last.state), segments.push_mut(Segment::default()));
            last = Some(self.run_transition(
                start,
                &mut oracle,
                &mut Budget(u64::MAX),
                Some(segment),
            )?);
        }
        let events = last.expect("the path has an edge").events;
        Ok(Counterexample::new(self.lane_count, segments, events))
    }
}
