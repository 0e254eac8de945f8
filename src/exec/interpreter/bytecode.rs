//! The interpreter's form of an ALU clause.

use crate::exec::ir::{BarrierKind, Condition, Effect};
use crate::exec::registers::VReg;
use crate::semantics::{Comparison, Function};

/// The index of a lane mask that a clause computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MaskId(pub u16);

impl MaskId {
    pub const ALL_LANES: MaskId = MaskId(0);
    /// The lanes that execute the clause, and the lanes that are not present. Including the latter
    /// gives a fully active narrow wavefront a full mask.
    pub const ACTIVE: MaskId = MaskId(1);
    pub const FIRST_TEMPORARY: u16 = 2;
}

#[derive(Debug, Default)]
pub struct ClauseBytecode {
    pub blocks: Box<[Block]>,
    /// The lanes that stay active when the clause ends.
    pub exec_mask_update: Condition<MaskId>,
    pub group_count: u32,
}

/// A sequence of pure operations.
#[derive(Debug)]
pub struct Block {
    pub ops: Box<[Op]>,
    /// `None` only in the last block of a clause.
    pub terminator: Option<Terminator>,
}

#[derive(Debug)]
pub enum Terminator {
    /// An effect on the active lanes that satisfy the condition.
    Effect(Condition<MaskId>, Effect<VReg>),
    /// See [`Root::Barrier`](crate::exec::ir::Root::Barrier).
    Barrier { kind: BarrierKind, yields: bool },
}

/// One operation on all 64 lanes.
///
/// Its first operand and its result are the accumulator, which stays in host registers. A chain of
/// operations therefore accesses memory only for its other operands.
#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub kind: OpKind,
    /// The index of a specialised handler in the low 16 bits, followed by `load`, `sources[0]`,
    /// `sources[1]` and `store` in 12 bits each. The host's load ports limit the speed of the inner
    /// loop, which reads all of these with one load.
    pub packed: u64,
    /// Whether the masks `sources[0]` and `sources[1]` are complemented when they are read.
    pub is_negated: [bool; 2],
    /// The register that is first loaded into the accumulator, or [`Op::NO_REGISTER`].
    pub load: VReg,
    /// The other operands. `kind` determines whether each is a register or a mask.
    pub sources: [u16; 3],
    /// The register that receives the result, or [`Op::NO_REGISTER`].
    pub store: VReg,
    /// The lanes of `store` that are written.
    pub store_mask: MaskId,
}

impl Op {
    pub const NO_REGISTER: VReg = VReg(u16::MAX);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpKind {
    /// Applies a function to the accumulator and the registers `sources[0]` and `sources[1]`.
    Apply(Function),
    /// Compares the accumulator with the register `sources[0]`, and writes the mask `sources[1]`.
    Compare(Comparison),
    /// Compares the accumulator with the register `sources[0]`. The result is the register
    /// `sources[1]` where the comparison holds, and `sources[2]` elsewhere.
    CompareSelect(Comparison),
    /// The result is the accumulator in the mask `sources[1]`, and the register `sources[0]` elsewhere.
    Select,
    /// Writes the intersection of the masks `sources[0]` and `sources[1]` to the mask `sources[2]`.
    MaskAnd,
    /// Writes the exclusive or of the masks `sources[0]` and `sources[1]` to the mask `sources[2]`.
    MaskXor,
    /// The result is the constant whose low and high halves are `sources[0]` and `sources[1]`.
    Splat,
}
