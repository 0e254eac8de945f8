//! Dispatches the CF instructions that move data between GPRs and memory.

use fearless_simd::Simd;

use super::export::execute_export;
use super::fetch_clause::execute_fetch_clause;
use super::rat::execute_rat_write;
use super::sanitize::check_indexed_access;
use super::scatter::execute_scatter_access;
use super::scratch::execute_scratch_access;
use super::stage_output::{execute_emit, execute_ring_write};
use crate::exec::ir::Operation;
use crate::exec::state::{Halt, Wavefront, Worker};
use crate::lane_mask::LaneMask;

/// Executes the fetch clause, memory access or export of the current instruction, if it has one.
#[inline(always)]
pub fn execute_memory_instruction<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    lanes: LaneMask,
) -> Result<(), Halt> {
    let node = worker.get_current_node(wavefront);
    if wavefront.shadow.is_some() {
        check_indexed_access(worker, wavefront, node, lanes);
    }
    match &node.operation {
        Operation::FetchClause(fetches) => {
            execute_fetch_clause(simd, worker, wavefront, fetches, lanes)
        }
        Operation::RatWrite(write) => simd.vectorize(
            #[inline(always)]
            || execute_rat_write(simd, worker, wavefront, write, lanes),
        ),
        Operation::ScratchAccess => {
            execute_scratch_access(worker, wavefront, node.inst, lanes);
            Ok(())
        }
        Operation::ScatterAccess => {
            execute_scatter_access(simd, worker, wavefront, node.inst, lanes)
        }
        Operation::Export => execute_export(worker, wavefront, node.inst, lanes),
        Operation::RingWrite => execute_ring_write(worker, wavefront, node.inst, lanes),
        Operation::Emit => execute_emit(worker, wavefront, node.inst, lanes),
        Operation::Unsupported(feature) => {
            Err(worker.diagnostics.report_unsupported(wavefront, feature))
        }
        // The interleaver executes it, because it affects other wavefronts.
        Operation::WaveSync => Ok(()),
        Operation::Missing | Operation::Reserved | Operation::Branch | Operation::AluClause(_) => {
            Ok(())
        }
    }
}
