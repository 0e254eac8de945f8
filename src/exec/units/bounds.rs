//! Reports out-of-bounds accesses to global memory.

use crate::exec::memory::{Addressing, Region};
use crate::exec::simd::Lanes;
use crate::exec::state::{Wavefront, Worker};
use crate::finding::{Code, Finding, Severity};
use crate::lane_mask::LaneMask;

#[derive(Clone, Copy)]
pub enum AccessKind {
    /// A read by the fetch instruction at word address `slot`.
    Read {
        slot: usize,
    },
    Write,
}

/// Reports that the `addresses` of `lanes` are outside every buffer.
#[cold]
pub fn report_out_of_bounds(
    worker: &mut Worker,
    wavefront: &Wavefront,
    kind: AccessKind,
    Addressing { scope, byte_count, .. }: Addressing,
    addresses: &Lanes,
    lanes: LaneMask,
) {
    let lane = lanes.get_first_lane();
    let address = addresses[lane];
    let location = match worker.memory.find_region(scope, address) {
        Some((region_index, base_address)) => {
            let Region { name, byte_count, .. } = &worker.memory.regions[region_index];
            format!("offset {} of {name}, which has {byte_count} bytes", address - base_address)
        }
        None => format!("address {address:#x}, below every buffer"),
    };
    let (verb, slot) = match kind {
        AccessKind::Read { slot } => ("reads", Some(slot)),
        AccessKind::Write => ("writes", None),
    };
    let op = worker.get_current_node(wavefront).control.op;
    let [x, y, z] = worker.setup.stage.get_item_coordinates(wavefront.position, lane);
    // The hardware checks each fetch of a draw against its resource, and OpenGL permits an overrun.
    let severity =
        if worker.setup.bindings.is_from_registers() { Severity::Warning } else { Severity::Error };
    worker.diagnostics.report_finding(wavefront, Code::OutOfBounds, lanes, |code| {
        let message =
            format!("in {op}, lane {lane} (item {x}, {y}, {z}) {verb} {byte_count} bytes at {location}");
        let help = "check the index, the buffer's size and the order of the arguments; such a read returns 0 and such a write is discarded";
        Finding { slot, ..Finding::new(severity, code, message).help(help) }
    });
}
