//! Evaluates the graph of an ALU clause on symbolic values.

use super::memory::translate_access;
use super::translator::Translator;
use crate::control::LaneExits;
use crate::exec::ir::{
    Action, AluClause, ClauseGraph, Condition, GraphEffect, LaneExit, Node, NodeId, Predicate,
    Root, Segment, Value,
};
use crate::exec::jit::memory_access::AccessOperation;
use crate::exec::jit::specialize::ClauseOutputs;
use crate::exec::jit::steps::{Step, StepAction};
use crate::exec::jit::symbolic_vector::{SymbolicMask, SymbolicVector};
use crate::exec::jit::touched_gprs::find_array_gprs;
use crate::exec::registers::GprSet;
use crate::isa::AluOp;
use crate::semantics::{Bits, Function};

/// Appends `clause` to the block, and returns the masks that it computes for the stack machine.
pub fn translate_clause(
    translator: &mut Translator,
    clause: &AluClause,
    supports_function: fn(Function) -> bool,
) -> ClauseOutputs {
    let (graph, no_lanes) = (&clause.graph, SymbolicMask::Constant(false));
    let mut evaluator = ClauseEvaluator {
        translator,
        graph,
        supports_function,
        values: vec![None; graph.nodes.len()],
        masks: vec![None; graph.nodes.len()],
        exits: LaneExits { breaking: no_lanes, continuing: no_lanes, killed: no_lanes },
    };
    let (mut current_segment, mut ends_time_slice) = (&graph.segments[0], false);
    graph.for_each_root(|root| match root {
        Root::BeginSegment(segment) => {
            current_segment = segment;
            evaluator.read_registers(segment);
        }
        Root::Effect(effect) => evaluator.translate_effect(effect),
        Root::Barrier { kind, yields } => {
            ends_time_slice = yields;
            evaluator.translator.commit_progress();
            evaluator
                .translator
                .push_step(Step { action: StepAction::Barrier(kind), ..Step::default() });
        }
        Root::ExecMaskUpdate(predicate) => drop(evaluator.evaluate_predicate(predicate)),
        Root::FlushStores => evaluator.write_registers(current_segment),
    });
    let update = evaluator.evaluate_predicate(graph.exec_mask_update);
    let LaneExits { breaking, continuing, killed } = evaluator.exits;
    if ends_time_slice {
        translator.push_step(Step { action: StepAction::Yield, ..Step::default() });
    }
    let [update, breaking, continuing, killed] =
        [update, breaking, continuing, killed].map(|mask| translator.store_mask(mask));
    ClauseOutputs {
        exec_mask_update: clause.updates_exec_mask().then_some(update),
        exits: clause.has_lane_exits.then_some(LaneExits { breaking, continuing, killed }),
    }
}

/// Evaluates nodes on demand, so that dead ones cost nothing.
struct ClauseEvaluator<'a, 'clause> {
    translator: &'clause mut Translator<'a>,
    graph: &'clause ClauseGraph,
    supports_function: fn(Function) -> bool,
    /// The value nodes that have been evaluated.
    values: Vec<Option<SymbolicVector<'a>>>,
    /// The mask nodes that have been evaluated.
    masks: Vec<Option<SymbolicMask<'a>>>,
    exits: LaneExits<SymbolicMask<'a>>,
}

