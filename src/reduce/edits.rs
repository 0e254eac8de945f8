//! The edits that make OpenCL C or GLSL shorter. They know no types, so the compiler rejects many.

use std::collections::HashMap;
use std::ops::Range;

use super::syntax::{Node, get_span, split_statements};

const CONTROL_KEYWORDS: [&str; 6] = ["if", "else", "for", "while", "do", "switch"];
const BINARY_OPERATORS: [&str; 12] =
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "&&", "||"];

/// Replaces the bytes `span` of a file with the bytes `replacement`, which are part of them.
#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Range<usize>,
    pub replacement: Range<usize>,
}

impl Edit {
    pub fn from_deletion(span: Range<usize>) -> Self {
        Self { replacement: span.start..span.start, span }
    }

    fn from_nodes(nodes: &[Node], replacement: &[Node]) -> Option<Self> {
        Some(Self { span: get_span(nodes)?, replacement: get_span(replacement)? })
    }
}

/// Calls `visit` with the content and the depth of `nodes` and of each block in them.
fn visit_blocks<'a>(nodes: &[Node<'a>], depth: usize, visit: &mut impl FnMut(&[Node<'a>], usize)) {
    visit(nodes, depth);
    for block in nodes.iter().filter(|node| node.token == "{") {
        visit_blocks(&block.children, depth + 1, visit);
    }
}

/// Calls `visit` with `nodes`, and with the content of each pair of brackets in them.
fn visit_groups<'a>(nodes: &[Node<'a>], visit: &mut impl FnMut(&[Node<'a>])) {
    visit(nodes);
    nodes
        .iter()
        .filter(|node| !node.children.is_empty())
        .for_each(|node| visit_groups(&node.children, visit));
}

/// Returns the deletion of each statement that is inside `depth` blocks, except for the declarations
/// that are still used. Returns `None` if no block is that deep.
pub fn list_deletions(nodes: &[Node], depth: usize) -> Option<Vec<Edit>> {
    let (mut edits, mut has_depth) = (Vec::new(), false);
    visit_blocks(nodes, 0, &mut |block, block_depth| {
        if block_depth != depth {
            return;
        }
        has_depth = true;
        let mut last_uses = HashMap::new();
        visit_groups(block, &mut |nodes| {
            for node in nodes {
                let last_use = last_uses.entry(node.token).or_insert(0);
                *last_use = node.span.start.max(*last_use);
            }
        });
        for statement in split_statements(block) {
            let span = get_span(statement).unwrap_or_default();
            let is_used =
                find_declared_name(statement).is_some_and(|name| last_uses[name] >= span.end);
            edits.extend((!is_used).then(|| Edit::from_deletion(span)));
        }
    });
    has_depth.then_some(edits)
}

/// Returns the name of the variable or function that `statement` defines.
fn find_declared_name<'a>(statement: &[Node<'a>]) -> Option<&'a str> {
    let word_count = statement.iter().take_while(|node| node.is_word()).count();
    let is_prototype = matches!(statement, [.., parameters, end] if (parameters.token, end.token) == ("(", ";"))
        && statement.len() == word_count + 2;
    let is_keyword = matches!(statement[0].token, "else" | "return" | "case" | "do" | "precision");
    (word_count >= 2 && !is_keyword && !is_prototype).then(|| statement[word_count - 1].token)
}

/// Returns the replacement of each branch, loop and nested block with its body.
pub fn list_unwrappings(nodes: &[Node]) -> Vec<Edit> {
    let mut edits = Vec::new();
    visit_blocks(nodes, 0, &mut |block, depth| {
        let statements = split_statements(block);
        for arms in statements.chunk_by(|_, next| next[0].token == "else").filter(|_| depth > 0) {
            let span =
                arms[0][0].span.start..get_span(arms[arms.len() - 1]).unwrap_or_default().end;
            let bodies = arms.iter().filter_map(|arm| get_span(find_body(arm)?));
            edits.extend(bodies.map(|replacement| Edit { span: span.clone(), replacement }));
        }
    });
    edits
}

fn find_body<'n, 'a>(statement: &'n [Node<'a>]) -> Option<&'n [Node<'a>]> {
    let is_header = |node: &&Node| CONTROL_KEYWORDS.contains(&node.token) || node.token == "(";
    let is_control = CONTROL_KEYWORDS.contains(&statement[0].token) || statement[0].token == "{";
    match &statement[statement.iter().take_while(is_header).count()..] {
        [block, ..] if is_control && block.token == "{" => Some(&block.children),
        body => is_control.then_some(body),
    }
}

