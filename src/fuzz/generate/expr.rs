//! Generates random expressions.

use rand::RngExt;

use super::{GenerateFn, Generator, glsl};
use crate::fuzz::Feature;
use crate::fuzz::ast::{ArrayKind, CONSTANT_BUFFER_WORDS, Expr, Op};

impl Generator {
    pub fn generate_literal(&mut self) -> Expr {
        // The ISA has inline constants for 0, 1, -1 and the floats 1.0 and 0.5.
        let edge_values =
            [0, 1, u32::MAX, 0x3f80_0000, 0x3f00_0000, 1 << 31, 0xff, 0xffff, 0xff_ffff];
        let choices = [
            self.choose_uniform(&edge_values),
            self.rng.random_range(2..64),
            self.rng.random(),
            self.rng.random(),
        ];
        Expr::from_literal(self.choose_uniform(&choices))
    }

    /// Generates an odd literal. Multiplication by an odd number is invertible, so it loses no
    /// bits.
    pub fn generate_odd_literal(&mut self) -> Expr {
        Expr::from_literal(self.rng.random::<u32>() | 1)
    }

    pub fn generate_leaf(&mut self) -> Expr {
        let generate = self.choose_weighted::<GenerateFn<Expr>>(&[
            (5, true, |generator| Expr::from_variable(generator.choose_variable())),
            (4, true, Self::generate_literal),
            (2, true, |generator| {
                generator.choose_uniform(&[Op::Input, Op::Lane, Op::Uniform]).with_args([])
            }),
            (1, !self.nesting.loops.is_empty(), |_| Op::LoopCounter.with_args([])),
            (4, self.is_enabled(Feature::Constants), |generator| {
                // In a kernel, constant buffer 0 holds the arguments.
                let buffer = generator.rng.random_range(u32::from(!generator.is_shader)..4);
                Op::Constant { buffer, word: generator.rng.random_range(0..CONSTANT_BUFFER_WORDS) }
                    .with_args([])
            }),
            (8, self.is_enabled(Feature::NarrowArguments), Self::generate_argument),
        ]);
        generate(self)
    }

    /// Generates a leaf that differs from `other`, because LLVM folds most operations whose two
    /// operands are equal.
    pub fn generate_distinct_leaf(&mut self, other: &Expr) -> Expr {
        Some(self.generate_leaf())
            .filter(|leaf| leaf != other)
            .unwrap_or_else(|| self.generate_literal())
    }

    /// Generates an expression whose low bits differ between lanes.
    pub fn generate_divergent_expr(&mut self) -> Expr {
        let variable = Expr::from_variable(self.choose_variable());
        if self.rng.random() || !self.is_enabled(Feature::Shifts) {
            variable
        } else {
            variable.apply_binary("lshr", Expr::from_literal(self.rng.random_range(1..24)))
        }
    }

    pub fn generate_array_read(&mut self, array: ArrayKind) -> Expr {
        Op::ReadArray(array).with_args([if self.rng.random() {
            self.generate_divergent_expr()
        } else {
            self.generate_literal()
        }])
    }

