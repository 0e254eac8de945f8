//! The intermediate representation: CF instructions that own their clauses and have symbolic
//! targets.

use crate::chip::Isa;
use crate::isa::{AluInst, CfFlags, CfInst, CfOp, Group, Groups, Instruction, cf};
use crate::program::Relocation;

/// The ALU clause opcodes, indexed by the number of frames that they pop.
pub(super) const ALU_OPS_BY_POP_COUNT: [CfOp; 3] =
    [CfOp::ALU, CfOp::ALU_POP_AFTER, CfOp::ALU_POP2_AFTER];

/// An instruction, a structured control-flow marker or a placement directive.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// An instruction that the passes preserve, except that [`Node::EndIf`] and [`Node::End`] may
    /// be folded into it.
    Raw(Inst),
    /// An instruction that may be split, joined, folded or merged.
    Rewritable(Inst),
    /// Starts a conditional block for the lanes that this ALU clause leaves active.
    If(Inst),
    /// Switches to the other lanes of the innermost conditional block.
    Else,
    /// Ends the innermost conditional block.
    EndIf,
    /// Starts a loop with this `LOOP_START*`.
    Loop(CfInst),
    /// Ends the innermost loop.
    EndLoop,
    /// Removes the active lanes from the innermost loop.
    Break,
    /// Suspends the active lanes until the next iteration of the innermost loop.
    Continue,
    /// Ends the program with the instruction or bit that the ISA requires.
    End,
    /// Moves the next instruction to this higher CF address. Clauses may occupy the gap.
    Origin(u32),
    /// Words that belong to no instruction.
    Data {
        /// The address of the first word.
        address: usize,
        /// The contents.
        words: Vec<u64>,
    },
}

/// A CF instruction whose target and clause address have not been assigned.
#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    /// The encoded instruction. Linking replaces only the fields that `target` and `clause`
    /// determine.
    pub cf: CfInst,
    /// The `ALU_EXTENDED` that directly precedes the instruction.
    pub prefix: Option<CfInst>,
    /// The branch target.
    pub target: Option<Target>,
    /// The clause that the instruction executes.
    pub clause: Option<Clause>,
}

/// A symbolic branch target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The instruction after the branch.
    Next,
    /// The first instruction at or after the node with this index.
    Node(usize),
}

/// The contents of an ALU or fetch clause.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clause {
    /// The instructions and literals.
    pub words: Vec<u64>,
    /// The fixed address, if any. Clauses without one are placed after all clauses that have one.
    pub address: Option<usize>,
    /// The relocated literals, with offsets relative to the start of the clause.
    pub relocations: Vec<Relocation>,
}

impl From<CfInst> for Inst {
    fn from(cf: CfInst) -> Self {
        Self { cf, prefix: None, target: None, clause: None }
    }
}

impl Inst {
    /// Creates an instruction in which `cf` executes a clause that consists of `words`.
    pub fn with_clause(cf: CfInst, words: Vec<u64>) -> Self {
        Self { clause: Some(Clause { words, ..Clause::default() }), ..cf.into() }
    }

    /// Creates an instruction in which `cf` branches to `target`.
    pub fn with_target(cf: CfInst, target: Target) -> Self {
        Self { target: Some(target), ..cf.into() }
    }

    pub(super) fn has_op(&self, op: CfOp) -> bool {
        self.cf.op() == Some(op)
    }

    pub(super) fn set_op(&mut self, op: CfOp) {
        self.cf = self.cf.with_op(op).expect("every ISA has the opcodes that layout writes");
    }

