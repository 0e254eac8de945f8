//! Parses the statements of one program.

use super::cf::{self, CfHeader};
use super::clause::{self, ClauseItemParser};
use super::error::{ParseError, Result};
use super::keywords::{
    CHIP, CONVENTION, DATA_AT_ADDRESS, END_OF_PROGRAM, ISA, LITERALS, ORIGIN, POLICY, PROGRAM,
    RAW_CF, RAW_WORDS,
};
use super::link::UnlinkedProgram;
use super::mnemonic::{Mnemonic, RatMnemonic};
use super::object::ObjectBuilder;
use super::property::parse_property;
use super::structured::BlockStack;
use super::tokens::{Token, TokenKind, TokenStream};
use super::{Dialect, decaf, directive};
use crate::chip::{Chip, Isa};
use crate::isa::{self, AluOp, CfFlags, CfFormat, CfInst, CfOp, FetchOp, Instruction};
use crate::layout::{self, Clause, ClauseOrder, Node, Policy};
use crate::program::{ChipKnown, Convention, Program};

/// The number of 64-bit words that latte-assembler reserves for CF instructions.
const LATTE_CF_CAPACITY: usize = 32;

/// The initial state of a program, which its directives then modify.
#[derive(Clone)]
pub(super) struct Settings {
    pub program: Program,
    pub policy: Policy,
    /// Whether the caller's chip overrides the chip that the file specifies.
    pub chip_is_fixed: bool,
    /// See [`Dialect::is_latte`].
    pub is_latte: bool,
    /// The version of decaf that wrote the source, if the source is a decaf dump.
    pub decaf_version: Option<decaf::Version>,
    pub has_convention_directive: bool,
}

/// Parses statements into `settings.program`, up to the next `.program` or the end of the file.
pub(super) fn parse_program(
    tokens: &mut TokenStream,
    settings: &mut Settings,
    object: &mut ObjectBuilder,
) -> Result<()> {
    let mut parser = ProgramParser {
        tokens,
        settings,
        unlinked: UnlinkedProgram::default(),
        blocks: BlockStack::default(),
    };
    while parser.tokens.next.kind != TokenKind::EndOfInput
        && !parser.tokens.next.matches_text(PROGRAM)
    {
        if !object.parse_directive(parser.tokens)? {
            parser.parse_statement()?;
        }
    }
    parser.link_program()
}

struct ProgramParser<'a, 't> {
    tokens: &'t mut TokenStream<'a>,
    settings: &'t mut Settings,
    unlinked: UnlinkedProgram<'a>,
    blocks: BlockStack,
}

impl ProgramParser<'_, '_> {
    fn get_dialect(&self) -> Dialect {
        let Settings { ref program, is_latte, decaf_version, .. } = *self.settings;
        let dialect = Dialect::new(program, is_latte);
        let lod_bias_scale =
            decaf_version.map_or(dialect.lod_bias_scale, decaf::Version::get_lod_bias_scale);
        Dialect { lod_bias_scale, ..dialect }
    }

    fn link_program(mut self) -> Result<()> {
        let last_node = self.unlinked.nodes.last();
        let is_unterminated_dump = self.settings.decaf_version == Some(decaf::Version::Legacy)
            && matches!(last_node, Some(Node::Raw(last)) if !last.cf.ends_or_returns());
        if self.settings.is_latte || is_unterminated_dump {
            self.end_program();
        }
        let program = &mut self.settings.program;
        let options = layout::Options {
            policy: self.settings.policy,
            order: match program.convention {
                Convention::Gx2 | Convention::Amd => ClauseOrder::Amd,
                Convention::Llvm | Convention::Mesa => ClauseOrder::Llvm,
            },
            merge_clauses: Some(true),
            chip_is_assumed: program.chip_is_assumed(),
            ..layout::Options::default()
        };
        let layout = self.unlinked.link_for_chip(program.chip, &options)?;
        program.words = layout.words;
        program.relocations.extend(layout.relocations);
        // The latte-assembler that built wut's samples adds this padding even if no clause follows.
        if self.settings.is_latte && (1..LATTE_CF_CAPACITY).contains(&program.words.len()) {
            program.words.resize(LATTE_CF_CAPACITY, 0);
        }
        program.stack_size = program
            .stack_size
            .or(self.blocks.has_structured_statements.then_some(layout.stack_size));
        Ok(())
    }

