//! The state that the interpreter keeps for each wavefront.

use std::ops::{Index, IndexMut};

use super::bytecode::MaskId;
use crate::exec::ir::Condition;
use crate::lane_mask::LaneMask;

/// A power of two, so that indexing needs no bounds check.
const MASK_COUNT: usize = 2048;

pub struct InterpreterFrame {
    pub(super) masks: MaskFile,
    /// Set while the wavefront waits at a barrier inside an interpreted clause, or at a
    /// `GLOBAL_WAVE_SYNC`.
    pub(super) resume_point: Option<ResumePoint>,
}

impl InterpreterFrame {
    pub fn new() -> Self {
        Self { masks: MaskFile([LaneMask::ALL; MASK_COUNT]), resume_point: None }
    }

    /// Returns the point at which a barrier suspended the current clause, if it did, and clears it.
    #[inline(always)]
    pub fn take_resume_point(&mut self) -> Option<ResumePoint> {
        self.resume_point.take()
    }
}

#[derive(Clone, Copy)]
pub struct ResumePoint {
    pub(super) block_index: usize,
    /// The lanes that execute the clause.
    pub(super) lanes: LaneMask,
    /// Whether the wavefront's time slice ends with the clause.
    pub(super) yields: bool,
}

/// The lane masks that a clause computes.
pub struct MaskFile([LaneMask; MASK_COUNT]);

impl MaskFile {
    #[inline(always)]
    pub fn evaluate_condition(&self, condition: Condition<MaskId>) -> LaneMask {
        self[condition.mask] ^ LaneMask(u64::from(condition.is_negated).wrapping_neg())
    }
}

impl Index<MaskId> for MaskFile {
    type Output = LaneMask;

    #[inline(always)]
    fn index(&self, id: MaskId) -> &LaneMask {
        &self.0[usize::from(id.0) % MASK_COUNT]
    }
}

impl IndexMut<MaskId> for MaskFile {
    #[inline(always)]
    fn index_mut(&mut self, id: MaskId) -> &mut LaneMask {
        &mut self.0[usize::from(id.0) % MASK_COUNT]
    }
}
