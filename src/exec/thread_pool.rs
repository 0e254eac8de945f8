//! Distributes work-groups over host threads, and collects their traces in work-group order.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Mutex, mpsc};
use std::thread::{self, ScopedJoinHandle};
use std::{alloc, io};

use super::trace::{DispatchSize, WavefrontTrace};

/// The approximate maximum number of wavefronts in a batch.
const MAX_BATCH_WAVEFRONTS: u64 = 256;
/// Limits a batch to `remaining_groups / (thread_count * BATCHES_PER_THREAD)` work-groups, to balance
/// the load.
const BATCHES_PER_THREAD: u64 = 8;
/// The approximate maximum size of the traces of a batch.
const MAX_BATCH_TRACE_BYTES: u64 = 512 << 10;
/// The number of batches of traces that a thread may queue before it blocks.
const MAX_QUEUED_BATCHES: usize = 4;
/// The standard library's default stack size, for the error message if no thread can start.
const THREAD_STACK_BYTES: usize = 2 << 20;

/// Yields ranges of work-groups for one thread to run.
pub type Batches<'a> = dyn Iterator<Item = Range<u64>> + 'a;

/// Receives a vector whose given number of leading traces are those of a finished batch, and may swap
/// it for a used one. Returns whether the thread should continue.
pub type TraceConsumer<'a> = dyn FnMut(&mut Vec<WavefrontTrace>, usize) -> bool + 'a;

pub struct ThreadPool {
    thread_count: usize,
    wavefronts_per_group: u64,
    unclaimed_groups: Mutex<Range<u64>>,
}

impl ThreadPool {
    pub fn new(thread_count: usize, size: DispatchSize) -> Self {
        Self {
            thread_count,
            wavefronts_per_group: size.wavefronts_per_group.into(),
            unclaimed_groups: Mutex::new(0..size.group_count),
        }
    }

    /// Discards the work-groups that no thread has claimed.
    pub fn cancel_remaining_groups(&self) {
        if let Ok(mut groups) = self.unclaimed_groups.lock() {
            groups.start = groups.end;
        }
    }

    /// Calls `run_batches` on each thread, and returns the results.
    ///
    /// The calling thread only waits. Linux often starts a thread on its parent's core, and the two
    /// would share that core for milliseconds if the parent kept working.
    pub fn run_untraced<T: Send>(
        &self,
        run_batches: impl Fn(&mut Batches, &mut TraceConsumer) -> T + Sync,
    ) -> Vec<T> {
        let run_thread = || {
            let mut batches = std::iter::from_fn(|| self.claim_batch(u64::MAX, || true));
            run_batches(&mut batches, &mut |_, _| true)
        };
        thread::scope(|scope| {
            let threads =
                self.spawn_threads(|_| thread::Builder::new().spawn_scoped(scope, run_thread));
            threads.into_iter().map(join_thread).collect()
        })
    }

    /// Calls `run_batches` on each thread, and returns the results. Meanwhile the calling thread passes
    /// the traces of each batch to `consume_traces`, in the order in which the batches were claimed.
    pub fn run_traced<T: Send>(
        &self,
        run_batches: impl Fn(&mut Batches, &mut TraceConsumer) -> T + Sync,
        mut consume_traces: impl FnMut(&mut [WavefrontTrace]),
    ) -> Vec<T> {
        let (claim_sender, claim_receiver) = mpsc::channel();
        let run_batches = &run_batches;
        thread::scope(|scope| {
            let spawn_thread = |thread_index: usize| {
                let (trace_sender, trace_receiver) = mpsc::sync_channel(MAX_QUEUED_BATCHES);
                let (recycle_sender, recycle_receiver) = mpsc::channel();
                let claim_sender = claim_sender.clone();
                let thread = thread::Builder::new().spawn_scoped(scope, move || {
                    // The size of a work-group's traces is unknown until one has run.
                    let max_group_count = Cell::new(1);
                    let mut batches = std::iter::from_fn(|| {
                        self.claim_batch(max_group_count.get(), || {
                            claim_sender.send(thread_index).is_ok()
                        })
                    });
                    run_batches(&mut batches, &mut |traces, trace_count| {
                        max_group_count.set(self.compute_batch_limit(&traces[..trace_count]));
                        let recycled = recycle_receiver.try_recv().unwrap_or_default();
                        trace_sender
                            .send((std::mem::replace(traces, recycled), trace_count))
                            .is_ok()
                    })
                })?;
                Ok((thread, (trace_receiver, recycle_sender)))
            };
            let (threads, channels): (Vec<_>, Vec<_>) =
                self.spawn_threads(spawn_thread).into_iter().unzip();
            drop(claim_sender);
            for (trace_receiver, recycle_sender) in
                claim_receiver.into_iter().map(|index| &channels[index])
            {
                let Ok((mut traces, trace_count)) = trace_receiver.recv() else { break };
                consume_traces(&mut traces[..trace_count]);
                // Sending fails harmlessly if the thread has finished.
                let _ = recycle_sender.send(traces);
            }
            drop(channels);
            threads.into_iter().map(join_thread).collect()
        })
    }

    /// Returns the number of work-groups like those of `traces` that fit in [`MAX_BATCH_TRACE_BYTES`].
    fn compute_batch_limit(&self, traces: &[WavefrontTrace]) -> u64 {
        let byte_count: usize = traces.iter().map(WavefrontTrace::count_bytes).sum();
        let group_count = traces.len() as u64 / self.wavefronts_per_group;
        (group_count * MAX_BATCH_TRACE_BYTES / (byte_count as u64).max(1)).max(1)
    }

    /// Starts as many of the threads as the host allows. Those that start share all the work.
    fn spawn_threads<T>(&self, spawn_thread: impl FnMut(usize) -> io::Result<T>) -> Vec<T> {
        let threads: Vec<_> =
            (0..self.thread_count).map(spawn_thread).map_while(Result::ok).collect();
        if threads.is_empty() {
            alloc::handle_alloc_error(alloc::Layout::new::<[u8; THREAD_STACK_BYTES]>());
        }
        threads
    }

    /// Claims at most `max_group_count` work-groups. `announce_claim` runs before any later claim, and
    /// cancels this one by returning `false`.
    fn claim_batch(
        &self,
        max_group_count: u64,
        announce_claim: impl FnOnce() -> bool,
    ) -> Option<Range<u64>> {
        let mut unclaimed = self.unclaimed_groups.lock().ok()?;
        let group_count = (unclaimed.end - unclaimed.start)
            .div_ceil(self.thread_count as u64 * BATCHES_PER_THREAD)
            .min(MAX_BATCH_WAVEFRONTS.div_ceil(self.wavefronts_per_group))
            .min(max_group_count);
        let batch = unclaimed.start..unclaimed.start + group_count;
        unclaimed.start = batch.end;
        (!batch.is_empty() && announce_claim()).then_some(batch)
    }
}

fn join_thread<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
