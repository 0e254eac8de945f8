//! Exports and stream writes, which produce a shader's results.

use super::sanitize::check_export;
use crate::exec::error::LaunchError;
use crate::exec::export_target::ExportTarget;
use crate::exec::simd::LaneVector;
use crate::exec::state::{Halt, Wavefront, Worker};
use crate::finding::{Code, Finding, Severity};
use crate::isa::cf::export::{self, PARAMETER, POSITION, TYPE_NAMES};
use crate::isa::{CfFlags, CfInst, CfOp, Instruction, MASKED};
use crate::lane_mask::LaneMask;
use crate::vectorize::vectorize;

/// The limit on the number of targets times the number of items. Such results occupy about 2.5 GB.
const MAX_RESULT_COUNT: usize = 1 << 26;

/// Executes an export, or a stream write without an index.
pub fn execute_export(
    worker: &mut Worker,
    wavefront: &mut Wavefront,
    inst: CfInst,
    lanes: LaneMask,
) -> Result<(), Halt> {
    let export_type = inst.get(export::TYPE);
    if inst.op() == Some(CfOp::EXPORT_DONE) {
        wavefront.finished_export_types |= 1 << export_type;
    }
    let is_export = inst.is(CfFlags::EXPORT);
    let selects: [u32; 4] = std::array::from_fn(|component| match is_export {
        true => inst.get(export::SWIZZLE[component]),
        false if inst.get(export::COMP_MASK) >> component & 1 != 0 => component as u32,
        false => MASKED,
    });
    for burst_index in 0..=inst.get(export::BURST_COUNT) {
        let Some(target) = ExportTarget::from_instruction(inst, burst_index) else {
            let array_base = inst.get(export::ARRAY_BASE) + burst_index;
            worker.diagnostics.report_undefined(wavefront, lanes, || {
                format!("an export of type {export_type} goes to {array_base}")
            });
            continue;
        };
        let gpr =
            wavefront.resolve_gpr(inst.get(export::RW_GPR) + burst_index, inst.has(export::RW_REL));
        store_export(worker, wavefront, target, gpr, selects, lanes & wavefront.control.valid)?;
    }
    Ok(())
}

/// Stores `gpr`, swizzled by `selects`, as the result of `lanes` for `target`.
pub fn store_export(
    worker: &mut Worker,
    wavefront: &Wavefront,
    target: ExportTarget,
    gpr: u32,
    selects: [u32; 4],
    lanes: LaneMask,
) -> Result<(), Halt> {
    if wavefront.shadow.is_some() {
        check_export(worker, wavefront, target, gpr, selects, lanes);
    }
    let stage = &worker.setup.stage;
    let block = worker.exports.get_block(target, wavefront.position.id.index);
    block.lanes |= lanes;
    for (index, (component, select)) in block.components.iter_mut().zip(selects).enumerate() {
        if select > 5 {
            continue;
        }
        let values = wavefront.registers.select_channel(gpr, select);
        block.component_mask |= 1 << index;
        vectorize!(worker.setup.simd_level, simd => {
            LaneVector::load(simd, values).store_mostly_unmasked(component, lanes)
        });
    }
    let (target_count, item_count) = (worker.exports.count_targets(), stage.count_items());
    if target_count.saturating_mul(item_count) > MAX_RESULT_COUNT {
        let error =
            LaunchError::TooManyExports { target_count, item_count, limit: MAX_RESULT_COUNT };
        return Err(worker.diagnostics.report_error(error));
    }
    Ok(())
}

/// Reports a shader that ends without an `EXPORT_DONE` for each type that it must export.
pub fn check_exports_are_done(worker: &mut Worker, wavefront: &Wavefront) {
    let Some(required_type) = worker.setup.required_export else { return };
    let export_types = worker.setup.export_types;
    let missing_types = (1 << required_type | export_types) & !wavefront.finished_export_types;
    let Some(type_name) = TYPE_NAMES.get(missing_types.trailing_zeros() as usize) else { return };
    // A vertex shader that exports parameters but no position violates no rule in the manuals.
    let lacks_only_position = export_types == 1 << PARAMETER && missing_types == 1 << POSITION;
    let severity = if lacks_only_position { Severity::Warning } else { Severity::Error };
    worker.diagnostics.report_finding(
        wavefront,
        Code::MissingExport,
        wavefront.control.present,
        |code| {
            let message = format!("the shader ends without an EXPORT_DONE of type {type_name}");
            Finding::new(severity, code, message)
                .help("make the last export of each type an EXPORT_DONE, outside every branch")
        },
    );
}
