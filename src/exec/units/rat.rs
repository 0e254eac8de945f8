//! Stores and atomic operations on global memory, through random-access targets (RATs).

use fearless_simd::Simd;

use super::bounds::{AccessKind, report_out_of_bounds};
use super::image::execute_image_access;
use super::observed_writes::notify_write;
use super::sanitize::{check_image_access, check_rat_write};
use crate::exec::error::LaunchError;
use crate::exec::ir::{GprWrite, RatWrite, RatWriteKind};
use crate::exec::memory::{
    Addressing, AtomicOp, RegionAccess, Scope, get_sub_word_mask, write_sub_words,
};
use crate::exec::registers::VReg;
use crate::exec::sanitizer::MemorySpace;
use crate::exec::simd::{LaneVector, Lanes};
use crate::exec::state::{Halt, Wavefront, Worker};
use crate::finding::{Code, Finding};
use crate::isa::Instruction;
use crate::isa::cf::export;
use crate::lane_mask::{LaneMask, iter_set_bits};

#[inline(always)]
pub fn execute_rat_write<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    write: &RatWrite,
    lanes: LaneMask,
) -> Result<(), Halt> {
    if lanes.is_empty() {
        return Ok(());
    }
    if let Some(addressing) = write.get_single_word_addressing()
        && wavefront.shadow.is_none()
    {
        let (index_register, data_gpr) = (write.index_register, write.data_gpr);
        let single_word =
            GprWrite { kind: RatWriteKind::Words(1), addressing, index_register, data_gpr };
        if try_strided_store(simd, worker, wavefront, single_word, lanes) {
            return Ok(());
        }
    }
    execute_general_write(simd, worker, wavefront, write, lanes)
}

#[inline(never)]
fn execute_general_write<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    write: &RatWrite,
    lanes: LaneMask,
) -> Result<(), Halt> {
    let id = write.inst.get(export::RAT_ID)
        + wavefront.get_index_offset(write.inst.get(export::RAT_INDEX_MODE));
    let bindings = &worker.setup.bindings;
    let (stride, byte_count) = match write.kind {
        kind if write.may_access_image
            && kind != RatWriteKind::Reserved
            && let (Some(image), Some(&Scope::Region(region_index))) =
                (bindings.images.get(&id), bindings.rats.get(&id)) =>
        {
            if wavefront.shadow.is_some() {
                check_image_access(worker, wavefront, write, lanes);
            }
            execute_image_access(worker, wavefront, write, (region_index, image), lanes);
            return Ok(());
        }
        RatWriteKind::Words(0) => return Ok(()),
        RatWriteKind::Words(channels) => (4 * write.element_words, 4 * (channels.ilog2() + 1)),
        RatWriteKind::SubWord(bit_count) => (1, bit_count / 8),
        RatWriteKind::Atomic { .. } => (4 * write.element_words, 4),
        RatWriteKind::Reserved => {
            worker.diagnostics.report_finding(wavefront, Code::ReservedEncoding, lanes, |code| {
                Finding::error(code, "the RAT operation is reserved on this chip")
            });
            return Ok(());
        }
    };
    let scope = match write.static_scope {
        Some(scope) => scope,
        None => find_rat(worker, wavefront, id)?,
    };
    // Without the sanitizers, the caller has already tried a single word as a strided store.
    let is_sanitized = wavefront.shadow.is_some();
    let may_be_strided = is_sanitized || write.get_single_word_addressing().is_none();
    for burst_index in 0..write.burst_count {
        let offset = burst_index * write.burst_stride_words * 4;
        let gpr_write = GprWrite {
            kind: write.kind,
            addressing: Addressing { scope, stride, offset, byte_count },
            index_register: write.index_register,
            data_gpr: wavefront.resolve_gpr(write.data_gpr + burst_index, write.is_relative),
        };
        if is_sanitized {
            check_rat_write(simd, worker, wavefront, gpr_write, lanes);
        }
        simd.vectorize(
            #[inline(always)]
            || {
                if !(may_be_strided && try_strided_store(simd, worker, wavefront, gpr_write, lanes))
                {
                    execute_scatter(simd, worker, wavefront, gpr_write, lanes);
                }
            },
        );
    }
    Ok(())
}

#[cold]
fn find_rat(worker: &mut Worker, wavefront: &Wavefront, rat: u32) -> Result<Scope, Halt> {
    let (scope, cf) = (worker.setup.bindings.rats.get(&rat).copied(), wavefront.progress.pc);
    scope.ok_or_else(|| worker.diagnostics.report_error(LaunchError::UnboundRat { cf, rat }))
}

