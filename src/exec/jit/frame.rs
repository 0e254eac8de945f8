//! The state that compiled code keeps for each wavefront.

use super::region_cache::RegionCache;
use super::stack_slots::{SLOT_COUNT, StackShape, copy_shape, for_each_slot};
use crate::control::ControlState;
use crate::exec::registers::{RegisterFile, VReg};
use crate::exec::simd::LANE_INDICES;

/// The maximum number of inline accesses in a program.
pub const REGION_CACHE_COUNT: usize = 256;
/// The maximum number of masks and counters that one block can spill.
pub const EXPR_SPILL_COUNT: usize = 256;

/// Holds the index of each lane.
pub const LANE_INDEX_REGISTER: VReg = VReg(VReg::RAT_RETURN.0 - 1);
/// Holds the indices of a memory access while it executes.
pub const INDEX_SCRATCH_REGISTER: VReg = VReg(VReg::RAT_RETURN.0 - 2);
/// Receives the result of a uniform read that the runtime executes.
pub const DATA_SCRATCH_REGISTER: VReg = VReg(VReg::RAT_RETURN.0 - 3);

/// A position in the compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub usize);

/// An index into [`FrameState::wide_slots`], which holds a lane mask or a host address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WideSlot(pub u32);

impl WideSlot {
    /// The lanes that execute the clauses of the current block, and those that are not present.
    pub const ACTIVE: Self = Self(0);
    pub const FIRST_TEMPORARY: u32 = 1;
    pub const COUNT: u32 = 256;
}

/// An index into [`FrameState::scalars`], which holds a word that is the same in all lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScalarSlot(pub u32);

impl ScalarSlot {
    pub const FIRST_TEMPORARY: u32 = VReg::GPR_COUNT * 4;
    pub const COUNT: u32 = 1024;

    /// Returns the slot that holds lane 0 of `gpr` while that register is affine.
    pub fn from_gpr(gpr: VReg) -> Self {
        Self(gpr.0.into())
    }
}

/// Allocates the state when the wavefront first enters compiled code, which most launches never do.
#[derive(Default)]
pub struct JitFrame(Option<Box<FrameState>>);

impl JitFrame {
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the state. `registers` must be the same in every call.
    #[inline]
    pub(super) fn get_state(&mut self, registers: &mut RegisterFile) -> &mut FrameState {
        self.0.get_or_insert_with(|| FrameState::allocate(registers))
    }
}

/// The fields are in this order so that the most frequent accesses have short encodings.
#[repr(C)]
pub struct FrameState {
    /// The step count above which compiled code calls the runtime to pass safepoints.
    pub safepoint_threshold: u64,
    /// The increment of an execution counter for one execution on all present lanes.
    pub full_count: u64,
    /// The masks and counters of the control state, as laid out by `stack_slots`.
    pub stack_slots: [u64; SLOT_COUNT],
    pub wide_slots: [u64; WideSlot::COUNT as usize],
    pub scalars: [u32; ScalarSlot::COUNT as usize],
    pub expr_spills: [u64; EXPR_SPILL_COUNT],
    pub region_caches: [RegionCache; REGION_CACHE_COUNT],
    /// The code at which the wavefront continues, if it halted in compiled code.
    pub resume_label: Option<Label>,
}

impl FrameState {
    #[cold]
    fn allocate(registers: &mut RegisterFile) -> Box<Self> {
        registers[LANE_INDEX_REGISTER] = LANE_INDICES;
        Box::new(Self {
            safepoint_threshold: 0,
            full_count: 0,
            stack_slots: [0; _],
            wide_slots: [0; _],
            scalars: [0; _],
            expr_spills: [0; _],
            region_caches: [RegionCache::default(); _],
            resume_label: None,
        })
    }

    #[inline]
    pub fn get_scalar(&mut self, slot: ScalarSlot) -> &mut u32 {
        &mut self.scalars[(slot.0 % ScalarSlot::COUNT) as usize]
    }

    /// Copies the masks and counters of `state` to the stack slots.
    #[inline]
    pub fn save_state(&mut self, state: &mut ControlState) {
        for_each_slot(state, |slot, value| self.stack_slots[slot] = *value);
    }

    /// Rebuilds `state` from the stack slots, which hold a stack of the given `shape`.
    #[inline]
    pub fn restore_state(&self, shape: &StackShape, state: &mut ControlState) {
        copy_shape(shape, state);
        for_each_slot(state, |slot, value| *value = self.stack_slots[slot]);
    }
}
