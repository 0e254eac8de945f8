//! The local data share (LDS) operations of an ALU clause.

use fearless_simd::Simd;

use super::data_share::{AccessOp, DataShareAccess, decode_accesses};
use super::observed_writes::notify_write;
use crate::exec::ir::Effect;
use crate::exec::memory::{BufferView, StridedRange, get_sub_word_mask};
use crate::exec::registers::VReg;
use crate::exec::sanitizer::MemorySpace;
use crate::exec::state::{Wavefront, Worker};
use crate::finding::{Code, Finding};
use crate::isa::AluOp;
use crate::lane_mask::LaneMask;

/// Executes `op` with the operands of `effect` on `lanes`, which must not be empty.
#[inline(always)]
pub fn execute_lds_op<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    op: AluOp,
    dword_offset: u32,
    lanes: LaneMask,
) {
    let (first, second) = decode_accesses(op, dword_offset);
    match (first.kind, second) {
        (AccessOp::Read | AccessOp::Write { .. }, None)
            if try_contiguous_access(simd, worker, wavefront, effect, first.kind, lanes) => {}
        (AccessOp::Read, None) => execute_gather(simd, worker, wavefront, effect, lanes),
        _ => execute_accesses(simd, worker, wavefront, effect, [Some(first), second], lanes),
    }
}

/// A copy of [`execute_access`] that is specialised for the most common scattered access.
#[inline(never)]
fn execute_gather<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    lanes: LaneMask,
) {
    const READ: DataShareAccess =
        DataShareAccess { address_source: 0, byte_offset: 0, kind: AccessOp::Read };
    simd.vectorize(
        #[inline(always)]
        || execute_access(simd, worker, wavefront, effect, READ, Some(effect.outputs[0]), lanes),
    );
}

#[inline(never)]
fn execute_accesses<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    accesses: [Option<DataShareAccess>; 2],
    lanes: LaneMask,
) {
    for (queue_index, access) in accesses.into_iter().flatten().enumerate() {
        let output = effect.outputs.get(queue_index).copied();
        simd.vectorize(
            #[inline(always)]
            || execute_access(simd, worker, wavefront, effect, access, output, lanes),
        );
    }
}

/// Reads or writes contiguous words, or one word for all lanes, neither of which has bank conflicts.
/// Returns `false`, without accessing memory, for any other pattern of addresses.
#[inline(always)]
fn try_contiguous_access<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    kind: AccessOp,
    lanes: LaneMask,
) -> bool {
    let (lds_limit, registers) = (worker.get_lds_limit(wavefront), &mut wavefront.registers);
    let range = StridedRange::from_values(simd, &registers[effect.inputs[0]], lanes, 4);
    let is_in_bounds = |range: &StridedRange| {
        range.start < lds_limit && range.get_offset(lanes.get_last_lane()) < lds_limit
    };
    let Some(range) = range.filter(is_in_bounds) else { return false };
    let (lds, range) = (BufferView::from_private(&mut worker.lds), range.to_words(0));
    match kind {
        AccessOp::Read => lds.read_contiguous(simd, range).store(&mut registers[effect.outputs[0]]),
        AccessOp::Write { value_source } => {
            lds.write_strided(simd, range, &registers[effect.inputs[value_source]], lanes);
            if wavefront.is_observed {
                let locate_bits = move |lane| (range.get_offset(lane), u32::MAX);
                notify_write(worker, wavefront, MemorySpace::Local, lanes, &locate_bits);
            }
        }
        _ => return false,
    }
    true
}

#[inline(always)]
fn execute_access<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    access: DataShareAccess,
    output: Option<VReg>,
    lanes: LaneMask,
) {
    let addresses = &wavefront.registers[effect.inputs[access.address_source]];
    let operands =
        access.resolve_addresses(simd, addresses, worker.get_lds_limit(wavefront), lanes);
    let (in_bounds, out_of_bounds) = (operands.in_bounds, lanes & !operands.in_bounds);
    if let Some(lane) = out_of_bounds.iter().next() {
        report_out_of_bounds(
            worker,
            wavefront,
            effect.slot,
            out_of_bounds,
            operands.addresses[lane],
        );
    }
    if let Some(profiler) = &worker.profiler {
        let is_atomic = matches!(access.kind, AccessOp::Atomic { .. });
        profiler.record_lds_access(
            simd,
            &mut wavefront.recorder,
            &operands.indices,
            in_bounds,
            is_atomic,
        );
    }
    let lds = BufferView::from_private(&mut worker.lds);
    let results = access
        .apply_to_buffer(simd, lds, &operands, |index| &wavefront.registers[effect.inputs[index]]);
    if let Some((output, results)) = output.zip(results) {
        results.store(&mut wavefront.registers[output]);
    }
    if wavefront.is_observed && access.kind.get_value_source().is_some() {
        notify_write(worker, wavefront, MemorySpace::Local, in_bounds, &|lane| {
            let address = operands.addresses[lane];
            (address / 4, get_sub_word_mask(address, access.kind.count_bits()))
        });
    }
}

/// Reports that `lanes` access local memory out of bounds, the first of them at `address`.
#[cold]
fn report_out_of_bounds(
    worker: &mut Worker,
    wavefront: &Wavefront,
    slot: usize,
    lanes: LaneMask,
    address: u32,
) {
    let (lane, lds_limit) = (lanes.get_first_lane(), worker.get_lds_limit(wavefront));
    worker.diagnostics.report_finding(wavefront, Code::OutOfBounds, lanes, |code| {
        let message =
            format!("lane {lane} uses byte {address} of local memory, which has {lds_limit} bytes");
        let help = "check the index, the work-group size and each --arg local:BYTES";
        Finding::error(code, message).in_slot(slot).help(help)
    });
}
