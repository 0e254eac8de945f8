//! Runs one program on the stack machine, from one event to the next.

use super::UnknownReason;
use super::action::{Condition, Role};
use super::code::{Code, Step};
use super::counterexample::PathStep;
use super::event::{Event, EventKind};
use super::lane_graph::ActionAddress;
use super::oracle::{Budget, Classes, Oracle, Uniform};
use crate::control::{
    self, ClauseResult, ControlInst, ControlState, Domain, Fault, Flow, LaneExits, Mask,
};
use crate::isa::cf::plain;
use crate::isa::{CfFlags, CfFormat, CfOp, Instruction};
use crate::stack::Frame;

impl Mask for Classes {}

/// The state of the instruction that is executing its actions.
#[derive(Clone, Copy, Default)]
struct Progress {
    started_action_count: usize,
    selected: Classes,
    /// The lanes that each `MaskOp` removes when the clause ends.
    removed: [Classes; 4],
}

/// The state of one program.
#[derive(Clone, Default)]
pub struct Machine {
    pub state: ControlState<Classes, u64>,
    pub pc: u32,
    has_ended: bool,
    progress: Option<Progress>,
    /// The computations that it has executed, with their lanes, until the caller takes them.
    pub computations: Vec<(ActionAddress, Classes)>,
}

/// The environment of [`Machine::run_to_event`].
pub struct Run<'a> {
    pub code: &'a Code,
    pub oracle: &'a mut Oracle,
    pub budget: &'a mut Budget,
    /// Whether lanes outside the model prevent every jump that requires an empty mask.
    pub has_hidden_lanes: bool,
    /// Receives each CF instruction that starts.
    pub path: Option<&'a mut Vec<PathStep>>,
}

impl Machine {
    /// Calls `visit` on every mask, in an order that depends only on [`Self::describe_shape`].
    pub fn visit_masks(&mut self, visit: &mut impl FnMut(&mut Classes)) {
        let ControlState { present, active, valid, frames, innermost_loop, outer_loops, .. } =
            &mut self.state;
        [present, active, valid].into_iter().for_each(&mut *visit);
        frames.iter_mut().for_each(|frame| visit(&mut frame.mask));
        for state in outer_loops.iter_mut().chain([innermost_loop]) {
            [&mut state.entered, &mut state.broken, &mut state.continued]
                .into_iter()
                .for_each(&mut *visit);
        }
        if let Some(progress) = &mut self.progress {
            progress.removed.iter_mut().chain([&mut progress.selected]).for_each(visit);
        }
    }

    /// Appends values that determine the state, apart from its masks and loop counters.
    pub fn describe_shape(&self, shape: &mut Vec<u32>) {
        let action_count = self.progress.map_or(0, |progress| progress.started_action_count);
        let frames = &self.state.frames;
        shape.extend([self.pc, action_count as u32, self.has_ended.into(), frames.len() as u32]);
        shape.extend(frames.iter().map(|frame| frame.opened_at));
    }

    /// Returns the conditions of the action at which the machine has stopped, and their lanes.
    pub fn get_pending_conditions<'a>(&self, code: &'a Code) -> (&'a [Condition], Classes) {
        let action = self.get_pending_action();
        action.map_or((&[], 0), |(address, lanes)| (&code.get_action(address).conditions, lanes))
    }

    /// Returns the action at which the machine has stopped, and its lanes.
    pub fn get_pending_action(&self) -> Option<(ActionAddress, Classes)> {
        let Progress { started_action_count, selected, .. } = self.progress?;
        Some(((self.pc, started_action_count - 1), selected))
    }

    /// Records that the condition in the label is false for `failing`, and true for the other lanes.
    /// Returns the lanes that `condition` removes.
    pub fn apply_condition(&mut self, condition: Condition, failing: Classes) -> Classes {
        let progress = self.progress.as_mut().expect("only an action has conditions");
        let removed = progress.selected & if condition.is_inverted { !failing } else { failing };
        progress.removed[condition.op as usize] |= removed;
        removed
    }

    pub fn run_to_event(&mut self, run: &mut Run) -> Result<Event, UnknownReason> {
        loop {
            run.budget.charge_steps(1)?;
            let cf = self.pc;
            if let Some(kind) = self.execute_step(run)? {
                let selected = self.progress.map_or(0, |progress| progress.selected);
                return Ok(Event { kind, cf, active: self.state.active, selected });
            }
        }
    }

    /// Continues the current instruction up to its next event or its end.
    fn execute_step(&mut self, run: &mut Run) -> Result<Option<EventKind>, UnknownReason> {
        if self.has_ended {
            return Ok(Some(EventKind::End { has_open_frames: !self.state.frames.is_empty() }));
        }
        let Some(step) = run.code.get_step(self.pc) else {
            return Ok(Some(EventKind::Fault("reaches a word that is not a CF instruction")));
        };
        if let Some(feature) = step.unsupported_feature {
            return Err(UnknownReason::Unsupported { cf: self.pc, feature });
        }
        let inst = resolve_boolean(step, run.oracle);
        let mut domain = ClassDomain {
            state: &mut self.state,
            oracle: run.oracle,
            has_hidden_lanes: run.has_hidden_lanes && skips_without_lanes(inst),
            event: None,
        };
        let mut progress = match self.progress.take() {
            Some(progress) => progress,
            None => {
                if let Some(path) = &mut run.path {
                    path.push(PathStep::new(inst, domain.state.active));
                }
                match control::begin_instruction(&mut domain, inst) {
                    Ok(selected) => Progress { selected, ..Progress::default() },
                    Err(_) => return Ok(domain.event),
                }
            }
        };
        for action in &step.actions[progress.started_action_count..] {
            let address = (self.pc, progress.started_action_count);
            progress.started_action_count += 1;
            if let Role::Computation(_) = action.role {
                run.budget.charge_steps(4)?;
                self.computations.push((address, progress.selected));
            } else if domain.event.is_none()
                && (domain.oracle.has_lanes(domain.state.active) || action.affects_wavefront)
            {
                self.progress = Some(progress);
                return Ok(Some(EventKind::Action(action.label)));
            }
        }
        match domain.finish_instruction(inst, progress) {
            Some(address) => self.pc = address,
            None => self.has_ended = true,
        }
        Ok(domain.event)
    }
}

