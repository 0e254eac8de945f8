//! Integer arithmetic as LLVM's language reference defines it.

use bitflags::bitflags;

use super::Cause;
use super::value::{Value, extend_sign, get_mask};

/// An integer operation, parsed from the name of its LLVM instruction or intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum IntegerOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    /// If the second operand is true, `abs` of the minimum value is poison, as are `ctlz` and
    /// `cttz` of zero.
    Abs,
    Ctlz,
    Cttz,
    CtPop,
    BitReverse,
    BSwap,
    FShl,
    FShr,
    SMin,
    SMax,
    UMin,
    UMax,
    #[strum(serialize = "sadd.sat")]
    SAddSat,
    #[strum(serialize = "uadd.sat")]
    UAddSat,
    #[strum(serialize = "ssub.sat")]
    SSubSat,
    #[strum(serialize = "usub.sat")]
    USubSat,
    #[strum(serialize = "sshl.sat")]
    SShlSat,
    #[strum(serialize = "ushl.sat")]
    UShlSat,
}

bitflags! {
    /// LLVM's poison-generating flags, parsed from their names in the IR.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct IntegerFlags: u8 {
        const NSW = 1;
        const NUW = 2;
        const EXACT = 4;
        const DISJOINT = 8;
        const NNEG = 16;
        /// Not an LLVM flag: the result is 1 if the other flags would make it poison, and otherwise
        /// 0.
        const TEST_OVERFLOW = 32;
    }
}

/// Returns the result of `op` on `operands`, or the kind of undefined behaviour that it causes.
#[inline]
pub fn evaluate_op(
    op: IntegerOp,
    flags: IntegerFlags,
    width: u8,
    operands: [Value; 3],
) -> Result<Value, Cause> {
    use IntegerOp::*;
    let [left, right, third] = operands;
    if matches!(op, UDiv | SDiv | URem | SRem) {
        let overflows = matches!(op, SDiv | SRem)
            && right.bits == get_mask(width)
            && (left.bits == 1 << (width - 1) || !left.is_defined());
        if right.bits == 0 || !right.is_defined() || overflows {
            return Err(Cause::InvalidDivision);
        }
    }
    if left.undefined_mask | right.undefined_mask | third.undefined_mask != 0 {
        return Ok(propagate_undefined(op, width, left, right));
    }
    let is_poison = !flags.is_empty() && violates_flags(op, flags, width, left.bits, right.bits);
    if flags.contains(IntegerFlags::TEST_OVERFLOW) {
        return Ok(Value::new(is_poison));
    }
    let bits = compute_bits(op, width, left.bits, right.bits, third.bits).filter(|_| !is_poison);
    Ok(bits.map_or(Value::POISON, Value::new))
}

/// Returns the result of `op` on defined operands, or `None` if it is poison regardless of flags.
#[inline]
fn compute_bits(op: IntegerOp, width: u8, left: u128, right: u128, third: u128) -> Option<u128> {
    use IntegerOp::*;
    let (mask, bit_count) = (get_mask(width), u32::from(width));
    let to_signed = |bits| extend_sign(bits, width);
    let get_shift_count = || (right < width.into()).then_some(right as u32);
    let saturate = |value: i128| {
        let maximum = (mask >> 1).cast_signed();
        value.clamp(!maximum, maximum).cast_unsigned()
    };
    let funnel_shift =
        |count: u32| left.unbounded_shl(count) | right.unbounded_shr(bit_count - count);
    let bits = match op {
        Add => left.wrapping_add(right),
        Sub => left.wrapping_sub(right),
        Mul => left.wrapping_mul(right),
        UDiv => left / right,
        URem => left % right,
        SDiv => (to_signed(left) / to_signed(right)).cast_unsigned(),
        SRem => (to_signed(left) % to_signed(right)).cast_unsigned(),
        Shl => left << get_shift_count()?,
        LShr => left >> get_shift_count()?,
        AShr => (to_signed(left) >> get_shift_count()?).cast_unsigned(),
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        Abs if right != 0 && left == 1 << (width - 1) => return None,
        Ctlz | Cttz if right != 0 && left == 0 => return None,
        Abs => to_signed(left).unsigned_abs(),
        Ctlz => (left.leading_zeros() - (128 - bit_count)).into(),
        Cttz => left.trailing_zeros().min(bit_count).into(),
        CtPop => left.count_ones().into(),
        BitReverse => left.reverse_bits() >> (128 - bit_count),
        BSwap => left.swap_bytes() >> (128 - bit_count),
        FShl => funnel_shift((third % u128::from(width)) as u32),
        FShr => funnel_shift(bit_count - (third % u128::from(width)) as u32),
        SMin => to_signed(left).min(to_signed(right)).cast_unsigned(),
        SMax => to_signed(left).max(to_signed(right)).cast_unsigned(),
        UMin => left.min(right),
        UMax => left.max(right),
        SAddSat => saturate(to_signed(left).saturating_add(to_signed(right))),
        SSubSat => saturate(to_signed(left).saturating_sub(to_signed(right))),
        UAddSat => left.saturating_add(right).min(mask),
        USubSat => left.saturating_sub(right),
        SShlSat => {
            saturate(to_signed(left).saturating_mul(2i128.saturating_pow(get_shift_count()?)))
        }
        UShlSat => left.saturating_mul(1 << get_shift_count()?).min(mask),
    };
    Some(bits & mask)
}

