//! Formats and parses the source operands of ALU instructions, and allocates a group's literals.

use super::Dialect;
use super::error::Result;
use super::register::{get_select_letter, parse_channel, parse_gpr_name};
use super::tokens::{Token, TokenKind, TokenStream};
use crate::isa::alu::{Operand, Special};
use crate::isa::{AluFlags, AluOp, Opcode, Source};

/// The index expression of a relative operand for each `INDEX_MODE` value.
pub(super) const INDEX_MODE_NAMES: [&str; 7] =
    ["AR.x", "AR.y", "AR.z", "AR.w", "AL", "G", "G+AR.x"];

/// The inline constants that are written as numbers.
const INLINE_CONSTANTS: [(Special, &str); 5] = [
    (Special::ZERO, "0.0f"),
    (Special::ONE, "1.0f"),
    (Special::HALF, "0.5f"),
    (Special::ONE_INT, "1"),
    (Special::MINUS_ONE_INT, "-1"),
];

/// Aliases of special sources: the first token, the second token or `""`, and the source.
const SPECIAL_ALIASES: [(&str, &str, Special); 9] = [
    ("QA", ".pop", Special::LDS_OQ_A_POP),
    ("QB", ".pop", Special::LDS_OQ_B_POP),
    ("QA", "", Special::LDS_OQ_A),
    ("QB", "", Special::LDS_OQ_B),
    ("AL", "", Special::LOOP_IDX),
    ("1.0", "_L", Special::ONE_DBL_L),
    ("1.0", "_M", Special::ONE_DBL_M),
    ("0.5", "_L", Special::HALF_DBL_L),
    ("0.5", "_M", Special::HALF_DBL_M),
];

const LITERAL: Operand = Operand::Special(Special::LITERAL);

fn find_inline_constant(bits: u32) -> Option<Special> {
    INLINE_CONSTANTS
        .iter()
        .map(|&(special, _)| special)
        .find(|special| special.constant() == Some(bits))
}

/// Returns whether every source of `op` is a float, in which case `2` means 2.0.
fn reads_floats(op: AluOp) -> bool {
    const FLOAT_OP_PREFIXES: &str = "ADD MUL MAX MIN FMA DOT SETE SETG SETN PRED_SET KILL \
        FRACT TRUNC CEIL RNDNE FLOOR EXP LOG RECIP SQRT SIN COS CUBE";
    let name = op.name();
    let is_float = !name.contains("INT")
        && FLOAT_OP_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix));
    (is_float || name.starts_with("FLT_TO")) && !op.is(AluFlags::DOUBLE)
}

/// The literals of one group, by channel.
#[derive(Clone, Copy, Default)]
pub(super) struct Literals(pub [Option<u32>; 4]);

impl Literals {
    /// Returns the channel for the literal `bits` if the text specifies none: that of an equal
    /// literal if `allow_sharing` is set, or else the first free channel.
    fn select_channel(self, bits: u32, allow_sharing: bool) -> Option<u32> {
        let find_literal = |expected| self.0.iter().position(|&literal| literal == expected);
        find_literal(Some(bits))
            .filter(|_| allow_sharing)
            .or_else(|| find_literal(None))
            .map(|chan| chan as u32)
    }

    /// Returns the first `count` 64-bit words that encode the literals.
    pub fn encode_words(self, count: usize) -> impl Iterator<Item = u64> {
        let [x, y, z, w] = self.0.map(|literal| u64::from(literal.unwrap_or(0)));
        [x | y << 32, z | w << 32].into_iter().take(count)
    }
}

/// The instruction and group state needed to format a source.
pub(super) struct FormatContext<'a> {
    pub op: AluOp,
    /// The text of the instruction's `INDEX_MODE`.
    pub index_name: &'a str,
    /// The sequence number that `PV` and `PS` refer to.
    pub previous_group_number: usize,
    /// The values of the group's literals, by channel.
    pub literal_values: [u32; 4],
    /// The literals already printed for the group.
    pub literals: &'a mut Literals,
}

