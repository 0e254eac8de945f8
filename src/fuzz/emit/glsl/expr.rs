//! Emits expressions. An operand is parenthesised unless it is atomic.

use super::{Emitter, get_array_name, get_variable_name};
use crate::fuzz::ast::{ArrayKind, Expr, Op};

pub fn format_literal(value: u32) -> String {
    if value < 1024 { format!("{value}u") } else { format!("{value:#x}u") }
}

pub fn get_operator(opcode: &str) -> &'static str {
    match opcode {
        "add" | "fadd" => "+",
        "sub" | "fsub" => "-",
        "mul" | "fmul" => "*",
        "udiv" | "sdiv" => "/",
        "urem" => "%",
        "and" => "&",
        "or" => "|",
        "xor" => "^",
        "shl" => "<<",
        "lshr" | "ashr" => ">>",
        "eq" => "==",
        "ne" | "fcmp une" => "!=",
        "ult" | "slt" | "fcmp olt" => "<",
        "ule" | "sle" | "fcmp ule" => "<=",
        "ugt" | "sgt" => ">",
        "uge" | "sge" | "fcmp oge" => ">=",
        _ => unreachable!("GLSL programs have no {opcode}"),
    }
}

impl Emitter<'_> {
    /// Returns `expr` as a `uint`, without enclosing parentheses.
    pub fn format_expr(&self, expr: &Expr) -> String {
        let args = expr.args.as_slice();
        match expr.op {
            Op::Literal(value) => format_literal(value),
            Op::Variable(index) => get_variable_name(index).into(),
            Op::Input => "v.x".into(),
            Op::Lane => "v.y".into(),
            Op::Uniform => "u".into(),
            Op::LoopCounter => self.find_loop_counter().unwrap_or("v.y").into(),
            Op::Constant { buffer, word } => {
                format!("k{buffer}[{}].{}", word / 4, ['x', 'y', 'z', 'w'][word as usize % 4])
            }
            Op::Binary(opcode, _) => self.format_binary(opcode, &args[0], &args[1]),
            Op::Compare(_) | Op::Logic(_) => format!("uint({})", self.format_condition(expr)),
            Op::Select => {
                let [if_true, if_false] = [1, 2].map(|index| self.format_operand(&args[index]));
                format!("{} ? {if_true} : {if_false}", self.format_condition(&args[0]))
            }
            Op::Intrinsic(name) => self.format_intrinsic(name, args),
            Op::Float(opcode) => {
                let [lhs, rhs] = [0, 1].map(|index| self.format_masked_expr(&args[index], 0xfff));
                let (lhs, rhs) = (format!("float({lhs})"), format!("float(int({rhs}))"));
                let result = format!("{lhs} {} {rhs}", get_operator(opcode));
                match opcode {
                    "fmul" => format!("uint({result})"),
                    "fadd" | "fsub" => format!("uint(int({result}))"),
                    _ => format!("uint({result} ? {lhs} : {rhs})"),
                }
            }
            Op::Table => {
                format!("k0[{}].y", self.format_masked_expr(&args[0], self.ast.array_len - 1))
            }
            Op::Load => format!(
                "inputs[{}]",
                self.format_masked_expr(&args[0], self.ast.get_lane_count() - 1)
            ),
            Op::ReadArray(array) => self.format_element(array, &args[0]),
            Op::Argument(..) | Op::BitCount(_) | Op::Conversion(_) => {
                unreachable!("GLSL has no narrow integers")
            }
        }
    }

    pub fn format_operand(&self, expr: &Expr) -> String {
        match expr.op {
            Op::Binary("ashr" | "sdiv", _) => self.format_expr(expr),
            Op::Binary(..) | Op::Select => format!("({})", self.format_expr(expr)),
            _ => self.format_expr(expr),
        }
    }

    /// Returns `expr` as a `bool`.
    pub fn format_condition(&self, expr: &Expr) -> String {
        match (expr.op, expr.args.as_slice()) {
            (Op::Compare(predicate), [lhs, rhs]) if predicate.starts_with('s') => {
                format!(
                    "int({}) {} int({})",
                    self.format_expr(lhs),
                    get_operator(predicate),
                    self.format_expr(rhs)
                )
            }
            (Op::Compare(predicate), [lhs, rhs]) => {
                format!(
                    "{} {} {}",
                    self.format_operand(lhs),
                    get_operator(predicate),
                    self.format_operand(rhs)
                )
            }
            (Op::Logic(opcode), [lhs, rhs]) => {
                format!(
                    "({} {} {})",
                    self.format_condition(lhs),
                    get_operator(opcode).repeat(2),
                    self.format_condition(rhs)
                )
            }
            (Op::Literal(value), _) => (value != 0).to_string(),
            _ => format!("{} != 0u", self.format_operand(expr)),
        }
    }

    /// Returns `expr & mask`, without enclosing parentheses. A literal is folded.
    pub fn format_masked_expr(&self, expr: &Expr, mask: u32) -> String {
        match expr.op {
            Op::Literal(value) => format_literal(value & mask),
            _ => format!("{} & {}", self.format_operand(expr), format_literal(mask)),
        }
    }

    pub fn format_masked_operand(&self, expr: &Expr, mask: u32) -> String {
        let text = self.format_masked_expr(expr, mask);
        if matches!(expr.op, Op::Literal(_)) { text } else { format!("({text})") }
    }

    pub fn format_element(&self, array: ArrayKind, index: &Expr) -> String {
        let (name, mask) = (get_array_name(array), self.ast.get_glsl_array_len(array) - 1);
        match array {
            ArrayKind::Local => format!(
                "{name}[{} * {}u + v.y]",
                self.format_masked_operand(index, mask),
                self.ast.get_lane_count()
            ),
            ArrayKind::Pairs { is_second } => format!(
                "{name}[{}].{}",
                self.format_masked_expr(index, mask),
                if is_second { 'y' } else { 'x' }
            ),
            _ => format!("{name}[{}]", self.format_masked_expr(index, mask)),
        }
    }

    /// Returns the second operand of `opcode`, restricted to the values for which it is defined.
    pub fn format_second_operand(&self, opcode: &str, expr: &Expr) -> String {
        match (opcode, expr.op) {
            ("shl" | "lshr" | "ashr", _) => self.format_masked_operand(expr, 31),
            ("udiv" | "urem" | "sdiv", Op::Literal(value)) => format_literal(value & !2 | 1),
            ("udiv" | "urem" | "sdiv", _) => format!("({} & ~2u | 1u)", self.format_operand(expr)),
            _ => self.format_operand(expr),
        }
    }

    fn format_binary(&self, opcode: &str, lhs: &Expr, rhs: &Expr) -> String {
        let rhs = self.format_second_operand(opcode, rhs);
        match opcode {
            "ashr" => format!("uint(int({}) >> {rhs})", self.format_expr(lhs)),
            "sdiv" => format!("uint(int({}) / int({rhs}))", self.format_expr(lhs)),
            _ => format!("{} {} {rhs}", self.format_operand(lhs), get_operator(opcode)),
        }
    }

    fn format_intrinsic(&self, name: &str, args: &[Expr]) -> String {
        let x = self.format_expr(&args[0]);
        let format_second = || self.format_expr(&args[1]);
        match name {
            "abs" => format!("uint(abs(int({x})))"),
            "bitCount" | "findLSB" | "findMSB" => format!("uint({name}({x}))"),
            "bitfieldReverse" => format!("{name}({x})"),
            "umin" | "umax" => format!("{}({x}, {})", &name[1..], format_second()),
            "smin" | "smax" => format!("uint({}(int({x}), int({})))", &name[1..], format_second()),
            "bitfieldExtract" => {
                format!("{name}({x}, int({}), 9)", self.format_masked_expr(&args[1], 15))
            }
            "bitfieldInsert" => {
                format!("{name}({x}, v.x, 7, int({}))", self.format_masked_expr(&args[1], 15))
            }
            _ => unreachable!("GLSL programs have no {name}"),
        }
    }
}
