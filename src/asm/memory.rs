//! Formats and parses the operands of memory and RAT instructions. The parser also accepts AMD's
//! and decaf's syntax.

use super::error::Result;
use super::export::EXPORT_SOURCE;
use super::mnemonic::{Mnemonic, RatMnemonic};
use super::modifier::{InstructionFormatter, set_field};
use super::register::{RegisterOperand, format_channel_mask, parse_channel_mask, parse_gpr};
use super::tokens::{Token, TokenStream};
use crate::isa::cf::export;
use crate::isa::{CfFormat, CfInst, CfOp, Instruction, Opcode, RatOp};

/// The data register of a memory instruction, which has no swizzle.
const DATA_REGISTER: RegisterOperand = RegisterOperand { swizzle: &[], ..EXPORT_SOURCE };

/// The `TYPE` bit of an access that adds its index register to the address.
const INDEXED: u32 = 1;
/// The `TYPE` bit of a read on R600 and R700, and of an acknowledged write on later chips.
const READ_OR_ACK: u32 = 2;

/// Appends the target, component mask and data register to `out`.
pub(super) fn format_operands(out: &mut InstructionFormatter<CfInst>) {
    if out.inst.format() == CfFormat::Memory {
        out.append_prefixed_field(" MEM", export::ARRAY_BASE);
    } else {
        if let Some(op) = out.inst.rat_op() {
            out.append_text(format_args!(" {op}"));
            out.consume_field(export::RAT_INST);
        }
        out.append_prefixed_field(" RAT", export::RAT_ID);
    }
    if out.inst.get(export::TYPE) & INDEXED != 0 {
        out.append_prefixed_field("[R", export::INDEX_GPR);
        out.append_text(']');
        out.record_field(export::TYPE, INDEXED);
    }
    let mask = out.consume_field(export::COMP_MASK);
    out.append_text(format_args!(".{}, ", format_channel_mask(mask)));
    DATA_REGISTER.format_operand(out);
}

/// Parses the operands that follow `mnemonic` into `inst`.
pub(super) fn parse_operands(
    tokens: &mut TokenStream,
    inst: &mut CfInst,
    mnemonic: Token,
) -> Result<()> {
    if inst.format() == CfFormat::Rat {
        parse_rat_target(tokens, inst, mnemonic)?;
    } else if tokens.next.matches_text("WRITE") || tokens.next.matches_text("READ") {
        return parse_decaf_operands(tokens, inst);
    } else {
        let base = tokens
            .expect_token("a target such as MEM0", |token| token.parse_prefixed_number("MEM"))?;
        set_field(inst, export::ARRAY_BASE, base, tokens.previous)?;
    }
    if tokens.consume_text("[") {
        parse_index_register(tokens, inst)?;
        tokens.expect_text("]")?;
    }
    parse_component_mask(tokens, inst)?;
    tokens.expect_text(",")?;
    DATA_REGISTER.parse_operand(tokens, inst)
}

fn parse_rat_target(tokens: &mut TokenStream, inst: &mut CfInst, mnemonic: Token) -> Result<()> {
    let compound = RatMnemonic::from_token(mnemonic);
    if let Some(op) =
        compound.map(|compound| compound.rat_op).or_else(|| tokens.consume_if(RatOp::from_token))
    {
        let code = op.encode_for_isa(inst.isa(), |isa, op| op.code(isa), tokens.previous)?;
        *inst = inst.with(export::RAT_INST, code.into());
    }
    if compound.is_some_and(|compound| compound.is_acknowledged) {
        *inst = inst.with(export::TYPE, READ_OR_ACK);
    }
    if !tokens.consume_text("RAT") {
        let id = tokens
            .expect_token("a target such as RAT0", |token| token.parse_prefixed_number("RAT"))?;
        return set_field(inst, export::RAT_ID, id, tokens.previous);
    }
    tokens.parse_parenthesized(|tokens| {
        set_field(inst, export::RAT_ID, tokens.parse_number()?, tokens.previous)?;
        if tokens.consume_text("+") {
            let index = tokens.expect_token("idx0 or idx1", |token| {
                token.parse_prefixed_number("idx").filter(|&index| index < 2)
            })?;
            *inst = inst.with(export::RAT_INDEX_MODE, index + 1);
        }
        Ok(())
    })
}

/// Parses `WRITE(BYTE_OFFSET + Rn), Rm.mask`.
fn parse_decaf_operands(tokens: &mut TokenStream, inst: &mut CfInst) -> Result<()> {
    if tokens.consume_token().matches_text("READ") {
        *inst = inst.with(export::TYPE, READ_OR_ACK);
    }
    let unit_bytes =
        if matches!(inst.op(), Some(CfOp::MEM_SCRATCH | CfOp::MEM_REDUCTION)) { 16 } else { 4 };
    tokens.parse_parenthesized(|tokens| {
        let byte_offset: u32 = tokens.parse_number()?;
        if !byte_offset.is_multiple_of(unit_bytes) {
            return Err(
                tokens.create_error(format!("the byte offset must be a multiple of {unit_bytes}"))
            );
        }
        set_field(inst, export::ARRAY_BASE, byte_offset / unit_bytes, tokens.previous)?;
        if tokens.consume_text("+") { parse_index_register(tokens, inst) } else { Ok(()) }
    })?;
    tokens.expect_text(",")?;
    DATA_REGISTER.parse_base_register(tokens, inst)?;
    parse_component_mask(tokens, inst)
}

fn parse_index_register(tokens: &mut TokenStream, inst: &mut CfInst) -> Result<()> {
    set_field(inst, export::INDEX_GPR, parse_gpr(tokens)?, tokens.previous)?;
    *inst = inst.with(export::TYPE, inst.get(export::TYPE) | INDEXED);
    Ok(())
}

fn parse_component_mask(tokens: &mut TokenStream, inst: &mut CfInst) -> Result<()> {
    *inst =
        inst.with(export::COMP_MASK, tokens.consume_swizzle().map_or(Ok(0xf), parse_channel_mask)?);
    Ok(())
}

/// Parses AMD's `ARRAY_SIZE(n,DWORDS_PER_ELEMENT)` if it is next, and returns whether it did.
pub(super) fn parse_array_size(tokens: &mut TokenStream, inst: &mut CfInst) -> Result<bool> {
    let is_memory = matches!(inst.format(), CfFormat::Memory | CfFormat::Rat);
    if !is_memory || !tokens.consume_text(export::ARRAY_SIZE.name) {
        return Ok(false);
    }
    let name = tokens.previous;
    tokens.parse_parenthesized(|tokens| {
        set_field(inst, export::ARRAY_SIZE, tokens.parse_number()?, name)?;
        if tokens.consume_text(",") {
            set_field(
                inst,
                export::ELEM_SIZE,
                tokens.parse_number::<u32>()?.saturating_sub(1),
                tokens.previous,
            )?;
        }
        Ok(true)
    })
}
