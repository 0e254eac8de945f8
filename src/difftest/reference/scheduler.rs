//! Runs the work-items of a launch in a configurable order, and detects divergent barriers.

use std::collections::VecDeque;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::Cause;
use super::bytecode::{Binding, Builtin};
use super::interpreter::{Exit, Interpreter, WorkItem};
use super::memory::{AccessError, Clock};
use super::value::Value;
use crate::exec::NdRange;
use crate::launch::Launch;

/// An execution order of the work-items. It affects results only through atomic operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Schedule {
    /// Each work-item runs to its next barrier, in ascending order.
    #[default]
    Forward,
    /// Each work-item runs to its next barrier, in descending order of work-group and work-item.
    Reverse,
    /// The work-items of a wavefront alternate at each atomic operation.
    Lockstep {
        /// Whether the wavefronts and work-groups run in descending order.
        is_reversed: bool,
    },
    /// A random work-item continues at each atomic operation.
    Random(u32),
}

/// The state of one run of a launch.
pub struct Scheduler<'a> {
    pub interpreter: Interpreter<'a>,
    pub launch: &'a Launch,
    pub sizes: NdRange,
    pub wavefront_size: usize,
    pub schedule: Schedule,
    /// The initial slot values of each work-item.
    pub initial_slots: Vec<Value>,
    /// The ids of the local-memory regions, which are reset for each work-group.
    pub local_regions: Vec<usize>,
    /// The indices of the running work-group and work-item.
    pub position: (u32, u32),
    /// For each barrier interval, the last epoch before it and its work-group index.
    pub intervals: Vec<(u32, u32)>,
}

/// The storage for the work-items of a work-group.
struct WorkItemPool {
    /// The work-items that have started and not finished, by index in the work-group.
    suspended: Vec<Option<WorkItem>>,
    /// The finished work-items, whose slots and private regions can be reused.
    finished: Vec<WorkItem>,
    allocated_count: u32,
}

impl Scheduler<'_> {
    pub fn run_launch(&mut self) -> Result<(), AccessError> {
        let (group_count, item_count) = (self.sizes.count_groups(), self.sizes.count_group_items());
        let seed = if let Schedule::Random(seed) = self.schedule { seed } else { 0 };
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed.into());
        let mut order: Vec<u32> = (0..item_count).collect();
        let (mut batch_size, mut first_group, mut is_reversed) = (1, 0, false);
        match self.schedule {
            Schedule::Forward => {}
            Schedule::Reverse => is_reversed = true,
            Schedule::Lockstep { is_reversed: reversed } => {
                (batch_size, is_reversed) = (self.wavefront_size, reversed);
            }
            Schedule::Random(_) => {
                order.shuffle(&mut rng);
                (batch_size, first_group) = (order.len(), rng.random_range(0..group_count));
            }
        }
        let mut batches: Vec<_> = order.chunks(batch_size).collect();
        if is_reversed {
            batches.reverse();
        }
        let suspended = order.iter().map(|_| None).collect();
        let mut pool = WorkItemPool { suspended, finished: Vec::new(), allocated_count: 0 };
        for index in 0..group_count {
            let group = if is_reversed { group_count - 1 - index } else { index };
            self.position.0 = (group + first_group) % group_count;
            self.run_group(&batches, &mut pool, &mut rng)?;
        }
        Ok(())
    }

    /// Runs the current work-group. In each barrier interval, `batches` run in order, and the
    /// work-items of one batch are interleaved.
    fn run_group(
        &mut self,
        batches: &[&[u32]],
        pool: &mut WorkItemPool,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Result<(), AccessError> {
        let (item_count, memory) = (self.sizes.count_group_items(), &mut self.interpreter.memory);
        for &region_id in &self.local_regions {
            memory.regions[region_id].reset();
        }
        memory.clock.group_start = memory.clock.interval_start;
        let mut queue = VecDeque::new();
        loop {
            let interval_start = self.interpreter.memory.clock.interval_start;
            if interval_start > Clock::MAX_EPOCH - item_count
                || self.interpreter.step_count > self.interpreter.step_limit
            {
                return Err(Cause::StepLimit.into());
            } else if !self.launch.args.is_empty() {
                self.intervals.push((interval_start, self.position.0));
            }
            // The barrier at which the first work-item waits, or `Some(None)` if it finished.
            let mut first_barrier = None;
            for batch in batches {
                queue.extend(batch.iter().copied());
                while let Some(index) = queue.pop_front() {
                    let (exit, barrier) = self.resume_item(index, pool)?;
                    if exit == Exit::Yielded {
                        let is_random = matches!(self.schedule, Schedule::Random(_));
                        let length = queue.len();
                        queue.insert(
                            if is_random { rng.random_range(0..=length) } else { length },
                            index,
                        );
                    } else if *first_barrier.get_or_insert(barrier) != barrier {
                        return Err(Cause::DivergentBarrier.into());
                    }
                }
            }
            self.interpreter.memory.clock.interval_start += item_count;
            if first_barrier.flatten().is_none() {
                return Ok(());
            }
        }
    }

    /// Runs work-item `index` until it yields, reaches a barrier or finishes. Also returns the
    /// program counter and the iteration hash of the barrier at which it waits, if any.
    fn resume_item(
        &mut self,
        index: u32,
        pool: &mut WorkItemPool,
    ) -> Result<(Exit, Option<(usize, u64)>), AccessError> {
        self.position.1 = index;
        let clock = &mut self.interpreter.memory.clock;
        clock.epoch = clock.interval_start + index + 1;
        let lane = self.position.0 as usize;
        let suspended = pool.suspended[index as usize].take();
        let mut item = suspended.unwrap_or_else(|| self.start_item(pool));
        let exit = self.interpreter.run_item(&mut item, lane)?;
        let barrier = (exit == Exit::AtBarrier).then_some((item.pc, item.iteration_hash));
        if exit == Exit::Finished {
            for export in self.interpreter.exports.iter_mut().filter(|_| item.is_killed) {
                (export.values[lane], export.undefined_channels[lane]) = (None, 0);
            }
            pool.finished.push(item);
        } else {
            pool.suspended[index as usize] = Some(item);
        }
        Ok((exit, barrier))
    }

    fn start_item(&self, pool: &mut WorkItemPool) -> WorkItem {
        let (mut slots, pool_index) = match pool.finished.pop() {
            Some(item) => (item.slots, item.pool_index),
            None => {
                pool.allocated_count += 1;
                (self.initial_slots.clone(), pool.allocated_count - 1)
            }
        };
        let (group, index) = self.position;
        let ids = [
            (Builtin::LocalId, index, self.sizes.local),
            (Builtin::GroupId, group, self.sizes.groups),
        ];
        for (builtin, mut remainder, sizes) in ids {
            for (axis, size) in sizes.into_iter().enumerate() {
                slots[builtin.get_slot(axis) as usize] = Value::new(remainder % size);
                remainder /= size;
            }
        }
        for (gpr, binding) in (0..).zip(&self.interpreter.bytecode.parameters) {
            let Binding::Register(channels) = binding else { break };
            let (values, _) = self.launch.gprs[&gpr].as_chunks::<4>();
            let value = values[if values.len() == 1 { 0 } else { group as usize }];
            for (&slot, word) in channels.iter().zip(value) {
                slots[slot as usize] = Value::new(word);
            }
        }
        WorkItem {
            slots,
            pool_index,
            pc: 0,
            iteration_count: 0,
            iteration_hash: 0,
            is_killed: false,
        }
    }
}
