//! The sanitizers' view of local memory. An unset value may be copied through it.

use fearless_simd::Simd;

use super::findings::{check_access, check_address};
use crate::exec::ir::Effect;
use crate::exec::memory::{AtomicOp, BufferView, StridedRange, get_sub_word_mask};
use crate::exec::registers::VReg;
use crate::exec::sanitizer::{
    AccessMode, LocalShadow, MemoryAccess, MemorySpace, ShadowVector, Taint,
};
use crate::exec::simd::LaneVector;
use crate::exec::state::{Wavefront, Worker};
use crate::exec::units::data_share::{AccessOp, ResolvedAddresses, decode_accesses};
use crate::isa::AluOp;
use crate::lane_mask::LaneMask;

/// Checks the LDS operation `op` with the operands of `effect` on `lanes`.
#[inline(always)]
pub fn check_lds_op<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    (op, dword_offset): (AluOp, u32),
    lanes: LaneMask,
) {
    let ((first, second), slot) = (decode_accesses(op, dword_offset), Some(effect.slot));
    let mut results = [None, None];
    for (access, result) in [Some(first), second].into_iter().flatten().zip(&mut results) {
        let (address, kind) = (effect.inputs[access.address_source], access.kind);
        check_address(worker, wavefront, slot, address, lanes);
        let limit = worker.get_lds_limit(wavefront);
        let location = access.resolve_addresses(simd, &wavefront.registers[address], limit, lanes);
        if location.in_bounds.is_empty() {
            continue;
        }
        let (byte_count, value) = (kind.count_bits() / 8, kind.get_value_source());
        let value = value.map(|source| effect.inputs[source]);
        let offsets = LaneVector::load(simd, &location.addresses)
            .map_lanes(|address, _| address & !(byte_count - 1))
            .to_array();
        let mode = match kind {
            AccessOp::Atomic { .. } => {
                AccessMode::Atomic { returns_value: !effect.outputs.is_empty() }
            }
            _ if value.is_some() => AccessMode::Write,
            _ => AccessMode::Read,
        };
        let (space, lanes) = (MemorySpace::Local, location.in_bounds);
        let access = MemoryAccess { space, mode, lanes, offsets: &offsets, byte_count };
        check_access(
            worker,
            wavefront,
            slot,
            access,
            value.map(|value| &wavefront.registers[value]),
        );

        let Some(sanitizer) = &mut worker.sanitizer else { return };
        let operand = value.map_or(&ShadowVector::CLEAN, |value| wavefront.get_shadow(value));
        *result = update_shadow(simd, &mut sanitizer.local_shadow, kind, &location, operand);
    }
    for (&output, result) in effect.outputs.iter().zip(&results) {
        wavefront.write_shadow(output, lanes, result.as_deref().unwrap_or(&ShadowVector::CLEAN));
    }
}

/// Applies an access of `kind` with `operand` to `shadow`. Returns the shadow of its result, or `None` if
/// that is clean.
#[inline(always)]
fn update_shadow<S: Simd>(
    simd: S,
    shadow: &mut LocalShadow,
    kind: AccessOp,
    location: &ResolvedAddresses,
    operand: &ShadowVector,
) -> Option<Box<ShadowVector>> {
    let (indices, lanes) = (&location.indices, location.in_bounds);
    let unset_bits = BufferView::from_private(&mut shadow.unset_bits);
    let range = StridedRange::from_values(simd, indices, lanes, 1);
    let tainted_operands = lanes & operand.lanes;
    if matches!(kind, AccessOp::Write { .. }) && tainted_operands.is_empty() {
        match range {
            Some(range) => unset_bits.write_strided(simd, range, &[0; 64], lanes),
            None => unset_bits.scatter_words(indices, 0, &[0; 64], lanes),
        }
        return None;
    }
    let old_bits = match range {
        Some(range) => unset_bits.read_contiguous(simd, range),
        None => unset_bits.gather_words(simd, indices, 0, lanes),
    };
    if old_bits.is_zero_in(lanes) && tainted_operands.is_empty() {
        return None;
    }
    Some(Box::new(ShadowVector::from_fn(lanes, |lane| {
        update_word(shadow, kind, location.addresses[lane], operand.get_taint(lane))
    })))
}

/// Applies an access of `kind` to the word that contains `address`, and returns the taint of its result.
fn update_word(shadow: &mut LocalShadow, kind: AccessOp, address: u32, operand: Taint) -> Taint {
    let (index, mask) = (address / 4, get_sub_word_mask(address, kind.count_bits()));
    let (old, shift) = (shadow.read_taint(index, mask), mask.trailing_zeros());
    let new = match kind {
        AccessOp::Read | AccessOp::ReadSubWord { .. } => old,
        AccessOp::Write { .. }
        | AccessOp::WriteSubWord { .. }
        | AccessOp::Atomic { op: AtomicOp::Exchange, .. } => {
            operand.with_bits(operand.bits << shift & mask)
        }
        // These operations can set every bit, as when a program clears a word with AND.
        AccessOp::Atomic { op: AtomicOp::And | AtomicOp::MaskOr, .. } => operand,
        AccessOp::Atomic { .. } => Taint::merge_all([old, operand]).widen_to_word(),
    };
    if kind.get_value_source().is_some() {
        shadow.write_taint(index, mask, new);
    }
    old.with_bits(old.bits >> shift)
}