/// Stores whole words to adjacent elements, or to one element for all lanes. Returns `false`, without
/// accessing memory, for any other write.
#[inline(always)]
fn try_strided_store<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    GprWrite { kind, addressing, index_register, data_gpr }: GprWrite,
    lanes: LaneMask,
) -> bool {
    let RatWriteKind::Words(channels) = kind else { return false };
    let indices = &wavefront.registers[index_register];
    let index_stride = addressing.byte_count / addressing.stride;
    let Some((region_index, range)) =
        worker.memory.resolve_strided_access(simd, addressing, indices, lanes, index_stride)
    else {
        return false;
    };
    let buffer = worker.memory.buffers[region_index];
    let get_channel = |channel| &wavefront.registers[VReg::from_gpr(data_gpr, channel)];
    if (channels, range.stride, lanes) == (0xf, 16, LaneMask::ALL) {
        let (x, y) =
            (LaneVector::load(simd, get_channel(0)), LaneVector::load(simd, get_channel(1)));
        let (z, w) =
            (LaneVector::load(simd, get_channel(2)), LaneVector::load(simd, get_channel(3)));
        buffer.write_interleaved(simd, range.start / 4, [x, y, z, w]);
    } else {
        for channel in iter_set_bits(channels.into()).map(|channel| channel as u32) {
            buffer.write_strided(simd, range.to_words(channel), get_channel(channel), lanes);
        }
    }
    if worker.profiler.is_some() {
        wavefront.recorder.record_strided_store(range, lanes);
    }
    if wavefront.is_observed {
        let offsets = std::array::from_fn(|lane| range.get_offset(lane));
        let access = RegionAccess { region_index, base_address: 0, lanes };
        notify_rat_write(worker, wavefront, kind, data_gpr, access, &offsets);
    }
    true
}

#[inline(always)]
fn execute_scatter<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    GprWrite { mut kind, mut addressing, index_register, data_gpr }: GprWrite,
    mut pending: LaneMask,
) {
    let addresses = addressing.compute_addresses(simd, &wavefront.registers[index_register]);
    loop {
        let mut out_of_bounds = LaneMask::NONE;
        while let Some(access) = worker.memory.resolve_next_region(
            simd,
            addressing,
            &addresses,
            &mut pending,
            &mut out_of_bounds,
        ) {
            write_region(simd, worker, wavefront, kind, data_gpr, &addresses, access);
        }
        if out_of_bounds.is_empty() {
            return;
        }
        report_out_of_bounds(
            worker,
            wavefront,
            AccessKind::Write,
            addressing,
            &addresses,
            out_of_bounds,
        );
        // The leading words of an element are still written if they are inside the buffer.
        let (RatWriteKind::Words(channels), 8..) = (kind, addressing.byte_count) else { return };
        (addressing.byte_count, pending) = (addressing.byte_count - 4, out_of_bounds);
        kind = RatWriteKind::Words(channels & !(1 << (addressing.byte_count / 4)));
    }
}

#[inline(always)]
fn write_region<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    kind: RatWriteKind,
    data_gpr: u32,
    addresses: &Lanes,
    access: RegionAccess,
) {
    let (buffer, lanes) = (worker.memory.buffers[access.region_index], access.lanes);
    let indices = access.compute_word_indices(simd, addresses);
    let get_channel = |channel: u32| &wavefront.registers[VReg::from_gpr(data_gpr, channel)];
    match kind {
        RatWriteKind::Words(channels) => {
            for channel in iter_set_bits(channels.into()).map(|channel| channel as u32) {
                buffer.scatter_words(&indices, channel, get_channel(channel), lanes);
            }
        }
        RatWriteKind::SubWord(bit_count) => {
            write_sub_words(simd, buffer, &indices, addresses, get_channel(0), bit_count, lanes)
        }
        RatWriteKind::Atomic {
            op: AtomicOp::MaskOr,
            second_operand_channel,
            returns_value: false,
        } => {
            let operands = [get_channel(second_operand_channel), get_channel(0)];
            buffer.write_bits(simd, &indices, operands, lanes)
        }
        RatWriteKind::Atomic { op, second_operand_channel, returns_value } => {
            let (values, second_operands) = (get_channel(0), get_channel(second_operand_channel));
            let old_values = op.apply_to_buffer(buffer, &indices, values, second_operands, lanes);
            if returns_value {
                LaneVector::load(simd, &old_values)
                    .store_masked(&mut wavefront.registers[VReg::RAT_RETURN], lanes);
            }
        }
        RatWriteKind::Reserved => {}
    }
    if let Some(profiler) = &worker.profiler {
        let reads_old_value = !matches!(kind, RatWriteKind::Words(_));
        profiler.record_scatter(simd, &mut wavefront.recorder, &indices, lanes, reads_old_value);
    }
    if wavefront.is_observed {
        notify_rat_write(worker, wavefront, kind, data_gpr, access, addresses);
    }
}

/// Notifies the observer of a write of `kind` from `data_gpr` to the `addresses` of `access`.
#[inline(never)]
fn notify_rat_write(
    worker: &mut Worker,
    wavefront: &Wavefront,
    kind: RatWriteKind,
    data_gpr: u32,
    RegionAccess { region_index, base_address, lanes }: RegionAccess,
    addresses: &Lanes,
) {
    let get_mask = |lane: usize| match kind {
        RatWriteKind::SubWord(bit_count) => get_sub_word_mask(addresses[lane], bit_count),
        RatWriteKind::Atomic { op: AtomicOp::MaskOr, second_operand_channel, .. } => {
            wavefront.registers[VReg::from_gpr(data_gpr, second_operand_channel)][lane]
        }
        _ => u32::MAX,
    };
    let channels = if let RatWriteKind::Words(channels) = kind { channels } else { 1 };
    for channel in iter_set_bits(channels.into()) {
        notify_write(worker, wavefront, MemorySpace::Region(region_index), lanes, &|lane| {
            ((addresses[lane] - base_address) / 4 + channel as u32, get_mask(lane))
        });
    }
}
