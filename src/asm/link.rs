//! Resolves labels, and passes a program's statements to [`crate::layout`] for address assignment.

use std::collections::HashMap;

use super::Dialect;
use super::cf::{Address, CfHeader, get_slots_per_count};
use super::error::Result;
use super::modifier::set_field;
use super::tokens::Token;
use crate::chip::Chip;
use crate::isa::cf::plain;
use crate::isa::{CfFlags, CfOp};
use crate::layout::{self, Clause, Inst, Layout, Node, Target};

/// A parsed program whose addresses are not yet assigned.
#[derive(Default)]
pub(super) struct UnlinkedProgram<'a> {
    pub nodes: Vec<Node>,
    /// The source location of each node.
    tokens: Vec<Token<'a>>,
    /// The node index of each label.
    labels: HashMap<String, usize>,
    /// The index of each node that branches to a label, with the label's token.
    label_references: Vec<(usize, Token<'a>)>,
    /// The index of each node that is prefixed with its CF address, with the address's token.
    expected_addresses: Vec<(usize, Token<'a>)>,
    /// Whether a label refers to the next node.
    pub has_pending_label: bool,
}

impl<'a> UnlinkedProgram<'a> {
    pub fn push_node(&mut self, node: Node, token: Token<'a>) {
        self.nodes.push(node);
        self.tokens.push(token);
        self.has_pending_label = false;
    }

    /// Defines the label `name` for the next node.
    pub fn define_label(&mut self, name: Token) -> Result<()> {
        self.has_pending_label = true;
        match self.labels.insert(name.text.to_ascii_lowercase(), self.nodes.len()) {
            None => Ok(()),
            Some(_) => {
                Err(name.create_error(format!("another label is already named `{}`", name.text)))
            }
        }
    }

    /// Records that the next node's CF address must equal `number`.
    pub fn expect_address(&mut self, number: Token<'a>) {
        self.expected_addresses.push((self.nodes.len(), number));
    }

    /// Appends the CF instruction `header`. `body` is used only if the instruction has a clause.
    pub fn push_instruction(
        &mut self,
        header: CfHeader<'a>,
        body: Clause,
        dialect: Dialect,
    ) -> Result<()> {
        let inst = match header.inst {
            inst if inst.clause().is_some() => attach_clause(header, body)?,
            inst if inst.is(CfFlags::BRANCH) => self.resolve_target(header, dialect)?,
            inst => inst.into(),
        };
        self.push_node(Node::Raw(inst), header.mnemonic);
        Ok(())
    }

    fn resolve_target(&mut self, header: CfHeader<'a>, dialect: Dialect) -> Result<Inst> {
        use CfOp::{KILL, POP, POP_WQM, PUSH, PUSH_WQM};
        let CfHeader { mut inst, mnemonic, .. } = header;
        match header.address {
            Some(Address::Number(target)) => set_field(&mut inst, plain::ADDR, target, mnemonic)?,
            Some(Address::Label(name)) => self.label_references.push((self.nodes.len(), name)),
            None if dialect.is_latte => {}
            None if matches!(inst.op(), Some(KILL | POP | POP_WQM | PUSH | PUSH_WQM)) => {
                return Ok(Inst::with_target(inst, Target::Next));
            }
            None => {
                return Err(mnemonic.create_error("the branch needs a target, such as ADDR(label)"));
            }
        }
        Ok(inst.into())
    }

    /// Resolves the labels, lays out the program and checks the explicit CF addresses.
    pub fn link_for_chip(
        mut self,
        chip: &'static Chip,
        options: &layout::Options,
    ) -> Result<Layout> {
        for &(node_index, name) in &self.label_references {
            let target = self.labels.get(&name.text.to_ascii_lowercase());
            let target = *target
                .ok_or_else(|| name.create_error(format!("no label is named `{}`", name.text)))?;
            if let Node::Raw(inst) = &mut self.nodes[node_index] {
                inst.target = Some(Target::Node(target));
            }
        }
        let layout = layout::lay_out(chip, &self.nodes, options)
            .map_err(|error| self.tokens[error.node_index].create_error(error.to_string()))?;
        for &(node_index, number) in &self.expected_addresses {
            let address = layout.addresses[node_index];
            if number.text.parse() != Ok(address) {
                return Err(number.create_error(format!(
                    "this is CF instruction {address}; correct or remove the address prefix"
                )));
            }
        }
        Ok(layout)
    }
}

fn attach_clause(header: CfHeader, body: Clause) -> Result<Inst> {
    let CfHeader { inst, mnemonic, .. } = header;
    let address = match header.address {
        Some(Address::Number(address)) => Some(address as usize),
        _ => None,
    };
    let count = body.words.len() / get_slots_per_count(inst);
    match (address, header.slot_count) {
        // The body is empty: the clause's words are defined elsewhere, or are undefined.
        (Some(start), Some((slot_count, token))) if body.words.is_empty() => {
            let encoded = inst.with_clause(start..start.saturating_add(slot_count)).map(Inst::from);
            encoded.ok_or_else(|| {
                token.create_error("the instruction cannot encode this ADDR and CNT")
            })
        }
        (_, Some((slot_count, token))) if slot_count != body.words.len() => {
            Err(token.create_error(format!("the clause's count is {count}; correct or remove CNT")))
        }
        _ if count * get_slots_per_count(inst) != body.words.len() => {
            Err(mnemonic.create_error("a fetch clause must have an even number of 64-bit words"))
        }
        _ => Ok(Inst { clause: Some(Clause { address, ..body }), ..inst.into() }),
    }
}
