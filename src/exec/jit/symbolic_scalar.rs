//! Symbolic 64-bit masks and counters, as expressions over the state before a block.

use std::cell::RefCell;
use std::ops::{BitAnd, BitOr, Not};

use rustc_hash::FxHashMap;

use super::frame::WideSlot;
use super::stack_slots::SLOT_COUNT;
use crate::control::{Counter, Mask};
use crate::exec::ir::Condition;

/// The constant that denotes the present lanes. No mask has any other lane, and no counter has this value.
pub const ALL_LANES: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub enum SymbolicScalar<'a> {
    Constant(u64),
    /// An expression id. The ids below [`SLOT_COUNT`] denote the stack slots, and need no storage.
    Expr(usize, &'a ExprArena),
}

/// A [`SymbolicScalar`] without its arena.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ScalarId {
    Constant(u64),
    Expr(usize),
}

/// An operation on operands of type `T`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Expr<T> {
    /// The value of a stack slot before the block.
    StackSlot(usize),
    /// A mask that a clause of the block computes.
    ClauseMask(WideSlot),
    Not(T),
    And(T, T),
    Or(T, T),
    Add(T, i32),
    /// 1 if the operand is not 0, and otherwise 0.
    IsNonzero(T),
}

impl<T> Expr<T> {
    fn map_operands<U>(self, convert: impl Fn(T) -> U) -> Expr<U> {
        match self {
            Self::StackSlot(slot) => Expr::StackSlot(slot),
            Self::ClauseMask(slot) => Expr::ClauseMask(slot),
            Self::Not(a) => Expr::Not(convert(a)),
            Self::And(a, b) => Expr::And(convert(a), convert(b)),
            Self::Or(a, b) => Expr::Or(convert(a), convert(b)),
            Self::Add(a, increment) => Expr::Add(convert(a), increment),
            Self::IsNonzero(a) => Expr::IsNonzero(convert(a)),
        }
    }
}

/// Interns expressions.
#[derive(Default)]
pub struct ExprArena {
    exprs: RefCell<Vec<Expr<ScalarId>>>,
    indices: RefCell<FxHashMap<Expr<ScalarId>, usize>>,
}

impl ExprArena {
    pub fn intern_expr(&self, expr: Expr<SymbolicScalar>) -> SymbolicScalar<'_> {
        if let Expr::StackSlot(slot) = expr {
            return SymbolicScalar::Expr(slot, self);
        }
        let (expr, mut exprs) = (expr.map_operands(SymbolicScalar::to_id), self.exprs.borrow_mut());
        let index = *self.indices.borrow_mut().entry(expr).or_insert_with(|| {
            exprs.push(expr);
            exprs.len() - 1
        });
        SymbolicScalar::Expr(SLOT_COUNT + index, self)
    }

    /// Returns the lanes that satisfy `condition`, in which a mask of `None` denotes all lanes.
    pub fn intern_condition(&self, condition: Condition<Option<WideSlot>>) -> SymbolicScalar<'_> {
        let lanes = match condition.mask {
            Some(slot) => self.intern_expr(Expr::ClauseMask(slot)),
            None => SymbolicScalar::Constant(ALL_LANES),
        };
        if condition.is_negated { !lanes } else { lanes }
    }
}

impl SymbolicScalar<'_> {
    fn to_id(self) -> ScalarId {
        match self {
            Self::Constant(bits) => ScalarId::Constant(bits),
            Self::Expr(id, _) => ScalarId::Expr(id),
        }
    }

    /// Returns the expression that defines the value, or `None` for a constant.
    pub fn get_expr(self) -> Option<Expr<Self>> {
        let Self::Expr(id, arena) = self else { return None };
        let Some(index) = id.checked_sub(SLOT_COUNT) else { return Some(Expr::StackSlot(id)) };
        Some(arena.exprs.borrow()[index].map_operands(|operand| match operand {
            ScalarId::Constant(bits) => Self::Constant(bits),
            ScalarId::Expr(id) => Self::Expr(id, arena),
        }))
    }

    /// Returns `x` if the value is `!x`.
    pub fn strip_negation(self) -> Option<Self> {
        match self.get_expr()? {
            Expr::Not(operand) => Some(operand),
            _ => None,
        }
    }

    /// Returns 1 if the value is not 0, and otherwise 0.
    pub fn to_flag(self) -> Self {
        match self {
            Self::Constant(bits) => Self::Constant(u64::from(bits != 0)),
            Self::Expr(_, arena) => arena.intern_expr(Expr::IsNonzero(self)),
        }
    }
}

impl PartialEq for SymbolicScalar<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.to_id() == other.to_id()
    }
}

impl Default for SymbolicScalar<'_> {
    fn default() -> Self {
        Self::Constant(0)
    }
}

impl From<u64> for SymbolicScalar<'_> {
    fn from(bits: u64) -> Self {
        Self::Constant(bits)
    }
}

impl Not for SymbolicScalar<'_> {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Constant(bits) => Self::Constant(!bits),
            Self::Expr(_, arena) => {
                self.strip_negation().unwrap_or_else(|| arena.intern_expr(Expr::Not(self)))
            }
        }
    }
}

impl BitAnd for SymbolicScalar<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        match (self, other) {
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(a & b),
            (Self::Constant(0), _) | (_, Self::Constant(0)) => Self::Constant(0),
            (Self::Constant(ALL_LANES), value) | (value, Self::Constant(ALL_LANES)) => value,
            _ if self == other => self,
            (Self::Expr(_, arena), _) | (_, Self::Expr(_, arena)) => {
                arena.intern_expr(Expr::And(self, other))
            }
        }
    }
}

impl BitOr for SymbolicScalar<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        match (self, other) {
            (Self::Expr(_, arena), Self::Expr(..)) => arena.intern_expr(Expr::Or(self, other)),
            _ => !(!self & !other),
        }
    }
}

impl Mask for SymbolicScalar<'_> {}

impl Counter for SymbolicScalar<'_> {
    fn add_increment(self, increment: i32) -> Self {
        match self {
            // Only the low word of a counter is significant.
            Self::Constant(bits) => Self::Constant((bits.add_increment(increment) as u32).into()),
            Self::Expr(..) if increment == 0 => self,
            Self::Expr(_, arena) => arena.intern_expr(Expr::Add(self, increment)),
        }
    }
}
