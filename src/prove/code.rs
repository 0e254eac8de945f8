//! A program as the prover executes it: the control fields and the actions of each CF instruction.

use rustc_hash::FxHashSet;

use super::UnknownReason;
use super::action::{Action, ActionBuilder, Condition, LabelTable, Role};
use super::lane_graph::ActionAddress;
use crate::control::{ControlConstants, ControlInst};
use crate::dataflow::Location;
use crate::isa::alu::{MaskOp, Operand, Special};
use crate::isa::{AluFlags, AluInst, CfFlags, CfInst, CfOp, Group};
use crate::program::Program;

/// The maximum number of words that the CF instructions of a program may execute, counting each once.
const MAX_EXECUTED_WORDS: usize = 1 << 20;

/// The size of an ALU action.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Granularity {
    /// One effect, such as a store or a condition, or the computations of one group.
    Operation,
    /// The shortest sequence of groups that has no clause state in common with the others.
    Group,
    /// A whole clause, labelled with its CF address. This compares a program only with itself.
    Clause,
}

/// One CF instruction.
pub struct Step {
    pub inst: CfInst,
    /// The control fields, before the boolean and loop constants are resolved.
    pub control: ControlInst,
    pub actions: Vec<Action>,
    /// The reason that the prover cannot execute the instruction, as a verb phrase.
    pub unsupported_feature: Option<&'static str>,
}

/// The CF instructions by address. A word that is not one, or has a reserved opcode, is `None`.
pub struct Code(Vec<Option<Step>>);

impl Code {
    /// Decodes `programs`, with the same labels for equal actions.
    pub fn decode_programs<const N: usize>(
        programs: [&Program; N],
        granularity: Granularity,
    ) -> Result<[Self; N], UnknownReason> {
        for program in programs {
            let lengths = program
                .control_flow()
                .map(|(_, inst)| inst.clause().map_or(0, |slots| slots.len()));
            if lengths.map(|length| 1 + length).sum::<usize>() > MAX_EXECUTED_WORDS {
                return Err(UnknownReason::LimitExceeded("program size"));
            }
        }
        let mut labels = LabelTable::default();
        Ok(programs.map(|program| Self::decode_program(program, granularity, &mut labels)))
    }

    fn decode_program(
        program: &Program,
        granularity: Granularity,
        labels: &mut LabelTable,
    ) -> Self {
        let (mut builder, mut steps) = (ActionBuilder::new(program, labels), Vec::new());
        for (address, inst) in program.control_flow() {
            let Some(op) = inst.op() else { continue };
            let slots = inst.clause().filter(|_| op.is(CfFlags::ALU_CLAUSE)).unwrap_or_default();
            let groups: Vec<Group> = program.groups(slots).collect();
            let mut unsupported_feature = find_unsupported_feature(program, address, inst, &groups);
            let actions = match granularity {
                _ if unsupported_feature.is_some() => Vec::new(),
                Granularity::Operation if !op.is(CfFlags::BRANCH) => {
                    let actions = builder.build_operation_actions(inst, &groups);
                    unsupported_feature = actions.is_none().then_some("has implicit operands");
                    actions.unwrap_or_default()
                }
                _ if !has_actions(op) => Vec::new(),
                Granularity::Clause => vec![build_clause_action(address, &groups)],
                _ if groups.is_empty() => vec![builder.build_cf_action(inst)],
                _ => builder.build_alu_actions(inst, find_prefix(program, address), &groups),
            };
            let target = inst.target().unwrap_or(0);
            let control = ControlInst::decode(inst, address, target, &ControlConstants::default());
            steps.resize_with(address as usize, || None);
            steps.push(Some(Step { inst, control, actions, unsupported_feature }));
        }
        Self(steps)
    }

    pub fn get_step(&self, address: u32) -> Option<&Step> {
        self.0.get(address as usize)?.as_ref()
    }

    pub fn get_action(&self, (address, index): ActionAddress) -> &Action {
        &self.get_step(address).expect("only a CF instruction has actions").actions[index]
    }

