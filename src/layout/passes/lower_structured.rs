//! Lowers `if`, `else`, `loop`, `break`, `continue` and the program end to the instruction
//! sequences that both LLVM and Mesa emit.

use crate::chip::Isa;
use crate::isa::{CfOp, Instruction, cf};
use crate::layout::error::{LayoutError, LayoutErrorKind};
use crate::layout::ir::{Inst, Item, Node, Target, encode_plain_cf, mark_branch_targets};

/// An `if` or `loop` block whose end has not been lowered yet.
struct Block {
    /// The index of the node that starts the block.
    node_index: usize,
    /// The index of the item that must branch past the block: its `LOOP_START*`, its `JUMP`, or its
    /// `ELSE` once that has been lowered.
    skip_index: usize,
    is_loop: bool,
}

impl Block {
    fn get_keyword(&self) -> &'static str {
        if self.is_loop { "loop" } else { "if" }
    }
}

struct Lowering {
    isa: Isa,
    /// The index of the node that is being lowered.
    node_index: usize,
    items: Vec<Item>,
    blocks: Vec<Block>,
    /// For each enclosing loop, the indices of the items that must target its `LOOP_END`.
    loop_exits: Vec<Vec<usize>>,
}

/// Lowers `nodes` to instructions, without splitting any push or folding any pop.
pub(in crate::layout) fn lower_structured(
    isa: Isa,
    nodes: &[Node],
) -> Result<Vec<Item>, LayoutError> {
    let mut lowering =
        Lowering { isa, node_index: 0, items: vec![], blocks: vec![], loop_exits: vec![] };
    for (index, node) in nodes.iter().enumerate() {
        lowering.node_index = index;
        lowering.lower_node(node).map_err(|kind| kind.at_node(index))?;
    }
    if let Some(block) = lowering.blocks.last() {
        return Err(LayoutErrorKind::UnclosedBlock(block.get_keyword()).at_node(block.node_index));
    }
    let mut items = lowering.items;
    mark_branch_targets(&mut items);
    Ok(items)
}

impl Lowering {
    fn lower_node(&mut self, node: &Node) -> Result<(), LayoutErrorKind> {
        let (this_node, next_node) =
            (Target::Node(self.node_index), Target::Node(self.node_index + 1));
        match node {
            Node::Raw(inst) => self.emit_inst(inst.clone(), false),
            Node::Rewritable(inst) => self.emit_inst(inst.clone(), true),
            Node::Data { .. } | Node::Origin(_) => {}
            Node::If(condition) => {
                if !condition.updates_exec_mask() {
                    return Err(LayoutErrorKind::MissingCondition);
                }
                let mut condition = condition.clone();
                condition.set_op(CfOp::ALU_PUSH_BEFORE);
                self.emit_inst(condition, true);
                self.open_block(false);
                self.emit_plain_cf(CfOp::JUMP, 1, None);
            }
            Node::Else => {
                let block = self.close_block("else", false)?;
                let jump = &mut self.items[block.skip_index].inst;
                if jump.has_op(CfOp::ELSE) {
                    return Err(LayoutErrorKind::DuplicateElse);
                }
                *jump = Inst::with_target(encode_plain_cf(self.isa, CfOp::JUMP, 0), this_node);
                self.blocks.push(Block { skip_index: self.items.len(), ..block });
                self.emit_plain_cf(CfOp::ELSE, 1, None);
            }
            Node::EndIf => {
                let block = self.close_block("endif", false)?;
                self.items[block.skip_index].inst.target = Some(next_node);
                self.emit_plain_cf(CfOp::POP, 1, Some(Target::Next));
            }
            Node::Loop(start) => {
                self.open_block(true);
                self.loop_exits.push(Vec::new());
                self.emit_inst((*start).into(), false);
            }
            Node::EndLoop => {
                let block = self.close_block("endloop", true)?;
                for exit in self.loop_exits.pop().into_iter().flatten() {
                    self.items[exit].inst.target = Some(this_node);
                }
                let start = &mut self.items[block.skip_index].inst;
                start.target = Some(next_node);
                // `LOOP_END` reads the increment of the loop index from the same loop constant.
                let constant = start.cf.get(cf::plain::CF_CONST);
                let end = encode_plain_cf(self.isa, CfOp::LOOP_END, 0)
                    .with(cf::plain::CF_CONST, constant);
                self.emit_inst(Inst::with_target(end, Target::Node(block.node_index + 1)), false);
            }
            Node::Break => self.emit_loop_exit("break", CfOp::LOOP_BREAK)?,
            Node::Continue => self.emit_loop_exit("continue", CfOp::LOOP_CONTINUE)?,
            Node::End => match (self.blocks.last(), self.isa) {
                (Some(block), _) => {
                    return Err(LayoutErrorKind::EndInsideBlock(block.get_keyword()));
                }
                (None, Isa::Cayman) => self.emit_plain_cf(CfOp::END, 0, None),
                (None, isa) => {
                    self.emit_inst(
                        encode_plain_cf(isa, CfOp::NOP, 0).with(cf::END_OF_PROGRAM, 1).into(),
                        true,
                    );
                }
            },
        }
        Ok(())
    }

    fn emit_inst(&mut self, inst: Inst, is_rewritable: bool) {
        self.items.push(Item {
            inst,
            node_index: self.node_index,
            is_rewritable,
            is_branch_target: false,
        });
    }

    fn emit_plain_cf(&mut self, op: CfOp, pop_count: u32, target: Option<Target>) {
        self.emit_inst(Inst { target, ..encode_plain_cf(self.isa, op, pop_count).into() }, true);
    }

    /// Starts a block. The next item to be emitted is the branch that skips it.
    fn open_block(&mut self, is_loop: bool) {
        self.blocks.push(Block {
            node_index: self.node_index,
            skip_index: self.items.len(),
            is_loop,
        });
    }

    /// Removes the innermost block for the keyword `found`. Fails if that block is of the other
    /// kind.
    fn close_block(
        &mut self,
        found: &'static str,
        is_loop: bool,
    ) -> Result<Block, LayoutErrorKind> {
        let expected = if is_loop { "loop" } else { "if" };
        let block = self.blocks.pop_if(|block| block.is_loop == is_loop);
        block.ok_or(LayoutErrorKind::UnmatchedBlock { found, expected })
    }

    fn emit_loop_exit(&mut self, keyword: &'static str, op: CfOp) -> Result<(), LayoutErrorKind> {
        self.loop_exits
            .last_mut()
            .ok_or(LayoutErrorKind::OutsideLoop(keyword))?
            .push(self.items.len());
        self.emit_plain_cf(op, 0, None);
        Ok(())
    }
}