    fn parse_statement(&mut self) -> Result<()> {
        let (token, dialect) = (self.tokens.next, self.get_dialect());
        self.settings.has_convention_directive |= token.matches_text(CONVENTION);
        let is_outside_code = match self.unlinked.nodes.last() {
            None | Some(Node::End) => true,
            Some(Node::Raw(last)) => last.cf.ends_program(),
            _ => false,
        };
        if is_outside_code && parse_property(self.tokens, &mut self.settings.program)? {
            return Ok(());
        }
        if self.tokens.consume_text(END_OF_PROGRAM) {
            self.end_program();
        } else if self.tokens.consume_text(CHIP) {
            self.parse_chip()?;
        } else if self.tokens.consume_text(ISA) {
            self.parse_isa()?;
        } else if self.tokens.consume_text(POLICY) {
            self.parse_policy()?;
        } else if self.tokens.consume_text(DATA_AT_ADDRESS) {
            let address = self.tokens.parse_number()?;
            self.tokens.expect_text(":")?;
            self.unlinked
                .push_node(Node::Data { address, words: self.tokens.parse_number_list()? }, token);
        } else if self.tokens.consume_text(ORIGIN) {
            self.unlinked.push_node(Node::Origin(self.tokens.parse_number()?), token);
        } else if is_label(token)
            && self.tokens.peek_second_token().matches_text(":")
            && !is_wait_ack(*self.tokens)
        {
            self.unlinked.define_label(self.tokens.consume_token())?;
            self.tokens.consume_token();
        } else if !directive::parse_directive(self.tokens, &mut self.settings.program)?
            && !self.blocks.parse_statement(self.tokens, &mut self.unlinked, dialect)?
        {
            self.parse_instruction()?;
        }
        Ok(())
    }

    fn parse_chip(&mut self) -> Result<()> {
        let name = self.tokens.parse_name()?;
        let chip =
            Chip::named(&name).map_err(|error| self.tokens.create_error(error.to_string()))?;
        self.set_chip(chip, ChipKnown::Exactly)
    }

    fn parse_isa(&mut self) -> Result<()> {
        let isa = self.tokens.expect_token("r600, r700, evergreen or cayman", |token| {
            Isa::ALL.into_iter().find(|isa| token.text.eq_ignore_ascii_case(&isa.to_string()))
        })?;
        self.set_chip(isa.default_chip(), ChipKnown::IsaOnly)
    }

    fn set_chip(&mut self, chip: &'static Chip, chip_known: ChipKnown) -> Result<()> {
        if !self.unlinked.nodes.is_empty() {
            return Err(self
                .tokens
                .create_error("`.chip` and `.isa` must precede the first instruction"));
        }
        if !self.settings.chip_is_fixed {
            self.settings.program.chip = chip;
            self.settings.program.chip_known = chip_known;
        }
        Ok(())
    }

    fn parse_policy(&mut self) -> Result<()> {
        let (first_token, mut name) = (self.tokens.next, self.tokens.parse_name()?);
        if self.tokens.consume_text("-") {
            name = format!("{name}-{}", self.tokens.parse_name()?);
        }
        self.settings.policy = name.to_ascii_lowercase().parse().map_err(|_| {
            let names = Policy::ALL.map(|policy| policy.to_string());
            first_token.create_error(format!(
                "unknown policy `{name}`; the policies are {}",
                names.join(", ")
            ))
        })?;
        Ok(())
    }

    fn parse_instruction(&mut self) -> Result<()> {
        let (dialect, number) = (self.get_dialect(), self.tokens.consume_kind(TokenKind::Number));
        number.inspect(|&number| self.unlinked.expect_address(number));
        let mnemonic = self.tokens.consume_token();
        if mnemonic.matches_text(RAW_CF) {
            let inst = CfInst::decode(dialect.isa, self.tokens.parse_number()?);
            self.unlinked.push_node(Node::Raw(inst.into()), mnemonic);
            return Ok(());
        }
        let op =
            CfOp::from_token(mnemonic).ok_or_else(|| create_statement_error(mnemonic, number))?;
        // Only AMD's compiler includes the RAT operation in the mnemonic.
        if RatMnemonic::from_token(mnemonic).is_some() && !self.settings.has_convention_directive {
            self.settings.program.convention = Convention::Amd;
        }
        let header = CfHeader::parse_operands(self.tokens, op, dialect.isa)?;
        let body = self.parse_clause_body(header)?;
        // Report an invalid instruction that ended the clause early, rather than the wrong count.
        if header.inst.clause().is_some() {
            check_statement_follows(*self.tokens)?;
        }
        self.unlinked.push_instruction(header, body, dialect)
    }

