//! Fetch instructions. Each is 128 bits long, of which the last 32 are padding.

use super::alu_op::LDS_FORMAT;
pub use super::fetch_op::FetchFormat;
use super::fetch_op::{MEMORY_FORMAT, MEMORY_INST};
use super::field::fields;
use super::{AluOp, FetchOp, Field, Instruction, Opcode};
use crate::chip::Isa;

fields! {
    /// The fields of every format.
    COMMON {
        /// The opcode.
        INST = [0 4:0];
    }
}

fields! {
    /// The fields of every format except data share.
    REGISTERS {
        /// Fetches for every lane of a quad that has an active lane.
        FETCH_WHOLE_QUAD = [0 7];
        /// The GPR that holds the address.
        SRC_GPR = [0 22:16];
        /// Adds the loop index to `SRC_GPR`.
        SRC_REL = [0 23];
        /// The destination GPR. Together with `DST_REL`, also the semantic ID of a `SEMFETCH`.
        DST_GPR = [1 6:0];
        /// Adds the loop index to `DST_GPR`.
        DST_REL = [1 7];
    }
}

fields! {
    /// The destination selects: 0 to 3 an element, 4 the constant 0.0, 5 the constant 1.0, 7
    /// masked.
    DST_SWIZZLE {
        /// The select of channel x.
        DST_SEL_X = [1 11:9];
        /// The select of channel y.
        DST_SEL_Y = [1 14:12];
        /// The select of channel z.
        DST_SEL_Z = [1 17:15];
        /// The select of channel w.
        DST_SEL_W = [1 20:18];
    }
}

fields! {
    /// The fields shared by vertex fetches and memory reads.
    ELEMENT {
        /// The channel of `SRC_GPR` that holds the index.
        SRC_SEL_X = [0 25:24];
        /// The layout of an element.
        DATA_FORMAT = [1 27:22];
        /// The number format: 0 normalised, 1 integer, 2 scaled.
        NUM_FORMAT_ALL = [1 29:28];
        /// The components are signed.
        FORMAT_COMP_ALL = [1 30];
        /// Signed normalised values have no exact zero.
        SRF_MODE_ALL = [1 31];
        /// The byte swap: 0 none, 1 within 16 bits, 2 within 32 bits, 3 within 64 bits.
        ENDIAN_SWAP = [2 17:16];
    }
}

fields! {
    /// The fields shared by memory reads and data-share instructions.
    MEMORY {
        /// The operation.
        MEM_OP = [] [0 10:8] [0 10:8] [0 10:8];
    }
}

/// The format of vertex fetches.
pub mod vertex {
    super::fields! {
        /// The fields specific to this format.
        FIELDS {
            /// The index type: 0 per vertex, 1 per instance, 2 no index offset.
            FETCH_TYPE = [0 6:5];
            /// The resource.
            BUFFER_ID = [0 15:8];
            /// The number of bytes to load into the cache, minus one.
            MEGA_FETCH_COUNT = [0 31:26] [0 31:26] [0 31:26] [];
            /// The channel that holds a structured read's offset.
            SRC_SEL_Y = [] [] [] [0 27:26];
            /// Reads a structured buffer.
            STRUCTURED_READ = [] [] [] [0 29:28];
            /// Writes the result to local memory.
            LDS_REQ = [] [] [] [0 30];
            /// Consecutive lanes read consecutive addresses.
            COALESCED_READ = [] [] [] [0 31];
            /// Uses the resource's data format instead of the instruction's.
            USE_CONST_FIELDS = [1 21];
            /// The byte offset added to the address.
            OFFSET = [2 15:0];
            /// Uses a stride of 0.
            CONST_BUF_NO_STRIDE = [2 18];
            /// Enables `MEGA_FETCH_COUNT`.
            MEGA_FETCH = [2 19] [2 19] [2 19] [];
            /// Uses the resources of the other shader stage.
            ALT_CONST = [] [2 20] [2 20] [2 20];
            /// Selects the CF index added to `BUFFER_ID`.
            BUFFER_INDEX_MODE = [] [2 22:21];
        }
    }
}

