//! The state of the ALU while a clause is translated.

use std::collections::VecDeque;

use crate::chip::Isa;
use crate::exec::driver::ConstantReads;
use crate::exec::ir::{ALWAYS, Action, Effect, GprArray, GraphEffect, Node, Predicate, Value};
use crate::exec::lower::context::LoweringContext;
use crate::exec::lower::register_tracker::RegisterTracker;
use crate::exec::lower::simplify::GraphBuilder;
use crate::exec::registers::VReg;
use crate::isa::cf::KcacheLock;
use crate::isa::{AluInst, Instruction, Slot, alu};
use crate::semantics::{FloatModes, Function, OutputModifiers};

/// One set of the constant cache.
#[derive(Clone, Copy, Default)]
pub struct ConstantSet {
    pub lock: KcacheLock,
    /// Selects the CF index that is added to the bank, as 1 or 2.
    pub index_mode: u32,
}

/// The state outside the instruction words that affects ALU instructions.
#[derive(Clone, Copy)]
pub struct AluMode {
    /// Whether `KILL*` instructions take effect, as they do only in pixel shaders.
    pub allows_kill: bool,
    pub clamp_keeps_nan: bool,
}

/// An instruction whose sources have been read.
#[derive(Clone, Copy)]
pub struct IssuedInst {
    pub inst: AluInst,
    pub slot: Slot,
    /// The word address of the instruction.
    pub address: usize,
    /// The lanes that `PRED_SEL` selects.
    pub predicate: Predicate,
    pub sources: [Value; 3],
}

/// The instruction in each of the slots x, y, z, w and t.
pub type IssuedGroup = [Option<IssuedInst>; 5];

pub struct ClauseBuilder<'a> {
    pub(super) context: &'a LoweringContext<'a>,
    pub(super) constant_reads: &'a mut ConstantReads,
    pub(super) constant_sets: [ConstantSet; 4],
    pub(super) mode: AluMode,
    /// The modes of the latest `SET_MODE`.
    pub(super) float_modes: FloatModes,
    pub(super) graph_builder: GraphBuilder,
    pub(super) registers: RegisterTracker,
    /// `PV.xyzw` and `PS`.
    pub(super) previous_results: [Value; 5],
    /// `AR.xyzw`.
    pub(super) address_register: [Value; 4],
    pub(super) predicate_register: Predicate,
    /// The entries of the LDS output queues A and B, which advance together.
    pub(super) lds_queue: VecDeque<[Value; 2]>,
    /// Whether the current group pops `lds_queue` when it ends.
    pub(super) pops_lds_queue: bool,
    /// The CF index, instruction and value of each write to a CF index. They apply after the last
    /// group, because a clause locks its constants before it starts.
    pub(super) cf_index_writes: Vec<(usize, IssuedInst, Value)>,
    /// Whether the clause has set `CLAUSE_GLOBAL` to its initial value.
    has_clause_global: bool,
    declared_gpr_count: Option<u32>,
}

impl<'a> ClauseBuilder<'a> {
    pub fn new(
        context: &'a LoweringContext<'a>,
        constant_reads: &'a mut ConstantReads,
        constant_sets: [ConstantSet; 4],
        declared_gpr_count: Option<u32>,
        mode: AluMode,
    ) -> Self {
        let poison = Value::Constant(context.poison);
        Self {
            context,
            constant_reads,
            constant_sets,
            mode,
            float_modes: FloatModes::default(),
            graph_builder: GraphBuilder::new(),
            registers: RegisterTracker::default(),
            previous_results: [poison; 5],
            address_register: [poison; 4],
            predicate_register: ALWAYS,
            lds_queue: VecDeque::new(),
            pops_lds_queue: false,
            cf_index_writes: Vec::new(),
            has_clause_global: false,
            declared_gpr_count,
        }
    }

    pub(super) fn get_poison(&self) -> Value {
        Value::Constant(self.context.poison)
    }

    pub(super) fn read_register(&mut self, register: VReg) -> Value {
        self.registers.read_register(&mut self.graph_builder, register)
    }

    /// Returns the GPRs that a relative operand can reach from `base_gpr`. A base beyond the declared
    /// GPRs is a clause temporary, which their count does not limit.
    pub(super) fn get_gpr_array(&self, base_gpr: u32, channel: u32) -> GprArray {
        let count = self.declared_gpr_count.filter(|&count| base_gpr < count);
        let declared_count = count.map_or(VReg::GPR_COUNT, |count| count.min(VReg::GPR_COUNT));
        GprArray { base_gpr, channel, declared_count }
    }

    /// Prepares an access to `CLAUSE_GLOBAL` by `issued`. The register holds poison when a clause starts.
    pub(super) fn initialize_clause_global(&mut self, issued: &IssuedInst) {
        if !std::mem::replace(&mut self.has_clause_global, true) {
            let action = Action::SetClauseGlobal { mask: u32::MAX };
            self.add_effect(action, issued.address, ALWAYS, &[self.get_poison()], 0);
        }
    }

    pub(super) fn decode_modifiers(&self, inst: AluInst) -> OutputModifiers {
        let omod = if get_execute_mask_op(inst).is_some() { 0 } else { inst.op2(alu::OMOD) };
        let saturate =
            if self.mode.clamp_keeps_nan { Function::SaturateKeepNan } else { Function::Saturate };
        OutputModifiers { omod, clamp: inst.has(alu::CLAMP).then_some(saturate) }
    }

    /// Adds an effect of the instruction at `slot`, and returns its `output_count` outputs. An effect
    /// that accesses the register file ends the current segment.
    pub(super) fn add_effect(
        &mut self,
        action: Action,
        slot: usize,
        predicate: Predicate,
        inputs: &[Value],
        output_count: usize,
    ) -> Box<[Value]> {
        let graph = &mut self.graph_builder.graph;
        let outputs: Box<[Value]> =
            (0..output_count).map(|_| Value::Node(graph.add_node(Node::EffectOutput))).collect();
        let effect = Effect { action, slot, inputs: inputs.into(), outputs: outputs.clone() };
        let effect = GraphEffect { predicate, effect };
        if matches!(action, Action::ReadGpr(_) | Action::WriteGpr(_) | Action::EndGroup) {
            self.registers.end_segment(&mut self.graph_builder, effect);
        } else {
            graph.get_last_segment().effects.push(effect);
        }
        outputs
    }

    /// Adds an effect of `issued` that has one output, and returns that output.
    pub(super) fn add_value_effect(
        &mut self,
        action: Action,
        issued: &IssuedInst,
        inputs: &[Value],
    ) -> Value {
        self.add_effect(action, issued.address, issued.predicate, inputs, 1)[0]
    }
}

/// Returns Cayman's `EXECUTE_MASK_OP`, which replaces `OMOD` if `UPDATE_EXEC_MASK` is set.
pub fn get_execute_mask_op(inst: AluInst) -> Option<u32> {
    (inst.isa() == Isa::Cayman && inst.op2(alu::UPDATE_EXEC_MASK) != 0).then(|| inst.get(alu::OMOD))
}
