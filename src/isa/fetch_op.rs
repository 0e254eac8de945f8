//! The opcodes of fetch instructions, and their encoding formats.

use FetchFormat::{DataShare, MemoryRead, Texture, Vertex};

use super::opcode::opcodes;

/// The `INST` of every memory instruction. `MEM_OP` selects the operation.
pub(super) const MEMORY_INST: u32 = 2;
/// The offset added to `MEM_OP` to form a memory instruction's code.
pub(super) const MEMORY_FORMAT: u16 = 0x100;

/// The encoding format of a fetch instruction, which determines its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FetchFormat {
    /// See [`vertex`](super::fetch::vertex).
    Vertex,
    /// See [`texture`](super::fetch::texture). Reserved opcodes are decoded in this format.
    Texture,
    /// See [`memory_read`](super::fetch::memory_read).
    MemoryRead,
    /// See [`data_share`](super::fetch::data_share).
    DataShare,
}

opcodes! {
    /// A vertex, texture or memory fetch.
    FetchOp: FetchFormat {
        VFETCH                [0]                       Vertex;
        SEMFETCH              [1]                       Vertex;
        GET_BUFFER_RESINFO    [NO, 14]                  Vertex;

        READ_SCRATCH          [NO, 0x100, 0x100, 0x100] MemoryRead;
        READ_REDUCTION        [NO, 0x101, NO, NO]       MemoryRead;
        READ_SCATTER          [NO, 0x102, 0x102, 0x102] MemoryRead;
        LOCAL_DS_WRITE        [NO, 0x104, NO, NO]       DataShare;
        LOCAL_DS_READ         [NO, 0x105, NO, NO]       DataShare;
        GLOBAL_DS_WRITE       [NO, 0x106, NO, NO]       DataShare;
        GLOBAL_DS_READ        [NO, 0x107, NO, NO]       DataShare;
        GDS                   [NO, 0x104]               DataShare;
        TF_WRITE              [NO, 0x105]               DataShare;

        LD                    [3]                       Texture;
        GET_TEXTURE_RESINFO   [4]                       Texture;
        GET_NUMBER_OF_SAMPLES [5]                       Texture;
        GET_LOD               [6]                       Texture;
        GET_GRADIENTS_H       [7]                       Texture;
        GET_GRADIENTS_V       [8]                       Texture;
        GET_LERP              [9, NO]                   Texture;
        SET_TEXTURE_OFFSETS   [NO, 9]                   Texture;
        KEEP_GRADIENTS        [NO, 10, 10, 10]          Texture;
        SET_GRADIENTS_H       [11]                      Texture;
        SET_GRADIENTS_V       [12]                      Texture;
        PASS                  [13]                      Texture;
        SET_CUBEMAP_INDEX     [14, NO]                  Texture;
        FETCH4                [15, NO]                  Texture;
        SAMPLE                [16]                      Texture;
        SAMPLE_L              [17]                      Texture;
        SAMPLE_LB             [18]                      Texture;
        SAMPLE_LZ             [19]                      Texture;
        SAMPLE_G              [20]                      Texture;
        SAMPLE_G_L            [21, NO]                  Texture;
        GATHER4               [NO, 21]                  Texture;
        SAMPLE_G_LB           [22]                      Texture;
        SAMPLE_G_LZ           [23, NO]                  Texture;
        GATHER4_O             [NO, 23]                  Texture;
        SAMPLE_C              [24]                      Texture;
        SAMPLE_C_L            [25]                      Texture;
        SAMPLE_C_LB           [26]                      Texture;
        SAMPLE_C_LZ           [27]                      Texture;
        SAMPLE_C_G            [28]                      Texture;
        SAMPLE_C_G_L          [29, NO]                  Texture;
        GATHER4_C             [NO, 29]                  Texture;
        SAMPLE_C_G_LB         [30]                      Texture;
        SAMPLE_C_G_LZ         [31, NO]                  Texture;
        GATHER4_C_O           [NO, 31]                  Texture;
    }
}

impl FetchOp {
    /// Returns the encoding format of instructions with this opcode.
    pub fn format(self) -> FetchFormat {
        self.get_info()
    }
}
