//! Wraps the operands and results of expressions in calls of the library.

use std::collections::BTreeSet;

use glsl_lang::ast::*;

/// The built-in functions whose result is inexact, with their relative and absolute errors as multiples
/// of the type's epsilon. The bounds are assumptions that cover both drivers.
const INEXACT_FUNCTIONS: [(&str, f32, f32); 5] = [
    (
        "sqrt inversesqrt length distance normalize dot cross mix fma reflect refract radians degrees",
        4.0,
        0.0,
    ),
    ("unpackUnorm2x16 unpackSnorm2x16 unpackUnorm4x8 unpackSnorm4x8", 4.0, 0.0),
    ("exp exp2 log log2", 64.0, 8.0),
    ("sin cos tan", 8.0, 32.0),
    ("asin acos atan sinh cosh tanh asinh acosh atanh", 64.0, 64.0),
];
/// The other built-in functions that round their operands or depend on their last bits.
const ROUNDING_FUNCTIONS: &str = "determinant inverse outerProduct matrixCompMult faceforward floor ceil fract trunc round roundEven step";
/// The built-in functions that the library replaces.
const REPLACED_FUNCTIONS: &str =
    "pow mod clamp smoothstep bitfieldExtract bitfieldInsert dFdx dFdy fwidth";
/// The error of a filtered texel, in epsilons, for weights with 8 fraction bits.
const FILTER_ERROR: f32 = 32768.0;
const COMPUTE_IDS: [&str; 4] =
    ["LocalInvocationID", "GlobalInvocationID", "WorkGroupID", "LocalInvocationIndex"];

pub struct ExpressionRewriter {
    /// The functions that the shader defines, which hide built-in ones.
    pub user_functions: BTreeSet<String>,
}

/// Returns a call of the library's function `name`.
pub fn call_library(name: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    call_function(&format!("r600emu_{name}"), arguments)
}

fn call_function(name: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    let function = FunIdentifierData::Expr(Box::new(
        ExprData::Variable(IdentifierData::from(name).into()).into(),
    ));
    ExprData::FunCall(function.into(), arguments.into_iter().collect()).into()
}

fn wrap_expr(name: &str, expr: &mut Expr, parameters: &[f32]) {
    let operand = std::mem::replace(expr, ExprData::BoolConst(false).into());
    let parameters = parameters.iter().map(|&value| ExprData::FloatConst(value).into());
    *expr = call_library(name, [operand].into_iter().chain(parameters));
}

