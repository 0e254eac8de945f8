//! The instruction encodings of the four ISAs.
//!
//! An instruction consists of its raw bits and its ISA, so decoding is lossless. A [`Field`]
//! defines a value's bit range on each ISA, and an [`Opcode`] table defines each ISA's opcode
//! numbers. The decoder, encoder, disassembler and checker all use these definitions.

pub mod alu;
mod alu_op;
pub mod cf;
mod cf_op;
pub mod fetch;
mod fetch_op;
mod field;
pub mod group;
mod opcode;
pub mod ports;

pub use alu::{AluInst, Source};
pub use alu_op::{AluFlags, AluOp, Slots};
pub use cf::{CfFormat, CfInst};
pub use cf_op::{CfFlags, CfOp, RatOp};
pub use fetch::{FetchFormat, FetchInst};
pub use fetch_op::FetchOp;
pub(crate) use field::expand_per_isa;
pub use field::{Field, Instruction};
pub use group::{Group, Groups, Slot};
pub use opcode::Opcode;

/// The swizzle select of a fetch or an export that leaves a channel unwritten.
pub const MASKED: u32 = 7;
