//! The valid instructions that the engine cannot execute.
//!
//! A run stops when it reaches one, and `check` lists them all. Both use these functions.

use std::fmt;

use crate::graphics::TextureFetch;
use crate::isa::alu::{Operand, Special};
use crate::isa::cf::{export, wave_sync};
use crate::isa::fetch::data_share;
use crate::isa::{AluInst, CfFlags, CfInst, CfOp, FetchFormat, FetchInst, FetchOp, Instruction};

/// The `GDS_OP` of `ATOMIC_ORDERED_ALLOC_RET`.
const ORDERED_ALLOC: u32 = 63;

/// A hardware feature that the engine does not implement.
#[derive(Clone, Copy, Debug)]
pub enum MissingFeature {
    /// An opcode or operand form, by name.
    Named(&'static str),
    IndexedStreamWrite(CfOp),
    Source(Special),
    TextureLayout(FetchOp),
}

impl fmt::Display for MissingFeature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::IndexedStreamWrite(op) => write!(f, "{op} with an index"),
            Self::Source(special) => write!(f, "the source {special}"),
            Self::TextureLayout(op) => write!(f, "{op} on the memory layout of a texture"),
        }
    }
}

impl MissingFeature {
    /// Returns the missing feature that `inst` requires, not counting its clause.
    pub fn find_in_cf(inst: CfInst) -> Option<Self> {
        use CfOp::*;
        let op = inst.op()?;
        let is_missing = match op {
            GLOBAL_WAVE_SYNC => {
                return wave_sync::reads_mixed_index(inst)
                    .then_some(Self::Named("GLOBAL_WAVE_SYNC with GWS_INDEX_MIX"));
            }
            HALT | INTERRUPT | INTERRUPT_AND_SLEEP => true,
            MEM_REDUCTION | MEM_EXPORT | MEM_EXPORT_COMBINED => false,
            _ if inst.get_ring_index().is_some() => false,
            _ if op.is(CfFlags::STREAM) => {
                return (inst.get(export::TYPE) & 1 != 0).then_some(Self::IndexedStreamWrite(op));
            }
            _ => op.is(CfFlags::MEMORY) && !op.is(CfFlags::RAT) && op != MEM_SCRATCH,
        };
        is_missing.then(|| Self::Named(op.into()))
    }

    /// Returns the missing feature that `inst` requires.
    pub fn find_in_alu(inst: AluInst) -> Option<Self> {
        use Special::*;
        if inst.writes_program_counter() {
            return Some(Self::Named("MOVA_INT to CF_PC"));
        }
        inst.sources().find_map(|source| match source.operand {
            Operand::Special(special @ (PRIM_MASK_HI | PRIM_MASK_LO)) => {
                Some(Self::Source(special))
            }
            _ => None,
        })
    }

    /// Returns the missing feature that `inst` requires. Linking a fetch shader replaces each
    /// `SEMFETCH` with a `VFETCH`, so the result for that opcode applies to other stages only.
    pub fn find_in_fetch(inst: FetchInst) -> Option<Self> {
        match inst.op()? {
            FetchOp::VFETCH | FetchOp::READ_SCRATCH | FetchOp::GET_BUFFER_RESINFO => None,
            FetchOp::READ_REDUCTION | FetchOp::READ_SCATTER => None,
            FetchOp::GDS if inst.get(data_share::GDS_OP) == ORDERED_ALLOC => {
                Some(Self::Named("the ordered allocation of GDS"))
            }
            FetchOp::GDS | FetchOp::TF_WRITE => None,
            op if op.format() == FetchFormat::Texture => {
                TextureFetch::from_instruction(inst).is_none().then_some(Self::TextureLayout(op))
            }
            op => Some(Self::Named(op.into())),
        }
    }
}
