//! Formats and parses fetch instructions.

use super::error::Result;
use super::mnemonic::Mnemonic;
use super::modifier::{self, InstructionFormatter, parse_fixed_point, set_field};
use super::register::{
    IDENTITY_SWIZZLE, RegisterOperand, format_channel_mask, parse_channel_mask, parse_no_write,
};
use super::tokens::TokenStream;
use super::{Dialect, vertex_fetch};
use crate::chip::Isa;
use crate::isa::fetch::{self, texture, vertex};
use crate::isa::{FetchFormat, FetchInst, FetchOp, Field, Instruction, MASKED, Opcode};

const DESTINATION: RegisterOperand = RegisterOperand {
    gpr: fetch::DST_GPR,
    relative: fetch::DST_REL,
    swizzle: fetch::DST_SWIZZLE,
    default_selects: IDENTITY_SWIZZLE,
};
const INDEX_SOURCE: RegisterOperand = RegisterOperand {
    gpr: fetch::SRC_GPR,
    relative: fetch::SRC_REL,
    swizzle: &[fetch::SRC_SEL_X],
    default_selects: IDENTITY_SWIZZLE,
};
const COORDINATE_SOURCE: RegisterOperand =
    RegisterOperand { swizzle: texture::SRC_SWIZZLE, ..INDEX_SOURCE };
const COORD_TYPE_FIELDS: [Field; 4] =
    [texture::COORD_TYPE_X, texture::COORD_TYPE_Y, texture::COORD_TYPE_Z, texture::COORD_TYPE_W];

/// The texel offset modifiers of decaf before 2017, which printed the signed field value.
const RAW_OFFSETS: [(&str, Field); 3] = [
    ("OFFSETX", texture::OFFSET_X),
    ("OFFSETY", texture::OFFSET_Y),
    ("OFFSETZ", texture::OFFSET_Z),
];

/// A resource operand's accepted prefixes and its field. Listings use the first prefix.
type ResourceOperand = (&'static [&'static str], Field);

/// Returns the operands after the destination, or `None` if `format` uses only modifiers.
fn get_source_operands(
    format: FetchFormat,
) -> Option<(RegisterOperand, &'static [ResourceOperand])> {
    match format {
        FetchFormat::Vertex => Some((INDEX_SOURCE, &[(&["b", "fc"], vertex::BUFFER_ID)])),
        FetchFormat::Texture => Some((
            COORDINATE_SOURCE,
            &[(&["t"], texture::RESOURCE_ID), (&["s"], texture::SAMPLER_ID)],
        )),
        FetchFormat::MemoryRead => Some((INDEX_SOURCE, &[])),
        FetchFormat::DataShare => None,
    }
}

/// Returns `inst` with the `COORD_TYPE` of each channel in `mask` set to `is_normalised`.
fn with_normalised(inst: FetchInst, mask: u32, is_normalised: bool) -> FetchInst {
    let selected_fields = (0..).zip(COORD_TYPE_FIELDS).filter(|(chan, _)| mask >> chan & 1 == 1);
    selected_fields.fold(inst, |inst, (_, field)| inst.with(field, is_normalised.into()))
}

/// Returns the instruction that the mnemonic of `op` alone encodes.
fn create_default_inst(isa: Isa, op: FetchOp) -> Option<FetchInst> {
    let mask = if op.format() == FetchFormat::Texture { 0xf } else { 0 };
    Some(with_normalised(FetchInst::new(isa, op)?, mask, true))
}

/// Formats `inst`, or returns `None` if its opcode is reserved.
pub(super) fn format_instruction(inst: FetchInst) -> Option<String> {
    let op = inst.op()?;
    let mut out = InstructionFormatter::new(inst, create_default_inst(inst.isa(), op)?);
    out.append_text(op.name());
    if let Some((source, resources)) = get_source_operands(op.format()) {
        out.append_text(' ');
        DESTINATION.format_operand(&mut out);
        out.append_text(", ");
        source.format_operand(&mut out);
        for &(prefixes, field) in resources {
            out.append_text(", ");
            out.append_prefixed_field(prefixes[0], field);
        }
    }
    if op.format() == FetchFormat::Texture {
        let mask = COORD_TYPE_FIELDS
            .iter()
            .rev()
            .fold(0, |mask, &field| mask << 1 | out.consume_field(field) ^ 1);
        if mask != 0 {
            out.append_text(format_args!(
                " DENORM({})",
                format_channel_mask(mask).replace('_', "")
            ));
        }
    }
    Some(out.into_text())
}

