//! Divides the graph of a [`Body`] into lists of operations for the back end.
//!
//! Each step is preceded by two stages: one that computes uniform values once, and one that loops over the
//! lanes. Within a stage values stay in host registers, and between stages they are in the frame or in
//! temporary vector registers.

mod allocate;
mod schedule;

use super::steps::{Body, Step};
use super::vector_ir::{Coverage, VectorOp};
use crate::exec::ir::ConstantPool;
use crate::exec::registers::VReg;

/// A step with the code that precedes it, in the representation `B`.
pub struct PlannedStep<'a, B> {
    pub step: &'a Step,
    pub stages: Vec<B>,
    pub inputs: Vec<VReg>,
    pub outputs: Vec<VReg>,
}

/// Returns `None` if `body` needs more temporaries or slots than exist, or if `select_instructions` fails.
pub fn plan_body<'a, B>(
    body: &'a Body,
    constant_pool: &ConstantPool,
    select_instructions: impl Fn(&[VectorOp], Coverage) -> Option<B>,
) -> Option<Vec<PlannedStep<'a, B>>> {
    let schedule = schedule::schedule_body(body);
    let mut allocator = allocate::Allocator::new(body, &schedule, constant_pool);
    let mut plan = Vec::with_capacity(body.steps.len());
    for (step_index, step) in body.steps.iter().enumerate() {
        let uniform_ops = allocator.build_uniform_stage(step_index)?;
        let (vector_ops, inputs) = allocator.build_vector_stage(step_index)?;
        let coverage = match body.is_convergent || step.stores.covers_inactive_lanes {
            true => Coverage::AllLanes,
            false => Coverage::ActiveLanes,
        };
        let stages = [(uniform_ops, Coverage::OneLane), (vector_ops, coverage)];
        let stages = stages.iter().filter(|(ops, _)| !ops.is_empty());
        let stages = stages.map(|(ops, coverage)| select_instructions(ops, *coverage));
        let stages = stages.collect::<Option<_>>()?;
        plan.push(PlannedStep {
            step,
            stages,
            inputs,
            outputs: allocator.finish_step(step_index)?,
        });
    }
    allocator.slots.fits_in_frame().then_some(plan)
}
