//! Checks the instructions that only the geometry and tessellation stages may execute, and those that
//! these stages must not.

use super::FindingCollector;
use super::clause::Clause;
use crate::cfg::ControlFlowGraph;
use crate::finding::{Code, Finding};
use crate::graphics::STREAM_COUNT;
use crate::isa::{CfFlags, CfInst, CfOp, FetchOp};
use crate::program::{HardwareStage, Program, Stage};

pub(super) fn check_stage_rules(
    program: &Program,
    graph: &ControlFlowGraph,
    clauses: &[Clause],
    collector: &mut FindingCollector,
) {
    let emits_vertices = graph.iter_reachable().any(|(_, inst)| inst.is_emit_or_cut());
    for (cf, inst) in graph.iter_reachable() {
        if let Some((op, requirement)) =
            inst.op().zip(find_violation(program, inst, emits_vertices))
        {
            collector
                .add_finding(Finding::error(Code::Undefined, format!("{op} {requirement}")).at(cf));
        }
    }
    let mut has_factor_write = false;
    for clause in clauses {
        for (slot, _) in
            clause.iter_fetches(program).filter(|(_, inst)| inst.op() == Some(FetchOp::TF_WRITE))
        {
            has_factor_write = true;
            if !can_be_stage(program, Stage::Tessellation, Some(HardwareStage::Hull)) {
                let finding =
                    Finding::error(Code::Undefined, "TF_WRITE is valid only in hull shaders");
                collector.add_finding(finding.at(clause.cf).in_slot(slot));
            }
        }
    }
    if program.shader.hardware_stage == Some(HardwareStage::Hull) && !has_factor_write {
        let finding = Finding::error(Code::MissingExport, "the hull shader has no TF_WRITE");
        collector.add_finding(finding.at(0).help("write every tessellation factor of each patch"));
    }
}

/// Returns whether nothing that `program` declares contradicts `stage` and `hardware_stage`.
fn can_be_stage(program: &Program, stage: Stage, hardware_stage: Option<HardwareStage>) -> bool {
    program.stage.is_none_or(|declared| declared == stage)
        && program.shader.hardware_stage.is_none_or(|declared| Some(declared) == hardware_stage)
}

/// Returns the rule that `inst` violates in `program`.
fn find_violation(program: &Program, inst: CfInst, emits_vertices: bool) -> Option<&'static str> {
    let hardware_stage = program.shader.hardware_stage;
    let precedes_last_stage =
        emits_vertices || hardware_stage.is_some_and(|stage| stage != HardwareStage::Copy);
    let is_geometry_only = inst.is_emit_or_cut() || inst.get_ring_index() > Some(0);
    Some(match inst.op()? {
        _ if is_geometry_only && !can_be_stage(program, Stage::Geometry, None) => {
            "is valid only in geometry shaders"
        }
        _ if inst.is_emit_or_cut() && inst.get_emitted_stream() as usize >= STREAM_COUNT => {
            "must select a stream from 0 to 3 in COUNT"
        }
        CfOp::MEM_RING if hardware_stage.is_some_and(|stage| stage != HardwareStage::Export) => {
            "is not valid in a local, hull or copy shader, which has no ring"
        }
        op if op.is(CfFlags::EXPORT | CfFlags::STREAM) && precedes_last_stage => {
            "is not valid in a stage that a tessellation, geometry or copy shader follows"
        }
        op if op.is(CfFlags::STREAM)
            && matches!(program.stage, Some(Stage::Pixel | Stage::Compute)) =>
        {
            "is valid only in the last stage before the rasteriser"
        }
        CfOp::CALL_FS
            if emits_vertices
                || matches!(hardware_stage, Some(HardwareStage::Hull | HardwareStage::Copy)) =>
        {
            "is valid only in vertex shaders"
        }
        _ => return None,
    })
}
