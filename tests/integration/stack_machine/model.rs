//! Random structured programs, and their semantics for a single lane, without masks or a stack.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

/// True if the lane's value has any bit of `bits` set or, if `inverted`, none.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub bits: u32,
    pub inverted: bool,
}

#[derive(Clone, Debug)]
pub enum Statement {
    /// Triples the value and adds the operand, so that a skipped, repeated or reordered statement
    /// changes the result.
    Update(u32),
    If(Condition, Vec<Statement>, Vec<Statement>),
    /// Runs its body for at most the given number of iterations.
    Loop(u32, Vec<Statement>),
    Break,
    Continue,
    BreakUnless(Condition),
    ContinueUnless(Condition),
}

pub fn generate_block(rng: &mut Xoshiro256PlusPlus, depth: u32, in_loop: bool) -> Vec<Statement> {
    let length = rng.random_range(1..=3);
    let statement = |_| match rng.random_range(0..16) {
        0..4 if depth > 0 => Statement::If(
            generate_condition(rng),
            generate_block(rng, depth - 1, in_loop),
            Vec::new(),
        ),
        4..7 if depth > 0 => {
            let arms = [(); 2].map(|()| generate_block(rng, depth - 1, in_loop));
            let [then, otherwise] = arms;
            Statement::If(generate_condition(rng), then, otherwise)
        }
        7..10 if depth > 0 => {
            Statement::Loop(rng.random_range(1..=3), generate_block(rng, depth - 1, true))
        }
        10 if in_loop => Statement::Break,
        11 if in_loop => Statement::Continue,
        12 if in_loop => Statement::BreakUnless(generate_condition(rng)),
        13 if in_loop => Statement::ContinueUnless(generate_condition(rng)),
        _ => Statement::Update(rng.random_range(2..1 << 30)),
    };
    (0..length).map(statement).collect()
}

/// Often tests no bits or many bits, so that whole wavefronts branch uniformly.
fn generate_condition(rng: &mut Xoshiro256PlusPlus) -> Condition {
    let width = [0, 1, 1, 1, 2, 6][rng.random_range(0..6)];
    Condition { bits: ((1 << width) - 1) << rng.random_range(4..24), inverted: rng.random() }
}

impl Condition {
    pub fn to_negated(self) -> Self {
        Self { inverted: !self.inverted, ..self }
    }

    fn is_satisfied(self, value: u32) -> bool {
        (value & self.bits != 0) != self.inverted
    }
}

#[derive(PartialEq)]
enum Exit {
    Break,
    Continue,
}

/// Returns the final value of a lane that runs `program` with the initial `value`.
pub fn evaluate_program(program: &[Statement], mut value: u32) -> u32 {
    assert!(execute_block(program, &mut value).is_ok(), "a break or continue is outside any loop");
    value
}

fn execute_block(block: &[Statement], value: &mut u32) -> Result<(), Exit> {
    for statement in block {
        match statement {
            Statement::Update(term) => *value = value.wrapping_mul(3).wrapping_add(*term),
            Statement::If(condition, then, _) if condition.is_satisfied(*value) => {
                execute_block(then, value)?
            }
            Statement::If(_, _, otherwise) => execute_block(otherwise, value)?,
            Statement::Loop(iteration_count, body) => {
                for _ in 0..*iteration_count {
                    if execute_block(body, value) == Err(Exit::Break) {
                        break;
                    }
                }
            }
            Statement::BreakUnless(condition) | Statement::ContinueUnless(condition)
                if condition.is_satisfied(*value) => {}
            Statement::Break | Statement::BreakUnless(_) => return Err(Exit::Break),
            Statement::Continue | Statement::ContinueUnless(_) => return Err(Exit::Continue),
        }
    }
    Ok(())
}
