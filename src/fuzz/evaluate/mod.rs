//! Computes the results of a GLSL program from its AST, independently of Mesa and of the emulator.

mod expr;

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::ast::{
    ArrayKind, Ast, Expr, JumpTarget, OUTPUT_ROW_COUNT, Stmt, StmtKind, VARIABLE_COUNT,
};
use crate::program::Stage;

/// The words that one lane writes. Row 0 is its result.
pub type OutputRows = [u32; OUTPUT_ROW_COUNT as usize];

/// Returns the outputs of each lane of `ast`, or `None` for a lane that is discarded.
pub fn evaluate_program(ast: &Ast) -> Vec<Option<OutputRows>> {
    let mut lanes: Vec<_> =
        (0..ast.get_lane_count()).map(|index| (Lane::new(ast, index), None)).collect();
    for stmt in &ast.root.bodies[0] {
        if let StmtKind::Exchange { variable, atomic } = stmt.kind {
            exchange_values(&mut lanes, variable, atomic, &stmt.args);
        }
        for (lane, exit) in lanes.iter_mut().filter(|(_, exit)| exit.is_none()) {
            *exit = lane.execute_stmt(stmt).break_value();
        }
    }
    let finish_lane = |(mut lane, exit): (Lane, Option<Exit>)| {
        lane.rows[0] = match exit {
            Some(Exit::Discard) => return None,
            Some(Exit::Return(result)) => result,
            _ => lane.evaluate_expr(&ast.root.args[0]),
        };
        Some(lane.rows)
    };
    lanes.into_iter().map(finish_lane).collect()
}

fn hash_word(word: u32) -> u32 {
    let word = (word ^ word >> 16).wrapping_add(1).wrapping_mul(0x85eb_ca6b);
    let word = (word ^ word >> 13).wrapping_mul(0xc2b2_ae35);
    word ^ word >> 16
}

/// Returns the values of `Op::Input` and `Op::Lane` in `lane`.
pub fn get_lane_inputs(ast: &Ast, lane: u32) -> [u32; 2] {
    [hash_word(lane), if ast.stage == Stage::Compute { lane } else { hash_word(!lane << 1) }]
}

pub fn get_constant(buffer: u32, word: u32) -> u32 {
    hash_word((buffer + 1) << 16 | word)
}

fn exchange_values(
    lanes: &mut [(Lane, Option<Exit>)],
    variable: u8,
    atomic: Option<&str>,
    args: &[Expr],
) {
    let operands = lanes.iter().map(|(lane, _)| {
        (lane.evaluate_expr(&args[0]) as usize % lanes.len(), lane.evaluate_expr(&args[1]))
    });
    let operands: Vec<_> = operands.collect();
    let mut cells: Vec<_> = operands.iter().map(|&(_, value)| value).collect();
    for (opcode, &(index, value)) in
        atomic.into_iter().flat_map(|opcode| operands.iter().map(move |entry| (opcode, entry)))
    {
        cells[index] = expr::apply_binary(opcode, cells[index], value);
    }
    for (own_index, ((lane, _), (index, _))) in lanes.iter_mut().zip(operands).enumerate() {
        lane.variables[usize::from(variable)] =
            cells[if atomic.is_some() { own_index } else { index }];
    }
}

/// The way in which a statement transfers control out of its body.
#[derive(Clone, Copy)]
enum Exit {
    Break,
    Continue,
    Return(u32),
    Discard,
}

struct Lane<'a> {
    ast: &'a Ast,
    inputs: [u32; 2],
    variables: [u32; VARIABLE_COUNT as usize],
    /// The array elements that have been written.
    elements: HashMap<(ArrayKind, u32), u32>,
    /// The counter of each cyclic loop that has run.
    cyclic_counters: HashMap<*const Stmt, u32>,
    /// The counter of the innermost loop of the current function.
    loop_counter: Option<u32>,
    is_in_switch: bool,
    rows: OutputRows,
}

impl<'a> Lane<'a> {
    fn new(ast: &'a Ast, index: u32) -> Self {
        let inputs = get_lane_inputs(ast, index);
        Self {
            ast,
            inputs,
            variables: [inputs[0]; _],
            elements: HashMap::new(),
            cyclic_counters: HashMap::new(),
            loop_counter: None,
            is_in_switch: false,
            rows: [0; _],
        }
    }