pub(super) fn format_source(source: Source, context: &mut FormatContext) -> String {
    // A `-` before an integer would be parsed as part of the integer.
    let allows_integers = !source.neg && !source.abs && !reads_floats(context.op);
    let (name, implicit_channel) = match source.operand {
        Operand::Gpr(gpr) => (format!("R{gpr}"), None),
        Operand::Kcache { set, index } => (format!("KC{set}[{index}]"), None),
        Operand::Cfile(index) => (format!("C{index}"), None),
        Operand::Param(index) => (format!("Param{index}"), None),
        Operand::Reserved(select) => (format!("SEL{select}"), None),
        Operand::Special(Special::PV) => (format!("PV{}", context.previous_group_number), None),
        Operand::Special(Special::PS) => (format!("PS{}", context.previous_group_number), Some(0)),
        LITERAL => {
            let bits = context.literal_values[source.chan as usize];
            let implicit_channel = context.literals.select_channel(bits, true);
            context.literals.0[source.chan as usize] = Some(bits);
            (format_literal(bits, allows_integers), implicit_channel)
        }
        Operand::Special(Special::ZERO) if allows_integers && context.op.name().contains("INT") => {
            ("0".to_owned(), Some(0))
        }
        Operand::Special(special) => {
            let number = INLINE_CONSTANTS.iter().find(|(constant, text)| {
                *constant == special && (allows_integers || text.contains('.'))
            });
            (number.map_or(special.into(), |&(_, text)| text).to_owned(), Some(0))
        }
    };
    let (sign, bar) = (if source.neg { "-" } else { "" }, if source.abs { "|" } else { "" });
    let mut text = format!("{sign}{bar}{name}");
    if source.relative {
        text.extend(["[", context.index_name, "]"]);
    }
    if implicit_channel != Some(source.chan) {
        text.extend(['.', get_select_letter(source.chan)]);
    }
    text + bar
}

/// Formats the literal `bits` as a float or an integer if it is likely one, or else in hex.
fn format_literal(bits: u32, allows_integers: bool) -> String {
    let float = f32::from_bits(bits);
    if (1e-12..1e12).contains(&float.abs()) {
        format!("({bits:#010X}, {float:?}f)")
    } else if allows_integers
        && find_inline_constant(bits).is_none()
        && (bits as i32).unsigned_abs() < 0x1_0000
    {
        (bits as i32).to_string()
    } else {
        format!("{bits:#X}")
    }
}

/// Parses `[INDEX]` into `index_mode` if it is next, and returns whether it did.
pub(super) fn parse_index(tokens: &mut TokenStream, index_mode: &mut Option<u32>) -> Result<bool> {
    if !tokens.consume_text("[") {
        return Ok(false);
    }
    let first_token = tokens.next;
    let text = tokens.consume_text_until("]").to_ascii_uppercase().replace("A0.", "AR.");
    let mode = (0..).zip(INDEX_MODE_NAMES).find(|(_, index)| index.eq_ignore_ascii_case(&text));
    let (mode, _) = mode.ok_or_else(|| {
        first_token.create_error(format!("expected {}", INDEX_MODE_NAMES.join(", ")))
    })?;
    if *index_mode.get_or_insert(mode) != mode {
        return Err(first_token
            .create_error("all relative operands of an instruction must share one index"));
    }
    tokens.expect_text("]").map(|()| true)
}

/// A parsed source, before a literal is assigned its channel.
enum SourceValue {
    Operand(Operand),
    Literal(u32),
}

/// Parses the sources of one instruction.
pub(super) struct SourceParser<'a> {
    pub op: AluOp,
    pub dialect: Dialect,
    /// The channel of a register operand that specifies none.
    pub default_channel: u32,
    pub index_mode: Option<u32>,
    pub literals: &'a mut Literals,
}

