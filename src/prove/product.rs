//! Runs two programs in lockstep, and compares their events.

use super::UnknownReason;
use super::code::Code;
use super::counterexample::PathStep;
use super::event::{Event, EventKind};
use super::machine::{Machine, Run};
use super::oracle::{Budget, Classes, Oracle};

/// The maximum number of states that a phase of a proof stores.
pub const MAX_STATES: usize = 1 << 17;

/// The two programs of a comparison.
pub struct Product<'a> {
    pub codes: [&'a Code; 2],
    /// Whether a wavefront can start with lanes that are not valid.
    pub has_invalid_lanes: bool,
    /// Whether the second program runs with other lanes that prevent its jumps.
    pub compares_lane_with_itself: bool,
}

/// The states of both programs, at their starts or after equal events.
#[derive(Clone, Default)]
pub struct Pair(pub [Machine; 2]);

impl Pair {
    pub fn new(present: Classes, valid: Classes) -> Self {
        let mut pair = Self::default();
        pair.0.iter_mut().for_each(|machine| machine.state.reset_lanes(present, valid));
        pair
    }

    pub fn visit_masks(&mut self, mut visit: impl FnMut(&mut Classes)) {
        self.0.iter_mut().for_each(|machine| machine.visit_masks(&mut visit));
    }

    pub fn list_masks(&mut self) -> Vec<Classes> {
        let mut masks = Vec::with_capacity(64);
        self.visit_masks(|mask| masks.push(*mask));
        masks
    }

    /// Returns values that determine both states, apart from their masks. They start with the address
    /// in the first program.
    pub fn describe_shape(&self) -> Vec<u32> {
        let mut shape = Vec::with_capacity(32);
        self.0.iter().for_each(|machine| machine.describe_shape(&mut shape));
        shape
    }
}

/// The relation between the next events of the two programs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Equal,
    BothEnd,
    Different,
    /// Both programs have undefined behaviour.
    BothFault,
}

impl Product<'_> {
    /// Gives each condition of the current action the same value in both programs. `choose_failing`
    /// receives the lanes that evaluate a condition, and returns those for which it is false.
    ///
    /// Returns the lanes that each condition removes in the first program.
    pub fn apply_conditions(
        &self,
        pair: &mut Pair,
        mut choose_failing: impl FnMut(&mut Pair, Classes) -> Result<Classes, UnknownReason>,
    ) -> Result<Vec<Classes>, UnknownReason> {
        let [first, second] =
            [0, 1].map(|side| pair.0[side].get_pending_conditions(self.codes[side]).0);
        let apply_condition = |(&first, &second)| {
            let (_, lanes) = pair.0[0].get_pending_conditions(self.codes[0]);
            let failing = choose_failing(pair, lanes)?;
            pair.0[1].apply_condition(second, failing);
            Ok(pair.0[0].apply_condition(first, failing))
        };
        first.iter().zip(second).map(apply_condition).collect()
    }

    /// Runs each program to its next event, and appends its instructions to `paths`.
    pub fn advance_pair(
        &self,
        pair: &mut Pair,
        oracle: &mut Oracle,
        budget: &mut Budget,
        mut paths: Option<&mut [Vec<PathStep>; 2]>,
    ) -> Result<([Event; 2], Relation), UnknownReason> {
        // The caller copies and stores the states, in time that is linear in their depth.
        budget.charge_steps(
            pair.0.iter().map(|machine| 4 * (1 + machine.state.frames.len())).sum(),
        )?;
        let mut run_side = |side: usize| {
            pair.0[side].run_to_event(&mut Run {
                code: self.codes[side],
                oracle,
                budget,
                has_hidden_lanes: self.compares_lane_with_itself && side == 1,
                path: paths.as_mut().map(|paths| &mut paths[side]),
            })
        };
        let events = [run_side(0)?, run_side(1)?];
        Ok((events, self.compare_events(events, oracle.possible)))
    }

    fn compare_events(&self, [first, second]: [Event; 2], possible: Classes) -> Relation {
        use EventKind::{End, Fault};
        let differing_lanes = (first.active ^ second.active) | (first.selected ^ second.selected);
        match (first.kind, second.kind) {
            (Fault(_), Fault(_)) => Relation::BothFault,
            (Fault(_), _) | (_, Fault(_)) if self.compares_lane_with_itself => Relation::BothFault,
            (End { .. }, End { .. }) if self.compares_lane_with_itself => Relation::BothEnd,
            (first, second) if first != second => Relation::Different,
            (End { .. }, _) => Relation::BothEnd,
            _ if differing_lanes & possible != 0 => Relation::Different,
            _ => Relation::Equal,
        }
    }
}