    /// Returns an upper bound of the indices of the locations that the computations access.
    pub fn count_locations(&self) -> usize {
        let actions = self.0.iter().flatten().flat_map(|step| &step.actions);
        let assignments = actions.flat_map(|action| match &action.role {
            Role::Computation(assignments) => &assignments[..],
            _ => &[],
        });
        let locations = assignments.flat_map(|assignment| {
            let writes = assignment.outputs.iter().filter_map(|output| output.destination);
            writes.chain(assignment.reads.iter().copied())
        });
        locations.fold(Location::EFFECT_ORDER, Location::max).get_index() + 1
    }

    /// Returns the address of the first ALU, fetch or export instruction that `other` does not contain.
    pub fn find_action_missing_from(&self, other: &Self) -> Option<u32> {
        let actions = other.0.iter().flatten().flat_map(|step| &step.actions);
        let labels: FxHashSet<u32> = actions.map(|action| action.label).collect();
        let mut steps = self.0.iter().flatten().filter(|step| !step.inst.is(CfFlags::BRANCH));
        let is_missing =
            |step: &&Step| step.actions.iter().any(|action| !labels.contains(&action.label));
        steps.find(is_missing).map(|step| step.control.address)
    }
}

/// Returns whether `op` does more than the stack machine models. A loop start sets a counter and `aL`.
fn has_actions(op: CfOp) -> bool {
    use CfOp::{ALU_EXTENDED, END, KILL, NOP, REACTIVATE, RETURN};
    match op {
        NOP | END | RETURN | ALU_EXTENDED | REACTIVATE => false,
        KILL => true,
        _ => op.is(CfFlags::LOOP_START) || !op.is(CfFlags::BRANCH),
    }
}

fn build_clause_action(address: u32, groups: &[Group]) -> Action {
    let ops = groups.iter().flat_map(|group| group.insts()).filter_map(AluInst::get_mask_op);
    let conditions = ops.filter(|&op| op != MaskOp::Kill);
    let conditions = conditions.map(|op| Condition { op, is_inverted: false }).collect();
    Action { label: address, conditions, ..Action::default() }
}

fn find_prefix(program: &Program, address: u32) -> Option<CfInst> {
    program.cf(address.checked_sub(1)?).filter(|inst| inst.op() == Some(CfOp::ALU_EXTENDED))
}

/// Returns why `inst`, which is at `address` and has the ALU `groups`, cannot be modelled.
fn find_unsupported_feature(
    program: &Program,
    address: u32,
    inst: CfInst,
    groups: &[Group],
) -> Option<&'static str> {
    use CfOp::*;
    let op = inst.op()?;
    let iter_alu = || groups.iter().flat_map(|group| group.insts());
    let changes_masks = op.is(CfFlags::BRANCH)
        || op == ALU_REACTIVATE_BEFORE
        || iter_alu().any(|inst| inst.updates_mask() || inst.is(AluFlags::KILL));
    let reads_clock = iter_alu().flat_map(AluInst::sources).any(|source| {
        matches!(source.operand, Operand::Special(Special::TIME_LO | Special::TIME_HI))
    });
    let is_truncated = inst.clause().is_some_and(|slots| slots.end > program.words.len())
        || groups.last().is_some_and(|group| !group.is_closed() || group.missing_literal_words > 0);
    Some(match op {
        JUMPTABLE => "has a jump table",
        PUSH_WQM | POP_WQM | ELSE_WQM | REACTIVATE_WQM => "activates whole quads",
        _ if inst.whole_quad_mode() && changes_masks => "changes the masks in whole-quad mode",
        ALU_VALID_PIXEL_MODE if iter_alu().any(AluInst::updates_mask) => {
            "changes the masks in valid-pixel mode"
        }
        POP if inst.target() != Some(address + 1) && !inst.ends_program() => {
            "is a POP that does not target the next address"
        }
        _ if inst.target().is_some_and(|target| find_prefix(program, target).is_some()) => {
            "branches between an ALU_EXTENDED and its clause"
        }
        _ if is_truncated => "has a truncated clause",
        _ if iter_alu().any(AluInst::writes_program_counter) => "writes the program counter",
        _ if reads_clock => "reads the clock",
        _ => return None,
    })
}
