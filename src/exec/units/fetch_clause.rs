//! Executes a fetch clause, and dispatches each instruction to its unit.

use fearless_simd::Simd;

use super::gds::execute_gds_op;
use super::sanitize::check_fetch;
use super::scatter::execute_scatter_read;
use super::scratch::execute_scratch_read;
use super::stage_output::execute_factor_write;
use super::texture::{execute_buffer_size_query, execute_texture_fetch};
use super::vertex_fetch::{decode_dynamic_fetch, execute_vertex_fetch, try_scalar_fetch};
use crate::exec::ir::Fetch;
use crate::exec::state::{Halt, Wavefront, Worker};
use crate::exec::support::MissingFeature;
use crate::finding::{Code, Finding};
use crate::isa::FetchOp;
use crate::lane_mask::LaneMask;

#[inline(never)]
pub fn execute_fetch_clause<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    fetches: &[Fetch],
    lanes: LaneMask,
) -> Result<(), Halt> {
    for fetch in fetches.iter().filter(|_| !lanes.is_empty()) {
        if wavefront.shadow.is_some() {
            check_fetch(simd, worker, wavefront, fetch, lanes);
        }
        simd.vectorize(
            #[inline(always)]
            || execute_fetch(simd, worker, wavefront, fetch, lanes),
        )?;
    }
    if worker.profiler.is_some() {
        wavefront.recorder.record_fetch_clause(wavefront.progress, fetches.len());
    }
    Ok(())
}

/// Executes one instruction of a fetch clause on `lanes`, which must not be empty.
#[inline(always)]
pub fn execute_fetch<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    fetch: &Fetch,
    lanes: LaneMask,
) -> Result<(), Halt> {
    if let Some(vertex_fetch) = &fetch.static_fetch
        && !fetch.fetches_whole_quads
        && try_scalar_fetch(simd, worker, wavefront, vertex_fetch, lanes)
    {
        return Ok(());
    }
    execute_general_fetch(simd, worker, wavefront, fetch, lanes)
}

#[inline(never)]
fn execute_general_fetch<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    fetch: &Fetch,
    lanes: LaneMask,
) -> Result<(), Halt> {
    let lanes =
        if fetch.fetches_whole_quads { wavefront.control.expand_to_quads(lanes) } else { lanes };
    let vertex_fetch = match &fetch.static_fetch {
        Some(vertex_fetch) => vertex_fetch,
        None if let Some(decoded) = &fetch.texture_fetch => {
            return execute_texture_fetch(
                simd.level(),
                worker,
                wavefront,
                (fetch.inst, decoded),
                lanes,
            );
        }
        None if fetch.inst.op() != Some(FetchOp::VFETCH) => {
            return execute_non_vertex_fetch(simd, worker, wavefront, fetch, lanes);
        }
        None => &match decode_dynamic_fetch(worker, wavefront, fetch.inst, lanes)? {
            Some(vertex_fetch) => vertex_fetch,
            None => return Ok(()),
        },
    };
    simd.vectorize(
        #[inline(always)]
        || execute_vertex_fetch(simd, worker, wavefront, vertex_fetch, fetch.slot, lanes),
    );
    Ok(())
}

#[inline(never)]
fn execute_non_vertex_fetch<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    &Fetch { inst, slot, .. }: &Fetch,
    lanes: LaneMask,
) -> Result<(), Halt> {
    if let Some(feature) = MissingFeature::find_in_fetch(inst) {
        return Err(worker.diagnostics.report_unsupported(wavefront, feature));
    }
    match inst.op() {
        Some(FetchOp::READ_SCRATCH | FetchOp::READ_REDUCTION) => {
            execute_scratch_read(worker, wavefront, inst, slot, lanes)
        }
        Some(FetchOp::READ_SCATTER) => execute_scatter_read(worker, wavefront, inst, slot, lanes)?,
        Some(FetchOp::GDS) => execute_gds_op(simd, worker, wavefront, inst, slot, lanes),
        Some(FetchOp::TF_WRITE) => execute_factor_write(worker, wavefront, inst, slot, lanes)?,
        Some(FetchOp::GET_BUFFER_RESINFO) => {
            execute_buffer_size_query(worker, wavefront, inst, lanes)?
        }
        Some(op) => {
            unreachable!("{op} is a vertex fetch, a texture instruction or a missing feature")
        }
        None => {
            worker.diagnostics.report_finding(wavefront, Code::ReservedEncoding, lanes, |code| {
                Finding::error(code, "the fetch opcode is reserved on this chip").in_slot(slot)
            })
        }
    }
    Ok(())
}
