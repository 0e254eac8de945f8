//! Emits reads of narrow arguments, bit counts and float conversions.

use std::cmp::Ordering;

use super::Emitter;
use super::ssa::Value;
use crate::fuzz::ast::Expr;
use crate::fuzz::mixed_width::{BitCount, Conversion, Extension, Parameter};

impl Emitter<'_> {
    /// Returns the argument for `parameter`, without extending it.
    pub fn get_argument(&mut self, parameter: Parameter) -> Value {
        let index = self.parameters.binary_search(&parameter).expect("the AST reads the parameter");
        self.builder.add_literal(format!("%arg{index}"))
    }

    /// Truncates or extends `value` from `from_bits` to `to_bits`.
    pub fn resize_integer(
        &mut self,
        value: Value,
        from_bits: u32,
        to_bits: u32,
        extension: Extension,
    ) -> Value {
        let opcode = match (to_bits.cmp(&from_bits), extension) {
            (Ordering::Equal, _) => return value,
            (Ordering::Less, _) => "trunc",
            (Ordering::Greater, Extension::Zero) => "zext",
            (Ordering::Greater, Extension::Sign) => "sext",
        };
        self.builder.emit_value(format!("{opcode} i{from_bits} {value} to i{to_bits}"))
    }

    pub fn emit_bit_count(&mut self, count: BitCount, args: &[Expr]) -> Value {
        let BitCount { name, bits, zero_test, extension } = count;
        let emit_operand = |emitter: &mut Self, index: usize| {
            let value = emitter.emit_expr(&args[index]);
            emitter.resize_integer(value, 32, bits, extension)
        };
        let mut operand = emit_operand(self, 0);
        if bits == 64 {
            // LLVM narrows the bit count of an extended operand. The multiplication prevents that
            // by filling both halves.
            operand = self.builder.emit_value(format!("mul i64 {operand}, 65537"));
        }
        let mut result = self.call_intrinsic(name, bits, &[operand]);
        if let Some(predicate) = zero_test {
            let zero_result = emit_operand(self, 1);
            let condition =
                self.builder.emit_value(format!("icmp {predicate} i{bits} {operand}, 0"));
            let (if_true, if_false) =
                if predicate == "eq" { (zero_result, result) } else { (result, zero_result) };
            result = self.builder.emit_value(format!(
                "select i1 {condition}, i{bits} {if_true}, i{bits} {if_false}"
            ));
        }
        if bits == 64 {
            self.fold_halves(result)
        } else {
            self.resize_integer(result, bits, 32, extension)
        }
    }

    pub fn emit_conversion(&mut self, conversion: Conversion, operand: &Expr) -> Value {
        let Conversion { bits, extension, fraction_bits, .. } = conversion;
        let mut numerator = self.emit_masked_expr(operand, conversion.get_mask());
        if let min_numerator @ ..0 = conversion.get_min_numerator() {
            numerator = self.emit_i32_op("add", numerator, min_numerator);
        }
        let mut float = self.builder.emit_value(format!("sitofp i32 {numerator} to float"));
        if fraction_bits > 0 {
            let scale = 1.0 / f64::from(1 << fraction_bits);
            float = self.builder.emit_value(format!("fmul float {float}, {scale}"));
        }
        let opcode = if extension == Extension::Sign { "fptosi" } else { "fptoui" };
        let integer = self.builder.emit_value(format!("{opcode} float {float} to i{bits}"));
        self.resize_integer(integer, bits, 32, extension)
    }
}
