//! Emits a structured program as each compiler would, with explicit targets and pop counts.
//!
//! `R0.x` contains the lane's value, `R1.x` is a temporary, and each open block uses one register
//! from `R2` upwards.

use r600emu::chip::Isa;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::model::{Condition, Statement};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CompilerStyle {
    /// Split pushes with a pop count of 1, and often two ifs on a flag instead of `ELSE`.
    Llvm,
    /// Split pushes with a pop count of 0.
    Mesa,
    /// Branches without jumps, `ALU_ELSE_AFTER`, pops shared by nested branches, counted loops, and
    /// `ALU_BREAK` and `ALU_CONTINUE` or Cayman's mask operations.
    Amd,
}

pub fn emit_program(
    program: &[Statement],
    style: CompilerStyle,
    isa: Isa,
    rng: &mut Xoshiro256PlusPlus,
) -> String {
    let mut emitter = Emitter {
        style,
        isa,
        rng,
        lines: Vec::new(),
        label_count: 0,
        next_register: 2,
        loop_ends: Vec::new(),
    };
    emitter.emit_line(".stage vertex");
    // Loop constant n has an iteration count of n. Constant 0 keeps the value that drivers set.
    (1..=3).for_each(|iteration_count| {
        emitter.emit_line(format!(".loop_const {iteration_count}, {iteration_count}"))
    });
    emitter.emit_block(program);
    emitter.emit_line("EXP_DONE: POS0, R0.xxxx\nEXP_DONE: PARAM0, R0.xxxx\nEND_OF_PROGRAM\n");
    emitter.lines.join("\n")
}

struct Emitter<'a> {
    style: CompilerStyle,
    isa: Isa,
    rng: &'a mut Xoshiro256PlusPlus,
    lines: Vec<String>,
    label_count: u32,
    next_register: u32,
    loop_ends: Vec<String>,
}

/// The number of frames to pop at the end of a branch, including those of enclosing branches that
/// end with it, and the label after the pops.
#[derive(Clone, Copy)]
struct BranchEnd<'a> {
    pop_count: u32,
    label: &'a str,
}

fn format_update(term: u32) -> String {
    format!("ADD_INT R1.x, R0.x, R0.x\nADD_INT R1.x, PV.x, R0.x\nADD_INT R0.x, R1.x, {term}")
}

/// Returns ALU instructions that deactivate the lanes in which `register` fails `test`.
fn format_condition(register: &str, test: Condition) -> String {
    let op = if test.inverted { "PRED_SETE_INT" } else { "PRED_SETNE_INT" };
    format!("AND_INT R1.x, {register}, {}\n{op} ____, R1.x, 0 UPDATE_EXEC_MASK", test.bits)
}