/// Returns the control fields of `step`, with the value of the boolean constant that it tests.
fn resolve_boolean(step: &Step, oracle: &mut Oracle) -> ControlInst {
    let mut inst = step.control;
    if let Some(test) = &mut inst.test
        && step.inst.format() == CfFormat::Plain
        && step.inst.get(plain::COND) >= plain::COND_BOOL
    {
        // The instruction was decoded with every boolean constant false.
        test.is_true ^= oracle.read_uniform(Uniform::Boolean(inst.loop_constant.index));
    }
    inst
}

fn skips_without_lanes(inst: ControlInst) -> bool {
    use CfOp::{ELSE, JUMP, LOOP_BREAK, LOOP_CONTINUE, POP_JUMP};
    matches!(inst.op, JUMP | ELSE | POP_JUMP | LOOP_BREAK | LOOP_CONTINUE)
        && inst.is_condition_true()
}

/// Evaluates the stack machine on sets of classes.
struct ClassDomain<'a> {
    state: &'a mut ControlState<Classes, u64>,
    oracle: &'a mut Oracle,
    has_hidden_lanes: bool,
    event: Option<EventKind>,
}

impl ClassDomain<'_> {
    /// Executes the part of `inst` that follows its actions. Returns the next address, if any.
    fn finish_instruction(&mut self, mut inst: ControlInst, progress: Progress) -> Option<u32> {
        let Progress { selected, removed, .. } = progress;
        if inst.op.is(CfFlags::ALU_CLAUSE) {
            let [deactivated, breaking, continuing, killed] = removed;
            let result = ClauseResult {
                // A clause in a pixel mode has no mask update, and must not narrow the mask.
                exec_mask_update: inst.test.is_none().then_some(!deactivated),
                exits: Some(LaneExits { breaking, continuing, killed }),
            };
            control::finish_alu_clause(self, inst, selected, result);
            return inst.get_next_address(Flow::Next);
        }
        if inst.op == CfOp::RETURN && inst.is_condition_true() && self.state.frames.is_empty() {
            self.event = Some(EventKind::Return);
            return None;
        }
        if inst.op.is(CfFlags::LOOP_START) && self.has_lanes(selected) {
            let has_no_iterations = Uniform::HasNoIterations(inst.loop_constant.index);
            inst.loop_constant.value = u32::from(!self.oracle.read_uniform(has_no_iterations));
        }
        // A trap has been reported as a fault.
        inst.get_next_address(control::execute_branch(self, inst, selected).ok()?)
    }
}

impl Domain for ClassDomain<'_> {
    type Mask = Classes;
    type Counter = u64;

    fn get_state(&mut self) -> &mut ControlState<Classes, u64> {
        self.state
    }

    fn has_lanes(&mut self, lanes: Classes) -> bool {
        self.has_hidden_lanes || self.oracle.has_lanes(lanes)
    }

    /// Both programs start and repeat the same loops, so their counters are equal.
    fn is_nonzero(&mut self, _: u64) -> bool {
        self.event.get_or_insert(EventKind::EndIteration);
        !self.oracle.read_uniform(Uniform::IsLastIteration)
    }

    /// Equal sets of lanes have equal quads, and no supported instruction stores the result in a mask.
    fn expand_to_quads(&mut self, lanes: Classes) -> Classes {
        lanes
    }

    fn read_cf_index(&mut self, _: usize) -> u32 {
        unreachable!("only JUMPTABLE reads a CF index, and it is unsupported")
    }

    fn is_manual_push(&self) -> bool {
        false
    }

    fn validate_stack(&mut self, _: Option<Frame>) {}

    fn report_fault(&mut self, fault: Fault<Classes>) {
        let description = match fault {
            Fault::EmptyPush | Fault::IterationLimit(_) => return,
            Fault::PopWithoutPush => "pops without an open push",
            Fault::ElseWithoutPush => "has an else without an open push",
            Fault::BreakOutsideLoop => "breaks or continues outside a loop",
            Fault::LoopEndWithoutLoop => "ends a loop that is not on top of the stack",
            Fault::ReturnWithoutCall => "returns without a call on top of the stack",
            Fault::FrameLimit => "exceeds the limit on open frames",
            Fault::ReactivateInsideLoop => "reactivates lanes inside a loop",
            Fault::JumpTableOverrun { .. } => "overruns a jump table",
        };
        self.event = Some(EventKind::Fault(description));
    }
}
