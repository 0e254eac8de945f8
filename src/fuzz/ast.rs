//! The abstract syntax tree of a generated program.
//!
//! Every AST is a valid program, so the reducer may delete or replace any node. To guarantee this,
//! the emitter masks each index, shift count and divisor, bounds each loop with a decrementing
//! counter, and omits a jump that has no target. Gotos only jump forward.

use std::collections::BTreeSet;

use super::Feature;
use super::mixed_width::{BitCount, Conversion, Extension, Parameter};
use crate::program::Stage;

/// The number of 32-bit variables in a program. Each is initialised to the lane's input.
pub const VARIABLE_COUNT: u8 = 4;

/// The number of rows in a kernel's output buffer. A row has one word for each work-item, and row 0
/// holds the function's result.
pub const OUTPUT_ROW_COUNT: u32 = 4;
/// The number of words in each constant buffer.
pub const CONSTANT_BUFFER_WORDS: u32 = 512;
/// The value of the scalar argument of every kernel, and of the uniform of every GLSL program.
pub const UNIFORM_VALUE: u32 = 0x5bd1_e995;
/// The number of lanes in a launch that does not use local memory.
const DEFAULT_LANE_COUNT: u32 = 64;
/// The number of work-items in a launch that uses local memory: two wavefronts on the widest chips.
const LOCAL_MEMORY_LANE_COUNT: u32 = 128;

/// The language in which a program is emitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// LLVM IR.
    #[default]
    Ir,
    /// GLSL, in a `.shader_test` file.
    Glsl,
}

/// The AST of one kernel or shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ast {
    pub language: Language,
    pub stage: Stage,
    /// Whether a tessellation shader is the control shader, rather than the evaluation shader.
    pub is_control: bool,
    /// The number of elements in each array. It is a power of two.
    pub array_len: u32,
    /// The root statement, of kind [`StmtKind::Function`].
    pub root: Stmt,
}

/// A statement. `kind` determines the meaning of `args` and `bodies`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub args: Vec<Expr>,
    pub bodies: Vec<Vec<Stmt>>,
}

/// The kind of a [`Stmt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StmtKind {
    /// Executes the body, then writes `args[0]` to the output.
    Function,
    /// Assigns `args[0]` to the variable with this index.
    Assign(u8),
    /// Stores the low `bits` bits of `args[0]` to the lane's word in row `row` of the output
    /// buffer.
    Store { row: u32, bits: u32 },
    /// Stores `args[1]` to the array element at index `args[0]`.
    WriteArray(ArrayKind),
    /// Executes the first body if `args[0]` is true, and otherwise the optional second body.
    If,
    /// Executes the body at index `args[0]`, or the last body by default. Body `n` falls through to
    /// the next if bit `n` of `fallthrough_mask` is set.
    Switch { fallthrough_mask: u8 },
    /// Executes the body `args[0] & mask` times, plus once more if `is_pre_test` is `false`.
    Loop { is_pre_test: bool, mask: u32 },
    /// A GLSL `for` loop that counts up from 0 to `args[0] & mask`, which it evaluates before each
    /// iteration.
    CountedLoop { mask: u32 },
    /// A GLSL loop that needs no initialisation. Each test increments its counter, and ends the loop if
    /// the counter has no bit of `mask` or if `args[0]` is false.
    CyclicLoop { is_pre_test: bool, mask: u32 },
    /// Executes the body as a GLSL function that returns `args[0]`, and assigns the result to the
    /// variable with this index.
    Call(u8),
    /// Applies `opcode` to a swizzle of the GLSL vector and to `args[0]`, `args[1]` and the two inputs,
    /// and assigns the components in `write_mask`. `swizzle` has two bits for each component.
    UpdateVector { opcode: &'static str, swizzle: u8, write_mask: u8 },
    /// If `args[0]` is true, executes the body and jumps to the target. For a return, `args[1]` is
    /// the result.
    Jump(JumpTarget),
    /// The target of the gotos with this label.
    Label(u8),
    /// Exchanges values between work-items through local memory. Each work-item stores `args[1]` to
    /// its own word. Without `atomic`, `variable` receives the word of work-item `args[0]`. With
    /// `atomic`, each work-item applies that operation to the word of work-item `args[0]`, and
    /// `variable` receives the work-item's own word.
    ///
    /// The statement contains barriers, so it is never nested in control flow.
    Exchange { variable: u8, atomic: Option<&'static str> },
    /// Adds a barrier after the kernel's last store.
    FinalBarrier,
    /// Kills the pixel if `args[0]` is true.
    Kill,
    /// Runs an idiom's loop on `args[0]`, and assigns the iteration count to the variable with this
    /// index.
    Idiom(u8, LoopIdiom),
}

/// The destination of a [`StmtKind::Jump`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JumpTarget {
    /// The end of the innermost loop, or in GLSL of the innermost loop or switch.
    Break,
    Continue,
    Return,
    /// A label whose enclosing loops all enclose the jump too.
    Goto(u8),
    /// A label inside a loop that does not enclose the jump.
    EnterLoop(u8),
}

