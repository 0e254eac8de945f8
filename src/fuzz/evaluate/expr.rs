//! The value of each expression.

use super::{Lane, get_constant, get_lane_inputs};
use crate::fuzz::ast::{ArrayKind, Expr, Op, UNIFORM_VALUE};

impl Lane<'_> {
    pub fn evaluate_expr(&self, expr: &Expr) -> u32 {
        let evaluate_arg = |index: usize| self.evaluate_expr(&expr.args[index]);
        match expr.op {
            Op::Literal(value) => value,
            Op::Variable(index) => self.variables[usize::from(index)],
            Op::Input => self.inputs[0],
            Op::Lane => self.inputs[1],
            Op::Uniform => UNIFORM_VALUE,
            Op::LoopCounter => self.loop_counter.unwrap_or(self.inputs[1]),
            Op::Constant { buffer, word } => get_constant(buffer, word),
            Op::Binary(opcode, _) | Op::Compare(opcode) => {
                apply_binary(opcode, evaluate_arg(0), evaluate_arg(1))
            }
            Op::Logic(opcode) => {
                apply_binary(opcode, evaluate_arg(0).min(1), evaluate_arg(1).min(1))
            }
            Op::Select => evaluate_arg(if evaluate_arg(0) != 0 { 1 } else { 2 }),
            Op::Intrinsic("bitfieldInsert") => {
                let mask = ((1 << (evaluate_arg(1) & 15)) - 1) << 7;
                evaluate_arg(0) & !mask | self.inputs[0] << 7 & mask
            }
            Op::Intrinsic(name) if expr.args.len() == 1 => apply_unary(name, evaluate_arg(0)),
            Op::Intrinsic(name) => apply_binary(name, evaluate_arg(0), evaluate_arg(1)),
            // The operands have 12 bits, so the floating-point result equals that of integers.
            Op::Float(opcode) => match (opcode, evaluate_arg(0) & 0xfff, evaluate_arg(1) & 0xfff) {
                ("fcmp olt" | "fcmp ule", lhs, rhs) => lhs.min(rhs),
                ("fcmp oge", lhs, rhs) => lhs.max(rhs),
                ("fcmp une", lhs, _) => lhs,
                (_, lhs, rhs) => apply_binary(&opcode[1..], lhs, rhs),
            },
            Op::Table => get_constant(0, 4 * (evaluate_arg(0) % self.ast.array_len) + 1),
            Op::Load => get_lane_inputs(self.ast, evaluate_arg(0) % self.ast.get_lane_count())[0],
            Op::ReadArray(array) => self.read_element(array, evaluate_arg(0)),
            Op::Argument(..) | Op::BitCount(_) | Op::Conversion(_) => {
                unreachable!("GLSL has no narrow integers")
            }
        }
    }

    pub fn read_element(&self, array: ArrayKind, index: u32) -> u32 {
        let index = index % self.ast.get_glsl_array_len(array);
        let input = self.inputs[usize::from(array == ArrayKind::Pairs { is_second: true })];
        self.elements.get(&(array, index)).copied().unwrap_or(input.wrapping_add(7 * index))
    }
}

fn apply_unary(name: &str, value: u32) -> u32 {
    match name {
        "abs" => value.cast_signed().unsigned_abs(),
        "bitCount" => value.count_ones(),
        "bitfieldReverse" => value.reverse_bits(),
        "findLSB" if value != 0 => value.trailing_zeros(),
        _ => value.checked_ilog2().unwrap_or(u32::MAX),
    }
}

pub fn apply_binary(opcode: &str, lhs: u32, rhs: u32) -> u32 {
    let (signed_lhs, signed_rhs, divisor) = (lhs.cast_signed(), rhs.cast_signed(), rhs & !2 | 1);
    match opcode {
        "add" => lhs.wrapping_add(rhs),
        "sub" => lhs.wrapping_sub(rhs),
        "mul" => lhs.wrapping_mul(rhs),
        "udiv" => lhs / divisor,
        "urem" => lhs % divisor,
        "sdiv" => (signed_lhs / divisor.cast_signed()).cast_unsigned(),
        "and" => lhs & rhs,
        "or" => lhs | rhs,
        "xor" => lhs ^ rhs,
        "shl" => lhs.wrapping_shl(rhs),
        "lshr" => lhs.wrapping_shr(rhs),
        "ashr" => signed_lhs.wrapping_shr(rhs).cast_unsigned(),
        "umin" => lhs.min(rhs),
        "umax" => lhs.max(rhs),
        "smin" => signed_lhs.min(signed_rhs).cast_unsigned(),
        "smax" => signed_lhs.max(signed_rhs).cast_unsigned(),
        "bitfieldExtract" => lhs >> (rhs & 15) & 0x1ff,
        "eq" => (lhs == rhs).into(),
        "ne" => (lhs != rhs).into(),
        _ => {
            let ordering =
                if opcode.starts_with('s') { signed_lhs.cmp(&signed_rhs) } else { lhs.cmp(&rhs) };
            u32::from(match &opcode[1..] {
                "lt" => ordering.is_lt(),
                "le" => ordering.is_le(),
                "gt" => ordering.is_gt(),
                "ge" => ordering.is_ge(),
                _ => unreachable!("GLSL programs have no {opcode}"),
            })
        }
    }
}
