//! Checks the stack size and the stack errata at every reachable stack depth.

use super::{Checked, FindingCollector};
use crate::cfg::{ControlFlowGraph, Visit};
use crate::chip::{Chip, Traits};
use crate::finding::{Code, Finding};
use crate::isa::CfOp;
use crate::program::{ChipKnown, Convention, Program, Stage};
use crate::stack::{Frame, Needs, Rule, StackValidator, Verdict};

/// Validates the stack usage in `graph`. Adds the findings to `collector`; the `findings` and
/// `unsupported` fields of the result are empty.
pub(super) fn check_stack(
    program: &Program,
    graph: &ControlFlowGraph,
    rule: Option<Rule>,
    collector: &mut FindingCollector,
) -> Checked {
    let validator = StackValidator::new(program, rule);
    let iter_pushes = || graph.visits.iter().filter_map(|visit| Some((visit, visit.pushed_frame?)));
    let needed = iter_pushes()
        .map(|(visit, _)| validator.get_required_sizes(visit.get_peak_depth()))
        .fold(Needs::default(), Needs::max);
    let get_depth_key = |visit: &Visit| {
        (
            validator.get_safe_size(visit.get_peak_depth()),
            visit.get_peak_depth().mesa_sub_entries(validator.chip),
        )
    };
    // `max_by_key` returns the last maximum, so reversing selects the first of several equal
    // depths.
    let peak = iter_pushes().rev().max_by_key(|(visit, _)| get_depth_key(visit));
    let safe_size = peak.map_or(0, |(visit, _)| get_depth_key(visit).0);
    let deepest = peak.map_or_else(Vec::new, |(visit, frame)| {
        [graph.list_enclosing_frames(visit), vec![(visit.cf, frame)]].concat()
    });

    let mut size_verdict = Verdict::Safe;
    if validator.declared_size.is_some_and(|declared| declared < safe_size) {
        let help = format!(
            "declare STACK_SIZE {safe_size}, which the deepest path needs{}",
            format_chip_caveat(program)
        );
        for (visit, frame) in iter_pushes() {
            size_verdict = size_verdict.max(validator.validate_size(visit.get_peak_depth()));
            let finding = validator.check_size(visit.outer_depth, frame);
            collector.add_findings(
                finding
                    .map(|finding| link_deepest_frame(finding.at(visit.cf), &deepest).help(&help)),
            );
        }
    } else if !collector.has_error(Code::StackMismatch) && !has_mesa_minimum_size(program) {
        collector.add_findings(check_excess_size(&validator, graph, needed));
    }
    let mut verdict = size_verdict;
    for visit in graph.visits.iter().filter(|visit| may_trigger_erratum(&validator, visit)) {
        if let Some(finding) = validator.check_errata(visit.op, visit.outer_depth) {
            verdict = verdict.max(if finding.is_error() {
                Verdict::Violation
            } else {
                Verdict::Disputed
            });
            collector.add_finding(finding.at(visit.cf));
        }
    }
    let (findings, unsupported) = Default::default();
    Checked { needed, safe_size, deepest, size_verdict, verdict, findings, unsupported }
}

/// Returns whether the declared size is the minimum that Mesa's `r600_bytecode_build` sets for the
/// program's stage.
fn has_mesa_minimum_size(program: &Program) -> bool {
    program.convention == Convention::Mesa
        && program.stack_size == Some(1)
        && !matches!(program.likely_stage(), None | Some(Stage::Pixel | Stage::Compute))
}

/// Returns whether an erratum can affect `visit`. This test avoids formatting a message for most
/// instructions.
fn may_trigger_erratum(validator: &StackValidator, visit: &Visit) -> bool {
    match visit.op {
        CfOp::ALU_PUSH_BEFORE => validator.validate_push(visit.outer_depth) != Verdict::Safe,
        CfOp::ALU_ELSE_AFTER | CfOp::ALU_BREAK | CfOp::ALU_CONTINUE => {
            validator.chip.has(Traits::BOUNDARY_ERRATUM)
        }
        _ => false,
    }
}

/// Adds the last of `deepest_frames` to `finding` as a related instruction, unless `finding` is
/// already at that address.
fn link_deepest_frame(finding: Finding, deepest_frames: &[(u32, Frame)]) -> Finding {
    match deepest_frames.last() {
        Some(&(cf, _)) if finding.cf != Some(cf) => {
            finding.related(cf, "the stack is deepest here")
        }
        _ => finding,
    }
}

fn format_chip_caveat(program: &Program) -> String {
    match program.chip_known {
        ChipKnown::Exactly => String::new(),
        _ => format!(
            "; {} was assumed, and other {} chips differ, so specify the chip with --chip",
            program.chip,
            program.isa()
        ),
    }
}

/// Returns the finding for a declared size that exceeds the requirement of every rule on every
/// possible chip.
fn check_excess_size(
    validator: &StackValidator,
    graph: &ControlFlowGraph,
    required_sizes: Needs,
) -> Option<Finding> {
    let get_max_size = |sizes: Needs| match validator.rule {
        Some(rule) => sizes[rule],
        None => Rule::ALL.into_iter().map(|rule| sizes[rule]).max().unwrap_or(0),
    };
    let declared =
        validator.declared_size.filter(|&declared| declared > get_max_size(required_sizes))?;
    let is_required_on = |chip: &Chip| {
        let get_sizes =
            |visit: &Visit| Needs::of(chip, visit.get_peak_depth(), validator.program_has_push);
        graph.visits.iter().any(|visit| get_max_size(get_sizes(visit)) >= declared)
    };

    if validator.chip_known != ChipKnown::Exactly && validator.chip.isa.chips().any(is_required_on)
    {
        return None;
    }
    let (chip, required_size) = (validator.chip, get_max_size(required_sizes));
    let message = format!(
        "STACK_SIZE is {declared}, but no rule requires more than {required_size}; it limits each SIMD of {chip} to {} wavefronts",
        chip.stack_entries / declared
    );
    Some(
        Finding::warning(Code::StackWaste, message)
            .help(format!("declare STACK_SIZE {required_size}")),
    )
}
