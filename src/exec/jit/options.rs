//! The properties of a launch on which compiled code depends.

use fearless_simd::Level;

use crate::exec::options::SimdLevel;
use crate::exec::registers::{AffineForm, VReg};
use crate::exec::simd::has_avx512_foundation;
use crate::exec::state::Worker;
use crate::program::Stage;
use crate::stack::StackValidator;

#[derive(Clone)]
pub struct CompileOptions {
    /// The level of the Rust code that compiled code calls.
    pub level: Level,
    pub uses_avx512: bool,
    /// Whether the cycle model must see every access to memory.
    pub is_timed: bool,
    pub is_manual_push: bool,
    /// The number of lanes in a wavefront of the chip.
    pub lane_count: u32,
    pub stack_validator: StackValidator,
    /// Whether every present lane of a new wavefront is valid.
    pub are_all_lanes_valid: bool,
    /// The GPRs of a new wavefront that are affine.
    pub affine_gprs: Vec<(VReg, AffineForm)>,
}

impl CompileOptions {
    pub fn new(level: Level, worker: &Worker) -> Self {
        let Worker { options, setup, program, .. } = worker;
        Self {
            level,
            uses_avx512: matches!(options.simd, None | Some(SimdLevel::Avx512))
                && has_avx512_foundation(),
            is_timed: worker.profiler.is_some(),
            is_manual_push: options.manual_push,
            lane_count: setup.chip.lanes,
            stack_validator: worker.stack_usage.validator,
            are_all_lanes_valid: setup.size.stage == Stage::Compute,
            affine_gprs: setup.list_affine_gprs(&program.live_gprs),
        }
    }
}
