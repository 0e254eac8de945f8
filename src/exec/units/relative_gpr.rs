//! Reads and writes of GPRs with relative addressing.

use fearless_simd::Simd;

use crate::exec::ir::{Effect, GprArray};
use crate::exec::memory::StridedRange;
use crate::exec::registers::VReg;
use crate::exec::simd::{LaneVector, Lanes};
use crate::exec::state::{Wavefront, Worker};
use crate::finding::{Code, Finding};
use crate::lane_mask::LaneMask;

/// Reads the element of `array` that each lane indexes if `effect` has an output, and otherwise
/// writes it.
#[inline(always)]
pub fn access_relative_gpr<S: Simd>(
    simd: S,
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    array: GprArray,
    lanes: LaneMask,
) {
    let gprs = LaneVector::load(simd, &wavefront.registers[effect.inputs[0]])
        .map_lanes(|index, _| index.wrapping_add(array.base_gpr));
    let undeclared = lanes & gprs.find_lanes(|gpr| gpr >= array.declared_count);
    let out_of_bounds = match undeclared {
        LaneMask::NONE => LaneMask::NONE,
        _ if worker.setup.bindings.is_from_registers() => {
            report_index_in_draw(worker, wavefront, effect.slot, array, undeclared);
            undeclared
        }
        _ => report_undeclared_gprs(
            worker,
            wavefront,
            effect.slot,
            array,
            &gprs.to_array(),
            undeclared,
        ),
    };
    let selected = LaneVector::splat(simd, 0)
        .select(out_of_bounds, gprs)
        .map_lanes(|gpr, _| VReg::from_gpr(gpr, array.channel).0.into())
        .to_array();
    let uniform_register =
        StridedRange::from_values(simd, &selected, lanes, 0).map(|range| VReg(range.start as u16));
    let get_register = |lane: usize| VReg(selected[lane] as u16);
    let mut registers = wavefront.registers.reborrow();
    match (&*effect.outputs, uniform_register) {
        (&[output], Some(register)) => {
            LaneVector::load(simd, &registers[register]).store(&mut registers[output])
        }
        (&[output], None) => lanes
            .for_each_lane(|lane| registers[output][lane] = registers[get_register(lane)][lane]),
        (_, Some(register)) => LaneVector::load(simd, &registers[effect.inputs[1]])
            .store_masked(&mut registers[register], lanes & !out_of_bounds),
        (_, None) => {
            let values = registers[effect.inputs[1]];
            (lanes & !out_of_bounds)
                .for_each_lane(|lane| registers[get_register(lane)][lane] = values[lane]);
        }
    }
}

/// Reports `lanes` of a draw, whose indices exceed the `NUM_GPRS` register. The hardware checks the
/// index and OpenGL permits the overrun, so this is a warning.
#[cold]
fn report_index_in_draw(
    worker: &mut Worker,
    wavefront: &Wavefront,
    slot: usize,
    array: GprArray,
    lanes: LaneMask,
) {
    let lanes = lanes & wavefront.control.valid;
    if !lanes.is_empty() {
        worker.diagnostics.report_finding(wavefront, Code::OutOfBounds, lanes, |code| {
            let message = format!(
                "relative addressing from R{} exceeds NUM_GPRS, which is {}, so a read returns R0 and a write is discarded",
                array.base_gpr, array.declared_count
            );
            Finding::warning(code, message).in_slot(slot).help("check the array index")
        });
    }
}

/// Reports `lanes`, whose `gprs` exceed the declared count. Returns those that exceed all 128 GPRs.
///
/// As with the stack size, a declaration that is too small is an error but changes no result.
#[cold]
fn report_undeclared_gprs(
    worker: &mut Worker,
    wavefront: &Wavefront,
    slot: usize,
    array: GprArray,
    gprs: &Lanes,
    lanes: LaneMask,
) -> LaneMask {
    let out_of_bounds: LaneMask =
        lanes.iter().filter(|&lane| gprs[lane] >= VReg::GPR_COUNT).collect();
    if !out_of_bounds.is_empty() {
        worker.diagnostics.report_finding(wavefront, Code::OutOfBounds, out_of_bounds, |code| {
            let gpr = gprs[out_of_bounds.get_first_lane()] as i32;
            let message = format!(
                "relative addressing reaches GPR {gpr}, so a read returns R0 and a write is discarded"
            );
            let help = "check the array index, and that MOVA loads it in this clause";
            Finding::error(code, message).in_slot(slot).help(help)
        });
    }
    let undeclared = lanes & !out_of_bounds;
    if !undeclared.is_empty() {
        worker.diagnostics.report_finding(wavefront, Code::UndeclaredGpr, undeclared, |code| {
            let (gpr, declared_count) = (gprs[undeclared.get_first_lane()], array.declared_count);
            let message = format!(
                "relative addressing reaches R{gpr}, but NUM_GPRS is {declared_count}: the chip would read R0 instead, or drop the write"
            );
            let help = "check the index, or declare GPRs for the whole array, which llc fails to do if only indices reach it; the results shown are those of a large enough NUM_GPRS";
            Finding::error(code, message).in_slot(slot).help(help)
        });
    }
    out_of_bounds
}
