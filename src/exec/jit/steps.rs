//! The body of a block: a graph of pure vector operations, and the sequence of steps that consume it.

use std::ops::Range;

use super::frame::{ScalarSlot, WideSlot};
use super::memory_access::MemoryAccess;
use super::vector_builder::Entry;
use super::vector_ir::{OpId, Operand, VectorOp};
use crate::exec::ir::{Action, BarrierKind, Condition, Fetch, RatWrite};
use crate::exec::registers::GprSet;
use crate::semantics::Function;

/// A condition on the mask in a slot. `None` denotes all lanes.
pub type SlotCondition = Condition<Option<WideSlot>>;

/// Stores that take effect simultaneously.
#[derive(Default)]
pub struct Stores {
    pub ops: Vec<VectorOp>,
    /// Whether a store must also execute in a strip that has no active lane.
    pub covers_inactive_lanes: bool,
}

/// Executes `stores`, and then `action` on the active lanes that satisfy `predicate`.
#[derive(Default)]
pub struct Step {
    /// The CF instruction to which the step belongs.
    pub address: u32,
    pub stores: Stores,
    /// The GPRs that `stores` or `action` may overwrite.
    pub clobbered_gprs: GprSet,
    pub action: StepAction,
    pub predicate: SlotCondition,
    /// The values that `action` reads from vector registers.
    pub inputs: Vec<Operand>,
    /// The values that `action` writes to vector registers.
    pub outputs: Vec<OpId>,
    /// The load through the address that `action` computes. It may read the register of the first output.
    pub indirect_load: Option<OpId>,
}

#[derive(Default)]
pub enum StepAction {
    #[default]
    None,
    /// An ALU function that the back end cannot inline.
    Function(Function),
    Effect {
        action: Action,
        slot: usize,
    },
    /// An access to one element for each lane. The inputs are the data of a write, and then the indices
    /// unless they are affine.
    Access(Box<MemoryAccess>),
    /// Any other vertex fetch with fixed registers. The input is the index.
    Fetch(Box<Fetch>),
    /// Any other store with fixed registers.
    RatWrite(Box<RatWrite>),
    /// The whole fetch clause, memory access or export of the instruction.
    Instruction,
    /// Records the end of a clause of this number of fetches for the cycle model.
    EndFetchClause(usize),
    /// Adds these instructions of the block to the counters and to the progress of the wavefront.
    CommitProgress(Range<usize>),
    Barrier(BarrierKind),
    /// Ends the time slice.
    Yield,
}

impl StepAction {
    /// Returns whether memory may change before the next step.
    pub fn may_write_memory(&self) -> bool {
        match self {
            Self::Access(access) => access.operation.is_write(),
            Self::Effect { action, .. } => matches!(action, Action::Lds { .. }),
            Self::RatWrite(_) | Self::Instruction | Self::Barrier(_) | Self::Yield => true,
            Self::None | Self::Function(_) | Self::Fetch(_) => false,
            Self::EndFetchClause(_) | Self::CommitProgress(_) => false,
        }
    }
}

/// Assigns the temporary slots of one block.
#[derive(Clone, Copy, Default)]
pub struct SlotAllocator {
    scalar_count: u32,
    wide_count: u32,
}

impl SlotAllocator {
    pub fn allocate_scalar(&mut self) -> ScalarSlot {
        self.scalar_count += 1;
        ScalarSlot(ScalarSlot::FIRST_TEMPORARY + self.scalar_count - 1)
    }

    pub fn allocate_wide(&mut self) -> WideSlot {
        self.wide_count += 1;
        WideSlot(WideSlot::FIRST_TEMPORARY + self.wide_count - 1)
    }

    /// Returns whether a frame has all slots that were allocated.
    pub fn fits_in_frame(self) -> bool {
        ScalarSlot::FIRST_TEMPORARY + self.scalar_count <= ScalarSlot::COUNT
            && WideSlot::FIRST_TEMPORARY + self.wide_count <= WideSlot::COUNT
    }
}

pub struct Body {
    pub graph: Vec<Entry>,
    pub steps: Vec<Step>,
    pub slots: SlotAllocator,
    /// Whether all present lanes execute the body.
    pub is_convergent: bool,
}