/// The format of texture fetches.
pub mod texture {
    super::fields! {
        /// The fields specific to this format, except the source swizzle.
        FIELDS {
            /// Forces black texels for the bilinear fraction.
            BC_FRAC_MODE = [0 5] [];
            /// A variant of the opcode, such as fine gradients or the channel gathered.
            INST_MOD = [] [0 6:5];
            /// The texture.
            RESOURCE_ID = [0 15:8];
            /// Uses the resources of the other shader stage.
            ALT_CONST = [] [0 24] [0 24] [0 24];
            /// Selects the CF index added to `RESOURCE_ID`.
            RESOURCE_INDEX_MODE = [] [0 26:25];
            /// Selects the CF index added to `SAMPLER_ID`.
            SAMPLER_INDEX_MODE = [] [0 28:27];
            /// The signed level-of-detail bias, in units of 1/16.
            LOD_BIAS = [1 27:21];
            /// Whether the x coordinate is normalised.
            COORD_TYPE_X = [1 28];
            /// Whether the y coordinate is normalised.
            COORD_TYPE_Y = [1 29];
            /// Whether the z coordinate is normalised.
            COORD_TYPE_Z = [1 30];
            /// Whether the w coordinate is normalised.
            COORD_TYPE_W = [1 31];
            /// The signed offset of the x coordinate, in half texels.
            OFFSET_X = [2 4:0];
            /// The signed offset of the y coordinate, in half texels.
            OFFSET_Y = [2 9:5];
            /// The signed offset of the z coordinate, in half texels.
            OFFSET_Z = [2 14:10];
            /// The sampler.
            SAMPLER_ID = [2 19:15];
        }
    }
    super::fields! {
        /// The coordinate selects: 0 to 3 a channel of `SRC_GPR`, 4 the constant 0.0, 5 the
        /// constant 1.0.
        SRC_SWIZZLE {
            /// The select of the first coordinate.
            SRC_SEL_X = [2 22:20];
            /// The select of the second coordinate.
            SRC_SEL_Y = [2 25:23];
            /// The select of the third coordinate.
            SRC_SEL_Z = [2 28:26];
            /// The select of the fourth coordinate.
            SRC_SEL_W = [2 31:29];
        }
    }
}

/// The format of reads from scratch, reduction and scatter memory.
pub mod memory_read {
    super::fields! {
        /// The fields specific to this format.
        FIELDS {
            /// The number of dwords in an element, minus one.
            ELEM_SIZE = [0 6:5];
            /// Bypasses the cache.
            UNCACHED = [0 11];
            /// Adds `SRC_GPR` to the address.
            INDEXED = [0 12];
            /// The size of the request.
            MEM_REQ_SIZE = [] [0 14:13] [0 14:13] [];
            /// The channel that holds the second index.
            SRC_SEL_Y = [] [] [] [0 14:13];
            /// The number of consecutive elements read, minus one.
            BURST_COUNT = [0 29:26];
            /// Writes the result to local memory.
            LDS_REQ = [] [] [] [0 30];
            /// Consecutive lanes read consecutive addresses.
            COALESCED_READ = [] [] [] [0 31];
            /// The first element.
            ARRAY_BASE = [2 12:0];
            /// Loads a whole cache line.
            MEGA_FETCH = [] [2 19] [] [];
            /// The array's size in elements.
            ARRAY_SIZE = [2 31:20];
        }
    }
}

