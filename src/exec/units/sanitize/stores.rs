//! The sanitizers' view of the CF instructions that access memory.

use fearless_simd::Simd;

use super::findings::{Sink, check_access, check_address, check_sink};
use crate::exec::ir::{CfNode, GprWrite, Operation, RatWrite, RatWriteKind};
use crate::exec::memory::{AtomicOp, RegionAccess};
use crate::exec::registers::VReg;
use crate::exec::sanitizer::{AccessMode, MemoryAccess, MemorySpace, ShadowVector};
use crate::exec::simd::Lanes;
use crate::exec::state::{Wavefront, Worker};
use crate::isa::cf::export;
use crate::isa::{CfOp, Instruction};
use crate::lane_mask::{LaneMask, iter_set_bits};

/// Checks the index, the data and the locations of `write` on `lanes`.
#[inline(never)]
pub fn check_rat_write<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &Wavefront,
    write: GprWrite,
    mut pending: LaneMask,
) {
    let GprWrite { kind, addressing, index_register, data_gpr } = write;
    check_address(worker, wavefront, None, index_register, pending);
    check_data(worker, wavefront, kind, data_gpr, pending);
    let addresses = addressing.compute_addresses(simd, &wavefront.registers[index_register]);
    let mut ignored = LaneMask::NONE;
    while let Some(region) =
        worker.memory.resolve_next_region(simd, addressing, &addresses, &mut pending, &mut ignored)
    {
        check_locations(
            worker,
            wavefront,
            write,
            region,
            &region.compute_offsets(simd, &addresses),
        );
    }
}

fn check_data(
    worker: &mut Worker,
    wavefront: &Wavefront,
    kind: RatWriteKind,
    data_gpr: u32,
    lanes: LaneMask,
) {
    let get_register = |channel| VReg::from_gpr(data_gpr, channel);
    let mut check_bits = |channel, mask: u32| {
        let (register, shadow) =
            (get_register(channel), wavefront.get_shadow(get_register(channel)));
        let unset =
            (lanes & shadow.lanes).iter().filter(|&lane| shadow.get_taint(lane).bits & mask != 0);
        check_sink(worker, wavefront, Sink::Store(register), shadow, unset.collect());
    };
    match kind {
        RatWriteKind::Words(channels) => {
            let [x, y, z, w] =
                [0, 1, 2, 3].map(|channel| wavefront.get_shadow(get_register(channel)).lanes);
            // A vector of three elements is stored as four, so its last 32 or 64 bits are padding.
            let may_be_padded = channels == 0xf && worker.setup.has_signature;
            let padded = if may_be_padded { w & !x & !y } else { LaneMask::NONE };
            let unset = lanes & (x | y | z | w) & !padded;
            for channel in iter_set_bits(channels.into()) {
                check_stored_word(worker, wavefront, get_register(channel as u32), unset);
            }
        }
        RatWriteKind::SubWord(bit_count) => check_bits(0, (1 << bit_count) - 1),
        RatWriteKind::Atomic { op: AtomicOp::Load, .. } | RatWriteKind::Reserved => {}
        RatWriteKind::Atomic { op, second_operand_channel, .. } => {
            check_bits(0, u32::MAX);
            if op.has_second_operand() {
                check_bits(second_operand_channel, u32::MAX);
            }
        }
    }
}

/// Reports the `lanes` that store an unset word from `register`.
///
/// Copying a structure also copies its padding, which is whole bytes after a member. A word whose first
/// byte is set and whose other bytes are each entirely set or unset is therefore exempt.
pub fn check_stored_word(
    worker: &mut Worker,
    wavefront: &Wavefront,
    register: VReg,
    lanes: LaneMask,
) {
    let shadow = wavefront.get_shadow(register);
    let is_padding = |lane: usize| {
        matches!(shadow.get_taint(lane).bits.to_le_bytes(), [0, 0 | 0xff, 0 | 0xff, 0 | 0xff])
    };
    let unset = (lanes & shadow.lanes).iter().filter(|&lane| !is_padding(lane));
    check_sink(worker, wavefront, Sink::Store(register), shadow, unset.collect());
}