/// Returns whether `flags` make the result of `op` on `left` and `right` poison.
#[inline]
fn violates_flags(op: IntegerOp, flags: IntegerFlags, width: u8, left: u128, right: u128) -> bool {
    use IntegerOp::*;
    let (signed_left, signed_right) = (extend_sign(left, width), extend_sign(right, width));
    let shift = right.min(u128::from(width) - 1) as u32;
    let (unsigned, signed) = match op {
        Add => (left.checked_add(right), signed_left.checked_add(signed_right)),
        Sub => (left.checked_sub(right), signed_left.checked_sub(signed_right)),
        Mul if width <= 64 => {
            (Some(left.wrapping_mul(right)), Some(signed_left.wrapping_mul(signed_right)))
        }
        Mul => (left.checked_mul(right), signed_left.checked_mul(signed_right)),
        Shl => (
            left.checked_mul(1 << shift),
            Some(signed_left << shift).filter(|shifted| shifted >> shift == signed_left),
        ),
        UDiv => return !left.is_multiple_of(right),
        SDiv => return signed_left % signed_right != 0,
        LShr | AShr => return left.trailing_zeros() < shift,
        Or => return left & right != 0,
        _ => return false,
    };
    flags.contains(IntegerFlags::NUW) && unsigned.is_none_or(|exact| exact > get_mask(width))
        || flags.contains(IntegerFlags::NSW)
            && signed.is_none_or(|exact| extend_sign(exact.cast_unsigned(), width) != exact)
}

/// Returns the result of `op` if an operand has undefined bits. Bitwise operations preserve defined
/// bits, so that bit fields can be initialized individually.
#[cold]
fn propagate_undefined(op: IntegerOp, width: u8, left: Value, right: Value) -> Value {
    use IntegerOp::*;
    let combined_mask = left.undefined_mask | right.undefined_mask;
    let get_ones = |value: Value| value.bits & !value.undefined_mask;
    let get_zeros = |value: Value| !value.bits & !value.undefined_mask;
    let undefined_mask = match op {
        _ if left.is_poison() || right.is_poison() => None,
        And => Some(combined_mask & !get_zeros(left) & !get_zeros(right)),
        Or => Some(combined_mask & !get_ones(left) & !get_ones(right)),
        Xor => Some(combined_mask),
        Shl | LShr | AShr if right.is_defined() => {
            compute_bits(op, width, left.undefined_mask & get_mask(width), right.bits, 0)
        }
        _ => None,
    };
    let create_value = |undefined_mask| {
        Some(Value { bits: compute_bits(op, width, left.bits, right.bits, 0)?, undefined_mask })
    };
    undefined_mask.and_then(create_value).unwrap_or(Value::POISON)
}

/// Truncates or extends `value` from `source_width` to `width` bits.
#[inline]
pub fn resize_value(
    value: Value,
    source_width: u8,
    width: u8,
    is_signed: bool,
    flags: IntegerFlags,
) -> Value {
    let convert_bits = |bits| {
        let extended = extend_sign(bits, source_width).cast_unsigned();
        (if is_signed { extended } else { bits }) & get_mask(width)
    };
    let (bits, signed) = (convert_bits(value.bits), extend_sign(value.bits, source_width));
    let is_poison = value.is_poison()
        || flags.contains(IntegerFlags::NNEG) && signed < 0
        || flags.contains(IntegerFlags::NUW) && bits != value.bits
        || flags.contains(IntegerFlags::NSW) && extend_sign(bits, width) != signed;
    if is_poison {
        Value::POISON
    } else {
        Value { bits, undefined_mask: convert_bits(value.undefined_mask) }
    }
}

#[cfg(test)]
mod tests {
    use super::IntegerOp::*;
    use super::*;

    fn evaluate_byte(op: IntegerOp, flags: IntegerFlags, operands: [u8; 3]) -> Option<u8> {
        let result = evaluate_op(op, flags, 8, operands.map(Value::new)).unwrap();
        result.is_defined().then_some(result.bits as u8)
    }

    #[test]
    fn byte_arithmetic_agrees_with_the_standard_library() {
        let (none, nsw, nuw) = (IntegerFlags::empty(), IntegerFlags::NSW, IntegerFlags::NUW);
        for (left, right) in
            (0..=255u8).flat_map(|left| (0..=255u8).map(move |right| (left, right)))
        {
            let (signed_left, signed_right) = (left.cast_signed(), right.cast_signed());
            let cases = [
                (Add, nuw, left.checked_add(right)),
                (Sub, nsw, signed_left.checked_sub(signed_right).map(i8::cast_unsigned)),
                (Mul, nsw, signed_left.checked_mul(signed_right).map(i8::cast_unsigned)),
                (AShr, none, signed_left.checked_shr(right.into()).map(i8::cast_unsigned)),
                (SAddSat, none, Some(signed_left.saturating_add(signed_right).cast_unsigned())),
                (UAddSat, none, Some(left.saturating_add(right))),
                (Ctlz, none, (left != 0 || right == 0).then_some(left.leading_zeros() as u8)),
            ];
            for (op, flags, expected) in cases {
                assert_eq!(evaluate_byte(op, flags, [left, right, 0]), expected, "{op:?}");
            }
            let rotated = [FShl, FShr].map(|op| evaluate_byte(op, none, [left, left, right]));
            let count = right.into();
            assert_eq!(rotated, [Some(left.rotate_left(count)), Some(left.rotate_right(count))]);
        }
    }

    #[test]
    fn masking_removes_undefined_bits_but_not_poison() {
        let mask_low_bits = |value| {
            let operands = [value, Value::new(0x0fu8), Value::default()];
            evaluate_op(And, IntegerFlags::empty(), 8, operands).unwrap()
        };
        assert_eq!(mask_low_bits(Value::new_undefined(8)).undefined_mask, 0x0f);
        assert!(mask_low_bits(Value::POISON).is_poison());
    }
}
