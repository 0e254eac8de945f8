//! Separates a program's CF instructions from its clauses.

use std::collections::VecDeque;
use std::ops::Range;

use super::Program;
use crate::isa::cf::plain;
use crate::isa::{CfInst, CfOp, Instruction};

#[derive(Clone, Copy, PartialEq, Eq)]
enum WordKind {
    Unknown,
    CfInstruction,
    Clause,
}

impl Program {
    /// Returns the CF instructions with their addresses, in address order. They are every word
    /// before the first clause, whether reachable or not, and each subroutine after a clause that a
    /// `CALL` targets.
    pub fn control_flow(&self) -> impl Iterator<Item = (u32, CfInst)> + Clone + '_ {
        let addresses = self.find_cf_ranges().into_iter().flatten();
        addresses.map(|address| (address as u32, self.decode_cf(address)))
    }

    /// Returns the addresses of [`Self::control_flow`] as ascending, non-adjacent ranges. The first
    /// range starts at 0.
    pub(crate) fn find_cf_ranges(&self) -> Vec<Range<usize>> {
        let (mut first_clause, mut has_call, mut address) = (self.words.len(), false, 0);
        while address < first_clause {
            let inst = self.decode_cf(address);
            if let Some(clause) = inst.clause().filter(|clause| clause.start > address) {
                first_clause = first_clause.min(clause.start);
            }
            has_call |= inst.op() == Some(CfOp::CALL);
            address += 1;
        }
        let kinds = if has_call { self.classify_words() } else { Vec::new() };
        // A subroutine's clause may precede both the subroutine and every other clause.
        let traced_clause = kinds.iter().position(|&kind| kind == WordKind::Clause);
        let first_clause = first_clause.min(traced_clause.unwrap_or(usize::MAX));

        let mut ranges = Vec::from([Range { start: 0, end: first_clause }]);
        let subroutine_addresses = (first_clause..kinds.len())
            .filter(|&address| kinds[address] == WordKind::CfInstruction);
        for address in subroutine_addresses {
            match ranges.last_mut() {
                Some(last) if last.end == address => last.end += 1,
                _ => ranges.push(address..address + 1),
            }
        }
        ranges
    }

    /// Classifies each word by tracing the main routine and every routine that it calls.
    fn classify_words(&self) -> Vec<WordKind> {
        let mut kinds = vec![WordKind::Unknown; self.words.len()];
        let mut entry_points = VecDeque::from([0]);
        while let Some(entry) = entry_points.pop_front() {
            let mut last_target = entry;
            for address in entry.. {
                let Some(kind @ WordKind::Unknown) = kinds.get_mut(address) else { break };
                *kind = WordKind::CfInstruction;
                let inst = self.decode_cf(address);
                let clause = inst.clause().and_then(|slots| kinds.get_mut(slots));
                for kind in clause.into_iter().flatten().filter(|kind| **kind == WordKind::Unknown)
                {
                    *kind = WordKind::Clause;
                }
                match (inst.op(), inst.target()) {
                    (Some(CfOp::CALL), Some(target)) => entry_points.push_back(target as usize),
                    (_, Some(target)) => last_target = last_target.max(target as usize),
                    _ => {}
                }
                let is_return = inst.op() == Some(CfOp::RETURN) && !inst.has(plain::COND);
                if (is_return || inst.ends_program()) && last_target <= address {
                    break;
                }
            }
        }
        kinds
    }

    fn decode_cf(&self, address: usize) -> CfInst {
        CfInst::decode(self.isa(), self.words[address])
    }
}
