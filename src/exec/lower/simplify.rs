//! Adds nodes to a clause graph, simplifying each as it is added.
//!
//! Compilers materialise comparison results as values and combine them with integer instructions.
//! Constant folding turns that arithmetic back into logic on lane masks.

use crate::exec::ir::{ALWAYS, ClauseGraph, Condition, NEVER, Node, NodeId, Predicate, Value};
use crate::semantics::{Comparison, Function, SIGN};

/// A value that is one constant in the lanes of `mask` and another in the remaining lanes.
#[derive(Clone, Copy)]
struct MaskedConstant {
    mask: NodeId,
    if_true: u32,
    if_false: u32,
}

pub struct GraphBuilder {
    pub graph: ClauseGraph,
}

impl GraphBuilder {
    pub fn new() -> Self {
        Self { graph: ClauseGraph::new() }
    }

    /// Returns the node that defines `value`, or `None` for a constant.
    pub fn find_definition(&self, value: Value) -> Option<Node> {
        value.as_node().map(|id| self.graph.get_node(id))
    }

    /// Returns the value of `function` on `operands`. Missing operands are zero.
    pub fn build_apply(&mut self, function: Function, operands: &[Value]) -> Value {
        let used_operands = &operands[..function.get_source_count().min(operands.len())];
        let mut operands = [Value::ZERO; 3];
        operands[..used_operands.len()].copy_from_slice(used_operands);
        match (function, operands) {
            (Function::Mov, [value, ..])
            | (
                Function::AddInt | Function::Or | Function::Xor,
                [value, Value::ZERO, _] | [Value::ZERO, value, _],
            ) => value,
            _ => self
                .fold_constants(operands, |[a, b, c]| function.evaluate_lane(a, b, c))
                .unwrap_or_else(|| {
                    let are_flushed = operands.into_iter().all(|operand| self.is_flushed(operand));
                    let function = if are_flushed {
                        function.specialize_for_flushed_sources()
                    } else {
                        function
                    };
                    Value::Node(self.graph.add_node(Node::Apply(function, operands)))
                }),
        }
    }

    pub fn build_compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Predicate {
        // Both engines read a constant more cheaply as the second operand.
        let is_symmetric = matches!(comparison, Comparison::EqInt | Comparison::NeInt);
        let (a, b) = if is_symmetric && a.as_node().is_none() { (b, a) } else { (a, b) };
        let folded = self
            .fold_constants([a, b, Value::ZERO], |[a, b, _]| comparison.evaluate_lane(a, b).into());
        match folded.and_then(|folded| self.as_masked_constant(folded)) {
            Some(MaskedConstant { mask, if_true, .. }) => {
                Condition { mask, is_negated: if_true == 0 }
            }
            None => Condition::new(self.graph.add_node(Node::Compare(comparison, [a, b]))),
        }
    }

    pub fn build_select(&mut self, predicate: Predicate, if_true: Value, if_false: Value) -> Value {
        let if_true = self.simplify_under_mask(predicate, if_true);
        let if_false = self.simplify_under_mask(!predicate, if_false);
        let arms = if predicate.is_negated { [if_false, if_true] } else { [if_true, if_false] };
        if predicate.mask == ALWAYS.mask || if_true == if_false {
            return arms[0];
        }
        Value::Node(self.graph.add_node(Node::Select(predicate.mask, arms)))
    }

    pub fn build_and(&mut self, a: Predicate, b: Predicate) -> Predicate {
        self.build_mask_logic(a.mask, b.mask, |x, y| x != a.is_negated && y != b.is_negated)
    }

    /// Returns a value that equals `value` in the lanes that satisfy `predicate`.
    pub fn simplify_under_mask(&self, predicate: Predicate, value: Value) -> Value {
        match self.find_definition(value) {
            Some(Node::Select(mask, arms)) if mask == predicate.mask => {
                arms[usize::from(predicate.is_negated)]
            }
            _ => value,
        }
    }

