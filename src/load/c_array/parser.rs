//! Finds the initialized arrays in C and C++ source, and evaluates their elements.

use std::collections::HashSet;

use super::ArrayError;
use super::lexer::{Token, TokenKind, tokenize_source};

/// The maximum number of tokens of a declaration that are searched for the array's name.
const MAX_DECLARATION_TOKENS: usize = 256;
/// Macros that return their argument's value on a little-endian host.
const IDENTITY_MACROS: [&str; 5] = ["UINT8_C", "UINT32_C", "UINT64_C", "cpu_to_le32", "htole32"];

/// An array definition.
pub(super) struct Array<'a> {
    pub name: &'a str,
    /// The line of the initializer's opening brace.
    pub line: usize,
    /// The declared element count, or 0 if it is not a literal.
    pub length: usize,
    /// The elements in row-major order, or the first token that is not part of an integer literal.
    pub elements: Result<Vec<u64>, Token<'a>>,
}

/// Returns whether `source` has an array definition, even an unterminated one.
pub(super) fn contains_array(source: &str) -> bool {
    Parser::new(source).parse_next_array().is_some()
}

/// Returns the arrays of `source` in order.
pub(super) fn parse_arrays(source: &str) -> Result<Vec<Array<'_>>, ArrayError> {
    let mut parser = Parser::new(source);
    std::iter::from_fn(|| parser.parse_next_array()).collect()
}

struct Parser<'a> {
    tokens: Box<dyn Iterator<Item = Token<'a>> + 'a>,
    defined_macros: HashSet<&'a str>,
}

/// The state of one `#if` inside an initializer.
struct Conditional {
    is_active: bool,
    has_taken_branch: bool,
}

impl<'a> Parser<'a> {
    fn new(source: &'a str) -> Self {
        Self { tokens: Box::new(tokenize_source(source)), defined_macros: HashSet::new() }
    }

    /// Parses the next array definition. Preprocessor conditionals around whole arrays are not
    /// evaluated, so the arrays of every branch are returned.
    fn parse_next_array(&mut self) -> Option<Result<Array<'a>, ArrayError>> {
        let mut declaration = Vec::new();
        loop {
            let token = self.tokens.next()?;
            match token.text {
                "{" if let Some((name, length)) = parse_declarator(&declaration) => {
                    return Some(self.parse_initializer(name, length, token.line));
                }
                "{" | "}" | ";" => declaration.clear(),
                _ if token.kind == TokenKind::Directive => {
                    if let ["define", name, ..] = split_directive(token)[..] {
                        self.defined_macros.insert(name);
                    }
                }
                _ if declaration.len() == MAX_DECLARATION_TOKENS => declaration = vec![token],
                _ => declaration.push(token),
            }
        }
    }

    /// Parses the initializer of the array `name`, up to its closing brace.
    fn parse_initializer(
        &mut self,
        name: &'a str,
        length: usize,
        line: usize,
    ) -> Result<Array<'a>, ArrayError> {
        let (mut elements, mut element) = (Ok(Vec::new()), Vec::new());
        let (mut conditionals, mut depth) = (Vec::<Conditional>::new(), 1);
        while depth > 0 {
            let unterminated = || ArrayError::Unterminated { name: name.into(), line };
            let token = self.tokens.next().ok_or_else(unterminated)?;
            if token.kind == TokenKind::Directive {
                if self.apply_directive(token, &mut conditionals).is_none() {
                    elements = elements.and(Err(token));
                }
            } else if conditionals.last().is_some_and(|conditional| !conditional.is_active) {
                continue;
            } else if let "{" | "}" | "," = token.text {
                depth += i64::from(token.text == "{") - i64::from(token.text == "}");
                if !element.is_empty() {
                    elements = elements.and_then(|mut values| {
                        values.push(evaluate_element(&element)?);
                        Ok(values)
                    });
                    element.clear();
                }
            } else if element.len() < MAX_DECLARATION_TOKENS {
                element.push(token);
            }
        }
        Ok(Array { name, line, length, elements })
    }

    /// Applies the directive `token` to `conditionals`. Returns `None` if it cannot be evaluated.
    fn apply_directive(&self, token: Token, conditionals: &mut Vec<Conditional>) -> Option<()> {
        let words = split_directive(token);
        let (&keyword, operands) = words.split_first()?;
        let condition = match keyword {
            "if" | "elif" => self.evaluate_condition(operands),
            "ifdef" => operands.first().map(|name| self.defined_macros.contains(name)),
            "ifndef" => operands.first().map(|name| !self.defined_macros.contains(name)),
            "else" => Some(true),
            "endif" => return conditionals.pop().map(drop),
            _ => return None,
        };
        let has_taken_branch = match keyword {
            "elif" | "else" => conditionals.pop()?.has_taken_branch,
            _ => conditionals.last().is_some_and(|outer| !outer.is_active),
        };
        let is_active = !has_taken_branch && condition.unwrap_or(true);
        conditionals
            .push(Conditional { is_active, has_taken_branch: has_taken_branch || is_active });
        (has_taken_branch || condition.is_some()).then_some(())
    }

    fn evaluate_condition(&self, operands: &[&str]) -> Option<bool> {
        let negation_count = operands.iter().take_while(|&&operand| operand == "!").count();
        let value = match operands[negation_count..] {
            ["defined", name] | ["defined", "(", name, ")"] => self.defined_macros.contains(name),
            [literal] => parse_integer(literal)? != 0,
            _ => return None,
        };
        Some(value ^ (negation_count % 2 == 1))
    }
}

