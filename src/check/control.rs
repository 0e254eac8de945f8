//! Checks each reachable CF instruction, and reports unreachable ones.

use super::{FindingCollector, check_gpr_declared, errata};
use crate::cfg::{ControlFlowGraph, Visit, has_side_effects};
use crate::chip::Isa;
use crate::finding::{Code, Finding};
use crate::isa::cf::{END_OF_PROGRAM, export, plain};
use crate::isa::{CfFlags, CfFormat, CfInst, CfOp, Instruction};
use crate::program::{Program, Stage};

pub(super) fn check_cf_instructions(
    program: &Program,
    graph: &ControlFlowGraph,
    collector: &mut FindingCollector,
) {
    for (cf, inst) in graph.iter_reachable() {
        let next = graph.insts.get(cf as usize + 1).copied();
        let findings = [
            check_encoding(inst),
            check_restrictions(program, inst, next),
            check_ignored_fields(inst),
            check_jump_to_jump(graph, inst),
            check_end_erratum(inst),
            errata::check_memory_export(program, inst),
            check_early_end(graph, cf as usize),
            check_export_gprs(program, inst),
        ];
        collector.add_findings(findings.into_iter().flatten().map(|finding| finding.at(cf)));
    }
    collector.add_findings(graph.visits.iter().filter_map(check_reactivation));
    let is_end = |visit: &Visit| graph.insts[visit.cf as usize].ends_or_returns();
    if !graph.visits.iter().any(is_end) && !collector.has_error(Code::MissingEnd) {
        let last_reachable = graph.is_reachable.iter().rposition(|&reached| reached).unwrap_or(0);
        collector.add_finding(
            Finding::error(Code::MissingEnd, "no path ends the program").at(last_reachable as u32),
        );
    }
    check_unreachable(graph, collector);
}

/// Returns the finding for an undefined opcode or RAT operation, or for reserved bits that are set.
fn check_encoding(inst: CfInst) -> Option<Finding> {
    let isa = inst.isa();
    let Some(op) = inst.op() else {
        let other_isa_hint = Isa::ALL.into_iter().rev().find_map(|other_isa| {
            let has_same_format = (other_isa >= Isa::Evergreen) == (isa >= Isa::Evergreen);
            let op = CfInst::decode(other_isa, inst.word).op().filter(|_| has_same_format)?;
            Some(format!("; on {other_isa} it would be {op}"))
        });
        let message = format!("{isa} has no such CF opcode{}", other_isa_hint.unwrap_or_default());
        return Some(Finding::error(Code::ReservedEncoding, message));
    };
    if op.is(CfFlags::RAT) && inst.rat_op().is_none() {
        let message = format!("{isa} has no RAT operation {}", inst.get(export::RAT_INST));
        return Some(Finding::error(Code::ReservedEncoding, message));
    }
    // LLVM also sets Evergreen's `END_OF_PROGRAM` bit on the last export on Cayman.
    let tolerated_bits =
        if op.is(CfFlags::EXPORT) { END_OF_PROGRAM.mask(Isa::Evergreen) } else { 0 };
    let reserved_bits = inst.reserved_bits() & !tolerated_bits;
    (reserved_bits != 0).then(|| {
        Finding::warning(
            Code::ReservedEncoding,
            format!("{op} has the reserved bits {reserved_bits:#x} set"),
        )
    })
}

/// Returns the finding for a field value, stage or `next` instruction that the manuals forbid for
/// `inst`.
fn check_restrictions(program: &Program, inst: CfInst, next: Option<CfInst>) -> Option<Finding> {
    let op = inst.op()?;
    let requires_active_condition = op.is(CfFlags::FETCH_CLAUSE)
        || matches!(op, CfOp::EMIT_VERTEX | CfOp::EMIT_CUT_VERTEX | CfOp::CUT_VERTEX | CfOp::KILL);
    let requirement = match op {
        CfOp::ALU_EXTENDED if !next.is_some_and(|next| next.is(CfFlags::ALU_CLAUSE)) => {
            "must be followed by an ALU clause"
        }
        CfOp::CALL | CfOp::CALL_FS if inst.has(plain::POP_COUNT) => "must have a POP_COUNT of 0",
        CfOp::CALL_FS if matches!(program.stage, Some(Stage::Pixel | Stage::Fetch)) => {
            "is valid only in vertex shaders"
        }
        CfOp::KILL if program.stage.is_some_and(|stage| stage != Stage::Pixel) => {
            "is valid only in pixel shaders"
        }
        CfOp::POP_WQM if inst.get(plain::POP_COUNT) != 1 => "must have a POP_COUNT of 1",
        _ if requires_active_condition && inst.has(plain::COND) => "must use the condition ACTIVE",
        _ if inst.whole_quad_mode() && inst.valid_pixel_mode() => {
            "cannot be in both whole-quad and valid-pixel mode"
        }
        _ => return None,
    };
    Some(Finding::error(Code::Undefined, format!("{op} {requirement}")))
}

