//! Emits statements and control flow.

use std::fmt::Write;

use super::ssa::{Label, Value, Variable};
use super::{Emitter, LoopContext};
use crate::fuzz::ast::{Expr, JumpTarget, LoopIdiom, Stmt, StmtKind};

/// Returns the labels that are defined in `stmt` and its nested statements.
pub fn collect_labels(stmt: &Stmt) -> Vec<u8> {
    match stmt.kind {
        StmtKind::Label(label) => vec![label],
        _ => stmt.bodies.iter().flatten().flat_map(collect_labels).collect(),
    }
}

impl Emitter<'_> {
    pub fn emit_stmt(&mut self, stmt: &Stmt) {
        let Stmt { kind, args, bodies } = stmt;
        match *kind {
            StmtKind::Function => {
                self.emit_body(&bodies[0]);
                self.emit_result(&args[0]);
                if self.has_final_barrier {
                    self.emit_barrier();
                }
                self.builder.emit_void("ret void".into());
            }
            StmtKind::Assign(variable) => {
                let value = self.emit_expr(&args[0]);
                self.assign_variable(variable, value);
            }
            StmtKind::Store { row, bits } => {
                let value = self.emit_expr(&args[0]);
                self.emit_output_store(row, bits, value);
            }
            StmtKind::WriteArray(array) => self.emit_array_write(array, &args[0], &args[1]),
            StmtKind::If => self.emit_if(&args[0], bodies),
            StmtKind::Switch { fallthrough_mask } => {
                self.emit_switch(&args[0], fallthrough_mask, bodies)
            }
            StmtKind::Loop { is_pre_test, mask } => {
                let trip_count = self.emit_masked_expr(&args[0], mask);
                self.emit_loop(trip_count, is_pre_test, &bodies[0]);
            }
            StmtKind::Jump(JumpTarget::Return) => {
                self.emit_conditional_return(&args[0], &bodies[0], &args[1])
            }
            StmtKind::Jump(target) => self.emit_conditional_jump(&args[0], &bodies[0], target),
            StmtKind::Label(label) => {
                if let Some(block) = self.pending_labels.remove(&label).flatten() {
                    self.builder.emit_jump(block, block);
                }
            }
            StmtKind::Exchange { variable, atomic } => {
                let value = self.emit_exchange(atomic, &args[0], &args[1]);
                self.assign_variable(variable, value);
            }
            StmtKind::FinalBarrier => self.has_final_barrier = true,
            StmtKind::Kill => {
                let predicate = self.emit_condition(&args[0]);
                let sign = self
                    .builder
                    .emit_value(format!("select i1 {predicate}, float -1.0, float 1.0"));
                self.builder.emit_void(format!("call void @llvm.r600.kill(float {sign})"));
            }
            StmtKind::Idiom(variable, idiom) => {
                let iteration_count = self.emit_idiom_loop(idiom, &args[0]);
                self.assign_variable(variable, iteration_count);
            }
            StmtKind::CountedLoop { .. }
            | StmtKind::CyclicLoop { .. }
            | StmtKind::Call(_)
            | StmtKind::UpdateVector { .. } => {
                unreachable!("LLVM programs have no {kind:?}")
            }
        }
    }

    fn emit_body(&mut self, body: &[Stmt]) {
        body.iter().for_each(|stmt| self.emit_stmt(stmt));
    }

    fn assign_variable(&mut self, variable: u8, value: Value) {
        self.builder.write_variable(self.variables[usize::from(variable)], value);
    }

    /// Emits a branch on `condition` and starts its true block. The false target is `else_block`.
    fn emit_guard(&mut self, condition: &Expr, else_block: Label) {
        let (predicate, then_block) =
            (self.emit_condition(condition), self.builder.create_block("then"));
        self.builder.emit_branch(predicate, [then_block, else_block], then_block);
    }

    fn emit_if(&mut self, condition: &Expr, arms: &[Vec<Stmt>]) {
        let join = self.builder.create_block("join");
        let else_body = arms.get(1).filter(|arm| !arm.is_empty());
        let else_block = if else_body.is_some() { self.builder.create_block("else") } else { join };
        self.emit_guard(condition, else_block);
        self.emit_body(&arms[0]);
        self.builder.emit_jump(join, else_block);
        if let Some(else_body) = else_body {
            self.emit_body(else_body);
            self.builder.emit_jump(join, join);
        }
    }

    fn emit_switch(&mut self, selector: &Expr, fallthrough_mask: u8, bodies: &[Vec<Stmt>]) {
        let selector =
            self.emit_masked_expr(selector, (bodies.len() as u32).next_power_of_two() - 1);
        let mut blocks: Vec<_> = bodies.iter().map(|_| self.builder.create_block("case")).collect();
        let default_index = blocks.len() - 1;
        let mut text = format!("switch i32 {selector}, label %{} [", blocks[default_index]);
        for (index, block) in blocks[..default_index].iter().enumerate() {
            let _ = write!(text, " i32 {index}, label %{block}");
        }
        self.builder.emit_terminator(text + " ]", &blocks, blocks[0]);
        let join = self.builder.create_block("join");
        blocks.push(join);
        for (index, body) in bodies.iter().enumerate() {
            self.emit_body(body);
            let next = blocks[index + 1];
            self.builder
                .emit_jump(if fallthrough_mask >> index & 1 != 0 { next } else { join }, next);
        }
    }

    /// Declares an `i32` variable and assigns `initial_value` to it in the current block.
    fn declare_counter(&mut self, initial_value: Value) -> Variable {
        let zero = self.builder.add_literal(0);
        let counter = self.builder.declare_variable("i32", zero);
        self.builder.write_variable(counter, initial_value);
        counter
    }

    /// Decrements `counter`, and returns an `i1` that is true if its previous value was positive.
    fn decrement_counter(&mut self, counter: Variable) -> Value {
        let remaining = self.builder.read_variable(counter);
        let decremented = self.emit_i32_op("add", remaining, -1);
        self.builder.write_variable(counter, decremented);
        self.emit_i32_op("icmp sgt", remaining, 0)
    }

    fn emit_loop(&mut self, trip_count: Value, is_pre_test: bool, body: &[Stmt]) {
        let counter = self.declare_counter(trip_count);
        let (header, exit) = (self.builder.create_block("loop"), self.builder.create_block("exit"));
        self.builder.emit_jump(header, header);
        if is_pre_test {
            let (should_continue, body_block) =
                (self.decrement_counter(counter), self.builder.create_block("body"));
            self.builder.emit_branch(should_continue, [body_block, exit], body_block);
        }
        self.loop_stack.push(LoopContext { counter, exit, latch: None });
        self.emit_body(body);
        if let Some(latch) = self.loop_stack.pop().and_then(|context| context.latch) {
            self.builder.emit_jump(latch, latch);
        }
        if is_pre_test {
            self.builder.emit_jump(header, exit);
        } else {
            let should_continue = self.decrement_counter(counter);
            self.builder.emit_branch(should_continue, [header, exit], exit);
        }
    }

    /// Returns the block for `target`, creating it on first use. Returns `None` for a return, and
    /// if the loop or label does not exist.
    fn resolve_jump_target(&mut self, target: JumpTarget) -> Option<Label> {
        let (block, prefix) = match target {
            JumpTarget::Break => return self.loop_stack.last().map(|context| context.exit),
            JumpTarget::Continue => (&mut self.loop_stack.last_mut()?.latch, "latch"),
            JumpTarget::Goto(label) | JumpTarget::EnterLoop(label) => {
                (self.pending_labels.get_mut(&label)?, "label")
            }
            JumpTarget::Return => return None,
        };
        Some(*block.get_or_insert_with(|| self.builder.create_block(prefix)))
    }

    /// Emits a conditional break, continue or goto that executes `body` before it jumps.
    fn emit_conditional_jump(&mut self, condition: &Expr, body: &[Stmt], target: JumpTarget) {
        let next_block = self.builder.create_block("stay");
        if let Some(destination) =
            body.is_empty().then(|| self.resolve_jump_target(target)).flatten()
        {
            let predicate = self.emit_condition(condition);
            return self.builder.emit_branch(predicate, [destination, next_block], next_block);
        }
        self.emit_guard(condition, next_block);
        self.emit_body(body);
        let destination = self.resolve_jump_target(target).unwrap_or(next_block);
        self.builder.emit_jump(destination, next_block);
    }

    fn emit_conditional_return(&mut self, condition: &Expr, body: &[Stmt], result: &Expr) {
        let next_block = self.builder.create_block("stay");
        self.emit_guard(condition, next_block);
        self.emit_body(body);
        self.emit_result(result);
        self.builder.emit_terminator("ret void".into(), &[], next_block);
    }

    /// Emits the loop of `idiom` on `operand`, and returns its iteration count. The loop is guarded
    /// and rotated, which is the form that the `loop-idiom` pass recognises.
    fn emit_idiom_loop(&mut self, idiom: LoopIdiom, operand: &Expr) -> Value {
        let (operand, zero) = (self.emit_expr(operand), self.builder.add_literal(0));
        let (remaining_bits, iteration_count) =
            (self.declare_counter(operand), self.declare_counter(zero));
        let [preheader, header, exit, join] =
            ["ahead", "loop", "exit", "join"].map(|prefix| self.builder.create_block(prefix));
        let (comparison, bound) =
            if idiom == LoopIdiom::ShiftUntilLessThan { ("icmp ult", 2) } else { ("icmp eq", 0) };
        let is_done = self.emit_i32_op(comparison, operand, bound);
        self.builder.emit_branch(is_done, [join, preheader], preheader);
        self.builder.emit_jump(header, header);
        let (old_bits, count) = (
            self.builder.read_variable(remaining_bits),
            self.builder.read_variable(iteration_count),
        );
        let new_bits = match idiom {
            LoopIdiom::PopulationCount => {
                let decremented = self.emit_i32_op("add", old_bits, -1);
                self.emit_i32_op("and", decremented, old_bits)
            }
            LoopIdiom::ShiftLeftUntilZero => self.emit_i32_op("shl", old_bits, 1),
            LoopIdiom::ShiftRightUntilZero | LoopIdiom::ShiftUntilLessThan => {
                self.emit_i32_op("lshr", old_bits, 1)
            }
        };
        let count = self.emit_i32_op("add", count, 1);
        self.builder.write_variable(remaining_bits, new_bits);
        self.builder.write_variable(iteration_count, count);
        // LLVM's pattern for `ShiftUntilLessThan` tests the value before the shift.
        let is_done = match idiom {
            LoopIdiom::ShiftUntilLessThan => self.emit_i32_op(comparison, old_bits, 2 * bound),
            _ => self.emit_i32_op(comparison, new_bits, bound),
        };
        self.builder.emit_branch(is_done, [exit, header], exit);
        self.builder.emit_jump(join, join);
        self.builder.read_variable(iteration_count)
    }
}
