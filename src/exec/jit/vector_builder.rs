//! Builds the vector IR of one block, with value numbering and peephole simplification of the
//! primitives into which the opcode semantics expand.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::vector_ir::{MaskOp, OpId, Operand, VectorOp};
use crate::exec::ir::Condition;
use crate::semantics::{Primitive, PrimitiveComparison, SIGN};

/// An operation, and what is known about its result.
#[derive(Clone, Copy)]
pub struct Entry {
    pub op: VectorOp,
    /// Whether the result is the same in all lanes.
    pub is_uniform: bool,
    /// The number of the block's steps that must execute before the operation can.
    pub required_step_count: usize,
    /// The number of low bits that are 0.
    alignment: u32,
    /// Whether the result is known not to be a denormal.
    is_flushed: bool,
    /// A cheaper value that differs from the result only if it is a denormal or a NaN.
    unnormalized: Option<Operand>,
}

pub struct VectorIrBuilder {
    /// The number of lanes in a wavefront.
    pub lane_count: u32,
    /// The number of steps that precede the loads that are added from now on.
    pub step_count: Cell<usize>,
    entries: RefCell<Vec<Entry>>,
    value_numbers: RefCell<FxHashMap<VectorOp, OpId>>,
}

impl VectorIrBuilder {
    pub fn new(lane_count: u32) -> Self {
        const TYPICAL_OP_COUNT: usize = 64;
        let value_numbers = FxHashMap::with_capacity_and_hasher(TYPICAL_OP_COUNT, <_>::default());
        Self {
            lane_count,
            step_count: Cell::new(0),
            entries: Vec::with_capacity(TYPICAL_OP_COUNT).into(),
            value_numbers: value_numbers.into(),
        }
    }

    /// Returns the operations in topological order.
    pub fn into_entries(self) -> Vec<Entry> {
        self.entries.into_inner()
    }

    pub fn get_entry(&self, id: OpId) -> Entry {
        self.entries.borrow()[id as usize]
    }

    fn find_entry(&self, value: Operand) -> Option<Entry> {
        value.as_op().map(|id| self.get_entry(id))
    }

    /// Appends a load or a step output, whose result has `alignment` low bits that are 0.
    pub fn add_leaf(&self, op: VectorOp, alignment: u32) -> OpId {
        let is_uniform = matches!(op, VectorOp::Load(location) if location.is_uniform());
        self.append_entry(op, is_uniform, self.step_count.get(), alignment)
    }

    /// Appends the pure operation `op`, unless an identical one exists.
    pub fn add_op(&self, op: VectorOp) -> OpId {
        *self.value_numbers.borrow_mut().entry(op).or_insert_with(|| {
            let mut is_uniform = !matches!(op, VectorOp::Affine { .. });
            let mut required_step_count = 0;
            for input in op.iter_inputs().map(|id| self.get_entry(id)) {
                is_uniform &= input.is_uniform;
                required_step_count = required_step_count.max(input.required_step_count);
            }
            let alignment = if is_uniform { self.compute_alignment(op) } else { 0 };
            self.append_entry(op, is_uniform, required_step_count, alignment)
        })
    }

    fn append_entry(
        &self,
        op: VectorOp,
        is_uniform: bool,
        required_step_count: usize,
        alignment: u32,
    ) -> OpId {
        let mut entries = self.entries.borrow_mut();
        let (is_flushed, unnormalized) = (false, None);
        entries.push(Entry {
            op,
            is_uniform,
            required_step_count,
            alignment,
            is_flushed,
            unnormalized,
        });
        entries.len() as OpId - 1
    }

    /// Returns the number of low bits of `value` that are known to be 0.
    pub fn get_alignment(&self, value: Operand) -> u32 {
        match value {
            Operand::Constant(bits) => bits.trailing_zeros(),
            Operand::Op(id) => self.get_entry(id).alignment,
        }
    }

    fn compute_alignment(&self, op: VectorOp) -> u32 {
        use Primitive::*;
        let (primitive, a, b) = match op {
            VectorOp::Apply(primitive, [a, b, _]) => (primitive, a, b),
            VectorOp::Select(_, [a, b]) => (Or, a, b),
            _ => return 0,
        };
        let (first, second) = (self.get_alignment(a), self.get_alignment(b));
        match (primitive, b) {
            (Or | Xor | Add | Subtract | Min | Max | MinSigned | MaxSigned, _) => first.min(second),
            (And, _) => first.max(second),
            (Multiply, _) => (first + second).min(32),
            (ShiftLeft, Operand::Constant(count)) => (first + count).min(32),
            (ShiftRight | ShiftRightSigned, Operand::Constant(count)) => {
                first.saturating_sub(count)
            }
            _ => 0,
        }
    }

    /// Returns the operands of `value` if it is `primitive` with a constant second operand.
    fn match_constant_op(&self, primitive: Primitive, value: Operand) -> Option<(Operand, u32)> {
        match self.find_entry(value)?.op {
            VectorOp::Apply(actual, [a, Operand::Constant(b), _]) if actual == primitive => {
                Some((a, b))
            }
            _ => None,
        }
    }

