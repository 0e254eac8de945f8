//! Builds the operations of each stage, and assigns memory to the values that outlive their stage.

use std::ops::Range;

use super::schedule::{Phase, Position, Schedule, Task};
use crate::exec::ir::ConstantPool;
use crate::exec::jit::frame::LANE_INDEX_REGISTER;
use crate::exec::jit::steps::{Body, SlotAllocator};
use crate::exec::jit::vector_ir::{Location, OpId, Operand, SPILL_REGISTERS, VectorOp};
use crate::exec::registers::VReg;
use crate::semantics::Primitive;

pub struct Allocator<'a> {
    pub slots: SlotAllocator,
    body: &'a Body,
    schedule: &'a Schedule,
    constant_pool: &'a ConstantPool,
    /// For each operation of the body, the memory that holds its result.
    locations: Vec<Option<Location>>,
    /// The loads whose value is still in its GPR.
    gpr_loads: Vec<(VReg, OpId)>,
    /// Each temporary in use, with the last position that reads it.
    live_temporaries: Vec<(VReg, Position)>,
    free_temporaries: Vec<VReg>,
    unused_temporaries: Range<u16>,
    position: Position,
    /// The operations of the current stage.
    ops: Vec<VectorOp>,
    /// For each operation of the body, the last stage that has a copy of it, and the id of that copy.
    copies: Vec<Option<(Position, OpId)>>,
}

impl<'a> Allocator<'a> {
    pub fn new(body: &'a Body, schedule: &'a Schedule, constant_pool: &'a ConstantPool) -> Self {
        let get_location = |op| match op {
            VectorOp::Load(location) => Some(location),
            _ => None,
        };
        let locations: Vec<_> = body.graph.iter().map(|entry| get_location(entry.op)).collect();
        let gpr_loads = locations.iter().zip(0..).filter_map(|(location, id)| match *location {
            Some(Location::Register(register)) => Some((register, id)),
            _ => None,
        });
        Self {
            slots: body.slots,
            body,
            schedule,
            constant_pool,
            gpr_loads: gpr_loads.collect(),
            locations,
            live_temporaries: Vec::new(),
            free_temporaries: Vec::new(),
            unused_temporaries: VReg::TEMPORARIES.start..SPILL_REGISTERS.start,
            position: Position::default(),
            ops: Vec::new(),
            copies: vec![None; body.graph.len()],
        }
    }

    pub fn build_uniform_stage(&mut self, step_index: usize) -> Option<Vec<VectorOp>> {
        self.add_tasks(Position { step_index, phase: Phase::Uniform })?;
        Some(std::mem::take(&mut self.ops))
    }

    /// Also returns the registers that hold the inputs of the step.
    pub fn build_vector_stage(&mut self, step_index: usize) -> Option<(Vec<VectorOp>, Vec<VReg>)> {
        self.add_tasks(Position { step_index, phase: Phase::Vector })?;
        let Self { body, schedule, position, .. } = *self;
        let step = &body.steps[step_index];
        let is_clobbered = |&mut (gpr, id): &mut (VReg, OpId)| {
            step.clobbered_gprs.contains(gpr)
                && body.graph[id as usize].required_step_count <= step_index
        };
        for (_, id) in self.gpr_loads.extract_if(.., is_clobbered).collect::<Vec<_>>() {
            if schedule.last_uses[id as usize] > position {
                self.move_to_temporary(id)?;
            }
        }
        let inputs = step.inputs.iter().map(|&input| self.find_input_register(input));
        let inputs = inputs.collect::<Option<_>>()?;
        Some((std::mem::take(&mut self.ops), inputs))
    }

    /// Returns the registers that receive the outputs of the step, and frees those that are then dead.
    pub fn finish_step(&mut self, step_index: usize) -> Option<Vec<VReg>> {
        let (step, mut outputs) = (&self.body.steps[step_index], Vec::new());
        for &id in &step.outputs {
            let register = self.allocate_temporary(self.schedule.last_uses[id as usize])?;
            self.locations[id as usize] = Some(Location::Register(register));
            outputs.push(register);
        }
        let dead =
            self.live_temporaries.extract_if(.., |(_, last_use)| last_use.step_index <= step_index);
        self.free_temporaries.extend(dead.map(|(register, _)| register));
        Some(outputs)
    }