    /// Builds any boolean `function` of the masks `a` and `b` with at most one new node.
    fn build_mask_logic(
        &mut self,
        a: NodeId,
        b: NodeId,
        function: impl Fn(bool, bool) -> bool,
    ) -> Predicate {
        let evaluate = |x: bool, y: bool| {
            let x = x || a == ALWAYS.mask;
            function(x, if a == b { x } else { y || b == ALWAYS.mask })
        };
        let to_literal = |mask: NodeId, value: bool| Condition { mask, is_negated: !value };
        let inputs = [(false, false), (false, true), (true, false), (true, true)];
        let true_count = inputs.into_iter().filter(|&(x, y)| evaluate(x, y)).count();
        let minority_input = inputs.into_iter().find(|&(x, y)| evaluate(x, y) == (true_count == 1));
        match (true_count, minority_input) {
            (0, _) => NEVER,
            (4, _) => ALWAYS,
            (1 | 3, Some((x, y))) => {
                let node = Node::MaskAnd([to_literal(a, x), to_literal(b, y)]);
                to_literal(self.graph.add_node(node), true_count == 1)
            }
            _ if evaluate(true, true) == evaluate(true, false) => {
                to_literal(a, evaluate(true, true))
            }
            _ if evaluate(true, true) == evaluate(false, true) => {
                to_literal(b, evaluate(true, true))
            }
            _ => {
                let node = Node::MaskXor([a, b].map(Condition::new));
                to_literal(self.graph.add_node(node), evaluate(true, false))
            }
        }
    }

    /// Returns whether `value` is known not to be a denormal, so that it needs no flush.
    fn is_flushed(&self, value: Value) -> bool {
        const MAGNITUDE: u32 = !SIGN;
        match (value, self.find_definition(value)) {
            (Value::Constant(bits), _) => !f32::from_bits(bits).is_subnormal(),
            (
                _,
                Some(
                    Node::Apply(Function::Xor, [operand, Value::Constant(SIGN), _])
                    | Node::Apply(Function::And, [operand, Value::Constant(MAGNITUDE), _]),
                ),
            ) => self.is_flushed(operand),
            (_, Some(Node::Apply(function, _))) => function.has_float_result(),
            _ => false,
        }
    }

    fn as_masked_constant(&self, value: Value) -> Option<MaskedConstant> {
        match (value, self.find_definition(value)) {
            (Value::Constant(bits), _) => {
                Some(MaskedConstant { mask: ALWAYS.mask, if_true: bits, if_false: bits })
            }
            (
                _,
                Some(Node::Select(mask, [Value::Constant(if_true), Value::Constant(if_false)])),
            ) => Some(MaskedConstant { mask, if_true, if_false }),
            _ => None,
        }
    }

    /// Evaluates `function` now, if `operands` are constants selected by at most two masks and the
    /// result has at most two distinct values.
    fn fold_constants(
        &mut self,
        [a, b, c]: [Value; 3],
        function: impl Fn([u32; 3]) -> u32,
    ) -> Option<Value> {
        let operands =
            [self.as_masked_constant(a)?, self.as_masked_constant(b)?, self.as_masked_constant(c)?];
        let mut masks =
            operands.iter().map(|operand| operand.mask).filter(|&mask| mask != ALWAYS.mask);
        let first_mask = masks.next().unwrap_or(ALWAYS.mask);
        let second_mask = masks.find(|&mask| mask != first_mask).unwrap_or(first_mask);
        if masks.any(|mask| mask != first_mask && mask != second_mask) {
            return None;
        }
        let evaluate = |is_in_first: bool, is_in_second: bool| {
            function(operands.map(|MaskedConstant { mask, if_true, if_false }| {
                let is_in_mask = if mask == first_mask { is_in_first } else { is_in_second };
                if is_in_mask { if_true } else { if_false }
            }))
        };
        let if_true = evaluate(true, true);
        let mut other_results = [(true, false), (false, true), (false, false)]
            .into_iter()
            .map(|(x, y)| evaluate(x, y))
            .filter(|&result| result != if_true);
        let Some(if_false) = other_results.next() else { return Some(Value::Constant(if_true)) };
        if other_results.any(|result| result != if_false) {
            return None;
        }
        let predicate =
            self.build_mask_logic(first_mask, second_mask, |x, y| evaluate(x, y) == if_true);
        Some(self.build_select(predicate, Value::Constant(if_true), Value::Constant(if_false)))
    }
}