    fn execute_body(&mut self, body: &[Stmt]) -> ControlFlow<Exit> {
        body.iter().try_for_each(|stmt| self.execute_stmt(stmt))
    }

    fn execute_stmt(&mut self, stmt: &Stmt) -> ControlFlow<Exit> {
        let Stmt { kind, args, bodies } = stmt;
        let value = self.evaluate_expr(&args[0]);
        match *kind {
            StmtKind::Assign(variable) => self.variables[usize::from(variable)] = value,
            StmtKind::Store { row, .. } => self.rows[row as usize] = value,
            StmtKind::WriteArray(array) => {
                self.elements.insert(
                    (array, value % self.ast.get_glsl_array_len(array)),
                    self.evaluate_expr(&args[1]),
                );
            }
            StmtKind::UpdateVector { opcode, swizzle, write_mask } => {
                let operands =
                    [value, self.evaluate_expr(&args[1]), self.inputs[0], self.inputs[1]];
                let sources = [0, 2, 4, 6]
                    .map(|shift| self.read_element(ArrayKind::Vector, u32::from(swizzle) >> shift));
                for index in (0..4).filter(|index| write_mask >> index & 1 != 0) {
                    self.elements.insert(
                        (ArrayKind::Vector, index as u32),
                        expr::apply_binary(opcode, sources[index], operands[index]),
                    );
                }
            }
            StmtKind::If => {
                return bodies
                    .get(usize::from(value == 0))
                    .map_or(ControlFlow::Continue(()), |body| self.execute_body(body));
            }
            StmtKind::Switch { fallthrough_mask } => {
                return self.execute_switch(value, fallthrough_mask, bodies);
            }
            StmtKind::Loop { .. } | StmtKind::CountedLoop { .. } | StmtKind::CyclicLoop { .. } => {
                return self.execute_loop(stmt, value);
            }
            StmtKind::Jump(target) if value != 0 => {
                self.execute_body(&bodies[0])?;
                match target {
                    JumpTarget::Break if self.is_in_switch || self.loop_counter.is_some() => {
                        return ControlFlow::Break(Exit::Break);
                    }
                    JumpTarget::Continue if self.loop_counter.is_some() => {
                        return ControlFlow::Break(Exit::Continue);
                    }
                    JumpTarget::Return => {
                        return ControlFlow::Break(Exit::Return(self.evaluate_expr(&args[1])));
                    }
                    _ => {}
                }
            }
            StmtKind::Call(variable) => {
                let outer_context =
                    (self.loop_counter.take(), std::mem::take(&mut self.is_in_switch));
                self.variables[usize::from(variable)] =
                    match self.execute_body(&bodies[0]).break_value() {
                        Some(Exit::Return(result)) => result,
                        Some(exit) => return ControlFlow::Break(exit),
                        None => self.evaluate_expr(&args[0]),
                    };
                (self.loop_counter, self.is_in_switch) = outer_context;
            }
            StmtKind::Kill if value != 0 => return ControlFlow::Break(Exit::Discard),
            _ => {}
        }
        ControlFlow::Continue(())
    }

