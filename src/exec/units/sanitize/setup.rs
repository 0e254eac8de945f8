//! The state of the sanitizers at the start of a launch and of a wavefront.

use fearless_simd::{Level, Simd};

use crate::exec::memory::Scope;
use crate::exec::sanitizer::{LocalShadow, Origin, RaceDetector, Sanitizer, ShadowVector, Taint};
use crate::exec::simd::{LaneVector, Lanes};
use crate::exec::state::{Wavefront, Worker};

pub fn create_sanitizer(worker: &Worker, level: Level) -> Box<Sanitizer> {
    let (regions, rats) = (worker.memory.regions, &worker.setup.bindings.rats);
    let get_address = |index: usize| worker.memory.buffers[index].expose_address().0;
    let is_writable = |index: usize| {
        regions[index].argument_index.is_some()
            || rats.values().any(|&scope| scope == Scope::Region(index))
    };
    // A driver binds one buffer both to a RAT and to a fetch resource, which are different regions.
    let find_owner = |index: usize| {
        let aliases = (0..regions.len()).filter(|&other| get_address(other) == get_address(index));
        let largest = aliases.clone().max_by_key(|&other| regions[other].byte_count);
        largest.filter(|_| aliases.clone().any(is_writable))
    };
    let region_sizes = regions.iter().map(|region| region.byte_count as usize);
    let byte_counts = std::iter::once(size_of_val(&worker.lds[..])).chain(region_sizes);
    let races = RaceDetector::new(level, byte_counts, (0..regions.len()).map(find_owner).collect());
    Box::new(Sanitizer { races, local_shadow: LocalShadow::default() })
}

/// Marks the registers and local words that the driver has not written for `wavefront`, which has just
/// been initialised.
#[inline(never)]
pub fn initialize_shadow<S: Simd>(simd: S, worker: &mut Worker, wavefront: &mut Wavefront) {
    let Worker { setup, program, options, lds, sanitizer: Some(sanitizer), .. } = worker else {
        return;
    };
    let Wavefront { position, registers, shadow, control, loaded_parameters, .. } = wavefront;
    let group = position.id.group;
    if sanitizer.local_shadow.group != Some(group) {
        let initialized_count = match program.reads_parameter_base {
            true => lds.len(),
            false => setup.stage.get_initial_lds(group).len(),
        };
        sanitizer.local_shadow.begin_group(group, lds.len(), initialized_count);
    }
    let shadow = shadow.get_or_insert_default();
    shadow.registers.clear_all();
    shadow.masks.clear_all();
    (shadow.phase, shadow.synchronizes_at_clause_end) = (0, false);

    // An input can equal the poison, so a lane is unset only if it also keeps a second pattern.
    let (poison, gprs) = (options.poison, &program.poisoned_gprs);
    let find_lanes = |values: &Lanes, pattern: u32| {
        LaneVector::load(simd, values).find_lanes(|value| value == pattern)
    };
    let candidates: Vec<_> = gprs.iter().map(|&gpr| find_lanes(&registers[gpr], poison)).collect();
    for (&gpr, &lanes) in gprs.iter().zip(&candidates) {
        LaneVector::splat(simd, !poison).store_masked(&mut registers[gpr], lanes);
    }
    setup.initialize_wavefront(simd, *position, registers, &program.live_gprs, loaded_parameters);
    for (&gpr, &lanes) in gprs.iter().zip(&candidates) {
        let unset = lanes & find_lanes(&registers[gpr], !poison) & control.present;
        LaneVector::splat(simd, poison).store_masked(&mut registers[gpr], lanes);
        let taint = Taint { bits: u32::MAX, origin: Origin::Register(gpr) };
        shadow.registers.write_lanes(gpr.0, unset, &ShadowVector::from_fn(unset, |_| taint));
    }
}
