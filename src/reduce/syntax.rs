//! Parses OpenCL C and GLSL into a tree of tokens and brackets, which is all that the edits need.

use std::ops::Range;

/// Brackets that nest more deeply are plain tokens, which bounds the recursion over the tree.
const MAX_DEPTH: usize = 200;
const OPERATOR_CHARACTERS: &str = "+-*/%<>=!&|^";

/// A token, a preprocessor line, or a pair of brackets with its content.
pub struct Node<'a> {
    /// The token, or the opening bracket.
    pub token: &'a str,
    /// The byte range in the file, including the closing bracket.
    pub span: Range<usize>,
    pub children: Vec<Node<'a>>,
}

impl Node<'_> {
    pub fn is_word(&self) -> bool {
        self.token.starts_with(is_word_character)
    }

    pub fn is_operator(&self) -> bool {
        self.token.starts_with(|character| OPERATOR_CHARACTERS.contains(character))
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Returns the byte range that `nodes` cover, or `None` if there are none.
pub fn get_span(nodes: &[Node]) -> Option<Range<usize>> {
    Some(nodes.first()?.span.start..nodes.last()?.span.end)
}

/// Parses the bytes `range` of `text`, which has no comments.
pub fn parse_nodes(text: &str, range: Range<usize>) -> Vec<Node<'_>> {
    let (mut open_nodes, mut nodes) = (Vec::<(Node, Vec<Node>)>::new(), Vec::new());
    let mut remainder = text[range.clone()].trim_start();
    while !remainder.is_empty() {
        let (token, start) = (&remainder[..measure_token(remainder)], range.end - remainder.len());
        let node = Node { token, span: start..start + token.len(), children: Vec::new() };
        match token {
            "(" | "[" | "{" if open_nodes.len() < MAX_DEPTH => {
                open_nodes.push((node, std::mem::take(&mut nodes)))
            }
            ")" | "]" | "}" if let Some((opening, siblings)) = open_nodes.pop() => {
                let children = std::mem::replace(&mut nodes, siblings);
                nodes.push(Node { span: opening.span.start..node.span.end, children, ..opening });
            }
            _ => nodes.push(node),
        }
        remainder = remainder[token.len()..].trim_start();
    }
    open_nodes.into_iter().next().map_or(nodes, |(_, siblings)| siblings)
}

/// Returns the length in bytes of the token at the start of the non-empty `text`.
fn measure_token(text: &str) -> usize {
    let find_end = |is_part: &dyn Fn(char) -> bool| text.find(|character| !is_part(character));
    let end = match text.chars().next().unwrap_or_default() {
        '#' => {
            text.match_indices('\n').map(|(end, _)| end).find(|&end| !text[..end].ends_with('\\'))
        }
        '"' => text[1..].find(['"', '\n']).map(|end| end + 2),
        '0'..='9' => find_end(&|character| is_word_character(character) || character == '.'),
        first if is_word_character(first) => find_end(&is_word_character),
        first if OPERATOR_CHARACTERS.contains(first) => {
            find_end(&|character| OPERATOR_CHARACTERS.contains(character))
        }
        first => Some(first.len_utf8()),
    };
    end.unwrap_or(text.len())
}

/// Splits the content of a block into statements. An `if` and its `else` are separate statements.
pub fn split_statements<'n, 'a>(nodes: &'n [Node<'a>]) -> Vec<&'n [Node<'a>]> {
    let (mut statements, mut start) = (Vec::new(), 0);
    for (index, node) in nodes.iter().enumerate() {
        let first_token = nodes[start].token;
        let is_last = match node.token {
            ";" => true,
            ":" => matches!(first_token, "case" | "default"),
            // The braces of a structure, an initializer or a `do` are followed by more of the statement.
            "{" => {
                index == start || nodes[index - 1].token == "(" || nodes[index - 1].token == "else"
            }
            token => token.starts_with('#'),
        };
        if is_last || index + 1 == nodes.len() {
            statements.push(&nodes[std::mem::replace(&mut start, index + 1)..=index]);
        }
    }
    statements
}

/// Returns `text` without its comments and blank lines.
pub fn remove_comments(text: &str) -> String {
    let (mut code, mut remainder) = (String::new(), text);
    while let Some(start) = remainder.find(['/', '"']) {
        code += &remainder[..start];
        remainder = &remainder[start..];
        let end = if remainder.starts_with("//") {
            remainder.find('\n')
        } else if let Some(comment) = remainder.strip_prefix("/*") {
            code.push(' ');
            comment.find("*/").map(|end| end + 4)
        } else {
            let length = if remainder.starts_with('"') { measure_token(remainder) } else { 1 };
            code += &remainder[..length];
            Some(length)
        };
        remainder = &remainder[end.unwrap_or(remainder.len())..];
    }
    remove_blank_lines(&(code + remainder))
}

pub fn remove_blank_lines(text: &str) -> String {
    text.lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .flat_map(|line| [line, "\n"])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_declarations_directives_and_branches() {
        let text = "#define A \\\n 1\nstruct S { int x; } s; if (a) { b; } else { c; } do { d; } while (e);";
        let nodes = parse_nodes(text, 0..text.len());
        let statements: Vec<_> = split_statements(&nodes)
            .into_iter()
            .map(|nodes| &text[get_span(nodes).unwrap()])
            .collect();
        let expected = [
            "#define A \\\n 1",
            "struct S { int x; } s;",
            "if (a) { b; }",
            "else { c; }",
            "do { d; } while (e);",
        ];
        assert_eq!(statements, expected);
    }

    #[test]
    fn removes_comments_but_not_divisions_or_strings() {
        assert_eq!(
            remove_comments("a / b; // é\n\n/* x\ny */c \"//\"; /* open"),
            "a / b;\n c \"//\";\n"
        );
    }
}
