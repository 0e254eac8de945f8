//! Executes a vertex fetch with the cheapest access that the addresses of its lanes allow.

use fearless_simd::Simd;

use super::bounds::{AccessKind, report_out_of_bounds};
use crate::exec::error::LaunchError;
use crate::exec::ir::{ElementLayout, VertexFetch};
use crate::exec::memory::{BufferView, RegionAccess, Scope, StridedRange, read_sub_words};
use crate::exec::registers::VReg;
use crate::exec::simd::{AlignedLanes, LaneVector, Lanes};
use crate::exec::state::{Halt, Wavefront, Worker};
use crate::graphics::ElementFormat;
use crate::isa::fetch::{self, vertex};
use crate::isa::{FetchInst, Instruction};
use crate::lane_mask::LaneMask;

/// Executes a fetch that has a [`VertexFetch::scalar_destination`], if its `lanes` are aligned and
/// inside one region. Returns `false`, without accessing memory, for any other fetch.
#[inline(always)]
pub fn try_scalar_fetch<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    fetch: &VertexFetch,
    lanes: LaneMask,
) -> bool {
    let Some(destination) = fetch.scalar_destination else { return false };
    let Some((buffer, range)) = begin_strided_read(simd, worker, wavefront, fetch, lanes) else {
        return try_scalar_gather(simd, worker, wavefront, fetch, destination, lanes);
    };
    let values = match fetch.layout {
        ElementLayout::SubWord(bit_count) => read_sub_words(simd, buffer, range, bit_count),
        _ => buffer.read_contiguous(simd, range.to_words(0)),
    };
    write_scalar_result(wavefront, fetch, destination, lanes, values);
    true
}

#[inline(never)]
fn try_scalar_gather<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    fetch: &VertexFetch,
    destination: VReg,
    lanes: LaneMask,
) -> bool {
    simd.vectorize(
        #[inline(always)]
        || {
            let addressing = fetch.addressing;
            let addresses =
                addressing.compute_addresses(simd, &wavefront.registers[fetch.index_register]);
            let Some(access) =
                worker.memory.resolve_single_region(simd, addressing, &addresses, lanes)
            else {
                return false;
            };
            let (buffer, indices) = begin_gather(simd, worker, wavefront, &addresses, access);
            let words = buffer.gather_words(simd, &indices, 0, lanes);
            let values = extract_elements(fetch.layout, words, &addresses);
            write_scalar_result(wavefront, fetch, destination, lanes, values);
            true
        },
    )
}

/// Executes `fetch`, the instruction at word address `slot`, on `lanes`, which must not be empty.
#[inline(always)]
pub fn execute_vertex_fetch<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    fetch: &VertexFetch,
    slot: usize,
    lanes: LaneMask,
) {
    if fetch.addressing.scope == Scope::RatReturn {
        let mut components =
            [0, 1, 2, 3].map(|index| wavefront.registers[VReg(VReg::RAT_RETURN.0 + index)]);
        fetch.format.decode_lanes(simd.level(), &mut components);
        write_result(simd, wavefront, fetch, lanes, 4, |component| {
            LaneVector::load(simd, &components[component as usize])
        });
    } else if !try_strided_fetch(simd, worker, wavefront, fetch, lanes) {
        execute_gather(simd, worker, wavefront, fetch, slot, lanes);
    }
}

/// Reads adjacent elements, or one element for all lanes. Returns `false`, without accessing memory,
/// for any other fetch.
#[inline(always)]
fn try_strided_fetch<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    fetch: &VertexFetch,
    lanes: LaneMask,
) -> bool {
    if fetch.layout == ElementLayout::Converted {
        return false;
    }
    let Some((buffer, range)) = begin_strided_read(simd, worker, wavefront, fetch, lanes) else {
        return false;
    };
    let word_count = fetch.addressing.byte_count.div_ceil(4);
    let mut components = [AlignedLanes::ZERO; 4];
    match fetch.layout {
        ElementLayout::SubWord(bit_count) => {
            read_sub_words(simd, buffer, range, bit_count).store(&mut components[0])
        }
        _ => buffer.read_strided(simd, range.to_words(0), word_count, &mut components),
    }
    write_result(
        simd,
        wavefront,
        fetch,
        lanes,
        word_count,
        #[inline(always)]
        |component| LaneVector::load(simd, &components[component as usize]),
    );
    true
}

