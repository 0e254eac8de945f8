//! The records that describe a driver's use of the GPU, and the file that stores them.
//!
//! The same records travel over the socket between the preloaded library and the emulator.

mod file;
mod record;

pub use file::{CaptureError, CaptureReader, CaptureWriter, is_capture, is_capture_file};
pub use record::{MAX_WRITE_WORDS, Record};
