//! Binds a launch to a lowered kernel or shader, and runs it.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::bytecode::{Access, Binding, Builtin, Bytecode, ComparisonSite, region};
use super::float::{FloatUnit, Rounding};
use super::interpreter::{ExportState, Interpreter, Observation};
use super::memory::{AccessError, Memory, Region, Sharing};
use super::scheduler::{Schedule, Scheduler};
use super::value::Value;
use super::{Cause, Execution, Fault, ReferenceError};
use crate::chip::Chip;
use crate::difftest::Results;
use crate::exec::NdRange;
use crate::launch::{Arg, Buffer, Launch};
use crate::program::{Scalar, Stage};

/// The maximum total size of the buffers of a launch.
const MAX_DATA_BYTES: usize = 1 << 30;

/// The options for one run of the source.
#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    /// The maximum number of loop iterations of one work-item, summed over all its loops.
    pub iteration_limit: u32,
    /// The maximum number of scalar operations in the launch.
    pub step_limit: u64,
    pub(in crate::difftest) rounding: Rounding,
    pub(in crate::difftest) schedule: Schedule,
}

impl Default for RunOptions {
    fn default() -> Self {
        let (rounding, schedule) = Default::default();
        Self { iteration_limit: 100_000, step_limit: u64::MAX, rounding, schedule }
    }
}

/// One run of the source.
pub struct HostRun {
    /// The results, or the fault that ended the run.
    pub outcome: Result<Execution, Fault>,
    pub(in crate::difftest) step_count: u64,
    /// One entry for each of [`HostFunction::get_sites`].
    pub(in crate::difftest) observations: Vec<Observation>,
}

/// A kernel or shader that is ready to run on the host.
pub struct HostFunction {
    bytecode: Bytecode,
    chip: &'static Chip,
    /// The ids of the regions that a previous run wrote after reading them. Reads are recorded from
    /// the start of a run only for these and for local memory.
    modified_regions: RefCell<BTreeSet<u32>>,
}

impl HostFunction {
    pub(super) fn new(bytecode: Bytecode, chip: &'static Chip) -> Self {
        Self { bytecode, chip, modified_regions: RefCell::default() }
    }

    pub(in crate::difftest) fn get_sites(&self) -> &[ComparisonSite] {
        &self.bytecode.sites
    }

    /// Runs the function on a copy of the buffers of `launch`.
    pub fn run(&self, launch: &Launch, options: RunOptions) -> Result<HostRun, ReferenceError> {
        loop {
            let mut scheduler = self.bind_launch(launch, options)?;
            let fault = match scheduler.run_launch() {
                Ok(()) => None,
                Err(AccessError::Fault(kind, address)) => {
                    Some(self.describe_fault(kind, address, scheduler.position))
                }
                Err(AccessError::UnrecordedReads(region_id)) => {
                    self.modified_regions.borrow_mut().insert(region_id);
                    continue;
                }
            };
            let step_count = scheduler.interpreter.step_count;
            let observations = std::mem::take(&mut scheduler.interpreter.observations);
            let outcome = fault.map_or_else(|| Ok(self.collect_results(scheduler)), Err);
            return Ok(HostRun { outcome, step_count, observations });
        }
    }

