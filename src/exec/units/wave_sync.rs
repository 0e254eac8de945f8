//! The semaphores and barriers of `GLOBAL_WAVE_SYNC` (Evergreen ISA manual, sections 3.8 and 9.1).

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use crate::chip::Chip;
use crate::exec::state::{Wavefront, Worker};
use crate::finding::{Code, Finding};
use crate::isa::cf::wave_sync;
use crate::isa::{CfInst, Instruction};

const RESOURCES_PER_ENGINE: u32 = 16;
/// The number of values of a resource, which has ten bits.
const VALUE_COUNT: i32 = 1 << 10;
const INVALID_INDEX_MODE: u32 = 3;

/// The resources of a chip. `W` identifies a wavefront to the caller.
pub struct WaveSyncUnit<W> {
    resources: Vec<SyncResource<W>>,
    /// The wavefronts whose instruction has completed, for the caller to remove and resume.
    pub released: Vec<W>,
}

struct SyncResource<W> {
    semaphore: i32,
    is_signed: bool,
    /// The wavefronts at a `SEMA_P`, in order of arrival.
    semaphore_waiters: VecDeque<W>,
    /// The number of wavefronts that the first of `barrier_waiters` waits for.
    barrier_size: usize,
    barrier_waiters: Vec<W>,
}

impl<W: PartialEq> WaveSyncUnit<W> {
    pub fn new(chip: &Chip) -> Self {
        let create_resource = |_| SyncResource {
            semaphore: 0,
            is_signed: false,
            semaphore_waiters: VecDeque::new(),
            barrier_size: 0,
            barrier_waiters: Vec::new(),
        };
        let resources = (0..RESOURCES_PER_ENGINE * chip.engines).map(create_resource).collect();
        Self { resources, released: Vec::new() }
    }

    /// Executes the current instruction of `wavefront`, which waits until `waiter` is in
    /// [`Self::released`].
    pub fn execute_instruction(&mut self, worker: &mut Worker, wavefront: &Wavefront, waiter: W) {
        let inst = worker.get_current_node(wavefront).inst;
        let Some(index) = resolve_resource(worker, wavefront, inst, self.resources.len()) else {
            return self.released.push(waiter);
        };
        let resource = &mut self.resources[index];
        match inst.get(wave_sync::GWS_OPCODE) {
            wave_sync::SEMA_V => {
                resource.increment_semaphore(worker, wavefront, index);
                self.released.push(waiter);
            }
            wave_sync::SEMA_P => resource.semaphore_waiters.push_back(waiter),
            wave_sync::BARRIER => {
                let size = read_value(wavefront, inst).max(1) as usize;
                if resource.barrier_waiters.is_empty() {
                    resource.barrier_size = size;
                } else if size != resource.barrier_size {
                    report_size_mismatch(worker, wavefront, index, size, resource.barrier_size);
                }
                resource.barrier_waiters.push(waiter);
                if resource.barrier_waiters.len() >= resource.barrier_size {
                    self.released.append(&mut resource.barrier_waiters);
                }
            }
            _ => {
                resource.semaphore = read_value(wavefront, inst);
                resource.is_signed = inst.has(wave_sync::SIGN);
                self.released.push(waiter);
            }
        }
        while let Some(waiter) = resource.semaphore_waiters.pop_front_if(|_| resource.semaphore > 0)
        {
            resource.semaphore -= 1;
            self.released.push(waiter);
        }
    }

    /// Returns the condition that `waiter` waits for as text, or `None` if it does not wait here.
    pub fn describe_wait(&self, waiter: &W) -> Option<String> {
        self.resources.iter().enumerate().find_map(|(index, resource)| {
            let SyncResource { semaphore, barrier_size, barrier_waiters, .. } = resource;
            if barrier_waiters.contains(waiter) {
                let arrival_count = barrier_waiters.len();
                Some(format!(
                    "the barrier on GWS resource {index} waits for {barrier_size} wavefronts and has {arrival_count}"
                ))
            } else {
                resource.semaphore_waiters.contains(waiter).then(|| {
                    format!("SEMA_P waits for GWS resource {index}, whose value is {semaphore}")
                })
            }
        })
    }
}

impl<W> SyncResource<W> {
    fn increment_semaphore(&mut self, worker: &mut Worker, wavefront: &Wavefront, index: usize) {
        let (min_value, max_value) = get_value_range(self.is_signed).into_inner();
        if self.semaphore < max_value {
            self.semaphore += 1;
        } else {
            self.semaphore = min_value;
            worker.diagnostics.report_undefined(wavefront, wavefront.control.active, || {
                format!("SEMA_V increments GWS resource {index} beyond {max_value}")
            });
        }
    }
}

fn get_value_range(is_signed: bool) -> RangeInclusive<i32> {
    if is_signed { -VALUE_COUNT / 2..=VALUE_COUNT / 2 - 1 } else { 0..=VALUE_COUNT - 1 }
}

/// Returns the operand of an `INIT` or a `BARRIER`.
fn read_value(wavefront: &Wavefront, inst: CfInst) -> i32 {
    let value = match inst.get(wave_sync::VAL_INDEX_MODE) {
        0 => inst.get(wave_sync::VALUE),
        index_mode => wavefront.get_index_offset(index_mode),
    } as i32;
    let is_negative = !get_value_range(inst.has(wave_sync::SIGN)).contains(&value);
    if is_negative { value - VALUE_COUNT } else { value }
}

/// Returns the index of the resource that `inst` selects, or reports that it selects none.
fn resolve_resource(
    worker: &mut Worker,
    wavefront: &Wavefront,
    inst: CfInst,
    resource_count: usize,
) -> Option<usize> {
    let index_mode = inst.get(wave_sync::RSRC_INDEX_MODE);
    let index = (inst.get(wave_sync::RESOURCE) + wavefront.get_index_offset(index_mode)) as usize;
    let (code, message) = if index_mode == INVALID_INDEX_MODE {
        (Code::ReservedEncoding, format!("RSRC_INDEX_MODE {index_mode} is reserved"))
    } else if index >= resource_count {
        let chip = worker.setup.chip;
        (
            Code::OutOfBounds,
            format!("GWS resource {index} is used, but {chip} has {resource_count}"),
        )
    } else {
        return Some(index);
    };
    let lanes = wavefront.control.active;
    worker.diagnostics.report_finding(wavefront, code, lanes, |code| Finding::error(code, message));
    None
}

#[cold]
fn report_size_mismatch(
    worker: &mut Worker,
    wavefront: &Wavefront,
    index: usize,
    size: usize,
    first_size: usize,
) {
    let lanes = wavefront.control.active;
    worker.diagnostics.report_finding(wavefront, Code::BarrierMismatch, lanes, |code| {
        let message = format!(
            "this barrier on GWS resource {index} is for {size} wavefronts, but the first wavefront there waits for {first_size}"
        );
        Finding::error(code, message)
    });
}
