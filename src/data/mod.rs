//! The input and output data of a run: parsed from specifications, read from files, and written.

mod allocation;
mod element;
mod error;
mod file;
mod npy;
mod random;
mod spec;
mod text;
mod texture;

pub(crate) use element::Number;
pub use element::{Element, iter_elements};
pub use error::{
    AllocationError, ContentError, DataError, ElementError, Excerpt, NpyError, RowError, SpecError,
    TableError, TextureError,
};
pub use file::{read_buffer, write_buffer};
pub use random::RandomStreamId;
pub use spec::{ArgSpec, DataSpec};
pub use texture::{TextureSpec, read_texture};

/// The maximum size of a buffer, in bytes.
pub const MAX_BUFFER_BYTES: u64 = 1 << 30;