fn contains_word(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// Returns whether evaluating the assignable `expr` twice has the same effect as evaluating it once.
fn is_repeatable(expr: &Expr) -> bool {
    match &**expr {
        ExprData::Variable(_) | ExprData::IntConst(_) | ExprData::UIntConst(_) => true,
        ExprData::Dot(base, _) => is_repeatable(base),
        ExprData::Bracket(left, right) | ExprData::Binary(_, left, right) => {
            is_repeatable(left) && is_repeatable(right)
        }
        _ => false,
    }
}

impl ExpressionRewriter {
    pub fn rewrite_expr(&self, expr: &mut Expr) {
        match &mut **expr {
            ExprData::Variable(name) => {
                if let Some(id) =
                    name.as_str().strip_prefix("gl_").filter(|id| COMPUTE_IDS.contains(id))
                {
                    *name = IdentifierData::from(format!("r600emu_{id}").as_str()).into();
                }
            }
            ExprData::Unary(_, operand)
            | ExprData::Dot(operand, _)
            | ExprData::PostInc(operand)
            | ExprData::PostDec(operand) => self.rewrite_expr(operand),
            ExprData::Comma(left, right) => {
                [left, right].into_iter().for_each(|operand| self.rewrite_expr(operand))
            }
            ExprData::Ternary(condition, left, right) => {
                [condition, left, right].into_iter().for_each(|operand| self.rewrite_expr(operand))
            }
            ExprData::Binary(op, left, right) => {
                let is_division = **op == BinaryOpData::Div;
                self.rewrite_expr(left);
                self.rewrite_expr(right);
                wrap_operands(op, left, right);
                if is_division {
                    wrap_expr("approximate", expr, &[4.0, 0.0]);
                }
            }
            ExprData::Assignment(target, op, value) => {
                if let Some(binary_op) = find_binary_op(op).filter(|_| is_repeatable(target)) {
                    **value =
                        ExprData::Binary(binary_op.into(), target.clone(), value.clone()).into();
                    *op = AssignmentOpData::Equal.into();
                }
                self.rewrite_expr(target);
                self.rewrite_expr(value);
            }
            ExprData::Bracket(array, index) => {
                let is_built_in = matches!(&***array, ExprData::Variable(name) if name.as_str().starts_with("gl_"));
                let length = FunIdentifierData::Expr(Box::new(
                    ExprData::Dot(array.clone(), IdentifierData::from("length").into()).into(),
                ));
                self.rewrite_expr(array);
                if !is_built_in {
                    self.rewrite_expr(index);
                    **index = call_library(
                        "index",
                        [(**index).clone(), ExprData::FunCall(length.into(), Vec::new()).into()],
                    );
                }
            }
            ExprData::FunCall(..) => self.rewrite_call(expr),
            _ => {}
        }
    }

    fn rewrite_call(&self, expr: &mut Expr) {
        let ExprData::FunCall(function, arguments) = &mut **expr else { return };
        let name = match &**function {
            FunIdentifierData::Expr(name) if let ExprData::Variable(name) = &***name => {
                name.as_str().to_owned()
            }
            FunIdentifierData::TypeSpecifier(specifier) => {
                super::variables::format_type(&specifier.ty)
            }
            FunIdentifierData::Expr(_) => return,
        };
        let name = if self.user_functions.contains(&name) { "" } else { name.as_str() };
        let is_lookup =
            ["texture", "shadow", "texelFetch"].iter().any(|prefix| name.starts_with(prefix));
        // A lookup's offset or component must remain a constant expression.
        let variable_count = if is_lookup && (name.contains("Offset") || name.contains("Gather")) {
            2
        } else {
            usize::MAX
        };
        arguments.iter_mut().take(variable_count).for_each(|argument| self.rewrite_expr(argument));
        let mut wrap_arguments = |wrapper, parameters: &[f32]| {
            arguments.iter_mut().for_each(|argument| wrap_expr(wrapper, argument, parameters))
        };
        match name {
            "int" | "ivec2" | "ivec3" | "ivec4" => wrap_arguments("to_int", &[]),
            "uint" | "uvec2" | "uvec3" | "uvec4" => wrap_arguments("to_uint", &[]),
            "packHalf2x16" => wrap_arguments("approximate", &[8192.0, 0.0]),
            "packUnorm2x16" | "packSnorm2x16" | "packUnorm4x8" | "packSnorm4x8" => {
                wrap_arguments("approximate", &[4.0, 0.0])
            }
            _ if contains_word(ROUNDING_FUNCTIONS, name) => wrap_arguments("round", &[]),
            _ if contains_word(REPLACED_FUNCTIONS, name) => {
                wrap_arguments("round", &[]);
                *expr = call_library(name, std::mem::take(arguments));
            }
            _ if let Some(&(_, relative, absolute)) =
                INEXACT_FUNCTIONS.iter().find(|(names, ..)| contains_word(names, name)) =>
            {
                match name {
                    "sin" | "cos" | "tan" => wrap_arguments("approximate", &[4.0, 16.0]),
                    // A sum of products can cancel, so its error is relative to the operands.
                    _ => wrap_arguments("approximate", &[3.0, 0.0]),
                }
                wrap_expr("approximate", expr, &[relative, absolute]);
            }
            "texelFetch" if let [sampler, position, level @ ..] = &mut arguments[..] => {
                let levels = level.iter().map(|_| ExprData::IntConst(0).into());
                *position = call_library(
                    "texel",
                    [
                        position.clone(),
                        call_function("textureSize", [sampler.clone()].into_iter().chain(levels)),
                    ],
                );
                level.iter_mut().for_each(|level| wrap_expr("level", level, &[]));
            }
            _ if is_lookup
                && !name.contains("Size")
                && let [_, position, ..] = &mut arguments[..] =>
            {
                wrap_expr("approximate", position, &[8.0, FILTER_ERROR / 16.0]);
                wrap_expr("approximate", expr, &[0.0, FILTER_ERROR]);
            }
            _ => {}
        }
    }
}

fn wrap_operands(op: &BinaryOp, left: &mut Expr, right: &mut Expr) {
    let (left_wrappers, right_wrappers): (&[_], &[_]) = match **op {
        BinaryOpData::Add | BinaryOpData::Sub | BinaryOpData::Mult => (&["round"], &["round"]),
        BinaryOpData::Div => (&["round"], &["round", "divisor"]),
        BinaryOpData::Mod => (&["natural"], &["natural", "divisor"]),
        BinaryOpData::LShift | BinaryOpData::RShift => (&[], &["shift"]),
        _ => return,
    };
    left_wrappers.iter().for_each(|name| wrap_expr(name, left, &[]));
    right_wrappers.iter().for_each(|name| wrap_expr(name, right, &[]));
}

fn find_binary_op(op: &AssignmentOp) -> Option<BinaryOpData> {
    Some(match **op {
        AssignmentOpData::Add => BinaryOpData::Add,
        AssignmentOpData::Sub => BinaryOpData::Sub,
        AssignmentOpData::Mult => BinaryOpData::Mult,
        AssignmentOpData::Div => BinaryOpData::Div,
        AssignmentOpData::Mod => BinaryOpData::Mod,
        AssignmentOpData::LShift => BinaryOpData::LShift,
        AssignmentOpData::RShift => BinaryOpData::RShift,
        _ => return None,
    })
}
