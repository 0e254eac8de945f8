//! The free choices of a proof: which classes have lanes, and the values of conditions and constants.
//!
//! Code that needs a choice reads it from a list of decisions, which grows on demand. Running the same
//! code again with the next list enumerates every combination.

use super::UnknownReason;

/// A set of lane classes, with one bit for each.
pub type Classes = u128;

/// Iterates over the classes in `classes`, each as a set of one.
pub fn iter_classes(mut classes: Classes) -> impl Iterator<Item = Classes> {
    std::iter::from_fn(move || {
        let lowest = classes.isolate_lowest_one();
        classes ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}

/// The number of steps that remain.
pub struct Budget(pub u64);

impl Budget {
    pub fn charge_steps(&mut self, step_count: usize) -> Result<(), UnknownReason> {
        let remaining = self.0.checked_sub(step_count as u64);
        self.0 = remaining.unwrap_or(0);
        remaining.map(drop).ok_or(UnknownReason::LimitExceeded("number of steps"))
    }
}

/// A value that is the same for all lanes and for both programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Uniform {
    /// The boolean constant with this index.
    Boolean(u8),
    /// Whether the trip count of the loop constant with this index is 0.
    HasNoIterations(u8),
    /// Whether the innermost loop has reached its trip count.
    IsLastIteration,
}

/// What is known or has been chosen about a wavefront.
#[derive(Clone, Default)]
pub struct Oracle {
    /// The classes that may have lanes.
    pub possible: Classes,
    /// Sets of classes that each have at least one lane.
    pub nonempty_sets: Vec<Classes>,
    pub uniforms: Vec<(Uniform, bool)>,
    pub decisions: Vec<bool>,
    used_decision_count: usize,
}

impl Oracle {
    /// Creates an oracle in which any of the first `class_count` classes may have lanes.
    pub fn new(class_count: u32, decisions: Vec<bool>) -> Self {
        let possible = !Classes::MAX.unbounded_shl(class_count);
        Self { possible, decisions, ..Self::default() }
    }

    pub fn take_decision(&mut self) -> bool {
        if self.used_decision_count == self.decisions.len() {
            self.decisions.push(false);
        }
        self.used_decision_count += 1;
        self.decisions[self.used_decision_count - 1]
    }

    /// Returns the decisions of the next run in depth-first order, or `None` after the last.
    pub fn into_next_decisions(mut self) -> Option<Vec<bool>> {
        let index = self.decisions.iter().rposition(|&decision| !decision)?;
        self.decisions.truncate(index);
        self.decisions.push(true);
        Some(self.decisions)
    }

    /// Returns whether any of `classes` has a lane, consistently with all earlier answers.
    pub fn has_lanes(&mut self, classes: Classes) -> bool {
        let classes = classes & self.possible;
        if classes == 0 {
            return false;
        }
        if self.nonempty_sets.iter().any(|set| set & self.possible & !classes == 0) {
            return true;
        }
        let has_lanes = self.take_decision();
        match has_lanes {
            true => self.nonempty_sets.push(classes),
            false => self.possible &= !classes,
        }
        has_lanes
    }

    /// Returns the value of `uniform`, which is chosen at its first use.
    pub fn read_uniform(&mut self, uniform: Uniform) -> bool {
        let known =
            self.uniforms.iter().find(|&&(other, _)| other == uniform).map(|&(_, value)| value);
        known.unwrap_or_else(|| {
            let value = self.take_decision();
            self.uniforms.push((uniform, value));
            value
        })
    }
}