/// Parses the operands and modifiers that follow the mnemonic of `op`.
pub(super) fn parse_instruction(
    tokens: &mut TokenStream,
    op: FetchOp,
    dialect: Dialect,
) -> Result<FetchInst> {
    let mut inst = op.encode_for_isa(dialect.isa, create_default_inst, tokens.previous)?;
    // AMD's and decaf's listings indicate `USE_CONST_FIELDS` only by omitting the format.
    let mut implies_const_fields =
        ["FETCH", "SEMANTIC"].iter().any(|name| tokens.previous.matches_text(name));
    if let Some((source, resources)) = get_source_operands(op.format()) {
        if tokens.consume_if(parse_no_write).is_some() {
            inst = fetch::DST_SWIZZLE.iter().fold(inst, |inst, &field| inst.with(field, MASKED));
        } else if op == FetchOp::SEMFETCH && tokens.consume_text("SEM") {
            tokens.expect_text("[")?;
            let semantic_id = u32::from(tokens.parse_number::<u8>()?);
            inst = inst
                .with(fetch::DST_GPR, semantic_id % 128)
                .with(fetch::DST_REL, semantic_id / 128);
            tokens.expect_text("]")?;
            DESTINATION.parse_swizzle(tokens, &mut inst)?;
        } else {
            DESTINATION.parse_operand(tokens, &mut inst)?;
        }
        tokens.expect_text(",")?;
        source.parse_operand(tokens, &mut inst)?;
        for &(prefixes, field) in resources {
            tokens.expect_text(",")?;
            let id = tokens
                .expect_token(&format!("a resource such as {}0", prefixes[0]), |token| {
                    prefixes.iter().find_map(|prefix| token.parse_prefixed_number(prefix))
                })?;
            set_field(&mut inst, field, id, tokens.previous)?;
            implies_const_fields |= tokens.previous.parse_prefixed_number("fc").is_some();
        }
    }
    modifier::parse_modifiers(tokens, &mut inst, |tokens, inst| match op.format() {
        FetchFormat::Texture => parse_texture_modifier(tokens, inst, dialect),
        FetchFormat::Vertex => {
            let has_modifier = vertex_fetch::parse_modifier(tokens, inst)?;
            implies_const_fields |= has_modifier;
            Ok(has_modifier)
        }
        _ => Ok(false),
    })?;
    if implies_const_fields && !inst.has(fetch::DATA_FORMAT) {
        inst = inst.with(vertex::USE_CONST_FIELDS, 1);
    }
    Ok(inst)
}

/// Parses a texture-specific modifier if one is next, and returns whether it did.
fn parse_texture_modifier(
    tokens: &mut TokenStream,
    inst: &mut FetchInst,
    dialect: Dialect,
) -> Result<bool> {
    if tokens.consume_text("LOD") {
        parse_fixed_point(tokens, inst, texture::LOD_BIAS, dialect.lod_bias_scale)?;
    } else if let Some(&(_, field)) = RAW_OFFSETS.iter().find(|(name, _)| tokens.consume_text(name))
    {
        parse_fixed_point(tokens, inst, field, 1.0)?;
    } else if tokens.consume_text("NORM")
        || tokens.consume_text("DENORM")
        || tokens.consume_text("UNNORM")
    {
        let is_normalised = tokens.previous.matches_text("NORM");
        let mask =
            tokens.parse_parenthesized(|tokens| parse_channel_mask(tokens.consume_token()))?;
        *inst = with_normalised(*inst, mask, is_normalised);
    } else {
        return Ok(false);
    }
    Ok(true)
}
