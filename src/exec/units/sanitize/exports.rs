//! Decides which unset components of an export can reach its consumer.

use super::findings::{Sink, check_sink};
use crate::exec::export_target::ExportTarget;
use crate::exec::registers::VReg;
use crate::exec::state::{Wavefront, Worker};
use crate::isa::cf::export::POSITION;
use crate::lane_mask::LaneMask;

/// Checks the export of `gpr`, swizzled by `selects`, to `target`.
#[inline(never)]
pub fn check_export(
    worker: &mut Worker,
    wavefront: &Wavefront,
    target: ExportTarget,
    gpr: u32,
    selects: [u32; 4],
    lanes: LaneMask,
) {
    let components = selects.into_iter().enumerate().filter(|&(_, select)| select < 4);
    let components = components.map(|(index, select)| (index, VReg::from_gpr(gpr, select)));
    let entirely_unset = components
        .clone()
        .fold(lanes, |lanes, (_, register)| lanes & wavefront.get_shadow(register).lanes);
    let is_draw = worker.setup.bindings.is_from_registers();
    for (index, register) in components {
        let shadow = wavefront.get_shadow(register);
        let used_lanes = match (target, &worker.export_sink) {
            _ if shadow.lanes.is_empty() => continue,
            (ExportTarget::Pixel(_) | ExportTarget::Depth, Some(sink)) if is_draw => {
                if sink.uses_component(target, index) { lanes } else { continue }
            }
            (ExportTarget::Pixel(_), _) => lanes,
            (ExportTarget::Position(0), _) if worker.setup.required_export == Some(POSITION) => {
                lanes
            }
            // A later stage decides what it reads, and compilers export whole registers regardless.
            _ if is_draw => continue,
            _ => entirely_unset,
        };
        check_sink(worker, wavefront, Sink::Export(register, target), shadow, used_lanes);
    }
}
