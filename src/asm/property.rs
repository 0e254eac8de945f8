//! The `key = value` lines before and after the code in AMD's listings.

use super::arguments::parse_register_field;
use super::error::Result;
use super::tokens::{TokenKind, TokenStream};
use crate::program::Program;

/// Parses one property line if it is next, and returns whether it did. Most properties are
/// statistics, which are ignored. A directive overrides the corresponding property.
pub(super) fn parse_property(tokens: &mut TokenStream, program: &mut Program) -> Result<bool> {
    let Some(key) = parse_key(tokens) else { return Ok(false) };
    // The register's name may end in a stage, as in `SQ_PGM_RESOURCES_PS`.
    match key.split_once(':') {
        Some((register, "NUM_GPRS")) if register.starts_with("SQ_PGM_RESOURCES") => {
            program.gprs = program.gprs.or(Some(parse_register_field(tokens)?));
        }
        Some((register, "STACK_SIZE")) if register.starts_with("SQ_PGM_RESOURCES") => {
            program.stack_size = program.stack_size.or(Some(parse_register_field(tokens)?));
        }
        Some(("SQ_LDS_ALLOC", "SIZE")) => {
            let dword_count: u16 = tokens.parse_number()?;
            program.lds_bytes = program.lds_bytes.or(Some(4 * u32::from(dword_count)));
        }
        _ => {}
    }
    while !tokens.next.starts_line {
        tokens.consume_token();
    }
    Ok(true)
}

/// Parses `NAME`, `NAME:FIELD` or `NAME[INDEX]`, followed by `=`. Returns the key in upper case.
fn parse_key(tokens: &mut TokenStream) -> Option<String> {
    let mut lookahead = *tokens;
    let mut key =
        lookahead.consume_kind(TokenKind::Word).filter(|name| name.starts_line)?.text.to_owned();
    if lookahead.consume_text(":") {
        key.extend([
            ":",
            lookahead.consume_kind(TokenKind::Word).filter(|field| !field.starts_line)?.text,
        ]);
    }
    if lookahead.consume_text("[") {
        lookahead.consume_kind(TokenKind::Number)?;
        lookahead.expect_text("]").ok()?;
    }
    lookahead.consume_text("=").then(|| {
        *tokens = lookahead;
        key.to_ascii_uppercase()
    })
}
