//! Parses the bodies of ALU and fetch clauses.

use super::alu_source::Literals;
use super::arguments::parse_next_number;
use super::error::Result;
use super::keywords::{LITERALS, RAW_WORDS, RELOCATION};
use super::mnemonic::Mnemonic;
use super::tokens::{Token, TokenKind, TokenStream};
use super::{Dialect, alu, fetch};
use crate::isa::group::{assign_slots, count_literal_words};
use crate::isa::{self, AluInst, AluOp, FetchOp, Instruction, Slot};
use crate::layout::Clause;
use crate::program::Relocation;

pub(super) fn parse_slot(token: Token) -> Option<Slot> {
    Slot::ALL
        .into_iter()
        .zip(["x", "y", "z", "w", "t"])
        .find(|(_, name)| token.matches_text(name))
        .map(|(slot, _)| slot)
}

/// The group number and slot letter, both optional, before an ALU instruction's mnemonic.
#[derive(Clone, Copy)]
struct AluPrefix<'a> {
    is_numbered: bool,
    slot: Option<(Slot, Token<'a>)>,
}

impl<'a> AluPrefix<'a> {
    /// Parses the prefix if an ALU instruction is next.
    fn parse_optional(tokens: &mut TokenStream<'a>) -> Option<Self> {
        let mut lookahead = *tokens;
        let is_numbered = lookahead.consume_kind(TokenKind::Number).is_some();
        let slot = match lookahead.peek_second_token().matches_text(":") {
            true => Some(lookahead.consume_if(parse_slot).map(|slot| (slot, lookahead.previous))?),
            // A bare NOP is the CF instruction.
            false => {
                AluOp::from_token(lookahead.next).filter(|&op| op != AluOp::NOP).map(|_| None)?
            }
        };
        lookahead.consume_text(":");
        *tokens = lookahead;
        Some(Self { is_numbered, slot })
    }

    /// Returns whether this instruction continues the group whose prefixes are `group_prefixes`.
    fn continues_group(self, group_prefixes: &[Self]) -> bool {
        let (Some(first), Some(last)) = (group_prefixes.first(), group_prefixes.last()) else {
            return true;
        };
        match (last.slot, self.slot) {
            _ if self.is_numbered => false,
            (Some((previous_slot, _)), Some((slot, _))) => {
                first.is_numbered || previous_slot < slot
            }
            _ => false,
        }
    }
}

/// Parses one ALU group into `clause` if one is next, and returns whether it did.
pub(super) fn parse_group(
    tokens: &mut TokenStream,
    dialect: Dialect,
    clause: &mut Clause,
) -> Result<bool> {
    let (mut prefixes, mut insts, mut literals) = (Vec::new(), Vec::new(), Literals::default());
    loop {
        let mut lookahead = *tokens;
        let Some(prefix) = AluPrefix::parse_optional(&mut lookahead)
            .filter(|prefix| prefix.continues_group(&prefixes))
        else {
            break;
        };
        *tokens = lookahead;
        insts.push(alu::parse_instruction(
            tokens,
            prefix.slot.map(|(slot, _)| slot),
            dialect,
            &mut literals,
        )?);
        prefixes.push(prefix);
    }
    let Some(last_inst) = insts.last_mut() else { return Ok(false) };
    *last_inst = last_inst.with(isa::alu::LAST, 1);
    if !dialect.is_latte {
        restore_trans_channel(&prefixes, &mut insts);
        check_slots(&prefixes, &insts)?;
    }
    let literal_word_count = count_literal_words(insts.iter().copied());
    if tokens.consume_text(LITERALS) {
        parse_literals(tokens, &mut literals, literal_word_count * 2)?;
    }
    clause.words.extend(
        insts.iter().map(|inst| inst.word).chain(literals.encode_words(literal_word_count)),
    );
    while let Some(relocation) = parse_relocation(tokens, literal_word_count) {
        let dword = 2 * (clause.words.len() - literal_word_count) + relocation.dword;
        clause.relocations.push(Relocation { dword, ..relocation });
    }
    Ok(true)
}

