//! Emits expressions.

use super::memory::emit_input_load;
use super::ssa::Value;
use super::{Emitter, has_poison_flag};
use crate::fuzz::ast::{Expr, Op};
use crate::fuzz::mixed_width::Extension;

impl Emitter<'_> {
    /// Emits `expr` as an `i32` value.
    pub fn emit_expr(&mut self, expr: &Expr) -> Value {
        let args = expr.args.as_slice();
        match expr.op {
            Op::Literal(value) => self.builder.add_literal(value.cast_signed()),
            Op::Variable(index) => self.builder.read_variable(self.variables[usize::from(index)]),
            Op::Input => self.input,
            Op::Lane => self.lane,
            Op::Uniform if self.ast.is_shader() => self.emit_constant_load(0, 0),
            Op::Uniform => self.builder.add_literal("%n"),
            Op::LoopCounter => self
                .loop_stack
                .last()
                .map_or(self.lane, |context| self.builder.read_variable(context.counter)),
            Op::Constant { buffer, word } => self.emit_constant_load(buffer, word),
            Op::Binary(opcode, 32) => self.emit_binary(opcode, &args[0], &args[1]),
            Op::Binary(opcode, 64) => self.emit_wide_binary(opcode, &args[0], &args[1]),
            Op::Binary(opcode, bits) => self.emit_narrow_binary(opcode, bits, &args[0], &args[1]),
            Op::Compare(_) | Op::Logic(_) => {
                let predicate = self.emit_condition(expr);
                self.builder.emit_value(format!("zext i1 {predicate} to i32"))
            }
            Op::Select => {
                let predicate = self.emit_condition(&args[0]);
                let (if_true, if_false) = (self.emit_expr(&args[1]), self.emit_expr(&args[2]));
                self.builder
                    .emit_value(format!("select i1 {predicate}, i32 {if_true}, i32 {if_false}"))
            }
            Op::Intrinsic(name) => {
                let operands: Vec<_> = args.iter().map(|arg| self.emit_expr(arg)).collect();
                self.call_intrinsic(name, 32, &operands)
            }
            Op::Float(opcode) => self.emit_float_op(opcode, &args[0], &args[1]),
            Op::Table => self.emit_table_lookup(&args[0]),
            Op::Load => {
                let index = self.emit_masked_expr(&args[0], self.lane_count - 1);
                emit_input_load(&mut self.builder, index)
            }
            Op::ReadArray(array) => self.emit_array_read(array, &args[0]),
            Op::Argument(parameter, extension) => {
                let argument = self.get_argument(parameter);
                self.resize_integer(argument, parameter.bits, 32, extension)
            }
            Op::BitCount(count) => self.emit_bit_count(count, args),
            Op::Conversion(conversion) => self.emit_conversion(conversion, &args[0]),
        }
    }

    /// Emits `expr` as an `i1` value.
    pub fn emit_condition(&mut self, expr: &Expr) -> Value {
        let text = match (expr.op, expr.args.as_slice()) {
            (Op::Compare(predicate), [lhs, rhs]) => {
                format!("icmp {predicate} i32 {}, {}", self.emit_expr(lhs), self.emit_expr(rhs))
            }
            (Op::Logic(opcode), [lhs, rhs]) => {
                format!("{opcode} i1 {}, {}", self.emit_condition(lhs), self.emit_condition(rhs))
            }
            (Op::Argument(parameter, _), _) if parameter.bits == 1 => {
                return self.get_argument(parameter);
            }
            _ => format!("icmp ne i32 {}, 0", self.emit_expr(expr)),
        };
        self.builder.emit_value(text)
    }

    /// Emits a call of `llvm.{name}` on `operands` of `bits` bits, in the form that never returns
    /// poison.
    pub fn call_intrinsic(&mut self, name: &str, bits: u32, operands: &[Value]) -> Value {
        let operands: Vec<_> = operands.iter().map(|value| format!("i{bits} {value}")).collect();
        let flag = if has_poison_flag(name) { ", i1 false" } else { "" };
        self.builder
            .emit_value(format!("call i{bits} @llvm.{name}.i{bits}({}{flag})", operands.join(", ")))
    }

    /// Emits `expr & mask`. A literal is folded.
    pub fn emit_masked_expr(&mut self, expr: &Expr, mask: u32) -> Value {
        if let Op::Literal(value) = expr.op {
            return self.builder.add_literal(value & mask);
        }
        let value = self.emit_expr(expr);
        self.emit_i32_op("and", value, mask)
    }

    /// Emits `expr` as the second operand of `opcode`, restricted to the values for which `opcode`
    /// is defined on `bits` bits.
    fn emit_second_operand(&mut self, opcode: &str, bits: u32, expr: &Expr) -> Value {
        match opcode {
            "shl" | "lshr" | "ashr" => self.emit_masked_expr(expr, bits - 1),
            "udiv" | "urem" | "sdiv" | "srem" => {
                // Setting bit 0 excludes the divisor 0, and clearing bit 1 excludes -1.
                let mask = !2;
                if let Op::Literal(value) = expr.op {
                    return self.builder.add_literal((value & mask | 1).cast_signed());
                }
                let value = self.emit_expr(expr);
                let value = self.emit_i32_op("and", value, mask.cast_signed());
                self.emit_i32_op("or", value, 1)
            }
            _ => self.emit_expr(expr),
        }
    }

    fn emit_binary(&mut self, opcode: &str, lhs: &Expr, rhs: &Expr) -> Value {
        let (lhs, rhs) = (self.emit_expr(lhs), self.emit_second_operand(opcode, 32, rhs));
        self.emit_i32_op(opcode, lhs, rhs)
    }

    /// Emits `opcode` on operands that are truncated to `bits` bits, and extends the result to
    /// `i32`.
    fn emit_narrow_binary(&mut self, opcode: &str, bits: u32, lhs: &Expr, rhs: &Expr) -> Value {
        let operands = [self.emit_expr(lhs), self.emit_second_operand(opcode, bits, rhs)];
        let extension = get_extension(opcode);
        let [lhs, rhs] = operands.map(|value| self.resize_integer(value, 32, bits, extension));
        let result = self.builder.emit_value(format!("{opcode} i{bits} {lhs}, {rhs}"));
        self.resize_integer(result, bits, 32, extension)
    }

    /// Emits the floating-point instruction `opcode`, and converts the result to `i32`. The
    /// operands are masked to 12 bits, so that even their product is exact.
    fn emit_float_op(&mut self, opcode: &str, lhs: &Expr, rhs: &Expr) -> Value {
        let [lhs, rhs] = [(lhs, "uitofp"), (rhs, "sitofp")].map(|(expr, conversion)| {
            let integer = self.emit_masked_expr(expr, 0xfff);
            self.builder.emit_value(format!("{conversion} i32 {integer} to float"))
        });
        let mut result = self.builder.emit_value(format!("{opcode} float {lhs}, {rhs}"));
        if opcode.starts_with("fcmp") {
            result =
                self.builder.emit_value(format!("select i1 {result}, float {lhs}, float {rhs}"));
        }
        let conversion = if opcode == "fmul" { "fptoui" } else { "fptosi" };
        self.builder.emit_value(format!("{conversion} float {result} to i32"))
    }

    /// Emits `opcode` on operands that are extended to `i64`, and folds the result to `i32`.
    fn emit_wide_binary(&mut self, opcode: &str, lhs: &Expr, rhs: &Expr) -> Value {
        let operands = [self.emit_expr(lhs), self.emit_second_operand(opcode, 64, rhs)];
        let [lhs, rhs] =
            operands.map(|value| self.resize_integer(value, 32, 64, get_extension(opcode)));
        let result = self.builder.emit_value(format!("{opcode} i64 {lhs}, {rhs}"));
        self.fold_halves(result)
    }

    /// Emits the `xor` of the two halves of the `i64` `value`.
    pub fn fold_halves(&mut self, value: Value) -> Value {
        let high = self.builder.emit_value(format!("lshr i64 {value}, 32"));
        let [low, high] =
            [value, high].map(|half| self.builder.emit_value(format!("trunc i64 {half} to i32")));
        self.emit_i32_op("xor", low, high)
    }
}

/// Returns the extension for the operands and result of `opcode`. About half of the opcodes use
/// each kind.
fn get_extension(opcode: &str) -> Extension {
    if matches!(opcode, "ashr" | "sub" | "xor" | "shl") { Extension::Sign } else { Extension::Zero }
}
