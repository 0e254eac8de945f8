//! Derives a new program from one that has reached rare coverage.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::{EnclosingLoop, Generator, choose_ordinary_features};
use crate::chip::Isa;
use crate::fuzz::ast::{Ast, Stmt, StmtKind};
use crate::fuzz::{Feature, Features};

/// The limit on the number of statements to which a program can grow.
const MAX_STMT_COUNT: usize = 120;
/// The number of iterations that a new loop can have, so that the whole program stays short.
const MAX_NEW_ITERATIONS: u32 = 2;

/// Returns `parent` after one to three random edits, or `None` if it has reached a limit. The edits add
/// only ordinary features.
pub fn vary_ast(
    mut rng: Xoshiro256PlusPlus,
    parent: &Ast,
    isa: Isa,
    allowed: Features,
    max_depth: u32,
) -> Option<Ast> {
    let mut ast = parent.clone();
    let features = choose_ordinary_features(&mut rng, parent, isa, allowed, Features::default())
        .with_disabled(Feature::DeepNests);
    let mut generator = Generator::new(rng, parent, features, max_depth);
    for _ in 0..generator.rng.random_range(1..=3) {
        let mut body_count = 0;
        ast.root.visit_stmts(&mut |stmt| body_count += stmt.bodies.len());
        let (mut selected_index, mut is_done) = (generator.rng.random_range(0..body_count), false);
        ast.root.visit_stmts(&mut |stmt| match stmt.bodies.get_mut(selected_index) {
            _ if is_done => {}
            Some(body) => {
                generator.edit_body(body);
                is_done = true;
            }
            None => selected_index -= stmt.bodies.len(),
        });
    }
    let mut stmt_count = 0;
    ast.root.visit_stmts(&mut |_| stmt_count += 1);
    let [depth, iteration_count] = measure_nesting(&ast.root);
    (stmt_count <= MAX_STMT_COUNT
        && depth <= max_depth
        && iteration_count <= super::stmt::MAX_ITERATIONS)
        .then_some(ast)
}

/// Returns the depth of the compound statements in `stmt`, and the greatest product of the iteration
/// counts of nested loops.
fn measure_nesting(stmt: &Stmt) -> [u32; 2] {
    let inner = stmt.bodies.iter().flatten().map(measure_nesting);
    let [depth, iteration_count] =
        inner.fold([0, 1], |left, right| [left[0].max(right[0]), left[1].max(right[1])]);
    match stmt.kind {
        StmtKind::Loop { mask, .. }
        | StmtKind::CountedLoop { mask }
        | StmtKind::CyclicLoop { mask, .. } => {
            [depth + 1, iteration_count.saturating_mul(mask + 1)]
        }
        StmtKind::If | StmtKind::Switch { .. } | StmtKind::Call(_) => [depth + 1, iteration_count],
        _ => [depth, iteration_count],
    }
}

/// Returns whether `stmt` can be copied, or nested in other control flow, without changing its features.
fn is_movable(stmt: &Stmt) -> bool {
    let is_fixed = |kind| {
        matches!(kind, StmtKind::Exchange { .. } | StmtKind::FinalBarrier | StmtKind::Label(_))
    };
    stmt.find_map_node(&|kind| is_fixed(kind).then_some(()), &|_| None).is_none()
}

impl Generator {
    fn edit_body(&mut self, body: &mut Vec<Stmt>) {
        let max_iterations = super::stmt::MAX_ITERATIONS / MAX_NEW_ITERATIONS;
        (self.nesting.depth, self.nesting.loops) =
            (1, vec![EnclosingLoop { id: 0, max_iterations }]);
        let start = self.rng.random_range(0..=body.len());
        let range = start..self.rng.random_range(start..=body.len());
        let size = self.rng.random_range(1..=3);
        let replacement = match self.rng.random_range(0..4) {
            _ if range.is_empty() || !body[range.clone()].iter().all(is_movable) => {
                return drop(body.splice(start..start, self.generate_body(size)));
            }
            0 => [&body[range.clone()], &body[range.clone()]].concat(),
            1 => self.generate_body(size),
            _ => {
                let inner = body[range.clone()].to_vec();
                self.generate_compound_stmt(0, |_| inner.clone()).map_or(inner, |stmt| vec![stmt])
            }
        };
        body.splice(range, replacement);
    }
}
