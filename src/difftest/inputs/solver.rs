//! Solves for by-value arguments that produce a missing outcome of a comparison in the source.

use rand::seq::SliceRandom;

use super::goals::{Goal, Probe, ScalarArgument};
use super::interface::Target;
use super::values::read_member;
use super::{InputSearch, LaunchConfig};
use crate::difftest::reference::{Observation, Orderings, get_mask};
use crate::launch::{Arg, Launch};

/// The maximum number of probes that start from one configuration.
const MAX_PROBES: usize = 32;
/// The maximum number of probes for each combination of comparison site, target and argument.
const MAX_PROBE_REPEATS: u32 = 2;
/// The maximum number of secant steps in one search.
const MAX_PROBE_STEPS: u32 = 8;
/// If the first step does not change the operand, it is scaled by this factor and repeated once.
const STEP_GROWTH: f64 = 4096.0;

impl InputSearch<'_> {
    pub(super) fn list_goals(&self, observations: &[Observation]) -> Vec<Goal> {
        (0..observations.len()).filter_map(|index| self.find_goal(index, observations)).collect()
    }

    /// Returns the goal for a comparison site, or `None` if it did not execute or has produced
    /// every ordered outcome.
    fn find_goal(&self, site_index: usize, observations: &[Observation]) -> Option<Goal> {
        let observation =
            observations.get(site_index).filter(|observation| !observation.orderings.is_empty())?;
        let is_always_equal = observation.orderings == Orderings::EQUAL;
        let operands = if is_always_equal {
            [observation.equal_value; 2]
        } else {
            observation.closest_operands
        };
        let missing_orderings = !(self.observed_orderings[site_index] | Orderings::UNORDERED);
        (!missing_orderings.is_empty()).then(|| Goal {
            site_index,
            site: self.sites[site_index],
            operands,
            missing_orderings,
        })
    }

    fn list_scalar_arguments(&self, launch: &Launch) -> Vec<ScalarArgument> {
        let mut scalars = Vec::new();
        for (input_index, (input, arg)) in
            self.builder.interface.inputs.iter().zip(&launch.args).enumerate()
        {
            if let (Target::Value { .. }, Some(layout), Arg::Value { bytes, .. }) =
                (input.target, &input.layout, arg)
            {
                scalars.extend(layout.members.iter().enumerate().map(|(member_index, &member)| {
                    ScalarArgument {
                        input_index,
                        member_index,
                        member,
                        bits: read_member(bytes, member),
                    }
                }));
            }
        }
        scalars
    }

    /// Queues probes that start from `config`. An argument that equals the operand is set to the
    /// target; any other argument is offset by the distance from the operand to the target.
    pub(super) fn start_probes(
        &mut self,
        config: &LaunchConfig,
        launch: &Launch,
        observations: &[Observation],
    ) {
        let (mut probes, arguments) = (Vec::new(), self.list_scalar_arguments(launch));
        for goal in self.list_goals(observations) {
            let targets = goal.list_variable_operands().flat_map(|operand_index| {
                goal.list_targets(1 - operand_index).map(move |target| (operand_index, target))
            });
            for ((operand_index, target), &argument) in
                targets.flat_map(|target| arguments.iter().map(move |argument| (target, argument)))
            {
                let mask = get_mask(argument.member.width.min(goal.site.width)) as u64;
                let is_operand = (argument.bits ^ goal.operands[operand_index]) & mask == 0;
                let distance =
                    goal.decode_operand(target) - goal.decode_operand(goal.operands[operand_index]);
                let offset_bits =
                    argument.encode_value(argument.decode_value(argument.bits) + distance);
                let candidate = if is_operand { target } else { offset_bits };
                probes.push((
                    !is_operand,
                    Probe { goal, argument, operand_index, target, candidate, step_count: 0 },
                ));
            }
        }
        probes.shuffle(&mut self.rng);
        probes.sort_by_key(|&(is_indirect, _)| is_indirect);
        let is_new = |Probe { goal, argument, operand_index, target, .. }: &Probe| {
            let offset = target.wrapping_sub(goal.operands[1 - operand_index]);
            let key = (goal.site_index, offset, argument.input_index, argument.member_index);
            let count = self.probe_counts.entry(key).or_default();
            *count += 1;
            *count <= MAX_PROBE_REPEATS
        };
        let probes = probes.into_iter().map(|(_, probe)| probe).filter(is_new).take(MAX_PROBES);
        self.probes.extend(probes.map(|probe| apply_probe(config.clone(), probe)));
    }

    /// Queues the next step of the probe in `config`, unless it has reached its goal or cannot
    /// progress.
    pub(super) fn continue_probe(&mut self, config: &LaunchConfig, observations: &[Observation]) {
        let Some(probe @ Probe { argument, operand_index, step_count, .. }) = config.probe else {
            return;
        };
        let Some(goal) = self.find_goal(probe.goal.site_index, observations) else { return };
        let [old_input, input] =
            [argument.bits, probe.candidate].map(|bits| argument.decode_value(bits));
        let [old_operand, operand, target] =
            [probe.goal.operands[operand_index], goal.operands[operand_index], probe.target]
                .map(|bits| goal.decode_operand(bits));
        let next_input = match operand == old_operand {
            true if step_count == 0 => old_input + STEP_GROWTH * (input - old_input),
            _ => input + (target - operand) * (input - old_input) / (operand - old_operand),
        };
        let candidate = argument.encode_value(next_input);
        if next_input.is_finite() && candidate != probe.candidate && step_count < MAX_PROBE_STEPS {
            let argument = ScalarArgument { bits: probe.candidate, ..argument };
            let next_probe =
                Probe { goal, argument, candidate, step_count: step_count + 1, ..probe };
            self.probes.push_front(apply_probe(config.clone(), next_probe));
        }
    }
}

fn apply_probe(mut config: LaunchConfig, probe: Probe) -> LaunchConfig {
    let ScalarArgument { input_index, member_index, .. } = probe.argument;
    config.values[input_index].patches.push((member_index, probe.candidate));
    LaunchConfig { probe: Some(probe), ..config }
}
