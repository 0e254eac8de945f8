//! Restores the launch order of the traces and exports of wavefronts that end out of order.

use std::collections::BTreeMap;

use crate::exec::export_sink::ExportBlock;
use crate::exec::state::{Wavefront, Worker};
use crate::exec::trace::WavefrontTrace;

/// Receives the traces of one work-group.
pub type GroupConsumer<'a> = dyn FnMut(&mut [WavefrontTrace]) + 'a;

struct WavefrontResult {
    trace: WavefrontTrace,
    valid_mask: u64,
    /// Empty unless the worker has an export sink.
    exports: Vec<ExportBlock>,
    /// The local memory when the wavefront ended, if the sink receives it.
    lds: Option<Vec<u32>>,
}

pub struct ReorderBuffer<'a> {
    consume_traces: &'a mut GroupConsumer<'a>,
    /// The results that wait for an earlier wavefront, by wavefront index.
    pending: BTreeMap<u64, WavefrontResult>,
    next_index: u64,
    /// The traces of the wavefronts that precede `next_index` in its work-group.
    group_traces: Vec<WavefrontTrace>,
}

impl<'a> ReorderBuffer<'a> {
    pub fn new(consume_traces: &'a mut GroupConsumer<'a>) -> Self {
        Self { consume_traces, pending: BTreeMap::new(), next_index: 0, group_traces: Vec::new() }
    }

    /// Takes the results of `wavefront`, which has ended, and delivers all that are now in order.
    /// Returns `false` if the launch must stop.
    pub fn retire_wavefront(&mut self, worker: &mut Worker, wavefront: &mut Wavefront) -> bool {
        if worker.profiler.is_none() && worker.export_sink.is_none() {
            return true;
        }
        let (index, mut trace) = (wavefront.position.id.index, WavefrontTrace::default());
        wavefront.recorder.finish_trace(wavefront.progress, &mut trace);
        let exports = match worker.export_sink {
            Some(_) => worker.exports.take_blocks(index),
            None => Vec::new(),
        };
        let lds = (worker.export_sink.is_some() && worker.program.has_lds)
            .then(|| worker.lds[..worker.setup.lds_limit as usize / 4].to_vec());
        let valid_mask = wavefront.control.valid.0;
        self.pending.insert(index, WavefrontResult { trace, valid_mask, exports, lds });

        while let Some(result) = self.pending.remove(&self.next_index) {
            if let Some(sink) = &mut worker.export_sink {
                let continues =
                    sink.consume_exports(self.next_index, result.valid_mask, &result.exports);
                result.lds.iter().for_each(|lds| sink.consume_local_memory(lds));
                if !continues {
                    return false;
                }
            }
            self.next_index += 1;
            self.group_traces.push(result.trace);
            if self.group_traces.len() == worker.setup.size.wavefronts_per_group as usize {
                (self.consume_traces)(&mut self.group_traces);
                self.group_traces.clear();
            }
        }
        true
    }
}
