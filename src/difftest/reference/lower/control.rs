//! Lowers blocks, branches, `phi`s and calls.

use std::collections::HashSet;
use std::rc::Rc;

use super::body::{Body, get_local_name};
use super::{Frame, Lowering, MAX_OPS, Result, ZERO, report_unsupported};
use crate::difftest::reference::Cause;
use crate::difftest::reference::bytecode::{Domain, Label, OpKind, Slot};
use crate::difftest::reference::value::Orderings;
use crate::toolchain::ir::{self, Function, Instruction};

/// The call depth beyond which a function is assumed to be recursive. R600 has no call stack.
const MAX_CALL_DEPTH: u32 = 256;

/// A control-flow edge between two blocks. The code at `label` assigns the `phi`s of `target`.
pub struct Edge {
    label: Label,
    source: usize,
    target: usize,
}

/// A call whose callee has not been lowered.
pub struct Call<'a> {
    function: &'a Function<'a>,
    arguments: Vec<Vec<Slot>>,
    results: Vec<Slot>,
    entry: Label,
    continuation: Label,
}

impl<'a> Lowering<'a> {
    /// Lowers `function` and all its transitive callees.
    ///
    /// A callee is lowered after its caller and uses the slots above the caller's, so the callees
    /// of one function share their slots.
    pub(super) fn lower_call_tree(
        &mut self,
        function: &'a Function<'a>,
        arguments: Vec<Vec<Slot>>,
    ) -> Result<()> {
        self.emit_call(function, arguments)?;
        self.emit_effect(OpKind::Return, &[]);
        let (mut pending, mut depth) = (Vec::new(), 0);
        loop {
            let Frame { calls, .. } = std::mem::take(&mut self.frame);
            pending.extend(calls.into_iter().map(|call| (call, self.next_slot, depth + 1)));
            let Some((call, first_slot, call_depth)) = pending.pop() else { return Ok(()) };
            if call_depth > MAX_CALL_DEPTH {
                return report_unsupported(format!("the recursion in `{}`", call.function.name));
            }
            (self.next_slot, depth) = (first_slot, call_depth);
            self.lower_callee(&call)?;
        }
    }

    /// Emits a call to `function`, which the module defines, and returns the slots of its result.
    pub(super) fn emit_call(
        &mut self,
        function: &'a Function<'a>,
        arguments: Vec<Vec<Slot>>,
    ) -> Result<Vec<Slot>> {
        let results = self.allocate_slots(function.get_return_type())?;
        let (entry, continuation) = (self.create_label(), self.create_label());
        self.emit_effect(OpKind::Jump(entry), &[]);
        self.bind_label(continuation);
        self.frame.calls.push(Call {
            function,
            arguments,
            results: results.clone(),
            entry,
            continuation,
        });
        Ok(results)
    }

    fn lower_callee(&mut self, call: &Call<'a>) -> Result<()> {
        let (module, function) = (self.module, call.function);
        let parse = || Rc::new(Body::parse(module, function));
        let body = self.body_cache.entry(function.name).or_insert_with(parse).clone();
        self.bind_label(call.entry);
        for (&parameter, argument) in function.parameters.iter().zip(&call.arguments) {
            let copied_type = crate::toolchain::parse_by_reference_type(parameter)
                .filter(|_| parameter.contains("byval("));
            let slots = match copied_type {
                Some(ty) => vec![self.emit_private_copy(ty, argument[0])?],
                None => argument.clone(),
            };
            self.define_value(ir::find_names(parameter, '%').last().unwrap_or_default(), slots);
        }
        let labels: Vec<_> = body.blocks.iter().map(|_| self.create_label()).collect();
        for (index, block) in body.blocks.iter().enumerate() {
            self.bind_label(labels[index]);
            for instruction in &block.instructions {
                self.lower_instruction(instruction, &body, index, call)?;
                if self.bytecode.ops.len() > MAX_OPS {
                    return report_unsupported(format!(
                        "more than {MAX_OPS} operations after inlining"
                    ));
                }
            }
        }
        for edge in std::mem::take(&mut self.frame.edges) {
            self.lower_edge(&edge, &body, labels[edge.target])?;
        }
        Ok(())
    }

