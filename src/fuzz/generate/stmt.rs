//! Generates random statements.

use rand::RngExt;
use strum::VariantArray;

use super::{EnclosingLoop, GenerateFn, Generator};
use crate::fuzz::Feature;
use crate::fuzz::ast::{Expr, JumpTarget, LoopIdiom, OUTPUT_ROW_COUNT, Op, Stmt, StmtKind};

/// The limit on the product of the iteration counts of nested loops. When it is reached, each
/// further nested loop has one iteration.
pub const MAX_ITERATIONS: u32 = 256;

impl Generator {
    /// Generates the root statement of a program.
    pub fn generate_function(&mut self) -> Stmt {
        let variable_count = self.variable_count;
        let initialize_variable = |variable| {
            StmtKind::Assign(variable).with_args([Op::Input
                .with_args([])
                .apply_binary("mul", self.generate_odd_literal())])
        };
        let mut body: Vec<_> = (1..variable_count).map(initialize_variable).collect();
        if self.is_enabled(Feature::FinalBarrier) {
            body.push(StmtKind::FinalBarrier.with_args([]));
        }
        if self.is_enabled(Feature::DeepNests) {
            let depth = self.rng.random_range(self.max_depth.min(3)..=self.max_depth);
            body.extend(self.generate_deep_nesting(depth));
        } else if self.is_glsl && self.is_enabled(Feature::Loops) && self.rng.random_ratio(1, 4) {
            let depth = self.rng.random_range(2..=3).min(self.max_depth);
            body.extend(self.generate_loop_nest(depth));
        } else {
            let max_size = if self.rng.random_ratio(1, 16) { 32 } else { 10 };
            let size = self.rng.random_range(3..=max_size);
            body.extend(self.generate_body(size));
        }
        body.extend(
            self.gotos
                .pending_labels
                .drain(..)
                .map(|(label, _)| StmtKind::Label(label).with_args([])),
        );
        StmtKind::Function.with_bodies([self.generate_result()], vec![body])
    }

    /// Generates the result expression, which depends on every variable and on some array elements.
    fn generate_result(&mut self) -> Expr {
        let mut terms: Vec<_> = (1..self.variable_count).map(Expr::from_variable).collect();
        for array in self.arrays.clone() {
            terms.extend((0..3).map(|_| self.generate_array_read(array)));
        }
        let opcodes = ["add", "xor"].into_iter().cycle();
        terms.into_iter().zip(opcodes).fold(Expr::from_variable(0), |result, (term, opcode)| {
            result.apply_binary(opcode, term)
        })
    }

    /// Generates approximately `size` statements, including nested statements.
    pub fn generate_body(&mut self, mut size: u32) -> Vec<Stmt> {
        let mut body = Vec::new();
        while size > 0 {
            let stmt_size = self.rng.random_range(1..=size);
            size -= stmt_size;
            body.extend(self.generate_label());
            let generate_inner = |generator: &mut Self| generator.generate_body(stmt_size - 1);
            match (stmt_size > 1)
                .then(|| self.generate_compound_stmt(stmt_size - 1, generate_inner))
                .flatten()
            {
                Some(stmt) => body.push(stmt),
                None => (0..stmt_size).for_each(|_| self.append_simple_stmt(&mut body)),
            }
        }
        body
    }

    /// Generates a chain of `depth` nested compound statements.
    fn generate_deep_nesting(&mut self, depth: u32) -> Vec<Stmt> {
        let mut body = vec![self.generate_assignment()];
        if depth > 0 {
            body.extend(
                self.generate_compound_stmt(0, |generator| {
                    generator.generate_deep_nesting(depth - 1)
                }),
            );
            if self.rng.random_ratio(1, 3) {
                self.append_simple_stmt(&mut body);
            }
        }
        body
    }