impl<'a> ClauseEvaluator<'a, '_> {
    fn read_registers(&mut self, segment: &Segment) {
        for &id in &segment.register_reads {
            if let Node::Register(register) = self.graph.get_node(id) {
                self.values[id.to_index()] = Some(self.translator.gprs.read_register(register));
            }
        }
    }

    fn write_registers(&mut self, segment: &Segment) {
        let mut stores = segment.stores.clone();
        stores.sort_by_key(|store| store.value.as_node().map(NodeId::to_index));
        for store in stores {
            let value = match (
                self.evaluate_predicate(store.predicate),
                self.evaluate_value(store.value),
            ) {
                (SymbolicMask::Constant(true), value) => value,
                (mask, value) => SymbolicVector::select(
                    mask,
                    value,
                    self.translator.gprs.read_register(store.register),
                ),
            };
            self.translator.gprs.write_register(
                store.register,
                value,
                store.preserves_inactive_lanes,
            );
        }
    }

    fn evaluate_value(&mut self, value: Value) -> SymbolicVector<'a> {
        let id = match value {
            Value::Constant(bits) => return bits.into(),
            Value::Node(id) => id,
        };
        if let Some(known) = self.values[id.to_index()] {
            return known;
        }
        let result = match self.graph.get_node(id) {
            Node::Apply(function, operands) => {
                let operands = operands.map(|operand| self.evaluate_value(operand));
                self.apply_function(function, operands)
            }
            Node::Select(mask, arms) => {
                let mask = self.evaluate_predicate(Condition::new(mask));
                let [if_true, if_false] = arms.map(|arm| self.evaluate_value(arm));
                SymbolicVector::select(mask, if_true, if_false)
            }
            node => unreachable!("{node:?} is a mask, or is defined before its uses"),
        };
        *self.values[id.to_index()].insert(result)
    }

    fn evaluate_predicate(&mut self, predicate: Predicate) -> SymbolicMask<'a> {
        let mask = self.masks[predicate.mask.to_index()].unwrap_or_else(|| {
            match self.graph.get_node(predicate.mask) {
                Node::AllLanes => SymbolicMask::Constant(true),
                Node::Compare(comparison, operands) => {
                    let [a, b] = operands.map(|operand| self.evaluate_value(operand));
                    comparison.evaluate_lane(a, b)
                }
                Node::MaskAnd([a, b]) => self.evaluate_predicate(a) & self.evaluate_predicate(b),
                Node::MaskXor([a, b]) => self.evaluate_predicate(a) ^ self.evaluate_predicate(b),
                node => unreachable!("{node:?} is not a mask"),
            }
        });
        self.masks[predicate.mask.to_index()] = Some(mask);
        mask ^ SymbolicMask::Constant(predicate.is_negated)
    }

    fn apply_function(
        &mut self,
        function: Function,
        operands: [SymbolicVector<'a>; 3],
    ) -> SymbolicVector<'a> {
        use SymbolicVector::Constant;
        if let [Constant(a), Constant(b), Constant(c)] = operands {
            return function.evaluate_lane(a, b, c).into();
        }
        if (self.supports_function)(function)
            && let Some(result) = function.evaluate_inlinable(operands)
        {
            return result;
        }
        let sources = &operands[..function.get_source_count()];
        let inputs = sources.iter().map(|source| source.to_operand()).collect();
        self.translator.push_step(Step {
            action: StepAction::Function(function),
            inputs,
            ..Step::default()
        });
        self.translator.add_output()
    }

    fn translate_effect(&mut self, GraphEffect { predicate, effect }: &GraphEffect) {
        let (mask, action, slot) =
            (self.evaluate_predicate(*predicate), effect.action, effect.slot);
        if let Action::ExitLanes(exit) = action {
            let lanes = match exit {
                LaneExit::Break => &mut self.exits.breaking,
                LaneExit::Continue => &mut self.exits.continuing,
                LaneExit::Kill => &mut self.exits.killed,
            };
            return *lanes = *lanes | mask;
        }
        let inputs: Vec<_> =
            effect.inputs.iter().map(|&input| self.evaluate_value(input)).collect();
        let translator = &mut *self.translator;
        let outputs: Vec<_> = match action {
            // A region cache holds the size of local memory, which must therefore be constant.
            Action::Lds { op: op @ (AluOp::LDS_READ_RET | AluOp::LDS_WRITE), .. }
                if !translator.program.sets_lds_size =>
            {
                let is_write = op == AluOp::LDS_WRITE;
                let (operation, data) =
                    (AccessOperation::Lds { is_write, slot }, is_write.then(|| inputs[1]));
                translate_access(translator, operation, inputs[0], data, mask).into_iter().collect()
            }
            _ => {
                match action {
                    Action::ReadState(_) => translator.commit_progress(),
                    Action::Lds { .. } => translator.commit_progress_if_timed(),
                    _ => {}
                }
                let gprs = match action {
                    Action::ReadGpr(array) | Action::WriteGpr(array) => find_array_gprs(array),
                    _ => GprSet::default(),
                };
                let predicate = translator.store_mask(mask).condition;
                let step = translator.push_gpr_step(
                    StepAction::Effect { action, slot },
                    gprs,
                    &GprSet::ALL,
                );
                step.predicate = predicate;
                step.inputs = inputs.iter().map(|input| input.to_operand()).collect();
                effect.outputs.iter().map(|_| translator.add_output()).collect()
            }
        };
        for (output, value) in effect.outputs.iter().zip(outputs) {
            output.as_node().into_iter().for_each(|id| self.values[id.to_index()] = Some(value));
        }
    }
}