    fn lower_instruction(
        &mut self,
        instruction: &Instruction<'a>,
        body: &Body<'a>,
        block_index: usize,
        call: &Call<'a>,
    ) -> Result<()> {
        let Instruction { result, opcode, operand_text: rest } = *instruction;
        let (keywords, mut operands) = (ir::split_at_type(rest).0, instruction.list_operands());
        let range_metadata = operands.iter().find_map(|operand| operand.strip_prefix("!range "));
        operands.retain(|operand| !operand.starts_with('!'));
        let create_edge = |lowering: &mut Self, target: &str| {
            let label = lowering.create_label();
            lowering.frame.edges.push(Edge {
                label,
                source: block_index,
                target: body.find_block(target),
            });
            label
        };
        let mut slots = Vec::new();
        match (opcode, &operands[..]) {
            ("phi" | "fence", _) => return Ok(()),
            ("br", &[target]) => {
                let label = create_edge(self, target);
                self.emit_effect(OpKind::Jump(label), &[]);
            }
            ("br", &[condition, if_true, if_false]) => {
                let condition = self.lower_scalar(condition)?;
                let (if_true, if_false) = (create_edge(self, if_true), create_edge(self, if_false));
                self.emit_effect(OpKind::Branch { if_true, if_false }, &[condition]);
            }
            ("switch", &[selector, targets]) => {
                let ty = ir::split_type(selector).0;
                let (selector, width) = (self.lower_scalar(selector)?, self.get_scalar(ty)?.width);
                let (default, cases) =
                    targets.split_at(ir::find_top_level(targets, b'[').unwrap_or(targets.len()));
                let mut cases = ir::split_bracketed(cases).unwrap_or_default().0;
                while let Some((value, remainder)) = cases.split_once(", label ") {
                    let target;
                    (target, cases) =
                        remainder.split_at(1 + get_local_name(remainder).unwrap_or_default().len());
                    let operands = [selector, self.lower_scalar(value)?];
                    let is_equal =
                        self.emit_comparison(Domain::Unsigned, Orderings::EQUAL, width, operands);
                    let (if_true, if_false) = (create_edge(self, target), self.create_label());
                    self.emit_effect(OpKind::Branch { if_true, if_false }, &[is_equal]);
                    self.bind_label(if_false);
                }
                let label = create_edge(self, default);
                self.emit_effect(OpKind::Jump(label), &[]);
            }
            ("ret", &[value]) => {
                if value != "void" {
                    let (_, values) = self.lower_operand(value)?;
                    self.emit_moves(&call.results, &values);
                }
                self.emit_effect(OpKind::Jump(call.continuation), &[]);
            }
            ("unreachable", _) => self.emit_effect(OpKind::Require(Cause::Unreachable), &[ZERO]),
            ("alloca", _) => {
                let name = result.and_then(get_local_name).unwrap_or_default();
                if body.promoted_variables.contains(name) {
                    return self.define_promoted_variable(name, operands[0]);
                }
                slots.push(self.lower_alloca(&operands)?);
            }
            ("call", _) => slots = self.lower_call(keywords, ir::skip_to_type(rest))?,
            _ => slots = self.lower_operation(opcode, keywords, &operands)?,
        }
        if let Some(node) = range_metadata {
            slots = self.apply_range_metadata(node, slots)?;
        }
        if let Some(name) = result.and_then(get_local_name) {
            self.define_value(name, slots);
        }
        Ok(())
    }

    /// Emits the `phi` assignments of `edge` and a jump to `target_label`. A forward edge without
    /// `phi`s becomes an alias of `target_label`.
    fn lower_edge(&mut self, edge: &Edge, body: &Body<'a>, target_label: Label) -> Result<()> {
        self.bind_label(edge.label);
        let (mut destinations, mut sources) = (Vec::new(), Vec::new());
        for phi in body.blocks[edge.target]
            .instructions
            .iter()
            .take_while(|instruction| instruction.opcode == "phi")
        {
            let (ty, list) = ir::split_type(ir::skip_to_type(phi.operand_text));
            let pairs = ir::split_list(list).into_iter().filter_map(ir::split_bracketed);
            let incoming = pairs.map(|(pair, _)| ir::split_list(pair)).find(|pair| {
                pair.get(1).is_some_and(|label| body.find_block(label) == edge.source)
            });
            let Some(incoming) = incoming else {
                return report_unsupported("a `phi` without a value for an edge");
            };
            sources.extend(self.lower_value(ty, incoming[0])?);
            destinations.extend(self.lower_value(ty, phi.result.unwrap_or_default())?);
        }
        // All `phi`s of a block read their operands before any of them is written.
        let overwritten: HashSet<_> = destinations.iter().collect();
        for source in sources.iter_mut().filter(|source| overwritten.contains(&**source)) {
            *source = self.emit(OpKind::Move, 1, &[*source]);
        }
        self.emit_moves(&destinations, &sources);
        if edge.target <= edge.source {
            let has_barrier = body.barrier_loops.contains(&(edge.source, edge.target));
            self.emit_effect(OpKind::CountIteration { has_barrier }, &[]);
        } else if destinations.is_empty() {
            let labels = &mut self.bytecode.labels;
            labels[edge.label as usize] = labels[target_label as usize];
            return Ok(());
        }
        self.emit_effect(OpKind::Jump(target_label), &[]);
        Ok(())
    }
}
