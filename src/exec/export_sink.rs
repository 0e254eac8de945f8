//! The values that a wavefront exports, and the interface through which a pipeline consumes them.

use super::export_target::ExportTarget;
use crate::lane_mask::{LaneMask, Lanes};

/// The values that one wavefront has exported to one target.
#[repr(C, align(64))]
pub struct ExportBlock {
    /// A component that every export has masked is 0.
    pub(crate) components: [Lanes; 4],
    pub(crate) target: ExportTarget,
    pub(crate) wavefront_index: u64,
    /// The lanes that have exported.
    pub(crate) lanes: LaneMask,
    /// Bit `n` is set if an export has written component `n`.
    pub(crate) component_mask: u8,
}

impl ExportBlock {
    pub(crate) fn get_value(&self, lane: usize) -> [u32; 4] {
        self.components.each_ref().map(|component| component[lane])
    }
}

/// Receives the exports of a shader's wavefronts, in order and on one thread. They are then absent
/// from the [`Outcome`](super::Outcome).
pub trait ExportSink {
    /// Consumes the `blocks` of wavefront `wavefront_index`, which has ended with the valid lanes in
    /// `valid_mask`. Returns `false` to stop the launch.
    fn consume_exports(
        &mut self,
        wavefront_index: u64,
        valid_mask: u64,
        blocks: &[ExportBlock],
    ) -> bool;

    /// Returns whether component `index` of a pixel's colour or depth `target` affects the results.
    fn uses_component(&self, _target: ExportTarget, _index: usize) -> bool {
        false
    }

    /// Consumes the final local memory of the wavefront whose exports were consumed last, if it has
    /// accessed any.
    fn consume_local_memory(&mut self, _words: &[u32]) {}
}