/// Returns the replacement of each operation, call and parenthesis with one of its operands, and the
/// deletion of each item of a list.
pub fn list_simplifications(nodes: &[Node]) -> Vec<Edit> {
    let mut edits = Vec::new();
    visit_groups(nodes, &mut |nodes| {
        for (index, node) in nodes.iter().enumerate() {
            let (before, after) = (&nodes[..index], &nodes[index + 1..]);
            match node.token {
                "(" => edits.extend(list_call_edits(before.last(), node)),
                "?" => edits.extend(list_conditional_edits(nodes, index)),
                token if BINARY_OPERATORS.contains(&token) => {
                    let left_count =
                        before.iter().rev().take_while(|node| is_operand_part(node)).count();
                    let right_count = after.iter().take_while(|node| is_operand_part(node)).count();
                    let operation = &nodes[index - left_count..=index + right_count];
                    let operands = [&operation[..left_count], &operation[left_count + 1..]];
                    edits.extend(
                        operands
                            .into_iter()
                            .filter_map(|operand| Edit::from_nodes(operation, operand)),
                    );
                }
                _ => {}
            }
        }
    });
    edits
}

fn is_operand_part(node: &Node) -> bool {
    node.is_word() && !matches!(node.token, "return" | "else" | "case")
        || matches!(node.token, "(" | "[" | ".")
}

/// Returns the edits of the parentheses `group`, which follow `previous`.
fn list_call_edits(previous: Option<&Node>, group: &Node) -> Vec<Edit> {
    let callee = previous.filter(|node| node.is_word() && is_operand_part(node));
    if callee.is_some_and(|node| CONTROL_KEYWORDS.contains(&node.token) || node.token == "layout") {
        return Vec::new();
    }
    let span = callee.unwrap_or(group).span.start..group.span.end;
    let items: Vec<_> = group.children.split(|node| node.token == ",").collect();
    let is_declaration =
        |item: &[Node]| matches!(item, [first, second, ..] if first.is_word() && second.is_word());
    // Parentheses around an operation are kept, because the precedence would change without them.
    let is_operand = |item: &&&[Node]| {
        !is_declaration(item)
            && (callee.is_some()
                || !item.iter().any(|node| node.is_operator() || node.token == "?"))
    };
    let replacements = items.iter().filter(is_operand).filter_map(|item| get_span(item));
    let mut edits: Vec<_> =
        replacements.map(|replacement| Edit { span: span.clone(), replacement }).collect();
    for pair @ [first, second] in items.array_windows() {
        if let (true, Some(first), Some(second)) =
            (is_declaration(pair[0]), get_span(first), get_span(second))
        {
            edits.extend(
                [first.start..second.start, first.end..second.end].map(Edit::from_deletion),
            );
        }
    }
    edits
}

/// Returns the replacement of the conditional expression whose `?` is at `index` with each of its values.
fn list_conditional_edits(nodes: &[Node], index: usize) -> Vec<Edit> {
    let is_boundary = |node: &Node| {
        let is_assignment =
            node.token.ends_with('=') && !matches!(node.token, "==" | "!=" | "<=" | ">=");
        is_assignment || matches!(node.token, "," | ";" | "{" | "return")
    };
    let start = nodes[..index].iter().rposition(is_boundary).map_or(0, |boundary| boundary + 1);
    let end =
        nodes[index..].iter().position(is_boundary).map_or(nodes.len(), |length| index + length);
    let values = nodes[index + 1..end].splitn(2, |node| node.token == ":");
    values.filter_map(|value| Edit::from_nodes(&nodes[start..end], value)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reduce::syntax::parse_nodes;

    fn list_results(text: &str, list_edits: impl Fn(&[Node]) -> Vec<Edit>) -> Vec<String> {
        let apply_edit = |Edit { span, replacement }| {
            [&text[..span.start], &text[replacement], &text[span.end..]].concat()
        };
        list_edits(&parse_nodes(text, 0..text.len())).into_iter().map(apply_edit).collect()
    }

    #[test]
    fn deletes_no_declaration_that_is_used() {
        let results =
            list_results("{int a;int b;f(a);}", |nodes| list_deletions(nodes, 1).unwrap());
        assert_eq!(results, ["{int a;f(a);}", "{int a;int b;}"]);
    }

    #[test]
    fn replaces_a_branch_with_either_arm() {
        assert_eq!(list_results("{if (c) {a;} else b;}", list_unwrappings), ["{a;}", "{b;}"]);
    }

    #[test]
    fn replaces_operations_with_operands() {
        assert_eq!(
            list_results("x = f(a, b).y + c;", list_simplifications),
            ["x = a.y + c;", "x = b.y + c;", "x = f(a, b).y;", "x = c;",]
        );
        assert_eq!(list_results("x = c ? a : b;", list_simplifications), ["x = a;", "x = b;"]);
    }
}