impl Emitter<'_> {
    fn emit_line(&mut self, text: impl Into<String>) {
        self.lines.push(text.into());
    }

    fn create_label(&mut self) -> String {
        self.label_count += 1;
        format!("label{}", self.label_count)
    }

    /// Returns true with probability 1/2 if the emitter's style is `style`, and otherwise false.
    fn choose_style_feature(&mut self, style: CompilerStyle) -> bool {
        self.style == style && self.rng.random()
    }

    fn emit_with_next_target(&mut self, op: &str, pop_count: u32) {
        let next = self.create_label();
        self.emit_line(format!("{op} ADDR({next}) POP_CNT({pop_count})\n{next}:"));
    }

    /// Calls `emit` with a register that nested blocks do not modify.
    fn with_register(&mut self, emit: impl FnOnce(&mut Self, &str)) {
        let register = format!("R{}.x", self.next_register);
        self.next_register += 1;
        emit(self, &register);
        self.next_register -= 1;
    }

    fn emit_block(&mut self, block: &[Statement]) {
        for statement in block {
            match statement {
                Statement::Update(term) => {
                    self.emit_line(format!("ALU:\n{}", format_update(*term)))
                }
                Statement::If(test, then, otherwise)
                    if self.choose_style_feature(CompilerStyle::Llvm) =>
                {
                    self.with_register(|emitter, flag| {
                        emitter.emit_line(format!("ALU:\nMOV {flag}, R0.x"));
                        emitter.emit_if(&format_condition(flag, *test), then, &[]);
                        emitter.emit_if(&format_condition(flag, test.to_negated()), otherwise, &[]);
                    });
                }
                Statement::If(test, then, otherwise) => {
                    self.emit_if(&format_condition("R0.x", *test), then, otherwise);
                }
                Statement::Loop(iteration_count, body) => self.emit_loop(*iteration_count, body),
                Statement::Break => self.emit_loop_exit("LOOP_BREAK"),
                Statement::Continue => self.emit_loop_exit("LOOP_CONTINUE"),
                Statement::BreakUnless(test) => {
                    self.emit_conditional_exit("R0.x", *test, Statement::Break)
                }
                Statement::ContinueUnless(test) => {
                    self.emit_conditional_exit("R0.x", *test, Statement::Continue);
                }
            }
        }
    }

    fn emit_if(&mut self, condition: &str, then: &[Statement], otherwise: &[Statement]) {
        let end = self.create_label();
        self.emit_branch(condition, then, otherwise, BranchEnd { pop_count: 1, label: &end });
        self.emit_line(format!("{end}:"));
    }

    fn emit_branch(
        &mut self,
        condition: &str,
        then: &[Statement],
        otherwise: &[Statement],
        branch_end: BranchEnd,
    ) {
        if self.style != CompilerStyle::Amd && self.rng.random_ratio(1, 3) {
            self.emit_with_next_target("PUSH", (self.style == CompilerStyle::Llvm).into());
            self.emit_line(format!("ALU:\n{condition}"));
        } else {
            self.emit_line(format!("ALU_PUSH_BEFORE:\n{condition}"));
        }
        let has_jumps = !self.choose_style_feature(CompilerStyle::Amd);
        let mode = if self.choose_style_feature(CompilerStyle::Amd) { "VALID_PIX" } else { "" };
        let end_operands =
            format!("ADDR({}) POP_CNT({}) {mode}", branch_end.label, branch_end.pop_count);
        if otherwise.is_empty() {
            self.lines.extend(has_jumps.then(|| format!("JUMP {end_operands}")));
            return self.emit_last_arm(then, branch_end);
        }
        if let (false, [rest @ .., Statement::Update(term)]) = (has_jumps, then) {
            self.emit_block(rest);
            self.emit_line(format!("ALU_ELSE_AFTER:\n{}", format_update(*term)));
        } else {
            let else_label = self.create_label();
            self.lines.extend(has_jumps.then(|| format!("JUMP ADDR({else_label}) {mode}")));
            self.emit_block(then);
            self.emit_line(format!("{else_label}:\nELSE {end_operands}"));
        }
        self.emit_last_arm(otherwise, branch_end);
    }

    fn emit_last_arm(&mut self, arm: &[Statement], branch_end: BranchEnd) {
        match arm {
            [rest @ .., Statement::If(test, then, otherwise)]
                if self.style == CompilerStyle::Amd =>
            {
                self.emit_block(rest);
                let branch_end = BranchEnd { pop_count: branch_end.pop_count + 1, ..branch_end };
                self.emit_branch(&format_condition("R0.x", *test), then, otherwise, branch_end);
            }
            [rest @ .., Statement::Update(term)] if branch_end.pop_count <= 2 => {
                self.emit_block(rest);
                let op = if branch_end.pop_count == 1 { "ALU_POP_AFTER" } else { "ALU_POP2_AFTER" };
                self.emit_line(format!("{op}:\n{}", format_update(*term)));
            }
            _ => {
                self.emit_block(arm);
                self.emit_with_next_target("POP", branch_end.pop_count);
            }
        }
    }

    fn emit_loop(&mut self, iteration_count: u32, body: &[Statement]) {
        let [top, end, out] = [(); 3].map(|()| self.create_label());
        self.loop_ends.push(end.clone());
        let constant =
            if self.choose_style_feature(CompilerStyle::Amd) { iteration_count } else { 0 };
        self.with_register(|emitter, counter| {
            if constant == 0 {
                emitter.emit_line(format!("ALU:\nMOV {counter}, {}", iteration_count + 1));
                emitter.emit_line(format!("LOOP_START_DX10 ADDR({out})\n{top}:"));
                emitter.emit_line(format!("ALU:\nSUB_INT {counter}, {counter}, 1"));
                emitter.emit_conditional_exit(
                    counter,
                    Condition { bits: 0xff, inverted: false },
                    Statement::Break,
                );
            } else {
                emitter.emit_line(format!(
                    "LOOP_START_NO_AL ADDR({out}) CF_CONST({constant})\n{top}:"
                ));
            }
            emitter.emit_block(body);
        });
        self.loop_ends.pop();
        self.emit_line(format!("{end}:\nLOOP_END ADDR({top}) CF_CONST({constant})\n{out}:"));
    }

    fn emit_loop_exit(&mut self, op: &str) {
        self.emit_line(format!("{op} ADDR({})", self.loop_ends.last().unwrap()));
    }

    fn emit_conditional_exit(&mut self, register: &str, test: Condition, exit: Statement) {
        let (op, mask_op) = match exit {
            Statement::Break => ("ALU_BREAK", 1),
            _ => ("ALU_CONTINUE", 2),
        };
        let condition = format_condition(register, test);
        match (self.style, self.isa) {
            (CompilerStyle::Amd, Isa::Cayman) => {
                self.emit_line(format!("ALU:\n{condition} OMOD({mask_op})"))
            }
            (CompilerStyle::Amd, _) => self.emit_line(format!("{op}:\n{condition}")),
            _ => self.emit_if(&format_condition(register, test.to_negated()), &[exit], &[]),
        }
    }
}