impl SourceParser<'_> {
    pub fn parse_source(&mut self, tokens: &mut TokenStream) -> Result<Source> {
        let mut neg = tokens.consume_text("-");
        let abs = tokens.consume_text("|");
        let token = tokens.next;
        let value = match token.kind {
            _ if let Some(special) = parse_special_alias(tokens) => {
                SourceValue::Operand(Operand::Special(special))
            }
            TokenKind::Number if abs => self.parse_numeric_source(tokens, &mut false)?,
            TokenKind::Number => self.parse_numeric_source(tokens, &mut neg)?,
            _ if token.matches_text("(") => self.parse_annotated_literal(tokens)?,
            _ => SourceValue::Operand(parse_operand(tokens)?),
        };
        // The closing `|` precedes the index and channel in latte-assembler, and follows them in
        // AMD's listings.
        let is_abs_closed = !abs || tokens.consume_text("|");
        let relative = parse_index(tokens, &mut self.index_mode)?;
        let explicit_channel = parse_channel(tokens)?;
        if !is_abs_closed {
            tokens.expect_text("|")?;
        }
        let (operand, chan) = match value {
            SourceValue::Literal(bits) => {
                (LITERAL, self.allocate_literal(bits, explicit_channel, token)?)
            }
            SourceValue::Operand(operand) => {
                (operand, explicit_channel.unwrap_or(self.get_default_channel(operand)))
            }
        };
        if operand.encode(self.dialect.isa).is_none() {
            return Err(token.create_error(format!("{} has no such operand", self.dialect.isa)));
        }
        Ok(Source { operand, chan, relative, neg, abs })
    }

    fn get_default_channel(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Special(special) if special != Special::PV && !self.dialect.is_latte => 0,
            _ => self.default_channel,
        }
    }

    /// Stores the literal `bits` in the group, and returns its channel.
    fn allocate_literal(
        &mut self,
        bits: u32,
        explicit_channel: Option<u32>,
        token: Token,
    ) -> Result<u32> {
        let chan = match self.dialect.is_latte {
            true => self.literals.select_channel(bits, false),
            false => explicit_channel
                .or_else(|| self.literals.select_channel(bits, self.dialect.shares_literals)),
        };
        let chan =
            chan.ok_or_else(|| token.create_error("a group can contain at most four literals"))?;
        match *self.literals.0[chan as usize].get_or_insert(bits) == bits {
            true => Ok(chan),
            false => Err(token.create_error(format!(
                "a different literal already uses channel {}",
                get_select_letter(chan)
            ))),
        }
    }

    /// Parses a numeric source. Clears `neg` if the sign is folded into the value.
    fn parse_numeric_source(
        &self,
        tokens: &mut TokenStream,
        neg: &mut bool,
    ) -> Result<SourceValue> {
        let to_special_value = |special| SourceValue::Operand(Operand::Special(special));
        if tokens.next.get_hex_digits().is_some() {
            return tokens.parse_number().map(SourceValue::Literal);
        }
        if self.dialect.is_latte {
            let bits = tokens.parse_float()?.to_bits();
            return Ok(if bits == 0 {
                to_special_value(Special::ZERO)
            } else {
                SourceValue::Literal(bits)
            });
        }
        if !reads_floats(self.op) && tokens.next.text.bytes().all(|byte| byte.is_ascii_digit()) {
            let magnitude: u32 = tokens.parse_number()?;
            if *neg && magnitude > 1 << 31 {
                return Err(
                    tokens.create_error(format!("the magnitude of -{magnitude} is too large"))
                );
            }
            let bits = if std::mem::take(neg) { magnitude.wrapping_neg() } else { magnitude };
            return Ok(
                find_inline_constant(bits).map_or(SourceValue::Literal(bits), to_special_value)
            );
        }
        let bits = tokens.parse_float()?.to_bits();
        let to_signed_literal =
            || SourceValue::Literal(bits | u32::from(std::mem::take(neg)) << 31);
        Ok(find_inline_constant(bits).map_or_else(to_signed_literal, to_special_value))
    }

    /// Parses `(0x3F800000, 1.0f)`. The float is only a comment.
    fn parse_annotated_literal(&self, tokens: &mut TokenStream) -> Result<SourceValue> {
        let bits = tokens.parse_parenthesized(|tokens| {
            let bits = tokens.parse_number()?;
            tokens.expect_text(",")?;
            tokens.consume_text_until(")");
            Ok(bits)
        })?;
        Ok(match bits {
            0 if self.dialect.is_latte => SourceValue::Operand(Operand::Special(Special::ZERO)),
            _ => SourceValue::Literal(bits),
        })
    }
}

/// Parses AMD's or decaf's name for a special source, if one is next.
fn parse_special_alias(tokens: &mut TokenStream) -> Option<Special> {
    let (name, suffix) = (tokens.next, tokens.peek_second_token());
    let &(_, expected_suffix, special) = SPECIAL_ALIASES.iter().find(|(alias, expected, _)| {
        name.matches_text(alias) && (expected.is_empty() || suffix.matches_text(expected))
    })?;
    tokens.consume_token();
    if !expected_suffix.is_empty() {
        tokens.consume_token();
    }
    Some(special)
}

fn parse_operand(tokens: &mut TokenStream) -> Result<Operand> {
    if let Some(gpr) = tokens.consume_if(parse_gpr_name) {
        return Ok(Operand::Gpr(gpr));
    }
    if let Some(set) = tokens.consume_if(|token| {
        token.parse_prefixed_number("KC").or(token.parse_prefixed_number("KCACHE"))
    }) {
        tokens.expect_text("[")?;
        let index = tokens.parse_number()?;
        return tokens.expect_text("]").map(|()| Operand::Kcache { set, index });
    }
    let constructors = [
        ("C", Operand::Cfile as fn(u32) -> Operand),
        ("Param", Operand::Param),
        ("SEL", Operand::Reserved),
        ("PV", |_| Operand::Special(Special::PV)),
        ("PS", |_| Operand::Special(Special::PS)),
    ];
    tokens.expect_token("a source such as R0.x, KC0[0].x, PV.x or 2.0f", |token| {
        let indexed_operand = constructors
            .iter()
            .find_map(|(prefix, constructor)| token.parse_prefixed_number(prefix).map(constructor));
        indexed_operand.or_else(|| token.text.parse().ok().map(Operand::Special))
    })
}
