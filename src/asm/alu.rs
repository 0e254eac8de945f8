//! Formats and parses ALU instructions.

use std::iter::once;

use super::Dialect;
use super::alu_source::{
    self, FormatContext, INDEX_MODE_NAMES, Literals, SourceParser, parse_index,
};
use super::error::Result;
use super::mnemonic::Mnemonic;
use super::modifier::{self, InstructionFormatter, SCALAR_SWIZZLES, set_field};
use super::register::{NO_WRITE, get_select_letter, parse_channel, parse_gpr_name, parse_no_write};
use super::tokens::{Token, TokenKind, TokenStream};
use crate::chip::Isa;
use crate::isa::alu::{self, AluFormat, Special};
use crate::isa::group::count_literal_words;
use crate::isa::{AluFlags, AluInst, AluOp, Group, Instruction, Slot};
use crate::program::Convention;

/// The mnemonic suffix for each `OMOD` value.
const OUTPUT_SCALES: [&str; 4] = ["", "*2", "*4", "/2"];
/// The operation for each `OMOD` value of a Cayman instruction with `UPDATE_EXEC_MASK`.
const MASK_OPERATIONS: [&str; 4] = ["DEACTIVATE", "BREAK", "CONTINUE", "KILL"];
/// Opcodes that decaf's listings show with two sources, although they read fewer.
const BINARY_IN_DECAF: [AluOp; 6] = [
    AluOp::NOT_INT,
    AluOp::MAX4,
    AluOp::MOVA_GPR_INT,
    AluOp::PRED_SET_INV,
    AluOp::PRED_SET_CLR,
    AluOp::PRED_SET_RESTORE,
];
const LDS_OFFSET: &str = "OFFSET";

/// Returns the destination channel that `____` implies in `slot`.
fn get_default_channel(slot: Slot) -> u32 {
    slot as u32 % 4
}

/// Returns the instruction that the mnemonic of `op` alone encodes. The Wii U's compiler sets the
/// unused second source to the constant zero.
fn create_default_inst(dialect: Dialect, op: AluOp) -> Option<AluInst> {
    let zeroes_unused_source =
        dialect.convention == Convention::Gx2 && !dialect.is_latte && op.source_count() == 1;
    let second_select = if zeroes_unused_source { Special::ZERO as u32 } else { 0 };
    Some(AluInst::new(dialect.isa, op)?.with(alu::SRC1_SEL, second_select))
}

fn has_mask_operation(inst: AluInst) -> bool {
    inst.isa() == Isa::Cayman && inst.op2(alu::UPDATE_EXEC_MASK) == 1
}

/// Formats one instruction of `group`, or returns `None` if its opcode is reserved. `literals`
/// contains the literals already printed for the group, and is updated.
pub(super) fn format_instruction(
    (slot, inst): (Slot, AluInst),
    group: Group,
    previous_group_number: usize,
    dialect: Dialect,
    literals: &mut Literals,
) -> Option<String> {
    let op = inst.op()?;
    let mut out = InstructionFormatter::new(inst, create_default_inst(dialect, op)?);
    out.consume_field(alu::LAST);
    let is_scaled = inst.format() == AluFormat::Op2 && !has_mask_operation(inst);
    let scale = if is_scaled { OUTPUT_SCALES[out.consume_field(alu::OMOD) as usize] } else { "" };
    out.append_text(format_args!("{slot}: {:<14} ", format!("{op}{scale}")));

    let index_mode = inst.get(alu::INDEX_MODE) % INDEX_MODE_NAMES.len() as u32;
    let index_name = INDEX_MODE_NAMES[index_mode as usize];
    let mut is_relative = format_destination(&mut out, slot, index_name);
    let literal_values = [0, 1, 2, 3].map(|chan| group.literal(chan).unwrap_or(0));
    let mut context =
        FormatContext { op, index_name, previous_group_number, literal_values, literals };
    for (source_index, source) in inst.sources().enumerate() {
        out.append_text(format_args!(", {}", alu_source::format_source(source, &mut context)));
        out.assembled = out.assembled.with_source(source_index, source)?;
        is_relative |= source.relative;
    }
    if is_relative {
        out.record_field(alu::INDEX_MODE, index_mode);
    }
    format_modifiers(&mut out, slot);
    Some(out.into_text())
}

/// Appends the destination operand to `out`, and returns whether it uses relative addressing.
fn format_destination(
    out: &mut InstructionFormatter<AluInst>,
    slot: Slot,
    index_name: &str,
) -> bool {
    let (writes_gpr, chan) = (out.inst.writes_gpr(), out.consume_field(alu::DST_CHAN));
    let is_relative = writes_gpr && out.consume_field(alu::DST_REL) == 1;
    if writes_gpr {
        out.append_prefixed_field("R", alu::DST_GPR);
    } else {
        out.append_text(NO_WRITE);
    }
    if out.inst.format() == AluFormat::Op2 {
        out.consume_field(alu::WRITE_MASK);
    }
    if is_relative {
        out.append_text(format_args!("[{index_name}]"));
    }
    if writes_gpr || chan != get_default_channel(slot) {
        out.append_text(format_args!(".{}", get_select_letter(chan)));
    }
    is_relative
}