/// The format of global data share instructions. R700's other data-share fields are not declared.
pub mod data_share {
    super::fields! {
        /// The fields specific to this format.
        FIELDS {
            /// The GPR that holds the address and data.
            SRC_GPR = [0 17:11];
            /// The indexing mode of `SRC_GPR`.
            SRC_REL_MODE = [0 19:18];
            /// The address's channel.
            SRC_SEL_X = [0 22:20];
            /// The first value's channel.
            SRC_SEL_Y = [0 25:23];
            /// The second value's channel.
            SRC_SEL_Z = [] [0 28:26];
            /// The destination GPR.
            DST_GPR = [] [1 6:0];
            /// The indexing mode of `DST_GPR`.
            DST_REL_MODE = [] [1 8:7];
            /// The operation, with the same numbering as `LDS_OP`.
            GDS_OP = [] [1 14:9];
            /// The second source GPR.
            SRC_GPR2 = [] [1 22:16];
            /// Selects the CF index added to `UAV_ID`.
            UAV_INDEX_MODE = [] [1 25:24];
            /// The counter.
            UAV_ID = [] [1 29:26];
            /// Appends or consumes.
            ALLOC_CONSUME = [] [1 30];
            /// Only the first active lane issues the request.
            BCAST_FIRST_REQ = [] [1 31];
            /// The select of destination channel x.
            DST_SEL_X = [] [2 2:0];
            /// The select of destination channel y.
            DST_SEL_Y = [] [2 5:3];
            /// The select of destination channel z.
            DST_SEL_Z = [] [2 8:6];
            /// The select of destination channel w.
            DST_SEL_W = [] [2 11:9];
        }
    }
}

/// One fetch instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FetchInst {
    isa: Isa,
    /// The encoding, as two 64-bit words.
    pub words: [u64; 2],
}

impl FetchInst {
    /// Decodes `words` for `isa`.
    #[inline]
    pub fn decode(isa: Isa, words: [u64; 2]) -> Self {
        Self { isa, words }
    }

    /// Creates an instruction with opcode `op` and all other fields 0, or returns `None` if `isa`
    /// lacks `op`.
    pub fn new(isa: Isa, op: FetchOp) -> Option<Self> {
        let (zeroed, code) = (Self::decode(isa, [0; 2]), op.code(isa)?);
        Some(match code {
            MEMORY_FORMAT.. => zeroed.with(INST, MEMORY_INST).with(MEM_OP, code.into()),
            _ => zeroed.with(INST, code.into()),
        })
    }

    /// Returns the opcode, or `None` if it is reserved.
    #[inline]
    pub fn op(self) -> Option<FetchOp> {
        let code = match self.get(INST) {
            MEMORY_INST => self.get(MEM_OP) as u16 + MEMORY_FORMAT,
            inst => inst as u16,
        };
        FetchOp::from_code(self.isa, code)
    }

    /// Returns the LDS opcode that has the same effect as this `GDS` instruction.
    pub(crate) fn get_gds_op(self) -> Option<AluOp> {
        AluOp::from_code(self.isa, LDS_FORMAT + self.get(data_share::GDS_OP) as u16)
    }

    /// Returns the encoding format.
    pub fn format(self) -> FetchFormat {
        self.op().map_or(FetchFormat::Texture, FetchOp::format)
    }
}

impl Instruction for FetchInst {
    #[inline]
    fn isa(self) -> Isa {
        self.isa
    }

    #[inline]
    fn bits(self) -> u128 {
        u128::from(self.words[0]) | u128::from(self.words[1]) << 64
    }

    #[inline]
    fn from_bits(isa: Isa, bits: u128) -> Self {
        Self::decode(isa, [bits as u64, (bits >> 64) as u64])
    }

    fn fields(self) -> impl Iterator<Item = Field> {
        let field_lists: &[&[Field]] = match self.format() {
            FetchFormat::Vertex => &[REGISTERS, DST_SWIZZLE, ELEMENT, vertex::FIELDS],
            FetchFormat::Texture => {
                &[REGISTERS, DST_SWIZZLE, texture::FIELDS, texture::SRC_SWIZZLE]
            }
            FetchFormat::MemoryRead => {
                &[MEMORY, REGISTERS, DST_SWIZZLE, ELEMENT, memory_read::FIELDS]
            }
            FetchFormat::DataShare => &[MEMORY, data_share::FIELDS],
        };
        COMMON.iter().chain(field_lists.iter().copied().flatten()).copied()
    }
}