    /// Returns the result of `primitive`. At least one operand must not be a constant.
    pub fn build_apply(&self, primitive: Primitive, [a, b, c]: [Operand; 3]) -> Operand {
        use Operand::Constant;
        use Primitive::*;
        let add_apply = |operands| Operand::Op(self.add_op(VectorOp::Apply(primitive, operands)));
        match (primitive, a, b) {
            (And | Or | Xor | Add | Multiply | MultiplyHigh, Constant(_), _) => {
                self.build_apply(primitive, [b, a, c])
            }
            (And | Multiply | MultiplyHigh, _, Operand::ZERO) => b,
            (And, _, Constant(u32::MAX)) | (Or | Xor | Add | Subtract, _, Operand::ZERO) => a,
            (Multiply, _, Constant(factor)) if factor.is_power_of_two() => {
                self.build_apply(ShiftLeft, [a, Constant(factor.ilog2()), c])
            }
            (Add, _, Constant(addend))
                if let Some((inner, inner_addend)) = self.match_constant_op(Add, a) =>
            {
                self.build_apply(Add, [inner, Constant(inner_addend.wrapping_add(addend)), c])
            }
            (ShiftLeft | ShiftRight | ShiftRightSigned, _, Constant(count)) => {
                match (self.match_constant_op(primitive, a), count % 32) {
                    (_, 0) => a,
                    (Some((inner, inner_count)), count) if inner_count + count < 32 => {
                        add_apply([inner, Constant(inner_count + count), c])
                    }
                    (_, count) => add_apply([a, Constant(count), c]),
                }
            }
            (ShiftLeft | ShiftRight | ShiftRightSigned, ..) => {
                let is_masked = self.match_constant_op(And, b).is_some_and(|(_, bits)| bits < 32);
                add_apply([
                    a,
                    if is_masked { b } else { self.build_apply(And, [b, Constant(31), c]) },
                    c,
                ])
            }
            _ if primitive.has_float_sources() => {
                add_apply([a, b, c].map(|operand| self.skip_normalization(operand)))
            }
            _ => add_apply([a, b, c]),
        }
    }

    pub fn build_compare(&self, test: PrimitiveComparison, [a, b]: [Operand; 2]) -> OpId {
        let operands = match test {
            PrimitiveComparison::Equal if a.as_op().is_none() => [b, a],
            PrimitiveComparison::Equal
            | PrimitiveComparison::Greater
            | PrimitiveComparison::GreaterSigned => [a, b],
            _ => [a, b].map(|operand| self.skip_normalization(operand)),
        };
        self.add_op(VectorOp::Compare(test, operands))
    }

    pub fn build_select(&self, mask: OpId, arms: [Operand; 2]) -> OpId {
        let id = self.add_op(VectorOp::Select(mask, arms));
        let unnormalized_arms = arms.map(|arm| self.skip_normalization(arm));
        let unnormalized = (unnormalized_arms != arms)
            .then(|| Operand::Op(self.add_op(VectorOp::Select(mask, unnormalized_arms))));
        let is_flushed = arms.into_iter().all(|arm| self.is_flushed(arm));
        let entry = &mut self.entries.borrow_mut()[id as usize];
        entry.unnormalized = entry.unnormalized.or(unnormalized);
        entry.is_flushed |= is_flushed;
        id
    }

    pub fn build_mask_and(&self, a: Condition<OpId>, b: Condition<OpId>) -> Condition<OpId> {
        let (op, operands) = match (a.is_negated, b.is_negated) {
            (false, false) => (MaskOp::And, [a, b]),
            (true, false) => (MaskOp::AndNot, [a, b]),
            (false, true) => (MaskOp::AndNot, [b, a]),
            (true, true) => (MaskOp::Or, [a, b]),
        };
        let mask = self.add_op(VectorOp::MaskLogic(op, operands.map(|operand| operand.mask)));
        Condition { mask, is_negated: op == MaskOp::Or }
    }

    /// Returns `value`, or a cheaper equivalent for a float primitive. Those treat all NaNs alike, and the
    /// host flushes their denormal operands.
    pub fn skip_normalization(&self, value: Operand) -> Operand {
        match self.match_sign_change(value) {
            Some((primitive, inner, bits)) => {
                let inner = self.skip_normalization(inner);
                self.build_apply(primitive, [inner, Operand::Constant(bits), Operand::ZERO])
            }
            None => self.find_entry(value).and_then(|entry| entry.unnormalized).unwrap_or(value),
        }
    }

    /// Returns the primitive and both operands of `value` if it is a negation or an absolute value.
    fn match_sign_change(&self, value: Operand) -> Option<(Primitive, Operand, u32)> {
        [(Primitive::Xor, SIGN), (Primitive::And, !SIGN)].into_iter().find_map(
            |(primitive, expected)| {
                let (inner, bits) = self.match_constant_op(primitive, value)?;
                (bits == expected).then_some((primitive, inner, bits))
            },
        )
    }

    /// Returns whether `value` is known not to be a denormal.
    pub fn is_flushed(&self, value: Operand) -> bool {
        match value {
            Operand::Constant(bits) => !f32::from_bits(bits).is_subnormal(),
            Operand::Op(id) => {
                self.get_entry(id).is_flushed
                    || self
                        .match_sign_change(value)
                        .is_some_and(|(_, inner, _)| self.is_flushed(inner))
            }
        }
    }

    /// Records that `id` is not a denormal, and equals `original` unless that is a denormal or a NaN.
    pub fn mark_normalized(&self, id: OpId, original: Operand) {
        let unnormalized = Some(self.skip_normalization(original));
        let entry = &mut self.entries.borrow_mut()[id as usize];
        (entry.unnormalized, entry.is_flushed) = (unnormalized, true);
    }
}
