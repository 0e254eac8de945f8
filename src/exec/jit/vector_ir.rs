//! The target-independent input of instruction selection: primitive operations on the lanes of a
//! wavefront, in SSA form. Each maps to about one host instruction.

use super::frame::{ScalarSlot, WideSlot};
use crate::exec::registers::VReg;
use crate::semantics::{Primitive, PrimitiveComparison};

/// The temporaries that a back end may use for spills. A plan does not use them.
pub const SPILL_REGISTERS: std::ops::Range<u16> =
    VReg::TEMPORARIES.end - 112..VReg::TEMPORARIES.end;

/// An index into a list of [`VectorOp`]s.
pub type OpId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Constant(u32),
    Op(OpId),
}

impl Operand {
    pub const ZERO: Operand = Operand::Constant(0);

    pub fn as_op(self) -> Option<OpId> {
        match self {
            Operand::Constant(_) => None,
            Operand::Op(id) => Some(id),
        }
    }

    fn map_op(self, convert: impl FnOnce(OpId) -> OpId) -> Self {
        self.as_op().map_or(self, |id| Self::Op(convert(id)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MaskOp {
    And,
    /// `!first & second`.
    AndNot,
    Or,
    Xor,
}

/// The memory that holds a value or a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(VReg),
    /// One word for all lanes.
    Scalar(ScalarSlot),
    /// The 64 words at the host address in the slot, which are read-only.
    Indirect(WideSlot),
    /// One bit for each lane.
    Mask(WideSlot),
    /// A mask in which all 64 bits are equal.
    UniformMask(WideSlot),
}

impl Location {
    /// Returns whether all lanes have the same content.
    pub fn is_uniform(self) -> bool {
        matches!(self, Self::Scalar(_) | Self::UniformMask(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// The content of a location before any store of the same list.
    Load(Location),
    /// A primitive on three operands. A shift count is below 32, and a denormal operand counts as 0.
    Apply(Primitive, [Operand; 3]),
    Compare(PrimitiveComparison, [Operand; 2]),
    MaskLogic(MaskOp, [OpId; 2]),
    /// The first operand in the lanes of the mask, and the second operand in the other lanes.
    Select(OpId, [Operand; 2]),
    /// The uniform `base`, plus `stride` times the index of the lane. A plan expands it.
    Affine {
        base: Operand,
        stride: u32,
    },
    /// An output of a step. A plan replaces it with a load.
    StepOutput,
    Store(Location, Operand),
}

impl VectorOp {
    pub fn iter_inputs(self) -> impl Iterator<Item = OpId> {
        let inputs = match self {
            Self::Load(_) | Self::StepOutput => [None; 3],
            Self::Apply(_, operands) => operands.map(Operand::as_op),
            Self::Compare(_, [a, b]) => [a.as_op(), b.as_op(), None],
            Self::MaskLogic(_, [a, b]) => [Some(a), Some(b), None],
            Self::Select(mask, [a, b]) => [Some(mask), a.as_op(), b.as_op()],
            Self::Affine { base: operand, .. } | Self::Store(_, operand) => {
                [operand.as_op(), None, None]
            }
        };
        inputs.into_iter().flatten()
    }

    /// Returns the operation with each input replaced by the result of `convert`.
    pub fn map_inputs(self, mut convert: impl FnMut(OpId) -> OpId) -> Self {
        match self {
            Self::Load(_) | Self::StepOutput => self,
            Self::Apply(primitive, operands) => {
                Self::Apply(primitive, operands.map(|operand| operand.map_op(&mut convert)))
            }
            Self::Compare(test, operands) => {
                Self::Compare(test, operands.map(|operand| operand.map_op(&mut convert)))
            }
            Self::MaskLogic(op, masks) => Self::MaskLogic(op, masks.map(convert)),
            Self::Select(mask, arms) => {
                Self::Select(convert(mask), arms.map(|arm| arm.map_op(&mut convert)))
            }
            Self::Affine { base, stride } => Self::Affine { base: base.map_op(convert), stride },
            Self::Store(location, value) => Self::Store(location, value.map_op(convert)),
        }
    }

    /// Returns the destination if the operation is a store.
    pub fn get_destination(self) -> Option<Location> {
        match self {
            Self::Store(location, _) => Some(location),
            _ => None,
        }
    }

    pub fn is_mask(self) -> bool {
        use Location::{Mask, UniformMask};
        matches!(
            self,
            Self::Compare(..) | Self::MaskLogic(..) | Self::Load(Mask(_) | UniformMask(_))
        )
    }
}

/// The lanes for which a list of operations must be evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// Any one lane, because all values are uniform.
    OneLane,
    AllLanes,
    /// At least the lanes of [`WideSlot::ACTIVE`].
    ActiveLanes,
}