    /// Creates the memory and the initial state for a run of `launch`.
    fn bind_launch<'a>(
        &'a self,
        launch: &'a Launch,
        options: RunOptions,
    ) -> Result<Scheduler<'a>, ReferenceError> {
        let bytecode = &self.bytecode;
        let sizes = NdRange::for_entry(launch.work, &bytecode.entry, self.chip)?;
        let mut initial_slots = bytecode.initial_slots.clone();
        let uniform_builtins = [
            (Builtin::GroupCount, sizes.groups),
            (Builtin::GlobalSize, sizes.global),
            (Builtin::LocalSize, sizes.local),
        ];
        for (builtin, values) in uniform_builtins {
            initial_slots[builtin.get_slot(0) as usize..][..3]
                .copy_from_slice(&values.map(Value::new));
        }

        // The contents of each region, and whether it is local memory.
        let create_word_buffer = |words| (Buffer::from_words(Scalar::U32, words), false);
        let mut buffers = vec![create_word_buffer(Vec::new()); region::IMPLICIT_ARGUMENTS as usize];
        buffers.push(create_word_buffer([&[sizes.dimensions], &sizes.offset[..]].concat()));
        let constant_numbers = 0..region::FIRST_ARGUMENT - region::FIRST_CONSTANT_BUFFER;
        buffers.extend(constant_numbers.map(|number| {
            create_word_buffer(launch.constants.get(&number).cloned().unwrap_or_default())
        }));
        if bytecode.entry.stage == Stage::Compute {
            buffers.extend(self.bind_arguments(launch, &mut initial_slots)?);
        } else {
            self.check_registers(launch, sizes.count_groups() as usize)?;
            buffers.extend(bytecode.parameters.iter().map(|_| create_word_buffer(Vec::new())));
        }
        buffers.extend(
            bytecode
                .variables
                .iter()
                .map(|variable| (Buffer::zeroed(Scalar::U8, variable.size), variable.is_local)),
        );

        let local_regions = (0..buffers.len()).filter(|&region_id| buffers[region_id].1).collect();
        let regions = (0..).zip(buffers).map(|(region_id, (buffer, is_local))| {
            let is_modified = is_local || self.modified_regions.borrow().contains(&region_id);
            Region::new(
                buffer,
                if is_modified { Sharing::Shared } else { Sharing::AssumedReadOnly },
            )
        });
        let mut memory = Memory::default();
        memory.regions = regions.collect();
        for (region_id, variable) in
            (bytecode.get_first_variable_region()..).zip(&bytecode.variables)
        {
            for &(member, value) in &variable.initializer {
                let (format, offset) = (member.format, member.offset);
                let access = Access { format, offset, alignment_log2: 0, is_atomic: false };
                memory
                    .store(Value::new_pointer(region_id, 0), access, member.width, value)
                    .expect("a member lies within its variable");
            }
        }

        let lane_count = sizes.count_groups() as usize;
        let exports = bytecode.export_targets.iter().map(|_| ExportState {
            values: vec![None; lane_count],
            undefined_channels: vec![0; lane_count],
        });
        let interpreter = Interpreter {
            bytecode,
            memory,
            float_unit: FloatUnit::new(options.rounding),
            exports: exports.collect(),
            observations: vec![Observation::default(); bytecode.sites.len()],
            step_count: 0,
            step_limit: options.step_limit,
            iteration_limit: options.iteration_limit,
        };
        Ok(Scheduler {
            interpreter,
            launch,
            sizes,
            wavefront_size: self.chip.lanes as usize,
            schedule: options.schedule,
            initial_slots,
            local_regions,
            position: (0, 0),
            intervals: Vec::new(),
        })
    }

    /// Stores the pointer arguments of `launch` in `slots`. Returns the memory of each argument,
    /// and whether it is local memory.
    fn bind_arguments(
        &self,
        launch: &Launch,
        slots: &mut [Value],
    ) -> Result<Vec<(Buffer, bool)>, ReferenceError> {
        let (parameters, name) = (&self.bytecode.parameters, &self.bytecode.entry.name);
        if parameters.len() != launch.args.len() {
            let (expected, actual) = (parameters.len(), launch.args.len());
            return Err(ReferenceError::Launch(format!(
                "`{name}` has {expected} parameters, but the launch has {actual} arguments"
            )));
        }
        let sizes = launch.args.iter().filter_map(Arg::buffer).map(|buffer| buffer.bytes().len());
        if sizes.sum::<usize>() > MAX_DATA_BYTES {
            return Err(ReferenceError::Unsupported("launches with over 1 GiB of data".into()));
        }
        let mut buffers = Vec::new();
        for (index, (&binding, arg)) in parameters.iter().zip(&launch.args).enumerate() {
            let pointer = Value::new_pointer(region::FIRST_ARGUMENT + index as u32, 0);
            buffers.push(match (binding, arg) {
                (Binding::Value { size }, Arg::Value { bytes, .. }) if bytes.len() <= size => {
                    let mut buffer = Buffer::zeroed(Scalar::U8, size);
                    buffer.bytes_mut()[..bytes.len()].copy_from_slice(bytes);
                    (buffer, false)
                }
                (Binding::Buffer(slot), Arg::Buffer(_, buffer)) => {
                    slots[slot as usize] = pointer;
                    (buffer.clone(), false)
                }
                (Binding::Unavailable, Arg::Buffer(_, buffer)) => (buffer.clone(), false),
                (Binding::Buffer(_) | Binding::Unavailable, Arg::Value { bytes, .. })
                    if bytes[..] == [0; 4] =>
                {
                    (Buffer::zeroed(Scalar::U8, 0), false)
                }
                (Binding::Local(slot), &Arg::Local(size)) if size <= Chip::LDS_BYTES => {
                    slots[slot as usize] = pointer;
                    (Buffer::zeroed(Scalar::U8, size as usize), true)
                }
                _ => {
                    return Err(ReferenceError::Launch(format!(
                        "argument {index} does not match the signature of `{name}`"
                    )));
                }
            });
        }
        Ok(buffers)
    }

    /// Returns an error unless `launch` has a value of each input register for `lane_count` lanes.
    fn check_registers(&self, launch: &Launch, lane_count: usize) -> Result<(), ReferenceError> {
        for gpr in 0..self.bytecode.parameters.len() as u32 {
            let word_count = launch.gprs.get(&gpr).map_or(0, Vec::len);
            if word_count != 4 && word_count < 4 * lane_count {
                return Err(ReferenceError::Launch(format!(
                    "R{gpr} has no value for lane {}",
                    word_count / 4
                )));
            }
        }
        Ok(())
    }

    fn describe_fault(&self, kind: Cause, address: Value, (group, item): (u32, u32)) -> Fault {
        let (region_id, offset) = address.split_pointer();
        let argument = region_id.checked_sub(region::FIRST_ARGUMENT).map(|index| index as usize);
        let is_buffer = |&index: &usize| {
            matches!(self.bytecode.parameters.get(index), Some(Binding::Buffer(_)))
        };
        Fault {
            cause: kind,
            group,
            item: (self.bytecode.entry.stage == Stage::Compute).then_some(item),
            location: if region_id == 0 {
                String::new()
            } else {
                self.bytecode.describe_address(address)
            },
            buffer_offset: argument.filter(is_buffer).map(|index| (index, offset)),
        }
    }

    fn collect_results(&self, scheduler: Scheduler) -> Execution {
        let Interpreter { memory, float_unit, exports, .. } = scheduler.interpreter;
        let describe_address = |address| self.bytecode.describe_address(address);
        let mut execution = Execution {
            results: Results::default(),
            uses_floats: float_unit.was_used,
            has_contended_atomics: memory.hazards.has_contended_atomics,
            write_conflict: memory.hazards.write_conflict.map(describe_address),
            underaligned_access: memory.hazards.underaligned.map(describe_address),
            buffer_states: Default::default(),
            undefined_channels: Default::default(),
            intervals: scheduler.intervals,
        };
        let regions = memory.regions.into_iter().skip(region::FIRST_ARGUMENT as usize);
        let arguments =
            scheduler.launch.args.iter().zip(regions).take(self.bytecode.parameters.len());
        for (index, (_, region)) in
            arguments.enumerate().filter(|(_, (arg, _))| arg.buffer().is_some())
        {
            execution.results.buffers.insert(index, region.buffer);
            execution.buffer_states.insert(index, (region.states, region.written));
        }
        for (target, export) in self.bytecode.export_targets.iter().zip(exports) {
            execution.results.exports.insert(target.clone(), export.values);
            execution.undefined_channels.insert(target.clone(), export.undefined_channels);
        }
        execution
    }
}
