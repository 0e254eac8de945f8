//! Collects the findings of one thread without duplicates, and its first error.

use std::collections::HashSet;

use super::wavefront::Wavefront;
use crate::control::Trap;
use crate::exec::error::RunError;
use crate::exec::ir::BarrierKind;
use crate::finding::{Code, Finding};
use crate::lane_mask::LaneMask;

/// The reason why an engine returns a wavefront to the scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The wavefront synchronises with the rest of its work-group.
    Barrier(BarrierKind),
    /// The wavefront has begun a `GLOBAL_WAVE_SYNC`, which the caller must execute.
    WaveSync,
    /// The wavefront's time slice has ended.
    Yield,
    /// The wavefront has ended or cannot continue. The other wavefronts are unaffected.
    EndWavefront,
    /// The launch stops, because the other wavefronts would fail in the same way.
    StopLaunch,
}

impl From<Trap> for Halt {
    fn from(trap: Trap) -> Self {
        match trap {
            Trap::FrameLimit => Self::StopLaunch,
            Trap::NoReturnAddress => Self::EndWavefront,
        }
    }
}

#[derive(Default)]
pub struct Diagnostics {
    pub findings: Vec<Finding>,
    /// For each of `findings`, the step of its wavefront at which it occurred, in an observed run.
    pub step_indices: Vec<u64>,
    pub error: Option<RunError>,
    /// The CF address and the code of each finding.
    reported: HashSet<(u32, Code)>,
}

impl Diagnostics {
    /// Reports a finding for `lanes` at the current instruction of `wavefront`, unless that address
    /// already has one with `code`.
    pub fn report_finding(
        &mut self,
        wavefront: &Wavefront,
        code: Code,
        lanes: LaneMask,
        create_finding: impl FnOnce(Code) -> Finding,
    ) {
        let pc = wavefront.progress.pc;
        if self.reported.insert((pc, code)) {
            self.findings.push(create_finding(code).at(pc).in_wave(wavefront.position.id, lanes.0));
            self.step_indices.push(wavefront.step_index);
        }
    }

    /// Reports behaviour that the manuals do not define.
    #[cold]
    pub fn report_undefined(
        &mut self,
        wavefront: &Wavefront,
        lanes: LaneMask,
        describe_cause: impl FnOnce() -> String,
    ) {
        self.report_finding(wavefront, Code::Undefined, lanes, |code| {
            let cause = describe_cause();
            Finding::error(code, format!("{cause}; the manuals do not say what happens then"))
        });
    }

    /// Stops the launch because the current instruction of `wavefront` requires `feature`.
    #[cold]
    pub fn report_unsupported(&mut self, wavefront: &Wavefront, feature: impl ToString) -> Halt {
        let cf = Some(wavefront.progress.pc);
        self.report_error(RunError::Unsupported { feature: feature.to_string(), cf })
    }

    /// Stops the launch with `error`.
    #[cold]
    pub fn report_error(&mut self, error: impl Into<RunError>) -> Halt {
        self.error.get_or_insert(error.into());
        Halt::StopLaunch
    }
}
