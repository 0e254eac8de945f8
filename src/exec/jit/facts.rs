//! What compiled code knows about a wavefront between two blocks.
//!
//! A GPR with a known [`Form`] is not kept in the register file. Compiled code computes only its lane 0,
//! so a loop counter or an address costs one operation instead of one for each host vector.

use super::frame::{FrameState, ScalarSlot};
use super::stack_slots::{ACTIVE_SLOT, PRESENT_SLOT, StackShape};
use super::symbolic_scalar::ALL_LANES;
use crate::exec::registers::{AffineForm, GprSet, RegisterFile, VReg};
use crate::lane_mask::LaneMask;

/// The content of a GPR in all present lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Constant(u32),
    /// Lane 0 is in [`ScalarSlot::from_gpr`].
    Affine(AffineForm),
}

impl Form {
    fn to_affine(self) -> AffineForm {
        match self {
            Self::Constant(bits) => AffineForm { stride: 0, alignment: bits.trailing_zeros() },
            Self::Affine(form) => form,
        }
    }

    /// Returns a form that covers the values of `self` and of `other`.
    fn merge_with(self, other: Self) -> Option<Self> {
        let (old, new) = (self.to_affine(), other.to_affine());
        let alignment = match self {
            _ if self == other => return Some(self),
            // A loop that shifts a value right would otherwise be analysed once for each bit.
            Self::Affine(_) if new.alignment < old.alignment => 0,
            _ => old.alignment.min(new.alignment),
        };
        (old.stride == new.stride).then_some(Self::Affine(AffineForm { alignment, ..old }))
    }
}

#[derive(Clone, Default)]
pub struct Facts {
    pub shape: StackShape,
    /// The stack slots whose value is constant. The slots hold that value nevertheless.
    pub constant_slots: Vec<(usize, u64)>,
    /// Sorted by register.
    pub gpr_forms: Vec<(VReg, Form)>,
}

impl Facts {
    pub fn find_constant(&self, slot: usize) -> Option<u64> {
        self.constant_slots.iter().find(|&&(known, _)| known == slot).map(|&(_, value)| value)
    }

    pub fn find_form(&self, gpr: VReg) -> Option<Form> {
        let index = self.gpr_forms.binary_search_by_key(&gpr, |&(gpr, _)| gpr).ok()?;
        Some(self.gpr_forms[index].1)
    }

    /// Returns whether all present lanes are active.
    pub fn is_convergent(&self) -> bool {
        self.find_constant(ACTIVE_SLOT) == Some(ALL_LANES)
    }

    pub fn retain_live_gprs(&mut self, live_gprs: &GprSet) {
        self.gpr_forms.retain(|&(gpr, _)| live_gprs.contains(gpr));
    }

    /// Weakens the facts until `other`, which has the same shape, implies them. Returns whether they
    /// have changed.
    pub fn merge_with(&mut self, other: &Self) -> bool {
        let slot_count = self.constant_slots.len();
        self.constant_slots.retain(|fact| other.constant_slots.contains(fact));
        let mut has_changed = self.constant_slots.len() < slot_count;
        self.gpr_forms.retain_mut(|(gpr, form)| {
            let merged = other.find_form(*gpr).and_then(|other| form.merge_with(other));
            has_changed |= merged != Some(*form);
            merged.map(|merged| *form = merged).is_some()
        });
        has_changed
    }

    /// Returns whether the stack slots of `frame` have the constant values.
    #[inline]
    pub fn matches_slots(&self, frame: &FrameState) -> bool {
        let present = frame.stack_slots[PRESENT_SLOT];
        self.constant_slots.iter().all(|&(slot, value)| {
            frame.stack_slots[slot] == if value == ALL_LANES { present } else { value }
        })
    }

    /// Returns whether the `present` lanes of `registers` have the forms.
    pub fn matches_gprs(&self, registers: &RegisterFile, present: LaneMask) -> bool {
        self.gpr_forms.iter().all(|&(gpr, form)| {
            let values = &registers[gpr];
            form.to_affine().matches_lanes(values, present)
                && !matches!(form, Form::Constant(bits) if bits != values[0])
        })
    }

    /// Copies lane 0 of each GPR that has a form to its scalar slot.
    #[inline]
    pub fn save_gprs(&self, registers: &RegisterFile, frame: &mut FrameState) {
        for &(gpr, _) in &self.gpr_forms {
            *frame.get_scalar(ScalarSlot::from_gpr(gpr)) = registers[gpr][0];
        }
    }

    /// Writes each GPR that has a form to the register file.
    pub fn restore_gprs(&self, frame: &mut FrameState, registers: &mut RegisterFile) {
        for &(gpr, form) in &self.gpr_forms {
            let base = match form {
                Form::Constant(bits) => bits,
                Form::Affine(_) => *frame.get_scalar(ScalarSlot::from_gpr(gpr)),
            };
            registers[gpr] = AffineForm::expand_lanes(base, form.to_affine().stride);
        }
    }
}