/// Returns the finding for a reactivation inside a frame that forbids it.
fn check_reactivation(visit: &Visit) -> Option<Finding> {
    let is_forbidden = match visit.op {
        CfOp::REACTIVATE | CfOp::REACTIVATE_WQM => visit.outer_depth.entries() > 0,
        CfOp::ALU_REACTIVATE_BEFORE => visit.outer_depth.loops > 0,
        _ => false,
    };
    is_forbidden.then(|| {
        let message = format!("{} is not allowed inside a loop or whole-quad push", visit.op);
        Finding::error(Code::Undefined, message).at(visit.cf)
    })
}

/// Returns the finding for a nonzero pop count or address that the opcode of `inst` ignores.
fn check_ignored_fields(inst: CfInst) -> Option<Finding> {
    let op = inst.op().filter(|_| inst.format() == CfFormat::Plain)?;
    let may_pop = op.is(CfFlags::BRANCH) && op != CfOp::KILL;
    let uses_address = op.is(CfFlags::BRANCH | CfFlags::FETCH_CLAUSE)
        || matches!(op, CfOp::WAIT_ACK | CfOp::CALL_FS);
    let fields = [(plain::POP_COUNT, may_pop), (plain::ADDR, uses_address)];
    let (field, _) = fields.into_iter().find(|&(field, is_used)| !is_used && inst.has(field))?;
    let message = format!("{op} has {} {}, which it ignores", field.name, inst.get(field));
    Some(Finding::warning(Code::Suspicious, message))
}

/// Returns the finding for a `JUMP` that targets another `JUMP`, where an if-else would have its
/// `ELSE`.
fn check_jump_to_jump(graph: &ControlFlowGraph, inst: CfInst) -> Option<Finding> {
    let is_plain_jump = |inst: &CfInst| inst.op() == Some(CfOp::JUMP) && !inst.has(plain::COND);
    let target = inst.target().filter(|_| is_plain_jump(&inst) && !inst.has(plain::POP_COUNT))?;
    graph.insts.get(target as usize).is_some_and(is_plain_jump).then(|| {
        Finding::warning(Code::Suspicious, "JUMP targets another JUMP, which is then always taken")
            .related(target, "this may have been intended as ELSE")
    })
}

fn check_end_erratum(inst: CfInst) -> Option<Finding> {
    let op = inst.op().filter(|op| matches!(op, CfOp::POP | CfOp::LOOP_END | CfOp::CALL_FS))?;
    inst.ends_program().then(|| {
        Finding::warning(Code::EndErratum, format!("END_OF_PROGRAM on {op} can hang the chip"))
            .help("move the bit to a NOP after it")
    })
}

/// Returns the finding for an export or memory write that reads an undeclared GPR.
fn check_export_gprs(program: &Program, inst: CfInst) -> Option<Finding> {
    let (reads_data, reads_index) = match inst.format() {
        CfFormat::Export => (export::SWIZZLE.iter().any(|&select| inst.get(select) < 4), false),
        CfFormat::Memory | CfFormat::Rat => {
            (inst.has(export::COMP_MASK), inst.get(export::TYPE) & 1 != 0)
        }
        _ => return None,
    };
    let last_data_gpr =
        reads_data.then(|| inst.get(export::RW_GPR) + inst.get(export::BURST_COUNT));
    let index_gpr = reads_index.then(|| inst.get(export::INDEX_GPR));
    check_gpr_declared(program, last_data_gpr.max(index_gpr)?)
}

/// Returns the finding for a program end at `cf` that is followed by side effects and a second end.
fn check_early_end(graph: &ControlFlowGraph, cf: usize) -> Option<Finding> {
    let inst = graph.insts[cf];
    // The code after a `POP` or `LOOP_END` is reachable through the branch that skips the block,
    // but all lanes must execute it.
    let ends_block = matches!(inst.op(), Some(CfOp::POP | CfOp::LOOP_END));
    if !inst.ends_program() || *graph.is_reachable.get(cf + 1)? && !ends_block {
        return None;
    }
    let following = &graph.insts[cf + 1..];
    // A subroutine reaches its `RETURN` before any program end.
    let end_offset = following.iter().position(|inst| inst.ends_or_returns())?;
    let side_effect_offset = following[..=end_offset]
        .iter()
        .position(|&inst| has_side_effects(inst))
        .filter(|_| following[end_offset].ends_program())?;
    let side_effect_cf = (cf + 1 + side_effect_offset) as u32;
    let message = format!("the program ends here, before CF {side_effect_cf}");
    Some(
        Finding::error(Code::EarlyEnd, message)
            .related(side_effect_cf, "this instruction is skipped"),
    )
}

/// Reports each range of unreachable instructions that has side effects, unless an early end has
/// been reported for it.
fn check_unreachable(graph: &ControlFlowGraph, collector: &mut FindingCollector) {
    let mut end = 0;
    for range in graph.is_reachable.chunk_by(|left, right| left == right) {
        let start = end;
        end += range.len();
        if !range[0]
            && check_early_end(graph, start - 1).is_none()
            && let Some(side_effect_cf) = (start..end).find(|&cf| has_side_effects(graph.insts[cf]))
        {
            collector.add_finding(
                Finding::warning(Code::Unreachable, "no path reaches this instruction")
                    .at(side_effect_cf as u32),
            );
        }
    }
}
