//! Proves that two programs have the same events in every wavefront.
//!
//! A *point* is a pair of equal events. It stores every class of lanes that has been seen there, and
//! stands for all wavefronts whose lanes belong to those classes. A point is expanded again when it
//! gains a class. The number of classes is linear in the stack depth, although the number of
//! wavefronts is exponential.

use std::collections::BTreeSet;
use std::mem::take;

use rustc_hash::FxHashMap;

use super::UnknownReason;
use super::counterexample::describe_event;
use super::lane_graph::{Edge, LaneGraph, Node};
use super::machine::Machine;
use super::oracle::{Budget, Classes, Oracle, iter_classes};
use super::product::{MAX_STATES, Pair, Product, Relation};

const TOO_MANY_CLASSES: UnknownReason = UnknownReason::LimitExceeded("nesting depth");

struct Point {
    /// The shape of the states. Its masks are replaced by `masks`.
    pair: Pair,
    masks: Vec<Classes>,
    class_count: u32,
    /// Whether some lane is active. Otherwise none is.
    has_active_lanes: bool,
}

impl Point {
    /// Returns the index of the stored class that equals `class` of `masks`, and adds it if needed.
    fn intern_class(&mut self, masks: &[Classes], class: Classes) -> Result<u32, UnknownReason> {
        let stored_classes = !Classes::MAX.unbounded_shl(self.class_count);
        let equal_classes =
            self.masks.iter().zip(masks).fold(stored_classes, |equal, (&stored, mask)| {
                equal & if mask & class != 0 { stored } else { !stored }
            });
        if equal_classes != 0 {
            return Ok(equal_classes.trailing_zeros());
        }
        let new_class = allocate_class(&mut self.class_count)?;
        let containing = self.masks.iter_mut().zip(masks).filter(|&(_, mask)| mask & class != 0);
        containing.for_each(|(stored, _)| *stored |= new_class);
        Ok(new_class.trailing_zeros())
    }
}

fn allocate_class(class_count: &mut u32) -> Result<Classes, UnknownReason> {
    *class_count += 1;
    Classes::checked_shl(1, *class_count - 1).ok_or(TOO_MANY_CLASSES)
}

/// Divides each of `classes` in two, and returns the new classes.
fn split_classes(
    pair: &mut Pair,
    classes: Classes,
    class_count: &mut u32,
) -> Result<Classes, UnknownReason> {
    iter_classes(classes).try_fold(0, |copies, class| {
        let copy = allocate_class(class_count)?;
        pair.visit_masks(|mask| *mask |= if *mask & class != 0 { copy } else { 0 });
        Ok(copies | copy)
    })
}

#[derive(Default)]
struct PointTable<'a> {
    points: Vec<Point>,
    indices: FxHashMap<(Vec<u32>, bool), usize>,
    /// The CF address and the index of each point to expand. The address order lets a loop converge
    /// before the code that follows it is visited.
    worklist: BTreeSet<(u32, usize)>,
    /// Receives the path of each class between two points.
    graph: Option<&'a mut LaneGraph>,
}

