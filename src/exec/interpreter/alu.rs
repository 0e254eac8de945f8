//! The interpreter's inner loop, which executes the operations of a block.
//!
//! An operation takes only a few vector instructions, so dispatch costs as much as execution. Each
//! common form therefore has its own handler: an arm of one flat `match`, in which [`execute_op`] is
//! compiled with the kind, the load and the store as constants.

use fearless_simd::Simd;
use seq_macro::seq;

use super::bytecode::{MaskId, Op, OpKind};
use super::frame::MaskFile;
use crate::exec::ir::Condition;
use crate::exec::registers::{RegisterFile, VReg};
use crate::exec::simd::{ApplyVisitor, CompareSelectVisitor, CompareVisitor, LaneVector, Lanes};
use crate::semantics::{Comparison, Function};

/// The properties of an operation on which its execution branches.
#[derive(Clone, Copy, PartialEq, Eq)]
struct OpForm {
    kind: OpKind,
    has_load: bool,
    /// Whether `sources[0]` is a constant register, so that one word can be broadcast.
    has_constant: bool,
    store: StoreKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum StoreKind {
    None,
    AllLanes,
    Masked,
}

/// The operations that compilers emit most, except those that take long enough to hide a second
/// dispatch.
const SPECIALIZED_KINDS: [OpKind; 24] = {
    use Function::*;
    use OpKind::{Apply, Compare, CompareSelect};
    [
        Apply(Mov),
        Apply(AddInt),
        Apply(SubInt),
        Apply(And),
        Apply(Or),
        Apply(Xor),
        Apply(ShiftLeft),
        Apply(ShiftRight),
        Apply(ShiftRightInt),
        Apply(BitAlign),
        Apply(ExtractUint),
        Apply(MulLow),
        Apply(MulHighUint),
        Apply(Carry),
        Apply(AddFlushed),
        Apply(MulIeeeFlushed),
        CompareSelect(Comparison::EqInt),
        OpKind::Select,
        OpKind::MaskAnd,
        Compare(Comparison::EqInt),
        Compare(Comparison::NeInt),
        Compare(Comparison::GtInt),
        Compare(Comparison::GtUint),
        Compare(Comparison::GeUint),
    ]
};

/// The number of combinations of `has_load`, `has_constant` and `store`.
const FORMS_PER_KIND: usize = 12;

/// Returns the form that the handler at `handler_index` executes, or `None` if that form is too rare
/// to have a handler.
const fn get_handler_form(handler_index: usize) -> Option<OpForm> {
    let kind = SPECIALIZED_KINDS[handler_index / FORMS_PER_KIND];
    let variant = handler_index % FORMS_PER_KIND;
    let store = [StoreKind::None, StoreKind::AllLanes, StoreKind::Masked][variant / 4];
    let form = OpForm { kind, has_load: variant & 1 != 0, has_constant: variant & 2 != 0, store };
    let is_common = match kind {
        OpKind::MaskAnd => variant == 0,
        OpKind::Compare(_) => matches!(store, StoreKind::None),
        OpKind::Apply(Function::Mov | Function::BitAlign) => !form.has_constant,
        _ => true,
    };
    if is_common { Some(form) } else { None }
}

#[inline(always)]
fn get_general_form(op: &Op) -> OpForm {
    let store = match (op.store, op.store_mask) {
        (Op::NO_REGISTER, _) => StoreKind::None,
        (_, MaskId::ALL_LANES) => StoreKind::AllLanes,
        _ => StoreKind::Masked,
    };
    OpForm { kind: op.kind, has_load: op.load != Op::NO_REGISTER, has_constant: false, store }
}

/// Computes [`Op::packed`] from the other fields of `op`.
pub fn pack_op(op: &mut Op) {
    let kind_index = SPECIALIZED_KINDS.iter().position(|&kind| kind == op.kind);
    let has_constant = op.kind != OpKind::MaskAnd && VReg::CONSTANTS.contains(&op.sources[0]);
    let handler_index = [has_constant, false].into_iter().find_map(|has_constant| {
        let form = OpForm { has_constant, ..get_general_form(op) };
        let first_index = kind_index? * FORMS_PER_KIND;
        (first_index..first_index + FORMS_PER_KIND)
            .find(|&index| get_handler_form(index) == Some(form))
    });
    let fields = [op.load.0, op.sources[0], op.sources[1], op.store.0];
    let fields =
        fields.into_iter().rev().fold(0, |packed, field| packed << 12 | u64::from(field & 0xfff));
    op.packed = fields << 16 | handler_index.map_or(u64::from(u16::MAX), |index| index as u64);
}

/// An out-of-line copy of [`execute_ops`], for callers that do not justify inlining it.
#[inline(never)]
pub fn execute_ops_out_of_line<S: Simd>(
    simd: S,
    ops: &[Op],
    registers: RegisterFile,
    masks: &mut MaskFile,
) {
    simd.vectorize(
        #[inline(always)]
        move || execute_ops(simd, ops, registers, masks),
    );
}

/// Receives each operation of a block.
pub trait OpInspector {
    /// Called before `op` executes with the first operand `first`.
    fn begin_op(&mut self, op: &Op, first: &Lanes, registers: &RegisterFile, masks: &MaskFile);
    /// Called after `op` has executed. Its store may use the mask that it has computed.
    fn finish_op(&mut self, op: &Op, masks: &MaskFile);
}

/// Executes `ops`, and passes each to `inspector`.
#[inline(never)]
pub fn execute_inspected_ops<S: Simd>(
    simd: S,
    ops: &[Op],
    mut registers: RegisterFile,
    masks: &mut MaskFile,
    inspector: &mut impl OpInspector,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let mut accumulator = LaneVector::splat(simd, 0);
            for op in ops {
                let (form, previous) = (get_general_form(op), accumulator.to_array());
                let first = if form.has_load { &registers[op.load] } else { &previous.0 };
                inspector.begin_op(op, first, &registers, masks);
                accumulator = execute_op(simd, form, op, accumulator, &mut registers, masks);
                inspector.finish_op(op, masks);
            }
        },
    );
}