/// The storage of a per-lane array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArrayKind {
    /// Private memory. The accesses are volatile, so that LLVM keeps the array in memory.
    Private,
    /// Private memory that LLVM may promote to a vector or to local memory.
    Promotable,
    /// A GLSL array that is 16 times as long, which can exceed the registers.
    Large,
    /// One component of a GLSL array of two-component vectors.
    Pairs { is_second: bool },
    /// A vector value.
    Vector,
    /// Local memory (LDS).
    Local,
}

/// A loop pattern that LLVM's `loop-idiom` pass recognises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum LoopIdiom {
    PopulationCount,
    ShiftRightUntilZero,
    ShiftLeftUntilZero,
    ShiftUntilLessThan,
}

/// A 32-bit expression. As a condition, it is true if it is nonzero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
}

/// The operation of an [`Expr`]. Each string is an LLVM opcode, predicate or intrinsic name, or the name of a GLSL function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Literal(u32),
    Variable(u8),
    /// A random word for each lane.
    Input,
    /// The local ID in a kernel, or a second random word in a shader.
    Lane,
    /// A scalar argument in a kernel, or a constant in a shader.
    Uniform,
    /// The counter of the innermost loop.
    LoopCounter,
    /// A word of a constant buffer.
    Constant {
        buffer: u32,
        word: u32,
    },
    /// A binary integer instruction and its operand width in bits.
    Binary(&'static str, u32),
    Compare(&'static str),
    /// `and` or `or` of two conditions.
    Logic(&'static str),
    Select,
    Intrinsic(&'static str),
    /// A floating-point instruction or comparison on small integers that are converted to floats.
    Float(&'static str),
    /// The element of a constant table at index `args[0]`.
    Table,
    /// The input word of lane `args[0]`.
    Load,
    /// The array element at index `args[0]`.
    ReadArray(ArrayKind),
    /// A narrow kernel argument, extended to 32 bits.
    Argument(Parameter, Extension),
    /// A bit count of `args[0]`. With a zero test, `args[1]` is the result for a zero operand.
    BitCount(BitCount),
    /// Converts a float, built from the low bits of `args[0]`, to a narrow integer.
    Conversion(Conversion),
}

impl Op {
    pub fn with_args<const N: usize>(self, args: [Expr; N]) -> Expr {
        Expr { op: self, args: args.into() }
    }

    fn get_special_feature(self) -> Option<Feature> {
        match self {
            Self::Binary("udiv" | "urem" | "sdiv" | "srem", _) => Some(Feature::Division),
            Self::Binary(_, 8 | 16) => Some(Feature::Narrow),
            Self::Binary(_, 64) => Some(Feature::Wide),
            Self::Intrinsic(_) => Some(Feature::Intrinsics),
            Self::Float(_) => Some(Feature::Floats),
            Self::Table => Some(Feature::Tables),
            Self::ReadArray(array) => Some(array.get_feature()),
            Self::Argument(..) => Some(Feature::NarrowArguments),
            Self::BitCount(_) => Some(Feature::BitCounts),
            Self::Conversion(_) => Some(Feature::FloatConversions),
            _ => None,
        }
    }
}

impl ArrayKind {
    pub fn get_feature(self) -> Feature {
        match self {
            Self::Private | Self::Pairs { .. } => Feature::PrivateArrays,
            Self::Large => Feature::LargeArrays,
            Self::Promotable | Self::Vector => Feature::Vectors,
            Self::Local => Feature::LocalMemory,
        }
    }
}

impl StmtKind {
    pub fn with_args<const N: usize>(self, args: [Expr; N]) -> Stmt {
        self.with_bodies(args, Vec::new())
    }

    pub fn with_bodies<const N: usize>(self, args: [Expr; N], bodies: Vec<Vec<Stmt>>) -> Stmt {
        Stmt { kind: self, args: args.into(), bodies }
    }

    fn get_special_feature(self) -> Option<Feature> {
        match self {
            Self::Store { bits: 8 | 16, .. } => Some(Feature::Narrow),
            Self::WriteArray(array) => Some(array.get_feature()),
            Self::Jump(JumpTarget::Return) => Some(Feature::Returns),
            Self::Jump(JumpTarget::Goto(_)) => Some(Feature::Gotos),
            Self::Jump(JumpTarget::EnterLoop(_)) => Some(Feature::Irreducible),
            Self::Exchange { .. } => Some(Feature::LocalMemory),
            Self::FinalBarrier => Some(Feature::FinalBarrier),
            Self::Call(_) => Some(Feature::Functions),
            Self::UpdateVector { .. } => Some(Feature::Vectors),
            Self::Kill => Some(Feature::Kills),
            Self::Idiom(..) => Some(Feature::Idioms),
            _ => None,
        }
    }
}

impl Expr {
    pub fn from_literal(value: u32) -> Self {
        Op::Literal(value).with_args([])
    }

    pub fn from_variable(variable: u8) -> Self {
        Op::Variable(variable).with_args([])
    }

    /// Returns the 32-bit expression that applies `opcode` to `self` and `rhs`.
    pub fn apply_binary(self, opcode: &'static str, rhs: Self) -> Self {
        Op::Binary(opcode, 32).with_args([self, rhs])
    }

    /// Calls `visit` on this expression and its subexpressions, in pre-order.
    pub fn visit_exprs(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        visit(self);
        self.args.iter_mut().for_each(|arg| arg.visit_exprs(visit));
    }

    fn find_map_op<T>(&self, map_op: &impl Fn(Op) -> Option<T>) -> Option<T> {
        map_op(self.op).or_else(|| self.args.iter().find_map(|arg| arg.find_map_op(map_op)))
    }
}

impl Stmt {
    /// Calls `visit` on this statement and its nested statements, in pre-order.
    pub fn visit_stmts(&mut self, visit: &mut impl FnMut(&mut Stmt)) {
        visit(self);
        self.bodies.iter_mut().flatten().for_each(|stmt| stmt.visit_stmts(visit));
    }

    /// Calls `visit` on every expression in this statement and its nested statements.
    pub fn visit_exprs(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.visit_stmts(&mut |stmt| stmt.args.iter_mut().for_each(|arg| arg.visit_exprs(visit)));
    }

    /// Applies `map_kind` to each statement and `map_op` to each expression, in pre-order, and
    /// returns the first result that is `Some`.
    pub fn find_map_node<T>(
        &self,
        map_kind: &impl Fn(StmtKind) -> Option<T>,
        map_op: &impl Fn(Op) -> Option<T>,
    ) -> Option<T> {
        map_kind(self.kind)
            .or_else(|| self.args.iter().find_map(|arg| arg.find_map_op(map_op)))
            .or_else(|| {
                self.bodies.iter().flatten().find_map(|stmt| stmt.find_map_node(map_kind, map_op))
            })
    }
}

impl Ast {
    pub fn is_shader(&self) -> bool {
        self.stage != Stage::Compute
    }

    /// Returns the number of work-items, vertices or pixels with which the program is launched.
    pub fn get_lane_count(&self) -> u32 {
        let is_local =
            |feature: Option<Feature>| feature.filter(|&feature| feature == Feature::LocalMemory);
        let feature =
            self.root.find_map_node(&|kind| is_local(kind.get_special_feature()), &|op| {
                is_local(op.get_special_feature())
            });
        feature.map_or(DEFAULT_LANE_COUNT, |_| LOCAL_MEMORY_LANE_COUNT)
    }

    /// Returns the number of elements that `array` has in GLSL.
    pub fn get_glsl_array_len(&self, array: ArrayKind) -> u32 {
        match array {
            ArrayKind::Vector => 4,
            ArrayKind::Large => 16 * self.array_len,
            _ => self.array_len,
        }
    }

    /// Returns the special features that the program uses, in order. [`Feature::LongClauses`] has no
    /// node kind of its own, so it is never included.
    pub fn list_special_features(&self) -> Vec<Feature> {
        let (mut features, mut root) = (BTreeSet::new(), self.root.clone());
        root.visit_stmts(&mut |stmt| features.extend(stmt.kind.get_special_feature()));
        root.visit_exprs(&mut |expr| features.extend(expr.op.get_special_feature()));
        features.into_iter().collect()
    }

    /// Returns the kind of array that the program uses, if any.
    pub fn find_array_kind(&self) -> Option<ArrayKind> {
        let get_written_array =
            |kind| if let StmtKind::WriteArray(array) = kind { Some(array) } else { None };
        let get_read_array = |op| if let Op::ReadArray(array) = op { Some(array) } else { None };
        self.root.find_map_node(&get_written_array, &get_read_array)
    }

    /// Returns the distinct narrow parameters that the program reads, in the order of the kernel's
    /// signature.
    pub fn collect_parameters(&self) -> Vec<Parameter> {
        let mut parameters = BTreeSet::new();
        self.root.clone().visit_exprs(&mut |expr| {
            if let Op::Argument(parameter, _) = expr.op {
                parameters.insert(parameter);
            }
        });
        parameters.into_iter().collect()
    }

    /// Returns a copy in which each node that uses the special `feature` is replaced by an ordinary
    /// node with the same operands and bodies.
    pub fn strip_feature(&self, feature: Feature) -> Self {
        let sum_args = |args: Vec<Expr>| {
            args.into_iter().fold(Op::Lane.with_args([]), |sum, arg| sum.apply_binary("add", arg))
        };
        let build_assignment = |args| {
            StmtKind::Assign(0)
                .with_args([Expr::from_variable(0).apply_binary("xor", sum_args(args))])
        };
        let mut ast = self.clone();
        ast.root.visit_stmts(&mut |stmt| match stmt.kind {
            kind if kind.get_special_feature() != Some(feature) => {}
            StmtKind::Call(_) => {
                stmt.kind = StmtKind::If;
                stmt.args = vec![Expr::from_literal(1)];
            }
            StmtKind::Jump(_) => {
                stmt.kind = StmtKind::If;
                stmt.bodies[0].push(build_assignment(stmt.args.split_off(1)));
            }
            _ => *stmt = build_assignment(std::mem::take(&mut stmt.args)),
        });
        ast.root.visit_exprs(&mut |expr| {
            if expr.op.get_special_feature() == Some(feature) {
                *expr = sum_args(std::mem::take(&mut expr.args));
            }
        });
        ast
    }
}
