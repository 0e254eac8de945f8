//! The choice of the wavefront and the steps that a view shows.

use super::replayable_run::ReplayableRun;
use crate::exec::RunError;
use crate::finding::Finding;

/// Selects the part of a run to record.
#[derive(Clone, Copy, Debug)]
pub struct StepSelection {
    /// The wavefront index. Defaults to the wavefront of the first error, or else of the first
    /// warning, or else 0.
    pub wavefront: Option<u64>,
    /// The lane of that wavefront to follow.
    pub lane: Option<u8>,
    /// The index of the first step. Defaults to 0, or to a later step if that is required to include
    /// the step of that finding.
    pub first_step: Option<u64>,
    /// The maximum number of steps.
    pub max_step_count: usize,
}

/// An error from recording a run.
#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    /// The replay failed.
    #[error(transparent)]
    Run(#[from] RunError),
    /// An index in the [`StepSelection`] is out of range.
    #[error("cannot show {kind} {index}: there are {count}, counted from 0")]
    OutOfRange {
        /// "wavefront", "lane", "step" or "byte".
        kind: &'static str,
        /// The requested index.
        index: u64,
        /// The number of wavefronts, lanes, steps or bytes.
        count: u64,
    },
    /// The watched argument with this index is missing or is not a buffer.
    #[error("cannot watch argument {0}, counted from 0: it is not a buffer")]
    NotABuffer(usize),
}

impl StepSelection {
    /// Returns a selection that shows `run` at the same wavefront as the other `runs`, which are
    /// builds of one program.
    #[must_use]
    pub fn align_wavefront(self, run: &ReplayableRun, runs: &[ReplayableRun]) -> Self {
        let findings = runs.iter().filter_map(|run| self.select_primary_finding(run));
        let primary =
            findings.map(|(_, finding)| finding).min_by_key(|finding| rank_finding(finding));
        let shared = primary.and_then(|finding| Some(finding.wavefront?.index));
        let shared = shared.filter(|&index| index < run.run.outcome.wavefronts);
        Self { wavefront: self.wavefront.or(shared), ..self }
    }

    /// Returns an error if the wavefront or the lane does not exist in `run`.
    pub(super) fn check_indices(self, run: &ReplayableRun) -> Result<(), RecordingError> {
        check_index("wavefront", self.wavefront, run.run.outcome.wavefronts)?;
        check_index("lane", self.lane.map(u64::from), run.program.chip.lanes.into())
    }

    /// Returns the most relevant finding that can apply to the selected wavefront, with its index.
    pub(super) fn select_primary_finding<'a>(
        self,
        run: &ReplayableRun<'a>,
    ) -> Option<(usize, &'a Finding)> {
        let is_applicable = |(_, finding): &(usize, &Finding)| {
            self.wavefront.zip(finding.wavefront).is_none_or(|(index, id)| index == id.index)
        };
        let findings = run.findings.iter().enumerate().filter(is_applicable);
        findings.min_by_key(|(_, finding)| rank_finding(finding))
    }

    /// Returns the selected wavefront, or else that of the primary finding, or else 0.
    pub(super) fn resolve_wavefront(self, run: &ReplayableRun) -> u64 {
        let finding = self.select_primary_finding(run).and_then(|(_, finding)| finding.wavefront);
        self.wavefront.or(finding.map(|id| id.index)).unwrap_or(0)
    }
}

/// Errors precede warnings, and findings that identify a wavefront precede those that do not.
fn rank_finding(finding: &Finding) -> (bool, bool) {
    (!finding.is_error(), finding.wavefront.is_none())
}

pub(super) fn check_index(
    kind: &'static str,
    index: Option<u64>,
    count: u64,
) -> Result<(), RecordingError> {
    match index {
        Some(index) if index >= count => Err(RecordingError::OutOfRange { kind, index, count }),
        _ => Ok(()),
    }
}
