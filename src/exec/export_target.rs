//! The destinations of exports, and of the other instructions that pass results to a later stage.

use std::fmt;

use crate::chip::Isa;
use crate::isa::cf::export::{self, PARAMETER, PIXEL, POSITION};
use crate::isa::{CfFlags, CfInst, Instruction, Opcode};

/// The `ARRAY_BASE` of the first position.
const FIRST_POSITION: u32 = 60;
/// The `ARRAY_BASE` of a pixel's depth.
const DEPTH: u32 = 61;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ExportTarget {
    Pixel(u32),
    Depth,
    Position(u32),
    Parameter(u32),
    /// The four words at `offset` in each vertex of a stream-out buffer.
    Stream {
        stream: u32,
        buffer: u32,
        offset: u32,
    },
    /// The four words at `offset`, a multiple of 4, in each lane's item of a ring.
    Ring {
        stream: u32,
        offset: u32,
    },
    /// The vertex `index` of a geometry shader. Its x channel is 1.0 if it starts a strip.
    EmittedVertex {
        stream: u32,
        index: u32,
    },
    /// The tessellation factor with this index among those of a wavefront's patches.
    TessFactor(u32),
}

impl fmt::Display for ExportTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pixel(index) => write!(f, "pixel{index}"),
            Self::Depth => write!(f, "depth"),
            Self::Position(index) => write!(f, "pos{index}"),
            Self::Parameter(index) => write!(f, "param{index}"),
            Self::Stream { stream, buffer, offset } => {
                write!(f, "stream{stream}_buf{buffer}[{offset}]")
            }
            Self::Ring { stream, offset } => write!(f, "ring{stream}[{offset}]"),
            Self::EmittedVertex { stream, index } => write!(f, "emit{stream}[{index}]"),
            Self::TessFactor(index) => write!(f, "factor{index}"),
        }
    }
}

impl ExportTarget {
    /// Returns the target of GPR `burst_index` of an export or stream write, or `None` if the
    /// hardware has no such target.
    pub fn from_instruction(inst: CfInst, burst_index: u32) -> Option<Self> {
        let array_base = inst.get(export::ARRAY_BASE);
        if inst.is(CfFlags::EXPORT) {
            return Self::from_fields(inst.isa(), inst.get(export::TYPE), array_base + burst_index);
        }
        // The opcodes enumerate the buffers of stream 0, then those of stream 1, and so on.
        let opcode_index = u32::from(inst.op()?.code(inst.isa())?) % 16;
        let offset = array_base + burst_index * (inst.get(export::ELEM_SIZE) + 1);
        Some(Self::Stream { stream: opcode_index / 4, buffer: opcode_index % 4, offset })
    }

    fn from_fields(isa: Isa, export_type: u32, array_base: u32) -> Option<Self> {
        match (export_type, array_base) {
            // R600 addresses each colour buffer a second time from 16, with fog.
            (PIXEL, 16..24) if isa == Isa::R600 => Some(Self::Pixel(array_base - 16)),
            (PIXEL, 0..8) => Some(Self::Pixel(array_base)),
            (PIXEL, DEPTH) => Some(Self::Depth),
            (POSITION, FIRST_POSITION..64) => Some(Self::Position(array_base - FIRST_POSITION)),
            (PARAMETER, 0..32) => Some(Self::Parameter(array_base)),
            _ => None,
        }
    }
}

/// Returns the key in [`Outcome::exports`](super::Outcome::exports) for an export with these `TYPE`
/// and `ARRAY_BASE` fields, or `None` if the hardware has no such target.
pub fn format_export_name(isa: Isa, export_type: u32, array_base: u32) -> Option<String> {
    ExportTarget::from_fields(isa, export_type, array_base).map(|target| target.to_string())
}
