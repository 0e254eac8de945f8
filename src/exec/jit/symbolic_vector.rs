//! Symbolic values for the opcode semantics. Evaluating an opcode on them emits its vector IR.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use super::vector_builder::VectorIrBuilder;
use super::vector_ir::{MaskOp, OpId, Operand, VectorOp};
use crate::exec::ir::Condition;
use crate::semantics::{Bits, Primitive, PrimitiveComparison};

/// One word for each lane.
#[derive(Clone, Copy)]
pub enum SymbolicVector<'a> {
    Constant(u32),
    Op(OpId, &'a VectorIrBuilder),
}

/// One bit for each lane.
#[derive(Clone, Copy)]
pub enum SymbolicMask<'a> {
    Constant(bool),
    Op(Condition<OpId>, &'a VectorIrBuilder),
}

impl<'a> SymbolicVector<'a> {
    fn from_operand(operand: Operand, builder: &'a VectorIrBuilder) -> Self {
        match operand {
            Operand::Constant(bits) => Self::Constant(bits),
            Operand::Op(id) => Self::Op(id, builder),
        }
    }

    pub fn to_operand(self) -> Operand {
        match self {
            Self::Constant(bits) => Operand::Constant(bits),
            Self::Op(id, _) => Operand::Op(id),
        }
    }

    /// Returns the bits of `values` if all are constants, and otherwise the builder of one that is not.
    fn extract_constants<const N: usize>(
        values: [Self; N],
    ) -> Result<[u32; N], &'a VectorIrBuilder> {
        let mut constants = [0; N];
        for (constant, value) in constants.iter_mut().zip(values) {
            match value {
                Self::Constant(bits) => *constant = bits,
                Self::Op(_, builder) => return Err(builder),
            }
        }
        Ok(constants)
    }
}

impl From<u32> for SymbolicVector<'_> {
    fn from(bits: u32) -> Self {
        Self::Constant(bits)
    }
}

impl<'a> Bits for SymbolicVector<'a> {
    type Flag = SymbolicMask<'a>;

    fn apply_primitive(
        primitive: Primitive,
        operands: [Self; 3],
        evaluate: impl Fn(u32, u32, u32) -> u32,
    ) -> Self {
        match Self::extract_constants(operands) {
            Ok([a, b, c]) => Self::Constant(evaluate(a, b, c)),
            Err(builder) => Self::from_operand(
                builder.build_apply(primitive, operands.map(Self::to_operand)),
                builder,
            ),
        }
    }

    fn compare_sources(
        test: PrimitiveComparison,
        operands: [Self; 2],
        evaluate: impl Fn(u32, u32) -> bool,
    ) -> SymbolicMask<'a> {
        match Self::extract_constants(operands) {
            Ok([a, b]) => SymbolicMask::Constant(evaluate(a, b)),
            Err(builder) => {
                let id = builder.build_compare(test, operands.map(Self::to_operand));
                SymbolicMask::Op(Condition::new(id), builder)
            }
        }
    }

    fn select(mask: SymbolicMask<'a>, if_true: Self, if_false: Self) -> Self {
        match mask {
            SymbolicMask::Constant(false) => if_false,
            SymbolicMask::Op(Condition { mask, is_negated }, builder)
                if if_true.to_operand() != if_false.to_operand() =>
            {
                let arms = if is_negated { [if_false, if_true] } else { [if_true, if_false] };
                Self::Op(
                    builder.add_op(VectorOp::Select(mask, arms.map(Self::to_operand))),
                    builder,
                )
            }
            _ => if_true,
        }
    }

    fn flush_once(self, flush: impl Fn(Self) -> Self) -> Self {
        if matches!(self, Self::Op(_, builder) if builder.is_flushed(self.to_operand())) {
            return self;
        }
        let flushed = flush(self);
        if let Self::Op(id, builder) = flushed {
            builder.mark_flushed(id);
        }
        flushed
    }

    fn mark_canonicalized(self, original: Self) -> Self {
        if let Self::Op(id, builder) = self {
            builder.mark_canonicalized(id, original.to_operand());
        }
        self
    }
}

macro_rules! impl_bit_operators {
    ($($trait:ident::$method:ident => $primitive:ident;)*) => {$(
        impl<'a, T: Into<SymbolicVector<'a>>> $trait<T> for SymbolicVector<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let operands = [self, other.into(), 0.into()];
                Self::apply_primitive(Primitive::$primitive, operands, |a, b, _| a.$method(b))
            }
        }
    )*};
}

impl_bit_operators! {
    BitAnd::bitand => And;
    BitOr::bitor => Or;
    BitXor::bitxor => Xor;
}

impl Not for SymbolicVector<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ u32::MAX
    }
}

impl Not for SymbolicMask<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ Self::Constant(true)
    }
}

impl BitAnd for SymbolicMask<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        match (self, other) {
            (Self::Constant(true), mask) | (mask, Self::Constant(true)) => mask,
            (Self::Op(a, builder), Self::Op(b, _)) => {
                Self::Op(builder.build_mask_and(a, b), builder)
            }
            _ => Self::Constant(false),
        }
    }
}

impl BitOr for SymbolicMask<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        !(!self & !other)
    }
}

impl BitXor for SymbolicMask<'_> {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(a != b),
            (Self::Constant(negates), Self::Op(condition, builder))
            | (Self::Op(condition, builder), Self::Constant(negates)) => {
                Self::Op(if negates { !condition } else { condition }, builder)
            }
            (Self::Op(a, builder), Self::Op(b, _)) => {
                let mask = builder.add_op(VectorOp::MaskLogic(MaskOp::Xor, [a.mask, b.mask]));
                Self::Op(Condition { mask, is_negated: a.is_negated != b.is_negated }, builder)
            }
        }
    }
}
