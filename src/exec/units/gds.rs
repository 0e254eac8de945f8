//! The operations on the global data share (GDS), which holds atomic counters.

use fearless_simd::Simd;

use super::data_share::{DataShareAccess, decode_accesses};
use crate::exec::registers::VReg;
use crate::exec::simd::LaneVector;
use crate::exec::state::{Wavefront, Worker};
use crate::finding::{Code, Finding};
use crate::isa::fetch::data_share;
use crate::isa::{FetchInst, Instruction};
use crate::lane_mask::{LaneMask, Lanes};

/// The bit of `GDS_OP` that is set in each operation with a result.
const RETURNS_VALUE: u32 = 32;

/// Executes the `GDS` instruction at word address `slot` on `lanes`, which must not be empty.
pub fn execute_gds_op<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    inst: FetchInst,
    slot: usize,
    lanes: LaneMask,
) {
    let Some((op, region_index)) = inst.get_gds_op().zip(worker.setup.bindings.data_share) else {
        return worker.diagnostics.report_finding(
            wavefront,
            Code::ReservedEncoding,
            lanes,
            |code| Finding::error(code, "the GDS operation is reserved on this chip").in_slot(slot),
        );
    };
    let is_broadcast = inst.has(data_share::BCAST_FIRST_REQ);
    let requesting_lanes =
        if is_broadcast { LaneMask::from_lane(lanes.get_first_lane()) } else { lanes };
    let source_gpr =
        wavefront.resolve_gpr(inst.get(data_share::SRC_GPR), inst.has(data_share::SRC_REL_MODE));
    let sources = [data_share::SRC_SEL_X, data_share::SRC_SEL_Y, data_share::SRC_SEL_Z]
        .map(|select| *wavefront.registers.select_channel(source_gpr, inst.get(select)));
    let counter = inst.get(data_share::UAV_ID)
        + wavefront.get_index_offset(inst.get(data_share::UAV_INDEX_MODE));
    let base_address =
        if inst.has(data_share::ALLOC_CONSUME) { counter.saturating_mul(4) } else { 0 };
    let byte_count = worker.memory.regions[region_index].byte_count;

    let mut results: [Lanes; 4] = [[0; 64]; 4];
    let (first, second) = decode_accesses(op, inst.get(data_share::SRC_GPR2));
    for (access, result) in [Some(first), second].into_iter().flatten().zip(&mut results) {
        let access = DataShareAccess {
            byte_offset: access.byte_offset.saturating_add(base_address),
            ..access
        };
        let operands = access.resolve_addresses(
            simd,
            &sources[access.address_source],
            byte_count,
            requesting_lanes,
        );
        let out_of_bounds = requesting_lanes & !operands.in_bounds;
        if let Some(lane) = out_of_bounds.iter().next() {
            worker.diagnostics.report_finding(wavefront, Code::OutOfBounds, out_of_bounds, |code| {
                let address = operands.addresses[lane];
                let message = format!("lane {lane} uses byte {address} of the global data share, which has {byte_count} bytes");
                Finding::error(code, message).in_slot(slot)
            });
        }
        let buffer = worker.memory.buffers[region_index];
        let values = access.apply_to_buffer(simd, buffer, &operands, |index| &sources[index]);
        values.unwrap_or(LaneVector::splat(simd, 0)).store(result);
        if is_broadcast {
            *result = [result[lanes.get_first_lane()]; 64];
        }
    }
    if let Some((gpr, selects)) = find_gds_destination(wavefront, inst) {
        wavefront.registers.write_swizzled(VReg::from_gpr(gpr, 0), selects, &results, lanes);
    }
}

/// Returns the GPR that `inst` writes and its swizzle, or `None` if it has no result.
pub fn find_gds_destination(wavefront: &Wavefront, inst: FetchInst) -> Option<(u32, [u32; 4])> {
    let gpr =
        wavefront.resolve_gpr(inst.get(data_share::DST_GPR), inst.has(data_share::DST_REL_MODE));
    let selects = [
        data_share::DST_SEL_X,
        data_share::DST_SEL_Y,
        data_share::DST_SEL_Z,
        data_share::DST_SEL_W,
    ];
    let has_result =
        inst.get_gds_op().is_some() && inst.get(data_share::GDS_OP) & RETURNS_VALUE != 0;
    has_result.then(|| (gpr, selects.map(|select| inst.get(select))))
}