    /// Generates an if, loop, switch or call around the statements that `generate_inner` returns. Returns
    /// `None` if all are disabled or the nesting depth is at its maximum.
    ///
    /// `size` is the approximate number of inner statements, or 0 for a level of deep nesting.
    pub fn generate_compound_stmt(
        &mut self,
        size: u32,
        generate_inner: impl FnOnce(&mut Self) -> Vec<Stmt>,
    ) -> Option<Stmt> {
        let loop_weight = if self.is_enabled(Feature::DeepNests) { 1 } else { 4 };
        let kinds = [
            (6, Feature::Ifs),
            (loop_weight, Feature::Loops),
            (1, Feature::Switches),
            (4, Feature::Functions),
        ];
        let kinds = kinds.map(|(weight, feature)| (weight, self.is_enabled(feature), feature));
        if self.nesting.depth >= self.max_depth
            || kinds.iter().all(|&(_, is_enabled, _)| !is_enabled)
        {
            return None;
        }
        let outer_nesting = self.nesting.clone();
        self.nesting.depth += 1;
        let stmt = match self.choose_weighted(&kinds) {
            Feature::Loops => self.generate_loop(generate_inner),
            Feature::Functions => self.generate_call(generate_inner),
            Feature::Switches => self.generate_switch(generate_inner),
            _ => {
                let condition = if size == 0 {
                    self.generate_likely_condition()
                } else {
                    self.generate_condition()
                };
                let mut arms = vec![generate_inner(self)];
                if self.is_enabled(Feature::Elses) && self.rng.random() {
                    arms.push(self.generate_body(1 + size / 3));
                    if self.is_glsl && size > 0 && self.rng.random() {
                        arms.reverse();
                    }
                }
                StmtKind::If.with_bodies([condition], arms)
            }
        };
        self.nesting = outer_nesting;
        Some(stmt)
    }

    pub fn generate_loop(&mut self, generate_inner: impl FnOnce(&mut Self) -> Vec<Stmt>) -> Stmt {
        let outer_iterations: u32 =
            self.nesting.loops.iter().map(|outer| outer.max_iterations).product();
        let mask =
            self.choose_uniform(&[1, 3, 3, 7]).min((MAX_ITERATIONS / outer_iterations).max(1) - 1);
        let is_pre_test = mask > 0 && self.rng.random();
        let trip_count = if self.rng.random_ratio(1, 5) {
            self.generate_leaf()
        } else {
            self.generate_divergent_expr()
        };
        let (kind, operand) = match self.is_glsl {
            true => self.choose_glsl_loop(is_pre_test, mask, trip_count),
            false => (StmtKind::Loop { is_pre_test, mask }, trip_count),
        };
        self.nesting.loops.push(EnclosingLoop { id: self.rng.random(), max_iterations: mask + 1 });
        let mut body = generate_inner(self);
        body.extend(self.generate_label());
        kind.with_bodies([operand], vec![body])
    }

    fn generate_switch(&mut self, generate_inner: impl FnOnce(&mut Self) -> Vec<Stmt>) -> Stmt {
        let selector = self.generate_divergent_expr();
        let mut bodies: Vec<_> =
            (0..self.rng.random_range(2..=3)).map(|_| self.generate_body(1)).collect();
        bodies.push(generate_inner(self));
        let fallthrough_mask = self.rng.random::<u8>() & self.rng.random::<u8>();
        StmtKind::Switch { fallthrough_mask }.with_bodies([selector], bodies)
    }

    /// Randomly defines the label of an earlier goto here, or returns `None`. The goto must enter a
    /// loop if [`Feature::Irreducible`] is enabled, and must not enter one otherwise.
    fn generate_label(&mut self) -> Option<Stmt> {
        let must_enter_loop = self.is_enabled(Feature::Irreducible);
        let is_eligible =
            |(_, loops): &(u8, Vec<_>)| loops.starts_with(&self.nesting.loops) != must_enter_loop;
        let index = self
            .gotos
            .pending_labels
            .iter()
            .position(is_eligible)
            .filter(|_| self.rng.random_bool(0.6))?;
        Some(StmtKind::Label(self.gotos.pending_labels.remove(index).0).with_args([]))
    }

    /// Appends one statement, or one long clause, to `body`. It generates no if, loop or switch.
    pub fn append_simple_stmt(&mut self, body: &mut Vec<Stmt>) {
        let is_in_loop = !self.nesting.loops.is_empty();
        let is_nested = self.nesting.depth > 0;
        if self.is_enabled(Feature::LongClauses) && self.rng.random_ratio(1, 3) {
            return body.extend(self.generate_long_clause());
        }
        let generate = self.choose_weighted::<GenerateFn<Stmt>>(&[
            (8, true, Self::generate_assignment),
            (2, self.is_enabled(Feature::Stores), Self::generate_store),
            (3, self.is_enabled(Feature::Breaks) && is_in_loop, |generator| {
                generator.generate_jump(JumpTarget::Break)
            }),
            (3, self.is_enabled(Feature::Continues) && is_in_loop, |generator| {
                generator.generate_jump(JumpTarget::Continue)
            }),
            (4, self.is_enabled(Feature::Returns), |generator| {
                generator.generate_jump(JumpTarget::Return)
            }),
            (5, self.is_enabled(Feature::Gotos), |generator| {
                generator.generate_goto(JumpTarget::Goto)
            }),
            (8, self.is_enabled(Feature::Irreducible), |generator| {
                generator.generate_goto(JumpTarget::EnterLoop)
            }),
            (8, !self.arrays.is_empty(), Self::generate_array_write),
            (8, self.is_glsl && self.is_enabled(Feature::Vectors), Self::generate_vector_update),
            (10, self.is_enabled(Feature::LocalMemory) && !is_nested, Self::generate_exchange),
            (4, self.is_enabled(Feature::Kills), Self::generate_kill),
            (6, self.is_enabled(Feature::Idioms), |generator| {
                StmtKind::Idiom(
                    generator.choose_variable(),
                    generator.choose_uniform(LoopIdiom::VARIANTS),
                )
                .with_args([generator.generate_divergent_expr()])
            }),
        ]);
        body.push(generate(self));
    }

