//! Writes the image and the timeline of a run to files.

use std::path::Path;

use crate::emulate::Run;
use crate::exec::Outcome;
use crate::files::{self, FileError};
use crate::graphics;
use crate::launch::Work;
use crate::program::Program;
use crate::timing::TimelineWindow;

/// Writes the first colour export of `outcome` as a PNG file. Does nothing unless `work` is a grid.
///
/// Without `keeps_alpha`, only killed pixels are transparent.
pub fn save_image(
    path: &Path,
    work: Work,
    outcome: &Outcome,
    keeps_alpha: bool,
) -> Result<(), FileError> {
    let Work::Grid { width, height } = work else { return Ok(()) };
    let pixels = match outcome.exports.iter().find(|(target, _)| target.starts_with("pixel")) {
        Some((_, pixels)) => pixels,
        None => &vec![None; width as usize * height as usize],
    };
    files::write_atomically(path, |out| graphics::write_png(out, width, pixels, keeps_alpha))
}

/// Writes the timeline that `run` recorded for `window`. Adds a note to `run` if the timeline is
/// missing or truncated.
pub fn save_timeline(
    path: &Path,
    program: &Program,
    run: &mut Run,
    window: TimelineWindow,
) -> Result<(), FileError> {
    let notes = &mut run.outcome.notes;
    let Some(timeline) = run.timing.as_ref().and_then(|timing| timing.timeline.as_ref()) else {
        notes.push("the run was stopped, so no timeline was written".to_owned());
        return Ok(());
    };
    files::write_atomically(path, |out| timeline.write(out, program))?;
    if timeline.is_cut {
        notes.push(format!(
            "the timeline is cut to {} wavefronts from number {}, and {} steps of each; \
             see --trace-from and --trace-steps",
            window.count, window.first, window.steps
        ));
    }
    Ok(())
}
