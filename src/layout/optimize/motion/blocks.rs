//! Divides a kernel into basic blocks whose instructions can be replaced.

use std::ops::Range;

use super::super::Idioms;
use super::liveness::{Accesses, Liveness, decode_inst};
use super::schedule::{Graph, iter_schedules};
use crate::dataflow::LocationSet;
use crate::isa::{CfFlags, CfOp};
use crate::layout::ir::{Inst, Item};

/// The number of CF instructions after which a block ends, which bounds the time to schedule it.
const MAX_BLOCK_LENGTH: usize = 32;

/// The time that a wavefront spends in some instructions, apart from its accesses to memory.
#[derive(Clone, Copy)]
pub struct Cost {
    pub cf_count: usize,
    pub group_count: usize,
}

impl Cost {
    pub fn from_insts(insts: &[Inst]) -> Self {
        let group_count = insts.iter().map(|inst| inst.iter_groups().count()).sum();
        Self { cf_count: insts.len(), group_count }
    }

    pub fn is_within(self, limit: Self) -> bool {
        self.cf_count <= limit.cf_count && self.group_count <= limit.group_count
    }
}

/// Clauses and stores that execute on the same lanes. Only the last may change the masks.
#[derive(Clone)]
pub struct Block {
    /// The items that the block replaces. An empty block precedes every other item.
    pub range: Range<usize>,
    pub insts: Vec<Inst>,
    pub live_out: LocationSet,
}

impl Block {
    /// Iterates over schedules of the block and `appended`, which executes before the block's mask
    /// update. The first clause of a schedule leaves `protected` intact, if it can be renamed to.
    pub fn iter_schedules(
        &self,
        appended: &[Inst],
        protected: LocationSet,
        gpr_count: u32,
    ) -> impl Iterator<Item = Vec<Inst>> + use<> {
        let graph = Graph::from_insts(self.insts.iter().chain(appended), self.live_out);
        graph.into_iter().flat_map(move |graph| iter_schedules(graph, protected, gpr_count))
    }

    /// Iterates over the ways to divide the block into an ALU clause that lanes with the live
    /// registers `protected` may also execute, and a remainder with fewer CF instructions.
    pub fn iter_head_splits(
        &self,
        protected: LocationSet,
        gpr_count: u32,
    ) -> impl Iterator<Item = (Inst, Self)> {
        let schedules = self.iter_schedules(&[], protected, gpr_count).chain([self.insts.clone()]);
        schedules.filter(|insts| insts.len() <= self.insts.len()).filter_map(move |insts| {
            let (head, remainder) = insts.split_first()?;
            let is_speculable = head.has_op(CfOp::ALU)
                && decode_inst(head)?.iter().flatten().all(|operation| operation.effect.is_none())
                && Accesses::from_inst(head)?.writes.is_disjoint(protected);
            is_speculable.then(|| {
                (
                    head.clone(),
                    Self { range: self.range.clone(), insts: remainder.to_vec(), ..*self },
                )
            })
        })
    }

    pub fn get_live_in(&self) -> LocationSet {
        self.insts.iter().rfold(self.live_out, |live, inst| {
            Accesses::from_inst(inst)
                .expect("a block has only known instructions")
                .get_live_in(live)
        })
    }
}

pub struct Kernel {
    pub blocks: Vec<Block>,
    /// The liveness of the original items. Moving a clause changes it only in the `live_out` of the
    /// blocks that receive it.
    pub liveness: Liveness,
    pub gpr_count: u32,
}

impl Kernel {
    /// Returns `None` unless `items` are a kernel whose register accesses are all known.
    pub fn from_items(items: &[Item], idioms: Idioms) -> Option<Self> {
        let (gpr_count, liveness) = (idioms.kernel_gpr_count?, Liveness::from_items(items)?);
        let (mut blocks, mut start) = (Vec::new(), 0);
        let mut add_block = |range: Range<usize>| {
            let live_out = match range.is_empty() {
                true => liveness.live_in[range.end],
                false => liveness.get_live_out(range.end - 1),
            };
            let insts = items[range.clone()].iter().map(|item| item.inst.clone()).collect();
            blocks.push(Block { range, insts, live_out });
        };
        for (index, item) in items.iter().enumerate() {
            if index > start && (item.is_branch_target || index - start == MAX_BLOCK_LENGTH) {
                add_block(std::mem::replace(&mut start, index)..index);
            }
            if !is_movable(&item.inst) {
                add_block(std::mem::replace(&mut start, index + 1)..index);
            } else if item.inst.updates_exec_mask() || item.inst.get_pop_count() > 0 {
                add_block(std::mem::replace(&mut start, index + 1)..index + 1);
            }
        }
        Some(Self { blocks, liveness, gpr_count })
    }

    /// Returns `items`, from which the kernel was built, with the instructions of its blocks.
    pub fn into_items(self, items: &[Item]) -> Vec<Item> {
        let (mut result, mut next_index) = (Vec::with_capacity(items.len()), 0);
        for Block { range, insts, .. } in self.blocks {
            result.extend_from_slice(&items[next_index..range.start]);
            result.extend(insts.into_iter().map(|inst| items[range.start].create_successor(inst)));
            next_index = range.end;
        }
        result.extend_from_slice(&items[next_index..]);
        result
    }
}

fn is_movable(inst: &Inst) -> bool {
    use CfOp::{ALU_BREAK, ALU_CONTINUE, ALU_PUSH_BEFORE, NOP};
    match inst.cf.op() {
        _ if inst.clause.as_ref().is_some_and(|clause| !clause.relocations.is_empty()) => false,
        Some(ALU_PUSH_BEFORE | ALU_BREAK | ALU_CONTINUE) => inst.updates_exec_mask(),
        op => op != Some(NOP) && !inst.cf.is(CfFlags::BRANCH) && !inst.cf.ends_program(),
    }
}
