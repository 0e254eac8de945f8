//! A clause of the program under check, with the state that its CF instruction sets up.

use std::ops::Range;

use crate::isa::cf::KcacheLock;
use crate::isa::cf::clause::INDEX_MODES;
use crate::isa::{AluInst, CfFlags, CfInst, CfOp, FetchInst, Instruction};
use crate::program::Program;

/// A clause and the CF instruction that executes it.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Clause {
    pub slots: Range<usize>,
    pub cf: u32,
    pub op: CfOp,
    /// The four constant-cache sets of an ALU clause.
    pub locks: [KcacheLock; 4],
    /// The `KCACHE_BANK_INDEX_MODE` of each set.
    pub index_modes: [u32; 4],
}

impl Clause {
    /// Returns the clause that `insts[cf]` executes, if it has one.
    pub fn from_cf_instruction(insts: &[CfInst], cf: usize) -> Option<Self> {
        let prefix = insts[..cf].last().filter(|inst| inst.op() == Some(CfOp::ALU_EXTENDED));
        let ([lock0, lock1], [lock2, lock3]) =
            (insts[cf].locks(), prefix.map(|inst| inst.locks()).unwrap_or_default());
        Some(Self {
            slots: insts[cf].clause()?,
            cf: cf as u32,
            op: insts[cf].op()?,
            locks: [lock0, lock1, lock2, lock3],
            index_modes: std::array::from_fn(|set| {
                prefix.map_or(0, |inst| inst.get(INDEX_MODES[set]))
            }),
        })
    }

    /// Returns the clause's ALU instructions with their addresses. A fetch clause has none.
    pub fn iter_alu(&self, program: &Program) -> impl Iterator<Item = (usize, AluInst)> {
        let groups = program.groups(if self.is_alu() { self.slots.clone() } else { 0..0 });
        groups.flat_map(|group| (group.address..).zip(group.insts()))
    }

    /// Returns the clause's fetch instructions with their addresses. An ALU clause has none.
    pub fn iter_fetches(&self, program: &Program) -> impl Iterator<Item = (usize, FetchInst)> {
        program.fetches(if self.is_alu() { 0..0 } else { self.slots.clone() })
    }

    pub fn is_alu(&self) -> bool {
        self.op.is(CfFlags::ALU_CLAUSE)
    }

    /// Formats the clause's address range for a message.
    pub fn format_location(&self) -> String {
        format!("the clause in words {} to {}", self.slots.start, self.slots.end - 1)
    }
}

/// Returns whether the words in `slots` decode as complete ALU groups of known opcodes.
pub(super) fn is_alu_code(program: &Program, slots: Range<usize>) -> bool {
    let mut groups = program.groups(slots);
    groups.all(|group| group.is_closed() && group.insts().all(|inst| inst.op().is_some()))
}
