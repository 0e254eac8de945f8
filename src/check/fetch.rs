//! Checks the instructions of a fetch clause.

use super::clause::Clause;
use super::{FindingCollector, check_gpr_declared, errata};
use crate::chip::Isa;
use crate::finding::{Code, Finding};
use crate::isa::fetch::{self, memory_read, texture};
use crate::isa::{CfOp, FetchFormat, FetchInst, FetchOp, Instruction, MASKED};
use crate::program::Program;

pub(super) fn check_fetch_clause(
    program: &Program,
    clause: &Clause,
    collector: &mut FindingCollector,
) {
    // For each GPR, the mask of the channels that earlier fetches of the clause write.
    let mut written_channels = [0u8; 128];
    let mut earlier_ops = Vec::new();
    for (slot, inst) in clause.iter_fetches(program) {
        let mut add_finding =
            |finding: Finding| collector.add_finding(finding.at(clause.cf).in_slot(slot));
        let Some(op) = inst.op() else {
            add_finding(Finding::error(
                Code::ReservedEncoding,
                format!("{} has no such fetch opcode", inst.isa()),
            ));
            continue;
        };
        check_clause_type(program.isa(), clause.op, op).map(&mut add_finding);
        check_read_flags(op, inst).map(&mut add_finding);
        errata::check_burst_read(program, inst).map(&mut add_finding);
        check_sampler_state(op, &earlier_ops).map(&mut add_finding);
        earlier_ops.push(op);
        let (source_gpr, read_channels) = (inst.get(fetch::SRC_GPR), get_read_channels(inst));
        if read_channels != 0 {
            check_gpr_declared(program, source_gpr).map(&mut add_finding);
        }
        if written_channels[source_gpr as usize] & read_channels != 0 && !inst.has(fetch::SRC_REL) {
            let message = format!(
                "{op} reads its address from R{source_gpr}, which an earlier fetch of this clause writes"
            );
            add_finding(
                Finding::warning(Code::Hazard, message).help("start a new clause before it"),
            );
        }
        if !inst.has(fetch::DST_REL) {
            written_channels[inst.get(fetch::DST_GPR) as usize] |= get_written_channels(inst);
        }
    }
}

/// Returns the finding for a memory read without a bit that the manuals require.
fn check_read_flags(op: FetchOp, inst: FetchInst) -> Option<Finding> {
    let needs_mega_fetch = op.format() == FetchFormat::MemoryRead && inst.isa() == Isa::R700;
    let requirements = [
        (memory_read::MEGA_FETCH, needs_mega_fetch, "without which an RV770 hung under Mesa"),
        // Scratch memory contains only values that the same invocation has written.
        (memory_read::UNCACHED, op == FetchOp::READ_SCRATCH, "to read what this program wrote"),
    ];
    let missing: Vec<_> = requirements
        .into_iter()
        .filter(|&(field, is_required, _)| is_required && !inst.has(field))
        .map(|(field, _, reason)| format!("{}, {reason}", field.name))
        .collect();
    (!missing.is_empty()).then(|| {
        Finding::warning(Code::Undefined, format!("{op} needs {}", missing.join(", and ")))
    })
}

/// Returns the finding for a sample whose gradients or offsets are not among `earlier_ops`, the
/// preceding instructions of its clause.
fn check_sampler_state(op: FetchOp, earlier_ops: &[FetchOp]) -> Option<Finding> {
    use FetchOp::*;
    let required: &[_] = match op {
        GATHER4_O | GATHER4_C_O => &[SET_TEXTURE_OFFSETS],
        _ if earlier_ops.contains(&KEEP_GRADIENTS) => &[],
        SAMPLE_G | SAMPLE_G_L | SAMPLE_G_LB | SAMPLE_G_LZ | SAMPLE_C_G | SAMPLE_C_G_L
        | SAMPLE_C_G_LB | SAMPLE_C_G_LZ => &[SET_GRADIENTS_H, SET_GRADIENTS_V],
        _ => &[],
    };
    let missing = required.iter().find(|setter| !earlier_ops.contains(setter))?;
    let message =
        format!("{op} has no {missing} before it in this clause; Mesa keeps them together");
    Some(Finding::warning(Code::ClauseState, message))
}

/// Returns the finding for a fetch `op` that a clause with the opcode `clause_op` cannot execute.
fn check_clause_type(isa: Isa, clause_op: CfOp, op: FetchOp) -> Option<Finding> {
    let is_texture_clause = matches!(clause_op, CfOp::TEX | CfOp::TEX_ACK);
    let is_forbidden = match op.format() {
        FetchFormat::Vertex if is_texture_clause && isa == Isa::R600 => {
            let message =
                format!("{op} is in a TEX clause; R600 has VTX_TC for fetching through that cache");
            return Some(Finding::warning(Code::Undefined, message));
        }
        FetchFormat::DataShare => isa >= Isa::Evergreen && clause_op != CfOp::GDS,
        FetchFormat::Texture => !is_texture_clause,
        FetchFormat::Vertex | FetchFormat::MemoryRead => clause_op == CfOp::GDS,
    };
    is_forbidden.then(|| {
        Finding::error(Code::Undefined, format!("a {clause_op} clause cannot execute {op}"))
    })
}

/// Returns the mask of the `SRC_GPR` channels that `inst` reads.
pub(super) fn get_read_channels(inst: FetchInst) -> u8 {
    match inst.format() {
        FetchFormat::Texture => {
            texture::SRC_SWIZZLE.iter().fold(0, |mask, &select| mask | 1 << inst.get(select)) & 0xf
        }
        FetchFormat::DataShare => 0,
        FetchFormat::MemoryRead if !inst.has(memory_read::INDEXED) => 0,
        _ if inst.op() == Some(FetchOp::GET_BUFFER_RESINFO) => 0,
        _ => 1 << inst.get(fetch::SRC_SEL_X),
    }
}

/// Returns the mask of the `DST_GPR` channels that `inst` writes.
pub(super) fn get_written_channels(inst: FetchInst) -> u8 {
    use FetchOp::*;
    match inst.op() {
        Some(
            SEMFETCH | SET_GRADIENTS_H | SET_GRADIENTS_V | SET_TEXTURE_OFFSETS | SET_CUBEMAP_INDEX,
        ) => 0,
        _ if inst.format() == FetchFormat::DataShare => 0,
        _ => (0..)
            .zip(fetch::DST_SWIZZLE)
            .map(|(chan, &select)| u8::from(inst.get(select) != MASKED) << chan)
            .sum(),
    }
}