    fn add_tasks(&mut self, position: Position) -> Option<()> {
        self.position = position;
        for &task in &self.schedule.tasks[position.step_index][position.phase as usize] {
            match task {
                Task::Store(store) => drop(self.copy_op(store)),
                Task::Compute(id) => {
                    let copy = self.copy_op(self.body.graph[id as usize].op);
                    self.copies[id as usize] = Some((position, copy));
                    if self.schedule.last_uses[id as usize] > position {
                        self.move_to_temporary(id)?;
                    }
                }
            }
        }
        Some(())
    }

    fn push_op(&mut self, op: VectorOp) -> OpId {
        self.ops.push(op);
        self.ops.len() as OpId - 1
    }

    /// Appends `op` of the body to the stage.
    fn copy_op(&mut self, op: VectorOp) -> OpId {
        let op = op.map_inputs(|input| self.find_copy(input));
        let VectorOp::Affine { base, stride } = op else { return self.push_op(op) };
        let mut offsets = self.push_op(VectorOp::Load(Location::Register(LANE_INDEX_REGISTER)));
        let mut apply = |primitive, a, b| {
            self.push_op(VectorOp::Apply(primitive, [Operand::Op(a), b, Operand::ZERO]))
        };
        if !stride.is_power_of_two() {
            offsets = apply(Primitive::Multiply, offsets, Operand::Constant(stride));
        } else if stride > 1 {
            offsets = apply(Primitive::ShiftLeft, offsets, Operand::Constant(stride.ilog2()));
        }
        apply(Primitive::Add, offsets, base)
    }

    /// Returns the operation of the stage that has the value of `id`.
    fn find_copy(&mut self, id: OpId) -> OpId {
        if let Some((position, copy)) = self.copies[id as usize]
            && position == self.position
        {
            return copy;
        }
        let location = self.locations[id as usize];
        let copy = self.copy_op(location.map_or(self.body.graph[id as usize].op, VectorOp::Load));
        self.copies[id as usize] = Some((self.position, copy));
        copy
    }

    fn allocate_temporary(&mut self, last_use: Position) -> Option<VReg> {
        let register =
            self.free_temporaries.pop().or_else(|| self.unused_temporaries.next().map(VReg))?;
        self.live_temporaries.push((register, last_use));
        Some(register)
    }

    /// Stores `id` for the stages and steps that follow.
    fn move_to_temporary(&mut self, id: OpId) -> Option<()> {
        let entry = &self.body.graph[id as usize];
        let location = match (entry.op.is_mask(), entry.is_uniform) {
            (true, true) => Location::UniformMask(self.slots.allocate_wide()),
            (true, false) => Location::Mask(self.slots.allocate_wide()),
            (false, true) => Location::Scalar(self.slots.allocate_scalar()),
            (false, false) => {
                Location::Register(self.allocate_temporary(self.schedule.last_uses[id as usize])?)
            }
        };
        self.copy_op(VectorOp::Store(location, Operand::Op(id)));
        self.locations[id as usize] = Some(location);
        Some(())
    }

    /// Returns the register from which the current step reads `input`, and fills it if necessary.
    fn find_input_register(&mut self, input: Operand) -> Option<VReg> {
        match input {
            Operand::Op(id)
                if let Some(Location::Register(register)) = self.locations[id as usize] =>
            {
                Some(register)
            }
            Operand::Constant(bits)
                if let Some(register) = self.constant_pool.find_register(bits) =>
            {
                Some(register)
            }
            _ => {
                let register = self.allocate_temporary(self.position)?;
                self.copy_op(VectorOp::Store(Location::Register(register), input));
                Some(register)
            }
        }
    }
}
