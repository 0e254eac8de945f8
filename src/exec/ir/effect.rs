//! The operations of an ALU clause that are not pure functions of their operands.

use crate::exec::support::MissingFeature;
use crate::isa::AluOp;
use crate::isa::alu::Special;
use crate::isa::cf::KcacheLock;
use crate::semantics::{
    Comparison, FloatMode, FloatModes, Function, MultiSlotFunction, OutputModifiers,
};

/// An [`Action`] with its operands, which are graph values or vector registers.
#[derive(Clone, Debug)]
pub struct Effect<V> {
    pub action: Action,
    /// The word address of the instruction that causes the effect.
    pub slot: usize,
    pub inputs: Box<[V]>,
    pub outputs: Box<[V]>,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Executes an LDS operation on the inputs. The outputs go to the LDS queues.
    Lds { op: AluOp, offset: u32 },
    /// Synchronises with the other wavefronts of the work-group.
    Barrier(BarrierKind),
    /// Reads the GPR that the input indexes.
    ReadGpr(GprArray),
    /// Writes the second input to the GPR that the first input indexes.
    WriteGpr(GprArray),
    /// Reads a channel of the global GPR at `base_gpr` plus the first input if the effect has an
    /// output, and otherwise writes the second input to it.
    AccessGlobalGpr { base_gpr: u32, channel: u32 },
    /// Reads the constant at `index` plus the input.
    ReadConstant { space: ConstantSpace, index: u32, channel: u32 },
    /// Reads a special source, such as the loop index or the active mask.
    ReadState(Special),
    /// Outputs the index of each lane in its wavefront, or in its work-group.
    ReadLaneIndex { is_group_relative: bool },
    /// Outputs, for each lane, the low or high half of the mask of all lower lanes.
    ReadLowerLanes { is_high_half: bool },
    /// Evaluates a function of the twelve sources of the four vector slots.
    Joint {
        function: MultiSlotFunction,
        channel: usize,
        modifiers: [OutputModifiers; 4],
        modes: FloatModes,
    },
    /// Evaluates a function of the three inputs in a mode other than the default.
    ApplyInMode(Function, FloatMode),
    /// Outputs 1 where a comparison of the two inputs holds in a mode other than the default.
    CompareInMode(Comparison, FloatMode),
    /// Sets a CF index register from the first active lane of the input.
    SetCfIndex(usize),
    /// Copies the bits in `mask` from the first active lane of the input to `CLAUSE_GLOBAL`.
    SetClauseGlobal { mask: u32 },
    /// Limits local memory to the size in the first input. The second input selects the global mode.
    SetLdsSize,
    /// Removes the lanes when the clause ends.
    ExitLanes(LaneExit),
    /// Reports an opcode whose result is undefined, or a reserved opcode for `None`.
    ReportUndefined(Option<AluOp>),
    /// Reports that the field with this name has a reserved value.
    ReportReserved(&'static str),
    /// Stops the run.
    ReportUnsupported(MissingFeature),
    /// Notifies the observer that an ALU group has finished.
    EndGroup,
}

/// An instruction that synchronises the wavefronts of a work-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierKind {
    /// `GROUP_BARRIER`.
    Group,
    /// `GROUP_SEQ_BEGIN`: a barrier after which the wavefronts continue one at a time.
    SequenceBegin,
    /// `GROUP_SEQ_END`, which lets the next wavefront continue.
    SequenceEnd,
}

/// The GPRs that a relative operand can address.
#[derive(Clone, Copy, Debug)]
pub struct GprArray {
    pub base_gpr: u32,
    pub channel: u32,
    /// The number of GPRs that the program declares.
    pub declared_count: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum ConstantSpace {
    /// The constant registers.
    File,
    /// The locked lines of a constant buffer. An `index_mode` of 1 or 2 adds a CF index to the bank.
    Cache { lock: KcacheLock, index_mode: u32 },
}

/// A way in which lanes leave at the end of a clause, other than becoming inactive on a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneExit {
    Break,
    Continue,
    Kill,
}
