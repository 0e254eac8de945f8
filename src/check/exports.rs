//! Checks the exports and vertices that a shader must produce before it ends.

use super::FindingCollector;
use crate::cfg::{ControlFlowGraph, Visit};
use crate::chip::Isa;
use crate::exec::format_export_name;
use crate::finding::{Code, Finding};
use crate::isa::cf::export::{self, PARAMETER, PIXEL, POSITION, TYPE_NAMES};
use crate::isa::{CfFlags, CfInst, CfOp, Instruction};
use crate::program::{Program, Stage};

const EXPORT_HELP: &str = "make the last export of each type an EXPORT_DONE, outside every branch";

pub(super) fn check_exports(
    program: &Program,
    graph: &ControlFlowGraph,
    collector: &mut FindingCollector,
) {
    let exports: Vec<_> =
        graph.iter_reachable().filter(|(_, inst)| inst.is(CfFlags::EXPORT)).collect();
    collector
        .add_findings(exports.iter().filter_map(|&(cf, inst)| Some(check_target(inst)?.at(cf))));
    check_export_order(graph, collector);
    let Some((end, _)) = graph.iter_reachable().filter(|(_, inst)| inst.ends_program()).last()
    else {
        return;
    };
    let required_type = match program.likely_stage() {
        Some(Stage::Pixel) => PIXEL,
        Some(Stage::Geometry) if program.feeds_later_stage() => {
            return collector
                .add_findings(check_emit(program, graph).map(|finding| finding.at(end)));
        }
        _ if program.feeds_later_stage() => return,
        // The copy shader of a geometry shader has the same stage, and exports like a vertex shader.
        Some(Stage::Vertex | Stage::Geometry | Stage::Tessellation) => POSITION,
        _ => return,
    };
    let has_type =
        |export_type| exports.iter().any(|(_, inst)| inst.get(export::TYPE) == export_type);
    for (export_type, type_name) in (0..).zip(TYPE_NAMES) {
        let is_done = |inst: CfInst| {
            inst.op() == Some(CfOp::EXPORT_DONE) && inst.get(export::TYPE) == export_type
        };
        let done_exports: Vec<_> = exports.iter().filter(|&&(_, inst)| is_done(inst)).collect();
        let message = format!("the shader ends without an EXPORT_DONE of type {type_name}");
        let finding = match done_exports[..] {
            [] if has_type(export_type) => {
                Finding::error(Code::MissingExport, message).help(EXPORT_HELP)
            }
            [] if required_type == POSITION && export_type == POSITION && has_type(PARAMETER) => {
                Finding::warning(Code::MissingExport, message).help(
                    "this caused an RV635 to hang under Mesa, which now adds an export with every element masked",
                )
            }
            [] if export_type == required_type => {
                Finding::error(Code::MissingExport, message).help(EXPORT_HELP)
            }
            // A copy shader exports only the vertices of the stream that is rasterised.
            [&(cf, _)] if program.likely_stage() != Some(Stage::Geometry) => {
                collector.add_findings(
                    check_skipped_export(graph, cf, type_name).map(|finding| finding.at(end)),
                );
                continue;
            }
            _ => continue,
        };
        collector.add_finding(finding.at(end));
    }
}

/// Returns the finding for an export to a target that does not exist.
fn check_target(inst: CfInst) -> Option<Finding> {
    let (export_type, first_base) = (inst.get(export::TYPE), inst.get(export::ARRAY_BASE));
    let mut bases = first_base..=first_base + inst.get(export::BURST_COUNT);
    let base = bases.find(|&base| format_export_name(inst.isa(), export_type, base).is_none())?;
    let message = format!("an export of type {export_type} has no target with ARRAY_BASE {base}");
    Some(Finding::error(Code::Undefined, message))
}

/// Reports each export that follows the `EXPORT_DONE` of its type with no branch between them.
fn check_export_order(graph: &ControlFlowGraph, collector: &mut FindingCollector) {
    let mut done_cf_by_type = [None; 4];
    for (cf, inst) in graph.iter_reachable() {
        if inst.is(CfFlags::EXPORT) {
            let type_done_cf = &mut done_cf_by_type[inst.get(export::TYPE) as usize];
            if let Some(done_cf) = *type_done_cf {
                let message = "this export follows the EXPORT_DONE of its type";
                let finding = Finding::error(Code::MissingExport, message).help(EXPORT_HELP);
                collector.add_finding(
                    finding.at(cf).related(done_cf, "this must be the last of its type"),
                );
            } else if inst.op() == Some(CfOp::EXPORT_DONE) {
                *type_done_cf = Some(cf);
            }
        }
        if inst.is(CfFlags::BRANCH) || inst.ends_or_returns() {
            done_cf_by_type = [None; 4];
        }
    }
}

/// Returns the finding for a branch over the only `EXPORT_DONE` of a type, which is at `done_cf`.
fn check_skipped_export(
    graph: &ControlFlowGraph,
    done_cf: u32,
    type_name: &str,
) -> Option<Finding> {
    let mut earlier = graph.iter_reachable().take_while(|&(cf, _)| cf < done_cf);
    let (branch, _) = earlier.find(|(_, inst)| {
        let skips =
            matches!(inst.op(), Some(CfOp::JUMP | CfOp::ELSE)) || inst.is(CfFlags::LOOP_START);
        skips && inst.target().is_some_and(|target| target > done_cf)
    })?;
    let message = format!("the shader can end without an EXPORT_DONE of type {type_name}");
    let finding = Finding::warning(Code::MissingExport, message).help(EXPORT_HELP);
    Some(finding.related(branch, format!("this can branch over the EXPORT_DONE at CF {done_cf}")))
}

/// Returns the finding for an R600 geometry shader that can end without an emit or a cut.
fn check_emit(program: &Program, graph: &ControlFlowGraph) -> Option<Finding> {
    use CfOp::{CUT_VERTEX, EMIT_CUT_VERTEX, EMIT_VERTEX};
    let always_emits = |visit: &Visit| {
        matches!(visit.op, EMIT_VERTEX | EMIT_CUT_VERTEX | CUT_VERTEX)
            && visit.outer_depth == Default::default()
    };
    // A vertex shader that feeds a geometry shader can have this stage too.
    let fetches_vertices = graph.visits.iter().any(|visit| visit.op == CfOp::CALL_FS);
    (program.isa() == Isa::R600 && !fetches_vertices && !graph.visits.iter().any(always_emits)).then(|| {
        let message = "on R600, a geometry shader must execute an emit or a cut, and this shader has none outside its branches";
        Finding::warning(Code::Erratum, message).help("start it with CUT_VERTEX, as Mesa does")
    })
}
