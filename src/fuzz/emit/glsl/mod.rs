//! Emits an AST as a `.shader_test` whose GLSL has no undefined behaviour.
//!
//! Every value is a `uint`. The variables are `a` to `d`, `v` holds the lane's two inputs, and `u` is a
//! uniform. [`evaluate`](crate::fuzz::evaluate) defines the same semantics without GLSL.

mod declarations;
mod expr;
mod script;
mod stmt;

pub use script::{emit_script, emit_shaders};

use crate::fuzz::ast::{ArrayKind, Ast};

/// A statement that a `break` leaves.
#[derive(Clone, PartialEq, Eq)]
enum Breakable {
    /// A loop, with the name of its counter.
    Loop(String),
    Switch,
}

/// The state for emitting the shader under test.
struct Emitter<'a> {
    ast: &'a Ast,
    /// The names of the variables that the program uses.
    variables: Vec<char>,
    /// The lines of the current function.
    lines: Vec<String>,
    /// The lines of the completed functions, in which each precedes its callers.
    functions: Vec<String>,
    /// The counters of the cyclic loops, which keep their values between executions.
    cyclic_counters: Vec<String>,
    /// The enclosing loops and switches of the current function, outermost first.
    breakables: Vec<Breakable>,
    is_in_main: bool,
    name_count: u32,
}

impl Emitter<'_> {
    fn allocate_name(&mut self, prefix: char) -> String {
        self.name_count += 1;
        format!("{prefix}{}", self.name_count - 1)
    }

    /// Returns the counter of the innermost loop.
    fn find_loop_counter(&self) -> Option<&str> {
        self.breakables.iter().rev().find_map(|breakable| match breakable {
            Breakable::Loop(counter) => Some(counter.as_str()),
            Breakable::Switch => None,
        })
    }
}

fn get_variable_name(index: u8) -> char {
    char::from(b'a' + index)
}

fn get_array_name(array: ArrayKind) -> &'static str {
    match array {
        ArrayKind::Private | ArrayKind::Promotable => "small",
        ArrayKind::Large => "large",
        ArrayKind::Pairs { .. } => "pairs",
        ArrayKind::Vector => "w",
        ArrayKind::Local => "rows",
    }
}

fn indent_lines(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("    {line}"))
}
