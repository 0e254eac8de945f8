//! The read-modify-write operations of local memory and RATs.

use super::buffer::BufferView;
use crate::exec::simd::{AlignedLanes, Lanes};
use crate::lane_mask::LaneMask;
use crate::semantics::{Comparison, flush_denormal};

/// An update of one word of memory by a value and, for some operations, a second operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    /// Leaves the word unchanged.
    Load,
    Exchange,
    /// Stores the value as a float, with a denormal flushed to zero.
    ExchangeFlushed,
    Add,
    Subtract,
    /// Subtracts the word from the value.
    ReverseSubtract,
    /// Increments the word, wrapping to 0 once it has reached the value.
    Increment,
    /// Decrements the word, wrapping to the value once it has reached 0.
    Decrement,
    MinInt,
    MaxInt,
    MinUint,
    MaxUint,
    And,
    Or,
    Xor,
    /// Clears the bits of the second operand, then sets those of the value.
    MaskOr,
    /// Stores the value if the word has the same bits as the second operand.
    CompareExchangeInt,
    /// Stores the value if the word equals the second operand as a float.
    CompareExchangeFloat,
    /// As `CompareExchangeFloat`, with every denormal flushed to zero.
    CompareExchangeFlushed,
}

impl AtomicOp {
    pub fn has_second_operand(self) -> bool {
        use AtomicOp::*;
        matches!(self, MaskOr | CompareExchangeInt | CompareExchangeFloat | CompareExchangeFlushed)
    }

    /// Updates the word at `indices[lane]` for each of `lanes` in ascending order, and returns the
    /// old values.
    pub fn apply_to_buffer(
        self,
        buffer: BufferView,
        indices: &Lanes,
        values: &Lanes,
        second_operands: &Lanes,
        lanes: LaneMask,
    ) -> AlignedLanes {
        macro_rules! update_with {
            ($op:expr) => {
                buffer.update_words(indices, lanes, |old, lane| {
                    $op.compute_new_value(old, values[lane], second_operands[lane])
                })
            };
        }
        // Addition is common enough to justify a specialised loop.
        match self {
            Self::Add => update_with!(Self::Add),
            _ => update_with!(self),
        }
    }

    /// Returns the word that replaces `old`.
    #[inline(always)]
    pub fn compute_new_value(self, old: u32, value: u32, second_operand: u32) -> u32 {
        use AtomicOp::*;
        match self {
            Exchange => value,
            ExchangeFlushed => flush_denormal(value),
            Add => old.wrapping_add(value),
            Subtract => old.wrapping_sub(value),
            ReverseSubtract => value.wrapping_sub(old),
            Increment if old >= value => 0,
            Increment => old + 1,
            Decrement if old == 0 || old > value => value,
            Decrement => old - 1,
            MinInt => (old as i32).min(value as i32) as u32,
            MaxInt => (old as i32).max(value as i32) as u32,
            MinUint => old.min(value),
            MaxUint => old.max(value),
            And => old & value,
            Or => old | value,
            Xor => old ^ value,
            MaskOr => old & !second_operand | value,
            CompareExchangeInt if old == second_operand => value,
            CompareExchangeFloat if f32::from_bits(old) == f32::from_bits(second_operand) => value,
            CompareExchangeFlushed if Comparison::Eq.evaluate_lane(old, second_operand) => {
                flush_denormal(value)
            }
            Load | CompareExchangeInt | CompareExchangeFloat | CompareExchangeFlushed => old,
        }
    }
}
