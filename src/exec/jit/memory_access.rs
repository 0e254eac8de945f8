//! The memory accesses that compiled code first attempts without a call: one element for each
//! lane, inside one buffer.
//!
//! These are the only addresses in compiled code that depend on the program's data. Each access has a
//! region cache for the buffer that it used last, and checks its indices against that cache before it
//! touches memory.

use super::frame::{ScalarSlot, WideSlot};
use super::region_cache::{AccessFormat, WIDE_ELEMENT_BYTES};
use crate::exec::ir::{ElementLayout, RatWrite, VertexFetch};
use crate::exec::memory::{Addressing, Scope};
use crate::exec::registers::VReg;
use crate::isa::FetchInst;

/// The largest distance between consecutive indices that host addressing can scale.
const MAX_INDEX_BYTES: u32 = 8;

/// The instruction that accesses memory.
#[derive(Clone, Copy)]
pub enum AccessOperation {
    /// `fetch` is the decoded form of `inst`, which is at the word address `slot`.
    Fetch {
        inst: FetchInst,
        slot: usize,
        fetch: VertexFetch,
    },
    RatWrite(RatWrite),
    /// An `LDS_WRITE` or an `LDS_READ_RET` at the word address `slot`.
    Lds {
        is_write: bool,
        slot: usize,
    },
}

impl AccessOperation {
    pub fn is_write(&self) -> bool {
        matches!(self, Self::RatWrite(_) | Self::Lds { is_write: true, .. })
    }

    /// Returns `None` for local memory, or for a store that is not a single word.
    pub fn get_addressing(&self) -> Option<Addressing> {
        match self {
            Self::Fetch { fetch, .. } => Some(fetch.addressing),
            Self::RatWrite(write) => write.get_single_word_addressing(),
            Self::Lds { .. } => None,
        }
    }

    /// Returns `None` if compiled code cannot attempt the access.
    pub fn find_format(&self) -> Option<AccessFormat> {
        let (index_bytes, element_bytes) = match self {
            Self::Lds { .. } => (1, 4),
            Self::Fetch { fetch, .. } if fetch.scalar_destination.is_none() => {
                copies_whole_words(fetch)
                    .then_some((fetch.addressing.stride, WIDE_ELEMENT_BYTES))?
            }
            _ => self
                .get_addressing()
                .map(|addressing| (addressing.stride, addressing.byte_count))?,
        };
        let is_supported = index_bytes.is_power_of_two()
            && element_bytes.is_power_of_two()
            && index_bytes <= MAX_INDEX_BYTES.max(element_bytes);
        is_supported.then_some(AccessFormat {
            index_bytes,
            element_bytes,
            is_write: self.is_write(),
        })
    }
}

/// Returns whether each channel of `fetch` is a word of its element in memory, a constant, or not written.
fn copies_whole_words(fetch: &VertexFetch) -> bool {
    let Addressing { scope, byte_count, .. } = fetch.addressing;
    fetch.layout == ElementLayout::Words
        && scope != Scope::RatReturn
        && fetch.selects.iter().any(|&select| select < 4)
        && fetch.selects.iter().all(|&select| select < byte_count / 4 || select >= 4)
}

/// What is known at compile time about the indices of the lanes. `base` holds the index of lane 0.
#[derive(Clone, Copy)]
pub enum IndexPattern {
    /// A read of one element into `result`.
    Uniform {
        base: ScalarSlot,
        result: ScalarSlot,
    },
    /// An access to adjacent elements. A read with a `pointer` only stores their host address there.
    Contiguous {
        base: ScalarSlot,
        pointer: Option<WideSlot>,
    },
    Unknown,
}

#[derive(Clone, Copy)]
pub struct MemoryAccess {
    pub operation: AccessOperation,
    pub format: AccessFormat,
    pub pattern: IndexPattern,
}

/// A [`MemoryAccess`] with its registers and its cache.
#[derive(Clone, Copy)]
pub struct InlineAccess {
    pub access: MemoryAccess,
    pub index_register: VReg,
    pub data_register: VReg,
    /// `None` if the program has more accesses than caches. The access is then always a call.
    pub cache_index: Option<usize>,
}