    /// Generates an expression with `depth` levels of operations.
    pub fn generate_expr(&mut self, depth: u32) -> Expr {
        if depth == 0 {
            return self.generate_leaf();
        }
        if self.is_enabled(Feature::BitCounts) && self.rng.random() {
            return self.generate_bit_count(depth);
        }
        if self.is_enabled(Feature::FloatConversions) && self.rng.random() {
            return self.generate_conversion(depth);
        }
        let opcodes = ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"];
        let opcode = self.choose_uniform(if self.is_enabled(Feature::Shifts) {
            &opcodes
        } else {
            &opcodes[..6]
        });
        let float_opcodes =
            ["fadd", "fsub", "fmul", "fcmp olt", "fcmp oge", "fcmp une", "fcmp ule"];
        let (unary_intrinsics, other_intrinsics) = match self.is_glsl {
            true => (glsl::UNARY_INTRINSICS, glsl::BINARY_INTRINSICS),
            false => (
                ["ctpop", "bswap", "ctlz", "cttz", "abs"],
                ["umin", "umax", "smin", "smax", "fshl", "fshr"],
            ),
        };
        // GLSL does not define the remainder of a negative number.
        let divisions = &["udiv", "urem", "sdiv", "srem"][..if self.is_glsl { 3 } else { 4 }];
        let choices = [
            (8, true, Op::Binary(opcode, 32)),
            (2, self.is_enabled(Feature::Selects), Op::Select),
            (1, self.is_enabled(Feature::Selects), Op::Compare("")),
            (2, self.is_enabled(Feature::Loads), Op::Load),
            (5, !self.arrays.is_empty(), Op::ReadArray(self.choose_array())),
            (8, self.is_enabled(Feature::Division), Op::Binary(self.choose_uniform(divisions), 32)),
            (
                16,
                self.is_enabled(Feature::Narrow),
                Op::Binary(opcode, self.choose_uniform(&[8, 16])),
            ),
            (12, self.is_enabled(Feature::Floats), Op::Float(self.choose_uniform(&float_opcodes))),
            (8, self.is_enabled(Feature::Tables), Op::Table),
            (12, self.is_enabled(Feature::Wide), Op::Binary(opcode, 64)),
            (
                8,
                self.is_enabled(Feature::Intrinsics),
                Op::Intrinsic(self.choose_uniform(&unary_intrinsics)),
            ),
            (
                8,
                self.is_enabled(Feature::Intrinsics),
                Op::Intrinsic(self.choose_uniform(&other_intrinsics)),
            ),
        ];
        let lhs = self.generate_operand(depth);
        let rhs = self.generate_distinct_leaf(&lhs);
        match self.choose_weighted(&choices) {
            Op::Compare(_) => self.generate_comparison(lhs),
            Op::Select => Op::Select.with_args([self.generate_condition(), lhs, rhs]),
            Op::ReadArray(array) => self.generate_array_read(array),
            op @ (Op::Load | Op::Table) => op.with_args([lhs]),
            op @ Op::Intrinsic(name) if unary_intrinsics.contains(&name) => op.with_args([lhs]),
            op @ Op::Intrinsic("fshl" | "fshr") => op.with_args([lhs, self.generate_leaf(), rhs]),
            op => op.with_args([lhs, rhs]),
        }
    }

    /// Generates the first operand of an expression with `depth` levels. It is never a literal.
    pub fn generate_operand(&mut self, depth: u32) -> Expr {
        if depth > 1 {
            self.generate_expr(depth - 1)
        } else {
            Expr::from_variable(self.choose_variable())
        }
    }

    fn generate_comparison(&mut self, lhs: Expr) -> Expr {
        let predicate =
            self.choose_uniform(&["ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]);
        let rhs = if self.rng.random() {
            self.generate_distinct_leaf(&lhs)
        } else {
            Expr::from_literal(self.rng.random())
        };
        Op::Compare(predicate).with_args([lhs, rhs])
    }

    /// Generates a comparison of `variable & (mask << shift)` with zero, for a random variable and
    /// shift.
    fn generate_bit_test(&mut self, predicate: &'static str, mask: u32) -> Expr {
        let mask = Expr::from_literal(mask << self.rng.random_range(0..28));
        Op::Compare(predicate).with_args([
            Expr::from_variable(self.choose_variable()).apply_binary("and", mask),
            Expr::from_literal(0),
        ])
    }

    /// Generates a condition that is true in most lanes, so that some lanes reach the innermost of
    /// many nested statements.
    pub fn generate_likely_condition(&mut self) -> Expr {
        self.generate_bit_test("ne", 7)
    }

    pub fn generate_condition(&mut self) -> Expr {
        let generate = self.choose_weighted::<GenerateFn<Expr>>(&[
            (6, true, |generator| {
                let (predicate, mask) =
                    generator.choose_uniform(&[("eq", 1), ("ne", 1), ("eq", 3), ("ne", 3)]);
                generator.generate_bit_test(predicate, mask)
            }),
            (5, true, |generator| {
                let lhs = Expr::from_variable(generator.choose_variable());
                generator.generate_comparison(lhs)
            }),
            (1, true, |generator| generator.generate_comparison(Op::Uniform.with_args([]))),
            (1, true, |generator| {
                Op::Logic(generator.choose_uniform(&["and", "or"])).with_args([
                    generator.generate_likely_condition(),
                    generator.generate_condition(),
                ])
            }),
            (2, self.is_enabled(Feature::NarrowArguments), Self::generate_argument),
            (3, self.is_glsl, Self::generate_uniform_condition),
        ]);
        generate(self)
    }
}
