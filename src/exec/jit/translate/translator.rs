//! The state of the translation of one block, and the operations that append its steps.

use crate::exec::ir::{Condition, LoweredProgram};
use crate::exec::jit::facts::{Facts, Form};
use crate::exec::jit::frame::ScalarSlot;
use crate::exec::jit::gpr_values::{FinalState, GprValues};
use crate::exec::jit::options::CompileOptions;
use crate::exec::jit::specialize::ClauseMask;
use crate::exec::jit::steps::{SlotAllocator, Step, StepAction, Stores};
use crate::exec::jit::symbolic_vector::{SymbolicMask, SymbolicVector};
use crate::exec::jit::vector_builder::VectorIrBuilder;
use crate::exec::jit::vector_ir::{Location, OpId, Operand, VectorOp};
use crate::exec::registers::{GprSet, VReg};

pub struct Translator<'a> {
    pub program: &'a LoweredProgram,
    pub is_timed: bool,
    pub builder: &'a VectorIrBuilder,
    pub gprs: GprValues<'a>,
    pub slots: SlotAllocator,
    /// The number of leading instructions whose progress the steps commit.
    pub committed_count: usize,
    /// The number of instructions that have begun.
    instruction_count: usize,
    address: u32,
    steps: Vec<Step>,
    /// The stores to slots that the next step executes.
    pending_stores: Vec<VectorOp>,
    stored_masks: Vec<(OpId, ClauseMask)>,
}

impl<'a> Translator<'a> {
    pub fn new(
        program: &'a LoweredProgram,
        options: &CompileOptions,
        builder: &'a VectorIrBuilder,
        facts: &Facts,
        is_convergent: bool,
    ) -> Self {
        Self {
            program,
            is_timed: options.is_timed,
            builder,
            gprs: GprValues::new(builder, facts, is_convergent),
            slots: SlotAllocator::default(),
            committed_count: 0,
            instruction_count: 0,
            address: 0,
            steps: Vec::new(),
            pending_stores: Vec::new(),
            stored_masks: Vec::new(),
        }
    }

    pub fn begin_instruction(&mut self, address: u32) {
        self.address = address;
        self.instruction_count += 1;
    }

    /// Appends `step` for the current instruction, and returns it.
    pub fn push_step(&mut self, mut step: Step) -> &mut Step {
        step.address = self.address;
        if !matches!(step.action, StepAction::CommitProgress(_)) {
            step.stores.ops.splice(..0, self.pending_stores.drain(..));
        }
        self.builder.step_count.set(self.steps.len() + 1);
        self.steps.push_mut(step)
    }

    /// Appends `action`, which accesses `gprs` in the register file. Only the `live` ones need their content.
    pub fn push_gpr_step(&mut self, action: StepAction, gprs: GprSet, live: &GprSet) -> &mut Step {
        let stores = self.gprs.spill_gprs(&gprs, live);
        self.push_step(Step { action, stores, clobbered_gprs: gprs, ..Step::default() })
    }

    /// Adds an output to the last step.
    pub fn add_output(&mut self) -> SymbolicVector<'a> {
        let id = self.builder.add_leaf(VectorOp::StepOutput, 0);
        self.get_last_step().outputs.push(id);
        SymbolicVector::Op(id, self.builder)
    }

    pub fn get_last_step(&mut self) -> &mut Step {
        self.steps.last_mut().expect("the caller has appended a step")
    }

    /// Brings the progress of the wavefront up to the current instruction, for a call that reads it.
    pub fn commit_progress(&mut self) {
        let instructions = self.committed_count..self.instruction_count;
        if !instructions.is_empty() {
            self.committed_count = instructions.end;
            self.push_step(Step {
                action: StepAction::CommitProgress(instructions),
                ..Step::default()
            });
        }
    }

    /// Commits the progress if a call that records an event for the cycle model follows.
    pub fn commit_progress_if_timed(&mut self) {
        if self.is_timed {
            self.commit_progress();
        }
    }

    /// Returns the slot that holds `mask` from the next step on.
    pub fn store_mask(&mut self, mask: SymbolicMask) -> ClauseMask {
        let Condition { mask: id, is_negated } = match mask {
            SymbolicMask::Constant(is_set) => return ClauseMask::from_constant(is_set),
            SymbolicMask::Op(condition, _) => condition,
        };
        let known =
            self.stored_masks.iter().find(|&&(known, _)| known == id).map(|&(_, mask)| mask);
        let stored = known.unwrap_or_else(|| {
            let (slot, is_uniform) =
                (self.slots.allocate_wide(), self.builder.get_entry(id).is_uniform);
            let location =
                if is_uniform { Location::UniformMask(slot) } else { Location::Mask(slot) };
            self.pending_stores.push(VectorOp::Store(location, Operand::Op(id)));
            let stored = ClauseMask { condition: Condition::new(Some(slot)), is_uniform };
            self.stored_masks.push((id, stored));
            stored
        });
        ClauseMask { condition: Condition { is_negated, ..stored.condition }, ..stored }
    }

    /// Returns the slot that holds the uniform `value` from the next step on.
    pub fn store_scalar(&mut self, value: SymbolicVector) -> ScalarSlot {
        if let SymbolicVector::Op(id, builder) = value
            && let VectorOp::Load(Location::Scalar(slot)) = builder.get_entry(id).op
        {
            return slot;
        }
        let slot = self.slots.allocate_scalar();
        self.pending_stores.push(VectorOp::Store(Location::Scalar(slot), value.to_operand()));
        slot
    }

    /// Stores the `live` GPRs, as [`GprValues::finish_block`] describes. Returns the steps, their slots and
    /// the forms of the GPRs.
    pub fn finish_block(
        mut self,
        live: &GprSet,
        choose_form: impl Fn(VReg, Form) -> Option<Form>,
    ) -> (Vec<Step>, SlotAllocator, Vec<(VReg, Form)>) {
        let FinalState { vector_stores, scalar_stores, gpr_forms } =
            self.gprs.finish_block(live, choose_form);
        // The uniform masks join the scalar stores, with which they share operations.
        let is_uniform = |op: &mut VectorOp| op.get_destination().is_some_and(Location::is_uniform);
        let uniform_masks: Vec<_> = self.pending_stores.extract_if(.., is_uniform).collect();
        let scalar_stores =
            Stores { ops: [uniform_masks, scalar_stores.ops].concat(), ..scalar_stores };
        for stores in [vector_stores, scalar_stores] {
            self.push_step(Step { stores, ..Step::default() });
        }
        (self.steps, self.slots, gpr_forms)
    }
}