/// Records the bytes that `write` accesses from the `offsets` of `region`.
fn check_locations(
    worker: &mut Worker,
    wavefront: &Wavefront,
    GprWrite { kind, data_gpr, .. }: GprWrite,
    RegionAccess { region_index, lanes, .. }: RegionAccess,
    offsets: &Lanes,
) {
    let get_channel = |channel| &wavefront.registers[VReg::from_gpr(data_gpr, channel)];
    let mut check_bytes = |mode, lanes, first_byte: u32, byte_count: u32, values: &Lanes| {
        let offsets = &offsets.map(|offset| offset.wrapping_add(first_byte) & !(byte_count - 1));
        let space = MemorySpace::Region(region_index);
        let access = MemoryAccess { space, mode, lanes, offsets, byte_count };
        check_access(worker, wavefront, None, access, Some(values));
    };
    match kind {
        RatWriteKind::Words(channels) => {
            for channel in iter_set_bits(channels.into()).map(|channel| channel as u32) {
                check_bytes(AccessMode::Write, lanes, 4 * channel, 4, get_channel(channel));
            }
        }
        RatWriteKind::SubWord(bit_count) => {
            check_bytes(AccessMode::Write, lanes, 0, bit_count / 8, get_channel(0))
        }
        // LLVM stores a byte or a short with MSKOR.
        RatWriteKind::Atomic {
            op: AtomicOp::MaskOr,
            second_operand_channel,
            returns_value: false,
        } => {
            for (mask, lanes) in lanes.partition_by_value(get_channel(second_operand_channel)) {
                let shift = mask.trailing_zeros() % 32;
                let values = &get_channel(0).map(|value| value >> shift);
                match (mask >> shift, shift) {
                    (0xff, 0 | 8 | 16 | 24) | (0xffff, 0 | 16) => check_bytes(
                        AccessMode::Write,
                        lanes,
                        shift / 8,
                        mask.count_ones() / 8,
                        values,
                    ),
                    _ => check_bytes(
                        AccessMode::Atomic { returns_value: false },
                        lanes,
                        0,
                        4,
                        values,
                    ),
                }
            }
        }
        RatWriteKind::Atomic { returns_value, .. } => {
            check_bytes(AccessMode::Atomic { returns_value }, lanes, 0, 4, get_channel(0))
        }
        RatWriteKind::Reserved => {}
    }
}

/// Checks the x coordinate and the first component of `write`, which every image format uses.
pub fn check_image_access(
    worker: &mut Worker,
    wavefront: &Wavefront,
    write: &RatWrite,
    lanes: LaneMask,
) {
    check_address(worker, wavefront, None, write.index_register, lanes);
    let kind =
        if let RatWriteKind::Words(_) = write.kind { RatWriteKind::Words(1) } else { write.kind };
    check_data(
        worker,
        wavefront,
        kind,
        wavefront.resolve_gpr(write.data_gpr, write.is_relative),
        lanes,
    );
}

/// Checks the index of `node` if it accesses scratch memory, the scatter buffer or a ring, and marks the
/// destination of a read as set.
pub fn check_indexed_access(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    node: &CfNode,
    lanes: LaneMask,
) {
    let inst = node.inst;
    let is_read = match node.operation {
        Operation::ScratchAccess | Operation::ScatterAccess => inst.reads_memory(),
        Operation::RingWrite => false,
        _ => return,
    };
    if inst.get(export::TYPE) & 1 != 0 && inst.op() != Some(CfOp::MEM_EXPORT_COMBINED) {
        check_address(
            worker,
            wavefront,
            None,
            VReg::from_gpr(inst.get(export::INDEX_GPR), 0),
            lanes,
        );
    }
    for burst_index in (0..=inst.get(export::BURST_COUNT)).filter(|_| is_read) {
        let gpr =
            wavefront.resolve_gpr(inst.get(export::RW_GPR) + burst_index, inst.has(export::RW_REL));
        for channel in 0..4 {
            wavefront.write_shadow(VReg::from_gpr(gpr, channel), lanes, &ShadowVector::CLEAN);
        }
    }
}
