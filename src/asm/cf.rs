//! Formats and parses control-flow instructions.

use super::error::Result;
use super::keywords::RAW_CF;
use super::mnemonic::{Mnemonic, get_cf_mnemonic};
use super::modifier::{self, InstructionFormatter, set_field};
use super::tokens::{Token, TokenKind, TokenStream};
use super::{export, memory};
use crate::chip::Isa;
use crate::isa::cf::{self, KcacheLock, clause, plain};
use crate::isa::{CfFlags, CfFormat, CfInst, CfOp, Instruction};

/// The names of the `ADDR` field: by default, on a loop start and on a loop end.
const ADDRESS_NAMES: [&str; 3] = ["ADDR", "FAIL_JUMP_ADDR", "PASS_JUMP_ADDR"];

/// AMD's name for the `ADDR` of `WAIT_ACK`.
pub(super) const OUTSTANDING_ACKS: &str = "Outstanding_acks";

/// Returns whether the mnemonic of `op` is followed by a colon, which then does not mark a label.
pub(super) fn has_colon_suffix(op: CfOp) -> bool {
    let clause_flags = CfFlags::ALU_CLAUSE | CfFlags::FETCH_CLAUSE;
    op.is(clause_flags | CfFlags::EXPORT | CfFlags::MEMORY) || op == CfOp::ALU_EXTENDED
}

/// Returns the number of 64-bit slots per unit of `CNT` in the clause of `inst`.
pub(super) fn get_slots_per_count(inst: CfInst) -> usize {
    if inst.is(CfFlags::FETCH_CLAUSE) { 2 } else { 1 }
}

/// Returns the instruction that the mnemonic of `op` alone encodes.
pub(super) fn create_default_inst(isa: Isa, op: CfOp) -> Option<CfInst> {
    Some(CfInst::new(isa, op)?.with(cf::BARRIER, 1))
}

/// Returns the index of the first constant-cache set that `inst` can lock, or `None` if its format
/// has no locks.
fn get_first_kcache_set(inst: CfInst) -> Option<u32> {
    match inst.format() {
        CfFormat::Alu => Some(0),
        CfFormat::AluExtended => Some(2),
        _ => None,
    }
}

/// Formats `inst`, without its CF address and its clause body.
pub fn cf_text(inst: CfInst) -> String {
    format_instruction(inst, None)
}

/// Formats `inst`. If `address_override` is set, it replaces the branch target, or the clause's
/// address and count.
pub(super) fn format_instruction(inst: CfInst, address_override: Option<&str>) -> String {
    format_known_opcode(inst, address_override)
        .unwrap_or_else(|| format!("{RAW_CF} {:#018X}", inst.word))
}

/// Like [`format_instruction`], but returns `None` if the opcode is reserved.
fn format_known_opcode(inst: CfInst, address_override: Option<&str>) -> Option<String> {
    let op = inst.op()?;
    let mut out = InstructionFormatter::new(inst, create_default_inst(inst.isa(), op)?);
    out.append_text(get_cf_mnemonic(op));
    if has_colon_suffix(op) {
        out.append_text(':');
    }
    match inst.format() {
        CfFormat::Export => export::format_operands(&mut out),
        CfFormat::Memory | CfFormat::Rat => memory::format_operands(&mut out),
        _ => {
            if let Some(text) = format_address(&mut out, op) {
                out.append_text(address_override.unwrap_or(&text));
            }
        }
    }
    if let Some(first_set_index) = get_first_kcache_set(inst) {
        format_locks(&mut out, first_set_index);
    }
    Some(out.into_text())
}

fn format_address(out: &mut InstructionFormatter<CfInst>, op: CfOp) -> Option<String> {
    if let Some(slots) = out.inst.clause() {
        out.assembled = out.assembled.with_clause(slots.clone())?;
        let count = slots.len() / get_slots_per_count(out.inst);
        return Some(format!(" ADDR({}) CNT({count})", slots.start));
    }
    let name = match op {
        CfOp::LOOP_END => ADDRESS_NAMES[2],
        _ => ADDRESS_NAMES[usize::from(op.is(CfFlags::LOOP_START))],
    };
    op.is(CfFlags::BRANCH).then(|| format!(" {name}({})", out.consume_field(plain::ADDR)))
}

fn format_locks(out: &mut InstructionFormatter<CfInst>, first_set_index: u32) {
    for (set, lock) in out.inst.locks().into_iter().enumerate().filter(|(_, lock)| lock.mode != 0) {
        let set_index = first_set_index + set as u32;
        let first_constant = lock.line * KcacheLock::LINE;
        let last_constant = first_constant + lock.constants() - 1;
        out.append_text(format_args!(
            " KCACHE{set_index}(CB{}:{first_constant}-{last_constant})",
            lock.bank
        ));
        out.assembled = out.assembled.with_lock(set, KcacheLock { mode: lock.mode.min(2), ..lock });
    }
}

/// The parsed value of an `ADDR` modifier.
#[derive(Clone, Copy)]
pub(super) enum Address<'a> {
    Number(u32),
    Label(Token<'a>),
}

