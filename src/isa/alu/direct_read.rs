//! The addresses of `LDS_DIRECT_A` and `LDS_DIRECT_B` (Evergreen ISA manual, section 8.3.1).

use super::Special;

/// A read of local memory with a constant distance between adjacent lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DirectRead {
    /// The index of the dword that the first lane reads.
    pub offset: u32,
    /// The distance between lanes, in dwords.
    pub stride: u32,
    /// Whether lanes are counted from the start of the work-group, rather than of the wavefront.
    pub is_group_relative: bool,
    /// Whether the hardware reads 32 dwords in a cycle, rather than 16.
    pub reads_32_dwords: bool,
}

impl DirectRead {
    /// Decodes the read of `source` from the first literal word of its group. Returns `None` for any
    /// other source.
    pub fn decode(source: Special, literal_word: u64) -> Option<Self> {
        let bits = match source {
            Special::LDS_DIRECT_A => literal_word as u32,
            Special::LDS_DIRECT_B => (literal_word >> 32) as u32,
            _ => return None,
        };
        Some(Self {
            offset: bits & 0x1fff,
            stride: bits >> 13 & 0x7f,
            is_group_relative: bits >> 22 & 1 != 0,
            reads_32_dwords: literal_word >> 63 != 0,
        })
    }

    /// Returns whether the manual allows the stride, which must cause no bank conflict.
    pub fn has_legal_stride(self) -> bool {
        self.stride == 0 || !self.stride.is_multiple_of(if self.reads_32_dwords { 4 } else { 2 })
    }
}