#[inline(always)]
pub fn execute_ops<S: Simd>(
    simd: S,
    ops: &[Op],
    mut registers: RegisterFile,
    masks: &mut MaskFile,
) {
    let mut accumulator = LaneVector::splat(simd, 0);
    for op in ops {
        seq!(HANDLER in 0..288 {
            match op.packed as u16 {
                #(HANDLER => if let Some(form) = const { get_handler_form(HANDLER) } {
                    accumulator = execute_op(simd, form, op, accumulator, &mut registers, masks);
                })*
                _ => {
                    let form = get_general_form(op);
                    accumulator = execute_op(simd, form, op, accumulator, &mut registers, masks);
                }
            }
        });
    }
}

/// Executes `op`, and returns the new value of the accumulator.
///
/// Never take a reference to `form` here. LLVM removes the other arms during inlining only if it is a
/// plain value. Otherwise it copies all arms into each handler, and the build takes hours.
#[inline(always)]
fn execute_op<S: Simd>(
    simd: S,
    form: OpForm,
    op: &Op,
    accumulator: LaneVector<S>,
    registers: &mut RegisterFile,
    masks: &mut MaskFile,
) -> LaneVector<S> {
    let packed = op.packed;
    let get_field = |index: usize| (packed >> (16 + 12 * index)) as u16;
    let get_source = |index: usize| if index < 2 { get_field(1 + index) } else { op.sources[2] };
    let first = if form.has_load {
        LaneVector::load(simd, &registers[VReg(get_field(0))])
    } else {
        accumulator
    };
    let get_register = |index: usize| &registers[VReg(get_source(index))];
    let second = if form.has_constant {
        LaneVector::splat(simd, get_register(0)[0])
    } else {
        LaneVector::load(simd, get_register(0))
    };
    let get_mask_id = |index: usize| MaskId(get_source(index));
    let read_mask = |masks: &MaskFile, index: usize| {
        masks.evaluate_condition(Condition {
            mask: get_mask_id(index),
            is_negated: op.is_negated[index],
        })
    };
    let result = match form.kind {
        OpKind::Apply(function) => {
            function.accept_visitor(ApplyVisitor(first, &second.to_array(), get_register(1)))
        }
        OpKind::CompareSelect(comparison) => comparison.accept_visitor(CompareSelectVisitor {
            operands: (first, &second.to_array()),
            if_true: get_register(1),
            if_false: get_register(2),
        }),
        OpKind::Select => first.select(read_mask(masks, 1), second),
        OpKind::Splat => {
            LaneVector::splat(simd, u32::from(op.sources[0]) | u32::from(op.sources[1]) << 16)
        }
        OpKind::Compare(comparison) => {
            masks[get_mask_id(1)] =
                comparison.accept_visitor(CompareVisitor(first, &second.to_array()));
            first
        }
        OpKind::MaskAnd => {
            masks[get_mask_id(2)] = read_mask(masks, 0) & read_mask(masks, 1);
            first
        }
        OpKind::MaskXor => {
            masks[get_mask_id(2)] = read_mask(masks, 0) ^ read_mask(masks, 1);
            first
        }
    };
    match form.store {
        StoreKind::None => {}
        StoreKind::AllLanes => result.store(&mut registers[VReg(get_field(3))]),
        StoreKind::Masked => {
            result.store_masked(&mut registers[VReg(get_field(3))], masks[op.store_mask])
        }
    }
    result
}
