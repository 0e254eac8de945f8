//! Converts instructions to actions with explicit operands, for [`super::values`].

use super::action::{Action, ActionBuilder, Assignment, Condition, Role, normalize_condition};
use crate::dataflow::{Effect, Input, Operation, Template, decode_operations};
use crate::isa::{CfInst, CfOp, Group};

impl ActionBuilder<'_> {
    /// Returns the actions of `inst`, whose ALU clause has `groups`, or `None` if its operations
    /// cannot be described. The effect of a group precedes its computation.
    pub fn build_operation_actions(
        &mut self,
        inst: CfInst,
        groups: &[Group],
    ) -> Option<Vec<Action>> {
        let slots = inst.clause().unwrap_or_default();
        let (mut words, mut conditions) = (self.get_words(slots.clone())?.to_vec(), Vec::new());
        for &group in groups {
            for (address, original) in (group.address..).zip(group.insts()) {
                let (normalized, is_inverted) = normalize_condition(group, original, true);
                words[address - slots.start] = normalized.word;
                conditions.extend(original.get_mask_op().map(|op| Condition { op, is_inverted }));
            }
        }
        let mut actions = Vec::new();
        for operations in decode_operations(inst, &words)? {
            let assignments: Vec<Assignment> = (operations.iter())
                .map(|operation| self.build_assignment(operation, slots.start))
                .collect();
            for (operation, Assignment { label, reads, .. }) in operations.iter().zip(&assignments)
            {
                actions.extend(operation.effect.map(|effect| Action {
                    label: *label,
                    affects_wavefront: effect == Effect::Barrier
                        || inst.op() == Some(CfOp::WAIT_ACK),
                    conditions: match effect {
                        Effect::Condition => conditions.clone(),
                        _ => Vec::new(),
                    },
                    role: Role::Effect { effect, operands: reads.clone() },
                }));
            }
            actions.push(Action { role: Role::Computation(assignments), ..Action::default() });
        }
        Some(actions)
    }

    /// Labels `operation`, whose clause starts at the address `clause_start`.
    fn build_assignment(&mut self, operation: &Operation, clause_start: usize) -> Assignment {
        let mut description = match &operation.template {
            Template::Alu(insts) => [1, insts.len() as u64]
                .into_iter()
                .chain(insts.iter().map(|inst| inst.word))
                .collect(),
            Template::Fetch(header, inst) => vec![2, header.word, inst.words[0], inst.words[1]],
            Template::Cf(inst) => vec![3, inst.word],
        };
        description.extend(operation.inputs.iter().flat_map(|&input| match input {
            Input::Location(_) => [0, 0],
            Input::Constant { bank, index, chan } => [1, (bank << 16 | index << 2 | chan).into()],
            Input::Literal { dword, .. } => [2, self.describe_dword(2 * clause_start + dword)],
            Input::Special(special) => [3, special as u64],
        }));
        Assignment {
            label: self.intern_label(description),
            reads: operation.iter_reads().collect(),
            outputs: operation.outputs.clone(),
        }
    }
}