fn split_directive<'a>(directive: Token<'a>) -> Vec<&'a str> {
    tokenize_source(&directive.text[1..]).map(|token| token.text).collect()
}

/// Returns the name and length of the array that `tokens` declare. The length is 0 if it is not a
/// literal.
fn parse_declarator<'a>(tokens: &[Token<'a>]) -> Option<(&'a str, usize)> {
    let texts: Vec<_> = tokens.iter().map(|token| token.text).collect();
    let get_identifier = |index: usize| {
        tokens.get(index).filter(|token| token.kind == TokenKind::Identifier).map(|name| name.text)
    };
    let parse_length = |text| parse_integer(text).map_or(0, |length| length as usize);
    if texts.array_windows().any(|pair| matches!(pair, ["array" | "vector", "<"])) {
        let closing_index = texts.iter().rposition(|&text| text == ">")?;
        let is_variable = matches!(texts[closing_index + 1..], [_] | [_, "="]);
        let name = get_identifier(closing_index + 1).filter(|_| is_variable)?;
        return Some((name, parse_length(texts[closing_index.checked_sub(1)?])));
    }
    let bracket_index = (1..texts.len()).find(|&index| {
        let is_attribute = texts.get(index + 1) == Some(&"[");
        texts[index] == "[" && !is_attribute && get_identifier(index - 1).is_some()
    })?;
    let length = match texts[bracket_index..] {
        [_, length, "]", next, ..] if next != "[" => parse_length(length),
        _ => 0,
    };
    // A comma distinguishes assembly such as `if PRED_SETE R0.x, KC0[0] {` from C++'s `int a[2] {`.
    let has_initializer =
        texts.ends_with(&["="]) || texts.ends_with(&["]"]) && !texts.contains(&",");
    has_initializer.then_some((texts[bracket_index - 1], length))
}

/// Evaluates an integer literal, with any casts, parentheses and identity macros around it.
fn evaluate_element<'a>(tokens: &[Token<'a>]) -> Result<u64, Token<'a>> {
    let mut remaining = tokens;
    loop {
        remaining = match remaining {
            [literal] => return parse_integer(literal.text).ok_or(*literal),
            [name, argument @ ..] if IDENTITY_MACROS.contains(&name.text) => argument,
            [open, type_name, close, operand @ ..]
                if (open.text, type_name.kind, close.text) == ("(", TokenKind::Identifier, ")") =>
            {
                operand
            }
            [open, inner @ .., close] if (open.text, close.text) == ("(", ")") => inner,
            // If a comma is missing between two literals, the second literal is reported.
            [literal, next, ..] if literal.kind == TokenKind::Number => return Err(*next),
            _ => return Err(*remaining.first().unwrap_or(&tokens[0])),
        };
    }
}

fn parse_integer(literal: &str) -> Option<u64> {
    let literal = literal.to_ascii_lowercase().replace('\'', "");
    let digits = literal.trim_end_matches(['u', 'l']);
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    u64::from_str_radix(digits, radix).ok()
}
