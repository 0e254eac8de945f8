//! The rules that keep a value affine in the lane index, so that only its lane 0 must be computed.

use super::vector_builder::VectorIrBuilder;
use super::vector_ir::{Operand, VectorOp};
use crate::semantics::Primitive;

/// The uniform `base`, plus `stride` times the index of the lane.
#[derive(Clone, Copy)]
pub struct AffineValue {
    pub base: Operand,
    pub stride: u32,
}

impl AffineValue {
    /// Returns `None` if `value` is not known to be affine.
    pub fn from_operand(builder: &VectorIrBuilder, value: Operand) -> Option<Self> {
        match value.as_op().map(|id| builder.get_entry(id)) {
            Some(entry) if let VectorOp::Affine { base, stride } = entry.op => {
                Some(Self { base, stride })
            }
            Some(entry) if !entry.is_uniform => None,
            _ => Some(Self { base: value, stride: 0 }),
        }
    }

    pub fn to_operand(self, builder: &VectorIrBuilder) -> Operand {
        let Self { base, stride: stride @ 1.. } = self else { return self.base };
        Operand::Op(builder.add_op(VectorOp::Affine { base, stride }))
    }

    /// Returns the bits that hold the lane index, if they are 0 in the base, so that adding it never
    /// carries.
    fn find_lane_bits(self, builder: &VectorIrBuilder) -> Option<u32> {
        let lane_bits = self.stride.checked_mul(builder.lane_count - 1)?;
        let alignment = builder.get_alignment(self.base);
        (self.stride.is_power_of_two() && lane_bits.ilog2() < alignment).then_some(lane_bits)
    }
}

/// Returns the result of `primitive` if an operand varies between lanes and the result is affine.
pub fn apply_affine(
    builder: &VectorIrBuilder,
    primitive: Primitive,
    operands: [Operand; 2],
    apply_to_bases: impl FnOnce([Operand; 2]) -> Operand,
) -> Option<Operand> {
    use Primitive::*;
    let [a, b] = operands.map(|operand| AffineValue::from_operand(builder, operand));
    let (a, b) = (a?, b?);
    let stride = match (primitive, a.stride, b.stride) {
        (_, 0, 0) => return None,
        (Add, ..) => a.stride.wrapping_add(b.stride),
        (Subtract, ..) => a.stride.wrapping_sub(b.stride),
        (_, _, 0) => compute_stride(builder, primitive, a, b.base)?,
        (And | Or | Xor | Multiply, 0, _) => compute_stride(builder, primitive, b, a.base)?,
        _ => return None,
    };
    Some(AffineValue { base: apply_to_bases([a.base, b.base]), stride }.to_operand(builder))
}

/// Returns the stride of `primitive` on `value` and the `uniform` operand, if the result is affine.
fn compute_stride(
    builder: &VectorIrBuilder,
    primitive: Primitive,
    value: AffineValue,
    uniform: Operand,
) -> Option<u32> {
    use Primitive::*;
    let stride = value.stride;
    // The bits that are known to be 0 and 1 in `uniform`.
    let (zeros, ones) = match uniform {
        Operand::Constant(bits) => (!bits, bits),
        _ => (!u32::MAX.unbounded_shl(builder.get_alignment(uniform)), 0),
    };
    // The lane index cannot change the bits below the lowest bit of the stride.
    let lane_bits = value.find_lane_bits(builder);
    let varying_bits = lane_bits.unwrap_or(u32::MAX << stride.trailing_zeros());
    match (primitive, uniform) {
        (Multiply, Operand::Constant(factor)) => Some(stride.wrapping_mul(factor)),
        (ShiftLeft, Operand::Constant(count)) => Some(stride.wrapping_shl(count)),
        (And, _) if varying_bits & !ones == 0 => Some(stride),
        (And, _) if varying_bits & !zeros == 0 => Some(0),
        (Or | Xor, _) if varying_bits & !zeros == 0 => Some(stride),
        (ShiftRight | ShiftRightSigned, Operand::Constant(count)) => {
            let lane_bits = lane_bits.filter(|bits| bits.cast_signed() > 0)?;
            let is_exact = count % 32 <= stride.trailing_zeros();
            (is_exact || lane_bits.wrapping_shr(count) == 0).then_some(stride.wrapping_shr(count))
        }
        _ => None,
    }
}

/// Returns the result of a selection by a uniform mask if both `arms` have the same nonzero stride.
pub fn select_affine(
    builder: &VectorIrBuilder,
    arms: [Operand; 2],
    select_base: impl FnOnce([Operand; 2]) -> Operand,
) -> Option<Operand> {
    let [a, b] = arms.map(|arm| AffineValue::from_operand(builder, arm));
    let (a, b) = a.zip(b).filter(|(a, b)| a.stride == b.stride && a.stride != 0)?;
    Some(AffineValue { base: select_base([a.base, b.base]), ..a }.to_operand(builder))
}