#[inline(always)]
fn execute_gather<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    fetch: &VertexFetch,
    slot: usize,
    mut pending: LaneMask,
) {
    let mut addressing = fetch.addressing;
    let indices = LaneVector::load(simd, &wavefront.registers[fetch.index_register])
        .map_lanes(|index, _| index.wrapping_add(fetch.index_offset))
        .to_array();
    let addresses = addressing.compute_addresses(simd, &indices);
    loop {
        let mut out_of_bounds = LaneMask::NONE;
        while let Some(access) = worker.memory.resolve_next_region(
            simd,
            addressing,
            &addresses,
            &mut pending,
            &mut out_of_bounds,
        ) {
            read_region(simd, worker, wavefront, fetch, addressing.byte_count, &addresses, access);
        }
        if out_of_bounds.is_empty() {
            return;
        }
        let kind = AccessKind::Read { slot };
        // Mesa detects helper pixels with a fetch that uses none of its data.
        let reported_lanes = out_of_bounds & wavefront.control.valid;
        if !reported_lanes.is_empty() && fetch.selects.iter().any(|&select| select < 4) {
            report_out_of_bounds(worker, wavefront, kind, addressing, &addresses, reported_lanes);
        }
        if fetch.layout != ElementLayout::Words || addressing.byte_count == 4 {
            return write_result(simd, wavefront, fetch, out_of_bounds, 4, |_| {
                LaneVector::splat(simd, 0)
            });
        }
        // The leading words of an element are still read if they are inside the buffer.
        (addressing.byte_count, pending) = (addressing.byte_count - 4, out_of_bounds);
    }
}

/// Reads the first `byte_count` bytes of the element at each of the `addresses` of `access`.
#[inline(always)]
fn read_region<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    fetch: &VertexFetch,
    byte_count: u32,
    addresses: &Lanes,
    access: RegionAccess,
) {
    let (buffer, indices) = begin_gather(simd, worker, wavefront, addresses, access);
    let misaligned = LaneVector::load(simd, addresses)
        .find_lanes(|address| address & (byte_count.min(4) - 1) != 0);
    if fetch.layout == ElementLayout::Converted || !(access.lanes & misaligned).is_empty() {
        let components =
            decode_elements(fetch.format, byte_count as usize, buffer, addresses, access);
        return write_result(simd, wavefront, fetch, access.lanes, 4, |component| {
            LaneVector::load(simd, &components[component as usize])
        });
    }
    write_result(
        simd,
        wavefront,
        fetch,
        access.lanes,
        byte_count.div_ceil(4),
        #[inline(always)]
        |component| {
            let words = buffer.gather_words(simd, &indices, component, access.lanes);
            extract_elements(fetch.layout, words, addresses)
        },
    );
}

/// Returns the buffer and the byte offsets of a strided `fetch`, and records it for the cycle model.
#[inline(always)]
fn begin_strided_read<'a, S: Simd>(
    simd: S,
    worker: &mut Worker<'a>,
    wavefront: &mut Wavefront,
    &VertexFetch { addressing, index_stride, index_register, .. }: &VertexFetch,
    lanes: LaneMask,
) -> Option<(BufferView<'a>, StridedRange)> {
    let indices = &wavefront.registers[index_register];
    let (region_index, range) =
        worker.memory.resolve_strided_access(simd, addressing, indices, lanes, index_stride)?;
    if let Some(profiler) = &mut worker.profiler {
        let (recorder, region) = (&mut wavefront.recorder, &worker.memory.regions[region_index]);
        profiler.record_strided_read(
            recorder,
            region.base_address,
            range,
            addressing.byte_count,
            lanes,
        );
    }
    Some((worker.memory.buffers[region_index], range))
}

/// Returns the buffer and the word indices of `access`, and records it for the cycle model.
#[inline(always)]
fn begin_gather<'a, S: Simd>(
    simd: S,
    worker: &mut Worker<'a>,
    wavefront: &mut Wavefront,
    addresses: &Lanes,
    access: RegionAccess,
) -> (BufferView<'a>, AlignedLanes) {
    let indices = access.compute_word_indices(simd, addresses);
    if let Some(profiler) = &mut worker.profiler {
        let base_address = worker.memory.regions[access.region_index].base_address;
        profiler.record_gather(simd, &mut wavefront.recorder, base_address, &indices, access.lanes);
    }
    (worker.memory.buffers[access.region_index], indices)
}

