//! Records the windows of a run that its page needs, and resolves steps to positions in them.

use std::fmt;

use crate::analysis::recorder::{RecordingOptions, Window, WriteGranularity, record_windows};
use crate::analysis::recording::{Recording, StepLocation};
use crate::analysis::survey::Survey;
use crate::analysis::{RecordingError, ReplayableRun};

/// The limits on the windows that are recorded for the steps outside the selected window.
const MAX_EXTRA_WINDOWS: usize = 12;
const EXTRA_WINDOW_STEPS: usize = 64;

/// A step that the reader can select. It is displayed as the attributes of a button.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub window: usize,
    /// The index of the step in its window.
    pub step: usize,
    pub lane: Option<u8>,
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"data-window="{}" data-step="{}""#, self.window, self.step)?;
        self.lane.map_or(Ok(()), |lane| write!(f, r#" data-lane="{lane}""#))
    }
}

/// The selected window, followed by those that contain other steps of interest.
pub(super) struct Recordings(pub Vec<Recording>);

impl Recordings {
    /// Records the selected window, with up to `value_capacity` values, and windows around as many of
    /// `targets` as the limit allows, which together hold at most as many values again.
    pub fn from_replay(
        run: &ReplayableRun,
        survey: &Survey,
        targets: impl Iterator<Item = StepLocation>,
        value_capacity: usize,
    ) -> Result<Self, RecordingError> {
        let options =
            RecordingOptions { granularity: WriteGranularity::CfInstruction, value_capacity };
        let selected = survey.record_selection(options)?;
        let mut windows: Vec<Window> = Vec::new();
        for target in targets.filter(|&target| selected.find_step(target).is_none()) {
            if windows.len() < MAX_EXTRA_WINDOWS
                && !windows.iter().any(|window| window.contains_step(target))
            {
                windows.push(Window::around_step(target, EXTRA_WINDOW_STEPS));
            }
        }
        let value_capacity = value_capacity / windows.len().max(1);
        let mut recordings =
            record_windows(run, &windows, RecordingOptions { value_capacity, ..options })?;
        recordings.insert(0, selected);
        Ok(Self(recordings))
    }

    /// Returns the position of `location` in the first window that contains it.
    pub fn find_link(&self, location: StepLocation) -> Option<Link> {
        self.0.iter().enumerate().find_map(|(window, recording)| {
            Some(Link { window, step: recording.find_step(location)?, lane: location.lane })
        })
    }
}