    fn parse_clause_body(&mut self, header: CfHeader) -> Result<Clause> {
        let parse_item: ClauseItemParser = match header.inst {
            inst if inst.is(CfFlags::ALU_CLAUSE) => clause::parse_group,
            inst if inst.is(CfFlags::FETCH_CLAUSE) => clause::parse_fetch,
            _ => return Ok(Clause::default()),
        };
        let (dialect, body_start) = (self.get_dialect(), *self.tokens);
        let matches_count = |body: &Clause| {
            header.slot_count.is_none_or(|(slot_count, _)| slot_count == body.words.len())
        };
        let body = clause::parse_body(self.tokens, dialect, parse_item);
        if header.slot_count.is_some() && !body.as_ref().is_ok_and(matches_count) {
            // Retry with other literal rules: a disassembly has inline constants where
            // latte-assembler emits literals, and does not show whether equal literals share a
            // channel.
            for shares_literals in [true, false] {
                let mut tokens = body_start;
                let dialect = Dialect { is_latte: false, shares_literals, ..dialect };
                let alternative = clause::parse_body(&mut tokens, dialect, parse_item);
                if alternative.as_ref().is_ok_and(matches_count) {
                    *self.tokens = tokens;
                    return alternative;
                }
            }
        }
        body
    }

    /// Sets the end bit of the last instruction or, if it has no such bit, appends a terminating
    /// instruction.
    fn end_program(&mut self) {
        let end_bit = isa::cf::END_OF_PROGRAM;
        let supports_end_bit = |inst: CfInst| {
            end_bit.exists(inst.isa())
                && !matches!(inst.format(), CfFormat::Alu | CfFormat::AluExtended)
        };
        match self.unlinked.nodes.last_mut().filter(|_| !self.unlinked.has_pending_label) {
            Some(Node::Raw(inst)) if supports_end_bit(inst.cf) => {
                inst.cf = inst.cf.with(end_bit, 1)
            }
            Some(Node::Raw(inst)) if inst.cf.op() == Some(CfOp::END) => {}
            // latte-assembler leaves such a program unterminated.
            Some(Node::Raw(_)) if self.settings.is_latte => {}
            None | Some(Node::End)
                if self.settings.is_latte && !self.unlinked.has_pending_label => {}
            _ => self.unlinked.push_node(Node::End, self.tokens.previous),
        }
    }
}

/// Returns an error if the next tokens are an instruction number and an unknown CF mnemonic.
fn check_statement_follows(mut tokens: TokenStream) -> Result<()> {
    let (number, token) = (tokens.consume_kind(TokenKind::Number), tokens.next);
    let is_known = CfOp::from_token(token).is_some() || token.matches_text(RAW_CF);
    if number.is_some() && !is_known { Err(create_statement_error(token, number)) } else { Ok(()) }
}

/// Returns whether the next statement is AMD's `WAIT_ACK: Outstanding_acks`, which starts like a
/// label.
fn is_wait_ack(mut tokens: TokenStream) -> bool {
    tokens.consume_text("WAIT_ACK") && tokens.peek_second_token().matches_text(cf::OUTSTANDING_ACKS)
}

fn is_label(token: Token) -> bool {
    token.kind == TokenKind::Word
        && clause::parse_slot(token).is_none()
        && !CfOp::from_token(token).is_some_and(cf::has_colon_suffix)
}

/// Creates the error for a `token` that cannot start a statement. `number` is the instruction
/// number that precedes `token`, if any.
fn create_statement_error(token: Token, number: Option<Token>) -> ParseError {
    let text = token.text;
    if let Some(number) = number.filter(|_| token.starts_line) {
        return number.create_error("expected an instruction after this number");
    }
    token.create_error(
        if AluOp::from_token(token).is_some() || clause::parse_slot(token).is_some() {
            "an ALU instruction belongs in an ALU clause; put `ALU:` above it".to_owned()
        } else if FetchOp::from_token(token).is_some() {
            "a fetch belongs in a fetch clause; put `TEX:` or `VTX:` above it".to_owned()
        } else if token.matches_text(RAW_WORDS) || token.matches_text(LITERALS) {
            format!("`{text}` belongs in a clause")
        } else if token.matches_text("\x1b") {
            "unexpected ANSI colour code; save the text without colour".to_owned()
        } else if token.kind == TokenKind::Dotted {
            format!("no directive is named `{text}`")
        } else if token.kind == TokenKind::Word {
            format!("no instruction is named `{text}`; a comment starts with `;`")
        } else {
            "expected an instruction, a label or a directive; a comment starts with `;`".to_owned()
        },
    )
}
