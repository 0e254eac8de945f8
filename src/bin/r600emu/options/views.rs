//! The options that display the steps of a run: `--steps`, `--watch` and `--html`.

use std::path::PathBuf;

use clap::value_parser;
use r600emu::analysis::{StepSelection, WatchTarget};
use r600emu::files;
use r600emu::report::html::Page;
use r600emu::report::step_log::format_step_log;
use r600emu::report::watch_log::format_watch_log;

use crate::output;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Views", group = clap::ArgGroup::new("view").multiple(true))]
pub struct ViewOptions {
    /// Write a self-contained HTML page for stepping through the run
    #[arg(long, value_name = "FILE", group = "view")]
    pub(super) html: Option<PathBuf>,
    /// Print each CF step of one wavefront with its mask and stack; with --json, on standard error
    #[arg(long, group = "view")]
    steps: bool,
    /// With --steps, also print the values that are written to registers and to memory
    #[arg(long, requires = "steps")]
    writes: bool,
    /// List the instructions that write a register (R3, R3.x) or a byte of memory (arg0+256, local+16)
    #[arg(long = "watch", value_name = "LOCATION", group = "view")]
    watch_targets: Vec<WatchTarget>,
    /// The index of the wavefront to show [default: that of the first finding, or 0]
    #[arg(long, value_name = "N", requires = "view")]
    wavefront: Option<u64>,
    /// The lane of that wavefront to follow
    #[arg(long, value_name = "N", requires = "view")]
    lane: Option<u8>,
    /// The first step to show [default: 0, or shortly before the first finding]
    #[arg(long, value_name = "N", requires = "view")]
    from_step: Option<u64>,
    /// The maximum number of steps to show
    #[arg(long, value_name = "N", requires = "view", default_value_t = 1000)]
    #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
    window: u32,
}

impl ViewOptions {
    /// Returns whether `--steps`, `--watch` or `--html` is present.
    pub fn is_requested(&self) -> bool {
        self.prints_steps() || self.html.is_some()
    }

    /// Returns whether `--steps` or `--watch` is present.
    pub fn prints_steps(&self) -> bool {
        self.steps || !self.watch_targets.is_empty()
    }

    /// Writes `page` for `--html`, and prints the logs of each of its runs for `--steps` and `--watch`. The
    /// logs go to standard error if `prints_json` is set.
    pub fn write_views(&self, page: &Page, prints_json: bool) -> anyhow::Result<()> {
        let selection = StepSelection {
            wavefront: self.wavefront,
            lane: self.lane,
            first_step: self.from_step,
            max_step_count: self.window as usize,
        };
        if let Some(path) = &self.html {
            let html = page.to_html(selection)?;
            files::write_atomically(path, |out| out.write_all(html.as_bytes()))?;
        }
        for run in &page.runs {
            let aligned = selection.align_wavefront(run, &page.runs);
            let step_log = self.steps.then(|| format_step_log(run, aligned, self.writes));
            let watch_logs = self.watch_targets.iter().map(|target| {
                let is_register = matches!(target, WatchTarget::Register(_));
                format_watch_log(run, target, if is_register { aligned } else { selection })
            });
            for log in step_log.into_iter().chain(watch_logs) {
                let log = log?;
                if prints_json {
                    output::write_stderr(|out| writeln!(out, "{log}"))?;
                } else {
                    output::write_stdout(|out| writeln!(out, "{log}"))?;
                }
            }
        }
        Ok(())
    }
}
