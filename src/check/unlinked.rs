//! Detects a function that LLVM emitted without laying out its clauses.

use super::clause::is_alu_code;
use crate::finding::{Code, Finding};
use crate::isa::{CfFlags, CfInst};
use crate::program::Program;

/// Returns the finding for a function whose return LLVM has dropped. In such a function each ALU
/// clause directly follows its CF instruction, whose `ADDR` is a counter that increases across all
/// functions of the module.
pub(crate) fn detect_unlinked_program(program: &Program) -> Option<Finding> {
    let get_inline_clause = |cf: u32| {
        let declared = program.cf(cf).filter(|inst| inst.is(CfFlags::ALU_CLAUSE))?.clause()?;
        let slots = cf as usize + 1..cf as usize + 1 + declared.len();
        let is_inline = slots.end <= program.words.len() && is_alu_code(program, slots.clone());
        is_inline.then_some((declared.start, slots.end))
    };
    let (first_cf, _) = program.control_flow().find(|(_, inst)| inst.is(CfFlags::ALU_CLAUSE))?;
    let (counter, end) = get_inline_clause(first_cf)?;
    // CF instructions can decode as a short ALU clause, so a plausible `ADDR` requires more
    // evidence.
    let has_successor = || {
        let mut later_clauses =
            (end..program.words.len()).filter_map(|cf| get_inline_clause(cf as u32));
        // The clauses that LLVM has merged leave gaps in the numbering.
        const MAX_GAP: usize = 64;
        later_clauses.any(|(address, _)| (counter + 1..=counter + MAX_GAP).contains(&address))
    };
    let is_well_formed = || {
        let has_valid_clause = |inst: CfInst| {
            inst.clause().is_none_or(|slots| {
                slots.end <= program.words.len()
                    && (!inst.is(CfFlags::ALU_CLAUSE) || is_alu_code(program, slots))
            })
        };
        program.control_flow().any(|(_, inst)| inst.ends_or_returns())
            && program.control_flow().all(|(_, inst)| inst.op().is_some() && has_valid_clause(inst))
    };
    // The low 53 bits are zero in a `NOP` or `END` that only ends a program, but not in ALU code.
    let has_plain_end = || {
        let mut insts = program.control_flow();
        insts.any(|(_, inst)| inst.ends_or_returns() && inst.word.trailing_zeros() >= 53)
    };
    let is_last = end == program.words.len() && !has_plain_end();
    let message = "the program was never laid out: it has no end, and control falls through from here into this clause's own words";
    let help = "LLVM does this when a kernel's last operation is a barrier or a write to local memory; in assembly, add END_OF_PROGRAM";
    (counter == 0 || is_last || !is_well_formed() && has_successor())
        .then(|| Finding::error(Code::MissingEnd, message).help(help).at(first_cf))
}