fn format_modifiers(out: &mut InstructionFormatter<AluInst>, slot: Slot) {
    let inst = out.inst;
    let swizzle = inst.get(alu::BANK_SWIZZLE) as usize;
    if slot == Slot::T && (1..SCALAR_SWIZZLES.len()).contains(&swizzle) {
        out.consume_field(alu::BANK_SWIZZLE);
        out.append_text(format_args!(" {}", SCALAR_SWIZZLES[swizzle]));
    }
    if has_mask_operation(inst) && inst.has(alu::OMOD) {
        out.consume_field(alu::UPDATE_EXEC_MASK);
        let operation = MASK_OPERATIONS[out.consume_field(alu::OMOD) as usize];
        out.append_text(format_args!(" {}({operation})", alu::UPDATE_EXEC_MASK.name));
    }
    if inst.format() == AluFormat::Lds && inst.lds_offset() != 0 {
        out.assembled = out.assembled.with_lds_offset(inst.lds_offset());
        out.append_text(format_args!(" {LDS_OFFSET}({})", inst.lds_offset()));
    }
}

/// Parses one instruction, starting at its mnemonic, and adds its literals to `literals`.
pub(super) fn parse_instruction(
    tokens: &mut TokenStream,
    slot: Option<Slot>,
    dialect: Dialect,
    literals: &mut Literals,
) -> Result<AluInst> {
    let mnemonic = tokens.next;
    let op = tokens.expect_token("an ALU opcode", AluOp::from_token)?;
    let mut inst =
        op.encode_for_isa(dialect.isa, |_, op| create_default_inst(dialect, op), mnemonic)?;
    parse_scale(tokens, &mut inst)?;
    inst = inst.with(alu::DST_CHAN, slot.map_or(0, get_default_channel));
    let mut index_mode = None;
    parse_destination(tokens, &mut inst, op, &mut index_mode)?;

    let default_channel = inst.get(alu::DST_CHAN);
    let source_parser = SourceParser { op, dialect, default_channel, index_mode, literals };
    if op.source_count() > 0 && !tokens.consume_text(",") {
        return Err(tokens.create_expected_error(&format!("`,` and a source of {op}")));
    }
    parse_sources(tokens, &mut inst, source_parser)?;
    modifier::parse_modifiers(tokens, &mut inst, parse_modifier)?;
    Ok(inst.with(alu::LAST, 0))
}

/// Parses the condition of an `if`. Returns the words of an ALU group that deactivates the lanes in
/// which the condition is false.
pub(super) fn parse_condition(tokens: &mut TokenStream, dialect: Dialect) -> Result<Vec<u64>> {
    let op = tokens.expect_token("a condition such as PRED_SETGT_INT R0.x, 5", |token| {
        AluOp::from_token(token).filter(|op| op.is(AluFlags::PRED_SET) && !op.is(AluFlags::DOUBLE))
    })?;
    let (mut inst, mut literals) =
        (op.encode_for_isa(dialect.isa, AluInst::new, tokens.previous)?, Literals::default());
    let source_parser =
        SourceParser { op, dialect, default_channel: 0, index_mode: None, literals: &mut literals };
    parse_sources(tokens, &mut inst, source_parser)?;
    inst = inst.with(alu::UPDATE_EXEC_MASK, 1).with(alu::UPDATE_PRED, 1).with(alu::LAST, 1);
    Ok(once(inst.word).chain(literals.encode_words(count_literal_words(once(inst)))).collect())
}

fn parse_sources(
    tokens: &mut TokenStream,
    inst: &mut AluInst,
    mut source_parser: SourceParser,
) -> Result<()> {
    let op = source_parser.op;
    for source_index in 0..inst.encoded_sources().count() {
        let is_required = source_index < op.source_count();
        // latte-assembler requires two sources for some opcodes that read fewer. The selects of
        // `SET_MODE` can also be written as sources, as in version 1 of the format.
        let is_present = match is_required {
            true => source_index == 0 || tokens.consume_text(","),
            false => {
                (source_parser.dialect.is_latte
                    || BINARY_IN_DECAF.contains(&op)
                    || op == AluOp::SET_MODE)
                    && tokens.consume_text(",")
            }
        };
        if !is_present && is_required {
            return Err(tokens
                .create_expected_error(&format!("`,` and source {} of {op}", source_index + 1)));
        } else if !is_present {
            break;
        }
        let token = tokens.next;
        let source = source_parser.parse_source(tokens)?;
        *inst = inst.with_source(source_index, source).ok_or_else(|| {
            token.create_error(match inst.format() {
                AluFormat::Lds => "the sources of an LDS instruction support neither - nor |..|",
                _ => "the sources of a three-source instruction do not support |..|",
            })
        })?;
    }
    *inst = inst.with(alu::INDEX_MODE, source_parser.index_mode.unwrap_or(0));
    Ok(())
}

