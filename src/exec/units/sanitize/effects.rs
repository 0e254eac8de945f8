//! The sanitizers' view of the effects of an ALU clause.

use fearless_simd::Simd;

use super::findings::check_address;
use super::local_memory::check_lds_op;
use crate::exec::ir::{Action, Effect, GprArray};
use crate::exec::registers::VReg;
use crate::exec::sanitizer::{ShadowVector, Taint};
use crate::exec::state::{Wavefront, Worker};
use crate::lane_mask::LaneMask;
use crate::semantics::MultiSlotInput;

/// Checks the operands of `effect` on `lanes`, and sets the shadows of its outputs.
#[inline(never)]
pub fn check_effect<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    lanes: LaneMask,
) {
    match effect.action {
        Action::Lds { op, offset } => simd.vectorize(
            #[inline(always)]
            || check_lds_op(simd, worker, wavefront, effect, (op, offset), lanes),
        ),
        _ => check_register_effect(worker, wavefront, effect, lanes),
    }
}

fn check_register_effect(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    lanes: LaneMask,
) {
    use Action::*;
    if wavefront.shadow.as_ref().is_none_or(|shadow| shadow.registers.is_clean()) {
        return;
    }
    let Effect { action, slot, inputs, outputs } = effect;
    if matches!(action, ReadGpr(_) | WriteGpr(_) | AccessGlobalGpr { .. } | ReadConstant { .. }) {
        check_address(worker, wavefront, Some(*slot), inputs[0], lanes);
    }
    let shadows = || inputs.iter().map(|&input| wavefront.get_shadow(input));
    let tainted = lanes & shadows().fold(LaneMask::NONE, |lanes, shadow| lanes | shadow.lanes);
    let merge_inputs = |lane| Taint::merge_all(shadows().map(|shadow| shadow.get_taint(lane)));
    let result = match *action {
        ReadGpr(array) | WriteGpr(array) => return copy_element(wavefront, effect, array, lanes),
        SetCfIndex(_) => {
            let first_lane = lanes.iter().take(1).collect();
            return check_address(worker, wavefront, Some(*slot), inputs[0], first_lane);
        }
        ApplyInMode(..) | CompareInMode(..) => {
            ShadowVector::from_fn(tainted, |lane| merge_inputs(lane).widen_to_word())
        }
        // Each result uses only some of the twelve sources, so find out whether it uses an unset one.
        Joint { function, channel, modifiers, modes } => ShadowVector::from_fn(tainted, |lane| {
            let evaluate = |flipped_bits: u32| {
                let sources = [0, 3, 6, 9].map(|first| {
                    [0, 1, 2].map(|source| {
                        let input = inputs[first + source];
                        let unset_bits = wavefront.get_shadow(input).get_taint(lane).bits;
                        wavefront.registers[input][lane] ^ (unset_bits & flipped_bits)
                    })
                });
                function(&MultiSlotInput { chan: channel, sources, modifiers, modes })
            };
            merge_inputs(lane).with_bits(evaluate(0) ^ evaluate(u32::MAX)).widen_to_word()
        }),
        _ => ShadowVector::CLEAN,
    };
    outputs.iter().for_each(|&output| wavefront.write_shadow(output, lanes, &result));
}

/// Copies the shadow of a relative read or write of `array`.
fn copy_element(
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    array: GprArray,
    lanes: LaneMask,
) {
    let indices = wavefront.registers[effect.inputs[0]];
    for (index, lanes) in lanes.partition_by_value(&indices) {
        let gpr = Some(index.wrapping_add(array.base_gpr)).filter(|&gpr| gpr < VReg::GPR_COUNT);
        let element = gpr.map(|gpr| VReg::from_gpr(gpr, array.channel));
        let (source, destination) = match effect.outputs.first() {
            Some(&output) => (element, Some(output)),
            None => (Some(effect.inputs[1]), element),
        };
        let Some(destination) = destination else { continue };
        // An index that is out of bounds has its own finding.
        let source = source.map(|source| wavefront.get_shadow(source));
        match source.filter(|shadow| !(shadow.lanes & lanes).is_empty()).cloned() {
            Some(shadow) => wavefront.write_shadow(destination, lanes, &shadow),
            None => wavefront.write_shadow(destination, lanes, &ShadowVector::CLEAN),
        }
    }
}
