//! The unset bits of an operation's result, for one lane.
//!
//! Compilers pack narrow values into registers whose other bits are unset, so bitwise operations, sums
//! and differences are tracked exactly. Any other result is unset as a whole, unless it provably ignores the operand.

use super::shadow::Taint;
use crate::semantics::{Comparison, Function};

/// Returns the taint of `function` on the operands `values`, which have `taints`.
pub fn propagate_function(function: Function, values: [u32; 3], taints: [Taint; 3]) -> Taint {
    use Function::*;
    let (merged, bits) = (Taint::merge_all(taints), taints.map(|taint| taint.bits));
    let is_zero = |index: usize| values[index] | bits[index] == 0;
    let has_zero_factor = is_zero(0) || is_zero(1);
    let data_operand_count = match function {
        Mov | Not | Xor => return merged,
        And | Or | Insert => 3,
        BitAlign | ByteAlign => 2,
        ShiftLeft | ShiftRight | ShiftRightInt | ExtractUint | ExtractInt | BitReverse => 1,
        // The legacy multiplication returns 0 even if the other factor is a NaN.
        Mul | MulLow | MulUint24 | MulInt24 if has_zero_factor => return Taint::NONE,
        MulAdd | MulAddUint24 | MulAddInt24 if has_zero_factor => return taints[2].widen_to_word(),
        // A carry that is the same for the least and the greatest result is the same for every result.
        AddInt | SubInt => {
            let evaluate = |first_bits: u32, second_bits: u32| {
                let first = values[0] & !bits[0] | first_bits;
                function.evaluate_lane(first, values[1] & !bits[1] | second_bits, 0)
            };
            let changed_carries = match function {
                AddInt => evaluate(0, 0) ^ evaluate(bits[0], bits[1]),
                _ => evaluate(0, bits[1]) ^ evaluate(bits[0], 0),
            };
            return merged.with_bits(merged.bits | changed_carries);
        }
        // A carry moves only towards the high bits.
        MulLow | MulUint24 | MulInt24 | MulAddUint24 | MulAddInt24 => {
            return merged.with_bits(merged.bits | merged.bits.wrapping_neg());
        }
        _ => return merged.widen_to_word(),
    };
    if bits[data_operand_count..].iter().any(|&bits| bits != 0) {
        return merged.widen_to_word();
    }
    // Each result bit depends on one bit of each data operand, so eight evaluations cover all cases.
    let evaluate = |ones: u32| {
        let [a, b, c] = [0, 1, 2].map(|index| match ones >> index & 1 {
            0 => values[index] & !bits[index],
            _ => values[index] | bits[index],
        });
        function.evaluate_lane(a, b, c)
    };
    let tainted_operands: u32 = (0..3).map(|index| u32::from(bits[index] != 0) << index).sum();
    let (first_result, cases) = (evaluate(0), (1..8).filter(|ones| ones & !tainted_operands == 0));
    merged.with_bits(cases.fold(0, |changed, ones| changed | (evaluate(ones) ^ first_result)))
}

/// Returns the taint of the outcome of `comparison` on the operands `values`, which have `taints`.
pub fn propagate_comparison(comparison: Comparison, values: [u32; 2], taints: [Taint; 2]) -> Taint {
    let merged = Taint::merge_all(taints);
    let is_equality = matches!(comparison, Comparison::EqInt | Comparison::NeInt);
    let differs_in_set_bits = (values[0] ^ values[1]) & !merged.bits != 0;
    if is_equality && differs_in_set_bits { Taint::NONE } else { merged.widen_to_word() }
}

/// Returns the taint of the first of `values` if `is_first`, and otherwise of the second. `condition`
/// is the taint of `is_first`.
pub fn propagate_selection(
    is_first: bool,
    condition: Taint,
    values: [u32; 2],
    taints: [Taint; 2],
) -> Taint {
    match condition.bits {
        0 => taints[usize::from(!is_first)],
        _ => Taint::merge_all([condition.with_bits(values[0] ^ values[1]), taints[0], taints[1]]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::semantics::Function::*;

    fn propagate_bits(function: Function, values: [u32; 3], bits: [u32; 3]) -> u32 {
        propagate_function(function, values, bits.map(|bits| Taint::NONE.with_bits(bits))).bits
    }

    #[test]
    fn masking_and_shifting_discard_unset_bits() {
        assert_eq!(propagate_bits(And, [7, 0xff00, 0], [!0, 0, 0]), 0xff00);
        assert_eq!(propagate_bits(Or, [7, 0xff, 0], [!0, 0, 0]), !0xff);
        assert_eq!(propagate_bits(ShiftRight, [7, 8, 0], [0xffff, 0, 0]), 0xff);
        assert_eq!(propagate_bits(Insert, [0xff, 1, 7], [0, 0, !0]), !0xff);
        assert_eq!(propagate_bits(AddInt, [7, 0xfff0_0000, 0], [0xffff, 0, 0]), 0xffff);
        assert_eq!(propagate_bits(AddInt, [7, 1, 0], [0xff, 0, 0]), 0x1ff);
        assert_eq!(propagate_bits(Mul, [0, 7, 0], [0, !0, 0]), 0);
        assert_eq!(propagate_bits(MulIeee, [0, 7, 0], [0, !0, 0]), !0);
    }

    #[test]
    fn every_bit_that_can_change_is_tainted() {
        let functions = [
            Xor,
            And,
            Or,
            Insert,
            BitAlign,
            ByteAlign,
            ShiftLeft,
            ShiftRightInt,
            ExtractUint,
            ExtractInt,
            BitReverse,
            AddInt,
            SubInt,
            Mul,
            MulLow,
            MulInt24,
            MulAddUint24,
            MulAdd,
        ];
        let words = [0, 8, 0xff00, 0x3f80_0000, 0x9e37_79b9, u32::MAX];
        let triples = (0..216).map(|index| [1, 6, 36].map(|radix| words[index / radix % 6]));
        for (function, values) in functions
            .into_iter()
            .flat_map(|function| triples.clone().map(move |values| (function, values)))
        {
            let evaluate = |[a, b, c]: [u32; 3]| function.evaluate_lane(a, b, c);
            for bits in triples.clone() {
                let flipped = [0, 1, 2].map(|index| values[index] ^ bits[index]);
                let changed = evaluate(values) ^ evaluate(flipped);
                let missed = changed & !propagate_bits(function, values, bits);
                assert_eq!(missed, 0, "{function:?} of {values:x?} with {bits:x?} unset");
            }
        }
    }
}
