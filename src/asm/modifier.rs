//! Formats and parses modifiers, which follow an instruction's operands.
//!
//! Every field of every format can be written as `NAME(value)`, using its name in [`crate::isa`].
//! An [`InstructionFormatter`] tracks the instruction that its text so far would assemble to, and
//! finally appends a modifier for each field that still differs. A listing therefore preserves
//! every bit.

use std::fmt::{self, Write};

use super::error::Result;
use super::tokens::{Token, TokenKind, TokenStream};
use crate::isa::{Field, Instruction, alu, cf, fetch};

/// The syntax of a modifier. Keyword lists are indexed by field value.
#[derive(Clone, Copy)]
enum Syntax {
    /// One keyword for each value.
    Keywords(&'static [&'static str]),
    /// `NAME(value)`, or `NAME` alone for a one-bit field that is set.
    Name(&'static str),
    /// `NAME(KEYWORD)`.
    NamedKeyword(&'static str, &'static [&'static str]),
    /// `NAME(FLOAT)`, for a signed field in units of 0.5.
    HalfUnits(&'static str),
}
use Syntax::{HalfUnits, Keywords, Name, NamedKeyword};

pub(super) const SCALAR_SWIZZLES: &[&str] = &["SCL_210", "SCL_122", "SCL_212", "SCL_221"];
pub(super) const NUMBER_FORMATS: &[&str] = &["NORM", "INT", "SCALED"];
const FETCH_TYPES: &[&str] = &["VERTEX_DATA", "INSTANCE_DATA", "NO_INDEX_OFFSET"];
const VECTOR_SWIZZLES: &[&str] =
    &["VEC_012", "VEC_021", "VEC_120", "VEC_102", "VEC_201", "VEC_210"];

/// Alternative syntaxes of fields. Listings use the first entry that can express the value.
const SYNTAXES: &[(Field, Syntax)] = &[
    (cf::BARRIER, Keywords(&["NO_BARRIER"])),
    (cf::VALID_PIXEL_MODE, Name("VALID_PIX")),
    (cf::plain::POP_COUNT, Name("POP_CNT")),
    (cf::plain::COND, NamedKeyword("CND", &["ACTIVE", "FALSE", "BOOL", "NOT_BOOL"])),
    (cf::export::BURST_COUNT, Name("BURSTCNT")),
    (alu::PRED_SEL, Keywords(&["PRED_SEL_OFF", "", "PRED_SEL_ZERO", "PRED_SEL_ONE"])),
    (alu::BANK_SWIZZLE, Keywords(VECTOR_SWIZZLES)),
    (alu::BANK_SWIZZLE, Keywords(SCALAR_SWIZZLES)),
    (fetch::FETCH_WHOLE_QUAD, Name("WHOLE_QUAD_MODE")),
    (fetch::NUM_FORMAT_ALL, NamedKeyword("NUM_FORMAT", NUMBER_FORMATS)),
    (fetch::FORMAT_COMP_ALL, Name("SIGNED")),
    (fetch::vertex::FETCH_TYPE, NamedKeyword("FETCH_TYPE", FETCH_TYPES)),
    (fetch::texture::OFFSET_X, HalfUnits("XOFFSET")),
    (fetch::texture::OFFSET_Y, HalfUnits("YOFFSET")),
    (fetch::texture::OFFSET_Z, HalfUnits("ZOFFSET")),
];

/// Syntaxes from AMD's and decaf's listings, which are parsed but never printed.
const INPUT_SYNTAXES: &[(Field, Syntax)] = &[
    (alu::OMOD, Keywords(&["", "OMOD_M2", "OMOD_M4", "OMOD_D2"])),
    (alu::UPDATE_EXEC_MASK, Name("UPDATE_EXECUTE_MASK")),
    (cf::export::BURST_COUNT, Name("BRSTCNT")),
    (fetch::ENDIAN_SWAP, NamedKeyword("ENDIAN_SWAP", &["NONE", "8IN16", "8IN32", "8IN64"])),
    (fetch::FORMAT_COMP_ALL, NamedKeyword("FORMAT_COMP", &["UNSIGNED", "SIGNED"])),
    (fetch::SRF_MODE_ALL, NamedKeyword("SRF_MODE", &["ZERO_CLAMP_MINUS_ONE", "NO_ZERO"])),
    (fetch::vertex::FETCH_TYPE, Keywords(FETCH_TYPES)),
    (fetch::vertex::USE_CONST_FIELDS, Name("FMT_FROM_FETCH_CONSTANT")),
];

/// Pairs of an alias and a modifier name. An alias applies only if the instruction has no modifier
/// with the alias's name.
const ALIASES: &[(&str, &str)] =
    &[("WHOLE_QUAD", "WHOLE_QUAD_MODE"), ("VPM", "VALID_PIX"), ("USES_WATERFALL", "ALT_CONST")];

/// The prefix of `RESERVEDn(bits)`, which sets the bits of dword `n` that belong to no field.
const RESERVED: &str = "RESERVED";

fn list_syntaxes(field: Field) -> impl Iterator<Item = Syntax> {
    select_syntaxes(SYNTAXES, field).chain([Name(field.name)])
}

fn select_syntaxes(table: &[(Field, Syntax)], field: Field) -> impl Iterator<Item = Syntax> {
    table
        .iter()
        .filter(move |(entry_field, _)| entry_field.name == field.name)
        .map(|&(_, syntax)| syntax)
}

/// Builds the text of one instruction.
pub(super) struct InstructionFormatter<I> {
    pub inst: I,
    /// The instruction that the text so far assembles to.
    pub assembled: I,
    text: String,
}

impl<I: Instruction> InstructionFormatter<I> {
    /// Creates a formatter for `inst`. `default_inst` is the encoding of the mnemonic alone.
    pub fn new(inst: I, default_inst: I) -> Self {
        Self { inst, assembled: default_inst, text: String::new() }
    }

    pub fn append_text(&mut self, text: impl fmt::Display) {
        write!(self.text, "{text}").expect("writing to a String cannot fail");
    }

    /// Records that the text sets `field` to `value`.
    pub fn record_field(&mut self, field: Field, value: u32) {
        self.assembled = self.assembled.with(field, value);
    }

    /// Returns the value of `field` and records it as formatted. The caller must append it to the
    /// text.
    pub fn consume_field(&mut self, field: Field) -> u32 {
        let value = self.inst.get(field);
        self.record_field(field, value);
        value
    }

    /// Appends `prefix` and the value of `field`, as in `R12`.
    pub fn append_prefixed_field(&mut self, prefix: &str, field: Field) {
        let value = self.consume_field(field);
        self.append_text(format_args!("{prefix}{value}"));
    }

    /// Appends a modifier for each field or reserved bit that the text does not yet encode, and
    /// returns the text.
    pub fn into_text(mut self) -> String {
        for field in self.inst.fields() {
            if self.inst.get(field) != self.assembled.get(field) {
                let text =
                    list_syntaxes(field).find_map(|syntax| self.format_modifier(field, syntax));
                self.append_text(format_args!(
                    " {}",
                    text.expect("NAME(value) can express every value")
                ));
            }
        }
        let reserved = self.inst.reserved_bits();
        for dword_index in 0..4 {
            match (reserved >> (32 * dword_index)) as u32 {
                0 => {}
                bits => self.append_text(format_args!(" {RESERVED}{dword_index}({bits:#X})")),
            }
        }
        self.text.truncate(self.text.trim_end().len());
        self.text
    }

    /// Formats the value of `field` in `syntax`, or returns `None` if `syntax` cannot express it.
    fn format_modifier(&self, field: Field, syntax: Syntax) -> Option<String> {
        let (value, max) = (self.inst.get(field), field.max(self.inst.isa()));
        let get_keyword = |keywords: &[&'static str]| keywords.get(value as usize).copied();
        Some(match syntax {
            Keywords(keywords) => {
                get_keyword(keywords).filter(|keyword| !keyword.is_empty())?.to_owned()
            }
            Name(name) if max == 1 && value == 1 => name.to_owned(),
            Name(name) => format!("{name}({value})"),
            NamedKeyword(name, keywords) => format!("{name}({})", get_keyword(keywords)?),
            HalfUnits(name) => {
                let signed = value as i32 - if value > max / 2 { max as i32 + 1 } else { 0 };
                format!("{name}({:?})", signed as f32 / 2.0)
            }
        })
    }
}

/// Sets `field` of `inst` to `value`, or returns an error at `token` if `value` is out of range.
pub(super) fn set_field<I: Instruction>(
    inst: &mut I,
    field: Field,
    value: u32,
    token: Token,
) -> Result<()> {
    *inst = inst.try_with(field, value).ok_or_else(|| {
        let (name, isa) = (field.name, inst.isa());
        token.create_error(format!("{name} is at most {} on {isa}, not {value}", field.max(isa)))
    })?;
    Ok(())
}

/// Parses `(FLOAT)` into the signed fixed-point `field`, in which the value `scale` represents 1.0.
pub(super) fn parse_fixed_point<I: Instruction>(
    tokens: &mut TokenStream,
    inst: &mut I,
    field: Field,
    scale: f32,
) -> Result<()> {
    let limit = field.max(inst.isa()).div_ceil(2) as f32;
    tokens.parse_parenthesized(|tokens| {
        let value = (tokens.parse_float()? * scale).trunc();
        if !(-limit..limit).contains(&value) {
            let (low, high) = (-limit / scale, (limit - 1.0) / scale);
            return Err(
                tokens.create_error(format!("{} must be in the range {low} to {high}", field.name))
            );
        }
        *inst = inst.with(field, value as i32 as u32);
        Ok(())
    })
}

/// Parses modifiers into `inst`, up to the next statement. `parse_specific` parses a modifier
/// specific to this kind of instruction if one is next, and returns whether it did.
pub(super) fn parse_modifiers<'a, I: Instruction>(
    tokens: &mut TokenStream<'a>,
    inst: &mut I,
    mut parse_specific: impl FnMut(&mut TokenStream<'a>, &mut I) -> Result<bool>,
) -> Result<()> {
    loop {
        tokens.consume_text(",");
        let token = tokens.next;
        let may_be_modifier =
            token.kind == TokenKind::Word && !tokens.peek_second_token().matches_text(":");
        let is_parenthesized = token.matches_text("(") && !token.starts_line;
        if (may_be_modifier || is_parenthesized) && parse_specific(tokens, inst)?
            || may_be_modifier && parse_field_modifier(tokens, inst)?
        {
            continue;
        }
        // As in latte-assembler, the next statement may follow on the same line.
        let starts_statement = match token.kind {
            TokenKind::Number => {
                !tokens.previous.matches_text(",")
                    && tokens.peek_second_token().kind == TokenKind::Word
            }
            TokenKind::Word => !may_be_modifier,
            _ => token.matches_text("}"),
        };
        if token.starts_line || starts_statement {
            return Ok(());
        }
        return Err(token.create_error(match tokens.previous.matches_text(",") {
            true => "this instruction takes no more operands".to_owned(),
            false => format!("this instruction has no modifier `{}` on {}", token.text, inst.isa()),
        }));
    }
}

/// Returns the index of `name` in `keywords`, ignoring ASCII case.
pub(super) fn find_keyword(keywords: &[&str], name: &str) -> Option<u32> {
    keywords.iter().position(|keyword| keyword.eq_ignore_ascii_case(name)).map(|value| value as u32)
}

/// Returns the field of `inst` that the modifier `name` sets, and the modifier's syntax.
fn find_modifier<I: Instruction>(inst: I, name: &str) -> Option<(Field, Syntax)> {
    let fields = inst.fields().filter(|field| field.exists(inst.isa()));
    let list_input_syntaxes =
        |field| select_syntaxes(INPUT_SYNTAXES, field).chain(list_syntaxes(field));
    fields.flat_map(|field| list_input_syntaxes(field).map(move |syntax| (field, syntax))).find(
        |&(_, syntax)| match syntax {
            Keywords(keywords) => find_keyword(keywords, name).is_some(),
            Name(modifier_name) | NamedKeyword(modifier_name, _) | HalfUnits(modifier_name) => {
                modifier_name.eq_ignore_ascii_case(name)
            }
        },
    )
}

/// Parses one field or reserved-bits modifier if it is next, and returns whether it did.
fn parse_field_modifier<I: Instruction>(tokens: &mut TokenStream, inst: &mut I) -> Result<bool> {
    if let Some(dword_index) = tokens.consume_if(|token| {
        token.parse_prefixed_number(RESERVED).filter(|&dword_index| dword_index < 4)
    }) {
        let name = tokens.previous;
        let bits = u128::from(tokens.parse_parenthesized(TokenStream::parse_number::<u32>)?)
            << (32 * dword_index);
        *inst = I::from_bits(inst.isa(), inst.bits() | bits);
        return match inst.reserved_bits() & bits == bits {
            true => Ok(true),
            false => Err(name.create_error(format!(
                "the value includes bits that are not reserved on {}",
                inst.isa()
            ))),
        };
    }
    let Some((field, syntax)) = tokens.consume_if(|token| {
        let find_alias = || ALIASES.iter().find(|(name, _)| token.matches_text(name));
        find_modifier(*inst, token.text).or_else(|| find_modifier(*inst, find_alias()?.1))
    }) else {
        return Ok(false);
    };
    let name = tokens.previous;
    let value = match syntax {
        Keywords(keywords) => find_keyword(keywords, name.text).unwrap_or_default(),
        Name(_) if field.max(inst.isa()) == 1 && !tokens.next.matches_text("(") => 1,
        Name(_) => tokens.parse_parenthesized(TokenStream::parse_number)?,
        NamedKeyword(_, keywords) => tokens.parse_parenthesized(|tokens| {
            if tokens.next.kind == TokenKind::Number
                && tokens.peek_second_token().kind != TokenKind::Word
            {
                return tokens.parse_number();
            }
            // `8IN32` is two tokens.
            let error = tokens.create_expected_error(&keywords.join(" or "));
            find_keyword(keywords, &tokens.consume_text_until(")")).ok_or(error)
        })?,
        HalfUnits(_) => return parse_fixed_point(tokens, inst, field, 2.0).map(|()| true),
    };
    set_field(inst, field, value, name).map(|()| true)
}
