//! Finds the registers that a lane may still read, along the paths of that single lane.

use super::super::nesting::Nesting;
use crate::dataflow::{LocationSet, OperationGroup, decode_operations};
use crate::isa::alu::MaskOp;
use crate::isa::{AluInst, CfFlags, CfOp, Group};
use crate::layout::ir::{Inst, Item};
use crate::stack::Frame;

/// The registers that some instructions read before they write them, and those that they write.
#[derive(Clone, Copy, Default)]
pub struct Accesses {
    reads: LocationSet,
    pub writes: LocationSet,
}

impl Accesses {
    pub fn from_inst(inst: &Inst) -> Option<Self> {
        let mut accesses = Self::default();
        for group in decode_inst(inst)? {
            let reads: LocationSet = group.iter().flat_map(|op| op.iter_reads()).collect();
            let outputs = group.iter().flat_map(|operation| &operation.outputs);
            accesses.reads = accesses.reads | reads.subtract(accesses.writes);
            accesses.writes = accesses.writes | outputs.flat_map(|out| out.destination).collect();
        }
        Some(accesses)
    }

    /// Returns the registers that are live before the instructions, if `live_out` are after them.
    pub fn get_live_in(self, live_out: LocationSet) -> LocationSet {
        self.reads | live_out.subtract(self.writes)
    }
}

pub fn decode_inst(inst: &Inst) -> Option<Vec<OperationGroup>> {
    let words = inst.clause.as_ref().map_or(&[][..], |clause| &clause.words);
    decode_operations(inst.cf, words).filter(|_| inst.prefix.is_none())
}

/// The items that a lane can execute next.
#[derive(Clone, Copy, Default)]
pub struct Successors {
    falls_through: bool,
    /// The item at which the lane continues if it does not fall through.
    pub resume_index: Option<usize>,
}

pub struct Liveness {
    pub successors: Vec<Successors>,
    /// The live registers before each item, and at the end of the kernel.
    pub live_in: Vec<LocationSet>,
}

impl Liveness {
    /// Returns `None` if the accesses or the successors of an item are unknown.
    pub fn from_items(items: &[Item]) -> Option<Self> {
        let nesting = Nesting::from_items(items)?;
        let accesses = items.iter().map(|item| Accesses::from_inst(&item.inst));
        let accesses: Vec<Accesses> = accesses.collect::<Option<_>>()?;
        let successors = (0..items.len()).map(|index| find_successors(items, &nesting, index));
        let mut liveness = Self {
            successors: successors.collect::<Option<_>>()?,
            live_in: vec![LocationSet::default(); items.len() + 1],
        };
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for index in (0..items.len()).rev() {
                let live_in = accesses[index].get_live_in(liveness.get_live_out(index));
                is_changed |= std::mem::replace(&mut liveness.live_in[index], live_in) != live_in;
            }
        }
        Some(liveness)
    }

    pub fn get_live_out(&self, index: usize) -> LocationSet {
        match self.successors[index].falls_through {
            true => self.live_in[index + 1] | self.get_live_on_resume(index),
            false => self.get_live_on_resume(index),
        }
    }

    /// Returns the live registers of a lane that does not fall through item `index`.
    pub fn get_live_on_resume(&self, index: usize) -> LocationSet {
        self.successors[index].resume_index.map(|index| self.live_in[index]).unwrap_or_default()
    }
}

fn find_successors(items: &[Item], nesting: &Nesting, index: usize) -> Option<Successors> {
    use CfOp::*;
    let (inst, op) = (&items[index].inst, items[index].inst.cf.op()?);
    if inst.cf.ends_program() {
        return Some(Successors::default());
    }
    let opens_block = op == ALU_PUSH_BEFORE || op.is(CfFlags::LOOP_START);
    let position = (index + usize::from(opens_block)).min(items.len() - 1);
    let mut blocks = nesting.iter_enclosing(position).map(|block| &nesting.blocks[block]);
    let innermost = blocks.clone().next();
    let innermost_loop = blocks.find(|block| block.frame == Frame::Loop);
    let mask_op = inst.iter_groups().flat_map(Group::insts).find_map(AluInst::get_mask_op);
    let resume_index = match (op, mask_op) {
        (LOOP_END, _) => Some(innermost_loop?.start + 1),
        _ if op.is(CfFlags::LOOP_START) => Some(innermost_loop?.end + 1),
        _ if op.is(CfFlags::BRANCH) && !inst.is_unconditional(op) => return None,
        (ALU_ELSE_AFTER, _) | (ALU_POP_AFTER | ALU_POP2_AFTER, Some(_)) => return None,
        (LOOP_BREAK | ALU_BREAK, _) | (_, Some(MaskOp::Break)) => Some(innermost_loop?.end + 1),
        (LOOP_CONTINUE | ALU_CONTINUE, _) | (_, Some(MaskOp::Continue)) => {
            Some(innermost_loop?.end)
        }
        (ELSE, _) => Some(innermost?.end + 1),
        (_, Some(_)) => innermost.map(|block| match block.frame {
            Frame::Loop => block.end,
            _ => block.else_index.filter(|&else_index| else_index > index).unwrap_or(block.end) + 1,
        }),
        _ => None,
    };
    Some(Successors {
        falls_through: !matches!(op, ELSE | LOOP_BREAK | LOOP_CONTINUE),
        resume_index,
    })
}
