//! Mutations that simplify an AST by one step, for test-case reduction.

use super::ast::{Ast, Expr, Op, Stmt, StmtKind, VARIABLE_COUNT};
use super::mixed_width::{BitCount, Conversion, Parameter};

/// Returns the number of mutation sites in `ast`. The sites are, in order: each statement, one site
/// for merging variables, and each expression.
pub fn count_sites(ast: &Ast) -> usize {
    count_nodes(&ast.root, traverse_stmts) + 1 + count_nodes(&ast.root, traverse_exprs)
}

/// Returns the mutants of `ast` at `site`, most aggressive first. Any sequence of mutations
/// terminates.
pub fn list_mutants(ast: &Ast, site: usize) -> Vec<Ast> {
    let root = &ast.root;
    let roots = match site.checked_sub(count_nodes(root, traverse_stmts)) {
        None => mutate_node(root, traverse_stmts, site, simplify_stmt),
        Some(0) => merge_variables(root).collect(),
        Some(offset) => mutate_node(root, traverse_exprs, offset - 1, simplify_expr),
    };
    let mut mutants: Vec<_> = roots.into_iter().map(|root| Ast { root, ..*ast }).collect();
    if site == 0 && ast.array_len > 2 {
        mutants.push(Ast { array_len: ast.array_len / 2, ..ast.clone() });
    }
    mutants
}

/// A function that calls a visitor on each node of type `T` under a statement.
type Traversal<T> = fn(&mut Stmt, &mut dyn FnMut(&mut T));

fn traverse_stmts(root: &mut Stmt, mut visit: &mut dyn FnMut(&mut Stmt)) {
    root.visit_stmts(&mut visit);
}

fn traverse_exprs(root: &mut Stmt, mut visit: &mut dyn FnMut(&mut Expr)) {
    root.visit_exprs(&mut visit);
}

fn count_nodes<T>(root: &Stmt, traverse: Traversal<T>) -> usize {
    let mut node_count = 0;
    traverse(&mut root.clone(), &mut |_| node_count += 1);
    node_count
}

/// Returns one copy of `root` for each replacement that `simplify` returns for the node at
/// `node_index`.
fn mutate_node<T: Clone>(
    root: &Stmt,
    traverse: Traversal<T>,
    node_index: usize,
    simplify: fn(&T) -> Vec<T>,
) -> Vec<Stmt> {
    let copy_with_edit = |edit: &mut dyn FnMut(&mut T)| {
        let (mut copy, mut indices) = (root.clone(), 0..);
        traverse(&mut copy, &mut |node| {
            if indices.next() == Some(node_index) {
                edit(node);
            }
        });
        copy
    };
    let mut replacements = Vec::new();
    copy_with_edit(&mut |node| replacements = simplify(node));
    replacements
        .iter()
        .map(|replacement| copy_with_edit(&mut |node| node.clone_from(replacement)))
        .collect()
}

/// Returns the simpler replacements for `stmt`.
fn simplify_stmt(stmt: &Stmt) -> Vec<Stmt> {
    let mut replacements = Vec::new();
    for (index, body) in stmt.bodies.iter().enumerate() {
        replacements.extend(simplify_body(body).into_iter().map(|body| {
            let bodies = [&stmt.bodies[..index], &[body], &stmt.bodies[index + 1..]].concat();
            Stmt { bodies, args: stmt.args.clone(), ..*stmt }
        }));
    }
    replacements.extend(simplify_stmt_kind(stmt));
    replacements
}

/// Returns the simpler replacements for `body`. Each either deletes a range of statements or
/// replaces a compound statement with its nested statements.
fn simplify_body(body: &[Stmt]) -> Vec<Vec<Stmt>> {
    let mut replacements = Vec::new();
    let chunk_lens = std::iter::successors(Some(body.len()), |chunk_len| Some(chunk_len / 2));
    for chunk_len in chunk_lens.take_while(|&chunk_len| chunk_len > 0) {
        for start in (0..body.len()).step_by(chunk_len) {
            let end = body.len().min(start + chunk_len);
            replacements.push([&body[..start], &body[end..]].concat());
        }
    }
    for (index, stmt) in body.iter().enumerate() {
        let concatenated = (stmt.bodies.len() > 1).then(|| stmt.bodies.concat());
        for inner_body in stmt.bodies.iter().chain(&concatenated) {
            replacements.push([&body[..index], inner_body, &body[index + 1..]].concat());
        }
    }
    replacements
}

/// Returns the replacements for `stmt` that have a simpler statement kind or one switch case fewer.
fn simplify_stmt_kind(stmt: &Stmt) -> Vec<Stmt> {
    let build_stmt = |kind, bodies: &[Vec<Stmt>]| Stmt {
        kind,
        args: stmt.args[..1].into(),
        bodies: bodies.into(),
    };
    let bodies = stmt.bodies.as_slice();
    match stmt.kind {
        StmtKind::Switch { .. } if bodies.len() == 2 => vec![build_stmt(StmtKind::If, bodies)],
        StmtKind::Switch { .. } => {
            let remove_case =
                |index| build_stmt(stmt.kind, &[&bodies[..index], &bodies[index + 1..]].concat());
            (0..bodies.len()).map(remove_case).collect()
        }
        StmtKind::Loop { is_pre_test: true, mask } => {
            vec![
                build_stmt(StmtKind::If, bodies),
                build_stmt(StmtKind::Loop { is_pre_test: false, mask }, bodies),
            ]
        }
        StmtKind::CyclicLoop { is_pre_test, mask } => {
            [build_stmt(StmtKind::If, bodies), build_stmt(StmtKind::CountedLoop { mask }, bodies)]
                .into_iter()
                .chain(
                    is_pre_test.then(|| {
                        build_stmt(StmtKind::CyclicLoop { is_pre_test: false, mask }, bodies)
                    }),
                )
                .collect()
        }
        StmtKind::Call(variable) if bodies[0].is_empty() => {
            vec![build_stmt(StmtKind::Assign(variable), &[])]
        }
        StmtKind::Loop { .. } | StmtKind::CountedLoop { .. } | StmtKind::Jump(_) => {
            vec![build_stmt(StmtKind::If, bodies)]
        }
        _ => Vec::new(),
    }
}

