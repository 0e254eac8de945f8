//! Reports data races, and unset values that reach a store, an export, an address or a branch.

use crate::exec::export_target::ExportTarget;
use crate::exec::registers::VReg;
use crate::exec::sanitizer::{
    AccessMode, AccessSite, MemoryAccess, MemorySpace, Origin, Race, ShadowVector,
};
use crate::exec::simd::Lanes;
use crate::exec::state::{Wavefront, Worker};
use crate::finding::{Code, Finding, Severity};
use crate::lane_mask::LaneMask;

/// A use of a value that makes its unset bits observable.
#[derive(Clone, Copy)]
pub enum Sink {
    Branch,
    /// An address or an index, with the word address of its instruction if that is in a clause.
    Address(Option<usize>),
    Store(VReg),
    Export(VReg, ExportTarget),
}

/// OpenGL permits undefined values and unordered accesses, so they are warnings in a draw.
fn get_severity(worker: &Worker) -> Severity {
    if worker.setup.bindings.is_from_registers() { Severity::Warning } else { Severity::Error }
}

/// Reports the `lanes` in which lane mask `mask_index`, the condition of a branch, a break or a kill, is
/// unset.
#[inline(never)]
pub fn check_branch(worker: &mut Worker, wavefront: &Wavefront, mask_index: u16, lanes: LaneMask) {
    if let Some(shadow) = &wavefront.shadow {
        check_sink(worker, wavefront, Sink::Branch, shadow.masks.get_vector(mask_index), lanes);
    }
}

/// Reports the `lanes` in which `register`, an address or an index, is unset.
pub fn check_address(
    worker: &mut Worker,
    wavefront: &Wavefront,
    slot: Option<usize>,
    register: VReg,
    lanes: LaneMask,
) {
    check_sink(worker, wavefront, Sink::Address(slot), wavefront.get_shadow(register), lanes);
}

/// Reports the `lanes` in which `value` is unset. Helper pixels have no effect, so they are exempt.
#[inline]
pub fn check_sink(
    worker: &mut Worker,
    wavefront: &Wavefront,
    sink: Sink,
    value: &ShadowVector,
    lanes: LaneMask,
) {
    let lanes = lanes & value.lanes & wavefront.control.valid;
    if let Some(lane) = lanes.iter().next() {
        report_unset_value(worker, wavefront, sink, value.get_taint(lane).origin, lanes);
    }
}

#[cold]
fn report_unset_value(
    worker: &mut Worker,
    wavefront: &Wavefront,
    sink: Sink,
    origin: Origin,
    lanes: LaneMask,
) {
    // The stage that consumes an export may ignore it.
    let severity =
        if let Sink::Export(..) = sink { Severity::Warning } else { get_severity(worker) };
    worker.diagnostics.report_finding(wavefront, Code::Uninitialized, lanes, |code| {
        let (subject, slot) = match sink {
            Sink::Branch => ("a branch condition".to_owned(), None),
            Sink::Address(slot) => ("an address".to_owned(), slot),
            Sink::Store(register) => {
                (format!("the value stored from {}", register.format_gpr()), None)
            }
            Sink::Export(register, target) => {
                (format!("the value exported from {} to {target}", register.format_gpr()), None)
            }
        };
        let lane = lanes.get_first_lane();
        let message = format!(
            "in lane {lane}, {subject} depends on {origin}, which was read before it was written"
        );
        let help = match origin {
            Origin::Register(_) => {
                "write the register on every path before this one, or specify it if it is an input"
            }
            Origin::Local(_) => {
                "write the location first, with a barrier in between if another wavefront writes it"
            }
        };
        Finding { slot, ..Finding::new(severity, code, message).help(help) }
    });
}

/// Records `access` by the instruction at word address `slot`, and reports a race. For a write, the
/// low bytes of `values` are the new contents.
pub fn check_access(
    worker: &mut Worker,
    wavefront: &Wavefront,
    slot: Option<usize>,
    access: MemoryAccess,
    values: Option<&Lanes>,
) {
    let (Some(sanitizer), Some(shadow)) = (&mut worker.sanitizer, &wavefront.shadow) else {
        return;
    };
    let access = MemoryAccess { lanes: access.lanes & wavefront.control.valid, ..access };
    let is_unchanged = |lane: usize| {
        let offset = access.offsets[lane];
        let word = match access.space {
            MemorySpace::Local => worker.lds[offset as usize / 4],
            MemorySpace::Region(index) => worker.memory.buffers[index].read_word(offset / 4),
        };
        let mask = u32::MAX >> (32 - 8 * access.byte_count);
        values.is_some_and(|values| ((word >> (offset % 4 * 8)) ^ values[lane]) & mask == 0)
    };
    let site = AccessSite {
        wavefront: wavefront.position.id,
        cf: wavefront.progress.pc,
        mode: access.mode,
    };
    if let Some(race) = sanitizer.races.record_access((site, shadow.phase), access, &is_unchanged) {
        report_race(worker, wavefront, slot, access, race);
    }
}

#[cold]
fn report_race(
    worker: &mut Worker,
    wavefront: &Wavefront,
    slot: Option<usize>,
    access: MemoryAccess,
    Race { lanes, other }: Race,
) {
    let get_verb = |mode| match mode {
        AccessMode::Read => "reads",
        AccessMode::Write => "writes",
        AccessMode::Atomic { .. } => "atomically updates",
    };
    let (severity, setup) = (get_severity(worker), worker.setup);
    worker.diagnostics.report_finding(wavefront, Code::DataRace, lanes, |code| {
        let (lane, id) = (lanes.get_first_lane(), wavefront.position.id);
        let [x, y, z] = setup.stage.get_item_coordinates(wavefront.position, lane);
        let memory = match access.space {
            MemorySpace::Local => "local memory",
            MemorySpace::Region(index) => &setup.bindings.regions[index].name,
        };
        let other_access = format!(
            "wavefront {} of work-group {} {} it",
            other.wavefront.index,
            other.wavefront.group,
            get_verb(other.mode)
        );
        let message = format!(
            "lane {lane} (item {x}, {y}, {z}) of wavefront {} {} byte {} of {memory}, and {other_access} at CF {}, with no barrier or atomic operation between them",
            id.index,
            get_verb(access.mode),
            access.offsets[lane],
            other.cf,
        );
        let help = match other.wavefront.group == id.group {
            true => "put a barrier between the two accesses, or make both atomic",
            false => "no barrier orders different work-groups; use separate locations or launches, or make both accesses atomic",
        };
        let finding = Finding::new(severity, code, message).related(other.cf, other_access);
        Finding { slot, ..finding.help(help) }
    });
}
