//! The progress bar and the timeouts of a fuzzing campaign.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use r600emu::fuzz::{Monitor, Summary};
use r600emu::labels::format_count;

use crate::signals;

/// The timeout of the reduction after the first Ctrl-C.
const INTERRUPTED_REDUCTION_TIMEOUT: Duration = Duration::from_secs(5);
/// The timeout of the reduction is a fifth of the search timeout, but at least this duration.
const MIN_REDUCTION_TIMEOUT: Duration = Duration::from_secs(60);
/// The position of the progress bar when a phase is complete.
const BAR_LENGTH: u64 = 1000;

/// Draws a progress bar, and ends each phase on its timeout or on Ctrl-C.
pub struct ProgressMonitor {
    bar: ProgressBar,
    case_count: u64,
    search_timeout: Option<Duration>,
    is_reduction_enabled: bool,
    search_start: Instant,
    reduction_start: OnceLock<Instant>,
}

impl ProgressMonitor {
    pub fn new(
        case_count: u64,
        search_timeout: Option<Duration>,
        is_reduction_enabled: bool,
    ) -> anyhow::Result<Self> {
        let style = ProgressStyle::with_template("{elapsed_precise} {bar:30} {msg}")?;
        let bar = ProgressBar::new(BAR_LENGTH).with_style(style);
        bar.enable_steady_tick(Duration::from_millis(500));
        Ok(Self {
            bar,
            case_count,
            search_timeout,
            is_reduction_enabled,
            search_start: Instant::now(),
            reduction_start: OnceLock::new(),
        })
    }

    pub fn clear_bar(&self) {
        self.bar.finish_and_clear();
    }

    fn update_bar(&self, fraction: f64, message: String) {
        self.bar.set_position((fraction * BAR_LENGTH as f64) as u64);
        self.bar.set_message(message);
    }
}

impl Monitor for ProgressMonitor {
    fn report_search_progress(&self, summary: &Summary) {
        let elapsed = self.search_start.elapsed();
        let time_fraction =
            self.search_timeout.map_or(0.0, |timeout| elapsed.div_duration_f64(timeout));
        let case_fraction = summary.case_count as f64 / self.case_count as f64;
        let buckets = format_count(summary.buckets.len(), "bucket");
        self.update_bar(
            time_fraction.max(case_fraction),
            format!("{} cases, {buckets}", summary.case_count),
        );
    }

    fn report_reduction_progress(&self, reduced_count: usize, bucket_count: usize) {
        self.reduction_start.get_or_init(Instant::now);
        let message =
            format!("reducing: {reduced_count} of {}", format_count(bucket_count, "bucket"));
        self.update_bar(reduced_count as f64 / bucket_count as f64, message);
    }

    fn should_stop_search(&self) -> bool {
        signals::get_interrupt_count() > 0
            || self.search_timeout.is_some_and(|timeout| self.search_start.elapsed() >= timeout)
    }

    fn should_stop_reduction(&self) -> bool {
        let timeout = match signals::get_interrupt_count() {
            _ if !self.is_reduction_enabled => return true,
            0 => self.search_timeout.map(|timeout| MIN_REDUCTION_TIMEOUT.max(timeout / 5)),
            1 => Some(INTERRUPTED_REDUCTION_TIMEOUT),
            _ => return true,
        };
        timeout
            .zip(self.reduction_start.get())
            .is_some_and(|(timeout, start)| start.elapsed() >= timeout)
    }

    fn get_interrupt_count(&self) -> usize {
        signals::get_interrupt_count()
    }
}
