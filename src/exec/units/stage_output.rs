//! The instructions with which a shader passes its results to a geometry or tessellation stage.
//!
//! Each result is stored as an export. The pipeline moves it to the memory of the next stage.

use super::export::store_export;
use crate::exec::export_target::ExportTarget;
use crate::exec::registers::VReg;
use crate::exec::state::{Halt, StreamProgress, Wavefront, Worker};
use crate::finding::{Code, Finding};
use crate::graphics::{MAX_EMITTED_VERTICES, STREAM_COUNT};
use crate::isa::cf::{export, plain};
use crate::isa::fetch::data_share;
use crate::isa::{CfInst, CfOp, FetchInst, Instruction, MASKED};
use crate::lane_mask::LaneMask;

/// The selects of the constants 0.0 and 1.0.
const SELECT_ZERO: u32 = 4;
const SELECT_ONE: u32 = 5;
/// The size of the tessellation factors of one wavefront's patches: six words for each lane.
const TESS_FACTOR_BYTES: u32 = 6 * 4 * 64;

/// Executes a `MEM_RING` instruction.
pub fn execute_ring_write(
    worker: &mut Worker,
    wavefront: &Wavefront,
    inst: CfInst,
    lanes: LaneMask,
) -> Result<(), Halt> {
    let stream = inst.get_ring_index().unwrap_or(0);
    let (element_words, is_indexed) =
        (inst.get(export::ELEM_SIZE) + 1, inst.get(export::TYPE) & 1 != 0);
    let index_register = VReg::from_gpr(inst.get(export::INDEX_GPR), 0);
    let indices = if is_indexed { &wavefront.registers[index_register] } else { &[0; 64] };
    let item_size = worker.setup.stage.get_ring_item_size(stream);
    for (index, lanes) in lanes.partition_by_value(indices) {
        for burst_index in 0..=inst.get(export::BURST_COUNT) {
            let first_word = (index.saturating_add(burst_index).saturating_mul(element_words))
                .saturating_add(inst.get(export::ARRAY_BASE));
            if index > inst.get(export::ARRAY_SIZE) || first_word >= item_size {
                // A driver gives no memory to a stream that nothing consumes.
                if item_size > 0 {
                    report_ring_overrun(worker, wavefront, lanes, [first_word, item_size]);
                }
                continue;
            }
            let gpr = inst.get(export::RW_GPR) + burst_index;
            let gpr = wavefront.resolve_gpr(gpr, inst.has(export::RW_REL));
            // An unaligned element spans two targets.
            for offset in (first_word & !3..first_word + 4).step_by(4) {
                let selects =
                    [0, 1, 2, 3].map(|word| match (offset + word).wrapping_sub(first_word) {
                        channel @ 0..4 if inst.get(export::COMP_MASK) >> channel & 1 != 0 => {
                            channel
                        }
                        _ => MASKED,
                    });
                if selects != [MASKED; 4] {
                    let target = ExportTarget::Ring { stream, offset };
                    store_export(worker, wavefront, target, gpr, selects, lanes)?;
                }
            }
        }
    }
    Ok(())
}

/// OpenGL lets a geometry shader emit more vertices than it declares, so this is only a warning.
#[cold]
fn report_ring_overrun(
    worker: &mut Worker,
    wavefront: &Wavefront,
    lanes: LaneMask,
    [word_offset, item_size]: [u32; 2],
) {
    worker.diagnostics.report_finding(wavefront, Code::OutOfBounds, lanes, |code| {
        let lane = lanes.get_first_lane();
        let message = format!(
            "lane {lane} writes word {word_offset} of a ring, beyond ARRAY_SIZE or its item of {item_size} words"
        );
        Finding::warning(code, message).help("check the number of emitted vertices; such a write is discarded")
    });
}

/// Executes `EMIT_VERTEX`, `CUT_VERTEX` or `EMIT_CUT_VERTEX`.
pub fn execute_emit(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    inst: CfInst,
    lanes: LaneMask,
) -> Result<(), Halt> {
    let stream = inst.get_emitted_stream();
    if stream as usize >= STREAM_COUNT {
        worker.diagnostics.report_undefined(wavefront, lanes, || {
            format!("COUNT selects stream {}, which does not exist", inst.get(plain::COUNT))
        });
        return Ok(());
    }
    let initial = StreamProgress { vertex_counts: [0; 64], open_strips: LaneMask::NONE };
    wavefront.streams.resize(STREAM_COUNT, initial);
    let mut progress = wavefront.streams[stream as usize];
    if inst.op() != Some(CfOp::CUT_VERTEX) {
        let groups = lanes.partition_by_value(&progress.vertex_counts);
        for (index, lanes) in groups.filter(|&(index, _)| index < MAX_EMITTED_VERTICES) {
            let target = ExportTarget::EmittedVertex { stream, index };
            for (select, mask) in
                [(SELECT_ZERO, progress.open_strips), (SELECT_ONE, !progress.open_strips)]
            {
                store_export(
                    worker,
                    wavefront,
                    target,
                    0,
                    [select, MASKED, MASKED, MASKED],
                    lanes & mask,
                )?;
            }
        }
        for lane in lanes.iter() {
            progress.vertex_counts[lane] = progress.vertex_counts[lane].saturating_add(1);
        }
    }
    progress.open_strips = match inst.op() {
        Some(CfOp::EMIT_VERTEX) => progress.open_strips | lanes,
        _ => progress.open_strips & !lanes,
    };
    wavefront.streams[stream as usize] = progress;
    Ok(())
}

/// Executes `TF_WRITE`, the instruction at word address `slot`.
pub fn execute_factor_write(
    worker: &mut Worker,
    wavefront: &Wavefront,
    inst: FetchInst,
    slot: usize,
    lanes: LaneMask,
) -> Result<(), Halt> {
    let gpr =
        wavefront.resolve_gpr(inst.get(data_share::SRC_GPR), inst.has(data_share::SRC_REL_MODE));
    let addresses = wavefront.registers.select_channel(gpr, inst.get(data_share::SRC_SEL_X));
    for (address, lanes) in lanes.partition_by_value(addresses) {
        if address < TESS_FACTOR_BYTES {
            let selects = [inst.get(data_share::SRC_SEL_Y), MASKED, MASKED, MASKED];
            store_export(
                worker,
                wavefront,
                ExportTarget::TessFactor(address / 4),
                gpr,
                selects,
                lanes,
            )?;
            continue;
        }
        worker.diagnostics.report_finding(wavefront, Code::OutOfBounds, lanes, |code| {
            let lane = lanes.get_first_lane();
            let message = format!(
                "lane {lane} writes a tessellation factor to byte {address}, beyond those of its wavefront's patches"
            );
            Finding::error(code, message).in_slot(slot)
        });
    }
    Ok(())
}
