//! Converts a program to the representation of [`crate::layout`], which has no fixed addresses.

use std::ops::Range;

use super::FinalizeError;
use crate::finding::{Code, Finding};
use crate::isa::{CfInst, CfOp};
use crate::layout::{self, Clause, ClauseOrder, Inst, Node, Target};
use crate::program::{Convention, Program, Relocation};

/// A program as instructions that own their clauses and have symbolic targets.
pub(super) struct LiftedProgram<'a> {
    program: &'a Program,
    insts: Vec<Inst>,
    /// Whether each word belongs to a CF instruction or a clause. It ends at the last word that
    /// does.
    is_covered: Vec<bool>,
}

impl<'a> LiftedProgram<'a> {
    pub fn from_program(program: &'a Program) -> Result<Self, FinalizeError> {
        let mut control_flow: Vec<(u32, CfInst)> = program.control_flow().collect();
        let subroutines = control_flow.split_off(program.find_cf_ranges()[0].end);
        while control_flow.pop_if(|(_, padding)| padding.word == 0).is_some() {}
        control_flow.extend(subroutines);
        let mut relocations = program.relocations.clone();
        relocations.sort_by_key(|relocation| relocation.dword);

        let mut is_covered = vec![false; control_flow.last().map_or(0, |&(cf, _)| cf as usize + 1)];
        control_flow.iter().for_each(|&(cf, _)| is_covered[cf as usize] = true);
        let (mut insts, mut start_addresses) = (Vec::new(), Vec::new());
        let mut remaining = control_flow.iter().copied().peekable();
        while let Some((start, first)) = remaining.next() {
            let is_prefix = first.op() == Some(CfOp::ALU_EXTENDED);
            let prefixed = remaining.next_if(|(_, next)| is_prefix && next.clause().is_some());
            let (address, cf) = prefixed.unwrap_or((start, first));
            let mut inst = Inst { prefix: prefixed.map(|_| first), ..cf.into() };
            if let Some(slots) = cf.clause() {
                let Some(clause) = lift_clause(program, &relocations, slots.clone()) else {
                    let message = "the clause extends past the end of the program";
                    let finding = Finding::error(Code::ClauseLayout, message).at(address);
                    return Err(FinalizeError::InvalidStructure(vec![finding]));
                };
                inst.clause = Some(clause);
                is_covered.resize(is_covered.len().max(slots.end), false);
                is_covered[slots].fill(true);
            }
            insts.push(inst);
            start_addresses.push(start);
        }
        for (inst, start) in insts.iter_mut().zip(&start_addresses) {
            inst.target = inst.cf.target().and_then(|target| match target == start + 1 {
                true => Some(Target::Next),
                false => start_addresses.binary_search(&target).ok().map(Target::Node),
            });
        }
        Ok(Self { program, insts, is_covered })
    }

    /// Returns the instructions as nodes that the passes may rewrite.
    pub fn to_rewritable_nodes(&self) -> Vec<Node> {
        self.insts.iter().cloned().map(Node::Rewritable).collect()
    }

    /// Returns the words of the unmodified instructions when their clauses are in `order`.
    pub fn link_in_order(&self, order: ClauseOrder) -> Option<Vec<u64>> {
        let nodes: Vec<Node> = self.insts.iter().cloned().map(Node::Raw).collect();
        let options = layout::Options { order, ..layout::Options::default() };
        Some(layout::lay_out(self.program.chip, &nodes, &options).ok()?.words)
    }

    /// Returns the clause order that reproduces the program's words. If several do, the order of
    /// the program's convention has priority.
    pub fn detect_order(&self) -> Option<ClauseOrder> {
        let mut orders = ClauseOrder::ALL;
        orders.rotate_left(match self.program.convention {
            Convention::Llvm => 0,
            Convention::Mesa => 1,
            Convention::Gx2 | Convention::Amd => 2,
        });
        let body = &self.program.words[..self.is_covered.len()];
        orders
            .into_iter()
            .find(|&order| self.link_in_order(order).is_some_and(|words| words == body))
    }

    /// Returns the words after the last clause.
    pub fn get_trailing_words(&self) -> &[u64] {
        &self.program.words[self.is_covered.len()..]
    }

    /// Returns an error if a nonzero word or a relocation is outside every clause, since it could
    /// not be moved with one.
    pub fn require_full_coverage(&self) -> Result<(), FinalizeError> {
        let Program { words, relocations, .. } = self.program;
        let nonzero_slots = (0..self.is_covered.len()).filter(|&slot| words[slot] != 0);
        let relocated_slots = relocations.iter().map(|relocation| relocation.dword / 2);
        let uncovered_slot = nonzero_slots
            .chain(relocated_slots)
            .find(|&slot| self.is_covered.get(slot) != Some(&true));
        uncovered_slot.map_or(Ok(()), |slot| {
            let message = format!("word {slot} belongs to no clause, so it cannot be relocated");
            Err(FinalizeError::InvalidStructure(vec![
                Finding::error(Code::UncoveredSlots, message).in_slot(slot),
            ]))
        })
    }
}

/// Returns the clause in `slots` with its relocations, or `None` if `slots` is out of bounds.
/// `relocations` must be sorted by offset.
fn lift_clause(
    program: &Program,
    relocations: &[Relocation],
    slots: Range<usize>,
) -> Option<Clause> {
    let words = program.words.get(slots.clone())?;
    let [first, last] = [slots.start, slots.end]
        .map(|slot| relocations.partition_point(|relocation| relocation.dword < 2 * slot));
    let rebase = |relocation: &Relocation| Relocation {
        dword: relocation.dword - 2 * slots.start,
        ..relocation.clone()
    };
    let relocations = relocations[first..last].iter().map(rebase).collect();
    Some(Clause { words: words.to_vec(), address: None, relocations })
}
