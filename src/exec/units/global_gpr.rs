//! The global GPRs, in which each lane shares its values with the same lane of other wavefronts
//! (Evergreen ISA manual, section 2.6.1.1).

use crate::exec::ir::Effect;
use crate::exec::registers::VReg;
use crate::exec::state::{Wavefront, Worker};
use crate::finding::{Code, Finding};
use crate::lane_mask::LaneMask;

/// Reads `channel` of the global GPR that each of `lanes` indexes from `base_gpr` if `effect` has an
/// output, and otherwise writes it.
pub fn access_global_gpr(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    effect: &Effect<VReg>,
    base_gpr: u32,
    channel: u32,
    lanes: LaneMask,
) {
    worker.global_gprs.resize(VReg::GPR_COUNT as usize * 4, [worker.options.poison; 64]);
    let gprs = wavefront.registers[effect.inputs[0]].map(|index| index.wrapping_add(base_gpr));
    let out_of_bounds: LaneMask =
        lanes.iter().filter(|&lane| gprs[lane] >= VReg::GPR_COUNT).collect();
    if let Some(lane) = out_of_bounds.iter().next() {
        worker.diagnostics.report_finding(wavefront, Code::OutOfBounds, out_of_bounds, |code| {
            let gpr = gprs[lane].cast_signed();
            let message = format!(
                "relative addressing reaches global GPR {gpr}, so a read returns 0 and a write is discarded"
            );
            Finding::error(code, message).in_slot(effect.slot).help("check the array index")
        });
    }
    let mut results = [0; 64];
    for lane in (lanes & !out_of_bounds).iter() {
        let word = &mut worker.global_gprs[VReg::from_gpr(gprs[lane], channel).to_index()][lane];
        match effect.inputs.get(1) {
            Some(&value) => *word = wavefront.registers[value][lane],
            None => results[lane] = *word,
        }
    }
    if let Some(&output) = effect.outputs.first() {
        wavefront.registers[output] = results;
    }
}
