//! Checks the state outside a clause that its operands depend on: the uniform mode and the CF
//! indices.

use super::FindingCollector;
use super::clause::Clause;
use crate::cfg::ControlFlowGraph;
use crate::chip::Isa;
use crate::finding::{Code, Finding};
use crate::isa::alu::Operand;
use crate::isa::cf::{export, wave_sync};
use crate::isa::fetch::{texture, vertex};
use crate::isa::{CfFlags, CfOp, FetchFormat, Instruction};
use crate::program::{Convention, Program, Stage, UniformMode};

/// Returns the finding for a Wii U program that reads uniforms in both modes, or in a mode other
/// than the one that its header declares.
pub(super) fn check_uniform_mode(program: &Program, clauses: &[Clause]) -> Option<Finding> {
    if program.convention != Convention::Gx2 {
        return None;
    }
    let find_read = |is_match: fn(Operand) -> bool| {
        clauses.iter().find_map(|clause| {
            let mut insts = clause.iter_alu(program);
            let (slot, _) =
                insts.find(|(_, inst)| inst.sources().any(|source| is_match(source.operand)))?;
            Some((clause.cf, slot))
        })
    };
    let register_read = find_read(|operand| matches!(operand, Operand::Cfile(_)));
    let block_read = find_read(|operand| matches!(operand, Operand::Kcache { .. }));
    let ((cf, slot), declared, used) = match (
        register_read,
        block_read,
        program.shader.uniform_mode,
    ) {
        (Some((cf, slot)), Some((block_cf, _)), _) => {
            let message = "the program reads both uniform registers and uniform blocks, but a draw has one uniform mode, and the other kind reads as zero";
            let finding = Finding::error(Code::UniformMode, message).at(cf).in_slot(slot);
            return Some(finding.related(block_cf, "this clause reads a uniform block"));
        }
        (Some(read), None, Some(mode @ UniformMode::Blocks)) => {
            (read, mode, UniformMode::Registers)
        }
        (None, Some(read), Some(mode @ UniformMode::Registers)) => {
            (read, mode, UniformMode::Blocks)
        }
        _ => return None,
    };
    let message = format!(
        "the header's mode is uniform {declared}, but the code reads uniform {used}, which are zero in that mode"
    );
    let finding = Finding::warning(Code::UniformMode, message).at(cf).in_slot(slot);
    Some(finding.help(
        "correct the header's mode, so that GX2SetShaderMode receives the mode that the code uses",
    ))
}

/// Reports each use of a CF index that no instruction of the program sets.
pub(super) fn check_cf_indices(
    program: &Program,
    graph: &ControlFlowGraph,
    clauses: &[Clause],
    collector: &mut FindingCollector,
) {
    // A fetch shader can use the CF indices that its caller sets.
    if program.isa() < Isa::Evergreen || program.stage == Some(Stage::Fetch) {
        return;
    }
    // Pairs of a CF address and an index mode.
    let mut uses = Vec::new();
    let mut is_set = [false; 2];
    for clause in clauses {
        uses.extend(clause.index_modes.map(|mode| (clause.cf, mode)));
        for (_, inst) in clause.iter_fetches(program) {
            let fields: &[_] = match inst.format() {
                FetchFormat::Vertex => &[vertex::BUFFER_INDEX_MODE],
                FetchFormat::Texture => {
                    &[texture::RESOURCE_INDEX_MODE, texture::SAMPLER_INDEX_MODE]
                }
                FetchFormat::MemoryRead | FetchFormat::DataShare => &[],
            };
            uses.extend(fields.iter().map(|&field| (clause.cf, inst.get(field))));
        }
        for index in clause.iter_alu(program).filter_map(|(_, inst)| inst.get_written_cf_index()) {
            is_set[index] = true;
        }
    }
    let rat_writes = graph.iter_reachable().filter(|(_, inst)| inst.is(CfFlags::RAT));
    uses.extend(rat_writes.map(|(cf, inst)| (cf, inst.get(export::RAT_INDEX_MODE))));
    let wave_syncs =
        graph.iter_reachable().filter(|(_, inst)| inst.op() == Some(CfOp::GLOBAL_WAVE_SYNC));
    for (cf, inst) in wave_syncs {
        uses.extend(
            [wave_sync::VAL_INDEX_MODE, wave_sync::RSRC_INDEX_MODE]
                .map(|field| (cf, inst.get(field))),
        );
    }
    for (cf, mode) in uses {
        if matches!(mode, 1 | 2) && !is_set[mode as usize - 1] {
            let message =
                format!("CF_IDX{} is used as an index, but no instruction sets it", mode - 1);
            collector.add_finding(Finding::warning(Code::Undefined, message).at(cf));
        }
    }
}
