//! The sanitizers' view of the instructions of a fetch clause. Global memory is always set.

use fearless_simd::Simd;

use super::findings::{check_access, check_address};
use crate::exec::ir::DecodedTextureFetch;
use crate::exec::ir::{Fetch, VertexFetch};
use crate::exec::memory::Scope;
use crate::exec::registers::VReg;
use crate::exec::sanitizer::{AccessMode, MemoryAccess, MemorySpace, ShadowVector, Taint};
use crate::exec::simd::LaneVector;
use crate::exec::state::{Wavefront, Worker};
use crate::exec::units::gds::find_gds_destination;
use crate::exec::units::texture::resolve_texture_ids;
use crate::exec::units::vertex_fetch::decode_dynamic_fetch;
use crate::isa::fetch::{self, memory_read, texture};
use crate::isa::{FetchFormat, FetchInst, FetchOp, Instruction};
use crate::lane_mask::LaneMask;

/// Checks the address of `fetch` on `lanes`, and sets the shadow of its destination.
#[inline(never)]
pub fn check_fetch<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    fetch: &Fetch,
    lanes: LaneMask,
) {
    let decoded = match fetch.static_fetch {
        None if fetch.inst.op() == Some(FetchOp::VFETCH) => {
            decode_dynamic_fetch(worker, wavefront, fetch.inst, lanes).ok().flatten()
        }
        static_fetch => static_fetch,
    };
    if let Some(decoded) = &decoded {
        simd.vectorize(
            #[inline(always)]
            || check_vertex_fetch(simd, worker, wavefront, decoded, fetch.slot, lanes),
        );
    }
    if wavefront.shadow.as_ref().is_some_and(|shadow| !shadow.registers.is_clean()) {
        let quads = wavefront.control.expand_to_quads(lanes);
        update_shadows(
            worker,
            wavefront,
            fetch,
            if fetch.fetches_whole_quads { quads } else { lanes },
        );
    }
}

#[inline(always)]
fn check_vertex_fetch<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &Wavefront,
    fetch: &VertexFetch,
    slot: usize,
    mut pending: LaneMask,
) {
    let addressing = fetch.addressing;
    if addressing.scope == Scope::RatReturn || fetch.selects.iter().all(|&select| select >= 4) {
        return;
    }
    check_address(worker, wavefront, Some(slot), fetch.index_register, pending);
    let indices = LaneVector::load(simd, &wavefront.registers[fetch.index_register])
        .map_lanes(|index, _| index.wrapping_add(fetch.index_offset))
        .to_array();
    let (addresses, mut ignored) = (addressing.compute_addresses(simd, &indices), LaneMask::NONE);
    while let Some(region) =
        worker.memory.resolve_next_region(simd, addressing, &addresses, &mut pending, &mut ignored)
    {
        let access = MemoryAccess {
            space: MemorySpace::Region(region.region_index),
            mode: AccessMode::Read,
            lanes: region.lanes,
            offsets: &region.compute_offsets(simd, &addresses),
            byte_count: addressing.byte_count,
        };
        check_access(worker, wavefront, Some(slot), access, None);
    }
}

fn update_shadows(worker: &mut Worker, wavefront: &mut Wavefront, fetch: &Fetch, lanes: LaneMask) {
    let Fetch { inst, slot, .. } = *fetch;
    if inst.format() == FetchFormat::DataShare {
        if let Some((gpr, selects)) = find_gds_destination(wavefront, inst) {
            write_destination(wavefront, gpr, selects, lanes, &ShadowVector::CLEAN);
        }
        return;
    }
    let source_gpr = wavefront.resolve_gpr(inst.get(fetch::SRC_GPR), inst.has(fetch::SRC_REL));
    let (mut result, mut last_burst_index) = (None, 0);
    match inst.op() {
        Some(FetchOp::READ_SCRATCH | FetchOp::READ_REDUCTION | FetchOp::READ_SCATTER) => {
            let index = VReg::from_gpr(source_gpr, inst.get(fetch::SRC_SEL_X));
            if inst.has(memory_read::INDEXED) {
                check_address(worker, wavefront, Some(slot), index, lanes);
            }
            last_burst_index = inst.get(memory_read::BURST_COUNT);
        }
        _ if inst.format() == FetchFormat::Texture => {
            result = merge_coordinates(worker, wavefront, inst, source_gpr, lanes);
        }
        _ => {}
    }
    let selects = std::array::from_fn(|channel| inst.get(fetch::DST_SWIZZLE[channel]));
    for gpr in (0..=last_burst_index).map(|index| inst.get(fetch::DST_GPR) + index) {
        let gpr = wavefront.resolve_gpr(gpr, inst.has(fetch::DST_REL));
        let result = result.as_ref().unwrap_or(&ShadowVector::CLEAN);
        write_destination(wavefront, gpr, selects, lanes, result);
    }
}

/// Returns the shadow of a texel, which is unset if its coordinate on any axis of the texture is.
fn merge_coordinates(
    worker: &Worker,
    wavefront: &Wavefront,
    inst: FetchInst,
    source_gpr: u32,
    lanes: LaneMask,
) -> Option<ShadowVector> {
    let decoded =
        DecodedTextureFetch::decode(inst).filter(|decoded| decoded.fetch.reads_texels())?;
    let [unit, _] = resolve_texture_ids(worker, wavefront, &decoded);
    let axes = &texture::SRC_SWIZZLE[..worker.setup.bindings.textures.get(&unit)?.axis_count];
    let channels = axes.iter().map(|&select| inst.get(select)).filter(|&select| select < 4);
    let shadows = channels.map(|channel| wavefront.get_shadow(VReg::from_gpr(source_gpr, channel)));
    let tainted = shadows.clone().fold(LaneMask::NONE, |lanes, shadow| lanes | shadow.lanes);
    Some(ShadowVector::from_fn(lanes & tainted, |lane| {
        Taint::merge_all(shadows.clone().map(|shadow| shadow.get_taint(lane))).widen_to_word()
    }))
}

/// Writes `result` to the channels of `gpr` whose `selects` choose a component, and marks those that
/// choose a constant as set.
fn write_destination(
    wavefront: &mut Wavefront,
    gpr: u32,
    selects: [u32; 4],
    lanes: LaneMask,
    result: &ShadowVector,
) {
    for (channel, select) in (0..).zip(selects).filter(|&(_, select)| select < 6) {
        let shadow = if select < 4 { result } else { &ShadowVector::CLEAN };
        wavefront.write_shadow(VReg::from_gpr(gpr, channel), lanes, shadow);
    }
}