    /// Returns the groups of the instruction's ALU clause. Other instructions have none.
    pub(super) fn iter_groups(&self) -> Groups<'_> {
        let clause = self.clause.as_ref().filter(|_| self.cf.is(CfFlags::ALU_CLAUSE));
        Groups::new(self.cf.isa(), 0, clause.map_or(&[], |clause| &clause.words))
    }

    /// Returns whether the instruction executes an ALU clause that updates the execute mask.
    pub(super) fn updates_exec_mask(&self) -> bool {
        self.iter_groups().flat_map(Group::insts).any(AluInst::updates_mask)
    }

    /// Returns whether the instruction is an unconditional `op` that targets the next address and
    /// has no other effect.
    pub(super) fn is_plain_op(&self, op: CfOp) -> bool {
        self.target == Some(Target::Next) && self.is_unconditional(op)
    }

    /// Returns whether the instruction is an `op` without a condition, a mode or `END_OF_PROGRAM`.
    pub(super) fn is_unconditional(&self, op: CfOp) -> bool {
        use cf::plain::{ADDR, POP_COUNT};
        let other_fields = self.cf.with(ADDR, 0).with(POP_COUNT, 0).with(cf::BARRIER, 0);
        Some(other_fields) == CfInst::new(self.cf.isa(), op)
    }

    /// Returns whether the instruction only ends the program.
    pub(super) fn is_end_marker(&self) -> bool {
        self.has_op(CfOp::END) || self.has_op(CfOp::NOP) && self.cf.ends_program()
    }

    /// Returns the number of frames that an ALU clause pops, or `None` if it has another stack effect.
    pub(super) fn get_folded_pop_count(&self) -> Option<usize> {
        ALU_OPS_BY_POP_COUNT.iter().position(|&op| self.has_op(op))
    }

    /// Returns the number of frames that the instruction pops, always or when it jumps.
    pub(super) fn get_pop_count(&self) -> u32 {
        match self.cf.op() {
            Some(op)
                if op.is(CfFlags::LOOP_START)
                    || matches!(op, CfOp::JUMP | CfOp::ELSE | CfOp::POP) =>
            {
                self.cf.get(cf::plain::POP_COUNT)
            }
            _ => self.get_folded_pop_count().unwrap_or(0) as u32,
        }
    }

    /// Sets the result of [`Self::get_pop_count`], which is at most 2 for an ALU clause.
    pub(super) fn set_pop_count(&mut self, pop_count: u32) {
        match self.cf.is(CfFlags::ALU_CLAUSE) {
            true => self.set_op(ALU_OPS_BY_POP_COUNT[pop_count as usize]),
            false => self.cf = self.cf.with(cf::plain::POP_COUNT, pop_count),
        }
    }

    /// Sets `BARRIER` if it is set in `removed`, an instruction that was merged into this one.
    pub(super) fn inherit_barrier(&mut self, removed: &Self) {
        self.cf = self.cf.with(cf::BARRIER, self.cf.get(cf::BARRIER) | removed.cf.get(cf::BARRIER));
    }
}

/// Encodes `op` as compilers emit it: with `BARRIER` and `pop_count`, and every other field zero.
pub(super) fn encode_plain_cf(isa: Isa, op: CfOp, pop_count: u32) -> CfInst {
    let inst = CfInst::new(isa, op).expect("every ISA has the opcodes that layout writes");
    inst.with(cf::BARRIER, 1).with(cf::plain::POP_COUNT, pop_count)
}

/// An instruction with the state that the passes need. The passes keep items sorted by node index.
#[derive(Clone, Debug)]
pub(super) struct Item {
    pub inst: Inst,
    /// The index of the node from which the instruction was lowered.
    pub node_index: usize,
    /// Whether a pass may change its opcode or merge it into an adjacent item.
    pub is_rewritable: bool,
    /// Whether a branch targets it, which prevents merging it into the preceding item.
    pub is_branch_target: bool,
}

impl Item {
    /// Creates an item for `inst` that directly follows this one and has the same node.
    pub fn create_successor(&self, inst: Inst) -> Self {
        Self { inst, is_branch_target: false, ..*self }
    }

    /// Returns the target of a branch to the first item of this item's node.
    pub fn to_target(&self) -> Target {
        Target::Node(self.node_index)
    }
}

/// Updates [`Item::is_branch_target`] in all of `items`.
pub(super) fn mark_branch_targets(items: &mut [Item]) {
    items.iter_mut().for_each(|item| item.is_branch_target = false);
    for index in 0..items.len() {
        // `Target::Next` is relative to its branch, so it does not prevent merging.
        if let Some(Target::Node(node_index)) = items[index].inst.target
            && let target_index = find_first_item(items, node_index)
            && let Some(target) = items.get_mut(target_index)
        {
            target.is_branch_target = true;
        }
    }
}

/// Returns the index of the item that `items[index]` branches to.
pub(super) fn resolve_target(items: &[Item], index: usize) -> Option<usize> {
    Some(match items[index].inst.target? {
        Target::Next => index + 1,
        Target::Node(node_index) => find_first_item(items, node_index),
    })
}

/// Returns the index of the first item that was lowered from node `node_index` or a later node.
pub(super) fn find_first_item(items: &[Item], node_index: usize) -> usize {
    items.partition_point(|item| item.node_index < node_index)
}
