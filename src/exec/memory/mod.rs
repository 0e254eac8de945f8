//! Guest memory: its contents, its address translation and its read-modify-write operations.

mod address_space;
mod atomic;
mod buffer;
mod shared_copy;
mod strided_range;
mod sub_word;

pub use address_space::{AddressSpace, Addressing, Region, RegionAccess, Resource, Scope};
pub use atomic::AtomicOp;
pub use buffer::BufferView;
pub use strided_range::StridedRange;
pub use sub_word::{get_sub_word_mask, get_sub_word_shift, read_sub_words, write_sub_words};