    /// Generates an assignment that depends on the variable's old value, so that an earlier wrong
    /// value propagates to the result.
    fn generate_assignment(&mut self) -> Stmt {
        let variable = self.choose_variable();
        let old_value = Expr::from_variable(variable);
        let operand = match self.choose_uniform(&[0, 1, 1, 2]) {
            0 => self.generate_distinct_leaf(&old_value),
            depth => self.generate_expr(depth),
        };
        let new_value = match operand.op {
            Op::Binary("add" | "sub" | "xor", 32) if operand.args.contains(&old_value) => operand,
            _ => old_value.apply_binary(self.choose_uniform(&["add", "sub", "xor"]), operand),
        };
        StmtKind::Assign(variable).with_args([new_value])
    }

    /// Generates a long sequence of arithmetic assignments, at most once per program.
    fn generate_long_clause(&mut self) -> Vec<Stmt> {
        self.features = self.features.with_disabled(Feature::LongClauses);
        let opcode = self.choose_uniform(&["mul", "mul", "add", "sub"]);
        let generate_operand = self.choose_uniform::<GenerateFn<Expr>>(&[
            Self::generate_leaf,
            Self::generate_literal,
            |_| Op::Uniform.with_args([]),
        ]);
        let indices = 0..self.rng.random_range(10..=40);
        let generate_stmt = |_| {
            let variable = self.choose_variable();
            let value = Expr::from_variable(variable)
                .apply_binary(opcode, self.generate_odd_literal())
                .apply_binary("xor", generate_operand(self));
            StmtKind::Assign(variable).with_args([value])
        };
        indices.map(generate_stmt).collect()
    }

    fn generate_store(&mut self) -> Stmt {
        let bits =
            if self.is_enabled(Feature::Narrow) { self.choose_uniform(&[8, 16, 32]) } else { 32 };
        StmtKind::Store { row: self.rng.random_range(1..OUTPUT_ROW_COUNT), bits }
            .with_args([self.generate_divergent_expr()])
    }

    fn generate_jump(&mut self, target: JumpTarget) -> Stmt {
        let condition = self.generate_condition();
        let body = if self.rng.random() { vec![self.generate_assignment()] } else { Vec::new() };
        let mut stmt = StmtKind::Jump(target).with_bodies([condition], vec![body]);
        if target == JumpTarget::Return {
            stmt.args.push(self.generate_expr(1));
        }
        stmt
    }

    fn generate_goto(&mut self, to_target: fn(u8) -> JumpTarget) -> Stmt {
        let label = self.gotos.next_label;
        self.gotos.next_label += 1;
        self.gotos.pending_labels.push((label, self.nesting.loops.clone()));
        self.generate_jump(to_target(label))
    }

    pub fn generate_kill(&mut self) -> Stmt {
        StmtKind::Kill.with_args([self.generate_condition()])
    }

    pub fn generate_array_write(&mut self) -> Stmt {
        StmtKind::WriteArray(self.choose_array())
            .with_args([self.generate_divergent_expr(), self.generate_expr(1)])
    }

    fn generate_exchange(&mut self) -> Stmt {
        let mut atomics = vec!["add", "sub", "and", "or", "xor", "min", "max", "umin", "umax"];
        atomics.retain(|name| !self.is_glsl || !matches!(*name, "sub" | "min" | "max"));
        let atomic = self.rng.random_bool(0.4).then(|| self.choose_uniform(&atomics));
        StmtKind::Exchange { variable: self.choose_variable(), atomic }
            .with_args([self.generate_divergent_expr(), self.generate_divergent_expr()])
    }
}
