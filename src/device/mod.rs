//! A virtual GPU, which executes the command streams that a driver submits to the kernel.
//!
//! The `processor` runs the PM4 packets of a submission. Most set registers. For a draw, `decode`
//! translates the registers, and the [`pipeline`](crate::pipeline) runs the result. Streams are
//! untrusted: there is no virtual memory, and every address is an offset in a buffer that is checked.

mod buffers;
mod data_share;
mod decode;
mod draw_packets;
mod error;
mod fields;
mod options;
mod packet;
mod picture;
mod processor;
mod refusals;
mod registers;
mod replay;
mod session;
mod state;
mod transfers;

pub use error::BufferError;
pub use options::DeviceOptions;
pub use picture::Picture;
pub use processor::WorkCounts;
pub use refusals::{Refusal, Refusals};
pub use replay::{ReplayError, replay_capture};
pub use session::{Device, DeviceResults};