/// Infers the channel of `t: OP ____`, which AMD's and decaf's listings omit. If channel `x` would
/// put the instruction in a vector slot, it gets the channel of the preceding instruction, whose
/// slot is occupied.
fn restore_trans_channel(prefixes: &[AluPrefix], insts: &mut [AluInst]) {
    let is_in_vector_slot =
        assign_slots(insts.iter().copied()).last().is_some_and(|(slot, _)| slot != Slot::T);
    if let ([.., previous, last], [.., AluPrefix { slot: Some((Slot::T, _)), .. }]) =
        (insts, prefixes)
        && is_in_vector_slot
        && !last.writes_gpr()
        && !last.has(isa::alu::DST_CHAN)
    {
        *last = last.with(isa::alu::DST_CHAN, previous.get(isa::alu::DST_CHAN));
    }
}

/// Checks that each slot letter in `prefixes` matches the slot that the hardware assigns. The
/// encoding has no slot field, so a different letter would have no effect.
fn check_slots(prefixes: &[AluPrefix], insts: &[AluInst]) -> Result<()> {
    for (prefix, (slot, _)) in prefixes.iter().zip(assign_slots(insts.iter().copied())) {
        if let Some((_, token)) = prefix.slot.filter(|&(written_slot, _)| written_slot != slot) {
            return Err(token.create_error(format!(
                "the hardware puts this instruction in slot {slot}: the destination channel \
                 selects the slot, and t is used only if that slot is unavailable"
            )));
        }
    }
    Ok(())
}

/// Parses the values of a `.literals` directive into `literals`.
fn parse_literals(
    tokens: &mut TokenStream,
    literals: &mut Literals,
    capacity: usize,
) -> Result<()> {
    let directive = tokens.previous;
    let values: Vec<u32> = tokens.parse_number_list()?;
    if values.len() > capacity {
        return Err(directive
            .create_error(format!("the group's sources allow at most {capacity} literals")));
    }
    let mut pairs = literals.0.iter_mut().zip(values);
    match pairs.all(|(literal, value)| *literal.get_or_insert(value) == value) {
        true => Ok(()),
        false => {
            Err(directive
                .create_error("these values differ from the literals in the group's sources"))
        }
    }
}

/// Parses a relocation that identifies one of the group's literals by channel, if one is next. The
/// returned `dword` is relative to the group's first literal.
fn parse_relocation(tokens: &mut TokenStream, literal_word_count: usize) -> Option<Relocation> {
    let mut lookahead = *tokens;
    let symbol = lookahead.consume_text(RELOCATION).then(|| lookahead.parse_name().ok())??;
    let offset = parse_next_number(&mut lookahead).ok()?;
    let dword = lookahead.consume_text(",").then(|| lookahead.consume_if(parse_slot))?? as usize;
    (dword < 2 * literal_word_count).then(|| {
        *tokens = lookahead;
        Relocation { dword, symbol, offset }
    })
}

/// Parses one fetch instruction into `clause` if one is next, and returns whether it did.
pub(super) fn parse_fetch(
    tokens: &mut TokenStream,
    dialect: Dialect,
    clause: &mut Clause,
) -> Result<bool> {
    let mut lookahead = *tokens;
    lookahead.consume_kind(TokenKind::Number);
    let Some(op) =
        lookahead.consume_if(FetchOp::from_token).filter(|_| !lookahead.next.matches_text(":"))
    else {
        return Ok(false);
    };
    *tokens = lookahead;
    clause.words.extend(fetch::parse_instruction(tokens, op, dialect)?.words);
    Ok(true)
}

/// The type of [`parse_group`] and [`parse_fetch`].
pub(super) type ClauseItemParser = fn(&mut TokenStream, Dialect, &mut Clause) -> Result<bool>;

/// Parses a clause body with `parse_item`, up to the first statement that is not part of it.
pub(super) fn parse_body(
    tokens: &mut TokenStream,
    dialect: Dialect,
    parse_item: ClauseItemParser,
) -> Result<Clause> {
    let mut clause = Clause::default();
    loop {
        if tokens.consume_text(RAW_WORDS) {
            clause.words.extend(tokens.parse_number_list::<u64>()?);
        } else if !parse_item(tokens, dialect, &mut clause)? {
            return Ok(clause);
        }
    }
}
