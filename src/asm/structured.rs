//! Parses `if`, `else`, `loop`, `break` and `continue`, which [`crate::layout`] lowers.

use super::cf::{self, CfHeader};
use super::error::Result;
use super::link::UnlinkedProgram;
use super::modifier::set_field;
use super::tokens::TokenStream;
use super::{Dialect, alu, clause};
use crate::isa::cf::plain;
use crate::isa::{CfInst, CfOp};
use crate::layout::{Inst, Node};

/// A block whose closing `}` has not been parsed yet.
enum Block {
    Loop,
    /// An `if`. Its `}` also closes the `else_if_count` preceding `if`s of an `else if` chain.
    If {
        else_if_count: usize,
    },
}

/// The open blocks of a program.
#[derive(Default)]
pub(super) struct BlockStack {
    stack: Vec<Block>,
    /// Whether the program has any structured statement.
    pub has_structured_statements: bool,
}

fn create_default_inst(dialect: Dialect, op: CfOp) -> CfInst {
    cf::create_default_inst(dialect.isa, op).expect("every ISA has ALU clauses and loops")
}

impl BlockStack {
    /// Parses a structured statement if one is next, and returns whether it did.
    pub fn parse_statement<'a>(
        &mut self,
        tokens: &mut TokenStream<'a>,
        unlinked: &mut UnlinkedProgram<'a>,
        dialect: Dialect,
    ) -> Result<bool> {
        // With an address, `break` and `continue` are AMD's mnemonics of the CF instructions.
        let has_no_operands =
            tokens.peek_second_token().starts_line || tokens.peek_second_token().matches_text("}");
        if has_no_operands && tokens.consume_text("break") {
            unlinked.push_node(Node::Break, tokens.previous);
        } else if has_no_operands && tokens.consume_text("continue") {
            unlinked.push_node(Node::Continue, tokens.previous);
        } else if tokens.consume_text("if") {
            self.open_if(0, tokens, unlinked, dialect)?;
        } else if tokens.consume_text("loop") {
            self.open_loop(tokens, unlinked, dialect)?;
        } else if tokens.consume_text("}") {
            self.close_block(tokens, unlinked, dialect)?;
        } else {
            return Ok(false);
        }
        self.has_structured_statements = true;
        // ALU instructions after a structured statement need no `ALU:` header.
        let (first_token, body) =
            (tokens.next, clause::parse_body(tokens, dialect, clause::parse_group)?);
        if !body.words.is_empty() {
            let inst =
                Inst { clause: Some(body), ..create_default_inst(dialect, CfOp::ALU).into() };
            unlinked.push_node(Node::Rewritable(inst), first_token);
        }
        Ok(true)
    }

    fn open_if<'a>(
        &mut self,
        else_if_count: usize,
        tokens: &mut TokenStream<'a>,
        unlinked: &mut UnlinkedProgram<'a>,
        dialect: Dialect,
    ) -> Result<()> {
        let mut header = CfHeader::new(create_default_inst(dialect, CfOp::ALU), tokens.previous);
        let words = alu::parse_condition(tokens, dialect)?;
        while cf::parse_kcache_lock(tokens, &mut header.inst)? {}
        unlinked.push_node(Node::If(Inst::with_clause(header.inst, words)), header.mnemonic);
        self.stack.push(Block::If { else_if_count });
        tokens.expect_text("{")
    }

    fn open_loop<'a>(
        &mut self,
        tokens: &mut TokenStream<'a>,
        unlinked: &mut UnlinkedProgram<'a>,
        dialect: Dialect,
    ) -> Result<()> {
        let (keyword, mut start) =
            (tokens.previous, create_default_inst(dialect, CfOp::LOOP_START_DX10));
        if let Some(constant) = tokens.consume_if(|token| token.parse_prefixed_number("i")) {
            start = create_default_inst(dialect, CfOp::LOOP_START);
            set_field(&mut start, plain::CF_CONST, constant, tokens.previous)?;
        }
        unlinked.push_node(Node::Loop(start), keyword);
        self.stack.push(Block::Loop);
        tokens.expect_text("{")
    }

    fn close_block<'a>(
        &mut self,
        tokens: &mut TokenStream<'a>,
        unlinked: &mut UnlinkedProgram<'a>,
        dialect: Dialect,
    ) -> Result<()> {
        let brace = tokens.previous;
        // An `ELSE` that is not followed by `{` or `if` is the CF instruction.
        let has_else = tokens.next.matches_text("else")
            && ["{", "if"].iter().any(|text| tokens.peek_second_token().matches_text(text));
        match self.stack.pop().ok_or_else(|| brace.create_error("no block is open"))? {
            Block::Loop if has_else => {
                return Err(tokens.next.create_error("`else` cannot follow a loop"));
            }
            Block::Loop => unlinked.push_node(Node::EndLoop, brace),
            Block::If { else_if_count } if has_else => {
                unlinked.push_node(Node::Else, tokens.consume_token());
                if tokens.consume_token().matches_text("if") {
                    return self.open_if(else_if_count + 1, tokens, unlinked, dialect);
                }
                self.stack.push(Block::If { else_if_count });
            }
            Block::If { else_if_count } => {
                (0..=else_if_count).for_each(|_| unlinked.push_node(Node::EndIf, brace))
            }
        }
        Ok(())
    }
}
