//! Writes the result of a texture or memory fetch through its destination swizzle.

use crate::exec::registers::VReg;
use crate::exec::state::Wavefront;
use crate::isa::{FetchInst, Instruction, fetch};
use crate::lane_mask::{LaneMask, Lanes};

/// Writes `lanes` of the four `components` to the destination GPR of `inst` plus `burst_index`.
pub fn write_fetch_result(
    wavefront: &mut Wavefront,
    inst: FetchInst,
    burst_index: u32,
    lanes: LaneMask,
    components: &[Lanes; 4],
) {
    let gpr =
        wavefront.resolve_gpr(inst.get(fetch::DST_GPR) + burst_index, inst.has(fetch::DST_REL));
    let selects = std::array::from_fn(|channel| inst.get(fetch::DST_SWIZZLE[channel]));
    wavefront.registers.write_swizzled(VReg::from_gpr(gpr, 0), selects, components, lanes);
}
