//! Buffered writing to standard output and standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use r600emu::device::Refusals;
use r600emu::report::Report;

/// Calls `write_content` on standard output. Colour codes are removed unless it is a terminal.
///
/// A broken pipe is not an error, so the command still exits with its own status.
pub fn write_stdout(
    write_content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    write_stream(anstream::stdout().lock(), write_content)
        .context("cannot write to standard output")
}

/// Like [`write_stdout`], but for standard error.
pub fn write_stderr(
    write_content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    write_stream(anstream::stderr().lock(), write_content).context("cannot write to standard error")
}

fn write_stream(
    stream: impl Write,
    write_content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, stream);
    match write_content(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Prints `report` as one JSON document if `as_json` is set, and otherwise as text.
pub fn print_report(report: &impl Report, as_json: bool) -> anyhow::Result<()> {
    write_stdout(|out| {
        if as_json {
            serde_json::to_writer(&mut *out, report)?;
            writeln!(out)
        } else {
            report.write_text(out)
        }
    })
}

/// Returns a bar for `file_count` files, which is drawn on a terminal if `is_visible` is set.
pub fn create_progress_bar(file_count: usize, is_visible: bool) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left")?;
    Ok(if is_visible {
        ProgressBar::new(file_count as u64).with_style(style)
    } else {
        ProgressBar::hidden()
    })
}

/// Prints `notes` on standard error. A write error is ignored, because notes do not affect results.
pub fn print_notes(notes: impl IntoIterator<Item: Display>) {
    let _ =
        write_stderr(|out| notes.into_iter().try_for_each(|note| writeln!(out, "note: {note}")));
}

/// Returns an error that lists the packets that a device did not execute, if there are any.
pub fn require_no_refusals(refusals: &Refusals) -> anyhow::Result<()> {
    anyhow::ensure!(refusals.is_empty(), "{}", refusals.list_messages().join("\nerror: "));
    Ok(())
}