fn parse_scale(tokens: &mut TokenStream, inst: &mut AluInst) -> Result<()> {
    if !tokens.consume_text("*") && !tokens.consume_text("/") {
        return Ok(());
    }
    let operator = tokens.previous;
    let text = [operator.text, tokens.consume_token().text].concat();
    match OUTPUT_SCALES.iter().position(|&scale| scale == text) {
        Some(omod) if inst.format() == AluFormat::Op2 => {
            set_field(inst, alu::OMOD, omod as u32, operator)
        }
        Some(_) => Err(operator
            .create_error("an output scale requires an instruction with at most two sources")),
        None => {
            Err(operator
                .create_error(format!("invalid output scale `{text}`; expected *2, *4 or /2")))
        }
    }
}

fn parse_destination(
    tokens: &mut TokenStream,
    inst: &mut AluInst,
    op: AluOp,
    index_mode: &mut Option<u32>,
) -> Result<()> {
    let format = inst.format();
    if let Some(gpr) = tokens.consume_if(parse_gpr_name) {
        if format == AluFormat::Lds {
            return Err(tokens.create_error(format!(
                "{op} writes no register; its destination must be {NO_WRITE}"
            )));
        }
        set_field(inst, alu::DST_GPR, gpr, tokens.previous)?;
        if format == AluFormat::Op2 {
            *inst = inst.with(alu::WRITE_MASK, 1);
        }
        *inst = inst.with(alu::DST_REL, parse_index(tokens, index_mode)?.into());
    } else if tokens.consume_if(parse_no_write).is_some() {
        if format == AluFormat::Op3 {
            return Err(tokens.create_error(format!("{op} always writes a register")));
        }
    } else if format == AluFormat::Lds
        && ["QA", "QB", "QAB"].iter().any(|name| tokens.consume_text(name))
    {
        // AMD's listings show the output queues here. The opcode already determines them.
    } else if op.source_count() > 0 {
        return Err(
            tokens.create_expected_error(&format!("a destination such as R0.x or {NO_WRITE}"))
        );
    }
    if let Some(chan) = parse_channel(tokens)? {
        *inst = inst.with(alu::DST_CHAN, chan);
    }
    Ok(())
}

/// Parses an ALU-specific modifier if one is next, and returns whether it did.
fn parse_modifier(tokens: &mut TokenStream, inst: &mut AluInst) -> Result<bool> {
    let mut lookahead = *tokens;
    let name = lookahead.consume_token();
    if inst.format() == AluFormat::Lds && name.matches_text(LDS_OFFSET) {
        let offset = lookahead.parse_parenthesized(TokenStream::parse_number)?;
        *inst = inst.with_lds_offset(offset);
        if inst.lds_offset() != offset {
            return Err(name.create_error(format!("the LDS offset is {offset}; expected 0 to 63")));
        }
    } else if name.matches_text("(")
        && (lookahead.next.matches_text("p") || lookahead.next.matches_text("!"))
    {
        // AMD's `(!p)` and `(p)` are `PRED_SEL_ZERO` and `PRED_SEL_ONE`.
        *inst = inst.with(alu::PRED_SEL, if lookahead.consume_text("!") { 2 } else { 3 });
        ["p", ")"].into_iter().try_for_each(|text| lookahead.expect_text(text))?;
    } else if inst.format() == AluFormat::Op2
        && name.matches_text(alu::UPDATE_EXEC_MASK.name)
        && lookahead.next.matches_text("(")
        && lookahead.peek_second_token().kind == TokenKind::Word
    {
        let operation = lookahead.parse_parenthesized(|tokens| {
            let find_operation =
                |token: Token| MASK_OPERATIONS.iter().position(|name| token.matches_text(name));
            tokens.expect_token(&MASK_OPERATIONS.join(" or "), find_operation)
        })?;
        *inst = inst.with(alu::UPDATE_EXEC_MASK, 1);
        if has_mask_operation(*inst) {
            *inst = inst.with(alu::OMOD, operation as u32);
        } else if operation != 0 {
            return Err(name
                .create_error("an execute-mask operation other than DEACTIVATE requires Cayman"));
        }
    } else {
        return Ok(false);
    }
    *tokens = lookahead;
    Ok(true)
}
