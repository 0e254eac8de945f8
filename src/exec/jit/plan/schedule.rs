//! Assigns each operation to the stage of the first step that needs it.

use crate::exec::jit::steps::{Body, StepAction};
use crate::exec::jit::vector_ir::{Location, OpId, VectorOp};

/// The number of following steps whose inputs a loop over the lanes computes as well, if it can.
const LOOKAHEAD_STEP_COUNT: usize = 8;

/// A stage or a step, in execution order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub step_index: usize,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    #[default]
    Uniform,
    Vector,
    Action,
}

#[derive(Clone, Copy)]
pub enum Task {
    Compute(OpId),
    Store(VectorOp),
}

pub struct Schedule {
    /// For each step, the tasks of its uniform stage and of its vector stage.
    pub tasks: Vec<[Vec<Task>; 2]>,
    /// For each operation, the last position that reads its result.
    pub last_uses: Vec<Position>,
}

pub fn schedule_body(body: &Body) -> Schedule {
    let (op_count, tasks) = (body.graph.len(), vec![Default::default(); body.steps.len()]);
    let mut scheduler = Scheduler {
        body,
        schedule: Schedule { tasks, last_uses: vec![Position::default(); op_count] },
        step_index: 0,
        positions: vec![None; op_count],
    };
    let mut indirect_loads = Vec::new();
    for (step_index, step) in body.steps.iter().enumerate() {
        scheduler.step_index = step_index;
        step.stores.ops.iter().for_each(|&store| scheduler.schedule_store(store));
        for id in step.inputs.iter().filter_map(|input| input.as_op()) {
            scheduler.schedule_use(id, Phase::Action);
        }
        if step.action.may_write_memory() {
            indirect_loads.drain(..).for_each(|id| scheduler.schedule_op(id));
        }
        indirect_loads.extend(step.indirect_load);
        if !scheduler.schedule.tasks[step_index][Phase::Vector as usize].is_empty() {
            scheduler.schedule_following_inputs();
        }
    }
    for step in &body.steps {
        if let Some(position) = step.indirect_load.and_then(|id| scheduler.positions[id as usize]) {
            scheduler.schedule.last_uses[step.outputs[0] as usize] = position;
        }
    }
    scheduler.schedule
}

struct Scheduler<'a> {
    body: &'a Body,
    schedule: Schedule,
    step_index: usize,
    /// For each operation, the stage that computes it.
    positions: Vec<Option<Position>>,
}

impl Scheduler<'_> {
    fn push_task(&mut self, phase: Phase, task: Task) {
        self.schedule.tasks[self.step_index][phase as usize].push(task);
    }

    fn schedule_store(&mut self, store: VectorOp) {
        let is_uniform = store.get_destination().is_some_and(Location::is_uniform);
        let phase = if is_uniform { Phase::Uniform } else { Phase::Vector };
        store.iter_inputs().for_each(|id| self.schedule_use(id, phase));
        self.push_task(phase, Task::Store(store));
    }

    /// Schedules `id` for a consumer in `phase` of the current step.
    fn schedule_use(&mut self, id: OpId, phase: Phase) {
        let last_use = &mut self.schedule.last_uses[id as usize];
        *last_use = (*last_use).max(Position { step_index: self.step_index, phase });
        match self.body.graph[id as usize].op {
            // Each stage expands an affine value again, which is cheaper than a store and a load.
            op @ VectorOp::Affine { .. } => {
                op.iter_inputs().for_each(|base| self.schedule_use(base, phase))
            }
            _ => self.schedule_op(id),
        }
    }

    /// Adds `id` to a stage of the current step, unless it is in memory or in an earlier stage.
    fn schedule_op(&mut self, id: OpId) {
        let entry = self.body.graph[id as usize];
        let is_in_memory = match entry.op {
            VectorOp::Load(location) => !matches!(location, Location::Indirect(_)),
            op => matches!(op, VectorOp::StepOutput | VectorOp::Affine { .. }),
        };
        if is_in_memory || self.positions[id as usize].is_some() {
            return;
        }
        let phase = if entry.is_uniform { Phase::Uniform } else { Phase::Vector };
        self.positions[id as usize] = Some(Position { step_index: self.step_index, phase });
        let mut inputs = [OpId::MAX; 3];
        inputs.iter_mut().zip(entry.op.iter_inputs()).for_each(|(slot, input)| *slot = input);
        inputs.sort_unstable();
        for input in inputs.into_iter().take_while(|&input| input != OpId::MAX) {
            self.schedule_use(input, phase);
        }
        self.push_task(phase, Task::Compute(id));
    }

    /// Schedules the indices of the following reads, so that a fetch clause needs only one loop.
    fn schedule_following_inputs(&mut self) {
        let body = self.body;
        let steps = body.steps[self.step_index + 1..].iter().take(LOOKAHEAD_STEP_COUNT);
        let calls = steps.filter(|step| !matches!(step.action, StepAction::None));
        for id in calls.flat_map(|step| &step.inputs).filter_map(|input| input.as_op()) {
            let entry = &body.graph[id as usize];
            if entry.required_step_count <= self.step_index && !entry.is_uniform {
                self.schedule_op(id);
            }
        }
    }
}
