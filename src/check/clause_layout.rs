//! Checks that the clauses are inside the program, do not overlap, and are separated only by padding.

use std::ops::Range;

use super::FindingCollector;
use super::clause::{Clause, is_alu_code};
use crate::cfg::{ControlFlowGraph, has_side_effects};
use crate::chip::{Isa, Traits};
use crate::finding::{Code, Finding};
use crate::isa::{CfInst, CfOp, Instruction};
use crate::program::{Convention, Program};

/// The word with which LLVM pads the space between functions.
const LLVM_PADDING: u64 = 0xbf80_0000_bf80_0000;

/// The length in words of the hash that the Wii U's compiler appends to every program.
const HASH_WORDS: usize = 2;

/// Checks the address range of every clause. Returns the distinct reachable clauses that have a
/// valid range, in CF order.
pub(super) fn check_clause_layout(
    program: &Program,
    graph: &ControlFlowGraph,
    collector: &mut FindingCollector,
) -> Vec<Clause> {
    let mut clauses: Vec<_> = (0..graph.insts.len())
        .filter_map(|cf| Clause::from_cf_instruction(&graph.insts, cf))
        .collect();
    clauses.sort_by_key(|clause| (clause.slots.start, clause.slots.end));
    let is_reachable = |clause: &&Clause| graph.is_reachable[clause.cf as usize];

    let mut valid_clauses = Vec::with_capacity(clauses.len());
    let mut furthest_clause: Option<&Clause> = None;
    for clause in clauses.iter().filter(is_reachable) {
        let range_finding = check_range(program, graph, clause);
        let has_valid_range = range_finding.is_none();
        match range_finding.or_else(|| check_overlap(furthest_clause?, clause)) {
            Some(finding) => collector.add_finding(finding.at(clause.cf)),
            None => valid_clauses.push(clause.clone()),
        }
        if has_valid_range && furthest_clause.is_none_or(|other| other.slots.end < clause.slots.end)
        {
            furthest_clause = Some(clause);
        }
    }
    // A misplaced clause also leaves a gap at its correct address, which would be a redundant
    // finding.
    if !collector.has_error(Code::ClauseLayout) {
        collector.add_findings(check_orphaned_first_clause(program, graph));
        // A subroutine that follows a clause is not a gap, so it is treated as a clause here.
        clauses.extend(graph.cf_ranges[1..].iter().map(|range| Clause {
            slots: range.clone(),
            cf: range.end as u32 - 1,
            op: CfOp::RETURN,
            locks: Default::default(),
            index_modes: Default::default(),
        }));
        clauses.sort_by_key(|clause| clause.slots.start);
        check_gaps(program, graph.cf_ranges[0].end, &clauses, collector);
    }

    valid_clauses.dedup_by(|later, earlier| Clause { cf: earlier.cf, ..later.clone() } == *earlier);
    valid_clauses.sort_by_key(|clause| clause.cf);
    valid_clauses
}

/// Returns the finding for a `clause` with an invalid address or length.
fn check_range(program: &Program, graph: &ControlFlowGraph, clause: &Clause) -> Option<Finding> {
    let Range { start, end } = clause.slots;
    let (isa, fetch_count) = (program.isa(), clause.slots.len() / 2);
    let description = if graph.overlaps_instructions(start..end) {
        "overlaps the CF instructions".to_owned()
    } else if end > program.words.len() {
        format!("extends past the end of the program, which has {} words", program.words.len())
    } else if clause.is_alu() {
        return None;
    } else if !start.is_multiple_of(2) {
        "contains fetches, so it must start at an even address".to_owned()
    } else if fetch_count > isa.max_fetch_clause() as usize {
        format!("contains {fetch_count} fetches, but {isa} allows {}", isa.max_fetch_clause())
    } else {
        return None;
    };
    Some(Finding::error(Code::ClauseLayout, format!("{} {description}", clause.format_location())))
}

/// Returns the finding for a `clause` that overlaps `earlier`, unless both are the same clause.
fn check_overlap(earlier: &Clause, clause: &Clause) -> Option<Finding> {
    let is_shared = earlier.slots == clause.slots && earlier.is_alu() == clause.is_alu();
    (clause.slots.start < earlier.slots.end && !is_shared).then(|| {
        let message =
            format!("{} overlaps {}", clause.format_location(), earlier.format_location());
        Finding::error(Code::ClauseLayout, message)
            .related(earlier.cf, "this instruction executes the other clause")
    })
}