/// A parsed CF instruction whose address and count are not yet encoded in `inst`.
#[derive(Clone, Copy)]
pub(super) struct CfHeader<'a> {
    pub inst: CfInst,
    pub mnemonic: Token<'a>,
    pub address: Option<Address<'a>>,
    /// The `CNT` value in 64-bit slots, and the `CNT` token.
    pub slot_count: Option<(usize, Token<'a>)>,
}

impl<'a> CfHeader<'a> {
    pub fn new(inst: CfInst, mnemonic: Token<'a>) -> Self {
        Self { inst, mnemonic, address: None, slot_count: None }
    }

    /// Parses the operands and modifiers that follow the mnemonic of `op`.
    pub fn parse_operands(tokens: &mut TokenStream<'a>, op: CfOp, isa: Isa) -> Result<Self> {
        let mut inst = op.encode_for_isa(isa, create_default_inst, tokens.previous)?;
        let mut header = Self::new(inst, tokens.previous);
        tokens.consume_text(":");
        match inst.format() {
            CfFormat::Export => export::parse_operands(tokens, &mut inst)?,
            CfFormat::Memory | CfFormat::Rat => {
                memory::parse_operands(tokens, &mut inst, header.mnemonic)?
            }
            _ => {}
        }
        modifier::parse_modifiers(tokens, &mut inst, |tokens, inst| {
            Ok(header.parse_address_modifier(tokens, inst)?
                || parse_kcache_lock(tokens, inst)?
                || memory::parse_array_size(tokens, inst)?)
        })?;
        Ok(Self { inst, ..header })
    }

    /// Parses an address, a count or a loop constant if one is next, and returns whether it did.
    fn parse_address_modifier(
        &mut self,
        tokens: &mut TokenStream<'a>,
        inst: &mut CfInst,
    ) -> Result<bool> {
        let is_branch = inst.is(CfFlags::BRANCH);
        let has_address = is_branch || inst.clause().is_some();
        if has_address && ADDRESS_NAMES.iter().any(|name| tokens.consume_text(name)) {
            self.address = Some(tokens.parse_parenthesized(|tokens| match tokens.next.kind {
                TokenKind::Word if is_branch => Ok(Address::Label(tokens.consume_token())),
                _ => tokens.parse_number().map(Address::Number),
            })?);
        } else if inst.clause().is_some() && tokens.consume_text("CNT") {
            let name = tokens.previous;
            let count: u16 = tokens.parse_parenthesized(TokenStream::parse_number)?;
            self.slot_count = Some((usize::from(count) * get_slots_per_count(*inst), name));
        } else if inst.op() == Some(CfOp::WAIT_ACK) && tokens.consume_text(OUTSTANDING_ACKS) {
            ["<", "="].into_iter().try_for_each(|text| tokens.expect_text(text))?;
            set_field(inst, plain::ADDR, tokens.parse_number()?, tokens.previous)?;
        } else if let Some(index) =
            tokens.consume_if(|token| token.parse_prefixed_number("i").filter(|_| is_branch))
        {
            set_field(inst, plain::CF_CONST, index, tokens.previous)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

/// Parses `KCACHEn(CBm:FIRST-LAST)` if it is next, and returns whether it did.
pub(super) fn parse_kcache_lock(tokens: &mut TokenStream, inst: &mut CfInst) -> Result<bool> {
    let parse_set_index = |token: Token| {
        token.parse_prefixed_number("KCACHE")?.checked_sub(get_first_kcache_set(*inst)?)
    };
    let Some(set) = tokens.consume_if(|token| parse_set_index(token).filter(|&set| set < 2)) else {
        return Ok(false);
    };
    let name = tokens.previous;
    let mut is_loop_indexed = false;
    let (bank, first_constant, last_constant): (_, u32, u32) =
        tokens.parse_parenthesized(|tokens| {
            let bank = tokens
                .expect_token("a buffer such as CB0", |token| token.parse_prefixed_number("CB"))?;
            // Older versions of decaf print `(cb0, 0 to 15)`.
            let mut parse_bound = |separator, legacy_separator| {
                if !tokens.consume_text(legacy_separator) {
                    tokens.expect_text(separator)?;
                }
                is_loop_indexed |= tokens.consume_text("AL") && tokens.consume_text("+");
                tokens.parse_number()
            };
            Ok((bank, parse_bound(":", ",")?, parse_bound("-", "to")?))
        })?;
    let line_count = last_constant.saturating_sub(first_constant) / KcacheLock::LINE + 1;
    let mode = if is_loop_indexed { KcacheLock::LOOP_INDEXED } else { line_count };
    let lock = KcacheLock { bank, mode, line: first_constant / KcacheLock::LINE };
    *inst = inst.with_lock(set as usize, lock);
    let is_encodable = inst.locks()[set as usize] == lock && first_constant % KcacheLock::LINE == 0;
    if !is_encodable || first_constant + lock.constants() - 1 != last_constant {
        let max_bank = clause::KCACHE_BANK0.max(inst.isa());
        return Err(name.create_error(format!(
            "a lock must cover 16 or 32 constants of CB0 to CB{max_bank}, from a multiple of 16"
        )));
    }
    Ok(true)
}
