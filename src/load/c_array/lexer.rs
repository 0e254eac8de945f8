//! Splits C and C++ source into the tokens that array declarations need.

use winnow::combinator::{alt, opt, repeat};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{any, none_of, one_of, rest, take_till, take_until, take_while};

type LexResult<T> = winnow::Result<T, EmptyError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    Identifier,
    Number,
    /// A whole preprocessor directive, starting at its `#`.
    Directive,
    /// A punctuator, or a string or character literal.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The 1-based line on which the token starts.
    pub line: usize,
}

/// Returns the tokens of `source`, without whitespace and comments. Lines must end with LF.
pub(super) fn tokenize_source(mut source: &str) -> impl Iterator<Item = Token<'_>> + Clone {
    let mut line = 1;
    std::iter::from_fn(move || {
        line += count_line_endings(skip_trivia.take().parse_next(&mut source).ok()?);
        let (kind, text) = parse_token.with_taken().parse_next(&mut source).ok()?;
        let token = Token { kind, text, line };
        line += count_line_endings(text);
        Some(token)
    })
}

fn count_line_endings(text: &str) -> usize {
    text.matches('\n').count()
}

fn skip_line_continuation(input: &mut &str) -> LexResult<()> {
    "\\\n".void().parse_next(input)
}

fn skip_comment(input: &mut &str) -> LexResult<()> {
    alt((
        ("//", take_till(0.., '\n')).void(),
        ("/*", alt(((take_until(0.., "*/"), "*/").void(), rest.void()))).void(),
    ))
    .parse_next(input)
}

fn skip_trivia(input: &mut &str) -> LexResult<()> {
    let whitespace = take_while(1.., |c: char| c.is_whitespace() || c == '\u{feff}').void();
    repeat(0.., alt((whitespace, skip_comment, skip_line_continuation))).parse_next(input)
}

/// Skips a string or character literal. An unterminated literal ends at the end of its line.
fn skip_quoted(input: &mut &str) -> LexResult<()> {
    let quote = one_of(['"', '\'']).parse_next(input)?;
    let character = alt((('\\', any).void(), none_of([quote, '\n']).void()));
    (repeat::<_, _, (), _, _>(0.., character), opt(quote)).void().parse_next(input)
}

fn parse_token(input: &mut &str) -> LexResult<TokenKind> {
    let is_word_character = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let number_tail = take_while(0.., |c: char| is_word_character(c) || c == '.' || c == '\'');
    let directive_part =
        alt((skip_line_continuation, skip_comment, skip_quoted, none_of('\n').void()));
    alt((
        (one_of('0'..='9'), number_tail).value(TokenKind::Number),
        take_while(1.., is_word_character).value(TokenKind::Identifier),
        ('#', repeat::<_, _, (), _, _>(0.., directive_part)).value(TokenKind::Directive),
        skip_quoted.value(TokenKind::Other),
        any.value(TokenKind::Other),
    ))
    .parse_next(input)
}