/// Extracts the elements at `addresses` from the `words` that contain them.
#[inline(always)]
fn extract_elements<S: Simd>(
    layout: ElementLayout,
    words: LaneVector<S>,
    addresses: &Lanes,
) -> LaneVector<S> {
    let ElementLayout::SubWord(bit_count) = layout else { return words };
    words.zip_lanes(addresses, addresses, |word, address, _| {
        word >> (address % 4 * 8) & ((1 << bit_count) - 1)
    })
}

/// Reads `byte_count` bytes at each of the `addresses` of `access`, and converts them from `format`
/// one lane at a time. It accepts any format and any alignment.
#[inline(never)]
fn decode_elements(
    format: ElementFormat,
    byte_count: usize,
    buffer: BufferView,
    addresses: &Lanes,
    access: RegionAccess,
) -> [Lanes; 4] {
    let mut components = [[0; 64]; 4];
    for lane in access.lanes.iter() {
        let offset = addresses[lane] - access.base_address;
        let block = buffer.read_padded_block::<5>(offset / 4).map(u32::to_le_bytes);
        let mut bytes = [0; 16];
        bytes[..byte_count]
            .copy_from_slice(&block.as_flattened()[offset as usize % 4..][..byte_count]);
        let values = format.decode_element(&bytes[..format.get_size()]);
        components.iter_mut().zip(values).for_each(|(component, value)| component[lane] = value);
    }
    components
}

/// Writes `values` to `destination`. `lanes` must be all the lanes that execute `fetch`.
#[inline(always)]
fn write_scalar_result<S: Simd>(
    wavefront: &mut Wavefront,
    fetch: &VertexFetch,
    destination: VReg,
    lanes: LaneMask,
    values: LaneVector<S>,
) {
    let mask = match fetch.preserves_inactive_lanes {
        true => lanes | !wavefront.control.present,
        false => LaneMask::ALL,
    };
    values.store_mostly_unmasked(&mut wavefront.registers[destination], mask);
}

/// Writes the destination GPR of `fetch` in `lanes`. `read_component` supplies the first
/// `component_count` components, and the rest take their defaults.
#[inline(always)]
fn write_result<S: Simd>(
    simd: S,
    wavefront: &mut Wavefront,
    fetch: &VertexFetch,
    lanes: LaneMask,
    component_count: u32,
    read_component: impl Fn(u32) -> LaneVector<S>,
) {
    let mask = lanes | !wavefront.control.present;
    for (register_index, &select) in (fetch.destination.0..).zip(&fetch.selects) {
        let values = match select {
            6.. => continue,
            _ if select < component_count => read_component(select),
            3 | 5 => LaneVector::splat(simd, fetch.format.get_constant_one()),
            _ => LaneVector::splat(simd, 0),
        };
        values.store_mostly_unmasked(&mut wavefront.registers[VReg(register_index)], mask);
    }
}

/// Decodes a vertex fetch with the current loop index and CF indices. Reports an invalid data format
/// and returns `None` for it.
#[inline(never)]
pub fn decode_dynamic_fetch(
    worker: &mut Worker,
    wavefront: &Wavefront,
    inst: FetchInst,
    lanes: LaneMask,
) -> Result<Option<VertexFetch>, Halt> {
    let id = inst.get(vertex::BUFFER_ID)
        + wavefront.get_index_offset(inst.get(vertex::BUFFER_INDEX_MODE));
    let Some(resource) = worker.setup.bindings.find_resource(inst, id) else {
        let error = LaunchError::UnboundResource { cf: wavefront.progress.pc, resource: id };
        return Err(worker.diagnostics.report_error(error));
    };
    let gprs = [(fetch::SRC_GPR, fetch::SRC_REL), (fetch::DST_GPR, fetch::DST_REL)]
        .map(|(gpr, relative)| wavefront.resolve_gpr(inst.get(gpr), inst.has(relative)));
    let decoded =
        VertexFetch::decode(inst, worker.setup.chip, resource, &worker.setup.bindings, gprs);
    if decoded.is_none() {
        worker.diagnostics.report_undefined(wavefront, lanes, || {
            format!("a vertex fetch has DATA_FORMAT {}", inst.get(fetch::DATA_FORMAT))
        });
    }
    Ok(decoded)
}