impl PointTable<'_> {
    /// Adds the possible classes of `pair` to its point, and returns the node of each.
    fn add_state(
        &mut self,
        mut pair: Pair,
        oracle: &mut Oracle,
        budget: &mut Budget,
    ) -> Result<Vec<Node>, UnknownReason> {
        let has_active_lanes = oracle.has_lanes(pair.0[0].state.active);
        let (masks, address, next_index) = (pair.list_masks(), pair.0[0].pc, self.points.len());
        budget.charge_steps(masks.len() * oracle.possible.count_ones() as usize / 16)?;
        let index =
            *self.indices.entry((pair.describe_shape(), has_active_lanes)).or_insert(next_index);
        if index == MAX_STATES {
            return Err(UnknownReason::LimitExceeded("number of states"));
        } else if index == next_index {
            self.points.push(Point {
                pair,
                masks: vec![0; masks.len()],
                class_count: 0,
                has_active_lanes,
            });
        }
        let point = &mut self.points[index];
        let old_count = point.class_count;
        let nodes = iter_classes(oracle.possible).map(|class| {
            Ok(Node {
                address,
                point_index: index,
                class_index: point.intern_class(&masks, class)?,
            })
        });
        let nodes = nodes.collect();
        if point.class_count > old_count {
            self.worklist.insert((address, index));
        }
        nodes
    }

    /// Adds the state `pair`, and an edge to it from the node in `sources` of each possible class.
    fn add_transition(
        &mut self,
        sources: &[Node],
        mut pair: Pair,
        oracle: &mut Oracle,
        budget: &mut Budget,
    ) -> Result<(), UnknownReason> {
        let computations = pair.0.each_mut().map(|machine| take(&mut machine.computations));
        let [first, second] = pair.0.each_ref().map(Machine::get_pending_action);
        let targets = self.add_state(pair, oracle, budget)?;
        let Some(graph) = &mut self.graph else { return Ok(()) };
        for (class, target) in iter_classes(oracle.possible).zip(targets) {
            budget.charge_steps(16 + computations[0].len() + computations[1].len())?;
            graph.entry(sources[class.trailing_zeros() as usize]).or_default().insert(Edge {
                target,
                computations: computations.each_ref().map(|computations| {
                    let executed = computations.iter().filter(|(_, lanes)| lanes & class != 0);
                    executed.map(|&(address, _)| address).collect()
                }),
                event: first.zip(second).map(|(first, second)| [first.0, second.0]),
                is_selected: first.is_some_and(|(_, lanes)| lanes & class != 0),
            });
        }
        Ok(())
    }
}

/// Returns `Ok` if the programs have the same events in every wavefront, and otherwise the obstacle.
/// Adds the paths of their lanes to `graph`.
pub fn verify_all_wavefronts(
    product: &Product,
    budget: &mut Budget,
    graph: Option<&mut LaneGraph>,
) -> Result<(), UnknownReason> {
    let mut table = PointTable { graph, ..PointTable::default() };
    // Class 0 is valid, and class 1 is not.
    let mut oracle = Oracle::new(1 + u32::from(product.has_invalid_lanes), Vec::new());
    oracle.nonempty_sets.push(oracle.possible);
    table.add_state(Pair::new(oracle.possible, 1), &mut oracle, budget)?;
    while let Some((_, index)) = table.worklist.pop_first() {
        expand_point(product, &mut table, index, budget)?;
    }
    Ok(())
}

/// Adds every successor of the point at `index` to `table`.
fn expand_point(
    product: &Product,
    table: &mut PointTable,
    index: usize,
    budget: &mut Budget,
) -> Result<(), UnknownReason> {
    let Point { ref pair, ref masks, mut class_count, has_active_lanes } = table.points[index];
    let (mut start, mut masks) = (pair.clone(), masks.iter());
    start.visit_masks(|mask| *mask = *masks.next().expect("the shape determines the mask count"));
    let address = start.0[0].pc;
    let mut sources: Vec<Node> = (0..class_count)
        .map(|class_index| Node { address, point_index: index, class_index })
        .collect();
    product.apply_conditions(&mut start, |pair, lanes| {
        iter_classes(lanes)
            .for_each(|class| sources.push(sources[class.trailing_zeros() as usize]));
        split_classes(pair, lanes, &mut class_count)
    })?;

    let mut next_decisions = Some(Vec::new());
    while let Some(decisions) = next_decisions {
        let (mut pair, mut oracle) = (start.clone(), Oracle::new(class_count, decisions));
        oracle.nonempty_sets.push(if has_active_lanes {
            pair.0[0].state.active
        } else {
            oracle.possible
        });
        let (events, relation) = product.advance_pair(&mut pair, &mut oracle, budget, None)?;
        // Loops start only at equal events, so equal depths imply that the same loops are open.
        let has_same_loops = pair.0[0].state.depth.loops == pair.0[1].state.depth.loops;
        match relation {
            Relation::BothEnd => {}
            Relation::Equal if has_same_loops => {
                table.add_transition(&sources, pair, &mut oracle, budget)?
            }
            _ => return Err(UnknownReason::Unconfirmed(events.map(describe_event))),
        }
        next_decisions = oracle.into_next_decisions();
    }
    Ok(())
}
