//! Parsers for the argument types that several directives use.

use std::str::FromStr;

use super::error::Result;
use super::tokens::TokenStream;

/// Parses one token with [`FromStr`]. `choices` lists the valid keywords for the error message.
pub(super) fn parse_keyword<T: FromStr>(tokens: &mut TokenStream, choices: &str) -> Result<T> {
    tokens.expect_token(choices, |token| token.text.parse().ok())
}

/// Parses the value of an 8-bit field of a hardware register.
pub(super) fn parse_register_field(tokens: &mut TokenStream) -> Result<u32> {
    match tokens.parse_number()? {
        value @ 0..=255 => Ok(value),
        value => Err(tokens
            .create_error(format!("the value is {value}, but the register field is at most 255"))),
    }
}

/// Parses a comma followed by an integer.
pub(super) fn parse_next_number<T: TryFrom<u64>>(tokens: &mut TokenStream) -> Result<T> {
    tokens.expect_text(",")?;
    tokens.parse_number()
}

/// Parses a comma followed by an identifier or a quoted string.
pub(super) fn parse_next_name(tokens: &mut TokenStream) -> Result<String> {
    tokens.expect_text(",")?;
    tokens.parse_name()
}
