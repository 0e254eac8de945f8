//! The arguments of the directives for GLSL blocks and input types.

use super::arguments::{parse_keyword, parse_next_number, parse_register_field};
use super::error::Result;
use super::keywords::format_quoted;
use super::tokens::TokenStream;
use crate::program::{Block, TypedInput, ValueType};

pub(super) fn format_block(Block { kind, slot, binding, name }: &Block) -> String {
    format!("{}, {kind}, {slot}, {binding}", format_quoted(name))
}

pub(super) fn parse_block(tokens: &mut TokenStream) -> Result<Block> {
    let name = tokens.parse_name()?;
    tokens.expect_text(",")?;
    let kind = parse_keyword(tokens, "storage or uniform")?;
    tokens.expect_text(",")?;
    Ok(Block {
        name,
        kind,
        slot: parse_register_field(tokens)?,
        binding: parse_next_number(tokens)?,
    })
}

pub(super) fn format_input_type((input, value_type): (&TypedInput, &ValueType)) -> String {
    match input {
        TypedInput::Gpr(gpr) => format!("gpr {gpr}, {value_type}"),
        TypedInput::Texture(unit) => format!("texture {unit}, {value_type}"),
        TypedInput::Storage(slot) => format!("storage {slot}, {value_type}"),
        TypedInput::Constants(bank) => format!("constants {bank}, {value_type}"),
        TypedInput::Uniform(name) => format!("uniform {}, {value_type}", format_quoted(name)),
    }
}

pub(super) fn parse_input_type(tokens: &mut TokenStream) -> Result<(TypedInput, ValueType)> {
    let input = match tokens.consume_token() {
        token if token.matches_text("gpr") => TypedInput::Gpr(parse_register_field(tokens)?),
        token if token.matches_text("texture") => {
            TypedInput::Texture(parse_register_field(tokens)?)
        }
        token if token.matches_text("storage") => {
            TypedInput::Storage(parse_register_field(tokens)?)
        }
        token if token.matches_text("constants") => {
            TypedInput::Constants(parse_register_field(tokens)?)
        }
        token if token.matches_text("uniform") => TypedInput::Uniform(tokens.parse_name()?),
        token => {
            return Err(token.create_error("expected gpr, texture, storage, constants or uniform"));
        }
    };
    tokens.expect_text(",")?;
    Ok((input, parse_keyword(tokens, "float, integer or boolean")?))
}
