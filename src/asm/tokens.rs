//! The lexer. Line breaks are whitespace, but each token records whether it starts a line.

use winnow::ascii::{Caseless, digit1, hex_digit1};
use winnow::combinator::{alt, opt, repeat};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{any, none_of, one_of, take_till, take_while};

use super::error::{ParseError, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    Word,
    Number,
    /// A dot followed by letters or digits: a swizzle or a directive.
    Dotted,
    Quoted,
    Symbol,
    EndOfInput,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub starts_line: bool,
    start_offset: usize,
}

impl Token<'_> {
    /// Returns whether the token equals `text`, ignoring ASCII case.
    pub fn matches_text(self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    /// Returns the number that follows `prefix` in the token, such as 12 for `R12`.
    pub fn parse_prefixed_number(self, prefix: &str) -> Option<u32> {
        let (actual_prefix, digits) = self.text.split_at_checked(prefix.len())?;
        actual_prefix.eq_ignore_ascii_case(prefix).then(|| digits.parse().ok())?
    }

    /// Returns the digits after `0x`, or `None` if the token has no such prefix.
    pub fn get_hex_digits(&self) -> Option<&str> {
        self.text.strip_prefix("0x").or_else(|| self.text.strip_prefix("0X"))
    }

    /// Creates an error located at this token.
    pub fn create_error(self, message: impl Into<String>) -> ParseError {
        ParseError { span: self.start_offset..self.get_end_offset(), message: message.into() }
    }

    fn get_end_offset(self) -> usize {
        self.start_offset + self.text.len()
    }
}

/// Parses whitespace and comments.
fn parse_trivia<'a>(input: &mut &'a str) -> winnow::Result<&'a str, EmptyError> {
    let whitespace = take_while(1.., |c: char| c.is_whitespace() || c == '\u{feff}');
    let comment = (alt((";", "//")), take_till(0.., ['\n', '\r'])).take();
    repeat::<_, _, (), _, _>(0.., alt((whitespace, comment))).take().parse_next(input)
}

fn parse_token_kind(input: &mut &str) -> winnow::Result<TokenKind, EmptyError> {
    let word = || take_while(1.., |c: char| c.is_ascii_alphanumeric() || c == '_');
    let exponent = (Caseless("e"), opt(one_of(['+', '-'])), digit1);
    let decimal = (digit1, opt(('.', digit1)), opt(exponent), opt(Caseless("f")));
    let character = alt((('\\', any).void(), none_of(['"', '\n']).void()));
    alt((
        (Caseless("0x"), hex_digit1).value(TokenKind::Number),
        decimal.value(TokenKind::Number),
        word().value(TokenKind::Word),
        ('.', word()).value(TokenKind::Dotted),
        ('"', repeat::<_, _, (), _, _>(0.., character), opt('"')).value(TokenKind::Quoted),
        any.value(TokenKind::Symbol),
    ))
    .parse_next(input)
}

/// Returns the first token of `source` at or after `byte_offset`.
fn scan_token(source: &str, byte_offset: usize) -> Token<'_> {
    let mut input = &source[byte_offset..];
    let starts_line = parse_trivia(&mut input)
        .is_ok_and(|trivia| byte_offset == 0 || trivia.contains(['\n', '\r']));
    let start_offset = source.len() - input.len();
    let (kind, text) =
        parse_token_kind.with_taken().parse_next(&mut input).unwrap_or((TokenKind::EndOfInput, ""));
    Token { kind, text, starts_line: starts_line || kind == TokenKind::EndOfInput, start_offset }
}

/// A cursor over the tokens of the source. Copy it to look ahead.
#[derive(Clone, Copy)]
pub(super) struct TokenStream<'a> {
    source: &'a str,
    /// The next token to consume.
    pub next: Token<'a>,
    /// The most recently consumed token.
    pub previous: Token<'a>,
}

impl<'a> TokenStream<'a> {
    /// Creates a stream that starts at `byte_offset` in `source`.
    pub fn new(source: &'a str, byte_offset: usize) -> Self {
        let next = scan_token(source, byte_offset);
        Self { source, next, previous: next }
    }

