//! The whole-register operands of exports and fetches, such as `R3[AL].xy01`.

use super::error::Result;
use super::modifier::{InstructionFormatter, set_field};
use super::tokens::{Token, TokenStream};
use crate::isa::{Field, Instruction, MASKED};

/// The letter of each channel select. Select 6 is reserved, and is printed as a modifier.
const SELECT_LETTERS: &[u8; 8] = b"xyzw01__";
pub(super) const IDENTITY_SWIZZLE: [u32; 4] = [0, 1, 2, 3];
/// The destination of an instruction that writes no GPR.
pub(super) const NO_WRITE: &str = "____";

pub(super) fn get_select_letter(select: u32) -> char {
    SELECT_LETTERS[select as usize].into()
}

fn parse_select(letter: u8) -> Option<u32> {
    let letter = letter.to_ascii_lowercase();
    SELECT_LETTERS.iter().rposition(|&candidate| candidate == letter).map(|select| select as u32)
}

/// Returns `Some` if `token` consists of underscores, like [`NO_WRITE`].
pub(super) fn parse_no_write(token: Token) -> Option<()> {
    (token.text.starts_with('_') && token.text.bytes().all(|byte| byte == b'_')).then_some(())
}

/// Parses `.x`, `.y`, `.z` or `.w`. Returns `None` if the next token is not a swizzle.
pub(super) fn parse_channel(tokens: &mut TokenStream) -> Result<Option<u32>> {
    let Some(token) = tokens.consume_swizzle() else { return Ok(None) };
    match token.text.as_bytes() {
        &[_, letter] if parse_select(letter).is_some_and(|select| select < 4) => {
            Ok(parse_select(letter))
        }
        _ => Err(token.create_error("expected one channel: .x, .y, .z or .w")),
    }
}

/// Formats `mask`, which has one bit per channel, as letters such as `xy_w`.
pub(super) fn format_channel_mask(mask: u32) -> String {
    (0..4)
        .map(|chan| get_select_letter(if mask >> chan & 1 == 1 { chan } else { MASKED }))
        .collect()
}

/// Returns the bit mask of the channel letters in `token`.
pub(super) fn parse_channel_mask(token: Token) -> Result<u32> {
    token.text.trim_start_matches('.').bytes().try_fold(0, |mask, letter| {
        match parse_select(letter) {
            Some(chan @ 0..4) => Ok(mask | 1 << chan),
            Some(MASKED) => Ok(mask),
            _ => Err(token.create_error("expected channels, such as xy or x_z_")),
        }
    })
}

/// The instruction fields that encode one register operand.
pub(super) struct RegisterOperand {
    pub gpr: Field,
    pub relative: Field,
    /// The select fields: four, one or none.
    pub swizzle: &'static [Field],
    /// The default selects for the positions that a short swizzle omits.
    pub default_selects: [u32; 4],
}

impl RegisterOperand {
    pub fn format_operand<I: Instruction>(&self, out: &mut InstructionFormatter<I>) {
        out.append_prefixed_field("R", self.gpr);
        if out.consume_field(self.relative) == 1 {
            out.append_text("[AL]");
        }
        if !self.swizzle.is_empty() {
            out.append_text('.');
        }
        for &field in self.swizzle {
            let letter = get_select_letter(out.inst.get(field));
            out.append_text(letter);
            out.record_field(field, parse_select(letter as u8).unwrap_or(MASKED));
        }
    }

    /// Parses the GPR number and the optional `AL` index, but no swizzle.
    pub fn parse_base_register<I: Instruction>(
        &self,
        tokens: &mut TokenStream,
        inst: &mut I,
    ) -> Result<()> {
        if tokens.consume_text("R") {
            ["[", "AL", "+"].into_iter().try_for_each(|text| tokens.expect_text(text))?;
            set_field(inst, self.gpr, tokens.parse_number()?, tokens.previous)?;
            *inst = inst.with(self.relative, 1);
            tokens.expect_text("]")?;
        } else {
            set_field(inst, self.gpr, parse_gpr(tokens)?, tokens.previous)?;
            if tokens.consume_text("[") {
                ["AL", "]"].into_iter().try_for_each(|text| tokens.expect_text(text))?;
                *inst = inst.with(self.relative, 1);
            }
        }
        Ok(())
    }

    pub fn parse_operand<I: Instruction>(
        &self,
        tokens: &mut TokenStream,
        inst: &mut I,
    ) -> Result<()> {
        self.parse_base_register(tokens, inst)?;
        self.parse_swizzle(tokens, inst)
    }

    pub fn parse_swizzle<I: Instruction>(
        &self,
        tokens: &mut TokenStream,
        inst: &mut I,
    ) -> Result<()> {
        let selects = tokens
            .consume_swizzle()
            .map_or(Ok(IDENTITY_SWIZZLE), |token| self.parse_selects(token))?;
        let mut fields = self.swizzle.iter().zip(selects);
        fields.try_for_each(|(&field, select)| set_field(inst, field, select, tokens.previous))
    }

    fn parse_selects(&self, token: Token) -> Result<[u32; 4]> {
        let (letters, mut selects) = (&token.text[1..], self.default_selects);
        if letters.len() > self.swizzle.len() {
            return Err(token.create_error(format!(
                "this operand accepts at most {} selects",
                self.swizzle.len()
            )));
        }
        for (select, letter) in selects.iter_mut().zip(letters.bytes()) {
            *select = parse_select(letter).ok_or_else(|| {
                token.create_error("a swizzle can contain only x, y, z, w, 0, 1 and _")
            })?;
        }
        Ok(selects)
    }
}

pub(super) fn parse_gpr(tokens: &mut TokenStream) -> Result<u32> {
    tokens.expect_token("a register such as R0", parse_gpr_name)
}

/// Returns the GPR number of `token`. AMD's clause temporaries `T0` to `T3` are `R127` to `R124`.
pub(super) fn parse_gpr_name(token: Token) -> Option<u32> {
    let parse_temporary =
        || token.parse_prefixed_number("T").filter(|&index| index < 4).map(|index| 127 - index);
    token.parse_prefixed_number("R").or_else(parse_temporary)
}