/// Returns, for each other variable that `root` uses, a copy of `root` with that variable replaced
/// by variable 0.
fn merge_variables(root: &Stmt) -> impl Iterator<Item = Stmt> {
    (1..VARIABLE_COUNT).filter_map(move |variable| {
        let mut merged = root.clone();
        merged.visit_stmts(&mut |stmt| {
            if stmt.kind == StmtKind::Assign(variable) {
                stmt.kind = StmtKind::Assign(0);
            }
        });
        merged.visit_exprs(&mut |expr| {
            if expr.op == Op::Variable(variable) {
                expr.op = Op::Variable(0);
            }
        });
        (merged != *root).then_some(merged)
    })
}

/// Returns the simpler replacements for `expr`.
fn simplify_expr(expr: &Expr) -> Vec<Expr> {
    // The leaves are in order of decreasing instruction count.
    let leaves = [Op::Input, Op::Lane, Op::Literal(1)];
    let cheaper_leaves = match expr.op {
        Op::Literal(_) => &[],
        Op::Lane => &leaves[2..],
        Op::Input => &leaves[1..],
        _ => &leaves[..],
    };
    let mut replacements = expr.args.clone();
    replacements.extend(cheaper_leaves.iter().rev().map(|leaf| leaf.with_args([])));
    replacements.extend(simplify_operation(expr));
    replacements
}

/// Returns `expr` without its parameter attribute, zero test or fraction, so that a reproducer
/// keeps these only if they are required to trigger the bug.
fn simplify_operation(expr: &Expr) -> Option<Expr> {
    let operand = || [expr.args[0].clone()];
    match expr.op {
        Op::Argument(parameter, extension) if parameter.attribute.is_some() => {
            Some(Op::Argument(Parameter { attribute: None, ..parameter }, extension).with_args([]))
        }
        Op::BitCount(count) if count.zero_test.is_some() => {
            Some(Op::BitCount(BitCount { zero_test: None, ..count }).with_args(operand()))
        }
        Op::Conversion(conversion) if conversion.fraction_bits > 0 => {
            let integral = Conversion { fraction_bits: 0, extends_below: false, ..conversion };
            Some(Op::Conversion(integral).with_args(operand()))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::emit::llvm;
    use crate::fuzz::mixed_width::Extension;
    use crate::fuzz::{GeneratorConfig, Language};
    use crate::program::Stage;

    #[test]
    fn one_mutation_removes_attribute_zero_test_or_fraction() {
        let extension = Extension::Zero;
        let parameter = Parameter { index: 0, bits: 8, attribute: Some(extension), value: 200 };
        let count = BitCount { name: "ctlz", bits: 8, zero_test: Some("eq"), extension };
        let conversion = Conversion { bits: 1, extension, fraction_bits: 1, extends_below: true };
        let input = || Op::Input.with_args([]);
        let cases = [
            (Op::Argument(parameter, extension).with_args([]), "zeroext"),
            (Op::BitCount(count).with_args([input(), Expr::from_literal(u32::MAX)]), "select"),
            (Op::Conversion(conversion).with_args([input()]), "fmul"),
        ];
        for (expr, optional_text) in cases {
            let root = StmtKind::Function.with_bodies([expr], vec![vec![]]);
            let ast = Ast {
                language: Language::Ir,
                stage: Stage::Compute,
                is_control: false,
                array_len: 2,
                root,
            };
            let has_text = |ast: &Ast| llvm::emit_function(ast, "k").contains(optional_text);
            let mut mutants = (0..count_sites(&ast)).flat_map(|index| list_mutants(&ast, index));
            assert!(has_text(&ast), "{optional_text}");
            assert!(
                mutants.any(|mutant| mutant.list_special_features() == ast.list_special_features()
                    && !has_text(&mutant)),
                "{optional_text}"
            );
        }
    }

    #[test]
    fn mutants_are_emittable_and_converge_to_empty_program() {
        let config = GeneratorConfig::default();
        for index in 0..12 {
            let mut ast = config.generate_case(&config.list_usable_chips(), index).ast;
            // Applying the least aggressive mutation first produces the longest sequence.
            let apply_last_mutation = |ast: &Ast| {
                (0..count_sites(ast)).rev().find_map(|site| list_mutants(ast, site).pop())
            };
            while let Some(mutant) = apply_last_mutation(&ast) {
                assert!(llvm::emit_function(&mutant, "k").contains("ret void"));
                ast = mutant;
            }
            assert_eq!(ast.root.bodies, [[]]);
            assert!(matches!(ast.root.args[0].op, Op::Literal(_)));
        }
    }
}
