//! The vertex fetch modifiers that only AMD's and decaf's listings use.

use super::error::Result;
use super::modifier::{NUMBER_FORMATS, find_keyword, set_field};
use super::tokens::{TokenKind, TokenStream};
use crate::isa::fetch::{self, vertex};
use crate::isa::{FetchInst, Instruction};

/// The manuals' names of the `DATA_FORMAT` values, without `FMT_`. `-` is reserved.
const DATA_FORMATS: &str = "INVALID 8 4_4 3_3_2 - 16 16_FLOAT 8_8 5_6_5 6_5_5 1_5_5_5 4_4_4_4 \
    5_5_5_1 32 32_FLOAT 16_16 16_16_FLOAT 8_24 8_24_FLOAT 24_8 24_8_FLOAT 10_11_11 10_11_11_FLOAT \
    11_11_10 11_11_10_FLOAT 2_10_10_10 8_8_8_8 10_10_10_2 X24_8_32_FLOAT 32_32 32_32_FLOAT \
    16_16_16_16 16_16_16_16_FLOAT - 32_32_32_32 32_32_32_32_FLOAT - 1 1_REVERSED GB_GR BG_RG \
    32_AS_8 32_AS_8_8 5_9_9_9_SHAREDEXP 8_8_8 16_16_16 16_16_16_FLOAT 32_32_32 32_32_32_FLOAT";

/// Parses `MEGA(n)`, `MINI(n)` or `FORMAT(...)` if one is next, and returns whether it did.
pub(super) fn parse_modifier(tokens: &mut TokenStream, inst: &mut FetchInst) -> Result<bool> {
    let name = tokens.next;
    if tokens.consume_text("MEGA") || tokens.consume_text("MINI") {
        let byte_count: u32 = tokens.parse_parenthesized(TokenStream::parse_number)?;
        if !(1..=64).contains(&byte_count) {
            return Err(
                name.create_error(format!("the byte count is {byte_count}; expected 1 to 64"))
            );
        }
        // Cayman has no mega-fetch, and uses these bits for other fields.
        if vertex::MEGA_FETCH.exists(inst.isa()) {
            *inst = inst.with(vertex::MEGA_FETCH_COUNT, byte_count - 1);
            *inst = inst.with(vertex::MEGA_FETCH, name.matches_text("MEGA").into());
        }
    } else if tokens.consume_text("FORMAT") {
        tokens.parse_parenthesized(|tokens| parse_format(tokens, inst))?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

/// Parses AMD's `32_32_FLOAT` or decaf's `30 SCALED UNSIGNED 0`.
fn parse_format(tokens: &mut TokenStream, inst: &mut FetchInst) -> Result<()> {
    let first_token = tokens.next;
    if first_token.kind != TokenKind::Number
        || find_keyword(NUMBER_FORMATS, tokens.peek_second_token().text).is_none()
    {
        let name = tokens.consume_text_until(")");
        let value = find_keyword(&DATA_FORMATS.split(' ').collect::<Vec<_>>(), &name);
        let value = value
            .ok_or_else(|| first_token.create_error("expected a data format such as 32_FLOAT"))?;
        return set_field(inst, fetch::DATA_FORMAT, value, first_token);
    }
    set_field(inst, fetch::DATA_FORMAT, tokens.parse_number()?, first_token)?;
    for (field, names) in
        [(fetch::NUM_FORMAT_ALL, NUMBER_FORMATS), (fetch::FORMAT_COMP_ALL, &["UNSIGNED", "SIGNED"])]
    {
        let value =
            tokens.expect_token(&names.join(" or "), |token| find_keyword(names, token.text))?;
        *inst = inst.with(field, value);
    }
    set_field(inst, fetch::SRF_MODE_ALL, tokens.parse_number()?, tokens.previous)
}