    fn execute_switch(
        &mut self,
        selector: u32,
        fallthrough_mask: u8,
        bodies: &[Vec<Stmt>],
    ) -> ControlFlow<Exit> {
        let first_index =
            (selector as usize % bodies.len().next_power_of_two()).min(bodies.len() - 1);
        let was_in_switch = std::mem::replace(&mut self.is_in_switch, true);
        let flow = (first_index..bodies.len()).try_for_each(|index| {
            self.execute_body(&bodies[index])?;
            if fallthrough_mask >> index & 1 != 0 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(Exit::Break)
            }
        });
        self.is_in_switch = was_in_switch;
        if matches!(flow, ControlFlow::Break(Exit::Break)) {
            ControlFlow::Continue(())
        } else {
            flow
        }
    }

    /// `operand` is the value of the loop's expression before the first iteration.
    fn execute_loop(&mut self, stmt: &Stmt, operand: u32) -> ControlFlow<Exit> {
        let outer_counter = self.loop_counter;
        for iteration in 0.. {
            let counter = match stmt.kind {
                StmtKind::Loop { is_pre_test, mask } => {
                    (operand & mask).checked_sub(iteration + u32::from(is_pre_test))
                }
                StmtKind::CountedLoop { mask } => Some(iteration)
                    .filter(|&index| index < self.evaluate_expr(&stmt.args[0]) & mask),
                StmtKind::CyclicLoop { is_pre_test, mask } => {
                    let is_tested = is_pre_test || iteration > 0;
                    let counter = self.cyclic_counters.entry(stmt).or_insert(self.inputs[1]);
                    *counter = counter.wrapping_add(is_tested.into());
                    Some(*counter).filter(|counter| {
                        !is_tested || counter & mask != 0 && self.evaluate_expr(&stmt.args[0]) != 0
                    })
                }
                _ => None,
            };
            if counter.is_none() {
                break;
            }
            self.loop_counter = counter;
            let exit = self.execute_body(&stmt.bodies[0]).break_value();
            self.loop_counter = outer_counter;
            match exit {
                None | Some(Exit::Continue) => {}
                Some(Exit::Break) => break,
                Some(exit) => return ControlFlow::Break(exit),
            }
        }
        ControlFlow::Continue(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::ast::{Language, Op};

    fn evaluate_lane(body: Vec<Stmt>) -> Option<u32> {
        let reset = StmtKind::Assign(0).with_args([Expr::from_literal(0)]);
        let root = StmtKind::Function
            .with_bodies([Expr::from_variable(0)], vec![[vec![reset], body].concat()]);
        let ast = Ast {
            language: Language::Glsl,
            stage: Stage::Pixel,
            is_control: false,
            array_len: 2,
            root,
        };
        evaluate_program(&ast)[0].map(|rows| rows[0])
    }

    fn add_literal(value: u32) -> Stmt {
        StmtKind::Assign(0)
            .with_args([Expr::from_variable(0).apply_binary("add", Expr::from_literal(value))])
    }

    fn jump_to(target: JumpTarget) -> Stmt {
        StmtKind::Jump(target)
            .with_bodies([Expr::from_literal(1), Expr::from_literal(500)], vec![vec![]])
    }

    fn repeat_body(kind: StmtKind, body: Vec<Stmt>) -> Stmt {
        kind.with_bodies([Expr::from_literal(3)], vec![body])
    }

    #[test]
    fn loops_have_the_iterations_and_counters_of_their_glsl() {
        let sum = Expr::from_variable(0)
            .apply_binary("mul", Expr::from_literal(10))
            .apply_binary("add", Op::LoopCounter.with_args([]));
        for (kind, digits) in [
            (StmtKind::CountedLoop { mask: 3 }, 12),
            (StmtKind::Loop { is_pre_test: true, mask: 3 }, 210),
            (StmtKind::Loop { is_pre_test: false, mask: 3 }, 3210),
        ] {
            assert_eq!(
                evaluate_lane(vec![repeat_body(
                    kind,
                    vec![StmtKind::Assign(0).with_args([sum.clone()])]
                )]),
                Some(digits)
            );
        }
    }

    #[test]
    fn jumps_leave_only_their_own_construct() {
        let evaluate_loop = |stmt| {
            evaluate_lane(vec![repeat_body(
                StmtKind::CountedLoop { mask: 3 },
                vec![stmt, add_literal(10)],
            )])
        };
        let enclose_jump = |kind, target| {
            repeat_body(kind, vec![add_literal(1), jump_to(target), add_literal(100)])
        };
        let switch = StmtKind::Switch { fallthrough_mask: 0 };
        assert_eq!(evaluate_loop(enclose_jump(switch, JumpTarget::Break)), Some(33));
        assert_eq!(evaluate_loop(enclose_jump(switch, JumpTarget::Continue)), Some(3));
        assert_eq!(evaluate_loop(enclose_jump(StmtKind::Call(0), JumpTarget::Return)), Some(510));
        assert_eq!(evaluate_loop(enclose_jump(StmtKind::If, JumpTarget::Return)), Some(500));
        assert_eq!(evaluate_loop(StmtKind::Kill.with_args([Expr::from_variable(0)])), None);
    }
}