    pub fn consume_token(&mut self) -> Token<'a> {
        self.previous = self.next;
        self.next = scan_token(self.source, self.previous.get_end_offset());
        self.previous
    }

    /// Returns the token after `self.next`, without consuming any token.
    pub fn peek_second_token(&self) -> Token<'a> {
        scan_token(self.source, self.next.get_end_offset())
    }

    /// Applies `parse` to the next token, and consumes the token if the result is `Some`.
    pub fn consume_if<T>(&mut self, parse: impl FnOnce(Token<'a>) -> Option<T>) -> Option<T> {
        parse(self.next).inspect(|_| _ = self.consume_token())
    }

    pub fn consume_kind(&mut self, kind: TokenKind) -> Option<Token<'a>> {
        self.consume_if(|token| (token.kind == kind).then_some(token))
    }

    /// Consumes the next token if it is a swizzle. Unlike a directive, a swizzle never starts a
    /// line.
    pub fn consume_swizzle(&mut self) -> Option<Token<'a>> {
        self.consume_if(|token| {
            (token.kind == TokenKind::Dotted && !token.starts_line).then_some(token)
        })
    }

    /// Consumes the next token if it equals `text`, and returns whether it did.
    pub fn consume_text(&mut self, text: &str) -> bool {
        self.consume_if(|token| token.matches_text(text).then_some(())).is_some()
    }

    /// Consumes the next token, or returns an error if it does not equal `text`.
    pub fn expect_text(&mut self, text: &str) -> Result<()> {
        self.consume_text(text).ok_or_else(|| self.create_expected_error(&format!("`{text}`")))
    }

    /// Consumes the next token and returns the result of `parse`. If that is `None`, returns the
    /// error "expected `description`".
    pub fn expect_token<T>(
        &mut self,
        description: &str,
        parse: impl FnOnce(Token<'a>) -> Option<T>,
    ) -> Result<T> {
        self.consume_if(parse).ok_or_else(|| self.create_expected_error(description))
    }

    /// Creates an error located at the most recently consumed token.
    pub fn create_error(&self, message: impl Into<String>) -> ParseError {
        self.previous.create_error(message)
    }

    /// Creates the error "expected `description`" at the next token, or at the previous token if
    /// the next one starts a line.
    pub fn create_expected_error(&self, description: &str) -> ParseError {
        match self.next.starts_line {
            true => self.create_error(format!("expected {description} after this token")),
            false => self.next.create_error(format!("expected {description}")),
        }
    }

    /// Parses a decimal or hexadecimal integer.
    pub fn parse_number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let value =
            self.expect_token("an unsigned integer", |token| match token.get_hex_digits() {
                Some(digits) => u64::from_str_radix(digits, 16).ok(),
                None => token.text.parse().ok(),
            })?;
        T::try_from(value)
            .map_err(|_| self.create_error(format!("the integer {value} is too large")))
    }

    /// Parses a comma-separated list of integers.
    pub fn parse_number_list<T: TryFrom<u64>>(&mut self) -> Result<Vec<T>> {
        let mut numbers = vec![self.parse_number()?];
        while self.consume_text(",") {
            numbers.push(self.parse_number()?);
        }
        Ok(numbers)
    }

    /// Parses a decimal number with an optional sign, fraction and `f` suffix.
    pub fn parse_float(&mut self) -> Result<f32> {
        let sign = if self.consume_text("-") { -1.0 } else { 1.0 };
        let value: f32 = self.expect_token("a finite 32-bit float", |token| {
            let value: f32 = token.text.trim_end_matches(['f', 'F']).parse().ok()?;
            value.is_finite().then_some(value)
        })?;
        Ok(sign * value)
    }

    /// Parses an identifier, or a quoted string with JSON escapes.
    pub fn parse_name(&mut self) -> Result<String> {
        self.expect_token("a name", |token| match token.kind {
            TokenKind::Word if !token.starts_line => Some(token.text.to_owned()),
            TokenKind::Quoted => serde_json::from_str(token.text).ok(),
            _ => None,
        })
    }

    /// Consumes tokens up to `terminator` or the end of the line, and returns their concatenated
    /// text.
    pub fn consume_text_until(&mut self, terminator: &str) -> String {
        let mut text = String::new();
        while !self.next.matches_text(terminator) && !self.next.starts_line {
            text += self.consume_token().text;
        }
        text
    }

    /// Parses `(`, the contents that `parse` accepts, and `)`.
    pub fn parse_parenthesized<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect_text("(")?;
        let value = parse(self)?;
        self.expect_text(")")?;
        Ok(value)
    }
}