/// Returns the finding for a first clause that no CF instruction executes, whose words were
/// therefore classified as CF instructions.
fn check_orphaned_first_clause(program: &Program, graph: &ControlFlowGraph) -> Option<Finding> {
    let cf_count = graph.cf_ranges[0].end;
    let last_reachable = graph.is_reachable[..cf_count].iter().rposition(|&reached| reached)?;
    let is_padding = |inst: CfInst| inst.word as u32 == 0 && !has_side_effects(inst);
    let mut non_padding = (last_reachable + 1..cf_count).filter(|&cf| !is_padding(graph.insts[cf]));
    let (first, last) = (non_padding.clone().next()?, non_padding.next_back()?);
    is_alu_code(program, first..last + 1).then(|| {
        let message = format!(
            "words {first} to {last} decode as an ALU clause, but no CF instruction executes them"
        );
        Finding::error(Code::UncoveredSlots, message).at(last_reachable as u32)
    })
}

/// Reports the non-padding words between and after `clauses`, which must be in address order.
fn check_gaps(
    program: &Program,
    cf_count: usize,
    clauses: &[Clause],
    collector: &mut FindingCollector,
) {
    let has_hash = program.convention == Convention::Gx2 || program.chip.has(Traits::VENDOR_SIZES);
    let end = program.words.len().saturating_sub(if has_hash { HASH_WORDS } else { 0 });
    let mut covered_end = cf_count;
    for (index, clause) in clauses.iter().enumerate() {
        covered_end = covered_end.max(clause.slots.end);
        let next = clauses.get(index + 1).map_or(end, |next| next.slots.start.min(end));
        let words = program.words.get(covered_end..next).unwrap_or_default();
        if let Some(last_offset) = words.iter().rposition(|&word| word != 0 && word != LLVM_PADDING)
        {
            let (gap, last_nonpadding) = (covered_end..next, covered_end + last_offset);
            let finding = build_gap_finding(program, clause, gap, last_nonpadding, next == end);
            collector.add_finding(finding.at(clause.cf));
        }
    }
}

/// Returns the finding for the gap `words` after `clause`. `last_nonpadding` is the address of its
/// last non-padding word, and `is_tail` is whether the gap ends the program.
fn build_gap_finding(
    program: &Program,
    clause: &Clause,
    words: Range<usize>,
    last_nonpadding: usize,
    is_tail: bool,
) -> Finding {
    let max_slots = CfInst::MAX_ALU_CLAUSE as usize;
    let wrapped_slots = (last_nonpadding + 1 - words.start).next_multiple_of(max_slots);
    let full_clause = clause.slots.start..words.start + wrapped_slots;
    // The only zero words that may end a clause are literals.
    if clause.is_alu()
        && full_clause.end <= words.end
        && full_clause.end - last_nonpadding <= 3
        && is_alu_code(program, full_clause.clone())
    {
        let message = format!(
            "this clause has {} slots, but COUNT holds at most {max_slots} and has wrapped to {}",
            full_clause.len(),
            clause.slots.len()
        );
        return Finding::error(Code::ClauseOverflow, message).help("split it into two clauses");
    }
    let continues_clause = match clause.is_alu() {
        true => is_alu_code(program, clause.slots.start..last_nonpadding + 1),
        false => program.fetches(words.clone()).all(|(_, inst)| inst.reserved_bits() == 0),
    };
    let message = match last_nonpadding - words.start {
        0 => format!("word {last_nonpadding}, after this clause, belongs to no clause"),
        _ => format!(
            "words {} to {last_nonpadding}, after this clause, belong to no clause",
            words.start
        ),
    };
    if is_tail
        && program.isa() == Isa::R700
        && words == (program.words.len() - HASH_WORDS..program.words.len())
    {
        Finding::warning(Code::UncoveredSlots, message).help(
            "Wii U programs end in a two-word hash: if this is a Wii U program, use --chip latte",
        )
    } else if continues_clause || !is_tail {
        Finding::error(Code::UncoveredSlots, message)
            .help("its COUNT is too small, or the CF instruction of the next clause is missing")
    } else {
        Finding::warning(Code::UncoveredSlots, message)
    }
}
