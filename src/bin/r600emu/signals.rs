//! Signal handlers that kill child processes and remove temporary files before the process exits.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use r600emu::cleanup;

static INTERRUPT_COUNT: AtomicUsize = AtomicUsize::new(0);

/// Returns the number of times that Ctrl-C was pressed without terminating the process.
pub fn get_interrupt_count() -> usize {
    INTERRUPT_COUNT.load(Ordering::SeqCst)
}

/// Counts a Ctrl-C and kills the child processes, unless `limit` interrupts were already counted.
/// Returns whether the interrupt was handled.
fn try_handle_interrupt(limit: usize) -> bool {
    let is_handled = get_interrupt_count() < limit;
    if is_handled {
        // This order guarantees that a thread whose child is killed observes the new count.
        INTERRUPT_COUNT.fetch_add(1, Ordering::SeqCst);
        cleanup::kill_children();
    }
    is_handled
}

/// Installs the signal handlers. The first `graceful_interrupt_count` SIGINT signals only increment
/// the count that [`get_interrupt_count`] returns.
#[cfg(unix)]
pub fn install_handlers(graceful_interrupt_count: usize) -> io::Result<()> {
    use std::sync::Arc;

    use signal_hook::consts::{SIGABRT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    use signal_hook::{flag, iterator::Signals, low_level};

    // After a failed allocation, the standard library prints the size and aborts. The allocation
    // error hook is unstable, so the SIGABRT handler sets the exit status.
    let status = crate::status::Status::Error.get_code().into();
    flag::register_conditional_shutdown(SIGABRT, status, Arc::new(true.into()))?;
    // If SIGXFSZ has any handler, a write beyond `ulimit -f` returns an error.
    flag::register(SIGXFSZ, Arc::default())?;

    let ignored_mask = read_ignored_signals().unwrap_or(0);
    let is_handled = |&signal: &i32| {
        ignored_mask >> (signal - 1) & 1 == 0 || signal == SIGINT && graceful_interrupt_count > 0
    };
    let mut signals =
        Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(is_handled))?;
    let handle_signals = move || {
        for signal in signals.forever() {
            if signal != SIGINT || !try_handle_interrupt(graceful_interrupt_count) {
                cleanup::release_before_exit();
                // A shell aborts its script only if the child was terminated by the signal.
                let _ = low_level::emulate_default_handler(signal);
                low_level::exit(128 + signal);
            }
        }
    };
    std::thread::Builder::new().spawn(handle_signals).map(drop)
}

/// Returns the mask of the signals that the parent set to be ignored, as `nohup` does. Returns
/// `None` on systems other than Linux.
#[cfg(unix)]
fn read_ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}

/// Installs the Ctrl-C handler. The first `graceful_interrupt_count` interrupts only increment the
/// count that [`get_interrupt_count`] returns.
#[cfg(not(unix))]
pub fn install_handlers(graceful_interrupt_count: usize) -> io::Result<()> {
    let handle_interrupt = move || {
        if !try_handle_interrupt(graceful_interrupt_count) {
            cleanup::release_before_exit();
            std::process::exit(130);
        }
    };
    ctrlc::set_handler(handle_interrupt).map_err(io::Error::other)
}
