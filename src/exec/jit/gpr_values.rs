//! The symbolic content of the GPRs during one block. A register is stored only when the block ends, or
//! before a call that accesses the register file.

use std::collections::BTreeMap;

use super::facts::{Facts, Form};
use super::frame::{ScalarSlot, WideSlot};
use super::steps::Stores;
use super::symbolic_vector::{AffineValue, SymbolicMask, SymbolicVector};
use super::vector_builder::VectorIrBuilder;
use super::vector_ir::{Location, Operand, VectorOp};
use crate::exec::ir::Condition;
use crate::exec::registers::{AffineForm, GprSet, VReg};
use crate::semantics::Bits;

#[derive(Clone, Copy)]
struct GprValue<'a> {
    /// The content of the active lanes.
    value: SymbolicVector<'a>,
    /// The content of the inactive lanes, if it differs from `value` and may be read later.
    preserved: Option<SymbolicVector<'a>>,
}

/// The stores that end a block, and the forms that the GPRs have afterwards.
pub struct FinalState {
    pub vector_stores: Stores,
    /// These follow the vector stores, which may read the old content of the scalar slots.
    pub scalar_stores: Stores,
    pub gpr_forms: Vec<(VReg, Form)>,
}

pub struct GprValues<'a> {
    builder: &'a VectorIrBuilder,
    /// A register that is absent has its content in the register file.
    entries: BTreeMap<VReg, GprValue<'a>>,
    /// The loads that denote the current content of the register file.
    current_loads: BTreeMap<VReg, Operand>,
    /// The lanes that execute the block.
    active: SymbolicMask<'a>,
}

impl<'a> GprValues<'a> {
    /// `is_convergent` is whether all present lanes execute the block.
    pub fn new(builder: &'a VectorIrBuilder, facts: &Facts, is_convergent: bool) -> Self {
        let create_entry = |&(gpr, form): &(VReg, Form)| {
            let value = match form {
                Form::Constant(bits) => bits.into(),
                Form::Affine(AffineForm { stride, alignment }) => {
                    let base = builder.add_leaf(load_scalar_slot(gpr), alignment);
                    AffineValue { base: SymbolicVector::Op(base, builder), stride }
                        .to_vector(builder)
                }
            };
            (gpr, GprValue { value, preserved: None })
        };
        let load_active = || builder.add_leaf(VectorOp::Load(Location::Mask(WideSlot::ACTIVE)), 0);
        Self {
            builder,
            entries: facts.gpr_forms.iter().map(create_entry).collect(),
            current_loads: BTreeMap::new(),
            active: match is_convergent {
                true => SymbolicMask::Constant(true),
                false => SymbolicMask::Op(Condition::new(load_active()), builder),
            },
        }
    }

    pub fn is_convergent(&self) -> bool {
        matches!(self.active, SymbolicMask::Constant(_))
    }

    fn get_entry(&mut self, register: VReg) -> &mut GprValue<'a> {
        self.entries.entry(register).or_insert_with(|| {
            let id = self.builder.add_leaf(VectorOp::Load(Location::Register(register)), 0);
            self.current_loads.insert(register, Operand::Op(id));
            GprValue { value: SymbolicVector::Op(id, self.builder), preserved: None }
        })
    }

    /// Returns the content of `register` in the active lanes.
    pub fn read_register(&mut self, register: VReg) -> SymbolicVector<'a> {
        self.get_entry(register).value
    }

    pub fn write_register(
        &mut self,
        gpr: VReg,
        value: SymbolicVector<'a>,
        preserves_inactive_lanes: bool,
    ) {
        let is_masked = preserves_inactive_lanes && !self.is_convergent();
        let preserved = is_masked.then(|| {
            let old = self.get_entry(gpr);
            old.preserved.unwrap_or(old.value)
        });
        let preserved = preserved.filter(|&preserved| preserved != value);
        self.entries.insert(gpr, GprValue { value, preserved });
    }

    /// Returns the stores that move the `live` members of `gprs` to the register file.
    pub fn spill_gprs(&mut self, gprs: &GprSet, live: &GprSet) -> Stores {
        let spilled = self.entries.extract_if(.., |&gpr, _| gprs.contains(gpr));
        let spilled = spilled.filter(|&(gpr, _)| live.contains(gpr)).collect();
        let stores = self.create_vector_stores(spilled);
        self.current_loads.retain(|&gpr, _| !gprs.contains(gpr));
        stores
    }

    /// Ends the block. For each `live` GPR that has a form, `choose_form` returns that form, a weaker one, or
    /// `None` to move it to the register file.
    pub fn finish_block(
        &mut self,
        live: &GprSet,
        choose_form: impl Fn(VReg, Form) -> Option<Form>,
    ) -> FinalState {
        let (mut vectors, mut scalar_stores, mut gpr_forms) = (vec![], Stores::default(), vec![]);
        let entries = std::mem::take(&mut self.entries);
        for (gpr, entry) in entries.into_iter().filter(|&(gpr, _)| live.contains(gpr)) {
            let affine =
                AffineValue::from_vector(entry.value).filter(|_| entry.preserved.is_none());
            let Some((base, form)) = affine.and_then(|affine| {
                Some((affine.base.to_operand(), choose_form(gpr, self.find_form(affine))?))
            }) else {
                vectors.push((gpr, entry));
                continue;
            };
            gpr_forms.push((gpr, form));
            let base_op = base.as_op().map(|id| self.builder.get_entry(id).op);
            if matches!(form, Form::Affine(_)) && base_op != Some(load_scalar_slot(gpr)) {
                let location = Location::Scalar(ScalarSlot::from_gpr(gpr));
                scalar_stores.ops.push(VectorOp::Store(location, base));
            }
        }
        FinalState { vector_stores: self.create_vector_stores(vectors), scalar_stores, gpr_forms }
    }

    fn find_form(&self, AffineValue { base, stride }: AffineValue) -> Form {
        match (base.to_operand(), stride) {
            (Operand::Constant(bits), 0) => Form::Constant(bits),
            (base, _) => {
                Form::Affine(AffineForm { stride, alignment: self.builder.get_alignment(base) })
            }
        }
    }

    fn create_vector_stores(&self, mut entries: Vec<(VReg, GprValue<'a>)>) -> Stores {
        // In this order each store directly follows its value, so few values are live at once.
        entries.sort_by_key(|(_, entry)| entry.value.to_operand().as_op());
        let mut stores = Stores::default();
        for (gpr, GprValue { value, preserved }) in entries {
            if self.current_loads.get(&gpr) == Some(&value.to_operand()) {
                continue;
            }
            let inactive_content = preserved.unwrap_or(value);
            stores.covers_inactive_lanes |= AffineValue::from_vector(inactive_content).is_some();
            let merged = SymbolicVector::select(self.active, value, inactive_content);
            stores.ops.push(VectorOp::Store(Location::Register(gpr), merged.to_operand()));
        }
        stores
    }
}

fn load_scalar_slot(gpr: VReg) -> VectorOp {
    VectorOp::Load(Location::Scalar(ScalarSlot::from_gpr(gpr)))
}
